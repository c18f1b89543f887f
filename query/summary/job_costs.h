/* The cost of each job of a listing. Unlike pricing_append_charges(), it joins the slices to the
 * prices without summing them by class first, since a class has few slices of one job. */
#pragma once

#include "query/summary/pricing.h"

/* Appends a query with job_key and the cost columns that `projection` reads, for the jobs `j` that
 * match `spec` and the SQL `condition`, which starts with AND or is empty. As for its hours, a
 * job's cost is that of the part of its run in the period, whatever was pruned. */
void job_costs_append_query(SqlBuilder *sql, const QuerySpec *spec, const RateSummary *rates,
                            const Projection *projection, const char *condition);
