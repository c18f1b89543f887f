/* Keeps the rollups and the packed runs consistent with the job table: adds each written job, and
 * subtracts each deleted job using its stored columns. */
#pragma once

#include "model/facts.h"
#include "schema/connection/session.h"

/* Copies each job that overlaps a pruned month, to record what the frozen totals count for it. */
#define INSERT_FROZEN_JOBS                                                                         \
    "INSERT INTO eff_store.frozen_job SELECT NULL, pruned_time, j.* FROM eff_store.job j"          \
    " JOIN eff_store.cluster ON name = cluster WHERE run_from < pruned_time"

typedef struct TotalsUpdater TotalsUpdater;

TotalsUpdater *totals_new(const Session *session);
void totals_free(TotalsUpdater *totals);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TotalsUpdater, totals_free)

void totals_add_job(TotalsUpdater *totals, Span cluster, const JobFacts *facts);

/* Completes a WITH clause whose last item, named `deleted`, deletes jobs and returns their rows. */
void totals_append_deletion_query(SqlBuilder *sql);

/* Adds `rows`, the result of totals_append_deletion_query(), times `sign`, which is 1 or -1. */
void totals_add_usage_rows(TotalsUpdater *totals, const PGresult *rows, int sign);

/* Stores the accumulated deltas if they exceed the memory limit. */
[[nodiscard]] bool totals_spill(TotalsUpdater *totals, GError **error);

/* Stores the remaining deltas. Call it after every job row is written or deleted. */
[[nodiscard]] bool totals_finish(TotalsUpdater *totals, GError **error);

/* Recomputes the totals from all jobs, for example after a time zone change. */
[[nodiscard]] bool totals_rebuild(const Session *session, GError **error);

/* Updates the days before a cluster's pruned_time, which the other functions skip: subtracts the
 * frozen version of each job in `job_keys`, and adds its current row if there is one. */
[[nodiscard]] bool totals_update_frozen(const Session *session, const GArray *job_keys,
                                        GError **error);

/* Deletes all totals, except those of pruned months. */
[[nodiscard]] bool totals_clear(const Session *session, GError **error);

/* Deletes the pruned months from the rollups that do not retain them. */
[[nodiscard]] bool totals_delete_pruned(const Session *session, GError **error);

/* Recomputes the warehouse's first and last time from its jobs. A load only extends that range. */
[[nodiscard]] bool totals_reset_time_range(const Session *session, GError **error);
