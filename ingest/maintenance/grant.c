#include "ingest/maintenance/maintenance.h"

#include "base/log.h"
#include "schema/connection/private_server.h"
#include "schema/portal_role.h"

/* PostgreSQL truncates a longer name, which might then match another role. */
static constexpr int MAX_ROLE_BYTES = 63;

/* The rows of eff_store.access for every combination of `roles` and `accounts`. */
typedef struct {
    const char *kind;
    GStrv roles, accounts;
} AccessGrant;

static void grant_clear(AccessGrant *grant)
{
    g_strfreev(grant->roles);
    g_strfreev(grant->accounts);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(AccessGrant, grant_clear)

static bool is_portal_grant(const AccessGrant *grant)
{
    return g_str_equal(grant->kind, "portal");
}

static GStrv split_optional_list(const char *list)
{
    return list ? text_split_list(list) : g_strdupv((char *[]){ (char *)"", NULL });
}

static bool parse_grant(char **operands, AccessGrant *grant, GError **error)
{
    static const struct {
        const char *keyword, *kind;
        unsigned list_count;
    } forms[] = { { "users", "user", 0 },
                  { "user", "user", 1 },
                  { "coordinator", "coordinator", 2 },
                  { "analyst", "analyst", 1 },
                  { "portal", "portal", 1 } };

    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        if (g_strv_length(operands) != forms[i].list_count + 1 ||
            !g_str_equal(operands[0], forms[i].keyword))
            continue;
        *grant = (AccessGrant){ forms[i].kind, split_optional_list(operands[1]),
                                split_optional_list(operands[1] ? operands[2] : NULL) };
        for (char **role = grant->roles; *role; role++)
            if (strlen(*role) > MAX_ROLE_BYTES)
                return fail_usage(error, "the role name %s exceeds %d bytes", *role,
                                  MAX_ROLE_BYTES);
        if (*grant->roles && *grant->accounts)
            return true;
        break;
    }
    return fail_usage(error, "grant and revoke take `users`, `user ROLES`, `analyst ROLES`, "
                             "`coordinator ROLES ACCOUNTS` or `portal ROLES`, with comma lists");
}

static void append_grant_rows(SqlBuilder *sql, const AccessGrant *grant)
{
    sql_append(sql,
               "SELECT DISTINCT role, %s, account FROM unnest(%s) AS role, unnest(%s) AS account",
               sql_bind_text(sql, grant->kind),
               sql_bind_text_array(sql, (const char *const *)grant->roles),
               sql_bind_text_array(sql, (const char *const *)grant->accounts));
}

static bool create_missing_roles(PGconn *conn, const AccessGrant *grant, GError **error)
{
    g_autoptr(SqlBuilder) sql = sql_new();

    sql_append(
        sql,
        "SELECT DISTINCT name, format('CREATE ROLE %%I LOGIN', name), eff_store.may_create_roles()"
        " FROM unnest(%s) AS name WHERE name <> '' AND name NOT IN (SELECT rolname FROM pg_roles)",
        sql_bind_text_array(sql, (const char *const *)grant->roles));

    g_autoptr(PGresult) missing = db_run_query(conn, sql, error);
    for (int row = 0; missing && row < PQntuples(missing); row++) {
        if (*PQgetvalue(missing, row, 2) != 't')
            return fail(error,
                        "there is no role %s, and the owner lacks CREATEROLE; ask the server's "
                        "admin to run: %s",
                        db_get_text(missing, row, 0), db_get_text(missing, row, 1));
        if (!db_run_text(conn, error, db_get_text(missing, row, 1), NULL))
            return false;
        log_notice("Creating the role %s, which has no password.", db_get_text(missing, row, 0));
    }
    return missing != NULL;
}

static bool log_unknown_accounts(PGconn *conn, const AccessGrant *grant, GError **error)
{
    g_autoptr(SqlBuilder) sql = sql_new();

    sql_append(sql,
               "SELECT unnest(%s) EXCEPT SELECT '' EXCEPT SELECT account FROM eff_store.account"
               " EXCEPT SELECT account FROM eff_store.user_month",
               sql_bind_text_array(sql, (const char *const *)grant->accounts));

    g_autoptr(PGresult) unknown = db_run_query(conn, sql, error);
    for (int row = 0; unknown && row < PQntuples(unknown); row++)
        log_notice("The warehouse has no account %s yet.", db_get_text(unknown, row, 0));
    return unknown != NULL;
}

