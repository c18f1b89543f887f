#include "cli/command_table.h"
#include "cli/help.h"
#include "cli/query_options.h"

#include "base/config.h"
#include "base/money.h"
#include "query/billing/statement.h"
#include "query/billing/statement_close.h"
#include "query/billing/statement_column_help.h"
#include "query/billing/statement_periods.h"
#include "reports/content/statement_page.h"
#include "reports/statement_export.h"

typedef struct {
    QueryOptions query;
    ReportDestination destination;
    char *each;
} StatementOptions;

static const Parameter file_parameters[] = {
    TEXT_PARAMETER(StatementOptions, each, "each", 0, "WHO",
                   "A separate statement for each account or department"),
    {},
};

static const ParameterGroup groups[] = {
    { "Filters (each LIST is a comma list)", statement_filter_parameters,
      offsetof(QueryOptions, spec) },
    PERIOD_GROUP("the last month"),
    { "Output", statement_output_parameters, offsetof(QueryOptions, spec) },
    FORMAT_GROUP(NULL),
    { "Files", destination_parameters, offsetof(StatementOptions, destination) },
    { NULL, file_parameters, 0 },
    WAREHOUSE_GROUP,
    {},
};

/* Fails for a given option, unless it selects the warehouse or is in the comma list `allowed` or in
 * `allowed_table`. `context` is the subject of the message. */
static bool check_options(const StatementOptions *options, const char *context, const char *allowed,
                          const Parameter *allowed_table, GError **error)
{
    for (const ParameterGroup *group = groups; group->parameters != connection_parameters; group++)
        for (const Parameter *parameter = group->parameters; parameter->name; parameter++)
            if (group->parameters != allowed_table &&
                !comma_list_contains(allowed, span_from_string(parameter->name)) &&
                parameter_is_changed(group, parameter, options, statement_command.default_options))
                return fail_usage(error, "%s does not take --%s", context, parameter->name);
    return true;
}

static void print_table(const QueryOptions *query, const ResultTable *table)
{
    const bool with_header = !query->format_options.no_header;

    query_options_print_warnings(table->warnings);
    if (!table->row_count && query->format == FORMAT_TABLE)
        return;

    OutputWriter *output =
        output_new(stdout, query->format, with_header, (const OutputColumn *)table->columns->data,
                   (size_t)table->visible_column_count);
    for (int row = 0; row < table->row_count; row++)
        output_write_row(output, result_table_get_row(table, row));
    if (table->total && table->row_count > 1 && with_header && query->format == FORMAT_TABLE)
        output_write_total(output, "Total", table->total);
    output_close(output);
}

static bool print_closed_periods(StatementOptions *options, GError **error)
{
    QueryOptions *query = &options->query;
    g_autoptr(Session) session =
        check_options(options, "statement periods", "format,sort", format_parameters, error)
            ? session_open(&query->connection_options, ACCESS_READ_OWN, error)
            : NULL;
    g_autoptr(ResultTable) periods =
        session ? statement_periods_fetch(session, query->spec.columns, query->spec.sort, error)
                : NULL;

    if (!periods)
        return false;
    print_table(query, periods);
    if (!periods->row_count)
        log_notice("No period is closed.");
    return true;
}

/* `totals` is a row of statement_close_period(). */
static void log_closed_totals(ResultRow totals)
{
    const char *amount = result_row_get_text(totals, "amount");
    const char *currency = result_row_get_text(totals, "currency");

    log_notice(
        "  %s, including %s: %s%s%s",
        format_plural((int64_t)result_row_get_number(totals, "line_count"), "line").text,
        format_plural((int64_t)result_row_get_number(totals, "adjustment_count"), "adjustment")
            .text,
        amount ? format_money(amount).text : "no amount", currency ? " " : "", currency ?: "");
}

static bool close_period(StatementOptions *options, GError **error)
{
    QuerySpec *spec = &options->query.spec;
    bool was_closed;

    if (!check_options(options, "statement close is for all accounts, and", NULL, period_parameters,
                       error))
        return false;
    if (!period_options_have_bounds(&spec->period_options))
        return fail_usage(error, "statement close needs a period, such as --month last");

    /* query_options_clear() closes the session. */
    Session *session =
        session_open(&options->query.connection_options, ACCESS_EDIT_READING_JOBS, error);
    g_autoptr(ResultTable) totals = session && query_spec_bind(spec, session, error)
                                        ? statement_close_period(spec, &was_closed, error)
                                        : NULL;
    if (!totals)
        return false;

    g_autofree char *period = period_describe(spec->period, session->zone);
    log_notice(was_closed ? "%s is already closed; nothing was changed." : "Closed %s.", period);
    for (ResultRow row = { totals, 0 }; row.index < totals->row_count; row.index++)
        log_closed_totals(row);
    query_options_print_warnings(totals->warnings);
    return true;
}

