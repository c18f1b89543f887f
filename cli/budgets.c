#include "query/budgets/budgets.h"

#include "cli/command_table.h"
#include "cli/help.h"
#include "cli/query_options.h"
#include "ingest/budgets/csv_import.h"
#include "ingest/budgets/slurm_import.h"
#include "reports/content/budgets_page.h"
#include "schema/budget_columns.h"

typedef struct {
    QueryOptions query;
    char *date_order, *slurm_command;
    bool is_from_slurm;
} BudgetsOptions;

/* clang-format off */
static const Parameter import_parameters[] = {
    TEXT_PARAMETER(BudgetsOptions, date_order, "date-order", 0, "dmy|mdy", "The order in dates such as 02/03/2026, if the file does not show it"),
    FLAG_PARAMETER(BudgetsOptions, is_from_slurm, "from-slurm", 0, "Import each account's GrpTRESMins from sacctmgr, or from its output in FILE"),
    TEXT_PARAMETER(BudgetsOptions, slurm_command, "slurm-command", 0, "COMMAND", "Prefix for Slurm's commands, such as \"ssh login1\""),
    {},
};
/* clang-format on */

static const ParameterGroup groups[] = {
    { "Filters (each LIST is a comma list)", budget_filter_parameters,
      offsetof(QueryOptions, spec) },
    PERIOD_GROUP("all budgets, with today's balances"),
    { "Output", budget_output_parameters, offsetof(QueryOptions, spec) },
    FORMAT_GROUP(NULL),
    { "Import", import_parameters, 0 },
    WAREHOUSE_GROUP,
    {},
};

#define LISTING_OPTIONS "account,department,cluster,format,sort,top,csv,json,parsable2,noheader"

/* Rejects an option that is not in the comma list `allowed`, since `action` would ignore it. */
static bool check_options(const BudgetsOptions *options, const char *action, const char *allowed,
                          bool takes_period, GError **error)
{
    for (const ParameterGroup *group = groups; group->parameters != connection_parameters;
         group++) {
        if (takes_period && group->parameters == period_parameters)
            continue;
        for (const Parameter *parameter = group->parameters; parameter->name; parameter++)
            if (!comma_list_contains(allowed, span_from_string(parameter->name)) &&
                parameter_is_changed(group, parameter, options, budgets_command.default_options))
                return fail_usage(error, "`%s` does not take --%s", action, parameter->name);
    }
    return true;
}

static void print_empty_notice(const QuerySpec *spec)
{
    log_notice("No budgets match.%s", spec->session->access_scope.user
                                          ? ""
                                          : " `sreport-eff budgets import FILE` adds them.");
}

static bool print_table(const QueryOptions *query, BudgetListing listing, GError **error)
{
    g_autoptr(ResultTable) table = budgets_fetch(&query->spec, listing, query->format, error);

    if (!table)
        return false;
    query_options_print_warnings(table->warnings);
    if (table->row_count || query->format != FORMAT_TABLE)
        result_table_write(table, stdout, query->format, !query->format_options.no_header,
                           table->row_count);
    if (!table->row_count)
        print_empty_notice(&query->spec);
    return true;
}

static bool print_page(const QuerySpec *spec, GError **error)
{
    g_autoptr(Document) document = budgets_page_compose(spec, error);

    if (document && !document->blocks->len) {
        print_empty_notice(spec);
        return true;
    }
    return query_options_print_page(spec, g_steal_pointer(&document));
}

static bool run_listing(QueryOptions *query, BudgetListing listing, GError **error)
{
    QuerySpec *spec = &query->spec;

    if (!query_options_check(query, NULL, error))
        return false;
    if (g_strcmp0(spec->columns, "help") == 0) {
        g_autoptr(Projection) projection = budgets_new_projection(listing);

        help_print_columns(projection);
        return true;
    }
    budgets_set_default_period(spec);
    spec->connection_options = &query->connection_options;

    /* query_options_open() would print a scope warning about jobs. */
    Session *session = session_open(&query->connection_options, ACCESS_READ_OWN, error);
    if (!session || !query_spec_bind(spec, session, error))
        return false;
    return listing == BUDGET_LISTING_BALANCES && !query_options_is_table_requested(query)
               ? print_page(spec, error)
               : print_table(query, listing, error);
}

static bool commit_import(Session *session, const BudgetImportCounts *counts, GError **error)
{
    if (!session_commit_edit(session, error))
        return false;
    log_notice("Added %s and %s; %d already stored.",
               format_plural(counts->budget_count, "budget").text,
               format_plural(counts->change_count, "change").text, counts->unchanged_count);
    return true;
}

