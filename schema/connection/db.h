/* Builds SQL statements and runs them on a libpq connection. Values are always sent as parameters.
 * A function that returns a PGresult returns NULL on failure; otherwise the caller frees the
 * result. */
#pragma once

#include "base/error.h"
#include "base/units.h"

#include <libpq-fe.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(PGconn, PQfinish)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PGresult, PQclear)

typedef struct {
    GString *text;
    GArray *values, *lengths, *formats; /* the parameter arrays of PQsendQueryParams() */
    GPtrArray *owned;
    bool binary_result;
} SqlBuilder;

SqlBuilder *sql_new(void);
void sql_free(SqlBuilder *sql);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SqlBuilder, sql_free)

void sql_append(SqlBuilder *sql, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Each binds a parameter and returns its placeholder, such as `$3::text`, which lives as long as
 * `sql`. NULL and UNKNOWN become SQL NULL. */
const char *sql_bind_text(SqlBuilder *sql, const char *value);
const char *sql_bind_integer(SqlBuilder *sql, int64_t value);
const char *sql_bind_text_array(SqlBuilder *sql, const char *const *values);
const char *sql_bind_integer_array(SqlBuilder *sql, const GArray *values); /* of int64_t */
const char *sql_bind_bytes(SqlBuilder *sql, GBytes *value);                /* not copied */

/* Takes ownership of `text` and returns it. It is freed with `sql`. */
const char *sql_adopt_string(SqlBuilder *sql, char *text);

/* Returns `result` if it is not an error. Otherwise frees it, sets `error` and returns NULL. */
[[nodiscard]] PGresult *db_check_result(PGconn *conn, PGresult *result, GError **error);

[[nodiscard]] PGresult *db_run_query(PGconn *conn, const SqlBuilder *sql, GError **error);
[[nodiscard]] bool db_run_statement(PGconn *conn, const SqlBuilder *sql, GError **error);

/* These run `text` with a NULL-terminated list of at most 7 text parameters. Without parameters,
 * `text` may hold several statements. */
[[nodiscard]] PGresult *db_query_text(PGconn *conn, GError **error, const char *text,
                                      ...) G_GNUC_NULL_TERMINATED;
[[nodiscard]] bool db_run_text(PGconn *conn, GError **error, const char *text,
                               ...) G_GNUC_NULL_TERMINATED;

/* Runs `sql` and calls `handle_row` for each row, so that memory does not grow with the result. */
typedef void (*RowHandler)(const char *const *values, void *context);
[[nodiscard]] bool db_stream_rows(PGconn *conn, const SqlBuilder *sql, RowHandler handle_row,
                                  void *context, GError **error);

/* Asks the server to cancel the running statement of `conn`, which then fails with ERROR_TIMEOUT
 * unless it has already finished. */
void db_cancel_statement(PGconn *conn);

/* For SQL NULL these return NULL and UNKNOWN. The text belongs to `result`. */
const char *db_get_text(const PGresult *result, int row, int column);
int64_t db_get_integer(const PGresult *result, int row, int column);

/* Returns a value of the binary `result`. SQL NULL gives an empty span. */
Span db_get_bytes(const PGresult *result, int row, int column);

/* Returns a copy of all values in `column`, which the caller frees. SQL NULL gives "". */
GStrv db_copy_column(const PGresult *result, int column);
