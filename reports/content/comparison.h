/* One measure by any dimensions, beside the same measure in the period before. */
#pragma once

#include "query/query.h"

/* Returns the numeric columns of the summary `query` that are not its dimensions, as borrowed
 * `const ColumnDefinition *`. The caller frees the array. */
GPtrArray *comparison_list_measures(const Query *query);

/* Returns the keys of the time `dimension` in `period`, in order: "2026-03", "2026-04". The caller
 * frees the array. */
GPtrArray *comparison_list_time_keys(const Dimension *dimension, Period period, GTimeZone *zone);

typedef struct {
    /* The dimensions and the measure, and a total. With a period before, also MEASURE_before; and
     * `change` if both periods are complete; and for money `currency`. Times and sizes are
     * ascending, and other rows ranked by the measure. A group without jobs in a period has NULL
     * there. */
    ResultTable *table;
    int key_count;
    bool is_ranked; /* the rows are in descending order of the measure */
    const ColumnDefinition *measure;
    const char *before_column; /* NULL if there is no period before, or it has no jobs */
    Period period_before;      /* empty if the period is unbounded */
    bool has_change;
} Comparison;

/* Sums `measure` by `spec->by`, for at most the `max_groups` largest groups of each period. The
 * n-th day, week, month or year of the period is paired with the n-th of the period before. */
[[nodiscard]] bool comparison_fetch(Comparison *comparison, const QuerySpec *spec,
                                    const char *measure, int max_groups, GError **error);
void comparison_clear(Comparison *comparison);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Comparison, comparison_clear)
