#pragma once

#include "schema/connection/session.h"

/* Stores a currency, rates and budgets for the jobs that `session` has loaded, and commits.
 * `session` must have no open transaction. */
[[nodiscard]] bool demo_billing_store(Session *session, GError **error);
