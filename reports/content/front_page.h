/* The state that the parts of the first page share. */
#pragma once

#include "query/utilization/utilization.h"
#include "reports/content/section.h"

#include <math.h>

typedef struct {
    Document *document;
    const ReportContext *context;
    const ResultTable *totals, *previous_totals;
    const ResultTable *capacity, *previous_capacity;             /* NULL if unknown or not shown */
    const UtilizationResult *utilization, *previous_utilization; /* either may be NULL */
    const char *partial_coverage; /* the time that `utilization` covers; NULL if all or none */
    const char *previous_name;
    bool is_complete; /* the warehouse has the jobs of the current period */
} FrontPage;

/* `table` may be NULL. */
static inline double get_total(const ResultTable *table, const char *column)
{
    return table ? result_table_get_number(table, RESULT_TOTAL_ROW, column) : NAN;
}

/* The queries that service_tiles_add() reads. */
extern const ReportQuery activity_query, previous_activity_query;

/* Adds a row of tiles: utilization, wait times, active users and accounts, and unsuccessful jobs.
 */
void service_tiles_add(const FrontPage *page);
