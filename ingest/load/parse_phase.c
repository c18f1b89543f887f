#include "ingest/load/parse_phase.h"

#include "base/containers.h"
#include "base/log.h"
#include "ingest/load/clusters.h"
#include "ingest/load/parse_task.h"
#include "ingest/load/progress.h"
#include "ingest/source/json/chunker.h"
#include "ingest/source/profile/profile_file.h"
#include "ingest/source/sacct/missing_columns.h"

#include <inttypes.h>

static constexpr int MAX_THREADS = 4; /* the reader thread cannot saturate more workers */
/* Enough chunks to keep the threads busy while PostgreSQL flushes its WAL. */
static constexpr int MAX_PENDING_CHUNKS = 24;
static constexpr size_t MAX_PENDING_BYTES = (size_t)32 << 20;
static constexpr size_t MAX_SACCTMGR_BYTES = (size_t)64 << 20;
static constexpr int MAX_LOGGED_REJECTS = 10;
/* A file is not job data if its rejected rows exceed both this limit and its valid rows. */
static constexpr int MAX_REJECTS = 100000;

typedef struct ChunkPipeline ChunkPipeline;
struct ChunkPipeline {
    ParsePhase *phase;
    /* Reads the next chunk. Leaves `*task` NULL at the end of the input. */
    bool (*read_chunk)(ChunkPipeline *pipeline, ParseTask **task, GError **error);
    InputStream *input;
    void *source;              /* a chunker, or the result of archive_list_chunks() */
    const char *sacctmgr_kind; /* ARCHIVE_EVENTS or ARCHIVE_ASSOCIATIONS */
    int next_listed_row;       /* the next row of archive_list_chunks() */
    ChunkOrigin origin;

    GThreadPool *pool;
    GQueue pending; /* ParseTask, in input order */
    size_t pending_bytes;
    int64_t lines_done, rows, rejects;
};

static bool store_rejects(ChunkPipeline *pipeline, const ParseTask *task, GError **error)
{
    GArray *lines = task->reject_lines;

    if (pipeline->phase->skip_rejects)
        return true;
    for (size_t i = 0; i < lines->len; i++) {
        const int64_t line = g_array_index(lines, int64_t, i) += task->archive.first_line;

        if (pipeline->phase->rejected_rows++ >= MAX_LOGGED_REJECTS)
            continue;
        progress_clear();
        log_notice("%s:%" PRId64 ": rejected: %s", task->archive.source, line,
                   (const char *)task->reject_reasons->pdata[i]);
    }
    pipeline->rows += task->row_count;
    pipeline->rejects += lines->len;
    if (!task->from_archive && pipeline->rejects > MAX(MAX_REJECTS, pipeline->rows))
        return fail(error, "cannot load %s: over %d rows, and most rows so far, are invalid",
                    task->archive.source, MAX_REJECTS);
    if (!lines->len)
        return true;

    g_autoptr(SqlBuilder) sql = sql_new();
    g_ptr_array_add(task->reject_reasons, NULL);
    sql_append(sql,
               "INSERT INTO eff_store.reject SELECT %1$s::uuid, %2$s, * FROM unnest(%3$s, %4$s)"
               " WHERE NOT EXISTS (SELECT FROM eff_store.reject WHERE chunk = %1$s::uuid)",
               sql_bind_text(sql, task->archive.digest), sql_bind_text(sql, task->archive.source),
               sql_bind_integer_array(sql, lines),
               sql_bind_text_array(sql, (const char *const *)task->reject_reasons->pdata));
    return db_run_statement(pipeline->phase->conn, sql, error);
}

static bool archive_task(ChunkPipeline *pipeline, ParseTask *task, GError **error)
{
    PGconn *conn = pipeline->phase->conn;
    ArchiveChunk *chunk = &task->archive;

    chunk->first_line = pipeline->lines_done + task->lines_skipped + 1;
    pipeline->lines_done += task->lines_skipped + task->line_count;
    return (!chunk->frame || archive_store_chunk(conn, chunk, error)) &&
           load_log_add_chunk(conn, task->origin.load_id, chunk->digest, task->origin.observed_us,
                              error);
}

