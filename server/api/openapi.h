/* The OpenAPI 3.1 description of the API, generated from its tables of parameters and columns. */
#pragma once

#include "server/route.h"

RouteHandler openapi_serve_description;
