/* Integrates over time the largest job that fits a pool: all its empty nodes, or one other node.
 * Pools with the same nodes are tracked once. */
#pragma once

#include "query/utilization/topology.h"

/* The CPUs of a node on which a new job could start. At least one member is 0. */
typedef struct {
    int64_t on_empty_node, on_used_node;
} UsableCpus;

/* A bit mask of what the pools of a row have in common. With 0, the row has all pools. */
typedef enum {
    POOLS_BY_PARTITION = 1,
    POOLS_BY_ARCH = 2,
} PoolGrouping;

typedef struct LargestFit LargestFit;

/* Starts at second 0, with no usable CPUs. It ignores each pool of `topology` whose element of
 * `is_pool_selected` is false. */
LargestFit *largest_fit_new(const ClusterTopology *topology, const bool *is_pool_selected);
void largest_fit_free(LargestFit *fit);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LargestFit, largest_fit_free)

/* Records that a node of `node_group` changed from `before` to `after`, at the current second. */
void largest_fit_update_node(LargestFit *fit, unsigned node_group, UsableCpus before,
                             UsableCpus after);

/* Sets the current second, which must not decrease. */
void largest_fit_advance(LargestFit *fit, uint32_t second);

/* Returns the integral in CPU seconds, up to the current second, of the largest job that fits any
 * one pool of a row. The row has the selected `pool` and those that `grouping`, a mask of
 * PoolGrouping, combines with it. */
double largest_fit_get_cpu_s(const LargestFit *fit, unsigned pool, unsigned grouping);
