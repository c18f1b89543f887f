#include "ingest/source/sacct/cell_readers.h"

#include "base/hostlist.h"
#include "model/node_usage.h"
#include "model/profile.h"
#include "model/usage_summary.h"
#include "model/workflow.h"

static constexpr int64_t NO_VAL = 4294967294; /* Slurm's sentinel for an unset value */
static constexpr int64_t MAX_BYTES = INT64_C(1) << 60;
static constexpr int MAX_WORD_BYTES = 255;

const char *const oversubscribe_names[] = { "NO", "YES", "OK" };

static size_t skip_digits(Span *text)
{
    size_t count = 0;

    while (count < text->length && g_ascii_isdigit(text->data[count]))
        count++;
    *text = span_drop_bytes(*text, count);
    return count;
}

bool is_numeric(Span cell)
{
    span_consume_prefix(&cell, "-");
    if (!skip_digits(&cell) || (span_consume_prefix(&cell, ".") && !skip_digits(&cell)))
        return false;
    return !cell.length || (cell.length == 1 && *cell.data && strchr("KMGTPE?", *cell.data));
}

/* Whether `cell` is an integer that is negative or too long for parse_number(). */
static bool is_overflowed(Span cell)
{
    const bool is_negative = span_consume_prefix(&cell, "-");

    return skip_digits(&cell) > (is_negative ? 0 : 18) && !cell.length;
}

/* Whether `cell` is a duration, such as 2^64 seconds, that is too long for parse_duration_ms(). */
static bool is_overflowed_duration(Span cell)
{
    return is_overflowed(cell) || (skip_digits(&cell) >= 10 && span_consume_prefix(&cell, "-"));
}

bool consume_step_id(Span *id, int64_t *step)
{
    int64_t number = STEP_NUMBER_BATCH, component = UNKNOWN;

    while (number < 0 && !span_consume_prefix(id, step_names[number - STEP_NUMBER_BATCH]))
        number++;
    if (number == 0 && (!consume_number(id, &number) || number > INT32_MAX))
        return false;
    if (span_consume_prefix(id, "+") &&
        (!consume_number(id, &component) || component > MAX_HET_COMPONENT))
        return false;
    *step = step_make_key(number, component);
    return true;
}

/* Whether step keys `a` and `b` differ only by trailing zeros, which a spreadsheet drops. */
static bool differ_by_trailing_zeros(int64_t a, int64_t b)
{
    int64_t shorter = MIN(a, b);

    while (shorter > 0 && shorter < MAX(a, b))
        shorter *= 10;
    return replace_unknown(shorter, 0) == MAX(a, b);
}

/* Reads JobID or JobIDRaw. The parts that both columns contain must be equal. */
bool read_job_id(SacctRow *sacct, Span cell, int)
{
    SourceRow *row = &sacct->row;
    int64_t number, raw_id = row->raw_id, step = UNKNOWN;

    if (!consume_number(&cell, &number) || number > UINT32_MAX)
        return false;
    if (span_consume_prefix(&cell, "_[")) {
        row->parent_id = number;
        row->task_range = span_consume_field(&cell, ']');
        if (!is_known(task_range_count_tasks(row->task_range)) ||
            !g_utf8_validate(row->task_range.data, (gssize)row->task_range.length, NULL))
            return false;
    } else if (cell.length && (cell.data[0] == '_' || cell.data[0] == '+')) {
        int64_t *index = cell.data[0] == '_' ? &row->array_task : &row->het_offset;

        row->parent_id = number;
        cell = span_drop_bytes(cell, 1);
        if (!consume_number(&cell, index) || *index > MAX_ARRAY_TASK)
            return false;
    } else if (replace_unknown(row->raw_id, number) != number) {
        return false;
    } else {
        raw_id = number;
    }
    if ((span_consume_prefix(&cell, ".") && !consume_step_id(&cell, &step)) || cell.length ||
        (sacct->has_id && step != row->step &&
         !(sacct->from_spreadsheet && differ_by_trailing_zeros(step, row->step))))
        return false;
    row->raw_id = raw_id;
    row->step = MAX(row->step, step);
    sacct->has_id = true;
    return true;
}

