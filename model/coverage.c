#include "model/coverage.h"

#include "base/hostlist.h"
#include "model/steps.h"

/* CPU time above this multiple of that of the steps or measured CPUs is not a rounding error. */
static constexpr double EXCESS_RATIO = 1.05;
static constexpr int EXCESS_MIN_MS = 60000;
/* An extern step that used less than this fraction of the allocation counts as idle. */
static constexpr double EXTERN_WORK_FRACTION = 0.05;
/* The maximum rate at which a process fills memory, and the maximum memory of a shell. */
static constexpr int64_t FILL_BYTES_PER_CPU_MS = 10 * MIB;
static constexpr int64_t MAX_SHELL_BYTES = 128 * MIB;
/* Steps are missing if the first loaded step starts later than both of these thresholds. */
static constexpr double LATE_START_FRACTION = 0.05;
static constexpr int LATE_START_MIN_S = 60;

static int64_t add_saturating(int64_t a, int64_t b)
{
    return MIN(replace_unknown(a, 0) + replace_unknown(b, 0), INT64_MAX / 4);
}

bool coverage_exceeds_usage(int64_t cpu_ms, int64_t other_ms)
{
    return cpu_ms > replace_unknown(other_ms, 0) + EXCESS_MIN_MS &&
           (double)cpu_ms > (double)other_ms * EXCESS_RATIO;
}

void coverage_raise_cpu_time(int64_t cpu_ms, JobFacts *facts)
{
    const int64_t total_ms =
        replace_unknown(facts->cpu_total_ms, replace_unknown(facts->cpu_ms, 0));

    facts->cpu_ms = MAX(facts->cpu_ms, cpu_ms);
    facts->cpu_total_ms = total_ms < facts->cpu_ms ? total_ms : UNKNOWN;
}

/* Sets `cpu_ms` and `cpu_total_ms`. Returns true if the job's CPU time shows missing steps. */
static bool derive_usage(const JobRecord *record, JobFacts *facts)
{
    int64_t steps_ms = UNKNOWN, steps_total_ms = 0;

    for (size_t i = 0; i < facts->step_count; i++) {
        if (is_known(facts->steps[i].cpu_ms))
            steps_ms = add_saturating(steps_ms, facts->steps[i].cpu_ms);
        steps_total_ms = add_saturating(steps_total_ms, record->steps[i]->cpu_ms);
    }

    const int64_t job_ms = MAX(record->job->cpu_ms, record->job->cpu_polled_ms);
    const int64_t total_ms = MAX(record->job->cpu_ms, steps_total_ms);
    facts->cpu_ms = MAX(job_ms, steps_ms);
    if (facts->cpu_ms == 0 || !facts->started)
        facts->cpu_ms = UNKNOWN;
    facts->cpu_total_ms = total_ms < facts->cpu_ms ? total_ms : UNKNOWN;
    return is_known(steps_ms) && coverage_exceeds_usage(job_ms, steps_ms);
}

/* Expands each distinct node list once: steps repeat a few lists, and a list can be large. */
static int64_t count_listed_nodes(const JobFacts *facts)
{
    g_autoptr(GHashTable) lists = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) nodes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    FOR_EACH_STEP (step, facts)
        if ((step->working || step->in_peak) && g_hash_table_size(nodes) < facts->nodes &&
            g_hash_table_add(lists, g_strndup(step->nodelist.data, step->nodelist.length)))
            hostlist_add_to_set(step->nodelist, nodes);
    return g_hash_table_size(nodes);
}

int64_t coverage_count_step_nodes(const JobFacts *facts)
{
    int64_t max_nodes = 0, daemon_nodes = 0, working_count = 0;
    bool has_node_lists = true, has_shell = false;

    FOR_EACH_STEP (step, facts) {
        if (!step->working && !step->in_peak)
            continue;
        working_count++;
        max_nodes = MAX(max_nodes, replace_unknown(step->nodes, 1));
        has_node_lists &= step->nodelist.length > 0;
        has_shell |= !step_is_launched(step);
        if (step->type == STEP_MPI_DAEMON &&
            (span_equals_string(step->name, "orted") || span_equals_string(step->name, "prted")))
            daemon_nodes = MAX(daemon_nodes, replace_unknown(step->nodes, 1));
    }
    if (working_count < 2 || max_nodes >= facts->nodes)
        return max_nodes;
    /* Open MPI starts daemons on the other nodes, and runs the first node's ranks itself. */
    return has_node_lists ? count_listed_nodes(facts) : MAX(max_nodes, daemon_nodes + has_shell);
}

static const StepFacts *find_single_working_step(const JobFacts *facts)
{
    const StepFacts *single = NULL;

    FOR_EACH_STEP (step, facts) {
        if (step->working && single)
            return NULL;
        if (step->working)
            single = step;
    }
    return single;
}

