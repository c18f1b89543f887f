#include "query/advice/user_history.h"

#include "query/advice/backtest_counts.h"
#include "query/advice/recommendation.h"

static constexpr double MAX_KILLED_FRACTION = 0.01;
/* The margins of later advice cover a single outlier. */
static constexpr int MIN_JOB_KILLS = 2;
static constexpr int MIN_USER_KILLS = 3;
/* A few runs below this fraction of their limit may be tests of a longer job. */
static constexpr double MAX_TEST_RUN_FRACTION = 0.005;
/* Runs whose elapsed times are within this ratio are taken to do the same work. */
static constexpr double MAX_CONSTANT_RATIO = 1.1;

static bool exceeds_kill_rate(BacktestCounts counts, int64_t min_killed)
{
    return counts.killed >= min_killed &&
           (double)counts.killed >= MAX_KILLED_FRACTION * (double)counts.tried;
}

/* Returns ADVICE_RECOMMENDED if the backtest supports a reduction of `topic`. Otherwise it sets
 * the counts in `request` that do not. */
static AdviceStatus check_backtest(const UserHistory *history,
                                   const BacktestResult *job_unrestricted,
                                   const RunStatistics *stats, AdviceTopic topic,
                                   RecommendedRequest *request)
{
    /* Users reuse a name for other work, so the margins alone are not safe. These counts are of the
     * margins alone, and can exceed those that the Backtest line reports. */
    const BacktestCounts job_counts = backtest_get_counts(job_unrestricted, topic);
    const BacktestCounts user_counts = backtest_get_counts(&history->unrestricted, topic);

    if (exceeds_kill_rate(job_counts, MIN_JOB_KILLS)) {
        request->failed_backtests[topic] = job_counts;
        return ADVICE_JOB_BACKTEST;
    }
    if (stats->elapsed_s.count < MIN_INDEPENDENT_JOB_RUNS &&
        exceeds_kill_rate(user_counts, MIN_USER_KILLS)) {
        request->failed_backtests[topic] = user_counts;
        return ADVICE_USER_BACKTEST;
    }
    return ADVICE_RECOMMENDED;
}

/* Returns ADVICE_RECOMMENDED if the runs of `stats` are diverse enough to predict elapsed time. */
static AdviceStatus check_time_evidence(const RunStatistics *stats, bool has_one_name)
{
    const bool is_constant =
        stats->sequential_count >= MIN_COMPLETED_RUNS &&
        stats->elapsed_s.max <= MAX_CONSTANT_RATIO * (double)stats->min_elapsed_s;

    /* A rule names one command, and one run of the workflow covers many inputs. */
    if (stats->job->workflow_engine)
        return ADVICE_RECOMMENDED;
    if (stats->sequential_count < MIN_SEQUENTIAL_RUNS)
        return ADVICE_ONE_SWEEP;
    if (stats->elapsed_s.count < MIN_INDEPENDENT_JOB_RUNS &&
        stats->elapsed_s.max < MAX_TEST_RUN_FRACTION * (double)stats->job->timelimit_s)
        return ADVICE_NEEDS_MORE_RUNS;
    return has_one_name && !is_constant ? ADVICE_SHARED_NAME : ADVICE_RECOMMENDED;
}

RecommendedRequest user_history_restrict_request(const UserHistory *history, int64_t now,
                                                 const BacktestResult *job_unrestricted,
                                                 const RunStatistics *stats,
                                                 RecommendedRequest request)
{
    for (AdviceTopic topic = 0; topic < TOPIC_COUNT; topic++) {
        if (request.statuses[topic] != ADVICE_RECOMMENDED)
            continue;

        AdviceStatus status = check_backtest(history, job_unrestricted, stats, topic, &request);
        if (topic == TOPIC_TIME && status == ADVICE_RECOMMENDED)
            status = check_time_evidence(stats, now < history->second_name_time);
        if (status == ADVICE_RECOMMENDED)
            continue;
        request = topic == TOPIC_TIME
                      ? recommendation_drop_time(request)
                      : recommendation_drop_resources(request, ADVICE_DEPENDENT_RESOURCE);
        request.statuses[topic] = status;
    }
    return request;
}
