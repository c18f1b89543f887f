#include "query/advice/recommendation.h"

#include "query/advice/gpu_recommendation.h"
#include "query/advice/workflow_recommendation.h"

#include <math.h>

/* A reduced request must be at most this fraction of the current one. */
static constexpr double MAX_REMAINING_FRACTION = 0.7;

typedef struct {
    double max_fraction; /* of the current request */
    double min_saving;   /* in MiB or seconds */
} ReductionThreshold;

static const ReductionThreshold memory_threshold = { MAX_REMAINING_FRACTION, 1024 };
/* One line of configuration applies to each of a rule's many tasks. */
static const ReductionThreshold rule_memory_threshold = { 0.9, 512 };
/* Nobody is charged for a time limit, so a small reduction is not worth its risk. */
static const ReductionThreshold time_threshold = { 0.5, 1800 };

/* A placement problem is systematic if it affects this fraction of the completed runs. */
static constexpr double MIN_FREQUENT_FRACTION = 0.2;
static constexpr int MIN_RUNS_ON_ARCH = 3;

/* Returns whether to reduce `current` to `target`. `min_target` is the target with the smallest
 * headroom, which more runs would allow. */
static AdviceStatus evaluate_reduction(double target, double min_target, double current,
                                       ReductionThreshold threshold)
{
    const double max_target = MIN(threshold.max_fraction * current, current - threshold.min_saving);

    if (target <= max_target)
        return ADVICE_RECOMMENDED;
    return min_target <= max_target ? ADVICE_NEEDS_MORE_RUNS : ADVICE_FITS;
}

static bool affects_many_runs(const RunStatistics *stats, int64_t run_count)
{
    return (double)run_count >= MIN_FREQUENT_FRACTION * (double)stats->elapsed_s.count;
}

static bool has_only_whole_node_runs(const RunStatistics *stats)
{
    return stats->whole_nodes_count == stats->elapsed_s.count;
}

static double predict_max_elapsed_s(const RunStatistics *stats, const RecommendedRequest *request)
{
    double max_elapsed_s = 0;

    for (size_t i = 0; i < stats->run_count; i++)
        max_elapsed_s = MAX(max_elapsed_s, predict_elapsed_s(request, &stats->runs[i]));
    return max_elapsed_s;
}

/* Statistics of the completed runs whose nodes all had architecture `arch`. */
typedef struct {
    const ArchCapacity *arch;
    int64_t run_count, max_nodes, max_cpus, min_mem_mib;
} ArchRunStatistics;

static ArchRunStatistics compute_arch_statistics(const RunStatistics *stats,
                                                 const ArchCapacity *arch)
{
    ArchRunStatistics arch_stats = { arch, .min_mem_mib = INT64_MAX };

    for (const JobRun *run = stats->runs; run < stats->runs + stats->run_count; run++) {
        if (!run_is_completed(run) || !run->has_one_arch || run->arch != arch)
            continue;
        arch_stats.run_count++;
        arch_stats.max_nodes = MAX(arch_stats.max_nodes, run->nodes);
        arch_stats.max_cpus = MAX(arch_stats.max_cpus, run->cpus);
        arch_stats.min_mem_mib = MIN(arch_stats.min_mem_mib, replace_unknown(run->mem_mib, 0));
    }
    return arch_stats;
}

/* Returns the architecture with the fewest allocated CPUs if `is_whole_node`, else most runs. */
static ArchRunStatistics find_best_arch(const RunStatistics *stats, bool is_whole_node)
{
    g_autoptr(GHashTable) visited = g_hash_table_new(NULL, NULL);
    ArchRunStatistics best = {};

    for (const JobRun *run = stats->runs; run < stats->runs + stats->run_count; run++) {
        if (!run->arch || !g_hash_table_add(visited, (void *)run->arch))
            continue;

        const ArchRunStatistics arch_stats = compute_arch_statistics(stats, run->arch);
        const bool is_better = is_whole_node && arch_stats.max_cpus != best.max_cpus
                                   ? arch_stats.max_cpus < best.max_cpus
                                   : arch_stats.run_count > best.run_count;
        if (arch_stats.run_count >= MIN_RUNS_ON_ARCH && (!best.arch || is_better))
            best = arch_stats;
    }
    return best;
}