/* A newer parser or --date-order can accept rejected rows, changing the chunk's job id range. */
static bool update_job_ids(PGconn *conn, const ArchiveChunk *chunk, GError **error)
{
    g_autoptr(SqlBuilder) sql = sql_new();

    sql_append(
        sql,
        "UPDATE eff_store.archive SET (first_job_id, last_job_id) = (%1$s, %2$s)"
        " WHERE digest = %3$s::uuid AND (first_job_id, last_job_id) IS DISTINCT FROM (%1$s, %2$s)",
        sql_bind_integer(sql, chunk->job_ids.first), sql_bind_integer(sql, chunk->job_ids.last),
        sql_bind_text(sql, chunk->digest));
    return db_run_statement(conn, sql, error);
}

static void collect_clusters(ParsePhase *phase, const ParseTask *task)
{
    for (size_t i = 0; i < task->clusters->len; i++) {
        const LoadCluster *cluster = &g_array_index(task->clusters, LoadCluster, i);

        if (cluster->cluster != DROPPED_CLUSTER)
            load_clusters_merge(phase->clusters, cluster);
    }
    /* `db rejects --retry` needs the cluster of the rejected rows. */
    if (task->reject_lines->len && !task->clusters->len && phase->requested_cluster)
        load_clusters_merge(phase->clusters, &(LoadCluster){ .load_id = task->origin.load_id,
                                                             .first_time = UNKNOWN });
}

static void clear_sacctmgr_lines(void *pointer)
{
    g_hash_table_unref(((SacctmgrLines *)pointer)->by_cluster);
}

GArray *sacctmgr_lines_new(void)
{
    GArray *array = ARRAY_NEW(SacctmgrLines);

    g_array_set_clear_func(array, clear_sacctmgr_lines);
    return array;
}

static void collect_sacctmgr_lines(ParsePhase *phase, ParseTask *task)
{
    const bool is_events = g_str_equal(task->archive.kind, ARCHIVE_EVENTS);
    const SacctmgrLines lines = { is_events ? LOAD_EVENTS : LOAD_ACCOUNTS, task->origin.load_id,
                                  g_steal_pointer(&task->sacctmgr_lines) };

    g_array_append_val(phase->sacctmgr_lines, lines);
    *(is_events ? &phase->event_count : &phase->account_count) += task->row_count;
}

static bool collect_oldest_task(ChunkPipeline *pipeline, GError **error)
{
    g_autoptr(ParseTask) task = g_queue_pop_head(&pipeline->pending);
    ParsePhase *phase = pipeline->phase;

    parse_task_wait(task);
    pipeline->pending_bytes -= task->text->len;
    collect_clusters(phase, task);
    if (task->sacctmgr_lines)
        collect_sacctmgr_lines(phase, task);
    return (task->from_archive ? update_job_ids(phase->conn, &task->archive, error)
                               : archive_task(pipeline, task, error)) &&
           store_rejects(pipeline, task, error) &&
           (!phase->sorter ||
            sorter_add_entries(phase->sorter, (Span){ task->entries->str, task->entries->len },
                               error));
}

static bool read_chunks(ChunkPipeline *pipeline, GError **error)
{
    for (bool has_more = true; has_more;) {
        ParseTask *task = NULL;

        if (!pipeline->read_chunk(pipeline, &task, error)) {
            g_clear_pointer(&task, parse_task_free);
            return false;
        }
        if ((has_more = task != NULL)) {
            pipeline->pending_bytes += task->text->len;
            g_queue_push_tail(&pipeline->pending, task);
            g_thread_pool_push(pipeline->pool, task, NULL);
        }
        while (pipeline->pending.length > (has_more ? MAX_PENDING_CHUNKS : 0) ||
               pipeline->pending_bytes > MAX_PENDING_BYTES)
            if (!collect_oldest_task(pipeline, error))
                return false;
        if (has_more && pipeline->input)
            progress_show("Reading",
                          pipeline->phase->bytes_done + input_get_position(pipeline->input),
                          pipeline->phase->total_bytes);
    }
    return true;
}

