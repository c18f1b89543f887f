#include "reports/render/html_blocks.h"

#include "reports/render/html_chart.h"
#include "reports/render/html_table.h"

#include <math.h>

static void append_tile(const HtmlWriter *writer, const Tile *tile)
{
    GString *html = writer->html;

    if (tile->color == COLOR_NONE)
        g_string_append(html, "<div class=\"minor\">\n");
    else
        html_append(html, "<div class=\"major color-%s\">\n", html_get_color_name(tile->color));
    g_string_append(html, "<div class=\"label\">");
    html_append_linked_text(writer, &tile->link, tile->label);
    g_string_append(html, "</div>\n");
    html_append_element(html, "div", isfinite(tile->quantity.value) ? "figure" : "figure unknown",
                        quantity_format(tile->quantity).text);
    html_append_element(html, "div", "detail", tile->detail);
    html_append_element(html, "div", "change", tile->change);
    g_string_append(html, "</div>\n");
}

static void append_tiles(const HtmlWriter *writer, const GArray *tiles)
{
    g_string_append(writer->html, "<div class=\"tiles\">\n");
    for (unsigned i = 0; i < tiles->len; i++)
        append_tile(writer, &g_array_index(tiles, Tile, i));
    g_string_append(writer->html, "</div>\n");
}

static void append_card(const HtmlWriter *writer, const Card *card)
{
    g_autofree char *fix = document_convert_backticks(card->fix);
    GString *html = writer->html;

    g_string_append(html, "<article>\n");
    if (card->number)
        html_append(html, "<div class=\"badge\">%d</div>\n", card->number);
    g_string_append(html, "<div class=\"body\">\n<h4>");
    html_append_linked_text(writer, &card->link, card->title);
    html_append(html, " <span>%s</span></h4>\n", card->tag ? card->tag : "");
    html_append_element(html, "p", "detail", card->text);
    html_append_element(html, "p", "fix", fix);
    html_append_element(html, "pre", "code", card->code);
    g_string_append(html, "</div>\n");
    if (card->quantity.unit != UNIT_TEXT)
        html_append(html, "<div class=\"quantity\"><b class=\"%s\">%s</b> %s%s%s</div>\n",
                    card->is_alert ? "poor" : "", quantity_format(card->quantity).text,
                    card->quantity_label ? card->quantity_label : "", card->status ? ", " : "",
                    card->status ? card->status : "");
    g_string_append(html, "</article>\n");
}

static void append_field(const HtmlWriter *writer, const DocumentBlock *block)
{
    html_append(writer->html, "<dl class=\"%s\"><dt>%s</dt><dd>",
                block->field.is_heading ? "heading" : "item", block->field.label);
    html_append_linked_text(writer, &block->link, block->field.text);
    g_string_append(writer->html, "</dd></dl>\n");
}

/* `block` is a heading, lead, paragraph or note. */
static void append_text(const HtmlWriter *writer, const DocumentBlock *block)
{
    static const char *const start_tags[] = { [BLOCK_HEADING] = "<h3>",
                                              [BLOCK_LEAD] = "<p class=\"lead\">",
                                              [BLOCK_PARAGRAPH] = "<p>",
                                              [BLOCK_NOTE] = "<p class=\"note\">" };
    g_autofree char *note =
        block->kind == BLOCK_NOTE ? document_convert_backticks(block->text) : NULL;

    g_string_append(writer->html, start_tags[block->kind]);
    html_append_linked_text(writer, &block->link, note ? note : block->text);
    g_string_append(writer->html, block->kind == BLOCK_HEADING ? "</h3>\n" : "</p>\n");
}

static void append_block(const HtmlWriter *writer, const DocumentBlock *block, int index)
{
    switch (block->kind) {
    case BLOCK_SECTION:
        html_append(writer->html, "<h2 id=\"s%d\">%s</h2>\n", index, block->text);
        break;
    case BLOCK_HEADING:
    case BLOCK_LEAD:
    case BLOCK_PARAGRAPH:
    case BLOCK_NOTE:
        append_text(writer, block);
        break;
    case BLOCK_CODE:
        html_append_element(writer->html, "pre", "code", block->text);
        break;
    case BLOCK_FIELD:
        append_field(writer, block);
        break;
    case BLOCK_TILES:
        append_tiles(writer, block->tiles);
        break;
    case BLOCK_CARD:
        append_card(writer, &block->card);
        break;
    case BLOCK_CHART:
        if (writer->append_chart)
            writer->append_chart(writer, block->chart, index);
        else
            html_append_chart(writer, block->chart, index, NULL);
        break;
    case BLOCK_TABLE:
        if (writer->append_table)
            writer->append_table(writer, &block->table, index);
        else
            html_append_table(writer, &block->table, NULL);
        break;
    case BLOCK_SPACER:
        g_string_append(writer->html, "<div class=\"spacer\"></div>\n");
        break;
    case BLOCK_PAGE_BREAK:
        g_string_append(writer->html, "<hr>\n");
        break;
    case BLOCK_END:
        break;
    }
}

void html_append_blocks(const HtmlWriter *writer, const Document *document)
{
    for (const DocumentBlock *block = document_get_blocks(document); block->kind; block++)
        if (!block_is_hidden_table(block))
            append_block(writer, block, (int)(block - document_get_blocks(document)));
}

void html_append_section_links(GString *html, const Document *document)
{
    g_string_append(html, "<nav class=\"sections\" aria-label=\"Contents\">");
    for (const DocumentBlock *block = document_get_blocks(document); block->kind; block++)
        if (block->kind == BLOCK_SECTION)
            html_append(html, "<a href=\"#s%td\">%s</a> ", block - document_get_blocks(document),
                        block->text);
    g_string_append(html, "</nav>\n");
}
