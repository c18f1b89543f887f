#include "ingest/source/decimals.h"

static constexpr int MAX_DIGITS = 18;

/* The groups are the sign, the integer digits, the fraction and the exponent. A currency sign may
 * precede or follow the number, except the cent sign, which is a factor. Indian grouping has pairs
 * of digits before the last three. */
#define CURRENCY_SIGN "(?:(?!¢)\\p{Sc})?"
#define DECIMAL_PATTERN(separator, grouping)                                                       \
    "^(?|([-+−]?)" CURRENCY_SIGN "|" CURRENCY_SIGN "\\h*([-+−]?))\\h*(?=" separator "?[0-9])"      \
    "([0-9]*|[1-9][0-9]{0,2}(?:(?:" grouping "[0-9]{3})*|(?:,[0-9]{2})*)" grouping "[0-9]{3})"     \
    "(?:" separator "([0-9]+))?(?:[eE]([-+]?[0-9]{1,2}))?\\h*" CURRENCY_SIGN "\\z"

enum {
    GROUP_SIGN = 1,
    GROUP_INTEGER,
    GROUP_FRACTION,
    GROUP_EXPONENT
};

/* Returns the regular expression for `separator`, which is compiled once. */
static const GRegex *get_regex(DecimalSeparator separator)
{
    static GRegex *regexes[2];
    const bool is_comma = separator == DECIMAL_SEPARATOR_COMMA;

    if (g_once_init_enter(&regexes[is_comma]))
        g_once_init_leave(&regexes[is_comma],
                          g_regex_new(is_comma ? DECIMAL_PATTERN(",", "[.'’\\h]")
                                               : DECIMAL_PATTERN("\\.", "[,'’\\h]"),
                                      0, 0, NULL));
    return regexes[is_comma];
}

/* Appends the digits of `group` to `digits`. */
static void append_digits(GString *digits, const GMatchInfo *match, int group)
{
    g_autofree char *text = g_match_info_fetch(match, group);

    for (const char *character = text; character && *character; character++)
        if (g_ascii_isdigit(*character))
            g_string_append_c(digits, *character);
}

bool decimal_normalize(const char *text, DecimalSeparator separator, FormatBuffer *decimal)
{
    g_autoptr(GMatchInfo) match = NULL;

    if (!g_utf8_validate(text, -1, NULL) || !g_regex_match(get_regex(separator), text, 0, &match))
        return false;

    g_autofree char *sign = g_match_info_fetch(match, GROUP_SIGN);
    g_autofree char *exponent = g_match_info_fetch(match, GROUP_EXPONENT);
    g_autoptr(GString) digits = g_string_new(NULL);
    append_digits(digits, match, GROUP_INTEGER);

    int64_t integer_length =
        (int64_t)digits->len + (exponent ? g_ascii_strtoll(exponent, NULL, 10) : 0);
    append_digits(digits, match, GROUP_FRACTION);
    for (; integer_length < 1; integer_length++)
        g_string_prepend_c(digits, '0');
    while ((int64_t)digits->len < integer_length)
        g_string_append_c(digits, '0');

    const size_t leading_zero_count = MIN(strspn(digits->str, "0"), (size_t)integer_length - 1);
    const Span integer = { digits->str + leading_zero_count,
                           (size_t)integer_length - leading_zero_count };
    Span fraction = span_from_string(digits->str + integer_length);
    while (fraction.length && fraction.data[fraction.length - 1] == '0')
        fraction.length--;
    if (integer.length > MAX_DIGITS || fraction.length > MAX_DIGITS)
        return false;

    const bool is_negative = *sign && *sign != '+' && strspn(digits->str, "0") < digits->len;
    g_snprintf(decimal->text, sizeof decimal->text, "%s%.*s%s%.*s", is_negative ? "-" : "",
               SPAN_ARGS(integer), fraction.length ? "." : "", SPAN_ARGS(fraction));
    return true;
}

unsigned decimal_find_valid_separators(const char *text)
{
    unsigned separators = 0;
    FormatBuffer decimal;

    for (DecimalSeparator separator = DECIMAL_SEPARATOR_POINT; separator <= DECIMAL_SEPARATOR_COMMA;
         separator++)
        if (decimal_normalize(text, separator, &decimal))
            separators |= separator;
    return separators;
}
