#include "query/result_selection.h"

#include "base/containers.h"
#include "query/result_transform.h"

static bool find_visible_column(const ResultTable *table, const char *name, int *index,
                                GError **error)
{
    g_autoptr(GString) names = g_string_new(NULL);

    for (*index = 0; *index < table->visible_column_count; (*index)++) {
        if (g_ascii_strcasecmp(name, result_table_get_column(table, *index)->name) == 0)
            return true;
        g_string_append_printf(names, " %s", result_table_get_column(table, *index)->name);
    }
    return fail_usage(error, "unknown column \"%s\"; valid columns:%s", name, names->str);
}

static void append_unique_index(GArray *indexes, int new_index)
{
    FOR_EACH_ELEMENT (const int, index, indexes)
        if (*index == new_index)
            return;
    g_array_append_val(indexes, new_index);
}

static bool append_column_indexes(GArray *indexes, const ResultTable *table, const char *list,
                                  GError **error)
{
    g_auto(GStrv) names = text_split_list(list);

    for (char **name = names; *name; name++) {
        int index = 0;

        if (g_ascii_strcasecmp(*name, "all") == 0)
            while (index < table->visible_column_count)
                append_unique_index(indexes, index++);
        else if (find_visible_column(table, *name + (**name == '+'), &index, error))
            append_unique_index(indexes, index);
        else
            return false;
    }
    return indexes->len || fail_usage(error, "--format \"%s\" has no column", list);
}

ResultTable *result_table_sort_by_names(ResultTable *table, const char *sort, GError **error)
{
    g_auto(GStrv) names = text_split_list(sort ?: "");
    g_autoptr(GArray) keys = ARRAY_NEW(ResultSortKey);

    for (char **name = names; *name; name++) {
        ResultSortKey key = { .is_descending = **name == '-' };

        if (!find_visible_column(table, *name + (key.is_descending || **name == '+'),
                                 &key.column_index, error))
            return NULL;
        g_array_append_val(keys, key);
    }
    return result_table_sort(table, (const ResultSortKey *)keys->data, keys->len, 0);
}

ResultTable *result_table_select(ResultTable *table, const char *columns, const char *sort,
                                 const char *default_columns, GError **error)
{
    g_autoptr(GArray) indexes = ARRAY_NEW(int);
    g_autoptr(ResultTable) sorted = result_table_sort_by_names(table, sort, error);

    if (!sorted ||
        ((!columns || *columns == '+') &&
         !append_column_indexes(indexes, table, default_columns ?: "all", error)) ||
        (columns && !append_column_indexes(indexes, table, columns, error)))
        return NULL;

    ResultTable *selection = result_table_new_view(sorted);
    g_autofree const char **values = g_new(const char *, indexes->len);
    g_array_set_size(selection->columns, 0);
    selection->visible_column_count = 0;
    FOR_EACH_ELEMENT (const int, index, indexes)
        result_table_add_column(selection, result_table_get_column(table, *index));
    for (int row = sorted->total ? RESULT_TOTAL_ROW : 0; row < sorted->row_count; row++) {
        for (unsigned i = 0; i < indexes->len; i++)
            values[i] = result_table_get_row(sorted, row)[g_array_index(indexes, int, i)];
        (row == RESULT_TOTAL_ROW ? result_table_set_total : result_table_add_row)(selection,
                                                                                  values);
    }
    return selection;
}
