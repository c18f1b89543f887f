/* The runs of a recurring job, as a series for the whole job and one for each of its steps. */
#pragma once

#include "query/result_table.h"
#include "query/spec/spec.h"

typedef enum {
    METRIC_MEMORY,
    METRIC_ELAPSED,
    METRIC_CPU,
    METRIC_COUNT,
} RunMetricId;

typedef struct {
    const char *name, *column;
    ColumnUnit unit;
    const char *limit_column; /* the column of the requested limit; may be NULL */
    const char *short_name;
    double min_difference; /* an outlier's minimum distance from the median */
} RunMetric;

extern const RunMetric run_metrics[METRIC_COUNT];

/* Each allocated array has an element for each run. */
typedef struct {
    char *step;               /* NULL for the whole job */
    const ResultTable *table; /* the history's `jobs` or `steps` */
    int *rows;                /* indexes in `table`; -1 if the run lacks the step */
    double *values[METRIC_COUNT];
    bool *is_outlier[METRIC_COUNT];
    double medians[METRIC_COUNT];
} RunSeries;

typedef struct {
    char *user;                /* the owner of the matching jobs; NULL unless unique */
    ResultTable *jobs, *steps; /* oldest first; `jobs` is not empty */
    GPtrArray *series;         /* RunSeries: the whole job, then steps in order of appearance */
} JobHistory;

/* Returns the last `spec->top` (by default 40) ended jobs whose name matches the glob `pattern`.
 * Fails if there are none, or if they have several users and `spec` has no user filter. */
[[nodiscard]] JobHistory *history_fetch(const QuerySpec *spec, const char *pattern, GError **error);
void history_free(JobHistory *history);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(JobHistory, history_free)

/* Returns an empty table with the columns of history_build_table(). */
ResultTable *history_new_table(void);

/* Returns a row for each run of each series. The column `unusual` lists its outlier metrics. */
ResultTable *history_build_table(const JobHistory *history);
