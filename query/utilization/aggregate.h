/* The rows of one GROUP BY, which accumulate the swept windows and the job summaries. */
#pragma once

#include "query/spec/dimensions.h"
#include "query/utilization/mode.h"
#include "query/utilization/sweep.h"

typedef enum {
    BY_CLUSTER,
    BY_PARTITION,
    BY_ARCH,
    BY_DAY,
    BY_WEEK,
    BY_MONTH,
    BY_YEAR,
    BY_USER,
    BY_ACCOUNT,
    BY_COUNT,
} GroupDimension;

#define NODE_DIMENSION_NAMES "cluster partition arch day week month year"
#define ALL_DIMENSION_NAMES NODE_DIMENSION_NAMES " user account"

/* Interned strings, formatted as in a summary. NULL for a dimension that is not grouped by. */
typedef struct {
    const char *values[BY_COUNT];
} GroupKey;

typedef struct AggregateRow {
    GroupKey key;
    UtilizationMetrics metrics;
    /* There are many rows by user and day, so a row without nodes allocates none of these. */
    WaitHistogram waits;
    GPtrArray *overlap_lists; /* the distinct, non-empty overlaps_list_for_pools() of its pools */
    DemandHistogram *demand;  /* NULL until a window with `computes_demand` has hours for it */

    int64_t last_window;     /* the `window_count` at the last update */
    int64_t last_node_group; /* the `node_group_count` at the last update */
} AggregateRow;

typedef struct UtilizationAggregate {
    UtilizationMode mode;
    unsigned dimension_count;
    GroupDimension by[BY_COUNT];
    const ColumnDefinition *key_columns[BY_COUNT]; /* for each of `by` */
    unsigned dimension_mask;
    GPtrArray *rows;                        /* AggregateRow, in order of first use */
    GHashTable *row_set;                    /* `rows`, indexed by key */
    int64_t window_count, node_group_count; /* how many were added */
} UtilizationAggregate;

/* `by` is a comma list of dimensions, or NULL for the total, which has at most one row. Fails for
 * a dimension that `mode` does not support. */
[[nodiscard]] UtilizationAggregate *aggregate_new(UtilizationMode mode, const char *by,
                                                  GError **error);
void aggregate_free(UtilizationAggregate *aggregate);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(UtilizationAggregate, aggregate_free)

static inline bool aggregate_has_dimension(const UtilizationAggregate *aggregate, GroupDimension by)
{
    return aggregate->dimension_mask >> by & 1;
}

/* Returns false for an aggregate by user or account, which has no capacity. */
static inline bool aggregate_has_nodes(const UtilizationAggregate *aggregate)
{
    return !aggregate_has_dimension(aggregate, BY_USER) &&
           !aggregate_has_dimension(aggregate, BY_ACCOUNT);
}

typedef struct {
    const Filters *filters;
    const LoadedIntervals *loaded;
    GroupKey key; /* the window's cluster, day, week, month and year */
    const SweepWindow *window;
    const SweepResult *sweep;
    const bool *is_pool_selected;   /* for each pool, aggregate_is_pool_selected() */
    const GPtrArray *overlap_lists; /* overlaps_list_for_pools() */
} SweptWindow;

/* Returns whether --partition and --arch of `filters` select `pool`. */
bool aggregate_is_pool_selected(const Filters *filters, NodePool pool);

/* Adds the node sums of `swept` to the rows, and by `mode` either its waits and demand, or its
 * attributions and largest fits. */
void aggregate_add_window(UtilizationAggregate *aggregate, const SweptWindow *swept);

/* Adds the allocated hours from summaries of `spec` to each of `aggregates`, so that both commands
 * report the same. With `adds_unlisted`, the hours of the architecture "unknown" are also added to
 * `unlisted`. */
[[nodiscard]] bool aggregate_add_summaries(const GPtrArray *aggregates, const QuerySpec *spec,
                                           bool adds_unlisted, GError **error);

/* Computes the derived metrics. `total` must be finalized already, or be `aggregate` itself. */
void aggregate_finalize(UtilizationAggregate *aggregate, const UtilizationAggregate *total);

/* Returns the row of an aggregate without dimensions, or NULL if it is empty. */
const AggregateRow *aggregate_get_total_row(const UtilizationAggregate *aggregate);
