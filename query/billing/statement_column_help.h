/* The meanings of the columns of statements, for `-o help`. */
#pragma once

#include "schema/columns.h"

/* Returns the name and comment of the column `name` of any listing of statement.h or
 * statement_periods.h. Such a column must exist. */
const ColumnDefinition *statement_find_column_help(const char *name);

/* Every column of a statement and of the list of closed periods. */
extern const ColumnSet statement_column_help;
