#include "reports/document/document.h"

static void clear_block(void *pointer)
{
    DocumentBlock *block = pointer;

    if (block->kind == BLOCK_TILES) {
        g_array_unref(block->tiles);
    } else if (block->kind == BLOCK_CHART) {
        chart_free(block->chart);
    } else if (block->kind == BLOCK_TABLE) {
        result_table_unref(block->table.rows);
        g_clear_pointer(&block->table.previous, result_table_unref);
        g_array_unref(block->table.shown_columns);
    }
}

Document *document_new(void)
{
    Document *document = g_new0(Document, 1);

    document->blocks = g_array_new(true, false, sizeof(DocumentBlock));
    g_array_set_clear_func(document->blocks, clear_block);
    document->warnings = g_ptr_array_new_with_free_func(g_free);
    document->texts = g_string_chunk_new(4096);
    return document;
}

void document_free(Document *document)
{
    g_array_unref(document->blocks);
    g_ptr_array_unref(document->warnings);
    g_string_chunk_free(document->texts);
    g_free(document);
}

static const char *copy_text(Document *document, const char *text)
{
    g_autofree char *sanitized = text ? text_escape_for_terminal(text) : NULL;

    return sanitized ? g_string_chunk_insert(document->texts, sanitized) : NULL;
}

/* Like copy_text(), but keeps line breaks. Drops empty lines. */
static const char *copy_lines(Document *document, const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    g_autoptr(GString) sanitized = g_string_new(NULL);

    for (char **line = lines; *line; line++)
        if (**line)
            g_string_append_printf(sanitized, "%s%s", sanitized->len ? "\n" : "",
                                   copy_text(document, *line));
    return g_string_chunk_insert(document->texts, sanitized->str);
}

const char *document_format_text(Document *document, const char *format, ...)
{
    DECLARE_FORMATTED(text, format);

    return copy_text(document, text);
}

static DocumentBlock *get_last_block(Document *document)
{
    return &g_array_index(document->blocks, DocumentBlock, document->blocks->len - 1);
}

static void append_block(Document *document, DocumentBlock block)
{
    g_array_append_val(document->blocks, block);
}

void document_add_text(Document *document, BlockKind kind, const char *format, ...)
{
    DECLARE_FORMATTED(text, format);

    append_block(document,
                 (DocumentBlock){
                     kind, .text = (kind == BLOCK_CODE ? copy_lines : copy_text)(document, text) });
}

void document_add_field(Document *document, bool is_heading, const char *label, const char *format,
                        ...)
{
    DECLARE_FORMATTED(text, format);

    append_block(document, (DocumentBlock){ BLOCK_FIELD,
                                            .field = { copy_text(document, label),
                                                       copy_text(document, text), is_heading } });
}

void warnings_merge(GPtrArray *warnings, const ResultTable *table)
{
    for (unsigned i = 0; i < table->warnings->len; i++)
        if (!g_ptr_array_find_with_equal_func(warnings, table->warnings->pdata[i], g_str_equal,
                                              NULL))
            g_ptr_array_add(warnings, g_strdup(table->warnings->pdata[i]));
}

void document_add_break(Document *document, BlockKind kind)
{
    append_block(document, (DocumentBlock){ .kind = kind });
}

void document_add_tile(Document *document, Tile tile)
{
    const DocumentBlock *last = document->blocks->len ? get_last_block(document) : NULL;

    tile.label = copy_text(document, tile.label);
    tile.detail = copy_text(document, tile.detail);
    tile.change = copy_text(document, tile.change);
    tile.link = link_copy(tile.link, document->texts);
    if (!last || last->kind != BLOCK_TILES ||
        (g_array_index(last->tiles, Tile, 0).color == COLOR_NONE) != (tile.color == COLOR_NONE))
        append_block(document, (DocumentBlock){ BLOCK_TILES,
                                                .tiles = g_array_new(false, false, sizeof(Tile)) });
    g_array_append_val(get_last_block(document)->tiles, tile);
}

