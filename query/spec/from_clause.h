/* The FROM and WHERE clauses of a query that reads job rows instead of a rollup. */
#pragma once

#include "query/spec/spec.h"

/* How each job or step is split into slices `c`, in addition to the bounds of the period. */
typedef struct {
    bool by_day;               /* adds the column `day` */
    bool by_arch;              /* if false, a slice has the job's arch, which may be "mixed" */
    const GArray *split_times; /* int64_t, sorted: additional bounds of the slices; or NULL */
    /* With --department, a slice has only the share of the run during which its account was in it.
     */
    bool clips_to_department;
} SliceOptions;

/* Appends both clauses, for the rows that match `spec` and ran in `period`. They define jobs `j`
 * (eff_store.job_detail), steps `s` (eff_store.step_detail) if `spec->steps`, findings `f`
 * (eff_store.list_findings) if `spec->findings`, and slices `c` with arch, cpu_share, node_share,
 * gpu_share, holds_end and instant, the slice's start in epoch seconds. */
void from_clause_append(SqlBuilder *sql, const QuerySpec *spec, Period period,
                        SliceOptions slicing);

/* The parts of from_clause_append(), for a caller that extends the FROM list. The slices may be
 * omitted if `period` is all time and there is no --arch or --department. */
void from_clause_append_tables(SqlBuilder *sql, const QuerySpec *spec);
void from_clause_append_slices(SqlBuilder *sql, const QuerySpec *spec, Period period,
                               SliceOptions slicing);
void from_clause_append_where(SqlBuilder *sql, const QuerySpec *spec, Period period,
                              SliceOptions slicing);
