#include "server/pages/tables.h"

#include "query/result_selection.h"
#include "query/spec/dimensions.h"
#include "server/api/row_writer.h"

static constexpr int SECONDARY_PAGE_ROWS = 25;
static constexpr int MAX_PDF_ROWS = 10'000;

/* The options of the sections' tables that their columns do not imply. */
typedef struct {
    const char *table_name;
    const char *flag, *sort; /* either may be NULL */
    bool is_ranking;         /* it has only the first rows */
    bool is_listing; /* its key columns are no dimensions, and it has the `by` of the page */
} TableOptions;

static const TableOptions table_options[] = {
    { "gpu_types", .flag = "gpu" },
    { "gpu_architectures", .flag = "gpu" },
    { "gpu_users", "gpu", .sort = "-gpu_hours_wasted,-gpu_hours" },
    { "worst_jobs", "no-gpu", "-cpu_hours_wasted", .is_ranking = true },
    { "worst_gpu_jobs", "gpu", "-gpu_hours_wasted,-gpu_hours", .is_ranking = true },
    { "budgets", .is_listing = true },
    { "lines", .is_listing = true },
    { "listing", .is_listing = true },
    {},
};

/* Returns `prefix`, or `prefix`-ID for a secondary table. The caller frees it. */
static char *format_parameter_name(const char *prefix, const TableSource *source)
{
    return g_strjoin("-", prefix, source->is_main ? NULL : source->id, NULL);
}

const char *table_get_sort(const PageContext *context, const TableSource *source)
{
    g_autofree char *name = format_parameter_name("sort", source);

    return url_get(context->url, name);
}

bool table_get_page_number(const PageContext *context, const TableSource *source, int *page_number,
                           GError **error)
{
    g_autofree char *name = format_parameter_name("page", source);
    const char *text = url_get(context->url, name) ?: "1";
    const int last_page = MAX_TABLE_ROWS / (source->is_main ? MAIN_PAGE_ROWS : SECONDARY_PAGE_ROWS);
    int64_t number;

    if (!parse_number(span_from_string(text), &number) || number < 1 || number > last_page)
        return fail_usage(error, "the parameter %s must be from 1 to %d, not \"%s\"", name,
                          last_page, text);
    *page_number = (int)number;
    return true;
}

bool table_is_csv_requested(const PageContext *context, const TableSource *source)
{
    return context->is_csv_requested && !context->is_response_written &&
           (!context->csv_table_id || g_str_equal(context->csv_table_id, source->id));
}

char *table_join_shown_columns(const DocumentTable *table)
{
    GString *names = g_string_new(NULL);

    for (unsigned i = 0; i < table->shown_columns->len; i++)
        g_string_append_printf(
            names, "%s%s", i ? "," : "",
            result_table_get_column(table->rows, g_array_index(table->shown_columns, int, i))
                ->name);
    return g_string_free(names, false);
}

/* A PDF has no pager, so the caption says which rows it has. */
static void caption_rows(Document *document, DocumentTable *table, const TableControls *controls)
{
    const double skipped_count = (controls->page_number - 1) * controls->page_size;

    if (controls->row_count != table->shown_row_count)
        table->caption = document_format_text(
            document, "%s%s %s to %s of %s", table->title ?: "", table->title ? ": rows" : "Rows",
            format_count(skipped_count + 1).text,
            format_count(skipped_count + table->shown_row_count).text,
            format_count((double)controls->row_count).text);
}

void table_attach_controls(PageContext *context, DocumentTable *table, const TableSource *source,
                           TableControls controls)
{
    g_autofree char *sort_parameter = format_parameter_name("sort", source);
    g_autofree char *page_parameter = format_parameter_name("page", source);
    g_autoptr(Url) csv_url = url_copy(context->url);

    url_set(csv_url, page_parameter, NULL);
    url_append(csv_url, DOWNLOAD_PARAMETER, "csv");
    url_append(csv_url, TABLE_PARAMETER, source->id);

    g_autofree char *csv_text = url_format(csv_url);
    controls.sort_parameter = source->has_fixed_order ? NULL : sort_parameter;
    controls.page_parameter = page_parameter;
    controls.page_count = (int)((MIN(controls.row_count, MAX_TABLE_ROWS) + controls.page_size - 1) /
                                controls.page_size);
    controls.csv_url = csv_text;
    controls.command = source->command;
    if (context->is_pdf_requested)
        caption_rows(context->page->document, table, &controls);
    portal_page_set_table_controls(context->page, table, controls);
}

static void show_rows(DocumentTable *table, ResultTable *rows, int first_row, int max_rows)
{
    ResultTable *shown = result_table_new_view(rows);

    for (int row = first_row; row < MIN(first_row + max_rows, rows->row_count); row++)
        result_table_add_row(shown, result_table_get_row(rows, row));
    if (rows->total)
        result_table_set_total(shown, rows->total);
    result_table_unref(table->rows);
    table->rows = shown;
    table->shown_row_count = shown->row_count;
    table->caption = table->title;
}

