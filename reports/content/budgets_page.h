/* The page of `budgets`. Its file also defines `budgets_section`, which has the budgets of a
 * report's account or department with their balances at the period's end. */
#pragma once

#include "query/spec/spec.h"
#include "reports/document/document.h"

/* Returns a page with the table "budgets" of those that `spec` selects, as query/budgets/budgets.h
 * describes. If all are of one account, each also gets a description and its burn-down chart. The
 * page has no blocks if there are none. Returns NULL on failure. */
[[nodiscard]] Document *budgets_page_compose(const QuerySpec *spec, GError **error);
