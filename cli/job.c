#include "reports/content/job.h"
#include "cli/command_table.h"
#include "cli/job_options.h"

/* Prints the job page, or a table if there are too many records. Sets `*row_count` to 0 if there
 * are none. */
static bool print_page(QueryOptions *options, int *row_count, GError **error)
{
    bool has_too_many = false;

    options->spec.connection_options = &options->connection_options;

    Document *page = job_page_compose(&options->spec, &has_too_many, error);

    if (has_too_many) {
        document_free(page);
        log_notice("Too many matching jobs; run `sreport-eff job` with one of these ids.");
        return query_options_print_table(options, row_count, error);
    }
    if (page && !page->blocks->len)
        *row_count = 0;
    return query_options_print_page(&options->spec, page);
}

static bool run_job(void *data, char **operands, ExitStatus *status, GError **error)
{
    QueryOptions *options = data;
    const QuerySpec *spec = &options->spec;
    int row_count = -1;

    if (!query_options_check(options, operands, error))
        return false;
    if (!spec->filters.lists[FILTER_JOBS])
        return fail_usage(error, "missing job id, as in `sreport-eff job 123`");
    if (spec->by || period_options_have_bounds(&spec->period_options))
        return fail_usage(
            error,
            "`job` takes no period, such as --since or --month, and no --by; use `sreport-eff jobs ID`");
    if (options->format != FORMAT_TABLE || spec->columns || spec->steps
            ? !query_options_print_table(options, &row_count, error)
            : !query_options_open(options, error) || !print_page(options, &row_count, error))
        return false;
    if (row_count == 0)
        *status = STATUS_FAILED;
    return true;
}

const Command job_command = {
    .operands = "ID",
    .description =
        "Explain a job: its steps, the arithmetic behind each metric, and where seff would print\n"
        "something else. ID is 123, 123_7 or 123+1. With --csv, --json, -P, -o or --steps it prints\n"
        "the rows of `sreport-eff jobs` instead. A job that the warehouse lacks is read from Slurm, so\n"
        "no warehouse is needed.",
    JOB_COMMAND_OPTIONS,
    .run = run_job,
};
