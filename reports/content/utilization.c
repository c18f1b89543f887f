/* The sections on utilization, wait times and fragmentation. */
#include "reports/content/utilization.h"

#include "query/result_transform.h"

#include <math.h>

static constexpr int MAX_BARS = 12;

bool utilization_is_reportable(const ReportContext *context)
{
    const char *const *arches = (const char *const *)context->spec->filters.lists[FILTER_ARCH];

    /* No node has the architecture "mixed", and a restricted role cannot see all jobs. */
    return !report_context_is_personal(context) && !(arches && g_strv_contains(arches, "mixed")) &&
           !context->spec->session->access_scope.user;
}

/* clang-format off */
static const UtilizationTableSpec capacity_tables[] = {
    { .by = "cluster" }, { .by = "partition" }, { .by = "arch", .has_demand = true } };
static const UtilizationTableSpec fragmentation_tables[] = {
    { .by = "cluster" }, { .by = "partition" }, { .by = "arch" }, { .by = "user" } };
static const UtilizationRequest requests[] = {
    { UTILIZATION_MODE_CAPACITY, capacity_tables, G_N_ELEMENTS(capacity_tables) },
    { UTILIZATION_MODE_FRAGMENTATION, fragmentation_tables, G_N_ELEMENTS(fragmentation_tables) },
};
/* clang-format on */

static void *fetch_utilization(const ReportContext *, const QuerySpec *spec, GError **error)
{
    return utilization_fetch_all(spec, &requests[UTILIZATION_MODE_CAPACITY], 1, error);
}

static void *fetch_fragmentation(const ReportContext *, const QuerySpec *spec, GError **error)
{
    return utilization_fetch_all(spec, &requests[UTILIZATION_MODE_FRAGMENTATION], 1, error);
}

static void *fetch_both_modes(const ReportContext *, const QuerySpec *spec, GError **error)
{
    return utilization_fetch_all(spec, requests, G_N_ELEMENTS(requests), error);
}

static void anonymize_utilization(void *first_result, Anonymizer *anonymizer)
{
    for (UtilizationResult *result = first_result; result; result = result->next)
        for (ResultTable **table = result->tables; *table; table++)
            anonymizer_edit_table(anonymizer, *table, 0);
}

/* clang-format off */
#define SWEEP_QUERY_MEMBERS .is_slow = true, .is_needed = utilization_is_reportable, \
    .anonymize_result = anonymize_utilization, .free_result = (GDestroyNotify)utilization_result_free
static const ReportQuery both_modes_query = { SWEEP_QUERY_MEMBERS, .fetch = fetch_both_modes };
const ReportQuery utilization_query = {
    SWEEP_QUERY_MEMBERS, .fetch = fetch_utilization, .combined_query = &both_modes_query };
static const ReportQuery fragmentation_query = {
    SWEEP_QUERY_MEMBERS, .fetch = fetch_fragmentation, .combined_query = &both_modes_query };
/* clang-format on */

static const UtilizationResult *get_fragmentation(const ReportContext *context)
{
    const UtilizationResult *result = report_context_get_result(context, &fragmentation_query);

    return result && result->next ? result->next : result;
}

/* `result` may be NULL. */
static bool has_capacity(const UtilizationResult *result, int table_index, const char *column)
{
    return result && result_table_sum_column(result->tables[table_index], column) > 0;
}

void utilization_add_heading(Document *document, const ReportContext *context,
                             const UtilizationResult *result, const char *title)
{
    section_add_job_heading(document, context, BLOCK_SECTION, title);
    if (!result->covers_period)
        document_add_text(
            document, BLOCK_PARAGRAPH,
            "This section counts only the time for which the warehouse has all jobs: %s.",
            result->covered_text);
}

