#include "reports/metrics.h"

#include "base/unicode.h"
#include "query/budgets/budgets.h"
#include "query/current_usage.h"
#include "query/load_status.h"
#include "query/summary/summary.h"

#include <math.h>

#define PREFIX "sreport_eff_"
static constexpr double GIB_HOUR_BYTE_S = 1073741824.0 * HOUR_S;

typedef struct {
    const char *name, *column;
    double scale; /* converts to Prometheus's base unit */
    const char *help;
} Gauge;

/* clang-format off */
static const Gauge warehouse_gauges[] = {
    { "rows_set_aside", "rejects", 1, "Input rows that were rejected." },
    { "newest_job_timestamp_seconds", "newest", 1, "The newest time of any job." },
    { "period_start_timestamp_seconds", "since", 1, "Where the period of the partitions' figures starts." },
    { "period_end_timestamp_seconds", "until", 1, "Where that period ends." },
    {},
};

static const Gauge cluster_gauges[] = {
    { "lag_seconds", "lag", 1, "Time since slurmdbd was last read." },
    { "last_poll_timestamp_seconds", "polled", 1, "When slurmdbd was last read." },
    {},
};

static const Gauge current_gauges[] = {
    { "current_jobs", "jobs", 1, "Running jobs that have a recent sstat sample." },
    { "current_cpus_allocated", "cpus", 1, "CPUs of those jobs whose CPU use is known." },
    { "current_cpus_busy", "cpus_busy", 1, "CPUs that were busy in the latest samples." },
    { "current_gpus_allocated", "gpus", 1, "GPUs of those jobs whose GPU use is known." },
    { "current_gpus_busy", "gpus_busy", 1, "The sum of the utilization of those GPUs." },
    { "current_sample_age_seconds", "sample_age_s", 1, "The age of the oldest of those samples." },
    {},
};

static const Gauge partition_gauges[] = {
    { "jobs", "jobs", 1, "Job records that ended in the period." },
    { "cpu_allocated_seconds", "cpu_hours", HOUR_S, "CPU time allocated in the period: used + smt + wasted + unmeasured." },
    { "cpu_used_seconds", "cpu_hours_used", HOUR_S, "CPU time that was used." },
    { "cpu_smt_seconds", "cpu_hours_smt", HOUR_S, "Idle second threads of busy cores, which are not waste." },
    { "cpu_wasted_seconds", "cpu_hours_wasted", HOUR_S, "CPU time that was measured and idle." },
    { "cpu_unmeasured_seconds", "cpu_hours_unmeasured", HOUR_S, "CPU time that accounting did not measure, including that of running jobs." },
    { "cpu_efficiency_ratio", "cpu_eff", 1, "Used divided by measured CPU time." },
    { "memory_allocated_byte_seconds", "mem_gib_hours", GIB_HOUR_BYTE_S, "Memory allocated in the period." },
    { "memory_wasted_byte_seconds", "mem_gib_hours_wasted", GIB_HOUR_BYTE_S, "Measured memory above each job's peak." },
    { "memory_efficiency_ratio", "mem_eff", 1, "Peak divided by measured memory, weighted by time." },
    { "time_efficiency_ratio", "time_eff", 1, "Elapsed time divided by the time limit, weighted by CPUs." },
    { "gpu_allocated_seconds", "gpu_hours", HOUR_S, "GPU time allocated in the period: used + wasted + unmeasured." },
    { "gpu_used_seconds", "gpu_hours_used", HOUR_S, "Measured GPU time times its mean utilization." },
    { "gpu_wasted_seconds", "gpu_hours_wasted", HOUR_S, "GPU time that was measured and idle." },
    { "gpu_unmeasured_seconds", "gpu_hours_unmeasured", HOUR_S, "GPU time whose mean utilization is unknown." },
    { "gpu_omitted_seconds", "gpu_hours_omitted", HOUR_S, "Time of devices whose fraction of a GPU is unknown, which allocated GPU time omits." },
    { "gpu_efficiency_ratio", "gpu_eff", 1, "Used divided by measured GPU time." },
    { "gpu_memory_efficiency_ratio", "gpu_mem_eff", 1, "Peak divided by measured GPU memory, weighted by time." },
    {},
};

