#include "cli/command_table.h"
#include "cli/format_options.h"
#include "cli/help.h"

#include "ingest/maintenance/rates.h"
#include "query/billing/rates.h"

typedef struct {
    ConnectionOptions connection_options;
    FormatOptions format_options;
    QuerySpec spec;
    RateImportOptions import;
} RatesOptions;

/* clang-format off */
static const Parameter import_parameters[] = {
    FLAG_PARAMETER(RateImportOptions, replaces_all, "replace", 0, "Replace all stored rates with those of the file"),
    TEXT_PARAMETER(RateImportOptions, date_order, "date-order", 0, "dmy|mdy", "The order in dates such as 02/03/2026"),
    {},
};
/* clang-format on */

static const ParameterGroup groups[] = {
    { "Output", rates_output_parameters, offsetof(RatesOptions, spec) },
    { NULL, format_parameters, offsetof(RatesOptions, format_options) },
    { "Import", import_parameters, offsetof(RatesOptions, import) },
    { "Warehouse", connection_parameters, offsetof(RatesOptions, connection_options) },
    {},
};

static bool print_rates(RatesOptions *options, GError **error)
{
    OutputFormat format;

    if (options->import.replaces_all || options->import.date_order)
        return fail_usage(error, "--replace and --date-order need `rates import FILE`");
    if (g_strcmp0(options->spec.columns, "help") == 0) {
        g_autoptr(GPtrArray) columns = columns_add_all(g_ptr_array_new(), &rate_columns);

        help_print_columns(&(Projection){ .available = columns });
        return true;
    }
    if (!format_resolve(&options->format_options, &format, error))
        return false;

    g_autoptr(Session) session = session_open(&options->connection_options, ACCESS_READ_OWN, error);
    g_autoptr(ResultTable) rates =
        session ? rates_fetch(session, options->spec.columns, options->spec.sort, error) : NULL;
    if (!rates)
        return false;
    if (rates->row_count || format != FORMAT_TABLE)
        result_table_write(rates, stdout, format, !options->format_options.no_header,
                           rates->row_count);
    if (!rates->row_count)
        log_notice("There are no rates; `sreport-eff rates import FILE` adds them.");
    return true;
}

static bool run_rates(void *data, char **operands, ExitStatus *, GError **error)
{
    RatesOptions *options = data;

    if (!*operands)
        return print_rates(options, error);
    if (!g_str_equal(operands[0], "import"))
        return fail_usage(error, "unknown action \"%s\"; expected `rates import FILE`",
                          operands[0]);
    if (g_strv_length(operands) != 2)
        return fail_usage(error, "rates import takes one FILE, or - for standard input");
    return rates_import(&options->connection_options, operands[1], &options->import, error);
}

static void add_help_lists(CommandHelp *help)
{
    help_start_list(help, HELP_SUBCOMMANDS, "Actions");
    help_add_entry(help, "import FILE", "Add the rates of a CSV file: all of them, or none");
}

const Command rates_command = {
    .operands = "[import FILE]",
    .description =
        "List the rates, or import them from a CSV file with these columns:\n"
        "\n"
        "  valid_from,cluster,partition,qos,gpu_type,unit,price\n"
        "  2026-01-01,,,,,cpu_hour,0.02\n"
        "  2026-01-01,,gpu,,a100,gpu_hour,1.50\n"
        "\n"
        "An empty selector matches every job. For each unit, the rate in force with the most selectors\n"
        "applies. The units are cpu_hour, core_hour, gpu_hour, node_hour, gib_hour and billing_hour.\n"
        "To correct or remove a rate, edit the output of `rates --csv` and import it with --replace.",
    .add_help_lists = add_help_lists,
    .groups = groups,
    COMMAND_OPTIONS(RatesOptions),
    .run = run_rates,
};
