/* The target of the search box. It opens the only exact match, or lists the matches. */
#include "query/search.h"
#include "server/pages/definitions.h"
#include "server/pages/links.h"

static constexpr int MAX_MATCHES = 50;

/* Returns the page of a row of search_fetch_matches(). */
static char *build_match_url(PageContext *context, ResultRow match)
{
    const char *column = "account";

    if (result_row_has_value(match, "kind", "job"))
        column = "job_id";
    else if (result_row_has_value(match, "kind", "user"))
        column = "username";
    return links_build_url(
        &(DocumentLink){ .column = column, .value = result_row_get_text(match, "name") }, context);
}

static char *build_cell_url(const DocumentLink *link, void *context)
{
    return g_str_equal(link->column, "name") ? build_match_url(context, link->row) : NULL;
}

static bool is_exact_match(const ResultTable *matches, int row, const char *text)
{
    return row < matches->row_count &&
           g_ascii_strcasecmp(result_table_get_text(matches, row, "name"), text) == 0;
}

static bool compose_search(PageContext *context, GError **error)
{
    PortalPage *page = context->page;
    g_autofree char *text = g_strstrip(g_strdup(url_get(context->url, SEARCH_PARAMETER) ?: ""));

    page->search_text = url_get(context->url, SEARCH_PARAMETER);
    if (!*text) {
        portal_page_set_notice(page, (Notice){ NOTICE_EMPTY, "Nothing to search for",
                                               .text = "Enter a job id, a user or an account." });
        return true;
    }

    g_autoptr(ResultTable) matches =
        search_fetch_matches(context->session, text, MAX_MATCHES, error);
    if (!matches)
        return false;

    g_autofree char *target = is_exact_match(matches, 0, text) && !is_exact_match(matches, 1, text)
                                  ? build_match_url(context, (ResultRow){ matches, 0 })
                                  : NULL;
    if (target) {
        g_autofree char *location = g_strconcat(page->base_path, target, NULL);

        response_redirect(context->response, location);
        context->is_response_written = true;
    } else if (matches->row_count) {
        page->build_url = build_cell_url;
        document_add_table(page->document, NULL,
                           matches->row_count == MAX_MATCHES ? "The closest matches" : "Matches",
                           matches, "name,kind", 0);
    } else {
        portal_page_set_notice(
            page, (Notice){ NOTICE_EMPTY, "No match",
                            .text = context->session->access_scope.user
                                        ? "No job, user or account that you may see matches."
                                        : "No job, user or account matches." });
    }
    return true;
}

const PageDefinition search_page = { SEARCH_PATH, "Search", .parameters = SEARCH_PARAMETER,
                                     .compose = compose_search };
