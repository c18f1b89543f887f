/* Loads files, an inventory and settings into the warehouse, in the session's open transaction. */
#pragma once

#include "ingest/load/replay.h"
#include "ingest/load/writer.h"
#include "ingest/source/inventory/slurm_conf.h"
#include "schema/settings.h"

/* Every member is optional and may be NULL or 0. */
typedef struct {
    char *const *files;
    const GString *text; /* sacct text to load in addition to `files` */
    const char *text_name;
    LoadKind text_kind;
    int64_t text_observed_us;
    const char *cluster;   /* for input that names no cluster */
    const char *zone_name; /* for times without a UTC offset */
    const char *columns, *delimiter, *date_order;
    const char *observed_at;  /* overrides each file's modification time */
    const char *profiled_job; /* the JobIDRaw that profile files belong to */
    const SlurmConf *conf;
    const char *conf_since;
    /* Valid values for the input's clusters or, without input, for `cluster` or all clusters. */
    const char *settings[SETTING_COUNT];
    bool derive_again; /* derive the stored jobs of `cluster` again, even if nothing changed */

    ReplayMode replay;
    JobIdRange replayed_ids;
    int64_t removed_load_id;
} LoadRequest;

typedef struct {
    LoadCounts counts;
    int64_t rejected_rows, job_files, profiles, events, accounts;
    bool has_fixed_width; /* sacct may have truncated values to the column width */
    uint32_t missing_columns;
    const char *chosen_cluster;                /* interned: assigned to unnamed job rows, or NULL */
    const char *former_name, *renamed_cluster; /* interned: old and new name of a cluster */
} LoadResult;

/* Validates the first lines of `request->files`, without a warehouse. Sets `*inventory` to the
 * index of the first file that describes nodes, or to -1. */
[[nodiscard]] bool load_check_files(const LoadRequest *request, int *inventory, GError **error);

/* Runs the load `request` and fills `result`. After a failure the caller must roll back. */
[[nodiscard]] bool load_run(Session *session, const LoadRequest *request, LoadResult *result,
                            GError **error);
