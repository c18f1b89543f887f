#include "server/server.h"

#include "base/config.h"
#include "base/log.h"
#include "schema/connection/pool.h"
#include "server/http.h"
#include "server/passenger.h"

#include <glib-unix.h>
#include <malloc.h>
#include <pwd.h>
#include <unistd.h>

#define DEFAULT_LISTEN_ADDRESS "127.0.0.1:0"
#define LOOPBACK_HOSTS "localhost,127.0.0.1,[::1]"
static constexpr unsigned MAINTENANCE_INTERVAL_S = 60;
static constexpr int MAX_WAITING_REQUESTS_PER_USER = 64;
static constexpr int MAX_MALLOC_ARENAS = 4;

/* clang-format off */
const Parameter personal_server_parameters[] = {
    TEXT_PARAMETER(ServerOptions, listen_address, "listen", 0, "HOST:PORT", "A loopback address (default: " DEFAULT_LISTEN_ADDRESS ", a free port)"),
    {},
};
const Parameter site_server_parameters[] = {
    TEXT_PARAMETER(ServerOptions, socket_path, "socket", 0, "PATH", "Listen on this Unix socket"),
    TEXT_PARAMETER(ServerOptions, user_header, "user-header", 0, "NAME", "The header in which the proxy names the user"),
    TEXT_PARAMETER(ServerOptions, proxy_user, "proxy-user", 0, "USER", "The proxy's login name or uid (default: your own)"),
    TEXT_PARAMETER(ServerOptions, url, "url", 0, "URL", "The address that users open (default: [portal] url)"),
    LIST_PARAMETER(ServerOptions, allowed_hosts, "allow-host", 0, "LIST", "Further names to accept in the Host header"),
    {},
};
const Parameter passenger_server_parameters[] = {
    FLAG_PARAMETER(ServerOptions, is_passenger_app, "passenger", 0, "Listen on the private socket of Passenger, which starts it"),
    {},
};
/* clang-format on */

/* What differs among the ways to run the server. */
typedef struct {
    Listener listener;
    Authenticator authenticator;
    char *base_path;
} Endpoint;

static void clear_endpoint(Endpoint *endpoint)
{
    listener_clear(&endpoint->listener);
    authenticator_clear(&endpoint->authenticator);
    g_free(endpoint->base_path);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Endpoint, clear_endpoint)

static bool check_options(const ServerOptions *options, GError **error)
{
    if (!!options->listen_address + !!options->socket_path + options->is_passenger_app > 1)
        return fail_usage(error, "choose one of --listen, --socket and --passenger");
    if (options->socket_path)
        return (options->user_header && *options->user_header) ||
               fail_usage(error, "--socket needs --user-header, such as X-Remote-User");
    return !(options->user_header || options->proxy_user || options->url) ||
           fail_usage(error, "--user-header, --proxy-user and --url need --socket");
}

/* Allows the loopback names, the hosts of --allow-host and the comma list `default_hosts`. */
static void set_allowed_hosts(Endpoint *endpoint, const ServerOptions *options,
                              const char *default_hosts)
{
    g_autoptr(GString) hosts = g_string_new(LOOPBACK_HOSTS ",");

    g_string_append(hosts, default_hosts);
    for (char **list = options->allowed_hosts; list && *list; list++)
        g_string_append_printf(hosts, ",%s", *list);
    endpoint->authenticator.allowed_hosts = text_split_list(g_string_ascii_down(hosts)->str);
}

/* `path` may be NULL. */
static void set_base_path(Endpoint *endpoint, const char *path)
{
    size_t length = path ? strlen(path) : 0;

    while (length && path[length - 1] == '/')
        length--;
    endpoint->base_path = g_strndup(path ? path : "", length);
}