/* The new --constraint replaces `current`, so `feature` must be one of its alternatives. */
static bool is_narrower_constraint(const char *current, const char *feature)
{
    if (!current)
        return true;

    g_autofree char *list = g_strdelimit(g_strdup(current), "|", ',');
    return !strpbrk(current, "&,*[]()") && comma_list_contains(list, span_from_string(feature));
}

/* Recommends a --constraint if many runs mixed node sizes, or if the job takes whole nodes and
 * smaller ones suffice. The job must have completed MIN_RUNS_ON_ARCH times on that architecture. */
static AdviceStatus choose_arch(const RunStatistics *stats, RecommendedRequest *request)
{
    const bool is_whole_node = has_only_whole_node_runs(stats);
    const bool mixes_nodes = affects_many_runs(stats, stats->mixed_nodes_count);
    const ArchRunStatistics arch_stats =
        is_whole_node || mixes_nodes ? find_best_arch(stats, is_whole_node) : (ArchRunStatistics){};
    const bool is_smaller =
        is_whole_node && arch_stats.arch &&
        (double)arch_stats.max_cpus <= MAX_REMAINING_FRACTION * stats->mean_cpus;
    RecommendedRequest candidate = *request;
    double need_mib;

    if (!mixes_nodes && !is_smaller)
        return ADVICE_FITS;
    if (!arch_stats.arch || !arch_stats.arch->is_selectable ||
        !is_narrower_constraint(stats->job->constraints, arch_stats.arch->name))
        return ADVICE_NO_SAFE_FEATURE;
    candidate.arch = arch_stats.arch;
    candidate.cpus = is_whole_node ? arch_stats.max_cpus : 0;
    /* Memory requested per CPU, or with --mem=0, decreases with the node size. */
    if (is_whole_node && arch_stats.min_mem_mib < stats->max_mem_mib) {
        if (margins_estimate_memory(stats, &need_mib) != ADVICE_RECOMMENDED ||
            need_mib > (double)arch_stats.min_mem_mib)
            return ADVICE_MEMORY_UNKNOWN;
        candidate.arch_mem_mib = arch_stats.min_mem_mib;
    }
    if (!margins_is_within_time_limit(stats, &candidate))
        return ADVICE_TIME_LIMIT_TOO_SHORT;
    *request = candidate;
    return ADVICE_RECOMMENDED;
}

