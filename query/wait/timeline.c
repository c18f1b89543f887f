#include "query/wait/timeline.h"

WaitTimeline timeline_make(const WaitRequest requests[static REQUEST_COUNT], int64_t time)
{
    WaitTimeline timeline = { .time = time };

    for (RequestVariant variant = 0; variant < REQUEST_COUNT; variant++)
        timeline.states[variant] =
            (RequestState){ requests[variant], .fit_since = UNKNOWN, .first_fit_time = UNKNOWN };
    return timeline;
}

/* Returns the total amount of `resource` that `request` needs on nodes like `node`. */
static int64_t compute_needed_amount(const WaitRequest *request, const TopologyNode *node,
                                     NodeResource resource)
{
    if (resource == CPUS && request->is_exclusive)
        return request->requested_cpus;
    if (resource == CPUS)
        return MIN(request->amount[CPUS], request->requested_cpus * node->cpus_per_core);
    return resource == MEMORY && !node->size[MEMORY] ? 0 : request->amount[resource];
}

static void tally_nodes(RequestState *state, const TopologyNode *node,
                        const NodeOccupancy *occupancy, int64_t count)
{
    const WaitRequest *request = &state->request;
    NodeTally *tally = &state->tally;
    bool is_busy = request->is_exclusive && occupancy->allocated[CPUS] > 0;
    bool is_withheld =
        occupancy->is_unavailable || (request->is_exclusive && occupancy->withheld[CPUS] > 0);
    int64_t free_amount[RESOURCE_COUNT];

    for (NodeResource resource = 0; resource < RESOURCE_COUNT; resource++) {
        const int64_t share = compute_needed_amount(request, node, resource) / request->node_count;
        const int64_t capacity = node->size[resource] * (resource == CPUS ? node->jobs_per_cpu : 1);
        const int64_t unallocated = MAX(capacity - occupancy->allocated[resource], 0);

        if (share > node->size[resource])
            return;
        free_amount[resource] = MAX(unallocated - occupancy->withheld[resource], 0);
        is_busy |= share > unallocated;
        is_withheld |= share > free_amount[resource];
    }
    tally->node_count += count;
    tally->fitting_count += !is_busy && !is_withheld ? count : 0;
    tally->outage_count += !is_busy && is_withheld ? count : 0;
    if (occupancy->is_unavailable)
        return;
    tally->available_count += count;
    tally->busy_count += is_busy ? count : 0;
    /* Memory that Slurm does not schedule is never the missing resource. */
    if (!node->size[MEMORY])
        free_amount[MEMORY] = request->amount[MEMORY];
    for (NodeResource resource = 0; resource < RESOURCE_COUNT; resource++)
        tally->free[resource] += count * free_amount[resource];
}

/* A smaller request is evaluated only until its first fit. */
static bool is_evaluated(const WaitTimeline *timeline, RequestVariant variant)
{
    const RequestState *state = &timeline->states[variant];

    return state->request.node_count &&
           (variant == REQUEST_ACTUAL || !is_known(state->first_fit_time));
}

void timeline_add_nodes(WaitTimeline *timeline, const TopologyNode *node,
                        const NodeOccupancy *occupancy, int64_t count)
{
    for (RequestVariant variant = 0; variant < REQUEST_COUNT; variant++)
        if (is_evaluated(timeline, variant))
            tally_nodes(&timeline->states[variant], node, occupancy, count);
}

void timeline_remove_all_nodes(WaitTimeline *timeline)
{
    for (RequestVariant variant = 0; variant < REQUEST_COUNT; variant++)
        timeline->states[variant].tally = (NodeTally){};
}

/* The first matching cause applies. WAIT_IN_USE means that the available nodes lack a resource in
 * total; WAIT_FRAGMENTED, that they have enough, but too few have one node's share of the
 * request. */
static WaitPart classify_state(const RequestState *state)
{
    const NodeTally *tally = &state->tally;
    const int64_t needed_count = state->request.node_count;

    if (tally->node_count < needed_count)
        return WAIT_NO_INVENTORY;
    if (tally->fitting_count >= needed_count)
        return WAIT_FITTED;
    /* A large cluster always has a few nodes down, which do not explain a wait while jobs block
     * more. */
    if (tally->available_count < needed_count ||
        (tally->fitting_count + tally->outage_count >= needed_count &&
         tally->outage_count >= tally->busy_count))
        return WAIT_UNAVAILABLE;
    for (NodeResource resource = 0; resource < RESOURCE_COUNT; resource++)
        if (tally->free[resource] < state->request.amount[resource])
            return WAIT_IN_USE;
    return WAIT_FRAGMENTED;
}

void timeline_advance(WaitTimeline *timeline, int64_t until)
{
    if (until <= timeline->time)
        return;
    timeline->part_s[classify_state(&timeline->states[REQUEST_ACTUAL])] += until - timeline->time;
    for (RequestVariant variant = 0; variant < REQUEST_COUNT; variant++) {
        RequestState *state = &timeline->states[variant];

        if (!is_evaluated(timeline, variant) ||
            state->tally.fitting_count < state->request.node_count) {
            state->fit_since = UNKNOWN;
            continue;
        }
        state->fit_since = replace_unknown(state->fit_since, timeline->time);
        if (until - state->fit_since >= SCHEDULING_DELAY_S)
            state->first_fit_time = replace_unknown(state->first_fit_time, state->fit_since);
    }
    timeline->time = until;
}

void timeline_skip(WaitTimeline *timeline, int64_t until, WaitPart part)
{
    if (until <= timeline->time)
        return;
    timeline->part_s[part] += until - timeline->time;
    timeline->time = until;
    for (RequestVariant variant = 0; variant < REQUEST_COUNT; variant++)
        timeline->states[variant].fit_since = UNKNOWN;
}

int64_t timeline_get_last_fit_s(const WaitTimeline *timeline)
{
    return timeline->time -
           replace_unknown(timeline->states[REQUEST_ACTUAL].fit_since, timeline->time);
}

int64_t timeline_get_gain_s(const WaitTimeline *timeline, RequestVariant variant)
{
    const int64_t actual_time = replace_unknown(timeline->states[REQUEST_ACTUAL].first_fit_time,
                                                timeline->time - timeline_get_last_fit_s(timeline));

    for (WaitPart part = WAIT_FITTED + 1; part < WAIT_PART_COUNT; part++)
        if (timeline->part_s[part])
            return 0;
    return MAX(actual_time - replace_unknown(timeline->states[variant].first_fit_time, actual_time),
               0);
}
