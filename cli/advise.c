#include "cli/command_table.h"
#include "cli/help.h"
#include "cli/query_options.h"
#include "reports/content/advice_page.h"

typedef struct {
    QueryOptions query;
    char *syntax;
} AdviseOptions;

static const Parameter parameters[] = {
    TEXT_PARAMETER(AdviseOptions, syntax, "syntax", 0, "NAME",
                   "snakemake or nextflow: only its workflows; sbatch: #SBATCH lines for all"),
    {},
};

static const ParameterGroup groups[] = {
    FILTER_GROUP,
    DEFAULT_PERIOD_GROUP,
    { "Output", projection_parameters, offsetof(QueryOptions, spec) },
    { NULL, parameters, 0 },
    FORMAT_GROUP(NULL),
    WAREHOUSE_GROUP,
    {},
};

static bool is_page_requested(const QueryOptions *options)
{
    return options->format == FORMAT_TABLE && !options->format_options.no_header &&
           !options->spec.columns;
}

static bool parse_syntax(const AdviseOptions *options, AdviceSyntax *syntax, GError **error)
{
    if (!options->syntax)
        return true;
    syntax->forces_sbatch = g_str_equal(options->syntax, "sbatch");
    syntax->engine = (WorkflowEngine)enum_names_find_code(&workflow_engine_names,
                                                          span_from_string(options->syntax));
    if (!syntax->forces_sbatch && syntax->engine != WORKFLOW_SNAKEMAKE &&
        syntax->engine != WORKFLOW_NEXTFLOW)
        return fail_usage(error, "--syntax must be sbatch, snakemake or nextflow, not \"%s\"",
                          options->syntax);
    if (!is_page_requested(&options->query))
        return fail_usage(error, "--syntax %s cannot be combined with --csv, --json, -P, -n or -o",
                          options->syntax);
    return true;
}

static void add_help_lists(CommandHelp *help)
{
    g_autoptr(Projection) projection = advice_projection_new();

    help_add_columns(help, NULL, projection->available);
}

static void print_advice(const QueryOptions *options, const AdviceList *list,
                         Projection *projection, AdviceSyntax syntax)
{
    const QuerySpec *spec = &options->spec;
    const bool with_header = !options->format_options.no_header;
    g_autoptr(ResultTable) table = advice_table_new(list, projection);
    g_autofree char *backtest = backtest_describe(&list->backtest);
    const bool is_page = is_page_requested(options);

    if (!is_page && (table->row_count || options->format != FORMAT_TABLE))
        result_table_write(table, stdout, options->format, with_header,
                           spec->top ? spec->top : INT_MAX);
    if (!table->row_count && !list->non_recurring_run_count) {
        query_options_print_empty(spec);
        log_notice(
            "Advice covers only jobs whose CPUs are known, and that ran for a minute or more.");
    } else if (is_page) {
        query_options_print_page(spec, advice_page_compose(table, list, spec, syntax));
    } else {
        query_options_print_warnings(table->warnings);
        log_notice("%s", backtest);
    }
}

static bool run_advise(void *data, char **, ExitStatus *, GError **error)
{
    QueryOptions *options = data;
    const QuerySpec *spec = &options->spec;
    g_autoptr(Projection) projection = advice_projection_new();
    AdviceSyntax syntax = {};

    if (!query_options_check(options, NULL, error) || !parse_syntax(data, &syntax, error))
        return false;
    if (g_strcmp0(spec->columns, "help") == 0) {
        help_print_columns(projection);
        return true;
    }
    if (!advice_projection_prepare(projection, spec, options->format, error) ||
        !query_options_open(options, error))
        return false;

    options->spec.connection_options = &options->connection_options;

    g_autoptr(AdviceList) list = advice_fetch(spec, false, error);
    if (list)
        print_advice(options, list, projection, syntax);
    return list != NULL;
}

const Command advise_command = {
    .description =
        "Recommend #SBATCH lines for each recurring job, and show what they would have saved. A\n"
        "recurring job is one user's jobs with the same request, whose names differ only in numbers.\n"
        "For Snakemake and Nextflow it is one rule or process, and the advice is a configuration file.\n"
        "Advice from earlier runs is tested on later ones, to count how many it would have killed.\n"
        "With --csv, --json, -P, -n or -o it prints a row for each recurring job.",
    .add_help_lists = add_help_lists,
    .groups = groups,
    COMMAND_OPTIONS(AdviseOptions),
    .clear_options = query_options_clear,
    .run = run_advise,
};
