/* Writes statements as PDF, HTML, XLSX and CSV files. */
#pragma once

#include "reports/destination.h"

/* Writes the statement of the bound `spec` to `destination`. If `each` is "account" or
 * "department", writes one for each of those that has lines instead. Logs the warnings. */
[[nodiscard]] bool statement_export(const QuerySpec *spec, const ReportDestination *destination,
                                    const char *each, GError **error);
