/* Finds the jobs, users and accounts that a text may name. Row-level security applies, so a role
 * finds only what its own jobs, and those of the accounts that it coordinates, show. */
#pragma once

#include "query/result_table.h"
#include "schema/connection/session.h"

/* Returns at most `limit` rows of `kind` ("job", "user" or "account") and `name`: the job with the
 * id `text`, then the names that equal, start with or contain `text`, ignoring case. */
[[nodiscard]] ResultTable *search_fetch_matches(const Session *session, const char *text, int limit,
                                                GError **error);
