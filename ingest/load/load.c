#include "ingest/load/load.h"

#include "base/containers.h"
#include "ingest/load/account_tree.h"
#include "ingest/load/arrays.h"
#include "ingest/load/cluster_config.h"
#include "ingest/load/clusters.h"
#include "ingest/load/intervals.h"
#include "ingest/load/metadata_store.h"
#include "ingest/load/progress.h"
#include "ingest/load/write_phase.h"
#include "ingest/samples/profiles.h"
#include "ingest/source/input_format.h"

#include <sys/stat.h>

typedef struct {
    Session *session;
    const LoadRequest *request;
    ParsePhase parse;
    GStrv stored_clusters;      /* the names before the load */
    GHashTable *input_clusters; /* the GQuarks of `parse.clusters`, with 0 for unnamed rows */
    ClusterAssignment assignment;
    bool derives_again;
    bool zone_changed;
    bool adopts_jobs; /* the load renames DEFAULT_CLUSTER, which has jobs */
} LoadContext;

/* Returns 0 if `path` is missing or a directory, and UNKNOWN if it is a pipe or a device. */
static int64_t get_file_size(const char *path)
{
    struct stat file;

    if (g_str_equal(path, "-"))
        return UNKNOWN;
    return stat(path, &file) != 0 || S_ISDIR(file.st_mode)
               ? 0
               : (S_ISREG(file.st_mode) ? file.st_size : UNKNOWN);
}

bool load_check_files(const LoadRequest *request, int *inventory, GError **error)
{
    g_autoptr(GTimeZone) zone = zone_open(request->zone_name ? request->zone_name : "UTC", error);
    const SacctParseOptions parse_options = { request->columns, request->delimiter, zone,
                                              date_order_parse(request->date_order) };

    *inventory = -1;
    for (char *const *path = request->files; zone && path && *path; path++) {
        if (!is_known(get_file_size(*path)))
            continue;

        g_autoptr(InputStream) input = input_open(*path, error);
        const InputFormat format =
            input ? input_detect_format(input, request->columns, error) : INPUT_UNSUPPORTED;
        g_autoptr(SacctChunker) chunker =
            format == INPUT_SACCT_TEXT ? sacct_chunker_new(input, &parse_options, error) : NULL;
        if (!format || (format == INPUT_SACCT_TEXT && !chunker))
            return false;
        if (is_inventory_format(format) && *inventory < 0)
            *inventory = (int)(path - request->files);
    }
    return zone != NULL;
}

static int64_t sum_file_sizes(char *const *files)
{
    int64_t total = 0;

    for (; files && *files; files++) {
        if (!is_known(get_file_size(*files)))
            return 0;
        total += get_file_size(*files);
    }
    return total;
}

static bool parse_observation_time(const LoadContext *load, int64_t *observed_us, GError **error)
{
    const int64_t now_us = g_get_real_time(), now = now_us / G_USEC_PER_SEC;
    int64_t time;

    if (!load->request->observed_at)
        return true;
    if (!time_parse_option("--observed-at", load->request->observed_at, load->session->zone, now,
                           &time, error))
        return false;
    /* Use microseconds for "now", so that it sorts after earlier observations in this second. */
    *observed_us = time == now ? now_us : time * G_USEC_PER_SEC;
    return true;
}

static bool read_files(LoadContext *load, LoadResult *result, GError **error)
{
    const LoadRequest *request = load->request;
    ParsePhase *phase = &load->parse;
    g_autoptr(GTimeZone) zone = zone_open(phase->zone_name, error);

    phase->parse_options = (SacctParseOptions){ request->columns, request->delimiter, zone,
                                                date_order_parse(request->date_order) };
    if (!zone || !parse_observation_time(load, &phase->observed_us, error))
        return false;
    for (char *const *path = request->files; path && *path; path++) {
        g_autoptr(InputStream) input = input_open(*path, error);

        if (!input || !parse_phase_read_input(phase, input,
                                              input_detect_format(input, request->columns, error),
                                              LOAD_JOBS, error))
            return false;
        phase->bytes_done += input_get_position(input);
    }

    g_autoptr(InputStream) text =
        request->text ? input_open_text(request->text_name, request->text, error) : NULL;
    if (request->text && (!text || !parse_phase_read_input(phase, text, INPUT_SACCT_TEXT,
                                                           request->text_kind, error)))
        return false;
    if (!replay_read_archive(request->replay, request->replayed_ids, phase, error))
        return false;
    result->job_files = phase->job_files;
    result->events = phase->event_count;
    result->accounts = phase->account_count;
    result->has_fixed_width = phase->has_fixed_width;
    result->rejected_rows = phase->rejected_rows;
    result->missing_columns = phase->missing_columns;
    return true;
}

