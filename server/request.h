/* An HTTP request, decoded. All its strings are valid UTF-8, and none may be trusted. */
#pragma once

#include "schema/connection/session.h"
#include "server/server_limits.h"

typedef enum {
    HTTP_GET, /* also HEAD */
    HTTP_POST,
    HTTP_OTHER_METHOD,
} HttpMethod;

typedef struct {
    char *name;
    char *value; /* "" for `?name` and `?name=` */
} RequestParameter;

typedef struct {
    HttpMethod method;
    const char *base_path; /* the prefix of every link: "", or a path such as "/efficiency" */
    GStrv segments;        /* of the path below `base_path`; none for "/" */
    GArray *parameters;    /* RequestParameter: the query string, in order */
    GArray *form_fields;   /* RequestParameter: the URL-encoded body of a POST */
    const ServerLimits *limits;

    const char *user;          /* the viewer's login name; NULL if authentication failed */
    const char *path_argument; /* the segment that matches the route's {placeholder}, or NULL */
    /* Open while the handler of a route that is not static runs. It is read-only, has the viewer's
     * role and ACCESS_READ_OWN. */
    Session *session;
    ConnectionOptions connection_options; /* opens further sessions with the same role */
} Request;

/* Initializes `request` with no path and no parameters. It borrows `base_path` and `limits`. */
void request_init(Request *request, HttpMethod method, const char *base_path,
                  const ServerLimits *limits);
void request_clear(Request *request);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Request, request_clear)

/* Sets `segments` and `parameters` from `target`, such as "/users/ann?month=last". It removes
 * `base_path` unless a proxy already has. Fails if `target` is not valid percent-encoded UTF-8. */
[[nodiscard]] bool request_parse_target(Request *request, const char *target, GError **error);

/* Sets `form_fields` from `body`, which is application/x-www-form-urlencoded. */
[[nodiscard]] bool request_parse_form(Request *request, Span body, GError **error);

/* Return the last value of `name`, or NULL if there is none. */
const char *request_get_parameter(const Request *request, const char *name);
const char *request_get_form_field(const Request *request, const char *name);

/* Returns the path and query of `request`, encoded and with `base_path`, but without the parameter
 * `omitted_name`. The caller frees it. */
char *request_format_target(const Request *request, const char *omitted_name);
