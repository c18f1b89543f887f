#include "reports/metrics.h"

#include "cli/command_table.h"
#include "cli/query_options.h"

#include <sys/stat.h>

static bool replace_file(const char *path, const GString *text, GError **error)
{
    struct stat old;

    if (lstat(path, &old) == 0 && !S_ISREG(old.st_mode))
        return fail(error, "%s is not a regular file, and --out would replace it", path);
    return g_file_set_contents(path, text->str, (gssize)text->len, error);
}

typedef struct {
    QueryOptions query;
    char *path;
} MetricsOptions;

static const Parameter parameters[] = {
    TEXT_PARAMETER(MetricsOptions, path, "out", 0, "FILE",
                   "Replace this file atomically, as node_exporter needs"),
    {},
};

static bool run_metrics(void *data, char **, ExitStatus *, GError **error)
{
    MetricsOptions *options = data;
    const QuerySpec *spec = &options->query.spec;
    g_autoptr(GString) text = g_string_new(NULL);

    if (!query_options_open(&options->query, error) || !metrics_append_gauges(text, spec, error))
        return false;
    if (options->path)
        return replace_file(options->path, text, error);
    fputs(text->str, stdout);
    return true;
}

static const ParameterGroup groups[] = {
    { "Options", parameters, 0 },
    PERIOD_GROUP("the last 30 days"),
    WAREHOUSE_GROUP,
    {},
};

const Command metrics_command = {
    .operand_hint = "to write a file, use --out",
    .description =
        "Print Prometheus text: how far loading lags, the rejected rows, each partition's\n"
        "efficiency and waste in the period, and today's balance of each budget.",
    .notes =
        "All are gauges, in seconds, bytes and ratios, or in a budget's unit. The figures are\n"
        "those of `sreport-eff --by cluster,partition` and `sreport-eff budgets`, and one that is\n"
        "unknown has no sample.",
    .groups = groups,
    COMMAND_OPTIONS(MetricsOptions, .query.spec.needs_all_jobs = true),
    .clear_options = query_options_clear,
    .run = run_metrics,
};
