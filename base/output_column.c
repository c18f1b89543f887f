#include "base/output_column.h"

#include "base/money.h"

#include <stdlib.h>

bool unit_is_text(ColumnUnit unit)
{
    return unit == UNIT_TEXT || unit == UNIT_TIME || unit == UNIT_FLAG || unit == UNIT_LIST;
}

FormatBuffer unit_format_number(ColumnUnit unit, double number)
{
    static FormatBuffer (*const formats[])(double) = {
        [UNIT_COUNT] = format_count,   [UNIT_AMOUNT] = format_amount,
        [UNIT_BYTES] = format_bytes,   [UNIT_SECONDS] = format_duration,
        [UNIT_RATIO] = format_percent, [UNIT_EFFICIENCY] = format_percent,
    };
    char decimal[G_ASCII_DTOSTR_BUF_SIZE];

    /* An exact decimal is a double only on a chart's axis or a tile. */
    if (unit == UNIT_MONEY || unit == UNIT_PRICE)
        return (unit == UNIT_MONEY ? format_money : format_price)(
            g_ascii_formatd(decimal, sizeof decimal, "%.6f", number));
    return formats[unit](number);
}

char *unit_format_value(ColumnUnit unit, const char *value)
{
    int64_t integer;

    if (!value)
        return g_strdup("-");
    if (unit == UNIT_TIME)
        return g_strndup(value, strlen("2026-03-02 10:00:00"));
    if (unit == UNIT_FLAG)
        return g_strdup(*value == 't' ? "yes" : "no");
    /* Braces and commas are dropped only if no element is quoted or has special characters. */
    if (unit == UNIT_LIST &&
        !value[strspn(value, "{},_.-" G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS)])
        return g_strdelimit(g_strndup(value + 1, strlen(value) - 2), ",", ' ');
    if (unit == UNIT_ID || unit_is_text(unit))
        return text_escape_for_terminal(value);
    if (unit == UNIT_MONEY || unit == UNIT_PRICE)
        return g_strdup((unit == UNIT_MONEY ? format_money : format_price)(value).text);

    const bool is_integer = parse_number(span_from_string(value), &integer);
    return g_strdup(
        unit_format_number(unit, is_integer ? (double)integer : g_ascii_strtod(value, NULL)).text);
}

char *unit_format_range(ColumnUnit unit, const char *floor, const char *value)
{
    g_autofree char *high = unit_format_value(unit, value);
    g_autofree char *low =
        floor && value && !g_str_equal(floor, value) ? unit_format_value(unit, floor) : NULL;

    if (!low || g_str_equal(low, high))
        return g_steal_pointer(&high);
    return unit == UNIT_EFFICIENCY ? g_strdup_printf("%ld-%s", strtol(low, NULL, 10), high)
                                   : g_strjoin("-", low, high, NULL);
}
