/* Draws column and line charts with their axes. */
#include "reports/document/axis.h"
#include "reports/document/cell.h"
#include "reports/render/canvas.h"

#include <math.h>

static constexpr double MAX_COLUMN_WIDTH = 36.0;
static constexpr int MAX_DOTS = 70;

typedef struct {
    const Chart *chart;
    Canvas *canvas;
    Box box, area; /* the chart with, and without, its axis labels */
    Axis value_axis, time_axis;
    int first_time_tick; /* above 0 if the chart does not start at time 0 */
    double first_slot_x;
    double slot_width; /* the horizontal space of one point */
    double max_label_width;
} VerticalPlot;

static double find_max_value(const Chart *chart)
{
    double maximum = chart->unit == UNIT_EFFICIENCY ? 1 : 0;

    for (int point = 0; point < chart->point_count; point++) {
        if (chart->kind == CHART_COLUMNS)
            maximum = fmax(maximum, chart_sum_point(chart, point));
        for (const ChartSeries *series = chart->series; series->name; series++)
            maximum = fmax(maximum, series->values[point]);
    }
    return maximum;
}

static double compute_x(const VerticalPlot *plot, int point)
{
    return plot->first_slot_x + plot->slot_width * (point + 0.5);
}

static double compute_y(const VerticalPlot *plot, double value)
{
    return plot->area.y + plot->area.height * (1 - value / plot->value_axis.maximum);
}

static void draw_value_axis(const VerticalPlot *plot)
{
    Canvas *canvas = plot->canvas;
    const Box area = plot->area;

    for (int tick = 0; tick <= plot->value_axis.step_count; tick++) {
        const double y = compute_y(plot, plot->value_axis.step * tick);

        canvas->draw_line(canvas, (Point[]){ { area.x, y }, { area.x + area.width, y } }, 2,
                          tick ? COLOR_BORDER : COLOR_MUTED, 0.5, false);
        canvas->draw_text(canvas, (Point){ area.x - 4, y }, ANCHOR_END, COLOR_MUTED,
                          axis_format_label(&plot->value_axis, tick).text);
    }
}

/* Draws an x-axis label, unless it would overlap the label that ends at `*previous_end`. */
static void draw_label(const VerticalPlot *plot, double x, const char *text, double *previous_end)
{
    Canvas *canvas = plot->canvas;
    g_autofree char *label = canvas_ellipsize_text(canvas, text, plot->max_label_width);
    const double half_width = canvas->measure_text(canvas, label) / 2;
    const double middle =
        CLAMP(x, plot->box.x + half_width, plot->box.x + plot->box.width - half_width);

    if (middle - half_width < *previous_end + 2)
        return;
    canvas->draw_text(canvas, (Point){ middle, plot->area.y + plot->area.height + 8 },
                      ANCHOR_MIDDLE, COLOR_MUTED, label);
    *previous_end = middle + half_width;
}

static void draw_labels(const VerticalPlot *plot)
{
    const Chart *chart = plot->chart;
    const Box area = plot->area;
    double max_width = 0, previous_end = -INFINITY;

    if (chart->x_axis_label)
        plot->canvas->draw_text(
            plot->canvas,
            (Point){ area.x + area.width / 2, area.y + area.height + 8 + CHART_LINE_HEIGHT },
            ANCHOR_MIDDLE, COLOR_MUTED, chart->x_axis_label);
    if (chart->interval_s > 0) {
        const int step_count = plot->time_axis.step_count - plot->first_time_tick;

        for (int step = 0; step <= step_count; step++)
            draw_label(plot, area.x + area.width * step / step_count,
                       axis_format_label(&plot->time_axis, plot->first_time_tick + step).text,
                       &previous_end);
        return;
    }
    for (int point = 0; point < chart->point_count; point++)
        max_width = fmax(max_width, plot->canvas->measure_text(plot->canvas, chart->labels[point]));
    max_width = fmin(max_width, plot->max_label_width);
    for (int point = 0; point < chart->point_count;
         point += (int)ceil((max_width + 5) / plot->slot_width))
        draw_label(plot, compute_x(plot, point), chart->labels[point], &previous_end);
}

static void draw_columns(const VerticalPlot *plot, int point)
{
    const Chart *chart = plot->chart;
    Canvas *canvas = plot->canvas;
    const bool is_stacked = chart->kind == CHART_COLUMNS;
    const int adjacent_count = is_stacked ? 1 : chart->series_count;
    const double width = MIN(plot->slot_width * 0.72 / adjacent_count, MAX_COLUMN_WIDTH);
    double stack_base = 0;

    if (isnan(chart_sum_point(chart, point))) {
        if (canvas->measure_text(canvas, UNKNOWN_TEXT) + 1 < plot->slot_width)
            canvas->draw_text(canvas, (Point){ compute_x(plot, point), compute_y(plot, 0) - 6 },
                              ANCHOR_MIDDLE, COLOR_MUTED, UNKNOWN_TEXT);
        else
            canvas->draw_dot(canvas, (Point){ compute_x(plot, point), compute_y(plot, 0) - 4 },
                             MIN(width / 2, 1.5), COLOR_MUTED, true);
        return;
    }
    for (const ChartSeries *series = chart->series; series->name; series++) {
        const double value = series->values[point];
        const double height = compute_y(plot, 0) - compute_y(plot, value);

        if (series->is_limit || !(value > 0))
            continue;
        canvas->draw_box(canvas,
                         (Box){ compute_x(plot, point) +
                                    width * ((is_stacked ? 0 : (int)(series - chart->series)) -
                                             adjacent_count / 2.0),
                                compute_y(plot, stack_base + value), width,
                                height - (stack_base > 0 ? MIN(0.5, height / 3) : 0) },
                         series->color);
        stack_base += is_stacked ? value : 0;
    }
}

