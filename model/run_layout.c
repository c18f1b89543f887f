#include "model/run_layout.h"

#include "model/node_usage.h"
#include "model/steps.h"

static constexpr double MAX_NEED_MIB = 1e12;

/* Slurm limits memory on each node, and records no node's peak. The upper bound for one node is
 * each step's largest task times its tasks there. Open MPI's daemons leave the first node to the
 * batch step, so the two do not add up. */
static double estimate_node_bytes_from_steps(const JobFacts *facts)
{
    double max_bytes = 0, concurrent_bytes = 0;

    FOR_EACH_STEP (step, facts) {
        const int64_t nodes = MAX(step->nodes, 1);
        const int64_t task_bytes =
            replace_unknown(step->max_rss_bytes, replace_unknown(step->mem_peak_bytes, 0));
        const double bytes =
            (double)task_bytes * ceil((double)replace_unknown(step->tasks, 1) / (double)nodes);

        max_bytes = fmax(max_bytes, bytes);
        if (step->in_peak && (step->type != STEP_MPI_DAEMON || nodes == facts->nodes))
            concurrent_bytes += bytes;
    }
    return fmax(max_bytes, concurrent_bytes);
}

int64_t run_layout_estimate_need_mib(const JobFacts *facts)
{
    if (facts->nodes <= 1 || facts->mem_peak_bytes <= 0)
        return UNKNOWN;

    double node_bytes = estimate_node_bytes_from_steps(facts);
    Span nodes = facts->node_usage;

    /* Samples and Jobstats have each node's peak, which includes ranks outside Slurm's steps. */
    for (NodeUsage usage; nodes.length && node_usage_consume_item(&nodes, &usage);)
        node_bytes = fmax(node_bytes, double_from_known(usage.mem_bytes));
    if (node_bytes <= 0)
        return UNKNOWN;

    const double bytes = fmax((double)facts->mem_peak_bytes, (double)facts->nodes * node_bytes);
    return llrint(fmin(bytes / MIB, MAX_NEED_MIB));
}

bool run_layout_has_concurrent_steps(const JobFacts *facts)
{
    size_t step_count = 0;

    FOR_EACH_STEP (step, facts)
        step_count += step->type == STEP_SRUN && step->in_peak;
    return facts->launcher == STEP_SRUN && step_count > 1;
}

bool run_layout_is_srun_session(const JobFacts *facts)
{
    bool has_session_step = false;

    if (facts->launcher != STEP_SRUN || facts->tasks != 1)
        return false;
    FOR_EACH_STEP (step, facts) {
        if (step->type == STEP_BATCH)
            return false;
        has_session_step |=
            step->type == STEP_SRUN && step_has_session_name(step->name, facts->name);
    }
    return has_session_step;
}
