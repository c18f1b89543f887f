/* The trailing year by month, and the period by day. */
#include "query/activity.h"
#include "query/query.h"
#include "query/result_transform.h"
#include "query/utilization/monthly_utilization.h"
#include "reports/content/section.h"

#include <math.h>

static constexpr int MAX_POINTS = 100;

/* Every month or day of a period that the warehouse covers, with or without jobs. */
typedef struct {
    const ResultTable *totals; /* has no row for a point without jobs */
    bool is_monthly;
    int64_t first_day;
    int point_count; /* at most MAX_POINTS + 1 */
} TrendTimeline;

static int64_t get_point_day(const TrendTimeline *timeline, int point)
{
    return timeline->is_monthly ? month_get_first_day(timeline->first_day, point)
                                : timeline->first_day + point;
}

static TrendTimeline build_timeline(const ReportContext *context, ReportPeriod period,
                                    const ResultTable *totals)
{
    GTimeZone *zone = context->spec->session->zone;
    const Period available = report_context_get_available_period(context, period);
    TrendTimeline timeline = { totals, period == PERIOD_TRAILING_YEAR,
                               day_from_time(zone, available.since), 0 };

    while (available.since < available.until && timeline.point_count <= MAX_POINTS &&
           get_point_day(&timeline, timeline.point_count) <=
               day_from_time(zone, available.until - 1))
        timeline.point_count++;
    return timeline;
}

static bool has_daily_chart(const ReportContext *context)
{
    const int day_count = build_timeline(context, PERIOD_CURRENT, NULL).point_count;

    return day_count > 1 && day_count <= MAX_POINTS;
}

static bool has_service_trend(const ReportContext *context)
{
    return report_context_has_many_users(context) &&
           build_timeline(context, PERIOD_TRAILING_YEAR, NULL).point_count > 1;
}

/* A filter that needs job records would take several passes over a year of them. */
static bool has_utilization_trend(const ReportContext *context)
{
    return has_service_trend(context) && utilization_is_reportable(context) &&
           !report_context_needs_job_records(context);
}

static void *fetch_activity(const ReportContext *context, const QuerySpec *spec, GError **error)
{
    g_autofree char *by = g_strconcat(context->each ? context->each : "", ",month", NULL);

    return activity_fetch(spec, by, error);
}

static void *fetch_utilization(const ReportContext *, const QuerySpec *spec, GError **error)
{
    return monthly_utilization_fetch(spec, error);
}

/* clang-format off */
static const ReportQuery months_query = { { .by = "month", .sort = "month" }, .period = PERIOD_TRAILING_YEAR };
static const ReportQuery days_query = { { "day", "day", .columns = DEFAULT_TOTAL_COLUMNS }, .is_needed = has_daily_chart };
static const ReportQuery monthly_activity_query = {
    .period = PERIOD_TRAILING_YEAR, .is_needed = has_service_trend, .fetch = fetch_activity };
static const ReportQuery monthly_utilization_query = {
    .period = PERIOD_TRAILING_YEAR, .is_slow = true, .is_needed = has_utilization_trend, .fetch = fetch_utilization };

static const OutputColumn service_columns[] = {
    { "month", "Month", UNIT_TEXT, .is_key = true },
    { "cpu_hours_capacity", "Capacity\nCPU hours", .unit = UNIT_AMOUNT },
    { "cpu_utilization", "CPU\nutilization", .unit = UNIT_RATIO },
    { "gpu_utilization", "GPU\nutilization", .unit = UNIT_RATIO },
    { "wait_s_mean", "Mean\nwait", .unit = UNIT_SECONDS },
    { "active_users", "Active\nusers", .unit = UNIT_COUNT },
    { "active_accounts", "Active\naccounts", .unit = UNIT_COUNT },
    { "failed_share", "Hours\nfailed", .unit = UNIT_RATIO },
    { "timeout_share", "Hours\ntimed out", .unit = UNIT_RATIO },
};

typedef struct {
    ChartKind kind;
    const char *title, *unit_label;
    ColumnUnit unit;
    const SeriesColumn *series;
    int series_count;
} TrendChart;

