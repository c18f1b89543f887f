/* The site's logo: a PNG image that PDF and HTML show in their title banner. */
#pragma once

#include "base/error.h"

#include <cairo.h>

/* Returns the contents of the file `path`. Fails with ERROR_INVALID_ARGUMENT if it is unreadable,
 * too large or not a PNG image. */
[[nodiscard]] GBytes *logo_read(const char *path, GError **error);

/* Returns a surface that the caller destroys. Its status is an error if `png` is invalid. */
cairo_surface_t *logo_decode(GBytes *png);
