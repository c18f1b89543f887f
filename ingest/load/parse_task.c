#include "ingest/load/parse_task.h"

#include "ingest/load/clusters.h"
#include "ingest/load/entry_packer.h"
#include "ingest/source/inventory/associations.h"
#include "ingest/source/inventory/events.h"
#include "ingest/source/json/jobs.h"
#include "model/truncation.h"

typedef struct {
    ParseTask *task;
    EntryPacker packer;
    GString *cluster_cell; /* the Cluster cell of the previous row */
    size_t cluster_index;  /* its index in task->clusters */
} ChunkParseState;

ParseTask *parse_task_new(GString *text, const ArchiveChunk *archive, const ChunkOrigin *origin,
                          GTimeZone *zone)
{
    ParseTask *task = g_new(ParseTask, 1);

    *task = (ParseTask){
        .text = text,
        .zone = g_time_zone_ref(zone),
        .archive = *archive,
        .origin = *origin,
        .entries = g_string_sized_new(MIN(text->len / 4, MIB)),
        .clusters = load_clusters_new(),
        .reject_lines = g_array_new(false, false, sizeof(int64_t)),
        .reject_reasons = g_ptr_array_new(),
        .reason_texts = g_string_chunk_new(256),
        .done = g_async_queue_new(),
    };
    g_hash_table_ref(task->origin.cluster_map);
    task->archive.text = (Span){ text->str, text->len };
    task->archive.delimiter = g_intern_string(archive->delimiter);
    task->archive.job_ids = (JobIdRange){ UNKNOWN, UNKNOWN };
    return task;
}

void parse_task_free(ParseTask *task)
{
    g_string_free(task->text, true);
    g_time_zone_unref(task->zone);
    g_clear_pointer(&task->sacctmgr_lines, g_hash_table_unref);
    g_bytes_unref(task->archive.frame);
    g_string_free(task->entries, true);
    g_hash_table_unref(task->origin.cluster_map);
    g_array_unref(task->clusters);
    g_array_unref(task->reject_lines);
    g_ptr_array_unref(task->reject_reasons);
    g_string_chunk_free(task->reason_texts);
    g_async_queue_unref(task->done);
    g_free(task);
}

/* Returns the element of task->clusters for the Cluster cell `cell`, adding it if it is new. */
static LoadCluster *find_cluster(ChunkParseState *state, Span cell)
{
    GArray *clusters = state->task->clusters;
    GString *last_cell = state->cluster_cell;

    if (clusters->len && span_equal(cell, (Span){ last_cell->str, last_cell->len }))
        return &g_array_index(clusters, LoadCluster, state->cluster_index);

    const ChunkOrigin *origin = &state->task->origin;
    g_autofree char *name = cell.length ? g_ascii_strdown(cell.data, (gssize)cell.length) : NULL;
    const GQuark input_name = g_quark_from_string(name);
    size_t index = 0;
    while (index < clusters->len &&
           g_array_index(clusters, LoadCluster, index).input_name != input_name)
        index++;
    if (index == clusters->len) {
        const LoadCluster cluster = { .load_id = origin->load_id,
                                      .input_name = input_name,
                                      .cluster = cluster_map_get(origin->cluster_map, input_name),
                                      .first_time = UNKNOWN,
                                      .histogram = end_histogram_new() };

        g_array_append_val(clusters, cluster);
    }
    g_string_append_len(g_string_truncate(last_cell, 0), cell.data, (gssize)cell.length);
    state->cluster_index = index;
    return &g_array_index(clusters, LoadCluster, index);
}

static void update_chunk_bounds(ArchiveChunk *chunk, const SourceRow *row, int64_t job_id)
{
    const int64_t time = MAX(MAX(row->submit, row->start), row->end);

    /* A job without times is never pruned, so its chunk must not be pruned either. */
    chunk->last_time =
        MAX(chunk->last_time, is_known(row->step) ? time : replace_unknown(time, MAX_TIME));
    chunk->job_ids = (JobIdRange){ get_known_min(chunk->job_ids.first, job_id),
                                   MAX(chunk->job_ids.last, job_id) };
}

