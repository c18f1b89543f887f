/* Describes a budget in words, for pages and mail. Each `balance` is a row of
 * budgets_fetch_balances(), and the caller frees each result that is not const. */
#pragma once

#include "query/result_table.h"

/* Returns "CPU hours", or for money the currency. It lives as long as the table of `balance`. */
const char *budget_get_unit_label(ResultRow balance);

/* Returns the date or time in `column` as days since the epoch in the warehouse's zone, with the
 * time of day as the fraction; NAN if it is NULL. */
double budget_get_days(ResultRow balance, const char *column);

/* Returns "CPU hours of physics on west, 2026-01-01 to 2026-12-31". */
char *budget_format_title(ResultRow balance);

/* Returns sentences on what is used, committed and left. */
char *budget_describe_balance(ResultRow balance);

/* Returns sentences on the forecast and on the effect of advice; "" if there is no forecast. */
char *budget_describe_forecast(ResultRow balance);
