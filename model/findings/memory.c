/* Rules for memory requests and out-of-memory kills. */
#include "model/memory.h"
#include "model/findings/rule_input.h"

/* Assumed node sizes, for nodes that are not in the inventory. */
static constexpr double ASSUMED_BYTES_PER_CPU = 4.0 * GIB;
static constexpr double ASSUMED_BYTES_PER_GPU = 32.0 * GIB;
static constexpr int MIN_NODE_CPUS = 16;
static constexpr double IDLE_CPUS = 0.05;
/* The minimum fraction of a request that must be both unused and above compute_prorated_bytes(). */
static constexpr double MIN_EXCESS_FRACTION = 0.25;
static constexpr char FAIR_SHARE_REASON[] = "the share that goes with its working CPUs or GPUs";

/* Returns the job's share of node memory, by its active CPUs or GPUs. It blocks no other job. */
static double compute_prorated_bytes(const RuleInput *job)
{
    const double cpus = rule_input_get_active_cpus(job);

    if (isnan(job->node_mem_bytes))
        return fmax(cpus * ASSUMED_BYTES_PER_CPU, job->gpus * ASSUMED_BYTES_PER_GPU);
    return job->node_mem_bytes *
           fmax(cpus / job->node_cpus, job->gpus * job->facts->gpu_fraction / job->node_gpus);
}

static bool shares_nodes(const RuleInput *job)
{
    return job->cpus != job->node_cpus && job->facts->row->exclusive < 1 && !job->has_whole_nodes;
}

/* Returns true if the allocated memory exceeds the request by the same factor as the CPUs. */
static bool is_memory_rounded_up(const RuleInput *job)
{
    const double requested = (double)job->facts->mem_req_bytes;

    return requested > 0 && job->mem_bytes > requested &&
           fabs(job->mem_bytes * job->cpus_req / job->cpus - requested) < 0.01 * requested;
}

static bool set_savings(const RuleInput *job, Finding *finding, double bytes)
{
    finding->recoverable_ms = bytes / GIB * job->elapsed_ms;
    return finding->recoverable_ms > job->thresholds->min_gib_hours * HOUR_MS;
}

/* Appends the recoverable memory to the evidence, unless it already implies it: `implied_bytes`. */
static void append_savings(const RuleInput *job, Finding *finding, double implied_bytes,
                           const char *reason)
{
    const double recoverable_bytes = finding->recoverable_ms / job->elapsed_ms * GIB;

    if (!job->is_script &&
        implied_bytes - recoverable_bytes >= NEGLIGIBLE_FRACTION * job->mem_bytes)
        finding_append_evidence(finding, "Recoverable: %s, after %s.",
                                format_bytes(recoverable_bytes).text, reason);
}

bool find_mem_overrequest(const RuleInput *job, Finding *finding)
{
    const JobFacts *facts = job->facts;
    const double requested =
        is_memory_rounded_up(job) ? (double)facts->mem_req_bytes : job->mem_bytes;

    /* A job that ended early may not have reached its peak. */
    if (!(job->mem_needed_bytes <= job->thresholds->low_mem_percent / 100 * requested) ||
        facts->mem_doubt || facts->mem_measured_bytes != facts->mem_bytes || !shares_nodes(job) ||
        (facts->state != STATE_COMPLETED && facts->state != STATE_TIMEOUT &&
         facts->state != STATE_UNKNOWN))
        return false;

    const double excess = requested - fmax(job->mem_needed_bytes, compute_prorated_bytes(job));
    if (excess < MIN_EXCESS_FRACTION * requested || !set_savings(job, finding, excess))
        return false;
    finding_append_evidence(finding, "A peak of %s in %s (%s).",
                            format_bytes(job->mem_peak_bytes).text,
                            format_bytes(job->mem_bytes).text,
                            format_percent(job->mem_peak_bytes / job->mem_bytes).text);
    if (requested < job->mem_bytes)
        finding_append_evidence(finding, "It asked for %s.", format_bytes(requested).text);
    append_savings(job, finding, requested - job->mem_peak_bytes,
                   job->mem_needed_bytes > compute_prorated_bytes(job)
                       ? "sizing each node for the fullest"
                       : FAIR_SHARE_REASON);
    finding_suspect_if(finding, isnan(job->node_cpus) && job->cpus >= MIN_NODE_CPUS * job->nodes,
                       "That does no harm if the job fills its nodes, which no inventory knows.");
    finding_suspect_if(finding, job->busy_cpus < IDLE_CPUS,
                       "It did next to no work, and may need more when it does.");
    if (job->busy_cpus < IDLE_CPUS || facts->state == STATE_TIMEOUT)
        return true;
    if (job->nodes == 1)
        return finding_append_mem_option(finding, "--mem",
                                         compute_recommended_mib(job->mem_peak_bytes));
    return finding_append_mem_option(finding, "--mem-per-cpu",
                                     compute_recommended_mib(job->mem_needed_bytes / job->cpus));
}

bool find_mem_rounded_up(const RuleInput *job, Finding *finding)
{
    const JobFacts *facts = job->facts;
    const double requested = (double)facts->mem_req_bytes;

    if (!is_memory_rounded_up(job) || job->mem_peak_bytes > requested || !shares_nodes(job) ||
        memory_has_oom_kill(facts) ||
        !set_savings(job, finding, job->mem_bytes - fmax(requested, compute_prorated_bytes(job))))
        return false;
    finding_append_evidence(
        finding, "%s asked for and %s allocated, as the CPUs are rounded up from %.0f to %.0f.",
        format_bytes(requested).text, format_bytes(job->mem_bytes).text, job->cpus_req, job->cpus);
    append_savings(job, finding, job->mem_bytes - requested, FAIR_SHARE_REASON);
    finding_suspect_if(finding,
                       isnan(job->mem_peak_bytes) || facts->mem_doubt ||
                           (!job->is_script && facts->mem_measured_bytes != facts->mem_bytes),
                       "Its peak is not known, so it may have used the rest.");
    return job->nodes > 1 || finding_append_mem_option(finding, "--mem", requested / MIB);
}

bool find_out_of_memory(const RuleInput *job, Finding *finding)
{
    const JobFacts *facts = job->facts;
    const bool whole_job = facts->state == STATE_OUT_OF_MEMORY;

    if (facts->state == STATE_COMPLETED || !memory_has_oom_kill(facts))
        return false;
    finding->recoverable_ms =
        whole_job ? job->cpus * job->elapsed_ms / (double)facts->jobs_per_cpu : NAN;
    finding_append_evidence(finding, "%s ran out of memory.", whole_job ? "It" : "A step");
    if (job->mem_bytes > 0 && job->elapsed_ms >= 0)
        finding_append_evidence(finding, "The job had %s, and ran for %s.",
                                format_bytes(job->mem_bytes).text,
                                format_duration(job->elapsed_ms / 1000).text);
    if (finding->recoverable_ms > 0 && facts->jobs_per_cpu > 1)
        finding_append_evidence(
            finding, "Its own part of its oversubscribed CPUs is recoverable, used or not.");
    else if (finding->recoverable_ms > 0)
        finding_append_evidence(finding, "All its CPU hours are recoverable, used or not.");

    const double killed_mib = job->mem_bytes / job->nodes / MIB;
    const double larger_mib =
        request_increase_mem_mib(killed_mib, NAN, job->node_mem_bytes / job->nodes / MIB);
    if (killed_mib > 0 && larger_mib > killed_mib)
        finding_append_mem_option(finding, "--mem", larger_mib);
    return true;
}
