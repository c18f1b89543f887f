#include "ingest/maintenance/backup_reader.h"

#include "schema/connection/migrate.h"

static constexpr size_t READ_BYTES = (size_t)1 << 20;

BackupReader *backup_reader_open(const char *path, GError **error)
{
    InputStream *input = input_open(path, error);

    if (!input)
        return NULL;

    g_autoptr(BackupReader) reader = g_new(BackupReader, 1);
    Span line = input_peek_prefix(input);
    int64_t version;

    *reader = (BackupReader){ input, .buffer = g_string_new(NULL) };
    if (!span_consume_prefix(&line, BACKUP_FIRST_LINE) || !consume_number(&line, &version) ||
        version < 1)
        return fail_null(error, ERROR_FAILED, "%s is not a backup made by `sreport-eff db backup`",
                         input_get_name(input));
    if (version > schema_get_version())
        return fail_null(
            error, ERROR_FAILED,
            "%s has format %s, and this sreport-eff knows only %d; upgrade sreport-eff",
            input_get_name(input), format_count((double)version).text, schema_get_version());
    reader->version = (int)version;
    return backup_reader_read_line(reader, &line, error) ? g_steal_pointer(&reader) : NULL;
}

void backup_reader_close(BackupReader *reader)
{
    input_close(reader->input);
    g_string_free(reader->buffer, true);
    g_free(reader);
}

bool backup_reader_read_line(BackupReader *reader, Span *line, GError **error)
{
    GString *buffer = reader->buffer;
    size_t searched = reader->consumed_bytes;
    const char *end;

    while (!(end = memchr(buffer->str + searched, '\n', buffer->len - searched))) {
        searched = g_string_erase(buffer, 0, (gssize)reader->consumed_bytes)->len;
        reader->consumed_bytes = 0;
        if (!input_fill(reader->input, buffer, searched + READ_BYTES, error))
            return false;
        if (buffer->len == searched)
            return fail(error, "%s is an incomplete backup", input_get_name(reader->input));
    }
    *line = (Span){ buffer->str + reader->consumed_bytes,
                    (size_t)(end - buffer->str) - reader->consumed_bytes };
    reader->consumed_bytes += line->length + 1;
    return true;
}
