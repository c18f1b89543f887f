/* Rules for GPUs that a job used only in part. They divide its wasted GPU time: first the idle
 * GPUs, then what a slice would save, then the rest. */
#include "model/findings/rule_input.h"
#include "model/gpu_request.h"

#include <inttypes.h>

static_assert(RULE_gpu_hoards_node < RULE_unused_gpus && RULE_oversized_gpu < RULE_low_gpu,
              "these rules read the findings of the earlier ones");

/* Multiplies the busy CPUs, and the elapsed time on a smaller GPU. */
static constexpr double SAFETY_FACTOR = 1.25;

static bool has_active_gpus(const RuleInput *job)
{
    return job->gpu_activity.is_measured && job->gpu_activity.active.count > 0 &&
           !gpu_activity_is_shared(job->facts);
}

/* A run that ended early may not have reached its main phase, and the options fix one task. */
static bool can_resize_request(const RuleInput *job)
{
    return job->facts->state == STATE_COMPLETED && job->nodes == 1 && job->tasks == 1 &&
           job->cpus > 0 && !job->script_runs_mpirun &&
           !rule_input_has_finding(job, RULE_gpu_hoards_node) &&
           !gpu_catalog_is_exclusive(job->gpu_catalog, job->facts->partition);
}

/* States the CPUs and memory, which the script or the partition may derive from the GPU count. */
static void append_host_options(Finding *finding, double cpus, double mem_bytes)
{
    finding_append_option(finding, "--nodes=1 --ntasks=1 --cpus-per-task=%.0f", cpus);
    if (mem_bytes > 0)
        finding_append_mem_option(finding, "--mem", mem_bytes / MIB);
}

/* Reduces CPUs and memory towards the remaining GPUs' share of the node. Appends nothing if an idle
 * GPU may be needed, or if the job would still fill the node and so free no GPU for others. */
static void append_fewer_gpus_options(const RuleInput *job, Finding *finding)
{
    const JobFacts *facts = job->facts;
    const int64_t count = job->gpu_activity.required_count;
    const double gpu_share = (double)count * facts->gpu_fraction / job->node_gpus;
    const bool has_mem_peak = !facts->mem_doubt && facts->mem_measured_bytes == facts->mem_bytes;
    const HostResource cpus = {
        job->cpus,
        facts->coverage == COVERAGE_FULL ? ceil(job->busy_cpus * SAFETY_FACTOR) * job->threads
                                         : NAN,
        job->node_cpus,
        .step = 1,
    };
    const HostResource memory = {
        job->mem_bytes,
        has_mem_peak ? compute_recommended_mib(job->mem_peak_bytes) * MIB : NAN,
        job->node_mem_bytes,
        .step = GIB,
    };

    if (count != job->gpu_activity.active.count || !can_resize_request(job) ||
        (facts->gpu_type.length && !gpu_spec_is_requestable(facts->gpu_type)) ||
        gpu_request_fills_node(cpus, gpu_share) || gpu_request_fills_node(memory, gpu_share))
        return;
    append_host_options(finding, gpu_request_size_resource(cpus, gpu_share),
                        gpu_request_size_resource(memory, gpu_share));
    gpu_request_append_options(finding->sbatch, count, facts->gpu_type, SPAN(""));
    if (!facts->gpu_type.length)
        finding_append_evidence(finding, "If its script names a GPU type, keep that.");
}

bool find_unused_gpus(const RuleInput *job, Finding *finding)
{
    const JobFacts *facts = job->facts;
    const GpuActivity *activity = &job->gpu_activity;

    finding->recoverable_ms = activity->idle.wasted_ms;
    if (!rule_input_exceeds_min_gpu_hours(job, finding->recoverable_ms) || !has_active_gpus(job))
        return false;
    finding_append_evidence(
        finding,
        "%" PRId64 " of its %s worked, at a mean of %s; %" PRId64 " had a mean of %s in %s.",
        activity->active.count, format_plural(facts->gpus, "GPU").text,
        format_percent(gpu_group_get_mean(&activity->active)).text, activity->idle.count,
        format_percent(gpu_group_get_mean(&activity->idle)).text,
        format_duration(job->elapsed_ms / 1000).text);
    if (facts->row->gpus_req > 0 && facts->row->gpus_req < facts->gpus)
        finding_append_evidence(finding,
                                "It requested %" PRId64 ", and got all of its nodes' GPUs.",
                                facts->row->gpus_req);
    if (activity->idle_gpus_hold_memory)
        finding->suspected = finding_append_evidence(
            finding,
            "The idle GPUs held %s of memory, which it may need or only have preallocated.",
            format_bytes(activity->idle.mem_peak_bytes).text);
    finding_suspect_gpu_gaps(finding, activity);
    if (!finding->suspected)
        append_fewer_gpus_options(job, finding);
    return true;
}

