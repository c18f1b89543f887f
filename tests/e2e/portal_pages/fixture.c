#include "tests/e2e/portal_pages/fixture.h"

#include "server/pages/pages.h"

#include <unistd.h>

static const char *viewer;
static ServerLimits limits = DEFAULT_LIMITS;

void set_page_viewer(const char *name)
{
    viewer = name;
}

void set_max_download_rows(int max_rows)
{
    limits.max_rows = max_rows;
}

static const Route *find_route(Request *request)
{
    for (const Route *route = page_routes; route->path; route++)
        if (route->method == request->method &&
            route_match_path(route, request->segments, &request->path_argument))
            return route;
    return NULL;
}

static PageResponse copy_response(const Response *response)
{
    const Spool *spool = &response->spool;
    char *body = free_at_teardown(g_malloc0(spool->size + 1), g_free);
    PageResponse copy = { .status = (int)response->status, .body = body, .size = spool->size };

    if (!spool->bytes)
        cr_assert(pread(spool->file, body, spool->size, 0) == (ssize_t)spool->size);
    else if (spool->size)
        memcpy(body, spool->bytes->data, spool->size);
    for (unsigned i = 0; i < response->headers->len; i++) {
        const ResponseHeader *header = &g_array_index(response->headers, ResponseHeader, i);

        if (g_str_equal(header->name, "Location"))
            copy.location = format_string("%s", header->value);
    }
    return copy;
}

PageResponse request_page(const char *target, const char *form)
{
    g_auto(Request) request;
    g_auto(Response) response;
    g_auto(ConnectionOptions)
        options = { .conninfo =
                        g_strconcat(get_conninfo(), viewer ? " user=" : NULL, viewer, NULL) };
    g_autoptr(GError) error = NULL;

    request_init(&request, form ? HTTP_POST : HTTP_GET, "", &limits);
    response_init(&response);
    cr_assert(request_parse_target(&request, target, &error) &&
                  (!form || request_parse_form(&request, span_from_string(form), &error)),
              "%s: %s", target, error->message);

    const Route *route = find_route(&request);
    g_autoptr(Session) session = request.session = session_open(&options, ACCESS_READ_OWN, &error);
    cr_assert(route, "%s has no route", target);
    request.user = viewer ?: "operator";
    request.connection_options = options;
    cr_assert(session && route->handle(&request, &response, &error) &&
                  response_flush(&response, &error),
              "%s: %s", target, error->message);
    request.connection_options = (ConnectionOptions){};
    return copy_response(&response);
}

const char *get_page(int status, const char *target)
{
    const PageResponse response = request_page(target, NULL);

    cr_assert(response.status == status, "%s has status %d, not %d: %s", target, response.status,
              status, strstr(response.body, "<main") ?: response.body);
    return response.body;
}

const char *download_pdf(const char *target)
{
    const PageResponse pdf = request_page(format_string("%s&download=pdf", target), NULL);

    cr_assert(g_file_set_contents("page.pdf", pdf.body, (ssize_t)pdf.size, NULL));
    return "page.pdf";
}

char **find_in_html(const char *html, const char *pattern)
{
    static const char *const entities[][2] = { { "&lt;", "<" },    { "&gt;", ">" },
                                               { "&quot;", "\"" }, { "&apos;", "'" },
                                               { "&#39;", "'" },   { "&amp;", "&" } };
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_DOTALL | G_REGEX_RAW, 0, NULL);
    g_autoptr(GStrvBuilder) matches = g_strv_builder_new();
    g_autoptr(GMatchInfo) match = NULL;

    for (g_regex_match(regex, html, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *group = g_match_info_fetch(match, 1);
        g_autoptr(GString) text = g_string_new(group);

        for (size_t i = 0; i < G_N_ELEMENTS(entities); i++)
            g_string_replace(text, entities[i][0], entities[i][1], 0);
        g_strv_builder_add(matches, text->str);
    }
    return free_at_teardown(g_strv_builder_end(matches), (GDestroyNotify)g_strfreev);
}

char **list_links(const char *html)
{
    return find_in_html(html, "<a [^>]*?href=\"(/[^\"#]*)");
}

void expect_link(const char *html, const char *target)
{
    char **links = list_links(html);
    g_autofree char *listed = g_strjoinv("\n", links);

    cr_expect(g_strv_contains((const char *const *)links, target), "no link to %s among:\n%s",
              target, listed);
}

/* The last digits of a sum depend on the order of its terms. */
static const char *truncate_decimals(const char *csv)
{
    return replace_regex(csv, "(?<=\\.\\d{5})\\d+", "");
}

void expect_commands_print_tables(const char *target, size_t min_table_count)
{
    const char *html = get_page(200, target);
    char **csv_links = find_in_html(html, "class=\"csv\" href=\"([^\"]*)");
    char **commands = find_in_html(html, "<summary>Command</summary><pre[^>]*>sreport-eff ([^<]*)");

    cr_assert(g_strv_length(csv_links) >= min_table_count, "%s has too few tables", target);
    cr_assert(g_strv_length(csv_links) == g_strv_length(commands));
    for (size_t i = 0; csv_links[i]; i++) {
        if (g_str_has_prefix(commands[i], "report")) {
            expect_contains(run_program("%s", commands[i])->out, "service_months.csv");
            continue;
        }

        const char *printed = truncate_decimals(run_program("%s --csv", commands[i])->out);

        for (char **line = split_lines(truncate_decimals(get_page(200, csv_links[i]))); *line;
             line++)
            cr_expect(strstr(printed, *line), "`%s` does not print %s", commands[i], *line);
    }
}
