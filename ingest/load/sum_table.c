#include "ingest/load/sum_table.h"

#include "base/times.h"
#include "ingest/load/wire.h"
#include "model/varint.h"

#include <xxhash.h>

static constexpr int DAYS_BEFORE_2000 = 10957; /* PostgreSQL's date epoch is 2000-01-01 */
static constexpr int DELETE_BATCH_ROWS = 20000;
static constexpr size_t COPY_BATCH_BYTES = 1 << 20;
/* The stored digests of a retained rollup cover these keys, whether it has them or not. */
static constexpr unsigned DIGESTED_KEYS = (2U << KEY_QOS) - 1;
#define FIXED_COLUMNS "day, gpu_job, digest, counts"
enum {
    COLUMN_DAY,
    COLUMN_GPU_JOB,
    COLUMN_DIGEST,
    COLUMN_COUNTS,
    FIXED_COLUMN_COUNT,
};

/* The grouping key of a rollup row, without the day. */
typedef struct {
    Span bytes; /* gpu_job, then each key: an int64_t, or a text with a NUL after it */
    uint64_t hash;
} SumGroup;

typedef struct {
    const SumGroup *group;
    int64_t day;
    bool is_split; /* another row has the same day and digest; see 004_charge_rollups.sql */
    MeasureSums sums;
} SumDelta;

struct SumTable {
    const Rollup *rollup;
    GHashTable *groups, *deltas; /* used as sets */
    GPtrArray *ordered;          /* SumDelta */
    GString *scratch, *columns;
    int64_t last_day, last_row_day; /* caches grain_get_first_day() */
};

static guint hash_group(const void *group)
{
    return (guint)((const SumGroup *)group)->hash;
}

static gboolean are_groups_equal(const void *a, const void *b)
{
    return span_equal(((const SumGroup *)a)->bytes, ((const SumGroup *)b)->bytes);
}

static int64_t get_digest(const SumDelta *delta)
{
    return (int64_t)delta->group->hash ^ delta->day;
}

static guint hash_delta(const void *delta)
{
    return hash_group(((const SumDelta *)delta)->group) + (guint)((const SumDelta *)delta)->day;
}

static gboolean are_deltas_equal(const void *a, const void *b)
{
    const SumDelta *first = a, *second = b;

    return first->group == second->group && first->day == second->day;
}

static gboolean are_digests_equal(const void *a, const void *b)
{
    const SumDelta *first = a, *second = b;

    return first->group->hash == second->group->hash && first->day == second->day;
}

static bool has_key_column(const SumTable *table, int key)
{
    return table->rollup->keys >> key & 1;
}

/* Returns the keys that a SumGroup has. */
static unsigned get_encoded_keys(const SumTable *table)
{
    return table->rollup->keys | (table->rollup->retention == ROLLUP_RETAINED ? DIGESTED_KEYS : 0);
}

static int get_measure_count(const SumTable *table)
{
    return (int)table->rollup->measures->count;
}

SumTable *sum_table_new(const Rollup *rollup)
{
    SumTable *table = g_new(SumTable, 1);

    g_assert(rollup->measures->count <= MEASURE_COUNT);
    *table = (SumTable){ rollup,
                         g_hash_table_new_full(hash_group, are_groups_equal, g_free, NULL),
                         g_hash_table_new(hash_delta, are_deltas_equal),
                         g_ptr_array_new_with_free_func(g_free),
                         g_string_new(NULL),
                         g_string_new(FIXED_COLUMNS),
                         .last_day = UNKNOWN };
    for (int i = 0; i < get_measure_count(table); i++)
        g_string_append_printf(table->columns, ", \"%s\"", rollup->measures->items[i].name);
    for (int key = 0; key < KEY_COUNT; key++)
        if (has_key_column(table, key))
            g_string_append_printf(table->columns, ", %s", rollup_keys[key].column);
    return table;
}

void sum_table_free(SumTable *table)
{
    g_hash_table_unref(table->deltas);
    g_hash_table_unref(table->groups);
    g_ptr_array_unref(table->ordered);
    g_string_free(table->scratch, true);
    g_string_free(table->columns, true);
    g_free(table);
}

