/* Prices the jobs from Slurm at the rates of the warehouse. */
#pragma once

#include "query/summary/pricing.h"

/* Returns the columns of eff_store.compute_cost_totals(), with a row for each row that
 * live_rows_visit() visits for `spec`, in that order. `spec` must have a session. */
[[nodiscard]] PGresult *live_costs_fetch(const QuerySpec *spec, const RateSummary *rates,
                                         GError **error);
