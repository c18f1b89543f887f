#include "schema/portal_role.h"

#include "base/embed.h"
#include "base/log.h"

/* clang-format off */
static const char grant_sql[] = {
#embed "portal_role_grant.sql" suffix(, 0)
};
static const char revoke_sql[] = {
#embed "portal_role_revoke.sql" suffix(, 0)
};
static const char missing_sql[] = {
#embed "portal_role_missing.sql" suffix(, 0)
};
static const char conflicts_sql[] = {
#embed "portal_role_conflicts.sql" suffix(, 0)
};
/* clang-format on */

bool portal_role_update_memberships(PGconn *conn, GError **error)
{
    g_autoptr(PGresult) portals =
        db_query_text(conn, error, "SELECT FROM eff_store.access WHERE kind = 'portal'", NULL);

    return portals && (!PQntuples(portals) || db_run_text(conn, error, grant_sql, NULL));
}

/* `text` has `roles` as its only parameter. */
static PGresult *query_for_roles(PGconn *conn, const char *text, char *const *roles, GError **error)
{
    g_autoptr(SqlBuilder) sql = sql_new();

    sql_append(sql, "%s", text);
    sql_bind_text_array(sql, (const char *const *)roles);
    return db_run_query(conn, sql, error);
}

bool portal_role_check_dedicated(PGconn *conn, char *const *roles, GError **error)
{
    g_autoptr(PGresult) conflicts = query_for_roles(conn, conflicts_sql, roles, error);

    return conflicts &&
           (!PQntuples(conflicts) ||
            fail_usage(error,
                       "role %s is a reader or the owner; the portal needs a role of its own",
                       db_get_text(conflicts, 0, 0)));
}

bool portal_role_revoke_memberships(PGconn *conn, char *const *roles, GError **error)
{
    g_autoptr(PGresult) statements = query_for_roles(conn, revoke_sql, roles, error);

    for (int row = 0; statements && row < PQntuples(statements); row++)
        if (!db_run_text(conn, error, db_get_text(statements, row, 0), NULL))
            return false;
    return statements != NULL;
}

bool portal_role_log_missing_memberships(PGconn *conn, char *const *roles, GError **error)
{
    g_autoptr(PGresult) missing = query_for_roles(conn, missing_sql, roles, error);

    for (int row = 0; missing && row < PQntuples(missing); row++)
        log_notice("The portal cannot act for %s of the readers, such as %s: %s.",
                   db_get_text(missing, row, 1), db_get_text(missing, row, 2),
                   *db_get_text(missing, row, 0) == 't'
                       ? "their roles may do more than read"
                       : "the server's admin must run `GRANT reader TO portal` for each");
    return missing != NULL;
}
