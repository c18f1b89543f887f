/* The drawing interface of charts, implemented for PDF and SVG. Coordinates are in points from the
 * top left corner. */
#pragma once

#include "reports/document/chart.h"

#include <stdint.h>

constexpr double CHART_FONT_SIZE = 7.5;
constexpr double CHART_LINE_HEIGHT = 12.0;
constexpr double MARKER_RADIUS = 4.0;
constexpr double HATCH_SPACING = 3.0;
constexpr double HATCH_WIDTH = 0.7;

typedef struct {
    double x, y;
} Point;

typedef struct {
    double x, y, width, height;
} Box;

typedef enum {
    ANCHOR_START,
    ANCHOR_MIDDLE,
    ANCHOR_END,
} TextAnchor;

typedef struct Canvas Canvas;

struct Canvas {
    void *target; /* the output: a PDF page or an SVG string */
    void (*draw_box)(Canvas *canvas, Box box, ColorRole color);
    void (*draw_line)(Canvas *canvas, const Point *points, int count, ColorRole color, double width,
                      bool is_dashed);
    void (*draw_dot)(Canvas *canvas, Point center, double radius, ColorRole color, bool is_hollow);
    /* Draws one line of text, vertically centered on `point`. */
    void (*draw_text)(Canvas *canvas, Point point, TextAnchor anchor, ColorRole color,
                      const char *text);
    double (*measure_text)(Canvas *canvas, const char *text); /* returns the width */
};

/* The value of each color, as 0xRRGGBB. */
extern const uint32_t palette[COLOR_ROLE_COUNT];

/* Returns `text`, truncated with an ellipsis if it is wider than `width`. The caller frees it. */
char *canvas_ellipsize_text(Canvas *canvas, const char *text, double width);

/* Return the height of the plot and legend of `chart`, and draw them. The caller draws the title.
 */
double chart_compute_height(const Chart *chart, Canvas *canvas, double width);
void chart_draw(const Chart *chart, Canvas *canvas, Point corner, double width);

/* Sets each of `boxes` to the row or column in which chart_draw() at (0, 0) draws that point. */
void chart_locate_points(const Chart *chart, Canvas *canvas, double width, Box *boxes);

bool chart_is_horizontal(const Chart *chart);

/* The same for column and line charts, whose plot fills `box`. */
void chart_draw_vertical(const Chart *chart, Canvas *canvas, Box box);
void chart_locate_vertical_points(const Chart *chart, Canvas *canvas, Box box, Box *boxes);
