#include "query/live/evaluators.h"

#include "model/steps.h"

#include <inttypes.h>

static constexpr double MS_PER_HOUR = 3'600'000;

void evaluator_input_init(EvaluatorInput *input, const LiveRow *row, GString *buffer)
{
    const double shares[] = {
        [PRORATE_BY_CPUS] = row->slice.cpu_share,
        [PRORATE_BY_NODES] = row->slice.node_share,
        [PRORATE_BY_GPUS] = row->slice.gpu_share,
        [PRORATE_AT_END] = 1,
    };
    const JobUsage usage = usage_extract_part(row->job, 0);
    double amounts[MEASURE_COUNT];

    input->row = row;
    input->buffer = buffer;
    usage_compute_run_measures(&usage.job, amounts);
    for (int i = 0; i < MEASURE_COUNT; i++) {
        input->run_hours[i] = amounts[i] / MS_PER_HOUR;
        input->slice_hours[i] = amounts[i] * shares[job_measures.items[i].proration] / MS_PER_HOUR;
    }
}

/* These two are SQL's `dividend / nullif(divisor, 0)`. */
static Value divide_reals(double dividend, double divisor)
{
    return value_from_real(divisor != 0 ? dividend / divisor : NAN);
}

static Value divide_integers(int64_t dividend, int64_t divisor)
{
    return value_from_integer(
        is_known(dividend) && is_known(divisor) && divisor ? dividend / divisor : UNKNOWN);
}

G_GNUC_PRINTF(2, 3)
static Value format_text(const EvaluatorInput *input, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_string_vprintf(input->buffer, format, arguments);
    va_end(arguments);
    return value_from_string(input->buffer->str);
}

static Value format_exit_code(const EvaluatorInput *input, int64_t code)
{
    return is_known(code) ? format_text(input, "%" PRId64 ":%" PRId64, code / 256, code % 256)
                          : (Value){};
}

static Value format_job_id(const EvaluatorInput *input, const JobFacts *job)
{
    return job->job_id.length || !is_known(job->raw_id)
               ? value_from_text(job->job_id)
               : format_text(input, "%" PRId64, job->raw_id);
}

static Value format_finding_codes(const EvaluatorInput *input, const JobFacts *job)
{
    GString *list = g_string_assign(input->buffer, "{");

    for (RuleId rule = 0; rule < RULE_COUNT; rule++)
        if (live_job_get_finding_bits(job) >> rule & 1)
            g_string_append_printf(list, "%s%s", list->len > 1 ? "," : "", rules[rule].code);
    return value_from_string(g_string_append_c(list, '}')->str);
}

static Value find_department(const LiveRow *row)
{
    const int64_t instant = replace_unknown(row->job->run_until, MISSING_TIME);
    const GArray *lineages = live_cluster_get_lineages(row->cluster, row->job->account);

    if (!lineages)
        return value_from_string(NULL);
    FOR_EACH_ELEMENT (const AccountLineage, lineage, lineages)
        if (lineage->period.since <= instant && instant < lineage->period.until)
            return value_from_string(*lineage->accounts);
    return value_from_string(NULL);
}

/* Returns the type's name for a step without a number, else NULL. */
static const char *get_step_label(const StepFacts *step)
{
    return step->type <= STEP_INTERACTIVE ? step_type_names.names[step->type] : NULL;
}

static Value format_step_id(const EvaluatorInput *input, const StepFacts *step)
{
    if (get_step_label(step))
        g_string_assign(input->buffer, get_step_label(step));
    else
        g_string_printf(input->buffer, "%" PRId64, step->number);
    if (is_known(step->component))
        g_string_append_printf(input->buffer, "+%" PRId64, step->component);
    return value_from_string(input->buffer->str);
}

/* The tasks of an MPI daemon step are daemons, not ranks. */
static int64_t get_step_tasks(const StepFacts *step)
{
    return step->type == STEP_MPI_DAEMON ? UNKNOWN : step->tasks;
}

/* Returns `count` times `elapsed_s`, in milliseconds. */
static double compute_allocated_ms(int64_t count, int64_t elapsed_s)
{
    return double_from_known(count) * (double_from_known(elapsed_s) * 1000);
}

/* Returns the hours of `resource` that the row's finding can recover in its slice, or NAN. */
static double compute_recoverable_hours(const LiveRow *row, RecoverableResource resource)
{
    const double share = resource == RECOVERABLE_GPU    ? row->slice.gpu_share
                         : resource == RECOVERABLE_NODE ? row->slice.node_share
                                                        : row->slice.cpu_share;

    return rules[row->rule].resource == resource
               ? row->job->findings[row->rule].recoverable_ms * share / MS_PER_HOUR
               : NAN;
}

