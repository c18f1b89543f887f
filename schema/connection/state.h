/* The state of a Session, which is read from eff_store.warehouse: the three versions, the time zone
 * and the time range of the jobs. */
#pragma once

#include "schema/access.h"

/* The times up to which `db prune` has removed a cluster's steps and jobs, or UNKNOWN. */
typedef struct {
    const char *cluster; /* interned */
    int64_t steps_pruned_time, pruned_time;
} PruningTimes;

/* Returns the element of `prunings` for `cluster`. If there is none, the times are UNKNOWN. */
PruningTimes pruning_get(const GArray *prunings, Span cluster);

/* Returns the latest times among the NULL-terminated `clusters`, or among all if it is NULL. */
PruningTimes pruning_get_latest(const GArray *prunings, const char *const *clusters);

typedef struct {
    PGconn *conn;
    struct ConnectionPool *pool; /* the owner of `conn`, or NULL if the session owns it */
    char *role;                  /* the role that the statements run as */
    char *display_name;          /* for messages; it contains no password */
    char *zone_name;
    GTimeZone *zone;
    int64_t first_time, last_time; /* the time range of the jobs; UNKNOWN if none has times */
    int64_t longest_run_s;
    GArray *prunings; /* PruningTimes of each cluster, sorted by name */
    /* The latest times among the selected clusters: all of them until session_select_clusters(). */
    int64_t steps_pruned_time, pruned_time;
    int64_t next_job_key;
    /* Outdated only under ACCESS_UPGRADE. In an earlier format, the members above are unset. */
    int format;
    bool has_current_schema, has_current_derivation;
    int64_t derived_until_key; /* the jobs below this key have the current derivation */
    AccessScope access_scope;
    bool was_created, is_reading;
    int64_t wait_notice_delay_s; /* a shorter wait for another writer is not logged */
} Session;

typedef struct {
    int64_t version; /* 0 if there is no warehouse; the transaction has then failed */
    bool is_replica, is_limited, may_write;
} WarehouseState;

/* Runs the statements of `preamble` and then reads the state, in one round trip. Fills `found`, and
 * fills `session` if the format is current. Fails for a newer format or derivation version. */
[[nodiscard]] bool state_read(Session *session, const char *preamble, WarehouseState *found,
                              GError **error);

/* Limits `steps_pruned_time` and `pruned_time` to `clusters`, which is NULL for all. */
void session_select_clusters(Session *session, const char *const *clusters);
