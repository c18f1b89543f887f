/* A cluster's nodes and partitions at one time, and its outages and reservations. Architecture and
 * partition names are interned, so they are compared by pointer. */
#pragma once

#include "query/utilization/loaded_intervals.h"
#include "query/utilization/node_groups.h"
#include "schema/rollups.h"

typedef enum {
    CPUS,
    MEMORY,
    GPUS,
    RESOURCE_COUNT,
} NodeResource;

/* Converts `amount_s`, an amount of `resource` times seconds, to CPU, GiB or GPU hours. */
static inline double convert_to_hours(NodeResource resource, double amount_s)
{
    const int64_t unit = resource == MEMORY ? GIB : resource == GPUS ? UNITS_PER_GPU : 1;

    return amount_s / (double)(unit * HOUR_S);
}

/* Resource amounts are in CPUs, bytes, and UNITS_PER_GPU per GPU. */
typedef struct {
    int64_t size[RESOURCE_COUNT]; /* memory is 0 unless Slurm schedules it; all are 0 if unknown */
    int64_t cpus_per_core;
    int64_t jobs_per_cpu; /* the maximum over its partitions */
    bool is_mem_scheduled;
    bool has_unaccounted_gpus; /* Slurm does not record all use of its GPUs */
    unsigned node_group;
    int64_t slice_units; /* if its GPUs are MIG slices of one type, the size of each; else 0 */
    const char *features, *gpu_type; /* NULL for none */
} TopologyNode;

/* Returns the size of one of the GPUs of `node`, or an upper bound if they differ. */
static inline int64_t topology_get_device_units(const TopologyNode *node)
{
    return node->slice_units ? node->slice_units : UNITS_PER_GPU;
}

typedef enum {
    OCCUPANCY_JOB,
    OCCUPANCY_DOWN,
    OCCUPANCY_PLANNED_DOWN,
    OCCUPANCY_RESERVED,
    OCCUPANCY_RESERVED_CPUS, /* reserves only some of the node's CPUs */
    OCCUPANCY_DRAINED_TRES,  /* drains only some CPUs, memory or GPUs */
    OCCUPANCY_ABSENT,        /* the node does not exist, unless a job runs on it */
    OCCUPANCY_COUNT,
} OccupancyType;

typedef struct {
    Period period;
    OccupancyType occupancy;
    const char *nodelist;           /* NULL for all nodes */
    int64_t amount[RESOURCE_COUNT]; /* from its TRES; 0 for a resource that is not listed */
    int64_t untyped_gpus;           /* not in `amount`, as their size depends on the node */
    const char *reservation;        /* its name; NULL unless it is a reservation */
} NodeOutage;

typedef struct {
    GArray *nodes, *node_groups, *pools; /* TopologyNode, NodeGroup, NodePool */
    GHashTable *node_indexes;            /* name to index, for the nodes whose size is known */
    Period valid_period;                 /* when the members above are valid */
    GArray *outages;                     /* NodeOutage, for the whole period that was read */
    Period event_period;                 /* when outages are known; may be empty */
    PGresult *node_rows, *partition_rows, *outage_rows, *resize_rows;
} ClusterTopology;

/* Returns a topology without nodes or history. */
ClusterTopology *topology_new(void);
/* Reads the history of the cluster of `loaded` during `period`. Returns NULL on failure. The result
 * has no nodes before topology_advance(). */
[[nodiscard]] ClusterTopology *topology_read(PGconn *conn, const LoadedIntervals *loaded,
                                             Period period, GError **error);
/* Like topology_read(), but without outages and resizes, which a restricted role may not read. */
[[nodiscard]] ClusterTopology *topology_read_inventory(PGconn *conn, const char *cluster,
                                                       Period period, GError **error);
void topology_free(ClusterTopology *topology);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ClusterTopology, topology_free)

/* Sets the nodes, groups and pools to those at `time`, which must not decrease between calls. */
void topology_advance(ClusterTopology *topology, int64_t time);

/* Returns, for each pool, a GArray of the ascending unsigned indexes of its node groups. */
GPtrArray *topology_list_pool_groups(const ClusterTopology *topology);

/* The first inventory applies to all earlier time, but Slurm's events may record another CPU count
 * then. Returns the absolute difference in CPU hours over `period`. */
double topology_get_resized_cpu_hours(const ClusterTopology *topology, Period period);
