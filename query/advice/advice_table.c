#include "query/advice/advice_table.h"

#include <inttypes.h>

/* Hidden: the index of a row's Advice in the list. */
static const ColumnDefinition index_column = { .name = "list_index" };

/* The member of Advice at `offset` is a string for UNIT_TEXT, a double for UNIT_AMOUNT, and else
 * an int64_t. */
typedef struct {
    ColumnDefinition column;
    size_t offset;
} AdviceColumn;

#define COLUMN(unit, name, heading, member, description)                                           \
    { { name, heading, unit, .comment = (description) }, offsetof(Advice, member) }
#define TEXT(...) COLUMN(UNIT_TEXT, __VA_ARGS__)
#define COUNT(...) COLUMN(UNIT_COUNT, __VA_ARGS__)
#define HOURS(...) COLUMN(UNIT_AMOUNT, __VA_ARGS__)

/* clang-format off */
static const AdviceColumn columns[] = {
    TEXT("cluster", "Cluster", cluster, "The cluster's name."),
    TEXT("username", "User", username, "The owner."),
    TEXT("partition", "Partition", partition, "The partition."),
    TEXT("job_name", "Name", name, "The jobs' name, with # for each number if the names differ."),
    COUNT("cpus_req", "CPUs\nrequested", cpus_req, "CPUs that the latest run requested; for a workflow, the latest first attempt."),
    COUNT("gpus", "GPUs", gpus, "GPUs of each run."),
    COLUMN(UNIT_BYTES, "mem_req_bytes", "Mem\nrequested", mem_req_bytes, "The same for memory, in total."),
    COLUMN(UNIT_SECONDS, "timelimit_s", "Limit", timelimit_s, "The same for the time limit."),
    TEXT("constraints", "Constraints", constraints, "The node features that each run requested."),
    TEXT("last_job_id", "Last\njob", last_job_id, "The run with the highest id."),
    COUNT("runs", "Runs", run_count, "Runs, except those that ended within a minute with negligible usage."),
    HOURS("cpu_hours", "CPU h", cpu_hours, "CPU hours allocated to those runs in the period."),

    TEXT("options", "Options", options, "The recommended options, one for each #SBATCH line; unknown if there is no advice."),
    TEXT("remove", "Remove", removed_options, "Conflicting options to remove from the script."),
    HOURS("cpu_hours_saved", "CPU h\nsaved", savings.cpu_hours, "CPU hours that the period's runs would have saved."),
    HOURS("mem_gib_hours_saved", "GiB h\nsaved", savings.mem_gib_hours, "The same for memory. It is negative if the same memory may be allocated for longer."),
    HOURS("node_hours_saved", "Node h\nsaved", savings.node_hours, "The same for the nodes of a scattered job."),
    HOURS("limit_cpu_hours_saved", "Limit h\nsaved", savings.limit_cpu_hours, "CPUs times the reduction of the time limits. The scheduler plans with these; nobody is charged for them."),
    HOURS("score", "Score", savings.score, "The default sort key: CPU and node hours saved, 16 times the GPU hours, a quarter of the GiB hours and a hundredth of the limit hours."),

    TEXT("nodes_verdict", "Nodes", status_codes[TOPIC_NODES], "For nodes and constraint: advised, fits, or a code for why there is no advice."),
    TEXT("cpus_verdict", "CPUs", status_codes[TOPIC_CPUS], "The same for tasks and CPUs."),
    TEXT("mem_verdict", "Memory", status_codes[TOPIC_MEMORY], "The same for memory."),
    TEXT("time_verdict", "Time", status_codes[TOPIC_TIME], "The same for the time limit."),
    TEXT("nodes_reason", "Nodes reason", reasons[TOPIC_NODES], "The explanation of the verdict on nodes."),
    TEXT("cpus_reason", "CPUs reason", reasons[TOPIC_CPUS], "The explanation of the verdict on CPUs."),
    TEXT("mem_reason", "Memory reason", reasons[TOPIC_MEMORY], "The explanation of the verdict on memory."),
    TEXT("time_reason", "Time reason", reasons[TOPIC_TIME], "The explanation of the verdict on time."),

    COUNT("runs_tried", "Tried", backtest.all.tried, "Later runs on which advice from earlier ones was tried."),
    COUNT("runs_killed", "Killed", backtest.all.killed, "Those that it would have killed."),
    COUNT("mem_tried", "Mem\ntried", backtest.memory.tried, "Runs tried with less memory."),
    COUNT("mem_killed", "Mem\nkilled", backtest.memory.killed, "Those that would have run out of it."),
    COUNT("time_tried", "Time\ntried", backtest.time.tried, "Runs tried with a shorter limit."),
    COUNT("time_killed", "Time\nkilled", backtest.time.killed, "Those that took longer."),
    COUNT("cpus_tried", "CPUs\ntried", backtest.fewer_cpus.tried, "Runs tried with fewer CPUs."),
    COUNT("cpus_killed", "CPUs\nkilled", backtest.fewer_cpus.killed, "Those that could have exceeded the limit only for that reason."),

    HOURS("gpu_hours_saved", "GPU h\nsaved", savings.gpu_hours, "GPU hours that the period's runs would have saved. It is negative for a smaller whole GPU, which may be slower."),
    TEXT("gpus_verdict", "GPUs", status_codes[TOPIC_GPUS], "The verdict on the number and type of GPUs; unknown for a job without GPUs."),
    TEXT("gpus_reason", "GPUs reason", reasons[TOPIC_GPUS], "The explanation of the verdict on GPUs."),
    COUNT("gpus_tried", "GPUs\ntried", backtest.gpus.tried, "Runs tried with fewer or smaller GPUs."),
    COUNT("gpus_killed", "GPUs\nkilled", backtest.gpus.killed, "Those that needed more GPUs or GPU memory, or could have exceeded the limit on a smaller GPU."),

    TEXT("workflow_engine", "Engine", workflow.engine_name, "The workflow engine that submitted the runs."),
    TEXT("workflow_rule", "Rule", workflow.rule, "Their rule, process, call or executor."),
    COUNT("rule_cpus", "Rule's\nCPUs", workflow.cpus, "The CPUs to configure for the rule; unknown if they stay as they are."),
    COLUMN(UNIT_BYTES, "rule_mem_bytes", "Rule's\nmem", workflow.mem_bytes, "The same for its memory on each node."),
    COLUMN(UNIT_BYTES, "rule_mem_per_cpu_bytes", "Rule's\nmem/CPU", workflow.mem_per_cpu_bytes, "The same for its memory per CPU."),
    COLUMN(UNIT_SECONDS, "rule_timelimit_s", "Rule's\nlimit", workflow.timelimit_s, "The same for its time limit."),
};
/* clang-format on */

