/* Derives one ResultTable from another. The caller owns a reference to each result. */
#pragma once

#include "query/result_table.h"

/* Returns the rows with `value` in `column`, without the total. */
ResultTable *result_table_filter_equal(ResultTable *table, const char *column, const char *value);

/* Returns the rows in which `column` is above zero, without the total. */
ResultTable *result_table_filter_positive(ResultTable *table, const char *column);

/* Returns all columns except the one at `column_index`, which may be -1. */
ResultTable *result_table_drop_column(ResultTable *table, int column_index);

/* Returns the visible column at `column_index`, unless that is -1, as the last visible one. */
ResultTable *result_table_move_column_to_end(ResultTable *table, int column_index);

/* Drops the second column and sums rows with equal first columns, so all other columns must be
 * additive. Rows are in descending order of `order_column`. */
ResultTable *result_table_roll_up(ResultTable *table, const char *order_column);

typedef struct {
    int column_index;
    bool is_descending;
} ResultSortKey;

/* Returns at most `max_rows` rows (0 for all) in the order of `keys`, and the total. The sort is
 * stable; text is compared by bytes, and unknown values are last. */
ResultTable *result_table_sort(ResultTable *table, const ResultSortKey *keys, size_t key_count,
                               int max_rows);
