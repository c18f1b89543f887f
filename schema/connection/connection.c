#include "schema/connection/connection.h"

#include "schema/connection/private_server.h"

#include <poll.h>

static constexpr int MIN_SERVER_VERSION = 130000;

bool connection_fail_absent(const char *display_name, GError **error)
{
    return fail_with(
        error, ERROR_NOT_FOUND,
        "there is no warehouse in %s yet; load one with `sreport-eff ingest FILE`, name "
        "another with --db or --data-dir, or try `sreport-eff demo`",
        display_name);
}

/* Returns whether `option`, which error messages quote, may contain part of a password that libpq
 * did not recognize as one. */
static bool may_contain_password(const PQconninfoOption *option, bool is_uri)
{
    const char *value = option->val;

    if (!value || !*value)
        return false;
    if (g_str_equal(option->keyword, "port"))
        return value[strspn(value, "0123456789, ")] != '\0';
    if (g_str_equal(option->keyword, "host"))
        return strstr(value, "password=") || (*value != '/' && strchr(value + 1, '@'));
    if (g_str_equal(option->keyword, "dbname"))
        return strstr(value, "password=") || (strchr(value, '@') && (is_uri || strchr(value, ':')));
    return g_str_equal(option->keyword, "user") && strstr(value, "password=");
}

/* Rejects a `conninfo` whose error message could leak a password. libpq quotes a string that it
 * cannot parse, and treats a mistyped URI as a database name. */
static bool check_conninfo(const char *conninfo, GError **error)
{
    const bool is_uri =
        g_str_has_prefix(conninfo, "postgresql://") || g_str_has_prefix(conninfo, "postgres://");
    PQconninfoOption *parsed_options = PQconninfoParse(conninfo, NULL);
    bool is_valid = parsed_options || (!is_uri && !strpbrk(conninfo, "=:@"));

    for (const PQconninfoOption *option = parsed_options; is_valid && option && option->keyword;
         option++)
        is_valid = !may_contain_password(option, is_uri);
    PQconninfoFree(parsed_options);
    return is_valid ||
           fail_usage(error, "cannot read the connection string; write it as "
                             "\"host=db dbname=slurm\" or postgresql://db/slurm, where a "
                             "password has %%2F for / and %%40 for @");
}

static PGconn *connect_to_external_server(const char *conninfo, char **display_name, GError **error)
{
    static const char *const keys[] = { "connect_timeout", "fallback_application_name", "dbname",
                                        "client_encoding", NULL };
    const char *const values[] = { g_getenv("PGCONNECT_TIMEOUT") ? NULL : "30", "sreport-eff",
                                   conninfo, "UTF8", NULL };
    g_autoptr(PGconn) conn = PQconnectdbParams(keys, values, true);

    if (PQstatus(conn) != CONNECTION_OK)
        return fail_null(error, ERROR_UNAVAILABLE,
                         "cannot connect to the warehouse in database %s: %s",
                         PQdb(conn) ? PQdb(conn) : "unknown", PQerrorMessage(conn));
    *display_name = g_strdup_printf("database %s on %s", PQdb(conn), PQhost(conn));
    if (PQserverVersion(conn) >= MIN_SERVER_VERSION)
        return g_steal_pointer(&conn);
    return fail_null(error, ERROR_FAILED, "%s runs PostgreSQL %d; 13 or newer is required",
                     *display_name, PQserverVersion(conn) / 10000);
}

static PGconn *connect_to_server(const ConnectionOptions *options, bool may_create,
                                 char **display_name, GError **error)
{
    if (options->conninfo)
        return check_conninfo(options->conninfo, error)
                   ? connect_to_external_server(options->conninfo, display_name, error)
                   : NULL;
    *display_name = g_strdup(options->data_dir);
    if (may_create || private_server_exists(options->data_dir))
        return private_server_connect(options->data_dir, may_create, error);
    connection_fail_absent(*display_name, error);
    return NULL;
}

static void ignore_notice(void *, const char *)
{
}

PGconn *connection_open(const ConnectionOptions *options, bool may_create, char **display_name,
                        GError **error)
{
    PGconn *conn = connect_to_server(options, may_create, display_name, error);

    if (conn)
        PQsetNoticeProcessor(conn, ignore_notice, NULL);
    return conn;
}

bool connection_run_with_timeout(PGconn *conn, const char *statements, int timeout_ms,
                                 GError **error)
{
    struct pollfd response = { PQsocket(conn), .events = POLLIN };
    bool is_success = true;

    if (!PQsendQuery(conn, statements))
        return db_check_result(conn, NULL, error) != NULL;
    if (poll(&response, 1, timeout_ms) <= 0)
        return fail_with(error, ERROR_TIMEOUT, "PostgreSQL did not respond within %d ms",
                         timeout_ms);
    for (PGresult *next; (next = PQgetResult(conn));) {
        g_autoptr(PGresult) result = db_check_result(conn, next, is_success ? error : NULL);

        is_success &= result != NULL;
    }
    return is_success;
}
