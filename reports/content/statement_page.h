/* The page of a statement: its total, its sums by account or user, and its lines. */
#pragma once

#include "query/spec/spec.h"
#include "reports/document/document.h"

/* Returns the page for `lines`, the result of statement_fetch_lines() for `spec`. `jobs` is the
 * result of statement_fetch_jobs(), which only XLSX and CSV include, or NULL. */
[[nodiscard]] Document *statement_page_compose(const QuerySpec *spec, ResultTable *lines,
                                               ResultTable *jobs, GError **error);

/* Fetches the lines of the bound `spec`, and returns their page without the jobs. */
[[nodiscard]] Document *statement_page_fetch(const QuerySpec *spec, GError **error);

/* Returns the one account, department or user that `spec` selects, or NULL. */
const char *statement_page_get_subject(const QuerySpec *spec);
