#include "schema/access.h"

#include "base/embed.h"
#include "schema/connection/locks.h"

/* clang-format off */
const char access_apply_grants_sql[] = {
#embed "access/revoke_privileges.sql" suffix(,)
#embed "access/secure_user_views.sql" suffix(,)
#embed "access/grant_privileges.sql" suffix(, 0)
};
static const char create_user_roles_sql[] = {
#embed "access/create_user_roles.sql" suffix(, 0)
};
static const char update_account_subtrees_sql[] = {
#embed "access/update_account_subtrees.sql" suffix(, 0)
};
static const char update_slurm_coordinators_sql[] = {
#embed "access/update_slurm_coordinators.sql" suffix(, 0)
};
static const char find_policy_change_sql[] = {
#embed "access/find_policy_change.sql" suffix(, 0)
};
/* clang-format on */

static constexpr int MAX_LISTED_ACCOUNTS = 4;

bool access_scope_read(PGconn *conn, AccessScope *access_scope, GError **error)
{
    g_autoptr(PGresult) grants =
        db_query_text(conn, error,
                      "SELECT current_user, bool_or(kind = 'analyst'),"
                      " bool_or(kind = 'coordinator') FROM eff_store.access",
                      NULL);

    if (!grants || *PQgetvalue(grants, 0, 1) == 't')
        return grants != NULL;

    g_autoptr(PGresult) accounts = NULL;
    if (*PQgetvalue(grants, 0, 2) == 't' &&
        !(accounts = db_query_text(
              conn, error,
              "SELECT DISTINCT unnest(account_subtree) FROM eff_store.access ORDER BY 1", NULL)))
        return false;
    access_scope->user = g_strdup(db_get_text(grants, 0, 0));
    access_scope->accounts = accounts ? db_copy_column(accounts, 0) : g_new0(char *, 1);
    return true;
}

void access_scope_clear(AccessScope *access_scope)
{
    g_clear_pointer(&access_scope->user, g_free);
    g_clear_pointer(&access_scope->accounts, g_strfreev);
}

char *access_scope_describe(const AccessScope *access_scope)
{
    const unsigned count = g_strv_length(access_scope->accounts);
    GString *text = g_string_new("your own jobs");

    if (count)
        g_string_append_printf(text, " and those of account%s", count > 1 ? "s" : "");
    for (unsigned i = 0; i < MIN(count, MAX_LISTED_ACCOUNTS); i++)
        g_string_append_printf(text, "%s %s", i ? "," : "", access_scope->accounts[i]);
    if (count > MAX_LISTED_ACCOUNTS)
        g_string_append_printf(text, " and %u more", count - MAX_LISTED_ACCOUNTS);
    return g_string_free(text, false);
}

bool access_apply_grants(PGconn *conn, GError **error)
{
    return locks_acquire_for_ddl(conn, error) &&
           db_run_text(conn, error, access_apply_grants_sql, NULL);
}

bool access_reapply_grants(PGconn *conn, GError **error)
{
    g_autoptr(PGresult) grants = db_query_text(conn, error, "SELECT FROM eff_store.access", NULL);

    return grants && (!PQntuples(grants) || access_apply_grants(conn, error));
}

bool access_update_roles_and_subtrees(PGconn *conn, GError **error)
{
    g_autoptr(PGresult) needed_updates = db_query_text(
        conn, error,
        "SELECT CASE WHEN bool_or(role = '') THEN eff_store.may_create_roles() END,"
        " bool_or(kind = 'coordinator' OR EXISTS (TABLE eff_store.coordinator)) FROM eff_store.access",
        NULL);

    return needed_updates &&
           (*PQgetvalue(needed_updates, 0, 0) != 't' ||
            db_run_text(conn, error, create_user_roles_sql, NULL)) &&
           (*PQgetvalue(needed_updates, 0, 1) != 't' ||
            (db_run_text(conn, error, update_slurm_coordinators_sql, NULL) &&
             db_run_text(conn, error, update_account_subtrees_sql, NULL)));
}

bool access_try_apply_coordinator_grants(PGconn *conn, bool *is_applied, GError **error)
{
    g_autoptr(PGresult) change = access_update_roles_and_subtrees(conn, error)
                                     ? db_query_text(conn, error, find_policy_change_sql, NULL)
                                     : NULL;

    *is_applied = change && PQntuples(change) == 0;
    if (!change || *is_applied)
        return change != NULL;
    return locks_try_ddl_locks(conn, is_applied, error) &&
           (!*is_applied || db_run_text(conn, error, access_apply_grants_sql, NULL));
}
