#include "server/html/table_controls.h"

#include "reports/render/html_table.h"
#include "server/html/page.h"
#include "server/html/page_url.h"

#include <inttypes.h>

typedef struct {
    const PortalPage *page;
    const DocumentTable *table;
    const TableControls *controls;
    int block_index;
} ControlledTable;

/* Returns the href of the table in `url` with `name` set to `value`. The caller frees it. */
static char *build_href(const ControlledTable *target, const char *url, const char *name,
                        const char *value)
{
    g_autofree char *changed = page_url_set_parameter(url, name, value);

    return g_strdup_printf("%s%s#t%d", target->page->base_path, changed, target->block_index);
}

/* The link reverses the current order. Otherwise it sorts text ascending and numbers descending. */
static HeadingLink build_heading_link(const ControlledTable *target, const OutputColumn *column)
{
    const TableControls *controls = target->controls;
    Span sort_keys = span_from_string(controls->sort);
    Span first_key = span_consume_field(&sort_keys, ',');
    const bool is_descending = span_consume_prefix(&first_key, "-");
    const bool is_current = span_equals_string(first_key, column->name);
    const bool links_descending = is_current ? !is_descending : !unit_is_text(column->unit);
    g_autofree char *sort = g_strconcat(links_descending ? "-" : "", column->name, NULL);
    g_autofree char *first_page_url =
        controls->page_parameter
            ? page_url_set_parameter(target->page->url, controls->page_parameter, NULL)
            : g_strdup(target->page->url);
    const char *order = is_descending ? "descending" : "ascending";

    return (HeadingLink){ build_href(target, first_page_url, controls->sort_parameter, sort),
                          is_current ? order : NULL };
}

static void append_sortable_table(const HtmlWriter *writer, const ControlledTable *target)
{
    const GArray *columns = target->table->shown_columns;
    g_autofree HeadingLink *headings = g_new(HeadingLink, columns->len);

    for (unsigned i = 0; i < columns->len; i++)
        headings[i] = build_heading_link(
            target, result_table_get_column(target->table->rows, g_array_index(columns, int, i)));
    html_append_table(writer, target->table, headings);
    for (unsigned i = 0; i < columns->len; i++)
        g_free(headings[i].href);
}

static void append_page_link(GString *html, const ControlledTable *target, const char *label,
                             int64_t page_number, bool is_enabled)
{
    g_autofree char *number = page_number > 1 ? g_strdup_printf("%" PRId64, page_number) : NULL;
    g_autofree char *href =
        build_href(target, target->page->url, target->controls->page_parameter, number);

    if (is_enabled)
        html_append(html, "<a class=\"button\" href=\"%s\">%s</a>\n", href, label);
    else
        html_append(html, "<a class=\"button\" role=\"link\" aria-disabled=\"true\">%s</a>\n",
                    label);
}

static void append_pager(GString *html, const ControlledTable *target)
{
    const TableControls *controls = target->controls;
    const int64_t page_number = controls->page_number;
    const int64_t skipped_count = (page_number - 1) * controls->page_size;
    const int64_t last_row = skipped_count + target->table->shown_row_count;
    const bool has_next = page_number < controls->page_count;

    if (page_number == 1 && !has_next)
        return;
    html_append(html,
                "<nav class=\"pager\" aria-label=\"Pages\"><span>Rows %s to %s of %s</span>\n",
                format_count((double)skipped_count + 1).text, format_count((double)last_row).text,
                format_count((double)controls->row_count).text);
    append_page_link(html, target, "First", 1, page_number > 1);
    append_page_link(html, target, "Previous", page_number - 1, page_number > 1);
    append_page_link(html, target, "Next", page_number + 1, has_next);
    append_page_link(html, target, "Last", controls->page_count, has_next);
    g_string_append(html, "</nav>\n");
}

static void append_controls(GString *html, const ControlledTable *target)
{
    const TableControls *controls = target->controls;

    g_string_append(html, "<div class=\"controls\">\n");
    if (controls->page_parameter)
        append_pager(html, target);
    if (controls->csv_url)
        html_append(html, "<a class=\"csv\" href=\"%s%s\">Download CSV</a>\n",
                    target->page->base_path, controls->csv_url);
    if (controls->command)
        html_append(html,
                    "<details class=\"command\"><summary>Command</summary>"
                    "<pre class=\"code\">%s</pre></details>\n",
                    controls->command);
    g_string_append(html, "</div>\n");
}

void table_controls_append_table(const HtmlWriter *writer, const DocumentTable *table, int index)
{
    const PortalPage *page = writer->context;
    const ControlledTable target = {
        page, table, g_hash_table_lookup(page->table_controls, GINT_TO_POINTER(index)), index
    };

    html_append(writer->html, "<div class=\"table\" id=\"t%d\">\n", index);
    if (target.controls && target.controls->sort_parameter)
        append_sortable_table(writer, &target);
    else
        html_append_table(writer, table, NULL);
    if (target.controls)
        append_controls(writer->html, &target);
    g_string_append(writer->html, "</div>\n");
}
