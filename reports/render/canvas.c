#include "reports/render/canvas.h"

#include "reports/document/cell.h"

#include <math.h>

static constexpr int MAX_LABEL_LENGTH = 80;
static constexpr double LABEL_GAP = 6.0;
static constexpr double SWATCH_SIZE = 8.0;
static constexpr double LEGEND_GAP = 4.0;
static constexpr double GROUPED_BAR_PITCH = 8.5;
static constexpr double GROUP_GAP = 5.0;

/* Blue and orange are distinct under all common color vision deficiencies. Adjacent segments of a
 * stack also differ in lightness, for grayscale printing. */
const uint32_t palette[COLOR_ROLE_COUNT] = {
    [COLOR_USED] = 0x17497a,       [COLOR_SMT] = 0x9cc7e8,        [COLOR_WASTED] = 0xe07b1a,
    [COLOR_UNMEASURED] = 0x7c8794, [COLOR_STRANDED] = 0x8a4a86,   [COLOR_IDLE] = 0xe2e6eb,
    [COLOR_RESERVED] = 0xa9b2bd,   [COLOR_DOWN] = 0x23282f,       [COLOR_TEXT] = 0x1c2430,
    [COLOR_MUTED] = 0x5d6875,      [COLOR_BORDER] = 0xd9dee4,     [COLOR_PANEL] = 0xf3f5f8,
    [COLOR_ALERT] = 0xb04a00,      [COLOR_BACKGROUND] = 0xffffff, [COLOR_NONE] = 0xffffff,
};

char *canvas_ellipsize_text(Canvas *canvas, const char *text, double width)
{
    char *shortened = g_strdup(text);

    for (long kept = MIN(g_utf8_strlen(text, -1) - 1, MAX_LABEL_LENGTH);
         kept > 0 && canvas->measure_text(canvas, shortened) > width; kept--) {
        g_free(shortened);
        shortened =
            g_strdup_printf("%.*s…", (int)(g_utf8_offset_to_pointer(text, kept) - text), text);
    }
    return shortened;
}

static double get_row_height(const Chart *chart)
{
    if (chart->kind == CHART_GROUPED_BARS)
        return GROUPED_BAR_PITCH * chart->series_count + GROUP_GAP;
    return chart->kind == CHART_PERCENT_BARS ? 22 : 15;
}

static FormatBuffer format_sum(const Chart *chart, int point)
{
    return quantity_format(QUANTITY(chart->unit, chart_sum_point(chart, point)));
}

static void draw_segment_label(Canvas *canvas, Box segment, ColorRole color, FormatBuffer label)
{
    const double width = canvas->measure_text(canvas, label.text) + 3;
    const Point middle = { segment.x + segment.width / 2, segment.y + segment.height / 2 };
    const bool is_dark = color == COLOR_USED || color == COLOR_STRANDED || color == COLOR_DOWN;

    if (width + 2 > segment.width)
        return;
    if (color == COLOR_UNMEASURED)
        canvas->draw_box(canvas, (Box){ middle.x - width / 2, middle.y - 4.5, width, 9 },
                         COLOR_BACKGROUND);
    canvas->draw_text(canvas, middle, ANCHOR_MIDDLE, is_dark ? COLOR_BACKGROUND : COLOR_TEXT,
                      label.text);
}

static void draw_bar(const Chart *chart, Canvas *canvas, int point, Box bar)
{
    const double sum = chart_sum_point(chart, point);
    Box segment = bar;

    for (const ChartSeries *series = chart->series; series->name; series++) {
        const double share = series->values[point] / sum;

        if (!(share > 0))
            continue;
        /* A narrow gap separates segments that look alike in grayscale. */
        segment.width = bar.width * share - MIN(0.6, bar.width * share / 3);
        canvas->draw_box(canvas, segment, series->color);
        if (chart->kind == CHART_PERCENT_BARS)
            draw_segment_label(canvas, segment, series->color,
                               chart->shows_amounts ? format_amount(series->values[point])
                                                    : format_percent(share));
        segment.x += bar.width * share;
    }
}

