/* Closes a period: stores its lines and its adjustments, for all accounts. */
#pragma once

#include "query/result_table.h"
#include "query/spec/spec.h"

/* Closes the period of the bound `spec`, which has no filter, and commits its session, which was
 * opened with ACCESS_EDIT_READING_JOBS. Sets `was_closed` and changes nothing if all of the period
 * is closed already. Fails unless the period has ended, consists of whole days, and is open.
 *
 * Returns a row for each currency, with line_count, adjustment_count, missing_count (the charges
 * without an amount), amount and currency. */
[[nodiscard]] ResultTable *statement_close_period(const QuerySpec *spec, bool *was_closed,
                                                  GError **error);
