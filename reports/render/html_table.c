#include "reports/render/html_table.h"

/* In characters. A style sheet may keep shorter text on one line. */
static constexpr size_t MIN_LONG_TEXT_WIDTH = 32;

static void append_row(const HtmlWriter *writer, const DocumentTable *table, int row)
{
    static const char *const classes[] = { [CELL_PLAIN] = "",
                                           [CELL_UNKNOWN] = " unknown",
                                           [CELL_POOR_EFFICIENCY] = " poor" };
    GString *html = writer->html;

    g_string_append(html, "<tr>");
    for (unsigned i = 0; i < table->shown_columns->len; i++) {
        const int index = g_array_index(table->shown_columns, int, i);
        const OutputColumn *column = result_table_get_column(table->rows, index);
        const bool is_text = unit_is_text(column->unit);
        const char *value = result_table_get_row(table->rows, row)[index];
        const DocumentLink link = { .column = column->name,
                                    .value = row == RESULT_TOTAL_ROW ? NULL : value,
                                    .row = { table->rows, row } };
        g_autofree char *text = document_table_format_cell(table, row, i);

        g_string_append_printf(html, "<td class=\"%s%s%s\"", is_text ? "text" : "number",
                               classes[cell_get_style(table->rows, row, index)],
                               text_get_width(text) >= MIN_LONG_TEXT_WIDTH ? " long" : "");
        if (value && !is_text)
            g_string_append_printf(html, " data-value=\"%.15g\"", g_ascii_strtod(value, NULL));
        g_string_append_c(html, '>');
        html_append_linked_text(writer, &link, text);
        g_string_append(html, "</td>");
    }
    g_string_append(html, "</tr>\n");
}

static void append_heading(GString *html, const OutputColumn *column, const HeadingLink *link)
{
    html_append(html, "<th scope=\"col\" class=\"%s\" data-column=\"%s\"",
                unit_is_text(column->unit) ? "text" : "number", column->name);
    if (link && link->order)
        html_append(html, " aria-sort=\"%s\"", link->order);
    if (link)
        html_append(html, "><a href=\"%s\">%s</a></th>", link->href, column->heading);
    else
        html_append(html, "><button>%s</button></th>", column->heading);
}

static void append_totals(const HtmlWriter *writer, const DocumentTable *table)
{
    append_row(writer, table, RESULT_TOTAL_ROW);
    if (table->previous) {
        DocumentTable previous = *table;

        previous.rows = table->previous;
        previous.total_label = "Before";
        append_row(writer, &previous, RESULT_TOTAL_ROW);
    }
}

void html_append_table(const HtmlWriter *writer, const DocumentTable *table,
                       const HeadingLink *headings)
{
    GString *html = writer->html;

    g_string_append(html, "<div class=\"scroll\"><table>");
    if (table->caption)
        html_append(html, "<caption>%s</caption>", table->caption);
    g_string_append(html, "\n<thead><tr>");
    for (unsigned i = 0; i < table->shown_columns->len; i++)
        append_heading(
            html, result_table_get_column(table->rows, g_array_index(table->shown_columns, int, i)),
            headings ? &headings[i] : NULL);
    g_string_append(html, "</tr></thead>\n<tbody>\n");
    for (int row = 0; row < table->shown_row_count; row++)
        append_row(writer, table, row);
    g_string_append(html, "</tbody>\n");
    if (table->total_label) {
        g_string_append(html, "<tfoot>");
        append_totals(writer, table);
        g_string_append(html, "</tfoot>\n");
    }
    g_string_append(html, "</table></div>\n");
}
