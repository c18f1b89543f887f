#include "query/billing/statement_periods.h"

#include "base/containers.h"
#include "base/embed.h"
#include "query/result_selection.h"

const char *const statement_status_names[] = { "open", "closed", "recomputed" };

static const char periods_sql[] = {
#embed "statement_periods.sql" suffix(, 0)
};

static const OutputColumn period_columns[] = {
    { .name = "period_from", .heading = "From" }, { .name = "period_until", .heading = "Until" },
    { .name = "timezone", .heading = "Zone" },    { .name = "closed_time", .heading = "Closed" },
    { .name = "closed_by", .heading = "By" },
};

ResultTable *statement_periods_new_table(void)
{
    return result_table_new(period_columns, G_N_ELEMENTS(period_columns));
}

/* The result also has the hidden columns since_time and until_time. */
static ResultTable *fetch_closed_periods(const Session *session, GError **error)
{
    g_autoptr(SqlBuilder) sql = sql_new();

    sql_append(sql, "%s", periods_sql);

    ResultTable *periods = result_table_fetch(session->conn, sql, error);
    if (periods) {
        memcpy(periods->columns->data, period_columns, sizeof period_columns);
        periods->visible_column_count = G_N_ELEMENTS(period_columns);
    }
    return periods;
}

ResultTable *statement_periods_fetch(const Session *session, const char *columns, const char *sort,
                                     GError **error)
{
    g_autoptr(ResultTable) periods = fetch_closed_periods(session, error);

    return periods ? result_table_select(periods, columns, sort, NULL, error) : NULL;
}

static StatementPeriod parse_closed_period(ResultRow row)
{
    StatementPeriod closed = { .period = { (int64_t)result_row_get_number(row, "since_time"),
                                           (int64_t)result_row_get_number(row, "until_time") },
                               .status = STATEMENT_CLOSED };

    g_strlcpy(closed.from.text, result_row_get_text(row, "period_from"), sizeof closed.from.text);
    g_strlcpy(closed.until.text, result_row_get_text(row, "period_until"),
              sizeof closed.until.text);
    g_snprintf(closed.closed_time.text, sizeof closed.closed_time.text, "%s, %s",
               result_row_get_text(row, "closed_time"), result_row_get_text(row, "timezone"));
    return closed;
}

/* A bound of a part. */
typedef struct {
    int64_t time;
    FormatBuffer label;
} PeriodBound;

static PeriodBound resolve_bound(const GArray *closed_periods, GTimeZone *zone, int64_t time)
{
    const int64_t day = day_from_time(zone, time);

    if (time == ALL_TIME.since || time == ALL_TIME.until)
        return (PeriodBound){ .time = time };

    /* Where daylight saving time starts at midnight, a day starts at 01:00. */
    const FormatBuffer label =
        time == day_get_start_time(zone, day) ? format_day(day) : format_time(zone, time);
    FOR_EACH_ELEMENT (const StatementPeriod, closed, closed_periods) {
        if (g_str_equal(label.text, closed->from.text))
            return (PeriodBound){ closed->period.since, label };
        if (g_str_equal(label.text, closed->until.text))
            return (PeriodBound){ closed->period.until, label };
    }
    return (PeriodBound){ time, label };
}

/* Appends the part from `start` to `end` unless it is empty, and advances `start`. */
static void add_part(GArray *parts, PeriodBound *start, PeriodBound end, StatementStatus status)
{
    const StatementPeriod part = {
        { start->time, end.time }, start->label, end.label, .status = status
    };

    if (start->time >= end.time)
        return;
    g_array_append_val(parts, part);
    *start = end;
}

bool statement_plan_init(StatementPlan *plan, const Session *session, Period period, GError **error)
{
    g_autoptr(ResultTable) rows = fetch_closed_periods(session, error);

    *plan = (StatementPlan){ ARRAY_NEW(StatementPeriod), ARRAY_NEW(StatementPeriod) };
    if (!rows)
        return false;
    for (ResultRow row = { rows, 0 }; row.index < rows->row_count; row.index++) {
        const StatementPeriod closed = parse_closed_period(row);

        g_array_append_val(plan->closed_periods, closed);
    }

    PeriodBound start = resolve_bound(plan->closed_periods, session->zone, period.since);
    const PeriodBound end = resolve_bound(plan->closed_periods, session->zone, period.until);
    FOR_EACH_ELEMENT (const StatementPeriod, closed, plan->closed_periods) {
        const PeriodBound closed_end = { closed->period.until, closed->until };

        if (closed->period.since >= end.time)
            break;
        add_part(plan->parts, &start, (PeriodBound){ closed->period.since, closed->from },
                 STATEMENT_OPEN);
        if (start.time == closed->period.since && closed_end.time <= end.time) {
            g_array_append_val(plan->parts, *closed);
            start = closed_end;
        } else {
            add_part(plan->parts, &start, closed_end.time < end.time ? closed_end : end,
                     STATEMENT_RECOMPUTED);
        }
    }
    add_part(plan->parts, &start, end, STATEMENT_OPEN);
    return true;
}

void statement_plan_clear(StatementPlan *plan)
{
    g_clear_pointer(&plan->closed_periods, g_array_unref);
    g_clear_pointer(&plan->parts, g_array_unref);
}

GArray *statement_plan_list_adjusted_periods(const StatementPlan *plan, const StatementPeriod *part)
{
    GArray *periods = ARRAY_NEW(StatementPeriod);
    int64_t since = part->period.since;

    for (unsigned i = plan->closed_periods->len; part->status == STATEMENT_OPEN && i-- > 0;) {
        const StatementPeriod *closed = &g_array_index(plan->closed_periods, StatementPeriod, i);

        if (closed->period.until == since) {
            g_array_prepend_val(periods, *closed);
            since = closed->period.since;
        }
    }
    return periods;
}
