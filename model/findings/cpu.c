/* Rules for idle, unmeasured and overused CPUs. */
#include "model/cpu.h"
#include "model/findings/rule_input.h"

/* The range of mean busy CPUs for one thread, allowing for I/O wait. */
static constexpr double SERIAL_MIN_CPUS = 0.7;
static constexpr double SERIAL_MAX_CPUS = 1.05;
static constexpr double IDLE_NODE_FRACTION = 0.1;

static bool set_savings(const RuleInput *job, Finding *finding, double cpu_ms)
{
    finding->recoverable_ms = cpu_ms;
    return cpu_ms > job->thresholds->min_cpu_hours * HOUR_MS;
}

/* Appends the recoverable CPUs to the evidence, unless it already implies them: `implied_cpus`. */
static void append_savings(const RuleInput *job, Finding *finding, double implied_cpus)
{
    const double recoverable_cpus = finding->recoverable_ms / job->elapsed_ms;
    const double smt_cpus = job->facts->smt_ms / job->elapsed_ms;

    if (job->is_script || fabs(recoverable_cpus - implied_cpus) < NEGLIGIBLE_FRACTION * job->cpus)
        return;
    finding_append_evidence(finding, "Recoverable: %s of its %.0f CPUs (%s).",
                            format_amount(recoverable_cpus).text, job->cpus,
                            format_percent(recoverable_cpus / job->cpus).text);
    if (smt_cpus >= NEGLIGIBLE_FRACTION * job->cpus)
        finding_append_evidence(finding, "Second threads of busy cores (%s CPUs) are not waste.",
                                format_amount(smt_cpus).text);
}

static void flag_memory_bound_job(const RuleInput *job, Finding *finding)
{
    if (job->is_memory_bound)
        finding->suspected = finding_append_evidence(
            finding, "Its peak of %s may leave too little memory for other jobs to use those CPUs.",
            format_bytes(job->mem_peak_bytes).text);
}

static void append_caveats(const RuleInput *job, Finding *finding)
{
    const CoverageCause cause = job->facts->coverage_cause;

    flag_memory_bound_job(job, finding);
    finding_suspect_if(finding, job->may_lack_usage,
                       "It was killed, and TotalCPU can miss the work of killed processes.");
    finding_suspect_if(finding,
                       job->nodes > 1 && !job->is_script &&
                           (cause == CAUSE_NO_STEPS || cause == CAUSE_STEPS_MISSING),
                       "Without its steps, ranks outside Slurm cannot be ruled out.");
}

bool find_exclusive_idle(const RuleInput *job, Finding *finding)
{
    if (!set_savings(job, finding, job->unrequested_ms) || !rule_input_has_idle_nodes(job))
        return false;
    finding_append_evidence(finding, "%s asked for, %.0f allocated, %s busy on average.",
                            format_plural(job->facts->cpus_req, "CPU").text, job->cpus,
                            format_amount(job->busy_cpus).text);
    append_savings(job, finding, job->cpus - job->cpus_req);
    append_caveats(job, finding);
    return true;
}

/* Exempts a job that filled the memory, since it needed the nodes. More ranks are suggested only if
 * their memory would fit. */
