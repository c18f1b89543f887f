/* A fixture of daily jobs whose dates are relative to today, since a balance depends on the date.
 */
#pragma once

#include "tests/e2e/harness/harness.h"

#define BUDGETS_HEADER "account,cluster,unit,amount,valid_from,valid_until,note\n"

/* Returns the UTC date that is `day_offset` days after the day on which the test started. */
const char *format_relative_date(int day_offset);

/* Returns `text` with each {N} replaced by format_relative_date(N). */
const char *expand_dates(const char *text);

/* Writes and loads jobs.psv for cluster west. On each of the 40 days before today, physics has a
 * job of 240 CPU hours that uses 48 of them, and its child optics has one of 120 that uses all,
 * with 24 GPU hours. Both last from midnight to midnight. */
void load_daily_jobs(void);

/* Imports `rows`, after BUDGETS_HEADER and with expand_dates(), and expects the exit `status`. */
TestProcess *import_budgets(int status, const char *rows);
