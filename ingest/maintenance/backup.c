/* A backup is one zstd stream: a line with the format version, then each table in COPY format. It
 * has no DDL, roles or binary values, so any PostgreSQL and any later release can restore it. */
#include "ingest/maintenance/maintenance.h"

#include "base/log.h"
#include "ingest/load/write_phase.h"
#include "ingest/maintenance/backup_reader.h"
#include "ingest/maintenance/upgrade/upgrade.h"
#include "schema/connection/locks.h"
#include "schema/connection/migrate.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>
#include <zstd.h>

#define END_OF_TABLE "\\."
#define LAST_LINE "end of backup"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(ZSTD_CCtx, ZSTD_freeCCtx)

/* Returns "table (column, ...)" for each table of eff_store. */
static GStrv list_tables(PGconn *conn, GError **error)
{
    g_autoptr(PGresult) tables = db_query_text(
        conn, error,
        "SELECT format('%s (%s)', c.oid::regclass, string_agg(quote_ident(attname), ', ' ORDER BY attnum))"
        " FROM pg_class c JOIN pg_attribute ON attrelid = c.oid AND attnum > 0 AND NOT attisdropped"
        " WHERE relnamespace = 'eff_store'::regnamespace AND relkind = 'r' GROUP BY c.oid ORDER BY c.oid",
        NULL);

    return tables ? db_copy_column(tables, 0) : NULL;
}

static bool end_copy(PGconn *conn, GError **error)
{
    g_autoptr(PGresult) result = db_check_result(conn, PQgetResult(conn), error);

    PQclear(PQgetResult(conn));
    return result != NULL;
}

typedef struct {
    FILE *file;
    ZSTD_CCtx *zstd;
    char buffer[1 << 17];
} BackupWriter;

/* The caller detects a failed write with ferror(). */
static void write_compressed(BackupWriter *writer, Span text, ZSTD_EndDirective directive)
{
    ZSTD_inBuffer in = { text.data, text.length, 0 };

    for (size_t pending = 1; in.pos < in.size || (pending && directive == ZSTD_e_end);) {
        ZSTD_outBuffer out = { writer->buffer, sizeof writer->buffer, 0 };

        pending = ZSTD_compressStream2(writer->zstd, &out, &in, directive);
        if (ZSTD_isError(pending))
            g_error("zstd: %s", ZSTD_getErrorName(pending));
        fwrite(writer->buffer, 1, out.pos, writer->file);
    }
}

static bool write_table(PGconn *conn, const char *table, BackupWriter *writer, GError **error)
{
    g_autofree char *header_line = g_strconcat(table, "\n", NULL);
    g_autofree char *statement = g_strdup_printf("COPY %s TO STDOUT", table);
    char *row;

    if (!db_run_text(conn, error, statement, NULL))
        return false;
    write_compressed(writer, span_from_string(header_line), ZSTD_e_continue);
    for (int length; (length = PQgetCopyData(conn, &row, false)) > 0; PQfreemem(row))
        write_compressed(writer, (Span){ row, (size_t)length }, ZSTD_e_continue);
    write_compressed(writer, SPAN(END_OF_TABLE "\n"), ZSTD_e_continue);
    return end_copy(conn, error);
}

/* With row_security off, a role that sees only some rows gets an error, not a partial backup. */
#define BACKUP_SETTINGS "SET LOCAL statement_timeout = 0; SET LOCAL row_security = off"

static bool write_tables(PGconn *conn, FILE *file, GError **error)
{
    g_auto(GStrv) tables = list_tables(conn, error);
    g_autoptr(ZSTD_CCtx) zstd = ZSTD_createCCtx();
    g_autofree BackupWriter *writer = g_new(BackupWriter, 1);
    g_autofree char *first_line = g_strdup_printf(BACKUP_FIRST_LINE "%d\n", schema_get_version());

    writer->file = file;
    writer->zstd = zstd;
    ZSTD_CCtx_setParameter(zstd, ZSTD_c_checksumFlag, 1);
    ZSTD_CCtx_setParameter(zstd, ZSTD_c_compressionLevel, 1);
    write_compressed(writer, span_from_string(first_line), ZSTD_e_continue);
    for (char **table = tables; table && *table && !ferror(file); table++)
        if (!write_table(conn, *table, writer, error))
            return false;
    if (tables)
        write_compressed(writer, SPAN(LAST_LINE "\n"), ZSTD_e_end);
    return tables != NULL;
}

