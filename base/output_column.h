/* Describes an output column, and formats its values for display. */
#pragma once

#include "base/units.h"

typedef enum {
    UNIT_TEXT,
    UNIT_ID, /* an integer identifier */
    UNIT_COUNT,
    UNIT_AMOUNT, /* hours, kWh */
    UNIT_MONEY,  /* an exact decimal, which a table rounds to two decimals */
    UNIT_PRICE,  /* an exact decimal, which is never rounded */
    UNIT_BYTES,
    UNIT_SECONDS,
    UNIT_RATIO,
    UNIT_EFFICIENCY, /* a ratio that is better when high */
    UNIT_TIME,
    UNIT_FLAG,
    UNIT_LIST, /* a text array */
} ColumnUnit;

/* Returns whether values of `unit` are left-aligned in a table. */
bool unit_is_text(ColumnUnit unit);

constexpr double POOR_EFFICIENCY = 0.25;
constexpr double GOOD_EFFICIENCY = 0.75;

typedef struct {
    const char *name;    /* the column name in CSV and JSON */
    const char *heading; /* the table heading; may contain one newline */
    ColumnUnit unit;
    size_t max_width; /* a table truncates longer text; 0 for no limit */
    /* The column is the lower bound of the next column. If they differ, a table shows both in one
     * cell: 5-100%. */
    bool is_floor_of_next;
    bool is_key; /* a grouping column, which is empty in a total row */
} OutputColumn;

/* Formats `number` for a table. `unit` must be numeric, and not UNIT_ID. */
FormatBuffer unit_format_number(ColumnUnit unit, double number);

/* Returns `value`, in PostgreSQL's text format or NULL, as a table cell. The caller frees it. */
char *unit_format_value(ColumnUnit unit, const char *value);
/* Like unit_format_value(), but returns a range such as 5-100% if `floor` is not NULL and formats
 * differently from `value`. */
char *unit_format_range(ColumnUnit unit, const char *floor, const char *value);