static const SumGroup *find_group(SumTable *table, const SumKey *key)
{
    GString *bytes = g_string_truncate(table->scratch, 0);
    size_t digested_length = 0;

    *string_extend(bytes, 1) = (char)key->gpu_job;
    for (unsigned keys = get_encoded_keys(table); keys; keys &= keys - 1) {
        const int i = __builtin_ctz(keys);
        const SumKeyValue *value = &key->values[i];

        if (rollup_keys[i].integer_bytes) {
            memcpy(string_extend(bytes, sizeof value->number), &value->number,
                   sizeof value->number);
        } else {
            wire_append_bytes(bytes, has_key_column(table, i) ? value->text : (Span){});
            *string_extend(bytes, 1) = '\0';
        }
        if (DIGESTED_KEYS >> i & 1 || table->rollup->retention != ROLLUP_RETAINED)
            digested_length = bytes->len;
    }

    /* The digest excludes the cluster name, so that it survives a rename, and the keys for
     * pricing, so that the rows that differ only in those are rewritten together. */
    const size_t skipped = 1 + key->values[KEY_CLUSTER].text.length;
    const SumGroup search_key = { { bytes->str, bytes->len },
                                  XXH3_64bits(bytes->str + skipped, digested_length - skipped) >>
                                      1 };
    SumGroup *group = g_hash_table_lookup(table->groups, &search_key);
    if (!group) {
        group = g_malloc(sizeof *group + bytes->len);
        *group = (SumGroup){ { memcpy(group + 1, bytes->str, bytes->len), bytes->len },
                             search_key.hash };
        g_hash_table_add(table->groups, group);
    }
    return group;
}

MeasureSums *sum_table_get_sums(SumTable *table, const SumKey *key, int64_t day)
{
    SumDelta search_key;

    if (day != table->last_day)
        table->last_row_day = grain_get_first_day(table->rollup->grain, table->last_day = day, 0);
    search_key.group = find_group(table, key);
    search_key.day = table->last_row_day;

    SumDelta *delta = g_hash_table_lookup(table->deltas, &search_key);
    if (!delta) {
        delta = g_new(SumDelta, 1);
        *delta = (SumDelta){ .group = search_key.group, .day = search_key.day };
        g_hash_table_add(table->deltas, delta);
        g_ptr_array_add(table->ordered, delta);
    }
    return &delta->sums;
}

size_t sum_table_get_size(const SumTable *table)
{
    return table->ordered->len;
}

static SumKey get_key(const SumTable *table, const SumDelta *delta)
{
    SumKey key = { .gpu_job = *delta->group->bytes.data };
    Span rest = span_drop_bytes(delta->group->bytes, 1);

    for (unsigned keys = get_encoded_keys(table); keys; keys &= keys - 1) {
        const int i = __builtin_ctz(keys);

        if (rollup_keys[i].integer_bytes) {
            memcpy(&key.values[i].number, rest.data, sizeof(int64_t));
            rest = span_drop_bytes(rest, sizeof(int64_t));
        } else {
            key.values[i].text = span_consume_field(&rest, '\0');
        }
    }
    return key;
}

void sum_table_roll_up(const SumTable *table, SumTable *coarser)
{
    for (size_t i = 0; i < table->ordered->len; i++) {
        const SumDelta *delta = table->ordered->pdata[i];
        const SumKey key = get_key(table, delta);
        MeasureSums *sums = sum_table_get_sums(coarser, &key, delta->day);

        for (size_t measure = 0; measure < MEASURE_COUNT; measure++) {
            sums->sums[measure] += delta->sums.sums[measure];
            sums->known[measure] += delta->sums.known[measure];
        }
        sums->slices += delta->sums.slices;
    }
}

SumKeyValue sum_key_read_value(RollupKey key, const PGresult *rows, int row, int column)
{
    return rollup_keys[key].integer_bytes
               ? (SumKeyValue){ .number = wire_get_integer(rows, row, column) }
               : (SumKeyValue){ .text = db_get_bytes(rows, row, column) };
}

