#include "server/html/render.h"

#include "reports/render/html_blocks.h"
#include "reports/render/html_chart.h"
#include "server/assets/assets.h"
#include "server/html/form.h"
#include "server/html/table_controls.h"
#include "server/html/zoom.h"

#define PRODUCT_NAME "sreport-eff"

/* In SVG units, for the --content-width of portal.css. */
static constexpr double CHART_WIDTH = 660.0;

static const struct {
    const char *class_name, *title;
} notice_styles[] = {
    [NOTICE_EMPTY] = { "empty", "Nothing to show" },
    [NOTICE_NOT_FOUND] = { "not-found", "Not found" },
    [NOTICE_FORBIDDEN] = { "forbidden", "Access denied" },
    [NOTICE_INVALID] = { "invalid", "Invalid request" },
    [NOTICE_UNAVAILABLE] = { "unavailable", "Temporarily unavailable" },
    [NOTICE_ERROR] = { "error", "The request failed" },
};

static char *resolve_link(const HtmlWriter *writer, const DocumentLink *link)
{
    const PortalPage *page = writer->context;
    g_autofree char *built_url =
        !link->url && page->build_url ? page->build_url(link, page->url_context) : NULL;
    const char *url = link->url ? link->url : built_url;

    return url ? g_strconcat(page->base_path, url, NULL) : NULL;
}

static const char *get_notice_title(const Notice *notice)
{
    return notice->title ? notice->title : notice_styles[notice->kind].title;
}

/* `start` is the markup up to the attribute's value, and `end` that after it. */
static void append_asset(GString *html, const PortalPage *page, const char *start, const char *name,
                         const char *end)
{
    g_string_append(html, start);
    html_append(html, "\"%s" ASSET_PATH_PREFIX "%s?v=%s\"", page->base_path, name,
                asset_find(name)->version);
    g_string_append(html, end);
}

static void append_head(GString *html, const PortalPage *page)
{
    static const char *const scripts[] = { "portal.js", "charts.js", "sort_tables.js" };
    const char *title =
        page->document->title ? page->document->title : get_notice_title(&page->notice);

    html_append(html,
                "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
                "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                "<meta name=\"color-scheme\" content=\"light dark\">\n"
                "<title>%s%s" PRODUCT_NAME "</title>\n",
                title ? title : "", title ? " · " : "");
    append_asset(html, page, "<link rel=\"icon\" href=", "icon.svg", ">\n");
    append_asset(html, page, "<link rel=\"stylesheet\" href=", "portal.css", ">\n");
    for (size_t i = 0; i < G_N_ELEMENTS(scripts); i++)
        append_asset(html, page, "<script type=\"module\" src=", scripts[i], "></script>\n");
    g_string_append(html, "</head>\n");
}

/* Appends nothing if the menu has no items. */
static void append_menu(GString *html, const PortalPage *page, MenuKind menu)
{
    static const struct {
        const char *class_name, *label;
    } styles[MENU_COUNT] = {
        [MENU_MAIN] = { "main-menu", "Main" },
        [MENU_BREADCRUMBS] = { "breadcrumbs", "Breadcrumbs" },
        [MENU_RELATED] = { "tabs", "Related pages" },
        [MENU_PERIODS] = { "periods", "Period" },
        [MENU_FILTERS] = { "filters", "Remove a filter" },
        [MENU_DOWNLOADS] = { "downloads", "Download" },
        [MENU_ACTIONS] = { "actions", "Next steps" },
    };
    const GArray *items = page->menus[menu];

    if (!items->len)
        return;
    html_append(html, "<nav class=\"%s\" aria-label=\"%s\">\n", styles[menu].class_name,
                styles[menu].label);
    for (unsigned i = 0; i < items->len; i++) {
        const MenuItem *item = &g_array_index(items, MenuItem, i);

        html_append(html, "<a href=\"%s%s\"", page->base_path, item->url);
        if (item->is_current)
            g_string_append(html, " aria-current=\"page\"");
        html_append(html, ">%s</a>\n", item->label);
    }
    g_string_append(html, "</nav>\n");
}

static void append_search_form(GString *html, const PortalPage *page)
{
    g_autofree char *search_text = text_escape_for_terminal(page->search_text ?: "");

    html_append(html,
                "<form role=\"search\" action=\"%s" SEARCH_PATH "\"><input type=\"search\" "
                "name=\"" SEARCH_PARAMETER "\" value=\"%s\" placeholder=\"Job, user or account\" "
                "aria-label=\"Search\" aria-keyshortcuts=\"/\" spellcheck=\"false\" "
                "autocapitalize=\"none\" required></form>\n",
                page->base_path, search_text);
}