bool backup_write(ConnectionOptions *connection_options, const char *path, GError **error)
{
    const bool is_stdout = g_str_equal(path, "-");

    if (is_stdout && isatty(STDOUT_FILENO))
        return fail_usage(error, "a backup is compressed; give a file or a pipe");
    if (!is_stdout && g_file_test(path, G_FILE_TEST_EXISTS) &&
        !g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return fail(error, "%s is not a file; `db backup -` writes to standard output", path);

    g_autoptr(Session) session = session_open(connection_options, ACCESS_READ_OWN, error);
    if (!session || !session_check_unrestricted(session, NULL, "make a backup", error) ||
        !db_run_text(session->conn, error, BACKUP_SETTINGS, NULL))
        return false;
    if (is_stdout)
        return write_tables(session->conn, stdout, error);

    /* Mode 0600, because the archive may contain secrets. */
    g_autofree char *temporary_path = g_strconcat(path, ".partial-XXXXXX", NULL);
    const int descriptor = g_mkstemp_full(temporary_path, O_WRONLY, 0600);
    FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, "w");
    const bool is_written = file && write_tables(session->conn, file, error);
    const bool is_saved = is_written && fflush(file) == 0 && !ferror(file) &&
                          fsync(descriptor) == 0 && rename(temporary_path, path) == 0;

    if (!is_saved && (is_written || !file))
        error_set(error, ERROR_FAILED, "cannot write %s: %s", path, g_strerror(errno));
    if (file)
        fclose(file);
    if (file && !is_saved)
        unlink(temporary_path);
    return is_saved;
}

static bool read_table(PGconn *conn, const char *table, BackupReader *reader, GError **error)
{
    g_autofree char *statement = g_strdup_printf("COPY %s FROM STDIN", table);
    Span line;

    if (!db_run_text(conn, error, statement, NULL))
        return false;
    while (backup_reader_read_line(reader, &line, error)) {
        if (span_equals_string(line, END_OF_TABLE) ||
            PQputCopyData(conn, line.data, (int)line.length + 1) != 1) {
            PQputCopyEnd(conn, NULL);
            return end_copy(conn, error);
        }
    }
    return false;
}

/* A header line must equal one built from the catalog, so no text of the file is run as SQL. */
static bool read_tables(PGconn *conn, BackupReader *reader, GError **error)
{
    g_auto(GStrv) tables = list_tables(conn, error);
    Span line;

    for (size_t table_count = 0; tables && backup_reader_read_line(reader, &line, error);
         table_count++) {
        char **table = tables;

        while (*table && !span_equals_string(line, *table))
            table++;
        if (span_equals_string(line, LAST_LINE) && table_count == g_strv_length(tables))
            /* Reading to the end of the stream verifies the checksum. */
            return input_fill(reader->input, reader->buffer, reader->buffer->len + 1, error);
        if (!*table)
            return fail(error, "%s does not have the tables of its format",
                        input_get_name(reader->input));
        if (!read_table(conn, *table, reader, error))
            return false;
    }
    return false;
}

/* A table may precede one that it refers to, so the foreign keys are checked afterwards. */
static bool read_tables_in_any_order(PGconn *conn, BackupReader *reader, GError **error)
{
    g_autoptr(PGresult) statements = db_query_text(
        conn, error,
        "SELECT string_agg(format('ALTER TABLE %s DROP CONSTRAINT %I', conrelid::regclass, conname), '; '),"
        " string_agg(format('ALTER TABLE %s ADD CONSTRAINT %I %s', conrelid::regclass, conname,"
        "  pg_get_constraintdef(oid)), '; ')"
        " FROM pg_constraint WHERE connamespace = 'eff_store'::regnamespace AND contype = 'f'",
        NULL);

    return statements && db_run_text(conn, error, PQgetvalue(statements, 0, 0), NULL) &&
           read_tables(conn, reader, error) &&
           db_run_text(conn, error, PQgetvalue(statements, 0, 1), NULL);
}

