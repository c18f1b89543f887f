#include "ingest/source/csv_table.h"

#include "base/containers.h"
#include "base/times.h"
#include "ingest/source/dates.h"
#include "ingest/source/decimals.h"
#include "ingest/source/input.h"
#include "ingest/source/table_header.h"

static constexpr size_t MAX_FILE_BYTES = 16 * MIB;
static constexpr unsigned MAX_LISTED_ERRORS = 20;
static constexpr unsigned BOTH_SEPARATORS = DECIMAL_SEPARATOR_POINT | DECIMAL_SEPARATOR_COMMA;
/* The target of a column of the file whose cells are not read. */
static constexpr size_t IGNORED_COLUMN = NO_COLUMN - 1;

typedef struct {
    int line_number;
    const char *message;
} LineError;

struct CsvTable {
    const char *file_name;
    const CsvColumn *columns;
    size_t column_count;
    GPtrArray *cells;     /* in row-major order; NULL for an empty cell */
    GArray *line_numbers; /* int, for each row */
    GArray *errors;       /* LineError */
    GStringChunk *strings;
    char delimiter;
    unsigned implied_separators; /* the DecimalSeparator flags of the unambiguous numbers */
    DateOrder date_order;
};

/* The unread part of a file. */
typedef struct {
    Span text;
    int line_number;
} CsvCursor;

typedef struct {
    Span cells[TABLE_MAX_COLUMNS];
    size_t cell_count; /* without the empty cells at the end */
    int line_number;
} CsvRecord;

void csv_table_free(CsvTable *table)
{
    g_ptr_array_unref(table->cells);
    g_array_unref(table->line_numbers);
    g_array_unref(table->errors);
    g_string_chunk_free(table->strings);
    g_free(table);
}

size_t csv_table_get_row_count(const CsvTable *table)
{
    return table->line_numbers->len;
}

int csv_table_get_line_number(const CsvTable *table, size_t row)
{
    return g_array_index(table->line_numbers, int, row);
}

const char *csv_table_get_text(const CsvTable *table, size_t row, size_t column)
{
    return table->cells->pdata[row * table->column_count + column];
}

void csv_table_add_error(CsvTable *table, size_t row, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    const LineError line_error = { csv_table_get_line_number(table, row),
                                   g_string_chunk_insert(table->strings, message) };
    g_array_append_val(table->errors, line_error);
}

static int compare_line_errors(const void *a, const void *b)
{
    return int64_compare(((const LineError *)a)->line_number, ((const LineError *)b)->line_number);
}

bool csv_table_check_errors(CsvTable *table, GError **error)
{
    g_autoptr(GString) message = g_string_new(NULL);
    const unsigned error_count = table->errors->len;

    g_array_sort(table->errors, compare_line_errors);
    for (unsigned i = 0; i < MIN(error_count, MAX_LISTED_ERRORS); i++) {
        const LineError *line_error = &g_array_index(table->errors, LineError, i);

        g_string_append_printf(message, "\n  line %d: %s", line_error->line_number,
                               line_error->message);
    }
    if (error_count > MAX_LISTED_ERRORS)
        g_string_append_printf(message, "\n  and %u more", error_count - MAX_LISTED_ERRORS);
    return !error_count || fail(error, "%s has %s, so nothing was imported:%s", table->file_name,
                                format_plural(error_count, "error").text, message->str);
}

static void add_cell_error(CsvTable *table, size_t row, size_t column, const char *problem)
{
    g_autofree char *excerpt =
        text_format_excerpt(span_from_string(csv_table_get_text(table, row, column)));

    csv_table_add_error(table, row, "%s \"%s\" %s", table->columns[column].name, excerpt, problem);
}

