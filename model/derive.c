#include "model/derive.h"

#include "base/times.h"
#include "model/coverage.h"
#include "model/cpu.h"
#include "model/findings/findings.h"
#include "model/gpu_usage.h"
#include "model/memory.h"
#include "model/merge.h"
#include "model/node_usage.h"
#include "model/placement.h"
#include "model/plausibility.h"
#include "model/profile.h"
#include "model/resize.h"
#include "model/sampled_cpu.h"
#include "model/sampled_memory.h"
#include "model/steps.h"
#include "model/system_usage.h"
#include "model/workflow.h"

#include <inttypes.h>
#include <stdio.h>

JobFacts *job_facts_new(void)
{
    JobFacts *facts = g_new0(JobFacts, 1);

    facts->arch_parts = g_array_new(false, false, sizeof(ArchPart));
    facts->placement = g_array_new(false, false, sizeof(NodeKindCount));
    facts->placement_index_by_kind = g_hash_table_new(NULL, NULL);
    facts->job_id_text = g_string_new(NULL);
    facts->node_usage_text = g_string_new(NULL);
    facts->gpu_usage = ARRAY_NEW(GpuSummary);
    for (size_t i = 0; i < USAGE_SOURCE_COUNT; i++)
        usage_summary_init(&facts->summaries[i]);
    for (size_t i = 0; i < RULE_COUNT; i++)
        facts->findings[i] =
            (Finding){ .evidence = g_string_new(NULL), .sbatch = g_string_new(NULL) };
    facts->profile = g_string_new(NULL);
    facts->split_steps = g_array_new(false, false, sizeof(SourceRow));
    facts->split_step_pointers = g_ptr_array_new();
    return facts;
}

void job_facts_free(JobFacts *facts)
{
    g_array_unref(facts->arch_parts);
    g_array_unref(facts->placement);
    g_hash_table_unref(facts->placement_index_by_kind);
    g_string_free(facts->job_id_text, true);
    g_string_free(facts->node_usage_text, true);
    g_array_unref(facts->gpu_usage);
    for (size_t i = 0; i < USAGE_SOURCE_COUNT; i++)
        usage_summary_clear(&facts->summaries[i]);
    g_string_free(facts->profile, true);
    for (size_t i = 0; i < RULE_COUNT; i++) {
        g_string_free(facts->findings[i].evidence, true);
        g_string_free(facts->findings[i].sbatch, true);
    }
    g_array_unref(facts->split_steps);
    g_ptr_array_unref(facts->split_step_pointers);
    g_free(facts->steps);
    g_free(facts);
}

static Span format_job_id(const SourceRow *job, GString *text)
{
    const bool is_het = is_known(job->het_offset);
    const int64_t index = is_het ? job->het_offset : job->array_task;

    if (!is_known(job->parent_id) || (!is_known(index) && !job->task_range.length))
        return (Span){};
    g_string_set_size(text, 48 + job->task_range.length);

    const int length =
        is_known(index)
            ? sprintf(text->str, "%" PRId64 "%c%" PRId64, job->parent_id, is_het ? '+' : '_', index)
            : sprintf(text->str, "%" PRId64 "_[%.*s]", job->parent_id, SPAN_ARGS(job->task_range));
    return (Span){ text->str, (size_t)length };
}

static void derive_names(const SourceRow *job, JobFacts *facts)
{
    facts->row = job;
    facts->raw_id = job->raw_id;
    facts->composite_id = row_get_composite_id(job);
    facts->array_id = is_known(job->het_offset) ? UNKNOWN : job->parent_id;
    facts->job_id = format_job_id(job, facts->job_id_text);
    facts->name = job->name;
    facts->user = job->user;
    if (!job->user.length && is_known(job->uid))
        facts->user =
            (Span){ facts->uid_text, (size_t)sprintf(facts->uid_text, "%" PRId64, job->uid) };
    facts->account = job->account;
    /* A pending job lists all of its candidate partitions. */
    facts->partition = span_contains(job->partition, ",") ? (Span){} : job->partition;
    facts->qos = job->qos;
    facts->reservation = job->reservation;
    facts->wckey = job->wckey;
    facts->constraints = job->constraints;
    facts->nodelist = job->nodelist;
    facts->workflow_engine = workflow_recognize_job(job, &facts->workflow_rule);
    facts->wait_reason = job->wait_reason;
    facts->cancelled_by = row_get_cancelling_user(job);
    facts->failed_node = job->failed_node;
    facts->state = (JobState)replace_unknown(job->state, STATE_UNKNOWN);
    facts->exit_code =
        job->phase == PHASE_FINISHED || job->phase == PHASE_UNSTATED ? job->exit_code : UNKNOWN;
}

