#include "query/advice/larger_request.h"

#include "model/facts.h"
#include "query/advice/margins.h"

static constexpr double TIME_FACTOR = 2;

/* Kills are outliers, such as a deadlock or a leak, if they are below this fraction of the runs and
 * every completed run used less than MAX_OUTLIER_USAGE of the request. */
static constexpr double MAX_OUTLIER_FRACTION = 0.1;
static constexpr double MAX_OUTLIER_USAGE = 0.5;

enum {
    LIMIT_CLUSTER,
    LIMIT_PARTITION,
    LIMIT_TIME_S,
    LIMIT_NODE_MIB,
};

PGresult *larger_request_fetch_limits(PGconn *conn, GError **error)
{
    return db_query_text(
        conn, error,
        "SELECT cluster, partition, timelimit_max_s, mem_max_per_node_bytes >> 20 FROM eff.partitions",
        NULL);
}

/* Returns `column` of `limits` for the partition of `job`, or UNKNOWN if it has no such limit. */
static int64_t find_limit(const PGresult *limits, const RecurringJob *job, int column)
{
    for (int row = 0; row < PQntuples(limits); row++)
        if (g_strcmp0(db_get_text(limits, row, LIMIT_CLUSTER), job->cluster) == 0 &&
            g_strcmp0(db_get_text(limits, row, LIMIT_PARTITION), job->partition) == 0 &&
            db_get_integer(limits, row, column) > 0)
            return db_get_integer(limits, row, column);
    return UNKNOWN;
}

static bool are_outliers(const RunStatistics *stats, int64_t killed_count, double max_usage)
{
    return (double)killed_count < MAX_OUTLIER_FRACTION * (double)stats->run_count &&
           max_usage < MAX_OUTLIER_USAGE;
}

static void add_time_limit(const RunStatistics *stats, const PGresult *limits,
                           RecommendedRequest *request)
{
    const RecurringJob *job = stats->job;
    int64_t killed_count = 0, max_limit_s = 0;

    for (const JobRun *run = stats->runs; run < stats->runs + stats->run_count; run++) {
        /* Slurm also sets TIMEOUT at the end of a reservation, which a longer limit cannot fix. */
        killed_count += run->state == STATE_TIMEOUT &&
                        (double)run->elapsed_s >= AT_LIMIT_FRACTION * (double)job->timelimit_s;
        max_limit_s = MAX(max_limit_s, run->timelimit_s);
    }
    if (!killed_count)
        return;

    const double base_s = MAX((double)job->timelimit_s, stats->elapsed_s.max / SAFETY_FACTOR);
    /* The user has set a longer limit for another run, so one #SBATCH line may not suit all
     * runs. */
    const bool is_chosen_per_run = max_limit_s > job->timelimit_s && !job->workflow_engine;

    request->statuses[TOPIC_TIME] = ADVICE_TIMED_OUT;
    request->larger_limit_s = get_known_min((int64_t)request_round_limit_s(TIME_FACTOR * base_s),
                                            find_limit(limits, job, LIMIT_TIME_S));
    if (request->larger_limit_s > job->timelimit_s && !is_chosen_per_run &&
        job->time_pattern != REQUEST_VARYING &&
        !are_outliers(stats, killed_count,
                      (double)stats->max_completed_s / (double)job->timelimit_s))
        request->limit_s = request->larger_limit_s;
}

static void add_memory(const RunStatistics *stats, const PGresult *limits,
                       RecommendedRequest *request)
{
    const RecurringJob *job = stats->job;
    int64_t killed_mib = 0, max_peak_mib = 0, capacity_mib = UNKNOWN; /* for each node */
    bool has_varying_nodes = false;

    for (const JobRun *run = stats->runs; run < stats->runs + stats->run_count; run++) {
        if (run->is_out_of_memory)
            killed_mib = MAX(killed_mib, run->mem_mib / run->nodes);
        else
            max_peak_mib = MAX(max_peak_mib, run->need_mib / run->nodes);
        if (run->arch && run->arch->mem_mib > 0)
            capacity_mib = MAX(capacity_mib, run->arch->mem_mib);
        has_varying_nodes |= run->nodes != stats->max_nodes;
    }
    /* The first attempts of a workflow rule may have been given more since. */
    if (!killed_mib ||
        (job->workflow_engine && killed_mib * stats->max_nodes < job->mem_req_bytes / MIB))
        return;

    const int64_t max_mib = get_known_min(capacity_mib, find_limit(limits, job, LIMIT_NODE_MIB));

    request->statuses[TOPIC_MEMORY] = ADVICE_OUT_OF_MEMORY;
    request->killed_mem_mib = killed_mib;
    request->larger_mem_mib = (int64_t)request_increase_mem_mib(
        (double)killed_mib, SAFETY_FACTOR * (double)max_peak_mib, double_from_known(max_mib));
    /* New CPUs or nodes come with their own memory option. */
    if (request->larger_mem_mib > killed_mib && !has_varying_nodes && !request->nodes &&
        !request->tasks && !request->arch && job->mem_pattern != REQUEST_VARYING &&
        !are_outliers(stats, stats->out_of_memory_count, (double)max_peak_mib / (double)killed_mib))
        request->mem_per_node_mib = request->larger_mem_mib;
}

RecommendedRequest larger_request_add(const RunStatistics *stats, const PGresult *limits,
                                      RecommendedRequest request)
{
    const AdviceStatus *statuses = request.statuses;

    /* A kill is evidence enough, however few runs completed. */
    if (stats->timeout_count && stats->job->timelimit_s > 0 &&
        (statuses[TOPIC_TIME] == ADVICE_TIMED_OUT || statuses[TOPIC_TIME] == ADVICE_TOO_FEW_RUNS) &&
        stats->job->workflow_engine != WORKFLOW_PARSL)
        add_time_limit(stats, limits, &request);
    if (stats->out_of_memory_count && (statuses[TOPIC_MEMORY] == ADVICE_OUT_OF_MEMORY ||
                                       statuses[TOPIC_MEMORY] == ADVICE_TOO_FEW_RUNS))
        add_memory(stats, limits, &request);
    return request;
}
