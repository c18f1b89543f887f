#include "cli/command_table.h"
#include "cli/load_summary.h"

#include "ingest/load/clusters.h"
#include "ingest/samples/prometheus/reader.h"
#include "ingest/source/inventory/node_list.h"
#include "ingest/source/sacct/columns.h"
#include "ingest/sync/poll.h"
#include "ingest/sync/sync_cursor.h"

#include <unistd.h>

typedef struct {
    char *nodes, *nodes_since, *arch_features, *threads_per_core, *cluster, *zone, *columns,
        *delimiter;
    char *again_since, *job, *date_order, *observed_at;
    bool quiet, verbose;
    SlurmOptions slurm;
    PrometheusOptions prometheus;
    ConnectionOptions connection_options;
} IngestOptions;

/* clang-format off */
static const Parameter parameters[] = {
    TEXT_PARAMETER(IngestOptions, nodes, "nodes", 0, "FILE", "Read nodes and partitions from this slurm.conf, or output of scontrol or sinfo"),
    TEXT_PARAMETER(IngestOptions, nodes_since, "nodes-since", 0, "TIME", "--nodes applies from TIME, replacing inventories loaded for that period"),
    TEXT_PARAMETER(IngestOptions, arch_features, "arch-features", 0, "A,B", "Node features that name architectures (stored as a setting)"),
    TEXT_PARAMETER(IngestOptions, threads_per_core, "threads-per-core", 0, "N", "Threads per core of nodes that no inventory describes (stored as a setting)"),
    TEXT_PARAMETER(IngestOptions, cluster, "cluster", 'M', "NAME", "The cluster of rows that name none; with no FILE, the only ones to read"),
    TEXT_PARAMETER(IngestOptions, zone, "tz", 0, "ZONE", "The zone that sacct ran in (default: the warehouse's)"),
    TEXT_PARAMETER(IngestOptions, columns, "columns", 0, "LIST", "sacct's -o list, for text without a header"),
    TEXT_PARAMETER(IngestOptions, delimiter, "delimiter", 0, "TEXT", "sacct's --delimiter (default: as in the header, or |)"),
    TEXT_PARAMETER(IngestOptions, date_order, "date-order", 0, "dmy|mdy", "The order in dates such as 02/03/2026, if the file does not show it"),
    TEXT_PARAMETER(IngestOptions, observed_at, "observed-at", 0, "TIME", "When sacct ran; where reports disagree, the later wins (default: the file's last change)"),
    TEXT_PARAMETER(IngestOptions, job, "job", 0, "ID", "The JobIDRaw that a profile belongs to (default: found from its steps)"),
    FLAG_PARAMETER(IngestOptions, quiet, "quiet", 0, "Print only errors and rejected rows, as for cron"),
    FLAG_PARAMETER(IngestOptions, verbose, "verbose", 'v', "With no FILE: print the summary even without a terminal"),
    TEXT_PARAMETER(IngestOptions, again_since, "again-since", 0, "TIME", "With no FILE: fetch every job that ended since TIME again; with --prometheus, its samples"),
    {},
};
/* clang-format on */

/* Returns whether the command line asks for samples, as opposed to the configuration file. */
static bool is_backfill_requested(const IngestOptions *options)
{
    return options->prometheus.url || options->prometheus.exporters;
}

static bool check_options(const IngestOptions *options, char *const *files, GError **error)
{
    const bool is_live = !*files && !options->nodes;

    if (is_live && (options->zone || options->columns || options->delimiter))
        return fail_usage(
            error,
            "--tz, --columns and --delimiter describe a FILE; name one, or - for standard input");
    if (!is_live && (options->again_since || options->slurm.source || options->slurm.command))
        return fail_usage(
            error,
            "--again-since, --source and --slurm-command are for a live Slurm, so they take no FILE or --nodes");
    if (is_live &&
        (options->nodes_since || options->job || options->date_order || options->observed_at))
        return fail_usage(
            error,
            "--nodes-since, --job, --date-order and --observed-at describe a FILE; name one");
    if (options->delimiter && (!*options->delimiter || strchr(options->delimiter, '\n')))
        return fail_usage(error, "--delimiter cannot be empty or contain a newline");
    return date_order_check(options->date_order, error) &&
           (!options->cluster || is_live || cluster_check_name(options->cluster, error)) &&
           (!options->arch_features ||
            setting_validate_value(SETTING_ARCH_FEATURES, options->arch_features, error)) &&
           (!options->threads_per_core ||
            setting_validate_value(SETTING_THREADS_PER_CORE, options->threads_per_core, error));
}

