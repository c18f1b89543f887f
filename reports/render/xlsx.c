/* Renders a Document as XLSX: an "about" sheet, then a sheet for each data table, with the columns
 * of its CSV. */
#include "base/units.h"
#include "reports/render/canvas.h"
#include "reports/render/renderers.h"

#include <sys/mman.h>
#include <unistd.h>
#include <xlsxwriter.h>

static constexpr int MAX_COLUMN_WIDTH = 40;
static constexpr size_t MAX_CELL_LENGTH = 32767;

const bool can_render_xlsx = true;

typedef struct {
    lxw_workbook *workbook;
    lxw_format *heading, *bold, *day, *month, *unit_formats[UNIT_LIST + 1];
    uint8_t paper; /* Excel's paper size code */
    lxw_error status;
} XlsxWriter;

static lxw_format *add_number_format(const XlsxWriter *writer, const char *pattern)
{
    lxw_format *format = workbook_add_format(writer->workbook);

    format_set_num_format(format, pattern);
    return format;
}

static void add_formats(XlsxWriter *writer)
{
    writer->bold = workbook_add_format(writer->workbook);
    format_set_bold(writer->bold);
    writer->heading = workbook_add_format(writer->workbook);
    format_set_bold(writer->heading);
    format_set_font_color(writer->heading, palette[COLOR_BACKGROUND]);
    format_set_bg_color(writer->heading, palette[COLOR_USED]);
    writer->day = add_number_format(writer, "yyyy-mm-dd");
    writer->month = add_number_format(writer, "yyyy-mm");
    writer->unit_formats[UNIT_ID] = add_number_format(writer, "0");
    writer->unit_formats[UNIT_AMOUNT] = writer->unit_formats[UNIT_MONEY] =
        add_number_format(writer, "#,##0.00");
    writer->unit_formats[UNIT_PRICE] = add_number_format(writer, "#,##0.00########");
    writer->unit_formats[UNIT_TIME] = add_number_format(writer, "yyyy-mm-dd hh:mm:ss");
    writer->unit_formats[UNIT_RATIO] = writer->unit_formats[UNIT_EFFICIENCY] =
        add_number_format(writer, "0.0%");
    writer->unit_formats[UNIT_COUNT] = writer->unit_formats[UNIT_BYTES] =
        writer->unit_formats[UNIT_SECONDS] = add_number_format(writer, "#,##0");
}

/* Parses `2026-03-02 10:00:00` or a prefix of it. Spreadsheet times have no time zone. */
static lxw_datetime parse_datetime(const char *value)
{
    int64_t parts[6] = { 1900, 1, 1 };
    Span rest = span_from_string(value);

    for (int i = 0; i < 6 && consume_number(&rest, &parts[i]) && rest.length; i++)
        rest = span_drop_bytes(rest, 1);
    return (lxw_datetime){ (int)parts[0], (int)parts[1], (int)parts[2],
                           (int)parts[3], (int)parts[4], (double)parts[5] };
}

/* Whether a spreadsheet would decode the start of `text` as the escape _xHHHH_. The closing
 * underscore is not required, since the escape of the next character can supply it. */
static bool starts_with_escape(const char *text)
{
    return g_str_has_prefix(text, "_x") && strspn(text + 2, G_CSET_DIGITS "abcdefABCDEF") >= 4;
}

/* A string cell is never a formula, whatever it starts with. libxlsxwriter escapes the C0 controls
 * as _xHHHH_, but neither the other characters that XML forbids nor text that looks like that. */
static lxw_error write_text(lxw_worksheet *sheet, lxw_row_t row, lxw_col_t column, const char *text)
{
    g_autoptr(GString) escaped = g_string_new(NULL);

    for (const char *cursor = text; *cursor && escaped->len + strlen("_xHHHH_") <= MAX_CELL_LENGTH;
         cursor = g_utf8_next_char(cursor)) {
        const gunichar code_point = g_utf8_get_char(cursor);

        if (code_point == 0xfffe || code_point == 0xffff || starts_with_escape(cursor))
            g_string_append_printf(escaped, "_x%04X_", code_point);
        else
            g_string_append_unichar(escaped, code_point);
    }
    return worksheet_write_string(sheet, row, column, escaped->str, NULL);
}

static lxw_error write_cell(const XlsxWriter *writer, lxw_worksheet *sheet, lxw_row_t row,
                            lxw_col_t column_index, const OutputColumn *column, const char *value)
{
    lxw_format *format = writer->unit_formats[column->unit];

    if (g_str_equal(column->name, "day") || g_str_equal(column->name, "month"))
        format = *column->name == 'd' ? writer->day : writer->month;
    if (column->unit == UNIT_FLAG)
        return worksheet_write_boolean(sheet, row, column_index, *value == 't', NULL);
    if (!format) {
        g_autofree char *list_text =
            column->unit == UNIT_LIST ? unit_format_value(UNIT_LIST, value) : NULL;

        return write_text(sheet, row, column_index, list_text ? list_text : value);
    }
    if (!unit_is_text(column->unit))
        return worksheet_write_number(sheet, row, column_index, g_ascii_strtod(value, NULL),
                                      format);

    lxw_datetime time = parse_datetime(value);
    return worksheet_write_datetime(sheet, row, column_index, &time, format);
}

