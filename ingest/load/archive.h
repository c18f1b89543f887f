/* Stores the input text in compressed chunks, so that all jobs can be derived again. Chunks with
 * equal text and parse options are stored once. */
#pragma once

#include "schema/connection/db.h"

#include <zstd.h>

/* The values of ArchiveChunk.kind, which selects the parser. */
#define ARCHIVE_SACCT "sacct"
#define ARCHIVE_JSON "json"
#define ARCHIVE_EVENTS "events"
#define ARCHIVE_ASSOCIATIONS "associations"
#define ARCHIVE_CONF "slurm.conf"
#define ARCHIVE_REPLACING_CONF "slurm.conf, replacing later ones"

/* An inclusive range of JobIDRaw, or of the array or heterogeneous job id in rows without it. */
typedef struct {
    int64_t first, last;
} JobIdRange;

constexpr JobIdRange ALL_JOB_IDS = { 0, UINT32_MAX };

typedef struct {
    const char *kind, *source;
    const char *timezone, *delimiter, *date_order; /* parse options; each may be NULL */
    int64_t first_line;
    int64_t last_time;  /* the latest job or step time; 0 if there is none */
    JobIdRange job_ids; /* UNKNOWN if it has no jobs */
    bool lacks_job_id;  /* the header has JobIDRaw but not JobID */
    Span text;

    char digest[33]; /* set by archive_compute_digest() */
    GBytes *frame;   /* set by archive_compress_chunk() */
} ArchiveChunk;

void archive_compute_digest(ArchiveChunk *chunk);
[[nodiscard]] bool archive_has_chunk(PGconn *conn, const ArchiveChunk *chunk, bool *is_stored,
                                     GError **error);

/* Compresses `bytes` and appends the zstd frame, which has a checksum, to `out`. */
void archive_append_frame(ZSTD_CCtx *context, Span bytes, GString *out);

/* Sets `chunk->frame`, which the caller frees. Thread-safe. */
void archive_compress_chunk(ArchiveChunk *chunk);

/* Inserts the compressed `chunk`, unless a chunk with its digest is stored. */
[[nodiscard]] bool archive_store_chunk(PGconn *conn, const ArchiveChunk *chunk, GError **error);

typedef enum {
    LISTED_DIGEST,
    LISTED_LOAD_ID,
    LISTED_OBSERVED_US,
    LISTED_UNNAMED_CLUSTER, /* the cluster assigned to the load's rows that name none */
} ArchiveListColumn;

/* Returns a row for each chunk of each load that satisfies `condition`, in load order. `condition`
 * is SQL over eff_store.archive and eff_store.load_chunk. */
[[nodiscard]] PGresult *archive_list_chunks(PGconn *conn, const char *condition, GError **error);

/* Fills `chunk` with interned strings and returns its text, which the caller frees. */
[[nodiscard]] GString *archive_fetch_chunk(PGconn *conn, const char *digest, ArchiveChunk *chunk,
                                           GError **error);
