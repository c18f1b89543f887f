#include "server/pages/listing.h"

#include "base/containers.h"
#include "query/query.h"
#include "query/row_count.h"
#include "server/api/row_writer.h"
#include "server/pages/tables.h"

typedef struct {
    PageContext *context;
    TableSource source;
    int first_row, row_count; /* of the query's rows */
    ResultTable *page_rows;
} Listing;

static void consume_row(const ResultTable *, const char *const *values, void *data)
{
    Listing *listing = data;
    const int row = listing->row_count++;

    if (row >= listing->first_row && row < listing->first_row + MAIN_PAGE_ROWS)
        result_table_add_row(listing->page_rows, values);
}

/* Returns the shown columns of `projection` as a value of --format. The caller frees it. */
static char *format_columns(const Projection *projection)
{
    GString *names = g_string_new(NULL);

    FOR_EACH_ELEMENT (const OutputColumn, column, projection->visible_columns)
        if (!column->is_floor_of_next)
            g_string_append_printf(names, "%s%s", names->len ? "," : "", column->name);
    return g_string_free(names, false);
}

/* Returns the sort keys of `projection` as a value of --sort. The caller frees it. */
static char *format_sort(const Projection *projection)
{
    GString *sort = g_string_new(NULL);

    for (unsigned i = 0; i < projection->order->len; i++) {
        const SortKey *key = &g_array_index(projection->order, SortKey, i);

        g_string_append_printf(sort, "%s%s%s", i ? "," : "", key->is_descending ? "-" : "",
                               key->column->name);
    }
    return g_string_free(sort, false);
}

static char *format_command(const Listing *listing, const Query *query, const char *sort)
{
    const QuerySpec *spec = query->spec;
    g_autoptr(Url) options = url_copy(listing->context->selection);
    g_autofree char *columns = format_columns(query->projection);

    url_set(options, "steps", spec->steps ? "true" : NULL);
    url_set(options, "format", columns);
    url_set(options, "sort", sort);
    return url_format_command(options, spec->findings ? "findings" : "jobs");
}

/* Writes every row with the columns and the order of the page's `shown` query. */
static bool write_csv(const Listing *listing, const Query *shown, GError **error)
{
    PageContext *context = listing->context;
    g_auto(RowWriter) writer = { context->request, context->response, .format = FORMAT_CSV };
    const RowConsumer consumer = row_writer_get_consumer(&writer);
    g_autofree char *columns = format_columns(shown->projection);
    g_autofree char *sort = format_sort(shown->projection);
    QuerySpec spec = *shown->spec;

    spec.columns = columns;
    spec.sort = sort;
    spec.top = 0;

    g_autoptr(Query) query = query_new(&spec, error);
    g_autoptr(ResultTable) result = query && query_prepare(query, FORMAT_CSV, false, error)
                                        ? query_run(query, &consumer, error)
                                        : NULL;
    page_start_download(context, listing->source.id, "csv", CONTENT_TYPE_CSV);
    return row_writer_finish(&writer, result, NULL, error);
}

static bool add_page(Listing *listing, const Query *query, const char *title, int page_number,
                     GError **error)
{
    Document *document = listing->context->page->document;
    g_autoptr(ResultTable) result = query_run(query, &(RowConsumer){ consume_row, listing }, error);

    if (!result)
        return false;
    warnings_merge(document->warnings, result);
    if (!listing->page_rows->row_count)
        return page_number == 1 || fail_with(error, ERROR_NOT_FOUND, "table %s has no page %d",
                                             listing->source.id, page_number);

    int64_t row_count = listing->row_count;
    if (row_count > listing->first_row + MAIN_PAGE_ROWS &&
        !listing_count_rows(query->spec, &row_count, error))
        return false;

    DocumentTable *table =
        document_add_table(document, NULL, title, listing->page_rows, ALL_COLUMNS, 0);
    g_autofree char *sort = format_sort(query->projection);
    g_autofree char *command = format_command(listing, query, sort);
    listing->source.command = command;
    table_attach_controls(listing->context, table, &listing->source,
                          (TableControls){ .sort = sort,
                                           .page_number = page_number,
                                           .page_size = MAIN_PAGE_ROWS,
                                           .row_count = row_count });
    if (row_count > MAX_TABLE_ROWS)
        document_add_text(
            document, BLOCK_NOTE,
            "Only the first %s rows have pages. For the others, reverse the order, add a "
            "filter or run its command.",
            format_count(MAX_TABLE_ROWS).text);
    return true;
}

bool listing_add_table(PageContext *context, const QuerySpec *spec, const char *title,
                       GError **error)
{
    Listing listing = { .context = context,
                        .source = { spec->findings ? "rows" : (spec->steps ? "steps" : "jobs"),
                                    .is_main = true } };
    QuerySpec limited_spec = *spec;
    int page_number;

    if (context->is_response_written)
        return true;
    if (!table_get_page_number(context, &listing.source, &page_number, error))
        return false;
    listing.first_row = (page_number - 1) * MAIN_PAGE_ROWS;
    /* One more row shows whether there are more. */
    limited_spec.top = listing.first_row + MAIN_PAGE_ROWS + 1;

    g_autoptr(Query) query = query_new(&limited_spec, error);
    if (!query || !query_prepare(query, FORMAT_TABLE, false, error))
        return false;
    /* For links, and to tell hours that were not measured from 0. */
    projection_require_column(query->projection, "cluster");
    projection_require_column(query->projection, "cpu_hours");

    g_autoptr(ResultTable) page_rows = listing.page_rows = projection_new_table(query->projection);
    return table_is_csv_requested(context, &listing.source)
               ? write_csv(&listing, query, error)
               : add_page(&listing, query, title, page_number, error);
}

void listing_add_inputs(const PageContext *context, Form *form)
{
    form_add_input(form, (FormInput){ INPUT_TEXT, "format", "Columns", context->spec.columns,
                                      "+account,wait_s", .is_advanced = true });
    form_add_input(form, (FormInput){ INPUT_HIDDEN, "sort", .value = context->spec.sort });
}
