/* The state and primitives of HTML output, which the report and the portal share. The markup has
 * no inline style or script. */
#pragma once

#include "reports/document/document.h"

typedef struct HtmlWriter HtmlWriter;

struct HtmlWriter {
    GString *html;
    double chart_width; /* of a chart that fills its row, in SVG units */

    /* The portal's extensions. Each may be NULL. */
    /* Returns the href of `link`, or NULL for none; the caller frees it. */
    char *(*resolve_link)(const HtmlWriter *writer, const DocumentLink *link);
    /* These replace html_append_table() and html_append_chart(). `index` is that of the block. */
    void (*append_table)(const HtmlWriter *writer, const DocumentTable *table, int index);
    void (*append_chart)(const HtmlWriter *writer, const Chart *chart, int index);
    const void *context;
};

/* Like g_string_append_printf(), but escapes each argument for HTML. Strings are valid UTF-8. */
void html_append(GString *html, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Appends nothing if `text` is NULL. */
void html_append_element(GString *html, const char *tag, const char *class_name, const char *text);

/* Returns the href of `link`, or NULL if it has none. The caller frees it. */
char *html_resolve_link(const HtmlWriter *writer, const DocumentLink *link);

/* Appends `text`, inside an anchor if `link` has an href. */
void html_append_linked_text(const HtmlWriter *writer, const DocumentLink *link, const char *text);

/* Returns NAME. The style sheet has the variable --NAME, and the class color-NAME, which sets the
 * variable --color to it. */
const char *html_get_color_name(ColorRole color);

/* Appends the CSS of the palette and of all blocks. */
void html_append_style_sheet(GString *css);

/* The JavaScript that sorts a table whose headings are buttons. */
extern const unsigned char html_sort_script[];
