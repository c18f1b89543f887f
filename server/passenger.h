/* The handshake of Phusion Passenger, which starts the apps of Open OnDemand. With it an app
 * listens on a private Unix socket; without, on a TCP port that every user of the host can reach.
 */
#pragma once

#include "server/listener.h"

/* Creates a socket in the directory that Passenger prescribes. Fails if Passenger did not start
 * this process. */
[[nodiscard]] bool passenger_open_listener(Listener *listener, GError **error);

/* Returns the path at which the app is mounted, or NULL. */
const char *passenger_get_base_path(void);

/* Returns the comma list of host names that Open OnDemand serves, or NULL if it gives none. */
const char *passenger_get_allowed_hosts(void);

/* Tells Passenger that `listener` accepts requests. */
[[nodiscard]] bool passenger_report_ready(const Listener *listener, GError **error);