static bool run_pipeline(ChunkPipeline *pipeline, GError **error)
{
    const unsigned threads = MIN(g_get_num_processors(), MAX_THREADS);

    if (!(pipeline->pool = g_thread_pool_new(parse_task_run, NULL, (int)threads, true, error)))
        return false;

    const bool is_read = read_chunks(pipeline, error);
    g_thread_pool_free(pipeline->pool, false, true);
    while (pipeline->pending.length)
        parse_task_free(g_queue_pop_head(&pipeline->pending));
    return is_read;
}

/* The caller sets only the members of `description` that depend on the input format. */
static bool create_task(const ChunkPipeline *pipeline, GString *text, ArchiveChunk description,
                        int64_t lines_skipped, ParseTask **task, GError **error)
{
    const ParsePhase *phase = pipeline->phase;

    description.source = input_get_name(pipeline->input);
    description.timezone = phase->zone_name;
    *task = parse_task_new(text, &description, &pipeline->origin, phase->parse_options.zone);
    (*task)->lines_skipped = lines_skipped;
    archive_compute_digest(&(*task)->archive);
    return archive_has_chunk(phase->conn, &(*task)->archive, &(*task)->is_archived, error);
}

static bool read_sacct_chunk(ChunkPipeline *pipeline, ParseTask **task, GError **error)
{
    ParsePhase *phase = pipeline->phase;
    SacctChunk chunk;

    if (!sacct_chunker_read_next(pipeline->source, &chunk, error))
        return false;
    if (!chunk.text)
        return true;
    phase->missing_columns |= sacct_find_missing_columns(chunk.header);
    phase->has_fixed_width |= chunk.header->table->widths != NULL;

    const ArchiveChunk description = {
        .kind = ARCHIVE_SACCT,
        .delimiter = chunk.header->delimiter,
        .date_order = date_order_names[chunk.header->date_order],
        .lacks_job_id = !sacct_header_has(chunk.header, "JobID"),
    };
    return create_task(pipeline, chunk.text, description, chunk.lines_skipped, task, error);
}

static bool read_json_chunk(ChunkPipeline *pipeline, ParseTask **task, GError **error)
{
    int64_t lines_skipped;
    GString *text;

    if (!json_chunker_read_next(pipeline->source, &text, &lines_skipped, error))
        return false;
    return !text || create_task(pipeline, text, (ArchiveChunk){ .kind = ARCHIVE_JSON },
                                lines_skipped, task, error);
}

static bool read_sacctmgr_chunk(ChunkPipeline *pipeline, ParseTask **task, GError **error)
{
    if (input_has_ended(pipeline->input))
        return true;

    GString *text =
        input_read_all(pipeline->input, MAX_SACCTMGR_BYTES, pipeline->sacctmgr_kind, error);
    return text && create_task(pipeline, text, (ArchiveChunk){ .kind = pipeline->sacctmgr_kind }, 0,
                               task, error);
}

/* Takes ownership of `profile`, and fails if it is NULL. */
static bool add_profile(ParsePhase *phase, ProfileFile *profile)
{
    if (profile)
        g_ptr_array_add(phase->profiles, profile);
    return profile != NULL;
}

static bool begin_load(ChunkPipeline *pipeline, LoadKind kind, GError **error)
{
    const ParsePhase *phase = pipeline->phase;
    const int64_t modified_us =
        replace_unknown(input_get_mtime_us(pipeline->input), g_get_real_time());
    const LoadDescription description = {
        .kind = kind,
        .source = input_get_name(pipeline->input),
        .zone_name = phase->zone_name,
        .cluster = phase->requested_cluster,
        .observed_us = replace_unknown(phase->observed_us, modified_us),
    };

    pipeline->origin = (ChunkOrigin){ .observed_us = description.observed_us,
                                      .cluster_map = phase->cluster_map,
                                      .job_ids = ALL_JOB_IDS };
    return load_log_add_load(phase->conn, &description, &pipeline->origin.load_id, error);
}

