/* The columns of eff.budgets and of eff.budget_entries, in order. */
#pragma once

#include "schema/columns.h"

extern const ColumnSet budget_columns, budget_entry_columns;

/* Like columns_list_for_jobs(). */
GPtrArray *columns_list_for_budgets(void);
GPtrArray *columns_list_for_budget_entries(void);

/* Returns the columns of eff.budgets, followed by those that query/budgets/days_added.c computes.
 */
GPtrArray *columns_list_for_budgets_with_advice(void);