bool read_state(SacctRow *row, Span cell, int field)
{
    const Span word = span_consume_field(&cell, ' ');
    int state = enum_names_find_code(&job_state_names, word);

    if (!state &&
        (span_equals_string(word, "COMPLETING") || span_equals_string(word, "CONFIGURING")))
        state = STATE_RUNNING;
    if (cell.length && (state != STATE_CANCELLED || !span_consume_prefix(&cell, "by ") ||
                        !check_single_line(row, cell, field)))
        return false;
    /* spreadsheet_read_cell() passes a temporary buffer. */
    if (cell.length) {
        cell.data = g_string_chunk_insert_len(row->repaired_texts, cell.data, (gssize)cell.length);
        read_word(row, cell, ROW_TEXT_INDEX_cancelled_by);
    }
    return state ? update_max(&row->row.state, state) : span_equals_string(word, "?");
}

bool read_exit_code(SacctRow *row, Span cell, int field)
{
    int64_t status, signal;

    return consume_number(&cell, &status) && span_consume_prefix(&cell, ":") &&
           parse_number(cell, &signal) &&
           (status >= 65536 || signal >= 256 ||
            update_max(&row->row.numbers[field], status * 256 + signal));
}

bool read_count(SacctRow *row, Span cell, int field)
{
    int64_t count;

    if (parse_number(cell, &count))
        return count > INT32_MAX || update_max(&row->row.numbers[field], count);
    return is_overflowed(cell);
}

/* `1K` means 1024 nodes, but --units rounds such values, so a scaled count is ignored. */
bool read_node_count(SacctRow *row, Span cell, int field)
{
    return read_count(row, cell, field) ||
           (!g_ascii_isdigit(cell.data[cell.length - 1]) && is_numeric(cell)) ||
           (cell.length > 18 && is_numeric(cell));
}

bool read_uid(SacctRow *row, Span cell, int field)
{
    return parse_number(cell, &row->row.numbers[field]);
}

bool store_size(int64_t *field, Span cell, int64_t default_unit)
{
    int64_t bytes;

    if (parse_scaled_number(cell, 1024, default_unit, &bytes))
        return bytes > MAX_BYTES || update_max(field, bytes);
    return is_numeric(cell);
}

static bool may_have_thousands_separator(const SacctRow *row, Span cell)
{
    return row->from_spreadsheet && cell.length > 4 && cell.data[cell.length - 4] == '.' &&
           g_ascii_isdigit(cell.data[cell.length - 1]);
}

bool read_bytes(SacctRow *row, Span cell, int field)
{
    return !may_have_thousands_separator(row, cell) &&
           store_size(&row->row.numbers[field], cell, 1);
}

bool read_mean_disk_bytes(SacctRow *row, Span cell, int field)
{
    int64_t *mean_bytes =
        field == ROW_INDEX_disk_read_bytes ? &row->mean_read_bytes : &row->mean_write_bytes;

    return (!may_have_thousands_separator(row, cell) && store_size(mean_bytes, cell, 1)) ||
           check_numeric_cell(row, cell, field);
}

/* ReqMem is `4000Mc` or `16Gn` up to Slurm 20.11, and the job's total after that. Some versions
 * print an unset value as `16?`. */
bool read_req_mem(SacctRow *row, Span cell, int field)
{
    const char last = cell.data[cell.length - 1];

    if (memchr(cell.data, '?', cell.length))
        return cell.length <= 8 && g_ascii_isdigit(cell.data[0]);
    if (last == 'c' || last == 'n') {
        field = last == 'c' ? ROW_INDEX_mem_req_per_cpu_bytes : ROW_INDEX_mem_req_per_node_bytes;
        cell.length--;
    }
    return store_size(&row->row.numbers[field], cell, MIB);
}

bool store_duration(const SacctRow *row, int64_t *field, Span cell)
{
    int64_t ms;

    if (row->from_spreadsheet && may_lack_seconds(cell))
        return false;
    return parse_duration_ms(cell, &ms)
               ? update_max(field, ms)
               : span_equals_string(cell, "INVALID") || is_overflowed_duration(cell);
}

bool read_duration_ms(SacctRow *row, Span cell, int field)
{
    return store_duration(row, &row->row.numbers[field], cell);
}

