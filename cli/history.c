#include "cli/command_table.h"
#include "cli/query_options.h"

#include "base/config.h"
#include "reports/content/history_page.h"
#include "reports/destination.h"

typedef struct {
    QueryOptions query;
    ReportDestination destination;
} HistoryOptions;

static const Parameter parameters[] = {
    COUNT_PARAMETER(HistoryOptions, query.spec.top, "top", 0, "N", "The last N runs (default: 40)"),
    {},
};

static const ParameterGroup groups[] = {
    { "Output", destination_parameters, offsetof(HistoryOptions, destination) },
    { NULL, parameters, 0 },
    FORMAT_GROUP(NULL),
    FILTER_GROUP,
    PERIOD_GROUP("all time"),
    WAREHOUSE_GROUP,
    {},
};

static bool check_options(QueryOptions *query, ReportDestination *destination, char **operands,
                          GError **error)
{
    PeriodOptions *period = &query->spec.period_options;
    g_autoptr(GKeyFile) config = config_read(query->connection_options.config, error);

    if (!config || !destination_resolve(destination, config,
                                        1U << FILE_FORMAT_PDF | 1U << FILE_FORMAT_HTML, error))
        return false;
    if (g_strv_length(operands) != 1 || query->spec.filters.lists[FILTER_NAME])
        return fail_usage(error, "give one job name, as in `sreport-eff history nightly-build`");
    if (!query_options_check(query, NULL, error))
        return false;
    if (destination->path && query->format != FORMAT_TABLE)
        return fail_usage(error, "--csv, --json and -P cannot be combined with --out");
    if (!destination->path && destination->format_names)
        return fail_usage(error, "--as %s needs --out", destination->format_names);
    period->all |= !period_options_have_bounds(period);
    return true;
}

static bool write_files(const JobHistory *history, const QuerySpec *spec, const char *pattern,
                        const ReportDestination *destination, GError **error)
{
    g_autoptr(Document) document = history_page_compose(history, spec, pattern);
    g_autofree char *name = g_strconcat("history-", pattern, NULL);
    g_autoptr(GPtrArray) files = destination_export(destination, document, name, spec, error);

    destination_warn_missing_glyphs();
    return files != NULL;
}

static bool run_history(void *data, char **operands, ExitStatus *, GError **error)
{
    QueryOptions *query = data;
    ReportDestination *destination = &((HistoryOptions *)data)->destination;

    if (!check_options(query, destination, operands, error) || !query_options_open(query, error))
        return false;

    g_autoptr(JobHistory) history = history_fetch(&query->spec, *operands, error);
    if (!history)
        return false;
    if (destination->path)
        return write_files(history, &query->spec, *operands, destination, error);
    if (query->format == FORMAT_TABLE)
        return query_options_print_page(&query->spec,
                                        history_page_compose(history, &query->spec, *operands));

    g_autoptr(ResultTable) rows = history_build_table(history);
    result_table_write(rows, stdout, query->format, !query->format_options.no_header,
                       rows->row_count);
    return true;
}

const Command history_command = {
    .operands = "NAME",
    .description =
        "Show peak memory, elapsed time and CPU efficiency of a recurring job, by run and by step, and\n"
        "mark the outliers. NAME is the job's name, in which * and ? are wildcards. It prints\n"
        "sparklines, or with --out writes charts.\n"
        "\n"
        "  sreport-eff history nightly-build\n"
        "  sreport-eff history 'flow_*' --user user030 --out flow.html",
    .groups = groups,
    COMMAND_OPTIONS(HistoryOptions, .destination.print_path = puts),
    .clear_options = query_options_clear,
    .run = run_history,
};