/* An unknown value interrupts the line. Limits and time intervals are drawn as steps. */
static void draw_line(const VerticalPlot *plot, const ChartSeries *series)
{
    const Chart *chart = plot->chart;
    Canvas *canvas = plot->canvas;
    const bool is_stepped = series->is_limit || chart->interval_s > 0;
    g_autofree Point *vertices = g_new(Point, 2 * (size_t)chart->point_count);
    int vertex_count = 0;

    for (int point = 0; point < chart->point_count; point++) {
        const Point position = { compute_x(plot, point), compute_y(plot, series->values[point]) };

        if (isnan(position.y))
            continue;
        vertices[vertex_count++] =
            (Point){ position.x - (is_stepped ? plot->slot_width / 2 : 0), position.y };
        if (is_stepped)
            vertices[vertex_count++] = (Point){ position.x + plot->slot_width / 2, position.y };

        const bool is_segment_end =
            point + 1 == chart->point_count || isnan(series->values[point + 1]);
        if (!is_stepped &&
            (chart->point_count <= MAX_DOTS || (is_segment_end && vertex_count == 1)))
            canvas->draw_dot(canvas, position, 1.4, series->color, false);
        if (is_segment_end && vertex_count > 1)
            canvas->draw_line(canvas, vertices, vertex_count, series->color,
                              series->is_limit ? 0.9 : 1.2, series->is_limit);
        if (series->is_marked[point])
            canvas->draw_dot(canvas, position, MARKER_RADIUS, COLOR_ALERT, true);
        vertex_count = is_segment_end ? 0 : vertex_count;
    }
}

/* The axis runs from the last tick before the first point to the first tick after the last. */
static void lay_out_time_axis(VerticalPlot *plot)
{
    const Chart *chart = plot->chart;
    const double duration_s = chart->interval_s * chart->point_count;
    Axis *axis = &plot->time_axis;

    *axis = axis_create(UNIT_SECONDS, duration_s, 8);
    axis->step_count = MAX((int)ceil((chart->start_s + duration_s) / axis->step - 1e-9), 1);
    axis->maximum = axis->step * axis->step_count;
    plot->first_time_tick = (int)floor(chart->start_s / axis->step);

    const double minimum_s = axis->step * plot->first_time_tick;
    const double second_width = plot->area.width / (axis->maximum - minimum_s);
    plot->first_slot_x += (chart->start_s - minimum_s) * second_width;
    plot->slot_width = chart->interval_s * second_width;
}

static VerticalPlot lay_out_plot(const Chart *chart, Canvas *canvas, Box box)
{
    VerticalPlot plot = { .chart = chart, .canvas = canvas, .box = box };
    double axis_width = 0;

    plot.value_axis =
        axis_create(chart->unit, find_max_value(chart), chart->charts_per_row == 3 ? 4 : 5);
    for (int tick = 0; tick <= plot.value_axis.step_count; tick++)
        axis_width =
            fmax(axis_width,
                 canvas->measure_text(canvas, axis_format_label(&plot.value_axis, tick).text));
    plot.area =
        (Box){ box.x + axis_width + 5, box.y + 6, box.width - axis_width - 5 - MARKER_RADIUS,
               box.height - 6 - 14 - (chart->x_axis_label ? CHART_LINE_HEIGHT : 0) };
    plot.first_slot_x = plot.area.x;
    plot.slot_width = plot.area.width / chart->point_count;
    if (chart->interval_s > 0)
        lay_out_time_axis(&plot);
    /* No category of grouped columns may be skipped, so each label must fit its slot. */
    plot.max_label_width = chart->kind == CHART_GROUPED_COLUMNS && !chart->is_time_series
                               ? plot.slot_width - 6
                               : box.width / 4;
    return plot;
}

void chart_locate_vertical_points(const Chart *chart, Canvas *canvas, Box box, Box *boxes)
{
    const VerticalPlot plot = lay_out_plot(chart, canvas, box);

    for (int point = 0; point < chart->point_count; point++)
        boxes[point] = (Box){ compute_x(&plot, point) - plot.slot_width / 2, plot.area.y,
                              plot.slot_width, plot.area.height };
}

void chart_draw_vertical(const Chart *chart, Canvas *canvas, Box box)
{
    const VerticalPlot plot = lay_out_plot(chart, canvas, box);

    draw_value_axis(&plot);
    draw_labels(&plot);
    for (int point = 0; point < chart->point_count && chart->kind != CHART_LINES; point++)
        draw_columns(&plot, point);
    for (const ChartSeries *series = chart->series; series->name; series++)
        if (chart->kind == CHART_LINES || series->is_limit)
            draw_line(&plot, series);
}
