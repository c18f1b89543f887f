/* Statements: see docs/statements.md. Every `spec` is bound, and may filter only by account,
 * department, user and cluster; other filters fail with ERROR_INVALID_ARGUMENT. */
#pragma once

#include "query/result_table.h"
#include "query/spec/spec.h"

/* The filters, and --by, --format and --sort. Both set a QuerySpec. */
extern const Parameter statement_filter_parameters[], statement_output_parameters[];

/* Selects the last month unless `spec`, which is not bound yet, has a period. */
void statement_set_default_period(QuerySpec *spec);

/* Returns an empty table with the columns of the lines or, if `is_by_job`, of their jobs. */
ResultTable *statement_new_table(bool is_by_job);

/* Returns the lines of the period of `spec`: the stored ones where it is closed, and elsewhere the
 * current charges and the pending adjustments. The result has no total. */
[[nodiscard]] ResultTable *statement_fetch_lines(const QuerySpec *spec, GError **error);

/* Returns a row for each job of each of those lines. */
[[nodiscard]] ResultTable *statement_fetch_jobs(const QuerySpec *spec, GError **error);

/* Returns the lines, or for the `by` of `spec` their jobs or their sums by account, department or
 * user, with its `columns` and `sort`. The default columns are a few for FORMAT_TABLE, else all.
 * Fails with ERROR_LIMIT_EXCEEDED instead of holding more than `max_jobs` rows of jobs. */
[[nodiscard]] ResultTable *statement_fetch_listing(const QuerySpec *spec, OutputFormat format,
                                                   int max_jobs, GError **error);

/* Returns a table without rows that has all columns of that listing for `by`, which may be NULL. */
[[nodiscard]] ResultTable *statement_new_listing_table(const char *by, GError **error);
