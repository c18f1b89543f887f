#include "query/budgets/budgets.h"

#include "base/containers.h"
#include "base/embed.h"
#include "query/budgets/days_added.h"
#include "query/result_selection.h"
#include "query/result_transform.h"
#include "schema/budget_columns.h"

static const char days_sql[] = {
#embed "budgets_days.sql" suffix(, 0)
};

static const char gauges_sql[] = {
#embed "budgets_gauges.sql" suffix(, 0)
};

static const char selection_sql[] = {
#embed "budgets_selection.sql" suffix(, 0)
};

/* clang-format off */
const Parameter budget_filter_parameters[] = {
    LIST_PARAMETER(QuerySpec, filters.lists[FILTER_ACCOUNT], "account", 'A', "LIST", "Budgets of these accounts"),
    LIST_PARAMETER(QuerySpec, filters.lists[FILTER_DEPARTMENT], "department", 0, "LIST", "Budgets of these accounts, or of any below them in the tree"),
    LIST_PARAMETER(QuerySpec, filters.lists[FILTER_CLUSTER], "cluster", 'M', "LIST", "Budgets that cover any of these clusters"),
    {},
};

const Parameter budget_output_parameters[] = {
    TEXT_PARAMETER(QuerySpec, columns, "format", 'o', "LIST", "These columns; +COLUMN adds, all shows all, help explains"),
    TEXT_PARAMETER(QuerySpec, sort, "sort", 0, "LIST", "Order by these columns; -COLUMN puts the largest first"),
    COUNT_PARAMETER(QuerySpec, top, "top", 0, "N", "Only the first N rows"),
    {},
};

static const struct {
    const char *code, *explanation;
} incompleteness_reasons[] = {
    { "restricted", "The budget covers an account whose jobs you may not see, so its use is unknown." },
    { "mixed-currencies", "The budget covers clusters with different currencies, so its use is unknown. Give each cluster a budget." },
    { "unknown-account", "The account is in no loaded account tree, and has no jobs in the budget's period. Check its name, or load the tree." },
    { "unknown-cluster", "The warehouse has no cluster of that name, so the budget's use is unknown." },
    { "unknown-hours", "Some jobs' hours are unknown in the budget's unit, so its use may be too low." },
    { "unpriced", "Some hours have no rate, so the budget's use may be too low. See `sreport-eff rates`." },
    { "hidden-jobs", "Slurm's PrivateData hid jobs from the load, so the budget's use may be too low. See `sreport-eff doctor`." },
    { "unloaded-days", "The jobs of some days of the budget are not loaded, so its use may be too low. See `sreport-eff db loads`." },
};
/* clang-format on */

void budgets_set_default_period(QuerySpec *spec)
{
    spec->period_options.all |= !period_options_have_bounds(&spec->period_options);
}

bool budgets_are_readable(const Session *session)
{
    return !session->access_scope.user || *session->access_scope.accounts;
}

Projection *budgets_new_projection(BudgetListing listing)
{
    return projection_new(listing == BUDGET_LISTING_BALANCES
                              ? columns_list_for_budgets_with_advice()
                              : columns_list_for_budget_entries());
}

static void bind_filter(SqlBuilder *sql, const QuerySpec *spec, FilterId filter)
{
    const char *const *values = (const char *const *)spec->filters.lists[filter];

    sql_bind_text_array(sql, values ? values : (const char *const[]){ NULL });
}

/* Returns a statement that starts with the CTE `selection`, or NULL if the role sees no budgets. */
static SqlBuilder *begin_statement(const QuerySpec *spec, GError **error)
{
    const Session *session = spec->session;
    const Period period = spec->period;

    if (!budgets_are_readable(session))
        return fail_null(error, ERROR_PERMISSION_DENIED,
                         "only coordinators and analysts may see budgets, and role %s is neither",
                         session->access_scope.user);

    SqlBuilder *sql = sql_new();
    sql_append(sql, "%s", selection_sql);
    bind_filter(sql, spec, FILTER_ACCOUNT);
    bind_filter(sql, spec, FILTER_DEPARTMENT);
    bind_filter(sql, spec, FILTER_CLUSTER);
    sql_bind_integer(sql,
                     period_is_all(period) ? UNKNOWN : day_from_time(session->zone, period.since));
    sql_bind_integer(sql, period.until > MAX_TIME
                              ? UNKNOWN
                              : day_from_time(session->zone, period.until - 1) + 1);
    return sql;
}

const char *budget_explain_incompleteness(ResultRow balance)
{
    for (size_t i = 0; i < G_N_ELEMENTS(incompleteness_reasons); i++)
        if (result_row_has_value(balance, "incomplete", incompleteness_reasons[i].code))
            return incompleteness_reasons[i].explanation;
    return NULL;
}

static void add_incompleteness_warnings(ResultTable *table)
{
    for (ResultRow row = { table, 0 }; row.index < table->row_count; row.index++) {
        const char *code = result_row_get_text(row, "incomplete");
        g_autofree char *warning =
            code ? g_strdup_printf("Incomplete (%s): %s", code, budget_explain_incompleteness(row))
                 : NULL;

        result_table_add_warning(table, warning);
    }
}