bool find_misaligned(const RuleInput *job, Finding *finding)
{
    /* If the ranks fit on the cores, assume one core per rank. */
    const double cores = job->cpus / job->threads;
    const double empty_share = 1 - job->cpus_req / (job->cpus_req <= cores ? cores : job->cpus);
    /* The evidence reports cores only if `smt_ms` also assumes one core per requested CPU. */
    const bool counts_cores = job->threads > 1 && cpu_has_core_per_cpu(job->facts);
    /* Assumes that memory grows in proportion to the number of ranks. */
    const bool has_memory_for_cores = !(job->mem_needed_bytes * job->node_cores / job->tasks >
                                        fmin(job->mem_bytes, job->node_mem_bytes));
    const double stated_share = counts_cores ? empty_share : 1 - job->cpus_req / job->cpus;

    /* If more CPUs are busy than requested, the request does not describe the workload. */
    if (!set_savings(job, finding, job->unrequested_ms) || rule_input_has_idle_nodes(job) ||
        empty_share < job->thresholds->misaligned_percent / 100 ||
        job->busy_cpus > SERIAL_MAX_CPUS * job->cpus_req ||
        rule_input_get_memory_fraction(job) >= 1 - job->thresholds->misaligned_percent / 100)
        return false;
    if (counts_cores)
        finding_append_evidence(
            finding, "%.0f CPUs asked for, on whole nodes with %.0f cores: %s stay empty.",
            job->cpus_req, cores, format_percent(stated_share).text);
    else
        finding_append_evidence(finding, "%.0f CPUs asked for, and %.0f allocated: %s stay empty.",
                                job->cpus_req, job->cpus, format_percent(stated_share).text);
    append_savings(job, finding, stated_share * job->cpus);
    finding_suspect_if(finding, isnan(job->node_cpus),
                       "No inventory confirms that these are whole nodes.");
    if (job->tasks == job->cpus_req && job->facts->placement->len == 1 && !isnan(job->node_cores) &&
        (job->is_script || has_memory_for_cores))
        finding_append_option(finding, "--nodes=%.0f --ntasks-per-node=%.0f", job->nodes,
                              job->node_cores / job->nodes);
    else
        flag_memory_bound_job(job, finding);
    return true;
}

static double get_requested_ms(const RuleInput *job)
{
    return job->cpus * job->elapsed_ms - job->unrequested_ms;
}

/* The denominator of the utilization: cores if each requested CPU had a core, else CPUs. */
typedef struct {
    double count;
    const char *unit;
} CpuDenominator;

static CpuDenominator get_cpu_denominator(const RuleInput *job)
{
    if (job->threads > 1 && cpu_has_core_per_cpu(job->facts) && job->busy_cpus <= job->cpus_req)
        return (CpuDenominator){ job->cpus_req,
                                 job->has_whole_nodes ? "requested cores" : "cores" };
    if (job->unrequested_ms > 0 && job->busy_cpus <= job->cpus_req)
        return (CpuDenominator){ job->cpus_req, "requested CPUs" };
    return (CpuDenominator){ job->cpus, "CPUs" };
}

static bool has_idle_cpus(const RuleInput *job, Finding *finding)
{
    /* A job cannot request less than one CPU. */
    return !(job->cpus_req == 1 || job->cpus == 1) && set_savings(job, finding, job->idle_ms) &&
           job->idle_ms > (1 - job->thresholds->low_cpu_percent / 100) * get_requested_ms(job);
}

static bool is_serial(const RuleInput *job)
{
    return !(job->tasks > 1) && job->busy_cpus >= SERIAL_MIN_CPUS &&
           job->busy_cpus <= SERIAL_MAX_CPUS;
}

/* Adds --mem too: with --mem-per-cpu, fewer CPUs would reduce the job's memory. */
static void recommend_cpus(const RuleInput *job, Finding *finding, double cpus)
{
    const double recommended_mib =
        job->facts->mem_doubt ? NAN : compute_recommended_mib(job->mem_peak_bytes);

    finding_append_option(finding, "--nodes=1 --ntasks=1 --cpus-per-task=%.0f", cpus);
    if (job->mem_bytes > 0)
        finding_append_mem_option(
            finding, "--mem",
            fmin(ceil(job->mem_bytes / MIB / fmax(job->nodes, 1)), recommended_mib));
}

bool find_low_cpu(const RuleInput *job, Finding *finding)
{
    const int64_t ranks = job->facts->row->script_tasks;
    const double recommended_cpus = fmax(ceil(1.5 * job->busy_cpus), 1);
    const CpuDenominator total = get_cpu_denominator(job);

    if (!has_idle_cpus(job, finding) || is_serial(job))
        return false;
    finding_append_evidence(finding, "%s of %.0f %s busy on average (%s).",
                            format_amount(job->busy_cpus).text, total.count, total.unit,
                            format_percent(job->busy_cpus / total.count).text);
    append_savings(job, finding, job->cpus * (1 - job->busy_cpus / total.count));
    if (job->script_runs_mpirun && is_known(ranks))
        finding_append_evidence(finding, "The script starts %s.",
                                format_plural(ranks, "rank").text);
    finding_suspect_if(finding,
                       job->threads > 1 &&
                           job->facts->used_ms * job->threads >= 0.9 * get_requested_ms(job),
                       "One rank on each physical core would look the same.");
    append_caveats(job, finding);
    if (!finding->suspected && job->nodes == 1 && job->tasks == 1 && !job->script_runs_mpirun &&
        recommended_cpus < job->cpus_req)
        recommend_cpus(job, finding, recommended_cpus);
    return true;
}

