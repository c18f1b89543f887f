#pragma once

#include "reports/document/chart.h"

/* Returns the chart of what remains of the budget in `balance` at the end of each day, with an even
 * pace and the forecasts. `balance` is a row of budgets_fetch_balances(), and `days` the result of
 * budgets_fetch_days(); the table of `balance` must outlive the chart. Returns NULL if the use is
 * unknown, or the budget has not started. */
Chart *burn_down_new_chart(ResultRow balance, const ResultTable *days);
