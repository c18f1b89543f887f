/* Reads a small CSV file as spreadsheets save it: UTF-8, UTF-16 or Windows-1252, with a comma,
 * semicolon, tab or | as the delimiter, and with the numbers and dates of a locale.
 *
 * Errors in rows accumulate, so that one message lists each invalid line: read all cells, and then
 * call csv_table_check_errors(). */
#pragma once

#include "base/error.h"
#include "base/units.h"

typedef enum {
    CSV_TEXT,
    CSV_DECIMAL, /* read with csv_table_get_decimal() */
    CSV_TIME,    /* read with csv_table_get_time() */
} CsvColumnType;

typedef struct {
    const char *name; /* matches a heading regardless of case, spaces and punctuation */
    CsvColumnType type;
    bool is_required; /* the header must have it, and an empty cell is an error of its row */
} CsvColumn;

typedef struct CsvTable CsvTable;

/* Reads `path`, or standard input for "-", and skips empty rows. `date_order` is the value of
 * --date-order, or NULL to infer it from the dates. Fails if the header lacks a required column, or
 * has one that is not in `columns`, other than `note`, `comment` and `description`. `path` and
 * `columns` must outlive the result. */
[[nodiscard]] CsvTable *csv_table_read(const char *path, const CsvColumn *columns,
                                       size_t column_count, const char *date_order, GError **error);
void csv_table_free(CsvTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CsvTable, csv_table_free)

size_t csv_table_get_row_count(const CsvTable *table);

/* Returns the line of the file, from 1, on which `row` starts. */
int csv_table_get_line_number(const CsvTable *table, size_t row);

/* Returns the trimmed cell in UTF-8, or NULL if it is empty or its column is absent. `column` is an
 * index into the `columns` of csv_table_read(). */
const char *csv_table_get_text(const CsvTable *table, size_t row, size_t column);

/* Returns the cell in the form of decimal_normalize(), which lives as long as `table`. Returns NULL
 * if it is empty, or after adding an error if it is invalid or ambiguous. */
const char *csv_table_get_decimal(CsvTable *table, size_t row, size_t column);

/* Returns the cell, a date with an optional time in `zone`, as epoch seconds from MIN_TIME to
 * MAX_TIME. Returns UNKNOWN if it is empty, or after adding an error if it is invalid or ambiguous.
 */
int64_t csv_table_get_time(CsvTable *table, size_t row, size_t column, GTimeZone *zone);

/* Adds an error for `row`. The message gets the line number as a prefix. */
void csv_table_add_error(CsvTable *table, size_t row, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Fails with ERROR_FAILED if errors were added, and lists the first 20 by line. */
[[nodiscard]] bool csv_table_check_errors(CsvTable *table, GError **error);
