#include "query/advice/recurring_job.h"

#include "base/containers.h"
#include "base/embed.h"
#include "query/advice/job_name.h"
#include "query/advice/run_reader.h"
#include "query/advice/workflow_request.h"
#include "query/parallel.h"

#include <math.h>

/* The runs of a batch of users are grouped in memory, which is faster than sorting them in SQL. */
static constexpr double RUNS_PER_BATCH = 250'000;
/* Up to this many batches, each scans the table: its users have jobs on nearly every page. */
static constexpr int MAX_SCANNING_BATCHES = 8;

static const char usernames_sql[] = {
#embed "usernames.sql" suffix(, 0)
};

typedef struct {
    const QuerySpec *spec;
    const ClusterCatalog *catalog;
    bool by_account;
    UserJobsHandler handler;
    void *context;
    GMutex handler_mutex;
} GroupingQuery;

typedef struct {
    GroupingQuery *query;
    UserRange users;
    GHashTable *jobs; /* RecurringJob, by grouping key */
    GString *key, *name;
} UserBatch;

/* Returns NULL if `text` is unknown. The caller frees the result. */
static char *copy_text(Span text)
{
    return g_strndup(text.data, text.length);
}

static void replace_text(char **target, Span text)
{
    if (*target && text.data && span_equals_string(text, *target))
        return;
    g_free(*target);
    *target = copy_text(text);
}

static void recurring_job_free(void *data)
{
    RecurringJob *job = data;
    char *const texts[] = { job->cluster,  job->username,     job->account,     job->partition,
                            job->name,     job->name_pattern, job->constraints, job->last_job_id,
                            job->gpu_type, job->workflow_rule };

    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    g_array_unref(job->runs);
    g_free(job);
}

static RecurringJob *recurring_job_new(const UserBatch *batch, const RunRecord *record)
{
    const GroupingQuery *query = batch->query;
    RecurringJob *job = g_new(RecurringJob, 1);
    GString *name_pattern = g_string_new(NULL);

    job_name_append_pattern(name_pattern, batch->name->str);
    *job = (RecurringJob){
        .cluster = copy_text(record->cluster),
        .username = copy_text(record->username),
        .account = query->by_account ? copy_text(record->account) : NULL,
        .name = copy_text(record->name),
        .name_pattern = g_string_free(name_pattern, false),
        .workflow_engine = record->workflow_engine,
        .workflow_rule = copy_text(record->workflow_rule),
        .array_id = record->array_id,
        .last_id_order = UNKNOWN,
        .runs = ARRAY_NEW(JobRun),
    };
    job->has_generic_name =
        job->workflow_engine ? !job->workflow_rule : job_name_is_generic(job->name_pattern);
    job->gpu_catalog = cluster_catalog_get_gpus(query->catalog, job->cluster);
    job->counts_page_cache = cluster_catalog_counts_page_cache(query->catalog, job->cluster);
    return job;
}

/* The separator 0xff is invalid UTF-8, so no stored text contains it. */
static void append_key_text(GString *key, Span text)
{
    char *field = string_extend(key, text.length + 1);

    if (text.length)
        memcpy(field, text.data, text.length);
    field[text.length] = '\xff';
}

/* Appends 7 bits in each byte, with the high bit set so that the key has no NUL. */
static void append_key_integer(GString *key, int64_t value)
{
    for (uint64_t rest = (uint64_t)value + 1; rest; rest >>= 7)
        *string_extend(key, 1) = (char)(rest | 0x80);
    *string_extend(key, 1) = ',';
}

static RecurringJob *find_or_add_job(UserBatch *batch, const RunRecord *record)
{
    /* string_extend() writes no NUL. */
    const char *key = g_string_truncate(batch->key, batch->key->len)->str;
    RecurringJob *job = g_hash_table_lookup(batch->jobs, key);

    if (!job) {
        job = recurring_job_new(batch, record);
        g_hash_table_insert(batch->jobs, g_strdup(key), job);
    }
    return job;
}

