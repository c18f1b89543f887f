/* Parses decimal numbers in the formats of spreadsheets and locales, without rounding. */
#pragma once

#include "base/units.h"

/* The values are bit flags. */
typedef enum {
    DECIMAL_SEPARATOR_UNKNOWN = 0,
    DECIMAL_SEPARATOR_POINT = 1,
    DECIMAL_SEPARATOR_COMMA = 2,
} DecimalSeparator;

/* Writes `text`, such as `1.234,50 €` or `5E-05`, to `decimal` as `1234.5` or `0.00005`: with an
 * optional minus sign and without redundant zeros, so that equal numbers have equal text. Returns
 * false if `text` is invalid with `separator`, or has over 18 digits on either side of it. */
bool decimal_normalize(const char *text, DecimalSeparator separator, FormatBuffer *decimal);

/* Returns the flags of the separators with which `text` is valid: both for `1,500` and `12`. */
unsigned decimal_find_valid_separators(const char *text);