static bool write_files(StatementOptions *options, GError **error)
{
    QueryOptions *query = &options->query;
    ReportDestination *destination = &options->destination;
    g_autoptr(GKeyFile) config = config_read(query->connection_options.config, error);

    if (!config || !destination_resolve(destination, config, 0, error))
        return false;
    if (query->spec.by || query_options_is_table_requested(query))
        return fail_usage(
            error, "--out %s cannot be combined with --by, -o, --sort, --csv, --json, -P or -n",
            destination->path);
    if (options->each && !g_str_equal(options->each, "account") &&
        !g_str_equal(options->each, "department"))
        return fail_usage(error, "--each \"%s\" is not one of: account department", options->each);
    if (options->each && destination->is_file)
        return fail_usage(error, "--each needs a directory, not --out %s", destination->path);
    return query_options_open(query, error) &&
           statement_export(&query->spec, destination, options->each, error);
}

static bool print_statement(StatementOptions *options, GError **error)
{
    QueryOptions *query = &options->query;

    if (options->each || options->destination.format_names || options->destination.paper_name)
        return fail_usage(error, "--each, --as and --paper need --out");
    if (!query_options_open(query, error))
        return false;
    if (!query->spec.by && !query_options_is_table_requested(query))
        return query_options_print_page(&query->spec, statement_page_fetch(&query->spec, error));

    g_autoptr(ResultTable) table =
        statement_fetch_listing(&query->spec, query->format, INT_MAX, error);
    if (!table)
        return false;
    print_table(query, table);
    if (!table->row_count)
        log_notice("There are no charges in the period.");
    return true;
}

static bool print_column_help(const QuerySpec *spec, bool is_for_periods, GError **error)
{
    g_autoptr(ResultTable) listing = is_for_periods ? statement_periods_new_table()
                                                    : statement_new_listing_table(spec->by, error);
    g_autoptr(GPtrArray) columns = g_ptr_array_new();

    if (!listing)
        return false;
    for (int i = 0; i < listing->visible_column_count; i++)
        g_ptr_array_add(
            columns, (void *)statement_find_column_help(result_table_get_column(listing, i)->name));
    help_print_columns(&(Projection){ .available = columns });
    return true;
}

static bool run_statement(void *data, char **operands, ExitStatus *, GError **error)
{
    StatementOptions *options = data;

    if (!query_options_check(&options->query, NULL, error))
        return false;
    if (g_strcmp0(options->query.spec.columns, "help") == 0 &&
        (!*operands || g_str_equal(*operands, "periods")))
        return print_column_help(&options->query.spec, *operands != NULL, error);
    if (!*operands) {
        statement_set_default_period(&options->query.spec);
        return options->destination.path ? write_files(options, error)
                                         : print_statement(options, error);
    }

    const bool is_close = g_str_equal(*operands, "close");
    const bool is_action = is_close || g_str_equal(*operands, "periods");
    if (!is_action || operands[1])
        return fail_usage(error,
                          "unexpected operand \"%s\"; the actions are close and periods, and "
                          "options such as --account and --month select a statement",
                          operands[is_action]);
    return is_close ? close_period(options, error) : print_closed_periods(options, error);
}

static void add_help_lists(CommandHelp *help)
{
    help_start_list(help, HELP_SUBCOMMANDS, "Actions");
    help_add_entry(help, "close",
                   "Freeze the period for all accounts. This cannot be undone: a later difference "
                   "becomes an adjustment in the next open period");
    help_add_entry(help, "periods", "List the closed periods");
}

const Command statement_command = {
    .operands = "[close | periods]",
    .description = "Show what accounts are charged for a period: a line for each user and rate.\n"
                   "\n"
                   "  sreport-eff statement --month last --account physics\n"
                   "  sreport-eff statement --month last --account physics --by job --csv\n"
                   "  sreport-eff statement close --month last\n"
                   "  sreport-eff statement --month last --each account --out DIR",
    .add_help_lists = add_help_lists,
    .groups = groups,
    COMMAND_OPTIONS(StatementOptions, .destination.print_path = puts),
    .clear_options = query_options_clear,
    .run = run_statement,
};
