#include "base/rules.h"
#include "cli/command_table.h"
#include "cli/help.h"
#include "cli/query_options.h"
#include "query/query.h"
#include "reports/content/findings_page.h"

static void add_help_lists(CommandHelp *help)
{
    g_autoptr(GPtrArray) columns = columns_list_for_findings();

    help_start_list(help, HELP_TERMS, "Findings");
    for (const FindingRule *rule = rules; rule < rules + RULE_COUNT; rule++)
        help_add_entry(help, rule->code, rule->title);
    help_add_columns(help, NULL, columns);
}

static bool run_findings(void *data, char **operands, ExitStatus *, GError **error)
{
    QueryOptions *options = data;

    if (!query_options_check(options, operands, error) ||
        !query_select_findings(&options->spec, error))
        return false;
    if (options->spec.by || query_options_is_table_requested(options))
        return query_options_print_table(options, NULL, error);
    return query_options_open(options, error) &&
           query_options_print_page(&options->spec, findings_page_compose(&options->spec, error));
}

const Command findings_command = {
    .operands = "[ID...]",
    .description =
        "What is wrong with the jobs that ran in the period, the recoverable hours, and the fix.\n"
        "With --top, --sort, -o, --csv, --json or -P it prints a row for each finding of each job,\n"
        "highest impact first; with --by, totals. No total counts an hour twice.",
    .notes = "`sreport-eff db --help` lists the thresholds and exemptions.",
    .add_help_lists = add_help_lists,
    QUERY_COMMAND_OPTIONS,
    .run = run_findings,
};
