#include "cli/command_table.h"
#include "cli/format_options.h"
#include "cli/help.h"
#include "cli/load_summary.h"
#include "ingest/load/changes.h"
#include "ingest/load/clusters.h"
#include "ingest/load/totals.h"
#include "ingest/maintenance/listings.h"
#include "ingest/maintenance/maintenance.h"
#include "ingest/maintenance/rates.h"
#include "ingest/maintenance/upgrade/upgrade.h"
#include "ingest/source/dates.h"
#include "schema/connection/migrate.h"
#include "schema/connection/private_server.h"

typedef struct {
    ConnectionOptions connection;
    char *cluster, *date_order;
    bool retry, pseudonyms, is_confirmed;
    PeriodOptions period;
    PruneOptions prune;
    LoadListOptions loads;
    FormatOptions format;
    char **operands; /* the operands after the action name */
    ConfirmCallback *confirm;
    ExitStatus *status;
} DbOptions;

static bool ask_confirmation(GError **error)
{
    char answer[8] = "";

    fputs("Type yes to continue: ", stderr);
    return (fgets(answer, sizeof answer, stdin) && g_str_equal(g_strstrip(answer), "yes")) ||
           fail(error, "nothing was removed; --yes continues without confirmation");
}

/* Streams the rows of `sql` to `output`, and closes it. */
static bool write_rows(PGconn *conn, const SqlBuilder *sql, OutputWriter *output, GError **error)
{
    const bool succeeded = db_stream_rows(conn, sql, output_handle_row, output, error);

    output_close(output);
    return succeeded;
}

static bool print_listing(PGconn *conn, const WarehouseListing *listing, GError **error)
{
    g_autoptr(SqlBuilder) sql = sql_new();

    sql_append(sql, "%s", listing->query);
    return write_rows(
        conn, sql,
        output_new(stdout, FORMAT_TABLE, true, listing->columns, G_N_ELEMENTS(listing->columns)),
        error);
}

static void print_pruned_dates(const Session *session, const PruningTimes *pruning)
{
    if (!is_known(pruning->steps_pruned_time))
        return;

    g_autofree char *cluster = text_escape_for_terminal(pruning->cluster);
    printf("Pruned     steps before %s",
           format_day(day_from_time(session->zone, pruning->steps_pruned_time)).text);
    if (is_known(pruning->pruned_time))
        printf(", jobs before %s",
               format_day(day_from_time(session->zone, pruning->pruned_time)).text);
    printf(", in cluster %s\n", cluster);
}

/* Does not start a private server that is stopped. */
static bool run_status(DbOptions *options, GError **error)
{
    if (!connection_options_resolve(&options->connection, error))
        return false;

    const char *data_dir = options->connection.data_dir;
    const bool is_stopped = data_dir && private_server_is_stopped(data_dir);
    g_autoptr(Session) session =
        is_stopped ? NULL : session_open(&options->connection, ACCESS_READ, error);
    if (!is_stopped && !session)
        return false;

    g_autofree char *location =
        text_escape_for_terminal(session ? session->display_name : data_dir);
    printf("Warehouse  %s\n", location);
    if (is_stopped) {
        puts("Server     stopped; any command that reads or loads starts it");
        return true;
    }

    const int64_t size_bytes = listing_query_size_bytes(session->conn, error);
    if (!is_known(size_bytes))
        return false;
    printf("Server     running, PostgreSQL %d\nFormat     %d\nTime zone  %s\nSize       %s\n",
           PQserverVersion(session->conn) / 10000, schema_get_version(), session->zone_name,
           format_bytes((double)size_bytes).text);
    for (size_t i = 0; i < session->prunings->len; i++)
        print_pruned_dates(session, &g_array_index(session->prunings, PruningTimes, i));
    putchar('\n');
    return print_listing(session->conn, &cluster_listing, error);
}

static bool run_stop(DbOptions *options, GError **error)
{
    ConnectionOptions *connection = &options->connection;
    bool was_running = false;

    if (!connection_options_resolve(connection, error))
        return false;
    if (connection->conninfo)
        return fail(error, "the warehouse is on a site's server; db stop stops only a private one");
    if (private_server_exists(connection->data_dir) &&
        !private_server_stop(connection->data_dir, &was_running, error))
        return false;
    log_notice(was_running ? "Stopped the PostgreSQL in %s." : "No PostgreSQL is running in %s.",
               connection->data_dir);
    return true;
}

