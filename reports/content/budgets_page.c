#include "reports/content/budgets_page.h"

#include "query/budgets/budgets.h"
#include "query/budgets/days_added.h"
#include "query/result_transform.h"
#include "reports/content/budget_text.h"
#include "reports/content/burn_down.h"
#include "reports/content/section_selection.h"

static bool has_known_value(const ResultTable *table, const char *column)
{
    for (int row = 0; row < table->row_count; row++)
        if (result_table_get_text(table, row, column))
            return true;
    return false;
}

/* Returns the `columns` of `balances` that have a value in any row. The caller frees the result. */
static char *list_nonempty_columns(const ResultTable *balances, const char *columns)
{
    g_auto(GStrv) names = text_split_list(columns);
    GString *list = g_string_new(NULL);

    for (char **name = names; *name; name++)
        if (has_known_value(balances, *name) ||
            comma_list_contains("used,remaining", span_from_string(*name)))
            g_string_append_printf(list, "%s%s", list->len ? "," : "", *name);
    return g_string_free(list, false);
}

static void add_budget_details(Document *document, ResultRow balance, const ResultTable *days)
{
    g_autofree char *title = budget_format_title(balance);
    g_autofree char *description = budget_describe_balance(balance);
    g_autofree char *forecast = budget_describe_forecast(balance);
    Chart *chart = burn_down_new_chart(balance, days);

    document_add_text(document, BLOCK_HEADING, "%s", title);
    document_add_text(document, BLOCK_PARAGRAPH, "%s%s%s", description, *forecast ? " " : "",
                      forecast);
    if (chart && document_add_chart(document, chart))
        document_mark_illustration(document);
    if (result_row_get_number(balance, "days_added") >= 1) {
        g_autofree char *command = days_added_format_command(balance);

        document_add_text(document, BLOCK_NOTE, "The advice is that of “%s”.", command);
    }
}

/* Adds the details of each of `balances`, which are of one account. */
static bool add_account_details(Document *document, const QuerySpec *spec,
                                const ResultTable *balances, GError **error)
{
    g_autoptr(ResultTable) days = budgets_fetch_days(spec, error);

    for (int row = 0; days && row < balances->row_count; row++)
        add_budget_details(document, (ResultRow){ balances, row }, days);
    return days != NULL;
}

/* Returns the latest time up to which jobs are counted, as a text of `document`. */
static const char *format_subtitle(Document *document, const ResultTable *balances)
{
    const char *latest_time = NULL;

    for (int row = 0; row < balances->row_count; row++)
        if (g_strcmp0(result_table_get_text(balances, row, "data_time"), latest_time) > 0)
            latest_time = result_table_get_text(balances, row, "data_time");
    return latest_time ? document_format_text(document, "as of %.16s", latest_time)
                       : "without any jobs";
}

Document *budgets_page_compose(const QuerySpec *spec, GError **error)
{
    g_autoptr(ResultTable) balances = budgets_fetch_balances(spec, error);
    g_autoptr(Document) document = document_new();

    if (!balances || !balances->row_count)
        return balances ? g_steal_pointer(&document) : NULL;

    const bool has_one_account =
        result_row_has_value((ResultRow){ balances, 0 }, "account",
                             result_table_get_text(balances, balances->row_count - 1, "account"));
    if (!(has_one_account ? days_added_fill_table : days_added_fill_short_table)(spec, balances,
                                                                                 error))
        return NULL;

    g_autofree char *columns =
        list_nonempty_columns(balances, DEFAULT_BUDGET_COLUMNS ",incomplete");
    document->title = "Budgets";
    document->subtitle = format_subtitle(document, balances);
    document_add_table(document, "budgets", NULL, balances, columns, 0);
    if (has_one_account && !add_account_details(document, spec, balances, error))
        return NULL;
    if (!has_one_account && has_known_value(balances, "exhaustion_date"))
        document_add_text(document, BLOCK_NOTE,
                          "The forecast continues the last 30 days. Select one account to see the "
                          "advice that would extend its budgets.");
    return g_steal_pointer(&document);
}

typedef struct {
    ResultTable *balances;
    ResultTable *days; /* NULL if there are no balances */
} ReportBudgets;

static void report_budgets_free(void *pointer)
{
    ReportBudgets *budgets = pointer;

    g_clear_pointer(&budgets->balances, result_table_unref);
    g_clear_pointer(&budgets->days, result_table_unref);
    g_free(budgets);
}

/* Returns the account or department that the report is on, or NULL. */
static const char *get_report_account(const ReportContext *context)
{
    if (context->each)
        return g_str_equal(context->each, "user") ? NULL : context->subject;
    return report_context_get_sole_value(context, FILTER_ACCOUNT)
               ?: report_context_get_sole_value(context, FILTER_DEPARTMENT);
}

static bool may_have_budgets(const ReportContext *context)
{
    return get_report_account(context) && budgets_are_readable(context->spec->session);
}

static void *fetch_report_budgets(const ReportContext *context, const QuerySpec *spec,
                                  GError **error)
{
    ReportBudgets budgets = {};
    QuerySpec account_spec = *spec;
    char *accounts[] = { (char *)get_report_account(context), NULL };

    if (!context->each)
        account_spec.filters.lists[FILTER_ACCOUNT] = accounts;
    budgets.balances = budgets_fetch_balances(&account_spec, error);
    if (!budgets.balances)
        return NULL;
    if (budgets.balances->row_count &&
        (!days_added_fill_table(spec, budgets.balances, error) ||
         !(budgets.days = budgets_fetch_days(&account_spec, error)))) {
        result_table_unref(budgets.balances);
        return NULL;
    }
    return g_memdup2(&budgets, sizeof budgets);
}

/* The accounts stay: a report shows only the budgets of its subject. */
static void remove_notes(void *result, Anonymizer *)
{
    ResultTable *balances = ((ReportBudgets *)result)->balances;

    for (int row = 0; row < balances->row_count; row++)
        result_table_set_text(balances, row, "note", NULL);
}

static const ReportQuery budgets_query = { .is_needed = may_have_budgets,
                                           .fetch = fetch_report_budgets,
                                           .free_result = report_budgets_free,
                                           .anonymize_result = remove_notes };

static void add_report_budgets(Document *document, const ReportContext *context)
{
    const ReportBudgets *budgets = report_context_get_result(context, &budgets_query);

    if (!budgets)
        return;

    g_autoptr(ResultTable) balances =
        result_table_filter_equal(budgets->balances, "account", get_report_account(context));
    if (!balances->row_count)
        return;
    document_add_text(document, BLOCK_SECTION, balances->row_count > 1 ? "Budgets" : "Budget");
    for (ResultRow row = { balances, 0 }; row.index < balances->row_count; row.index++) {
        const char *reason = budget_explain_incompleteness(row);

        add_budget_details(document, row, budgets->days);
        if (reason)
            document_add_text(document, BLOCK_NOTE, "%s", reason);
    }
    /* The warnings are those of all accounts, and the notes above have this account's. */
    g_ptr_array_set_size(balances->warnings, 0);
    document_add_table(document, "budgets", "Budgets", balances, NULL, 0);
}

const ReportSection budgets_section = { add_report_budgets, { &budgets_query } };
