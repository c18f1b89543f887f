/* The changes of the account tree that affect a query. */
#pragma once

#include "query/spec/spec.h"

/* Appends to `change_times` (int64_t) the times in the period of `spec` at which an account entered
 * or left its --department. If `by_department`, also those at which an account changed department.
 * Without either it runs no query. */
[[nodiscard]] bool account_tree_add_change_times(const QuerySpec *spec, bool by_department,
                                                 GArray *change_times, GError **error);
