/* The demand for memory per core, job width and GPU types, against each node type. */
#include "query/result_transform.h"
#include "reports/content/utilization.h"

#include <math.h>

static constexpr int MAX_CHART_ARCHES = 6;
/* A GPU type's hours are compared with capacity if the sweep includes this share of them. */
static constexpr double MIN_SWEPT_SHARE = 0.995;

static bool has_gpu_demand(const ReportContext *context)
{
    return utilization_is_reportable(context) && section_may_have_gpu_hours(context) &&
           !section_is_fully_pruned(context);
}

/* clang-format off */
static const ReportQuery gpu_types_query = {
    { "gpu_type,arch", "-gpu_hours", "jobs,gpu_hours,wait_s_mean,gpu_mem_eff", .jobs = JOBS_WITH_GPUS },
    .is_slow = true, .is_needed = has_gpu_demand };

static const OutputColumn node_columns[] = {
    { "arch", "Arch", UNIT_TEXT, .is_key = true },
    { "nodes", "Nodes", .unit = UNIT_COUNT },
    { "cores_per_node", "Cores\nper node", .unit = UNIT_COUNT },
    { "node_mem_per_core_bytes", "Memory\nper core", .unit = UNIT_BYTES },
    { "cpu_utilization", "CPU\nutilization", .unit = UNIT_RATIO },
    { "mem_utilization", "Memory\nutilization", .unit = UNIT_RATIO },
    { "wait_s_median", "Median\nwait", .unit = UNIT_SECONDS },
    { "more_memory_share", "More memory\nper core", .unit = UNIT_RATIO },
    { "mem_eff", "Mem\neff", .unit = UNIT_EFFICIENCY },
    { "wider_share", "Wider than\na node", .unit = UNIT_RATIO },
};

static const OutputColumn gpu_columns[] = {
    { "gpu_type", "GPU type", UNIT_TEXT, .is_key = true },
    { "arch", "Arch", UNIT_TEXT, .is_key = true },
    { "jobs", "Jobs", .unit = UNIT_COUNT },
    { "gpu_hours", "GPU\nhours", .unit = UNIT_AMOUNT },
    { "wait_s_mean", "Mean\nwait", .unit = UNIT_SECONDS },
    { "gpu_mem_eff", "GPU mem\neff", .unit = UNIT_EFFICIENCY },
    { "arch_gpus", "GPUs of\nthe arch", .unit = UNIT_COUNT },
    { "gpu_hours_capacity", "Their capacity\nGPU hours", .unit = UNIT_AMOUNT },
    { "capacity_share", "Share of\ncapacity", .unit = UNIT_RATIO },
};
/* clang-format on */
static constexpr int COPIED_GPU_COLUMN_COUNT = 6;

/* The row has no values if `table` lacks `arch`. */
static ResultRow find_arch_row(const ResultTable *table, const char *arch)
{
    return (ResultRow){ table, result_table_find_row(table, "arch", arch) };
}

static double compute_exceeding_share(ResultTable *demand, const char *arch)
{
    g_autoptr(ResultTable) classes = result_table_filter_equal(demand, "arch", arch);

    return result_table_sum_column(classes, "core_hours_exceeding") /
           result_table_sum_column(classes, "core_hours");
}

/* Returns a row for each architecture that has capacity or demand. */
static ResultTable *build_node_table(const ReportContext *context, const UtilizationResult *result)
{
    g_autoptr(ResultTable) inventory = report_context_get_table(context, &node_memory_query);
    g_autoptr(ResultTable) totals = report_context_get_table(context, &arch_totals_query);
    ResultTable *table = result_table_new(node_columns, G_N_ELEMENTS(node_columns));

    for (ResultRow row = { result->tables[UTILIZATION_BY_ARCH], 0 };
         row.index < row.table->row_count; row.index++) {
        const char *arch = result_row_get_text(row, "arch");
        const ResultRow nodes = find_arch_row(inventory, arch);
        const double wider_share = compute_exceeding_share(result->demand[DEMAND_WIDTH], arch);
        const char *values[G_N_ELEMENTS(node_columns)] = {
            arch,
            result_row_get_text(nodes, "nodes"),
            result_row_get_text(nodes, "cores_per_node"),
            result_row_get_text(nodes, "per_core_bytes"),
            result_row_get_text(row, "cpu_utilization"),
            result_row_get_text(row, "mem_utilization"),
            result_row_get_text(row, "wait_s_median"),
            result_table_format_number(
                table, compute_exceeding_share(result->demand[DEMAND_MEMORY], arch)),
            result_row_get_text(find_arch_row(totals, arch), "mem_eff"),
            result_table_format_number(table, wider_share),
        };

        if (!isnan(wider_share) || result_row_get_number(row, "cpu_hours_capacity") > 0)
            result_table_add_row(table, values);
    }
    return table;
}

