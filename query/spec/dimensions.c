#include "query/spec/dimensions.h"

/* clang-format off */
const Dimension dimension_table[] = {
    { "user", { "username", "User", UNIT_TEXT, .comment = "The user who ran the jobs." }, .key = "j.username", .rollup_key = "username" },
    { "account", { "account", "Account", UNIT_TEXT, .comment = "The jobs' account." }, .key = "j.account", .rollup_key = "account" },
    { "department", { "department", "Department", UNIT_TEXT, .comment = "The account's topmost ancestor below root, in the account tree of the time." },
      .key = "(SELECT department FROM eff_store.find_department(j.cluster, j.account, c.instant)) COLLATE \"C\"", .rollup_key = "account" },
    { "partition", { "partition", "Partition", UNIT_TEXT, .comment = "The jobs' partition." }, .key = "j.partition", .rollup_key = "partition" },
    { "arch", { "arch", "Arch", UNIT_TEXT, .comment = "The architecture. A job on several has its hours split, and is counted on its largest." },
      .key = "c.arch", .rollup_key = "arch" },
    { "cluster", { "cluster", "Cluster", UNIT_TEXT, .comment = "The jobs' cluster." }, .key = "j.cluster", .rollup_key = "cluster" },
    { "qos", { "qos", "QOS", UNIT_TEXT, .comment = "The jobs' QOS." }, .key = "j.qos", .rollup_key = "qos" },
    { "state", { "state", "State", UNIT_TEXT, "eff_store.get_state_name(j.state)", .comment = "The jobs' state, such as COMPLETED." }, .key = "j.state_code", .rollup_key = "state_code" },
    { "launcher", { "launcher", "Launcher", UNIT_TEXT, "eff_store.get_launcher_name(j.launcher)", .comment = "How the tasks were started: mpirun, srun, interactive or batch." }, .key = "j.launcher_code", .rollup_key = "launcher_code" },
    { "name", { "job_name", "Name", UNIT_TEXT, .comment = "The job name." }, .key = "j.job_name" },
    { "array", { "array_id", "Array", UNIT_ID, .comment = "The job id of the array." }, .key = "j.array_id" },
    { "job", { "job", "Job", UNIT_TEXT, .comment = "A job with all its runs, or an array with all its tasks, as 123_*." },
      .key = "coalesce(j.array_id || '_*', j.job_id)" },
    { "gpu", { "gpu_job", "GPU job", UNIT_FLAG, .comment = "Whether the jobs had GPUs." }, .key = "j.gpu_job", .rollup_key = "gpu_job" },
    { "gpu_type", { "gpu_type", "GPU type", UNIT_TEXT, .comment = "The type of the jobs' GPUs." }, .key = "j.gpu_type", .rollup_key = "gpu_type" },
    { "reservation", { "reservation", "Reservation", UNIT_TEXT, .comment = "The reservation in which the jobs ran." }, .key = "j.reservation", .rollup_key = "reservation" },
    { "wckey", { "wckey", "WCKey", UNIT_TEXT, .comment = "The jobs' workload characterization key." }, .key = "j.wckey", .rollup_key = "wckey" },
    { "workflow_engine", { "workflow_engine", "Engine", UNIT_TEXT, "eff_store.get_workflow_engine_name(j.workflow_engine)", .comment = "The workflow engine that submitted the jobs." },
      .key = "j.workflow_engine_code", .rollup_key = "workflow_engine_code" },
    { "workflow_rule", { "workflow_rule", "Rule", UNIT_TEXT, .comment = "The workflow's rule or process." }, .key = "j.workflow_rule" },
    { "wait_reason", { "wait_reason", "Reason", UNIT_TEXT, .comment = "The last reason for which the jobs were pending." }, .key = "j.wait_reason", .rollup_key = "wait_reason" },
    { "coverage", { "coverage", "Coverage", UNIT_TEXT, "eff_store.get_coverage_name(j.coverage)", .comment = "How much of each job was measured: full, partial or none." }, .key = "j.coverage_code", .rollup_key = "coverage_code" },
    { "size", { "size", "CPUs\nup to", UNIT_COUNT, .comment = "CPUs allocated, rounded up to a power of two." },
      .key = "eff_store.round_up_to_power_of_two(nullif(j.cpus, 0))", .rollup_key = "size" },
    /* The key is computed in units of 256 MiB, rounded up. */
    { "mem_size", { "mem_size", "Mem/CPU\nup to", UNIT_BYTES, .comment = "Memory allocated per CPU, rounded up to a power of two from 256M." },
      .key = "eff_store.round_up_to_power_of_two(((nullif(j.mem_bytes, 0) - 1) / nullif(j.cpus, 0) >> 28) + 1) << 28", .rollup_key = "mem_size" },
    { "day", { "day", "Day", UNIT_TEXT, "to_char(j.day, 'YYYY-MM-DD')", .comment = "The day, in the warehouse's time zone." },
      .key = "date_trunc('day', nullif(day, 'epoch')::timestamp)", .grain = GRAIN_DAY },
    { "week", { "week", "Week", UNIT_TEXT, "to_char(j.week, 'IYYY-\"W\"IW')", .comment = "The ISO week, which starts on Monday." },
      .key = "date_trunc('week', nullif(day, 'epoch')::timestamp)", .grain = GRAIN_DAY },
    { "month", { "month", "Month", UNIT_TEXT, "to_char(j.month, 'YYYY-MM')", .comment = "The month." },
      .key = "date_trunc('month', nullif(day, 'epoch')::timestamp)", .grain = GRAIN_MONTH },
    { "year", { "year", "Year", UNIT_TEXT, "to_char(j.year, 'YYYY')", .comment = "The year." },
      .key = "date_trunc('year', nullif(day, 'epoch')::timestamp)", .grain = GRAIN_YEAR },
    { "step_type", { "step_type", "Type", UNIT_TEXT, "eff_store.get_step_type_name(j.step_type)", .comment = "The step's type. It needs --steps." },
      .key = "s.type_code", .rollup_key = "step_type", .is_step_level = true },
    { "finding", { "code", "Finding", UNIT_TEXT, "eff_store.get_rule_code(j.code)", .comment = "The finding's code. It makes the totals those of findings." },
      .key = "f.rule", .rollup_key = "code" },
    {},
};
/* clang-format on */

