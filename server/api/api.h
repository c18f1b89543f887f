/* The JSON API under /api/v1/. docs/api.md describes it. */
#pragma once

#include "server/route.h"

extern const Route api_routes[];

/* Returns whether the path of `request` is below /api. */
bool api_has_path(const Request *request);

/* Writes the body for a request that failed. `response->status` is set. */
void api_write_error(Response *response, const char *message);
