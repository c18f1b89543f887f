/* The effect on a budget of the advice for its recent jobs: the columns daily_saving and
 * days_added. docs/budgets.md states the rules. */
#pragma once

#include "query/result_table.h"
#include "query/spec/spec.h"

/* Sets both columns in `row` of `balances`, which has all columns and was fetched with `spec`. If
 * the budget has an exhaustion_date, this runs advice_fetch() for its recent jobs. */
[[nodiscard]] bool days_added_fill_row(const QuerySpec *spec, ResultTable *balances, int row,
                                       GError **error);

/* Calls days_added_fill_row() for each row of `balances`. */
[[nodiscard]] bool days_added_fill_table(const QuerySpec *spec, ResultTable *balances,
                                         GError **error);

/* Returns the `advise` command that lists the savings in `balance`. The caller frees it. */
char *days_added_format_command(ResultRow balance);

/* Like days_added_fill_table() for a listing that did not request the columns. Each row may run
 * `advise`, so if many budgets are active it only adds a warning that says how to request them. */
[[nodiscard]] bool days_added_fill_short_table(const QuerySpec *spec, ResultTable *balances,
                                               GError **error);