static bool open_personal_endpoint(Endpoint *endpoint, const ServerOptions *options, GError **error)
{
    Listener *listener = &endpoint->listener;

    if (!listener_open_loopback(
            listener, options->listen_address ? options->listen_address : DEFAULT_LISTEN_ADDRESS,
            error))
        return false;

    endpoint->authenticator.mode = AUTHENTICATION_TOKEN;
    set_allowed_hosts(endpoint, options, listener->host);
    set_base_path(endpoint, NULL);
    return authenticator_generate_token(&endpoint->authenticator, listener->port, error);
}

static bool resolve_proxy_uid(const char *user, uid_t *uid, GError **error)
{
    const struct passwd *entry = user ? getpwnam(user) : NULL;
    guint64 number = geteuid();

    if (user && !entry && !g_ascii_string_to_unsigned(user, 10, 0, UNKNOWN_UID - 1, &number, NULL))
        return fail_usage(error, "--proxy-user \"%s\" is neither a login name nor a uid", user);
    *uid = entry ? entry->pw_uid : (uid_t)number;
    return true;
}

/* Sets the allowed hosts and the base path. */
static bool apply_public_url(Endpoint *endpoint, ServerOptions *options, GError **error)
{
    g_autoptr(GKeyFile) config = config_read(options->connection_options.config, error);

    if (!config)
        return false;
    config_copy_if_unset(config, "portal", "url", &options->url);

    g_autoptr(GUri) uri =
        options->url ? g_uri_parse(options->url, G_URI_FLAGS_ENCODED, NULL) : NULL;
    const char *host = uri ? g_uri_get_host(uri) : g_get_host_name();
    if (options->url && (!uri || !host || !*host || g_uri_get_query(uri) ||
                         g_str_has_prefix(g_uri_get_path(uri), "//")))
        return fail_usage(error,
                          "the portal's URL must be like https://hpc.example.org/efficiency, not "
                          "\"%s\"",
                          options->url);

    g_autofree char *header_host = g_strdup_printf(strchr(host, ':') ? "[%s]" : "%s", host);
    set_allowed_hosts(endpoint, options, header_host);
    set_base_path(endpoint, uri ? g_uri_get_path(uri) : NULL);
    return true;
}

static bool open_site_endpoint(Endpoint *endpoint, ServerOptions *options, GError **error)
{
    endpoint->authenticator.mode = AUTHENTICATION_PROXY;
    endpoint->authenticator.user_header = options->user_header;
    /* Any user may connect, since each request's uid is checked. */
    return resolve_proxy_uid(options->proxy_user, &endpoint->authenticator.proxy_uid, error) &&
           apply_public_url(endpoint, options, error) &&
           listener_open_unix(&endpoint->listener, options->socket_path, 0666, error);
}

static bool open_passenger_endpoint(Endpoint *endpoint, const ServerOptions *options,
                                    GError **error)
{
    endpoint->authenticator.mode = AUTHENTICATION_PASSENGER;
    set_allowed_hosts(endpoint, options, passenger_get_allowed_hosts() ?: g_get_host_name());
    set_base_path(endpoint, passenger_get_base_path());
    return passenger_open_listener(&endpoint->listener, error);
}

static bool open_endpoint(Endpoint *endpoint, ServerOptions *options, GError **error)
{
    if (options->is_passenger_app)
        return open_passenger_endpoint(endpoint, options, error);
    return options->socket_path ? open_site_endpoint(endpoint, options, error)
                                : open_personal_endpoint(endpoint, options, error);
}

/* A service may start before PostgreSQL, so only a personal server checks the warehouse. */
static bool check_warehouse(const Endpoint *endpoint, ConnectionPool *pool, GError **error)
{
    if (endpoint->authenticator.mode != AUTHENTICATION_TOKEN)
        return true;

    g_autoptr(Session) session =
        session_open(&(ConnectionOptions){ .pool = pool }, ACCESS_READ_OWN, error);
    return session != NULL;
}

