#include "query/budgets/days_added.h"

#include "base/embed.h"
#include "query/advice/advice.h"

#include <inttypes.h>

static const char days_added_sql[] = {
#embed "days_added.sql" suffix(, 0)
};

static constexpr int MAX_ADVISED_BUDGETS = 20;

/* The budget of `root` covers all jobs, also those that are in no account tree. */
static bool is_site_budget(ResultRow balance)
{
    return result_row_has_value(balance, "account", "root");
}

/* Returns the start of the date in `column` of `balance`. */
static int64_t get_start_time(const Session *session, ResultRow balance, const char *column)
{
    char *end;
    const int64_t year = g_ascii_strtoll(result_row_get_text(balance, column), &end, 10);
    const int64_t month = g_ascii_strtoll(end + 1, &end, 10);

    return day_get_start_time(session->zone,
                              day_from_date(year, month, g_ascii_strtoll(end + 1, NULL, 10)));
}

static AdviceList *fetch_advice(const QuerySpec *spec, ResultRow balance, Period period,
                                GError **error)
{
    char *accounts[] = { (char *)result_row_get_text(balance, "account"), NULL };
    char *clusters[] = { (char *)result_row_get_text(balance, "cluster"), NULL };
    const QuerySpec advice_spec = {
        .filters.lists = { [FILTER_DEPARTMENT] = is_site_budget(balance) ? NULL : accounts,
                           [FILTER_CLUSTER] = *clusters ? clusters : NULL },
        .connection_options = spec->connection_options,
        .session = spec->session,
        .period = period,
    };

    return advice_fetch(&advice_spec, false, error);
}

/* Returns the savings of `list` as the JSON array that days_added.sql reads. The caller frees it.
 */
static char *format_savings(const AdviceList *list)
{
    GString *json = g_string_new("[");

    for (unsigned i = 0; i < list->entries->len; i++) {
        const Advice *advice = list->entries->pdata[i];
        const double hours[] = { advice->savings.cpu_hours, advice->savings.gpu_hours,
                                 advice->savings.node_hours, advice->savings.mem_gib_hours };
        char number[G_ASCII_DTOSTR_BUF_SIZE];

        if (!advice->options)
            continue;
        g_string_append_printf(json, "%s[%" PRId64, json->len > 1 ? "," : "", advice->last_job_key);
        for (size_t unit = 0; unit < G_N_ELEMENTS(hours); unit++)
            g_string_append_printf(json, ",%s", g_ascii_dtostr(number, sizeof number, hours[unit]));
        g_string_append_c(json, ']');
    }
    return g_string_free(g_string_append_c(json, ']'), false);
}

/* Returns one row with daily_saving and days_added. */
static ResultTable *fetch_days_added(const QuerySpec *spec, ResultRow balance,
                                     const AdviceList *advice, GError **error)
{
    static const char *const bound_columns[] = { "account",     "cluster",     "unit",
                                                 "valid_until", "remaining",   "daily_use",
                                                 "data_time",   "recent_from", "recent_until" };
    g_autofree char *savings = format_savings(advice);
    g_autoptr(SqlBuilder) sql = sql_new();

    sql_append(sql, "%s", days_added_sql);
    for (size_t i = 0; i < G_N_ELEMENTS(bound_columns); i++)
        sql_bind_text(sql, result_row_get_text(balance, bound_columns[i]));
    sql_bind_integer(sql, spec->period.until > MAX_TIME ? UNKNOWN : spec->period.until - 1);
    sql_bind_text(sql, savings);
    return result_table_fetch(spec->session->conn, sql, error);
}

bool days_added_fill_row(const QuerySpec *spec, ResultTable *balances, int row, GError **error)
{
    const ResultRow balance = { balances, row };

    if (!result_row_get_text(balance, "exhaustion_date")) {
        if (result_row_has_value(balance, "state", "active") &&
            result_row_get_text(balance, "daily_use"))
            result_table_set_text(balances, row, "days_added", "0");
        return true;
    }

    const Period period = { get_start_time(spec->session, balance, "recent_from"),
                            get_start_time(spec->session, balance, "recent_until") };
    if (period.since < spec->session->pruned_time)
        return true;

    g_autoptr(AdviceList) advice = fetch_advice(spec, balance, period, error);
    g_autoptr(ResultTable) result = advice ? fetch_days_added(spec, balance, advice, error) : NULL;
    for (int i = 0; result && i < result->visible_column_count; i++)
        result_table_set_text(balances, row, result_table_get_column(result, i)->name,
                              result_table_get_row(result, 0)[i]);
    return result != NULL;
}

bool days_added_fill_table(const QuerySpec *spec, ResultTable *balances, GError **error)
{
    for (int row = 0; row < balances->row_count; row++)
        if (!days_added_fill_row(spec, balances, row, error))
            return false;
    return true;
}

bool days_added_fill_short_table(const QuerySpec *spec, ResultTable *balances, GError **error)
{
    int active_count = 0, forecast_count = 0;

    for (ResultRow row = { balances, 0 }; row.index < balances->row_count; row.index++) {
        active_count += result_row_has_value(row, "state", "active");
        forecast_count += result_row_get_text(row, "exhaustion_date") != NULL;
    }
    if (active_count <= MAX_ADVISED_BUDGETS || !forecast_count)
        return days_added_fill_table(spec, balances, error);
    g_ptr_array_add(
        balances->warnings,
        g_strdup_printf("For more than %d active budgets, the days that advice would add are "
                        "computed only on request: select an account, or add `-o +days_added`.",
                        MAX_ADVISED_BUDGETS));
    return true;
}

static void append_option(GString *command, const char *name, const char *value)
{
    g_autofree char *escaped = text_escape_for_terminal(value);
    g_autofree char *quoted = g_shell_quote(escaped);
    const bool is_plain = !value[strspn(value, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_.")];

    g_string_append_printf(command, " --%s %s", name, is_plain ? value : quoted);
}

char *days_added_format_command(ResultRow balance)
{
    GString *command = g_string_new("sreport-eff advise");

    if (!is_site_budget(balance))
        append_option(command, "department", result_row_get_text(balance, "account"));
    if (result_row_get_text(balance, "cluster"))
        append_option(command, "cluster", result_row_get_text(balance, "cluster"));
    if (result_row_get_text(balance, "recent_from")) {
        append_option(command, "since", result_row_get_text(balance, "recent_from"));
        append_option(command, "until", result_row_get_text(balance, "recent_until"));
    }
    return g_string_free(command, false);
}