/* Applies the cluster settings and --again-since before the cluster is polled. */
static bool prepare_cluster(Session *session, const IngestOptions *options, LoadRequest request,
                            GError **error)
{
    const int64_t now = g_get_real_time() / G_USEC_PER_SEC;
    LoadResult unused;
    SyncCursor cursor;

    if ((options->arch_features || options->threads_per_core) &&
        (!session_begin(session, error) || !load_run(session, &request, &unused, error) ||
         !session_commit(session, error)))
        return false;
    if (!options->again_since)
        return true;

    int64_t since;
    if (!time_parse_option("--again-since", options->again_since, session->zone, now, &since,
                           error) ||
        !session_begin(session, error) ||
        !sync_cursor_read(session, request.cluster, now, &cursor, error))
        return false;
    sync_cursor_rewind(&cursor, since);
    return sync_cursor_save(session, &cursor, error) && session_commit(session, error);
}

/* A failure in one cluster is reported, and the other clusters are still loaded. */
static bool run_live_ingest(IngestOptions *options, LoadRequest request, ExitStatus *status,
                            GError **error)
{
    SlurmOptions slurm_options = options->slurm;
    slurm_options.clusters = options->cluster;

    g_autoptr(Slurm) slurm = slurm_open(&slurm_options, options->connection_options.config, error);
    g_auto(GStrv) clusters = slurm ? slurm_list_clusters(slurm, error) : NULL;
    if (slurm && !clusters)
        g_prefix_error(error, "with no FILE this reads slurmdbd, but ");

    g_autoptr(Session) session =
        clusters ? session_open_committed(&options->connection_options, error) : NULL;
    g_autoptr(GString) no_text = g_string_new(NULL);
    LoadResult total = {};
    bool has_failed = false;
    if (!session)
        return false;
    for (char **cluster = clusters; *cluster; cluster++) {
        request.cluster = *cluster;
        if (sync_cursor_check_unshared(session, *cluster, clusters, error) &&
            prepare_cluster(session, options, request, error) &&
            sync_poll_cluster(session, slurm, *cluster, true, &total, error) == SYNC_DONE)
            continue;
        if (PQtransactionStatus(session->conn) != PQTRANS_IDLE ||
            error_get_code(*error) == ERROR_INVALID_ARGUMENT)
            return false;
        console_report_error(*error);
        g_clear_error(error);
        has_failed = true;
    }
    load_summary_log(&(LoadRequest){ .text = no_text }, &total,
                     options->quiet || has_failed || !(options->verbose || isatty(STDERR_FILENO)),
                     status);
    if (has_failed)
        *status = STATUS_FAILED;
    return true;
}

/* Reads --nodes into `conf`. Without that option, an inventory in `files` is removed from the
 * list and used instead. */
static bool read_inventory(IngestOptions *options, const LoadRequest *request, char **files,
                           SlurmConf **conf, GError **error)
{
    int index;

    if (!load_check_files(request, &index, error))
        return false;
    if (index >= 0 && !options->nodes) {
        options->nodes = g_strdup(files[index]);
        memmove(files + index, files + index + 1,
                (g_strv_length(files) - (size_t)index) * sizeof *files);
    }
    if (!options->nodes)
        return !options->nodes_since || fail_usage(error, "--nodes-since requires --nodes");

    g_autoptr(InputStream) input = input_open(options->nodes, error);
    return input && (*conf = node_list_read(input, options->threads_per_core, error));
}

static bool load_jobs(IngestOptions *options, char **files, ExitStatus *status, GError **error)
{
    LoadRequest request = {
        .files = files,
        .cluster = options->cluster,
        .zone_name = options->zone,
        .columns = options->columns,
        .delimiter = options->delimiter,
        .profiled_job = options->job,
        .date_order = options->date_order,
        .observed_at = options->observed_at,
        .conf_since = options->nodes_since,
        .settings = { [SETTING_ARCH_FEATURES] = options->arch_features,
                      [SETTING_THREADS_PER_CORE] = options->threads_per_core },
    };
    if (!*files && !options->nodes)
        return run_live_ingest(options, request, status, error);

    g_autoptr(SlurmConf) conf = NULL;
    if (!read_inventory(options, &request, files, &conf, error))
        return false;
    request.conf = conf;
    if (conf && conf->cluster && options->cluster && !options->quiet &&
        !g_str_equal(conf->cluster, options->cluster))
        log_notice("%s says ClusterName=%s, but its nodes go to %s, as --cluster asks.", conf->path,
                   conf->cluster, options->cluster);

    g_autoptr(Session) session = session_open(&options->connection_options, ACCESS_CREATE, error);
    return session && load_summary_run_and_log(session, &request, options->quiet, status, error);
}

