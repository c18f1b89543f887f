/* A summary that the program declares as a constant, with dimension and column names as text. */
#pragma once

#include "query/result_table.h"
#include "query/spec/spec.h"

typedef enum {
    JOBS_ALL,
    JOBS_WITHOUT_GPUS,
    JOBS_WITH_GPUS,
    JOBS_UNENDED,
} JobSubset;

typedef struct {
    const char *by, *sort;   /* as --by and --sort */
    const char *columns;     /* after the dimensions; NULL for all */
    JobSubset jobs;          /* applied in addition to the spec's filters */
    int limit;               /* 0 for all rows and a total */
    bool ranks_waste;        /* lets `sort` and `columns` name those of waste_ranking.h */
    bool uses_grouping_sets; /* summarizes by each dimension separately: see Summary */
    bool has_costs;          /* if `columns` is NULL, cost_columns are included too */
} SummaryQuery;

/* Runs `query` on the jobs of `spec`. The dimension `partition_by`, unless NULL, becomes the first
 * column, and each of its values has its own limit and total: see summary_fetch(). The result has
 * no columns if `query->jobs` contradicts the filters. */
[[nodiscard]] ResultTable *summary_query_fetch(const SummaryQuery *query, const QuerySpec *spec,
                                               const char *partition_by, GError **error);
