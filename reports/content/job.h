/* The job page, for `sreport-eff job ID` and `sreport-eff report --jobs ID`. */
#pragma once

#include "query/spec/spec.h"
#include "reports/document/document.h"

/* Returns the page for the terminal. It has no blocks if no record matches `spec`, or if too many
 * do, which sets `*has_too_many`. */
[[nodiscard]] Document *job_page_compose(const QuerySpec *spec, bool *has_too_many, GError **error);

/* Adds the page of each record, with all its steps and finer plots, and does not summarize arrays.
 * Returns the records, or NULL on failure. Adds nothing if there are none, or too many. */
[[nodiscard]] ResultTable *job_page_add_records(Document *document, const QuerySpec *spec,
                                                GError **error);

/* Adds the same page, with at most `max_steps` steps shown for each record, and the tables for XLSX
 * and CSV. Adds nothing if no record matches `spec`, or too many do. */
[[nodiscard]] bool job_report_add_records(Document *document, const QuerySpec *spec, int max_steps,
                                          GError **error);
