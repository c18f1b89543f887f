/* Draws the title banner, tiles, cards and fields of a PDF. */
#include "reports/render/logo.h"
#include "reports/render/pdf_page.h"

#include <math.h>

static constexpr double TILE_GAP = 8.0;
static constexpr double INSET = 9.0;
static constexpr double BADGE_WIDTH = 26.0;
static constexpr double QUANTITY_WIDTH = 120.0;
static constexpr double FIELD_LABEL_WIDTH = 72.0;
static constexpr double LOGO_MAX_WIDTH = 140.0;
static constexpr double LOGO_MAX_HEIGHT = 38.0;
static constexpr double LOGO_PADDING = 5.0;
#define MEASURING_PAGE (&(PdfPage){}) /* has no cairo context, so nothing is drawn */
#define BODY_FONT ((FontStyle){ 8.5, FONT_REGULAR })

/* Draws `text` at `*y`, and adds its height to `*y`. */
static void append_text(PdfPage *page, const TextLayout *text, double x, double *y, ColorRole color)
{
    pdf_page_draw_text(page, text, (Point){ x, *y }, ANCHOR_START, color);
    *y += text->height;
}

static const TextLayout *shrink_text_to_fit(const char *text, FontStyle style, double width,
                                            double min_size)
{
    while (style.size > min_size && typesetter_layout_text(text, style, 0, 0)->width > width)
        style.size--;
    return typesetter_layout_text(text, style, width, 2);
}

/* Draws the logo with its top right at `corner`, on white so that dark colors are visible. */
static void draw_logo(PdfPage *page, Point corner)
{
    cairo_surface_t *image = logo_decode(page->document->logo);
    const double width = cairo_image_surface_get_width(image),
                 height = cairo_image_surface_get_height(image);
    const double scale = fmin(LOGO_MAX_WIDTH / width, LOGO_MAX_HEIGHT / height);
    const double box_width = width * scale + 2 * LOGO_PADDING;
    const Box box = { corner.x - box_width, corner.y, box_width,
                      height * scale + 2 * LOGO_PADDING };

    pdf_page_fill_box(page, box, COLOR_BACKGROUND);
    cairo_save(page->cairo);
    cairo_translate(page->cairo, box.x + LOGO_PADDING, box.y + LOGO_PADDING);
    cairo_scale(page->cairo, scale, scale);
    cairo_set_source_surface(page->cairo, image, 0, 0);
    cairo_paint(page->cairo);
    cairo_restore(page->cairo);
    cairo_surface_destroy(image);
}

void pdf_banner_draw(PdfPage *page)
{
    const Document *document = page->document;
    const Box body = page->body;
    const double title_width =
        body.width - (document->logo ? LOGO_MAX_WIDTH + 4 * LOGO_PADDING : 0);
    const TextLayout *as_of = typesetter_layout_text(document->as_of, SMALL_FONT, 0, 0);
    const TextLayout *kind = typesetter_layout_text(document->kind, (FontStyle){ 9, FONT_BOLD },
                                                    body.width - as_of->width - INSET, 2);
    const TextLayout *title =
        shrink_text_to_fit(document->title, (FontStyle){ 24, FONT_BOLD }, title_width, 14);
    const TextLayout *subtitle =
        typesetter_layout_text(document->subtitle, (FontStyle){ 11, FONT_REGULAR }, title_width, 3);
    double y = 28;

    pdf_page_fill_box(
        page,
        (Box){ 0, 0, page->paper_width, y + kind->height + title->height + subtitle->height + 16 },
        COLOR_USED);
    pdf_page_draw_text(page, as_of, (Point){ body.x + body.width, y + 1.5 }, ANCHOR_END, COLOR_SMT);
    append_text(page, kind, body.x, &y, COLOR_SMT);
    if (document->logo && page->cairo)
        draw_logo(page, (Point){ body.x + body.width, y + 2 });
    append_text(page, title, body.x, &y, COLOR_BACKGROUND);
    append_text(page, subtitle, body.x, &y, COLOR_BACKGROUND);
    page->y = y + 16 + 18;
}