/* Prints the settings of `cluster` (NULL for all), or the defaults if no cluster is stored. */
static bool print_settings(const Session *session, const char *cluster, GError **error)
{
    static const OutputColumn columns[] = { { .heading = "Cluster" },
                                            { .heading = "Setting" },
                                            { .heading = "Value" } };
    g_auto(GStrv) clusters = clusters_read_names(session, error);

    if (!clusters)
        return false;

    OutputWriter *output = output_new(stdout, FORMAT_TABLE, true, columns, G_N_ELEMENTS(columns));
    for (unsigned i = 0; !*error && i < MAX(g_strv_length(clusters), 1); i++) {
        if (cluster && !g_str_equal(cluster, clusters[i]))
            continue;

        g_autoptr(PGresult) values = settings_read_for_cluster(session, clusters[i], error);
        for (int id = 0; values && id < SETTING_COUNT; id++)
            output_write_row(output, (const char *[]){ clusters[i], settings[id].name,
                                                       db_get_text(values, 0, id) });
    }
    output_close(output);
    return !*error;
}

static bool run_set(DbOptions *options, GError **error)
{
    const bool is_change = *options->operands;
    LoadRequest request = { .cluster = options->cluster };
    ExitStatus ignored_status;

    if (is_change && !settings_parse_change(options->operands, &request, error))
        return false;
    for (SettingId id = SETTING_CPU_HOUR_PRICE; id <= SETTING_GPU_HOUR_PRICE; id++)
        if (request.settings[id])
            return rates_set_price(&options->connection, id, options->cluster, request.settings[id],
                                   error);

    g_autoptr(Session) session =
        session_open(&options->connection, is_change ? ACCESS_WRITE : ACCESS_READ, error);
    return session && clusters_require(session, options->cluster, error) &&
           (is_change ? load_summary_run_and_log(session, &request, false, &ignored_status, error)
                      : print_settings(session, options->cluster, error));
}

static bool run_resum(DbOptions *options, GError **error)
{
    g_autoptr(Session) session = session_open(&options->connection, ACCESS_WRITE, error);

    return session && changes_delete_dangling_rows(session->conn, error) &&
           totals_rebuild(session, error) && session_commit(session, error);
}

/* Replays the rejected rows with --retry, and otherwise the whole archive. */
static bool run_replay(DbOptions *options, GError **error)
{
    const LoadRequest request = { .replay = options->retry ? REPLAY_REJECTS : REPLAY_ALL,
                                  .date_order = options->date_order };

    if (!date_order_check(options->date_order, error))
        return false;

    g_autoptr(Session) session = session_open(&options->connection, ACCESS_WRITE, error);
    return session && load_summary_run_and_log(session, &request, false, options->status, error);
}

static bool run_rejects(DbOptions *options, GError **error)
{
    if (options->retry)
        return run_replay(options, error);

    g_autoptr(Session) session = session_open(&options->connection, ACCESS_READ, error);
    return session && print_listing(session->conn, &reject_listing, error);
}

static bool run_loads(DbOptions *options, GError **error)
{
    g_autoptr(GArray) columns = g_array_new(false, false, sizeof(OutputColumn));
    g_autoptr(SqlBuilder) sql = sql_new();
    OutputFormat format;

    if (!format_resolve(&options->format, &format, error) ||
        !listing_build_loads_query(&options->loads, options->cluster, sql, columns, error))
        return false;

    g_autoptr(Session) session = session_open(&options->connection, ACCESS_READ, error);
    return session && write_rows(session->conn, sql,
                                 output_new(stdout, format, !options->format.no_header,
                                            (const OutputColumn *)columns->data, columns->len),
                                 error);
}

static bool run_export(DbOptions *options, GError **error)
{
    g_autoptr(Session) session = session_open(&options->connection, ACCESS_READ, error);
    ExportRequest request = { .cluster = options->cluster, .pseudonyms = options->pseudonyms };
    int64_t count;

    if (!session || !clusters_require(session, options->cluster, error) ||
        (options->pseudonyms &&
         !session_check_unrestricted(session, "pseudonym", "export with --pseudonyms", error)) ||
        !period_resolve(&options->period, true, session->zone, g_get_real_time() / G_USEC_PER_SEC,
                        &request.period, error) ||
        !export_jobs(session, &request, stdout, &count, error))
        return false;
    log_notice("Exported %s.", format_plural(count, "job record").text);
    return true;
}

