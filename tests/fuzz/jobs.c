/* Fuzzes job input in every format, from parsing through derivation to export, and the forms in
 * which the warehouse stores it. */
#include "tests/fuzz/fuzz.h"

#include "ingest/load/parse_task.h"
#include "ingest/load/sorter.h"
#include "ingest/load/source_pages.h"
#include "ingest/maintenance/backup_reader.h"
#include "ingest/source/input_format.h"
#include "ingest/source/json/chunker.h"
#include "ingest/source/sacct/chunker.h"
#include "ingest/source/sacct/writer.h"
#include "model/derive.h"
#include "model/pack.h"
#include "schema/rollups.h"

static void check_record(const JobRecord *record, JobFacts *facts, GString *export)
{
    static ClusterConfig site = { .threads_per_core = UNKNOWN, .sample_interval_s = 30 };

    site.inventory = site.inventory ? site.inventory : inventory_new();
    job_facts_derive(record, &site, facts);
    g_assert(!(facts->used_ms < 0) && !(facts->unmeasured_ms < 0));
    g_assert(!facts->name.length ||
             g_utf8_validate(facts->name.data, (gssize)facts->name.length, NULL));
    sacct_write_row(export, SPAN("c"), record->job);
    for (size_t i = 0; i < record->step_count; i++)
        sacct_write_row(export, SPAN("c"), record->steps[i]);
}

/* Merges all rows as if they had one job id, which is harder than any real load. */
static void derive_entries(const GString *entries, GString *export)
{
    g_autoptr(JobRowSet) family = job_row_set_new();
    g_autoptr(JobFacts) facts = job_facts_new();
    const JobRecord *records;
    size_t count = 0;

    for (Span rest = { entries->str, entries->len }; rest.length;) {
        SortHeader entry;

        memcpy(&entry, rest.data, sizeof entry);
        g_assert(job_row_set_add_packed(family, (Span){ rest.data + sizeof entry, entry.length },
                                        FROM_INPUT, NULL));
        rest = span_drop_bytes(rest, sizeof entry + entry.length);
    }
    g_assert(job_row_set_resolve_records(family, &records, &count, NULL));
    for (size_t i = 0; i < count; i++)
        if (records[i].job)
            check_record(&records[i], facts, export);
}

static ParseTask *parse_chunk(GString *text, ArchiveChunk metadata)
{
    g_autoptr(GHashTable) cluster_map = g_hash_table_new(NULL, NULL);
    const ChunkOrigin origin = { .load_id = 1, .cluster_map = cluster_map, .job_ids = ALL_JOB_IDS };
    ParseTask *work = parse_task_new(text, &metadata, &origin, fuzz_get_zone());

    work->is_archived = true;
    parse_task_run(work, NULL);
    parse_task_wait(work);
    return work;
}

static void load_chunk(GString *text, ArchiveChunk metadata)
{
    g_autoptr(ParseTask) work = parse_chunk(text, metadata);
    GString *export = g_string_new(NULL);

    sacct_write_header(export);
    derive_entries(work->entries, export);
    parse_task_free(parse_chunk(export, (ArchiveChunk){ .kind = ARCHIVE_SACCT }));
}

static void load_text(InputStream *input, const char *columns)
{
    g_autoptr(SacctChunker) chunker = sacct_chunker_new(
        input, &(SacctParseOptions){ .columns = columns, .zone = fuzz_get_zone() }, NULL);

    for (SacctChunk chunk; chunker && sacct_chunker_read_next(chunker, &chunk, NULL) && chunk.text;)
        load_chunk(chunk.text,
                   (ArchiveChunk){ .kind = ARCHIVE_SACCT,
                                   .delimiter = chunk.header->delimiter,
                                   .date_order = date_order_names[chunk.header->date_order] });
}

static void load_json(InputStream *input)
{
    g_autoptr(JsonChunker) chunker = json_chunker_new(input);

    for (GString *text; json_chunker_read_next(chunker, &text, &(int64_t){}, NULL) && text;)
        load_chunk(text, (ArchiveChunk){ .kind = ARCHIVE_JSON });
}

static void load_file(Span bytes, const char *columns)
{
    g_autoptr(GString) contents = fuzz_copy_to_string(bytes);
    g_autoptr(InputStream) input = input_open_text("input", contents, NULL);
    const InputFormat format =
        input ? input_detect_format(input, columns, NULL) : INPUT_UNSUPPORTED;

    if (format == INPUT_SACCT_TEXT)
        load_text(input, columns);
    else if (format == INPUT_JSON_JOBS)
        load_json(input);
}

static void fuzz_file(Span bytes, const char *)
{
    load_file(bytes, NULL);
}

/* The first line is the value of --columns. */
static void fuzz_columns(Span bytes, const char *text)
{
    g_autofree char *columns = g_strndup(text, span_consume_field(&bytes, '\n').length);

    load_file(bytes, columns);
}

static void check_packed_rows(Span packed)
{
    g_autoptr(GString) repacked = g_string_new(NULL);

    for (SourceRow row = blank_row, copy; packed.length && unpack_row(&row, &packed, &row);) {
        pack_row(&blank_row, &row, g_string_truncate(repacked, 0));

        Span rest = { repacked->str, repacked->len };
        g_assert(unpack_row(&blank_row, &rest, &copy) && !rest.length);
    }
}

/* Compresses `bytes` first, since the fuzzer cannot produce a valid zstd frame. */
static void fuzz_source_page(Span bytes, const char *)
{
    g_autoptr(PGresult) fetched = PQmakeEmptyPGresult(NULL, PGRES_TUPLES_OK);
    g_autoptr(SourcePages) pages = source_pages_new(0);
    const size_t capacity = ZSTD_compressBound(bytes.length);
    g_autofree char *frame = g_malloc(capacity);
    const size_t frame_length = ZSTD_compress(frame, capacity, bytes.data, bytes.length, 1);
    char page_number[sizeof(int64_t)] = {};

    PQsetResultAttrs(fetched, 2, (PGresAttDesc[]){ { .format = 1 }, { .format = 1 } });
    PQsetvalue(fetched, 0, 0, page_number, sizeof page_number);
    PQsetvalue(fetched, 0, 1, frame, (int)frame_length);
    source_pages_add_fetched(pages, fetched);
    for (int64_t job_key = 0; job_key < KEYS_PER_PAGE; job_key++) {
        Span rows;

        if (source_pages_get_rows(pages, job_key, &rows, NULL))
            check_packed_rows(rows);
    }
}

static void fuzz_packed_rows(Span bytes, const char *)
{
    check_packed_rows(bytes);
}

static void fuzz_packed_runs(Span bytes, const char *)
{
    size_t previous_length = bytes.length;

    for (AllocationRun run = {}; run_unpack(&bytes, &run); previous_length = bytes.length)
        g_assert(bytes.length < previous_length);
}

static void fuzz_backup(Span bytes, const char *)
{
    g_autoptr(BackupReader) reader = backup_reader_open(fuzz_write_file(bytes), NULL);

    for (Span line; reader && backup_reader_read_line(reader, &line, NULL);)
        g_assert(line.data[line.length] == '\n' && !span_contains(line, "\n"));
}

const FuzzParser fuzz_parsers[] = {
    { "file", fuzz_file },
    { "columns", fuzz_columns },
    { "source-page", fuzz_source_page },
    { "packed-rows", fuzz_packed_rows },
    { "packed-runs", fuzz_packed_runs },
    { "backup", fuzz_backup },
    {},
};