static AdmissionLimits get_admission_limits(const Endpoint *endpoint, const ServerLimits *limits)
{
    const bool is_shared = endpoint->authenticator.mode == AUTHENTICATION_PROXY;

    return (AdmissionLimits){
        .max_running = limits->max_requests,
        .max_running_per_user = is_shared ? MAX(limits->max_requests / 2, 1) : limits->max_requests,
        .max_waiting_per_user = is_shared ? MAX_WAITING_REQUESTS_PER_USER : INT_MAX,
        .timeout_us = (gint64)limits->queue_timeout_s * G_USEC_PER_SEC,
    };
}

static bool announce_endpoint(const Endpoint *endpoint, const ServerOptions *options,
                              void (*print_address)(const char *address), GError **error)
{
    const Listener *listener = &endpoint->listener;

    if (options->is_passenger_app)
        return passenger_report_ready(listener, error);
    if (options->socket_path) {
        print_address(options->socket_path);
        return true;
    }

    g_autofree char *url = g_strdup_printf("http://%s:%d/?token=%s", listener->host, listener->port,
                                           endpoint->authenticator.token);
    print_address(url);
    log_notice("Open this address in a browser. From another computer, first run `ssh -L "
               "%1$d:%2$s:%1$d %3$s`. Ctrl-C stops the server.",
               listener->port, listener->host, g_get_host_name());
    return true;
}

static gboolean quit_loop(void *loop)
{
    g_main_loop_quit(loop);
    return G_SOURCE_REMOVE;
}

static gboolean quit_loop_at_end_of_file(int descriptor, GIOCondition, void *loop)
{
    char byte;

    return read(descriptor, &byte, 1) > 0 || quit_loop(loop);
}

static gboolean release_unused_resources(void *pool)
{
    pool_close_unused_connections(pool);
    malloc_trim(0);
    return G_SOURCE_CONTINUE;
}

/* Returns a loop that runs until the server must stop. A second signal then ends the process. */
static GMainLoop *create_main_loop(const ServerOptions *options, ConnectionPool *pool)
{
    GMainLoop *loop = g_main_loop_new(NULL, false);

    g_unix_signal_add(SIGINT, quit_loop, loop);
    g_unix_signal_add(SIGTERM, quit_loop, loop);
    if (options->is_passenger_app)
        g_unix_fd_add(STDIN_FILENO, G_IO_IN | G_IO_HUP, quit_loop_at_end_of_file, loop);
    g_timeout_add_seconds(MAINTENANCE_INTERVAL_S, release_unused_resources, pool);
    return loop;
}

bool server_run(ServerOptions *options, void (*print_address)(const char *address), GError **error)
{
    const ServerLimits *limits = &options->limits;
    g_auto(Endpoint) endpoint = {};

    if (!check_options(options, error) ||
        !connection_options_resolve(&options->connection_options, error) ||
        !open_endpoint(&endpoint, options, error))
        return false;

    g_autoptr(ConnectionPool) pool =
        pool_new(&options->connection_options,
                 (PoolLimits){ limits->max_requests, limits->statement_timeout_s });
    if (!check_warehouse(&endpoint, pool, error))
        return false;
    signal(SIGPIPE, SIG_IGN);
    /* Otherwise each thread's arena retains the memory of its largest request. */
    mallopt(M_ARENA_MAX, MAX_MALLOC_ARENAS);

    g_autoptr(AdmissionQueue) queue = admission_queue_new(get_admission_limits(&endpoint, limits));
    g_autoptr(GMainLoop) loop = create_main_loop(options, pool);
    const Dispatcher dispatcher = { &endpoint.authenticator,
                                    limits,
                                    endpoint.base_path,
                                    options->connection_options.config,
                                    pool,
                                    queue };
    HttpServer *server = http_server_start(endpoint.listener.descriptor, &dispatcher, error);
    if (!server)
        return false;

    const bool is_announced = announce_endpoint(&endpoint, options, print_address, error);
    if (is_announced)
        g_main_loop_run(loop);
    admission_queue_close(queue);
    http_server_stop(server);
    return is_announced;
}
