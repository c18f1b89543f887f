#include "ingest/sync/cluster_metadata.h"

#include "base/log.h"
#include "ingest/load/account_tree.h"
#include "ingest/load/load.h"
#include "ingest/load/metadata_store.h"
#include "ingest/slurm/visibility.h"

#include <inttypes.h>

static constexpr int64_t EVENT_OVERLAP_S = 2 * DAY_S;

/* Metadata is fetched before the transaction, so that a slow Slurm does not block other writers. */
typedef struct {
    const Slurm *slurm;
    const char *cluster;
    int64_t observed_us;
    int64_t since; /* the start of the event and reservation queries */

    ScontrolRecord *dbd_config, *config; /* `config` and `inventory` may be NULL */
    GString *inventory, *associations, *coordinators, *events, *reservations;
} ClusterMetadata;

static void cluster_metadata_clear(ClusterMetadata *metadata)
{
    g_clear_pointer(&metadata->dbd_config, g_hash_table_unref);
    g_clear_pointer(&metadata->config, g_hash_table_unref);
    g_clear_pointer(&metadata->inventory, string_free);
    g_clear_pointer(&metadata->associations, string_free);
    g_clear_pointer(&metadata->coordinators, string_free);
    g_clear_pointer(&metadata->events, string_free);
    g_clear_pointer(&metadata->reservations, string_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ClusterMetadata, cluster_metadata_clear)

/* Takes ownership of `cause`. Ignores a denial by PrivateData, which `doctor` reports. */
static bool ignore_permission_error(GError *cause, GError **error)
{
    if (!strcasestr(cause->message, "permission denied")) {
        g_propagate_error(error, cause);
        return false;
    }
    g_error_free(cause);
    return true;
}

static void query_controller(ClusterMetadata *metadata, GError **error)
{
    const Slurm *slurm = metadata->slurm;
    const char *cluster = metadata->cluster;
    g_autoptr(GString) host = slurm_run(slurm, error, "sacctmgr", "-nP", "show", "cluster", cluster,
                                        "format=ControlHost", NULL);

    /* A retired or cleanly stopped cluster has no ControlHost. */
    if (!host || !*g_strstrip(host->str))
        return;

    GError *cause = NULL;
    metadata->config = scontrol_read_config(slurm, cluster, &cause);

    g_autoptr(GPtrArray) nodes = cause ? NULL : scontrol_show(slurm, cluster, "node", &cause);
    g_autoptr(GPtrArray) partitions =
        cause ? NULL : scontrol_show(slurm, cluster, "partition", &cause);
    if (cause)
        ignore_permission_error(cause, error);
    else
        metadata->inventory = scontrol_format_conf(metadata->config, nodes, partitions);
}

static GString *query_sacctmgr_table(const ClusterMetadata *metadata, const char *table,
                                     const char *format, bool has_times, GError **error)
{
    g_autofree char *cluster_filter = g_strconcat("cluster=", metadata->cluster, NULL);
    g_autofree char *from =
        has_times ? g_strdup_printf("start=uts%" PRId64, metadata->since) : NULL;

    GError *cause = NULL;
    GString *rows = slurm_run(metadata->slurm, &cause, "sacctmgr", "-nP", "show", table, format,
                              cluster_filter, from, NULL);

    return cause && ignore_permission_error(cause, error) ? g_string_new(NULL) : rows;
}

/* The next three are thread functions. Each returns a GError or NULL. */
static void *query_accounts(void *pointer)
{
    ClusterMetadata *metadata = pointer;
    GError *error = NULL;

    if ((metadata->dbd_config = slurmdbd_read_config(metadata->slurm, &error)))
        metadata->associations = query_sacctmgr_table(metadata, "association",
                                                      "format=" ACCOUNT_TREE_FORMAT, false, &error);
    return error;
}

static void *query_coordinators(void *pointer)
{
    ClusterMetadata *metadata = pointer;
    GError *cause = NULL, *error = NULL;

    metadata->coordinators =
        slurm_run(metadata->slurm, &cause, "sacctmgr", "-nP", "show", "account", "withcoord",
                  "format=" METADATA_COORDINATOR_FORMAT, NULL);
    if (cause && ignore_permission_error(cause, &error))
        metadata->coordinators = g_string_new(NULL);
    return error;
}

static void *query_downtime(void *pointer)
{
    ClusterMetadata *metadata = pointer;
    GError *error = NULL;

    if ((metadata->events = query_sacctmgr_table(metadata, "event", "format=" METADATA_EVENT_FORMAT,
                                                 true, &error)))
        metadata->reservations = query_sacctmgr_table(
            metadata, "reservation", "format=" METADATA_RESERVATION_FORMAT, true, &error);
    return error;
}

/* Runs the queries concurrently, because each command waits 0.2 s for its connection. */
static bool query_metadata(ClusterMetadata *metadata, GError **controller_error, GError **error)
{
    GThread *const threads[] = { g_thread_new("accounts", query_accounts, metadata),
                                 g_thread_new("coordinators", query_coordinators, metadata),
                                 g_thread_new("downtime", query_downtime, metadata) };
    bool succeeded = true;

    query_controller(metadata, controller_error);
    for (size_t i = 0; i < G_N_ELEMENTS(threads); i++) {
        GError *cause = g_thread_join(threads[i]);

        if (cause)
            g_propagate_error(succeeded ? error : NULL, cause);
        succeeded &= !cause;
    }
    return succeeded;
}

static bool store_settings(const MetadataStore *store, const char *kind, ScontrolRecord *config,
                           const char *key_list, GError **error)
{
    g_auto(GStrv) keys = text_split_list(key_list);
    g_autoptr(GHashTable) selected = g_hash_table_new(g_str_hash, g_str_equal);

    for (char **key = keys; *key; key++)
        if (scontrol_get_text(config, *key))
            g_hash_table_insert(selected, *key, (void *)scontrol_get_text(config, *key));
    return metadata_store_values(store, kind, selected, NULL, error);
}

static bool store_value(const MetadataStore *store, const char *kind, const char *value,
                        bool *changed, GError **error)
{
    g_autoptr(GHashTable) pair = g_hash_table_new(g_str_hash, g_str_equal);

    g_hash_table_insert(pair, (void *)kind, (void *)value);
    return metadata_store_values(store, kind, pair, changed, error);
}

/* The settings that affect the meaning of a metric. */
static const char controller_keys[] =
    "SLURM_VERSION,JobAcctGatherType,JobAcctGatherFrequency,JobAcctGatherParams,"
    "AcctGatherEnergyType,AccountingStorageEnforce,AccountingStorageTRES,AccountingStoreFlags,"
    "ProctrackType,PrologFlags,SelectType,SelectTypeParameters,CgroupPlugin";
static const char slurmdbd_keys[] =
    "SLURMDBD_VERSION,PrivateData,MaxQueryTimeRange,PurgeJobAfter,PurgeStepAfter,"
    "PurgeEventAfter,PurgeResvAfter,PurgeSuspendAfter,PurgeUsageAfter";

static bool store_controller(Session *session, const MetadataStore *store,
                             const ClusterMetadata *metadata, GError **error)
{
    const GString *inventory = metadata->inventory;
    g_autofree char *digest =
        g_compute_checksum_for_string(G_CHECKSUM_SHA256, inventory ? inventory->str : "", -1);
    g_autofree char *interval =
        g_strdup_printf("%" PRId64, scontrol_get_sample_interval_s(metadata->config));
    LoadRequest request = { .cluster = store->cluster };
    bool new_inventory = false;
    LoadResult result;

    if (!store_settings(store, "slurm.conf", metadata->config, controller_keys, error) ||
        !store_value(store, settings[SETTING_SAMPLE_INTERVAL].name, interval, &request.derive_again,
                     error) ||
        (inventory && !store_value(store, "inventory", digest, &new_inventory, error)))
        return false;

    g_autoptr(SlurmConf) conf =
        new_inventory ? slurm_conf_parse(LIVE_CONF_SOURCE, inventory, error) : NULL;
    request.conf = conf;
    return (conf || !new_inventory) &&
           ((!conf && !request.derive_again) || load_run(session, &request, &result, error));
}

/* Restarts the backfill once all jobs are visible, because earlier loads were incomplete. */
static void record_visibility(const char *cluster, JobVisibility visibility, int64_t now,
                              SyncCursor *cursor)
{
    const bool sees_all = visibility == VISIBILITY_COMPLETE;

    /* Warns at every resync, because a silent run implies that all jobs are loaded. */
    if (!sees_all)
        log_notice("Cluster %s: %s.\n" VISIBILITY_FIX "\nAll history is then read again.", cluster,
                   visibility_describe(visibility));
    if (!cursor->sees_all && sees_all)
        sync_cursor_restart(cursor, now);
    cursor->sees_all = sees_all;
}

static bool apply_coordinator_grants(const Session *session, GError **error)
{
    bool is_applied;

    if (!access_try_apply_coordinator_grants(session->conn, &is_applied, error))
        return false;
    if (!is_applied)
        log_notice(
            "An open transaction of a reader delays the access of Slurm's new coordinators until the next resync.");
    return true;
}

bool cluster_metadata_collect(Session *session, const Slurm *slurm, int64_t now, SyncCursor *cursor,
                              bool *has_controller, GError **controller_error, GError **error)
{
    const char *cluster = cursor->slurm_cluster;
    const MetadataStore store = { session->conn, cursor->cluster, now };
    const int64_t since =
        is_known(cursor->resynced) ? cursor->resynced - EVENT_OVERLAP_S : SLURM_FIRST_TIME;
    g_auto(ClusterMetadata) metadata = {
        .slurm = slurm, .cluster = cluster, .observed_us = g_get_real_time(), .since = since
    };
    JobVisibility visibility;

    if (!query_metadata(&metadata, controller_error, error) ||
        !visibility_get(slurm, metadata.dbd_config, "jobs", &visibility, error))
        return false;

    record_visibility(cluster, visibility, now, cursor);
    *has_controller = metadata.config != NULL;
    if (metadata.config)
        cursor->stores_scripts =
            scontrol_value_contains(metadata.config, "AccountingStoreFlags", "job_script");

    return session_begin(session, error) && sync_cursor_save(session, cursor, error) &&
           (!metadata.config || store_controller(session, &store, &metadata, error)) &&
           store_settings(&store, "slurmdbd.conf", metadata.dbd_config, slurmdbd_keys, error) &&
           account_tree_store_poll(store.conn, store.cluster, metadata.observed_us,
                                   metadata.associations, error) &&
           metadata_store_coordinators(&store, metadata.coordinators, error) &&
           metadata_store_events(&store, metadata.events, true, error) &&
           metadata_store_reservations(&store, metadata.reservations, error) &&
           sync_cursor_read(session, cluster, now, cursor, error) &&
           apply_coordinator_grants(session, error) && session_commit(session, error);
}
