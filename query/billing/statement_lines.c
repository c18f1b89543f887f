#include "query/billing/statement_lines.h"

#include "base/containers.h"
#include "base/embed.h"
#include "query/billing/charges.h"
#include "query/billing/statement_digest.h"

#include <inttypes.h>

static const char lines_sql[] = {
#embed "statement_lines.sql" suffix(, 0)
};
static const char job_charges_sql[] = {
#embed "statement_job_charges.sql" suffix(, 0)
};
static const char change_times_sql[] = {
#embed "statement_change_times.sql" suffix(, 0)
};
static const char job_changes_sql[] = {
#embed "statement_job_changes.sql" suffix(, 0)
};

#define LINE_DIMENSIONS "cluster,account,user"
/* The columns of `charge` in statement_lines.sql. */
#define CHARGE_COLUMNS                                                                              \
    "c.cluster, lineage, c.account, username, unit, nullif(rate_partition, '') AS rate_partition,"  \
    " nullif(rate_qos, '') AS rate_qos, nullif(rate_gpu_type, '') AS rate_gpu_type, price, waiver," \
    " rate_valid_from, quantity_us, quantity, quantity_unmeasured, amount_wasted, amount_unmeasured"
#define LINEAGE_JOIN                                                                               \
    " c LEFT JOIN eff_store.account a ON (a.cluster, a.account) = (c.cluster, c.account)"

static const char *bind_filter(SqlBuilder *sql, const QuerySpec *spec, FilterId id)
{
    return sql_bind_text_array(sql, (const char *const *)spec->filters.lists[id]);
}

/* Appends the filters by account and user. */
static void append_key_filters(SqlBuilder *sql, const QuerySpec *spec)
{
    static const struct {
        FilterId id;
        const char *column;
    } filters[] = { { FILTER_ACCOUNT, "account" }, { FILTER_USER, "username" } };

    for (size_t i = 0; i < G_N_ELEMENTS(filters); i++)
        if (spec->filters.lists[filters[i].id])
            sql_append(sql, " AND %s = ANY (%s)", filters[i].column,
                       bind_filter(sql, spec, filters[i].id));
}

void statement_lines_append_filters(SqlBuilder *sql, const QuerySpec *spec,
                                    bool matches_former_names)
{
    append_key_filters(sql, spec);
    if (spec->filters.lists[FILTER_DEPARTMENT])
        sql_append(sql, " AND (lineage || account) && %s",
                   bind_filter(sql, spec, FILTER_DEPARTMENT));
    if (spec->filters.lists[FILTER_CLUSTER])
        sql_append(sql, " AND ARRAY[cluster%s] && %s", matches_former_names ? ", cluster_name" : "",
                   bind_filter(sql, spec, FILTER_CLUSTER));
}

/* Returns the accounts of `spec` whose lineage changes within its period. */
static GStrv list_moved_accounts(const QuerySpec *spec, GError **error)
{
    g_autoptr(SqlBuilder) sql = sql_new();
    char *const *accounts = spec->filters.lists[FILTER_ACCOUNT];

    sql_append(sql,
               "SELECT DISTINCT account FROM eff_store.account, int8range(%" PRId64 ", %" PRId64
               ") AS period WHERE during && period AND NOT during @> period",
               spec->period.since, spec->period.until);
    if (accounts)
        sql_append(sql, " AND account = ANY (%s)",
                   sql_bind_text_array(sql, (const char *const *)accounts));

    g_autoptr(PGresult) rows = db_run_query(spec->session->conn, sql, error);
    return rows ? db_copy_column(rows, 0) : NULL;
}

/* Appends a SELECT statement for the charges of `spec` with the lineage of their time. Only the
 * accounts that moved are read by day. */
static bool append_charges(SqlBuilder *sql, const QuerySpec *spec, ResultTable *warnings,
                           GError **error)
{
    g_auto(GStrv) moved_accounts = list_moved_accounts(spec, error);
    QuerySpec moved_spec = *spec;

    sql_append(sql, "SELECT " CHARGE_COLUMNS " FROM (");
    if (!moved_accounts || !charges_append_query(sql, spec, LINE_DIMENSIONS, warnings, error))
        return false;
    sql_append(sql, ")" LINEAGE_JOIN " AND during @> %" PRId64 "::bigint", spec->period.since);
    if (!*moved_accounts)
        return true;
    moved_spec.filters.lists[FILTER_ACCOUNT] = moved_accounts;
    sql_append(
        sql, " WHERE (c.account = ANY (%s)) IS NOT TRUE UNION ALL SELECT " CHARGE_COLUMNS " FROM (",
        bind_filter(sql, &moved_spec, FILTER_ACCOUNT));
    if (!charges_append_query(sql, &moved_spec, LINE_DIMENSIONS ",day", warnings, error))
        return false;
    sql_append(sql, ")" LINEAGE_JOIN " AND days @> coalesce(day::date, 'epoch')");
    return true;
}

