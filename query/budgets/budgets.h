/* Queries budgets. schema/functions/compute_budgets.sql computes every figure but those
 * of days_added.h.
 *
 * Of a bound `spec`, these functions apply --account, --department and --cluster. They select the
 * budgets that overlap its period, with the balances at its end. They fail with
 * ERROR_PERMISSION_DENIED for a role that coordinates no account. */
#pragma once

#include "query/spec/projection.h"
#include "query/spec/spec.h"

typedef enum {
    BUDGET_LISTING_BALANCES, /* eff.budgets */
    BUDGET_LISTING_ENTRIES,  /* eff.budget_entries */
} BudgetListing;

/* The columns of balances that a table shows by default. */
#define DEFAULT_BUDGET_COLUMNS                                                                     \
    "account,cluster,unit,currency,valid_from,valid_until,state,amount,used,committed,remaining,"  \
    "exhaustion_date,days_added"

/* The filters, and -o, --sort and --top. Both set a QuerySpec. */
extern const Parameter budget_filter_parameters[], budget_output_parameters[];

/* Makes all time the default period of `spec`, which is not bound yet. */
void budgets_set_default_period(QuerySpec *spec);

/* Whether the role of `session` may see any budget. */
bool budgets_are_readable(const Session *session);

/* Returns the available columns of `listing`. */
Projection *budgets_new_projection(BudgetListing listing);

/* Returns the `columns` of `spec` in its `sort` order, limited to `top` rows. The default is the
 * main columns for FORMAT_TABLE, and all for any other `format`. The result has a warning for each
 * reason why a `used` is incomplete. */
[[nodiscard]] ResultTable *budgets_fetch(const QuerySpec *spec, BudgetListing listing,
                                         OutputFormat format, GError **error);

/* Returns all columns of the balances in the default order, whatever the output options of `spec`.
 * Those of days_added.h are NULL. */
[[nodiscard]] ResultTable *budgets_fetch_balances(const QuerySpec *spec, GError **error);

/* Returns a copy of `spec` that selects the budgets that have not expired, with today's balances.
 */
QuerySpec budgets_make_current_spec(const QuerySpec *spec);

/* The number of leading columns that identify the budget in the results below: account, cluster,
 * unit and valid_until. */
constexpr int BUDGET_KEY_COUNT = 4;

/* Returns the current balances with numbers only: amount, used, used_share, committed, remaining,
 * exhaustion_time (epoch seconds) and is_incomplete. */
[[nodiscard]] ResultTable *budgets_fetch_gauges(const QuerySpec *spec, GError **error);

/* Returns a row for each budget and each day on which it was used or has entries, with the columns
 * day, used and added. A budget's rows are consecutive, and sorted by day. `day`
 * counts from the epoch, and is NULL for all history. */
[[nodiscard]] ResultTable *budgets_fetch_days(const QuerySpec *spec, GError **error);

/* Whether `first` and `second`, rows of any of these results, are of the same budget. */
bool budget_rows_have_same_budget(ResultRow first, ResultRow second);

/* Returns sentences that explain the column `incomplete` of `balance`, or NULL if that is NULL. */
const char *budget_explain_incompleteness(ResultRow balance);