static bool log_clusters(const LoadContext *load, LoadResult *result, GError **error)
{
    for (size_t i = 0; i < load->parse.clusters->len; i++) {
        LoadCluster cluster = g_array_index(load->parse.clusters, LoadCluster, i);

        if (!cluster.cluster && cluster.job_rows)
            result->chosen_cluster = g_quark_to_string(load->assignment.fallback_cluster);
        if (cluster.input_name && cluster.input_name != cluster.cluster) {
            result->former_name = g_quark_to_string(cluster.input_name);
            result->renamed_cluster = g_quark_to_string(cluster.cluster);
        }
        if (!cluster.cluster)
            cluster.cluster = load->assignment.fallback_cluster;
        /* REPLAY_JOBS reads only some jobs of each load, too few to infer its intervals. */
        if (load->request->replay != REPLAY_JOBS &&
            !intervals_store_load(load->session->conn, &cluster, error))
            return false;
        if (!load_log_add_cluster(load->session->conn, &cluster,
                                  load->request->replay != REPLAY_NOTHING, error))
            return false;
    }
    return true;
}

static bool adopt_default_cluster(LoadContext *load, GError **error)
{
    g_autoptr(PGresult) job =
        db_query_text(load->session->conn, error, "SELECT FROM eff_store.job LIMIT 1", NULL);

    load->adopts_jobs = job && PQntuples(job);
    return job && cluster_adopt_default(
                      load->session, g_quark_to_string(load->assignment.default_renamed_to), error);
}

/* Replaces 0 in `load->input_clusters` by the assigned cluster, and registers each cluster. */
static bool assign_clusters(LoadContext *load, GError **error)
{
    ClusterAssignment *assignment = &load->assignment;
    GHashTableIter iterator;

    for (size_t i = 0; i < load->parse.clusters->len; i++)
        g_hash_table_add(
            load->input_clusters,
            GUINT_TO_POINTER(g_array_index(load->parse.clusters, LoadCluster, i).cluster));
    if (load->request->conf)
        g_hash_table_add(load->input_clusters, NULL);
    if (!clusters_assign((const char *const *)load->stored_clusters, load->parse.requested_cluster,
                         load->input_clusters, assignment, error))
        return false;
    if (g_hash_table_remove(load->input_clusters, NULL))
        g_hash_table_add(load->input_clusters, GUINT_TO_POINTER(assignment->fallback_cluster));
    if (assignment->default_renamed_to && !adopt_default_cluster(load, error))
        return false;
    g_hash_table_iter_init(&iterator, load->input_clusters);
    for (void *cluster; g_hash_table_iter_next(&iterator, &cluster, NULL);)
        if (!cluster_register(load->session, g_quark_to_string(GPOINTER_TO_UINT(cluster)), error))
            return false;
    return session_reload(load->session, error);
}

static bool store_settings(LoadContext *load, const char *cluster, bool *changed, GError **error)
{
    for (SettingId id = 0; id < SETTING_COUNT; id++)
        if (load->request->settings[id] &&
            !setting_store_value(load->session, cluster, id, load->request->settings[id],
                                 id == SETTING_TIMEZONE ? &load->zone_changed : changed, error))
            return false;
    return true;
}

static bool store_conf(const LoadContext *load, const char *cluster, bool *changed, GError **error)
{
    const LoadRequest *request = load->request;
    int64_t since = UNKNOWN;

    if (!request->conf || g_quark_from_string(cluster) != load->assignment.fallback_cluster)
        return true;
    return (!request->conf_since ||
            time_parse_option("--nodes-since", request->conf_since, load->session->zone,
                              g_get_real_time() / G_USEC_PER_SEC, &since, error)) &&
           cluster_config_store(load->session, cluster, request->conf, since, changed, error);
}