/* Returns NULL and sets `writer->status` if the sheet's temporary file cannot be created. */
static lxw_worksheet *create_sheet(XlsxWriter *writer, const char *name)
{
    lxw_worksheet *sheet = workbook_add_worksheet(writer->workbook, name);

    if (!sheet)
        writer->status = LXW_ERROR_CREATING_TMPFILE;
    return sheet;
}

static double compute_column_width(const ResultTable *rows, int column_index)
{
    const OutputColumn *column = result_table_get_column(rows, column_index);
    size_t width = MAX(strlen(column->name) + 2, column->unit == UNIT_BYTES ? 18 : 13);

    for (int row = 0; row < rows->row_count && unit_is_text(column->unit); row++)
        if (result_table_get_row(rows, row)[column_index])
            width = MAX(width, text_get_width(result_table_get_row(rows, row)[column_index]));
    return (double)MIN(width, MAX_COLUMN_WIDTH) + 1;
}

/* Writes rows in order, because in constant-memory mode the library keeps only the current one. */
static void add_sheet(XlsxWriter *writer, const DocumentTable *table)
{
    const ResultTable *rows = table->rows;
    const lxw_col_t count = (lxw_col_t)rows->visible_column_count;
    lxw_worksheet *sheet = create_sheet(writer, table->name);

    if (!sheet)
        return;
    for (lxw_col_t column_index = 0; column_index < count; column_index++) {
        worksheet_set_column(sheet, column_index, column_index,
                             compute_column_width(rows, column_index), NULL);
        worksheet_write_string(sheet, 0, column_index,
                               result_table_get_column(rows, column_index)->name, writer->heading);
    }
    for (int row = 0; row < rows->row_count; row++) {
        const char *const *values = result_table_get_row(rows, row);

        for (lxw_col_t column_index = 0; column_index < count && !writer->status; column_index++)
            if (values[column_index])
                writer->status =
                    write_cell(writer, sheet, (lxw_row_t)row + 1, column_index,
                               result_table_get_column(rows, column_index), values[column_index]);
    }
    worksheet_freeze_panes(sheet, 1, 1);
    worksheet_autofilter(sheet, 0, 0, (lxw_row_t)rows->row_count, (lxw_col_t)(count - 1));
    worksheet_set_paper(sheet, writer->paper);
}

static void add_sheets(XlsxWriter *writer, const Document *document)
{
    const char *const lines[] = { document->title, document->subtitle, document->as_of,
                                  "An empty cell is unknown, which is not zero." };
    lxw_worksheet *about = create_sheet(writer, "about");
    lxw_row_t row = 1;

    if (!about)
        return;
    worksheet_set_column(about, 0, 0, 24, NULL);
    worksheet_write_string(about, 0, 0, document->kind, writer->bold);
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++)
        write_text(about, row++, 0, lines[i]);
    /* The text before the first heading has caveats that apply to the sheets too. */
    for (const DocumentBlock *block = document_get_blocks(document); block->kind; block++) {
        if (block->kind == BLOCK_SECTION || block->kind == BLOCK_HEADING)
            break;
        if (block->kind == BLOCK_LEAD || block->kind == BLOCK_PARAGRAPH ||
            block->kind == BLOCK_NOTE)
            write_text(about, row++, 0, block->text);
        if (block->kind == BLOCK_FIELD) {
            write_text(about, row, 0, block->field.label);
            write_text(about, row++, 1, block->field.text);
        }
    }
    for (const DocumentBlock *block = document_get_blocks(document); block->kind; block++) {
        if (!block_is_data_table(block))
            continue;
        worksheet_write_string(about, ++row, 0, block->table.name, writer->bold);
        write_text(about, row, 1, block->table.title);
        add_sheet(writer, &block->table);
    }
}

GBytes *render_xlsx(const Document *document, PaperSize paper, GError **error)
{
    /* The library writes only to a path. */
    const int memory_fd = memfd_create("xlsx", MFD_CLOEXEC);
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", memory_fd);
    lxw_workbook_options options = { .constant_memory = true };
    XlsxWriter writer = { .workbook = workbook_new_opt(path, &options),
                          .paper = paper == PAPER_A4 ? 9 : 1 };
    char *contents = NULL;
    size_t length = 0;

    add_formats(&writer);
    add_sheets(&writer, document);
    if (writer.status)
        lxw_workbook_free(writer.workbook);
    else
        writer.status = workbook_close(writer.workbook);
    if (writer.status)
        error_set(error, ERROR_FAILED, "cannot render the XLSX file: %s",
                  lxw_strerror(writer.status));
    else
        g_file_get_contents(path, &contents, &length, error);
    close(memory_fd);
    return contents ? g_bytes_new_take(contents, length) : NULL;
}
