/* Renders a Document as PDF in two passes: the first counts the pages, and the second draws. */
#include "reports/render/pdf_page.h"
#include "reports/render/renderers.h"

#include <cairo-pdf.h>
#include <math.h>

static constexpr double CHART_GAP = 16.0;
static constexpr double CAPTION_HEIGHT = 17.0;
static constexpr double SECTION_GAP = 12.0;

/* clang-format off */
static const struct {
    FontStyle style;
    ColorRole color;
    double margin_top, margin_bottom;
} text_styles[] = {
    [BLOCK_SECTION] = { { 14, FONT_BOLD }, COLOR_USED, SECTION_GAP, 6 },
    [BLOCK_HEADING] = { { 11, FONT_BOLD }, COLOR_USED, 4, 6 },
    [BLOCK_LEAD] = { { 11, FONT_REGULAR }, COLOR_TEXT, 0, 14 },
    [BLOCK_PARAGRAPH] = { { 8.5, FONT_REGULAR }, COLOR_TEXT, 0, 9 },
    [BLOCK_NOTE] = { { CHART_FONT_SIZE, FONT_REGULAR }, COLOR_MUTED, -4, 9 },
    [BLOCK_CODE] = { { 7.5, FONT_MONOSPACE }, COLOR_TEXT, 2, 9 },
};
/* clang-format on */

static const TextLayout *lay_out_text_block(const PdfPage *page, const DocumentBlock *block)
{
    g_autofree char *note =
        block->kind == BLOCK_NOTE ? document_convert_backticks(block->text) : NULL;

    return typesetter_layout_text(note ? note : block->text, text_styles[block->kind].style,
                                  page->body.width, 24);
}

static int count_adjacent_charts(const DocumentBlock *first)
{
    int count = 1;

    while (count < first->chart->charts_per_row && first[count].kind == BLOCK_CHART &&
           first[count].chart->charts_per_row == first->chart->charts_per_row)
        count++;
    return count;
}

static double compute_chart_width(const PdfPage *page, const DocumentBlock *first)
{
    return (page->body.width + CHART_GAP) / count_adjacent_charts(first) - CHART_GAP;
}

static double compute_chart_row_height(PdfPage *page, const DocumentBlock *first)
{
    const double width = compute_chart_width(page, first);
    double height = 0;

    for (int i = 0; i < count_adjacent_charts(first); i++)
        height = fmax(height, chart_compute_height(first[i].chart, &page->canvas, width));
    return CAPTION_HEIGHT + height;
}

static void draw_chart_row(PdfPage *page, const DocumentBlock *first)
{
    const double width = compute_chart_width(page, first);

    for (int i = 0; i < count_adjacent_charts(first) && page->cairo; i++) {
        const Chart *chart = first[i].chart;
        const Point corner = { page->body.x + i * (width + CHART_GAP), page->y };
        const TextLayout *unit = typesetter_layout_text(chart->unit_label, SMALL_FONT, 0, 0);
        const TextLayout *title =
            typesetter_layout_text(chart->title, CAPTION_FONT, width - unit->width - 6, 1);

        pdf_page_draw_text(page, title, corner, ANCHOR_START, COLOR_TEXT);
        pdf_page_draw_text(
            page, unit,
            (Point){ corner.x + title->width + 6, corner.y + title->baseline - unit->baseline },
            ANCHOR_START, COLOR_MUTED);
        chart_draw(chart, &page->canvas, (Point){ corner.x, corner.y + CAPTION_HEIGHT }, width);
    }
    page->y += compute_chart_row_height(page, first) + BLOCK_GAP;
}

static double compute_next_note_height(const PdfPage *page, const DocumentBlock *block)
{
    return block[1].kind == BLOCK_NOTE ? BLOCK_GAP + lay_out_text_block(page, block + 1)->height
                                       : 0;
}

/* Returns the free height that `block` needs to start on the current page. A heading is kept with
 * its introduction and the start of the next block. */
static double compute_required_height(PdfPage *page, const DocumentBlock *block,
                                      bool follows_heading)
{
    if (block_is_hidden_table(block))
        return follows_heading ? compute_required_height(page, block + 1, true) : 0;
    if (block->kind == BLOCK_TABLE)
        return pdf_table_get_min_height(&block->table) + compute_next_note_height(page, block);
    if (block->kind == BLOCK_CHART)
        return compute_chart_row_height(page, block);
    if (block->kind == BLOCK_CARD)
        return pdf_card_compute_height(page, &block->card);
    if (block->kind == BLOCK_FIELD && block[1].kind == BLOCK_CHART)
        return 2 * BLOCK_GAP + compute_chart_row_height(page, block + 1);
    if (block->kind == BLOCK_FIELD || block->kind == BLOCK_CODE)
        return follows_heading ? 3 * BLOCK_GAP : 0;
    if (block->kind < BLOCK_SECTION || block->kind > BLOCK_CODE)
        return 0;

    const bool is_heading = block->kind == BLOCK_SECTION || block->kind == BLOCK_HEADING;
    const double own_height =
        text_styles[block->kind].margin_top + lay_out_text_block(page, block)->height;
    if ((!is_heading && !follows_heading) || block[1].kind == BLOCK_SECTION)
        return own_height;
    return own_height + text_styles[block->kind].margin_bottom +
           compute_required_height(page, block + 1, is_heading);
}

