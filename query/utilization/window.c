#include "query/utilization/window.h"

#include "base/hostlist.h"
#include "query/utilization/radix.h"

#include <stdlib.h>

static void free_job_group(void *pointer)
{
    JobGroup *job_group = pointer;

    wait_histogram_clear(&job_group->waits);
    g_free(job_group);
}

static unsigned hash_job_group(const void *pointer)
{
    const JobGroup *group = pointer;

    return g_str_hash(group->partition ?: "") * 31 + g_str_hash(group->largest_arch ?: "");
}

static gboolean are_job_groups_equal(const void *first, const void *second)
{
    const JobGroup *a = first, *b = second;

    return a->matches_filters == b->matches_filters && g_strcmp0(a->partition, b->partition) == 0 &&
           g_strcmp0(a->largest_arch, b->largest_arch) == 0;
}

SweepWindow *window_new(const ClusterTopology *topology)
{
    SweepWindow *window = g_new(SweepWindow, 1);

    *window =
        (SweepWindow){ .topology = topology,
                       .allocations = g_array_new(false, false, sizeof(NodeAllocation)),
                       .events = g_array_new(false, false, sizeof(uint64_t)),
                       .job_groups = g_ptr_array_new_with_free_func(free_job_group),
                       .spread_jobs = g_array_new(false, false, sizeof(JobOwner)),
                       .allocated_hours =
                           g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref),
                       .job_group_set = g_hash_table_new(hash_job_group, are_job_groups_equal),
                       .run_allocations = g_array_new(false, false, sizeof(NodeAllocation)) };
    return window;
}

void window_free(SweepWindow *window)
{
    g_array_unref(window->allocations);
    g_array_unref(window->events);
    g_ptr_array_unref(window->job_groups);
    g_array_unref(window->spread_jobs);
    g_ptr_array_unref(window->allocated_hours);
    g_hash_table_unref(window->job_group_set);
    g_array_unref(window->run_allocations);
    g_free(window);
}

static NodeAllocation *get_run_allocation(const SweepWindow *window, unsigned index)
{
    return &g_array_index(window->run_allocations, NodeAllocation, index);
}

static const TopologyNode *get_node(const SweepWindow *window, const NodeAllocation *allocation)
{
    return &g_array_index(window->topology->nodes, TopologyNode, allocation->node);
}

/* Returns UNLISTED_INDEX if the inventory does not give the size of the node `name`. */
static unsigned find_node(const SweepWindow *window, const char *name)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(window->topology->node_indexes, name));
}

static void add_run_node(const char *name, void *context)
{
    SweepWindow *window = context;
    const unsigned index = window->run_allocations->len;

    g_array_set_size(window->run_allocations, index + 1);
    *get_run_allocation(window, index) = (NodeAllocation){ .node = find_node(window, name) };
}

/* Sets `run_allocations` to an empty allocation on each host of the NUL-terminated `nodelist`. */
static void set_run_nodes(SweepWindow *window, Span nodelist)
{
    /* Most lists are a single name, which needs no parsing. */
    const bool may_be_name = nodelist.length && nodelist.data[nodelist.length - 1] != ']';
    const unsigned node = may_be_name ? find_node(window, nodelist.data) : UNLISTED_INDEX;

    g_array_set_size(window->run_allocations, node != UNLISTED_INDEX);
    if (node != UNLISTED_INDEX)
        *get_run_allocation(window, 0) = (NodeAllocation){ .node = node };
    else
        hostlist_visit_hosts(nodelist, add_run_node, window);
}

static int64_t sum_node_sizes(const SweepWindow *window, NodeResource resource)
{
    int64_t size = 0;

    for (unsigned i = 0; i < window->run_allocations->len; i++)
        size += get_node(window, get_run_allocation(window, i))->size[resource];
    return size;
}

/* Splits `amount` over the run's nodes in proportion to their sizes. A node that is not in the
 * inventory has the mean size of the others. */
