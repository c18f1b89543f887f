#include "query/utilization/sweep.h"

#include "query/utilization/radix.h"

/* A free CPU is usable only with this much free memory, or with its node's memory per CPU if that
 * is less. Nearly every job requests more, so stranded hours are a lower bound. */
static constexpr int64_t MIN_MEM_PER_CPU = GIB;
/* Fractions of a node are fixed-point integers, so that their sums return to exactly 0. */
static constexpr double FRACTION_SCALE = 1073741824.0;
static constexpr unsigned PREFETCH_DISTANCE = 8;

/* Time integrals of a node's stranded resources per unit of its jobs' total imbalance. A job is
 * attributed its imbalance times their increase while it ran. */
typedef struct {
    double cpus, gpus, estimated_cpus;
} StrandedIntegrals;

/* How far a job's fraction of a node's memory exceeds its fraction of the CPUs (`cpus`), and how
 * far the larger of those exceeds its fraction of the GPUs (`gpus`). */
typedef struct {
    int64_t cpus, gpus;
} AllocationImbalance;

/* What is recorded at the start of a job's allocation, to attribute hours at its end. */
typedef struct {
    AllocationImbalance imbalance;
    StrandedIntegrals integrals;
} AllocationStart;

typedef struct {
    const TopologyNode *node;
    const NodeGroup *node_group;
    int64_t mem_per_cpu_bytes;
    uint32_t last_second; /* the node's time is accumulated up to this second */
    double absent_s;
    int occupancy_counts[OCCUPANCY_COUNT], estimated_count, unknown_gpu_job_count;
    int64_t allocated[RESOURCE_COUNT], drained[RESOURCE_COUNT], reserved_cpus, cpus_in_reservation;
    AllocationImbalance imbalance;
    StrandedIntegrals integrals;

    /* Derived by update_free_resources(). */
    int64_t free[RESOURCE_COUNT], stranded[RESOURCE_COUNT], unused_reserved_cpus;
    int64_t free_drained[RESOURCE_COUNT]; /* not included in `free` */
    int64_t usable_cpus;
    bool is_empty;
} SweepNodeState;

typedef struct {
    const SweepWindow *window;
    SweepResult *sweep;
    SweepNodeState *states;
    AllocationStart *starts; /* per allocation; NULL unless fragmentation is computed */
} SweepContext;

static uint32_t get_event_second(uint64_t event)
{
    return (uint32_t)(event >> RADIX_KEY_SHIFT);
}

static uint32_t get_event_index(uint64_t event)
{
    return (uint32_t)event >> 1;
}

static int get_event_sign(uint64_t event)
{
    return event & 1 ? 1 : -1;
}

static bool is_node_down(const SweepNodeState *state)
{
    return state->occupancy_counts[OCCUPANCY_DOWN] ||
           state->occupancy_counts[OCCUPANCY_PLANNED_DOWN];
}

static bool is_node_unavailable(const SweepNodeState *state)
{
    return is_node_down(state) || state->occupancy_counts[OCCUPANCY_RESERVED];
}

static bool is_node_absent(const SweepNodeState *state)
{
    return state->occupancy_counts[OCCUPANCY_ABSENT] && !state->occupancy_counts[OCCUPANCY_JOB];
}

/* Returns how many of `cpus` the node has enough free memory for. */
static int64_t count_usable_cpus(const SweepNodeState *state, int64_t cpus)
{
    return cpus * state->mem_per_cpu_bytes <= state->free[MEMORY]
               ? cpus
               : state->free[MEMORY] / state->mem_per_cpu_bytes;
}

static void compute_stranded_resources(SweepNodeState *state, int64_t free_cpus)
{
    const TopologyNode *node = state->node;
    /* On an oversubscribed node, a new job can also get CPUs that are already allocated. */
    const int64_t available_cpus =
        node->jobs_per_cpu == 1
            ? free_cpus
            : CLAMP(node->size[CPUS] * node->jobs_per_cpu - state->allocated[CPUS], 0,
                    node->size[CPUS]);

    state->stranded[CPUS] = free_cpus - state->usable_cpus;
    state->stranded[MEMORY] = available_cpus ? 0 : state->free[MEMORY];
    if (state->free[GPUS] && !state->unknown_gpu_job_count) {
        const int64_t cores = count_usable_cpus(state, available_cpus) / node->cpus_per_core;

        state->stranded[GPUS] = MAX(state->free[GPUS] - cores * topology_get_device_units(node), 0);
    }
}

