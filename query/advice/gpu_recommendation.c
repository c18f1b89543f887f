#include "query/advice/gpu_recommendation.h"

#include "model/gpu_request.h"
#include "query/advice/margins.h"

#include <math.h>

/* A smaller type is advised below this mean utilization, and up to this worst-case slowdown. */
static constexpr double MAX_UTILIZATION = 0.3;
static constexpr double MAX_SLOWDOWN = 1.5;

/* Returns a request with the CPUs and memory of `base`. It states both, because the script or the
 * partition may derive them from the GPUs. */
static RecommendedRequest build_single_task_request(const RunStatistics *stats,
                                                    const RecommendedRequest *base)
{
    const bool reduces_memory = base->statuses[TOPIC_MEMORY] == ADVICE_RECOMMENDED;

    return (RecommendedRequest){
        .statuses = { [TOPIC_CPUS] = base->statuses[TOPIC_CPUS],
                      [TOPIC_MEMORY] = base->statuses[TOPIC_MEMORY] },
        .nodes = 1,
        .tasks = 1,
        .cpus_per_task = stats->max_cpus,
        .mem_per_node_mib = reduces_memory ? base->mem_per_node_mib : stats->max_mem_mib,
    };
}

static HostResource describe_cpus(const RunStatistics *stats, const RecommendedRequest *request)
{
    const MetricSummary busy = stats->busy_cpus;
    const bool is_reliable =
        margins_has_enough_samples(stats, busy) && !margins_has_high_variance(busy);

    return (HostResource){
        (double)request->cpus_per_task,
        is_reliable ? ceil(busy.max * SAFETY_FACTOR) * (double)stats->threads_per_core : NAN,
        stats->smallest_arch ? (double)stats->smallest_arch->cpus : NAN,
        .step = 1,
    };
}

static HostResource describe_memory(const RunStatistics *stats, const RecommendedRequest *request)
{
    const ArchCapacity *arch = stats->smallest_arch;
    double need_mib;
    const bool is_reliable = margins_estimate_memory(stats, &need_mib) == ADVICE_RECOMMENDED;

    return (HostResource){
        (double)request->mem_per_node_mib,
        is_reliable ? request_round_mem_mib(need_mib) : NAN,
        arch && arch->mem_mib > 0 ? (double)arch->mem_mib : NAN,
        .step = 1024,
    };
}

/* Also gives up CPUs and memory that other jobs would need in order to use the freed GPUs. */
static AdviceStatus choose_count(const RunStatistics *stats, RecommendedRequest *request)
{
    const ArchCapacity *arch = stats->smallest_arch;
    const HostResource cpus = describe_cpus(stats, request);
    const HostResource memory = describe_memory(stats, request);
    const double gpu_share =
        arch && arch->gpus > 0 ? stats->required_gpus.max / (double)arch->gpus : NAN;

    if (gpu_request_fills_node(cpus, gpu_share) || gpu_request_fills_node(memory, gpu_share))
        return ADVICE_WHOLE_NODES;
    request->gpus = (int64_t)stats->required_gpus.max;
    request->gpu_type = stats->job->gpu_type;
    request->cpus_per_task = (int64_t)gpu_request_size_resource(cpus, gpu_share);
    request->mem_per_node_mib = (int64_t)gpu_request_size_resource(memory, gpu_share);
    if (request->cpus_per_task < stats->max_cpus) {
        request->statuses[TOPIC_CPUS] = ADVICE_RECOMMENDED;
        request->cpus = request->cpus_per_task;
        request->is_serial = stats->busy_cpus.max <= MAX_SERIAL_CPUS &&
                             metric_get_mean(stats->busy_cpus) >= MIN_SERIAL_CPUS;
    }
    if (request->mem_per_node_mib < stats->max_mem_mib)
        request->statuses[TOPIC_MEMORY] = ADVICE_RECOMMENDED;
    return ADVICE_RECOMMENDED;
}