/* Returns the height of `tile`, and draws it on `page`. */
static double lay_out_tile(PdfPage *page, const Tile *tile, Box box)
{
    const bool is_primary = tile->color != COLOR_NONE;
    const double x = box.x + INSET,
                 width = box.width - (is_primary ? 2 * INSET : INSET - TILE_GAP / 2);
    double y = box.y + (is_primary ? INSET + 1 : 0);

    append_text(page,
                typesetter_layout_text(tile->label,
                                       (FontStyle){ is_primary ? 9 : CHART_FONT_SIZE, FONT_BOLD },
                                       width, 1),
                x, &y, is_primary ? COLOR_TEXT : COLOR_MUTED);

    const FontStyle large = { is_primary ? 20 : 14, FONT_BOLD };
    const TextLayout *unshrunk = typesetter_layout_text("0", large, 0, 0);
    const TextLayout *quantity =
        shrink_text_to_fit(quantity_format(tile->quantity).text, large, width, 9);
    y += unshrunk->baseline - quantity->baseline;
    append_text(page, quantity, x, &y, isfinite(tile->quantity.value) ? COLOR_TEXT : COLOR_MUTED);
    if (tile->detail)
        append_text(page, typesetter_layout_text(tile->detail, SMALL_FONT, width, 3), x, &y,
                    COLOR_MUTED);
    if (tile->change) {
        y += is_primary ? 3 : 0;
        append_text(page, typesetter_layout_text(tile->change, SMALL_FONT, width, 2), x, &y,
                    is_primary ? COLOR_TEXT : COLOR_MUTED);
    }
    return y + (is_primary ? INSET : 0) - box.y;
}

void pdf_tiles_draw(PdfPage *page, const GArray *tiles)
{
    Box box = { .width = (page->body.width + TILE_GAP) / tiles->len - TILE_GAP };

    for (unsigned i = 0; i < tiles->len; i++)
        box.height =
            fmax(box.height, lay_out_tile(MEASURING_PAGE, &g_array_index(tiles, Tile, i), box));
    pdf_page_ensure_space(page, box.height);
    box.y = page->y;
    for (unsigned i = 0; i < tiles->len; i++) {
        const Tile *tile = &g_array_index(tiles, Tile, i);

        box.x = page->body.x + i * (box.width + TILE_GAP);
        if (tile->color == COLOR_NONE) {
            pdf_page_fill_box(page, (Box){ box.x, box.y, 1, box.height }, COLOR_BORDER);
        } else {
            pdf_page_fill_box(page, box, COLOR_PANEL);
            pdf_page_fill_box(page, (Box){ box.x, box.y, box.width, 3 }, tile->color);
        }
        lay_out_tile(page, tile, box);
    }
    page->y += box.height + BLOCK_GAP + (g_array_index(tiles, Tile, 0).color == COLOR_NONE ? 0 : 4);
}

static bool has_quantity(const Card *card)
{
    return card->quantity.unit != UNIT_TEXT;
}

