#include "query/live/stored_jobs.h"

#include "base/embed.h"
#include "query/spec/filters.h"

/* Five of the daemon's default polling intervals. */
static constexpr int64_t MAX_CURRENT_AGE_S = 300;

static_assert(STATE_NODE_FAIL == 8 && STATE_PREEMPTED == 9 && STATE_REQUEUED == 13 &&
                  STATE_RESIZING == 14,
              "stored_jobs_missing.sql has these codes");

GArray *stored_clusters_fetch(const Session *session, const char *local_cluster, GError **error)
{
    static const char query[] = {
#embed "stored_clusters.sql" suffix(, 0)
    };
    g_autoptr(PGresult) rows =
        db_query_text(session->conn, error, query, local_cluster ? local_cluster : "", NULL);
    GArray *clusters = rows ? ARRAY_NEW(StoredCluster) : NULL;

    for (int row = 0; rows && row < PQntuples(rows); row++) {
        const StoredCluster cluster = { g_intern_string(db_get_text(rows, row, 0)),
                                        db_get_integer(rows, row, 1),
                                        db_get_integer(rows, row, 2) == 1 };

        g_array_append_val(clusters, cluster);
    }
    return clusters;
}

bool stored_cluster_is_current(const StoredCluster *cluster)
{
    return cluster->polled_time >= g_get_real_time() / G_USEC_PER_SEC - MAX_CURRENT_AGE_S;
}

GStrv stored_jobs_list_missing(const Session *session, const char *cluster, char *const *job_ids,
                               MissingCriterion criterion, GError **error)
{
    static const char query[] = {
#embed "stored_jobs_missing.sql" suffix(, 0)
    };
    g_autoptr(GArray) raw_ids = ARRAY_NEW(int64_t);
    g_autoptr(GArray) first_ids = ARRAY_NEW(int64_t);
    g_autoptr(GArray) last_ids = ARRAY_NEW(int64_t);
    g_autoptr(SqlBuilder) sql = sql_new();
    g_autoptr(GStrvBuilder) missing = g_strv_builder_new();

    int64_t raw_id, first_id, last_id;
    for (char *const *id = job_ids; *id && filters_parse_job_id(*id, &raw_id, &first_id, &last_id);
         id++) {
        g_array_append_val(raw_ids, raw_id);
        g_array_append_val(first_ids, first_id);
        g_array_append_val(last_ids, last_id);
    }
    sql_append(sql, "%s", query);
    sql_bind_integer_array(sql, raw_ids);
    sql_bind_integer_array(sql, first_ids);
    sql_bind_integer_array(sql, last_ids);
    sql_bind_text(sql, cluster);
    sql_bind_integer(sql, criterion == MISSING_FINAL_RECORD);

    g_autoptr(PGresult) rows = db_run_query(session->conn, sql, error);
    for (int row = 0; rows && row < PQntuples(rows); row++)
        g_strv_builder_add(missing, job_ids[db_get_integer(rows, row, 0)]);
    return rows ? g_strv_builder_end(missing) : NULL;
}

/* A record of either source. `id` is the raw id, or the negated composite id. */
typedef struct {
    int64_t id, submit, start;
    JobState state;
    int record_index;
} LiveRun;

typedef struct {
    GArray *runs;                    /* LiveRun: one for each id of each record */
    GArray *raw_ids, *composite_ids; /* int64_t */
} LiveRunIndex;

static void index_run(const JobFacts *job, int record_index, void *context)
{
    const LiveRunIndex *index = context;
    LiveRun run = { job->raw_id, job->submit, job->start, job->state, record_index };

    g_array_append_val(index->runs, run);
    g_array_append_val(index->raw_ids, job->raw_id);
    if (!is_known(job->composite_id))
        return;
    run.id = -job->composite_id;
    g_array_append_val(index->runs, run);
    g_array_append_val(index->composite_ids, job->composite_id);
}

static int compare_run_ids(const void *first, const void *second)
{
    return int64_compare(((const LiveRun *)first)->id, ((const LiveRun *)second)->id);
}

