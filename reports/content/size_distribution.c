/* Jobs by CPU count, and their allocated memory against that of the nodes. */
#include "query/query.h"
#include "query/result_transform.h"
#include "query/summary/node_memory.h"
#include "reports/content/section.h"

#include <math.h>

static constexpr int MAX_CHART_ARCHES = 6;

static void *fetch_node_memory(const ReportContext *, const QuerySpec *spec, GError **error)
{
    return node_memory_fetch(spec, error);
}

const ReportQuery node_memory_query = { .fetch = fetch_node_memory };

static bool is_site_report(const ReportContext *context)
{
    return !report_context_is_personal(context);
}

/* The dimensions of `sizes_query`. If a filter needs job records, one pass over them serves both.
 */
typedef enum {
    SIZE_CPUS,
    SIZE_MEMORY,
} SizeDimension;

static const ReportQuery sizes_query = {
    { "size,mem_size", "size,mem_size",
      DEFAULT_TOTAL_COLUMNS ",wait_s_mean,mem_gib_hours,mem_gib_hours_used,mem_gib_hours_wasted",
      .uses_grouping_sets = true },
    .is_slow = true,
    .is_needed = is_site_report,
};

/* Returns the rows by `dimension`, which is the first column, and the total. */
static ResultTable *get_size_totals(const ReportContext *context, SizeDimension dimension)
{
    g_autoptr(ResultTable) both_sets = report_context_get_table(context, &sizes_query);
    g_autoptr(ResultTable) set =
        result_table_filter_equal(both_sets, "part", format_count(dimension).text);

    if (both_sets->total)
        result_table_set_total(set, both_sets->total);

    g_autoptr(ResultTable) unnumbered =
        result_table_drop_column(set, result_table_find_column(set, "part"));
    return result_table_drop_column(unnumbered, dimension == SIZE_CPUS ? SIZE_MEMORY : SIZE_CPUS);
}

/* Returns a chart with a point for each row of `totals` with a known key; those sort first. */
static Chart *size_chart_new(const ResultTable *totals, const char *title, const char *unit_label,
                             ColumnUnit unit)
{
    const char *key = result_table_get_column(totals, 0)->name;
    Chart *chart =
        chart_new(CHART_COLUMNS, title, unit_label, unit, result_table_find_row(totals, key, NULL));

    chart_set_labels(chart, totals, key);
    chart->charts_per_row = 2;
    return chart;
}

static void add_job_size_section(Document *document, const ReportContext *context)
{
    g_autoptr(ResultTable) totals = get_size_totals(context, SIZE_CPUS);

    if (!result_table_get_text(totals, 0, "size"))
        return;

    Chart *jobs = size_chart_new(totals, "Jobs by size", "jobs", UNIT_COUNT);
    Chart *hours = size_chart_new(totals, "Allocated by size", "CPU hours", UNIT_AMOUNT);
    jobs->x_axis_label = hours->x_axis_label = "CPUs, up to";
    chart_add_column(jobs, "Jobs that ended", COLOR_USED, totals, "jobs");
    chart_add_buckets(hours, totals, ALLOCATED_BUCKET_COUNT);
    section_add_job_heading(document, context, BLOCK_SECTION, "Job sizes");
    document_add_chart(document, jobs);
    document_add_chart(document, hours);
    document_add_table(document, "sizes", "By size", totals,
                       "size," DEFAULT_TOTAL_COLUMNS ",wait_s_mean", 0);
    if (result_table_find_row(totals, "size", NULL) < totals->row_count)
        document_add_text(document, BLOCK_NOTE, "A job that never ran has no size.");
}