static const TrendChart monthly_hours_chart = {
    CHART_COLUMNS, "Allocated by month", "CPU hours", UNIT_AMOUNT, hour_buckets, ALLOCATED_BUCKET_COUNT };
static const TrendChart daily_hours_chart = {
    CHART_COLUMNS, "This period by day", "CPU hours", UNIT_AMOUNT, hour_buckets, ALLOCATED_BUCKET_COUNT };
static const TrendChart efficiency_chart = { CHART_LINES, "Efficiency", "used over measured", UNIT_EFFICIENCY,
    (const SeriesColumn[]){ { "CPU", "cpu_eff", COLOR_USED }, { "Memory", "mem_eff", COLOR_WASTED } }, 2 };
static const TrendChart service_charts[] = {
    { CHART_LINES, "Utilization", "allocated over capacity", UNIT_EFFICIENCY,
      (const SeriesColumn[]){ { "CPUs", "cpu_utilization", COLOR_USED }, { "GPUs", "gpu_utilization", COLOR_WASTED } }, 2 },
    { CHART_LINES, "Wait time", "until a job starts", UNIT_SECONDS,
      (const SeriesColumn[]){ { "Mean", "wait_s_mean", COLOR_USED } }, 1 },
    { CHART_LINES, "Active", "with any job", UNIT_COUNT,
      (const SeriesColumn[]){ { "Users", "active_users", COLOR_USED }, { "Accounts", "active_accounts", COLOR_WASTED } }, 2 },
    { CHART_COLUMNS, "Unsuccessful jobs", "share of CPU hours", UNIT_RATIO,
      (const SeriesColumn[]){ { "Failed", "failed_share", COLOR_WASTED }, { "Timed out", "timeout_share", COLOR_SMT } }, 2 },
};
/* clang-format on */

/* Returns the value of the column `month` or `day` at `point`. */
static FormatBuffer format_point_key(const TrendTimeline *timeline, int point)
{
    return text_format_day(get_point_day(timeline, point), timeline->is_monthly ? "%Y-%m" : "%F");
}

/* Omits a series that has no known value. */
static void add_timeline_chart(Document *document, const TrendTimeline *timeline,
                               const TrendChart *definition)
{
    const ResultTable *totals = timeline->totals;
    const char *key_column = timeline->is_monthly ? "month" : "day";
    Chart *chart = chart_new(definition->kind, definition->title, definition->unit_label,
                             definition->unit, timeline->point_count);
    int rows[MAX_POINTS + 1] = {};

    chart->charts_per_row = timeline->is_monthly ? 2 : 1;
    chart->is_time_series = true;
    for (int point = 0; point < chart->point_count; point++) {
        const FormatBuffer key = format_point_key(timeline, point);

        rows[point] = result_table_find_row(totals, key_column, key.text);
        chart_set_link(chart, point, (DocumentLink){ .column = key_column, .value = key.text });
        chart_set_label(chart, point,
                        text_format_day(get_point_day(timeline, point),
                                        timeline->is_monthly ? "%b %Y" : "%-d %b")
                            .text);
    }
    for (const SeriesColumn *column = definition->series;
         column < definition->series + definition->series_count; column++) {
        if (result_table_find_column(totals, column->column) < 0 ||
            isnan(result_table_sum_column(totals, column->column)))
            continue;

        ChartSeries *series = chart_append_series(chart, column->name, column->color);
        for (int point = 0; point < chart->point_count; point++) {
            if (rows[point] < totals->row_count)
                series_set_value(series, point, (ResultRow){ totals, rows[point] }, column->column);
            else if (chart->unit == UNIT_AMOUNT)
                series->values[point] = 0;
        }
    }
    document_add_chart(document, chart);
}

/* The row has no values if `table` lacks `month`. */
static ResultRow find_month_row(const ResultTable *table, const char *month)
{
    return (ResultRow){ table, result_table_find_row(table, "month", month) };
}

