/* The login role of a site's portal, from `db grant portal`. It inherits nothing, and is a member
 * of each reader's role, so it can set that role for a transaction. */
#pragma once

#include "schema/connection/db.h"

/* Adds the missing memberships of every portal role. Call it before a commit, once the roles of new
 * users exist. */
[[nodiscard]] bool portal_role_update_memberships(PGconn *conn, GError **error);

/* Fails if one of the NULL-terminated `roles` is the owner, has jobs or has another grant. */
[[nodiscard]] bool portal_role_check_dedicated(PGconn *conn, char *const *roles, GError **error);

/* Removes all memberships of `roles`. */
[[nodiscard]] bool portal_role_revoke_memberships(PGconn *conn, char *const *roles, GError **error);

/* Logs the readers for whom one of `roles` cannot act, if there are any. */
[[nodiscard]] bool portal_role_log_missing_memberships(PGconn *conn, char *const *roles,
                                                       GError **error);
