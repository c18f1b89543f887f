/* The portal's pages. */
#pragma once

#include "server/route.h"

extern const Route page_routes[];

/* Writes the page for a request that failed. `response->status` is set, and `request` has no
 * session. If `request->user` is NULL, the viewer is not authenticated. */
void pages_write_error(const Request *request, Response *response, const char *message);
