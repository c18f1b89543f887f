#pragma once

#include "reports/render/html_writer.h"

/* A heading that the server sorts by. */
typedef struct {
    char *href;
    const char *order; /* "ascending" or "descending" if the rows are sorted by it; else NULL */
} HeadingLink;

/* `headings` has an element for each shown column; if it is NULL, `html_sort_script` sorts. */
void html_append_table(const HtmlWriter *writer, const DocumentTable *table,
                       const HeadingLink *headings);
