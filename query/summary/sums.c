#include "query/summary/sums.h"

#include "base/containers.h"
#include "query/spec/account_tree.h"
#include "query/summary/branches.h"

static const Dimension *get_dimension(const SumsQuery *query, unsigned index)
{
    return query->dimensions->pdata[index];
}

static bool has_dimension(const SumsQuery *query, const char *name)
{
    return g_ptr_array_find((GPtrArray *)query->dimensions, dimension_find(name), NULL);
}

static Grain get_finest_grain(const SumsQuery *query)
{
    Grain grain = GRAIN_ANY;

    for (unsigned i = 0; i < query->dimensions->len; i++)
        grain = MAX(grain, get_dimension(query, i)->grain);
    return grain;
}

bool sums_add_tree_changes(const SumsQuery *query, GError **error)
{
    return account_tree_add_change_times(query->spec, has_dimension(query, "department"),
                                         query->change_times, error);
}

void sums_append_keys(SqlBuilder *sql, const SumsQuery *query, unsigned dimension_mask)
{
    for (unsigned i = 0; i < query->dimensions->len; i++)
        sql_append(sql, dimension_mask >> i & 1 ? "%s\"%s\"" : "%sNULL AS \"%s\"", i ? ", " : "",
                   get_dimension(query, i)->column.name);
}

void sums_append_aggregates(SqlBuilder *sql, const SumsQuery *query, const char *filter)
{
    for (size_t i = 0; i < query->measures->count; i++)
        if (query->measure_mask >> i & 1)
            sql_append(sql, ", sum(\"%1$s\")%2$s AS \"%1$s\"", query->measures->items[i].name,
                       filter);
}

void sums_append_measures(SqlBuilder *sql, const SumsQuery *query)
{
    for (size_t i = 0; i < query->measures->count; i++)
        if (query->measure_mask >> i & 1)
            sql_append(sql, ", \"%s\"", query->measures->items[i].name);
}

void sums_append_grouping(SqlBuilder *sql, const SumsQuery *query)
{
    for (unsigned i = 0; i < query->dimensions->len; i++)
        sql_append(sql, i ? ", %u" : " GROUP BY %u", i + 1);
}

static void append_key_expressions(SqlBuilder *sql, const SumsQuery *query, bool is_rollup)
{
    for (unsigned i = 0; i < query->dimensions->len; i++) {
        const Dimension *dimension = get_dimension(query, i);
        /* A rollup stores either the key itself or the column that the key is computed from. */
        const bool is_stored =
            is_rollup && g_strcmp0(dimension->rollup_key, dimension->column.name) == 0;

        sql_append(sql, "%s%s%s AS \"%s\"", i ? ", " : "", is_stored ? "j." : "",
                   is_stored ? dimension->rollup_key : dimension->key, dimension->column.name);
    }
}

static void append_jobs_branch(SqlBuilder *sql, const SumsQuery *query, const Branch *branch)
{
    const SliceOptions slicing = {
        .by_day = query->matches_rollups || get_finest_grain(query) != GRAIN_ANY,
        .by_arch = query->matches_rollups || query->spec->filters.lists[FILTER_ARCH] ||
                   has_dimension(query, "arch"),
    };

    sums_append_keys(sql, query, UINT_MAX);
    for (size_t i = 0; i < query->measures->count; i++) {
        const uint64_t bit = query->measure_mask & UINT64_C(1) << i;

        if (bit && branch->is_unfinished_runs &&
            query->measures->items[i].proration != PRORATE_ONCE)
            sql_append(sql, ", NULL::float8 AS \"%s\"", query->measures->items[i].name);
        else
            measures_append_sums(sql, query->measures, bit);
    }
    sql_append(sql, " FROM (SELECT ");
    append_key_expressions(sql, query, false);
    measures_append_sum_inputs(sql, query->measures, query->measure_mask);
    branch_append_job_rows(sql, branch, query->spec, slicing);
    /* OFFSET computes each share once for each slice, not once for each measure. An unquoted 0 is
     * not yet a constant when the planner checks it, and would rule out a parallel plan. */
    sql_append(sql, " OFFSET '0') slices");
    sums_append_grouping(sql, query);
}

static RollupChoice find_rollups(const SumsQuery *query, const GPtrArray *columns,
                                 unsigned retention_mask)
{
    const Grain finest_grain = get_finest_grain(query);
    const Rollup *for_years =
        rollup_find_smallest(query->measures, columns, GRAIN_YEAR, retention_mask);

    return (RollupChoice){
        .for_days = rollup_find_smallest(query->measures, columns, GRAIN_DAY, retention_mask),
        .for_months = finest_grain == GRAIN_DAY ? NULL
                                                : rollup_find_smallest(query->measures, columns,
                                                                       GRAIN_MONTH, retention_mask),
        .for_years = finest_grain <= GRAIN_YEAR && for_years && for_years->grain == GRAIN_YEAR
                         ? for_years
                         : NULL,
    };
}

static RollupChoice choose_rollups(const SumsQuery *query)
{
    g_autoptr(GPtrArray) columns = g_ptr_array_new();

    if (!filters_add_rollup_columns(&query->spec->filters, columns))
        return (RollupChoice){};
    for (unsigned i = 0; i < query->dimensions->len; i++) {
        const Dimension *dimension = get_dimension(query, i);

        if (dimension->rollup_key)
            g_ptr_array_add(columns, (void *)dimension->rollup_key);
        else if (dimension->grain == GRAIN_ANY)
            return (RollupChoice){};
    }
    if (query->spec->period.since >= query_spec_get_pruned_time(query->spec))
        return find_rollups(query, columns, ROLLUP_RETAINED | ROLLUP_PRUNABLE);

    /* The retained rollups lack the GPU type in months that were pruned before they had that key.
     */
    const RollupChoice retained = find_rollups(query, columns, ROLLUP_RETAINED);
    return retained.for_days && !has_dimension(query, "gpu_type")
               ? retained
               : find_rollups(query, columns, ROLLUP_PRUNABLE);
}

static void append_rollup_branch(SqlBuilder *sql, const SumsQuery *query, const Branch *branch)
{
    append_key_expressions(sql, query, true);
    sums_append_measures(sql, query);
    branch_append_rollup_rows(sql, branch, query->spec);
}

void sums_append_query(SqlBuilder *sql, const SumsQuery *query)
{
    g_autoptr(ResultTable) warnings =
        query->warnings ? result_table_ref(query->warnings) : result_table_new(NULL, 0);
    g_autoptr(GArray) branches =
        branches_plan(query->spec, choose_rollups(query), query->change_times, warnings);
    const Branch *first = &g_array_index(branches, Branch, 0);

    sql_append(sql, "SELECT ");
    if (branches->len == 1 && !first->rollup) {
        append_jobs_branch(sql, query, first);
        return;
    }
    sums_append_keys(sql, query, UINT_MAX);
    sums_append_aggregates(sql, query, "");
    FOR_EACH_ELEMENT (const Branch, branch, branches) {
        sql_append(sql, branch == first ? " FROM (SELECT " : " UNION ALL SELECT ");
        (branch->rollup ? append_rollup_branch : append_jobs_branch)(sql, query, branch);
    }
    sql_append(sql, ") AS parts");
    sums_append_grouping(sql, query);
}