/* Stores the settings and inventory of `cluster`, and enqueues its jobs if either changed. */
static bool update_cluster_config(LoadContext *load, const char *cluster, bool is_stale,
                                  GError **error)
{
    const bool is_in_input =
        g_hash_table_contains(load->input_clusters, GUINT_TO_POINTER(g_quark_from_string(cluster)));
    bool new_conf = false;

    if (is_in_input && (!store_settings(load, cluster, &is_stale, error) ||
                        !store_conf(load, cluster, &new_conf, error)))
        return false;
    if (!is_stale && !new_conf && load->request->replay != REPLAY_INVENTORIES)
        return true;

    g_autoptr(ClusterConfig) config = cluster_config_load(load->session, cluster, error);
    if (!config || !cluster_config_publish_nodes(load->session, cluster, config, &is_stale, error))
        return false;
    if (!is_stale)
        return true;

    g_autoptr(SqlBuilder) condition = sql_new();
    load->derives_again = true;
    sql_append(condition, "cluster = %s", sql_bind_text(condition, cluster));
    return write_phase_enqueue_jobs(load->session->conn, condition, load->parse.sorter, error);
}

static bool update_cluster_configs(LoadContext *load, GError **error)
{
    const char *only_cluster = load->request->cluster ? load->parse.requested_cluster : NULL;
    g_auto(GStrv) clusters = clusters_read_names(load->session, error);
    bool changed = load->request->derive_again || load->request->replay == REPLAY_ALL;

    if (!clusters || (!g_hash_table_size(load->input_clusters) &&
                      !store_settings(load, only_cluster, &changed, error)))
        return false;
    for (char **cluster = clusters; *cluster; cluster++)
        if (!update_cluster_config(
                load, *cluster, changed && (!only_cluster || g_str_equal(only_cluster, *cluster)),
                error))
            return false;
    return true;
}

/* DEFAULT_CLUSTER may be renamed only if the load shares a job with it or lists its nodes. */
static bool check_default_rename(const LoadContext *load, const LoadCounts *counts, GError **error)
{
    const bool has_matching_nodes =
        load->request->conf && (counts->stored_on_known_nodes || !counts->stored_on_unknown_nodes);

    return !load->adopts_jobs || counts->changed || counts->unchanged || has_matching_nodes ||
           clusters_fail_adoption(g_quark_to_string(load->assignment.default_renamed_to), error);
}

static bool store_sacctmgr_lines(const LoadContext *load, GError **error)
{
    MetadataStore store = { .conn = load->session->conn };
    GHashTableIter iterator;

    FOR_EACH_ELEMENT (const SacctmgrLines, lines, load->parse.sacctmgr_lines) {
        g_hash_table_iter_init(&iterator, lines->by_cluster);
        for (void *cluster, *text; g_hash_table_iter_next(&iterator, &cluster, &text);) {
            store.cluster = g_quark_to_string(cluster ? GPOINTER_TO_UINT(cluster)
                                                      : load->assignment.fallback_cluster);
            if (lines->kind == LOAD_EVENTS ? !metadata_store_events(&store, text, false, error)
                                           : !account_tree_store_load(store.conn, store.cluster,
                                                                      lines->load_id, text, error))
                return false;
        }
    }
    return true;
}

static bool update_account_tree(const LoadContext *load, GError **error)
{
    const bool is_stale =
        load->parse.account_count || load->request->removed_load_id || load->zone_changed;

    return !is_stale || account_tree_derive(load->session->conn, error);
}

static bool store_jobs(const LoadContext *load, LoadCounts *counts, GError **error)
{
    const LoadRequest *request = load->request;
    const bool is_rebuild = request->replay == REPLAY_ALL;
    const WriteOptions options = {
        .input_kind = is_rebuild                       ? INPUT_REBUILT
                      : request->replay == REPLAY_JOBS ? INPUT_REPLAYED
                                                       : INPUT_NEW,
        .fallback_cluster = load->assignment.fallback_cluster,
        .excluded_load_id = request->removed_load_id,
        .is_poll = request->text && request->text_kind == LOAD_POLLS,
        .derive_unchanged = load->derives_again,
        .rewrite_unchanged = is_rebuild,
        .skip_totals = is_rebuild || load->zone_changed,
    };
    PGconn *conn = load->session->conn;

    return write_phase_run(load->session, load->parse.sorter, &options, counts, error) &&
           check_default_rename(load, counts, error) && arrays_check_duplicates(conn, error) &&
           arrays_delete_stale_pending(conn, error) &&
           (is_rebuild ? changes_delete_dangling_rows(conn, error)
                       : !(counts->removed || request->replay == REPLAY_JOBS) ||
                             changes_relink_sampled_runs(conn, error)) &&
           (!options.skip_totals || totals_rebuild(load->session, error));
}

