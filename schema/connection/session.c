#include "schema/connection/session.h"

#include "base/log.h"
#include "base/subprocess.h"
#include "base/times.h"
#include "schema/connection/connection.h"
#include "schema/connection/locks.h"
#include "schema/connection/migrate.h"
#include "schema/connection/pool.h"
#include "schema/portal_role.h"

#define SESSION_SETTINGS                                                                           \
    "SET LOCAL search_path = pg_catalog; SET LOCAL jit = off; SET LOCAL DateStyle = ISO; "         \
    "SET LOCAL extra_float_digits = 1; SET LOCAL client_min_messages = error; "
#define BEGIN_WITHOUT_TIMEOUTS(isolation_level)                                                    \
    "BEGIN ISOLATION LEVEL " isolation_level "; " SESSION_SETTINGS                                 \
    "SET LOCAL statement_timeout = 0; SET LOCAL lock_timeout = 0; "                                \
    "SET LOCAL idle_in_transaction_session_timeout = 0"
#define BEGIN_WRITING BEGIN_WITHOUT_TIMEOUTS("READ COMMITTED")

static constexpr int WRITER_RETRY_US = 20000;
/* A second session may wait for a pooler's connection or a lock that the first holds, while the
 * first waits for it. */
static constexpr int SECOND_SESSION_TIMEOUT_MS = 1000;

void session_close(Session *session)
{
    const PGTransactionStatusType status = PQtransactionStatus(session->conn);

    /* A pool or a pooler discards a connection that is left in a transaction. */
    if (session->is_reading && (status == PQTRANS_INTRANS || status == PQTRANS_INERROR))
        (void)db_run_text(session->conn, NULL, "ROLLBACK", NULL);
    if (session->pool)
        pool_release_connection(session->pool, session->conn);
    else
        PQfinish(session->conn);
    g_free(session->role);
    g_clear_pointer(&session->zone, g_time_zone_unref);
    g_free(session->zone_name);
    g_free(session->display_name);
    g_clear_pointer(&session->prunings, g_array_unref);
    access_scope_clear(&session->access_scope);
    g_free(session);
}

static bool has_current_versions(const Session *session)
{
    return session->has_current_schema && session->has_current_derivation;
}

bool session_reload(Session *session, GError **error)
{
    WarehouseState state;

    return state_read(session, "", &state, error);
}

/* `action` completes the error message, such as "change it". */
static bool check_server_accepts_writes(const Session *session, const char *action, GError **error)
{
    g_autoptr(PGresult) mode = db_query_text(
        session->conn, error,
        "SELECT pg_is_in_recovery()::integer, current_setting('default_transaction_read_only')::boolean::integer",
        NULL);

    if (!mode)
        return false;
    if (db_get_integer(mode, 0, 0))
        return fail_with(error, ERROR_PERMISSION_DENIED,
                         "the warehouse in %s is a replica; %s on the primary",
                         session->display_name, action);
    return !db_get_integer(mode, 0, 1) ||
           fail_with(error, ERROR_PERMISSION_DENIED,
                     "the connection to the warehouse in %s is read-only; to %s, turn off "
                     "default_transaction_read_only",
                     session->display_name, action);
}

static bool check_write_access(const Session *session, const WarehouseState *state, GError **error)
{
    const char *action =
        has_current_versions(session) ? "change it" : "upgrade it for this sreport-eff";

    if (!state->may_write && !state->is_replica)
        return fail_with(error, ERROR_PERMISSION_DENIED,
                         "role %s may only read the warehouse in %s; its owner can %s",
                         session->role, session->display_name, action);
    return check_server_accepts_writes(session, action, error);
}

bool session_check_writable(Session *session, GError **error)
{
    WarehouseState state;

    return state_read(session, "", &state, error) && check_write_access(session, &state, error);
}

bool session_check_unrestricted(const Session *session, const char *table, const char *action,
                                GError **error)
{
    g_autoptr(PGresult) restricted = db_query_text(
        session->conn, error,
        "SELECT FROM pg_class WHERE relnamespace = 'eff_store'::regnamespace AND relkind = 'r'"
        " AND $1::name IN ('', relname) AND (row_security_active(oid) OR NOT has_table_privilege(oid, 'SELECT'))",
        table ? table : "", NULL);

    return restricted && (PQntuples(restricted) == 0 ||
                          fail_with(error, ERROR_PERMISSION_DENIED,
                                    "role %s may not %s; only the owner of the warehouse in %s can",
                                    session->role, action, session->display_name));
}

