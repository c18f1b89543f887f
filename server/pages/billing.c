/* The pages of budgets and statements. */
#include "query/billing/statement.h"
#include "query/budgets/budgets.h"
#include "reports/content/budgets_page.h"
#include "reports/content/statement_page.h"
#include "server/pages/definitions.h"
#include "server/pages/links.h"
#include "server/pages/notices.h"
#include "server/pages/tables.h"

/* In the list of all budgets, an account links to its burn-down chart. */
static char *build_budget_url(const DocumentLink *link, void *data)
{
    const PageContext *context = data;
    char *const *accounts = context->spec.filters.lists[FILTER_ACCOUNT];

    if (!g_str_equal(link->column, "account") || (accounts && !accounts[1]))
        return links_build_url(link, data);

    g_autoptr(Url) url = url_new(context->definition->path, NULL, context->selection);
    url_set(url, "account", link->value);
    return url_format(url);
}

static bool compose_budgets(PageContext *context, GError **error)
{
    Document *document = budgets_page_compose(&context->spec, error);

    if (!document)
        return false;
    portal_page_set_document(context->page, document);
    page_set_header(context);
    context->page->build_url = build_budget_url;
    if (!document->blocks->len)
        portal_page_set_notice(context->page,
                               (Notice){ NOTICE_EMPTY, "No budgets",
                                         "No budget matches. The warehouse's owner loads them from "
                                         "a CSV file.",
                                         "sreport-eff budgets import budgets.csv" });
    return tables_add_section_controls(context, "budgets", error);
}

static void add_statement_inputs(const PageContext *context, Form *form)
{
    static const char *const keys[] = { "job", "user", "account", "department" };

    form_add_input(form, (FormInput){ INPUT_SELECT, "by", "By", .value = context->spec.by });
    form_add_option(form, "", "line");
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        form_add_option(form, keys[i], keys[i]);
}

static bool add_statement_listing(PageContext *context, GError **error)
{
    g_autoptr(ResultTable) rows = statement_fetch_listing(
        &context->spec, FORMAT_TABLE, context->request->limits->max_rows, error);

    if (!rows)
        return false;
    document_add_table(context->page->document, "listing", NULL, rows, ALL_COLUMNS, 0);
    return true;
}

static bool add_statement_document(PageContext *context, GError **error)
{
    Document *document = statement_page_fetch(&context->spec, error);

    if (document)
        portal_page_set_document(context->page, document);
    return document != NULL;
}

static bool compose_statement(PageContext *context, GError **error)
{
    static const Notice no_lines = { NOTICE_EMPTY, "No charges",
                                     .text = "The statement has no lines." };

    /* Links lead to the statement's period, which is not the default of other pages. */
    url_set_period(context->selection, context->spec.period, context->session->zone);
    if (context->spec.by ? !add_statement_listing(context, error)
                         : !add_statement_document(context, error))
        return false;
    return tables_has_shown_table(context->page->document)
               ? tables_add_section_controls(context, "statement", error)
               : notices_set_no_results(context, no_lines, error);
}

const PageDefinition budgets_page = { "/budgets",
                                      "Budgets",
                                      NULL,
                                      SELECTION_PERIOD,
                                      .compose = compose_budgets,
                                      .prints_all_pages = true,
                                      .filters = budget_filter_parameters,
                                      .set_default_period = budgets_set_default_period };
const PageDefinition statements_page = { "/statements",
                                         "Statement",
                                         NULL,
                                         SELECTION_PERIOD,
                                         "by",
                                         .add_inputs = add_statement_inputs,
                                         .compose = compose_statement,
                                         .prints_all_pages = true,
                                         .filters = statement_filter_parameters,
                                         .set_default_period = statement_set_default_period };