static bool run_generated_statements(PGconn *conn, const char *query, GError **error)
{
    g_autoptr(PGresult) statements = db_query_text(conn, error, query, NULL);

    return statements && db_run_text(conn, error, PQgetvalue(statements, 0, 0), NULL);
}

/* Replaces the schemas with the tables of format `version`, unless that drops a user's relation. */
static bool recreate_tables(const Session *session, int version, GError **error)
{
    PGconn *conn = session->conn;
    g_autoptr(PGresult) relations = db_query_text(
        conn, error,
        "SELECT coalesce(jsonb_object_agg(oid, oid::regclass::text), '{}') FROM pg_class"
        " WHERE relkind IN ('r', 'p', 'v', 'm') AND relpersistence <> 't'"
        " AND relnamespace <> 'eff_store'::regnamespace AND oid NOT IN (SELECT view FROM eff_store.list_views())",
        NULL);

    if (!relations || !db_run_text(conn, error, "DROP SCHEMA eff, eff_store CASCADE", NULL))
        return false;

    g_autoptr(PGresult) dropped =
        db_query_text(conn, error,
                      "SELECT string_agg(value, ', ' ORDER BY value) FROM jsonb_each_text($1)"
                      " WHERE key::oid NOT IN (SELECT oid FROM pg_class)",
                      db_get_text(relations, 0, 0), NULL);
    if (dropped && db_get_text(dropped, 0, 0))
        return fail(error,
                    "restoring a backup of format %d in %s would drop %s; restore into a new "
                    "database or --data-dir",
                    version, session->display_name, db_get_text(dropped, 0, 0));
    return dropped && schema_create_tables(conn, version, error);
}

static bool replace_contents(Session *session, BackupReader *reader, GError **error)
{
    const int version = reader->version;
    PGconn *conn = session->conn;

    return locks_acquire_for_ddl(conn, error) &&
           (version == schema_get_version() || recreate_tables(session, version, error)) &&
           run_generated_statements(
               conn,
               "SELECT 'TRUNCATE ' || string_agg(oid::regclass::text, ', ') FROM pg_class"
               " WHERE relnamespace = 'eff_store'::regnamespace AND relkind = 'r'",
               error) &&
           read_tables_in_any_order(conn, reader, error) &&
           run_generated_statements(
               conn,
               "SELECT string_agg(format('SELECT setval(%L, max(%I)) FROM %s',"
               " pg_get_serial_sequence(attrelid::regclass::text, attname), attname, attrelid::regclass), '; ')"
               " FROM pg_attribute JOIN pg_class c ON c.oid = attrelid"
               " WHERE relnamespace = 'eff_store'::regnamespace AND relkind = 'r' AND attidentity <> '' AND NOT attisdropped",
               error) &&
           upgrade_schema(session, version, error) && write_phase_analyze_tables(conn, error);
}

bool backup_restore(ConnectionOptions *connection_options, const char *path, GError **error)
{
    g_autoptr(BackupReader) reader = backup_reader_open(path, error);

    if (!reader)
        return false;

    g_autoptr(Session) session = session_open(connection_options, ACCESS_CREATE, error);
    g_autoptr(PGresult) clusters =
        session
            ? db_query_text(
                  session->conn, error,
                  "SELECT FROM eff_store.cluster UNION ALL SELECT FROM eff_store.statement_period",
                  NULL)
            : NULL;
    if (clusters && PQntuples(clusters))
        return fail(error,
                    "the warehouse in %s is not empty; restore into a new database or --data-dir",
                    session->display_name);
    if (!clusters || !replace_contents(session, reader, error))
        return false;

    g_autoptr(PGresult) inactive_grants = db_query_text(
        session->conn, error,
        "SELECT FROM eff_store.access WHERE $1 OR role <> '' AND role NOT IN (SELECT rolname FROM pg_roles)",
        connection_options->data_dir ? "true" : "false", NULL);
    if (!inactive_grants || !session_commit(session, error))
        return false;
    log_notice("Restored the warehouse in %s.", session->display_name);
    if (PQntuples(inactive_grants))
        log_notice("Some readers have no access yet. Repeat any one grant, and each that "
                   "`sreport-eff db grant` lists as having no role.");
    return true;
}
