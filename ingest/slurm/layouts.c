#include "ingest/slurm/layouts.h"

#include "base/hostlist.h"
#include "model/allocation/allocation.h"

#include <inttypes.h>

bool layout_is_exclusive(ScontrolRecord *job)
{
    /* Before Slurm 26.05, only OverSubscribe=NO indicates an exclusive job. */
    if (!scontrol_get_text(job, "Exclusive"))
        return g_strcmp0(scontrol_get_text(job, "OverSubscribe"), "NO") == 0;
    return g_str_equal(scontrol_get_text(job, "Exclusive"), "NODE");
}

/* Returns 1 if `job` has whole nodes, 0 if not, or UNKNOWN if scontrol omits its nodes. `*nodes`
 * caches the node records, needed as Exclusive=TOPO gives whole nodes only in some partitions. */
static int64_t get_exclusivity(const Slurm *slurm, const char *cluster, ScontrolRecord *job,
                               int64_t cpus, GPtrArray **nodes)
{
    if (g_strcmp0(scontrol_get_text(job, "Exclusive"), "TOPO") != 0)
        return layout_is_exclusive(job);
    if (!*nodes && !(*nodes = scontrol_show(slurm, cluster, "node", NULL)))
        *nodes = g_ptr_array_new();

    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const Span nodelist = span_from_string(scontrol_get_text(job, "NodeList"));
    int64_t total_cpus = 0;

    if (!is_known(hostlist_count_hosts(nodelist)))
        return UNKNOWN;
    hostlist_add_to_set(nodelist, names);
    for (size_t i = 0; i < (*nodes)->len; i++) {
        ScontrolRecord *node = (*nodes)->pdata[i];
        const char *name = scontrol_get_text(node, "NodeName");

        if (name && is_known(scontrol_get_node_cpus(node)) && g_hash_table_remove(names, name))
            total_cpus += scontrol_get_node_cpus(node);
    }
    return g_hash_table_size(names) ? UNKNOWN : cpus >= total_cpus;
}

/* Parses `Nodes=cn[1-2] CPU_IDs=0-3,8 Mem=4000`, repeated in the order of the node list. Appends
 * one value per node to `node_cpus` and `node_mib`, and returns the total CPU count. */
static int64_t parse_placement(const char *placement, GArray *node_cpus, GArray *node_mib)
{
    int64_t nodes = 0, total = 0, mib;

    for (Span rest = span_from_string(placement); rest.length;) {
        Span word = span_consume_field(&rest, ' ');

        if (span_consume_prefix(&word, "Nodes=")) {
            nodes = replace_unknown(hostlist_count_hosts(word), 0);
        } else if (span_consume_prefix(&word, "CPU_IDs=")) {
            const int64_t cpus = replace_unknown(task_range_count_tasks(word), 0);

            total += cpus * nodes;
            for (int64_t i = 0; i < nodes && node_cpus->len < HOSTLIST_MAX_HOSTS; i++)
                g_array_append_val(node_cpus, cpus);
        } else if (span_consume_prefix(&word, "Mem=") && parse_number(word, &mib)) {
            while (node_mib->len < node_cpus->len)
                g_array_append_val(node_mib, mib);
        }
    }
    return total;
}

bool layout_limits_threads(ScontrolRecord *job)
{
    const char *shape = scontrol_get_text(job, "ReqB:S:C:T");

    return shape && g_str_has_suffix(shape, ":1");
}

/* With one thread per core, a task occupies more CPUs than it requested. Returns that count, or
 * UNKNOWN unless the tasks fill the allocation. */
static int64_t count_occupied_cpus_per_task(ScontrolRecord *job, int64_t tasks,
                                            int64_t cpus_per_task, const GArray *node_cpus,
                                            int64_t cpus, int64_t exclusivity)
{
    if (!layout_limits_threads(job) || node_cpus->len == 1)
        return cpus_per_task;

    const int64_t occupied_cpus = cpus / tasks;
    if (exclusivity != 0 || occupied_cpus < 1 || cpus % (tasks * cpus_per_task))
        return UNKNOWN;
    for (size_t i = 0; i < node_cpus->len; i++)
        if (g_array_index(node_cpus, int64_t, i) % occupied_cpus)
            return UNKNOWN;
    return occupied_cpus;
}