static RecurringJob *find_job_for_run(UserBatch *batch, const RunRecord *record)
{
    GString *key = g_string_truncate(batch->key, 0);

    g_string_append_len(g_string_truncate(batch->name, 0), record->name.data,
                        (gssize)record->name.length);
    append_key_text(key, record->username);
    append_key_text(key, record->cluster);
    append_key_text(key, batch->query->by_account ? record->account : (Span){});
    append_key_integer(key, record->workflow_engine);
    if (record->workflow_engine) {
        append_key_text(key, record->workflow_rule);
        return find_or_add_job(batch, record);
    }
    append_key_text(key, record->partition);
    append_key_text(key, record->constraints);
    append_key_text(key, record->gpu_type);
    append_key_integer(key, record->gpus);
    append_key_integer(key, record->run.cpus_req);
    append_key_integer(key, record->run.mem_req_bytes);
    job_name_append_pattern(key, batch->name->str);

    RecurringJob *job = find_or_add_job(batch, record);
    if (!job->has_generic_name || !is_known(record->array_id))
        return job;

    /* All tasks of an array run the same script, even if its name is generic. */
    append_key_text(key, (Span){});
    append_key_integer(key, record->array_id);
    job = find_or_add_job(batch, record);
    job->has_generic_name = false;
    return job;
}

static void set_latest_run(RecurringJob *job, const RunRecord *record)
{
    job->last_id_order = record->run.id_order;
    job->last_job_key = record->job_key;
    job->cpus_req = record->run.cpus_req;
    job->mem_req_bytes = record->run.mem_req_bytes;
    job->timelimit_s = record->run.timelimit_s;
    job->gpus = record->gpus;
    replace_text(&job->last_job_id, record->job_id);
    replace_text(&job->partition, record->partition);
    replace_text(&job->constraints, record->constraints);
    replace_text(&job->gpu_type, record->gpu_type);
}

static void add_run(const RunRecord *record, void *context)
{
    RecurringJob *job = find_job_for_run(context, record);

    /* The job may have been created only to find that its name is generic. */
    if (!job->runs->len) {
        replace_text(&job->name, record->name);
        job->array_id = record->array_id;
    }
    g_array_append_val(job->runs, record->run);
    job->has_varying_names |= !span_equal(span_from_string(job->name), record->name);
    if (job->array_id != record->array_id)
        job->array_id = UNKNOWN;
    /* The runs of a requeued job share their id. */
    if (record->run.id_order > job->last_id_order ||
        (record->run.id_order == job->last_id_order && record->job_key > job->last_job_key))
        set_latest_run(job, record);
}

/* The order must not depend on a run's outcome, or the backtest would see short runs first. */
static int compare_start_times(const void *first, const void *second)
{
    const JobRun *a = first, *b = second;

    return a->start_time != b->start_time
               ? (a->start_time > b->start_time) - (a->start_time < b->start_time)
               : (a->id_order > b->id_order) - (a->id_order < b->id_order);
}

/* Sorts the runs of `job`, unless they are already in order. */
static void sort_runs(RecurringJob *job)
{
    const JobRun *runs = (const JobRun *)job->runs->data;

    for (unsigned i = 1; i < job->runs->len; i++) {
        if (compare_start_times(&runs[i - 1], &runs[i]) > 0) {
            g_array_sort(job->runs, compare_start_times);
            return;
        }
    }
}

/* Returns a GPtrArray of the completed RecurringJob values of `jobs` for each user name. */
static GHashTable *group_jobs_by_user(GHashTable *jobs)
{
    GHashTable *jobs_by_user =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
    GHashTableIter iterator;

    g_hash_table_iter_init(&iterator, jobs);
    for (void *value; g_hash_table_iter_next(&iterator, NULL, &value);) {
        RecurringJob *job = value;
        const char *username = job->username ? job->username : "";
        GPtrArray *user_jobs = g_hash_table_lookup(jobs_by_user, username);

        if (!job->runs->len)
            continue;
        sort_runs(job);
        if (job->workflow_engine)
            workflow_infer_request(job);
        if (!user_jobs)
            g_hash_table_insert(jobs_by_user, (void *)username, user_jobs = g_ptr_array_new());
        g_ptr_array_add(user_jobs, job);
    }
    return jobs_by_user;
}

