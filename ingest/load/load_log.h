/* Records the source, observation time and clusters of each load, for eff.loads. */
#pragma once

#include "model/end_histogram.h"
#include "schema/connection/db.h"

typedef enum {
    LOAD_JOBS,
    LOAD_NODES,
    LOAD_EVENTS,
    LOAD_PROFILE,
    LOAD_POLLS,
    LOAD_SAMPLES,
    LOAD_ACCOUNTS,
} LoadKind;

/* The values of eff_store.load.kind, indexed by LoadKind. */
extern const char *const load_kind_names[];

typedef struct {
    LoadKind kind;
    const char *source;
    const char *zone_name; /* may be NULL */
    const char *cluster;   /* for polls and samples, which share a load per cluster and day */
    int64_t observed_us;
} LoadDescription;

/* Records a load, or continues the current day's load of polls or samples, and sets `*load_id`. */
[[nodiscard]] bool load_log_add_load(PGconn *conn, const LoadDescription *description,
                                     int64_t *load_id, GError **error);

[[nodiscard]] bool load_log_add_chunk(PGconn *conn, int64_t load_id, const char *digest,
                                      int64_t observed_us, GError **error);

/* Statistics of the rows of one load that have the same Cluster value. */
typedef struct {
    int64_t load_id;
    GQuark input_name; /* 0 for rows that name no cluster */
    GQuark cluster;    /* 0 until a cluster is assigned */
    int64_t job_rows;
    int64_t first_time;      /* the earliest time in the rows, or UNKNOWN */
    EndHistogram *histogram; /* owned by the array that holds this element */
} LoadCluster;

GArray *load_clusters_new(void);

/* Adds `part` to the element of `clusters` with its load and input name, or appends a copy.
 * part->histogram may be NULL. */
void load_clusters_merge(GArray *clusters, const LoadCluster *part);

/* Adds the counts of `cluster` to its load. With `is_replay`, it keeps the larger row count. */
[[nodiscard]] bool load_log_add_cluster(PGconn *conn, const LoadCluster *cluster, bool is_replay,
                                        GError **error);

/* Deletes the archived chunks that no load refers to. */
[[nodiscard]] bool load_log_delete_unused_chunks(PGconn *conn, GError **error);
