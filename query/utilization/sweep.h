/* A sweep line over a window's events, which classifies the free resources of each node. */
#pragma once

#include "query/utilization/largest_fit.h"
#include "query/utilization/metrics.h"
#include "query/utilization/window.h"

/* The stranded hours that are attributed to one job on one node. */
typedef struct {
    JobOwner owner;
    const char *arch;
    double cpu_hours, gpu_hours, estimated_cpu_hours;
} StrandedAttribution;

typedef struct {
    UtilizationMetrics *node_groups; /* per node group */
    GArray *attributions;            /* StrandedAttribution */
    LargestFit *largest_fit;         /* at the end of the window */
} SweepResult;

/* Sorts the events of `window` and sweeps them. For fragmentation, `is_pool_selected` is as in
 * largest_fit_new(). If it is NULL, the result has no attributions and `largest_fit` is NULL. */
SweepResult *sweep_process_window(SweepWindow *window, const bool *is_pool_selected);
void sweep_result_free(SweepResult *sweep);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SweepResult, sweep_result_free)

/* What occupies a node at one time. */
typedef struct {
    int64_t allocated[RESOURCE_COUNT]; /* to jobs */
    int64_t withheld[RESOURCE_COUNT];  /* drained or reserved, and not allocated */
    bool is_unavailable;               /* the whole node is down or reserved */
} NodeOccupancy;

typedef void OccupancyVisitor(int64_t time, unsigned node, const NodeOccupancy *occupancy,
                              void *context);

/* Sorts the events of `window`, and calls `visit` in chronological order after each event on a node
 * whose element of `is_selected` is true. Every node is empty before the first event and after the
 * last. Several events may have the same time, and only the state after the last one is real. */
void sweep_visit_occupancy(SweepWindow *window, const bool *is_selected, OccupancyVisitor *visit,
                           void *context);
