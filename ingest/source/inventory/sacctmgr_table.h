/* Splits a table that `sacctmgr show` printed, with its header, into normalized lines. */
#pragma once

#include "base/text.h"

constexpr int SACCTMGR_MAX_COLUMNS = 8;

typedef struct {
    /* `line` is valid UTF-8. `cluster` is empty if the row names none. */
    void (*add_line)(const char *line, Span cluster, void *context);
    void (*reject)(int64_t line_number, const char *reason, void *context);
    void *context;
} SacctmgrSink;

typedef struct {
    /* Each column's comma-separated headings, NULL-terminated. The first column is the cluster. */
    const char *columns[SACCTMGR_MAX_COLUMNS + 1];
    int key_column;     /* the index of a column that identifies the header */
    bool has_free_text; /* the last of `columns` may contain the delimiter */
    /* Sets `line` from `cells`, in which an absent column is empty, or leaves it empty to skip the
     * row. Returns a rejection reason, or NULL. */
    const char *(*format_row)(const Span *cells, GString *line, void *context);
} SacctmgrTable;

/* Passes each row of `text` to `sink`, and `context` to `table->format_row`. Returns the line count
 * of `text`. */
int64_t sacctmgr_table_parse(const SacctmgrTable *table, Span text, void *context,
                             const SacctmgrSink *sink);

/* Whether the fixed-width form has truncated `cell`. */
static inline bool sacctmgr_is_truncated(Span cell)
{
    return cell.length && cell.data[cell.length - 1] == '+';
}
