#include "server/assets/assets.h"
#include "server/html/page_url.h"
#include "server/html/render.h"
#include "tests/unit/check.h"

#define USER_TEXT "\"><i>&\xff"

static char *render_page(const PortalPage *page)
{
    g_autoptr(GBytes) bytes = portal_page_render(page);

    return g_strndup(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
}

static char *build_url(const DocumentLink *link, void *)
{
    g_autofree char *value = g_uri_escape_string(link->value, NULL, false);

    return g_str_equal(link->column, "day") ? g_strconcat("/days/", value, NULL) : NULL;
}

/* Returns three days, of which the second has no measurement, and their total. */
static ResultTable *create_days(const char *first_day)
{
    static const OutputColumn columns[] = {
        { "day", "Day", UNIT_TEXT, .is_key = true },
        { "used", "Used", .unit = UNIT_AMOUNT },
        { "wasted", "Wasted", .unit = UNIT_AMOUNT },
        { "eff_floor", "Floor", UNIT_EFFICIENCY, .is_floor_of_next = true },
        { "eff", "Efficiency", .unit = UNIT_EFFICIENCY },
    };
    ResultTable *days = result_table_new(columns, G_N_ELEMENTS(columns));

    result_table_add_row(days, (const char *[]){ first_day, "1000", "250", "0.4", "0.8" });
    result_table_add_row(days, (const char *[]){ "2026-03-02", NULL, NULL, NULL, NULL });
    result_table_add_row(days, (const char *[]){ "2026-03-03", "30", "0", "1", "1" });
    result_table_set_total(days, (const char *[]){ NULL, "1030", "250", "0.41", "0.8" });
    return days;
}

/* Returns a page with charts of create_days() as blocks 0 and 1, and its table as block 2. */
static PortalPage *create_page(const char *url, const char *first_day, TableControls controls)
{
    g_autoptr(ResultTable) days = create_days(first_day);
    PortalPage *page = portal_page_new("/base", url);
    Chart *hours = chart_new(CHART_COLUMNS, "Hours", "hours", UNIT_AMOUNT, days->row_count);
    Chart *ratios = chart_new(CHART_LINES, "Efficiency", "", UNIT_EFFICIENCY, days->row_count);

    page->build_url = build_url;
    chart_set_labels(hours, days, "day");
    chart_add_column(hours, "Used", COLOR_USED, days, "used");
    chart_add_column(hours, "Wasted", COLOR_WASTED, days, "wasted");
    document_add_chart(page->document, hours);
    chart_set_labels(ratios, days, "day");
    chart_add_column(ratios, "CPU", COLOR_USED, days, "eff");
    document_add_chart(page->document, ratios);
    portal_page_set_table_controls(
        page, document_add_table(page->document, NULL, NULL, days, ALL_COLUMNS, 0), controls);
    return page;
}

static char *render_days(const char *url, TableControls controls)
{
    g_autoptr(PortalPage) page = create_page(url, "2026-03-01", controls);

    return render_page(page);
}

Test(portal_html, escapes_all_text_and_has_no_inline_style_or_script)
{
    g_autoptr(PortalPage) page =
        create_page("/?a=" USER_TEXT, USER_TEXT,
                    (TableControls){ "sort", USER_TEXT, "page", 2, 3, 9, .csv_url = USER_TEXT,
                                     .command = USER_TEXT });
    Form *form = portal_page_add_form(page, USER_TEXT, USER_TEXT, false);

    page->viewer = page->search_text = USER_TEXT;
    page->document->title = document_format_text(page->document, "%s", USER_TEXT);
    g_ptr_array_add(page->document->warnings, g_strdup(USER_TEXT));
    portal_page_set_notice(page, (Notice){ NOTICE_INVALID, USER_TEXT, USER_TEXT, USER_TEXT });
    for (MenuKind menu = 0; menu < MENU_COUNT; menu++)
        portal_page_add_menu_item(page, menu, (MenuItem){ USER_TEXT, USER_TEXT, true });
    for (InputKind kind = INPUT_TEXT; kind <= INPUT_HIDDEN; kind++) {
        form_add_input(
            form, (FormInput){ kind, USER_TEXT, USER_TEXT, USER_TEXT, .placeholder = USER_TEXT });
        form_add_option(form, USER_TEXT, USER_TEXT);
    }

    g_autofree char *html = render_page(page);
    cr_expect(g_utf8_validate(html, -1, NULL));
    expect_substring("title", html, "<h1>&quot;&gt;&lt;i&gt;&amp;");
    cr_expect_not(
        g_regex_match_simple("<i>|<style|\\s(style|on\\w+)=|<script(?![^>]* src=)", html, 0, 0));
    cr_expect_not(g_regex_match_simple("(href|src|action)=\"(?!/base|#)", html, 0, 0));
}

Test(portal_html, links_cells_bars_cards_tiles_and_fields)
{
    g_autoptr(PortalPage) page = create_page("/", "a/b", (TableControls){});

    document_add_card(page->document, (Card){ .title = "Card", .link = { .url = "/c?a=1&b=2" } });
    document_add_tile(page->document, (Tile){ "Tile", QUANTITY(UNIT_COUNT, 1),
                                              .link = { .column = "day", .value = "t" } });
    document_add_field(page->document, true, "Job", "Field");
    document_link_last_block(page->document, (DocumentLink){ .url = "/f" });

    g_autofree char *html = render_page(page);
    expect_substring("cell", html, "<td class=\"text\"><a href=\"/base/days/a%2Fb\">a/b</a></td>");
    expect_substring("no URL", html, "data-value=\"1000\">1,000</td>");
    expect_substring("total", html, "<td class=\"text\">Total</td>");
    expect_substring("bar", html, "<a href=\"/base/days/a%2Fb\" data-key=\"a/b\"");
    expect_substring("card", html, "<a href=\"/base/c?a=1&amp;b=2\">Card</a>");
    expect_substring("tile", html, "<a href=\"/base/days/t\">Tile</a>");
    expect_substring("field", html, "<dd><a href=\"/base/f\">Field</a></dd>");
}

Test(portal_html, describes_each_point_with_its_range_and_unknown_values)
{
    g_autofree char *html = render_days("/", (TableControls){});

    expect_substring("stack", html, "\"2026-03-01\nUsed: 1,000\nWasted: 250\nTotal: 1,250\"");
    expect_substring("unknown stack", html, "\"2026-03-02\nTotal: n/a\"");
    expect_substring("one segment", html, "\"2026-03-03\nUsed: 30.0\"");
    expect_substring("range", html, "\"2026-03-01\nCPU: 40-80%\"");
    expect_substring("unknown", html, "\"2026-03-02\nCPU: n/a\"");
}

Test(portal_html, grouped_bars_show_each_value_and_no_total)
{
    g_autoptr(PortalPage) page = create_page("/", "2026-03-01", (TableControls){});

    document_get_blocks(page->document)->chart->kind = CHART_GROUPED_BARS;

    g_autofree char *html = render_page(page);
    expect_substring("point", html, "\"2026-03-03\nUsed: 30.0\nWasted: 0\"");
    expect_substring("value", html, ">250</text>");
    cr_expect_null(strstr(html, "1,250"));
}

Test(portal_html, zooms_only_to_a_range_of_existing_points)
{
    static const char *const ignored_urls[] = { "/?zoom=2026-03-03..2026-03-02",
                                                "/?zoom=2026-03-02", "/?zoom=2026-03-02..x",
                                                "/?zoom=..", "/?zoom=%zz" };
    g_autofree char *html = render_days("/?zoom=2026-03-02..2026-03-03&by=day", (TableControls){});

    cr_expect_null(strstr(html, "data-key=\"2026-03-01\""));
    expect_substring("values", html, "\"2026-03-03\nUsed: 30.0\"");
    expect_substring("rescaled axis", html, ">30</text>");
    expect_substring("reset", html, "href=\"/base/?by=day#c1\">Reset zoom");
    FOR_EACH_CASE (url, ignored_urls) {
        g_autofree char *whole = render_days(*url, (TableControls){});

        expect_substring(*url, whole, "data-key=\"2026-03-01\"");
        expect_true(*url, !strstr(whole, "Reset zoom"));
    }
}

Test(portal_html, zoomed_time_axis_keeps_the_elapsed_time)
{
    g_autoptr(PortalPage) page = portal_page_new("", "/?zoom=3000..3540");
    Chart *chart = chart_new(CHART_LINES, "CPU", "CPUs", UNIT_AMOUNT, 100);
    double *values = chart_append_series(chart, "Used", COLOR_USED)->values;

    chart->interval_s = 60;
    for (int point = 0; point < chart->point_count; point++)
        values[point] = point;
    document_add_chart(page->document, chart);

    g_autofree char *html = render_page(page);
    expect_substring("first point", html, "\"00:50:00 to 00:51:00\nUsed: 50.0\"");
    expect_substring("first tick", html, ">50 min</text>");
    expect_substring("last tick", html, ">60 min</text>");
    cr_expect_null(strstr(html, ">48 min</text>"));
    cr_expect_null(strstr(html, "data-key=\"3600\""));
}

Test(portal_html, heading_reverses_the_order_and_returns_to_the_first_page)
{
    g_autofree char *html =
        render_days("/j?page=2&sort=-used,day&u=a%26b",
                    (TableControls){ "sort", "-used,day", "page", 2, 3, .row_count = 7 });

    expect_substring("current", html,
                     "aria-sort=\"descending\"><a href=\"/base/j?u=a%26b&amp;sort=used#t2\">");
    expect_substring("text", html, "\"day\"><a href=\"/base/j?u=a%26b&amp;sort=day#t2\">");
    expect_substring("number", html, "\"wasted\"><a href=\"/base/j?u=a%26b&amp;sort=-wasted#t2\">");
}

Test(portal_html, pager_links_to_the_pages_that_exist)
{
    static const struct {
        int page_number, page_count, row_count;
        const char *expected;
    } cases[] = {
        { 2, 3, 7, "<span>Rows 4 to 6 of 7</span>" },
        { 2, 3, 7, "href=\"/base/j#t2\">Previous" },
        { 2, 3, 7, "href=\"/base/j?page=3#t2\">Last" },
        { 1, 3, 9, "aria-disabled=\"true\">Previous" },
        { 2, 2, 6, "aria-disabled=\"true\">Next" },
        { 2, 3, 1000, "href=\"/base/j?page=3#t2\">Next" },
        { 1, 3, 1000, "href=\"/base/j?page=3#t2\">Last" },
        { 3, 3, 1000, "aria-disabled=\"true\">Next" },
        { 1, 1, 3, "<div class=\"controls\">\n</div>" },
    };

    FOR_EACH_CASE (c, cases) {
        g_autofree char *html =
            render_days("/j?page=2", (TableControls){ .page_parameter = "page",
                                                      .page_number = c->page_number,
                                                      .page_size = 3,
                                                      .row_count = c->row_count,
                                                      .page_count = c->page_count });

        expect_substring("pager", html, c->expected);
    }
}

Test(portal_html, form_keeps_values_that_its_inputs_do_not_offer)
{
    g_autoptr(PortalPage) page = portal_page_new("", "/");
    Form *form = portal_page_add_form(page, "/explore", "Show", false);

    form_add_input(form, (FormInput){ INPUT_SELECT, "by", "By", .value = "user,day" });
    form_add_option(form, "user", "User");
    form_add_input(form, (FormInput){ INPUT_DATE, "since", "From", .value = "now-7days" });
    form_add_input(form,
                   (FormInput){ INPUT_DATE, "until", "To", "2026-03-01", .is_advanced = true });

    g_autofree char *html = render_page(page);
    expect_substring("select", html, "<option value=\"user,day\" selected>");
    expect_substring("relative time", html, "type=\"text\" name=\"since\" value=\"now-7days\"");
    expect_substring("date", html, "type=\"date\" name=\"until\"");
    expect_substring("advanced", html, "<details open>");
}

Test(portal_html, form_of_dates_and_filters_is_collapsed_in_the_toolbar)
{
    g_autoptr(PortalPage) page = portal_page_new("", "/");
    Form *form = portal_page_add_form(page, "/site", "Show", false);

    form_add_input(form, (FormInput){ INPUT_DATE, "since", .label = "From" });
    form_add_input(form, (FormInput){ INPUT_TEXT, "user", "User", .is_advanced = true });

    g_autofree char *html = render_page(page);
    expect_substring("start", html,
                     "<div class=\"toolbar\"><form action=\"/site\" method=\"get\">\n<details>");
    expect_substring("end", html, "Show</button>\n</div></details>");
}

Test(portal_html, sets_a_parameter_without_changing_the_others)
{
    static const struct {
        const char *url, *value, *expected;
    } cases[] = {
        { "/a", "x y&z", "/a?p=x%20y%26z" },
        { "/a?p=1&pp=2&p&&q=p", "3", "/a?pp=2&q=p&p=3" },
        { "/a?p=1", NULL, "/a" },
    };

    FOR_EACH_CASE (c, cases) {
        g_autofree char *url = page_url_set_parameter(c->url, "p", c->value);
        g_autofree char *value = page_url_get_parameter(url, "p");

        expect_text(c->url, url, c->expected);
        expect_true(c->url, g_strcmp0(value, c->value) == 0);
    }

    g_autofree char *value = page_url_get_parameter("/a?flag&p=5+Mar", "p");
    expect_text("after a parameter without a value", value, "5 Mar");
}

Test(portal_html, finds_assets_only_by_their_exact_name)
{
    expect_substring("palette", asset_find("portal.css")->content, "--wasted: #e07b1a");
    cr_expect_str_neq(asset_find("portal.js")->version, asset_find("charts.js")->version);
    cr_expect_null(asset_find("../portal.js"));
}
