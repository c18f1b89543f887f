#include "query/job/array_records.h"

#include "base/embed.h"
#include "base/times.h"
#include "query/binary_value.h"
#include "query/summary/listing.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* slurmctld can requeue a finished task until it purges the task, after MinJobAge. */
static constexpr int64_t MAX_REQUEUE_DELAY_S = DAY_S;

/* In the order of ARRAY_RECORD_COLUMNS. */
typedef enum {
    COLUMN_CLUSTER,
    COLUMN_JOB_ID,
    COLUMN_USER,
    COLUMN_NAME,
    COLUMN_STATE,
    COLUMN_SUBMIT_TIME,
    COLUMN_END_TIME,
    COLUMN_FIRST_REQUEST,
    COLUMN_FIRST_VALUE = COLUMN_FIRST_REQUEST + TASK_METRIC_COUNT,
    COLUMN_MEM_DOUBT = COLUMN_FIRST_VALUE + TASK_METRIC_COUNT,
    COLUMN_COVERAGE,
    COLUMN_RAW_ID,
    COLUMN_COUNT,
} Column;

struct ArrayRecords {
    GArray *records;       /* ArrayRecord */
    GPtrArray *attributes; /* ArrayAttributes, which consecutive records share if they are equal */
    GStringChunk *texts;
    size_t row_count;
    int column_indexes[COLUMN_COUNT]; /* set by the first row */
    TimestampParser timestamp_parser;
};

ArrayRecords *array_records_new(void)
{
    ArrayRecords *records = g_new0(ArrayRecords, 1);

    records->records = g_array_new(false, false, sizeof(ArrayRecord));
    records->attributes = g_ptr_array_new_with_free_func(g_free);
    records->texts = g_string_chunk_new(256);
    /* A listing's times have a UTC offset. */
    records->timestamp_parser.zone = g_time_zone_new_utc();
    return records;
}

void array_records_free(ArrayRecords *records)
{
    g_array_unref(records->records);
    g_ptr_array_unref(records->attributes);
    g_string_chunk_free(records->texts);
    g_time_zone_unref(records->timestamp_parser.zone);
    g_free(records);
}

size_t array_records_count_rows(const ArrayRecords *records)
{
    return records->row_count;
}

bool array_record_has_ended(const ArrayRecord *record)
{
    const JobState state = record->state;

    return state != STATE_PENDING && state != STATE_RUNNING && state != STATE_SUSPENDED &&
           state != STATE_REQUEUED && state != STATE_RESIZING;
}

static void find_columns(ArrayRecords *records, const ResultTable *table)
{
    g_auto(GStrv) names = text_split_list(ARRAY_RECORD_COLUMNS);

    for (Column column = 0; column < COLUMN_COUNT; column++)
        if ((records->column_indexes[column] = result_table_find_column(table, names[column])) < 0)
            g_error("column %s was not fetched", names[column]);
}

static double parse_number_cell(const char *cell)
{
    return cell ? g_ascii_strtod(cell, NULL) : NAN;
}

static uint32_t parse_time_cell(ArrayRecords *records, const char *cell)
{
    TimestampCandidates time;

    return time_parse_timestamp(&records->timestamp_parser, span_from_string(cell), &time)
               ? (uint32_t)time.earlier
               : 0;
}

static bool are_attributes_equal(const ArrayAttributes *a, const ArrayAttributes *b)
{
    for (TaskMetricId id = 0; id < TASK_METRIC_COUNT; id++)
        if (a->requests[id] != b->requests[id] &&
            !(isnan(a->requests[id]) && isnan(b->requests[id])))
            return false;
    return a->array_id == b->array_id && !a->range && !b->range &&
           g_strcmp0(a->cluster, b->cluster) == 0 && g_strcmp0(a->user, b->user) == 0 &&
           g_strcmp0(a->name, b->name) == 0;
}

static const char *intern_text(ArrayRecords *records, const char *text)
{
    return text ? g_string_chunk_insert_const(records->texts, text) : NULL;
}