void document_add_card(Document *document, Card card)
{
    const char **texts[] = { &card.kind,   &card.title, &card.tag,        &card.quantity_label,
                             &card.status, &card.text,  &card.text_label, &card.fix };

    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        *texts[i] = copy_text(document, *texts[i]);
    card.code = card.code ? copy_lines(document, card.code) : NULL;
    card.link = link_copy(card.link, document->texts);
    append_block(document, (DocumentBlock){ BLOCK_CARD, .card = card });
}

bool document_add_chart(Document *document, Chart *chart)
{
    for (const ChartSeries *series = chart->series; series->name; series++) {
        if (series_has_positive_value(chart, series)) {
            append_block(document, (DocumentBlock){ BLOCK_CHART, .chart = chart });
            return true;
        }
    }
    chart_free(chart);
    return false;
}

void document_mark_illustration(Document *document)
{
    get_last_block(document)->is_illustration = true;
}

void document_link_last_block(Document *document, DocumentLink link)
{
    get_last_block(document)->link = link_copy(link, document->texts);
}

static GArray *find_columns(const ResultTable *rows, const char *list)
{
    GArray *indexes = g_array_new(false, false, sizeof(int));

    if (!list || !rows->row_count)
        return indexes;
    if (g_str_equal(list, ALL_COLUMNS)) {
        for (int index = 0; index < rows->visible_column_count; index++)
            if (!result_table_get_column(rows, index)->is_floor_of_next)
                g_array_append_val(indexes, index);
        return indexes;
    }

    g_auto(GStrv) names = text_split_list(list);
    for (char **name = names; *name; name++) {
        const int index = result_table_find_column(rows, *name);

        if (index < 0)
            g_error("column %s was not fetched", *name);
        g_array_append_val(indexes, index);
    }
    return indexes;
}

DocumentTable *document_add_table(Document *document, const char *name, const char *title,
                                  ResultTable *rows, const char *shown_columns, int max_rows)
{
    DocumentTable table = {
        .name = name,
        .title = copy_text(document, title),
        .rows = result_table_ref(rows),
        .shown_columns = find_columns(rows, shown_columns),
        .shown_row_count = max_rows ? MIN(max_rows, rows->row_count) : rows->row_count,
        .total_label = rows->total ? "Total" : NULL,
    };

    table.caption = table.shown_row_count == rows->row_count
                        ? table.title
                        : document_format_text(document, "%s%s first %s of %s", title ? title : "",
                                               title ? ": the" : "The",
                                               format_count(table.shown_row_count).text,
                                               format_count(rows->row_count).text);
    warnings_merge(document->warnings, rows);
    append_block(document, (DocumentBlock){ BLOCK_TABLE, .table = table });
    return &get_last_block(document)->table;
}

char *document_table_format_cell(const DocumentTable *table, int row, unsigned position)
{
    const int index = g_array_index(table->shown_columns, int, position);

    if (row == RESULT_TOTAL_ROW && result_table_get_column(table->rows, index)->is_key)
        return g_strdup(position == 0 ? table->total_label : "");
    return cell_format_text(table->rows, row, index);
}

const DocumentBlock *document_get_blocks(const Document *document)
{
    return &g_array_index(document->blocks, DocumentBlock, 0);
}

bool block_is_data_table(const DocumentBlock *block)
{
    return block->kind == BLOCK_TABLE && block->table.name;
}

bool block_is_hidden_table(const DocumentBlock *block)
{
    return block->kind == BLOCK_TABLE && !block->table.shown_columns->len;
}

char *document_convert_backticks(const char *text)
{
    if (!text)
        return NULL;

    GString *converted = g_string_new(text);
    while (g_string_replace(converted, "`", "“", 1))
        g_string_replace(converted, "`", "”", 1);
    return g_string_free(converted, false);
}