/* Each busy thread gets a whole core, so a job with one task per core is never changed. */
static AdviceStatus choose_cpus(const RunStatistics *stats, RecommendedRequest *request)
{
    const MetricSummary busy = stats->busy_cpus;
    const int64_t threads =
        request->arch ? request->arch->threads_per_core : stats->threads_per_core;
    const double allocated_cpus = request->cpus ? (double)request->cpus : stats->mean_cpus;
    const double tasks = (double)replace_unknown(stats->tasks, 1);
    RecommendedRequest candidate = *request;
    double need_mib;

    if (!margins_has_enough_samples(stats, busy))
        return ADVICE_UNMEASURED;
    candidate.is_serial =
        busy.max <= MAX_SERIAL_CPUS * tasks && metric_get_mean(busy) >= MIN_SERIAL_CPUS * tasks;

    const int64_t cores =
        candidate.is_serial ? 1 : (int64_t)fmax(ceil(busy.max * SAFETY_FACTOR / tasks), 1);
    /* Never exceed the CPUs of any run, so that the request fits every node that the job used. */
    if (tasks * (double)cores * (double)threads >
        MIN(MAX_REMAINING_FRACTION * allocated_cpus, (double)stats->min_cpus))
        return ADVICE_FITS;
    if (stats->may_use_gpus)
        return ADVICE_GPU_JOB;
    if (!is_known(stats->tasks) || (!stats->has_launcher && stats->max_nodes > 1))
        return ADVICE_TASKS_UNKNOWN;
    if (margins_has_high_variance(busy))
        return ADVICE_HIGH_VARIANCE;
    if (stats->memory_bound_count)
        return ADVICE_MEMORY_BOUND;
    /* The job would keep all the memory of its nodes, so no other job could use the freed CPUs. */
    if (stats->whole_nodes_count && stats->max_mem_mib &&
        margins_estimate_memory(stats, &need_mib) != ADVICE_RECOMMENDED)
        return ADVICE_MEMORY_UNKNOWN;
    candidate.statuses[TOPIC_CPUS] = ADVICE_RECOMMENDED;
    candidate.tasks = stats->tasks;
    candidate.cpus_per_task = candidate.is_serial && candidate.tasks == 1 ? 1 : cores * threads;
    candidate.cpus = candidate.tasks * cores * threads;
    candidate.nodes = stats->has_varying_nodes ? 0 : MIN(stats->min_nodes, candidate.tasks);
    if (!margins_is_within_time_limit(stats, &candidate))
        return ADVICE_TIME_LIMIT_TOO_SHORT;
    *request = candidate;
    return ADVICE_RECOMMENDED;
}

/* Returns the job's current total memory. Memory that came with CPUs that Slurm added to the
 * request is excluded, unless a run needed it. */
static double get_current_mem_mib(const RunStatistics *stats, const RecommendedRequest *request)
{
    const double requested_mib = stats->max_mem_mib_per_cpu * (double)stats->job->cpus_req;

    return request->statuses[TOPIC_CPUS] == ADVICE_RECOMMENDED ||
                   stats->need_mib.max > AT_LIMIT_FRACTION * requested_mib
               ? (double)stats->max_mem_mib
               : requested_mib;
}

/* Sets `mib` to the recommended total memory, or to the current total if there is no advice. */
static AdviceStatus choose_memory(const RunStatistics *stats, const RecommendedRequest *request,
                                  double *mib)
{
    const bool reduces_cpus = request->statuses[TOPIC_CPUS] == ADVICE_RECOMMENDED;
    AdviceStatus status = margins_estimate_memory(stats, mib);
    const double min_mib =
        MAX(stats->need_mib.max * margins_get_headroom(INT64_MAX)->memory, MIN_ADVISED_MIB);
    /* --mem-per-cpu also applies to each CPU that Slurm adds to the request. */
    const double cpu_ratio = stats->max_nodes > 1 && !reduces_cpus
                                 ? MAX(stats->mean_cpus / (double)stats->job->cpus_req, 1)
                                 : 1;

    if (status == ADVICE_RECOMMENDED && !reduces_cpus && has_only_whole_node_runs(stats))
        status = ADVICE_WHOLE_NODES;
    if (status == ADVICE_RECOMMENDED)
        status = evaluate_reduction(cpu_ratio * margins_round_job_mem_mib(stats, *mib),
                                    cpu_ratio * request_round_mem_mib(min_mib), stats->mean_mem_mib,
                                    stats->is_established_rule ? rule_memory_threshold
                                                               : memory_threshold);
    if (status != ADVICE_RECOMMENDED)
        *mib = get_current_mem_mib(stats, request);
    return status;
}

