#include "reports/content/burn_down.h"

#include "query/budgets/budgets.h"
#include "reports/content/budget_text.h"
#include "reports/content/text_format.h"

#include <math.h>

static constexpr int MAX_POINTS = 400;
/* The chart of a budget that never expires ends at most this long after the data. */
static constexpr double MAX_FORECAST_DAYS = 365;

/* Each time is in days since the epoch. */
typedef struct {
    const ResultTable *days;
    int first_row, end_row; /* the budget's rows of `days` */
    double start, data_end, end;
    double expiry; /* NAN if it never expires */
} BurnDown;

static void find_rows(BurnDown *burn_down, ResultRow balance)
{
    ResultRow row = { burn_down->days, 0 };

    while (row.index < row.table->row_count && !budget_rows_have_same_budget(row, balance))
        row.index++;
    burn_down->first_row = row.index;
    while (row.index < row.table->row_count && budget_rows_have_same_budget(row, balance))
        row.index++;
    burn_down->end_row = row.index;
}

static void set_time_range(BurnDown *burn_down, ResultRow balance)
{
    const double exhaustion = budget_get_days(balance, "exhaustion_date") + 1 +
                              fmax(result_row_get_number(balance, "days_added"), 0);

    burn_down->start = budget_get_days(balance, "valid_from");
    for (int row = burn_down->first_row; row < burn_down->end_row && isnan(burn_down->start); row++)
        burn_down->start = result_table_get_number(burn_down->days, row, "day");
    burn_down->data_end = budget_get_days(balance, "data_time");
    burn_down->expiry = budget_get_days(balance, "valid_until");
    burn_down->end = burn_down->expiry;
    if (isnan(burn_down->end))
        burn_down->end = ceil(
            fmin(fmax(exhaustion, burn_down->data_end), burn_down->data_end + MAX_FORECAST_DAYS));
}

/* Returns the sum of `column` over the budget's rows before `time`. */
static double sum_before(const BurnDown *burn_down, const char *column, double time)
{
    const int day_index = result_table_find_column(burn_down->days, "day"),
              value_index = result_table_find_column(burn_down->days, column);
    double sum = 0;

    for (int row = burn_down->first_row; row < burn_down->end_row; row++) {
        const char *const *values = result_table_get_row(burn_down->days, row);

        if (values[day_index] && g_ascii_strtod(values[day_index], NULL) >= time)
            break;
        sum += values[value_index] ? g_ascii_strtod(values[value_index], NULL) : 0;
    }
    return sum;
}

/* Returns the time that `point` of `chart` shows. The last one shows the end. */
static double get_point_time(const BurnDown *burn_down, const Chart *chart, int point)
{
    return burn_down->start +
           ceil((burn_down->end - burn_down->start) * (point + 1) / chart->point_count);
}

/* Adds the series of what remains at `daily_use`, from the last point that has data. */
static void add_forecast(Chart *chart, const BurnDown *burn_down, const char *name, ColorRole color,
                         double daily_use)
{
    const double used = sum_before(burn_down, "used", INFINITY);
    ChartSeries *series = chart_append_series(chart, name, color);
    bool was_exhausted = false;

    for (int point = 0; point < chart->point_count; point++) {
        const double time = get_point_time(burn_down, chart, point);

        if (time < burn_down->data_end)
            continue;

        const double remaining =
            sum_before(burn_down, "added", time) - used - daily_use * (time - burn_down->data_end);
        if (remaining > 0 || !was_exhausted)
            series->values[point] = fmax(remaining, 0);
        was_exhausted = remaining <= 0;
    }
}

static void add_history(Chart *chart, const BurnDown *burn_down)
{
    ChartSeries *remaining = chart_append_series(chart, "Remaining", COLOR_USED);
    ChartSeries *pace =
        isnan(burn_down->expiry) ? NULL : chart_append_series(chart, "Even pace", COLOR_MUTED);
    double previous_time = burn_down->start;

    for (int point = 0; point < chart->point_count; point++) {
        const double time = get_point_time(burn_down, chart, point);
        const double amount = sum_before(burn_down, "added", time);

        chart_set_label(chart, point, text_format_day((int64_t)time - 1, "%-d %b %Y").text);
        if (previous_time < burn_down->data_end)
            remaining->values[point] = fmax(amount - sum_before(burn_down, "used", time), 0);
        if (pace)
            pace->values[point] =
                fmax(amount, 0) * (burn_down->end - time) / (burn_down->end - burn_down->start);
        previous_time = time;
    }
    if (pace)
        pace->is_limit = true;
}

Chart *burn_down_new_chart(ResultRow balance, const ResultTable *days)
{
    const double daily_use = result_row_get_number(balance, "daily_use");
    BurnDown burn_down = { .days = days };

    find_rows(&burn_down, balance);
    set_time_range(&burn_down, balance);
    if (!result_row_get_text(balance, "used") || !(burn_down.start < burn_down.data_end))
        return NULL;

    Chart *chart = chart_new(CHART_LINES, "Burn-down", budget_get_unit_label(balance), UNIT_AMOUNT,
                             (int)fmin(burn_down.end - burn_down.start, MAX_POINTS));
    chart->is_time_series = true;
    add_history(chart, &burn_down);
    if (!isnan(daily_use) && burn_down.data_end < burn_down.end &&
        result_row_get_number(balance, "remaining") > 0)
        add_forecast(chart, &burn_down, "Forecast", COLOR_WASTED, daily_use);
    if (result_row_get_number(balance, "days_added") >= 1)
        add_forecast(chart, &burn_down, "With advice", COLOR_SMT,
                     daily_use - result_row_get_number(balance, "daily_saving"));
    return chart;
}
