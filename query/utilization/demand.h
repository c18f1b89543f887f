/* Histograms of allocated core hours by the shape of the job, relative to the nodes that it ran on.
 * The sweep fills them, so they need no query of their own. */
#pragma once

#include "query/result_table.h"
#include "query/utilization/topology.h"

typedef enum {
    DEMAND_MEMORY, /* the job's memory per physical core */
    DEMAND_WIDTH,  /* the job's physical cores */
    DEMAND_DIMENSION_COUNT,
} DemandDimension;

constexpr int DEMAND_CLASS_COUNT = 7;

typedef struct {
    double core_hours;
    double exceeding_core_hours; /* of jobs for which the dimension exceeds that of the node */
} DemandClass;

typedef struct {
    DemandClass classes[DEMAND_DIMENSION_COUNT][DEMAND_CLASS_COUNT];
} DemandHistogram;

/* Adds `cpu_hours` that `run` was allocated on `node`. A dimension omits them if its value is
 * unknown for `run` or `node`. */
void demand_add_allocation(DemandHistogram *demand, const AllocationRun *run,
                           const TopologyNode *node, double cpu_hours);

void demand_merge(DemandHistogram *demand, const DemandHistogram *other);

/* Returns an empty table with the columns arch, above, up_to, core_hours and core_hours_exceeding.
 * `up_to` is NULL in the last class. */
ResultTable *demand_new_table(DemandDimension dimension);

/* Adds a row for each class of `dimension`, unless all are empty. */
void demand_add_rows(ResultTable *table, const char *arch, const DemandHistogram *demand,
                     DemandDimension dimension);