static double compute_affected_hours(const LiveRow *row)
{
    return compute_allocated_ms(row->job->cpus, row->job->elapsed_s) * row->slice.cpu_share /
           MS_PER_HOUR;
}

static double replace_nan(double value, double fallback)
{
    return isnan(value) ? fallback : value;
}

static double compute_weight(const LiveRow *row)
{
    return replace_nan(compute_recoverable_hours(row, RECOVERABLE_CPU), 0) +
           16 * replace_nan(compute_recoverable_hours(row, RECOVERABLE_GPU), 0) +
           replace_nan(compute_recoverable_hours(row, RECOVERABLE_MEMORY), 0) / 4 +
           replace_nan(compute_recoverable_hours(row, RECOVERABLE_NODE), 0) +
           replace_nan(compute_affected_hours(row), 0) / 100;
}

#define TEXT value_from_text
#define STRING value_from_string
#define INTEGER value_from_integer
#define REAL value_from_real
#define CODE(names, code) value_from_code(&names##_names, (int)(code))
#define TO_REAL double_from_known
#define RATIO(dividend, divisor) divide_reals(TO_REAL(dividend), TO_REAL(divisor))
#define RUN(measure) input->run_hours[MEASURE_##measure]
#define SLICE(measure) input->slice_hours[MEASURE_##measure]
#define MEASURED_CPU_MS (job->used_ms + job->smt_ms + job->wasted_ms)
#define MEASURED_GPU_MS (job->gpu_used_ms + job->gpu_wasted_ms)
#define USED_GPU_HOURS fmin(SLICE(gpu_used), SLICE(gpu_measured))
/* Where nothing was measured, GPU hours are 0 if the allocation is known. */
#define GPU_HOURS(hours) REAL(replace_nan(hours, 0 * SLICE(gpu)))
#define RECOVERABLE(resource) REAL(compute_recoverable_hours(row, RECOVERABLE_##resource))

/* Each list has X(column, its Value) for the ColumnSet of the same name. The expression may use
 * `input`, `row`, `job` and `step`. */
