#include "base/money.h"

static constexpr size_t MAX_DECIMAL_LENGTH = 30;
static constexpr size_t MIN_DECIMAL_COUNT = 2;

/* Returns the digits after the point, or NULL if `magnitude` is not of the form \d+(\.\d+)?. */
static const char *find_fraction(const char *magnitude)
{
    const char *end = magnitude + strspn(magnitude, G_CSET_DIGITS);

    if (end == magnitude || (*end && (*end != '.' || !end[1])))
        return NULL;
    end += *end == '.';
    return end[strspn(end, G_CSET_DIGITS)] ? NULL : end;
}

/* Adds 1 to the number in `digits`, whose first digit is not 9. */
static void increment_digits(char *digits)
{
    char *digit = digits + strlen(digits) - 1;

    while (*digit == '9')
        *digit-- = '0';
    (*digit)++;
}

static FormatBuffer format_decimal(const char *decimal, bool keeps_all_decimals)
{
    const char *magnitude = decimal + (*decimal == '-');
    const char *fraction = strlen(decimal) <= MAX_DECIMAL_LENGTH ? find_fraction(magnitude) : NULL;
    FormatBuffer result = {};

    if (!fraction) {
        g_strlcpy(result.text, decimal, sizeof result.text);
        return result;
    }

    const size_t fraction_length = strlen(fraction);
    size_t decimal_count = keeps_all_decimals ? fraction_length : 0;
    while (decimal_count && fraction[decimal_count - 1] == '0')
        decimal_count--;
    decimal_count = MAX(decimal_count, MIN_DECIMAL_COUNT);

    /* The leading zero receives the carry of rounding. */
    char digits[MAX_DECIMAL_LENGTH + MIN_DECIMAL_COUNT + 2] = "0";
    size_t length = 1 + strspn(magnitude, G_CSET_DIGITS);
    memcpy(digits + 1, magnitude, length - 1);
    for (size_t i = 0; i < decimal_count; i++)
        digits[length++] = (char)(i < fraction_length ? fraction[i] : '0');
    if (decimal_count < fraction_length && fraction[decimal_count] >= '5')
        increment_digits(digits);

    const size_t integer_length = length - decimal_count, zero_count = strspn(digits, "0");
    char *out = result.text;
    if (*decimal == '-' && zero_count < length)
        *out++ = '-';
    for (size_t i = MIN(zero_count, integer_length - 1); i < length; i++) {
        *out++ = digits[i];
        if (i + 1 <= integer_length && (integer_length - i - 1) % 3 == 0)
            *out++ = i + 1 == integer_length ? '.' : ',';
    }
    return result;
}

FormatBuffer format_money(const char *decimal)
{
    return format_decimal(decimal, false);
}

FormatBuffer format_price(const char *decimal)
{
    return format_decimal(decimal, true);
}
