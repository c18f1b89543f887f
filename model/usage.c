#include "model/usage.h"

/* Converts member `name` of `facts`. Enums select the default case, in which 0 is unknown. */
#define CONVERT_INPUT(name)                                                                        \
    .name = _Generic(facts->name,                                                                  \
        double: facts->name,                                                                       \
        bool: facts->name,                                                                         \
        int64_t: double_from_known((int64_t)facts->name),                                          \
        default: facts->name != 0 ? (double)facts->name : NAN),

size_t usage_count_parts(const JobFacts *facts)
{
    return MAX(facts->arch_parts->len, 1);
}

JobUsage usage_extract_part(const JobFacts *facts, size_t part)
{
    return (JobUsage){
        .job = { MEASURE_INPUTS(CONVERT_INPUT) },
        .run_from = facts->run_from,
        .run_until = facts->run_until,
        .part = facts->arch_parts->len ? g_array_index(facts->arch_parts, ArchPart, part)
                                       : (ArchPart){ facts->arch, 1, 1, 1 },
        .is_largest_part = part == 0,
    };
}

bool usage_is_counted(const JobUsage *usage)
{
    return usage->job.ended > 0 || usage->job.nodes > 0;
}

bool usage_has_gpus(const JobUsage *usage)
{
    return usage->job.gpus > 0;
}

static JobState get_state(const MeasureInputs *job)
{
    return isnan(job->state) ? STATE_UNKNOWN : (JobState)job->state;
}

Interruption usage_get_interruption(const MeasureInputs *job)
{
    const JobState state = get_state(job);

    if (state == STATE_NODE_FAIL || state == STATE_BOOT_FAIL)
        return INTERRUPTION_NODE_FAILURE;
    return state == STATE_PREEMPTED ? INTERRUPTION_PREEMPTION : INTERRUPTION_NONE;
}

unsigned usage_get_unknown_units(const MeasureInputs *job)
{
    const double counts[CHARGE_UNIT_COUNT] = {
        [CHARGE_CPU_HOUR] = job->cpus,
        [CHARGE_CORE_HOUR] = job->cpus + job->threads_per_core,
        [CHARGE_GPU_HOUR] = job->gpus > 0 ? job->gpu_fraction : job->gpus,
        [CHARGE_NODE_HOUR] = job->nodes,
        [CHARGE_GIB_HOUR] = job->mem_bytes,
        [CHARGE_BILLING_HOUR] = job->billing,
    };
    unsigned units = 0;

    if (job->elapsed_s == 0 || job->nodes == 0)
        return 0;
    for (int unit = 0; unit < CHARGE_UNIT_COUNT; unit++)
        units |= isnan(counts[unit] + job->elapsed_s) ? 1U << unit : 0;
    return units;
}

static int64_t round_up_to_power_of_two(int64_t number)
{
    return number > 1 ? INT64_C(1) << g_bit_storage((gulong)(number - 1)) : 1;
}

/* These two follow the keys in query/spec/dimensions.c. */
int64_t usage_round_cpus(const MeasureInputs *job)
{
    return job->cpus > 0 ? round_up_to_power_of_two((int64_t)job->cpus) : UNKNOWN;
}

int64_t usage_round_mem_per_cpu_bytes(const MeasureInputs *job)
{
    constexpr int64_t MIN_BYTES = 256 << 20;

    if (!(job->mem_bytes > 0 && job->cpus > 0))
        return UNKNOWN;

    const int64_t bytes = ((int64_t)job->mem_bytes - 1) / (int64_t)job->cpus + 1;
    return round_up_to_power_of_two(MAX(bytes, MIN_BYTES));
}

/* Returns `dividend` / `divisor`, or `fallback` if either is unknown or `divisor` is 0. */
static double divide_or_default(double dividend, double divisor, double fallback)
{
    return divisor > 0 && !isnan(dividend) ? dividend / divisor : fallback;
}

