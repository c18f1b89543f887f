#include "ingest/source/sacct/parser.h"

#include "ingest/source/sacct/fixed_width.h"
#include "ingest/source/sacct/row_parser.h"

static constexpr int MAX_ROW_LINES = 1000;
/* Limits the tokens and lines joined without success since the last valid row. Otherwise text
 * without valid rows would take quadratic time. */
static constexpr int MAX_FAILED_JOINS = 50000;

static bool is_sensitive_column(const SacctColumn *column)
{
    return !column->is_stored && column->splitting != SPLIT_NEVER;
}

static bool accepts_any_word(const SacctColumn *column)
{
    return column->read == read_text || column->read == read_word ||
           column->read == read_constraints || column->read == read_cluster ||
           column->read == read_nodelist || column->read == read_optional_word;
}

static void find_sensitive_columns(SacctParser *parser)
{
    bool only_text = true, any_stored = false;

    for (size_t i = parser->header->count; i-- > 0;) {
        const SacctColumn *column = parser->header->columns[i];

        parser->has_sensitive_column |= is_sensitive_column(column);
        parser->ends_in_text |= is_sensitive_column(column) && only_text && any_stored &&
                                !parser->header->line_width && !parser->header->table->is_quoted;
        only_text &= !column->is_stored || accepts_any_word(column);
        any_stored |= column->is_stored;
    }
}

SacctParser *sacct_parser_new(const SacctHeader *header, GTimeZone *zone)
{
    SacctParser *parser = g_new0(SacctParser, 1);

    parser->header = header;
    parser->delimiter = span_from_string(header->delimiter);
    parser->current.times.zone = zone;
    parser->current.repaired_texts = g_string_chunk_new(256);
    parser->token_limit = header->count + REPAIR_MAX_EXTRA_TOKENS + 1;
    parser->tokens = g_new(Span, parser->token_limit);
    parser->cells = g_new(Span, header->count);
    parser->has_constraints = sacct_header_has(header, "Constraints");
    parser->has_alloc_gres =
        sacct_header_has(header, "AllocGRES") && !sacct_header_has(header, "AllocTRES");
    parser->has_commas = span_equals_string(parser->delimiter, ",");
    parser->dates.order = header->date_order;
    parser->current.from_spreadsheet = header->is_spreadsheet;
    find_sensitive_columns(parser);
    return parser;
}

void sacct_parser_free(SacctParser *parser)
{
    g_string_chunk_free(parser->current.repaired_texts);
    g_free(parser->tokens);
    g_free(parser->cells);
    g_free(parser);
}

/* One search of the whole chunk avoids a search of each line in most dumps. */
static void detect_quotes(SacctParser *parser, Span text)
{
    parser->may_quote =
        (parser->header->is_spreadsheet || span_equals_string(parser->delimiter, "|")) &&
        text.length && memchr(text.data, '"', text.length);
}

const SourceRow *sacct_parse_line(SacctParser *parser, Span line)
{
    detect_quotes(parser, line);
    parser->has_job = false;
    return parser_read_row(parser, line, true) ? &parser->current.row : NULL;
}

unsigned sacct_parser_get_date_orders(const SacctParser *parser)
{
    return parser->dates.seen_orders;
}

Span sacct_parser_get_row_text(const SacctParser *parser)
{
    return parser->current_text;
}

static bool may_row_continue(SacctParser *parser, Span text)
{
    parser_split_tokens(parser, text);
    return text.length <= SACCT_MAX_ROW_BYTES &&
           sacct_may_continue(parser->header, parser->tokens, parser->token_count,
                              &parser->current);
}

/* Parses a row that starts with `line` and continues in `rest`. Returns the number of lines
 * consumed from `rest`, or 0. A line that is a valid row never continues another, so that a
 * truncated row cannot get the next row's values. */
static int64_t read_multiline_row(SacctParser *parser, Span line, Span *rest)
{
    Span remaining = *rest, text = line;
    bool can_continue = !parser->header->line_width &&
                        parser->failed_join_count < MAX_FAILED_JOINS &&
                        may_row_continue(parser, text);

    for (int64_t lines = 1; can_continue && remaining.length && lines < MAX_ROW_LINES; lines++) {
        const Span next = span_consume_field(&remaining, '\n');

        if (span_equals_string(trim_padding(next), parser->header->line) ||
            parser_read_row(parser, next, true))
            break;
        text.length = (size_t)(next.data + next.length - text.data);
        parser->failed_join_count++;
        if (parser->token_count == 1)
            continue;
        if (parser_read_row(parser, text, false)) {
            *rest = remaining;
            return lines;
        }
        parser->failed_join_count += MAX(parser->token_count, parser->header->count);
        can_continue = may_row_continue(parser, text);
    }
    return 0;
}