static bool check_create_access(const Session *session, GError **error)
{
    g_autoptr(PGresult) privilege =
        check_server_accepts_writes(session, "create it", error)
            ? db_query_text(session->conn, error,
                            "SELECT WHERE has_database_privilege(current_database(), 'CREATE')",
                            NULL)
            : NULL;

    return privilege &&
           (PQntuples(privilege) > 0 || fail_with(error, ERROR_PERMISSION_DENIED,
                                                  "role %s may not create a warehouse in %s; "
                                                  "it needs the CREATE privilege on the database",
                                                  session->role, session->display_name));
}

static bool create_warehouse(Session *session, bool *is_acquired, GError **error)
{
    PGconn *conn = session->conn;

    if (!db_run_text(conn, error, "ROLLBACK; " BEGIN_WRITING, NULL) ||
        !check_create_access(session, error))
        return false;
    if (locks_try_creation_lock(conn, is_acquired, error) &&
        (!*is_acquired ||
         (schema_begin_migration(conn, 0, error) && schema_finish_derivation(conn, error) &&
          schema_finish_migration(conn, 0, error)))) {
        session->was_created = *is_acquired;
        return !*is_acquired || session_reload(session, error);
    }
    g_prefix_error(error, "cannot create the warehouse in %s: ", session->display_name);
    return false;
}

/* Begins a transaction, and tries once for the writers' lock. */
static bool try_lock_for_writing(Session *session, AccessMode access, bool *is_acquired,
                                 GError **error)
{
    PGconn *conn = session->conn;
    WarehouseState state;
    /* The query returns a row if a warehouse exists and this role can write to it. */
    g_autoptr(PGresult) writable = db_query_text(
        conn, error,
        BEGIN_WRITING
        "; SELECT FROM pg_class WHERE relnamespace = to_regnamespace('eff_store') AND relname = 'warehouse'"
        " AND has_table_privilege(oid, 'UPDATE') AND has_schema_privilege(relnamespace, 'USAGE')"
        " AND NOT current_setting('transaction_read_only')::boolean",
        NULL);
    const bool is_lockable = writable && PQntuples(writable) > 0;

    /* locks_acquire_for_dml() also terminates the sessions that would block the next attempt. */
    if (!writable || (is_lockable && (!locks_try_writer_lock(conn, is_acquired, error) ||
                                      !locks_acquire_for_dml(conn, error))))
        return false;
    if (is_lockable && !*is_acquired)
        return true;
    if (!state_read(session, "", &state, error))
        return false;
    if (state.version == 0)
        return access == ACCESS_CREATE ? create_warehouse(session, is_acquired, error)
                                       : connection_fail_absent(session->display_name, error);
    if (!check_write_access(session, &state, error))
        return false;
    return !*is_acquired || state.version >= FIRST_PLAIN_FORMAT ||
           locks_try_format2_lock(conn, is_acquired, error);
}

/* Leaves the transaction open and the lock held. The warehouse may be outdated. */
static bool lock_for_writing(Session *session, AccessMode access, GError **error)
{
    const int64_t notice_us =
        g_get_monotonic_time() + session->wait_notice_delay_s * G_USEC_PER_SEC;

    for (bool has_logged = false;;) {
        bool is_acquired = false;

        if (!try_lock_for_writing(session, access, &is_acquired, error))
            return false;
        if (is_acquired)
            return true;
        if (!has_logged && g_get_monotonic_time() >= notice_us) {
            log_notice("Waiting for another load into %s to end.", session->display_name);
            has_logged = true;
        }
        if (!db_run_text(session->conn, error, "ROLLBACK", NULL))
            return false;
        g_usleep(WRITER_RETRY_US);
    }
}

/* Begins a reader's transaction, unless `begin_statement` is empty, and reads the state. `snapshot`
 * is the result of session_export_snapshot(), or NULL for a new snapshot. */
static bool begin_reading(Session *session, const char *begin_statement, const char *snapshot,
                          GError **error)
{
    /* A large first load writes jobs with COPY FREEZE, so an older snapshot would see them without
     * their totals. The lock is therefore taken before the snapshot. */
    g_autofree char *statements = g_strconcat(
        begin_statement, SESSION_SETTINGS "LOCK eff_store.job IN ACCESS SHARE MODE; ",
        snapshot ? "SET TRANSACTION SNAPSHOT " : "", snapshot ? snapshot : "", "; ", NULL);
    WarehouseState state;

    if ((snapshot && !connection_run_with_timeout(session->conn, statements,
                                                  SECOND_SESSION_TIMEOUT_MS, error)) ||
        !state_read(session, snapshot ? "" : statements, &state, error))
        return false;
    if (state.version == 0)
        return connection_fail_absent(session->display_name, error);
    if (!has_current_versions(session) && session->pool)
        return fail_with(error, ERROR_VERSION_MISMATCH,
                         "the warehouse in %s belongs to an earlier release; its owner can run "
                         "`sreport-eff db upgrade`",
                         session->display_name);
    if (!has_current_versions(session))
        return check_write_access(session, &state, error);
    return !state.is_limited || access_scope_read(session->conn, &session->access_scope, error);
}

