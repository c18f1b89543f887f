#include "cli/command_table.h"
#include "cli/format_options.h"
#include "ingest/slurm/script_check.h"
#include "reports/content/check_page.h"
#include "reports/render/terminal.h"

typedef struct {
    char *cluster;
    FormatOptions format_options;
    ConnectionOptions connection_options;
} CheckOptions;

static const Parameter parameters[] = {
    TEXT_PARAMETER(CheckOptions, cluster, "cluster", 'M', "NAME",
                   "The cluster, if the warehouse has several"),
    {},
};

/* Appends the placements to `rows`, and prints the page if `prints_page`. */
static ExitStatus report_script_check(const ScriptCheck *check, ResultTable *rows, bool prints_page)
{
    const CheckedScript checked = { check->config, check->script, &check->prediction,
                                    g_get_user_name(), check->depends_on_release };
    g_autoptr(Document) page = document_new();
    const bool has_problems = check_page_add_prediction(page, rows, &checked);

    for (unsigned i = 0; i < check->notices->len; i++)
        log_notice("%s", (const char *)check->notices->pdata[i]);
    if (prints_page)
        terminal_render_document(page, stdout);
    if (check->prediction.problems.worst == PROBLEM_INVALID)
        return STATUS_FAILED;
    return has_problems ? STATUS_PROBLEMS_FOUND : STATUS_SUCCESS;
}

static bool run_check(void *data, char **operands, ExitStatus *status, GError **error)
{
    CheckOptions *options = data;
    g_auto(ScriptCheck) check = {};
    g_autoptr(ResultTable) rows = check_page_new_table();
    OutputFormat format;

    if (!format_resolve(&options->format_options, &format, error))
        return false;
    if (!operands[0] || (operands[1] && *operands[1] != '-'))
        return fail_usage(error, "give one script, as in `sreport-eff check job.sh`");

    const bool with_header = !options->format_options.no_header;
    const bool prints_page = format == FORMAT_TABLE && with_header;
    g_autoptr(Session) session =
        (check.script = script_check_read_file(operands[0], error))
            ? session_open(&options->connection_options, ACCESS_READ_OWN, error)
            : NULL;
    const bool succeeded =
        session && script_check_run(session, options->cluster, operands + 1, &check, error);
    if (succeeded)
        *status = report_script_check(&check, rows, prints_page);
    if (!prints_page)
        result_table_write(rows, stdout, format, with_header, rows->row_count);
    return succeeded;
}

static const ParameterGroup groups[] = {
    { "Options", parameters, 0 },
    { "Output", format_parameters, offsetof(CheckOptions, format_options) },
    { "Warehouse", connection_parameters, offsetof(CheckOptions, connection_options) },
    {},
};

const Command check_command = {
    .operands = "SCRIPT [-- SBATCH-OPTION...]",
    .description =
        "Show what Slurm would allocate for a batch script on each architecture, and the findings that\n"
        "it would get. The script is read and never run; - is standard input.",
    .notes =
        "Exit status: 4 if there is a finding, if Slurm would never start the job, if sbatch would\n"
        "ignore or refuse part of the script, or if check does not model one of its options; 1 if a\n"
        "value or a combination of options is invalid.",
    .groups = groups,
    COMMAND_OPTIONS(CheckOptions),
    .run = run_check,
};
