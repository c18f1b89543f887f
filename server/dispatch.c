#include "server/dispatch.h"

#include "base/log.h"
#include "server/api/api.h"
#include "server/pages/pages.h"
#include "server/routes.h"

#define FORM_CONTENT_TYPE "application/x-www-form-urlencoded"
#define RETRY_AFTER_S "5"

/* Sets `error`, and evaluates to `status`. */
#define refuse_request(error, status, ...) (error_set(error, ERROR_FAILED, __VA_ARGS__), status)

/* Sets `path_argument` of `request`. Returns NULL if no route has `method` and the path. */
static const Route *find_route(Request *request, HttpMethod method)
{
    for (const Route *const *table = route_tables; *table; table++)
        for (const Route *route = *table; route->path; route++)
            if (route->method == method &&
                route_match_path(route, request->segments, &request->path_argument))
                return route;
    return NULL;
}

/* Returns the value of the Allow header, or NULL if no route has the path of `request`. */
static const char *list_allowed_methods(Request *request)
{
    const bool allows_post = find_route(request, HTTP_POST) != NULL;

    if (find_route(request, HTTP_GET))
        return allows_post ? "GET, HEAD, POST" : "GET, HEAD";
    return allows_post ? "POST" : NULL;
}

static HttpStatus parse_body(const HttpMessage *message, Request *request, GError **error)
{
    if (message->is_body_too_large)
        return refuse_request(error, HTTP_CONTENT_TOO_LARGE,
                              "the request's body exceeds the limit of %zu bytes", MAX_BODY_BYTES);
    if (request->method != HTTP_POST || !message->body.length)
        return HTTP_OK;
    if (!message->content_type || !g_str_has_prefix(message->content_type, FORM_CONTENT_TYPE))
        return refuse_request(error, HTTP_UNSUPPORTED_MEDIA_TYPE,
                              "the request's Content-Type must be " FORM_CONTENT_TYPE);
    return request_parse_form(request, message->body, error) ? HTTP_OK : HTTP_BAD_REQUEST;
}

static HttpStatus call_handler(const Route *route, Request *request, Response *response,
                               GError **error)
{
    return route->handle(request, response, error) && response_flush(response, error)
               ? HTTP_OK
               : http_status_from_error(*error);
}

static HttpStatus call_handler_in_session(const Route *route, Request *request, Response *response,
                                          GError **error)
{
    g_autoptr(Session) session = session_open(&request->connection_options, ACCESS_READ_OWN, error);

    /* A missing warehouse is a fault of the server, not of the URL. */
    if (!session)
        return error_get_code(*error) == ERROR_PERMISSION_DENIED ? HTTP_FORBIDDEN
                                                                 : HTTP_SERVICE_UNAVAILABLE;
    request->session = session;

    const HttpStatus status = call_handler(route, request, response, error);
    request->session = NULL;
    if (status != HTTP_GATEWAY_TIMEOUT)
        return status;
    g_clear_error(error);
    return refuse_request(error, status,
                          "a query exceeded the limit of %d s; choose a shorter period or add a "
                          "filter",
                          request->limits->statement_timeout_s);
}

static HttpStatus call_handler_when_admitted(const Dispatcher *dispatcher, const Route *route,
                                             Request *request, Response *response, GError **error)
{
    switch (admission_acquire(dispatcher->admission_queue, request->user)) {
    case ADMISSION_USER_LIMIT:
        return refuse_request(error, HTTP_TOO_MANY_REQUESTS,
                              "user %s has too many unfinished requests; try again shortly",
                              request->user);
    case ADMISSION_SERVER_LIMIT:
        error_set(error, ERROR_LIMIT_EXCEEDED,
                  "the server is at its limit of %d concurrent requests; try again shortly",
                  request->limits->max_requests);
        return HTTP_SERVICE_UNAVAILABLE;
    case ADMISSION_GRANTED:
        break;
    }

    const HttpStatus status = call_handler_in_session(route, request, response, error);
    admission_release(dispatcher->admission_queue, request->user);
    return status;
}

