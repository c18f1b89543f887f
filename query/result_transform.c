#include "query/result_transform.h"

ResultTable *result_table_filter_equal(ResultTable *table, const char *column, const char *value)
{
    ResultTable *view = result_table_new_view(table);

    for (ResultRow row = { table, 0 }; row.index < table->row_count; row.index++)
        if (result_row_has_value(row, column, value))
            result_table_add_row(view, result_table_get_row(table, row.index));
    return view;
}

ResultTable *result_table_filter_positive(ResultTable *table, const char *column)
{
    ResultTable *view = result_table_new_view(table);

    for (int row = 0; row < table->row_count; row++)
        if (result_table_get_number(table, row, column) > 0)
            result_table_add_row(view, result_table_get_row(table, row));
    return view;
}

ResultTable *result_table_drop_column(ResultTable *table, int column_index)
{
    g_autofree const char **values = g_new0(const char *, table->columns->len);
    ResultTable *view = result_table_new_view(table);

    if (column_index >= 0 && column_index < (int)view->columns->len) {
        g_array_remove_index(view->columns, (unsigned)column_index);
        view->visible_column_count -= column_index < view->visible_column_count;
    }
    for (int row = table->total ? RESULT_TOTAL_ROW : 0; row < table->row_count; row++) {
        for (int i = 0, kept_count = 0; i < (int)table->columns->len; i++)
            if (i != column_index)
                values[kept_count++] = result_table_get_row(table, row)[i];
        (row == RESULT_TOTAL_ROW ? result_table_set_total : result_table_add_row)(view, values);
    }
    return view;
}

ResultTable *result_table_move_column_to_end(ResultTable *table, int column_index)
{
    if (column_index < 0)
        return result_table_ref(table);

    const int last_index = table->visible_column_count - 1;
    g_autofree const char **values = g_new(const char *, table->columns->len);
    ResultTable *view = result_table_new_view(table);

    g_array_remove_index(view->columns, (unsigned)column_index);
    g_array_insert_vals(view->columns, (unsigned)last_index,
                        result_table_get_column(table, column_index), 1);
    for (int row = table->total ? RESULT_TOTAL_ROW : 0; row < table->row_count; row++) {
        const char *const *source = result_table_get_row(table, row);

        for (int i = 0; i < (int)table->columns->len; i++)
            values[i] =
                source[i == last_index ? column_index : i + (i >= column_index && i < last_index)];
        (row == RESULT_TOTAL_ROW ? result_table_set_total : result_table_add_row)(view, values);
    }
    return view;
}

typedef struct {
    const ResultTable *table;
    const ResultSortKey *keys;
    size_t key_count;
} SortContext;

static int compare_values(ColumnUnit unit, const char *first, const char *second)
{
    if (unit == UNIT_TEXT || unit == UNIT_TIME || unit == UNIT_FLAG || unit == UNIT_LIST)
        return strcmp(first, second);

    const double difference = g_ascii_strtod(first, NULL) - g_ascii_strtod(second, NULL);
    return (difference > 0) - (difference < 0);
}

static int compare_rows(const void *first_index, const void *second_index, void *data)
{
    const SortContext *context = data;
    const char *const *first = result_table_get_row(context->table, *(const int *)first_index);
    const char *const *second = result_table_get_row(context->table, *(const int *)second_index);
    int order = 0;

    for (size_t i = 0; i < context->key_count && !order; i++) {
        const int index = context->keys[i].column_index;
        const ColumnUnit unit = result_table_get_column(context->table, index)->unit;

        if (!first[index] || !second[index])
            order = !first[index] - !second[index];
        else if (context->keys[i].is_descending)
            order = compare_values(unit, second[index], first[index]);
        else
            order = compare_values(unit, first[index], second[index]);
    }
    return order;
}

ResultTable *result_table_sort(ResultTable *table, const ResultSortKey *keys, size_t key_count,
                               int max_rows)
{
    g_autoptr(GArray) rows = g_array_new(false, false, sizeof(int));
    ResultTable *view = result_table_new_view(table);

    for (int row = 0; row < table->row_count; row++)
        g_array_append_val(rows, row);
    g_array_sort_with_data(rows, compare_rows, &(SortContext){ table, keys, key_count });
    for (int i = 0; i < table->row_count && (!max_rows || i < max_rows); i++)
        result_table_add_row(view, result_table_get_row(table, g_array_index(rows, int, i)));
    if (table->total)
        result_table_set_total(view, table->total);
    return view;
}

ResultTable *result_table_roll_up(ResultTable *table, const char *order_column)
{
    g_autoptr(ResultTable) projected = result_table_drop_column(table, 1);
    g_autoptr(ResultTable) sums = result_table_new_like(projected);
    g_autofree const char **values = g_new0(const char *, projected->columns->len);

    if (!projected->row_count)
        return g_steal_pointer(&projected);

    const char *key_column = result_table_get_column(projected, 0)->name;
    for (int row = 0; row < projected->row_count; row++) {
        values[0] = result_table_get_row(projected, row)[0];
        if (result_table_find_row(sums, key_column, values[0]) < sums->row_count)
            continue;

        g_autoptr(ResultTable) group = result_table_filter_equal(projected, key_column, values[0]);
        for (int i = 1; i < (int)sums->columns->len; i++)
            values[i] = result_table_format_number(
                sums, result_table_sum_column(group, result_table_get_column(sums, i)->name));
        result_table_add_row(sums, values);
    }
    if (projected->total)
        result_table_set_total(sums, projected->total);
    return result_table_sort(
        sums, &(ResultSortKey){ result_table_find_column(sums, order_column), true }, 1, 0);
}
