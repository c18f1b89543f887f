#include "ingest/source/inventory/sacctmgr_table.h"

#include "ingest/source/table_header.h"

int64_t sacctmgr_table_parse(const SacctmgrTable *table, Span text, void *context,
                             const SacctmgrSink *sink)
{
    Span rest = text, all_cells[TABLE_MAX_COLUMNS], cells[SACCTMGR_MAX_COLUMNS] = {};
    g_autoptr(TableHeader) header = table_header_consume(&rest, table->columns[table->key_column]);
    g_autoptr(GStringChunk) strings = g_string_chunk_new(256);
    g_autoptr(GString) row = g_string_new(NULL);
    int64_t line_number = span_count_byte((Span){ text.data, text.length - rest.length }, '\n');
    size_t indexes[SACCTMGR_MAX_COLUMNS], text_index = NO_COLUMN;
    int column_count = 0;

    for (; header && table->columns[column_count]; column_count++) {
        indexes[column_count] = table_header_find(header, table->columns[column_count]);
        if (table->has_free_text)
            text_index = indexes[column_count];
    }
    for (; header && rest.length; line_number++) {
        const Span line = span_consume_field(&rest, '\n');
        const char *reason = "it has not the header's fields";

        /* Skip empty lines, and the repeated headers of concatenated dumps. */
        if (!span_trim(line).length ||
            memmem(header->text, strlen(header->text), line.data, line.length))
            continue;
        if (table_header_split(header, line, text_index, all_cells, strings)) {
            for (int i = 0; i < column_count; i++)
                cells[i] = indexes[i] == NO_COLUMN ? SPAN("") : all_cells[indexes[i]];
            reason = table->format_row(cells, g_string_truncate(row, 0), context);
        }
        if (reason) {
            sink->reject(line_number, reason, sink->context);
        } else if (row->len) {
            g_autofree char *valid = g_utf8_make_valid(row->str, (gssize)row->len);

            sink->add_line(valid, cells[0], sink->context);
        }
    }
    return line_number;
}