static ResultTable *build_gpu_table(const ReportContext *context, const UtilizationResult *result)
{
    g_autoptr(ResultTable) inventory = report_context_get_table(context, &node_memory_query);
    g_autoptr(ResultTable) types = report_context_get_table(context, &gpu_types_query);
    ResultTable *table = result_table_new(gpu_columns, G_N_ELEMENTS(gpu_columns));

    for (ResultRow row = { types, 0 }; row.index < types->row_count; row.index++) {
        const char *arch = result_row_get_text(row, "arch");
        const ResultRow swept = find_arch_row(result->tables[UTILIZATION_BY_ARCH], arch);
        g_autoptr(ResultTable) arch_types = result_table_filter_equal(types, "arch", arch);
        const bool is_comparable =
            result_row_get_text(swept, "gpu_utilization") &&
            result_row_get_number(swept, "gpu_hours") >=
                MIN_SWEPT_SHARE * result_table_sum_column(arch_types, "gpu_hours");
        const double capacity =
            is_comparable ? result_row_get_number(swept, "gpu_hours_capacity") : NAN;
        const double hours = result_row_get_number(row, "gpu_hours");
        const char *values[G_N_ELEMENTS(gpu_columns)] = {
            [COPIED_GPU_COLUMN_COUNT] = result_row_get_text(find_arch_row(inventory, arch), "gpus"),
            result_table_format_number(table, capacity),
            result_table_format_number(table, hours / capacity),
        };

        for (int i = 0; i < COPIED_GPU_COLUMN_COUNT; i++)
            values[i] = result_row_get_text(row, gpu_columns[i].name);
        if (hours > 0)
            result_table_add_row(table, values);
    }
    return table;
}

/* Returns a label such as "4G", "256" or, for the last class, ">1k". */
static FormatBuffer format_class_label(ResultRow row, DemandDimension dimension)
{
    const bool is_last = !result_row_get_text(row, "up_to");
    const double bound = result_row_get_number(row, is_last ? "above" : "up_to");
    const bool is_kilo = dimension == DEMAND_WIDTH && bound >= 1024;
    FormatBuffer label;

    g_snprintf(label.text, sizeof label.text, "%s%.0f%s", is_last ? ">" : "",
               bound / (dimension == DEMAND_MEMORY ? (double)GIB : (is_kilo ? 1024 : 1)),
               is_kilo ? "k" : "");
    return label;
}

/* `node_type` is a row of build_node_table(), and `classes` are its rows of a demand table. */
static void add_demand_chart(Document *document, ResultRow node_type, const ResultTable *classes,
                             DemandDimension dimension)
{
    const bool is_memory = dimension == DEMAND_MEMORY;
    const double total_hours = result_table_sum_column(classes, "core_hours");
    const Quantity node_size = cell_get_quantity(
        node_type.table, node_type.index, is_memory ? "node_mem_per_core_bytes" : "cores_per_node");
    const char *subtitle = document_format_text(document, "%s %s", quantity_format(node_size).text,
                                                is_memory ? "per core" : "cores");
    Chart *chart = chart_new(CHART_COLUMNS, result_row_get_text(node_type, "arch"), subtitle,
                             UNIT_RATIO, classes->row_count);
    double *within = chart_append_series(chart, "Fits the node", COLOR_USED)->values;
    double *exceeding = chart_append_series(chart, "Exceeds it", COLOR_WASTED)->values;

    chart->charts_per_row = 3;
    chart->x_axis_label = is_memory ? "GiB per core, up to" : "Cores, up to";
    for (ResultRow row = { classes, 0 }; row.index < classes->row_count; row.index++) {
        exceeding[row.index] = result_row_get_number(row, "core_hours_exceeding") / total_hours;
        within[row.index] =
            fdim(result_row_get_number(row, "core_hours") / total_hours, exceeding[row.index]);
        chart_set_label(chart, row.index, format_class_label(row, dimension).text);
    }
    document_add_chart(document, chart);
}

static void add_dimension(Document *document, const ResultTable *node_types, ResultTable *demand,
                          DemandDimension dimension)
{
    const bool is_memory = dimension == DEMAND_MEMORY;
    const char *title =
        is_memory ? "Core hours by the job's memory per core" : "Core hours by the job's width";

    if (!demand->row_count)
        return;
    document_add_text(document, BLOCK_HEADING, "%s", title);
    for (ResultRow row = { node_types, 0 };
         row.index < MIN(node_types->row_count, MAX_CHART_ARCHES); row.index++) {
        g_autoptr(ResultTable) classes =
            result_table_filter_equal(demand, "arch", result_row_get_text(row, "arch"));

        if (classes->row_count)
            add_demand_chart(document, row, classes, dimension);
    }
    document_add_table(document, is_memory ? "demand_memory" : "demand_width", title, demand, NULL,
                       0);
}

static void add_demand(Document *document, const ReportContext *context)
{
    const UtilizationResult *result = report_context_get_result(context, &utilization_query);

    if (!result || !result->demand[DEMAND_WIDTH]->row_count)
        return;

    g_autoptr(ResultTable) node_types = build_node_table(context, result);
    g_autoptr(ResultTable) gpu_types = build_gpu_table(context, result);
    utilization_add_heading(document, context, result, "Demand by node type");
    document_add_text(
        document, BLOCK_PARAGRAPH,
        "What jobs were allocated, against the nodes that they ran on. The shares are of core hours: "
        "of jobs with more memory per core than their node has, and of jobs with more cores than it "
        "has. A low memory efficiency means that jobs needed less memory than they requested.");
    document_add_table(document, "demand", "Node types", node_types, ALL_COLUMNS,
                       context->max_rows);
    if (gpu_types->row_count)
        document_add_table(document, "demand_gpus", "GPU types", gpu_types, ALL_COLUMNS,
                           context->max_rows);
    for (DemandDimension dimension = 0; dimension < DEMAND_DIMENSION_COUNT; dimension++)
        add_dimension(document, node_types, result->demand[dimension], dimension);
}

const ReportSection demand_section = {
    add_demand, { &utilization_query, &node_memory_query, &arch_totals_query, &gpu_types_query }
};