/* Returns a copy of `attributes` that `records` owns. */
static const ArrayAttributes *store_attributes(ArrayRecords *records, ArrayAttributes attributes)
{
    GPtrArray *stored = records->attributes;

    if (!stored->len || !are_attributes_equal(stored->pdata[stored->len - 1], &attributes)) {
        attributes.cluster = intern_text(records, attributes.cluster);
        attributes.user = intern_text(records, attributes.user);
        attributes.name = intern_text(records, attributes.name);
        g_ptr_array_add(stored, g_memdup2(&attributes, sizeof attributes));
    }
    return stored->pdata[stored->len - 1];
}

/* Sets the `array_id` and `range` of `attributes`. Returns false unless `job_id` is of an array. */
static bool parse_job_id(ArrayRecords *records, Span job_id, ArrayAttributes *attributes,
                         uint32_t *index)
{
    int64_t first_index = 0;

    if (!consume_number(&job_id, &attributes->array_id) || !span_consume_prefix(&job_id, "_"))
        return false;
    if (span_consume_prefix(&job_id, "[")) {
        job_id = span_consume_field(&job_id, ']');
        attributes->range =
            g_string_chunk_insert_len(records->texts, job_id.data, (gssize)job_id.length);
    }
    consume_number(&job_id, &first_index);
    *index = (uint32_t)first_index;
    return true;
}

/* The columns that are not text, decoded from either format. */
typedef struct {
    ArrayRecord record;
    ArrayAttributes attributes;
    double raw_id; /* NAN if unknown */
    bool is_fully_measured;
} DecodedRow;

/* `cells` is indexed by Column. */
static void add_decoded_row(ArrayRecords *records, const char *const *cells, DecodedRow *row)
{
    ArrayRecord *record = &row->record;
    ArrayAttributes *attributes = &row->attributes;

    records->row_count++;
    if (!parse_job_id(records, span_from_string(cells[COLUMN_JOB_ID]), attributes, &record->index))
        return;
    attributes->cluster = cells[COLUMN_CLUSTER];
    attributes->user = cells[COLUMN_USER];
    attributes->name = cells[COLUMN_NAME];
    if (!row->is_fully_measured)
        record->values[TASK_METRIC_CPU] = NAN;
    record->is_peak_doubtful = cells[COLUMN_MEM_DOUBT] != NULL;
    record->has_other_raw_id = !isnan(row->raw_id) && row->raw_id != (double)attributes->array_id;
    record->attributes = store_attributes(records, *attributes);
    g_array_append_vals(records->records, record, 1);
}

void array_records_add_row(const ResultTable *table, const char *const *values, void *context)
{
    ArrayRecords *records = context;
    const char *cells[COLUMN_COUNT];

    if (!records->row_count)
        find_columns(records, table);
    for (Column column = 0; column < COLUMN_COUNT; column++)
        cells[column] = values[records->column_indexes[column]];

    DecodedRow row = {
        .record.submit_time = parse_time_cell(records, cells[COLUMN_SUBMIT_TIME]),
        .record.end_time = parse_time_cell(records, cells[COLUMN_END_TIME]),
        .record.state =
            (JobState)enum_names_find_code(&job_state_names, span_from_string(cells[COLUMN_STATE])),
        .raw_id = parse_number_cell(cells[COLUMN_RAW_ID]),
        .is_fully_measured = g_strcmp0(cells[COLUMN_COVERAGE], "full") == 0,
    };
    for (int id = 0; id < TASK_METRIC_COUNT; id++) {
        row.record.values[id] = parse_number_cell(cells[COLUMN_FIRST_VALUE + id]);
        row.attributes.requests[id] = parse_number_cell(cells[COLUMN_FIRST_REQUEST + id]);
    }
    add_decoded_row(records, cells, &row);
}

static Span get_binary_field(const char *cell, size_t width)
{
    return (Span){ cell, cell ? width : 0 };
}

static double decode_bigint_cell(const char *cell)
{
    return cell ? (double)binary_decode_integer(get_binary_field(cell, sizeof(int64_t))) : NAN;
}

static uint32_t decode_time_cell(const char *cell)
{
    return cell ? (uint32_t)binary_decode_time(get_binary_field(cell, sizeof(int64_t))) : 0;
}

