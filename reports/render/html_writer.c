#include "reports/render/html_writer.h"

#include "base/embed.h"
#include "reports/render/canvas.h"

/* Unsigned, because a signed char cannot hold the bytes of UTF-8. */
const unsigned char html_sort_script[] = {
#embed "sort_tables.js" suffix(, 0)
};
static const unsigned char style_sheet[] = {
#embed "report.css" suffix(, 0)
};

void html_append(GString *html, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *text = g_markup_vprintf_escaped(format, arguments);
    va_end(arguments);
    g_string_append(html, text);
}

void html_append_element(GString *html, const char *tag, const char *class_name, const char *text)
{
    if (text)
        html_append(html, "<%s class=\"%s\">%s</%s>\n", tag, class_name, text, tag);
}

char *html_resolve_link(const HtmlWriter *writer, const DocumentLink *link)
{
    return writer->resolve_link && (link->url || link->value) ? writer->resolve_link(writer, link)
                                                              : NULL;
}

void html_append_linked_text(const HtmlWriter *writer, const DocumentLink *link, const char *text)
{
    g_autofree char *href = html_resolve_link(writer, link);
    g_autofree char *escaped = g_markup_escape_text(text, -1);

    if (href)
        html_append(writer->html, "<a href=\"%s\">", href);
    g_string_append(writer->html, escaped);
    if (href)
        g_string_append(writer->html, "</a>");
}

const char *html_get_color_name(ColorRole color)
{
    static const char *const names[COLOR_ROLE_COUNT] = {
        [COLOR_NONE] = "none",
        [COLOR_USED] = "used",
        [COLOR_SMT] = "smt",
        [COLOR_WASTED] = "wasted",
        [COLOR_UNMEASURED] = "unmeasured",
        [COLOR_STRANDED] = "stranded",
        [COLOR_IDLE] = "idle",
        [COLOR_RESERVED] = "reserved",
        [COLOR_DOWN] = "down",
        [COLOR_TEXT] = "text",
        [COLOR_MUTED] = "muted",
        [COLOR_BORDER] = "rule",
        [COLOR_PANEL] = "panel",
        [COLOR_ALERT] = "alert",
        [COLOR_BACKGROUND] = "background",
    };

    return names[color];
}

void html_append_style_sheet(GString *css)
{
    for (ColorRole color = 0; color < COLOR_ROLE_COUNT; color++) {
        const char *name = html_get_color_name(color);

        g_string_append_printf(css, ":root { --%s: #%06x } .color-%s { --color: var(--%s) }\n",
                               name, palette[color], name, name);
    }
    g_string_append(css, (const char *)style_sheet);
}
