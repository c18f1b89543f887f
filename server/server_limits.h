/* The limits of the server. docs/portal-site.md lists them, with the status of each refusal. */
#pragma once

#include "base/parameter.h"

constexpr size_t MAX_URL_BYTES = 8 * 1024;
constexpr size_t MAX_BODY_BYTES = 256 * 1024;
/* These bound the work that is done outside PostgreSQL, where no timeout applies. */
constexpr unsigned MAX_PARAMETER_COUNT = 500; /* in a URL, and in a form */
constexpr size_t MAX_SBATCH_OPTION_BYTES = 8 * 1024;
constexpr int MAX_HISTORY_RUN_COUNT = 1000;
/* libmicrohttpd's memory for a connection, which holds the request's headers and the response's. */
constexpr size_t CONNECTION_MEMORY_BYTES = 64 * 1024;
constexpr unsigned MAX_HTTP_CONNECTIONS = 400;
constexpr unsigned IDLE_TIMEOUT_S = 60;

typedef struct {
    int max_requests; /* that use the warehouse at the same time */
    int max_rows;     /* in a response of the API, or a download */
    int statement_timeout_s;
    int queue_timeout_s;
} ServerLimits;

#define DEFAULT_LIMITS                                                                             \
    { .max_requests = 8, .max_rows = 100'000, .statement_timeout_s = 30, .queue_timeout_s = 15 }

extern const Parameter limit_parameters[];