const Dimension *dimension_find(const char *name)
{
    for (const Dimension *dimension = dimension_table; dimension->name; dimension++)
        if (g_ascii_strcasecmp(name, dimension->name) == 0 ||
            g_ascii_strcasecmp(name, dimension->column.name) == 0)
            return dimension;
    return NULL;
}

static bool add_dimension(GPtrArray *dimensions, const char *name, bool is_step_level,
                          GError **error)
{
    const Dimension *dimension = dimension_find(name);

    if (!dimension) {
        g_autoptr(GString) names = g_string_new(NULL);

        for (dimension = dimension_table; dimension->name; dimension++)
            g_string_append_printf(names, " %s", dimension->name);
        return fail_usage(error, "unknown dimension \"%s\"; valid dimensions:%s", name, names->str);
    }
    if (dimension->is_step_level && !is_step_level)
        return fail_usage(error, "--by %s needs --steps", name);
    if (!g_ptr_array_find(dimensions, dimension, NULL))
        g_ptr_array_add(dimensions, (void *)dimension);
    return true;
}

GPtrArray *dimensions_parse(const char *list, bool is_step_level, GError **error)
{
    g_auto(GStrv) names = text_split_list(list);
    g_autoptr(GPtrArray) dimensions = g_ptr_array_new();

    for (size_t i = 0; i == 0 || names[i]; i++)
        if (!add_dimension(dimensions, names[i] ? names[i] : "", is_step_level, error))
            return NULL;
    return g_steal_pointer(&dimensions);
}
