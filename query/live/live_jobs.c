#include "query/live/live_jobs.h"

static void clear_cluster(void *pointer)
{
    LiveCluster *cluster = pointer;

    g_free(cluster->name);
    g_hash_table_unref(cluster->stored_indexes);
    g_hash_table_unref(cluster->lineages);
}

LiveJobs *live_jobs_new(GTimeZone *zone)
{
    LiveJobs *live = g_new(LiveJobs, 1);

    *live = (LiveJobs){ ARRAY_NEW(LiveCluster), ARRAY_NEW(int64_t), g_time_zone_ref(zone) };
    g_array_set_clear_func(live->clusters, clear_cluster);
    return live;
}

void live_jobs_free(LiveJobs *live)
{
    g_array_unref(live->clusters);
    g_array_unref(live->replaced_keys);
    g_time_zone_unref(live->zone);
    g_free(live);
}

bool live_jobs_has_cluster(const LiveJobs *live, const char *name)
{
    FOR_EACH_ELEMENT (const LiveCluster, cluster, live->clusters)
        if (g_str_equal(cluster->name, name))
            return true;
    return false;
}

LiveCluster *live_jobs_add_cluster(LiveJobs *live, const char *name, const JobCollection *jobs,
                                   const ClusterConfig *config)
{
    const LiveCluster cluster = {
        .name = g_strdup(name),
        .jobs = jobs,
        .config = config,
        .stored_indexes = g_hash_table_new(NULL, NULL),
        .lineages =
            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref),
    };

    g_array_append_val(live->clusters, cluster);
    return &g_array_index(live->clusters, LiveCluster, live->clusters->len - 1);
}

static void clear_lineage(void *pointer)
{
    g_strfreev(((AccountLineage *)pointer)->accounts);
}

void live_cluster_add_lineage(LiveCluster *cluster, const char *account, AccountLineage lineage)
{
    GArray *lineages = g_hash_table_lookup(cluster->lineages, account);

    if (!lineages) {
        lineages = ARRAY_NEW(AccountLineage);
        g_array_set_clear_func(lineages, clear_lineage);
        g_hash_table_insert(cluster->lineages, g_strdup(account), lineages);
    }
    g_array_append_val(lineages, lineage);
}

const GArray *live_cluster_get_lineages(const LiveCluster *cluster, Span account)
{
    g_autofree char *name = g_strndup(account.data, account.length);

    return name ? g_hash_table_lookup(cluster->lineages, name) : NULL;
}
