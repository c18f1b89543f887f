/* Parses and compresses one chunk on a worker thread. A chunk includes its header and parse
 * options, so chunks from files and from the archive are parsed in the same way. */
#pragma once

#include "ingest/load/archive.h"
#include "ingest/load/load_log.h"

/* The load that a chunk belongs to. */
typedef struct {
    int64_t load_id, observed_us;
    GHashTable *cluster_map; /* from cluster_map_read() */
    JobIdRange job_ids;      /* the rows of other jobs are skipped */
} ChunkOrigin;

typedef struct {
    GString *text;
    GTimeZone *zone;
    ArchiveChunk archive;
    ChunkOrigin origin;
    int64_t lines_skipped; /* the lines between the previous chunk and this one */
    bool is_archived;      /* the archive has the chunk already, so it is not compressed again */
    bool from_archive;

    GString *entries;           /* the packed rows, for sorter_add_entries() */
    GHashTable *sacctmgr_lines; /* see SacctmgrLines; may be NULL */
    GArray *clusters;           /* LoadCluster */
    GArray *reject_lines;       /* int64_t: zero-based line numbers in the chunk */
    GPtrArray *reject_reasons;
    GStringChunk *reason_texts;
    int64_t line_count, row_count;

    GAsyncQueue *done;
} ParseTask;

/* Takes ownership of `text`. */
ParseTask *parse_task_new(GString *text, const ArchiveChunk *archive, const ChunkOrigin *origin,
                          GTimeZone *zone);
void parse_task_free(ParseTask *task);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ParseTask, parse_task_free)

/* The GThreadPool function. `pointer` is a ParseTask. */
void parse_task_run(void *pointer, void *unused);

void parse_task_wait(ParseTask *task);
