/* Lists the rates. */
#pragma once

#include "query/result_table.h"
#include "query/spec/spec.h"

/* --format and --sort, which set a QuerySpec. */
extern const Parameter rates_output_parameters[];

/* Returns an empty table with the columns of rates_fetch(). */
ResultTable *rates_new_table(void);

/* Returns the rows of eff.rates, with times in the warehouse's zone, as `rates import` reads them.
 * For `columns` and `sort`, see result_table_select(). */
[[nodiscard]] ResultTable *rates_fetch(const Session *session, const char *columns,
                                       const char *sort, GError **error);

/* The columns of rates_fetch(), with their meanings. */
extern const ColumnSet rate_columns;