/* Returns the separator of `text`, which is valid with both, or DECIMAL_SEPARATOR_UNKNOWN. */
static DecimalSeparator resolve_separator(const CsvTable *table, const char *text)
{
    if (!strpbrk(text, ".,"))
        return DECIMAL_SEPARATOR_POINT;
    if (table->implied_separators)
        return table->implied_separators == BOTH_SEPARATORS ? DECIMAL_SEPARATOR_UNKNOWN
                                                            : table->implied_separators;
    /* Spreadsheets delimit with semicolons where the comma is the decimal separator. */
    if (table->delimiter == ';')
        return strchr(text, ',') ? DECIMAL_SEPARATOR_COMMA : DECIMAL_SEPARATOR_UNKNOWN;
    return strchr(text, '.') && table->delimiter != '\t' ? DECIMAL_SEPARATOR_POINT
                                                         : DECIMAL_SEPARATOR_UNKNOWN;
}

const char *csv_table_get_decimal(CsvTable *table, size_t row, size_t column)
{
    const char *text = csv_table_get_text(table, row, column);
    FormatBuffer decimal;

    if (!text)
        return NULL;

    const unsigned valid_separators = decimal_find_valid_separators(text);
    const DecimalSeparator separator =
        valid_separators == BOTH_SEPARATORS ? resolve_separator(table, text) : valid_separators;
    if (separator && decimal_normalize(text, separator, &decimal))
        return g_string_chunk_insert(table->strings, decimal.text);
    add_cell_error(table, row, column,
                   valid_separators ? "is ambiguous: remove a thousands separator, or append a 0 "
                                      "to a fraction of three digits"
                                    : "is not a number such as 1500 or 0.025");
    return NULL;
}

int64_t csv_table_get_time(CsvTable *table, size_t row, size_t column, GTimeZone *zone)
{
    const char *text = csv_table_get_text(table, row, column);
    DateParser parser = { .order = table->date_order, .is_time_optional = true };
    TimestampCandidates candidates;
    FormatBuffer iso;

    if (!text)
        return UNKNOWN;

    const bool is_normalized = date_normalize(&parser, span_from_string(text), &iso);
    /* Dates such as 1900-01-01 and 9999-12-31 stand for no bound. */
    if (is_normalized && (strcmp(iso.text, "1971") < 0 || strcmp(iso.text, "2106") > 0))
        return *iso.text == '0' || *iso.text == '1' ? MIN_TIME : MAX_TIME;
    if (!is_normalized || !time_parse_timestamp(&(TimestampParser){ .zone = zone },
                                                span_from_string(iso.text), &candidates)) {
        g_autofree char *problem = g_strconcat("is not a date such as 2026-03-01",
                                               parser.reason ? ": " : NULL, parser.reason, NULL);

        add_cell_error(table, row, column, problem);
        return UNKNOWN;
    }
    if (candidates.earlier != candidates.later && !g_str_has_suffix(iso.text, "T00:00:00")) {
        add_cell_error(table, row, column, "occurs twice in the time zone; append its UTC offset");
        return UNKNOWN;
    }
    return CLAMP(candidates.earlier, MIN_TIME, MAX_TIME);
}

/* Sets `implied_separators`, and `date_order` if it is unset and the dates imply only one. */
static void infer_locale(CsvTable *table)
{
    DateParser parser = { .is_time_optional = true };
    FormatBuffer iso;

    for (unsigned i = 0; i < table->cells->len; i++) {
        const char *text = table->cells->pdata[i];
        const CsvColumnType type = text ? table->columns[i % table->column_count].type : CSV_TEXT;
        const unsigned separators = type == CSV_DECIMAL ? decimal_find_valid_separators(text) : 0;

        table->implied_separators |= separators == BOTH_SEPARATORS ? 0 : separators;
        if (type == CSV_TIME)
            date_normalize(&parser, span_from_string(text), &iso);
    }

    const unsigned orders = parser.seen_orders & ~(unsigned)DATE_EITHER;
    if (!table->date_order && (orders == DATE_DAY_FIRST || orders == DATE_MONTH_FIRST))
        table->date_order = orders;
}

