#include "query/billing/statement_close.h"

#include "base/containers.h"
#include "base/embed.h"
#include "query/billing/statement_lines.h"

#include <inttypes.h>

static const char insert_period_sql[] = {
#embed "statement_close_period.sql" suffix(, 0)
};
static const char totals_sql[] = {
#embed "statement_close_totals.sql" suffix(, 0)
};

typedef struct {
    PGconn *conn;
    const StatementPeriod *part;
} LineWriter;

static bool is_date(const FormatBuffer *bound)
{
    return strlen(bound->text) == strlen("2026-03-01");
}

static bool check_period(const QuerySpec *spec, const StatementPlan *plan, bool *was_closed,
                         GError **error)
{
    g_autofree char *period = period_describe(spec->period, spec->session->zone);
    const StatementPeriod *first_part = (const StatementPeriod *)plan->parts->data;

    *was_closed = true;
    FOR_EACH_ELEMENT (const StatementPeriod, part, plan->parts)
        *was_closed &= part->status != STATEMENT_OPEN;
    if (*was_closed)
        return true;
    if (period_is_all(spec->period))
        return fail_usage(error, "cannot close %s: the period needs a start", period);
    if (plan->parts->len > 1)
        return fail(error,
                    "cannot close %s: a part of it is closed; `sreport-eff statement periods` "
                    "lists the closed periods",
                    period);
    if (first_part->period.until > g_get_real_time() / G_USEC_PER_SEC)
        return fail(error, "cannot close %s: the period has not ended", period);
    return (is_date(&first_part->from) && is_date(&first_part->until)) ||
           fail_usage(error, "cannot close %s: --since and --until must be midnights", period);
}

/* A LineQueryHandler. */
static bool insert_lines(SqlBuilder *sql, const StatementPeriod *usage_period, void *context,
                         GError **error)
{
    const LineWriter *writer = context;

    sql_append(sql,
               " INSERT INTO eff_store.statement_line SELECT %" PRId64 ", %" PRId64
               ", cluster, * FROM line",
               writer->part->period.since, usage_period->period.since);
    return db_run_statement(writer->conn, sql, error);
}

static bool insert_period(PGconn *conn, const StatementPeriod *part, GError **error)
{
    g_autoptr(SqlBuilder) sql = sql_new();

    sql_append(sql, "%s", insert_period_sql);
    sql_bind_integer(sql, part->period.since);
    sql_bind_integer(sql, part->period.until);
    sql_bind_text(sql, part->from.text);
    sql_bind_text(sql, part->until.text);
    return db_run_statement(conn, sql, error);
}

static void add_warnings(ResultTable *totals, const Session *session, const StatementPlan *plan,
                         const StatementPeriod *part)
{
    const StatementPeriod *previous = NULL;

    FOR_EACH_ELEMENT (const StatementPeriod, closed, plan->closed_periods)
        if (closed->period.until <= part->period.since)
            previous = closed;
    if (previous && previous->period.until < part->period.since)
        g_ptr_array_add(totals->warnings,
                        g_strdup_printf("The period from %s until %s is still open, and has the "
                                        "adjustments of the periods before it.",
                                        previous->until.text, part->from.text));
    if (is_known(session->last_time) && session->last_time < part->period.until)
        g_ptr_array_add(totals->warnings,
                        g_strdup_printf("The loaded jobs end at %s. Any that are loaded later "
                                        "become adjustments.",
                                        format_time(session->zone, session->last_time).text));
    if (result_table_sum_column(totals, "missing_count") > 0)
        result_table_add_warning(totals, "Some lines are unpriced or have an unknown quantity. "
                                         "They are charged as adjustments once that changes.");
}

ResultTable *statement_close_period(const QuerySpec *spec, bool *was_closed, GError **error)
{
    Session *session = spec->session;
    g_auto(StatementPlan) plan = {};
    g_autoptr(ResultTable) warnings = result_table_new(NULL, 0);
    g_autoptr(SqlBuilder) totals_query = sql_new();

    if (!statement_plan_init(&plan, session, spec->period, error) ||
        !check_period(spec, &plan, was_closed, error))
        return NULL;
    if (*was_closed)
        return g_steal_pointer(&warnings);

    LineWriter writer = { session->conn, (const StatementPeriod *)plan.parts->data };
    const LineQueryRequest request = {
        spec, &plan, true, warnings, insert_lines, &writer, .is_closing = true
    };
    sql_append(totals_query, "%s", totals_sql);
    sql_bind_integer(totals_query, writer.part->period.since);
    /* The planner overestimates the number of lines a thousandfold, and would sort the jobs twice.
     */
    if (!db_run_text(session->conn, error, "SET LOCAL enable_sort = off", NULL) ||
        !insert_period(session->conn, writer.part, error) ||
        !statement_lines_build_queries(&request, writer.part, error))
        return NULL;

    g_autoptr(ResultTable) totals = result_table_fetch(session->conn, totals_query, error);
    if (!totals || !session_commit_edit(session, error))
        return NULL;
    for (unsigned i = 0; i < warnings->warnings->len; i++)
        result_table_add_warning(totals, warnings->warnings->pdata[i]);
    add_warnings(totals, session, &plan, writer.part);
    return g_steal_pointer(&totals);
}
