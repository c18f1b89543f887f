/* The locks of writers. No role without a write privilege can make one wait indefinitely.
 * Each function needs an open transaction, unless it says otherwise. */
#pragma once

#include "schema/connection/db.h"

/* Tries for 250 ms to take the writers' lock, a row lock on eff_store.warehouse. If `*is_acquired`
 * is false, roll back before the next attempt: the holder's DDL would wait for this transaction. */
[[nodiscard]] bool locks_try_writer_lock(PGconn *conn, bool *is_acquired, GError **error);

/* Like locks_try_writer_lock(), for a database without a warehouse. `*is_acquired` is also false if
 * a warehouse was created concurrently. */
[[nodiscard]] bool locks_try_creation_lock(PGconn *conn, bool *is_acquired, GError **error);

/* Like locks_try_writer_lock(), for the advisory lock that the writers of formats 1 and 2 use. */
[[nodiscard]] bool locks_try_format2_lock(PGconn *conn, bool *is_acquired, GError **error);

/* Claims `cluster` for this connection's daemon until it closes; it needs no transaction.
 * `*is_acquired` is false if another writer has claimed it. */
[[nodiscard]] bool locks_try_cluster_lock(PGconn *conn, const char *cluster, bool *is_acquired,
                                          GError **error);

/* Locks the tables for ordinary writes, without waiting. It terminates a read-only session that
 * requests a conflicting lock, or fails if it may not. */
[[nodiscard]] bool locks_acquire_for_dml(PGconn *conn, GError **error);

/* Locks all tables and views exclusively. After SREPORT_EFF_LOCK_TIMEOUT seconds it terminates the
 * sessions that still use them, or fails if it may not. The caller holds the writers' lock. */
[[nodiscard]] bool locks_acquire_for_ddl(PGconn *conn, GError **error);

/* Like locks_acquire_for_ddl(), but makes one attempt of 250 ms and terminates no session. */
[[nodiscard]] bool locks_try_ddl_locks(PGconn *conn, bool *is_acquired, GError **error);
