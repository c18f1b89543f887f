#include "server/server_limits.h"

/* clang-format off */
const Parameter limit_parameters[] = {
    COUNT_PARAMETER(ServerLimits, max_requests, "max-requests", 0, "N", "Requests that run at the same time (default: 8)"),
    COUNT_PARAMETER(ServerLimits, queue_timeout_s, "queue-timeout", 0, "SECONDS", "How long a further request waits (default: 15)"),
    COUNT_PARAMETER(ServerLimits, statement_timeout_s, "statement-timeout", 0, "SECONDS", "How long an SQL statement may run (default: 30)"),
    COUNT_PARAMETER(ServerLimits, max_rows, "max-rows", 0, "N", "Rows in a response (default: 100000)"),
    {},
};
/* clang-format on */
