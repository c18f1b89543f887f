/* Applies --format and --sort to a ResultTable that was computed without them. */
#pragma once

#include "query/result_table.h"

/* Like result_table_select(), but keeps every column, the hidden ones too. */
[[nodiscard]] ResultTable *result_table_sort_by_names(ResultTable *table, const char *sort,
                                                      GError **error);

/* Returns the rows, total and warnings of `table` with the columns of the comma list `columns`, in
 * the order of the comma list `sort`, in which -NAME is descending. Either may be NULL. In
 * `columns`, `all` stands for every visible column, and a leading + appends to `default_columns`,
 * which is NULL for all. Fails with ERROR_INVALID_ARGUMENT for an unknown column. */
[[nodiscard]] ResultTable *result_table_select(ResultTable *table, const char *columns,
                                               const char *sort, const char *default_columns,
                                               GError **error);
