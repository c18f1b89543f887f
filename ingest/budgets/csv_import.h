/* Imports the entries of budgets from a CSV file. */
#pragma once

#include "ingest/budgets/entries.h"

/* Adds the entries of `path`, or of standard input for "-". `date_order` is as for
 * csv_table_read(). Fails, before it adds any, with a message that lists the invalid lines. */
[[nodiscard]] bool budgets_import_csv(const Session *session, const char *path,
                                      const char *date_order, BudgetImportCounts *counts,
                                      GError **error);
