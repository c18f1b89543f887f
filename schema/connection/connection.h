/* Connects to the database of a warehouse, on an external server or the private one. */
#pragma once

#include "schema/connection/db.h"
#include "schema/connection/options.h"

#define BEGIN_READING "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; "

/* Returns a connection, or NULL. `options` must be resolved. `may_create` allows creating a private
 * server. Sets `display_name`, which the caller frees even on failure. */
[[nodiscard]] PGconn *connection_open(const ConnectionOptions *options, bool may_create,
                                      char **display_name, GError **error);

/* Sets ERROR_NOT_FOUND: there is no warehouse in `display_name`. Returns false. */
bool connection_fail_absent(const char *display_name, GError **error);

/* Runs `statements`, which have no parameters, and discards their results. Fails with ERROR_TIMEOUT
 * if the server sends nothing within `timeout_ms`; `conn` must then be closed. */
[[nodiscard]] bool connection_run_with_timeout(PGconn *conn, const char *statements, int timeout_ms,
                                               GError **error);
