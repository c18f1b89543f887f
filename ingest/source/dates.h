/* Parses dates and times in the formats of spreadsheets and locales. */
#pragma once

#include "base/error.h"
#include "base/units.h"

/* The field order of a date such as `02/03/2026`. The values are bit flags. */
typedef enum {
    DATE_ORDER_UNKNOWN = 0,
    DATE_DAY_FIRST = 1,
    DATE_MONTH_FIRST = 2,
    DATE_EITHER = 4,
} DateOrder;

/* Indexed by DateOrder: NULL, "dmy" and "mdy". */
extern const char *const date_order_names[3];

/* Returns DATE_ORDER_UNKNOWN if `name` is NULL or not in `date_order_names`. */
DateOrder date_order_parse(const char *name);
/* Validates `name`, the value of --date-order, which may be NULL. */
[[nodiscard]] bool date_order_check(const char *name, GError **error);

typedef struct {
    DateOrder order;
    bool is_time_optional; /* a date may lack its time of day, or the seconds */
    unsigned seen_orders;  /* the DateOrder flags of the dates parsed so far */
    const char *reason;    /* why the last date was invalid; may be NULL */
} DateParser;

/* Writes `text` to `iso` as `2026-03-02T10:00:00`, with any UTC offset. False if it is invalid. */
bool date_normalize(DateParser *parser, Span text, FormatBuffer *iso);

/* Parses a duration that is formatted as a time of day: `1:02:03`, `1.02.03` or `01:02:03 AM`.
 * Drops fractional seconds. */
bool parse_clock_seconds(Span text, int64_t *seconds);
