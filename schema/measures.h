/* Generates the SQL for the measures of jobs, steps and findings: the inputs of every total. */
#pragma once

#include "base/measures.h"
#include "schema/columns.h"
#include "schema/connection/db.h"

typedef struct {
    const char *name; /* its column in the rollups; in a view the column is NAME_amount */
    ProrationMethod proration;
    /* Replaces NAME_amount in sums. The totals function has no argument for such a measure. */
    const char *sql;
} Measure;

/* Expands an entry of a list in base/measures.h to a Measure. */
#define MEASURE_ROW(name, method, ...)                                                             \
    { #name, .proration = PRORATE_##method __VA_OPT__(, .sql = (__VA_ARGS__)) },

typedef struct {
    const Measure *items;
    size_t count;
    const char *relation; /* the SQL alias of the measures' view: see query/spec/from_clause.h */
    const char *totals_function; /* the eff_store function that derives totals from the measures */
} MeasureSet;

extern const MeasureSet job_measures, step_measures, finding_measures;

/* The data over which a totals function is evaluated. */
typedef enum {
    SCOPE_WHOLE_ROW, /* all of a job, step or finding */
    SCOPE_ROW_SLICE, /* the part of that row in slice `c` */
    SCOPE_SUMS,      /* row `j`, with the sum of each measure */
} TotalsScope;

bool measures_have_proration(const MeasureSet *measures, ProrationMethod proration);

/* Returns a mask with a bit set for each of `measures` that `column` reads. */
uint64_t measures_get_mask(const MeasureSet *measures, const ColumnDefinition *column);

/* Appends ", LATERAL" and a call of the totals function with the measures in `mask`; nothing if
 * `mask` is 0. `is_single_rule` is that argument of compute_finding_totals(), or NULL. */
void measures_append_totals(SqlBuilder *sql, const MeasureSet *measures, uint64_t mask,
                            TotalsScope scope, const char *is_single_rule);

/* Appends the columns of slices `c` that measures_append_sums() reads for `mask`, each after a
 * comma. */
void measures_append_sum_inputs(SqlBuilder *sql, const MeasureSet *measures, uint64_t mask);

/* Returns an SQL expression over those columns for the prorated `measure` of one slice, in the
 * rollups' unit. `sql` owns it. */
const char *measure_format_slice_amount(SqlBuilder *sql, const Measure *measure);

/* Appends the sum of each measure in `mask`, in the rollups' unit and after a comma. */
void measures_append_sums(SqlBuilder *sql, const MeasureSet *measures, uint64_t mask);

/* Returns the scope in which `column` is evaluated in a query of `scope`. Only amounts are sliced;
 * a row's ratios are those of its whole run. */
TotalsScope column_get_scope(const ColumnDefinition *column, TotalsScope scope);

/* Appends a reference to the column. A total needs measures_append_totals() for its scope. */
void column_append_sql(SqlBuilder *sql, const ColumnDefinition *column, const MeasureSet *measures,
                       TotalsScope scope);