static const Gauge budget_gauges[] = {
    { "budget_amount", "amount", 1, "The amount of a budget that has not expired, in its unit." },
    { "budget_used", "used", 1, "What has been used of it." },
    { "budget_committed", "committed", 1, "What running jobs use if they reach their time limits." },
    { "budget_remaining", "remaining", 1, "The amount less what has been used." },
    { "budget_used_ratio", "used_share", 1, "Used divided by the amount." },
    { "budget_exhaustion_timestamp_seconds", "exhaustion_time", 1, "The start of the day on which it runs out at the recent rate." },
    { "budget_incomplete", "is_incomplete", 1, "1 if the use is unknown or may be too low, else 0." },
    {},
};
/* clang-format on */

/* The text format has an escape only for the newline, so other unprintable characters become part
 * of the value as \x1b or \uffff. A backslash that would read as such an escape becomes \x5c:
 * node_exporter rejects a file in which two names give the same series. */
static void append_label_value(GString *text, const char *name)
{
    g_autoptr(GString) value = g_string_new(NULL);

    for (const char *character = name; *character; character = g_utf8_next_char(character)) {
        if (*character == '\n')
            g_string_append_c(value, '\n');
        else if (*character == '\\' && character[1] && strchr("xuU", character[1]))
            g_string_append(value, "\\x5c");
        else
            unicode_append_printable(value, g_utf8_get_char(character));
    }
    for (const char *character = value->str; *character; character++) {
        if (strchr("\\\"\n", *character))
            g_string_append_c(text, '\\');
        g_string_append_c(text, *character == '\n' ? 'n' : *character);
    }
}

static void append_labels(GString *text, ResultRow row, int count)
{
    for (int i = 0; i < count; i++) {
        g_string_append_printf(text, "%c%s=\"", i ? ',' : '{',
                               result_table_get_column(row.table, i)->name);
        const char *value = result_table_get_row(row.table, row.index)[i];
        append_label_value(text, value ? value : "");
        g_string_append(text, i + 1 < count ? "\"" : "\"}");
    }
}

/* The first `label_count` columns of `rows` are the labels. An unknown value has no sample. */
static void append_gauges(GString *text, const Gauge *gauges, const ResultTable *rows,
                          int label_count)
{
    for (const Gauge *gauge = gauges; gauge->name; gauge++) {
        g_string_append_printf(text, "# HELP " PREFIX "%s %s\n# TYPE " PREFIX "%s gauge\n",
                               gauge->name, gauge->help, gauge->name);
        for (ResultRow row = { rows, 0 }; row.index < rows->row_count; row.index++) {
            const double value = result_row_get_number(row, gauge->column) * gauge->scale;

            if (isnan(value))
                continue;
            g_string_append_printf(text, PREFIX "%s", gauge->name);
            append_labels(text, row, label_count);
            g_string_append_printf(text, " %.12g\n", value);
        }
    }
}

static bool append_partition_gauges(GString *text, const QuerySpec *spec, GError **error)
{
    g_autoptr(SummarySpec) summary =
        summary_new_with_columns("cluster,partition", "cluster,partition", "");

    for (const Gauge *gauge = partition_gauges; gauge->name; gauge++)
        projection_require_column(summary->projection, gauge->column);

    g_autoptr(ResultTable) rows = summary_fetch(summary, spec, error);
    if (rows)
        append_gauges(text, partition_gauges, rows, 2);
    return rows != NULL;
}

bool metrics_append_gauges(GString *text, const QuerySpec *spec, GError **error)
{
    g_autoptr(ResultTable) warehouse_row = load_status_fetch_warehouse(spec, error);
    g_autoptr(ResultTable) clusters =
        warehouse_row ? load_status_fetch_clusters(spec->session, error) : NULL;
    g_autoptr(ResultTable) users =
        clusters ? current_usage_fetch_users(spec->session, error) : NULL;
    g_autoptr(ResultTable) budgets = users ? budgets_fetch_gauges(spec, error) : NULL;

    if (!budgets)
        return false;
    append_gauges(text, warehouse_gauges, warehouse_row, 0);
    append_gauges(text, cluster_gauges, clusters, 1);
    if (budgets->row_count)
        append_gauges(text, budget_gauges, budgets, BUDGET_KEY_COUNT);
    if (users->row_count)
        append_gauges(text, current_gauges, users, 3);
    return append_partition_gauges(text, spec, error);
}
