#include "query/billing/charges.h"

#include "base/containers.h"
#include "base/embed.h"
#include "query/summary/pricing.h"

static const char charge_columns_sql[] = {
#embed "charges_columns.sql" suffix(, 0)
};

static void append_statement(SqlBuilder *sql, const RateSummary *rates, const SumsQuery *query)
{
    sql_append(sql, "SELECT ");
    for (unsigned i = 0; i < query->dimensions->len; i++) {
        const ColumnDefinition *column = &((const Dimension *)query->dimensions->pdata[i])->column;

        column_append_sql(sql, column, &job_measures, SCOPE_SUMS);
        sql_append(sql, " AS \"%s\", ", column->name);
    }
    sql_append(sql, "%s FROM ", charge_columns_sql);
    pricing_append_charges(sql, rates, query);
    sql_append(sql, " WHERE quantity_us IS DISTINCT FROM 0");
    sums_append_grouping(sql, query);
    sql_append(sql,
               ", unit, rate_valid_from, rate_cluster, rate_partition, rate_qos, rate_gpu_type,"
               " price, currency, waiver, j.quantity_us IS NULL");
}

/* Appends to `change_times` each bound of the period of `spec` that is one of a closed period.
 * After a change of time zone it is inside a day, and pruning has kept the sums on both sides of
 * it. */
static bool add_closed_bounds(const QuerySpec *spec, GArray *change_times, GError **error)
{
    if (spec->period.since >= spec->session->pruned_time)
        return true;

    g_autoptr(SqlBuilder) sql = sql_new();
    sql_append(sql,
               "SELECT time FROM eff_store.statement_period, unnest(ARRAY[since_time, until_time])"
               " AS time WHERE time IN ($1::bigint, $2::bigint)");
    sql_bind_integer(sql, spec->period.since);
    sql_bind_integer(sql, spec->period.until);

    g_autoptr(PGresult) times = db_run_query(spec->session->conn, sql, error);
    for (int row = 0; times && row < PQntuples(times); row++)
        g_array_append_vals(change_times, &(int64_t){ db_get_integer(times, row, 0) }, 1);
    return times != NULL;
}

bool charges_append_query(SqlBuilder *sql, const QuerySpec *spec, const char *by,
                          ResultTable *warnings, GError **error)
{
    g_autoptr(GPtrArray) dimensions = dimensions_parse(by, false, error);
    g_autoptr(GArray) change_times = ARRAY_NEW(int64_t);
    g_auto(RateSummary) rates = {};
    const SumsQuery query = { spec, dimensions, &job_measures, .change_times = change_times,
                              .warnings = warnings };

    if (!dimensions || !sums_add_tree_changes(&query, error) ||
        !add_closed_bounds(spec, change_times, error) ||
        !rate_summary_read(&rates, spec->session, error))
        return false;
    append_statement(sql, &rates, &query);
    return true;
}
