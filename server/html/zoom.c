#include "server/html/zoom.h"

#include "reports/render/html_chart.h"
#include "server/html/page.h"
#include "server/html/page_url.h"

/* Returns the first point from `start` that has `key`, or -1. */
static int find_point(const Chart *chart, const char *key, int start)
{
    for (int point = start; point < chart->point_count; point++) {
        g_autofree char *point_key = html_format_point_key(chart, point);

        if (g_strcmp0(point_key, key) == 0)
            return point;
    }
    return -1;
}

void zoom_append_chart(const HtmlWriter *writer, const Chart *chart, int index)
{
    const PortalPage *page = writer->context;
    g_autofree char *zoom = page_url_get_parameter(page->url, ZOOM_PARAMETER);
    g_auto(GStrv) keys = g_strsplit(zoom ? zoom : "", "..", 2);
    const int first = g_strv_length(keys) == 2 ? find_point(chart, keys[0], 0) : -1;
    const int last = first >= 0 ? find_point(chart, keys[1], first) : -1;

    if (last < 0) {
        html_append_chart(writer, chart, index, NULL);
        return;
    }

    const Chart slice = chart_slice(chart, first, last - first + 1);
    g_autofree char *reset_url = page_url_set_parameter(page->url, ZOOM_PARAMETER, NULL);
    g_autofree char *reset_href = g_strdup_printf("%s%s#c%d", page->base_path, reset_url, index);
    html_append_chart(writer, &slice, index, reset_href);
}
