#include "reports/render/html_chart.h"

#include "reports/render/canvas.h"

#include <math.h>

/* In SVG units. Phones get a narrower drawing, so that its text is not scaled down. */
static constexpr double PHONE_WIDTH = 250.0;

static void draw_box(Canvas *canvas, Box box, ColorRole color)
{
    g_string_append_printf(
        canvas->target,
        "<rect class=\"color-%s\" x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\"/>",
        html_get_color_name(color), box.x, box.y, box.width, box.height);
}

static void draw_line(Canvas *canvas, const Point *points, int count, ColorRole color, double width,
                      bool is_dashed)
{
    g_string_append_printf(
        canvas->target, "<polyline class=\"color-%s\" stroke-width=\"%.1f\"%s points=\"",
        html_get_color_name(color), width, is_dashed ? " stroke-dasharray=\"3 2\"" : "");
    for (int i = 0; i < count; i++)
        g_string_append_printf(canvas->target, "%.1f,%.1f ", points[i].x, points[i].y);
    g_string_append(canvas->target, "\"/>");
}

static void draw_dot(Canvas *canvas, Point center, double radius, ColorRole color, bool is_hollow)
{
    g_string_append_printf(
        canvas->target,
        "<circle class=\"color-%s%s\" cx=\"%.1f\" cy=\"%.1f\" r=\"%.1f\" stroke-width=\"%.1f\"/>",
        html_get_color_name(color), is_hollow ? " hollow" : "", center.x, center.y, radius,
        radius / 3);
}

static void draw_text(Canvas *canvas, Point point, TextAnchor anchor, ColorRole color,
                      const char *text)
{
    static const char *const anchors[] = { "start", "middle", "end" };
    g_autofree char *escaped = g_markup_escape_text(text, -1);

    g_string_append_printf(
        canvas->target,
        "<text class=\"color-%s\" x=\"%.1f\" y=\"%.1f\" text-anchor=\"%s\">%s</text>",
        html_get_color_name(color), point.x, point.y + 0.36 * CHART_FONT_SIZE, anchors[anchor],
        escaped);
}

/* Overestimates the width, because the browser's font is unknown. */
static double measure_text(Canvas *, const char *text)
{
    double ems = 0.58 * (double)text_get_width(text);

    for (const char *character = text; *character; character++)
        ems += strchr("mwMW%@", *character) ? 0.38 : (g_ascii_isupper(*character) ? 0.12 : 0);
    return ems * CHART_FONT_SIZE;
}

void html_append_hatch_pattern(GString *html)
{
    g_string_append_printf(
        html,
        "<svg class=\"patterns\" width=\"0\" height=\"0\" aria-hidden=\"true\">"
        "<pattern id=\"hatch\" width=\"%g\" height=\"9\" patternUnits=\"userSpaceOnUse\" "
        "patternTransform=\"rotate(45)\"><rect width=\"%g\" height=\"9\"/></pattern></svg>\n",
        HATCH_SPACING, HATCH_WIDTH);
}

static double get_point_start_s(const Chart *chart, int point)
{
    return chart->start_s + chart->interval_s * point;
}

char *html_format_point_key(const Chart *chart, int point)
{
    if (chart->interval_s > 0)
        return g_strdup_printf("%.10g", get_point_start_s(chart, point));
    if (!chart->is_time_series)
        return NULL;
    return chart->links[point].value ? text_escape_for_terminal(chart->links[point].value)
                                     : g_strdup(chart->labels[point]);
}

static bool is_stacked(const Chart *chart)
{
    return chart->series_count > 1 &&
           (chart->kind == CHART_BARS || chart->kind == CHART_PERCENT_BARS ||
            chart->kind == CHART_COLUMNS);
}