static bool log_user_role_count(PGconn *conn, GError **error)
{
    g_autoptr(PGresult) users = db_query_text(
        conn, error,
        "SELECT count(rolname), count(*), eff_store.may_create_roles()"
        " FROM (SELECT DISTINCT username FROM eff_store.user_month WHERE username IS NOT NULL) AS users"
        " LEFT JOIN pg_roles ON rolname = username",
        NULL);

    if (users)
        log_notice(
            "Users with jobs who have a role: %s of %s. %s", db_get_text(users, 0, 0),
            db_get_text(users, 0, 1),
            *PQgetvalue(users, 0, 2) == 't'
                ? "Each load creates the roles of new users."
                : "The owner lacks CREATEROLE, so the server's admin must create the others.");
    return users != NULL;
}

static bool apply_and_commit(Session *session, GError **error)
{
    return access_update_roles_and_subtrees(session->conn, error) &&
           access_apply_grants(session->conn, error) && session_commit(session, error);
}

bool grant_add(ConnectionOptions *connection_options, char **operands, GError **error)
{
    g_auto(AccessGrant) grant = {};
    g_autoptr(SqlBuilder) sql = sql_new();
    g_autoptr(Session) session = parse_grant(operands, &grant, error)
                                     ? session_open(connection_options, ACCESS_WRITE, error)
                                     : NULL;
    if (!session || (is_portal_grant(&grant) &&
                     !portal_role_check_dedicated(session->conn, grant.roles, error)))
        return false;
    sql_append(sql, "INSERT INTO eff_store.access ");
    append_grant_rows(sql, &grant);
    sql_append(sql, " ON CONFLICT (role, kind, account) DO UPDATE SET is_from_slurm = false");
    return create_missing_roles(session->conn, &grant, error) &&
           log_unknown_accounts(session->conn, &grant, error) &&
           db_run_statement(session->conn, sql, error) && apply_and_commit(session, error) &&
           portal_role_log_missing_memberships(session->conn, grant.roles, error) &&
           (**grant.roles || log_user_role_count(session->conn, error)) &&
           (!connection_options->data_dir ||
            private_server_share(connection_options->data_dir, true, error));
}

bool grant_revoke(ConnectionOptions *connection_options, char **operands, GError **error)
{
    g_auto(AccessGrant) grant = {};
    g_autoptr(SqlBuilder) sql = sql_new();
    g_autoptr(Session) session = parse_grant(operands, &grant, error)
                                     ? session_open(connection_options, ACCESS_WRITE, error)
                                     : NULL;

    if (!session)
        return false;
    sql_append(sql, "WITH requested AS (");
    append_grant_rows(sql, &grant);
    sql_append(
        sql,
        "), granted AS (SELECT role, kind, account FROM eff_store.access WHERE NOT is_from_slurm),"
        " deleted AS (DELETE FROM eff_store.access WHERE (role, kind, account) IN (TABLE requested))"
        " SELECT EXISTS (TABLE requested EXCEPT TABLE granted), EXISTS (TABLE granted EXCEPT TABLE requested),"
        " (SELECT format('%%s is a coordinator of %%s in Slurm', role, account) FROM eff_store.access"
        " WHERE is_from_slurm AND (role, kind, account) IN (TABLE requested) LIMIT 1)");

    g_autoptr(PGresult) result = db_run_query(session->conn, sql, error);
    if (!result)
        return false;
    if (db_get_text(result, 0, 2))
        return fail(error, "nothing was changed, since %s; use `sacctmgr remove coordinator`",
                    db_get_text(result, 0, 2));
    if (*PQgetvalue(result, 0, 0) == 't')
        return fail(error, "nothing was changed, since not all of that is granted; "
                           "`sreport-eff db grant` lists the grants");

    const bool has_remaining_grants = *PQgetvalue(result, 0, 1) == 't';
    return (!is_portal_grant(&grant) ||
            portal_role_revoke_memberships(session->conn, grant.roles, error)) &&
           apply_and_commit(session, error) &&
           (has_remaining_grants || !connection_options->data_dir ||
            private_server_share(connection_options->data_dir, false, error));
}
