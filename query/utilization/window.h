/* The allocations of jobs, outages and reservations to nodes during a sweep window: a period in
 * which the topology and the grouping keys are constant. */
#pragma once

#include "query/utilization/demand.h"
#include "query/utilization/wait_histogram.h"

/* Jobs that belong to the same rows in every aggregate that is not by user or account. */
typedef struct {
    const char *partition, *largest_arch; /* interned */
    bool matches_filters;                 /* see scan_has_job_filters() */
    unsigned index;                       /* in SweepWindow.job_groups */
    double no_nodelist_cpu_hours;         /* of the jobs without a node list */
    WaitHistogram waits;                  /* of the jobs that ended in the window */
} JobGroup;

/* CPU, GiB and GPU hours that a job group was allocated on a node group. */
typedef struct {
    const JobGroup *job_group;
    double hours[RESOURCE_COUNT];
    double unknown_usage[RESOURCE_COUNT]; /* see UtilizationMetrics */
    DemandHistogram demand[];             /* one element if the window `computes_demand` */
} AllocatedHours;

typedef struct {
    const JobGroup *job_group;
    const char *user, *account; /* borrowed from the packed runs; NULL if unknown */
} JobOwner;

typedef struct {
    int64_t amount[RESOURCE_COUNT];
    JobOwner owner;
    unsigned node;
    uint8_t occupancy;
    bool is_estimated, is_in_reservation, has_unknown_gpus;
} NodeAllocation;

typedef struct {
    const ClusterTopology *topology;
    /* Set by the caller. With `skips_job_events`, jobs add only to `allocated_hours`. */
    bool computes_demand, skips_job_events;
    Period period;
    bool includes_end;         /* jobs that end at `period.until` are counted too */
    GHashTable *matching_runs; /* a set of make_run_key(); NULL if all runs match */

    GArray *allocations;    /* NodeAllocation */
    unsigned initial_count; /* allocations that begin at `period.since` */
    GArray *events;         /* uint64_t: second << 32 | allocation index << 1 | is_start */
    GPtrArray *job_groups;  /* JobGroup, in order of first use */
    GArray *spread_jobs;    /* JobOwner: jobs that ended, and had more nodes than needed */
    /* For each node group, a GPtrArray of its AllocatedHours, in the order of `job_groups`. */
    GPtrArray *allocated_hours;

    GHashTable *job_group_set; /* `job_groups`, indexed by their first three members */
    JobGroup *last_job_group;  /* caches the last lookup */
    Span last_partition, last_arch;
    GArray *run_allocations; /* NodeAllocation: of the current run or outage */
} SweepWindow;

SweepWindow *window_new(const ClusterTopology *topology);
void window_free(SweepWindow *window);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SweepWindow, window_free)

/* Empties `window` and adds the outages in `period`. It borrows `matching_runs`. */
void window_reset(SweepWindow *window, Period period, bool includes_end, GHashTable *matching_runs);
/* Ignores a `run` outside the period. Its strings must be NUL-terminated, and stay valid until the
 * next reset. */
void window_add_run(SweepWindow *window, const AllocationRun *run);

/* Returns whether the allocations exceed 1 / `divisor` of the memory limit; beyond the whole limit,
 * the window must be shortened. The initial allocations are not counted, and raise the limit to
 * their number. */
static inline bool window_exceeds_limit(const SweepWindow *window, unsigned divisor)
{
    /* A sweep needs up to 200 bytes per allocation. */
    constexpr unsigned default_max_allocations = 200000;

    return (uint64_t)(window->allocations->len - window->initial_count) * divisor >
           MAX(window->initial_count, default_max_allocations);
}

static inline void *make_run_key(int64_t id, int64_t from)
{
    return GSIZE_TO_POINTER((uint64_t)id * UINT64_C(0x9e3779b97f4a7c15) + (uint64_t)from);
}