static void log_read_counts(const ReadCounts *counts)
{
    log_notice("Read %s from Prometheus: %s with new samples, %s without any.",
               format_plural(counts->read_count, "run").text,
               format_count((double)counts->stored_count).text,
               format_count((double)counts->empty_count).text);
    if (counts->unidentified_count)
        log_notice("Not read, for lack of JobIDRaw or NodeList: %s.",
                   format_plural(counts->unidentified_count, "run").text);
}

/* Does nothing unless a Prometheus URL is set. */
static bool load_samples(IngestOptions *options, bool is_logged, GError **error)
{
    g_autoptr(PrometheusConfig) config =
        prometheus_config_read(&options->prometheus, options->connection_options.config, error);

    if (!config || !config->url)
        return config != NULL;

    g_autoptr(Session) session = session_open(&options->connection_options, ACCESS_WRITE, error);
    ReadRequest request = { .mode = READ_RETAINED, .clusters = options->cluster };
    ReadCounts counts = {};
    if (!session || !session_commit(session, error))
        return false;
    if (is_backfill_requested(options))
        request.mode = options->again_since ? READ_AGAIN : READ_RETRY_EMPTY;
    if (request.mode == READ_AGAIN &&
        !time_parse_option("--again-since", options->again_since, session->zone,
                           g_get_real_time() / G_USEC_PER_SEC, &request.again_since, error))
        return false;

    const bool succeeded = prometheus_read_runs(session, config, &request, &counts, error);
    if (is_logged && (succeeded || counts.read_count))
        log_read_counts(&counts);
    return succeeded;
}

/* Jobs are committed first, so that no fault of Prometheus or its configuration delays them. */
static bool run_ingest(void *data, char **files, ExitStatus *status, GError **error)
{
    IngestOptions *options = data;
    const bool has_input = *files || options->nodes;
    const bool is_backfill = is_backfill_requested(options);
    const bool is_slurm_requested = options->slurm.source || options->slurm.command;

    if (!check_options(options, files, error))
        return false;
    text_convert_to_lowercase(options->cluster);
    if ((has_input || is_slurm_requested || !is_backfill) &&
        !load_jobs(options, files, status, error))
        return false;
    if (has_input && !*files && !is_backfill)
        return true;
    return load_samples(options,
                        !options->quiet &&
                            (has_input || is_backfill || options->verbose || isatty(STDERR_FILENO)),
                        error);
}

static const ParameterGroup groups[] = {
    { "Options", parameters, 0 },
    { "Live Slurm", slurm_parameters, offsetof(IngestOptions, slurm) },
    { "Prometheus", prometheus_parameters, offsetof(IngestOptions, prometheus) },
    { "Warehouse", connection_parameters, offsetof(IngestOptions, connection_options) },
    {},
};

const Command ingest_command = {
    .operands = "[FILE...]",
    .description =
        "With no FILE, catch up from slurmdbd: all history the first time, and then what is new.\n\n"
        "Else load the output of sacct: text with any columns in any order, JSON, or a spreadsheet's\n"
        "CSV; or nodes, sacctmgr's events or associations, or a job's profile. The format is detected\n"
        "from the content.\n"
        "It may be compressed with gzip, xz or zstd; - is standard input. Loading is a merge, so\n"
        "files may overlap, repeat and come in any order.\n\n"
        "Where Prometheus is configured, the usage of finished runs is then read from it. With\n"
        "--prometheus or --exporter and no FILE, only that is done, for all that its retention holds.",
    .notes =
        "This creates a dump with every column that is used:\n  " SACCT_RECOMMENDED_COMMAND "\n\n"
        "A slurm.conf applies from its modification time; the first one also covers all earlier\n"
        "time. To correct one, load it again with --nodes-since 1971-01-01.\n\n"
        "Exit status: 0 loaded, 1 failed, 2 usage error, 3 loaded, but with rejected rows or skipped jobs.",
    .groups = groups,
    COMMAND_OPTIONS(IngestOptions),
    .run = run_ingest,
};
