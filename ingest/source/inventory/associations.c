#include "ingest/source/inventory/associations.h"

enum {
    CLUSTER,
    ACCOUNT,
    PARENT,
    USER,
};

static bool is_valid_name(Span name)
{
    return !span_contains(name, "|") && g_utf8_validate_len(name.data, name.length, NULL);
}

static const char *format_association(const Span *cells, GString *line, void *)
{
    const bool is_root = span_equals_string(cells[ACCOUNT], "root");

    /* A user's association has no ParentName, which identifies it without the column User. */
    if (cells[USER].length || (!cells[PARENT].length && !is_root))
        return NULL;
    for (int column = CLUSTER; column <= PARENT; column++) {
        if (sacctmgr_is_truncated(cells[column]))
            return "its Cluster, Account or ParentName is truncated; use sacctmgr -P";
        if (!is_valid_name(cells[column]))
            return "its Cluster, Account or ParentName is not a valid name";
    }
    if (!cells[ACCOUNT].length)
        return "its Account is empty";
    if (cells[PARENT].length && (is_root || span_equal(cells[ACCOUNT], cells[PARENT])))
        return "its Account is root or equals its ParentName, which would form a cycle";
    g_string_printf(line, "%.*s|%.*s|", (int)cells[ACCOUNT].length, cells[ACCOUNT].data,
                    (int)cells[PARENT].length, cells[PARENT].data);
    return NULL;
}

int64_t associations_parse(Span text, const SacctmgrSink *sink)
{
    static const SacctmgrTable table = {
        .columns = { "Cluster", "Account", PARENT_NAME_HEADINGS, "User" },
        .key_column = PARENT,
        .format_row = format_association,
    };

    return sacctmgr_table_parse(&table, text, NULL, sink);
}