static void add_capacity_chart(Document *document, const ResultTable *arches)
{
    int count = 0;

    for (int row = 0; row < MAX_BARS; row++)
        count += result_table_get_number(arches, row, "cpu_hours_capacity") > 0;

    Chart *chart = chart_new(CHART_PERCENT_BARS, "By architecture", "share of CPU capacity",
                             UNIT_AMOUNT, count);
    chart_set_labels(chart, arches, "arch");
    chart_add_buckets(chart, arches, G_N_ELEMENTS(hour_buckets));
    /* Omit the bar of a row with unknown idle hours: its other segments would scale to 100%. */
    for (ChartSeries *series = chart->series; series->name; series++)
        for (int row = 0; row < count; row++)
            if (!result_table_get_text(arches, row, "cpu_hours_idle"))
                series->values[row] = NAN;
    document_add_chart(document, chart);
}

static void add_warnings_note(Document *document, const UtilizationResult *result)
{
    const GPtrArray *warnings = result->tables[0]->warnings;
    g_autoptr(GString) text = g_string_new(NULL);

    for (unsigned i = 0; i < warnings->len; i++)
        g_string_append_printf(text, "%s%s", i ? " " : "", (const char *)warnings->pdata[i]);
    if (text->len)
        document_add_text(document, BLOCK_NOTE, "%s", text->str);
}

/* Adds the capacity breakdown of the columns with the prefix `hours`, and column `utilization`. */
static void add_capacity_table(Document *document, const char *name, const char *title,
                               ResultTable *table, const char *hours, const char *utilization,
                               int max_rows)
{
    g_autofree char *other = g_strconcat(hours, "_other", NULL);
    g_autofree char *columns = g_strdup_printf(
        "%1$s,%2$s_capacity,%2$s_down,%2$s_reserved,%2$s_idle,%2$s_stranded,%3$s,%2$s,%4$s",
        result_table_get_column(table, 0)->name, hours,
        result_table_sum_column(table, other) > 0 ? other : "", utilization);

    document_add_table(document, name, title, table, columns, max_rows);
}

static void add_utilization(Document *document, const ReportContext *context)
{
    const UtilizationResult *result = report_context_get_result(context, &utilization_query);

    if (!has_capacity(result, UTILIZATION_BY_ARCH, "cpu_hours_capacity"))
        return;

    ResultTable *arches = result->tables[UTILIZATION_BY_ARCH];
    g_autoptr(ResultTable) gpu_arches = result_table_filter_positive(arches, "gpu_hours_capacity");
    utilization_add_heading(document, context, result, "Utilization");
    document_add_text(
        document, BLOCK_PARAGRAPH,
        "Every hour of capacity was down, reserved, idle, stranded or allocated. Stranded resources "
        "are free but unusable: CPUs on a node whose memory is fully allocated, and memory or GPUs on "
        "one whose CPUs are.");
    add_capacity_chart(document, arches);
    add_capacity_table(document, "ledger_architectures", "CPUs by architecture", arches,
                       "cpu_hours", "cpu_utilization", context->max_rows);
    add_capacity_table(document, "ledger_partitions", "CPUs by partition",
                       result->tables[UTILIZATION_BY_PARTITION], "cpu_hours", "cpu_utilization",
                       context->max_rows);
    if (has_capacity(result, UTILIZATION_BY_ARCH, "mem_gib_hours_capacity"))
        add_capacity_table(document, NULL, "Memory by architecture", arches, "mem_gib_hours",
                           "mem_utilization", context->max_rows);
    if (gpu_arches->row_count)
        add_capacity_table(document, NULL, "GPUs by architecture", gpu_arches, "gpu_hours",
                           "gpu_utilization", context->max_rows);
    document_add_table(document, "ledger", "Utilization by cluster",
                       result->tables[UTILIZATION_BY_CLUSTER], NULL, 0);
    add_warnings_note(document, result);
}

/* Returns the rows of `table` in which `column` is positive, with the total of all rows. */
static ResultTable *filter_with_total(ResultTable *table, const char *column)
{
    ResultTable *rows = result_table_filter_positive(table, column);

    if (table->total)
        result_table_set_total(rows, table->total);
    return rows;
}

