/* Finds the partitions that share nodes. */
#pragma once

#include "query/utilization/topology.h"

/* Returns, for each pool of `topology`, a comma list of the other partitions that contain some of
 * its nodes. Each is an interned GRefString, so equal lists are one pointer. */
GPtrArray *overlaps_list_for_pools(const ClusterTopology *topology);

/* Returns the names in the comma lists `lists` as one sorted comma list without duplicates, which
 * the caller frees; NULL if there are none. */
char *overlaps_join_lists(const GPtrArray *lists);
