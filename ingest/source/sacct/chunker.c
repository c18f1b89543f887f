#include "ingest/source/sacct/chunker.h"

#include "ingest/source/byte_vector.h"
#include "ingest/source/sacct/spreadsheet_repair.h"
#include "ingest/source/sacct/step_id_collision.h"

/* Leaves space for the header within the 1 MiB that GString allocates. */
static constexpr size_t CHUNK_BYTES = ((size_t)1 << 20) - 4096;
static constexpr size_t MAX_CHUNK_BYTES = 2 * SACCT_MAX_ROW_BYTES;
static constexpr int MAX_HEADER_CHANGES = 10000;
static constexpr int DATE_SAMPLE_LINES = 20; /* sampled to detect the date format */

struct SacctChunker {
    InputStream *input;
    SacctParseOptions options;
    GString *pending;
    SacctHeader *header; /* the latest one, if dumps are concatenated */
    SacctParser *parser;
    StepIdCollisionCheck collision_check;
    int64_t lines_skipped, header_changes;
};

void sacct_chunker_free(SacctChunker *chunker)
{
    g_clear_pointer(&chunker->parser, sacct_parser_free);
    g_clear_pointer(&chunker->header, sacct_header_free);
    g_hash_table_unref(chunker->collision_check.jobs);
    g_string_free(chunker->pending, true);
    g_free(chunker);
}

static void set_header(SacctChunker *chunker, SacctHeader *header)
{
    if (chunker->parser && g_str_equal(header->line, chunker->header->line)) {
        sacct_header_free(header);
        return;
    }
    g_clear_pointer(&chunker->parser, sacct_parser_free);
    g_clear_pointer(&chunker->header, sacct_header_free);
    chunker->header = header;
    header->date_order = chunker->options.date_order;
    chunker->parser = sacct_parser_new(header, chunker->options.zone);
}

static Span get_pending_text(const SacctChunker *chunker)
{
    return (Span){ chunker->pending->str, chunker->pending->len };
}

static void discard_until(SacctChunker *chunker, const char *pos)
{
    g_string_erase(chunker->pending, 0, pos - chunker->pending->str);
}

static bool read_first_header(SacctChunker *chunker, GError **error)
{
    const Span text = get_pending_text(chunker);
    Span rest = text;
    SacctHeader *header = sacct_consume_preamble(&chunker->options, &rest, error);

    if (!header)
        return false;
    set_header(chunker, header);
    chunker->lines_skipped = span_count_byte((Span){ text.data, text.length - rest.length }, '\n');
    discard_until(chunker, rest.data);
    return true;
}

/* Infers from the file's other dates whether 02/03/2026 is in February or March. */
static bool find_date_order(SacctChunker *chunker, GError **error)
{
    Span rest = get_pending_text(chunker);

    for (int lines = 0; rest.length && lines < DATE_SAMPLE_LINES; lines++)
        sacct_parse_line(chunker->parser, span_consume_field(&rest, '\n'));
    if (chunker->options.date_order || !sacct_parser_get_date_orders(chunker->parser))
        return true;
    /* Only the dates in the first MAX_CHUNK_BYTES are considered. */
    if (!input_fill(chunker->input, chunker->pending, MAX_CHUNK_BYTES, error))
        return false;
    for (rest = get_pending_text(chunker);
         rest.length && sacct_parser_get_date_orders(chunker->parser) == DATE_EITHER;)
        sacct_parse_line(chunker->parser, span_consume_field(&rest, '\n'));

    const unsigned order = sacct_parser_get_date_orders(chunker->parser) & ~(unsigned)DATE_EITHER;
    if (order != DATE_DAY_FIRST && order != DATE_MONTH_FIRST)
        return fail(
            error,
            "its date order is ambiguous: 02/03 could be 2 March or February 3; pass --date-order dmy or mdy");
    chunker->options.date_order = chunker->header->date_order = order;
    sacct_parser_free(chunker->parser);
    chunker->parser = sacct_parser_new(chunker->header, chunker->options.zone);
    return true;
}

