#include "ingest/budgets/csv_import.h"

#include "base/times.h"
#include "ingest/source/csv_table.h"

#include <inttypes.h>

#define UNIT_NAMES "cpu_hour, core_hour, gpu_hour, node_hour, gib_hour, billing_hour, money"
static constexpr double MAX_AMOUNT = 1e15;

enum {
    COLUMN_ACCOUNT,
    COLUMN_CLUSTER,
    COLUMN_UNIT,
    COLUMN_AMOUNT,
    COLUMN_VALID_FROM,
    COLUMN_VALID_UNTIL,
    COLUMN_NOTE,
    COLUMN_COUNT,
};

static const CsvColumn columns[COLUMN_COUNT] = {
    [COLUMN_ACCOUNT] = { "account", CSV_TEXT, true },
    [COLUMN_CLUSTER] = { "cluster", CSV_TEXT, false },
    [COLUMN_UNIT] = { "unit", CSV_TEXT, true },
    [COLUMN_AMOUNT] = { "amount", CSV_DECIMAL, true },
    [COLUMN_VALID_FROM] = { "valid_from", CSV_TIME, false },
    [COLUMN_VALID_UNTIL] = { "valid_until", CSV_TIME, false },
    [COLUMN_NOTE] = { "note", CSV_TEXT, false },
};

typedef struct {
    BudgetEntry entry;
    int line_number;
} CsvEntry;

/* Returns UNKNOWN for an empty or invalid cell. */
static int64_t read_day(CsvTable *table, size_t row, size_t column, GTimeZone *zone)
{
    const int64_t time = csv_table_get_time(table, row, column, zone);

    if (!is_known(time))
        return UNKNOWN;

    const int64_t day = day_from_time(zone, time);
    if (day_get_start_time(zone, day) != time)
        csv_table_add_error(table, row, "%s \"%s\" is not a midnight; a budget has whole days",
                            columns[column].name, csv_table_get_text(table, row, column));
    return day;
}

/* Returns an interned string, or NULL for an empty cell. */
static const char *read_lowercase_text(const CsvTable *table, size_t row, size_t column)
{
    g_autofree char *text = g_strdup(csv_table_get_text(table, row, column));

    text_convert_to_lowercase(text);
    return g_intern_string(text);
}

static void check_entry(CsvTable *table, size_t row, const BudgetEntry *entry)
{
    g_auto(GStrv) units = text_split_list(UNIT_NAMES);

    if (entry->unit && !g_strv_contains((const char *const *)units, entry->unit))
        csv_table_add_error(table, row, "unit \"%s\" is not one of " UNIT_NAMES, entry->unit);
    if (entry->account && strchr(entry->account, ','))
        csv_table_add_error(table, row, "account \"%s\" is a list; expected one", entry->account);
    if (entry->cluster && strchr(entry->cluster, ','))
        csv_table_add_error(table, row, "cluster \"%s\" is a list; expected one, or none for all",
                            entry->cluster);
    if (entry->amount && ABS(g_ascii_strtod(entry->amount, NULL)) >= MAX_AMOUNT)
        csv_table_add_error(table, row, "amount %s has more than 15 digits", entry->amount);
    if (is_known(entry->end_day) && entry->end_day <= entry->first_day)
        csv_table_add_error(table, row, "valid_until %s is not after valid_from %s",
                            format_day(entry->end_day).text, format_day(entry->first_day).text);
}

/* Returns a key that is equal for the entries that budget_entry_add() takes as one. */
static char *format_entry_key(const BudgetEntry *entry)
{
    return g_strdup_printf("%s\n%s\n%s\n%" PRId64 "\n%s", entry->account ?: "",
                           entry->cluster ?: "", entry->unit ?: "", entry->first_day,
                           entry->note ?: "");
}

/* Adds an error if `entry` would correct one of the `earlier` CsvEntry that have its key. */
static void check_not_repeated(CsvTable *table, size_t row, const BudgetEntry *entry,
                               const GPtrArray *earlier)
{
    for (unsigned i = 0; i < earlier->len; i++) {
        const CsvEntry *other = earlier->pdata[i];

        if (other->entry.end_day == entry->end_day || !is_known(other->entry.end_day) ||
            !is_known(entry->end_day)) {
            csv_table_add_error(table, row,
                                "it has the budget, valid_from and note of line %d; give a second "
                                "entry of that day another note",
                                other->line_number);
            return;
        }
    }
}

/* Returns a CsvEntry for each row of `table`, which owns their strings and receives any errors. */
static CsvEntry *read_entries(CsvTable *table, GTimeZone *zone)
{
    CsvEntry *entries = g_new(CsvEntry, csv_table_get_row_count(table));
    g_autoptr(GHashTable) entries_by_key =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);

    for (size_t row = 0; row < csv_table_get_row_count(table); row++) {
        const BudgetEntry entry = {
            .account = csv_table_get_text(table, row, COLUMN_ACCOUNT),
            .unit = read_lowercase_text(table, row, COLUMN_UNIT),
            .cluster = read_lowercase_text(table, row, COLUMN_CLUSTER),
            .amount = csv_table_get_decimal(table, row, COLUMN_AMOUNT),
            .first_day = read_day(table, row, COLUMN_VALID_FROM, zone),
            .end_day = read_day(table, row, COLUMN_VALID_UNTIL, zone),
            .note = csv_table_get_text(table, row, COLUMN_NOTE),
        };
        g_autofree char *key = format_entry_key(&entry);

        entries[row] = (CsvEntry){ entry, csv_table_get_line_number(table, row) };
        check_entry(table, row, &entry);
        if (!g_hash_table_contains(entries_by_key, key))
            g_hash_table_insert(entries_by_key, g_strdup(key), g_ptr_array_new());
        check_not_repeated(table, row, &entry, g_hash_table_lookup(entries_by_key, key));
        g_ptr_array_add(g_hash_table_lookup(entries_by_key, key), &entries[row]);
    }
    return entries;
}

/* An entry without `end_day` joins an existing budget, so those with one come first. */
static int compare_entries(const void *first, const void *second)
{
    const CsvEntry *a = first, *b = second;

    if (is_known(a->entry.end_day) != is_known(b->entry.end_day))
        return is_known(a->entry.end_day) ? -1 : 1;
    if (a->entry.first_day != b->entry.first_day)
        return a->entry.first_day < b->entry.first_day ? -1 : 1;
    return a->line_number - b->line_number;
}

bool budgets_import_csv(const Session *session, const char *path, const char *date_order,
                        BudgetImportCounts *counts, GError **error)
{
    g_autoptr(CsvTable) table = csv_table_read(path, columns, COLUMN_COUNT, date_order, error);

    if (!table)
        return false;

    const size_t entry_count = csv_table_get_row_count(table);
    g_autofree CsvEntry *entries = read_entries(table, session->zone);
    if (!csv_table_check_errors(table, error))
        return false;
    if (entry_count)
        qsort(entries, entry_count, sizeof *entries, compare_entries);
    for (size_t i = 0; i < entry_count; i++) {
        g_autofree char *origin = g_strdup_printf("Line %d", entries[i].line_number);

        if (!budget_entry_add(session, &entries[i].entry, origin, counts, error))
            return false;
    }
    return true;
}