/* Assumes the job's smallest nodes, so that the request still fits on all the others. */
static AdviceStatus choose_nodes(const RunStatistics *stats, RecommendedRequest *request,
                                 double mem_mib)
{
    const ArchCapacity *arch = request->arch ? request->arch : stats->smallest_arch;
    const int64_t cpus_req = stats->job->cpus_req;
    const bool is_divisible = is_known(stats->tasks) && cpus_req % stats->tasks == 0;

    if (stats->max_nodes == 1)
        return ADVICE_FITS;
    if (!arch)
        return ADVICE_NOT_RECORDED;
    if (!request->tasks &&
        (has_only_whole_node_runs(stats) || !affects_many_runs(stats, stats->scattered_count)))
        return ADVICE_FITS;
    if (stats->may_use_gpus)
        return ADVICE_GPU_JOB;
    /* MPI ranks that Slurm did not launch may depend on the node list. */
    if (!stats->has_launcher)
        return ADVICE_UNMEASURED;
    /* If the node count is constant, the script may derive the number of ranks from it. */
    if (!request->tasks && !is_divisible && !stats->has_varying_nodes)
        return ADVICE_TASKS_UNKNOWN;

    const int64_t tasks = request->tasks || is_divisible ? stats->tasks : cpus_req;
    const int64_t cpus_per_task = predict_requested_cpus(request, stats->job) / tasks;
    /* A task that always had a whole core keeps it. */
    const int64_t allocated_cpus = request->tasks ? request->cpus : MAX(cpus_req, stats->min_cpus);
    int64_t tasks_per_node = arch->cpus / (allocated_cpus / tasks);
    if (arch->mem_mib > 0 && mem_mib > 0)
        tasks_per_node =
            MIN(tasks_per_node, (int64_t)((double)arch->mem_mib * (double)tasks / mem_mib));

    const int64_t nodes =
        tasks_per_node ? (tasks + tasks_per_node - 1) / tasks_per_node : INT64_MAX;
    if ((double)nodes > MAX_REMAINING_FRACTION * stats->mean_nodes ||
        (request->arch && nodes > compute_arch_statistics(stats, arch).max_nodes))
        return ADVICE_FITS;
    request->reduces_nodes = true;
    request->nodes = nodes;
    if (is_divisible && !request->tasks) {
        request->tasks = tasks;
        request->cpus_per_task = cpus_per_task;
    }
    return ADVICE_RECOMMENDED;
}

/* Rounds `mib` up within `max_mib`. Unless `is_advised`, it is the job's current memory. */
static int64_t round_mem_within_node(const RunStatistics *stats, double mib, double max_mib,
                                     bool is_advised)
{
    const double rounded =
        is_advised ? margins_round_job_mem_mib(stats, mib) : request_preserve_mem_mib(mib, max_mib);

    return (int64_t)(rounded <= max_mib ? rounded : ceil(mib));
}

/* New node or CPU counts always set the memory, since the current request may scale with them. */
static void set_memory_option(const RunStatistics *stats, RecommendedRequest *request, double mib)
{
    const bool is_advised = request->statuses[TOPIC_MEMORY] == ADVICE_RECOMMENDED;
    const int64_t nodes = request->nodes ? request->nodes : stats->max_nodes;
    const ArchCapacity *arch = request->arch ? request->arch : stats->smallest_arch;
    const double node_mib = arch && arch->mem_mib > 0 ? (double)arch->mem_mib : INFINITY;
    const double cpus = (double)predict_requested_cpus(request, stats->job);

    if (!stats->max_mem_mib || (!is_advised && !request->tasks && !request->nodes))
        return;
    if (nodes == 1 || (request->nodes && request->tasks && request->tasks % nodes == 0))
        request->mem_per_node_mib =
            round_mem_within_node(stats, mib / (double)nodes, node_mib, is_advised);
    else
        request->mem_per_cpu_mib = round_mem_within_node(
            stats, mib / cpus, node_mib / ceil(cpus / (double)nodes), is_advised);
}