static bool import_csv(BudgetsOptions *options, const char *path, GError **error)
{
    g_autoptr(Session) session =
        check_options(options, "budgets import FILE", "date-order", false, error)
            ? session_open(&options->query.connection_options, ACCESS_EDIT, error)
            : NULL;
    BudgetImportCounts counts = {};

    return session && budgets_import_csv(session, path, options->date_order, &counts, error) &&
           commit_import(session, &counts, error);
}

static bool fetch_slurm_budgets(const BudgetsOptions *options, SlurmBudgets *budgets,
                                GError **error)
{
    char **clusters = options->query.spec.filters.lists[FILTER_CLUSTER];
    g_autofree char *cluster_list = clusters ? g_strjoinv(",", clusters) : NULL;
    const SlurmOptions slurm_options = { .command = options->slurm_command,
                                         .clusters = cluster_list };
    g_autoptr(Slurm) slurm =
        slurm_open(&slurm_options, options->query.connection_options.config, error);

    return slurm && slurm_budgets_fetch(slurm, budgets, error);
}

/* `path` is NULL to run sacctmgr. */
static bool import_slurm_limits(BudgetsOptions *options, const char *path, GError **error)
{
    g_auto(SlurmBudgets) budgets = {};
    BudgetImportCounts counts = {};

    if (!check_options(options, path ? "budgets import FILE" : "budgets import --from-slurm",
                       path ? "from-slurm" : "from-slurm,slurm-command,cluster", true, error) ||
        !(path ? slurm_budgets_read_file(path, &budgets, error)
               : fetch_slurm_budgets(options, &budgets, error)))
        return false;

    g_autoptr(Session) session =
        session_open(&options->query.connection_options, ACCESS_EDIT, error);
    return session &&
           slurm_budgets_store(session, &budgets, &options->query.spec.period_options, &counts,
                               error) &&
           commit_import(session, &counts, error);
}

static bool remove_entries(BudgetsOptions *options, char **entry_ids, GError **error)
{
    g_autoptr(Session) session =
        check_options(options, "budgets remove", NULL, false, error)
            ? session_open(&options->query.connection_options, ACCESS_EDIT, error)
            : NULL;
    g_autoptr(GString) descriptions = g_string_new(NULL);

    if (!session || !budget_entries_remove(session, entry_ids, descriptions, error) ||
        !session_commit_edit(session, error))
        return false;
    log_notice("%s", descriptions->str);
    return true;
}

static bool run_budgets(void *data, char **operands, ExitStatus *, GError **error)
{
    BudgetsOptions *options = data;
    const unsigned count = g_strv_length(operands);

    if (!count || (count == 1 && g_str_equal(operands[0], "entries")))
        return check_options(options, "budgets", LISTING_OPTIONS, true, error) &&
               run_listing(&options->query,
                           count ? BUDGET_LISTING_ENTRIES : BUDGET_LISTING_BALANCES, error);
    if (g_str_equal(operands[0], "remove") && count > 1)
        return remove_entries(options, operands + 1, error);
    if (g_str_equal(operands[0], "import") && count <= 2 && (operands[1] || options->is_from_slurm))
        return options->is_from_slurm || slurm_budgets_is_file(operands[1])
                   ? import_slurm_limits(options, operands[1], error)
                   : import_csv(options, operands[1], error);

    g_autofree char *action = g_strjoinv(" ", operands);
    return fail_usage(error,
                      "\"%s\" is not an action of budgets; expected `entries`, `import FILE`, "
                      "`import --from-slurm` or `remove ENTRY_ID...`",
                      action);
}

static void add_help_lists(CommandHelp *help)
{
    g_autoptr(GPtrArray) columns = columns_list_for_budgets_with_advice();

    help_start_list(help, HELP_SUBCOMMANDS, "Actions");
    help_add_entry(help, "entries", "List the grants, top-ups, refunds and corrections");
    help_add_entry(help, "import [FILE]",
                   "Add the entries of a CSV file with the columns account, cluster, unit, amount, "
                   "valid_from, valid_until and note, or the limits in Slurm");
    help_add_entry(help, "remove ENTRY_ID...", "Delete entries that were imported by mistake");
    help_add_columns(help, NULL, columns);
}

const Command budgets_command = {
    .operands = "[ACTION]",
    .description =
        "The amount of each budget, what is used, committed by running jobs and remaining, the day\n"
        "on which it runs out at the recent rate, and the days that following the advice would add.\n"
        "A period selects the budgets that overlap it, with their balances at its end.",
    .notes =
        "A budget covers its account and those below it, from valid_from up to, but not\n"
        "including, valid_until. A row with the same account, cluster and unit, and the same or\n"
        "no valid_until, is a top-up. With --from-slurm, a period is that of the budgets.",
    .add_help_lists = add_help_lists,
    .groups = groups,
    COMMAND_OPTIONS(BudgetsOptions),
    .clear_options = query_options_clear,
    .run = run_budgets,
};