/* Draws the labels on the left of `box`, and returns the rest of it. */
static Box draw_row_labels(const Chart *chart, Canvas *canvas, Box box)
{
    double width = 0;

    for (int point = 0; point < chart->point_count; point++)
        width = fmax(width, canvas->measure_text(canvas, chart->labels[point]));
    width = MIN(width, box.width / 3);
    for (int point = 0; point < chart->point_count; point++) {
        g_autofree char *label = canvas_ellipsize_text(canvas, chart->labels[point], width);

        canvas->draw_text(canvas, (Point){ box.x, box.y + get_row_height(chart) * (point + 0.5) },
                          ANCHOR_START, COLOR_TEXT, label);
    }
    return (Box){ box.x + width + LABEL_GAP, box.y, box.width - width - LABEL_GAP, box.height };
}

static void draw_bar_value(Canvas *canvas, Box bar, FormatBuffer value)
{
    canvas->draw_text(canvas, (Point){ bar.x + bar.width + LABEL_GAP / 2, bar.y + bar.height / 2 },
                      ANCHOR_START, COLOR_MUTED, value.text);
}

/* Each bar has its sum on the right. */
static void draw_stacked_bars(const Chart *chart, Canvas *canvas, Box box)
{
    const bool is_percent = chart->kind == CHART_PERCENT_BARS;
    double sum_width = 0, maximum = 0;

    for (int point = 0; point < chart->point_count; point++) {
        const FormatBuffer sum = format_sum(chart, point);

        sum_width =
            is_percent ? 0 : fmax(sum_width, canvas->measure_text(canvas, sum.text) + LABEL_GAP);
        maximum = fmax(maximum, chart_sum_point(chart, point));
    }
    for (int point = 0; point < chart->point_count; point++) {
        const double sum = chart_sum_point(chart, point);
        const Box bar = { box.x, box.y + get_row_height(chart) * point + 2,
                          sum > 0 ? (box.width - sum_width) * (is_percent ? 1 : sum / maximum) : 0,
                          get_row_height(chart) - 4 };

        draw_bar(chart, canvas, point, bar);
        if (!is_percent || !(sum > 0))
            draw_bar_value(canvas, bar, format_sum(chart, point));
    }
}

static void draw_grouped_bars(const Chart *chart, Canvas *canvas, Box box)
{
    double value_width = 0, maximum = 0;

    for (const ChartSeries *series = chart->series; series->name; series++) {
        for (int point = 0; point < chart->point_count; point++) {
            const FormatBuffer value = chart_format_value(chart, series, point);

            value_width = fmax(value_width, canvas->measure_text(canvas, value.text) + LABEL_GAP);
            maximum = fmax(maximum, series->values[point]);
        }
    }
    for (int point = 0; point < chart->point_count; point++) {
        Box bar = { box.x, box.y + get_row_height(chart) * point + GROUP_GAP / 2, 0,
                    GROUPED_BAR_PITCH - 1 };

        for (const ChartSeries *series = chart->series; series->name; series++) {
            const double value = series->values[point];

            bar.width = value > 0 ? (box.width - value_width) * value / maximum : 0;
            canvas->draw_box(canvas, bar, series->color);
            draw_bar_value(canvas, bar, chart_format_value(chart, series, point));
            bar.y += GROUPED_BAR_PITCH;
        }
    }
}

static void draw_bars(const Chart *chart, Canvas *canvas, Box box)
{
    (chart->kind == CHART_GROUPED_BARS ? draw_grouped_bars : draw_stacked_bars)(
        chart, canvas, draw_row_labels(chart, canvas, box));
}

bool chart_is_horizontal(const Chart *chart)
{
    return chart->kind == CHART_BARS || chart->kind == CHART_PERCENT_BARS ||
           chart->kind == CHART_GROUPED_BARS;
}

