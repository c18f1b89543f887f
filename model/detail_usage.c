#include "model/detail_usage.h"

StepInputs step_usage_extract_inputs(const StepFacts *step)
{
#define CONVERT_STEP_INPUT(name, sql) .name = double_from_known(step->name),
    return (StepInputs){ STEP_INPUTS(CONVERT_STEP_INPUT) };
}

/* As step_run_sql in query/spec/from_clause.c. */
void step_usage_compute_run(const StepInputs *step, const JobUsage *job, int64_t *run_from,
                            int64_t *run_until)
{
    const int64_t start = isnan(step->start) ? job->run_from : (int64_t)step->start;
    const int64_t end = isnan(step->end) ? job->run_until : (int64_t)step->end;

    *run_from = MIN(MAX(start, job->run_from), job->run_until);
    *run_until = MAX(*run_from, MIN(end, job->run_until));
}

/* The operations are in the same order as in schema/views/step_detail.sql. */
void step_usage_compute_measures(const StepInputs *step, double amounts[STEP_MEASURE_COUNT])
{
    const double elapsed_ms = step->elapsed_s * 1000;

    amounts[STEP_MEASURE_steps] = 1;
    amounts[STEP_MEASURE_cpu] = step->cpus * elapsed_ms;
    amounts[STEP_MEASURE_used] = step->cpu_ms;
    amounts[STEP_MEASURE_measured] = isnan(step->cpu_ms) ? NAN : step->cpus * elapsed_ms;
    amounts[STEP_MEASURE_measured_used] =
        step->cpus > 0 && step->elapsed_s > 0 ? step->cpu_ms : NAN;
    amounts[STEP_MEASURE_mem_measured] =
        step->mem_peak_bytes > 0 ? step->mem_bytes / GIB * elapsed_ms : NAN;
    amounts[STEP_MEASURE_mem_used] =
        step->mem_bytes > 0 ? step->mem_peak_bytes / GIB * elapsed_ms : NAN;
}

FindingInputs finding_usage_extract_inputs(const JobFacts *facts, RuleId rule)
{
    return (FindingInputs){ .rule = rule,
                            .is_suspected = facts->findings[rule].suspected,
                            .is_first = facts->finding_bits >> rule == 1,
                            .recoverable_ms = facts->findings[rule].recoverable_ms };
}

static double get_recoverable_ms(const FindingInputs *finding, RecoverableResource resource)
{
    return rules[(size_t)finding->rule].resource == resource ? finding->recoverable_ms : NAN;
}

/* As cpu_explained_sql and gpu_explained_sql in schema/finding_columns.c. */
static void compute_explained_amounts(RuleId rule, const double job_amounts[MEASURE_COUNT],
                                      double amounts[FINDING_MEASURE_COUNT])
{
    const double cpu_ms = amounts[FINDING_MEASURE_cpu_stake];
    const double gpu_ms = amounts[FINDING_MEASURE_gpu_stake];
    const double wasted_ms = job_amounts[MEASURE_wasted];
    const double gpu_wasted_ms = job_amounts[MEASURE_gpu_measured] - job_amounts[MEASURE_gpu_used];
    const double unmeasured_ms =
        rule == RULE_unmeasured_nodes ? job_amounts[MEASURE_unmeasured] : 0;

    amounts[FINDING_MEASURE_cpu_explained] =
        cpu_ms > 0 ? fmin(isnan(wasted_ms) ? 0 : wasted_ms, cpu_ms - unmeasured_ms) : NAN;
    amounts[FINDING_MEASURE_gpu_explained] =
        rule != RULE_gpu_hoards_node && gpu_ms > 0
            ? fmin(isnan(gpu_wasted_ms) ? 0 : gpu_wasted_ms, gpu_ms)
            : NAN;
}

/* As schema/functions/list_findings.sql. */
void finding_usage_compute_measures(const FindingInputs *finding, const MeasureInputs *job,
                                    const double job_amounts[MEASURE_COUNT],
                                    double amounts[FINDING_MEASURE_COUNT])
{
    const double held_ms = job->cpus * 1000 * job->elapsed_s;
    const double cpu_ms = get_recoverable_ms(finding, RECOVERABLE_CPU);
    const double gpu_ms = get_recoverable_ms(finding, RECOVERABLE_GPU);
    const double mem_ms = get_recoverable_ms(finding, RECOVERABLE_MEMORY);
    const bool is_suspected = finding->is_suspected > 0;

    amounts[FINDING_MEASURE_found] = 1;
    amounts[FINDING_MEASURE_found_first] = finding->is_first;
    amounts[FINDING_MEASURE_found_suspected] = finding->is_suspected;
    amounts[FINDING_MEASURE_held] = held_ms;
    amounts[FINDING_MEASURE_held_first] = held_ms * finding->is_first;
    amounts[FINDING_MEASURE_cpu_stake] = cpu_ms;
    amounts[FINDING_MEASURE_gpu_stake] = gpu_ms;
    amounts[FINDING_MEASURE_mem_stake] = mem_ms;
    amounts[FINDING_MEASURE_node_stake] = get_recoverable_ms(finding, RECOVERABLE_NODE);
    amounts[FINDING_MEASURE_booked_stake] = get_recoverable_ms(finding, RECOVERABLE_TIME_LIMIT);
    amounts[FINDING_MEASURE_cpu_certain] = is_suspected ? NAN : cpu_ms;
    amounts[FINDING_MEASURE_cpu_suspected] = is_suspected ? cpu_ms : NAN;
    amounts[FINDING_MEASURE_gpu_certain] = is_suspected ? NAN : gpu_ms;
    amounts[FINDING_MEASURE_gpu_suspected] = is_suspected ? gpu_ms : NAN;
    amounts[FINDING_MEASURE_mem_certain] = is_suspected ? NAN : mem_ms;
    amounts[FINDING_MEASURE_mem_suspected] = is_suspected ? mem_ms : NAN;
    compute_explained_amounts((RuleId)finding->rule, job_amounts, amounts);
}
