/* Renders a Document as one self-contained HTML file with inline SVG and no network requests. */
#include "reports/render/html_blocks.h"
#include "reports/render/html_chart.h"
#include "reports/render/renderers.h"

static constexpr double CHART_WIDTH = 560.0;

/* Returns the hash of the script for the Content-Security-Policy. The caller frees it. */
static char *compute_script_digest(void)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    guint8 digest[32];
    gsize length = sizeof digest;

    g_checksum_update(checksum, html_sort_script, -1);
    g_checksum_get_digest(checksum, digest, &length);
    return g_base64_encode(digest, length);
}

static void append_head(GString *html, const Document *document, PaperSize paper)
{
    g_autofree char *digest = compute_script_digest();

    html_append(html,
                "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
                "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
                "img-src data:; style-src 'unsafe-inline'; script-src 'sha256-%s'\">\n"
                "<title>%s: %s, %s</title>\n<style>\n@page { size: %s; margin: 14mm }\n",
                digest, document->kind, document->title, document->subtitle,
                paper == PAPER_A4 ? "A4" : "letter");
    html_append_style_sheet(html);
    g_string_append(html, "</style>\n</head>\n");
}

static void append_logo(GString *html, GBytes *png)
{
    g_autofree char *encoded = g_base64_encode(g_bytes_get_data(png, NULL), g_bytes_get_size(png));

    g_string_append_printf(html, "<img alt=\"Logo\" src=\"data:image/png;base64,%s\">\n", encoded);
}

GBytes *render_html(const Document *document, PaperSize paper, GError **)
{
    GString *html = g_string_new(NULL);

    append_head(html, document, paper);
    html_append_hatch_pattern(g_string_append(html, "<body>\n"));
    html_append(html, "<header><div class=\"top\"><b>%s</b><span>%s</span></div>\n", document->kind,
                document->as_of);
    if (document->logo)
        append_logo(html, document->logo);
    html_append(html, "<h1>%s</h1><p>%s</p></header>\n", document->title, document->subtitle);
    html_append_section_links(html, document);
    g_string_append(html, "<main>\n");
    html_append_blocks(&(HtmlWriter){ .html = html, .chart_width = CHART_WIDTH }, document);
    g_string_append_printf(html, "</main>\n<script>%s</script>\n</body>\n</html>\n",
                           (const char *)html_sort_script);
    return g_string_free_to_bytes(html);
}