bool read_user_cpu(SacctRow *row, Span cell, int)
{
    return store_duration(row, &row->user_ms, cell);
}

bool read_duration_s(SacctRow *row, Span cell, int field)
{
    int64_t ms = UNKNOWN;

    return store_duration(row, &ms, cell) && (!is_known(ms) || ms / 1000 > INT32_MAX ||
                                              update_max(&row->row.numbers[field], ms / 1000));
}

static bool is_unlimited(Span cell)
{
    return span_equals_string(cell, "UNLIMITED") || span_equals_string(cell, "Partition_Limit");
}

bool read_timelimit(SacctRow *row, Span cell, int field)
{
    return read_duration_s(row, cell, field) || is_unlimited(cell);
}

bool read_timelimit_minutes(SacctRow *row, Span cell, int field)
{
    int64_t minutes;

    if (!parse_number(cell, &minutes))
        return is_unlimited(cell) || is_overflowed(cell);
    return minutes > INT32_MAX / 60 || update_max(&row->row.numbers[field], minutes * 60);
}

static bool read_time(SacctRow *row, Span cell, TimestampCandidates *time)
{
    if (!time_parse_timestamp(&row->times, cell, time))
        return span_equals_string(cell, "Unknown") || span_equals_string(cell, "None") ||
               span_equals_string(cell, "0");
    if (time->earlier < MIN_TIME || time->earlier > MAX_TIME)
        *time = NO_TIME;
    return true;
}

bool read_submit(SacctRow *row, Span cell, int)
{
    if (!memchr(cell.data, ':', cell.length) && g_ascii_isdigit(*cell.data))
        row->row.in_epoch = 1;
    return read_time(row, cell, &row->submit);
}

bool read_eligible(SacctRow *row, Span cell, int)
{
    return read_time(row, cell, &row->eligible);
}

bool read_start(SacctRow *row, Span cell, int)
{
    return read_time(row, cell, &row->start) &&
           (is_known(row->start.earlier) || update_max(&row->row.unstarted, 1));
}

bool read_end(SacctRow *row, Span cell, int)
{
    return read_time(row, cell, &row->end) &&
           (is_known(row->end.earlier) || update_max(&row->row.phase, PHASE_RUNNING));
}

bool read_energy(SacctRow *row, Span cell, int field)
{
    int64_t joules;

    if (may_have_thousands_separator(row, cell))
        return false;
    if (!parse_scaled_number(cell, 1000, 1, &joules))
        return is_numeric(cell);
    return joules == NO_VAL || joules > MAX_BYTES || update_max(&row->row.numbers[field], joules);
}

bool read_rounded_energy(SacctRow *row, Span cell, int field)
{
    int64_t joules;

    if (!parse_scaled_number(cell, 1000, 1, &joules))
        return check_numeric_cell(row, cell, field);
    return joules > MAX_BYTES || update_max(&row->energy_rounded_j, joules);
}

bool read_nodelist(SacctRow *row, Span cell, int field)
{
    if (span_equals_string(cell, "NA"))
        return true;
    if (hostlist_count_hosts(cell) > 0) {
        row->row.texts[field] = cell;
        return true;
    }
    return span_equals_string(cell, "None assigned")
               ? update_max(&row->row.unstarted, 1)
               : span_equals_string(cell, "(unknown)") || span_equals_string(cell, "(null)");
}

static Span make_valid_utf8(SacctRow *row, Span cell)
{
    size_t ascii = 0;

    while (ascii < cell.length && (signed char)cell.data[ascii] > 0)
        ascii++;
    if (ascii == cell.length || g_utf8_validate(cell.data, (gssize)cell.length, NULL))
        return cell;

    g_autofree char *valid = g_utf8_make_valid(cell.data, (gssize)cell.length);
    return span_from_string(g_string_chunk_insert(row->repaired_texts, valid));
}

bool read_text(SacctRow *row, Span cell, int field)
{
    row->row.texts[field] = make_valid_utf8(row, cell);
    return true;
}

bool read_word(SacctRow *row, Span cell, int field)
{
    return cell.length <= MAX_WORD_BYTES && check_single_line(row, cell, field) &&
           read_text(row, normalize_word(cell), field);
}

