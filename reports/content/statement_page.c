#include "reports/content/statement_page.h"

#include "base/containers.h"
#include "base/money.h"
#include "query/billing/statement.h"
#include "query/billing/statement_periods.h"
#include "query/billing/statement_sums.h"
#include "reports/content/text_format.h"

/* Returns the filter that has the subject of `spec`, or FILTER_COUNT. */
static FilterId find_subject_filter(const QuerySpec *spec)
{
    static const FilterId filters[] = { FILTER_ACCOUNT, FILTER_DEPARTMENT, FILTER_USER };

    for (size_t i = 0; i < G_N_ELEMENTS(filters); i++)
        if (spec->filters.lists[filters[i]] && !spec->filters.lists[filters[i]][1])
            return filters[i];
    return FILTER_COUNT;
}

const char *statement_page_get_subject(const QuerySpec *spec)
{
    const FilterId filter = find_subject_filter(spec);

    return filter == FILTER_COUNT ? NULL : *spec->filters.lists[filter];
}

static void set_header(Document *document, const QuerySpec *spec, const GArray *parts)
{
    const FilterId filter = find_subject_filter(spec);
    const StatementPeriod *last_closed = NULL;
    bool is_closed = true;
    g_autofree char *title =
        filter == FILTER_COUNT
            ? g_strdup(spec->filters.lists[FILTER_ACCOUNT] || spec->filters.lists[FILTER_USER] ||
                               spec->filters.lists[FILTER_DEPARTMENT]
                           ? "Selected accounts"
                           : "All accounts")
            : g_strjoin(" ",
                        filter == FILTER_ACCOUNT ? "Account"
                                                 : (filter == FILTER_USER ? "User" : "Department"),
                        statement_page_get_subject(spec), NULL);

    text_format_header(document, spec, "Statement", title, 1U << filter, false);
    FOR_EACH_ELEMENT (const StatementPeriod, part, parts) {
        is_closed &= part->status == STATEMENT_CLOSED;
        if (!last_closed || strcmp(part->closed_time.text, last_closed->closed_time.text) > 0)
            last_closed = part;
    }
    if (is_closed && last_closed)
        document->as_of =
            document_format_text(document, "Closed on %s", last_closed->closed_time.text);
}

static void add_status(Document *document, const GArray *parts)
{
    unsigned closed_count = 0;

    FOR_EACH_ELEMENT (const StatementPeriod, part, parts)
        closed_count += part->status == STATEMENT_CLOSED;
    if (closed_count == parts->len)
        document_add_text(document, BLOCK_PARAGRAPH,
                          "%s. This statement is final: a later difference is an adjustment in "
                          "the next open period.",
                          document->as_of);
    else
        document_add_text(document, BLOCK_PARAGRAPH,
                          closed_count ? "Provisional: only the lines with the status closed are "
                                         "final."
                                       : "Provisional: this is not a closed period, so the "
                                         "figures may still change.");
}

static FormatBuffer format_cell_as_money(ResultRow row, const char *column)
{
    const char *value = result_row_get_text(row, column);

    return value ? format_money(value) : (FormatBuffer){ UNKNOWN_TEXT };
}

/* `sums` is a row of statement_sum_lines(). */
static void add_total(Document *document, ResultRow sums, bool has_adjustments)
{
    g_autoptr(GString) details = g_string_new(NULL);
    const char *currency =
        result_row_get_text(sums, "amount") ? result_row_get_text(sums, "currency") : NULL;

    document_add_text(document, BLOCK_LEAD, "Total: %s%s%s",
                      format_cell_as_money(sums, "amount").text, currency ? " " : "",
                      currency ?: "");
    if (has_adjustments)
        text_append_phrase(details, "Charges are %s, and adjustments of closed periods %s.",
                           format_cell_as_money(sums, "charges").text,
                           format_cell_as_money(sums, "adjustments").text);
    if (result_row_get_number(sums, "amount_wasted") > 0)
        text_append_phrase(details, "%s is for hours that were allocated but wasted.",
                           format_cell_as_money(sums, "amount_wasted").text);
    if (result_row_get_number(sums, "amount_unmeasured") > 0)
        text_append_phrase(details, "%s is for hours whose usage was not measured.",
                           format_cell_as_money(sums, "amount_unmeasured").text);
    if (details->len)
        document_add_text(document, BLOCK_PARAGRAPH, "%s", details->str);
}