static void add_stored_row(SumTable *table, const PGresult *rows, int row)
{
    const int measure_count = get_measure_count(table);
    SumKey key = { .gpu_job = wire_get_integer(rows, row, COLUMN_GPU_JOB) };
    Span counts = db_get_bytes(rows, row, COLUMN_COUNTS);
    uint64_t slices = 0, unknown = 0;

    for (int i = 0, column = FIXED_COLUMN_COUNT + measure_count; i < KEY_COUNT; i++)
        if (has_key_column(table, i))
            key.values[i] = sum_key_read_value((RollupKey)i, rows, row, column++);

    MeasureSums *sums = sum_table_get_sums(
        table, &key, (int32_t)wire_get_integer(rows, row, COLUMN_DAY) + DAYS_BEFORE_2000);
    varint_consume(&counts, &slices);
    sums->slices += (int32_t)slices;
    for (int i = 0; i < measure_count; i++) {
        const double sum = wire_get_real(rows, row, FIXED_COLUMN_COUNT + i);

        if (!varint_consume(&counts, &unknown))
            unknown = isnan(sum) ? slices : 0;
        sums->known[i] += (int32_t)(slices - unknown);
        sums->sums[i] += slices > unknown ? sum : 0;
    }
}

static bool add_stored_batch(const PGresult *rows, void *table, GError **)
{
    for (int row = 0; row < PQntuples(rows); row++)
        add_stored_row(table, rows, row);
    return true;
}

bool sum_table_add_rollup(SumTable *table, const Rollup *finer, PGconn *conn, GError **error)
{
    g_autofree char *query =
        g_strdup_printf("SELECT %s FROM %s", table->columns->str, finer->table);

    return wire_fetch_batches(conn, query, add_stored_batch, table, error);
}

static int compare_days(const void *a, const void *b)
{
    return (int)((*(SumDelta *const *)a)->day - (*(SumDelta *const *)b)->day);
}

/* Deletes the stored rows for the deltas in [`first`, `end`) and adds their sums to `table`. A row
 * that matches only by a digest collision is written back unchanged. */
static bool extract_day_range(SumTable *table, size_t first, size_t end, PGconn *conn,
                              GError **error)
{
    g_autoptr(GArray) days = g_array_new(false, false, sizeof(int64_t));
    g_autoptr(GArray) digests = g_array_new(false, false, sizeof(int64_t));
    g_autoptr(SqlBuilder) sql = sql_new();

    for (size_t i = first; i < end; i++) {
        const SumDelta *delta = table->ordered->pdata[i];

        if (i == first || delta->day != g_array_index(days, int64_t, days->len - 1))
            g_array_append_val(days, delta->day);
        g_array_append_vals(digests, &(int64_t){ get_digest(delta) }, 1);
    }
    sql->binary_result = true;
    sql_append(sql,
               "DELETE FROM %s WHERE day = ANY (ARRAY(SELECT DATE 'epoch' + unnest(%s::integer[])))"
               " AND (greatest(digest, ~digest) IN (SELECT unnest(%s))) IS TRUE RETURNING %s",
               table->rollup->table, sql_bind_integer_array(sql, days),
               sql_bind_integer_array(sql, digests), table->columns->str);

    g_autoptr(PGresult) rows = db_run_query(conn, sql, error);
    for (int row = 0; rows && row < PQntuples(rows); row++)
        add_stored_row(table, rows, row);
    return rows != NULL;
}

static bool extract_stored_rows(SumTable *table, PGconn *conn, GError **error)
{
    g_autofree char *query =
        g_strdup_printf("SELECT max(day) - DATE 'epoch' FROM %s", table->rollup->table);
    g_autoptr(PGresult) latest = db_query_text(conn, error, query, NULL);
    size_t end = 0;

    while (latest && end < table->ordered->len &&
           ((SumDelta *)table->ordered->pdata[end])->day <= db_get_integer(latest, 0, 0))
        end++;
    for (size_t first = 0; first < end; first += DELETE_BATCH_ROWS)
        if (!extract_day_range(table, first, MIN(first + DELETE_BATCH_ROWS, end), conn, error))
            return false;
    return latest != NULL;
}

