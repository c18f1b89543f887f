#include "server/api/row_writer.h"

#include "base/containers.h"

/* nginx by default fails a response whose headers exceed 4 KiB. */
static constexpr size_t MAX_WARNING_BYTES = 2048;

void row_writer_clear(RowWriter *writer)
{
    g_clear_pointer(&writer->output, output_close);
    g_clear_pointer(&writer->columns, g_array_unref);
}

static void begin_output(RowWriter *writer, const ResultTable *table)
{
    writer->columns = g_array_append_vals(ARRAY_NEW(OutputColumn), table->columns->data,
                                          (unsigned)table->visible_column_count);
    writer->output = output_new(writer->response->body, writer->format, true,
                                (const OutputColumn *)writer->columns->data, writer->columns->len);
}

static bool is_over_limit(const RowWriter *writer)
{
    return writer->row_count > writer->request->limits->max_rows;
}

static void write_row(RowWriter *writer, const ResultTable *table, const char *const *values)
{
    if (!writer->output)
        begin_output(writer, table);
    if (writer->top && writer->row_count == writer->top)
        return;
    writer->row_count++;
    if (!is_over_limit(writer))
        output_write_row(writer->output, values);
}

static void consume_row(const ResultTable *table, const char *const *values, void *context)
{
    RowWriter *writer = context;

    if (is_over_limit(writer))
        return;
    write_row(writer, table, values);
    if (is_over_limit(writer))
        db_cancel_statement(writer->request->session->conn);
}

RowConsumer row_writer_get_consumer(RowWriter *writer)
{
    return (RowConsumer){ consume_row, writer };
}

/* Subtracts the size of the header from `*remaining_bytes`. */
static void add_warning(Response *response, const char *warning, size_t *remaining_bytes)
{
    g_autoptr(GString) value = g_string_new(NULL);

    if (!warning || !*remaining_bytes)
        return;
    g_string_append_uri_escaped(value, warning, " !\"#$&'()*+,/:;<=>?@[]`", false);
    if (value->len < *remaining_bytes) {
        *remaining_bytes -= value->len;
    } else {
        g_string_assign(value, "Further warnings are omitted; the command prints them.");
        *remaining_bytes = 0;
    }
    response_add_header(response, WARNING_HEADER, value->str);
}

bool row_writer_finish(RowWriter *writer, const ResultTable *table, const char *scope_warning,
                       GError **error)
{
    Response *response = writer->response;
    size_t remaining_bytes = MAX_WARNING_BYTES;

    for (int row = 0; table && !table->consumer.consume_row && row < table->row_count; row++)
        write_row(writer, table, result_table_get_row(table, row));
    if (is_over_limit(writer)) {
        g_clear_error(error);
        return fail_with(error, ERROR_LIMIT_EXCEEDED,
                         "the result exceeds the limit of %d rows; choose a shorter period, add a "
                         "filter or set top",
                         writer->request->limits->max_rows);
    }
    if (!table)
        return false;
    if (!writer->output)
        begin_output(writer, table);
    row_writer_clear(writer);
    response->content_type = writer->format == FORMAT_CSV ? CONTENT_TYPE_CSV : CONTENT_TYPE_JSON;
    add_warning(response, scope_warning, &remaining_bytes);
    for (unsigned i = 0; i < table->warnings->len; i++)
        add_warning(response, table->warnings->pdata[i], &remaining_bytes);
    return true;
}
