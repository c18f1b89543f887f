/* Routes each page, and answers its request as HTML, PDF or CSV. */
#include "server/pages/pages.h"

#include "base/config.h"
#include "reports/destination.h"
#include "server/html/render.h"
#include "server/pages/definitions.h"
#include "server/pages/links.h"
#include "server/pages/navigation.h"
#include "server/pages/notices.h"

static void write_html(const PortalPage *page, Response *response)
{
    g_autoptr(GBytes) html = portal_page_render(page);

    response_write_bytes(response, html);
}

static bool write_pdf(PageContext *context, GError **error)
{
    const Notice *notice = &context->page->notice;
    Document *document = context->page->document;
    g_autoptr(GKeyFile) config = config_read(context->request->connection_options.config, error);
    g_auto(ReportDestination) destination = {};

    if (!config || !destination_resolve(&destination, config, 1U << FILE_FORMAT_PDF, error))
        return false;
    if (notice->kind != NOTICE_NONE)
        document_add_text(document, BLOCK_PARAGRAPH, "%s. %s", notice->title, notice->text);
    for (unsigned i = 0; i < document->warnings->len; i++)
        document_add_text(document, BLOCK_NOTE, "%s", (const char *)document->warnings->pdata[i]);
    document->kind = document->kind ?: "";
    document->subtitle = document->subtitle ?: "";
    document->as_of = document->as_of ?: "";

    g_autoptr(GBytes) pdf = destination_render(&destination, document, FILE_FORMAT_PDF, error);
    if (!pdf)
        return false;
    page_start_download(context, NULL, "pdf", CONTENT_TYPE_PDF);
    response_write_bytes(context->response, pdf);
    return true;
}

static void start_page(PageContext *context)
{
    const PageDefinition *definition = context->definition;
    g_autoptr(Url) period = url_copy(context->selection);
    g_autofree char *url = context->request->method == HTTP_POST ? g_strdup(context->url->path)
                                                                 : url_format(context->url);
    PortalPage *page = context->page = portal_page_new(context->request->base_path, url);

    page->viewer = context->session->access_scope.user ?: context->request->user;
    page->build_url = links_build_url;
    page->url_context = context;
    page->document->kind = context->subject ? definition->title : NULL;
    page->document->title =
        document_format_text(page->document, "%s", context->subject ?: definition->title);
    url_remove_all(period, filter_parameters);
    navigation_add_main_menu(page, context->session, period, context->url->path);
    if (definition->selection == SELECTION_PERIOD)
        navigation_add_selection(context);
}

static bool bind_selection(PageContext *context, GError **error)
{
    const AccessScope *scope = &context->session->access_scope;
    Request *request = context->request;

    context->spec.needs_all_jobs = context->definition->needs_all_jobs;
    context->spec.connection_options = &request->connection_options;
    if (context->definition->set_default_period)
        context->definition->set_default_period(&context->spec);
    if (query_spec_bind(&context->spec, request->session, error)) {
        page_set_header(context);
        if (context->definition->selection == SELECTION_PERIOD)
            navigation_add_periods(context);
        return true;
    }
    if (!scope->user || error_get_code(*error) != ERROR_PERMISSION_DENIED)
        return false;

    g_autofree char *visible = access_scope_describe(scope);
    g_clear_error(error);
    return fail_with(error, ERROR_PERMISSION_DENIED, "you may see only %s", visible);
}

static bool compose_page(PageContext *context, GError **error)
{
    const PageDefinition *definition = context->definition;
    const PortalPage *page = context->page;

    if ((definition->selection != SELECTION_NONE && !bind_selection(context, error)) ||
        !definition->compose(context, error))
        return false;
    if (context->is_response_written)
        return true;
    if (context->is_csv_requested)
        return fail_with(error, ERROR_NOT_FOUND, "this page has no table%s%s",
                         context->csv_table_id ? " " : "", context->csv_table_id ?: "");
    return page->document->blocks->len || page->notice.kind != NOTICE_NONE ||
           notices_set_empty(context, error);
}