/* A column has one ColumnUnit, so if any row is of money, the hours get two decimals too. */
static void set_money_columns(ResultTable *table)
{
    if (result_table_find_row(table, "unit", "money") == table->row_count)
        return;
    FOR_EACH_ELEMENT (OutputColumn, column, table->columns)
        if (column->unit == UNIT_AMOUNT)
            column->unit = UNIT_MONEY;
}

/* Returns all columns of `listing` in the default order. Those of advice are NULL. */
static ResultTable *fetch_rows(const QuerySpec *spec, BudgetListing listing, GError **error)
{
    const bool is_balance = listing == BUDGET_LISTING_BALANCES;
    g_autoptr(Projection) projection = budgets_new_projection(listing);
    g_autoptr(SqlBuilder) sql = begin_statement(spec, error);

    if (!sql || !projection_select_columns(projection, NULL, NULL, FORMAT_CSV, error))
        return NULL;
    sql_append(sql, "SELECT ");
    projection_append_columns(sql, projection, NULL, SCOPE_SUMS);
    sql_append(sql,
               " FROM selection s, %s ORDER BY j.account, j.cluster NULLS FIRST, j.unit,"
               " j.valid_until, j.valid_from NULLS FIRST%s",
               is_balance ? "LATERAL (SELECT *, NULL AS daily_saving, NULL AS days_added"
                            " FROM eff_store.compute_budgets(s.entry_ids, s.end_day)) j"
                          : "eff.budget_entries j WHERE entry_id = ANY (s.entry_ids)",
               is_balance ? "" : ", entry_id");

    g_autoptr(ResultTable) empty_table = projection_new_table(projection);
    ResultTable *table =
        projection_load_rows(projection, spec->session->conn, sql, -1, empty_table, error);
    if (!table)
        return NULL;
    set_money_columns(table);
    if (is_balance)
        add_incompleteness_warnings(table);
    return table;
}

/* Whether `list`, a value of --format or --sort or NULL, names a column of advice. */
static bool has_advice_column(const char *list)
{
    g_autofree char *names = g_ascii_strdown(list ?: "", -1);

    return strstr(names, "days_added") || strstr(names, "daily_saving");
}

/* Fills the columns of advice of `balances` if `spec` selects them. */
static bool fill_selected_advice(const QuerySpec *spec, ResultTable *balances, GError **error)
{
    const bool has_default_columns =
        !spec->columns || *spec->columns == '+' || strstr(spec->columns, "all");

    if (has_advice_column(spec->columns))
        return days_added_fill_table(spec, balances, error);
    return !has_default_columns || days_added_fill_short_table(spec, balances, error);
}

ResultTable *budgets_fetch(const QuerySpec *spec, BudgetListing listing, OutputFormat format,
                           GError **error)
{
    const bool is_balance = listing == BUDGET_LISTING_BALANCES;
    const bool sorts_by_advice = is_balance && has_advice_column(spec->sort);
    g_autoptr(ResultTable) rows = fetch_rows(spec, listing, error);

    if (!rows || (sorts_by_advice && !days_added_fill_table(spec, rows, error)))
        return NULL;

    g_autoptr(ResultTable) sorted_rows = result_table_sort_by_names(rows, spec->sort, error);
    if (!sorted_rows)
        return NULL;

    g_autoptr(ResultTable) top_rows = result_table_sort(sorted_rows, NULL, 0, spec->top);
    if (is_balance && !sorts_by_advice && !fill_selected_advice(spec, top_rows, error))
        return NULL;
    return result_table_select(top_rows, spec->columns, NULL,
                               is_balance && format == FORMAT_TABLE ? DEFAULT_BUDGET_COLUMNS : NULL,
                               error);
}

ResultTable *budgets_fetch_balances(const QuerySpec *spec, GError **error)
{
    return fetch_rows(spec, BUDGET_LISTING_BALANCES, error);
}

QuerySpec budgets_make_current_spec(const QuerySpec *spec)
{
    QuerySpec current = *spec;

    current.period = (Period){ g_get_real_time() / G_USEC_PER_SEC, ALL_TIME.until };
    return current;
}

/* Returns the rows of `query`, which follows the CTE of begin_statement(). */
static ResultTable *fetch_for_selection(const QuerySpec *spec, const char *query, GError **error)
{
    g_autoptr(SqlBuilder) sql = begin_statement(spec, error);

    if (!sql)
        return NULL;
    sql_append(sql, "%s", query);
    return result_table_fetch(spec->session->conn, sql, error);
}

ResultTable *budgets_fetch_gauges(const QuerySpec *spec, GError **error)
{
    const QuerySpec current = budgets_make_current_spec(spec);

    return fetch_for_selection(&current, gauges_sql, error);
}

ResultTable *budgets_fetch_days(const QuerySpec *spec, GError **error)
{
    return fetch_for_selection(spec, days_sql, error);
}

bool budget_rows_have_same_budget(ResultRow first, ResultRow second)
{
    static const char *const keys[] = { "account", "cluster", "unit", "valid_until" };

    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (!result_row_has_value(first, keys[i], result_row_get_text(second, keys[i])))
            return false;
    return true;
}