bool read_optional_word(SacctRow *row, Span cell, int field)
{
    return span_equals_string(cell, "None") || read_word(row, cell, field);
}

bool read_snakemake_label(SacctRow *row, Span cell, int field)
{
    return workflow_is_label(cell) && read_text(row, cell, field);
}

bool read_cluster(SacctRow *row, Span cell, int field)
{
    row->cluster = make_valid_utf8(row, normalize_word(cell));
    return cell.length <= MAX_WORD_BYTES && check_single_line(row, cell, field);
}

/* `|` is the OR of two features, so it cannot be first, last, doubled or in a cell with spaces. */
static bool is_constraints_prefix(Span cell)
{
    return !span_contains(cell, "\n") &&
           (!span_contains(cell, "|") ||
            (cell.data[0] != '|' && !span_contains(cell, " ") && !span_contains(cell, "||")));
}

bool read_constraints(SacctRow *row, Span cell, int field)
{
    /* An export writes Unknown for a job that was loaded without this column. */
    if (span_equals_string(cell, "Unknown")) {
        row->row.reports_constraints = UNKNOWN;
        return true;
    }
    return is_constraints_prefix(cell) && !(cell.length && cell.data[cell.length - 1] == '|') &&
           read_text(row, normalize_word(cell), field);
}

/* TOPO leaves the field unknown: it allocates whole nodes only if a topology is configured. */
bool read_exclusive(SacctRow *row, Span cell, int field)
{
    if (span_equals_string(cell, "NODE") || comma_list_contains("NO,USER,MCS", cell))
        row->row.numbers[field] = span_equals_string(cell, "NODE");
    return check_single_line(row, cell, field);
}

bool read_oversubscribe(SacctRow *row, Span cell, int field)
{
    for (size_t i = 0; i < G_N_ELEMENTS(oversubscribe_names); i++)
        if (span_equals_string(cell, oversubscribe_names[i]))
            row->row.numbers[field] = (int64_t)i;
    return check_single_line(row, cell, field);
}

/* Layout is a step's task distribution or, from Slurm 26.11, a job's `key=value` list. A delimiter
 * in the key belongs to the previous column. */
static bool is_layout_prefix(Span cell)
{
    const Span key = span_consume_field(&cell, '=');

    for (size_t i = 0; i < key.length; i++)
        if (strchr("|,;\t\n\x1f", key.data[i]))
            return false;
    return true;
}

bool check_layout(SacctRow *, Span cell, int)
{
    return is_layout_prefix(cell) && cell.data[cell.length - 1] != '|';
}

bool read_profile(SacctRow *row, Span cell, int field)
{
    return profile_is_valid(cell) && read_text(row, cell, field);
}

bool read_node_usage(SacctRow *row, Span cell, int field)
{
    return node_usage_is_valid(cell) && read_text(row, cell, field);
}

bool read_sampled_usage(SacctRow *row, Span cell, int field)
{
    g_auto(UsageSummary) summary;

    usage_summary_init(&summary);
    return usage_summary_parse(cell, &summary) && read_text(row, cell, field);
}

bool check_numeric_cell(SacctRow *, Span cell, int)
{
    for (size_t i = 0; i < cell.length; i++)
        if (!g_ascii_isdigit(cell.data[i]) && (i == 0 || !strchr(".:-KMGTPE", cell.data[i])))
            return span_equals_string(cell, "Unknown") || span_equals_string(cell, "INVALID") ||
                   is_numeric(cell);
    return true;
}

bool check_path(SacctRow *, Span cell, int)
{
    return cell.data[0] == '/';
}

bool is_valid_cell_prefix(CellReader *read, Span prefix)
{
    if (read == read_constraints)
        return is_constraints_prefix(prefix);
    if (read == check_layout)
        return is_layout_prefix(prefix);
    return read != check_path || !prefix.length || check_path(NULL, prefix, 0);
}

bool check_single_line(SacctRow *, Span cell, int)
{
    return !memchr(cell.data, '\n', cell.length);
}

bool accept_any_text(SacctRow *, Span, int)
{
    return true;
}

bool check_empty_cell(SacctRow *, Span, int)
{
    return false;
}
