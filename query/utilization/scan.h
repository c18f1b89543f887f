/* Sweeps the loaded part of a query's period, for each cluster and window. */
#pragma once

#include "query/utilization/aggregate.h"

typedef enum {
    SCAN_FULL,
    /* Sweeps only the outages, and sums the hours of the runs. Waits and free hours are invalid,
     * and so is capacity if a node was absent. */
    SCAN_RUN_HOURS,
    /* Like SCAN_RUN_HOURS, but reads no runs: of the allocated hours, only the summaries are valid.
     */
    SCAN_OUTAGES,
} ScanDetail;

typedef struct {
    const QuerySpec *spec;
    ScanDetail detail;
    bool computes_demand;
    GPtrArray *aggregates; /* UtilizationAggregate; those of each mode follow their total */

    Period covered;
    char *covered_text;           /* see loaded_intervals_describe(); the caller frees it */
    bool has_gaps;                /* parts of `covered` are not loaded */
    bool omits_jobs;              /* jobs ran in the period at times that are not covered */
    UtilizationMetrics raw_total; /* the first total before metrics_finalize() */
} UtilizationScan;

/* Fills and finalizes `scan->aggregates`, and sets the members after it. */
[[nodiscard]] bool scan_process_clusters(UtilizationScan *scan, GError **error);

/* Returns whether `filters` has a filter that selects jobs but not nodes. */
bool scan_has_job_filters(const Filters *filters);