static void call_handler(void *, void *user_jobs, void *context)
{
    GroupingQuery *query = context;

    g_mutex_lock(&query->handler_mutex);
    query->handler(user_jobs, query->context);
    g_mutex_unlock(&query->handler_mutex);
}

static bool process_batch(void *task, Session *session, GError **error)
{
    UserBatch *batch = task;
    QuerySpec spec = *batch->query->spec;
    g_autoptr(GString) key = g_string_new(NULL);
    g_autoptr(GString) name = g_string_new(NULL);
    g_autoptr(GHashTable) jobs =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, recurring_job_free);

    spec.session = session;
    *batch = (UserBatch){ batch->query, batch->users, jobs, key, name };
    if (!run_reader_stream(&spec, batch->users, batch->query->catalog, add_run, batch, error))
        return false;

    g_autoptr(GHashTable) jobs_by_user = group_jobs_by_user(jobs);
    g_hash_table_foreach(jobs_by_user, call_handler, batch->query);
    return true;
}

/* Assumes that the jobs are spread evenly over time. */
static int estimate_batch_count(const QuerySpec *spec)
{
    const Session *session = spec->session;
    char *const *users = spec->filters.lists[FILTER_USER];
    const int64_t overlap_s =
        MIN(spec->period.until, session->last_time) - MAX(spec->period.since, session->first_time);
    const double fraction =
        session->last_time > session->first_time
            ? (double)MAX(overlap_s, 0) / (double)(session->last_time - session->first_time)
            : 1;

    if ((users && users[0] && !users[1]) || spec->filters.lists[FILTER_JOBS])
        return 1;
    return (int)ceil(fraction * (double)session->next_job_key / RUNS_PER_BATCH);
}

/* Returns `batch_count` or fewer UserBatch pointers, each for an equal part of `usernames`. */
static GPtrArray *create_batches(GroupingQuery *query, const PGresult *usernames, int batch_count)
{
    GPtrArray *batches = g_ptr_array_new_with_free_func(g_free);
    const int64_t user_count = usernames ? PQntuples(usernames) : 0;
    const int64_t count = MAX(MIN(batch_count, user_count), 1);
    const char *first = NULL;

    for (int64_t i = 1; i <= count; i++) {
        const char *end =
            i < count ? db_get_text(usernames, (int)(i * user_count / count), 0) : NULL;
        UserBatch *batch = g_new(UserBatch, 1);

        *batch = (UserBatch){ query, .users = { first, end, batch_count > MAX_SCANNING_BATCHES } };
        g_ptr_array_add(batches, batch);
        first = end;
    }
    return batches;
}

static bool process_batches(const GPtrArray *batches, const QuerySpec *spec, GError **error)
{
    if (spec->connection_options)
        return parallel_run_tasks(batches, process_batch, spec->session, spec->connection_options,
                                  error);
    for (unsigned i = 0; i < batches->len; i++)
        if (!process_batch(batches->pdata[i], spec->session, error))
            return false;
    return true;
}

bool recurring_jobs_foreach_user(const QuerySpec *spec, bool by_account, UserJobsHandler handler,
                                 void *context, GError **error)
{
    PGconn *conn = spec->session->conn;
    const int batch_count = estimate_batch_count(spec);
    g_autoptr(ClusterCatalog) catalog = cluster_catalog_load(conn, error);
    g_autoptr(PGresult) usernames = NULL;

    if (!catalog ||
        (batch_count > 1 && !(usernames = db_query_text(conn, error, usernames_sql, NULL))))
        return false;

    GroupingQuery query = { spec, catalog, by_account, handler, .context = context };
    g_autoptr(GPtrArray) batches = create_batches(&query, usernames, batch_count);

    g_mutex_init(&query.handler_mutex);
    const bool is_complete = process_batches(batches, spec, error);
    g_mutex_clear(&query.handler_mutex);
    return is_complete;
}