static void add_bookmark(const PdfPage *page, const char *name)
{
    g_autofree char *destination =
        g_strdup_printf("page=%d pos=[0 %d]", page->number, (int)page->y - 12);

    if (page->cairo)
        cairo_pdf_surface_add_outline(cairo_get_target(page->cairo), CAIRO_PDF_OUTLINE_ROOT, name,
                                      destination, 0);
}

static void draw_text_block(PdfPage *page, const DocumentBlock *block)
{
    const TextLayout *text = lay_out_text_block(page, block);

    if (page->y > page->body.y)
        page->y += text_styles[block->kind].margin_top;
    if (block->kind == BLOCK_SECTION)
        add_bookmark(page, block->text);
    pdf_page_draw_text(page, text, (Point){ page->body.x, page->y }, ANCHOR_START,
                       text_styles[block->kind].color);
    page->y += text->height + text_styles[block->kind].margin_bottom;
}

/* Draws one line at a time, so that code of any length continues on the next page. A line that is
 * too long wraps after a comma or space, if it has one. */
static void draw_code_block(PdfPage *page, const char *code)
{
    const FontStyle font = text_styles[BLOCK_CODE].style;
    const TextLayout *character = typesetter_layout_text("0", font, 0, 0);
    const double line_height = character->height;
    const long max_length = (long)(page->body.width / character->width);

    page->y += page->y > page->body.y ? text_styles[BLOCK_CODE].margin_top : 0;
    while (*code) {
        const char *end = code, *wrap_end = NULL;

        for (long length = 0; *end && *end != '\n' && length < max_length; length++) {
            wrap_end = *end == ',' || *end == ' ' ? end + 1 : wrap_end;
            end = g_utf8_next_char(end);
        }
        if (*end && *end != '\n' && wrap_end)
            end = wrap_end;

        g_autofree char *line = g_strndup(code, (size_t)(end - code));
        pdf_page_ensure_space(page, line_height);
        pdf_page_draw_text(page, typesetter_layout_text(line, font, 0, 0),
                           (Point){ page->body.x, page->y }, ANCHOR_START,
                           text_styles[BLOCK_CODE].color);
        page->y += line_height;
        code = end + (*end == '\n');
    }
    page->y += text_styles[BLOCK_CODE].margin_bottom;
}

/* Returns the number of pages. */
static int lay_out_document(PdfPage page)
{
    add_bookmark(&page, "Summary");
    pdf_banner_draw(&page);
    for (const DocumentBlock *block = document_get_blocks(page.document); block->kind; block++) {
        if (block_is_hidden_table(block))
            continue;
        /* After a first page that overflowed, a break would leave the second nearly empty. */
        pdf_page_ensure_space(&page, block->kind == BLOCK_PAGE_BREAK && page.number == 1
                                         ? INFINITY
                                         : compute_required_height(&page, block, false));
        if (block->kind == BLOCK_CHART) {
            draw_chart_row(&page, block);
            block += count_adjacent_charts(block) - 1;
        } else if (block->kind == BLOCK_TABLE) {
            pdf_table_draw(&page, &block->table, compute_next_note_height(&page, block));
        } else if (block->kind == BLOCK_TILES) {
            pdf_tiles_draw(&page, block->tiles);
        } else if (block->kind == BLOCK_CARD) {
            pdf_card_draw(&page, &block->card);
            page.y += block[1].kind == BLOCK_CARD ? 0 : 8;
        } else if (block->kind == BLOCK_FIELD) {
            pdf_field_draw(&page, &block->field);
        } else if (block->kind == BLOCK_CODE) {
            draw_code_block(&page, block->text);
        } else if (block->kind == BLOCK_SPACER) {
            page.y += page.y > page.body.y ? BLOCK_GAP : 0;
        } else if (block->kind != BLOCK_PAGE_BREAK) {
            draw_text_block(&page, block);
        }
    }
    pdf_page_finish(&page);
    return page.number - 1;
}

static cairo_status_t append_bytes(void *bytes, const unsigned char *data, unsigned length)
{
    g_byte_array_append(bytes, data, length);
    return CAIRO_STATUS_SUCCESS;
}

GBytes *render_pdf(const Document *document, PaperSize paper, GError **error)
{
    const double width = paper == PAPER_A4 ? 595.276 : 612,
                 height = paper == PAPER_A4 ? 841.89 : 792;
    const int count = lay_out_document(pdf_page_create(document, NULL, width, height, 0));
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    g_autofree char *title =
        g_strdup_printf("%s: %s, %s", document->kind, document->title, document->subtitle);
    cairo_surface_t *surface =
        cairo_pdf_surface_create_for_stream(append_bytes, bytes, width, height);
    cairo_t *cairo = cairo_create(surface);

    cairo_pdf_surface_set_metadata(surface, CAIRO_PDF_METADATA_TITLE, title);
    cairo_pdf_surface_set_metadata(surface, CAIRO_PDF_METADATA_CREATOR, "sreport-eff " VERSION);
    lay_out_document(pdf_page_create(document, cairo, width, height, count));
    cairo_surface_finish(surface);

    const cairo_status_t status =
        cairo_status(cairo) ? cairo_status(cairo) : cairo_surface_status(surface);
    cairo_destroy(cairo);
    cairo_surface_destroy(surface);
    typesetter_trim_cache();
    if (status == CAIRO_STATUS_SUCCESS)
        return g_byte_array_free_to_bytes(g_steal_pointer(&bytes));
    return fail_null(error, ERROR_FAILED, "cannot render the PDF: %s",
                     cairo_status_to_string(status));
}