/* The record after a resize keeps the original Start, so Slurm counts the earlier time twice. */
static void truncate_resized_run(JobFacts *facts)
{
    facts->resize_overcount_s = UNKNOWN;
    if (!is_known(facts->start) || facts->start >= facts->submit ||
        (is_known(facts->end) && facts->end < facts->submit))
        return;
    facts->resize_overcount_s = facts->submit - facts->start;
    facts->start = facts->submit;
    facts->wait_s = UNKNOWN;
    if (is_known(facts->end))
        facts->elapsed_s = MIN(facts->elapsed_s, facts->end - facts->start);
    else if (is_known(facts->elapsed_s))
        facts->elapsed_s = MAX(facts->elapsed_s - facts->resize_overcount_s, 0);
}

static void derive_run_span(const SourceRow *job, JobFacts *facts)
{
    const int64_t length_s =
        replace_unknown(facts->elapsed_s, 0) + replace_unknown(job->suspended_s, 0);

    facts->run_from = facts->start;
    if (!is_known(facts->run_from))
        facts->run_from = is_known(facts->end) ? facts->end - length_s : facts->submit;
    if (!is_known(facts->run_from)) {
        facts->run_from = facts->run_until = MISSING_TIME;
        return;
    }
    facts->run_until =
        CLAMP(is_known(facts->end) && !facts->is_runaway ? facts->end : facts->run_from + length_s,
              MIN_TIME, MAX_TIME);
    facts->run_from = CLAMP(facts->run_from, MIN_TIME, facts->run_until);
}

static void derive_times(const JobRecord *record, const ClusterConfig *config, JobFacts *facts)
{
    const SourceRow *job = record->job;

    facts->ended = job->phase == PHASE_FINISHED || job->phase == PHASE_UNSTATED;
    facts->started = row_has_started(job);
    facts->submit = job->submit;
    facts->eligible = job->eligible;
    facts->start = facts->started ? job->start : UNKNOWN;
    facts->end = job->end;
    facts->timelimit_s = job->timelimit_s;
    /* A running job's summary can be newer than its Elapsed. */
    facts->elapsed_s = facts->started ? row_get_elapsed_s(job) : 0;
    if (facts->started && job->sampled_usage.length) {
        const int64_t sampled_s = run_summary_get_elapsed_s(job);

        facts->elapsed_s = MAX(facts->elapsed_s, sampled_s);
    }

    const int64_t wait_start = replace_unknown(job->eligible, job->submit);
    facts->wait_s = is_known(facts->start) && is_known(wait_start)
                        ? MAX(facts->start - wait_start, 0)
                        : UNKNOWN;
    truncate_resized_run(facts);
    plausibility_truncate_runaway(record, config, facts);
    derive_run_span(job, facts);
}

/* If columns are missing, AllocCPUS falls back to ReqCPUS, and NNodes to NodeList, ReqNodes or
 * 1. */
static void derive_allocation(const SourceRow *job, JobFacts *facts)
{
    /* For a job that never started, the allocation columns contain the request. */
    if (!facts->started) {
        facts->cpus_req = replace_unknown(job->cpus_req, job->cpus > 0 ? job->cpus : UNKNOWN);
        facts->cpus = facts->nodes = 0;
        facts->billing = UNKNOWN;
        facts->nodelist = (Span){};
        return;
    }
    facts->cpus_req = job->cpus_req;
    facts->cpus = replace_unknown(job->cpus, job->cpus_req);
    facts->nodes = replace_unknown(row_get_node_count(job), replace_unknown(job->nodes_req, 1));
    facts->billing = job->billing;
}