/* Returns the UTF-8 `cell` without leading and trailing white space, including no-break spaces. */
static Span trim_cell(Span cell)
{
    const char *start = cell.data, *end = cell.data + cell.length;

    while (start < end && g_unichar_isspace(g_utf8_get_char(start)))
        start = g_utf8_next_char(start);
    while (start < end && g_unichar_isspace(g_utf8_get_char(g_utf8_prev_char(end))))
        end = g_utf8_prev_char(end);
    return (Span){ start, (size_t)(end - start) };
}

/* Reads the next record that has a value. At the end of the file, `cell_count` is 0. */
static bool read_record(CsvTable *table, CsvCursor *cursor, CsvRecord *record, GError **error)
{
    for (record->cell_count = 0; cursor->text.length && !record->cell_count;) {
        const Span text = cursor->text;
        const size_t cell_count =
            cells_consume_quoted(&cursor->text, (Span){ &table->delimiter, 1 }, record->cells,
                                 TABLE_MAX_COLUMNS, table->strings);

        if (!cell_count)
            return fail(error, "%s, line %d: unbalanced quotes, or more than %d cells",
                        table->file_name, cursor->line_number, TABLE_MAX_COLUMNS);
        record->line_number = cursor->line_number;
        cursor->line_number +=
            (int)span_count_byte((Span){ text.data, text.length - cursor->text.length }, '\n');
        for (size_t i = 0; i < cell_count; i++)
            if ((record->cells[i] = trim_cell(record->cells[i])).length)
                record->cell_count = i + 1;
    }
    return true;
}

/* Returns the lowercase letters and digits of `name`. The caller frees it. */
static char *normalize_column_name(Span name)
{
    GString *normalized = g_string_new(NULL);

    for (size_t i = 0; i < name.length; i++)
        if (!g_ascii_ispunct(name.data[i]) && !g_ascii_isspace(name.data[i]))
            g_string_append_c(normalized, g_ascii_tolower(name.data[i]));
    return g_string_free(normalized, false);
}

/* Returns the index of `heading` in `columns`, IGNORED_COLUMN or NO_COLUMN. */
static size_t find_column(const CsvTable *table, Span heading)
{
    static const char *const ignored_names[] = { "note",     "notes",       "comment",
                                                 "comments", "description", NULL };
    g_autofree char *name = normalize_column_name(heading);

    for (size_t column = 0; column < table->column_count; column++) {
        g_autofree char *column_name =
            normalize_column_name(span_from_string(table->columns[column].name));

        if (g_str_equal(name, column_name))
            return column;
    }
    return g_strv_contains(ignored_names, name) ? IGNORED_COLUMN : NO_COLUMN;
}

static bool fail_with_header_error(const CsvTable *table, const CsvRecord *header,
                                   const char *problem, Span name, GError **error)
{
    g_autofree char *excerpt = text_format_excerpt(name);
    g_autoptr(GString) names = g_string_new(NULL);

    for (size_t column = 0; column < table->column_count; column++)
        g_string_append_printf(names, "%s%s", column ? ", " : "", table->columns[column].name);
    return fail(error, "%s, line %d: the header %s \"%s\"; the columns are %s", table->file_name,
                header->line_number, problem, excerpt, names->str);
}

/* Sets the element of `targets` for each cell of a record to the result of find_column(). */
static bool map_header(const CsvTable *table, const CsvRecord *header,
                       size_t targets[static TABLE_MAX_COLUMNS], GError **error)
{
    g_autofree bool *is_present = g_new0(bool, table->column_count);

    for (size_t i = 0; i < TABLE_MAX_COLUMNS; i++) {
        const Span heading = i < header->cell_count ? header->cells[i] : SPAN("");

        targets[i] = heading.length ? find_column(table, heading) : NO_COLUMN;
        /* A misspelled selector column would otherwise match everything. */
        if (heading.length && targets[i] == NO_COLUMN)
            return fail_with_header_error(table, header, "has the unknown column", heading, error);
        if (targets[i] >= table->column_count)
            continue;
        if (is_present[targets[i]])
            return fail_with_header_error(table, header, "repeats the column", heading, error);
        is_present[targets[i]] = true;
    }
    for (size_t column = 0; column < table->column_count; column++)
        if (table->columns[column].is_required && !is_present[column])
            return fail_with_header_error(table, header, "lacks the column",
                                          span_from_string(table->columns[column].name), error);
    return true;
}

