/* Builds the query that sums measures by dimensions, from rollups and job rows. */
#pragma once

#include "query/result_table.h"
#include "query/spec/dimensions.h"
#include "query/spec/spec.h"

typedef struct {
    const QuerySpec *spec;
    const GPtrArray *dimensions; /* const Dimension; at least one */
    const MeasureSet *measures;
    uint64_t measure_mask;
    GArray *change_times; /* see branches_plan() */
    /* Splits job rows by day and architecture, so that their sums equal those of the rollups to the
     * microsecond. */
    bool matches_rollups;
    ResultTable *warnings; /* may be NULL */
} SumsQuery;

/* Appends to `change_times` those of the account tree that affect `query`. */
[[nodiscard]] bool sums_add_tree_changes(const SumsQuery *query, GError **error);

/* Appends a query with a row for each group, and a column for each dimension and measure. */
void sums_append_query(SqlBuilder *sql, const SumsQuery *query);

/* Appends the column of each dimension, or NULL if its bit in `dimension_mask` is 0. */
void sums_append_keys(SqlBuilder *sql, const SumsQuery *query, unsigned dimension_mask);

/* Appends the sum of each measure's column, after a comma. `filter` is a FILTER clause or "". */
void sums_append_aggregates(SqlBuilder *sql, const SumsQuery *query, const char *filter);

/* Appends the column of each measure, after a comma. */
void sums_append_measures(SqlBuilder *sql, const SumsQuery *query);

/* Appends a GROUP BY clause for the leading columns, which are the dimensions. */
void sums_append_grouping(SqlBuilder *sql, const SumsQuery *query);
