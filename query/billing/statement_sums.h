/* Exact sums of `lines`, which are rows of statement_fetch_lines(). Unpriced and unknown amounts
 * are left out, so a sum is what the lines bill; it is NULL if no amount is known. */
#pragma once

#include "query/result_table.h"

/* Returns a row for each value of the column `key` and each currency, in that order. If `key` is
 * NULL there is a row for each currency. The columns are the key, charges, adjustments, amount,
 * amount_wasted, amount_unmeasured, currency and fully_priced. It has a total for one currency. */
ResultTable *statement_sum_lines(ResultTable *lines, const char *key);

/* Sets the total of `lines`, unless they have several currencies. */
void statement_set_total(ResultTable *lines);

/* Returns a sentence for each reason why `lines` are not the full or the booked amount. They may
 * also be rows of statement_fetch_jobs(). The caller unreferences the array. */
GPtrArray *statement_list_caveats(const ResultTable *lines);
