/* Counts the rows of a listing without fetching them. */
#pragma once

#include "query/spec/spec.h"

/* Sets `*row_count` to the number of jobs, steps or findings that the bound `spec` lists, whatever
 * its `top`. `spec->live` must be NULL. */
[[nodiscard]] bool listing_count_rows(const QuerySpec *spec, int64_t *row_count, GError **error);
