/* Closing stores a digest of the inputs of each period whose lines it books. While that matches,
 * the period has no pending adjustment, so its charges need not be computed. */
#pragma once

#include "base/period.h"
#include "schema/connection/session.h"

/* Sets `is_unchanged` if the inputs of the closed `period` match its stored digest. If
 * `updates_digest`, stores the current digest; the caller must then book all lines that are due for
 * `period` in the same transaction. */
[[nodiscard]] bool statement_digest_compare(const Session *session, Period period,
                                            bool updates_digest, bool *is_unchanged,
                                            GError **error);
