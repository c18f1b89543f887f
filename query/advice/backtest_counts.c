#include "query/advice/backtest_counts.h"

/* Counts a run as tested if `is_conclusive` or `is_killed`. A surviving run is conclusive only if
 * it completed and its usage was measured. */
static void count_run(BacktestCounts *counts, BacktestCounts *run_counts, bool is_conclusive,
                      bool is_killed)
{
    counts->tried += is_conclusive || is_killed;
    counts->killed += is_killed;
    run_counts->tried |= is_conclusive || is_killed;
    run_counts->killed |= is_killed;
}

static bool exceeds_gpus(const RecommendedRequest *request, const JobRun *run)
{
    return run->required_gpus > request->gpus ||
           (request->smaller_gpu &&
            (double)run->gpu_mem_peak_bytes >
                GPU_USABLE_MEM_FRACTION * (double)request->smaller_gpu->mem_bytes);
}

/* Returns the factor by which a retry with `run_request` exceeds the first attempts, else 1. */
static int64_t get_retry_factor(RequestPattern pattern, int64_t run_request, int64_t base_request)
{
    return pattern == REQUEST_SCALED && base_request > 0 ? MAX(run_request / base_request, 1) : 1;
}

/* An engine's configuration multiplies the advice by the attempt. */
static RecommendedRequest scale_request(RecommendedRequest request, const RecurringJob *job,
                                        const JobRun *run)
{
    const int64_t mem_factor =
        get_retry_factor(job->mem_pattern, run->mem_req_bytes, job->mem_req_bytes);

    request.mem_per_node_mib *= mem_factor;
    request.mem_per_cpu_mib *= mem_factor;
    request.limit_s *= get_retry_factor(job->time_pattern, run->timelimit_s, job->timelimit_s);
    return request;
}

/* A run is killed if `request` would have stopped it earlier, whatever its actual state. */
static BacktestResult test_request(const RecommendedRequest *request, const RecurringJob *job,
                                   const JobRun *run)
{
    const bool is_completed = run_is_completed(run);
    const int64_t mem_mib = predict_mem_mib(request, run, predict_requested_cpus(request, job));
    const bool reduces_limit = predict_reduces_limit(request, run);
    const int64_t limit_s = reduces_limit ? request->limit_s : run->timelimit_s;
    const double elapsed_s = predict_elapsed_s(request, run);
    const bool exceeds_limit = reduces_limit && run->elapsed_s > request->limit_s;
    const bool is_too_slow =
        !exceeds_limit && limit_s > 0 && elapsed_s > (double)MAX(limit_s, run->elapsed_s);
    BacktestResult result = {};

    if (mem_mib < run->mem_mib)
        count_run(&result.memory, &result.all, is_completed && run->is_mem_measured,
                  run->need_mib > mem_mib);
    if (reduces_limit)
        count_run(&result.time, &result.all, is_completed, exceeds_limit);
    if (request->cpus && request->cpus < run->cpus && limit_s > 0)
        count_run(&result.fewer_cpus, &result.all, is_completed && run->is_cpu_measured,
                  is_too_slow);
    if (request->gpus)
        count_run(&result.gpus, &result.all, is_completed && run->is_gpu_measured,
                  exceeds_gpus(request, run) || (request->smaller_gpu && is_too_slow));
    return result;
}

BacktestResult backtest_test_run(const RecommendedRequest *request, const RecurringJob *job,
                                 const JobRun *run)
{
    if (!job->is_request_scaled)
        return test_request(request, job, run);

    const RecommendedRequest scaled = scale_request(*request, job, run);
    return test_request(&scaled, job, run);
}

static void add_counts(BacktestCounts *sum, BacktestCounts part)
{
    sum->tried += part.tried;
    sum->killed += part.killed;
}

void backtest_add_result(BacktestResult *sum, const BacktestResult *part)
{
    add_counts(&sum->all, part->all);
    add_counts(&sum->memory, part->memory);
    add_counts(&sum->time, part->time);
    add_counts(&sum->fewer_cpus, part->fewer_cpus);
    add_counts(&sum->gpus, part->gpus);
}

BacktestCounts backtest_get_counts(const BacktestResult *result, AdviceTopic topic)
{
    const BacktestCounts counts[TOPIC_COUNT] = { [TOPIC_CPUS] = result->fewer_cpus,
                                                 [TOPIC_MEMORY] = result->memory,
                                                 [TOPIC_TIME] = result->time,
                                                 [TOPIC_GPUS] = result->gpus };

    return counts[topic];
}