/* Appends the definition of job_charge. It may have jobs that belong to no line of `spec`. */
static bool append_job_charges(SqlBuilder *sql, const QuerySpec *spec, bool is_closed,
                               GError **error)
{
    g_autoptr(SqlBuilder) bounds_query = sql_new();

    sql_append(bounds_query, "%s", change_times_sql);
    sql_bind_integer(bounds_query, spec->period.since);
    sql_bind_integer(bounds_query, spec->period.until);

    g_autoptr(PGresult) bounds = db_run_query(spec->session->conn, bounds_query, error);
    if (!bounds)
        return false;
    /* A literal, so that the planner can estimate the range of jobs. */
    sql_append(sql, "job_slice AS (SELECT * FROM eff_store.list_job_slices('%s') WHERE true",
               db_get_text(bounds, 0, 0));
    append_key_filters(sql, spec);
    sql_append(sql, "), %s AS (%s)", is_closed ? "current_job_charge" : "job_charge",
               job_charges_sql);
    if (is_closed)
        sql_append(sql, ", job_charge AS (%s)", job_changes_sql);
    return true;
}

/* Appends the WITH list for the period of `spec`. If `is_closed`, the lines are adjustments. */
static bool append_line_query(SqlBuilder *sql, const QuerySpec *spec, bool is_closed,
                              bool with_jobs, ResultTable *warnings, GError **error)
{
    const bool is_pruned = spec->period.since < spec->session->pruned_time;

    sql_append(sql,
               "WITH usage_period (since_time, until_time, is_closed) AS (VALUES (%1$" PRId64
               "::bigint, %3$" PRId64 "::bigint, %2$s)),"
               " booked AS NOT MATERIALIZED (SELECT * FROM eff_store.statement_line"
               " WHERE %2$s AND usage_since_time = %1$" PRId64,
               spec->period.since, is_closed ? "true" : "false", spec->period.until);
    statement_lines_append_filters(sql, spec, false);
    sql_append(sql, "), charge AS (");
    if (!append_charges(sql, spec, warnings, error))
        return false;
    sql_append(sql, "), ");
    if (with_jobs && is_pruned && warnings)
        result_table_add_warning(
            warnings, "The period starts before jobs were pruned, so its lines have no job ids.");
    if (!with_jobs || is_pruned)
        sql_append(
            sql,
            "job_charge AS (SELECT *, false AS is_unknown, NULL AS job_id FROM booked WHERE false)");
    else if (!append_job_charges(sql, spec, is_closed, error))
        return false;
    sql_append(sql, ", %s", lines_sql);
    return true;
}

/* Completes and runs the WITH list `sql`. Sets `has_lines`, and `users` to the users of the lines,
 * or NULL if a line has no user. */
static bool list_adjusted_users(PGconn *conn, SqlBuilder *sql, bool *has_lines, GStrv *users,
                                GError **error)
{
    sql_append(sql, " SELECT DISTINCT username FROM line ORDER BY 1 NULLS FIRST");

    g_autoptr(PGresult) rows = db_run_query(conn, sql, error);
    *has_lines = rows && PQntuples(rows) > 0;
    *users = *has_lines && db_get_text(rows, 0, 0) ? db_copy_column(rows, 0) : NULL;
    return rows != NULL;
}

static bool build_adjustment_query(const LineQueryRequest *request, const StatementPeriod *closed,
                                   GError **error)
{
    QuerySpec spec = *request->spec;
    g_autoptr(SqlBuilder) sql = sql_new();

    spec.period = closed->period;
    if (!append_line_query(sql, &spec, true, false, request->warnings, error))
        return false;
    if (!request->with_jobs)
        return request->handle_query(sql, closed, request->context, error);

    /* Most closed periods have no adjustment, and reading their jobs is the slow part. */
    g_auto(GStrv) users = NULL;
    g_autoptr(SqlBuilder) sql_with_jobs = sql_new();
    bool has_lines;
    if (!list_adjusted_users(spec.session->conn, sql, &has_lines, &users, error))
        return false;
    if (users)
        spec.filters.lists[FILTER_USER] = users;
    return !has_lines || (append_line_query(sql_with_jobs, &spec, true, true, NULL, error) &&
                          request->handle_query(sql_with_jobs, closed, request->context, error));
}

bool statement_lines_build_queries(const LineQueryRequest *request, const StatementPeriod *part,
                                   GError **error)
{
    QuerySpec spec = *request->spec;
    g_autoptr(SqlBuilder) sql = sql_new();
    g_autoptr(GArray) adjusted_periods = statement_plan_list_adjusted_periods(request->plan, part);
    bool is_unchanged;

    spec.period = part->period;
    if (!append_line_query(sql, &spec, false, request->with_jobs, request->warnings, error) ||
        !request->handle_query(sql, part, request->context, error))
        return false;
    FOR_EACH_ELEMENT (const StatementPeriod, closed, adjusted_periods)
        if (!statement_digest_compare(spec.session, closed->period, request->is_closing,
                                      &is_unchanged, error) ||
            (!is_unchanged && !build_adjustment_query(request, closed, error)))
            return false;
    return !request->is_closing ||
           statement_digest_compare(spec.session, part->period, true, &is_unchanged, error);
}
