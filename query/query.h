/* Runs a QuerySpec: as a summary if it has `by`, else as a listing of jobs, steps or findings. */
#pragma once

#include "query/summary/summary.h"

/* The default columns of a summary of jobs, after its dimensions. */
#define DEFAULT_TOTAL_COLUMNS                                                                      \
    "jobs,cpu_hours,cpu_hours_used,cpu_hours_smt,cpu_hours_wasted,cpu_hours_unmeasured,cpu_eff,"   \
    "mem_eff,time_eff"

/* The columns of a summary of GPU jobs. */
#define GPU_TOTAL_COLUMNS                                                                          \
    "jobs,gpu_hours,gpu_hours_used,gpu_hours_wasted,gpu_hours_unmeasured,gpu_eff,gpu_mem_eff,"     \
    "cpu_eff,mem_eff"

/* The columns of a ranking by wasted CPU hours, and of one by wasted GPU hours. */
#define CPU_WASTE_COLUMNS "jobs,cpu_hours,cpu_hours_wasted,cpu_eff,mem_eff,time_eff"
#define GPU_WASTE_COLUMNS "jobs,gpu_hours,gpu_hours_wasted,gpu_hours_unmeasured,gpu_eff,gpu_mem_eff"

typedef struct {
    const QuerySpec *spec;
    SummarySpec *summary;   /* NULL for a listing */
    Projection *projection; /* shared with `summary`, if that is set */
} Query;

/* Makes `spec` a summary: sets `by`, unless it is set. The filters must have been checked. */
void query_set_default_dimensions(QuerySpec *spec);

/* Makes `spec` select findings. Fails if it selects steps. */
[[nodiscard]] bool query_select_findings(QuerySpec *spec, GError **error);

/* Checks the dimensions of `spec`, which need not be bound yet and must outlive the query. Sets
 * `spec->findings` for the dimension `finding`. */
[[nodiscard]] Query *query_new(QuerySpec *spec, GError **error);
void query_free(Query *query);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Query, query_free)

/* Applies the spec's `columns` and `sort`. The default is a few columns for FORMAT_TABLE, and all
 * for any other `format`. Only a summary has a total. */
[[nodiscard]] bool query_prepare(Query *query, OutputFormat format, bool with_total,
                                 GError **error);

/* Runs a prepared query. If `consumer` is not NULL, the result retains no rows. */
[[nodiscard]] ResultTable *query_run(const Query *query, const RowConsumer *consumer,
                                     GError **error);
