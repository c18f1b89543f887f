/* Builds a listing from the jobs from Slurm, and merges the warehouse's sorted rows into it. Only
 * the former are retained, so a long listing is still streamed. */
#pragma once

#include "query/spec/projection.h"
#include "query/summary/pricing.h"

/* Appends a comma and an expression to a SELECT list for each sort key of the listing. */
void merger_append_sort_columns(SqlBuilder *sql, const Projection *projection,
                                const QuerySpec *spec, TotalsScope scope);

/* Adds to `table` the first `limit` (0 for all) of the rows of `spec->live` and of `sql`. `table`
 * has the columns of `projection` and then `record`. `sql` selects those and then the sort columns,
 * in the listing's order; it is NULL without a warehouse. */
[[nodiscard]] bool merger_load_rows(const Projection *projection, const QuerySpec *spec,
                                    const RateSummary *rates, const SqlBuilder *sql, int limit,
                                    ResultTable *table, GError **error);