static void split_amount_by_node_size(const SweepWindow *window, NodeResource resource,
                                      int64_t amount)
{
    const unsigned count = window->run_allocations->len;
    const int64_t size = sum_node_sizes(window, resource);
    int64_t listed_count = 0, weight = 0, assigned = 0;

    for (unsigned i = 0; i < count; i++)
        listed_count += get_run_allocation(window, i)->node != UNLISTED_INDEX;

    const int64_t mean = size ? MAX(size / MAX(listed_count, 1), 1) : 1;
    const int64_t total_weight = size ? size + mean * (count - listed_count) : count;
    for (unsigned i = 0; i < count; i++) {
        NodeAllocation *allocation = get_run_allocation(window, i);

        weight += size && allocation->node != UNLISTED_INDEX
                      ? get_node(window, allocation)->size[resource]
                      : mean;
        allocation->amount[resource] =
            (weight == total_weight
                 ? amount
                 : (int64_t)((double)amount * (double)weight / (double)total_weight + 0.5)) -
            assigned;
        assigned += allocation->amount[resource];
    }
}

/* Parses `counts`, such as `10,2(x3)` or `40000M,8000M(x3)`. Returns false unless it has exactly
 * one amount per node. */
static bool apply_recorded_split(const SweepWindow *window, NodeResource resource, Span counts)
{
    unsigned index = 0;

    while (counts.length) {
        Span item = span_consume_field(&counts, ',');
        int64_t amount, repeats = 1;

        if (!consume_number(&item, &amount) || amount > INT32_MAX)
            return false;
        amount *= span_consume_prefix(&item, "M") ? MIB : 1;
        if ((span_consume_prefix(&item, "(x") && !consume_number(&item, &repeats)) ||
            repeats > window->run_allocations->len - index)
            return false;
        while (repeats--)
            get_run_allocation(window, index++)->amount[resource] = amount;
    }
    return index == window->run_allocations->len;
}

/* Converts the GPU count of `allocation` to an amount, at `gpu_units` for each. That is a rounded
 * mean if the GPUs differ in size, so an amount within that error of the node's size is the size.
 */
static void scale_gpu_count(const SweepWindow *window, NodeAllocation *allocation,
                            int64_t gpu_units)
{
    const int64_t count = allocation->amount[GPUS], size = get_node(window, allocation)->size[GPUS];

    allocation->amount[GPUS] = llabs(count * gpu_units - size) < count ? size : count * gpu_units;
}

/* Returns whether `gpus` are all GPUs of the run's nodes. */
static bool has_all_gpus(const SweepWindow *window, int64_t gpus)
{
    for (unsigned i = 0; i < window->run_allocations->len; i++) {
        const TopologyNode *node = get_node(window, get_run_allocation(window, i));

        gpus -= node->size[GPUS] / topology_get_device_units(node);
    }
    return gpus == 0;
}

/* Splits the resources of `run` over its nodes. Returns whether the split is an estimate that can
 * affect a node's free resources. */
static bool split_run(const SweepWindow *window, const AllocationRun *run)
{
    const int64_t cpus = MAX(run->cpus, 0), mem_bytes = MAX(run->mem_bytes, 0);
    const int64_t gpus = CLAMP(run->gpus, 0, INT32_MAX),
                  gpu_units = replace_unknown(run->gpu_units, 0);

    if (window->run_allocations->len == 1) {
        NodeAllocation *allocation = get_run_allocation(window, 0);

        allocation->amount[CPUS] = cpus;
        allocation->amount[MEMORY] = mem_bytes;
        allocation->amount[GPUS] = gpus;
        if (gpus)
            scale_gpu_count(window, allocation, gpu_units);
        return false;
    }

    const bool has_cpu_layout = apply_recorded_split(window, CPUS, run->cpus_per_node);
    const bool has_mem_layout =
        mem_bytes && apply_recorded_split(window, MEMORY, run->mem_per_node);
    if (!has_cpu_layout)
        split_amount_by_node_size(window, CPUS, cpus);
    if (!has_mem_layout)
        split_amount_by_node_size(window, MEMORY, mem_bytes);
    split_amount_by_node_size(window, GPUS, gpus);
    for (unsigned i = 0; gpus && i < window->run_allocations->len; i++)
        scale_gpu_count(window, get_run_allocation(window, i), gpu_units);
    return (gpus && !has_all_gpus(window, gpus)) ||
           (!(has_cpu_layout && (has_mem_layout || !mem_bytes)) &&
            cpus != sum_node_sizes(window, CPUS));
}