VisibleAllocation coverage_measure_steps(const JobFacts *facts)
{
    const int64_t step_nodes = coverage_count_step_nodes(facts);
    const StepFacts *single = find_single_working_step(facts);

    if (!step_nodes)
        return (VisibleAllocation){};

    const double node_fraction =
        facts->nodes > step_nodes ? (double)step_nodes / (double)facts->nodes : 1;
    VisibleAllocation visible = { node_fraction, node_fraction, MIN(step_nodes, facts->nodes) };
    /* Old releases report 1 CPU for every batch step. On one node, a shell has all CPUs. */
    if (!single || single->cpus <= 1 || single->cpus >= facts->cpus ||
        (node_fraction == 1 && !step_is_launched(single)))
        return visible;

    visible.cpus = (double)single->cpus / (double)facts->cpus;
    if (is_known(single->mem_bytes) && single->mem_bytes <= facts->mem_bytes)
        visible.memory = (double)single->mem_bytes / (double)facts->mem_bytes;
    else if (!is_known(facts->row->mem_req_per_node_bytes))
        visible.memory = visible.cpus;
    return visible;
}

static MeasuredFraction measure_step_fraction(JobFacts *facts)
{
    const VisibleAllocation visible = coverage_measure_steps(facts);
    MeasuredFraction fraction = { visible.cpus, visible.memory, CAUSE_ALL_NODES };

    facts->nodes_measured = visible.nodes;
    if (visible.cpus == 0)
        fraction.cause = CAUSE_NO_WORKING_STEP;
    else if (visible.nodes < facts->nodes)
        fraction.cause = CAUSE_UNTOUCHED_NODES;
    else if (visible.cpus < 1)
        fraction.cause = CAUSE_LONE_STEP;
    return fraction;
}

/* A step that a resize or a node failure terminated reports no usage, although it was not idle. */
static bool is_usage_lost(const SourceRow *job, const JobFacts *facts)
{
    FOR_EACH_STEP (step, facts) {
        /* A counter that overflowed is missing from the job's sum too, or wraps it. */
        if (step->working && !is_known(step->cpu_ms) && step->elapsed_s > 0 &&
            job->cpu_ms < facts->cpu_ms)
            return true;
        if (step->working && step->cpu_ms <= 0 && !is_known(step->mem_peak_bytes) &&
            (step->is_open || step->state == STATE_NODE_FAIL || facts->state == STATE_NODE_FAIL))
            return true;
    }
    return false;
}

/* TotalCPU omits children that were not reaped when a step was killed. Without TRESUsageInTot, this
 * is detectable only if the largest step's CPU time is too short to fill its memory. */
static bool is_killed_usage_lost(const JobRecord *record, const JobFacts *facts)
{
    size_t largest = 0;

    for (size_t i = 1; i < facts->step_count; i++)
        if (facts->steps[i].mem_peak_bytes > facts->steps[largest].mem_peak_bytes)
            largest = i;

    const StepFacts *step = &facts->steps[largest];
    return step->state == STATE_CANCELLED && !is_known(record->steps[largest]->cpu_polled_ms) &&
           is_known(step->cpu_ms) && step->mem_peak_bytes >= MAX_SHELL_BYTES &&
           step->cpu_ms < step->mem_peak_bytes / FILL_BYTES_PER_CPU_MS;
}

/* sacct omits the steps that ended before its window, and their part of the job's TotalCPU. Returns
 * the fraction of the run that follows those steps. */
static double compute_observed_run_fraction(const JobFacts *facts)
{
    int64_t first_start = INT64_MAX;

    FOR_EACH_STEP (step, facts) {
        if (step_is_launched(step) && (step->number == 0 || !is_known(step->start)))
            return 1;
        if (step_is_launched(step))
            first_start = MIN(first_start, step->start);
    }
    if (!is_known(facts->start) || facts->has_split_usage || first_start >= facts->run_until ||
        first_start - facts->start < LATE_START_MIN_S)
        return 1;

    const double missing_fraction =
        (double)(first_start - facts->start) / (double)(facts->run_until - facts->start);
    return missing_fraction < LATE_START_FRACTION ? 1 : 1 - missing_fraction;
}

static bool has_only_extern_usage(const JobFacts *facts, double allocated_ms)
{
    int64_t extern_ms = 0;

    FOR_EACH_STEP (step, facts)
        if (step->type == STEP_EXTERN)
            extern_ms = replace_unknown(step->cpu_ms, 0);
        else if (step->cpu_ms > 0)
            return false;
    return extern_ms > 0 && facts->cpu_ms <= extern_ms + 1000 &&
           (double)extern_ms < allocated_ms * EXTERN_WORK_FRACTION;
}

/* pam_slurm_adopt puts ssh logins into the extern step, on any of the job's nodes. */
static bool has_extern_work(const JobRecord *record, const JobFacts *facts, double measured_ms)
{
    for (size_t i = 0; i < facts->step_count; i++) {
        const StepFacts *step = &facts->steps[i];

        if (step->type != STEP_EXTERN || step->cpu_ms < EXCESS_MIN_MS)
            continue;

        /* The extern step has one task on each node. */
        const double busiest_ms =
            (double)replace_unknown(record->steps[i]->cpu_busiest_ms, step->cpu_ms);
        const double on_other_nodes_ms =
            (double)step->cpu_ms - busiest_ms * (double)facts->nodes_measured;
        return (double)step->cpu_ms >= measured_ms * EXTERN_WORK_FRACTION ||
               on_other_nodes_ms >= measured_ms * EXTERN_WORK_FRACTION / 5;
    }
    return false;
}