static bool has_several_values(const ResultTable *lines, const char *column)
{
    for (ResultRow line = { lines, 1 }; line.index < lines->row_count; line.index++)
        if (!result_row_has_value(line, column, result_table_get_text(lines, 0, column)))
            return true;
    return false;
}

/* Returns whether an account has lines in several departments, which would look like duplicates. */
static bool has_moved_account(const ResultTable *lines)
{
    g_autoptr(GHashTable) departments = g_hash_table_new(g_str_hash, g_str_equal);

    for (ResultRow line = { lines, 0 }; line.index < lines->row_count; line.index++) {
        const char *account = result_row_get_text(line, "account") ?: "";
        const char *department = result_row_get_text(line, "department") ?: "";

        if (!g_str_equal(g_hash_table_lookup(departments, account) ?: department, department))
            return true;
        g_hash_table_insert(departments, (void *)account, (void *)department);
    }
    return false;
}

/* Returns `column` and a comma if its value varies among `lines`, else "". */
#define IF_VARYING(lines, column) (has_several_values(lines, column) ? column "," : "")

static void add_tables(Document *document, ResultTable *lines, bool has_adjustments,
                       bool is_for_account)
{
    const char *key = is_for_account ? "username" : "account";
    const char *currency = has_several_values(lines, "currency") ? ",currency" : "";
    g_autoptr(ResultTable) sums = statement_sum_lines(lines, key);
    g_autofree char *sum_columns =
        g_strconcat(key, has_adjustments ? ",charges,adjustments" : "",
                    ",amount,amount_wasted,amount_unmeasured", currency, NULL);
    g_autofree char *line_columns =
        g_strconcat(IF_VARYING(lines, "period_from"), IF_VARYING(lines, "status"),
                    has_adjustments ? "kind,usage_from," : "", IF_VARYING(lines, "cluster"),
                    has_moved_account(lines) ? "department," : "", is_for_account ? "" : "account,",
                    "username,description,quantity,price,amount", currency, NULL);

    statement_set_total(lines);
    document_add_break(document, BLOCK_SPACER);
    document_add_table(document, "totals", is_for_account ? "By user" : "By account", sums,
                       sum_columns, 0);
    document_add_break(document, BLOCK_SPACER);
    document_add_table(document, "lines", "Lines", lines, line_columns, 0);
    document_add_text(document, BLOCK_NOTE,
                      "Each amount is the exact quantity times the price, rounded once. "
                      "`sreport-eff statement --by job` lists the jobs of each line.");
}

Document *statement_page_compose(const QuerySpec *spec, ResultTable *lines, ResultTable *jobs,
                                 GError **error)
{
    g_auto(StatementPlan) plan = {};

    if (!statement_plan_init(&plan, spec->session, spec->period, error))
        return NULL;

    Document *document = document_new();
    g_autoptr(ResultTable) totals = statement_sum_lines(lines, NULL);
    g_autoptr(GPtrArray) caveats = statement_list_caveats(lines);
    const bool has_adjustments =
        result_table_find_row(lines, "kind", "adjustment") < lines->row_count;

    set_header(document, spec, plan.parts);
    for (ResultRow sums = { totals, 0 }; sums.index < totals->row_count; sums.index++)
        add_total(document, sums, has_adjustments);
    if (!lines->row_count)
        document_add_text(document, BLOCK_LEAD, "There are no charges.");
    add_status(document, plan.parts);
    for (unsigned i = 0; i < caveats->len; i++)
        document_add_text(document, BLOCK_PARAGRAPH, "%s", (const char *)caveats->pdata[i]);
    if (lines->row_count)
        add_tables(document, lines, has_adjustments, find_subject_filter(spec) == FILTER_ACCOUNT);
    else
        document_add_table(document, "lines", "Lines", lines, NULL, 0);
    if (jobs)
        document_add_table(document, "jobs", "The jobs of each line", jobs, NULL, 0);
    return document;
}

Document *statement_page_fetch(const QuerySpec *spec, GError **error)
{
    g_autoptr(ResultTable) lines = statement_fetch_lines(spec, error);

    return lines ? statement_page_compose(spec, lines, NULL, error) : NULL;
}
