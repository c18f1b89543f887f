#include "schema/connection/locks.h"

#include "base/embed.h"
#include "base/log.h"

#include <inttypes.h>

/* clang-format off */
static const char lock_for_ddl_sql[] = {
#embed "../locks/lock_for_ddl.sql" suffix(,)
    0 };
static const char lock_for_dml_sql[] = {
#embed "../locks/lock_for_dml.sql" suffix(,)
    0 };
static const char list_blockers_sql[] = {
#embed "../locks/list_blockers.sql" suffix(,)
    0 };
/* clang-format on */

/* Well below DDL_ATTEMPT_MS, since a waiting writer blocks the holder's DDL for this long. */
static constexpr int WRITER_ATTEMPT_MS = 250;
/* New readers are blocked for this long. It exceeds the default deadlock_timeout, after which
 * autovacuum releases its lock. */
static constexpr int DDL_ATTEMPT_MS = 1200;
/* The pause between two attempts, in which the queued readers can run. */
static constexpr int DDL_PAUSE_US = 1000000;
static constexpr int TERMINATION_PAUSE_US = 200000;
static constexpr int MAX_TERMINATION_ROUNDS = 10;
static constexpr int64_t DEFAULT_DDL_TIMEOUT_S = 30;

/* The timeout of all other lock waits, such as for an admin's VACUUM FULL. */
#define STATEMENT_LOCK_TIMEOUT "'10min'"

/* Advisory lock keys. Any role can take such a lock, so it counts only if a writer holds it. */
#define FORMAT2_WRITER_KEY "8318833966337647974"
#define CLUSTER_KEY_CLASS "1936876912"
#define NO_OTHER_WRITER_HOLDS(key_condition)                                                       \
    "NOT EXISTS (SELECT FROM pg_locks JOIN pg_stat_activity USING (pid)"                           \
    " WHERE locktype = 'advisory' AND granted AND datname = current_database()"                    \
    " AND pid <> pg_backend_pid() AND " key_condition                                              \
    " AND has_table_privilege(usesysid, 'eff_store.warehouse', 'UPDATE'))"

typedef enum {
    BLOCKER_PID,
    BLOCKER_DESCRIPTION,
    BLOCKER_IS_TERMINABLE,
} BlockerColumn;

/* Takes ownership of `result`, which is NULL after an error. */
static bool read_boolean(PGresult *result, bool *flag)
{
    g_autoptr(PGresult) owned = result;

    *flag = owned && *PQgetvalue(owned, 0, 0) == 't';
    return owned != NULL;
}

/* Runs PL/pgSQL `statements`. A conflict is caught on the server, which keeps it out of the log
 * and releases the locks of the attempt. */
static bool try_statements(PGconn *conn, const char *statements, int timeout_ms, bool *is_acquired,
                           GError **error)
{
    g_autofree char *script = g_strdup_printf(
        "SET LOCAL lock_timeout = %d; SET LOCAL sreport_eff.is_acquired = 'true';"
        " DO $attempt$ BEGIN %s EXCEPTION WHEN lock_not_available OR deadlock_detected"
        " OR unique_violation OR duplicate_schema OR duplicate_table OR duplicate_object"
        " THEN SET LOCAL sreport_eff.is_acquired = 'false'; END $attempt$;"
        " SET LOCAL lock_timeout = " STATEMENT_LOCK_TIMEOUT "; SHOW sreport_eff.is_acquired",
        timeout_ms, statements);

    return read_boolean(db_query_text(conn, error, script, NULL), is_acquired);
}

bool locks_try_writer_lock(PGconn *conn, bool *is_acquired, GError **error)
{
    return try_statements(conn, "PERFORM FROM eff_store.warehouse FOR UPDATE;", WRITER_ATTEMPT_MS,
                          is_acquired, error);
}

bool locks_try_creation_lock(PGconn *conn, bool *is_acquired, GError **error)
{
    /* The catalog's unique indexes make a concurrent CREATE of the same objects wait. */
    return try_statements(conn,
                          "CREATE SCHEMA IF NOT EXISTS eff_store;"
                          " CREATE TABLE eff_store.warehouse (); DROP TABLE eff_store.warehouse;",
                          WRITER_ATTEMPT_MS, is_acquired, error);
}

bool locks_try_format2_lock(PGconn *conn, bool *is_acquired, GError **error)
{
    static const char query[] =
        "SELECT pg_try_advisory_xact_lock(" FORMAT2_WRITER_KEY ") OR " NO_OTHER_WRITER_HOLDS(
            "objsubid = 1 AND (classid::bigint << 32 | objid::bigint) = " FORMAT2_WRITER_KEY);

    return read_boolean(db_query_text(conn, error, query, NULL), is_acquired);
}