bool find_serial_on_many(const RuleInput *job, Finding *finding)
{
    const CpuDenominator total = get_cpu_denominator(job);

    if (!has_idle_cpus(job, finding) || !is_serial(job))
        return false;
    finding_append_evidence(finding, "%.2f of %.0f %s busy on average, as with a single thread.",
                            job->busy_cpus, total.count, total.unit);
    append_savings(job, finding, job->cpus * (1 - job->busy_cpus / total.count));
    append_caveats(job, finding);
    if (!finding->suspected)
        recommend_cpus(job, finding, 1);
    return true;
}

bool find_unmeasured_nodes(const RuleInput *job, Finding *finding)
{
    const JobFacts *facts = job->facts;
    const double measured_ms = facts->used_ms + facts->smt_ms + facts->wasted_ms;
    const bool was_idle = facts->used_ms + facts->smt_ms < IDLE_NODE_FRACTION * measured_ms;

    if (facts->coverage_cause != CAUSE_UNTOUCHED_NODES || facts->state == STATE_OUT_OF_MEMORY ||
        !set_savings(job, finding, facts->unmeasured_ms + (was_idle ? facts->wasted_ms : 0)))
        return false;
    finding_append_evidence(finding, "Steps ran on %.0f of %.0f nodes.",
                            (double)facts->nodes_measured, job->nodes);
    finding_suspect_if(finding, true, "The rest were idle, or ran ranks outside Slurm.");
    if (was_idle)
        finding_append_evidence(finding,
                                "What was measured was itself idle, at %s of its CPU time.",
                                format_percent(facts->used_ms / measured_ms).text);
    append_savings(job, finding, job->cpus * (1 - (double)facts->nodes_measured / job->nodes));
    return true;
}

bool find_rank_imbalance(const RuleInput *job, Finding *finding)
{
    const double ratio = job->thresholds->imbalance_ratio;
    const bool is_cpu = set_savings(job, finding, job->imbalance_ms);
    /* Memory imbalance is harmless on one node, where the tasks share one memory limit. */
    const bool is_memory = job->mem_imbalance >= ratio &&
                           job->mem_needed_bytes >= (1 + ratio) / 2 * job->mem_peak_bytes &&
                           job->nodes > 1 &&
                           (job->mem_needed_bytes - job->mem_peak_bytes) / GIB * job->elapsed_ms >
                               job->thresholds->min_gib_hours * HOUR_MS;

    if (is_cpu) {
        finding_append_evidence(finding, "The busiest task used %.1f times the mean CPU time.",
                                job->cpu_imbalance);
        append_savings(job, finding, NAN);
    } else {
        finding->recoverable_ms = NAN;
    }
    if (is_memory)
        finding_append_evidence(finding, "The largest task held %.1f times the mean memory.",
                                job->mem_imbalance);
    finding_suspect_if(finding, is_memory && !is_cpu, "The program may need that.");
    return is_cpu || is_memory;
}

bool find_cpu_overrun(const RuleInput *job, Finding *finding)
{
    const double busy_cpus = (double)job->facts->cpu_ms / job->elapsed_ms;

    if (!(job->cpus > 0 && busy_cpus > job->thresholds->overrun_ratio * job->cpus &&
          (busy_cpus - job->cpus) * job->elapsed_ms > job->thresholds->min_cpu_hours * HOUR_MS))
        return false;
    finding_append_evidence(finding, "%s CPUs busy on average, with %.0f allocated.",
                            format_amount(busy_cpus).text, job->cpus);
    finding_suspect_if(
        finding, true,
        "It spilt onto other jobs' CPUs or onto second threads, or the record is faulty.");
    return true;
}