SacctChunker *sacct_chunker_new(InputStream *input, const SacctParseOptions *options,
                                GError **error)
{
    g_autoptr(SacctChunker) chunker = g_new0(SacctChunker, 1);

    chunker->input = input;
    chunker->options = *options;
    chunker->pending = g_string_new(NULL);
    chunker->collision_check.jobs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    if (!input_fill(input, chunker->pending, TABLE_MAX_HEADER_BYTES, error))
        return NULL;
    if (!read_first_header(chunker, error) || !find_date_order(chunker, error)) {
        g_prefix_error(error, "cannot load %s: ", input_get_name(input));
        return NULL;
    }
    return g_steal_pointer(&chunker);
}

/* Returns the start of the last job row in `text`, or NULL if there is none after line 1. */
static const char *find_last_job_line(const SacctChunker *chunker, Span text)
{
    for (const char *end = text.data + text.length; end > text.data;) {
        const Span line = find_enclosing_line(text, end - 1);
        const SourceRow *row =
            line.data > text.data ? sacct_parse_line(chunker->parser, line) : NULL;

        if (row && !is_known(row->step) && !spreadsheet_may_be_step(chunker->header, row))
            return line.data;
        end = line.data;
    }
    return NULL;
}

typedef struct {
    const SacctParser *parser;
    const char *last_row, *last_job;
} RowStarts;

static void record_row_start(const SourceRow *row, Span, void *context)
{
    RowStarts *starts = context;

    starts->last_row = sacct_parser_get_row_text(starts->parser).data;
    if (!is_known(row->step))
        starts->last_job = starts->last_row;
}

static void extract_chunk(SacctChunker *chunker, const char *end, SacctChunk *chunk)
{
    const SacctHeader *header = chunker->header;
    const size_t length = (size_t)(end - chunker->pending->str);

    collision_check_scan(&chunker->collision_check, header, chunker->parser,
                         (Span){ chunker->pending->str, length });
    chunk->header = header;
    chunk->text = g_string_sized_new(strlen(header->line) + 1 + length);
    g_string_append_c(g_string_append(chunk->text, header->line), '\n');
    g_string_append_len(chunk->text, chunker->pending->str, (gssize)length);
    chunk->lines_skipped = chunker->lines_skipped;
    chunker->lines_skipped = 0;
    discard_until(chunker, end);
}

/* Returns a chunk boundary in `lines` that keeps steps with their job row, or NULL. If `must_split`
 * is true, it falls back to any row boundary. */
static const char *find_boundary(const SacctChunker *chunker, Span lines, bool must_split)
{
    const char *boundary = find_last_job_line(chunker, lines);
    RowStarts starts = { chunker->parser, lines.data, lines.data };

    if (boundary || !must_split)
        return boundary;
    /* find_last_job_line() fails if every job row spans several lines, so parse the rows. */
    sacct_parse_rows(chunker->parser, lines,
                     &(RowSink){ .row = record_row_start, .context = &starts });
    boundary = starts.last_job > lines.data ? starts.last_job : starts.last_row;
    return boundary > lines.data ? boundary : lines.data + lines.length;
}

/* Ignores case, and allows a separator as in `job_id`. */
static bool starts_with_job_id(Span text)
{
    if (text.length < strlen("JobID") || g_ascii_strncasecmp(text.data, "Job", 3) != 0)
        return false;
    text = span_drop_bytes(text, g_ascii_isalnum(text.data[3]) ? 3 : 4);
    return text.length >= 2 && g_ascii_strncasecmp(text.data, "ID", 2) == 0;
}

/* Finds "JobID". One thread scans all input, so SIMD tests `j` and `b`; `j` alone is too common. */
static const char *find_job_id(const char *pos, const char *end)
{
    for (; end - pos >= (ptrdiff_t)strlen("JobID");
         pos += MIN((ptrdiff_t)sizeof(ByteVector), end - pos)) {
        const ByteVector matches =
            ((vector_load(pos, end) | 0x20) == 'j') & ((vector_load(pos + 2, end) | 0x20) == 'b');

        for (unsigned mask = vector_has_any(matches) ? vector_get_mask(matches) : 0; mask;
             mask &= mask - 1) {
            const char *start = pos + __builtin_ctz(mask);

            if (starts_with_job_id((Span){ start, (size_t)(end - start) }))
                return start;
        }
    }
    return NULL;
}