static void update_free_resources(SweepNodeState *state)
{
    const TopologyNode *node = state->node;
    const bool exists = !is_node_absent(state);

    for (NodeResource resource = 0; resource < RESOURCE_COUNT; resource++) {
        const int64_t unallocated =
            exists ? MAX(node->size[resource] - state->allocated[resource], 0) : 0;

        state->free_drained[resource] = MIN(state->drained[resource], unallocated);
        state->free[resource] = unallocated - state->free_drained[resource];
        state->stranded[resource] = 0;
    }
    state->usable_cpus = state->unused_reserved_cpus = 0;
    state->is_empty = false;
    if (is_node_unavailable(state))
        return;

    state->unused_reserved_cpus =
        CLAMP(state->reserved_cpus - state->cpus_in_reservation, 0, state->free[CPUS]);
    const int64_t cpus = state->free[CPUS] - state->unused_reserved_cpus;
    state->usable_cpus = count_usable_cpus(state, cpus);
    state->is_empty = !state->occupancy_counts[OCCUPANCY_JOB] &&
                      !state->occupancy_counts[OCCUPANCY_RESERVED_CPUS];
    if (!state->is_empty)
        compute_stranded_resources(state, cpus);
}

/* Adds the allocation up to the node's size to `busy`, and the rest to `excess`. If an estimated
 * split overfills a node that is not oversubscribed, the rest was busy on another node. */
static void add_allocated_time(UtilizationMetrics *sums, const SweepNodeState *state,
                               double seconds)
{
    const TopologyNode *node = state->node;
    const bool can_exceed = !state->estimated_count || node->jobs_per_cpu > 1;

    for (NodeResource resource = 0; resource < RESOURCE_COUNT; resource++) {
        const int64_t allocated = state->allocated[resource], size = node->size[resource];
        const int64_t excess = allocated > size && size && can_exceed ? allocated - size : 0;

        sums->busy[resource] += (double)(allocated - excess) * seconds;
        sums->excess[resource] += (double)excess * seconds;
    }
}

/* Adds the node's amounts, multiplied by the seconds since its last event, to its group's sums. */
static void accumulate_node_time(const SweepContext *context, SweepNodeState *state,
                                 uint32_t second)
{
    const TopologyNode *node = state->node;
    UtilizationMetrics *sums = &context->sweep->node_groups[node->node_group];
    const double seconds = second - state->last_second;
    const bool is_unavailable = is_node_unavailable(state);
    double *category_sums = is_node_down(state) ? sums->down
                            : is_unavailable    ? sums->reserved
                                                : sums->stranded;
    const int64_t *amounts = is_unavailable ? state->free : state->stranded;
    const double stranded_cpus = (double)state->stranded[CPUS] * seconds;

    state->last_second = second;
    if (is_node_absent(state)) {
        state->absent_s += seconds;
        return;
    }
    if (state->occupancy_counts[OCCUPANCY_ABSENT])
        sums->inferred += (double)node->size[CPUS] * seconds;
    for (NodeResource resource = 0; resource < RESOURCE_COUNT; resource++)
        category_sums[resource] += (double)amounts[resource] * seconds;
    if (state->occupancy_counts[OCCUPANCY_DRAINED_TRES])
        for (NodeResource resource = 0; resource < RESOURCE_COUNT; resource++)
            sums->down[resource] += (double)state->free_drained[resource] * seconds;
    if (state->occupancy_counts[OCCUPANCY_JOB])
        add_allocated_time(sums, state, seconds);
    sums->reserved[CPUS] += (double)state->unused_reserved_cpus * seconds;
    if (state->occupancy_counts[OCCUPANCY_PLANNED_DOWN])
        sums->down_planned += (double)state->free[CPUS] * seconds;
    if (state->is_empty)
        sums->on_empty_nodes += (double)state->free[CPUS] * seconds;
    if (state->estimated_count) {
        sums->estimated += seconds;
        sums->stranded_estimated += stranded_cpus;
    }
    if (state->stranded[CPUS] && state->imbalance.cpus) {
        state->integrals.cpus += stranded_cpus / (double)state->imbalance.cpus;
        if (state->estimated_count)
            state->integrals.estimated_cpus += stranded_cpus / (double)state->imbalance.cpus;
    }
    if (state->stranded[GPUS] && state->imbalance.gpus)
        state->integrals.gpus +=
            (double)state->stranded[GPUS] * seconds / (double)state->imbalance.gpus;
}

static UsableCpus get_usable_cpus(const SweepNodeState *state)
{
    return (UsableCpus){ state->is_empty * state->usable_cpus,
                         !state->is_empty * state->usable_cpus };
}