bool locks_try_cluster_lock(PGconn *conn, const char *cluster, bool *is_acquired, GError **error)
{
    static const char query[] =
        "SELECT pg_try_advisory_lock(" CLUSTER_KEY_CLASS
        ", hashtext($1)) OR " NO_OTHER_WRITER_HOLDS("objsubid = 2 AND classid = " CLUSTER_KEY_CLASS
                                                    " AND objid = hashtext($1)::oid");

    return read_boolean(db_query_text(conn, error, query, cluster, NULL), is_acquired);
}

static PGresult *list_blockers(PGconn *conn, bool is_for_ddl, GError **error)
{
    /* A transaction otherwise keeps its first reading of pg_stat_activity. */
    return db_run_text(conn, error, "SELECT pg_stat_clear_snapshot()", NULL)
               ? db_query_text(conn, error, list_blockers_sql, is_for_ddl ? "t" : "f", NULL)
               : NULL;
}

static char *describe_blockers(const PGresult *blockers)
{
    g_auto(GStrv) descriptions = db_copy_column(blockers, BLOCKER_DESCRIPTION);

    return *descriptions ? g_strjoinv(", ", descriptions) : g_strdup("other sessions");
}

static bool fail_with_blockers(PGconn *conn, const PGresult *blockers, GError **error)
{
    g_autofree char *description = describe_blockers(blockers);

    return fail_with(
        error, ERROR_UNAVAILABLE,
        "blocked by the locks of %s, which role %s cannot terminate; nothing was changed. "
        "Have an admin run pg_terminate_backend(), or grant pg_signal_backend to that role",
        description, PQuser(conn));
}

/* Terminates all of `blockers`, or none if that is not permitted for one. */
static bool terminate_blockers(PGconn *conn, const PGresult *blockers, GError **error)
{
    for (int row = 0; row < PQntuples(blockers); row++)
        if (*PQgetvalue(blockers, row, BLOCKER_IS_TERMINABLE) != 't')
            return fail_with_blockers(conn, blockers, error);
    for (int row = 0; row < PQntuples(blockers); row++) {
        log_notice("Terminating the session with %s, whose locks block this command.",
                   db_get_text(blockers, row, BLOCKER_DESCRIPTION));
        if (!db_run_text(conn, error, "SELECT pg_terminate_backend($1)",
                         db_get_text(blockers, row, BLOCKER_PID), NULL))
            return false;
    }
    return true;
}

/* Waits up to `timeout_s` seconds for the sessions that block the locks, then terminates them. */
static bool acquire_table_locks(PGconn *conn, bool is_for_ddl, int64_t timeout_s, GError **error)
{
    const int64_t deadline_us = g_get_monotonic_time() + timeout_s * G_USEC_PER_SEC;

    for (int attempt = 0, round = 0;; attempt++) {
        bool is_acquired;

        if (!try_statements(conn, is_for_ddl ? lock_for_ddl_sql : lock_for_dml_sql,
                            is_for_ddl ? DDL_ATTEMPT_MS : WRITER_ATTEMPT_MS, &is_acquired, error))
            return false;
        if (is_acquired)
            return true;

        g_autoptr(PGresult) blockers = list_blockers(conn, is_for_ddl, error);
        /* If no read-only session blocks DML, the blocker is a writer: the caller waits for it. */
        if (!blockers || (!is_for_ddl && PQntuples(blockers) == 0))
            return blockers != NULL;
        if (g_get_monotonic_time() < deadline_us) {
            g_autofree char *description = describe_blockers(blockers);

            if (attempt == 0)
                log_notice("Waiting up to %" PRId64 " s for the locks of %s.", timeout_s,
                           description);
            g_usleep(DDL_PAUSE_US);
        } else if (round++ == MAX_TERMINATION_ROUNDS) {
            return fail_with_blockers(conn, blockers, error);
        } else if (!terminate_blockers(conn, blockers, error)) {
            return false;
        } else if (!is_for_ddl) {
            g_usleep(TERMINATION_PAUSE_US);
        }
    }
}

bool locks_acquire_for_dml(PGconn *conn, GError **error)
{
    return acquire_table_locks(conn, false, 0, error);
}

bool locks_acquire_for_ddl(PGconn *conn, GError **error)
{
    const char *value = g_getenv("SREPORT_EFF_LOCK_TIMEOUT");
    int64_t timeout_s = DEFAULT_DDL_TIMEOUT_S;

    if (value && *value && !g_ascii_string_to_signed(value, 10, 0, DAY_S, &timeout_s, NULL))
        return fail_usage(error, "SREPORT_EFF_LOCK_TIMEOUT is \"%s\"; expected 0 to %d seconds",
                          value, (int)DAY_S);
    return acquire_table_locks(conn, true, timeout_s, error);
}

bool locks_try_ddl_locks(PGconn *conn, bool *is_acquired, GError **error)
{
    return try_statements(conn, lock_for_ddl_sql, WRITER_ATTEMPT_MS, is_acquired, error);
}
