#include "ingest/maintenance/upgrade/upgrade.h"

#include "base/log.h"
#include "ingest/load/account_tree.h"
#include "ingest/load/cluster_config.h"
#include "ingest/load/clusters.h"
#include "ingest/load/progress.h"
#include "ingest/load/wire.h"
#include "ingest/load/write_phase.h"
#include "ingest/maintenance/upgrade/format2.h"
#include "ingest/maintenance/upgrade/pruned_mig.h"
#include "schema/connection/locks.h"
#include "schema/connection/migrate.h"

static constexpr int64_t KEYS_PER_BATCH = 50000;

/* A damaged chunk of the archive must not block the upgrade. */
static bool replay_inventories(const Session *session, GError **error)
{
    PGconn *conn = session->conn;
    g_autoptr(GError) replay_error = NULL;

    if (!db_run_text(conn, error, "SAVEPOINT inventories", NULL))
        return false;
    if (cluster_config_replay_all(session, &replay_error))
        return db_run_text(conn, error, "RELEASE inventories", NULL);
    if (PQtransactionStatus(conn) != PQTRANS_INTRANS) {
        g_propagate_error(error, g_steal_pointer(&replay_error));
        return false;
    }
    log_notice("The stored node inventories are not read again: %s.", replay_error->message);
    return db_run_text(conn, error, "ROLLBACK TO inventories; RELEASE inventories", NULL);
}

/* Reads the inventories again from the archive, and derives the nodes' history from them. */
static bool publish_all_nodes(const Session *session, GError **error)
{
    g_auto(GStrv) clusters =
        replay_inventories(session, error) ? clusters_read_names(session, error) : NULL;

    for (char **cluster = clusters; clusters && *cluster; cluster++) {
        g_autoptr(ClusterConfig) config = cluster_config_load(session, *cluster, error);
        bool changed = false;

        if (!config || !cluster_config_publish_nodes(session, *cluster, config, &changed, error))
            return false;
    }
    return clusters != NULL;
}

bool upgrade_schema(Session *session, int version, GError **error)
{
    PGconn *conn = session->conn;

    if (!locks_acquire_for_ddl(conn, error) || !schema_begin_migration(conn, version, error) ||
        !session_reload(session, error) ||
        (version < schema_get_version() && !account_tree_derive(conn, error)))
        return false;
    if (version < FIRST_PLAIN_FORMAT &&
        (!publish_all_nodes(session, error) || !format2_convert_jobs(session, error) ||
         !format2_infer_intervals(session, error) || !schema_finish_derivation(conn, error)))
        return false;
    return schema_finish_migration(conn, version, error) && session_reload(session, error);
}

/* Derives the next batch of jobs or, if none is left, rebuilds the rollups. */
static bool derive_next_batch(Session *session, GError **error)
{
    PGconn *conn = session->conn;
    const int64_t first_key = session->derived_until_key;
    g_autoptr(Sorter) sorter = sorter_new(SORTER_MEMORY_BYTES);
    g_autoptr(SqlBuilder) condition = sql_new();
    const WriteOptions options = { .input_kind = INPUT_CONVERTED,
                                   .derive_unchanged = true,
                                   .rewrite_unchanged = true,
                                   .skip_totals = true };
    LoadCounts counts;

    if (first_key >= session->next_job_key)
        return pruned_mig_set_fractions(conn, error) && totals_rebuild(session, error) &&
               schema_finish_derivation(conn, error);

    g_autofree char *line = g_strdup_printf(
        "Deriving jobs: %.0f%%", 100 * (double)first_key / (double)session->next_job_key);
    progress_show_status(line);
    sql_append(condition, "job_key >= %s AND job_key < %s", sql_bind_integer(condition, first_key),
               sql_bind_integer(condition, first_key + KEYS_PER_BATCH));
    return (first_key > 0 || publish_all_nodes(session, error)) &&
           write_phase_enqueue_jobs(conn, condition, sorter, error) &&
           write_phase_run(session, sorter, &options, &counts, error) &&
           db_run_text(
               conn, error,
               "UPDATE eff_store.warehouse SET pending_derivation_version = $1, derived_until_key = $2",
               wire_format_integer(DERIVATION_VERSION).text,
               wire_format_integer(first_key + KEYS_PER_BATCH).text, NULL);
}

/* The upgrade is committed, so a damaged archive must not fail it. */
static void recover_gpus(Session *session)
{
    g_autoptr(GError) error = NULL;

    if (!session_begin(session, &error) || !format2_recover_gpus(session, &error) ||
        !session_commit(session, &error))
        log_notice(
            "Shards, MPS and MIG slices may be miscounted until `sreport-eff db rebuild` succeeds: %s",
            error->message);
}

static bool run_upgrade(Session *session, GError **error)
{
    const bool is_conversion = session->format < FIRST_PLAIN_FORMAT;

    if (session->format < schema_get_version())
        log_notice("Upgrading the warehouse in %s from format %d to %d.", session->display_name,
                   session->format, schema_get_version());
    if (!session->has_current_schema && !upgrade_schema(session, session->format, error))
        return false;
    if (!session->has_current_derivation)
        log_notice(
            "%s the jobs in %s again, as this sreport-eff computes some metrics differently.",
            session->derived_until_key ? "Continuing to derive" : "Deriving",
            session->display_name);
    /* Another process may derive some of the batches concurrently. */
    while (!session->has_current_derivation)
        if (!derive_next_batch(session, error) || !session_commit(session, error) ||
            !session_begin_upgrade(session, error))
            return false;
    if (!session_commit(session, error))
        return false;
    if (is_conversion)
        recover_gpus(session);
    return true;
}

bool upgrade_warehouse(ConnectionOptions *connection_options, GError **error)
{
    g_autoptr(Session) session = session_open(connection_options, ACCESS_UPGRADE, error);

    if (!session)
        return false;

    const bool is_upgraded = run_upgrade(session, error);
    progress_show_status(NULL);
    if (!is_upgraded)
        g_prefix_error(error, "cannot upgrade the warehouse in %s: ", session->display_name);
    return is_upgraded;
}