static CoverageCause get_missing_usage_cause(const SourceRow *job, const JobFacts *facts)
{
    const bool had_node_failure = facts->state == STATE_NODE_FAIL && is_known(job->cpu_ms);

    return facts->has_split_usage || had_node_failure ? CAUSE_USAGE_LOST : CAUSE_NO_USAGE;
}

static MeasuredFraction compute_measured_fraction(const JobRecord *record,
                                                  const ClusterConfig *config, JobFacts *facts)
{
    const bool steps_missing = derive_usage(record, facts);
    const double allocated_ms = (double)replace_unknown(facts->cpus, 0) *
                                (double)replace_unknown(facts->elapsed_s, 0) * 1000;

    facts->nodes_measured = UNKNOWN;
    if (facts->is_runaway)
        return (MeasuredFraction){ 0, 0, CAUSE_RUNAWAY };
    if (!facts->started || !facts->ended)
        return (MeasuredFraction){ 0, 0, facts->started ? CAUSE_NOT_ENDED : CAUSE_NOT_STARTED };
    if (!facts->step_count)
        return is_known(facts->cpu_ms) ? (MeasuredFraction){ 1, 1, CAUSE_NO_STEPS }
                                       : (MeasuredFraction){ 0, 1, CAUSE_NO_USAGE };
    if (steps_missing || record->is_truncated)
        return (MeasuredFraction){ record->job->cpu_ms > 0 || steps_missing, 0,
                                   CAUSE_STEPS_MISSING };

    MeasuredFraction fraction = measure_step_fraction(facts);
    if (fraction.cpus < 1 && config->ssh_adopted)
        fraction = (MeasuredFraction){ 1, 1, CAUSE_SSH_ADOPTED };
    if (fraction.cause == CAUSE_UNTOUCHED_NODES &&
        has_extern_work(record, facts, fraction.cpus * allocated_ms))
        fraction = (MeasuredFraction){ 1, 1, CAUSE_EXTERN_WORK };
    if (fraction.cause == CAUSE_ALL_NODES && facts->has_split_usage)
        fraction.cause = CAUSE_RESIZED;
    if (!is_known(facts->cpu_ms))
        return (MeasuredFraction){ 0, fraction.memory,
                                   get_missing_usage_cause(record->job, facts) };
    if (is_usage_lost(record->job, facts) || is_killed_usage_lost(record, facts))
        return (MeasuredFraction){ 0, fraction.memory, CAUSE_USAGE_LOST };
    if (has_only_extern_usage(facts, allocated_ms) && fraction.cause != CAUSE_SSH_ADOPTED)
        return (MeasuredFraction){ 0, fraction.memory,
                                   fraction.cpus > 0 ? CAUSE_NO_USAGE : fraction.cause };
    if (fraction.cpus < 1 && allocated_ms > 0 &&
        (double)facts->cpu_ms > fraction.cpus * allocated_ms * EXCESS_RATIO)
        fraction = (MeasuredFraction){ 1, 1, CAUSE_USAGE_BEYOND_SHARE };

    /* The batch step's usage covers the whole run, so the fraction is at least the utilization. */
    const double observed = MAX(fraction.cpus * compute_observed_run_fraction(facts),
                                (double)facts->cpu_ms / allocated_ms);
    return observed < fraction.cpus
               ? (MeasuredFraction){ observed, fraction.memory, CAUSE_EARLY_STEPS_MISSING }
               : fraction;
}

MeasuredFraction coverage_derive_fraction(const JobRecord *record, const ClusterConfig *config,
                                          JobFacts *facts)
{
    const MeasuredFraction fraction = compute_measured_fraction(record, config, facts);

    facts->coverage_cause = fraction.cause;
    if (fraction.cpus == 0)
        facts->coverage = COVERAGE_NONE;
    else
        facts->coverage = fraction.cpus < 1 ? COVERAGE_PARTIAL : COVERAGE_FULL;
    return fraction;
}

/* Where OverSubscribe lets `jobs_per_cpu` jobs share a CPU, the rest of its time may belong to
 * other jobs. So only 1 / `jobs_per_cpu` is measured, or what the job used beyond that. */
void coverage_limit_to_own_cpus(MeasuredFraction *fraction, JobFacts *facts)
{
    if (facts->jobs_per_cpu <= 1 || fraction->cpus == 0 || facts->cpus <= 0 ||
        facts->elapsed_s <= 0)
        return;

    const double used =
        (double)facts->cpu_ms / ((double)facts->cpus * (double)facts->elapsed_s * 1000);
    if (used >= fraction->cpus)
        return;
    fraction->cpus = MAX(fraction->cpus / (double)facts->jobs_per_cpu, used);
    facts->coverage = COVERAGE_PARTIAL;
    facts->coverage_cause = CAUSE_OVERSUBSCRIBED;
}
