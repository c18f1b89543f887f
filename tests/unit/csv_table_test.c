#include "tests/unit/check.h"

#include "ingest/source/csv_table.h"
#include "ingest/source/decimals.h"

TestSuite(csv_table, .fini = remove_scratch_files);

enum {
    COLUMN_NAME,
    COLUMN_PRICE,
    COLUMN_VALID_FROM
};

static const CsvColumn columns[] = {
    [COLUMN_NAME] = { "name", CSV_TEXT, .is_required = false },
    [COLUMN_PRICE] = { "price", CSV_DECIMAL, .is_required = true },
    [COLUMN_VALID_FROM] = { "valid_from", CSV_TIME, .is_required = false },
};

/* Returns "LINE:name/price/time" for each row of `contents`, or the error message. */
static char *read_rows(Span contents, const char *date_order)
{
    GTimeZone *zone = get_time_zone("Europe/Paris");
    g_autoptr(GError) error = NULL;
    g_autoptr(CsvTable) table = csv_table_read(create_scratch_file("table.csv", contents), columns,
                                               G_N_ELEMENTS(columns), date_order, &error);
    g_autoptr(GString) rows = g_string_new(NULL);

    for (size_t row = 0; table && row < csv_table_get_row_count(table); row++) {
        const int64_t time = csv_table_get_time(table, row, COLUMN_VALID_FROM, zone);

        text_append_phrase(rows, "%d:%s/%s/%s", csv_table_get_line_number(table, row),
                           csv_table_get_text(table, row, COLUMN_NAME) ?: "-",
                           csv_table_get_decimal(table, row, COLUMN_PRICE) ?: "-",
                           is_known(time) ? format_time(zone, time).text : "-");
    }
    return g_strdup(table && csv_table_check_errors(table, &error) ? rows->str : error->message);
}

Test(csv_table, normalizes_decimals)
{
    static const struct {
        const char *text, *with_point, *with_comma; /* NULL if it is invalid */
    } cases[] = {
        { "12", "12", "12" },
        { "0.020", "0.02", NULL },
        { "0,020", NULL, "0.02" },
        { ".5", "0.5", NULL },
        { "007.50", "7.5", NULL },
        { "1,500", "1500", "1.5" },
        { "1234,500", NULL, "1234.5" },
        { "1,234,567.80", "1234567.8", NULL },
        { "12,34,567.80", "1234567.8", NULL },
        { "1.234,50 €", NULL, "1234.5" },
        { "1\u202f234,5", NULL, "1234.5" },
        { "1'234.5", "1234.5", NULL },
        { "-$2.50", "-2.5", NULL },
        { "€ -2,50", NULL, "-2.5" },
        { "-0.00", "0", NULL },
        { "5E-05", "0.00005", "0.00005" },
        { "1.25E+05", "125000", NULL },
        { "0.1234567890123456789", NULL, NULL },
        { "1E+19", NULL, NULL },
        { "1,23,4", NULL, NULL },
        { "2¢", NULL, NULL },
        { "2%", NULL, NULL },
        { "$", NULL, NULL },
        { "NaN", NULL, NULL },
    };

    FOR_EACH_CASE (c, cases) {
        FormatBuffer point = { "invalid" }, comma = { "invalid" };

        decimal_normalize(c->text, DECIMAL_SEPARATOR_POINT, &point);
        decimal_normalize(c->text, DECIMAL_SEPARATOR_COMMA, &comma);
        expect_text(c->text, point.text, c->with_point ?: "invalid");
        expect_text(c->text, comma.text, c->with_comma ?: "invalid");
    }
}

Test(csv_table, reads_the_formats_of_spreadsheets)
{
    static const struct {
        const char *contents, *expected, *date_order;
    } cases[] = {
        { "price\n1.500", .expected = "2:-/1.5/-" },
        { "\xef\xbb\xbfValid From;Price;Name;;\r\n01.03.2026;0,02;a;;\r\n;;;;\r\n2.3.26 8:30;1.500;\r\n",
          .expected = "2:a/0.02/2026-03-01 4:-/1500/2026-03-02 08:30:00" },
        { "sep=;\nname;price\n\"a;\"\"b\"\"\nc\";1,250\n d\u00a0;2\n",
          .expected = "3:a;\"b\"\nc/1.25/- 5:d/2/-" },
        { "name,price,comment\ncaf\xe9,\"1,500\",x\nb,0.5,\n",
          .expected = "2:café/1500/- 3:b/0.5/-" },
        { "price\tvalid_from\r1\t3/1/2026 0:00\r2\t3/15/2026 1:00 PM\r",
          .expected = "2:-/1/2026-03-01 3:-/2/2026-03-15 13:00:00" },
        { "price,valid_from\n1,03/01/26\n", "2:-/1/2026-01-03", "dmy" },
        { "price,valid_from\n1,1-Mar-26\n2,2026-03-01T00:00Z\n",
          .expected = "2:-/1/2026-03-01 3:-/2/2026-03-01 01:00:00" },
        { "price,valid_from\n1,1900-01-01\n2,9999-12-31\n",
          .expected = "2:-/1/1971-01-02 01:00:00 3:-/2/2106-01-27 02:46:40" },
    };

    FOR_EACH_CASE (c, cases) {
        g_autofree char *rows = read_rows(span_from_string(c->contents), c->date_order);

        expect_text(c->contents, rows, c->expected);
    }

    g_autofree char *utf16_rows = read_rows(SPAN("\xff\xfep\0r\0i\0c\0e\0\n\0"
                                                 "7\0"),
                                            NULL);
    expect_text("UTF-16", utf16_rows, "2:-/7/-");
}

Test(csv_table, reports_errors_by_line)
{
    static const struct {
        const char *contents, *expected;
    } cases[] = {
        { "\n", "is empty" },
        { "name\na\n", "line 1: the header lacks the column \"price\"" },
        { "price,nmae\n", "line 1: the header has the unknown column \"nmae\"" },
        { "price,Price\n", "line 1: the header repeats the column \"Price\"" },
        { "price\n1\n\"2\n", "line 3: unbalanced quotes" },
        { "name,price\na,0,02\n", "line 2: cell 3 has no heading" },
        { "name,price\na,x\nb,\n",
          "2 errors, so nothing was imported:\n"
          "  line 2: price \"x\" is not a number such as 1500 or 0.025\n  line 3: price is empty" },
        { "name,price\na,\"1,500\"\n", "line 2: price \"1,500\" is ambiguous" },
        { "name;price\na;1.500\n", "line 2: price \"1.500\" is ambiguous" },
        { "name;price\na;0.5\nb;0,5\nc;1,500\n", "line 4: price \"1,500\" is ambiguous" },
        { "price,valid_from\n1,03/01/2026\n", "pass --date-order" },
        { "price,valid_from\n1,2026-02-30\n", "line 2: valid_from \"2026-02-30\" is not a date" },
        { "price,valid_from\n1,46082\n", "a spreadsheet's count of days" },
        { "price,valid_from\n1,2026-10-25 02:30\n", "occurs twice" },
    };

    FOR_EACH_CASE (c, cases) {
        g_autofree char *message = read_rows(span_from_string(c->contents), NULL);

        expect_substring(c->contents, message, c->expected);
    }

    g_autofree char *binary_message = read_rows(SPAN("PK\3\4\0\0"), NULL);
    expect_substring("XLSX", binary_message, "is not text");
}