static bool write_csv(PageContext *context, const DocumentTable *table, ResultTable *rows,
                      const char *id, GError **error)
{
    g_autofree char *columns = table_join_shown_columns(table);
    g_autoptr(ResultTable) shown = result_table_select(rows, columns, NULL, NULL, error);
    g_auto(RowWriter) writer = { context->request, context->response, .format = FORMAT_CSV };

    page_start_download(context, id, "csv", CONTENT_TYPE_CSV);
    return row_writer_finish(&writer, shown, NULL, error);
}

bool table_add_controls(PageContext *context, DocumentTable *table, const TableSource *source,
                        GError **error)
{
    const char *sort = table_get_sort(context, source);
    g_autoptr(ResultTable) rows = result_table_sort_by_names(table->rows, sort, error);
    TableControls controls = { .sort = sort,
                               .page_size = source->is_main ? MAIN_PAGE_ROWS : SECONDARY_PAGE_ROWS,
                               .row_count = table->rows->row_count };

    if (!rows || !table_get_page_number(context, source, &controls.page_number, error))
        return false;
    if (table_is_csv_requested(context, source))
        return write_csv(context, table, rows, source->id, error);
    if (context->is_pdf_requested && context->definition->prints_all_pages) {
        controls.page_number = 1;
        controls.page_size = MAX_PDF_ROWS;
    }

    const int first_row = (controls.page_number - 1) * controls.page_size;
    if (first_row >= rows->row_count)
        return fail_with(error, ERROR_NOT_FOUND, "table %s has no page %d", source->id,
                         controls.page_number);
    show_rows(table, rows, first_row, controls.page_size);
    table_attach_controls(context, table, source, controls);
    return true;
}

/* Returns the dimensions of the key columns as a comma list. The caller frees it. */
static char *join_dimensions(const ResultTable *rows)
{
    GString *names = g_string_new(NULL);

    for (int i = 0; i < rows->visible_column_count; i++) {
        const OutputColumn *column = result_table_get_column(rows, i);
        const Dimension *dimension = column->is_key ? dimension_find(column->name) : NULL;

        if (dimension)
            g_string_append_printf(names, "%s%s", names->len ? "," : "", dimension->name);
    }
    return g_string_free(names, false);
}

/* The table of the trend has the months before the period too. */
static void select_trend_period(Url *options, const PageContext *context, const ResultTable *months)
{
    g_autofree char *first_day = g_strconcat(*result_table_get_row(months, 0), "-01", NULL);
    Period period = context->spec.period;

    if (time_parse_option("month", first_day, context->session->zone, 0, &period.since, NULL))
        url_set_period(options, period, context->session->zone);
}

static char *format_section_command(const PageContext *context, const DocumentTable *table,
                                    const TableSource *source, const char *subcommand)
{
    g_autoptr(Url) options = url_copy(context->selection);
    g_autofree char *dimensions = join_dimensions(table->rows);
    g_autofree char *columns = table_join_shown_columns(table);
    g_autofree char *row_count = g_strdup_printf("%d", table->rows->row_count);
    const TableOptions *extra = table_options;

    /* No summary has the columns of this table. */
    if (g_str_equal(source->id, "service_months")) {
        url_set(options, "sections", "trend");
        url_set(options, "as", "csv");
        url_set(options, "out", ".");
        return url_format_command(options, "report");
    }
    while (extra->table_name && !g_str_equal(extra->table_name, source->id))
        extra++;
    if (g_str_equal(source->id, "months"))
        select_trend_period(options, context, table->rows);
    if (extra->flag)
        url_set(options, extra->flag, "true");
    url_set(options, "by", extra->is_listing ? context->spec.by : dimensions);
    url_set(options, "format", columns);
    url_set(options, "sort", table_get_sort(context, source) ?: extra->sort);
    if (extra->is_ranking) {
        url_set(options, "sort", extra->sort);
        url_set(options, "top", row_count);
    }
    return url_format_command(options, subcommand);
}

bool tables_has_shown_table(const Document *document)
{
    for (const DocumentBlock *block = document_get_blocks(document); block->kind; block++)
        if (block->kind == BLOCK_TABLE && !block_is_hidden_table(block))
            return true;
    return false;
}

bool tables_add_section_controls(PageContext *context, const char *subcommand, GError **error)
{
    GArray *blocks = context->page->document->blocks;

    for (unsigned i = 0, table_count = 0; i < blocks->len; i++) {
        DocumentBlock *block = &g_array_index(blocks, DocumentBlock, i);

        if (block->kind != BLOCK_TABLE || block_is_hidden_table(block))
            continue;

        g_autofree char *ordinal = g_strdup_printf("%u", ++table_count);
        TableSource source = { .id = block->table.name ?: ordinal };
        g_autofree char *command =
            format_section_command(context, &block->table, &source, subcommand);
        source.command = command;
        if (!table_add_controls(context, &block->table, &source, error))
            return false;
    }
    return true;
}
