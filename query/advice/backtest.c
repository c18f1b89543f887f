#include "query/advice/backtest.h"

#include "base/containers.h"
#include "query/advice/backtest_counts.h"
#include "query/advice/recommendation.h"
#include "query/advice/workflow_request.h"

/* The advice for a job, as of `time`. */
typedef struct {
    int64_t time;
    RecurringJob job; /* its request and patterns at that time; `runs` is not to be read */
    RecommendedRequest advised, unrestricted;
} AdviceVersion;

/* The maximums of the ended runs with one name pattern. They stand in for siblings.sql. */
typedef struct {
    double elapsed_s, mib_per_node, mib_per_cpu;
} SiblingMaximums;

typedef struct {
    const RecurringJob *job;
    SiblingMaximums *siblings;
    JobBacktest *result;
    RecurringJob ended; /* `job` with only its ended runs; `runs` is NULL if it has too few */
    GArray *versions;   /* AdviceVersion, by time */
    int64_t completed_count, next_update_count;
} JobReplay;

typedef struct {
    int64_t time;
    const JobRun *run;
    JobReplay *replay;
} RunEnd;

static int compare_run_ends(const void *first, const void *second)
{
    const RunEnd *a = first, *b = second;

    return a->time != b->time ? int64_compare(a->time, b->time)
                              : int64_compare(a->run->id_order, b->run->id_order);
}

static RecommendedRequest check_siblings(const SiblingMaximums *siblings,
                                         RecommendedRequest request)
{
    if (request.limit_s && siblings->elapsed_s > AT_LIMIT_FRACTION * (double)request.limit_s)
        request = recommendation_drop_time(request);
    if (request.statuses[TOPIC_MEMORY] == ADVICE_RECOMMENDED &&
        (request.mem_per_node_mib
             ? siblings->mib_per_node > AT_LIMIT_FRACTION * (double)request.mem_per_node_mib
             : siblings->mib_per_cpu > AT_LIMIT_FRACTION * (double)request.mem_per_cpu_mib &&
                   !request.tasks))
        request = recommendation_drop_resources(request, ADVICE_OTHER_RUNS);
    return request;
}

/* Uses only the runs that had ended at `now`, so runs that were submitted together never test each
 * other. They can if the dump has no Submit column, since the start time then replaces it. */
static void update_advice(JobReplay *replay, const UserHistory *history, int64_t now)
{
    if (replay->ended.workflow_engine)
        workflow_infer_request(&replay->ended);

    const RunStatistics stats = run_statistics_compute(&replay->ended);
    AdviceVersion version = { now, replay->ended,
                              .unrestricted = check_siblings(replay->siblings,
                                                             recommendation_compute(&stats)) };

    version.advised = user_history_restrict_request(history, now, &replay->result->unrestricted,
                                                    &stats, version.unrestricted);
    g_array_append_val(replay->versions, version);
    replay->next_update_count *= 2;
}

/* Tests `run` against the latest advice from before its submission, if there is any. */
static void test_run(JobReplay *replay, const JobRun *run, UserHistory *history)
{
    for (unsigned i = replay->versions->len; i-- > 0;) {
        const AdviceVersion *version = &g_array_index(replay->versions, AdviceVersion, i);

        if (version->time > run_get_submit_time(run))
            continue;

        const BacktestResult advised = backtest_test_run(&version->advised, &version->job, run);
        const BacktestResult unrestricted =
            backtest_test_run(&version->unrestricted, &version->job, run);
        backtest_add_result(&replay->result->advised, &advised);
        backtest_add_result(&replay->result->unrestricted, &unrestricted);
        backtest_add_result(&history->unrestricted, &unrestricted);
        return;
    }
}

static void replay_run_end(const RunEnd *end, UserHistory *history)
{
    JobReplay *replay = end->replay;
    SiblingMaximums *siblings = replay->siblings;
    const JobRun *run = end->run;
    const double need_mib = (double)replace_unknown(run->need_mib, 0);

    siblings->elapsed_s = MAX(siblings->elapsed_s, (double)run->elapsed_s);
    siblings->mib_per_node = MAX(siblings->mib_per_node, need_mib / (double)run->nodes);
    siblings->mib_per_cpu = MAX(siblings->mib_per_cpu, need_mib / (double)run->cpus);
    if (!replay->ended.runs)
        return;
    test_run(replay, run, history);
    /* No later version could be tested. */
    if (replay->next_update_count >= replay->job->runs->len)
        return;
    g_array_append_vals(replay->ended.runs, run, 1);
    if (run->id_order >= replay->ended.last_id_order) {
        replay->ended.last_id_order = run->id_order;
        replay->ended.timelimit_s = run->timelimit_s;
    }
    if (run_is_completed(run) && ++replay->completed_count == replay->next_update_count)
        update_advice(replay, history, end->time);
}

/* Returns the end time of the first run in `ends` whose name is known to differ from an earlier
 * one, or INT64_MAX. Runs do not keep their names, so a job's varying names count from its second
 * run. */
static int64_t find_second_name_time(const GArray *ends)
{
    const RunEnd *first = (const RunEnd *)ends->data;

    FOR_EACH_ELEMENT (const RunEnd, end, ends) {
        const RecurringJob *job = end->replay->job;

        if (g_strcmp0(job->name, first->replay->job->name) != 0 ||
            (job->has_varying_names && end != first))
            return end->time;
    }
    return INT64_MAX;
}

/* `maximums` owns the SiblingMaximums of each name pattern. */
static JobReplay start_replay(const RecurringJob *job, GHashTable *maximums, JobBacktest *result)
{
    JobReplay replay = { job, g_hash_table_lookup(maximums, job->name_pattern), result, *job,
                         .next_update_count = MIN_COMPLETED_RUNS };
    const bool is_testable = job->runs->len > MIN_COMPLETED_RUNS && !job->has_generic_name;

    if (!replay.siblings) {
        replay.siblings = g_new0(SiblingMaximums, 1);
        g_hash_table_insert(maximums, job->name_pattern, replay.siblings);
    }
    replay.ended.last_id_order = UNKNOWN;
    replay.ended.runs = is_testable ? ARRAY_NEW(JobRun) : NULL;
    replay.versions = is_testable ? ARRAY_NEW(AdviceVersion) : NULL;
    *result = (JobBacktest){};
    return replay;
}

UserHistory backtest_replay_jobs(const RecurringJob *const *jobs, size_t job_count,
                                 int64_t second_name_time, JobBacktest *results)
{
    g_autoptr(GHashTable) maximums = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    g_autofree JobReplay *replays = g_new(JobReplay, job_count);
    g_autoptr(GArray) ends = ARRAY_NEW(RunEnd);

    for (size_t i = 0; i < job_count; i++) {
        replays[i] = start_replay(jobs[i], maximums, &results[i]);
        FOR_EACH_ELEMENT (const JobRun, run, jobs[i]->runs)
            g_array_append_vals(ends, (&(RunEnd){ run_get_end_time(run), run, &replays[i] }), 1);
    }
    g_array_sort(ends, compare_run_ends);

    UserHistory history = { .second_name_time = find_second_name_time(ends),
                            .job_count = job_count };
    history.second_name_time = MIN(history.second_name_time, second_name_time);
    FOR_EACH_ELEMENT (const RunEnd, end, ends)
        replay_run_end(end, &history);
    for (size_t i = 0; i < job_count; i++) {
        g_clear_pointer(&replays[i].ended.runs, g_array_unref);
        g_clear_pointer(&replays[i].versions, g_array_unref);
    }
    return history;
}
