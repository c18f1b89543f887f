#include "query/activity.h"

#include "query/summary/summary.h"

#include <math.h>

static const OutputColumn count_columns[] = {
    { "active_users", "Active\nusers", .unit = UNIT_COUNT },
    { "active_accounts", "Active\naccounts", .unit = UNIT_COUNT },
};

/* Returns the index after the last row whose first `key_count` values equal those of `first_row`.
 */
static int find_group_end(const ResultTable *rows, int first_row, int key_count)
{
    const char *const *keys = result_table_get_row(rows, first_row);
    int row = first_row + 1;

    for (; row < rows->row_count; row++)
        for (int i = 0; i < key_count; i++)
            if (g_strcmp0(keys[i], result_table_get_row(rows, row)[i]) != 0)
                return row;
    return row;
}

/* Returns NAN if `column` is NULL in all rows from `first_row` up to `end_row`. */
static double count_distinct(const ResultTable *rows, const char *column, int first_row,
                             int end_row)
{
    const int column_index = result_table_find_column(rows, column);
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);

    for (int row = first_row; row < end_row; row++)
        if (result_table_get_row(rows, row)[column_index])
            g_hash_table_add(names, (void *)result_table_get_row(rows, row)[column_index]);
    return g_hash_table_size(names) ? (double)g_hash_table_size(names) : NAN;
}

ResultTable *activity_fetch(const QuerySpec *spec, const char *by, GError **error)
{
    g_auto(GStrv) keys = text_split_list(by);
    const int key_count = (int)g_strv_length(keys);
    g_autofree char *dimensions = g_strconcat(by, ",user,account", NULL);
    g_autofree char *columns = g_strconcat(dimensions, ",jobs", NULL);
    g_autoptr(SummarySpec) summary = summary_new_with_columns(dimensions, columns, NULL);
    g_autoptr(ResultTable) rows = summary_fetch(summary, spec, error);

    if (!rows)
        return NULL;

    ResultTable *counts = result_table_new(NULL, 0);
    g_autofree const char **values = g_new(const char *, (size_t)key_count + 2);
    for (int i = 0; i < key_count; i++)
        result_table_add_column(counts, result_table_get_column(rows, i));
    for (size_t i = 0; i < G_N_ELEMENTS(count_columns); i++)
        result_table_add_column(counts, &count_columns[i]);
    for (int row = 0, end_row; row < rows->row_count; row = end_row) {
        end_row = find_group_end(rows, row, key_count);
        for (int i = 0; i < key_count; i++)
            values[i] = result_table_get_row(rows, row)[i];
        values[key_count] =
            result_table_format_number(counts, count_distinct(rows, "username", row, end_row));
        values[key_count + 1] =
            result_table_format_number(counts, count_distinct(rows, "account", row, end_row));
        result_table_add_row(counts, values);
    }
    return counts;
}