static void add_row(CsvTable *table, const CsvRecord *record, const size_t *targets)
{
    const size_t row = csv_table_get_row_count(table);

    g_array_append_val(table->line_numbers, record->line_number);
    g_ptr_array_set_size(table->cells, (int)((row + 1) * table->column_count));
    for (size_t i = 0; i < record->cell_count; i++) {
        const Span cell = record->cells[i];

        if (cell.length && targets[i] == NO_COLUMN)
            csv_table_add_error(table, row, "cell %zu has no heading; quote a value that has a %c",
                                i + 1, table->delimiter);
        else if (cell.length && targets[i] != IGNORED_COLUMN)
            table->cells->pdata[row * table->column_count + targets[i]] =
                g_string_chunk_insert_len(table->strings, cell.data, (gssize)cell.length);
    }
    for (size_t column = 0; column < table->column_count; column++)
        if (table->columns[column].is_required && !csv_table_get_text(table, row, column))
            csv_table_add_error(table, row, "%s is empty", table->columns[column].name);
}

static bool parse_text(CsvTable *table, const char *text, GError **error)
{
    CsvCursor cursor = { span_from_string(text), 1 };
    const char *first_delimiter = strpbrk(text, ",;\t|");
    g_autofree CsvRecord *record = g_new(CsvRecord, 1);
    size_t targets[TABLE_MAX_COLUMNS];

    table->delimiter = first_delimiter ? *first_delimiter : ',';
    /* Excel's directive, such as `sep=;`. */
    if (span_consume_prefix(&cursor.text, "sep=")) {
        span_consume_field(&cursor.text, '\n');
        cursor.line_number++;
    }
    if (!read_record(table, &cursor, record, error))
        return false;
    if (!record->cell_count)
        return fail(error, "%s is empty", table->file_name);
    if (!map_header(table, record, targets, error))
        return false;
    while (read_record(table, &cursor, record, error)) {
        if (!record->cell_count) {
            infer_locale(table);
            return true;
        }
        add_row(table, record, targets);
    }
    return false;
}

/* Returns the contents of `input` in UTF-8. The caller frees them. */
static char *read_utf8_text(InputStream *input, GError **error)
{
    g_autoptr(GString) bytes = input_read_all(input, MAX_FILE_BYTES, "a CSV file", error);

    if (!bytes)
        return NULL;
    if (g_utf8_validate_len(bytes->str, bytes->len, NULL))
        return g_string_free(g_steal_pointer(&bytes), false);

    char *text = strlen(bytes->str) == bytes->len
                     ? g_convert(bytes->str, -1, "UTF-8", "WINDOWS-1252", NULL, NULL, NULL)
                     : NULL;
    return text
               ?: fail_null(error, ERROR_FAILED, "%s is not text; save it as CSV in UTF-8",
                            input_get_name(input));
}

CsvTable *csv_table_read(const char *path, const CsvColumn *columns, size_t column_count,
                         const char *date_order, GError **error)
{
    g_autoptr(InputStream) input =
        date_order_check(date_order, error) ? input_open(path, error) : NULL;
    g_autofree char *text = input ? read_utf8_text(input, error) : NULL;

    if (!text)
        return NULL;

    g_autoptr(CsvTable) table = g_new(CsvTable, 1);
    *table = (CsvTable){ .file_name = input_get_name(input),
                         .columns = columns,
                         .column_count = column_count,
                         .cells = g_ptr_array_new(),
                         .line_numbers = ARRAY_NEW(int),
                         .errors = ARRAY_NEW(LineError),
                         .strings = g_string_chunk_new(1024),
                         .date_order = date_order_parse(date_order) };
    return parse_text(table, text, error) ? g_steal_pointer(&table) : NULL;
}
