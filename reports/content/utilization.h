/* For the sections that read the result of `utilization_query`. */
#pragma once

#include "query/utilization/utilization.h"
#include "reports/content/section.h"

/* The indexes of its tables. Only fragmentation has the last. */
typedef enum {
    UTILIZATION_BY_CLUSTER,
    UTILIZATION_BY_PARTITION,
    UTILIZATION_BY_ARCH,
    UTILIZATION_BY_USER,
} UtilizationTableIndex;

/* Starts a section, and names the interval of `result` unless that is the whole period. */
void utilization_add_heading(Document *document, const ReportContext *context,
                             const UtilizationResult *result, const char *title);