static GpuMatch find_smaller_type(const RuleInput *job, double utilization)
{
    const JobFacts *facts = job->facts;
    const GpuRequirements requirements = {
        .type = facts->gpu_type,
        .partition = facts->partition,
        .time = facts->run_from,
        .cpus = facts->cpus,
        .mem_bytes = facts->mem_bytes,
        .timelimit_s = facts->timelimit_s,
        .gpu_capacity_bytes = facts->gpu_mem_bytes,
        .min_nominal_bytes =
            (double)facts->gpu_mem_peak_bytes * 100 / job->thresholds->oversized_mem_percent,
        .utilization = utilization,
        .max_slowdown = job->thresholds->oversized_slowdown_ratio,
    };

    return gpu_catalog_find_smaller_type(job->gpu_catalog, &requirements);
}

static void append_match_evidence(const RuleInput *job, Finding *finding, const GpuMatch *match)
{
    const JobFacts *facts = job->facts;

    finding_append_evidence(
        finding,
        "A mean utilization of %s and a memory peak of %s on one %.*s. That fits the %s of one %s%s%s.",
        format_percent(gpu_group_get_mean(&job->gpu_activity.active)).text,
        format_bytes((double)facts->gpu_mem_peak_bytes).text, SPAN_ARGS(facts->gpu_type),
        format_bytes((double)match->entry->spec.mem_bytes).text, match->entry->type,
        match->is_other_partition ? " in partition " : "",
        match->is_other_partition ? match->entry->partition : "");
}

bool find_oversized_gpu(const RuleInput *job, Finding *finding)
{
    const JobFacts *facts = job->facts;
    const GpuGroup *active = &job->gpu_activity.active;
    const double utilization = gpu_group_get_mean(active);

    /* A gap or an early end may hide the memory peak. */
    if (facts->gpus != 1 || !job->gpu_activity.covers_run || !has_active_gpus(job) ||
        !(utilization < job->thresholds->low_gpu_percent / 100 && active->mem_peak_bytes > 0) ||
        (facts->state != STATE_COMPLETED && facts->state != STATE_TIMEOUT) ||
        !rule_input_exceeds_min_gpu_hours(job, active->wasted_ms))
        return false;

    const GpuMatch match = find_smaller_type(job, utilization);
    if (!match.entry)
        return false;
    append_match_evidence(job, finding, &match);
    finding_suspect_if(finding, !match.is_same_model,
                       "That may be another model, of unknown speed for this program.");
    if (finding->suspected)
        return true;

    const GpuSpec *target = &match.entry->spec;
    const double slowdown = gpu_spec_predict_slowdown(target, facts->gpu_fraction, utilization);
    finding_append_evidence(finding, "At worst it would take %s longer there.",
                            format_percent(slowdown - 1).text);
    /* The slice would still do the used time, and waste only its own fraction of the rest. */
    if (target->fraction < 1)
        finding->recoverable_ms = active->wasted_ms * (1 - target->fraction / facts->gpu_fraction);
    if (can_resize_request(job) && !facts->constraints.length &&
        job->elapsed_ms / 1000 * slowdown * SAFETY_FACTOR <= (double)facts->timelimit_s) {
        append_host_options(finding, job->cpus, job->mem_bytes);
        gpu_request_append_options(
            finding->sbatch, 1, span_from_string(match.entry->type),
            span_from_string(match.is_other_partition ? match.entry->partition : ""));
    }
    return true;
}

bool find_low_gpu(const RuleInput *job, Finding *finding)
{
    const GpuGroup *active = &job->gpu_activity.active;

    if (!(gpu_group_get_mean(active) < job->thresholds->low_gpu_percent / 100) ||
        !rule_input_exceeds_min_gpu_hours(job, active->wasted_ms) || !has_active_gpus(job))
        return false;

    const double oversized_ms =
        rule_input_has_finding(job, RULE_oversized_gpu)
            ? fmax(job->facts->findings[RULE_oversized_gpu].recoverable_ms, 0)
            : 0;
    finding->recoverable_ms = active->wasted_ms - oversized_ms;
    finding_append_evidence(
        finding, "The mean utilization in %s was %s of %s.",
        format_duration(job->elapsed_ms / 1000).text,
        format_percent(gpu_group_get_mean(active)).text,
        format_plural(active->count, job->gpu_activity.idle.count ? "working GPU" : "GPU").text);
    if (oversized_ms > 0)
        finding_append_evidence(finding, "%s counts %s of the %s wasted GPU hours.",
                                rules[RULE_oversized_gpu].code,
                                format_amount(oversized_ms / HOUR_MS).text,
                                format_amount(active->wasted_ms / HOUR_MS).text);
    finding_suspect_gpu_gaps(finding, &job->gpu_activity);
    return true;
}