static AllocationImbalance compute_imbalance(const TopologyNode *node,
                                             const NodeAllocation *allocation)
{
    int64_t fractions[RESOURCE_COUNT] = {};

    for (NodeResource resource = 0; resource < RESOURCE_COUNT; resource++)
        if (node->size[resource])
            fractions[resource] =
                (int64_t)(FRACTION_SCALE *
                          MIN((double)allocation->amount[resource] / (double)node->size[resource],
                              1));
    return (
        AllocationImbalance){ MAX(fractions[MEMORY] - fractions[CPUS], 0),
                              MAX(MAX(fractions[CPUS], fractions[MEMORY]) - fractions[GPUS], 0) };
}

static void attribute_stranded_hours(const SweepContext *context, SweepNodeState *state,
                                     const NodeAllocation *allocation, AllocationStart *start,
                                     int sign)
{
    const AllocationImbalance imbalance =
        sign > 0 ? compute_imbalance(state->node, allocation) : start->imbalance;
    const StrandedIntegrals *start_integrals = &start->integrals;

    state->imbalance.cpus += sign * imbalance.cpus;
    state->imbalance.gpus += sign * imbalance.gpus;
    if (sign > 0) {
        *start = (AllocationStart){ imbalance, state->integrals };
        return;
    }
    if (state->integrals.cpus == start_integrals->cpus &&
        state->integrals.gpus == start_integrals->gpus)
        return;

    const StrandedAttribution attribution = {
        allocation->owner,
        state->node_group->arch,
        convert_to_hours(CPUS,
                         (double)imbalance.cpus * (state->integrals.cpus - start_integrals->cpus)),
        convert_to_hours(GPUS,
                         (double)imbalance.gpus * (state->integrals.gpus - start_integrals->gpus)),
        convert_to_hours(CPUS, (double)imbalance.cpus * (state->integrals.estimated_cpus -
                                                         start_integrals->estimated_cpus)),
    };
    if (attribution.cpu_hours > 0 || attribution.gpu_hours > 0)
        g_array_append_val(context->sweep->attributions, attribution);
}

static void update_node_state(SweepNodeState *state, const NodeAllocation *allocation, int sign)
{
    state->occupancy_counts[allocation->occupancy] += sign;
    state->estimated_count += sign * allocation->is_estimated;
    state->unknown_gpu_job_count += sign * allocation->has_unknown_gpus;
    if (allocation->occupancy == OCCUPANCY_RESERVED_CPUS)
        state->reserved_cpus += sign * allocation->amount[CPUS];
    if (allocation->is_in_reservation)
        state->cpus_in_reservation += sign * allocation->amount[CPUS];
    if (allocation->occupancy == OCCUPANCY_JOB)
        for (NodeResource resource = 0; resource < RESOURCE_COUNT; resource++)
            state->allocated[resource] += sign * allocation->amount[resource];
    if (allocation->occupancy == OCCUPANCY_DRAINED_TRES)
        for (NodeResource resource = 0; resource < RESOURCE_COUNT; resource++)
            state->drained[resource] +=
                sign * MIN(allocation->amount[resource], state->node->size[resource]);
    update_free_resources(state);
}

static void apply_event(const SweepContext *context, uint64_t event)
{
    const uint32_t second = get_event_second(event), index = get_event_index(event);
    const int sign = get_event_sign(event);
    const NodeAllocation *allocation =
        &g_array_index(context->window->allocations, NodeAllocation, index);
    SweepNodeState *state = &context->states[allocation->node];
    LargestFit *largest_fit = context->sweep->largest_fit;

    g_assert(state->node); /* allocations on unlisted nodes are not stored */
    if (second != state->last_second)
        accumulate_node_time(context, state, second);

    const UsableCpus cpus_before = get_usable_cpus(state);
    update_node_state(state, allocation, sign);
    if (!largest_fit)
        return;
    if (allocation->occupancy == OCCUPANCY_JOB)
        attribute_stranded_hours(context, state, allocation, &context->starts[index], sign);
    largest_fit_advance(largest_fit, second);
    largest_fit_update_node(largest_fit, state->node->node_group, cpus_before,
                            get_usable_cpus(state));
}

static void apply_events(const SweepContext *context)
{
    const GArray *allocations = context->window->allocations;
    const uint64_t *events = (const uint64_t *)context->window->events->data;
    const unsigned event_count = context->window->events->len;

    for (unsigned i = 0; i < event_count; i++) {
        const unsigned later_index =
            get_event_index(events[MIN(i + PREFETCH_DISTANCE, event_count - 1)]);

        /* The allocations are in the order of the packed runs, not of time. */
        __builtin_prefetch(&g_array_index(allocations, NodeAllocation, later_index).amount);
        __builtin_prefetch(&g_array_index(allocations, NodeAllocation, later_index).node);
        if (context->starts)
            __builtin_prefetch(&context->starts[later_index].integrals);
        apply_event(context, events[i]);
    }
}