/* Profiles are loaded after the jobs, because a profile's job may be identified by its steps. */
static bool load_profiles(const LoadContext *load, LoadResult *result, GError **error)
{
    int64_t raw_id = UNKNOWN;

    result->profiles = load->parse.profiles->len;
    if (load->request->profiled_job &&
        (!parse_number(span_from_string(load->request->profiled_job), &raw_id) ||
         raw_id > UINT32_MAX))
        return fail_usage(error, "--job \"%s\" is not a numeric JobIDRaw",
                          load->request->profiled_job);
    for (size_t i = 0; i < load->parse.profiles->len; i++) {
        const ProfileFile *file = load->parse.profiles->pdata[i];
        g_autoptr(GString) text = g_string_new(NULL);
        const LoadRequest request = { .text = text,
                                      .text_name = file->name,
                                      .text_kind = LOAD_PROFILE,
                                      .cluster = load->parse.requested_cluster,
                                      .observed_at = load->request->observed_at };
        LoadResult profile_result;

        if (!profiles_append_rows(load->session, file, load->parse.requested_cluster, raw_id, text,
                                  error) ||
            !load_run(load->session, &request, &profile_result, error))
            return false;
        result->counts.orphan_steps += profile_result.counts.orphan_steps;
        result->counts.pruned += profile_result.counts.pruned;
        result->rejected_rows += profile_result.rejected_rows;
    }
    return true;
}

/* Returns the current name of the cluster that the options or the inventory name, or NULL. */
static const char *get_requested_cluster(const LoadRequest *request, GHashTable *cluster_map,
                                         LoadResult *result)
{
    const GQuark name = g_quark_from_string(
        request->cluster || !request->conf ? request->cluster : request->conf->cluster);
    const GQuark cluster = cluster_map_get(cluster_map, name);

    if (cluster != name) {
        result->former_name = g_quark_to_string(name);
        result->renamed_cluster = g_quark_to_string(cluster);
    }
    return g_quark_to_string(cluster);
}

bool load_run(Session *session, const LoadRequest *request, LoadResult *result, GError **error)
{
    g_auto(GStrv) stored = clusters_read_names(session, error);
    g_autoptr(GHashTable) cluster_map = stored ? cluster_map_read(session->conn, 0, error) : NULL;

    *result = (LoadResult){};
    if (!cluster_map)
        return false;

    g_autoptr(GArray) clusters = load_clusters_new();
    g_autoptr(GHashTable) input_clusters = g_hash_table_new(NULL, NULL);
    g_autoptr(Sorter) sorter = sorter_new(SORTER_MEMORY_BYTES);
    g_autoptr(GPtrArray) profiles =
        g_ptr_array_new_with_free_func((GDestroyNotify)profile_file_free);
    g_autoptr(GArray) sacctmgr_lines = sacctmgr_lines_new();
    LoadContext load = {
        .session = session,
        .request = request,
        .parse = { .conn = session->conn,
                   .sorter = sorter,
                   .zone_name = request->zone_name ? request->zone_name : session->zone_name,
                   .requested_cluster = get_requested_cluster(request, cluster_map, result),
                   .cluster_map = cluster_map,
                   .observed_us = request->text_observed_us ? request->text_observed_us : UNKNOWN,
                   .total_bytes = sum_file_sizes(request->files),
                   .clusters = clusters,
                   .profiles = profiles,
                   .sacctmgr_lines = sacctmgr_lines,
                   .skip_rejects = request->removed_load_id != 0 },
        .stored_clusters = stored,
        .input_clusters = input_clusters,
    };

    const bool loaded =
        read_files(&load, result, error) && assign_clusters(&load, error) &&
        log_clusters(&load, result, error) &&
        replay_prepare_warehouse(session, request->replay, request->replayed_ids, sorter, error) &&
        store_sacctmgr_lines(&load, error) && update_cluster_configs(&load, error) &&
        update_account_tree(&load, error) && store_jobs(&load, &result->counts, error) &&
        load_profiles(&load, result, error) &&
        (request->text_kind == LOAD_POLLS || request->text_kind == LOAD_SAMPLES ||
         intervals_join_all(session, error));
    progress_end();
    return loaded;
}