/* clang-format off */
#define JOB_COLUMNS(X) \
    X(cluster, STRING(row->cluster->name)) \
    X(job_id, format_job_id(input, job)) \
    X(job_id_raw, INTEGER(job->raw_id)) \
    X(array_id, INTEGER(job->array_id)) \
    X(job_name, TEXT(job->name)) \
    X(username, TEXT(job->user)) \
    X(account, TEXT(job->account)) \
    X(department, find_department(row)) \
    X(partition, TEXT(job->partition)) \
    X(qos, TEXT(job->qos)) \
    X(reservation, TEXT(job->reservation)) \
    X(wckey, TEXT(job->wckey)) \
    X(constraints, TEXT(job->constraints)) \
    X(arch, TEXT(job->arch)) \
    X(state, CODE(job_state, job->state)) \
    X(exit_code, format_exit_code(input, job->exit_code)) \
    X(submit_time, INTEGER(job->submit)) \
    X(eligible_time, INTEGER(job->eligible)) \
    X(start_time, INTEGER(job->start)) \
    X(end_time, INTEGER(job->end)) \
    X(wait_s, INTEGER(job->wait_s)) \
    X(elapsed_s, INTEGER(job->elapsed_s)) \
    X(timelimit_s, INTEGER(job->timelimit_s)) \
    X(resize_overcount_s, INTEGER(job->resize_overcount_s)) \
    X(nodes, INTEGER(job->nodes)) \
    X(nodes_min, INTEGER(job->nodes_min)) \
    X(nodes_measured, INTEGER(job->nodes_measured)) \
    X(nodelist, TEXT(job->nodelist)) \
    X(tasks, INTEGER(job->tasks)) \
    X(cpus_req, INTEGER(job->cpus_req)) \
    X(cpus, INTEGER(job->cpus)) \
    X(threads_per_core, REAL(job->threads_per_core)) \
    X(gpus, INTEGER(job->gpus)) \
    X(gpu_type, TEXT(job->gpu_type)) \
    X(billing, INTEGER(job->billing)) \
    X(launcher, CODE(launcher, job->launcher)) \
    X(coverage, CODE(coverage, job->coverage)) \
    X(coverage_cause, CODE(coverage_cause, job->coverage_cause)) \
    X(cpu_used_s, RATIO(job->cpu_ms, 1000)) \
    X(cpu_total_s, RATIO(replace_unknown(job->cpu_total_ms, job->cpu_ms), 1000)) \
    X(cpu_eff, divide_reals(TO_REAL(job->cpu_ms), MEASURED_CPU_MS)) \
    X(cpu_eff_floor, REAL(MEASURED_CPU_MS > 0 ? TO_REAL(job->cpu_ms) / (MEASURED_CPU_MS + job->unmeasured_ms) : NAN)) \
    X(smt_rule, CODE(smt_rule, job->smt_rule)) \
    X(mem_req_bytes, INTEGER(job->mem_req_bytes)) \
    X(mem_bytes, INTEGER(job->mem_bytes)) \
    X(mem_per_node_bytes, divide_integers(job->mem_bytes, job->nodes)) \
    X(mem_per_cpu_bytes, divide_integers(job->mem_bytes, job->cpus)) \
    X(mem_per_task_bytes, divide_integers(job->mem_bytes, job->tasks)) \
    X(mem_measured_bytes, INTEGER(job->mem_measured_bytes)) \
    X(mem_peak_bytes, INTEGER(job->mem_peak_bytes)) \
    X(mem_peak_per_node_bytes, divide_integers(job->mem_peak_bytes, job->nodes)) \
    X(mem_peak_per_cpu_bytes, divide_integers(job->mem_peak_bytes, job->cpus)) \
    X(mem_peak_per_task_bytes, divide_integers(job->mem_peak_bytes, job->tasks)) \
    X(mem_method, CODE(mem_method, job->mem_method)) \
    X(mem_doubt, CODE(mem_doubt, job->mem_doubt)) \
    X(mem_eff, RATIO(job->mem_peak_bytes, job->mem_measured_bytes)) \
    X(mem_eff_floor, RATIO(job->mem_peak_bytes, job->mem_bytes)) \
    X(gpu_util_mean, REAL(job->gpu_util_mean)) \
    X(gpu_util_peak, REAL(job->gpu_util_peak)) \
    X(gpu_mem_peak_bytes, INTEGER(job->gpu_mem_peak_bytes)) \
    X(node_energy_kwh, RATIO(job->node_energy_j, 3'600'000)) \
    X(findings, format_finding_codes(input, job)) \
    X(cpus_per_node, TEXT(job->row->cpus_per_node)) \
    X(mem_per_node, TEXT(job->row->mem_per_node)) \
    X(tasks_per_node, TEXT(job->row->tasks_per_node)) \
    X(cpus_per_task, INTEGER(job->row->cpus_per_task)) \
    X(exclusive, INTEGER(replace_unknown(job->row->whole_nodes, job->row->exclusive))) \
    X(script_options, TEXT(job->row->script_options)) \
    X(script_launcher, TEXT(job->row->script_launcher)) \
    X(script_tasks, INTEGER(job->row->script_tasks)) \
    X(gpu_fraction, REAL(job->gpu_fraction)) \
    X(sluid, TEXT(job->row->sluid)) \
    X(original_sluid, TEXT(job->row->original_sluid)) \
    X(gpu_eff, divide_reals(job->gpu_used_ms, MEASURED_GPU_MS)) \
    X(gpu_eff_floor, divide_reals(job->gpu_used_ms, fmax(TO_REAL(job->gpus) * job->gpu_fraction * (TO_REAL(job->elapsed_s) * 1000), MEASURED_GPU_MS))) \
    X(gpu_mem_bytes, INTEGER(job->gpu_mem_bytes)) \
    X(gpu_mem_eff, RATIO(job->gpu_mem_peak_bytes, job->gpu_mem_bytes)) \
    X(gpu_source, CODE(usage_source, job->gpu_source)) \
    X(workflow_engine, CODE(workflow_engine, job->workflow_engine)) \
    X(workflow_rule, TEXT(job->workflow_rule)) \
    X(wait_reason, TEXT(job->wait_reason)) \
    X(cancelled_by, TEXT(job->cancelled_by)) \
    X(failed_node, TEXT(job->failed_node)) \
    X(cpu_system_s, RATIO(job->cpu_system_ms, 1000)) \
    X(cpu_system_share, REAL(job->cpu_system_share)) \
    X(disk_read_bytes, INTEGER(job->disk_read_bytes)) \
    X(disk_write_bytes, INTEGER(job->disk_write_bytes))

