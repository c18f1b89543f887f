/* Connections that the threads of a long-running reader share. session_open() uses the pool that is
 * in its ConnectionOptions. A role and all settings last only for one transaction, so nothing
 * passes from one user of a connection to the next. */
#pragma once

#include "schema/connection/db.h"
#include "schema/connection/options.h"

typedef struct {
    int size; /* the most idle connections; no spare one is acquired while this many are in use */
    int statement_timeout_s;
} PoolLimits;

/* Connects only on demand. `options` must be resolved, and outlive the pool. Call it before
 * starting threads. */
ConnectionPool *pool_new(const ConnectionOptions *options, PoolLimits limits);
/* No connection may be in use. */
void pool_free(ConnectionPool *pool);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ConnectionPool, pool_free)

/* Returns a connection in a read-only transaction that has no snapshot yet, as `role` unless that
 * is NULL. It replaces connections that the server has closed, and never waits for another thread.
 * Fails with ERROR_PERMISSION_DENIED if it cannot set `role`, and if `is_spare` with
 * ERROR_UNAVAILABLE while the pool is busy. The caller frees `*display_name`. */
[[nodiscard]] PGconn *pool_acquire_connection(ConnectionPool *pool, const char *role, bool is_spare,
                                              char **display_name, GError **error);

/* Keeps `conn` for reuse if it is outside a transaction, and otherwise closes it. */
void pool_release_connection(ConnectionPool *pool, PGconn *conn);

/* Closes the connections that have not been used since the previous call. */
void pool_close_unused_connections(ConnectionPool *pool);