/* Returns NULL unless the CPU count and start time of `job` match `record`. */
static char *format_layout_cells(const Slurm *slurm, ScontrolRecord *job, const LiveRecord *record,
                                 int64_t exclusivity)
{
    g_autoptr(GArray) node_cpus = g_array_new(false, false, sizeof(int64_t));
    g_autoptr(GArray) node_mib = g_array_new(false, false, sizeof(int64_t));
    const int64_t tasks = scontrol_get_number(job, "NumTasks");
    const int64_t cpus_per_task = MAX(scontrol_get_number(job, "CPUs/Task"), 1);

    if (parse_placement(scontrol_get_text(job, "Placement"), node_cpus, node_mib) != record->cpus ||
        scontrol_get_number(job, "StartTime") != record->start || !node_cpus->len ||
        tasks > INT32_MAX)
        return NULL;

    g_autofree int64_t *node_tasks = g_new(int64_t, node_cpus->len);
    GString *cells = g_string_new(NULL);
    allocation_append_counts(cells, (const int64_t *)node_cpus->data, node_cpus->len, "");
    allocation_append_counts(g_string_append(cells, slurm->delimiter),
                             (const int64_t *)node_mib->data, node_mib->len, "M");
    g_string_append(cells, slurm->delimiter);

    const int64_t max_tasks_per_node = MAX(scontrol_get_number(job, "NtasksPerN:B:S:C"), 0);
    const int64_t occupied_cpus =
        tasks < node_cpus->len ? UNKNOWN
        : tasks == max_tasks_per_node * node_cpus->len
            ? cpus_per_task
            : count_occupied_cpus_per_task(job, tasks, cpus_per_task, node_cpus, record->cpus,
                                           exclusivity);
    /* slurmctld does not report tasks per node. This assumes Slurm's default distribution, so the
     * counts can be wrong under --distribution=plane. */
    if (is_known(occupied_cpus)) {
        allocation_distribute_tasks(tasks, occupied_cpus, max_tasks_per_node,
                                    (const int64_t *)node_cpus->data, node_cpus->len, node_tasks);
        allocation_append_counts(cells, node_tasks, node_cpus->len, "");
    }
    g_string_append_printf(cells, "%s%" PRId64 "%s", slurm->delimiter, cpus_per_task,
                           slurm->delimiter);
    if (is_known(exclusivity))
        g_string_append_printf(cells, "%" PRId64, exclusivity);
    return g_string_free(cells, false);
}

GString *layouts_format_rows(const Slurm *slurm, const char *cluster, const GPtrArray *jobs,
                             const GArray *running)
{
    g_autoptr(GHashTable) jobs_by_id = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) nodes = NULL;
    GString *text = g_string_new(NULL);

    for (size_t i = 0; i < jobs->len; i++)
        g_hash_table_insert(jobs_by_id,
                            GSIZE_TO_POINTER(scontrol_get_number(jobs->pdata[i], "JobId")),
                            jobs->pdata[i]);
    for (size_t i = 0; i < running->len; i++) {
        const LiveRecord *record = &g_array_index(running, LiveRecord, i);
        ScontrolRecord *job = g_hash_table_lookup(jobs_by_id, GSIZE_TO_POINTER(record->raw_id));
        g_autofree char *cells =
            job ? format_layout_cells(slurm, job, record,
                                      get_exclusivity(slurm, cluster, job, record->cpus, &nodes))
                : NULL;

        if (cells)
            live_record_append_row(text, slurm,
                                   "CPUsPerNode,MemPerNode,TasksPerNode,CPUsPerTask,WholeNodes",
                                   cluster, record, cells);
    }
    return text;
}
