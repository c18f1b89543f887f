/* Reads the lines of a backup. backup.c describes the format. */
#pragma once

#include "ingest/source/input.h"

/* The format version follows it. */
#define BACKUP_FIRST_LINE "sreport-eff backup, format "

typedef struct {
    InputStream *input;
    int version; /* of the warehouse's format */
    GString *buffer;
    size_t consumed_bytes;
} BackupReader;

/* Opens `path`, or standard input for "-", and consumes its first line. Fails unless it is a backup
 * in a format that this release knows. */
[[nodiscard]] BackupReader *backup_reader_open(const char *path, GError **error);
void backup_reader_close(BackupReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BackupReader, backup_reader_close)

/* Sets `line`, which is valid until the next call. Its newline follows it in memory. Fails at the
 * end of the input. */
[[nodiscard]] bool backup_reader_read_line(BackupReader *reader, Span *line, GError **error);
