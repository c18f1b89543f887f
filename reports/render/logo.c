#include "reports/render/logo.h"

#include "base/text.h"

#include <errno.h>
#include <stdio.h>

/* Every PDF and HTML file embeds the image. */
static constexpr size_t MAX_FILE_BYTES = 1 << 20;
static constexpr uint32_t MAX_SIDE_PIXELS = 4096;

/* The signature, and the start of the first chunk. The width and height follow. */
static const char png_prefix[] = "\x89PNG\r\n\x1a\n\0\0\0\rIHDR";
static constexpr size_t PNG_PREFIX_BYTES = sizeof png_prefix - 1;

static cairo_status_t consume_bytes(void *context, unsigned char *data, unsigned length)
{
    Span *rest = context;

    if (length > rest->length)
        return CAIRO_STATUS_READ_ERROR;
    memcpy(data, rest->data, length);
    *rest = span_drop_bytes(*rest, length);
    return CAIRO_STATUS_SUCCESS;
}

cairo_surface_t *logo_decode(GBytes *png)
{
    Span rest = { g_bytes_get_data(png, NULL), g_bytes_get_size(png) };

    return cairo_image_surface_create_from_png_stream(consume_bytes, &rest);
}

/* Returns the reason why `png` cannot be a logo, or NULL. */
static const char *find_defect(GBytes *png)
{
    size_t size;
    const char *data = g_bytes_get_data(png, &size);
    uint32_t sides[2];

    if (size < PNG_PREFIX_BYTES + sizeof sides || memcmp(data, png_prefix, PNG_PREFIX_BYTES) != 0)
        return "is not a PNG image";
    memcpy(sides, data + PNG_PREFIX_BYTES, sizeof sides);
    if (size > MAX_FILE_BYTES || GUINT32_FROM_BE(sides[0]) > MAX_SIDE_PIXELS ||
        GUINT32_FROM_BE(sides[1]) > MAX_SIDE_PIXELS)
        return "exceeds 1 MiB or 4096 pixels on a side";

    cairo_surface_t *image = logo_decode(png);
    const bool is_valid = cairo_surface_status(image) == CAIRO_STATUS_SUCCESS;
    cairo_surface_destroy(image);
    return is_valid ? NULL : "is a damaged PNG image";
}

GBytes *logo_read(const char *path, GError **error)
{
    FILE *file = fopen(path, "re");

    if (!file)
        return fail_null(error, ERROR_INVALID_ARGUMENT, "cannot read the logo %s: %s", path,
                         g_strerror(errno));

    char *data = g_malloc(MAX_FILE_BYTES + 1);
    g_autoptr(GBytes) png = g_bytes_new_take(data, fread(data, 1, MAX_FILE_BYTES + 1, file));
    fclose(file);

    const char *defect = find_defect(png);
    return defect ? fail_null(error, ERROR_INVALID_ARGUMENT, "the logo %s %s", path, defect)
                  : g_steal_pointer(&png);
}