/* Appends the label and values of `point` to `description`, and each value's color to `colors`. */
static void describe_point(const Chart *chart, int point, GString *description, GString *colors)
{
    const double sum = chart_sum_point(chart, point);
    int segment_count = 0;

    if (chart->interval_s > 0)
        g_string_append_printf(description, "%s to %s",
                               format_duration(get_point_start_s(chart, point)).text,
                               format_duration(get_point_start_s(chart, point + 1)).text);
    else
        g_string_append(description, chart->labels[point]);
    for (const ChartSeries *series = chart->series; series->name; series++) {
        const double value = series->values[point];

        /* Where nothing was measured, the used and wasted hours are 0 only so that a stack adds up.
         */
        if (is_stacked(chart) && !(value > 0))
            continue;
        g_string_append_printf(description, "\n%s: %s", series->name,
                               chart_format_value(chart, series, point).text);
        if (chart->kind == CHART_PERCENT_BARS && sum > 0)
            g_string_append_printf(description, " (%s)",
                                   quantity_format(QUANTITY(UNIT_RATIO, value / sum)).text);
        g_string_append_printf(colors, "%s ", html_get_color_name(series->color));
        segment_count += !series->is_limit;
    }
    if (is_stacked(chart) && segment_count != 1)
        g_string_append_printf(description, "\nTotal: %s",
                               quantity_format(QUANTITY(chart->unit, sum)).text);
}

/* Only the first point is in the tab order; the portal's script moves the focus to the others. */
static void append_point(const HtmlWriter *writer, const Chart *chart, int point, Box box)
{
    g_autoptr(GString) description = g_string_new(NULL);
    g_autoptr(GString) colors = g_string_new(NULL);
    g_autofree char *href = html_resolve_link(writer, &chart->links[point]);
    g_autofree char *key = html_format_point_key(chart, point);
    GString *html = writer->html;

    describe_point(chart, point, description, colors);
    if (href)
        html_append(html, "<a href=\"%s\"", href);
    else
        g_string_append(html, "<g role=\"img\"");
    if (key)
        html_append(html, " data-key=\"%s\"", key);
    html_append(html, " aria-label=\"%s\"", description->str);
    g_string_append_printf(html,
                           " class=\"point\" tabindex=\"%d\" data-colors=\"%s\"><rect x=\"%.2f\" "
                           "y=\"%.1f\" width=\"%.2f\" height=\"%.1f\"/></%s>",
                           point ? -1 : 0, g_strchomp(colors->str), box.x, box.y, box.width,
                           box.height, href ? "a" : "g");
}

static void append_svg(const HtmlWriter *writer, const Chart *chart, double width,
                       const char *class_name)
{
    Canvas canvas = { writer->html, draw_box, draw_line, draw_dot, draw_text, measure_text };
    const bool is_interactive = writer->resolve_link != NULL;

    html_append(writer->html,
                "<svg class=\"%s\" viewBox=\"0 0 %.0f %.0f\" font-size=\"%g\" role=\"%s\" "
                "aria-label=\"%s\"><g aria-hidden=\"true\">",
                class_name, width, chart_compute_height(chart, &canvas, width), CHART_FONT_SIZE,
                is_interactive ? "group" : "img", chart->title);
    chart_draw(chart, &canvas, (Point){ 0, 0 }, width);
    g_string_append(writer->html, "</g>");
    if (is_interactive) {
        g_autofree Box *boxes = g_new(Box, (size_t)chart->point_count);

        chart_locate_points(chart, &canvas, width, boxes);
        for (int point = 0; point < chart->point_count; point++)
            append_point(writer, chart, point, boxes[point]);
    }
    g_string_append(writer->html, "</svg>\n");
}

void html_append_chart(const HtmlWriter *writer, const Chart *chart, int index,
                       const char *reset_href)
{
    html_append(writer->html, "<figure id=\"c%d\" class=\"of%d\"><figcaption>%s <span>%s</span>",
                index, chart->charts_per_row, chart->title, chart->unit_label);
    if (reset_href)
        html_append(writer->html, " <a class=\"reset-zoom\" href=\"%s\">Reset zoom</a>",
                    reset_href);
    g_string_append(writer->html, "</figcaption>\n");
    append_svg(writer, chart, writer->chart_width / chart->charts_per_row, "wide");
    append_svg(writer, chart, PHONE_WIDTH, "narrow");
    g_string_append(writer->html, "</figure>\n");
}
