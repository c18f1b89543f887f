/* A row of a route table: a method and a path, and their handler. */
#pragma once

#include "server/request.h"
#include "server/response.h"

/* Any thread may call it. If it fails, `response` is discarded, and the code of `error` selects the
 * status of an error response. */
typedef bool RouteHandler(Request *request, Response *response, GError **error);

/* A table of routes ends with {}. */
typedef struct {
    HttpMethod method;
    const char *path; /* such as "/users/{name}"; at most one segment is a placeholder */
    RouteHandler *handle;
    bool
        is_static; /* it reads nothing from the warehouse, so it gets no session and never queues */
} Route;

/* Returns whether the path of `route` matches `segments`. If so, sets `*path_argument` to the
 * segment at its placeholder, or to NULL. */
bool route_match_path(const Route *route, char *const *segments, const char **path_argument);