static ResultTable *build_service_table(const ReportContext *context, const TrendTimeline *months)
{
    g_autoptr(ResultTable) activity = report_context_get_table(context, &monthly_activity_query);
    g_autoptr(ResultTable) utilization =
        report_context_get_table(context, &monthly_utilization_query);
    ResultTable *table = result_table_new(service_columns, G_N_ELEMENTS(service_columns));

    for (int point = 0; point < months->point_count; point++) {
        const FormatBuffer month = format_point_key(months, point);
        const ResultRow totals = find_month_row(months->totals, month.text),
                        counts = find_month_row(activity, month.text),
                        capacity = find_month_row(utilization, month.text);
        const double hours = result_row_get_number(totals, "cpu_hours");
        const char *values[G_N_ELEMENTS(service_columns)] = {
            month.text,
            result_row_get_text(capacity, "cpu_hours_capacity"),
            result_row_get_text(capacity, "cpu_utilization"),
            result_row_get_text(capacity, "gpu_utilization"),
            result_row_get_text(totals, "wait_s_mean"),
            result_row_get_text(counts, "active_users"),
            result_row_get_text(counts, "active_accounts"),
            result_table_format_number(table,
                                       result_row_get_number(totals, "cpu_hours_failed") / hours),
            result_table_format_number(table,
                                       result_row_get_number(totals, "cpu_hours_timeout") / hours),
        };

        result_table_add_row(table, values);
    }
    return table;
}

/* Adds the charts of utilization, wait times, active users and outcomes, and their table. */
static void add_service_trend(Document *document, const ReportContext *context,
                              TrendTimeline months)
{
    g_autoptr(ResultTable) all_columns = build_service_table(context, &months);
    g_autoptr(ResultTable) table = result_table_drop_column(
        all_columns, report_context_is_personal(context)
                         ? result_table_find_column(all_columns, "active_accounts")
                         : -1);
    g_autoptr(GString) known_columns = g_string_new("month");

    months.totals = table;
    for (size_t i = 0; i < G_N_ELEMENTS(service_charts); i++)
        add_timeline_chart(document, &months, &service_charts[i]);
    for (int i = 1; i < table->visible_column_count; i++) {
        const char *column = result_table_get_column(table, i)->name;

        if (!isnan(result_table_sum_column(table, column)))
            g_string_append_printf(known_columns, ",%s", column);
    }
    document_add_table(document, "service_months", "Service by month", table, known_columns->str,
                       0);
}

static void add_trend(Document *document, const ReportContext *context)
{
    const Session *session = context->spec->session;
    const Period year = report_context_get_available_period(context, PERIOD_TRAILING_YEAR);
    g_autoptr(ResultTable) month_totals = report_context_get_table(context, &months_query);
    g_autoptr(ResultTable) day_totals = report_context_get_table(context, &days_query);
    const TrendTimeline months = build_timeline(context, PERIOD_TRAILING_YEAR, month_totals);
    const TrendTimeline days = build_timeline(context, PERIOD_CURRENT, day_totals);

    if (!month_totals->row_count)
        return;
    document_add_text(document, BLOCK_SECTION, "Trend");
    document_add_text(
        document, BLOCK_PARAGRAPH,
        "From %s to %s. The first and last months include only their days in that range.",
        text_format_date(session, year.since).text, text_format_date(session, year.until - 1).text);
    if (months.point_count > 1) {
        add_timeline_chart(document, &months, &monthly_hours_chart);
        add_timeline_chart(document, &months, &efficiency_chart);
    }
    if (has_service_trend(context))
        add_service_trend(document, context, months);
    document_add_table(document, "months", "By month", month_totals,
                       "month," DEFAULT_TOTAL_COLUMNS ",gpu_hours", 0);
    if (has_daily_chart(context)) {
        add_timeline_chart(document, &days, &daily_hours_chart);
        document_add_table(document, "days", "By day", day_totals, NULL, 0);
    }
}

const ReportSection trend_section = {
    add_trend, { &months_query, &days_query, &monthly_activity_query, &monthly_utilization_query }
};
