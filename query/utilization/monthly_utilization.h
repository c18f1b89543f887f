/* Utilization by month, from the inventory and the rollups. It reads the runs only if the capacity
 * depends on them, since a year of runs takes longer than the rest of a report. */
#pragma once

#include "query/result_table.h"
#include "query/spec/spec.h"

/* Returns month, cpu_hours_capacity, cpu_utilization and gpu_utilization, in any order of months.
 * Utilization is allocated hours over capacity, in the time for which the warehouse has all jobs.
 */
[[nodiscard]] ResultTable *monthly_utilization_fetch(const QuerySpec *spec, GError **error);