/* Keeps the page's menus and form, so that the viewer can correct the request. */
static void write_refusal(PageContext *context, const GError *refusal)
{
    const Document *failed = context->page->document;
    Document *heading = document_new();

    heading->kind = context->subject ? context->definition->title : NULL;
    heading->title = document_format_text(heading, "%s", failed->title);
    portal_page_set_document(context->page, heading);
    response_reset(context->response);
    context->response->status = http_status_from_error(refusal);
    /* Each link for the same subject would be refused too. */
    if (context->response->status != HTTP_BAD_REQUEST &&
        context->definition->selection != SELECTION_NONE) {
        for (MenuKind menu = MENU_BREADCRUMBS; menu < MENU_COUNT; menu++)
            g_array_set_size(context->page->menus[menu], 0);
        g_ptr_array_set_size(context->page->forms, 0);
    }

    g_autofree char *sentence = g_strconcat(refusal->message, ".", NULL);
    *sentence = g_ascii_toupper(*sentence);
    notices_set_error(context->page, context->response->status, sentence);
    write_html(context->page, context->response);
}

static bool write_page(PageContext *context, GError **error)
{
    if (context->is_response_written)
        return true;
    if (!context->session->prunings->len)
        context->page->document->as_of = NULL;
    if (context->is_pdf_requested)
        return write_pdf(context, error);
    if (context->definition->selection != SELECTION_NONE &&
        context->page->notice.kind == NOTICE_NONE) {
        g_autoptr(Url) url = url_copy(context->url);

        url_append(url, DOWNLOAD_PARAMETER, "pdf");
        page_add_menu_item(context, MENU_DOWNLOADS, "PDF", url, false);
    }
    write_html(context->page, context->response);
    return true;
}

static bool serve_page(const PageDefinition *definition, const char *subject, Request *request,
                       Response *response, GError **error)
{
    g_auto(PageContext)
        context = { definition, request, response, request->session, .subject = subject };
    g_autoptr(GError) failure = NULL;
    const bool has_valid_parameters = page_context_read_parameters(&context, &failure);

    start_page(&context);
    if (has_valid_parameters && compose_page(&context, &failure))
        return write_page(&context, error);
    if (http_status_from_error(failure) >= HTTP_INTERNAL_SERVER_ERROR) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return false;
    }
    write_refusal(&context, failure);
    return true;
}

/* Who may see only some jobs lands on their own page, and anyone else on the site's. */
static bool handle_start_page(Request *request, Response *response, GError **error)
{
    const char *user = request->session->access_scope.user;

    return serve_page(user ? &user_page : &site_page, user, request, response, error);
}

/* clang-format off */
#define PAGE_TABLE(X) \
    X(site_page, "/site") \
    X(partition_page, "/partitions/{name}") \
    X(architecture_page, "/architectures/{name}") \
    X(department_page, "/departments/{name}") \
    X(account_page, "/accounts/{name}") \
    X(user_page, "/users/{name}") \
    X(array_page, "/arrays/{id}") \
    X(job_page, "/jobs/{id}") \
    X(jobs_page, "/jobs") \
    X(findings_page, "/findings") \
    X(advice_page, "/advice") \
    X(gpus_page, "/gpus") \
    X(utilization_page, "/utilization") \
    X(fragmentation_page, "/fragmentation") \
    X(budgets_page, "/budgets") \
    X(statements_page, "/statements") \
    X(explorer_page, "/explore") \
    X(search_page, SEARCH_PATH) \
    X(check_page, "/check")

#define DEFINE_HANDLER(definition, path) \
    static bool handle_##definition(Request *request, Response *response, GError **error) \
    { \
        return serve_page(&(definition), request->path_argument, request, response, error); \
    }
PAGE_TABLE(DEFINE_HANDLER)

#define PAGE_ROUTE(definition, path) { HTTP_GET, path, .handle = handle_##definition },
const Route page_routes[] = {
    { HTTP_GET, "/", .handle = handle_start_page },
    PAGE_TABLE(PAGE_ROUTE)
    { HTTP_POST, "/check", .handle = handle_check_page },
    {},
};
/* clang-format on */

void pages_write_error(const Request *request, Response *response, const char *message)
{
    g_autoptr(PortalPage) page = portal_page_new(request->base_path, "/");

    page->viewer = request->user;
    if (request->user)
        navigation_add_main_menu(page, NULL, NULL, NULL);
    notices_set_error(page, response->status, message);
    write_html(page, response);
}
