/* The columns of `utilization` and `fragmentation`, and the ResultTable of an aggregate. */
#pragma once

#include "query/spec/projection.h"
#include "query/utilization/mode.h"

/* Defined in aggregate.h, which callers of utilization.h need not include. */
typedef struct UtilizationAggregate UtilizationAggregate;
typedef struct AggregateRow AggregateRow;

/* Comma lists of columns that fit a page. Only the last is available by user or account. */
extern const char utilization_cpu_columns[], utilization_memory_columns[],
    utilization_gpu_columns[];
extern const char fragmentation_node_columns[], fragmentation_job_columns[];

/* Returns the columns that are available for `aggregate`, with none selected. */
Projection *utilization_columns_new_projection(const UtilizationAggregate *aggregate);

/* Returns the first `max_rows` rows of `aggregate` (0 for all), with the columns and the order of
 * `projection`. `total_row` becomes the total, and times are formatted in `zone`. */
ResultTable *utilization_columns_build_table(const Projection *projection,
                                             const UtilizationAggregate *aggregate,
                                             const AggregateRow *total_row, int max_rows,
                                             GTimeZone *zone);