static int16_t decode_enum_cell(const char *cell)
{
    return binary_decode_enum(get_binary_field(cell, sizeof(int16_t)));
}

/* A RowHandler for array_records.sql. libpq terminates binary text with a NUL too. */
static void add_binary_row(const char *const *cells, void *context)
{
    DecodedRow row = {
        .record.submit_time = decode_time_cell(cells[COLUMN_SUBMIT_TIME]),
        .record.end_time = decode_time_cell(cells[COLUMN_END_TIME]),
        .record.state = (JobState)decode_enum_cell(cells[COLUMN_STATE]),
        .raw_id = decode_bigint_cell(cells[COLUMN_RAW_ID]),
        .is_fully_measured = decode_enum_cell(cells[COLUMN_COVERAGE]) == COVERAGE_FULL,
    };

    for (int id = 0; id < TASK_METRIC_COUNT; id++) {
        row.record.values[id] = binary_decode_real(
            get_binary_field(cells[COLUMN_FIRST_VALUE + id], sizeof(double)), NAN);
        row.attributes.requests[id] = decode_bigint_cell(cells[COLUMN_FIRST_REQUEST + id]);
    }
    add_decoded_row(context, cells, &row);
}

/* A listing is sorted and is text, which would dominate the time of a large array. */
static bool fetch_binary_rows(ArrayRecords *records, const QuerySpec *spec, GError **error)
{
    static const char select_sql[] = {
#embed "array_records.sql" suffix(, 0)
    };
    g_autoptr(SqlBuilder) sql = sql_new();

    sql_append(sql, "%s", select_sql);
    filters_append_where(sql, &spec->filters, spec->session, spec->period);
    sql->binary_result = true;
    return db_stream_rows(spec->session->conn, sql, add_binary_row, records, error);
}

static bool fetch_listing_rows(ArrayRecords *records, const QuerySpec *spec, GError **error)
{
    g_autoptr(Projection) projection = projection_new(columns_list_for_jobs());

    projection->consumer = (RowConsumer){ array_records_add_row, records };
    if (!projection_select_columns(projection, ARRAY_RECORD_COLUMNS, NULL, FORMAT_CSV, error))
        return false;

    g_autoptr(ResultTable) table = listing_fetch(projection, spec, 0, error);
    return table != NULL;
}

/* Most ids name no array, and this is faster to plan than the query for the records. */
static PGresult *find_stored_task(const Session *session, const char *job_id, GError **error)
{
    g_autoptr(SqlBuilder) sql = sql_new();
    int64_t raw_id = -1, first_id = 0, last_id = -1;

    filters_parse_job_id(job_id, &raw_id, &first_id, &last_id);
    /* ORDER BY rules out a sequential scan. Pending tasks have only the array's raw id. */
    sql_append(sql,
               "(SELECT FROM eff_store.job WHERE composite_id BETWEEN %" PRId64 " AND %" PRId64
               " ORDER BY composite_id LIMIT 1) UNION ALL"
               " SELECT FROM eff_store.job WHERE raw_id = %" PRId64 " AND array_id IS NOT NULL",
               first_id, last_id, raw_id);
    return db_run_query(session->conn, sql, error);
}

ArrayRecords *array_records_fetch(const QuerySpec *spec, const char *job_id, GError **error)
{
    g_autoptr(ArrayRecords) records = array_records_new();
    char *job_ids[] = { (char *)job_id, NULL };
    QuerySpec array_spec = *spec;
    /* Only a listing has the jobs from Slurm, and applies --arch to a job on several. */
    const bool needs_listing = spec->live || spec->filters.lists[FILTER_ARCH];

    if (!spec->live) {
        g_autoptr(PGresult) task = find_stored_task(spec->session, job_id, error);

        if (!task || !PQntuples(task))
            return task ? g_steal_pointer(&records) : NULL;
    }
    array_spec.filters.lists[FILTER_JOBS] = job_ids;
    return (needs_listing ? fetch_listing_rows : fetch_binary_rows)(records, &array_spec, error)
               ? g_steal_pointer(&records)
               : NULL;
}