/* Tells a job id from script text: a script has spaces around pipes, an id only leading spaces. */
static bool may_be_job_id(Span cell, bool in_full_row)
{
    while (span_consume_prefix(&cell, " "))
        continue;
    return (cell.length && g_ascii_isdigit(cell.data[0])) ||
           (in_full_row && !memchr(cell.data, ' ', cell.length));
}

/* Whether `line` is more likely a row (valid or not) or a sacct message than part of a script. */
static bool is_independent_line(SacctParser *parser, Span line)
{
    const SacctHeader *header = parser->header;

    if (span_consume_prefix(&line, "sacct: ") || span_consume_prefix(&line, header->line))
        return true;
    parser_split_tokens(parser, trim_padding(line));
    for (size_t i = 0; i < MIN(header->count, parser->token_count) && parser->token_count > 1;
         i++) {
        CellReader *read = header->columns[i]->read;
        const Span cell = parser->tokens[i];
        SacctRow scratch;

        if (read == read_job_id && may_be_job_id(cell, parser->token_count >= header->count))
            return true;
        if (read == read_state && cell.length) {
            sacct_row_begin(&scratch);
            if (read_state(&scratch, cell, 0))
                return true;
        }
    }
    return false;
}

/* Whether `line`, which is not a row, can continue a script or comment in the last column. */
static bool continues_last_column(SacctParser *parser, Span line)
{
    const SacctColumn *last = parser->header->columns[parser->header->count - 1];

    /* A JobName in the last column is not continued, since its second line cannot be distinguished
     * from a corrupt row: the job loads, and that line is rejected. */
    return !parser->header->line_width && is_sensitive_column(last) &&
           !is_independent_line(parser, line);
}

/* The current row may have ended inside a script whose pipes were parsed as delimiters. Parses it
 * again with its continuation lines from `rest`, and adds their count to `extra_lines`. Returns
 * false if the result is ambiguous. */
static bool read_script_continuation(SacctParser *parser, Span *rest, int64_t *extra_lines)
{
    const Span row = parser->current_text;
    Span remaining = *rest, text = row, after = *rest;
    int64_t joined_lines = 0;
    bool is_overwritten = false;

    for (int64_t lines = 1; remaining.length && *extra_lines + lines < MAX_ROW_LINES; lines++) {
        const Span next = span_consume_field(&remaining, '\n');

        if (is_independent_line(parser, next))
            break;
        is_overwritten = true;
        if (parser_read_row(parser, next, true))
            break;
        if (parser->token_count > 1) {
            text.length = (size_t)(next.data + next.length - text.data);
            after = remaining;
            joined_lines = lines;
        }
    }
    if (joined_lines &&
        (parser_read_row(parser, text, false) || parser->repair == REPAIR_AMBIGUOUS)) {
        *rest = after;
        *extra_lines += joined_lines;
        return parser->repair == REPAIR_FOUND;
    }
    return !is_overwritten || parser_read_row(parser, row, !*extra_lines);
}

/* Whether the current row may be truncated at `end`, the end of the text. sacct ends every row with
 * a newline, but editors and shells also strip the last one from complete files. */
static bool may_be_truncated(const SacctParser *parser, const char *end)
{
    const SacctColumn *last = parser->header->columns[parser->header->count - 1];

    if (parser->current_text.data + parser->current_text.length != end || end[-1] == '\r')
        return false;
    if (parser->header->line_width)
        return parser->current_text.length + 1 < parser->header->line_width;
    return last->is_stored && !parser->was_quoted_to_end &&
           !is_complete_value(last->read, parser->tokens[parser->token_count - 1]);
}

static void emit_row(SacctParser *parser, const RowSink *sink)
{
    SourceRow *row = &parser->current.row;
    Span cluster = parser->current.cluster;

    parser->failed_join_count = 0;
    if (!is_known(row->step)) {
        parser->has_job = true;
        parser->job = *row;
        parser->job_cluster = cluster;
        parser->last_step = -1;
    } else if (parser->has_job && row_has_same_job_id(row, &parser->job)) {
        parser->last_step = MAX(parser->last_step, step_get_number(row));
        if (!cluster.length)
            cluster = parser->job_cluster;
        if (!is_known(row->start) && !is_known(row->end))
            row->run_key = row_get_run_key(&parser->job);
    }
    sink->row(row, cluster, sink->context);
    if (parser->current.second_summary.length && !is_known(row->step)) {
        SourceRow summary_row = row_copy_run_identity(row);

        summary_row.sampled_usage = parser->current.second_summary;
        sink->row(&summary_row, cluster, sink->context);
    }
}