static bool has_marker(const Chart *chart)
{
    for (const ChartSeries *series = chart->series; series->name; series++)
        if (memchr(series->is_marked, true, (size_t)chart->point_count))
            return true;
    return false;
}

/* Draws the legend symbol of `series`, or of marked points if `series` is NULL. */
static void draw_swatch(const Chart *chart, Canvas *canvas, const ChartSeries *series,
                        Point position)
{
    if (!series)
        canvas->draw_dot(canvas, (Point){ position.x + SWATCH_SIZE / 2, position.y },
                         MARKER_RADIUS - 1, COLOR_ALERT, true);
    else if (series->is_limit || chart->kind == CHART_LINES)
        canvas->draw_line(canvas, (Point[]){ position, { position.x + SWATCH_SIZE, position.y } },
                          2, series->color, 1.4, series->is_limit);
    else
        canvas->draw_box(
            canvas, (Box){ position.x, position.y - SWATCH_SIZE / 2, SWATCH_SIZE, SWATCH_SIZE },
            series->color);
}

/* Returns the height of the legend, and draws it if `should_draw`. */
static double lay_out_legend(const Chart *chart, Canvas *canvas, Box box, bool should_draw)
{
    const int entry_count = chart->is_histogram ? 0 : chart->series_count + has_marker(chart);
    Point position = { box.x, box.y + CHART_LINE_HEIGHT / 2 };

    if (entry_count == 1 && chart->charts_per_row == 1)
        return 0;
    for (int i = 0; i < entry_count; i++) {
        const ChartSeries *series = i < chart->series_count ? &chart->series[i] : NULL;

        if (series && !series_has_positive_value(chart, series))
            continue;

        g_autofree char *name = canvas_ellipsize_text(
            canvas, series ? series->name : chart->marker_label, box.width - 2 * SWATCH_SIZE);
        const double width = SWATCH_SIZE + 4 + canvas->measure_text(canvas, name);
        if (position.x + width > box.x + box.width)
            position = (Point){ box.x, position.y + CHART_LINE_HEIGHT };
        if (should_draw) {
            draw_swatch(chart, canvas, series, position);
            canvas->draw_text(canvas, (Point){ position.x + SWATCH_SIZE + 4, position.y },
                              ANCHOR_START, COLOR_TEXT, name);
        }
        position.x += width + 10;
    }
    return position.y + CHART_LINE_HEIGHT / 2 + LEGEND_GAP - box.y;
}

static double get_plot_height(const Chart *chart)
{
    if (chart_is_horizontal(chart))
        return get_row_height(chart) * chart->point_count;
    return (chart->charts_per_row == 3 ? 84 : 128) + (chart->x_axis_label ? CHART_LINE_HEIGHT : 0);
}

double chart_compute_height(const Chart *chart, Canvas *canvas, double width)
{
    return get_plot_height(chart) + lay_out_legend(chart, canvas, (Box){ .width = width }, false);
}

void chart_draw(const Chart *chart, Canvas *canvas, Point corner, double width)
{
    const Box box = { corner.x, corner.y, width, get_plot_height(chart) };

    (chart_is_horizontal(chart) ? draw_bars : chart_draw_vertical)(chart, canvas, box);
    lay_out_legend(chart, canvas, (Box){ box.x, box.y + box.height + LEGEND_GAP, width, 0 }, true);
}

void chart_locate_points(const Chart *chart, Canvas *canvas, double width, Box *boxes)
{
    if (!chart_is_horizontal(chart)) {
        chart_locate_vertical_points(chart, canvas, (Box){ 0, 0, width, get_plot_height(chart) },
                                     boxes);
        return;
    }
    for (int point = 0; point < chart->point_count; point++)
        boxes[point] = (Box){ 0, get_row_height(chart) * point, width, get_row_height(chart) };
}