/* The locks precede the snapshot. SHARE UPDATE EXCLUSIVE conflicts with itself, but not with the
 * ROW EXCLUSIVE that a load holds on every table. */
static bool begin_editing(Session *session, bool reads_jobs, GError **error)
{
    g_autofree char *statements =
        g_strconcat("ROLLBACK; " BEGIN_WITHOUT_TIMEOUTS("REPEATABLE READ") "; ",
                    reads_jobs ? "LOCK eff_store.job IN ACCESS SHARE MODE; " : "",
                    "LOCK eff_store.edit_lock IN SHARE UPDATE EXCLUSIVE MODE; ", NULL);
    WarehouseState state;

    if (!state_read(session, "BEGIN; " SESSION_SETTINGS, &state, error))
        return false;
    if (state.version == 0)
        return connection_fail_absent(session->display_name, error);
    return check_write_access(session, &state, error) &&
           (!has_current_versions(session) || state_read(session, statements, &state, error));
}

static bool check_version_unchanged(const Session *session, GError **error)
{
    return has_current_versions(session) ||
           fail_with(error, ERROR_VERSION_MISMATCH,
                     "another release of sreport-eff has changed the warehouse in %s meanwhile",
                     session->display_name);
}

bool session_is_release_error(const GError *error)
{
    return error && error_get_code(error) == ERROR_VERSION_MISMATCH;
}

static bool begin_transaction(Session *session, AccessMode access, const char *snapshot,
                              GError **error)
{
    if (access == ACCESS_EDIT || access == ACCESS_EDIT_READING_JOBS)
        return begin_editing(session, access == ACCESS_EDIT_READING_JOBS, error);
    return session->is_reading ? begin_reading(session, BEGIN_READING, snapshot, error)
                               : lock_for_writing(session, access, error);
}

/* Runs `db upgrade` in sreport-eff-ingest, which alone has the code that derives jobs. The child
 * process prints its progress and errors on stderr. */
static bool run_upgrade(const ConnectionOptions *target, GError **error)
{
    g_autofree char *executable = subprocess_locate_executable("sreport-eff-ingest", LIBEXECDIR);
    const char *const argv[] = { executable, "db", "upgrade", NULL };
    /* Pass connection options in the environment, as arguments are public. Empty means unset. */
    g_auto(GStrv) environment =
        g_environ_setenv(g_environ_setenv(g_get_environ(), "SREPORT_EFF_DB",
                                          target->conninfo ? target->conninfo : "", true),
                         "SREPORT_EFF_DATA_DIR", target->data_dir ? target->data_dir : "", true);
    const SubprocessOptions options = { .environment = environment, .exits_with_parent = true };
    Subprocess child;

    if (!subprocess_start(&child, argv, &options, error))
        return false;
    return subprocess_wait(&child, NULL) ||
           fail(error, "the warehouse needs an upgrade, which did not finish; nothing is lost, and "
                       "`sreport-eff db upgrade` tries again");
}

static bool open_unpooled(Session *session, ConnectionOptions *connection_options,
                          AccessMode access, const char *snapshot, GError **error)
{
    if (!connection_options_resolve(connection_options, error) ||
        !(session->conn = connection_open(connection_options, access == ACCESS_CREATE,
                                          &session->display_name, error)))
        return false;
    session->role = g_strdup(PQuser(session->conn));
    if (!begin_transaction(session, access, snapshot, error))
        return false;
    return has_current_versions(session) || access == ACCESS_UPGRADE ||
           (db_run_text(session->conn, error, "ROLLBACK", NULL) &&
            run_upgrade(connection_options, error) &&
            begin_transaction(session, access, snapshot, error) &&
            check_version_unchanged(session, error));
}

/* Whoever may set a user's role may also set its groups, which a login name could equal. */
static bool check_role_can_log_in(const Session *session, GError **error)
{
    g_autoptr(PGresult) role =
        db_query_text(session->conn, error,
                      "SELECT FROM pg_roles WHERE rolname = current_user AND rolcanlogin", NULL);

    return role && (PQntuples(role) > 0 || fail_with(error, ERROR_PERMISSION_DENIED,
                                                     "role %s may not log in", session->role));
}

