/* Accumulates the changes to all rollups in memory, with each run divided among its days. */
#pragma once

#include "base/period.h"
#include "ingest/load/sum_table.h"
#include "model/detail_usage.h"
#include "schema/connection/session.h"

typedef struct RollupDeltas RollupDeltas;

RollupDeltas *rollup_deltas_new(const Session *session);
void rollup_deltas_free(RollupDeltas *deltas);

/* A job's part on one architecture, to be added or subtracted. */
typedef struct {
    SumKey key; /* the caller sets the keys that are columns of the job */
    JobUsage usage;
    int sign; /* 1 or -1 */
} JobDelta;

/* Returns the time before which the rows behind `measures` were pruned, or UNKNOWN. */
int64_t rollup_deltas_get_pruned_time(PruningTimes pruning, const MeasureSet *measures);

/* Adds `job` to the days that are not pruned. It completes `job->key`. */
void rollup_deltas_add_job(RollupDeltas *deltas, JobDelta *job);

/* Adds `job` to the days that start in the pruned `period`, in the rollups that retain them.
 * `pricing_keys_time` is that of its cluster, and may be UNKNOWN. */
void rollup_deltas_add_frozen_job(RollupDeltas *deltas, JobDelta *job, Period period,
                                  int64_t pricing_keys_time);

/* These add a step or a finding of `job`, which is any one part that rollup_deltas_add_job() has
 * received. */
void rollup_deltas_add_step(RollupDeltas *deltas, JobDelta *job, const StepInputs *step);
void rollup_deltas_add_finding(RollupDeltas *deltas, JobDelta *job, const FindingInputs *finding);

/* Returns whether the rows in memory exceed their limit, and should be applied. */
bool rollup_deltas_are_full(const RollupDeltas *deltas);

/* Rewrites the affected rows of every rollup, and empties `deltas`. */
[[nodiscard]] bool rollup_deltas_apply(RollupDeltas *deltas, GError **error);
