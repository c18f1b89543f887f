/* Readers of sacct's cells. Each parses a non-empty `cell` into `row`, and returns false if it is
 * invalid. `field` is an index into the row's `numbers` or `texts`. */
#pragma once

#include "base/times.h"
#include "model/row.h"

/* A row and its intermediate values during parsing. */
typedef struct {
    SourceRow row;
    Span cluster;
    Span second_summary; /* SampledUsage, if Jobstats' summary has replaced it in `row` */
    int64_t user_ms, energy_rounded_j, gpus_req_per_node;
    int64_t mean_read_bytes, mean_write_bytes; /* for each task */
    TimestampCandidates submit, eligible, start, end;
    bool has_id;

    bool from_spreadsheet; /* a spreadsheet may have reformatted its numbers and times */
    TimestampParser times;
    GStringChunk *repaired_texts; /* storage for strings that differ from the input text */
} SacctRow;

/* Indexed by the step number minus STEP_NUMBER_BATCH. */
static const char *const step_names[] = { "batch", "interactive", "extern" };
extern const char *const oversubscribe_names[OVERSUBSCRIBE_BY_PARTITION + 1];

#define NO_TIME ((TimestampCandidates){ UNKNOWN, UNKNOWN })

void sacct_row_begin(SacctRow *row);

/* Computes the fields that depend on several cells. Returns false if the row has no job id. */
bool sacct_row_finish(SacctRow *sacct);

/* Consumes `batch`, `0` or `0+1` from `id`, and sets `step` to its step_make_key(). */
bool consume_step_id(Span *id, int64_t *step);

typedef bool CellReader(SacctRow *row, Span cell, int field);

CellReader read_job_id, read_state, read_exit_code, read_count, read_node_count, read_uid,
    read_bytes, read_req_mem, read_duration_s, read_duration_ms, read_user_cpu, read_timelimit,
    read_timelimit_minutes, read_submit, read_eligible, read_start, read_end, read_energy,
    read_rounded_energy, read_nodelist, read_cluster, read_word, read_text, read_constraints,
    read_alloc_tres, read_req_tres, read_usage_tres, read_busiest_task, read_alloc_gres,
    read_req_gres, read_exclusive, read_oversubscribe, read_profile, read_node_usage,
    read_sampled_usage, read_optional_word, read_output_tres, read_mean_disk_bytes,
    read_snakemake_label;

/* Validators for columns that are not stored, but help to locate the cells of a row. */
CellReader check_numeric_cell, check_path, check_tres, check_layout, check_single_line,
    accept_any_text, check_empty_cell;

/* Raises `*field` to `value`, since columns such as NCPUS and AllocTRES overlap. Returns true. */
static inline bool update_max(int64_t *field, int64_t value)
{
    *field = MAX(*field, value);
    return true;
}

/* Each parses `cell` and calls update_max(). A value that overflowed is valid, but ignored. */
bool store_size(int64_t *field, Span cell, int64_t default_unit);
bool store_duration(const SacctRow *row, int64_t *field, Span cell);

/* Whether `cell` has the syntax of a count or size: also `-1`, `16.00E`, or `16?` for 2^64. */
bool is_numeric(Span cell);

/* Trims white space from `cell`. Returns an empty span for a null value of R, pandas or SQL. */
Span normalize_word(Span cell);

bool is_time_reader(CellReader *read);
bool is_duration_reader(CellReader *read);

/* Whether a row is loaded without the value of `read` if the position of its cell is ambiguous. */
bool is_optional_reader(CellReader *read);

/* Returns false only if `read` rejects `prefix` and each longer cell that starts with it. */
bool is_valid_cell_prefix(CellReader *read, Span prefix);

/* Whether `duration` is like `1:30`. In sacct's own text that is minutes and seconds, as its manual
 * says. A spreadsheet shows hours and minutes so, and there either reading may be off 60-fold. */
bool may_lack_seconds(Span duration);

/* Whether `cell`, which `read` accepted, cannot have been truncated enough to affect a metric. */
bool is_complete_value(CellReader *read, Span cell);
