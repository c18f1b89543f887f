#include "model/sampled_memory.h"

#include "model/memory.h"
#include "model/steps.h"

/* Two samplers of the same memory can differ by this ratio, since their times differ. */
static constexpr double SAMPLER_TOLERANCE_RATIO = 1.1;

static bool is_page_cache_counted(const ClusterConfig *config, int64_t time)
{
    if (config->page_cache_periods)
        FOR_EACH_ELEMENT (const PageCachePeriod, period, config->page_cache_periods)
            if (time < period->until)
                return period->is_counted;
    return false;
}

/* Returns the largest MaxRSS that measures the same memory as `source`, or UNKNOWN. */
static int64_t find_comparable_max_rss(UsageSource source, const ClusterConfig *config,
                                       const JobFacts *facts)
{
    const bool is_cgroup = source == USAGE_SOURCE_PROMETHEUS;
    int64_t max_rss_bytes = UNKNOWN;

    if (is_cgroup && is_page_cache_counted(config, facts->run_from))
        return UNKNOWN;
    /* Above the allocation, it counts shared pages once for each process, unlike a cgroup. */
    FOR_EACH_STEP (step, facts)
        if (!is_cgroup || step->max_rss_bytes <= replace_unknown(facts->mem_bytes, INT64_MAX))
            max_rss_bytes = MAX(max_rss_bytes, step->max_rss_bytes);
    return max_rss_bytes;
}

typedef struct {
    int64_t node_count, max_peak_bytes;
    bool is_sum; /* `max_peak_bytes` is that of several nodes */
} NodePeaks;

static NodePeaks find_node_peaks(const UsageSummary *summary, const JobFacts *facts)
{
    NodePeaks peaks = { .max_peak_bytes = UNKNOWN };

    FOR_EACH_ELEMENT (const NodeSummary, node, summary->nodes) {
        const int64_t node_count = run_summary_count_nodes(node->node, facts);

        peaks.node_count += is_known(node->mem_peak_bytes) ? node_count : 0;
        peaks.is_sum |= node_count > 1;
        peaks.max_peak_bytes = MAX(peaks.max_peak_bytes, node->mem_peak_bytes);
    }
    return peaks;
}

static MemDoubt find_doubt(const RunSummary *run, bool has_all_nodes, const ClusterConfig *config,
                           const JobFacts *facts)
{
    if (memory_has_oom_kill(facts))
        return MEM_DOUBT_OUT_OF_MEMORY;
    if (!facts->ended)
        return MEM_DOUBT_NOT_ENDED;
    if (!has_all_nodes || run_summary_get_time_fraction(run, run->summary->mem_measured_s) <
                              MIN_REPRESENTATIVE_FRACTION)
        return MEM_DOUBT_SAMPLE_GAPS;
    return memory_is_short_job(config, facts) ? MEM_DOUBT_SHORT_JOB : MEM_DOUBT_NONE;
}

/* A profile is sampled on the nodes themselves, and Jobstats sees processes that sstat does not. */
static bool is_better_method(MemMethod method, UsageSource source)
{
    return method == MEM_PROFILE || (method == MEM_JOBSTATS && source == USAGE_SOURCE_SSTAT);
}

/* The sampled peak lowers an earlier one only if `may_lower`. Otherwise it must be higher, and with
 * a doubt other than a short job, by more than SAMPLER_TOLERANCE_RATIO. */
void sampled_memory_apply_to_job(const RunSummary *run, const VisibleAllocation *visible,
                                 MemMethod unsampled_method, const ClusterConfig *config,
                                 JobFacts *facts)
{
    const UsageSummary *summary = run->summary;
    const NodePeaks nodes = find_node_peaks(summary, facts);

    if (summary->mem_peak_bytes <= 0 || !nodes.node_count || nodes.node_count > facts->nodes ||
        !visible->nodes)
        return;

    const int64_t max_rss_bytes = find_comparable_max_rss(summary->source, config, facts);
    const int64_t node_peak_bytes = MAX(nodes.max_peak_bytes, max_rss_bytes);
    const int64_t peak_bytes = MAX(summary->mem_peak_bytes, node_peak_bytes);
    const MemDoubt doubt = find_doubt(run, nodes.node_count >= visible->nodes, config, facts);
    const bool is_covered = doubt == MEM_DOUBT_NONE || doubt == MEM_DOUBT_SHORT_JOB;
    /* If one task's spike was between two samples, the other tasks' may have been too. */
    const bool has_missed_spike =
        (double)max_rss_bytes > SAMPLER_TOLERANCE_RATIO * (double)nodes.max_peak_bytes;
    const bool may_lower =
        is_covered && !has_missed_spike && !is_better_method(unsampled_method, summary->source);

    if (!may_lower && (double)peak_bytes <= (is_covered ? 1 : SAMPLER_TOLERANCE_RATIO) *
                                                (double)facts->mem_peak_bytes)
        return;
    facts->mem_peak_bytes = peak_bytes;
    facts->mem_node_peak_bytes = nodes.is_sum ? UNKNOWN : node_peak_bytes;
    facts->mem_method = summary->source == USAGE_SOURCE_SSTAT ? MEM_SSTAT : MEM_PROMETHEUS;
    facts->mem_doubt = doubt;
    if (is_known(facts->mem_bytes))
        facts->mem_measured_bytes =
            llround((double)facts->mem_bytes *
                    fmin(visible->memory, (double)nodes.node_count / (double)facts->nodes));
}