#define JOB_TOTAL_COLUMNS(X) \
    X(cpu_hours, REAL(SLICE(used) + SLICE(smt) + SLICE(wasted) + SLICE(unmeasured))) \
    X(cpu_hours_used, REAL(SLICE(used))) \
    X(cpu_hours_smt, REAL(SLICE(smt))) \
    X(cpu_hours_wasted, REAL(SLICE(wasted))) \
    X(cpu_hours_unmeasured, REAL(SLICE(unmeasured))) \
    X(cpu_hours_failed, REAL(SLICE(failed))) \
    X(cpu_hours_timeout, REAL(SLICE(timeout))) \
    X(cpu_hours_smt_assumed, REAL(SLICE(smt_assumed))) \
    X(core_hours_measured, REAL(SLICE(core))) \
    X(core_hours_used, REAL(SLICE(core_used))) \
    X(core_eff, divide_reals(RUN(core_used), RUN(core))) \
    X(mem_gib_hours, REAL(SLICE(mem))) \
    X(mem_gib_hours_measured, REAL(SLICE(mem_measured))) \
    X(mem_gib_hours_used, REAL(SLICE(mem_used))) \
    X(mem_gib_hours_wasted, REAL(SLICE(mem_measured) - SLICE(mem_used))) \
    X(time_eff, divide_reals(RUN(time_used), RUN(time_limit))) \
    X(gpu_hours, REAL(SLICE(gpu))) \
    X(billing_hours, REAL(SLICE(billing))) \
    X(node_hours, REAL(SLICE(node))) \
    X(node_hours_excess, REAL(SLICE(node_excess))) \
    X(energy_kwh, REAL(SLICE(energy))) \
    X(gpu_hours_used, GPU_HOURS(USED_GPU_HOURS)) \
    X(gpu_hours_wasted, GPU_HOURS(SLICE(gpu_measured) - USED_GPU_HOURS)) \
    X(gpu_hours_unmeasured, REAL(SLICE(gpu) - fmin(replace_nan(SLICE(gpu_measured), 0), SLICE(gpu)))) \
    X(gpu_gib_hours_measured, REAL(SLICE(gpu_mem_measured))) \
    X(gpu_gib_hours_used, REAL(SLICE(gpu_mem_used))) \
    X(gpu_hours_omitted, GPU_HOURS(SLICE(gpu_omitted))) \
    X(core_hours, REAL(SLICE(core_allocated)))

#define STEP_COLUMNS(X) \
    X(step_id, format_step_id(input, step)) \
    X(step_name, step->name.length ? TEXT(step->name) : STRING(get_step_label(step))) \
    X(step_type, CODE(step_type, step->type)) \
    X(state, CODE(job_state, step->state)) \
    X(exit_code, format_exit_code(input, step->exit_code)) \
    X(start_time, INTEGER(step->start)) \
    X(end_time, INTEGER(step->end)) \
    X(elapsed_s, INTEGER(step->elapsed_s)) \
    X(nodes, INTEGER(step->nodes)) \
    X(nodelist, TEXT(step->nodelist)) \
    X(tasks, INTEGER(get_step_tasks(step))) \
    X(ntasks, INTEGER(step->tasks)) \
    X(cpus, INTEGER(step->cpus)) \
    X(gpus, INTEGER(step->gpus)) \
    X(working, INTEGER(step->working)) \
    X(cpu_used_s, RATIO(step->cpu_ms, 1000)) \
    X(mem_bytes, INTEGER(step->mem_bytes)) \
    X(mem_per_node_bytes, divide_integers(step->mem_bytes, step->nodes)) \
    X(mem_per_cpu_bytes, divide_integers(step->mem_bytes, step->cpus)) \
    X(mem_per_task_bytes, divide_integers(step->mem_bytes, get_step_tasks(step))) \
    X(max_rss_bytes, INTEGER(step->max_rss_bytes)) \
    X(mem_peak_bytes, INTEGER(step->mem_peak_bytes)) \
    X(mem_peak_per_node_bytes, divide_integers(step->mem_peak_bytes, step->nodes)) \
    X(mem_peak_per_cpu_bytes, divide_integers(step->mem_peak_bytes, step->cpus)) \
    X(mem_peak_per_task_bytes, divide_integers(step->mem_peak_bytes, get_step_tasks(step))) \
    X(mem_method, CODE(mem_method, step->mem_method)) \
    X(mem_eff, RATIO(step->mem_peak_bytes, step->mem_bytes)) \
    X(in_peak, INTEGER(step->in_peak)) \
    X(gpu_util_peak, REAL(step_get_gpu_util_peak(step))) \
    X(gpu_mem_peak_bytes, INTEGER(step->gpu_mem_peak_bytes))

