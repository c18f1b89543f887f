#include "ingest/source/sacct/step_id_collision.h"

#include <inttypes.h>

/* One job's row counts of steps 0, 1 and 9. Step 10 is the first whose id loses a trailing zero. */
typedef struct {
    int64_t raw_id, step_0, step_1, step_9;
} StepRowCounts;

/* A spreadsheet keeps an id such as 7_2.10 as text. */
static bool has_numeric_id(const SourceRow *row)
{
    return !is_known(row->parent_id) &&
           (!is_known(row->step) || !is_known(step_get_component(row)));
}

/* Records which id suffixes occur: `.0` on a step, `.0` on a job, and `.1` or `.9` on a step. */
typedef struct {
    bool step_zero, job_zero, later_step;
} IdSuffixes;

/* Whether `dot` is in a number that ends in `.0`, `.1` or `.9`. Sets `integer_part` if so. */
static bool has_step_suffix(Span line, const char *dot, int64_t *integer_part)
{
    const Span after = span_drop_bytes(line, (size_t)(dot + 1 - line.data));
    const char *first = dot;

    if (!after.length || (*after.data != '0' && *after.data != '1' && *after.data != '9') ||
        (after.length > 1 && g_ascii_isalnum(after.data[1])))
        return false;
    while (first > line.data && g_ascii_isdigit(first[-1]))
        first--;
    return parse_number((Span){ first, (size_t)(dot - first) }, integer_part);
}

static void scan_line(SacctParser *parser, Span line, IdSuffixes *seen)
{
    const char *end = line.data + line.length;
    const SourceRow *row = NULL;
    int64_t id;

    for (const char *dot = line.data; (dot = memchr(dot, '.', (size_t)(end - dot))); dot++) {
        if (!has_step_suffix(line, dot, &id))
            continue;
        if (!row)
            row = sacct_parse_line(parser, line);
        if (!row || !has_numeric_id(row))
            return;
        if (row->raw_id == id && dot[1] == '0')
            *(is_known(row->step) ? &seen->step_zero : &seen->job_zero) = true;
        else if (row->raw_id == id)
            seen->later_step |= is_known(row->step);
    }
}

/* Detects whether the ids in `rows` lost trailing zeros. Only such dumps are parsed twice. */
static TrailingZeroState detect_trailing_zeros(const SacctHeader *header, SacctParser *parser,
                                               Span rows)
{
    IdSuffixes seen = {};

    /* LibreOffice keeps the delimiter of the file that it opened, so `|` is not conclusive. */
    if (!header->is_spreadsheet && !g_str_equal(header->delimiter, "|"))
        return ZEROS_KEPT;
    while (rows.length)
        scan_line(parser, span_consume_field(&rows, '\n'), &seen);
    /* pandas keeps the zero of step 7.0, but also writes job 7 as 7.0. */
    if (seen.step_zero && !seen.job_zero)
        return ZEROS_KEPT;
    if (seen.later_step)
        return ZEROS_LOST;
    return header->is_spreadsheet ? ZEROS_UNKNOWN : ZEROS_KEPT;
}

static void count_step(const SourceRow *row, Span cluster, void *jobs)
{
    const int64_t number =
        is_known(row->step) && has_numeric_id(row) ? step_get_number(row) : UNKNOWN;

    if (number != 0 && number != 1 && number != 9)
        return;

    g_autofree char *key = g_strdup_printf("%" PRId64 " %.*s", row->raw_id, (int)cluster.length,
                                           cluster.length ? cluster.data : "");
    StepRowCounts *counts = g_hash_table_lookup(jobs, key);
    if (!counts)
        g_hash_table_insert(jobs, g_steal_pointer(&key), counts = g_new0(StepRowCounts, 1));
    counts->raw_id = row->raw_id;
    counts->step_0 += number == 0;
    counts->step_1 += number == 1;
    counts->step_9 += number == 9;
}

void collision_check_scan(StepIdCollisionCheck *check, const SacctHeader *header,
                          SacctParser *parser, Span rows)
{
    if (check->state == ZEROS_UNKNOWN)
        check->state = detect_trailing_zeros(header, parser, rows);
    if (check->state == ZEROS_LOST)
        sacct_parse_rows(parser, rows, &(RowSink){ .row = count_step, .context = check->jobs });
}

/* The row counts do not reveal a collision in a sheet from which steps were deleted. */
bool collision_check_finish(const StepIdCollisionCheck *check, const char *name, GError **error)
{
    int64_t id = INT64_MAX;
    GHashTableIter iterator;

    g_hash_table_iter_init(&iterator, check->jobs);
    for (void *value; g_hash_table_iter_next(&iterator, NULL, &value);) {
        const StepRowCounts *counts = value;

        /* A requeue or overlapping dumps also repeat step 1, but together with step 0 or 9. */
        if (counts->step_9 && counts->step_1 > MAX(counts->step_0, counts->step_9))
            id = MIN(id, counts->raw_id);
    }
    return id == INT64_MAX ||
           fail(
               error,
               "cannot load %s: step %" PRId64 ".10 was saved as the number %" PRId64
               ".1, and the rows are not in sacct's order, so it collides with step 1; import the ids as text, or load the original sacct output",
               name, id, id);
}
