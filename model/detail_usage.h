/* Computes the measures of a step and of a finding, as model/usage.h does for a job. */
#pragma once

#include "model/usage.h"

/* The StepFacts members from which the measures are computed, each with its expression over
 * eff_store.step. */
#define STEP_INPUTS(X)                                                                             \
    X(type, "type")                                                                                \
    X(start, "date_part('epoch', start_time)")                                                     \
    X(end, "date_part('epoch', end_time)")                                                         \
    X(elapsed_s, "elapsed_s")                                                                      \
    X(cpus, "cpus")                                                                                \
    X(cpu_ms, "cpu_ms")                                                                            \
    X(mem_bytes, "mem_bytes")                                                                      \
    X(mem_peak_bytes, "mem_peak_bytes")

/* Likewise over eff_store.finding of job `j`. A job's highest rule is the first to count it. */
#define FINDING_INPUTS(X)                                                                          \
    X(rule, "rule")                                                                                \
    X(is_suspected, "suspected::integer")                                                          \
    X(is_first, "(rule = j.finding_rules[cardinality(j.finding_rules)])::integer")                 \
    X(recoverable_ms, "stake_ms")

#define DETAIL_INPUT_MEMBER(name, sql) double name;

/* NAN is unknown, as in MeasureInputs. */
typedef struct {
    STEP_INPUTS(DETAIL_INPUT_MEMBER)
} StepInputs;

typedef struct {
    FINDING_INPUTS(DETAIL_INPUT_MEMBER)
} FindingInputs;

#define STEP_MEASURE_INDEX(name, ...) STEP_MEASURE_##name,
enum {
    STEP_MEASURES(STEP_MEASURE_INDEX) STEP_MEASURE_COUNT
};

#define FINDING_MEASURE_INDEX(name, ...) FINDING_MEASURE_##name,
enum {
    FINDING_MEASURES(FINDING_MEASURE_INDEX) FINDING_MEASURE_COUNT
};

StepInputs step_usage_extract_inputs(const StepFacts *step);

/* Sets `run_from` and `run_until` to the run of `step`, clamped to that of `job`. */
void step_usage_compute_run(const StepInputs *step, const JobUsage *job, int64_t *run_from,
                            int64_t *run_until);

/* Sets `amounts` to the measures of the whole run, in the units of base/measures.h. */
void step_usage_compute_measures(const StepInputs *step, double amounts[STEP_MEASURE_COUNT]);

/* `rule` must be in `facts->finding_bits`. */
FindingInputs finding_usage_extract_inputs(const JobFacts *facts, RuleId rule);

/* Like step_usage_compute_measures(). `job_amounts` are the usage_compute_run_measures() of `job`.
 */
void finding_usage_compute_measures(const FindingInputs *finding, const MeasureInputs *job,
                                    const double job_amounts[MEASURE_COUNT],
                                    double amounts[FINDING_MEASURE_COUNT]);
