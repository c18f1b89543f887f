#include "schema/connection/db.h"

#include <inttypes.h>

#define SQLSTATE_INSUFFICIENT_PRIVILEGE "42501"
#define SQLSTATE_READ_ONLY_TRANSACTION "25006"
#define SQLSTATE_LOCK_NOT_AVAILABLE "55P03"
#define SQLSTATE_QUERY_CANCELED "57014"
#define SQLSTATE_ADMIN_SHUTDOWN "57P01"
static constexpr int MAX_TEXT_PARAMETERS = 8;

SqlBuilder *sql_new(void)
{
    SqlBuilder *sql = g_new(SqlBuilder, 1);

    *sql = (SqlBuilder){
        .text = g_string_new(NULL),
        .values = g_array_new(false, false, sizeof(const char *)),
        .lengths = g_array_new(false, false, sizeof(int)),
        .formats = g_array_new(false, false, sizeof(int)),
        .owned = g_ptr_array_new_with_free_func(g_free),
    };
    return sql;
}

void sql_free(SqlBuilder *sql)
{
    g_string_free(sql->text, true);
    g_array_unref(sql->values);
    g_array_unref(sql->lengths);
    g_array_unref(sql->formats);
    g_ptr_array_unref(sql->owned);
    g_free(sql);
}

void sql_append(SqlBuilder *sql, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_string_append_vprintf(sql->text, format, arguments);
    va_end(arguments);
}

const char *sql_adopt_string(SqlBuilder *sql, char *text)
{
    g_ptr_array_add(sql->owned, text);
    return text;
}

/* `length` is 0 for a text value, and the size of a binary one. Returns the placeholder. */
static const char *add_parameter(SqlBuilder *sql, const char *value, size_t length,
                                 const char *type)
{
    g_array_append_val(sql->values, value);
    g_array_append_vals(sql->lengths, &(int){ (int)length }, 1);
    g_array_append_vals(sql->formats, &(int){ length > 0 }, 1);
    return sql_adopt_string(sql, g_strdup_printf("$%u::%s", sql->values->len, type));
}

static const char *add_value(SqlBuilder *sql, char *value, const char *type)
{
    return add_parameter(sql, sql_adopt_string(sql, value), 0, type);
}

const char *sql_bind_bytes(SqlBuilder *sql, GBytes *value)
{
    return add_parameter(sql, g_bytes_get_data(value, NULL), g_bytes_get_size(value), "bytea");
}

const char *sql_bind_text(SqlBuilder *sql, const char *value)
{
    return add_value(sql, value ? g_utf8_make_valid(value, -1) : NULL, "text");
}

const char *sql_bind_integer(SqlBuilder *sql, int64_t value)
{
    return add_value(sql, is_known(value) ? g_strdup_printf("%" PRId64, value) : NULL, "bigint");
}

const char *sql_bind_text_array(SqlBuilder *sql, const char *const *values)
{
    GString *array = g_string_new("{");

    for (size_t i = 0; values[i]; i++) {
        g_autofree char *valid = g_utf8_make_valid(values[i], -1);

        g_string_append(array, i ? ",\"" : "\"");
        for (const char *cursor = valid; *cursor; cursor++) {
            if (*cursor == '"' || *cursor == '\\')
                g_string_append_c(array, '\\');
            g_string_append_c(array, *cursor);
        }
        g_string_append_c(array, '"');
    }
    return add_value(sql, g_string_free(g_string_append_c(array, '}'), false), "text[]");
}

const char *sql_bind_integer_array(SqlBuilder *sql, const GArray *values)
{
    GString *array = g_string_new("{");

    for (size_t i = 0; i < values->len; i++)
        g_string_append_printf(array, "%s%" PRId64, i ? "," : "",
                               g_array_index(values, int64_t, i));
    return add_value(sql, g_string_free(g_string_append_c(array, '}'), false), "bigint[]");
}

/* Commands check privileges before they start. A permission error occurs here only for a user's own
 * query, or after a manual change of the privileges or the server's mode. */
static void set_error_from_result(PGconn *conn, const PGresult *result, GError **error)
{
    const char *sqlstate = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    const char *message = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
    const char *hint = PQresultErrorField(result, PG_DIAG_MESSAGE_HINT);
    const bool is_transient = PQstatus(conn) == CONNECTION_BAD ||
                              g_strcmp0(sqlstate, SQLSTATE_LOCK_NOT_AVAILABLE) == 0 ||
                              g_strcmp0(sqlstate, SQLSTATE_ADMIN_SHUTDOWN) == 0;

    if (g_strcmp0(sqlstate, SQLSTATE_INSUFFICIENT_PRIVILEGE) == 0)
        error_set(error, ERROR_PERMISSION_DENIED, "role %s lacks a privilege for this (%s)",
                  PQuser(conn), message);
    else if (g_strcmp0(sqlstate, SQLSTATE_READ_ONLY_TRANSACTION) == 0)
        error_set(error, ERROR_PERMISSION_DENIED,
                  "this connection to the warehouse is read-only (%s)", message);
    else if (g_strcmp0(sqlstate, SQLSTATE_QUERY_CANCELED) == 0)
        error_set(error, ERROR_TIMEOUT, "PostgreSQL: %s", message);
    else
        error_set(error, is_transient ? ERROR_UNAVAILABLE : ERROR_FAILED, "PostgreSQL: %s%s%s",
                  message ? message : PQerrorMessage(conn), hint ? ". " : "", hint ? hint : "");
}

