#include "server/http.h"

#include "base/containers.h"
#include "server/html/render.h"

#include <microhttpd.h>

static const struct {
    const char *name, *value;
} security_headers[] = {
    { "Content-Security-Policy", PORTAL_CONTENT_SECURITY_POLICY },
    { "X-Content-Type-Options", "nosniff" },
    { "Referrer-Policy", "same-origin" },
    { "Cross-Origin-Resource-Policy", "same-origin" },
    { "Cross-Origin-Opener-Policy", "same-origin" },
};

/* A request while it is being received. */
typedef struct {
    char *target;
    GString *body; /* NULL until the headers have arrived */
    size_t received_bytes;
} PendingRequest;

/* libmicrohttpd gives the handler a decoded path, in which %2F and a slash are the same. Only this
 * callback gets the original. */
static void *create_pending_request(void *, const char *target, struct MHD_Connection *)
{
    PendingRequest *pending = g_new0(PendingRequest, 1);
    char *query = strchr((char *)target, '?');

    pending->target = g_strdup(target);
    /* libmicrohttpd next splits the query in this same buffer, and allocates 64 bytes of the
     * connection's memory for each parameter. Before 1.0 it closes the connection without a status
     * if that runs out. Nothing reads its parameters, so it gets none. */
    if (query)
        query[1] = '\0';
    return pending;
}

static void free_pending_request(void *, struct MHD_Connection *, void **context,
                                 enum MHD_RequestTerminationCode)
{
    g_autofree PendingRequest *pending = g_steal_pointer(context);

    if (!pending)
        return;
    g_free(pending->target);
    g_clear_pointer(&pending->body, string_free);
}

static const char *get_header(struct MHD_Connection *connection, const char *name)
{
    return MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
}

typedef struct {
    const char *name;
    int count;
} HeaderCounter;

static enum MHD_Result count_header(void *data, enum MHD_ValueKind, const char *name, const char *)
{
    HeaderCounter *counter = data;

    counter->count += g_ascii_strcasecmp(name, counter->name) == 0;
    return MHD_YES;
}