static void reject_row(SacctParser *parser, const RowSink *sink, int64_t line, const char *reason)
{
    if (sink->reject)
        sink->reject(line, reason, sink->context);
    parser->has_job = false;
}

/* Consumes one line from `text`, or a quoted or fixed-width row with its `inner_lines`. Returns an
 * empty span for a repeated header. */
static Span consume_record(SacctParser *parser, Span *text, int64_t *inner_lines)
{
    Span record = { text->data, MIN(text->length, SACCT_MAX_ROW_BYTES) }, rest = record;
    const size_t header_length = sacct_header_match_repeat(parser->header, *text);
    const Span line = span_consume_field(text, '\n');

    *inner_lines = 0;
    if (header_length) {
        *inner_lines = parser->header->line_width > 0;
        *text = span_drop_bytes(*text, header_length - line.length - 1);
        parser->has_job = false;
        return (Span){ line.data, 0 };
    }
    if (parser->header->line_width) {
        record = fixed_width_consume_row(parser->header, line, text);
        *inner_lines = span_count_byte(span_drop_bytes(record, line.length), '\n');
        return record;
    }
    if (!parser->may_quote || !memchr(line.data, '"', line.length) ||
        span_count_byte(line, '"') % 2 == 0 || !parser_consume_quoted(parser, &rest) ||
        rest.data <= text->data)
        return line;
    record.length = (size_t)(rest.data - record.data) - (rest.data[-1] == '\n');

    /* In unquoted sacct text, two stray quotes must not merge the rows between them. */
    for (Span others = span_drop_bytes(record, MIN(line.length + 1, record.length));
         !parser->header->is_spreadsheet && others.length;)
        if (parser_read_row(parser, span_consume_field(&others, '\n'), true))
            return line;
    *text = span_drop_bytes(*text, (size_t)(rest.data - text->data));
    *inner_lines = span_count_byte(record, '\n');
    return record;
}

/* Matches comments, Markdown fences and rules, empty spreadsheet rows and the DOS EOF byte. */
static bool is_ignorable_line(const SacctParser *parser, Span line)
{
    line = span_trim(line);
    if (span_consume_prefix(&line, "```") ||
        (parser->header->columns[0]->splitting == SPLIT_NEVER && span_consume_prefix(&line, "#")))
        return true;
    while (line.length) {
        if (*parser->header->delimiter && span_consume_prefix(&line, parser->header->delimiter))
            continue;
        if (!*line.data || !strchr(" \t\",;:-\x1a", *line.data))
            return false;
        line = span_drop_bytes(line, 1);
    }
    return true;
}

int64_t sacct_parse_rows(SacctParser *parser, Span text, const RowSink *sink)
{
    int64_t number = 0;
    bool after_row = false;

    detect_quotes(parser, text);
    for (int64_t inner_lines; text.length; number += 1 + inner_lines) {
        const char *end = text.data + text.length;
        const Span line = consume_record(parser, &text, &inner_lines);
        int64_t extra_lines = 0;

        if (!trim_padding(line).length)
            continue;
        if (!parser_read_row(parser, line, true)) {
            g_autofree char *reason = parser_describe_failure(parser);

            if (!(extra_lines = read_multiline_row(parser, line, &text))) {
                after_row = after_row && continues_last_column(parser, line);
                if (!after_row && !is_ignorable_line(parser, line))
                    reject_row(parser, sink, number, reason);
                continue;
            }
        }
        if (parser->ends_in_text && !read_script_continuation(parser, &text, &extra_lines)) {
            g_autofree char *reason = parser_describe_failure(parser);

            reject_row(parser, sink, number, reason);
        } else if (may_be_truncated(parser, end)) {
            reject_row(parser, sink, number,
                       "the file ends without a newline, so its last cell may be cut short; make "
                       "the dump again, or add the newline if it is whole");
        } else {
            emit_row(parser, sink);
        }
        number += extra_lines;
        after_row = true;
    }
    return number;
}
