#include "server/pages/notices.h"

#include "query/summary/summary_query.h"
#include "reports/content/text_format.h"

/* Returns a row with the last month that has a matching job, if there is one. */
static ResultTable *fetch_last_month(const QuerySpec *spec, GError **error)
{
    static const SummaryQuery query = { "month", "-month", "cpu_hours", .limit = 1 };
    QuerySpec all_time = *spec;

    all_time.period = ALL_TIME;
    all_time.steps = false;
    return summary_query_fetch(&query, &all_time, NULL, error);
}

static bool has_only_subject_filter(const PageContext *context)
{
    return context->subject && !url_has_any(context->url, filter_parameters);
}

static void add_period_action(const PageContext *context, const char *label, const char *option,
                              const char *value)
{
    g_autoptr(Url) url = url_copy(context->url);

    url_remove_all(url, period_parameters);
    url_append(url, option, value);
    page_add_menu_item(context, MENU_ACTIONS, label, url, false);
}

static char *describe_extent(const Session *session)
{
    g_autofree char *visible =
        session->access_scope.user ? access_scope_describe(&session->access_scope) : NULL;
    GString *text = g_string_new(NULL);

    if (is_known(session->last_time))
        text_append_phrase(text, "The warehouse holds jobs from %s to %s.",
                           text_format_date(session, session->first_time).text,
                           text_format_date(session, session->last_time).text);
    if (visible)
        text_append_phrase(text, "You may see only %s.", visible);
    return g_string_free(text, false);
}

bool notices_set_empty(PageContext *context, GError **error)
{
    const QuerySpec *spec = &context->spec;
    const bool is_own_page = g_strcmp0(context->definition->subject_option, "user") == 0 &&
                             g_strcmp0(context->subject, context->page->viewer) == 0;
    g_autofree char *extent = describe_extent(context->session);
    g_autofree char *pruning = query_spec_describe_pruning(spec, spec->period.since);
    g_autoptr(ResultTable) last_month = NULL;

    /* Without a rollup, this would read every job. */
    if (filters_have_retained_rollup(&spec->filters) &&
        !(last_month = fetch_last_month(spec, error)))
        return false;
    if (last_month && !last_month->row_count && has_only_subject_filter(context) && !is_own_page)
        return fail_with(error, ERROR_NOT_FOUND, "no job%s has %s \"%s\"",
                         context->session->access_scope.user ? " that you may see" : "",
                         context->definition->subject_option, context->subject);
    if (!context->session->prunings->len) {
        portal_page_set_notice(context->page,
                               (Notice){ NOTICE_EMPTY, "The warehouse is empty",
                                         "Load the output of sacct, and reload this page.",
                                         "sreport-eff ingest sacct.psv" });
        return true;
    }

    const char *month = last_month ? result_table_get_text(last_month, 0, "month") : NULL;
    g_autofree char *text = g_strjoin(" ", extent, pruning, NULL);
    portal_page_set_notice(context->page, (Notice){ NOTICE_EMPTY,
                                                    last_month && !last_month->row_count
                                                        ? "No jobs match"
                                                        : "Nothing matches in this period",
                                                    .text = text });
    if (month)
        add_period_action(context, "The last month with jobs", "month", month);
    if (!period_is_all(spec->period) && (!last_month || last_month->row_count))
        add_period_action(context, "All time", "all", "true");
    return true;
}

bool notices_set_no_results(PageContext *context, Notice notice, GError **error)
{
    static const SummaryQuery query = { "cluster", "cluster", "cpu_hours", .limit = 1 };
    g_autoptr(ResultTable) clusters = summary_query_fetch(&query, &context->spec, NULL, error);

    if (!clusters)
        return false;
    if (!clusters->row_count)
        return notices_set_empty(context, error);
    portal_page_set_notice(context->page, notice);
    return true;
}

static NoticeKind get_notice_kind(HttpStatus status)
{
    switch (status) {
    case HTTP_UNAUTHORIZED:
    case HTTP_FORBIDDEN:
        return NOTICE_FORBIDDEN;
    case HTTP_NOT_FOUND:
        return NOTICE_NOT_FOUND;
    case HTTP_TOO_MANY_REQUESTS:
    case HTTP_SERVICE_UNAVAILABLE:
    case HTTP_GATEWAY_TIMEOUT:
        return NOTICE_UNAVAILABLE;
    default:
        return status < HTTP_INTERNAL_SERVER_ERROR ? NOTICE_INVALID : NOTICE_ERROR;
    }
}

void notices_set_error(PortalPage *page, HttpStatus status, const char *message)
{
    const NoticeKind kind = get_notice_kind(status);

    portal_page_set_notice(page, (Notice){ kind, .text = message });
    if (status != HTTP_UNAUTHORIZED && kind != NOTICE_UNAVAILABLE)
        portal_page_add_menu_item(page, MENU_ACTIONS,
                                  (MenuItem){ "Go to the start page", "/", false });
}
