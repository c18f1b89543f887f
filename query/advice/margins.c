#include "query/advice/margins.h"

#include <math.h>

/* Usage is representative if this fraction of the completed runs was measured. */
static constexpr double MIN_MEASURED_FRACTION = 0.8;
static constexpr int LARGE_SAMPLE_RUNS = 100;
static constexpr int MAX_PEAK_TO_MEAN = 4;
/* A peak stays below AT_LIMIT_FRACTION of the advised memory. */
static constexpr double PLATEAU_HEADROOM = 1.125;
/* Below this, rounding to whole GiB could exceed PLATEAU_HEADROOM's own margin. */
static constexpr int MAX_FINE_PLATEAU_MIB = 16384;

const HeadroomFactors *margins_get_headroom(int64_t run_count)
{
    static const HeadroomFactors tiers[] = {
        { 300, 1.5, 1.25 }, { LARGE_SAMPLE_RUNS, 2, 1.25 }, { 30, 3, 1.5 }, { 0, 4, 2 }
    };
    const HeadroomFactors *tier = tiers;

    while (run_count < tier->min_runs)
        tier++;
    return tier;
}

double margins_round_job_mem_mib(const RunStatistics *stats, double mib)
{
    const double rounded = request_round_mem_mib(mib);

    return stats->has_mem_plateau && mib < MAX_FINE_PLATEAU_MIB
               ? fmin(rounded, ceil(mib / 512) * 512)
               : rounded;
}

bool margins_has_high_variance(MetricSummary metric)
{
    return metric.count < LARGE_SAMPLE_RUNS &&
           metric.max > MAX_PEAK_TO_MEAN * metric_get_mean(metric);
}

bool margins_has_enough_samples(const RunStatistics *stats, MetricSummary metric)
{
    return metric.count >= MIN_COMPLETED_RUNS &&
           (double)metric.count >= MIN_MEASURED_FRACTION * (double)stats->elapsed_s.count;
}

bool margins_is_within_time_limit(const RunStatistics *stats, const RecommendedRequest *request)
{
    for (const JobRun *run = stats->runs; run < stats->runs + stats->run_count; run++) {
        const double elapsed_s = predict_elapsed_s(request, run);
        /* A formula gives each run its own limit. */
        const int64_t limit_s = stats->job->time_pattern == REQUEST_VARYING
                                    ? run->timelimit_s
                                    : stats->job->timelimit_s;

        if (elapsed_s > (double)run->elapsed_s && elapsed_s * SAFETY_FACTOR > (double)limit_s)
            return false;
    }
    return true;
}

/* A workflow rule is one command, so its peaks vary less than those of a script. */
static double get_memory_headroom(const RunStatistics *stats)
{
    if (stats->has_mem_plateau)
        return PLATEAU_HEADROOM;
    return margins_get_headroom(stats->is_established_rule ? INT64_MAX : stats->need_mib.count)
        ->memory;
}

AdviceStatus margins_estimate_memory(const RunStatistics *stats, double *mib)
{
    const MetricSummary need = stats->need_mib;

    *mib = MAX(need.max * get_memory_headroom(stats), MIN_ADVISED_MIB);
    if (!stats->max_mem_mib)
        return ADVICE_NOT_RECORDED;
    if (stats->out_of_memory_count)
        return ADVICE_OUT_OF_MEMORY;
    if (stats->job->counts_page_cache)
        return ADVICE_PAGE_CACHE;
    if (!margins_has_enough_samples(stats, need))
        return ADVICE_UNMEASURED;
    /* A peak near the limit may be page cache, so it supports neither less nor more memory. */
    if (stats->at_mem_limit_count)
        return ADVICE_AT_LIMIT;
    return margins_has_high_variance(need) ? ADVICE_HIGH_VARIANCE : ADVICE_RECOMMENDED;
}
