/* Counts the users and accounts that have jobs, from the rollups where the filters allow. */
#pragma once

#include "query/result_table.h"
#include "query/spec/spec.h"

/* Returns the dimensions in the comma list `by`, which may be empty, then `active_users` and
 * `active_accounts`: the distinct names with a job that ran or ended in the period. A count is NULL
 * if no job has that name. Rows are sorted by the dimensions; there is none without a job. */
[[nodiscard]] ResultTable *activity_fetch(const QuerySpec *spec, const char *by, GError **error);
