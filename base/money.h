/* Formats amounts of money from their decimal text, so that no digit passes through a double. */
#pragma once

#include "base/units.h"

/* `decimal` is a number in PostgreSQL's text format. Text that is not of the form -?\d+(\.\d+)? or
 * that has more than 30 characters is returned unchanged, truncated to fit the buffer. */

/* Rounds `decimal` half away from zero to two decimals: 1,234.50 */
FormatBuffer format_money(const char *decimal);

/* Keeps every significant decimal of `decimal`, and at least two: 0.0185, 1.50 */
FormatBuffer format_price(const char *decimal);