/* Returns HTTP_OK if `response` is complete, whatever its own status. Otherwise sets `error`. */
static HttpStatus serve_request(const Dispatcher *dispatcher, const HttpMessage *message,
                                Request *request, Response *response, GError **error)
{
    if (!request_parse_target(request, message->target, error))
        return HTTP_BAD_REQUEST;
    if (strlen(message->target) > MAX_URL_BYTES)
        return refuse_request(error, HTTP_URI_TOO_LONG, "the URL exceeds the limit of %zu bytes",
                              MAX_URL_BYTES);

    const Route *route = find_route(request, request->method);
    HttpStatus status = authenticator_check_request(dispatcher->authenticator,
                                                    &message->credentials, request, error);
    /* The page that asks for the token needs its style sheet. */
    if (status == HTTP_UNAUTHORIZED && route && route->is_static && !api_has_path(request))
        g_clear_error(error);
    else if (status != HTTP_OK)
        return status;
    if (authenticator_exchange_token(dispatcher->authenticator, request, response))
        return HTTP_OK;
    if (!route) {
        const char *methods = list_allowed_methods(request);

        return methods ? refuse_request(error, HTTP_METHOD_NOT_ALLOWED,
                                        "this path allows only the methods %s", methods)
                       : refuse_request(error, HTTP_NOT_FOUND, "there is nothing at this path");
    }
    if ((status = parse_body(message, request, error)) != HTTP_OK)
        return status;
    return route->is_static
               ? call_handler(route, request, response, error)
               : call_handler_when_admitted(dispatcher, route, request, response, error);
}

/* Returns what viewers see instead of the message of `error`, or NULL if they see that. The message
 * of a server error may name hosts, roles and files, so only the log has it. */
static const char *get_public_message(HttpStatus status, const GError *error)
{
    if (status == HTTP_INTERNAL_SERVER_ERROR)
        return "the request failed; the portal's log has the reason";
    if (status != HTTP_SERVICE_UNAVAILABLE || error_get_code(error) == ERROR_LIMIT_EXCEEDED)
        return NULL;
    return error_get_code(error) == ERROR_VERSION_MISMATCH
               ? "the warehouse belongs to another release of sreport-eff; its owner must run "
                 "`sreport-eff db upgrade`, or restart the portal with that release"
               : "the warehouse is unavailable; try again shortly";
}

static void write_error(Request *request, HttpStatus status, const char *message,
                        Response *response)
{
    response_reset(response);
    response->status = status;
    if (status == HTTP_UNAUTHORIZED)
        response_add_header(response, "WWW-Authenticate", "Bearer");
    if (status == HTTP_METHOD_NOT_ALLOWED)
        response_add_header(response, "Allow", list_allowed_methods(request));
    if (status == HTTP_TOO_MANY_REQUESTS || status == HTTP_SERVICE_UNAVAILABLE)
        response_add_header(response, "Retry-After", RETRY_AFTER_S);
    if (api_has_path(request))
        api_write_error(response, message);
    else
        pages_write_error(request, response, message);
    fflush(response->body);
}

void dispatcher_handle_message(const Dispatcher *dispatcher, const HttpMessage *message,
                               Response *response)
{
    g_auto(Request) request;
    g_autoptr(GError) error = NULL;

    request_init(&request, message->method, dispatcher->base_path, dispatcher->limits);
    request.connection_options.pool = dispatcher->pool;
    request.connection_options.config = g_strdup(dispatcher->config_path);

    const HttpStatus status = serve_request(dispatcher, message, &request, response, &error);
    if (status == HTTP_OK)
        return;

    g_autofree char *text = g_strchomp(g_utf8_make_valid(error->message, -1));
    write_error(&request, status, get_public_message(status, error) ?: text, response);
    /* The query string is omitted, since it may hold the token. */
    if (status >= HTTP_INTERNAL_SERVER_ERROR)
        log_notice("Status %d for %.*s of user %s: %s", status, (int)strcspn(message->target, "?"),
                   message->target, request.user ? request.user : "-",
                   g_strdelimit(text, "\n", ' '));
}
