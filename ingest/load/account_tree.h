/* Stores observations of the account tree, and derives the dated tree from them. The result does
 * not depend on the order in which they are stored. */
#pragma once

#include "schema/connection/db.h"

/* Records the complete tree of `cluster` as polled at `observed_us`, and derives the dated tree if
 * it changed. `text` is the output of `sacctmgr -nP` with ACCOUNT_TREE_FORMAT. An empty `text`, as
 * after a denial by PrivateData, changes nothing. */
#define ACCOUNT_TREE_FORMAT "Account,ParentName,User"
[[nodiscard]] bool account_tree_store_poll(PGconn *conn, const char *cluster, int64_t observed_us,
                                           const GString *text, GError **error);

/* Records the accounts of `cluster` in load `load_id`, whose `text` has the same format. Accounts
 * that it omits keep their parents. Call account_tree_derive() afterwards. */
[[nodiscard]] bool account_tree_store_load(PGconn *conn, const char *cluster, int64_t load_id,
                                           const GString *text, GError **error);

/* Derives the dated tree of every cluster. Call it also after removing a load, and after changing
 * the time zone. */
[[nodiscard]] bool account_tree_derive(PGconn *conn, GError **error);