/* As in schema/functions/pricing_measures.sql. */
static double compute_unmeasured_elapsed_ms(const MeasureInputs *job)
{
    const double elapsed_ms = job->elapsed_s * 1000;
    const double gpus = job->gpus * job->gpu_fraction;
    const double gpu_measured_ms = job->gpu_used_ms + job->gpu_wasted_ms;

    if (!(job->gpus > 0))
        return divide_or_default(job->unmeasured_ms, job->cpus, elapsed_ms);
    return gpu_measured_ms + 1 > gpus * elapsed_ms
               ? 0
               : elapsed_ms - divide_or_default(gpu_measured_ms, gpus, 0);
}

/* Node and billing hours are wasted and unmeasured in the proportion of the job's GPU hours, or of
 * its CPU hours if it has no GPUs. An unmeasured amount of 0 is NAN, which takes no space. */
static void compute_allocation_amounts(const MeasureInputs *job, double amounts[MEASURE_COUNT])
{
    const double wasted_ms =
        job->gpus > 0 ? divide_or_default(job->gpu_wasted_ms, job->gpus * job->gpu_fraction, 0)
                      : divide_or_default(job->wasted_ms, job->cpus, 0);
    const double unmeasured_ms = compute_unmeasured_elapsed_ms(job);

    amounts[MEASURE_node_wasted] = job->nodes * wasted_ms;
    amounts[MEASURE_node_unmeasured] = unmeasured_ms != 0 ? job->nodes * unmeasured_ms : NAN;
    amounts[MEASURE_billing_wasted] = job->billing * wasted_ms;
    amounts[MEASURE_billing_unmeasured] = unmeasured_ms != 0 ? job->billing * unmeasured_ms : NAN;
}

static void compute_gpu_amounts(const MeasureInputs *job, double amounts[MEASURE_COUNT])
{
    const double elapsed_ms = job->elapsed_s * 1000;
    const double allocated_ms =
        (job->gpus > 0 ? job->gpus * job->gpu_fraction : job->gpus) * elapsed_ms;
    const double measured_ms = job->gpu_used_ms + job->gpu_wasted_ms;
    const bool has_mem_usage = job->gpu_mem_bytes > 0 && job->gpu_mem_peak_bytes >= 0;

    amounts[MEASURE_gpu] = allocated_ms;
    /* A part of a GPU has a fractional time, whose remainder must not count as unmeasured. */
    amounts[MEASURE_gpu_measured] = measured_ms + 1 > allocated_ms ? allocated_ms : measured_ms;
    amounts[MEASURE_gpu_omitted] =
        job->gpus > 0 && isnan(job->gpu_fraction) ? job->gpus * elapsed_ms : NAN;
    amounts[MEASURE_gpu_used] = job->gpu_used_ms;
    amounts[MEASURE_gpu_mem_measured] = has_mem_usage ? job->gpu_mem_bytes / GIB * elapsed_ms : NAN;
    amounts[MEASURE_gpu_mem_used] =
        has_mem_usage ? fmin(job->gpu_mem_peak_bytes, job->gpu_mem_bytes) / GIB * elapsed_ms : NAN;
}

/* The operations are in the same order as in schema/views/job_detail.sql, so that rounding is
 * identical. */
