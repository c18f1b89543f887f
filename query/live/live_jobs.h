/* Job records that were read from Slurm for one command, and are not stored. A listing whose
 * QuerySpec has them returns their rows together with those of the warehouse, if there is one. */
#pragma once

#include "base/period.h"
#include "model/job_collection.h"

/* The position of an account in the account tree during `period`. */
typedef struct {
    Period period;
    GStrv accounts; /* from its department down to the account itself */
} AccountLineage;

/* All pointers are owned, except `jobs` and `config`. */
typedef struct {
    char *name; /* the warehouse's name for the cluster, or else Slurm's */
    const JobCollection *jobs;
    const ClusterConfig *config;

    /* These are empty until stored_jobs_reconcile(). */
    GHashTable *stored_indexes; /* the set of the record indexes whose stored row is listed */
    GHashTable *lineages;       /* maps an account to a GArray of AccountLineage */
} LiveCluster;

typedef struct LiveJobs {
    GArray *clusters;      /* LiveCluster */
    GArray *replaced_keys; /* int64_t: the stored records that these jobs supersede */
    GTimeZone *zone;
} LiveJobs;

/* `zone` is that of the times in a listing. */
LiveJobs *live_jobs_new(GTimeZone *zone);
void live_jobs_free(LiveJobs *live);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LiveJobs, live_jobs_free)

bool live_jobs_has_cluster(const LiveJobs *live, const char *name);

/* `jobs` and `config` must outlive `live`. The result is valid until the next call. */
LiveCluster *live_jobs_add_cluster(LiveJobs *live, const char *name, const JobCollection *jobs,
                                   const ClusterConfig *config);

/* Takes ownership of `lineage.accounts`. */
void live_cluster_add_lineage(LiveCluster *cluster, const char *account, AccountLineage lineage);

/* Returns the AccountLineage array of `account`, or NULL if the tree lacks it. */
const GArray *live_cluster_get_lineages(const LiveCluster *cluster, Span account);

/* Returns whether `record`, a value of a listing's hidden column `record`, is of a job from Slurm.
 * Such a value is negative, so it matches no job_key. */
static inline bool record_is_live(const char *record)
{
    return *record == '-';
}