bool parse_phase_read_input(ParsePhase *phase, InputStream *input, InputFormat format,
                            LoadKind job_load_kind, GError **error)
{
    ChunkPipeline pipeline = { .phase = phase, .input = input };
    g_autoptr(SacctChunker) sacct_chunker = NULL;
    g_autoptr(JsonChunker) json_chunker = NULL;

    phase->job_files += format == INPUT_SACCT_TEXT || format == INPUT_JSON_JOBS;
    switch (format) {
    case INPUT_UNSUPPORTED:
        return false;
    case INPUT_SACCT_TEXT:
        pipeline.read_chunk = read_sacct_chunk;
        if (begin_load(&pipeline, job_load_kind, error))
            sacct_chunker = sacct_chunker_new(input, &phase->parse_options, error);
        pipeline.source = sacct_chunker;
        return sacct_chunker && run_pipeline(&pipeline, error);
    case INPUT_JSON_JOBS:
        pipeline.read_chunk = read_json_chunk;
        json_chunker = json_chunker_new(input);
        pipeline.source = json_chunker;
        return begin_load(&pipeline, job_load_kind, error) && run_pipeline(&pipeline, error);
    case INPUT_PROFILE_HDF5:
        return add_profile(phase, profile_file_read_hdf5(input, error));
    case INPUT_PROFILE_CSV:
        return add_profile(phase, profile_file_read_csv(input, error));
    case INPUT_EVENTS:
        pipeline.read_chunk = read_sacctmgr_chunk;
        pipeline.sacctmgr_kind = ARCHIVE_EVENTS;
        return begin_load(&pipeline, LOAD_EVENTS, error) && run_pipeline(&pipeline, error);
    case INPUT_ASSOCIATIONS:
        pipeline.read_chunk = read_sacctmgr_chunk;
        pipeline.sacctmgr_kind = ARCHIVE_ASSOCIATIONS;
        return begin_load(&pipeline, LOAD_ACCOUNTS, error) && run_pipeline(&pipeline, error);
    default:
        return fail(
            error,
            "cannot load %s as jobs: it describes nodes; pass it with --nodes, one file per load",
            input_get_name(input));
    }
}

static bool read_archived_chunk(ChunkPipeline *pipeline, ParseTask **task, GError **error)
{
    PGconn *conn = pipeline->phase->conn;
    const PGresult *chunks = pipeline->source;
    ChunkOrigin *origin = &pipeline->origin;
    const int row = pipeline->next_listed_row++;
    ArchiveChunk chunk;

    if (row == PQntuples(chunks))
        return true;
    progress_show("Reading", row, PQntuples(chunks));
    origin->observed_us = db_get_integer(chunks, row, LISTED_OBSERVED_US);
    if (origin->load_id != db_get_integer(chunks, row, LISTED_LOAD_ID)) {
        origin->load_id = db_get_integer(chunks, row, LISTED_LOAD_ID);
        g_clear_pointer(&origin->cluster_map, g_hash_table_unref);
        if (!(origin->cluster_map = cluster_map_read(conn, origin->load_id, error)))
            return false;
    }

    g_autoptr(GString) text =
        archive_fetch_chunk(conn, db_get_text(chunks, row, LISTED_DIGEST), &chunk, error);
    g_autoptr(GTimeZone) zone = text ? zone_open(chunk.timezone, error) : NULL;
    if (!zone)
        return false;
    *task = parse_task_new(g_steal_pointer(&text), &chunk, origin, zone);
    (*task)->is_archived = (*task)->from_archive = true;
    return true;
}

bool parse_phase_read_archive(ParsePhase *phase, const char *condition, JobIdRange job_ids,
                              GError **error)
{
    g_autoptr(PGresult) chunks = archive_list_chunks(phase->conn, condition, error);
    ChunkPipeline pipeline = { .phase = phase,
                               .read_chunk = read_archived_chunk,
                               .source = chunks,
                               .origin.job_ids = job_ids };
    const bool is_read = chunks && run_pipeline(&pipeline, error);

    g_clear_pointer(&pipeline.origin.cluster_map, g_hash_table_unref);
    return is_read;
}