#define COMPARE_NUMBERS(a, b) (((a) > (b)) - ((a) < (b)))

static int compare_array_ids(const ArrayAttributes *a, const ArrayAttributes *b)
{
    return a->cluster != b->cluster ? g_strcmp0(a->cluster, b->cluster)
                                    : COMPARE_NUMBERS(a->array_id, b->array_id);
}

static int compare_by_submit_time(const void *first, const void *second)
{
    const ArrayRecord *a = first, *b = second;

    return compare_array_ids(a->attributes, b->attributes)
               ?: COMPARE_NUMBERS(a->submit_time, b->submit_time);
}

/* Orders the runs of a task that have no times. */
static int rank_state(JobState state)
{
    if (state == STATE_REQUEUED || state == STATE_RESIZING)
        return 0;
    return state == STATE_PREEMPTED || state == STATE_NODE_FAIL ? 1 : 2;
}

/* A requeue or resize sets Submit again. A run without an end follows those with one. */
static int compare_by_index(const void *first, const void *second)
{
    const ArrayRecord *a = first, *b = second;

    return COMPARE_NUMBERS(a->index, b->index)
               ?: COMPARE_NUMBERS(a->submit_time, b->submit_time)
               ?: COMPARE_NUMBERS(a->end_time ?: UINT32_MAX, b->end_time ?: UINT32_MAX)
               ?: rank_state(a->state) - rank_state(b->state);
}

/* The state of find_array_end(), which reads the records of one array id by submit time. */
typedef struct {
    const ArrayRecord *unindexed; /* the first record that `ended_indices` does not cover */
    GHashTable *ended_indices;
} EndedTasks;

/* Returns whether any task that was submitted with `record` had ended in a record before it. */
static bool repeats_ended_task(EndedTasks *tasks, const ArrayRecord *record, const ArrayRecord *end)
{
    for (; tasks->unindexed < record; tasks->unindexed++)
        if (tasks->unindexed->end_time)
            g_hash_table_add(tasks->ended_indices, (void *)&tasks->unindexed->index);
    for (const ArrayRecord *next = record; next < end && compare_by_submit_time(next, record) == 0;
         next++)
        if (g_hash_table_contains(tasks->ended_indices, &next->index))
            return true;
    return false;
}

/* Returns the record after the last one of the array of `first`. Slurm reuses an id only after its
 * array has ended. A later submit time alone is no evidence of that: sacct without --duplicates
 * shows a requeued task with the time of the requeue, and omits its earlier runs. */
static ArrayRecord *find_array_end(ArrayRecord *first, const ArrayRecord *end)
{
    g_autoptr(GHashTable) ended_indices = g_hash_table_new(g_int_hash, g_int_equal);
    EndedTasks ended_tasks = { first, ended_indices };
    ArrayRecord *record = first + 1;

    for (int64_t last_time = 0;
         record < end && compare_array_ids(first->attributes, record->attributes) == 0; record++) {
        const char *user = record->attributes->user, *previous_user = record[-1].attributes->user;

        last_time = MAX(last_time, MAX(record[-1].submit_time, record[-1].end_time));
        if (!last_time || record->submit_time <= last_time)
            continue;
        /* A record submitted after all earlier ones ended starts another array if it has another
         * owner, or repeats an index too late to be a requeue. */
        if ((user && previous_user && user != previous_user) ||
            (record->submit_time > last_time + MAX_REQUEUE_DELAY_S &&
             repeats_ended_task(&ended_tasks, record, end)))
            break;
    }
    return record;
}

GArray *array_records_group(ArrayRecords *records)
{
    GArray *arrays = g_array_new(false, false, sizeof(JobArray));

    if (!records->records->len)
        return arrays;
    g_array_sort(records->records, compare_by_submit_time);

    ArrayRecord *first = &g_array_index(records->records, ArrayRecord, 0);
    for (const ArrayRecord *end = first + records->records->len; first < end;) {
        const JobArray array = { first, (size_t)(find_array_end(first, end) - first) };

        qsort(first, array.record_count, sizeof *first, compare_by_index);
        g_array_append_val(arrays, array);
        first += array.record_count;
    }
    return arrays;
}