static void put_key_value(GString *out, RollupKey key, SumKeyValue value)
{
    if (rollup_keys[key].integer_bytes)
        wire_put_integer(out, value.number, rollup_keys[key].integer_bytes);
    else
        wire_put_bytes(out, value.text);
}

static void put_row(const SumTable *table, const SumDelta *delta, GString *out)
{
    const int measure_count = get_measure_count(table);
    const SumKey key = get_key(table, delta);
    const MeasureSums *sums = &delta->sums;
    char counts[(MEASURE_COUNT + 1) * MAX_VARINT_BYTES],
        *end = varint_write(counts, (uint64_t)sums->slices);
    int counted_measures = measure_count;

    /* Without a count, a NULL sum is of unknown slices only, and any other of known ones only. */
    while (counted_measures && (sums->known[counted_measures - 1] == 0 ||
                                sums->known[counted_measures - 1] == sums->slices))
        counted_measures--;
    for (int i = 0; i < counted_measures; i++)
        end = varint_write(end, (uint64_t)(sums->slices - sums->known[i]));
    wire_put_bits(out,
                  FIXED_COLUMN_COUNT + table->rollup->measures->count +
                      (unsigned)__builtin_popcount(table->rollup->keys),
                  2);
    wire_put_integer(out, delta->day - DAYS_BEFORE_2000, 4);
    wire_put_integer(out, key.gpu_job, 1);
    wire_put_integer(out, delta->is_split ? ~get_digest(delta) : get_digest(delta), 8);
    wire_put_bytes(out, (Span){ counts, (size_t)(end - counts) });
    /* Sums above 2^53 microseconds are rounded, so a subtraction can make one negative. */
    for (int i = 0; i < measure_count; i++)
        wire_put_real(out, sums->known[i] ? MAX(sums->sums[i], 0) : NAN);
    for (int i = 0; i < KEY_COUNT; i++)
        if (has_key_column(table, i))
            put_key_value(out, (RollupKey)i, key.values[i]);
}

/* Sets is_split, so that schema/views/usage_sums.sql needs to group only those rows. */
static void mark_split_rows(const SumTable *table)
{
    g_autoptr(GHashTable) rows = g_hash_table_new(hash_delta, are_digests_equal);

    for (size_t i = 0; i < table->ordered->len; i++) {
        SumDelta *delta = table->ordered->pdata[i];

        if (delta->sums.slices <= 0)
            continue;

        SumDelta *other = g_hash_table_lookup(rows, delta);
        if (other)
            other->is_split = delta->is_split = true;
        else
            g_hash_table_add(rows, delta);
    }
}

bool sum_table_apply_deltas(SumTable *table, PGconn *conn, GError **error)
{
    g_autofree char *target = g_strdup_printf("%s (%s)", table->rollup->table, table->columns->str);
    g_autoptr(GString) rows = g_string_new(NULL);

    if (!table->ordered->len)
        return true;
    g_ptr_array_sort(table->ordered, compare_days);
    if (!extract_stored_rows(table, conn, error))
        return false;
    if (has_key_column(table, KEY_INTERRUPTION))
        mark_split_rows(table);
    for (size_t i = 0; i < table->ordered->len; i++) {
        const SumDelta *delta = table->ordered->pdata[i];

        if (delta->sums.slices < 0)
            return fail(error, "the totals in %s do not match the jobs; run `sreport-eff db resum`",
                        table->rollup->table);
        if (delta->sums.slices > 0)
            put_row(table, delta, rows);
        if (rows->len > COPY_BATCH_BYTES && !wire_copy_rows(conn, target, "", rows, error))
            return false;
    }
    g_hash_table_remove_all(table->deltas);
    g_hash_table_remove_all(table->groups);
    g_ptr_array_set_size(table->ordered, 0);
    return wire_copy_rows(conn, target, "", rows, error);
}