static void add_wait_time_section(Document *document, const ReportContext *context)
{
    const UtilizationResult *result = report_context_get_result(context, &utilization_query);
    g_autoptr(ResultTable) partitions =
        result ? filter_with_total(result->tables[UTILIZATION_BY_PARTITION], "jobs_waited") : NULL;

    if (!partitions || !partitions->row_count)
        return;
    utilization_add_heading(document, context, result, "Wait times");
    document_add_text(
        document, BLOCK_PARAGRAPH,
        "From when a job became eligible, or else was submitted, until it started, as "
        "[days-]hours:minutes:seconds.");

    Chart *chart = chart_new(CHART_GROUPED_COLUMNS, "Wait times in the largest partitions", "time",
                             UNIT_SECONDS, MIN(partitions->row_count, MAX_BARS / 2));
    chart_set_labels(chart, partitions, "partition");
    chart_add_column(chart, "Median", COLOR_USED, partitions, "wait_s_median");
    chart_add_column(chart, "95th percentile", COLOR_SMT, partitions, "wait_s_p95");
    document_add_chart(document, chart);
    document_add_table(document, NULL, "Wait times by partition", partitions,
                       "partition,jobs_waited,wait_s_median,wait_s_p95", context->max_rows);
    if (!has_capacity(result, UTILIZATION_BY_PARTITION, "cpu_hours_capacity"))
        add_warnings_note(document, result);
}

static void add_free_cpu_chart(Document *document, ResultTable *all_arches, int max_rows)
{
    g_autoptr(ResultTable) arches = filter_with_total(all_arches, "cpu_hours_capacity");
    Chart *chart = chart_new(CHART_BARS, "Free CPUs", "CPU hours", UNIT_AMOUNT,
                             MIN(arches->row_count, MAX_BARS));

    chart_set_labels(chart, arches, "arch");
    chart_add_column(chart, "Stranded", COLOR_STRANDED, arches, "cpu_hours_stranded");
    chart_add_column(chart, "On partly allocated nodes", COLOR_RESERVED, arches,
                     "cpu_hours_scattered");
    chart_add_column(chart, "On empty nodes", COLOR_IDLE, arches, "cpu_hours_empty_nodes");
    document_add_chart(document, chart);
    document_add_table(document, NULL, "Free CPUs by architecture", arches,
                       "arch,cpu_hours_stranded,cpu_hours_stranded_estimated,gpu_hours_stranded,"
                       "cpu_hours_scattered,cpu_hours_empty_nodes,scattered_share,largest_job_cpus",
                       max_rows);
}

static void add_fragmentation(Document *document, const ReportContext *context)
{
    const UtilizationResult *result = get_fragmentation(context);
    g_autofree char *partition_columns = g_strconcat("partition,", fragmentation_job_columns, NULL);
    g_autofree char *user_columns = g_strconcat("username,", fragmentation_job_columns, NULL);

    if (!has_capacity(result, UTILIZATION_BY_ARCH, "cpu_hours_capacity"))
        return;
    utilization_add_heading(document, context, result, "Fragmentation");
    document_add_text(
        document, BLOCK_PARAGRAPH,
        "Jobs that span more nodes than they need leave partly allocated nodes, on which no large "
        "job can start. The largest job is the one that could have started immediately, on average. "
        "Estimates assume that a job is split evenly over its nodes.");
    add_free_cpu_chart(document, result->tables[UTILIZATION_BY_ARCH], context->max_rows);
    document_add_table(document, "fragmentation_architectures", "Fragmentation by architecture",
                       result->tables[UTILIZATION_BY_ARCH], NULL, 0);
    document_add_table(
        document, "fragmentation_partitions", "Nodes allocated and needed, by partition",
        result->tables[UTILIZATION_BY_PARTITION], partition_columns, context->max_rows);
    document_add_table(document, "fragmentation_users", "Nodes allocated and needed, by user",
                       result->tables[UTILIZATION_BY_USER], user_columns, context->max_minor_rows);
}

const ReportSection utilization_section = { add_utilization, { &utilization_query } };
const ReportSection waits_section = { add_wait_time_section, { &utilization_query } };
const ReportSection fragmentation_section = { add_fragmentation, { &fragmentation_query } };
