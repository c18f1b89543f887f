/* Access control. PostgreSQL enforces it, with the privileges and policies that the scripts in
 * schema/access/ derive from the table eff_store.access. */
#pragma once

#include "schema/connection/db.h"

typedef struct {
    char *user;     /* the role may read this user's jobs; NULL if it may read all jobs */
    GStrv accounts; /* it may also read all jobs of these accounts; may be empty */
} AccessScope;

/* Fills the zeroed `access_scope` for the role of `conn`, to which row-level security must apply.
 * For an analyst it stays zeroed. */
[[nodiscard]] bool access_scope_read(PGconn *conn, AccessScope *access_scope, GError **error);
void access_scope_clear(AccessScope *access_scope);

/* Returns a phrase such as "your own jobs and those of account physics". The caller frees it. */
char *access_scope_describe(const AccessScope *access_scope);

/* Makes the privileges and policies match eff_store.access. It waits for readers, as
 * locks_acquire_for_ddl() does. */
[[nodiscard]] bool access_apply_grants(PGconn *conn, GError **error);

/* Calls access_apply_grants() if there are grants. Call it after changing tables or views. */
[[nodiscard]] bool access_reapply_grants(PGconn *conn, GError **error);

/* Updates the grants of Slurm's coordinators, and each coordinator's account subtree. If all users
 * are granted access and the owner may create roles, also creates the missing user roles. Call it
 * before a commit. */
[[nodiscard]] bool access_update_roles_and_subtrees(PGconn *conn, GError **error);

/* Does the same, and updates the policies if a role became or ceased to be a coordinator. That
 * needs exclusive locks: if a reader holds one up, `*is_applied` is false. A coordinator's removal
 * takes effect regardless. */
[[nodiscard]] bool access_try_apply_coordinator_grants(PGconn *conn, bool *is_applied,
                                                       GError **error);

/* The statements that access_apply_grants() runs. views_get_hash() includes them. */
extern const char access_apply_grants_sql[];
