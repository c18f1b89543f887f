/* The first phase of a load: parses the input into the sorter and stores it in the archive. Chunks
 * are parsed and compressed on several threads. */
#pragma once

#include "ingest/load/archive.h"
#include "ingest/load/load_log.h"
#include "ingest/load/sorter.h"
#include "ingest/source/input_format.h"
#include "ingest/source/sacct/chunker.h"
#include "schema/connection/db.h"

/* The events or accounts of one load. */
typedef struct {
    LoadKind kind; /* LOAD_EVENTS or LOAD_ACCOUNTS */
    int64_t load_id;
    /* Maps a cluster's GQuark, or 0, to a GString in METADATA_EVENT_FORMAT or ACCOUNT_TREE_FORMAT.
     */
    GHashTable *by_cluster;
} SacctmgrLines;

/* Returns an empty array of SacctmgrLines, which owns their tables. */
GArray *sacctmgr_lines_new(void);

typedef struct {
    PGconn *conn;
    Sorter *sorter; /* NULL discards the rows */
    SacctParseOptions parse_options;
    const char *zone_name;
    const char *requested_cluster; /* for rows that name no cluster, or NULL */
    GHashTable *cluster_map;       /* from cluster_map_read() */
    int64_t observed_us;           /* UNKNOWN selects each file's modification time */
    int64_t total_bytes;           /* for the progress bar; 0 if not known */

    /* Results, accumulated over all inputs. */
    GArray *clusters;       /* LoadCluster */
    GPtrArray *profiles;    /* ProfileFile, to load after the jobs */
    GArray *sacctmgr_lines; /* SacctmgrLines, to store once clusters are assigned */
    uint32_t missing_columns;
    int64_t rejected_rows, bytes_done, job_files, event_count, account_count;
    bool has_fixed_width;
    bool skip_rejects; /* do not record or report rejected rows again */
} ParsePhase;

/* Parses `input`. If `format` has jobs, it is recorded as a load of `job_load_kind`. Returns false
 * without setting `error` if `format` is INPUT_UNSUPPORTED. */
[[nodiscard]] bool parse_phase_read_input(ParsePhase *phase, InputStream *input, InputFormat format,
                                          LoadKind job_load_kind, GError **error);

/* Parses the archived chunks that satisfy `condition` (see archive_list_chunks()). Keeps only the
 * rows in `job_ids`. */
[[nodiscard]] bool parse_phase_read_archive(ParsePhase *phase, const char *condition,
                                            JobIdRange job_ids, GError **error);