PGresult *db_check_result(PGconn *conn, PGresult *result, GError **error)
{
    const ExecStatusType status = PQresultStatus(result);

    if (status != PGRES_FATAL_ERROR && status != PGRES_BAD_RESPONSE)
        return result;

    set_error_from_result(conn, result, error);
    PQclear(result);
    return NULL;
}

/* The arguments of PQexecParams() and PQsendQueryParams() that follow the connection. */
#define STATEMENT_ARGUMENTS(sql)                                                                   \
    (sql)->text->str, (int)(sql)->values->len, NULL, (const char *const *)(sql)->values->data,     \
        (const int *)(sql)->lengths->data, (const int *)(sql)->formats->data, (sql)->binary_result

PGresult *db_run_query(PGconn *conn, const SqlBuilder *sql, GError **error)
{
    return db_check_result(conn, PQexecParams(conn, STATEMENT_ARGUMENTS(sql)), error);
}

bool db_run_statement(PGconn *conn, const SqlBuilder *sql, GError **error)
{
    g_autoptr(PGresult) result = db_run_query(conn, sql, error);

    return result != NULL;
}

static PGresult *execute_with_arguments(PGconn *conn, const char *text, va_list arguments,
                                        GError **error)
{
    const char *values[MAX_TEXT_PARAMETERS];
    int count = 0;

    while ((values[count] = va_arg(arguments, const char *)))
        if (++count == MAX_TEXT_PARAMETERS)
            g_error("a statement has more than %d text parameters", MAX_TEXT_PARAMETERS - 1);
    return db_check_result(conn,
                           count ? PQexecParams(conn, text, count, NULL, values, NULL, NULL, 0)
                                 : PQexec(conn, text),
                           error);
}

PGresult *db_query_text(PGconn *conn, GError **error, const char *text, ...)
{
    va_list arguments;

    va_start(arguments, text);
    PGresult *result = execute_with_arguments(conn, text, arguments, error);
    va_end(arguments);
    return result;
}

bool db_run_text(PGconn *conn, GError **error, const char *text, ...)
{
    va_list arguments;

    va_start(arguments, text);
    g_autoptr(PGresult) result = execute_with_arguments(conn, text, arguments, error);
    va_end(arguments);
    return result != NULL;
}

bool db_stream_rows(PGconn *conn, const SqlBuilder *sql, RowHandler handle_row, void *context,
                    GError **error)
{
    g_autofree const char **values = NULL;
    bool is_success = true;

    if (!PQsendQueryParams(conn, STATEMENT_ARGUMENTS(sql)))
        return db_check_result(conn, NULL, error) != NULL;
    PQsetSingleRowMode(conn);
    for (PGresult *next; (next = PQgetResult(conn));) {
        g_autoptr(PGresult) result = db_check_result(conn, next, is_success ? error : NULL);

        is_success &= result != NULL;
        if (!result || PQntuples(result) == 0)
            continue;

        const int count = PQnfields(result);
        if (!values)
            values = g_new(const char *, (size_t)count);
        for (int i = 0; i < count; i++)
            values[i] = db_get_text(result, 0, i);
        handle_row(values, context);
    }
    return is_success;
}

void db_cancel_statement(PGconn *conn)
{
    PGcancel *cancel = PQgetCancel(conn);
    char message[256];

    if (cancel)
        PQcancel(cancel, message, sizeof message);
    PQfreeCancel(cancel);
}

const char *db_get_text(const PGresult *result, int row, int column)
{
    const char *text = PQgetvalue(result, row, column);

    return text && (*text || !PQgetisnull(result, row, column)) ? text : NULL;
}

int64_t db_get_integer(const PGresult *result, int row, int column)
{
    const char *text = db_get_text(result, row, column);

    return text ? g_ascii_strtoll(text, NULL, 10) : UNKNOWN;
}

Span db_get_bytes(const PGresult *result, int row, int column)
{
    return (Span){ PQgetvalue(result, row, column), (size_t)PQgetlength(result, row, column) };
}

GStrv db_copy_column(const PGresult *result, int column)
{
    GStrv values = g_new0(char *, (size_t)PQntuples(result) + 1);

    for (int row = 0; row < PQntuples(result); row++)
        values[row] = g_strdup(PQgetvalue(result, row, column));
    return values;
}