static uid_t get_peer_uid(struct MHD_Connection *connection)
{
    const int descriptor =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    struct ucred peer;
    socklen_t size = sizeof peer;

    return getsockopt(descriptor, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 ? peer.uid
                                                                              : UNKNOWN_UID;
}

static Credentials read_credentials(struct MHD_Connection *connection,
                                    const Authenticator *authenticator)
{
    Credentials credentials = {
        .host = get_header(connection, MHD_HTTP_HEADER_HOST),
        .authorization = get_header(connection, MHD_HTTP_HEADER_AUTHORIZATION),
        .peer_uid = get_peer_uid(connection),
    };

    if (authenticator->cookie_name)
        credentials.cookie =
            MHD_lookup_connection_value(connection, MHD_COOKIE_KIND, authenticator->cookie_name);
    if (authenticator->user_header) {
        HeaderCounter counter = { authenticator->user_header, 0 };

        MHD_get_connection_values(connection, MHD_HEADER_KIND, count_header, &counter);
        credentials.user = get_header(connection, authenticator->user_header);
        credentials.user_header_count = counter.count;
    }
    return credentials;
}

static HttpMethod parse_method(const char *method)
{
    if (g_str_equal(method, MHD_HTTP_METHOD_GET) || g_str_equal(method, MHD_HTTP_METHOD_HEAD))
        return HTTP_GET;
    return g_str_equal(method, MHD_HTTP_METHOD_POST) ? HTTP_POST : HTTP_OTHER_METHOD;
}

static enum MHD_Result queue_response(struct MHD_Connection *connection, Response *response)
{
    Spool *spool = &response->spool;
    struct MHD_Response *reply =
        spool->bytes ? MHD_create_response_from_buffer(spool->bytes->len, spool->bytes->data,
                                                       MHD_RESPMEM_MUST_COPY)
                     : MHD_create_response_from_fd64(spool->size, spool->file);

    if (!reply)
        return MHD_NO;
    spool->file = -1; /* `reply` closes it */
    MHD_add_response_header(reply, MHD_HTTP_HEADER_CONTENT_TYPE, response->content_type);
    MHD_add_response_header(reply, MHD_HTTP_HEADER_CACHE_CONTROL,
                            response->is_immutable ? "private, max-age=31536000, immutable"
                                                   : "no-store");
    /* Pango's caches, about 2 MiB, are freed only when the connection's thread ends. */
    if (g_str_equal(response->content_type, CONTENT_TYPE_PDF))
        MHD_add_response_header(reply, MHD_HTTP_HEADER_CONNECTION, "close");
    for (size_t i = 0; i < G_N_ELEMENTS(security_headers); i++)
        MHD_add_response_header(reply, security_headers[i].name, security_headers[i].value);
    FOR_EACH_ELEMENT (const ResponseHeader, header, response->headers)
        MHD_add_response_header(reply, header->name, header->value);

    const enum MHD_Result result = MHD_queue_response(connection, response->status, reply);
    MHD_destroy_response(reply);
    return result;
}

static enum MHD_Result send_response(const Dispatcher *dispatcher,
                                     struct MHD_Connection *connection, const char *method,
                                     const PendingRequest *pending)
{
    const HttpMessage message = {
        .method = parse_method(method),
        .target = pending->target,
        .content_type = get_header(connection, MHD_HTTP_HEADER_CONTENT_TYPE),
        .body = { pending->body->str, pending->body->len },
        .is_body_too_large = pending->received_bytes > MAX_BODY_BYTES,
        .credentials = read_credentials(connection, dispatcher->authenticator),
    };
    g_auto(Response) response;

    response_init(&response);
    dispatcher_handle_message(dispatcher, &message, &response);
    /* Restarts the idle timer, which a slow handler may have used up. */
    MHD_set_connection_option(connection, MHD_CONNECTION_OPTION_TIMEOUT, 0U);
    MHD_set_connection_option(connection, MHD_CONNECTION_OPTION_TIMEOUT, IDLE_TIMEOUT_S);
    return queue_response(connection, &response);
}

/* It is called once for the headers, once for each part of the body, and once at the end. */
static enum MHD_Result receive_request(void *dispatcher, struct MHD_Connection *connection,
                                       const char *, const char *method, const char *,
                                       const char *data, size_t *size, void **context)
{
    /* A client that is still sending cannot read a refusal, so a body is read up to this size. */
    constexpr size_t MAX_DISCARDED_BYTES = 64 * MAX_BODY_BYTES;
    PendingRequest *pending = *context;

    if (!pending->body) {
        pending->body = g_string_new(NULL);
        return MHD_YES;
    }
    if (!*size)
        return send_response(dispatcher, connection, method, pending);
    pending->received_bytes += *size;
    if (pending->received_bytes <= MAX_BODY_BYTES)
        g_string_append_len(pending->body, data, (gssize)*size);
    *size = 0;
    return pending->received_bytes <= MAX_DISCARDED_BYTES ? MHD_YES : MHD_NO;
}

HttpServer *http_server_start(int listener, const Dispatcher *dispatcher, GError **error)
{
    /* clang-format off */
    HttpServer *server = MHD_start_daemon(
        MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC,
        0, NULL, NULL, receive_request, (void *)dispatcher,
        MHD_OPTION_LISTEN_SOCKET, listener,
        MHD_OPTION_URI_LOG_CALLBACK, create_pending_request, NULL,
        MHD_OPTION_NOTIFY_COMPLETED, free_pending_request, NULL,
        MHD_OPTION_CONNECTION_LIMIT, MAX_HTTP_CONNECTIONS,
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, CONNECTION_MEMORY_BYTES,
        MHD_OPTION_CONNECTION_TIMEOUT, IDLE_TIMEOUT_S,
        MHD_OPTION_END);
    /* clang-format on */

    return server ? server : fail_null(error, ERROR_FAILED, "cannot start the HTTP server");
}

void http_server_stop(HttpServer *server)
{
    MHD_stop_daemon(server);
}