static bool print_grants(DbOptions *options, GError **error)
{
    g_autoptr(Session) session = session_open(&options->connection, ACCESS_READ_OWN, error);

    return session && print_listing(session->conn, &grant_listing, error);
}

static bool run_grant(DbOptions *options, GError **error)
{
    return (!*options->operands || grant_add(&options->connection, options->operands, error)) &&
           print_grants(options, error);
}

static bool run_revoke(DbOptions *options, GError **error)
{
    return grant_revoke(&options->connection, options->operands, error) &&
           print_grants(options, error);
}

static bool run_backup(DbOptions *options, GError **error)
{
    return backup_write(&options->connection, options->operands[0], error);
}

static bool run_restore(DbOptions *options, GError **error)
{
    return backup_restore(&options->connection, options->operands[0], error);
}

static bool run_prune(DbOptions *options, GError **error)
{
    options->prune.cluster = options->cluster;
    return prune_history(&options->connection, &options->prune, options->confirm, error);
}

static bool run_rename_cluster(DbOptions *options, GError **error)
{
    return clusters_rename(&options->connection, options->operands[0], options->operands[1], error);
}

static bool run_drop_cluster(DbOptions *options, GError **error)
{
    return clusters_drop(&options->connection, options->operands[0], options->confirm, error);
}

static bool run_unload(DbOptions *options, GError **error)
{
    return unload_run(&options->connection, options->operands[0], options->confirm, error);
}

static bool run_upgrade(DbOptions *options, GError **error)
{
    return upgrade_warehouse(&options->connection, error);
}

/* clang-format off */
static const Parameter parameters[] = {
    TEXT_PARAMETER(DbOptions, cluster, "cluster", 'M', "NAME", "With set, export, loads or prune: for this cluster only"),
    FLAG_PARAMETER(DbOptions, retry, "retry", 0, "With rejects: read those rows again"),
    TEXT_PARAMETER(DbOptions, date_order, "date-order", 0, "dmy|mdy", "With rebuild or --retry: the order in dates such as 02/03/2026"),
    FLAG_PARAMETER(DbOptions, pseudonyms, "pseudonyms", 0, "With export: replace the names of users, accounts and jobs"),
    TEXT_PARAMETER(DbOptions, prune.before, "before", 0, "YYYY-MM", "With prune: what ended before this month"),
    INTEGER_PARAMETER(DbOptions, prune.keep_months, "keep-months", 0, "N", "With prune: all but this month and N months before it"),
    FLAG_PARAMETER(DbOptions, prune.steps_only, "steps", 0, "With prune: only the steps, not their jobs"),
    FLAG_PARAMETER(DbOptions, is_confirmed, "yes", 0, "With prune, unload or drop-cluster: do not ask"),
    {},
};
static const Parameter loads_parameters[] = {
    TEXT_PARAMETER(LoadListOptions, columns, "format", 'o', "LIST", "These columns of eff.loads"),
    TEXT_PARAMETER(LoadListOptions, sort, "sort", 0, "LIST", "By these columns; -NAME for descending"),
    {},
};
/* clang-format on */

static const ParameterGroup groups[] = {
    { "Options", parameters, 0 },
    { "The period of an export", period_parameters, offsetof(DbOptions, period) },
    { "The output of loads", loads_parameters, offsetof(DbOptions, loads) },
    { NULL, format_parameters, offsetof(DbOptions, format) },
    { "Warehouse", connection_parameters, offsetof(DbOptions, connection) },
    {},
};

typedef struct {
    const char *name, *operands;
    unsigned min_operands, max_operands;
    const char *options; /* the accepted option names, each surrounded by spaces */
    bool (*run)(DbOptions *options, GError **error);
    const char *description;
} DbAction;

