#include "ingest/load/load_log.h"

#include "base/embed.h"
#include "ingest/load/wire.h"

const char *const load_kind_names[] = {
    [LOAD_JOBS] = "jobs",         [LOAD_NODES] = "nodes", [LOAD_EVENTS] = "events",
    [LOAD_PROFILE] = "profile",   [LOAD_POLLS] = "polls", [LOAD_SAMPLES] = "samples",
    [LOAD_ACCOUNTS] = "accounts",
};

bool load_log_add_load(PGconn *conn, const LoadDescription *description, int64_t *load_id,
                       GError **error)
{
    static const char statement[] = {
#embed "load_log_add.sql" suffix(, 0)
    };
    g_autoptr(SqlBuilder) sql = sql_new();

    sql_append(sql, "%s", statement);
    sql_bind_text(sql, load_kind_names[description->kind]);
    sql_bind_text(sql, description->source);
    sql_bind_text(sql, description->zone_name);
    sql_bind_text(sql, description->cluster);
    sql_bind_integer(sql, description->observed_us);

    g_autoptr(PGresult) result = db_run_query(conn, sql, error);
    if (result)
        *load_id = db_get_integer(result, 0, 0);
    return result != NULL;
}

bool load_log_add_chunk(PGconn *conn, int64_t load_id, const char *digest, int64_t observed_us,
                        GError **error)
{
    return db_run_text(
        conn, error,
        "INSERT INTO eff_store.load_chunk (load_id, digest, observed_us) VALUES ($1, $2, $3)",
        wire_format_integer(load_id).text, digest, wire_format_integer(observed_us).text, NULL);
}

static void clear_load_cluster(void *cluster)
{
    end_histogram_free(((LoadCluster *)cluster)->histogram);
}

GArray *load_clusters_new(void)
{
    GArray *clusters = g_array_new(false, false, sizeof(LoadCluster));

    g_array_set_clear_func(clusters, clear_load_cluster);
    return clusters;
}

void load_clusters_merge(GArray *clusters, const LoadCluster *part)
{
    /* The elements of one load are consecutive, except in a replay of interleaved polls. */
    for (size_t i = clusters->len; i-- > 0;) {
        LoadCluster *sum = &g_array_index(clusters, LoadCluster, i);

        if (sum->load_id != part->load_id)
            break;
        if (sum->input_name != part->input_name)
            continue;
        sum->job_rows += part->job_rows;
        sum->first_time = get_known_min(sum->first_time, part->first_time);
        end_histogram_merge(sum->histogram, part->histogram);
        return;
    }

    LoadCluster copy = *part;
    copy.histogram = end_histogram_new();
    end_histogram_merge(copy.histogram, part->histogram);
    g_array_append_val(clusters, copy);
}

bool load_log_add_cluster(PGconn *conn, const LoadCluster *cluster, bool is_replay, GError **error)
{
    g_autoptr(SqlBuilder) sql = sql_new();

    sql_append(
        sql,
        "INSERT INTO eff_store.load_cluster AS old (load_id, input_name, cluster, job_rows, first_time)"
        " VALUES (%s, %s, %s, %s, to_timestamp(%s)) ON CONFLICT (load_id, coalesce(input_name, ''))"
        " DO UPDATE SET first_time = least(old.first_time, excluded.first_time), job_rows = %s",
        sql_bind_integer(sql, cluster->load_id),
        sql_bind_text(sql, g_quark_to_string(cluster->input_name)),
        sql_bind_text(sql, g_quark_to_string(cluster->cluster)),
        sql_bind_integer(sql, cluster->job_rows), sql_bind_integer(sql, cluster->first_time),
        is_replay ? "greatest(old.job_rows, excluded.job_rows)"
                  : "old.job_rows + excluded.job_rows");
    return db_run_statement(conn, sql, error);
}

bool load_log_delete_unused_chunks(PGconn *conn, GError **error)
{
    return db_run_text(conn, error,
                       "DELETE FROM eff_store.archive a WHERE NOT EXISTS"
                       " (SELECT FROM eff_store.load_chunk WHERE digest = a.digest)",
                       NULL);
}
