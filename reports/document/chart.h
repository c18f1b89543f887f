/* The data of a chart, independent of the output format. */
#pragma once

#include "reports/document/cell.h"
#include "reports/document/link.h"

constexpr int MAX_CHART_SERIES = 9;

/* The meaning of a color. The renderer chooses its value. */
typedef enum {
    COLOR_NONE,
    COLOR_USED,
    COLOR_SMT,
    COLOR_WASTED,
    COLOR_UNMEASURED, /* hatched */
    COLOR_STRANDED,
    COLOR_IDLE,
    COLOR_RESERVED,
    COLOR_DOWN,
    COLOR_TEXT,
    COLOR_MUTED,
    COLOR_BORDER,
    COLOR_PANEL,
    COLOR_ALERT,
    COLOR_BACKGROUND,
    COLOR_ROLE_COUNT,
} ColorRole;

typedef enum {
    CHART_BARS,            /* horizontal and stacked */
    CHART_PERCENT_BARS,    /* horizontal and stacked, each scaled to 100% */
    CHART_GROUPED_BARS,    /* horizontal, one bar for each series; not in the terminal */
    CHART_COLUMNS,         /* vertical and stacked */
    CHART_GROUPED_COLUMNS, /* vertical and side by side */
    CHART_LINES,           /* sparklines in the terminal */
} ChartKind;

typedef struct {
    char *name;
    ColorRole color;
    bool is_limit;  /* drawn as a dashed line in any vertical chart */
    double *values; /* one for each point; NAN if unknown */
    bool *is_marked;
    double *lower_bounds; /* of efficiencies that are a range; NAN for an exact value */
} ChartSeries;

/* The const strings are not copied, and must outlive the chart. */
typedef struct {
    ChartKind kind;
    char *title;
    const char *unit_label; /* "CPU hours" */
    ColumnUnit unit;
    int point_count;
    char **labels;       /* one for each point, unless `interval_s` is set */
    DocumentLink *links; /* one for each point */
    bool is_time_series; /* the points are consecutive periods, so the portal can zoom */
    /* If positive, a line chart has a time axis, and each value lasts for this many seconds. */
    double interval_s;
    double start_s;                           /* the time of the first point on that axis */
    const char *x_axis_label;                 /* may be NULL */
    ChartSeries series[MAX_CHART_SERIES + 1]; /* ends with a NULL name */
    int series_count;
    int charts_per_row;       /* if 2 or 3, consecutive charts are drawn side by side */
    bool shows_amounts;       /* labels the segments of CHART_PERCENT_BARS with their values */
    bool is_histogram;        /* CHART_COLUMNS of one series: no legend, and bars in the terminal */
    const char *marker_label; /* the legend of marked points */
    /* If set, the terminal omits `title` and prints the sparkline as a field with this label. */
    const char *field_label;
    double min_sparkline_scale; /* a full block stands for at least this value */
    ResultTable *label_table;   /* owns the rows of `links`; may be NULL */
    GStringChunk *texts;
} Chart;

Chart *chart_new(ChartKind kind, const char *title, const char *unit_label, ColumnUnit unit,
                 int point_count);
void chart_free(Chart *chart);

void chart_set_label(Chart *chart, int point, const char *label);
void chart_set_link(Chart *chart, int point, DocumentLink link);
/* Labels and links the points with `column` of the first rows of `table`. Sets `is_time_series` if
 * `column` is day, week, month or year. */
void chart_set_labels(Chart *chart, const ResultTable *table, const char *column);

/* Returns a series that `chart` owns, with all values NAN. */
ChartSeries *chart_append_series(Chart *chart, const char *name, ColorRole color);
/* Sets the value and lower bound at `point` from the cell in `column` of `row`. */
void series_set_value(ChartSeries *series, int point, ResultRow row, const char *column);
/* Like chart_append_series(), with the values of `column` in the first rows of `table`. */
ChartSeries *chart_add_column(Chart *chart, const char *name, ColorRole color,
                              const ResultTable *table, const char *column);

typedef struct {
    const char *name, *column;
    ColorRole color;
} SeriesColumn;

/* The categories of CPU capacity. The first ALLOCATED_BUCKET_COUNT sum to the allocated hours. */
extern const SeriesColumn hour_buckets[MAX_CHART_SERIES];
constexpr int ALLOCATED_BUCKET_COUNT = 4;

/* These add up to the allocated GPU hours. */
constexpr int GPU_BUCKET_COUNT = 3;
extern const SeriesColumn gpu_hour_buckets[GPU_BUCKET_COUNT];

/* Calls chart_add_column() for each of the first `bucket_count` of `hour_buckets`. */
void chart_add_buckets(Chart *chart, const ResultTable *table, int bucket_count);

/* Returns a view of `count` points from `first`, which shares the memory of `chart`. */
Chart chart_slice(const Chart *chart, int first, int count);

FormatBuffer chart_format_value(const Chart *chart, const ChartSeries *series, int point);

/* Returns the sum of the known values at `point`, without limits, or NAN if there are none. */
double chart_sum_point(const Chart *chart, int point);

bool series_has_positive_value(const Chart *chart, const ChartSeries *series);
