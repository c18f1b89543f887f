/* The private PostgreSQL server in DIR/postgres, which starts on demand. It never runs as root. It
 * listens on a Unix socket in that directory, which only its owner can enter. A shared server has a
 * second socket in DIR/socket for the host's other users. */
#pragma once

#include "schema/connection/db.h"

bool private_server_exists(const char *data_dir);

/* Returns whether the server in `data_dir` exists, is accessible and does not accept connections.
 * It never starts the server. */
bool private_server_is_stopped(const char *data_dir);

/* Returns a connection to the server in `data_dir`, or NULL. Creates the server if it does not
 * exist and `may_create` is true, and starts it if it is stopped. */
[[nodiscard]] PGconn *private_server_connect(const char *data_dir, bool may_create, GError **error);

/* Enables the second socket if `shared` is true, else disables it. A change restarts the server. */
[[nodiscard]] bool private_server_share(const char *data_dir, bool shared, GError **error);

/* Stops the server in `data_dir` and waits for its exit. A stopped server is not an error. */
[[nodiscard]] bool private_server_stop(const char *data_dir, bool *was_running, GError **error);

/* Unsets PGHOSTADDR, PGSSLMODE and the like, which are meant for other servers. Each connection
 * does so, but only a call before other threads start is safe. */
void private_server_clear_environment(void);