static void store_allocation(SweepWindow *window, const NodeAllocation *allocation, Period period)
{
    const uint64_t index = (uint64_t)window->allocations->len << 1;
    const uint64_t events[] = {
        (uint64_t)(period.since - window->period.since) << RADIX_KEY_SHIFT | index | 1,
        (uint64_t)(period.until - window->period.since) << RADIX_KEY_SHIFT | index,
    };

    if (allocation->node == UNLISTED_INDEX)
        return;
    window->initial_count += period.since == window->period.since;
    g_array_append_vals(window->allocations, allocation, 1);
    g_array_append_vals(window->events, events, 2);
}

static void add_outage(SweepWindow *window, const NodeOutage *outage)
{
    const Period period = period_intersect(window->period, outage->period);

    if (period.since >= period.until)
        return;
    set_run_nodes(window, span_from_string(outage->nodelist));
    for (unsigned i = 0; !outage->nodelist && i < window->topology->nodes->len; i++)
        g_array_append_vals(window->run_allocations, &(NodeAllocation){ .node = i }, 1);

    const bool is_partial = outage->occupancy == OCCUPANCY_RESERVED && outage->amount[CPUS] > 0 &&
                            outage->amount[CPUS] < sum_node_sizes(window, CPUS);
    if (is_partial)
        split_amount_by_node_size(window, CPUS, outage->amount[CPUS]);
    for (unsigned i = 0; i < window->run_allocations->len; i++) {
        NodeAllocation *allocation = get_run_allocation(window, i);

        allocation->occupancy = (uint8_t)(is_partial ? OCCUPANCY_RESERVED_CPUS : outage->occupancy);
        if (outage->occupancy == OCCUPANCY_DRAINED_TRES) {
            memcpy(allocation->amount, outage->amount, sizeof outage->amount);
            allocation->amount[GPUS] +=
                outage->untyped_gpus * topology_get_device_units(get_node(window, allocation));
        }
        store_allocation(window, allocation, period);
    }
}

void window_reset(SweepWindow *window, Period period, bool includes_end, GHashTable *matching_runs)
{
    window->period = period;
    window->includes_end = includes_end;
    window->matching_runs = matching_runs;
    window->initial_count = 0;
    g_array_set_size(window->allocations, 0);
    g_array_set_size(window->events, 0);
    g_array_set_size(window->spread_jobs, 0);
    g_ptr_array_set_size(window->job_groups, 0);
    g_hash_table_remove_all(window->job_group_set);
    window->last_job_group = NULL;
    g_ptr_array_set_size(window->allocated_hours, 0);
    for (unsigned i = 0; i < window->topology->node_groups->len; i++)
        g_ptr_array_add(window->allocated_hours, g_ptr_array_new_with_free_func(g_free));
    for (unsigned i = 0; i < window->topology->outages->len; i++)
        add_outage(window, &g_array_index(window->topology->outages, NodeOutage, i));
}

static const char *get_text_or_null(Span text)
{
    return text.length ? text.data : NULL;
}

static JobGroup *find_or_add_job_group(SweepWindow *window, const AllocationRun *run)
{
    const bool matches_filters =
        !window->matching_runs ||
        g_hash_table_contains(window->matching_runs, make_run_key(run->id, run->from));
    JobGroup *job_group = window->last_job_group;

    /* Compare pointers: a string that is unchanged between packed runs keeps its address. */
    if (job_group && job_group->matches_filters == matches_filters &&
        run->partition.data == window->last_partition.data &&
        run->largest_arch.data == window->last_arch.data)
        return job_group;

    const JobGroup key = { get_text_or_null(run->partition), get_text_or_null(run->largest_arch),
                           .matches_filters = matches_filters };
    window->last_partition = run->partition;
    window->last_arch = run->largest_arch;
    if (!(job_group = g_hash_table_lookup(window->job_group_set, &key))) {
        job_group = g_new(JobGroup, 1);
        *job_group =
            (JobGroup){ g_intern_string(key.partition), g_intern_string(key.largest_arch),
                        matches_filters, window->job_groups->len, .waits = wait_histogram_new() };
        g_ptr_array_add(window->job_groups, job_group);
        g_hash_table_add(window->job_group_set, job_group);
    }
    return window->last_job_group = job_group;
}

