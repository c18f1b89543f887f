#include "query/summary/listing.h"

#include "base/containers.h"
#include "query/live/live_jobs.h"
#include "query/live/merger.h"
#include "query/spec/from_clause.h"
#include "query/summary/job_costs.h"

/* PostgreSQL caches only the first sort key, and deforms both rows to compare any other. So the
 * cluster and the high bits of the id are packed into one leading key. With one cluster,
 * the whole id leads, so that the tasks of an array are no ties. */
static const char leading_sort_key[] =
    "(array_position(ARRAY(SELECT name FROM eff_store.cluster ORDER BY 1), j.cluster)::bigint << 52)"
    " + (j.id_order >> 10), ";
/* Up to this limit, rows are selected by their sort keys before other columns are computed. */
static constexpr int MAX_PRESELECTED_ROWS = 1000;

Projection *listing_new_projection(const QuerySpec *spec)
{
    if (spec->findings)
        return projection_new(columns_list_for_findings());
    return projection_new(spec->steps ? columns_list_for_steps()
                                      : columns_add_all(columns_list_for_jobs(), &cost_columns));
}

/* Rows that are not clipped need no slices, which reduces planning time. */
static TotalsScope get_scope(const QuerySpec *spec)
{
    return period_is_all(spec->period) && !spec->filters.lists[FILTER_ARCH] &&
                   !spec->filters.lists[FILTER_DEPARTMENT]
               ? SCOPE_WHOLE_ROW
               : SCOPE_ROW_SLICE;
}

/* query/live/merger.c sorts the jobs from Slurm by the same keys. */
static void append_order(SqlBuilder *sql, const Projection *projection, const QuerySpec *spec,
                         int limit)
{
    sql_append(sql, " ORDER BY ");
    projection_append_order(sql, projection, query_spec_get_measures(spec), get_scope(spec));
    if (!spec->filters.lists[FILTER_JOBS])
        sql_append(sql, "%s", spec->session->prunings->len > 1 ? leading_sort_key : "j.id_order, ");
    sql_append(sql,
               "j.cluster, j.id_order, j.submit_time, j.run_until, j.elapsed_s, j.state_code%s%s",
               spec->steps ? ", s.id_order, s.component" : "", spec->findings ? ", f.rule" : "");
    if (limit)
        sql_append(sql, " LIMIT %d", limit);
}

static void append_from_and_where(SqlBuilder *sql, const Projection *projection,
                                  const QuerySpec *spec, bool has_rates)
{
    const MeasureSet *measures = query_spec_get_measures(spec);
    const TotalsScope query_scope = get_scope(spec);

    from_clause_append_tables(sql, spec);
    if (has_rates)
        sql_append(sql, " LEFT JOIN costs ON costs.job_key = j.job_key");
    if (query_scope == SCOPE_ROW_SLICE)
        from_clause_append_slices(sql, spec, spec->period,
                                  (SliceOptions){ .clips_to_department = true });
    for (TotalsScope scope = SCOPE_WHOLE_ROW; scope <= query_scope; scope++)
        measures_append_totals(
            sql, measures, projection_get_measure_mask(projection, measures, query_scope, scope),
            scope, spec->findings ? "true" : NULL);
    if (!has_rates && projection_needs_costs(projection))
        pricing_append_costs(sql, NULL);
    from_clause_append_where(sql, spec, spec->period, (SliceOptions){});
    if (spec->live)
        sql_append(sql, " AND j.job_key NOT IN (SELECT unnest(%s))",
                   sql_bind_integer_array(sql, spec->live->replaced_keys));
}

static void append_select(SqlBuilder *sql, const Projection *projection, const QuerySpec *spec,
                          bool has_rates, ResultTable *table)
{
    g_autofree char *warning = query_spec_describe_pruning(spec, spec->period.since);

    if (!spec->filters.lists[FILTER_JOBS])
        result_table_add_warning(table, warning);
    sql_append(sql, "SELECT ");
    projection_append_columns(sql, projection, query_spec_get_measures(spec), get_scope(spec));
    sql_append(sql, ", j.job_key AS record");
    if (spec->live)
        merger_append_sort_columns(sql, projection, spec, get_scope(spec));
    append_from_and_where(sql, projection, spec, has_rates);
}

void listing_append_subquery(SqlBuilder *sql, const Projection *projection, const QuerySpec *spec,
                             ResultTable *table)
{
    append_select(sql, projection, spec, false, table);
}

/* Appends a query for the keys of the first `limit` rows. */
static void append_preselection(SqlBuilder *sql, const Projection *projection,
                                const QuerySpec *spec, bool has_rates, int limit)
{
    sql_append(sql, "SELECT j.job_key");
    append_from_and_where(sql, projection, spec, has_rates);
    append_order(sql, projection, spec, limit);
}

static SqlBuilder *build_query(const Projection *projection, const QuerySpec *spec,
                               const RateSummary *rates, int limit, ResultTable *table)
{
    static const char preselected_condition[] = " AND j.job_key = ANY (ARRAY(TABLE preselected))";
    SqlBuilder *sql = sql_new();
    const bool has_rates = rates->units != 0;
    const bool preselects =
        limit && limit <= MAX_PRESELECTED_ROWS && !spec->filters.lists[FILTER_JOBS];
    const bool prices_preselected_rows =
        has_rates && preselects && !projection_sorts_by_cost(projection);

    if (has_rates) {
        sql_append(sql, "WITH ");
        if (prices_preselected_rows) {
            sql_append(sql, "preselected AS (");
            append_preselection(sql, projection, spec, false, limit);
            sql_append(sql, "), ");
        }
        sql_append(sql, "costs AS MATERIALIZED (");
        job_costs_append_query(sql, spec, rates, projection,
                               prices_preselected_rows ? preselected_condition : "");
        sql_append(sql, ") ");
    }
    append_select(sql, projection, spec, has_rates, table);
    if (prices_preselected_rows) {
        sql_append(sql, "%s", preselected_condition);
    } else if (preselects) {
        sql_append(sql, " AND j.job_key = ANY (ARRAY(");
        append_preselection(sql, projection, spec, has_rates, limit);
        sql_append(sql, "))");
    }
    append_order(sql, projection, spec, limit);
    return sql;
}

ResultTable *listing_fetch(const Projection *projection, const QuerySpec *spec, int limit,
                           GError **error)
{
    g_autoptr(ResultTable) table = projection_new_table(projection);
    g_auto(RateSummary) rates = {};

    if (!rate_summary_read_for_projection(&rates, spec->session, projection, table, error))
        return NULL;

    g_autoptr(SqlBuilder) sql =
        spec->session ? build_query(projection, spec, &rates, limit, table) : NULL;
    result_table_add_hidden_column(table, "record");
    if (spec->session && !spec->live)
        return projection_load_rows(projection, spec->session->conn, sql, -1, table, error);
    return merger_load_rows(projection, spec, &rates, sql, limit, table, error)
               ? g_steal_pointer(&table)
               : NULL;
}

ResultTable *listing_query_fetch(const QuerySpec *spec, const char *columns, const char *sort,
                                 int limit, GError **error)
{
    g_autoptr(Projection) projection = listing_new_projection(spec);

    if (!projection_select_columns(projection, columns, NULL, FORMAT_CSV, error) ||
        !projection_add_sort_keys(projection, sort, error))
        return NULL;
    return listing_fetch(projection, spec, limit, error);
}
