/* The explorer: a comparison as a chart and a table. */
#pragma once

#include "reports/content/comparison.h"
#include "reports/document/document.h"

/* Adds the chart, the table and its notes, and returns the table. `comparison` is the result for
 * `spec`, and must have rows. */
DocumentTable *explorer_page_add_comparison(Document *document, const Comparison *comparison,
                                            const QuerySpec *spec);