/* Most pairs of a job group and a node group have no hours, so only the others are stored. */
static AllocatedHours *find_or_add_allocated_hours(const SweepWindow *window,
                                                   const JobGroup *job_group, unsigned node_group)
{
    GPtrArray *sorted = window->allocated_hours->pdata[node_group];
    unsigned low = 0;

    for (unsigned high = sorted->len; low < high;) {
        const unsigned middle = (low + high) / 2;
        AllocatedHours *allocated = sorted->pdata[middle];

        if (allocated->job_group == job_group)
            return allocated;
        if (allocated->job_group->index < job_group->index)
            low = middle + 1;
        else
            high = middle;
    }

    AllocatedHours *allocated =
        g_malloc0(sizeof *allocated + window->computes_demand * sizeof(DemandHistogram));
    allocated->job_group = job_group;
    g_ptr_array_insert(sorted, (int)low, allocated);
    return allocated;
}

static void add_allocated_hours(AllocatedHours *allocated, const TopologyNode *node,
                                const NodeAllocation *allocation, const AllocationRun *run,
                                double seconds)
{
    const double cpu_hours = convert_to_hours(CPUS, (double)allocation->amount[CPUS] * seconds);

    for (NodeResource resource = 0; resource < RESOURCE_COUNT; resource++)
        allocated->hours[resource] +=
            convert_to_hours(resource, (double)allocation->amount[resource] * seconds);
    if (node->is_mem_scheduled && (!is_known(run->mem_bytes) || !node->size[MEMORY]))
        allocated->unknown_usage[MEMORY] += cpu_hours;
    if (allocation->has_unknown_gpus)
        allocated->unknown_usage[GPUS] +=
            convert_to_hours(GPUS, (double)node->size[GPUS] * seconds);
}

static void allocate_run(SweepWindow *window, const AllocationRun *run, JobGroup *job_group,
                         const JobOwner *owner, Period period)
{
    const int64_t length_s = run->until - run->from;
    /* The times of suspension are not recorded, so a job occupies its nodes from start to end, and
     * its hours are scaled to its elapsed time. */
    const double seconds = (double)(period.until - period.since) *
                           (double)replace_unknown(run->elapsed_s, length_s) / (double)length_s;

    set_run_nodes(window, run->nodelist);
    if (!window->run_allocations->len) {
        job_group->no_nodelist_cpu_hours +=
            convert_to_hours(CPUS, (double)MAX(run->cpus, 0) * seconds);
        return;
    }

    const bool is_estimated =
        split_run(window, run) || replace_unknown(run->elapsed_s, length_s) < length_s;
    for (unsigned i = 0; i < window->run_allocations->len; i++) {
        NodeAllocation *allocation = get_run_allocation(window, i);
        const TopologyNode *node = get_node(window, allocation);
        AllocatedHours *allocated =
            find_or_add_allocated_hours(window, job_group, node->node_group);

        allocation->owner = *owner;
        allocation->is_estimated = is_estimated;
        allocation->is_in_reservation = run->reservation.length > 0;
        allocation->has_unknown_gpus = !is_known(run->gpus) || !is_known(run->gpu_units) ||
                                       (node->has_unaccounted_gpus && !run->gpus);
        add_allocated_hours(allocated, node, allocation, run, seconds);
        if (window->computes_demand)
            demand_add_allocation(
                allocated->demand, run, node,
                convert_to_hours(CPUS, (double)allocation->amount[CPUS] * seconds));
        if (!window->skips_job_events)
            store_allocation(window, allocation, period);
    }
}

void window_add_run(SweepWindow *window, const AllocationRun *run)
{
    const Period period = period_intersect(window->period, (Period){ run->from, run->until });
    const bool ends_in_window = run->ended && run->until >= window->period.since &&
                                run->until < window->period.until + window->includes_end;

    if (period.since >= period.until && !ends_in_window)
        return;

    JobGroup *job_group = find_or_add_job_group(window, run);
    const JobOwner owner = { job_group, get_text_or_null(run->user),
                             get_text_or_null(run->account) };
    if (period.since < period.until)
        allocate_run(window, run, job_group, &owner, period);
    if (!ends_in_window || window->skips_job_events)
        return;
    if (run->wait_s >= 0)
        wait_histogram_add_job(&job_group->waits, run->wait_s);
    if (run->nodes_excess > 0)
        g_array_append_val(window->spread_jobs, owner);
}
