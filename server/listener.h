/* The listening socket. */
#pragma once

#include "base/error.h"

#include <netinet/in.h>
#include <stdint.h>
#include <sys/un.h>

typedef union {
    struct sockaddr any;
    struct sockaddr_in ipv4;
    struct sockaddr_in6 ipv6;
    struct sockaddr_un local;
} SocketAddress;

typedef struct {
    int descriptor;
    char *host; /* for TCP, the numeric address as in a URL */
    int port;
    char *path; /* the socket file that this process created, or NULL */
} Listener;

/* Fills `address`. Returns false unless `host` is a numeric loopback address, as in a URL. */
bool listener_parse_loopback_host(const char *host, uint16_t port, SocketAddress *address);

/* Listens on `address`, HOST:PORT, which must be a loopback address. Port 0 selects a free one. */
[[nodiscard]] bool listener_open_loopback(Listener *listener, const char *address, GError **error);

/* Creates the Unix socket `path` with the permissions `mode`, replacing one that nothing listens
 * on. If systemd passed a socket for `path`, uses that instead. */
[[nodiscard]] bool listener_open_unix(Listener *listener, const char *path, mode_t mode,
                                      GError **error);

/* Removes the socket file. The descriptor belongs to the HTTP server. */
void listener_clear(Listener *listener);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Listener, listener_clear)
