#include "server/listener.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* See sd_listen_fds(3). */
static constexpr int FIRST_SYSTEMD_DESCRIPTOR = 3;

static bool bind_and_listen(Listener *listener, const SocketAddress *address, const char *name,
                            GError **error)
{
    const sa_family_t family = address->any.sa_family;
    const int descriptor = socket(family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

    if (descriptor >= 0 &&
        setsockopt(descriptor, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) == 0 &&
        bind(descriptor, &address->any,
             family == AF_UNIX ? sizeof address->local : sizeof address->ipv6) == 0 &&
        listen(descriptor, SOMAXCONN) == 0) {
        listener->descriptor = descriptor;
        return true;
    }
    error_set(error, ERROR_FAILED, "cannot listen on %s: %s", name, g_strerror(errno));
    if (descriptor >= 0)
        close(descriptor);
    return false;
}

bool listener_parse_loopback_host(const char *host, uint16_t port, SocketAddress *address)
{
    if (g_str_equal(host, "[::1]")) {
        address->ipv6 = (struct sockaddr_in6){ .sin6_family = AF_INET6,
                                               .sin6_port = htons(port),
                                               .sin6_addr = in6addr_loopback };
        return true;
    }
    address->ipv4 = (struct sockaddr_in){ .sin_family = AF_INET, .sin_port = htons(port) };
    return inet_pton(AF_INET, host, &address->ipv4.sin_addr) == 1 &&
           ntohl(address->ipv4.sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
}

bool listener_open_loopback(Listener *listener, const char *address, GError **error)
{
    const char *colon = strrchr(address, ':');
    SocketAddress socket_address = {};
    socklen_t size = sizeof socket_address;
    guint64 port;

    if (!colon || !g_ascii_string_to_unsigned(colon + 1, 10, 0, UINT16_MAX, &port, NULL))
        return fail_usage(error, "--listen takes HOST:PORT, such as 127.0.0.1:8080, not \"%s\"",
                          address);
    listener->host = colon == address || g_str_has_prefix(address, "localhost:")
                         ? g_strdup("127.0.0.1")
                         : g_strndup(address, (size_t)(colon - address));
    if (!listener_parse_loopback_host(listener->host, (uint16_t)port, &socket_address))
        return fail_usage(error,
                          "--listen %s is not a loopback address, so the token would cross the "
                          "network unencrypted; use `ssh -L`, or --socket behind a proxy",
                          address);
    if (!bind_and_listen(listener, &socket_address, address, error))
        return false;
    if (getsockname(listener->descriptor, &socket_address.any, &size) != 0)
        return fail(error, "cannot get the port of %s: %s", address, g_strerror(errno));
    listener->port = ntohs(socket_address.any.sa_family == AF_INET ? socket_address.ipv4.sin_port
                                                                   : socket_address.ipv6.sin6_port);
    return true;
}

static bool adopt_systemd_socket(Listener *listener, const char *path)
{
    g_autofree char *pid = g_strdup_printf("%d", getpid());
    SocketAddress address = {};
    socklen_t size = sizeof address;

    listener->descriptor = FIRST_SYSTEMD_DESCRIPTOR;
    return g_strcmp0(g_getenv("LISTEN_PID"), pid) == 0 &&
           getsockname(listener->descriptor, &address.any, &size) == 0 &&
           address.any.sa_family == AF_UNIX &&
           strncmp(address.local.sun_path, path, sizeof address.local.sun_path) == 0 &&
           fcntl(listener->descriptor, F_SETFD, FD_CLOEXEC) == 0;
}

/* Returns whether the file at `address` is a socket that nothing listens on. */
static bool is_stale_socket(const SocketAddress *address)
{
    struct stat file;

    if (lstat(address->local.sun_path, &file) != 0 || !S_ISSOCK(file.st_mode))
        return false;

    const int descriptor = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (descriptor < 0)
        return false;

    const bool is_refused =
        connect(descriptor, &address->any, sizeof address->local) != 0 && errno == ECONNREFUSED;
    close(descriptor);
    return is_refused;
}

bool listener_open_unix(Listener *listener, const char *path, mode_t mode, GError **error)
{
    SocketAddress address = { .local.sun_family = AF_UNIX };

    if (!*path || g_strlcpy(address.local.sun_path, path, sizeof address.local.sun_path) >=
                      sizeof address.local.sun_path)
        return fail_usage(error, "the socket path \"%s\" must have 1 to %zu bytes", path,
                          sizeof address.local.sun_path - 1);
    if (adopt_systemd_socket(listener, path))
        return true;
    if (is_stale_socket(&address))
        unlink(path);

    /* No other thread exists yet. A later chmod() would follow a symbolic link. */
    const mode_t previous_mask = umask(~mode & 0777);
    const bool is_listening = bind_and_listen(listener, &address, path, error);
    umask(previous_mask);
    if (is_listening)
        listener->path = g_strdup(path);
    return is_listening;
}

void listener_clear(Listener *listener)
{
    if (listener->path)
        unlink(listener->path);
    g_free(listener->path);
    g_free(listener->host);
}
