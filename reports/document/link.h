/* The target of a name, bar, card or tile. A Document says what is referred to; only the portal
 * knows its URL, and the other renderers ignore links. */
#pragma once

#include "query/result_table.h"

/* Has either `url`, or `column` and `value`. {} is no link. */
typedef struct {
    const char *url;            /* a portal path with its query: "/jobs?user=ann" */
    const char *column, *value; /* as in a ResultTable: "username" and "ann" */
    ResultRow row;              /* of a cell, or of a bar from chart_set_labels(); otherwise {} */
} DocumentLink;

/* Returns `link` with its strings copied to `texts`. They are not sanitized, as they are keys. */
DocumentLink link_copy(DocumentLink link, GStringChunk *texts);