/* A script line, such as JobID=$SLURM_JOB_ID or a column list, can also parse as a header. `rest`
 * is the text after `header`. */
static bool is_dump_start(const SacctHeader *current, const SacctHeader *header, Span rest)
{
    if (g_str_equal(header->delimiter, current->delimiter))
        return header->stored_count >= 2 || g_str_equal(header->line, current->line);

    const Span next = span_trim(span_consume_field(&rest, '\n'));
    return header->stored_count >= 4 && (!next.length || span_contains(next, header->delimiter));
}

/* Finds the start of a concatenated dump. Returns the first header in `text` that differs from the
 * current one, or NULL, and sets `lines` to its text. The caller frees the result. */
static SacctHeader *find_next_header(const SacctChunker *chunker, Span text, Span *lines)
{
    const SacctHeader *current = chunker->header;
    const char *end = text.data + text.length;

    for (const char *pos = text.data; (pos = find_job_id(pos, end));) {
        const Span line = find_enclosing_line(text, pos),
                   remainder = { line.data, (size_t)(end - line.data) };

        pos = line.data + line.length;
        if (sacct_header_match_repeat(current, remainder))
            continue;

        g_autoptr(SacctHeader) header =
            sacct_header_parse(remainder, chunker->options.delimiter, NULL);
        if (header &&
            is_dump_start(current, header, span_drop_bytes(remainder, line.length + (pos < end))) &&
            !sacct_parse_line(chunker->parser, line)) {
            const Span last = header->line_width ? find_enclosing_line(text, pos + 1) : line;

            *lines = (Span){ line.data, (size_t)(last.data + last.length - line.data) };
            return g_steal_pointer(&header);
        }
    }
    return NULL;
}

/* Switches to `header`, whose `lines` are at the start of the pending text. */
static bool change_header(SacctChunker *chunker, SacctHeader *header, Span lines, GError **error)
{
    const char *name = input_get_name(chunker->input);

    set_header(chunker, header);
    chunker->collision_check.state = ZEROS_UNKNOWN;
    if (has_prefixed_header(get_pending_text(chunker)))
        return fail(error, "cannot load %s: after a later header, " LINE_PREFIX_MESSAGE, name);
    chunker->lines_skipped += 1 + span_count_byte(lines, '\n');
    discard_until(chunker, lines.data + MIN(lines.length + 1, chunker->pending->len));
    return ++chunker->header_changes <= MAX_HEADER_CHANGES ||
           fail(error, "cannot load %s: its header changes more than %d times", name,
                MAX_HEADER_CHANGES);
}

bool sacct_chunker_read_next(SacctChunker *chunker, SacctChunk *chunk, GError **error)
{
    chunk->text = NULL;
    for (size_t target_size = CHUNK_BYTES; !chunk->text;) {
        if (!input_fill(chunker->input, chunker->pending, target_size, error))
            return false;

        const bool ended = input_has_ended(chunker->input);
        Span lines = get_pending_text(chunker), header_line;
        const char *last_newline = memrchr(lines.data, '\n', lines.length);
        if (!lines.length)
            return collision_check_finish(&chunker->collision_check, input_get_name(chunker->input),
                                          error);
        if (!ended)
            lines.length = last_newline ? (size_t)(last_newline + 1 - lines.data) : 0;
        if (chunker->pending->len - lines.length > SACCT_MAX_ROW_BYTES)
            return fail(error, "cannot load %s: a line exceeds %zu MiB",
                        input_get_name(chunker->input), SACCT_MAX_ROW_BYTES >> 20);

        g_autoptr(SacctHeader) header = find_next_header(chunker, lines, &header_line);
        const char *boundary =
            header ? header_line.data
                   : (ended ? lines.data + lines.length
                            : find_boundary(chunker, lines, target_size >= MAX_CHUNK_BYTES));
        if (header && boundary == lines.data) {
            if (!change_header(chunker, g_steal_pointer(&header), header_line, error))
                return false;
        } else if (boundary) {
            extract_chunk(chunker, boundary, chunk);
        } else {
            target_size *= 2;
        }
    }
    return true;
}
