#include "model/cpu.h"

/* The default thread count, chosen so that idle time which SMT could explain is not waste. */
static constexpr int ASSUMED_THREADS = 2;
/* Without an inventory a small node is assumed, which also avoids false findings. */
static constexpr double ASSUMED_NODE_BYTES_PER_CPU = 2.0 * GIB;
static constexpr double ASSUMED_MIN_NODE_BYTES = 128.0 * GIB;
/* A memory-bound job's peak is at least this fraction of its node's memory, and at least this
 * multiple of its fraction of the node's CPUs. */
static constexpr double BOUND_MIN_MEMORY_FRACTION = 0.25;
static constexpr double BOUND_MEMORY_TO_CPU_SHARE = 0.5;

double cpu_get_threads_per_core(const JobFacts *facts)
{
    return isnan(facts->threads_per_core) ? ASSUMED_THREADS : facts->threads_per_core;
}

bool cpu_has_core_per_cpu(const JobFacts *facts)
{
    const double core_cpus =
        (double)replace_unknown(facts->cpus_req, 0) * cpu_get_threads_per_core(facts);

    return core_cpus <= (double)facts->cpus && 2 * core_cpus > (double)facts->cpus;
}

bool cpu_is_memory_bound(NodeOccupancy occupancy)
{
    const double assumed_bytes =
        fmax(fmax(occupancy.cpus * ASSUMED_NODE_BYTES_PER_CPU, occupancy.mem_bytes),
             ASSUMED_MIN_NODE_BYTES);
    const double node_bytes =
        occupancy.node_mem_bytes > 0 ? occupancy.node_mem_bytes : assumed_bytes;
    const double cpu_share = occupancy.node_cpus > 0 ? occupancy.cpus / occupancy.node_cpus : 1;

    return occupancy.mem_peak_bytes / node_bytes >=
           fmax(BOUND_MIN_MEMORY_FRACTION, BOUND_MEMORY_TO_CPU_SHARE * cpu_share);
}

/* Returns the idle time of the sibling threads of `cores` cores that each run one thread. */
static double compute_idle_sibling_ms(double cores, double threads, const JobFacts *facts)
{
    return MIN(facts->used_ms, cores * (double)facts->elapsed_s * 1000) * threads - facts->used_ms;
}

static void update_max_smt(double smt_ms, SmtRule rule, JobFacts *facts)
{
    if (smt_ms > facts->smt_ms) {
        facts->smt_ms = smt_ms;
        facts->smt_rule = rule;
    }
}

/* Sets `smt_ms` to the largest of three amounts, at most the measured time less the used time: the
 * idle siblings of one task per core, those of one requested CPU per core, and the CPUs that Slurm
 * added to round the request up to whole cores. */
static void derive_smt(double measured_ms, JobFacts *facts)
{
    const double threads = cpu_get_threads_per_core(facts);
    const double cpus = (double)facts->cpus, tasks = (double)replace_unknown(facts->tasks, 0);
    const double requested = (double)replace_unknown(facts->cpus_req, 0), added = cpus - requested;

    if (tasks * threads <= cpus)
        update_max_smt(compute_idle_sibling_ms(tasks, threads, facts), SMT_TASK_PER_CORE, facts);
    if (cpu_has_core_per_cpu(facts))
        update_max_smt(compute_idle_sibling_ms(requested, threads, facts), SMT_CORE_PER_CPU, facts);
    /* Slurm allocates whole cores on each node. */
    if (requested > 0 && added > 0 && added <= (threads - 1) * MIN((double)facts->nodes, requested))
        update_max_smt(facts->used_ms * added / requested, SMT_ROUND_UP, facts);

    facts->smt_ms = MIN(round(facts->smt_ms), measured_ms - facts->used_ms);
    if (facts->smt_ms == 0)
        facts->smt_rule = SMT_RULE_UNKNOWN;
}

void cpu_fill_buckets(double measured_fraction, JobFacts *facts)
{
    facts->smt_rule = SMT_RULE_UNKNOWN;
    facts->used_ms = facts->smt_ms = facts->wasted_ms = facts->unmeasured_ms = facts->core_ms = NAN;
    if (!is_known(facts->cpus) || !is_known(facts->elapsed_s))
        return;

    const double allocated_ms = (double)facts->cpus * (double)facts->elapsed_s * 1000;
    const double measured_ms = round(allocated_ms * measured_fraction);

    facts->unmeasured_ms = allocated_ms - measured_ms;
    facts->used_ms = MIN((double)replace_unknown(facts->cpu_ms, 0), measured_ms);
    facts->smt_ms = 0;
    derive_smt(measured_ms, facts);
    facts->wasted_ms = measured_ms - facts->used_ms - facts->smt_ms;
    facts->core_ms = round(measured_ms / facts->threads_per_core);
}