/* Fills `sources`, which is zeroed, from the summaries in the reports of `record`. */
static void bind_summaries(const JobRecord *record, const ClusterConfig *config,
                           const MeasuredFraction *accounted, JobFacts *facts,
                           SampledSource sources[static USAGE_SOURCE_COUNT])
{
    Span texts[USAGE_SOURCE_COUNT];

    merge_list_summaries(record->reports, record->report_count, texts);
    for (size_t i = 0; i < USAGE_SOURCE_COUNT; i++) {
        if (texts[i].length && usage_summary_parse(texts[i], &facts->summaries[i]))
            sources[i].run = run_summary_bind(&facts->summaries[i], facts);
        if (sources[i].run.summary)
            sources[i].visible =
                sampled_cpu_find_visible_allocation(&sources[i].run, config, accounted, facts);
    }
}

/* Applies sstat and then Prometheus. Jobstats' CPU time and memory are in `node_usage` instead. */
static void apply_node_samples(const JobRecord *record,
                               const SampledSource sources[static USAGE_SOURCE_COUNT],
                               const ClusterConfig *config, MeasuredFraction *fraction,
                               JobFacts *facts)
{
    const MemMethod unsampled_method = facts->mem_method;
    const bool needs_node_usage = facts->ended && !facts->node_usage.length;
    const bool follows_resize = record->resized_from || is_known(facts->resize_overcount_s);

    for (size_t i = USAGE_SOURCE_SSTAT; i < USAGE_SOURCE_COUNT; i++) {
        const RunSummary *run = &sources[i].run;

        if (!run->summary || !run->summary->nodes->len)
            continue;
        sampled_memory_apply_to_job(run, &sources[i].visible, unsampled_method, config, facts);
        /* A counter continues across a resize, and a single sample does not show how much of it
         * the earlier records used. */
        if (follows_resize && sampled_cpu_exceeds_allocation(run, facts))
            continue;
        sampled_cpu_apply_to_job(run, &sources[i].visible, fraction, facts);
        /* The CPU times of the nodes must agree with the job's. */
        if (needs_node_usage && (i == USAGE_SOURCE_SSTAT || facts->coverage_cause != CAUSE_SSTAT ||
                                 !facts->node_usage.length))
            facts->node_usage = node_usage_format_summary(run->summary, facts->node_usage_text);
    }
}

/* Each source can improve on those before it: accounting, Jobstats, and the sampled summaries. */
static void derive_usage(const JobRecord *record, const ClusterConfig *config, JobFacts *facts)
{
    const SourceRow *job = record->job;
    const MeasuredFraction accounted = coverage_derive_fraction(record, config, facts);
    MeasuredFraction fraction = accounted;
    SampledSource sources[USAGE_SOURCE_COUNT] = {};

    if (job->sampled_usage.length)
        bind_summaries(record, config, &accounted, facts, sources);

    const int64_t node_peaks_bytes = node_usage_apply_to_job(job, &fraction, facts);
    /* Accounting's peak depends on accounting's coverage, so it precedes the sampled CPU time. */
    memory_derive_peak(job, config, &fraction, node_peaks_bytes, facts);
    apply_node_samples(record, sources, config, &fraction, facts);
    coverage_limit_to_own_cpus(&fraction, facts);
    cpu_fill_buckets(fraction.cpus, facts);
    system_usage_derive_facts(record, accounted.cause, facts);
    gpu_usage_derive_facts(sources, &accounted, config, facts);
}

static void derive_record(const JobRecord *record, const ClusterConfig *config, JobFacts *facts)
{
    const SourceRow *job = record->job;

    derive_names(job, facts);
    derive_times(record, config, facts);
    derive_allocation(job, facts);
    placement_group_nodes(config, facts);
    if (plausibility_correct_allocation(job, facts, &facts->corrected_job)) {
        JobRecord corrected = *record;

        corrected.job = &facts->corrected_job;
        derive_record(&corrected, config, facts);
        return;
    }
    placement_derive_gpus(record, facts);
    steps_derive_facts(record, facts);
    plausibility_check_step_memory(facts);
    profile_derive_peaks(record, facts);
    memory_derive_allocation(job, facts);
    placement_derive_facts(job, config, facts);
    derive_usage(record, config, facts);
    findings_evaluate_rules(record, config, facts);
}

void job_facts_derive(const JobRecord *record, const ClusterConfig *config, JobFacts *facts)
{
    facts->has_split_usage = false;
    if (!record_is_resized(record)) {
        derive_record(record, config, facts);
        return;
    }

    const JobRecord split = resize_split_record(record, facts);
    derive_record(&split, config, facts);
    resize_restore_steps(record, facts);
}
