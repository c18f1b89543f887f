/* The default command: sreport-eff without a subcommand. */
#include "cli/command_table.h"
#include "cli/help.h"
#include "cli/query_options.h"
#include "query/query.h"
#include "query/spec/dimensions.h"
#include "reports/content/overview.h"

static void add_help_lists(CommandHelp *help)
{
    g_autoptr(GPtrArray) columns =
        columns_add_all(columns_add_all(g_ptr_array_new(), &job_total_columns), &cost_columns);

    help_start_list(help, HELP_SUBCOMMANDS, "Commands, each with its own --help");
#define ADD_SUBCOMMAND(name, operands, purpose) help_add_entry(help, #name " " operands, purpose);
    COMMAND_TABLE(ADD_SUBCOMMAND, ADD_SUBCOMMAND, ADD_SUBCOMMAND, ADD_SUBCOMMAND)
    help_start_list(help, HELP_DIMENSIONS, "Dimensions");
    for (const Dimension *dimension = dimension_table; dimension->name; dimension++)
        help_add_entry(help, dimension->name, NULL);
    help_add_columns(help, NULL, columns);
}

static bool run_summary(void *data, char **operands, ExitStatus *, GError **error)
{
    QueryOptions *options = data;
    QuerySpec *spec = &options->spec;

    if (*operands)
        return fail_usage(error, "unknown command \"%s\"; see `sreport-eff --help`", *operands);
    if (!query_options_check(options, NULL, error))
        return false;

    char *const *users = spec->filters.lists[FILTER_USER];
    if (spec->steps || query_options_is_table_requested(options) || (users && users[1]))
        query_set_default_dimensions(spec);
    if (spec->by)
        return query_options_print_table(options, NULL, error);
    spec->connection_options = &options->connection_options;
    /* Binding `spec` to the session may set FILTER_USER, so open the session first. */
    return query_options_open(options, error) &&
           query_options_print_page(spec, spec->filters.lists[FILTER_USER]
                                              ? overview_compose_user(spec, error)
                                              : overview_compose_site(spec, error));
}

const Command summary_command = {
    .operands = "[COMMAND]",
    .description =
        "What a Slurm cluster allocated, what was used, and by whom.\n"
        "\n"
        "  sreport-eff                      Partitions, architectures and the users who waste most\n"
        "  sreport-eff --user NAME          One user's totals and worst jobs\n"
        "  sreport-eff --by DIMENSION,...   Totals by anything; for example\n"
        "                                   sreport-eff --month last --by partition,arch --csv",
    .notes =
        "CPU hours = used + SMT + wasted + unmeasured. SMT hours are the idle second threads of busy\n"
        "cores, and not waste. An efficiency such as 5-100% is the first figure if the unmeasured hours\n"
        "were idle, and the second on the measured ones. A dash is unknown.",
    .add_help_lists = add_help_lists,
    QUERY_COMMAND_OPTIONS,
    .run = run_summary,
};
