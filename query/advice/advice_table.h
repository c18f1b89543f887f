/* Advice as a ResultTable, with a row for each recurring job. */
#pragma once

#include "query/advice/advice.h"
#include "query/spec/projection.h"

#define DEFAULT_ADVICE_COLUMNS                                                                     \
    "username,job_name,runs,cpu_hours_saved,mem_gib_hours_saved,runs_tried,runs_killed,options"

/* Returns a projection in which the advice columns are available, and none is selected. */
Projection *advice_projection_new(void);

/* Applies the `columns` and `sort` of `spec` to `projection`. Fails if `spec` has `by` or `steps`.
 */
[[nodiscard]] bool advice_projection_prepare(Projection *projection, const QuerySpec *spec,
                                             OutputFormat format, GError **error);

/* Returns the rows of `list` with the columns and sort keys of `projection`. Rows that tie keep
 * their order in `list`. */
ResultTable *advice_table_new(const AdviceList *list, Projection *projection);

const Advice *advice_table_get_advice(ResultRow row, const AdviceList *list);
