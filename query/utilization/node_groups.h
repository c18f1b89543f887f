/* Divides the nodes of an inventory into node groups and pools. */
#pragma once

#include "base/text.h"

#include <stdint.h>

/* The index of the placeholder node, and node group, for nodes that are not in the inventory. */
constexpr int UNLISTED_INDEX = 0;

/* The nodes of one architecture in one partition. A job is assumed not to span pools. */
typedef struct {
    const char *partition; /* NULL for nodes in no partition */
    const char *arch;
} NodePool;

/* Nodes that belong to the same pools. */
typedef struct {
    const char *arch;
    GArray *pools; /* unsigned: indexes into the cluster's pools */
} NodeGroup;

typedef struct {
    const char *name; /* interned */
    Span nodelist;    /* must pass hostlist_count_hosts() */
    int64_t jobs_per_cpu;
} PartitionDefinition;

typedef struct {
    const char *name;
    const char *arch; /* interned */
    /* Set by node_groups_assign_nodes(). */
    unsigned node_group;
    int64_t jobs_per_cpu; /* the maximum over its partitions */
} NodeAssignment;

/* Completes each NodeAssignment of `nodes` but that at UNLISTED_INDEX. Appends to `pools` and
 * `node_groups`, in the order of their first nodes. `partitions` has PartitionDefinition. */
void node_groups_assign_nodes(GArray *nodes, const GArray *partitions, GArray *pools,
                              GArray *node_groups);
