#include "model/sampled_cpu.h"

/* The time after the last sample is never measured, so full coverage must allow for a small gap. */
static constexpr double MIN_FULL_FRACTION = 0.98;

VisibleAllocation sampled_cpu_find_visible_allocation(const RunSummary *run,
                                                      const ClusterConfig *config,
                                                      const MeasuredFraction *accounted,
                                                      const JobFacts *facts)
{
    if (run->summary->source != USAGE_SOURCE_SSTAT || config->ssh_adopted ||
        accounted->cause == CAUSE_EXTERN_WORK || accounted->cause == CAUSE_USAGE_BEYOND_SHARE)
        return (VisibleAllocation){ 1, 1, facts->nodes };

    /* The stored steps of a running job may be outdated, and the sampler measures only the times
     * at which each node has a step. */
    return facts->ended && facts->step_count ? coverage_measure_steps(facts)
                                             : (VisibleAllocation){ 1, 1, facts->nodes };
}

/* Sums over the nodes that have CPU samples. */
typedef struct {
    int64_t node_count, cpu_ms;
    double time_fraction_sum, min_time_fraction;
} CpuTotals;

static CpuTotals sum_nodes(const RunSummary *run, const JobFacts *facts)
{
    CpuTotals totals = { .min_time_fraction = 1 };
    double cpu_ms = 0;

    FOR_EACH_ELEMENT (const NodeSummary, node, run->summary->nodes) {
        const double time_fraction = run_summary_get_time_fraction(run, node->measured_s);
        const int64_t node_count = run_summary_count_nodes(node->node, facts);

        if (!is_known(node->cpu_ms) || time_fraction == 0)
            continue;
        totals.node_count += node_count;
        totals.time_fraction_sum += time_fraction * (double)node_count;
        totals.min_time_fraction = fmin(totals.min_time_fraction, time_fraction);
        cpu_ms += (double)node->cpu_ms;
    }
    totals.cpu_ms = llround(fmin(cpu_ms * run->scale, 0x1p60));
    return totals;
}

bool sampled_cpu_exceeds_allocation(const RunSummary *run, const JobFacts *facts)
{
    const CpuTotals totals = sum_nodes(run, facts);
    const double measured_ms = fmin(totals.time_fraction_sum, 1) * (double)run->elapsed_s * 1000;

    return is_known(facts->cpus) &&
           coverage_exceeds_usage(totals.cpu_ms,
                                  llround(fmin(measured_ms * (double)facts->cpus, 0x1p60)));
}

/* Assumes that each node has an equal part of the CPUs, as coverage.c does. */
static double compute_sampled_fraction(const CpuTotals *totals, const VisibleAllocation *visible,
                                       const JobFacts *facts)
{
    const double visible_nodes = visible->cpus * (double)facts->nodes;

    /* It is unknown which of the sampled nodes are the visible ones. */
    if (totals->node_count > visible->nodes)
        return visible->cpus * totals->min_time_fraction;
    return totals->time_fraction_sum / (double)facts->nodes *
           fmin(visible_nodes / (double)totals->node_count, 1);
}

/* Samples never lower the CPU time. They replace an earlier coverage that measures more time only
 * if their CPU time shows that it missed work, or if a full cgroup measurement replaces sstat. */
void sampled_cpu_apply_to_job(const RunSummary *run, const VisibleAllocation *visible,
                              MeasuredFraction *fraction, JobFacts *facts)
{
    const CpuTotals totals = sum_nodes(run, facts);

    /* More nodes than allocated means that the samples include another job. */
    if (!totals.node_count || totals.node_count > facts->nodes)
        return;

    const bool is_sstat = run->summary->source == USAGE_SOURCE_SSTAT;
    const double sampled = compute_sampled_fraction(&totals, visible, facts);
    const bool is_full = facts->ended && totals.node_count == facts->nodes && visible->cpus == 1 &&
                         sampled >= MIN_FULL_FRACTION;
    /* A full cgroup measurement is preferred to a slightly longer one from sstat. */
    const bool replaces_sstat = is_full && facts->coverage_cause == CAUSE_SSTAT &&
                                !coverage_exceeds_usage(facts->cpu_ms, totals.cpu_ms);
    const bool is_better = sampled > fraction->cpus || (sampled == fraction->cpus && !is_sstat) ||
                           replaces_sstat || coverage_exceeds_usage(totals.cpu_ms, facts->cpu_ms);
    if (sampled == 0)
        return;
    coverage_raise_cpu_time(totals.cpu_ms, facts);
    if (!is_better)
        return;

    /* Accounting's CPU time includes the gaps, and must fit in the measured time. */
    const double allocated_ms = (double)facts->cpus * (double)run->elapsed_s * 1000;
    const double used = allocated_ms > 0 ? (double)facts->cpu_ms / allocated_ms : 0;
    fraction->cpus = CLAMP(used, sampled, 1);
    facts->coverage =
        is_full || (facts->ended && fraction->cpus == 1) ? COVERAGE_FULL : COVERAGE_PARTIAL;
    facts->coverage_cause = is_sstat ? CAUSE_SSTAT : CAUSE_PROMETHEUS;
    facts->nodes_measured = MIN(totals.node_count, visible->nodes);
}
