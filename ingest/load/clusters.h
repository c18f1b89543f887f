/* Names clusters, and assigns one to rows that have no Cluster value. A wrong assignment would
 * duplicate or mix jobs, so ambiguous input is an error. */
#pragma once

#include "schema/connection/session.h"

/* The cluster of unnamed jobs in an empty warehouse, until a load or the admin renames it. */
#define DEFAULT_CLUSTER "default"

/* Returns the sorted names of the stored clusters. The caller frees them. */
[[nodiscard]] GStrv clusters_read_names(const Session *session, GError **error);

/* Returns a map from the GQuark of an input cluster name (0 for none) to that of the stored
 * cluster. It has the former names of renamed clusters, and the assignments of load `load_id`
 * unless that is 0. The caller frees it. */
[[nodiscard]] GHashTable *cluster_map_read(PGconn *conn, int64_t load_id, GError **error);

/* The map's value for clusters that `db drop-cluster` removed. */
constexpr GQuark DROPPED_CLUSTER = UINT32_MAX;

/* Returns the cluster for `input_name`, or `input_name` if `map` has no entry for it. */
GQuark cluster_map_get(GHashTable *map, GQuark input_name);

typedef struct {
    GQuark fallback_cluster;   /* for rows that name no cluster; 0 if there are none */
    GQuark default_renamed_to; /* the new name of DEFAULT_CLUSTER, or 0 */
} ClusterAssignment;

/* Sets `assignment`, or fails if it is ambiguous. `requested` is the name from --cluster or the
 * inventory, or NULL. `input_clusters` is a set of GQuarks, with 0 for unnamed rows. */
[[nodiscard]] bool clusters_assign(const char *const *stored, const char *requested,
                                   GHashTable *input_clusters, ClusterAssignment *assignment,
                                   GError **error);

/* Sets `error` and returns false: cluster `name` shares no job or node with DEFAULT_CLUSTER. */
[[nodiscard]] bool clusters_fail_adoption(const char *name, GError **error);

/* Fails if `name` is empty, is not UTF-8 or contains a comma. */
[[nodiscard]] bool cluster_check_name(const char *name, GError **error);

[[nodiscard]] bool cluster_register(const Session *session, const char *name, GError **error);

/* Runs `pattern` for each table with a cluster column. In it, %1$s is the table, %2$I the column,
 * $1 is `first` and $2 is `second`, which may be NULL. The billing tables are those of rates,
 * budgets and statements. */
[[nodiscard]] bool clusters_run_on_tables(PGconn *conn, const char *pattern,
                                          bool skips_billing_tables, const char *first,
                                          const char *second, GError **error);

/* `new_name` must be unused. Later input that names `old_name` is assigned to `new_name`. */
[[nodiscard]] bool cluster_rename(const Session *session, const char *old_name,
                                  const char *new_name, GError **error);

/* Renames DEFAULT_CLUSTER to `name`, and records that this transaction's loads caused it. */
[[nodiscard]] bool cluster_adopt_default(const Session *session, const char *name, GError **error);

/* Reverts cluster_adopt_default() if its loads and all later ones have been removed. */
[[nodiscard]] bool cluster_revert_adoption(const Session *session, GError **error);
