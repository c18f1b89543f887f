/* Errors. A function that can fail takes GError ** last, and never prints the error. */
#pragma once

#include <glib.h>

/* cli/ maps these to exit statuses, and server/ to HTTP statuses. */
typedef enum {
    ERROR_FAILED, /* any other cause, such as invalid input or an I/O error */
    ERROR_INVALID_ARGUMENT,
    ERROR_NOT_FOUND,
    ERROR_PERMISSION_DENIED,
    ERROR_UNAVAILABLE,      /* a server is down or a lock is held; a retry may succeed */
    ERROR_VERSION_MISMATCH, /* the warehouse belongs to another release of sreport-eff */
    ERROR_TIMEOUT,          /* PostgreSQL cancelled a statement */
    ERROR_LIMIT_EXCEEDED,   /* the result is too large; a narrower query may succeed */
} ErrorCode;

void error_set(GError **error, ErrorCode code, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Returns ERROR_FAILED for an error of another domain. */
ErrorCode error_get_code(const GError *error);

/* Each sets `error` and evaluates to false, for `return fail(...)`. */
#define fail_with(error, code, ...) (error_set(error, code, __VA_ARGS__), error_return_false())
#define fail(error, ...) fail_with(error, ERROR_FAILED, __VA_ARGS__)
#define fail_usage(error, ...) fail_with(error, ERROR_INVALID_ARGUMENT, __VA_ARGS__)

/* Like fail_with(), for a function that returns a pointer. */
#define fail_null(error, code, ...) (error_set(error, code, __VA_ARGS__), nullptr)

/* Unlike a literal false, a call raises no -Wunused-value if the result of fail() is unused. */
static inline bool error_return_false(void)
{
    return false;
}