static AdviceStatus choose_time_limit(const RunStatistics *stats, RecommendedRequest *request)
{
    const double max_elapsed_s = predict_max_elapsed_s(stats, request);
    const int64_t limit_s = (int64_t)request_round_limit_s(
        max_elapsed_s * margins_get_headroom(stats->elapsed_s.count)->time);
    const int64_t min_limit_s =
        (int64_t)request_round_limit_s(max_elapsed_s * margins_get_headroom(INT64_MAX)->time);
    const int64_t current_s = stats->job->timelimit_s;
    const AdviceStatus status =
        evaluate_reduction((double)limit_s, (double)min_limit_s, (double)current_s, time_threshold);

    if (current_s <= 0)
        return ADVICE_NOT_RECORDED;
    /* A timeout under an earlier, shorter limit is superseded by a longer run that completed. */
    if (stats->timeout_count && stats->max_timeout_s >= MIN(stats->max_completed_s, current_s))
        return ADVICE_TIMED_OUT;
    if (status != ADVICE_RECOMMENDED)
        return status;
    if (margins_has_high_variance(stats->elapsed_s))
        return ADVICE_HIGH_VARIANCE;
    request->limit_s = limit_s;
    return ADVICE_RECOMMENDED;
}

static AdviceStatus check_eligibility(const RunStatistics *stats)
{
    if (stats->interactive_count)
        return ADVICE_INTERACTIVE;
    if (stats->job->has_generic_name)
        return ADVICE_GENERIC_NAME;
    return stats->elapsed_s.count < MIN_COMPLETED_RUNS ? ADVICE_TOO_FEW_RUNS : ADVICE_RECOMMENDED;
}

/* Returns the request for an eligible job, without a status for GPUs. */
static RecommendedRequest compute_host_request(const RunStatistics *stats)
{
    RecommendedRequest request = {};
    double mem_mib;

    const AdviceStatus arch_status = choose_arch(stats, &request);
    request.statuses[TOPIC_CPUS] = choose_cpus(stats, &request);
    request.statuses[TOPIC_MEMORY] = choose_memory(stats, &request, &mem_mib);

    const AdviceStatus nodes_status = choose_nodes(stats, &request, mem_mib);
    request.statuses[TOPIC_NODES] =
        request.reduces_nodes || arch_status == ADVICE_FITS ? nodes_status : arch_status;
    set_memory_option(stats, &request, mem_mib);
    request.statuses[TOPIC_TIME] = choose_time_limit(stats, &request);
    return request;
}

RecommendedRequest recommendation_compute(const RunStatistics *stats)
{
    const AdviceStatus eligibility = check_eligibility(stats);
    RecommendedRequest request = {};

    if (eligibility != ADVICE_RECOMMENDED) {
        for (AdviceTopic topic = 0; topic < TOPIC_COUNT; topic++)
            request.statuses[topic] = eligibility;
        return request;
    }
    request = compute_host_request(stats);
    if (stats->job->workflow_engine)
        return workflow_restrict_request(stats, request);
    request.statuses[TOPIC_GPUS] = gpu_recommendation_apply(stats, &request);
    if (request.gpus)
        request.statuses[TOPIC_TIME] = choose_time_limit(stats, &request);
    return request;
}

RecommendedRequest recommendation_compute_with_same_gpus(const RunStatistics *stats)
{
    RecommendedRequest request = compute_host_request(stats);

    request.statuses[TOPIC_GPUS] = ADVICE_OTHER_RUNS;
    return request;
}

RecommendedRequest recommendation_drop_resources(RecommendedRequest request, AdviceStatus status)
{
    RecommendedRequest result = { .limit_s = request.limit_s,
                                  .larger_limit_s = request.larger_limit_s,
                                  .larger_mem_mib = request.larger_mem_mib,
                                  .killed_mem_mib = request.killed_mem_mib };

    for (AdviceTopic topic = 0; topic < TOPIC_COUNT; topic++) {
        result.statuses[topic] =
            topic != TOPIC_TIME && request.statuses[topic] == ADVICE_RECOMMENDED
                ? status
                : request.statuses[topic];
        result.failed_backtests[topic] = request.failed_backtests[topic];
    }
    return result;
}

RecommendedRequest recommendation_drop_time(RecommendedRequest request)
{
    if (request.statuses[TOPIC_TIME] == ADVICE_RECOMMENDED)
        request.statuses[TOPIC_TIME] = ADVICE_OTHER_RUNS;
    request.limit_s = 0;
    return request;
}