/* Returns the height of `card`, and draws its left column on `page`. */
static double lay_out_card(PdfPage *page, const Card *card, Box box)
{
    const double x = box.x + (card->number ? BADGE_WIDTH : 0);
    const double width = box.x + box.width - x - (has_quantity(card) ? QUANTITY_WIDTH : 0);
    const TextLayout *tag =
        typesetter_layout_text(card->tag ? card->tag : "", SMALL_FONT, width / 4, 1);
    const TextLayout *title = typesetter_layout_text(card->title, (FontStyle){ 10, FONT_BOLD },
                                                     width - tag->width - 8, 3);
    double y = box.y + 7;

    pdf_page_draw_text(page, tag,
                       (Point){ x + title->width + 8, y + title->baseline - tag->baseline },
                       ANCHOR_START, COLOR_MUTED);
    append_text(page, title, x, &y, COLOR_TEXT);
    if (card->text)
        append_text(page, typesetter_layout_text(card->text, BODY_FONT, width, 8), x, &y,
                    COLOR_MUTED);
    if (card->fix) {
        g_autofree char *fix = document_convert_backticks(card->fix);

        y += 2;
        append_text(page, typesetter_layout_text(fix, BODY_FONT, width, 8), x, &y, COLOR_TEXT);
    }
    if (card->code) {
        const TextLayout *code =
            typesetter_layout_text(card->code, (FontStyle){ 7.5, FONT_MONOSPACE }, width - 12, 0);

        pdf_page_fill_box(page, (Box){ x, y + 4, width, code->height + 10 }, COLOR_PANEL);
        y += 9;
        append_text(page, code, x + 6, &y, COLOR_TEXT);
        y += 5;
    }
    return MAX(y - box.y, has_quantity(card) ? (card->status ? 46 : 36) : 0) + 8;
}

double pdf_card_compute_height(const PdfPage *page, const Card *card)
{
    return lay_out_card(MEASURING_PAGE, card, page->body);
}

void pdf_card_draw(PdfPage *page, const Card *card)
{
    const Box box = { page->body.x, page->y, page->body.width, 0 };
    const double right = box.x + box.width;
    g_autofree char *number = g_strdup_printf("%d", card->number);

    pdf_page_draw_rule(page, box.y, 0.5, COLOR_BORDER);
    if (card->number && page->cairo) {
        page->canvas.draw_dot(&page->canvas, (Point){ box.x + 9, box.y + 16 }, 9, COLOR_USED,
                              false);
        pdf_page_draw_text(page, typesetter_layout_text(number, CAPTION_FONT, 0, 0),
                           (Point){ box.x + 9, box.y + 9.6 }, ANCHOR_MIDDLE, COLOR_BACKGROUND);
    }
    page->y += lay_out_card(page, card, box);
    if (!has_quantity(card))
        return;
    pdf_page_draw_text(page,
                       shrink_text_to_fit(quantity_format(card->quantity).text,
                                          (FontStyle){ 14, FONT_BOLD }, QUANTITY_WIDTH - 8, 8),
                       (Point){ right, box.y + 5 }, ANCHOR_END,
                       card->is_alert ? COLOR_ALERT : COLOR_MUTED);
    if (card->quantity_label)
        pdf_page_draw_text(page, typesetter_layout_text(card->quantity_label, SMALL_FONT, 0, 0),
                           (Point){ right, box.y + 24 }, ANCHOR_END, COLOR_MUTED);
    if (card->status)
        pdf_page_draw_text(page, typesetter_layout_text(card->status, SMALL_FONT, 0, 0),
                           (Point){ right, box.y + 34 }, ANCHOR_END, COLOR_MUTED);
}

void pdf_field_draw(PdfPage *page, const DocumentField *field)
{
    const double indent = field->is_heading ? 0 : INSET;
    const TextLayout *label = typesetter_layout_text(
        field->label, (FontStyle){ 8.5, field->is_heading ? FONT_BOLD : FONT_REGULAR },
        FIELD_LABEL_WIDTH - indent, 1);
    const TextLayout *text =
        typesetter_layout_text(field->text, BODY_FONT, page->body.width - FIELD_LABEL_WIDTH, 12);

    page->y += field->is_heading ? 3 : 0;
    pdf_page_ensure_space(page, text->height * (field->is_heading ? 2 : 1));
    pdf_page_draw_text(page, label, (Point){ page->body.x + indent, page->y }, ANCHOR_START,
                       field->is_heading ? COLOR_USED : COLOR_MUTED);
    append_text(page, text, page->body.x + FIELD_LABEL_WIDTH, &page->y, COLOR_TEXT);
}