static void begin_sweep(const SweepContext *context)
{
    const ClusterTopology *topology = context->window->topology;

    for (unsigned i = UNLISTED_INDEX + 1; i < topology->nodes->len; i++) {
        SweepNodeState *state = &context->states[i];
        const TopologyNode *node = state->node = &g_array_index(topology->nodes, TopologyNode, i);

        state->node_group = &g_array_index(topology->node_groups, NodeGroup, node->node_group);
        state->mem_per_cpu_bytes =
            MIN(node->size[MEMORY] / MAX(node->size[CPUS], 1), MIN_MEM_PER_CPU);
        update_free_resources(state);
        if (context->sweep->largest_fit)
            largest_fit_update_node(context->sweep->largest_fit, node->node_group, (UsableCpus){},
                                    get_usable_cpus(state));
    }
}

static void end_sweep(const SweepContext *context)
{
    const ClusterTopology *topology = context->window->topology;
    const uint32_t length_s =
        (uint32_t)(context->window->period.until - context->window->period.since);

    for (unsigned i = UNLISTED_INDEX + 1; i < topology->nodes->len; i++) {
        const TopologyNode *node = context->states[i].node;
        UtilizationMetrics *sums = &context->sweep->node_groups[node->node_group];

        accumulate_node_time(context, &context->states[i], length_s);

        const double absent_s = context->states[i].absent_s, present_s = length_s - absent_s;
        for (NodeResource resource = 0; resource < RESOURCE_COUNT; resource++)
            sums->capacity[resource] += (double)node->size[resource] * present_s;
        sums->absent += (double)node->size[CPUS] * absent_s;
        if (node->has_unaccounted_gpus)
            sums->unaccounted_gpus += (double)node->size[GPUS] / UNITS_PER_GPU * present_s;
        if (!node->size[CPUS])
            sums->unknown_size += present_s;
        if (!node->size[MEMORY])
            sums->unscheduled_memory += (double)node->size[CPUS] * present_s;
    }
    for (unsigned i = 0; i < topology->node_groups->len; i++)
        metrics_convert_to_hours(&context->sweep->node_groups[i]);
    if (context->sweep->largest_fit)
        largest_fit_advance(context->sweep->largest_fit, length_s);
}

SweepResult *sweep_process_window(SweepWindow *window, const bool *is_pool_selected)
{
    const ClusterTopology *topology = window->topology;
    SweepResult *sweep = g_new(SweepResult, 1);
    g_autofree SweepNodeState *node_states = g_new0(SweepNodeState, topology->nodes->len);
    g_autofree AllocationStart *starts =
        is_pool_selected ? g_new(AllocationStart, window->allocations->len) : NULL;
    const SweepContext context = { window, sweep, node_states, starts };

    *sweep = (SweepResult){ g_new0(UtilizationMetrics, topology->node_groups->len),
                            g_array_new(false, false, sizeof(StrandedAttribution)),
                            is_pool_selected ? largest_fit_new(topology, is_pool_selected) : NULL };
    radix_sort_items(window->events);
    begin_sweep(&context);
    apply_events(&context);
    end_sweep(&context);
    return sweep;
}

void sweep_result_free(SweepResult *sweep)
{
    g_array_unref(sweep->attributions);
    g_clear_pointer(&sweep->largest_fit, largest_fit_free);
    g_free(sweep->node_groups);
    g_free(sweep);
}

void sweep_visit_occupancy(SweepWindow *window, const bool *is_selected, OccupancyVisitor *visit,
                           void *context)
{
    const GArray *nodes = window->topology->nodes;
    g_autofree SweepNodeState *states = g_new0(SweepNodeState, nodes->len);

    radix_sort_items(window->events);
    for (unsigned i = 0; i < window->events->len; i++) {
        const uint64_t event = g_array_index(window->events, uint64_t, i);
        const NodeAllocation *allocation =
            &g_array_index(window->allocations, NodeAllocation, get_event_index(event));
        SweepNodeState *state = &states[allocation->node];
        NodeOccupancy occupancy;

        if (!is_selected[allocation->node])
            continue;
        state->node = &g_array_index(nodes, TopologyNode, allocation->node);
        update_node_state(state, allocation, get_event_sign(event));
        memcpy(occupancy.allocated, state->allocated, sizeof state->allocated);
        memcpy(occupancy.withheld, state->free_drained, sizeof state->free_drained);
        occupancy.withheld[CPUS] += state->unused_reserved_cpus;
        occupancy.is_unavailable = is_node_unavailable(state);
        visit(window->period.since + get_event_second(event), allocation->node, &occupancy,
              context);
    }
}
