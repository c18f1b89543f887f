#include "reports/document/chart.h"

#include <math.h>

const SeriesColumn hour_buckets[] = {
    { "Used", "cpu_hours_used", COLOR_USED },
    { "SMT threads", "cpu_hours_smt", COLOR_SMT },
    { "Wasted", "cpu_hours_wasted", COLOR_WASTED },
    { "Unmeasured", "cpu_hours_unmeasured", COLOR_UNMEASURED },
    { "Other jobs", "cpu_hours_other", COLOR_MUTED },
    { "Stranded", "cpu_hours_stranded", COLOR_STRANDED },
    { "Idle", "cpu_hours_idle", COLOR_IDLE },
    { "Reserved", "cpu_hours_reserved", COLOR_RESERVED },
    { "Down", "cpu_hours_down", COLOR_DOWN },
};

const SeriesColumn gpu_hour_buckets[] = {
    { "Used", "gpu_hours_used", COLOR_USED },
    { "Wasted", "gpu_hours_wasted", COLOR_WASTED },
    { "Unmeasured", "gpu_hours_unmeasured", COLOR_UNMEASURED },
};

Chart *chart_new(ChartKind kind, const char *title, const char *unit_label, ColumnUnit unit,
                 int point_count)
{
    Chart *chart = g_new(Chart, 1);

    *chart = (Chart){
        .kind = kind,
        .title = text_escape_for_terminal(title),
        .unit_label = unit_label,
        .unit = unit,
        .point_count = point_count,
        .labels = g_new0(char *, (size_t)point_count + 1),
        .links = g_new0(DocumentLink, (size_t)point_count),
        .charts_per_row = 1,
        .texts = g_string_chunk_new(256),
    };
    return chart;
}

void chart_free(Chart *chart)
{
    g_free(chart->title);
    g_strfreev(chart->labels);
    g_free(chart->links);
    g_clear_pointer(&chart->label_table, result_table_unref);
    g_string_chunk_free(chart->texts);
    for (ChartSeries *series = chart->series; series->name; series++) {
        g_free(series->name);
        g_free(series->values);
        g_free(series->is_marked);
        g_free(series->lower_bounds);
    }
    g_free(chart);
}

void chart_set_label(Chart *chart, int point, const char *label)
{
    g_free(chart->labels[point]);
    chart->labels[point] = text_escape_for_terminal(label);
}

void chart_set_link(Chart *chart, int point, DocumentLink link)
{
    chart->links[point] = link_copy(link, chart->texts);
}

ChartSeries *chart_append_series(Chart *chart, const char *name, ColorRole color)
{
    ChartSeries *series = &chart->series[chart->series_count++];

    g_assert(chart->series_count <= MAX_CHART_SERIES);
    *series = (ChartSeries){ text_escape_for_terminal(name),
                             color,
                             false,
                             g_new(double, (size_t)chart->point_count),
                             g_new0(bool, (size_t)chart->point_count),
                             g_new(double, (size_t)chart->point_count) };
    for (int point = 0; point < chart->point_count; point++)
        series->values[point] = series->lower_bounds[point] = NAN;
    return series;
}

void chart_set_labels(Chart *chart, const ResultTable *table, const char *column)
{
    static const char *const time_columns[] = { "day", "week", "month", "year", NULL };

    g_assert(!chart->label_table);
    chart->label_table = result_table_ref((ResultTable *)table);
    chart->is_time_series = g_strv_contains(time_columns, column);
    for (int point = 0; point < chart->point_count; point++) {
        g_autofree char *label =
            cell_format_text(table, point, result_table_find_column(table, column));

        chart_set_label(chart, point, label);
        chart_set_link(chart, point,
                       (DocumentLink){ .column = column,
                                       .value = result_table_get_text(table, point, column),
                                       .row = { table, point } });
    }
}

void series_set_value(ChartSeries *series, int point, ResultRow row, const char *column)
{
    const Quantity quantity = cell_get_quantity(row.table, row.index, column);

    series->values[point] = result_row_get_number(row, column);
    series->lower_bounds[point] = quantity.has_lower_bound ? quantity.lower_bound : NAN;
}

ChartSeries *chart_add_column(Chart *chart, const char *name, ColorRole color,
                              const ResultTable *table, const char *column)
{
    ChartSeries *series = chart_append_series(chart, name, color);

    for (int point = 0; point < chart->point_count; point++)
        series_set_value(series, point, (ResultRow){ table, point }, column);
    return series;
}

void chart_add_buckets(Chart *chart, const ResultTable *table, int bucket_count)
{
    for (const SeriesColumn *bucket = hour_buckets; bucket_count-- > 0; bucket++)
        chart_add_column(chart, bucket->name, bucket->color, table, bucket->column);
}

Chart chart_slice(const Chart *chart, int first, int count)
{
    Chart slice = *chart;

    slice.point_count = count;
    slice.labels += first;
    slice.links += first;
    slice.start_s += chart->interval_s * first;
    for (ChartSeries *series = slice.series; series->name; series++) {
        series->values += first;
        series->is_marked += first;
        series->lower_bounds += first;
    }
    return slice;
}

bool series_has_positive_value(const Chart *chart, const ChartSeries *series)
{
    for (int point = 0; point < chart->point_count; point++)
        if (series->values[point] > 0)
            return true;
    return false;
}

FormatBuffer chart_format_value(const Chart *chart, const ChartSeries *series, int point)
{
    const double lower_bound = series->lower_bounds[point];

    return quantity_format(
        (Quantity){ chart->unit, series->values[point], !isnan(lower_bound), lower_bound });
}

double chart_sum_point(const Chart *chart, int point)
{
    double sum = NAN;

    for (const ChartSeries *series = chart->series; series->name; series++)
        if (!series->is_limit && !isnan(series->values[point]))
            sum = (isnan(sum) ? 0 : sum) + series->values[point];
    return sum;
}