static GpuMatch find_smaller_type(const RunStatistics *stats, const RecommendedRequest *request,
                                  int64_t run_count)
{
    const RecurringJob *job = stats->job;
    const GpuRequirements requirements = {
        .type = span_from_string(job->gpu_type),
        .partition = span_from_string(job->partition),
        .time = UNKNOWN,
        .cpus = request->cpus_per_task,
        .mem_bytes = request->mem_per_node_mib * MIB,
        .timelimit_s = job->timelimit_s,
        .gpu_capacity_bytes = stats->gpu_capacity_bytes ? stats->gpu_capacity_bytes : UNKNOWN,
        .min_nominal_bytes = stats->gpu_mem_bytes.max * margins_get_headroom(run_count)->memory /
                             GPU_USABLE_MEM_FRACTION,
        .utilization = stats->gpu_utilization.max,
        .max_slowdown = MAX_SLOWDOWN,
    };

    return gpu_catalog_find_smaller_type(job->gpu_catalog, &requirements);
}

/* Applies the default thresholds of the finding oversized-gpu. Only a type of the same model is
 * recommended, because the speed of the job on another model is unknown. */
static AdviceStatus choose_type(const RunStatistics *stats, RecommendedRequest *request)
{
    if (stats->gpu_utilization.max >= MAX_UTILIZATION)
        return ADVICE_FITS;
    if (!margins_has_enough_samples(stats, stats->gpu_mem_bytes))
        return ADVICE_UNMEASURED;

    const GpuMatch match = find_smaller_type(stats, request, stats->gpu_mem_bytes.count);
    if (!match.entry)
        return find_smaller_type(stats, request, INT64_MAX).is_same_model ? ADVICE_NEEDS_MORE_RUNS
                                                                          : ADVICE_FITS;
    if (margins_has_high_variance(stats->gpu_mem_bytes))
        return ADVICE_HIGH_VARIANCE;
    if (!match.is_same_model)
        return ADVICE_OTHER_GPU_MODEL;
    if (stats->job->constraints)
        return ADVICE_GPU_TYPE_CONSTRAINED;
    request->gpus = 1;
    request->gpu_type = match.entry->type;
    request->smaller_gpu = &match.entry->spec;
    request->partition = match.is_other_partition ? match.entry->partition : NULL;
    return ADVICE_RECOMMENDED;
}

AdviceStatus gpu_recommendation_apply(const RunStatistics *stats, RecommendedRequest *request)
{
    const RecurringJob *job = stats->job;

    if (!stats->has_gpu_measurement)
        return ADVICE_NOT_RECORDED;
    if (!margins_has_enough_samples(stats, stats->required_gpus))
        return ADVICE_UNMEASURED;
    if (stats->required_gpus.max == 0)
        return ADVICE_GPUS_IDLE;
    if (job->gpus > 1 && stats->required_gpus.max >= (double)job->gpus)
        return ADVICE_FITS;

    RecommendedRequest candidate = build_single_task_request(stats, request);
    const bool is_single_task = stats->max_nodes == 1 && stats->tasks == 1;
    if (job->gpus > 1 && !is_single_task)
        return ADVICE_GPU_TASK_LAYOUT;

    const AdviceStatus status =
        job->gpus > 1 ? choose_count(stats, &candidate) : choose_type(stats, &candidate);
    if (status != ADVICE_RECOMMENDED)
        return status;
    if (!is_single_task)
        return ADVICE_GPU_TASK_LAYOUT;
    if (job->gpu_type && !gpu_spec_is_requestable(span_from_string(job->gpu_type)))
        return ADVICE_GPU_TYPE_CONSTRAINED;
    if (gpu_catalog_is_exclusive(job->gpu_catalog, span_from_string(job->partition)))
        return ADVICE_WHOLE_NODES;
    if (!margins_is_within_time_limit(stats, &candidate))
        return ADVICE_TIME_LIMIT_TOO_SHORT;
    *request = candidate;
    return ADVICE_RECOMMENDED;
}
