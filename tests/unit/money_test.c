#include "base/money.h"
#include "base/output_column.h"

#include <criterion/criterion.h>

Test(money, amounts_are_rounded_from_their_digits)
{
    static const char *const cases[][2] = {
        { "0", "0.00" },
        { "1.005", "1.01" }, /* the nearest double is below 1.005 */
        { "1.004999", "1.00" },
        { "999.995", "1,000.00" },
        { "-1234567.5", "-1,234,567.50" },
        { "-0.004", "0.00" },
        { "-0.005", "-0.01" },
        { "123456789012345678901.125", "123,456,789,012,345,678,901.13" },
        { "999999999999999999999999999999", "999,999,999,999,999,999,999,999,999,999.00" },
        { "9999999999999999999999999999999", "9999999999999999999999999999999" },
        { "NaN", "NaN" },
        { "1.", "1." },
        { "1e5", "1e5" },
        { "", "" },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const FormatBuffer actual = format_money(cases[i][0]);

        cr_expect_str_eq(actual.text, cases[i][1]);
    }
}

Test(money, prices_keep_their_significant_decimals)
{
    static const char *const cases[][2] = {
        { "0.0185", "0.0185" },
        { "1.5", "1.50" },
        { "1200.0000", "1,200.00" },
        { "0.00000010", "0.0000001" },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *actual = unit_format_value(UNIT_PRICE, cases[i][0]);

        cr_expect_str_eq(actual, cases[i][1]);
    }
}