#define STEP_TOTAL_COLUMNS(X) \
    X(cpu_hours, REAL(compute_allocated_ms(step->cpus, step->elapsed_s) * row->slice.cpu_share / MS_PER_HOUR)) \
    X(cpu_hours_used, REAL(TO_REAL(step->cpu_ms) * row->slice.cpu_share / MS_PER_HOUR)) \
    X(cpu_eff, divide_reals(TO_REAL(step->cpu_ms) / MS_PER_HOUR, compute_allocated_ms(step->cpus, step->elapsed_s) / MS_PER_HOUR))

#define FINDING job->findings[row->rule]
#define FINDING_COLUMNS(X) \
    X(code, STRING(rules[row->rule].code)) \
    X(title, STRING(rules[row->rule].title)) \
    X(certainty, STRING(FINDING.suspected ? "suspected" : "certain")) \
    X(evidence, STRING(FINDING.evidence->str)) \
    X(fix, STRING(rules[row->rule].fix)) \
    X(sbatch, FINDING.sbatch->len ? format_text(input, "#SBATCH %s", FINDING.sbatch->str) : (Value){}) \
    X(cpu_hours, REAL(compute_affected_hours(row)))

#define FINDING_TOTAL_COLUMNS(X) \
    X(cpu_hours_at_stake, RECOVERABLE(CPU)) \
    X(gpu_hours_at_stake, RECOVERABLE(GPU)) \
    X(mem_gib_hours_at_stake, RECOVERABLE(MEMORY)) \
    X(node_hours_at_stake, RECOVERABLE(NODE)) \
    X(booked_hours_at_stake, RECOVERABLE(TIME_LIMIT)) \
    X(weight, REAL(compute_weight(row)))

#define DEFINE_EVALUATOR(name, ...) \
    static Value G_PASTE(G_PASTE(evaluate_, COLUMN_SET), _##name)(const EvaluatorInput *input) \
    { \
        [[maybe_unused]] const LiveRow *row = input->row; \
        [[maybe_unused]] const JobFacts *job = row->job; \
        [[maybe_unused]] const StepFacts *step = row->step; \
        return __VA_ARGS__; \
    }
#define EVALUATOR_ROW(name, ...) { #name, G_PASTE(G_PASTE(evaluate_, COLUMN_SET), _##name) },
/* Defines the functions of `LIST`, and their table COLUMN_SET_evaluators. */
#define DEFINE_EVALUATORS(LIST) \
    LIST(DEFINE_EVALUATOR) \
    static const NamedEvaluator G_PASTE(COLUMN_SET, _evaluators)[] = { LIST(EVALUATOR_ROW) {} }
/* clang-format on */

typedef struct {
    const char *name;
    ColumnEvaluator *evaluate;
} NamedEvaluator;

#define COLUMN_SET job
DEFINE_EVALUATORS(JOB_COLUMNS);
#undef COLUMN_SET
#define COLUMN_SET job_total
DEFINE_EVALUATORS(JOB_TOTAL_COLUMNS);
#undef COLUMN_SET
#define COLUMN_SET step
DEFINE_EVALUATORS(STEP_COLUMNS);
#undef COLUMN_SET
#define COLUMN_SET step_total
DEFINE_EVALUATORS(STEP_TOTAL_COLUMNS);
#undef COLUMN_SET
#define COLUMN_SET finding
DEFINE_EVALUATORS(FINDING_COLUMNS);
#undef COLUMN_SET
#define COLUMN_SET finding_total
DEFINE_EVALUATORS(FINDING_TOTAL_COLUMNS);

ColumnEvaluator *evaluator_find(const ColumnDefinition *column)
{
    static const struct {
        const ColumnSet *columns;
        const NamedEvaluator *evaluators;
    } sets[] = {
        { &job_columns, job_evaluators },
        { &job_total_columns, job_total_evaluators },
        { &step_columns, step_evaluators },
        { &step_total_columns, step_total_evaluators },
        { &finding_columns, finding_evaluators },
        { &finding_total_columns, finding_total_evaluators },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(sets); i++) {
        if (columns_find(sets[i].columns, column->name) != column)
            continue;
        for (const NamedEvaluator *entry = sets[i].evaluators; entry->name; entry++)
            if (g_str_equal(entry->name, column->name))
                return entry->evaluate;
    }
    return NULL;
}
