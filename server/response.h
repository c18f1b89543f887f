/* An HTTP response. Nothing is sent until its handler has returned. */
#pragma once

#include "server/spool.h"

#define CONTENT_TYPE_HTML "text/html; charset=utf-8"
#define CONTENT_TYPE_JSON "application/json"
#define CONTENT_TYPE_CSV "text/csv; charset=utf-8"
#define CONTENT_TYPE_PDF "application/pdf"

typedef enum {
    HTTP_OK = 200,
    HTTP_SEE_OTHER = 303,
    HTTP_BAD_REQUEST = 400,
    HTTP_UNAUTHORIZED = 401,
    HTTP_FORBIDDEN = 403,
    HTTP_NOT_FOUND = 404,
    HTTP_METHOD_NOT_ALLOWED = 405,
    HTTP_CONTENT_TOO_LARGE = 413,
    HTTP_URI_TOO_LONG = 414,
    HTTP_UNSUPPORTED_MEDIA_TYPE = 415,
    HTTP_UNPROCESSABLE_CONTENT = 422,
    HTTP_TOO_MANY_REQUESTS = 429,
    HTTP_INTERNAL_SERVER_ERROR = 500,
    HTTP_SERVICE_UNAVAILABLE = 503,
    HTTP_GATEWAY_TIMEOUT = 504,
} HttpStatus;

typedef struct {
    const char *name; /* static */
    char *value;
} ResponseHeader;

typedef struct {
    HttpStatus status;        /* initially HTTP_OK */
    const char *content_type; /* static; initially CONTENT_TYPE_HTML */
    FILE *body;
    /* Browsers may cache the response indefinitely. Only for an asset with a versioned URL. */
    bool is_immutable;

    GArray *headers; /* ResponseHeader */
    Spool spool;     /* the destination of `body` */
} Response;

/* An initialized `response` must not be moved. */
void response_init(Response *response);
void response_clear(Response *response);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Response, response_clear)

/* Discards the status, the headers and the body. */
void response_reset(Response *response);

/* Copies `value`, and percent-encodes its bytes that are not printable ASCII. */
void response_add_header(Response *response, const char *name, const char *value);

/* Redirects to `target`, an encoded path that starts with the request's base path. */
void response_redirect(Response *response, const char *target);

/* Makes browsers save the body as `file_name`, which may be any UTF-8 text. */
void response_set_download_name(Response *response, const char *file_name);

void response_write_bytes(Response *response, GBytes *bytes);

/* Flushes `body` to `spool`. Fails if any write to it has failed. */
[[nodiscard]] bool response_flush(Response *response, GError **error);

HttpStatus http_status_from_error(const GError *error);