Projection *advice_projection_new(void)
{
    GPtrArray *available = g_ptr_array_new();

    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
        g_ptr_array_add(available, (void *)&columns[i].column);
    return projection_new(available);
}

static char *format_cell(const void *source, int row, const ColumnDefinition *column, ColumnUnit)
{
    if (column == &index_column)
        return g_strdup_printf("%d", row);

    const char *advice = ((const AdviceList *)source)->entries->pdata[row];
    const void *member = advice + ((const AdviceColumn *)column)->offset;
    char text[G_ASCII_DTOSTR_BUF_SIZE];

    if (column->unit == UNIT_TEXT)
        return g_strdup(*(const char *const *)member);
    if (column->unit == UNIT_AMOUNT)
        return g_strdup(g_ascii_formatd(text, sizeof text, "%.10g", *(const double *)member));

    const int64_t integer = *(const int64_t *)member;
    return is_known(integer) ? g_strdup_printf("%" PRId64, integer) : NULL;
}

bool advice_projection_prepare(Projection *projection, const QuerySpec *spec, OutputFormat format,
                               GError **error)
{
    if (spec->by || spec->steps)
        return fail_usage(error, "`advise` does not accept %s: it has a row for each recurring job",
                          spec->by ? "--by" : "--steps");
    return projection_select_columns(projection, spec->columns, DEFAULT_ADVICE_COLUMNS, format,
                                     error) &&
           projection_add_sort_keys(projection, spec->sort, error);
}

ResultTable *advice_table_new(const AdviceList *list, Projection *projection)
{
    g_ptr_array_add(projection->columns, (void *)&index_column);

    ResultTable *table =
        projection_build_table(projection, format_cell, list, (int)list->entries->len, false, 0);
    result_table_add_warning(table, list->warning);
    return table;
}

const Advice *advice_table_get_advice(ResultRow row, const AdviceList *list)
{
    return list->entries->pdata[(int)result_row_get_number(row, index_column.name)];
}