static bool open_pooled(Session *session, const ConnectionOptions *connection_options,
                        const char *snapshot, GError **error)
{
    ConnectionPool *pool = connection_options->pool;
    const char *role = connection_options->role;

    if (!session->is_reading)
        return fail_with(error, ERROR_PERMISSION_DENIED, "a pooled connection is read-only");
    /* A second session in a snapshot only saves time, so it takes only a spare connection. */
    session->conn =
        pool_acquire_connection(pool, role, snapshot != NULL, &session->display_name, error);
    if (!session->conn)
        return false;
    session->pool = pool;
    session->role = g_strdup(role ? role : PQuser(session->conn));
    return begin_reading(session, "", snapshot, error) &&
           (!role || snapshot || check_role_can_log_in(session, error));
}

static Session *open_session(ConnectionOptions *connection_options, AccessMode access,
                             const char *snapshot, GError **error)
{
    g_autoptr(Session) session = g_new0(Session, 1);

    session->is_reading = access == ACCESS_READ || access == ACCESS_READ_OWN;
    if (connection_options->pool
            ? !open_pooled(session, connection_options, snapshot, error)
            : !open_unpooled(session, connection_options, access, snapshot, error))
        return NULL;
    if (access == ACCESS_READ && session->access_scope.user) {
        g_autofree char *scope = access_scope_describe(&session->access_scope);

        return fail_null(error, ERROR_PERMISSION_DENIED,
                         "this command needs everyone's jobs, and you may see only %s", scope);
    }
    return g_steal_pointer(&session);
}

Session *session_open(ConnectionOptions *connection_options, AccessMode access, GError **error)
{
    return open_session(connection_options, access, NULL, error);
}

char *session_export_snapshot(const Session *session, GError **error)
{
    g_autoptr(PGresult) snapshot =
        db_query_text(session->conn, error, "SELECT quote_literal(pg_export_snapshot())", NULL);

    return snapshot ? g_strdup(db_get_text(snapshot, 0, 0)) : NULL;
}

Session *session_open_in_snapshot(const Session *first, const char *snapshot,
                                  ConnectionOptions *connection_options, GError **error)
{
    Session *second = open_session(connection_options, ACCESS_READ_OWN, snapshot, error);

    if (second) {
        second->steps_pruned_time = first->steps_pruned_time;
        second->pruned_time = first->pruned_time;
    }
    return second;
}

bool session_commit(Session *session, GError **error)
{
    return access_update_roles_and_subtrees(session->conn, error) &&
           portal_role_update_memberships(session->conn, error) &&
           db_run_text(session->conn, error, "COMMIT", NULL);
}

bool session_commit_edit(Session *session, GError **error)
{
    return db_run_text(session->conn, error, "COMMIT", NULL);
}

void session_log_creation(const Session *session)
{
    if (session->was_created)
        log_notice("Created the warehouse in %s, with time zone %s.", session->display_name,
                   session->zone_name);
}

Session *session_open_committed(ConnectionOptions *connection_options, GError **error)
{
    g_autoptr(Session) session = session_open(connection_options, ACCESS_CREATE, error);

    if (!session || !session_commit(session, error) ||
        !db_run_text(session->conn, error, "SET search_path = pg_catalog; SET jit = off", NULL))
        return NULL;
    session_log_creation(session);
    return g_steal_pointer(&session);
}

bool session_begin(Session *session, GError **error)
{
    return lock_for_writing(session, ACCESS_WRITE, error) &&
           check_version_unchanged(session, error);
}

bool session_begin_upgrade(Session *session, GError **error)
{
    return lock_for_writing(session, ACCESS_UPGRADE, error);
}

char *session_describe_pruning(const Session *session, int64_t pruned_time, bool is_steps_only)
{
    return g_strdup_printf(
        "%s that ended before %s were pruned%s. Results that need them start on that day.",
        is_steps_only ? "The steps and rows of jobs" : "Jobs",
        format_day(day_from_time(session->zone, pruned_time)).text,
        session->prunings->len > 1 ? " in a cluster; `sreport-eff db status` shows which" : "");
}

int64_t session_warn_steps_pruned(const Session *session, const char *cluster, int64_t since)
{
    const PruningTimes pruning = cluster ? pruning_get(session->prunings, span_from_string(cluster))
                                         : pruning_get_latest(session->prunings, NULL);

    if (since >= pruning.steps_pruned_time)
        return since;

    g_autofree char *warning = session_describe_pruning(session, pruning.steps_pruned_time, true);
    log_notice("%s", warning);
    return pruning.steps_pruned_time;
}