static void append_top_bar(GString *html, const PortalPage *page)
{
    html_append(html,
                "<a class=\"skip-link\" href=\"#content\">Skip to the content</a>\n"
                "<div class=\"top-bar\">\n<a class=\"brand\" href=\"%s/\">",
                page->base_path);
    append_asset(html, page, "<img alt=\"\" src=", "icon.svg", ">" PRODUCT_NAME "</a>\n");
    if (page->viewer) {
        g_autofree char *viewer = text_escape_for_terminal(page->viewer);

        append_search_form(html, page);
        html_append_element(html, "span", "viewer", viewer);
    }
    append_menu(html, page, MENU_MAIN);
    g_string_append(html, "</div>\n");
}

static void append_header(GString *html, const PortalPage *page)
{
    const Document *document = page->document;

    if (!document->title)
        return;
    g_string_append(html, "<header>\n<div class=\"titles\">\n<div class=\"top\">");
    append_menu(html, page, MENU_BREADCRUMBS);
    html_append_element(html, "b", "kind", document->kind);
    html_append(html, "</div>\n<h1>%s</h1>\n", document->title);
    html_append_element(html, "p", "subtitle", document->subtitle);
    g_string_append(html, "</div>\n");
    append_menu(html, page, MENU_DOWNLOADS);
    append_menu(html, page, MENU_RELATED);
    g_string_append(html, "</header>\n");
}

static void append_notice(GString *html, const PortalPage *page)
{
    const Notice *notice = &page->notice;
    g_autofree char *text = document_convert_backticks(notice->text);

    if (!notice->kind)
        return;
    html_append(html, "<section class=\"notice %s\">\n", notice_styles[notice->kind].class_name);
    html_append_element(html, page->document->title ? "h2" : "h1", "title",
                        get_notice_title(notice));
    html_append_element(html, "p", "detail", text);
    html_append_element(html, "pre", "code", notice->code);
    append_menu(html, page, MENU_ACTIONS);
    g_string_append(html, "</section>\n");
}

static void append_warnings(GString *html, const GPtrArray *warnings)
{
    if (!warnings->len)
        return;
    g_string_append(html, "<aside class=\"warnings\" aria-label=\"Warnings\">\n");
    for (unsigned i = 0; i < warnings->len; i++) {
        g_autofree char *sanitized = text_escape_for_terminal(warnings->pdata[i]);
        g_autofree char *text = document_convert_backticks(sanitized);

        html_append(html, "<p>%s</p>\n", text);
    }
    g_string_append(html, "</aside>\n");
}

static void append_forms(GString *html, const PortalPage *page, bool is_collapsed)
{
    for (unsigned i = 0; i < page->forms->len; i++)
        if (form_is_collapsed(page->forms->pdata[i]) == is_collapsed)
            form_append_html(html, page->forms->pdata[i], page->base_path);
}

static void append_main(GString *html, const PortalPage *page)
{
    const HtmlWriter writer = { .html = html,
                                .chart_width = CHART_WIDTH,
                                .resolve_link = resolve_link,
                                .append_table = table_controls_append_table,
                                .append_chart = zoom_append_chart,
                                .context = page };

    g_string_append(html, "<main id=\"content\">\n<div class=\"toolbar\">");
    append_menu(html, page, MENU_PERIODS);
    append_menu(html, page, MENU_FILTERS);
    append_forms(html, page, true);
    g_string_append(html, "</div>\n");
    append_forms(html, page, false);
    append_notice(html, page);
    append_warnings(html, page->document->warnings);
    html_append_blocks(&writer, page->document);
    g_string_append(html, "</main>\n");
}

GBytes *portal_page_render(const PortalPage *page)
{
    GString *html = g_string_new(NULL);

    append_head(html, page);
    html_append_hatch_pattern(g_string_append(html, "<body>\n"));
    append_top_bar(html, page);
    append_header(html, page);
    html_append_section_links(html, page->document);
    append_main(html, page);
    g_string_append(html, "<footer>\n");
    html_append_element(html, "span", "as-of", page->document->as_of);
    g_string_append(html,
                    "<span>" UNKNOWN_TEXT ": unknown or not applicable</span>\n"
                    "<span>" PRODUCT_NAME " " VERSION "</span>\n</footer>\n</body>\n</html>\n");
    return g_string_free_to_bytes(html);
}
