#include "cli/command_table.h"
#include "cli/help.h"
#include "cli/job_options.h"

static void add_help_lists(CommandHelp *help)
{
    g_autoptr(GPtrArray) job_list_columns = columns_add_all(columns_list_for_jobs(), &cost_columns);
    g_autoptr(GPtrArray) step_list_columns = columns_list_for_steps();

    help_add_columns(help, NULL, job_list_columns);
    help_add_columns(help, "With --steps", step_list_columns);
}

static bool run_jobs(void *options, char **operands, ExitStatus *, GError **error)
{
    return query_options_check(options, operands, error) &&
           query_options_print_table(options, NULL, error);
}

const Command jobs_command = {
    .operands = "[ID|PATH...]",
    .description =
        "List the job records that ran in the period, by id; with --top alone, by wasted CPU hours.\n"
        "Columns in hours hold only the part that lies in the period, so they add up to the summary.\n"
        "Jobs that the warehouse lacks are read from Slurm. Without a warehouse, it lists your own.\n"
        "A PATH is an output file such as slurm-123.out, or a directory of them.",
    .add_help_lists = add_help_lists,
    JOB_COMMAND_OPTIONS,
    .run = run_jobs,
};
