#include "schema/connection/pool.h"

#include "schema/connection/connection.h"
#include "schema/connection/private_server.h"

/* PostgreSQL truncates a longer name, which might then match another role. */
static constexpr size_t MAX_ROLE_BYTES = 63;

struct ConnectionPool {
    const ConnectionOptions *options;
    PoolLimits limits;

    GMutex mutex; /* guards the members below */
    char *display_name;
    GQueue idle;           /* PGconn, most recently used first */
    unsigned unused_count; /* how many at the tail of `idle` were not used in this interval */
    int in_use_count;
};

ConnectionPool *pool_new(const ConnectionOptions *options, PoolLimits limits)
{
    ConnectionPool *pool = g_new(ConnectionPool, 1);

    *pool = (ConnectionPool){ .options = options, .limits = limits };
    g_mutex_init(&pool->mutex);
    if (options->data_dir)
        private_server_clear_environment();
    return pool;
}

void pool_free(ConnectionPool *pool)
{
    while (pool->idle.length)
        PQfinish(g_queue_pop_head(&pool->idle));
    g_mutex_clear(&pool->mutex);
    g_free(pool->display_name);
    g_free(pool);
}

static bool reserve_connection(ConnectionPool *pool, bool is_spare, GError **error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pool->mutex);

    if (is_spare && pool->in_use_count >= pool->limits.size)
        return fail_with(error, ERROR_UNAVAILABLE, "all %d pooled connections are in use",
                         pool->limits.size);
    pool->in_use_count++;
    return true;
}

static PGconn *pop_idle_connection(ConnectionPool *pool)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pool->mutex);
    PGconn *conn = g_queue_pop_head(&pool->idle);

    pool->unused_count = MIN(pool->unused_count, pool->idle.length);
    return conn;
}

static PGconn *open_connection(ConnectionPool *pool, GError **error)
{
    g_autofree char *display_name = NULL;
    PGconn *conn = connection_open(pool->options, false, &display_name, error);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pool->mutex);

    if (conn && !pool->display_name)
        pool->display_name = g_steal_pointer(&display_name);
    return conn;
}

static bool fail_role(const char *role, GError **error)
{
    return fail_with(error, ERROR_PERMISSION_DENIED,
                     "user \"%s\" has no access to the warehouse; its owner can grant access with "
                     "`sreport-eff db grant`",
                     role);
}

/* SET ROLE "none" would select the login role. */
static bool is_valid_role_name(const char *role)
{
    return *role && strlen(role) <= MAX_ROLE_BYTES && g_utf8_validate(role, -1, NULL) &&
           !g_str_equal(role, "none");
}

/* It uses SET and not set_config(), since a SELECT would take the transaction's snapshot. */
static bool begin_transaction(const ConnectionPool *pool, PGconn *conn, const char *role,
                              GError **error)
{
    g_autoptr(GString) statements = g_string_new(BEGIN_READING);

    g_string_append_printf(statements, "SET LOCAL statement_timeout = '%ds'",
                           pool->limits.statement_timeout_s);
    if (role) {
        char *identifier = PQescapeIdentifier(conn, role, strlen(role));

        if (!identifier)
            return fail_role(role, error);
        g_string_append_printf(statements, "; SET LOCAL ROLE %s", identifier);
        PQfreemem(identifier);
    }

    g_autoptr(GError) cause = NULL;
    if (db_run_text(conn, &cause, statements->str, NULL))
        return true;
    if (role && db_run_text(conn, NULL, "ROLLBACK", NULL))
        return fail_role(role, error);
    g_propagate_error(error, g_steal_pointer(&cause));
    return false;
}

PGconn *pool_acquire_connection(ConnectionPool *pool, const char *role, bool is_spare,
                                char **display_name, GError **error)
{
    if ((role && !is_valid_role_name(role) && !fail_role(role, error)) ||
        !reserve_connection(pool, is_spare, error))
        return NULL;
    for (;;) {
        g_autoptr(GError) cause = NULL;
        PGconn *reused = pop_idle_connection(pool);
        PGconn *conn = reused ? reused : open_connection(pool, &cause);

        if (conn && begin_transaction(pool, conn, role, &cause)) {
            *display_name = g_strdup(pool->display_name); /* constant once a connection exists */
            return conn;
        }
        if (!reused || error_get_code(cause) != ERROR_UNAVAILABLE) {
            pool_release_connection(pool, conn);
            g_propagate_error(error, g_steal_pointer(&cause));
            return NULL;
        }
        PQfinish(reused);
    }
}

void pool_release_connection(ConnectionPool *pool, PGconn *conn)
{
    g_mutex_lock(&pool->mutex);
    pool->in_use_count--;
    if (PQtransactionStatus(conn) == PQTRANS_IDLE && (int)pool->idle.length < pool->limits.size)
        g_queue_push_head(&pool->idle, g_steal_pointer(&conn));
    g_mutex_unlock(&pool->mutex);
    PQfinish(conn);
}

void pool_close_unused_connections(ConnectionPool *pool)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pool->mutex);

    for (; pool->unused_count; pool->unused_count--)
        PQfinish(g_queue_pop_tail(&pool->idle));
    pool->unused_count = pool->idle.length;
}
