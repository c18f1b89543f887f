#include "reports/render/renderers.h"
#include "reports/render/terminal.h"
#include "tests/unit/check.h"

#define USER_TEXT "<i>&\x1b"

/* Returns a document with `text` in each type of block that can contain user input. */
static Document *create_document(const char *text)
{
    static const OutputColumn columns[] = { { "name", "Name", .unit = UNIT_TEXT } };
    g_autoptr(ResultTable) table = result_table_new(columns, G_N_ELEMENTS(columns));
    Chart *chart = chart_new(CHART_BARS, text, "hours", UNIT_AMOUNT, 1);
    Document *document = document_new();

    document->kind = document->subtitle = document->as_of = "Test";
    document->title = document_format_text(document, "%s", text);
    for (BlockKind kind = BLOCK_SECTION; kind <= BLOCK_CODE; kind++)
        document_add_text(document, kind, "%s", text);
    document_add_field(document, true, "Job", "%s", text);
    document_add_tile(document,
                      (Tile){ text, QUANTITY(UNIT_COUNT, 1), text, text, .color = COLOR_USED });
    document_add_card(document, (Card){ .title = text, .tag = text, .text = text, .code = text });
    chart_set_label(chart, 0, text);
    chart_append_series(chart, text, COLOR_USED)->values[0] = 2;
    document_add_chart(document, chart);
    result_table_add_row(table, (const char *[]){ text });
    result_table_add_row(table, (const char *[]){ "omitted" });
    result_table_add_warning(table, "Incomplete.");
    document_add_table(document, NULL, text, table, ALL_COLUMNS, 1);
    document_add_table(document, "hidden", "Hidden", table, NULL, 0);
    return document;
}

Test(document, has_each_warning_once_and_omits_an_empty_chart)
{
    g_autoptr(Document) document = create_document("name");

    expect_number("warnings", document->warnings->len, 1);
    cr_expect_not(document_add_chart(document, chart_new(CHART_BARS, "", "", UNIT_AMOUNT, 1)));
    cr_expect_eq(document_get_blocks(document)[document->blocks->len].kind, BLOCK_END);
}

Test(document, terminal_escapes_control_characters)
{
    g_autoptr(Document) document = create_document(USER_TEXT);
    g_autofree char *text = NULL;
    size_t length;
    FILE *stream = open_memstream(&text, &length);

    terminal_render_document(document, stream);
    fclose(stream);
    expect_substring("field", text, "\nJob           <i>&\\x1b\n");
    expect_substring("row limit", text, "\n1 more");
    cr_expect_null(strchr(text, '\x1b'));
    cr_expect_null(strstr(text, "Hidden"));
}

Test(document, html_escapes_markup_and_control_characters)
{
    g_autoptr(Document) document = create_document(USER_TEXT);
    g_autoptr(GBytes) bytes = render_html(document, PAPER_A4, NULL);
    g_autofree char *html = g_strndup(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));

    expect_substring("cell", html, "<td class=\"text\">&lt;i&gt;&amp;\\x1b</td>");
    expect_substring("caption", html, ": the first 1 of 2</caption>");
    cr_expect_null(strstr(html, "<i>"));
    cr_expect_null(strchr(html, '\x1b'));
    cr_expect_null(strstr(html, "Hidden"));
}
