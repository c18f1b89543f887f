/* The HTTP server, on libmicrohttpd. Each connection has a thread, so a slow request delays no
 * other.
 */
#pragma once

#include "server/dispatch.h"

typedef struct MHD_Daemon HttpServer;

/* Accepts connections on the socket `listener`, which it takes over. `dispatcher` must outlive it.
 */
[[nodiscard]] HttpServer *http_server_start(int listener, const Dispatcher *dispatcher,
                                            GError **error);

/* Closes the sockets, waits for the running handlers and frees `server`. */
void http_server_stop(HttpServer *server);