static void handle_row(const SourceRow *row, Span cluster_cell, void *context)
{
    ChunkParseState *state = context;
    ParseTask *task = state->task;
    const int64_t job_id = replace_unknown(row->raw_id, row->parent_id);

    task->row_count++;
    update_chunk_bounds(&task->archive, row, job_id);
    if (job_id < task->origin.job_ids.first || job_id > task->origin.job_ids.last)
        return;

    LoadCluster *cluster = find_cluster(state, cluster_cell);
    if (cluster->cluster == DROPPED_CLUSTER)
        return;
    cluster->job_rows += !is_known(row->step);
    cluster->first_time = get_known_min(
        cluster->first_time, replace_unknown(row->end, replace_unknown(row->start, row->submit)));
    end_histogram_add_row(cluster->histogram, row);

    SourceRow observed = *row;
    observed.observed_us = task->origin.observed_us;
    observed.load_id = task->origin.load_id;
    observed.midnight_bounds = truncation_find_midnight_bounds(row, task->zone);
    entry_packer_add_row(&state->packer, &observed, cluster->cluster);
}

static void handle_reject(int64_t line, const char *reason, void *context)
{
    ParseTask *task = ((const ChunkParseState *)context)->task;

    g_array_append_val(task->reject_lines, line);
    g_ptr_array_add(task->reject_reasons, g_string_chunk_insert_const(task->reason_texts, reason));
}

static void handle_sacctmgr_line(const char *line, Span cluster_cell, void *context)
{
    ParseTask *task = ((const ChunkParseState *)context)->task;
    const GQuark cluster = find_cluster(context, cluster_cell)->cluster;
    void *key = GUINT_TO_POINTER(cluster);

    if (cluster == DROPPED_CLUSTER)
        return;
    if (!task->sacctmgr_lines)
        task->sacctmgr_lines = g_hash_table_new_full(NULL, NULL, NULL, string_free);
    if (!g_hash_table_contains(task->sacctmgr_lines, key))
        g_hash_table_insert(task->sacctmgr_lines, key, g_string_new(NULL));
    g_string_append_printf(g_hash_table_lookup(task->sacctmgr_lines, key), "%s\n", line);
    task->row_count++;
}

static int64_t parse_sacct_text(const ParseTask *task, const RowSink *sink)
{
    const ArchiveChunk *chunk = &task->archive;
    g_autoptr(SacctHeader) header = sacct_header_parse(chunk->text, chunk->delimiter, NULL);

    if (!header) {
        sink->reject(0, "the header of the rows from here on cannot be read", sink->context);
        return span_count_byte(chunk->text, '\n');
    }
    header->date_order = date_order_parse(chunk->date_order);

    g_autoptr(SacctParser) parser = sacct_parser_new(header, task->zone);
    return sacct_parse_rows(
        parser, span_drop_bytes(chunk->text, MIN(strlen(header->line) + 1, chunk->text.length)),
        sink);
}

void parse_task_run(void *pointer, void *)
{
    ParseTask *task = pointer;
    g_autoptr(GString) cluster_cell = g_string_new(NULL);
    ChunkParseState state = { task, { .entries = task->entries }, cluster_cell, 0 };
    const RowSink sink = { handle_row, handle_reject, &state };
    const SacctmgrSink sacctmgr_sink = { handle_sacctmgr_line, handle_reject, &state };

    if (g_str_equal(task->archive.kind, ARCHIVE_JSON))
        task->line_count = json_jobs_parse(task->archive.text, &sink);
    else if (g_str_equal(task->archive.kind, ARCHIVE_EVENTS))
        task->line_count = events_parse(task->archive.text, task->zone, &sacctmgr_sink);
    else if (g_str_equal(task->archive.kind, ARCHIVE_ASSOCIATIONS))
        task->line_count = associations_parse(task->archive.text, &sacctmgr_sink);
    else
        task->line_count = parse_sacct_text(task, &sink);
    entry_packer_flush(&state.packer);
    if (!task->is_archived)
        archive_compress_chunk(&task->archive);

    /* The waiting thread may free the task, with its queue, before the push returns. */
    g_autoptr(GAsyncQueue) done = g_async_queue_ref(task->done);
    g_async_queue_push(done, task);
}

void parse_task_wait(ParseTask *task)
{
    g_async_queue_pop(task->done);
}