void usage_compute_run_measures(const MeasureInputs *job, double amounts[MEASURE_COUNT])
{
    const double elapsed_ms = job->elapsed_s * 1000;
    const double allocated_ms = job->cpus * elapsed_ms;
    const JobState state = get_state(job);
    const bool is_failure = state == STATE_FAILED || state == STATE_NODE_FAIL ||
                            state == STATE_BOOT_FAIL || state == STATE_OUT_OF_MEMORY;
    const double zero_if_state_known = isnan(job->state) ? NAN : 0;
    const double mem_used_bytes = fmin(job->mem_peak_bytes, job->mem_measured_bytes);
    const bool has_mem_usage = job->mem_measured_bytes > 0 && isnan(job->mem_doubt);
    const bool has_time_usage = job->ended > 0 && job->timelimit_s > 0 && job->elapsed_s >= 0;
    const bool has_cores = job->core_ms >= 0;

    amounts[MEASURE_jobs] = job->ended;
    amounts[MEASURE_used] = job->used_ms;
    amounts[MEASURE_smt] = job->smt_ms;
    amounts[MEASURE_wasted] = job->wasted_ms;
    amounts[MEASURE_unmeasured] = job->unmeasured_ms;
    amounts[MEASURE_mem] = job->mem_bytes / GIB * elapsed_ms;
    amounts[MEASURE_mem_measured] =
        has_mem_usage ? job->mem_measured_bytes / GIB * elapsed_ms : NAN;
    amounts[MEASURE_mem_used] = has_mem_usage ? mem_used_bytes / GIB * elapsed_ms : NAN;
    amounts[MEASURE_time_used] = has_time_usage ? allocated_ms : NAN;
    amounts[MEASURE_time_limit] = has_time_usage ? job->cpus * job->timelimit_s * 1000 : NAN;
    amounts[MEASURE_smt_assumed] = has_cores ? 0 : job->smt_ms;
    amounts[MEASURE_core] = job->core_ms;
    amounts[MEASURE_core_used] = has_cores ? fmin(job->used_ms, job->core_ms) : NAN;
    amounts[MEASURE_failed] = is_failure ? allocated_ms : zero_if_state_known;
    amounts[MEASURE_timeout] = state == STATE_TIMEOUT ? allocated_ms : zero_if_state_known;
    amounts[MEASURE_billing] = job->billing * elapsed_ms;
    amounts[MEASURE_node] = job->nodes * elapsed_ms;
    amounts[MEASURE_node_excess] = (job->nodes - job->nodes_min) * elapsed_ms;
    amounts[MEASURE_energy] = job->energy_j;
    amounts[MEASURE_waits] = job->wait_s >= 0 ? job->ended : NAN;
    amounts[MEASURE_wait] = job->wait_s * job->ended;
    amounts[MEASURE_short_jobs] = job->short_job > 0;
    amounts[MEASURE_core_allocated] = divide_or_default(allocated_ms, job->threads_per_core, NAN);
    compute_gpu_amounts(job, amounts);
    compute_allocation_amounts(job, amounts);
}

/* Usage is spread evenly over a run, as in schema/functions/compute_run_share.sql. */
double usage_compute_run_share(int64_t run_from, int64_t run_until, int64_t since, int64_t until)
{
    if (run_from >= since && run_until <= until)
        return 1;
    return (double)(MIN(run_until, until) - MAX(run_from, since)) / (double)(run_until - run_from);
}

void usage_compute_weights(const JobUsage *usage, int64_t since, int64_t until,
                           double weights[PRORATION_METHOD_COUNT])
{
    const double share = usage_compute_run_share(usage->run_from, usage->run_until, since, until);

    weights[PRORATE_BY_CPUS] = share * usage->part.cpu_share * SUM_UNITS_PER_MS;
    weights[PRORATE_BY_NODES] = share * usage->part.node_share * SUM_UNITS_PER_MS;
    weights[PRORATE_BY_GPUS] = share * usage->part.gpu_share * SUM_UNITS_PER_MS;
    weights[PRORATE_AT_END] = weights[PRORATE_ONCE] =
        usage->is_largest_part && usage->run_until < until ? 1 : NAN;
}

void usage_compute_measures(const JobUsage *usage, int64_t since, int64_t until,
                            double measures[MEASURE_COUNT])
{
    double weights[PRORATION_METHOD_COUNT], amounts[MEASURE_COUNT];

    usage_compute_weights(usage, since, until, weights);
    usage_compute_run_measures(&usage->job, amounts);
#define APPLY_WEIGHT(name, proration)                                                              \
    measures[MEASURE_##name] = rint(amounts[MEASURE_##name] * weights[PRORATE_##proration]);
    JOB_MEASURES(APPLY_WEIGHT)
}
