/* The tables of `utilization` and `fragmentation`. docs/utilization.md defines their metrics, and
 * `-o help` lists their columns. */
#pragma once

#include "query/spec/spec.h"
#include "query/utilization/columns.h"
#include "query/utilization/demand.h"

typedef struct {
    const char *by;              /* as --by */
    const char *default_columns; /* those after the dimensions; NULL for all */
    const char *columns;         /* as --format, or NULL */
    const char *sort;            /* as --sort, or NULL */
    int top;                     /* 0 for all rows */
    bool has_demand;             /* also sets `demand` of the result; `by` must be "arch" */
} UtilizationTableSpec;

typedef struct {
    UtilizationMode mode;
    const UtilizationTableSpec *table_specs;
    size_t table_count;
} UtilizationRequest;

typedef struct UtilizationResult {
    /* One for each UtilizationTableSpec, then NULL. All have the same warnings. A table with rows
     * has a total, which counts a node of several partitions once. */
    ResultTable **tables;
    char *covered_text; /* the part of the period that the warehouse covers; NULL if none */
    bool covers_period; /* the warehouse covers the whole period */
    ResultTable *demand[DEMAND_DIMENSION_COUNT]; /* see demand_new_table(); NULL unless requested */
    struct UtilizationResult *next;              /* owned; see utilization_fetch_all() */
} UtilizationResult;

/* Returns the dimensions that `mode` supports, separated by spaces. */
const char *utilization_get_dimension_names(UtilizationMode mode);

/* Returns the columns of a table by `by`, with none selected; NULL if `by` is invalid. */
[[nodiscard]] Projection *utilization_new_projection(UtilizationMode mode, const char *by,
                                                     GError **error);

/* Returns the table that `spec` describes, which is by cluster unless it has `by`. The default is a
 * few columns if `is_compact` or if `spec` has `columns`, and otherwise all. */
UtilizationTableSpec utilization_make_table_spec(UtilizationMode mode, const QuerySpec *spec,
                                                 bool is_compact);

/* Computes the tables of all `table_specs` in one pass over the jobs. `spec` must be bound; its
 * `by`, `columns`, `sort` and `top` are ignored. Returns NULL on failure. */
[[nodiscard]] UtilizationResult *utilization_fetch(UtilizationMode mode, const QuerySpec *spec,
                                                   const UtilizationTableSpec *table_specs,
                                                   size_t table_count, GError **error);
/* Like utilization_fetch() for each of `requests`, which must differ in mode, but in one pass.
 * Returns the result of the first, whose `next` is that of the second. */
[[nodiscard]] UtilizationResult *utilization_fetch_all(const QuerySpec *spec,
                                                       const UtilizationRequest *requests,
                                                       size_t request_count, GError **error);
void utilization_result_free(UtilizationResult *result);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(UtilizationResult, utilization_result_free)

/* Returns a page's default value of --by, or NULL on failure. Partitions with the same name on
 * different clusters are unrelated, so the result includes the cluster if `spec` can select
 * several. */
[[nodiscard]] const char *utilization_choose_dimensions(UtilizationMode mode, const QuerySpec *spec,
                                                        GError **error);
