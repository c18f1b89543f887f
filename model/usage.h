/* Computes a job's contribution to the totals of a period and an architecture. */
#pragma once

#include "base/measures.h"
#include "model/facts.h"

/* The JobFacts members from which the measures are computed. */
/* clang-format off */
#define MEASURE_INPUTS(X)                                                                          \
    X(ended) X(state) X(mem_doubt) X(elapsed_s) X(timelimit_s) X(wait_s) X(used_ms) X(smt_ms)      \
    X(wasted_ms) X(unmeasured_ms) X(core_ms) X(mem_bytes) X(mem_measured_bytes) X(mem_peak_bytes)  \
    X(energy_j) X(billing) X(cpus) X(nodes) X(nodes_min) X(gpus) X(gpu_fraction) X(short_job)   \
    X(gpu_used_ms) X(gpu_wasted_ms) X(gpu_mem_bytes) X(gpu_mem_peak_bytes) X(threads_per_core)
/* clang-format on */

#define MEASURE_INDEX(name, proration) MEASURE_##name,
enum {
    JOB_MEASURES(MEASURE_INDEX) MEASURE_COUNT
};

#define USAGE_INPUT_MEMBER(name) double name;

/* NAN is unknown: it propagates through arithmetic, and makes a comparison false. */
typedef struct {
    MEASURE_INPUTS(USAGE_INPUT_MEMBER)
} MeasureInputs;

typedef struct {
    MeasureInputs job;
    int64_t run_from, run_until;
    ArchPart part;
    bool is_largest_part;
} JobUsage;

/* Returns the usage on architecture number `part`, which is below usage_count_parts(). */
JobUsage usage_extract_part(const JobFacts *facts, size_t part);
size_t usage_count_parts(const JobFacts *facts);

/* Returns false for a pending job, which must not create a row in any total. */
bool usage_is_counted(const JobUsage *usage);
bool usage_has_gpus(const JobUsage *usage);

/* Whether the site ended a run, which a setting may then leave uncharged. Rollups store these. */
typedef enum {
    INTERRUPTION_NONE = 1,
    INTERRUPTION_NODE_FAILURE,
    INTERRUPTION_PREEMPTION,
} Interruption;

Interruption usage_get_interruption(const MeasureInputs *job);

/* Returns a bit for each ChargeUnit whose quantity is unknown; 0 if `job` never ran. */
unsigned usage_get_unknown_units(const MeasureInputs *job);

/* These return the keys of the dimensions `size` and `mem_size`, or UNKNOWN. */
int64_t usage_round_cpus(const MeasureInputs *job);
int64_t usage_round_mem_per_cpu_bytes(const MeasureInputs *job);

/* Sets `amounts` to the measures of the whole run of `job`, in the units of base/measures.h. */
void usage_compute_run_measures(const MeasureInputs *job, double amounts[MEASURE_COUNT]);

/* Returns the fraction of a run that is in [`since`, `until`), which must overlap it. */
double usage_compute_run_share(int64_t run_from, int64_t run_until, int64_t since, int64_t until);

/* Sets `weights`, by ProrationMethod, to the factors that convert an amount of the whole run to the
 * unit of totals for [`since`, `until`), which must overlap the run. The weight of what counts at
 * the run's end is NAN if that is outside. */
void usage_compute_weights(const JobUsage *usage, int64_t since, int64_t until,
                           double weights[PRORATION_METHOD_COUNT]);

/* Sets `measures`, in the unit of totals, for [`since`, `until`), which must overlap the run. A
 * measure is NAN if it is unknown, or if it counts at the run's end and that is outside. */
void usage_compute_measures(const JobUsage *usage, int64_t since, int64_t until,
                            double measures[MEASURE_COUNT]);