static ResultTable *build_arch_memory_table(const ReportContext *context)
{
    static const OutputColumn columns[] = {
        { "arch", "Arch", UNIT_TEXT, .is_key = true },
        { "node_mem_per_core_bytes", "Capacity\nper core", .unit = UNIT_BYTES },
        { "node_mem_per_cpu_bytes", "Capacity\nper CPU", .unit = UNIT_BYTES },
        { "mem_per_cpu_bytes", "Allocated\nper CPU", .unit = UNIT_BYTES },
        { "mem_gib_hours", "Allocated\nGiB-h", .unit = UNIT_AMOUNT },
        { "mem_gib_hours_measured", "Measured\nGiB-h", .unit = UNIT_AMOUNT },
        { "mem_gib_hours_wasted", "Wasted\nGiB-h", .unit = UNIT_AMOUNT },
        { "mem_eff", "Mem\neff", .unit = UNIT_EFFICIENCY },
    };
    g_autoptr(ResultTable) totals = report_context_get_table(context, &arch_totals_query);
    g_autoptr(ResultTable) nodes = report_context_get_table(context, &node_memory_query);
    ResultTable *table = result_table_new(columns, G_N_ELEMENTS(columns));

    for (int row = 0; row < totals->row_count; row++) {
        const char *arch = result_table_get_text(totals, row, "arch");
        const int node_row = result_table_find_row(nodes, "arch", arch);
        const double bytes_per_cpu = result_table_get_number(totals, row, "mem_gib_hours") /
                                     result_table_get_number(totals, row, "cpu_hours") * GIB;
        const char *values[G_N_ELEMENTS(columns)] = {
            arch, result_table_get_text(nodes, node_row, "per_core_bytes"),
            result_table_get_text(nodes, node_row, "per_cpu_bytes"),
            result_table_format_number(table, round(bytes_per_cpu))
        };

        for (size_t i = 4; i < G_N_ELEMENTS(columns); i++)
            values[i] = result_table_get_text(totals, row, columns[i].name);
        if (bytes_per_cpu > 0)
            result_table_add_row(table, values);
    }
    return table;
}

static void add_capacity_chart(Document *document, const ResultTable *arches)
{
    Chart *chart = chart_new(CHART_GROUPED_COLUMNS, "Capacity and allocation", "memory per CPU",
                             UNIT_BYTES, MIN(arches->row_count, MAX_CHART_ARCHES));

    chart->charts_per_row = 2;
    chart->x_axis_label = "Architecture";
    chart_set_labels(chart, arches, "arch");
    chart_add_column(chart, "Capacity", COLOR_RESERVED, arches, "node_mem_per_cpu_bytes");
    chart_add_column(chart, "Allocated", COLOR_USED, arches, "mem_per_cpu_bytes");
    if (series_has_positive_value(chart, &chart->series[0]))
        document_add_chart(document, chart);
    else
        chart_free(chart);
}

static void add_usage_chart(Document *document, const ResultTable *sizes, bool has_pruned_jobs)
{
    Chart *chart = size_chart_new(sizes, "Allocated by request",
                                  has_pruned_jobs ? "GiB-hours, without pruned jobs" : "GiB-hours",
                                  UNIT_AMOUNT);
    const double *used =
        chart_add_column(chart, "Up to the peak", COLOR_USED, sizes, "mem_gib_hours_used")->values;
    const double *wasted =
        chart_add_column(chart, "Above the peak", COLOR_WASTED, sizes, "mem_gib_hours_wasted")
            ->values;
    double *unmeasured =
        chart_add_column(chart, "Unmeasured", COLOR_UNMEASURED, sizes, "mem_gib_hours")->values;

    chart->x_axis_label = "Memory per CPU, up to";
    for (int point = 0; point < chart->point_count; point++)
        if (!isnan(used[point]))
            unmeasured[point] = fdim(unmeasured[point], used[point] + wasted[point]);
    document_add_chart(document, chart);
}

static void add_memory_section(Document *document, const ReportContext *context)
{
    g_autoptr(ResultTable) arches = build_arch_memory_table(context);
    g_autoptr(ResultTable) sizes = get_size_totals(context, SIZE_MEMORY);

    if (!arches->row_count || !sizes->row_count)
        return;
    document_add_text(document, BLOCK_SECTION, "Memory");
    document_add_text(
        document, BLOCK_PARAGRAPH,
        "A job with more memory per CPU than its node has leaves CPUs stranded. A core with two threads is two CPUs.");
    add_capacity_chart(document, arches);
    add_usage_chart(document, sizes, section_has_pruned_jobs(context, PERIOD_CURRENT));
    document_add_table(document, "memory", "Memory by architecture", arches, ALL_COLUMNS,
                       context->max_rows);
    document_add_table(document, "memory_sizes", "By memory per CPU", sizes, NULL, 0);
}

const ReportSection sizes_section = { add_job_size_section, { &sizes_query } };
const ReportSection memory_section = { add_memory_section,
                                       { &sizes_query, &arch_totals_query, &node_memory_query } };
