/* Divides the period of a query among yearly, monthly and daily rollups and the job rows. Each
 * part is a branch of a UNION ALL. No row of a branch spans a change time, such as an account's
 * move or a new rate, so whatever depends on the time can be looked up once for each row. */
#pragma once

#include "query/result_table.h"
#include "query/spec/from_clause.h"

typedef struct {
    const Rollup *rollup; /* NULL for job rows */
    GArray *intervals;    /* Period, sorted and disjoint: days for a rollup, else epoch seconds */
    GArray *change_times; /* int64_t, sorted: where the runs of job rows are split */
    /* The branch has the runs that continue past the period's end, and adds only the measures with
     * PRORATE_ONCE. A rollup has those on the day on which the run ends. */
    bool is_unfinished_runs;
    /* The branch reads eff_store.pruned_slice instead of `rollup`, and `intervals` are epoch
     * seconds. */
    bool reads_pruned_slices;
} Branch;

/* The rollups that have the columns of a query. Each may be NULL, but `for_years` requires
 * `for_months`. */
typedef struct {
    const Rollup *for_days, *for_months, *for_years;
} RollupChoice;

/* Returns one or more Branch that cover the period of `spec`; the caller unreferences the
 * array. A year with one of `change_times` (int64_t, in any order) inside it is read by month, such
 * a month by day, and such a day from job rows, as is whatever `choice` has no rollup for. Adds a
 * warning to `table` where pruned jobs would be needed. On a pruned day, eff_store.pruned_slice
 * must have been split at each of `change_times`. */
GArray *branches_plan(const QuerySpec *spec, RollupChoice choice, const GArray *change_times,
                      ResultTable *table);

/* These append FROM and WHERE clauses with the filters of `spec`. Both define a row `j`, and
 * `c.instant`, a time in epoch seconds at which to look up what applies to the whole row.
 * For a branch of a rollup, `j` is a row of that rollup. */
void branch_append_rollup_rows(SqlBuilder *sql, const Branch *branch, const QuerySpec *spec);
/* For a branch of job rows, they are those of from_clause_append(), without pending jobs. */
void branch_append_job_rows(SqlBuilder *sql, const Branch *branch, const QuerySpec *spec,
                            SliceOptions slicing);