/* A dump may lack Submit, or all times. */
static bool is_same_run(const LiveRun *stored, const LiveRun *live)
{
    return is_known(stored->submit) ? stored->submit == live->submit
                                    : !is_known(stored->start) || stored->start == live->start;
}

/* Marks the records in `runs`, which is sorted by id, that `stored` is selected over. Returns true
 * if `stored` is superseded instead. A pending record's Submit can change, so any record of its id
 * supersedes it. */
static bool reconcile_run(const LiveRun *stored, bool has_ended, bool is_current, GArray *runs,
                          GHashTable *stored_indexes)
{
    const LiveRun *const begin = (const LiveRun *)runs->data, *const end = begin + runs->len;
    const LiveRun *run = bsearch(stored, begin, runs->len, sizeof *begin, compare_run_ids);
    bool is_selected = has_ended;

    while (run && run > begin && run[-1].id == stored->id)
        run--;
    for (; run && run < end && run->id == stored->id; run++) {
        if (is_same_run(stored, run) &&
            (has_ended ||
             (is_current && stored->state == STATE_RUNNING && run->state == STATE_RUNNING))) {
            g_hash_table_add(stored_indexes, GINT_TO_POINTER(run->record_index));
            is_selected = true;
        }
    }
    return !is_selected;
}

static bool fetch_lineages(const Session *session, LiveCluster *cluster, GError **error)
{
    g_autoptr(PGresult) rows = db_query_text(
        session->conn, error,
        "SELECT account, array_to_string(lineage, E'\\n'), lower(during), upper(during)"
        " FROM eff_store.account WHERE cluster = $1",
        cluster->name, NULL);

    for (int row = 0; rows && row < PQntuples(rows); row++)
        live_cluster_add_lineage(
            cluster, db_get_text(rows, row, 0),
            (AccountLineage){ { replace_unknown(db_get_integer(rows, row, 2), ALL_TIME.since),
                                replace_unknown(db_get_integer(rows, row, 3), ALL_TIME.until) },
                              g_strsplit(PQgetvalue(rows, row, 1), "\n", -1) });
    return rows != NULL;
}

bool stored_jobs_reconcile(const Session *session, LiveJobs *live, LiveCluster *cluster,
                           bool is_current, GError **error)
{
    static const char query[] = {
#embed "stored_jobs_runs.sql" suffix(, 0)
    };
    g_autoptr(GArray) runs = ARRAY_NEW(LiveRun);
    g_autoptr(GArray) raw_ids = ARRAY_NEW(int64_t);
    g_autoptr(GArray) composite_ids = ARRAY_NEW(int64_t);
    g_autoptr(SqlBuilder) sql = sql_new();

    if (!job_collection_visit_jobs(cluster->jobs, cluster->config, index_run,
                                   &(LiveRunIndex){ runs, raw_ids, composite_ids }, error))
        return false;
    if (!runs->len)
        return true;
    g_array_sort(runs, compare_run_ids);
    sql_append(sql, "%s", query);
    sql_bind_text(sql, cluster->name);
    sql_bind_integer_array(sql, raw_ids);
    sql_bind_integer_array(sql, composite_ids);

    g_autoptr(PGresult) rows = db_run_query(session->conn, sql, error);
    for (int row = 0; rows && row < PQntuples(rows); row++) {
        const int64_t job_key = db_get_integer(rows, row, 0);
        const LiveRun stored = {
            .id = db_get_integer(rows, row, 1),
            .submit = db_get_integer(rows, row, 2),
            .start = db_get_integer(rows, row, 3),
            .state = (JobState)replace_unknown(db_get_integer(rows, row, 4), STATE_UNKNOWN),
        };

        if (reconcile_run(&stored, db_get_integer(rows, row, 5) == 1, is_current, runs,
                          cluster->stored_indexes))
            g_array_append_val(live->replaced_keys, job_key);
    }
    return rows && fetch_lineages(session, cluster, error);
}