/* clang-format off */
static const DbAction actions[] = {
    { "status", "", 0, 0, "", run_status, "Show its location, the state of its server, and its contents" },
    { "stop", "", 0, 0, "", run_stop, "Stop the private PostgreSQL; the next command starts it again" },
    { "set", "[NAME VALUE]", 0, 2, " cluster ", run_set, "Show the settings, or change one" },
    { "grant", "[WHO]", 0, 3, "", run_grant, "Show the grants, or add one. WHO is users (each their own jobs), user ROLES, analyst ROLES (all jobs), coordinator ROLES ACCOUNTS or portal ROLES (for serve --socket)" },
    { "revoke", "WHO", 0, 3, "", run_revoke, "Remove a grant" },
    { "loads", "", 0, 0, " cluster format sort csv json parsable2 noheader ", run_loads, "List what was loaded, and when" },
    { "unload", "LOAD_ID", 1, 1, " yes ", run_unload, "Undo a load" },
    { "drop-cluster", "NAME", 1, 1, " yes ", run_drop_cluster, "Remove a cluster with all its jobs, totals and nodes" },
    { "upgrade", "", 0, 0, "", run_upgrade, "Upgrade it for this release now, and not at the next command" },
    { "rejects", "", 0, 0, " retry date-order ", run_rejects, "List the rejected rows" },
    { "rebuild", "", 0, 0, " date-order ", run_replay, "Derive the jobs and nodes again from the archive" },
    { "export", "", 0, 0, " cluster pseudonyms since until month all ", run_export, "Print jobs, by default all, in a format that ingest reads" },
    { "backup", "FILE", 1, 1, "", run_backup, "Write the whole warehouse to a file, or with - to a pipe" },
    { "restore", "FILE", 1, 1, "", run_restore, "Create a warehouse from a backup" },
    { "prune", "", 0, 0, " cluster before keep-months steps yes ", run_prune, "Remove old jobs or steps, and keep their totals" },
    { "resum", "", 0, 0, "", run_resum, "Recompute the totals, after jobs were deleted with SQL" },
    { "rename-cluster", "OLD NEW", 2, 2, "", run_rename_cluster, "Rename a cluster, such as \"" DEFAULT_CLUSTER "\"" },
    {},
};
/* clang-format on */

/* Rejects options that `action` would ignore: `backup --cluster` must not seem to filter. */
static bool check_options(const DbOptions *options, const DbAction *action, GError **error)
{
    for (const ParameterGroup *group = groups; group->parameters != connection_parameters;
         group++) {
        for (const Parameter *parameter = group->parameters; parameter->name; parameter++) {
            g_autofree char *padded_name = g_strdup_printf(" %s ", parameter->name);

            if (!strstr(action->options, padded_name) &&
                parameter_is_changed(group, parameter, options, db_command.default_options))
                return fail_usage(error, "db %s does not take --%s", action->name, parameter->name);
        }
    }
    return true;
}

static bool run_db(void *data, char **operands, ExitStatus *status, GError **error)
{
    DbOptions *options = data;
    const unsigned count = g_strv_length(operands);
    g_autoptr(GString) names = g_string_new(NULL);

    options->status = status;
    options->confirm = options->is_confirmed ? NULL : ask_confirmation;
    options->operands = operands + 1;
    text_convert_to_lowercase(options->cluster);
    for (const DbAction *action = actions; action->name; action++) {
        if (count > action->min_operands && count <= action->max_operands + 1 &&
            g_str_equal(operands[0], action->name))
            return check_options(options, action, error) && action->run(options, error);
        g_string_append_printf(names, " %s", action->name);
    }
    return fail_usage(
        error, "db takes one of these, with the operands that `sreport-eff db --help` gives:%s",
        names->str);
}

static void add_help_lists(CommandHelp *help)
{
    help_start_list(help, HELP_SUBCOMMANDS, "Actions");
    for (const DbAction *action = actions; action->name; action++) {
        g_autofree char *term = g_strjoin(" ", action->name, action->operands, NULL);

        help_add_entry(help, term, action->description);
    }
    help_start_list(
        help, HELP_TERMS,
        "Settings other than prices apply to history at once, and \"\" restores the default");
    for (const SettingDefinition *setting = settings; setting < settings + SETTING_COUNT;
         setting++) {
        g_autofree char *description =
            g_strdup_printf("%s It takes %s%s%s.", setting->help, setting->value_help,
                            setting->default_value ? "; the default is " : "",
                            setting->default_value ? setting->default_value : "");

        help_add_entry(help, setting->name, description);
    }
}

const Command db_command = {
    .operands = "ACTION",
    .description = "Maintain the warehouse.",
    .add_help_lists = add_help_lists,
    .groups = groups,
    COMMAND_OPTIONS(DbOptions, .prune.keep_months = -1),
    .run = run_db,
};
