/* The layout and names of report files, and the escaping of user text in them. */
#include "tests/e2e/reports/readers.h"

#include <sys/stat.h>

#define MARCH "--month 2026-03"
#define HEADER "JobID|JobName|User|Account|Partition|State|Start|End|AllocTRES|TotalCPU\n"
#define TEN_HOURS "|COMPLETED|2026-03-02T00:00:00|2026-03-02T10:00:00|"

SUITE(report_pages);

static void load_users(int count)
{
    g_autoptr(GString) dump = g_string_new(HEADER);

    for (int i = 1; i <= count; i++)
        g_string_append_printf(dump, "%d|work|u%03d|x|p" TEN_HOURS "cpu=%d|05:00:00\n", i, i, i);
    write_file("jobs.psv", dump->str);
    run_program("ingest jobs.psv");
}

Test(report_pages, a_long_table_repeats_its_header_on_each_page)
{
    load_users(150);
    run_program("report " MARCH " --out short.pdf");
    expect_contains(read_pdf_text("short.pdf"), "By user: the first 25 of 150");
    expect_match(run_command(STATUS_SUCCESS, "pdfinfo short.pdf")->out, "^Page size:.*\\(A4\\)");

    run_program("report " MARCH " --top 150 --paper letter --out long.pdf");
    expect_valid_pdf_layout("long.pdf");
    expect_match(run_command(STATUS_SUCCESS, "pdfinfo long.pdf")->out, "^Page size:.*\\(letter\\)");

    const char *pages = read_pdf_text("long.pdf");
    const size_t count = count_occurrences(pages, " Page ");
    cr_expect_geq(count_occurrences(pages, "By user, continued"), 2);
    cr_expect_eq(count_occurrences(pages, "\nUser Jobs hours"),
                 count_occurrences(pages, "By user, continued") + 1);
    expect_contains(pages, format_string("Page %zu of %zu\n", count, count));
    for (int i = 1; i <= 150; i++)
        cr_expect_eq(count_occurrences(pages, format_string("\nu%03d 1 ", i)), 1);

    const char *outline = run_command(STATUS_SUCCESS, "pdftohtml -xml -stdout long.pdf")->out;
    expect_contains(outline, "<item page=\"1\">Summary</item>");
    const size_t later_page_count = count_occurrences(strstr(pages, "\nMethod\n"), " Page ") - 1;
    expect_contains(outline,
                    format_string("<item page=\"%zu\">Method</item>", count - later_page_count));
    expect_not_contains(outline, "<image");
}

Test(report_pages, small_and_empty_periods_have_a_valid_layout)
{
    run_program("ingest " LAB_DUMP);
    run_program("report --all --out lab.pdf");
    expect_valid_pdf_layout("lab.pdf");

    run_program("report --month 2020-01 --out empty");
    expect_valid_pdf_layout("empty/report-2020-01.pdf");
    expect_contains(read_pdf_text("empty/report-2020-01.pdf"), "No jobs match in this period.");
    assert_same_text(read_file("empty/report-2020-01.clusters.csv"),
                     run_program("--month 2020-01 --by cluster --csv")->out, "no rows");
    expect_text(run_program("report -S 2099-01-01 --as html --out later")->out,
                "later/report-2099-01-01_onward.html\n");
    expect_contains(run_program("report --month 2020-01 --each user --out nobody")->err,
                    "No jobs match");

    use_new_warehouse();
    run_program("ingest cases/01-maxrss-is-per-task.psv");
    run_program("report --all --out timeless.pdf");
    expect_valid_pdf_layout("timeless.pdf");
    expect_contains(read_pdf_text("timeless.pdf"), "The data has no timestamps");
}

Test(report_pages, names_are_escaped)
{
    const char *long_name = free_at_teardown(g_strnfill(200, 'W'), g_free);
    const char *const names[] = {
        "<script>x</script>", "=1+1", "../x", "-rf", "Дмитрий", long_name
    };
    g_autoptr(GString) dump = g_string_new(HEADER);

    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        g_string_append_printf(dump, "%zu|two\nlines\x1b[0m|%s|%s|%s" TEN_HOURS "cpu=64|05:00:00\n",
                               i + 1, names[i], names[i], names[i]);
    write_file("jobs.psv", dump->str);
    run_program("ingest jobs.psv");
    run_program("report " MARCH " --out site");
    expect_valid_pdf_layout("site/report-2026-03.pdf");

    const char *pdf = read_pdf_text("site/report-2026-03.pdf"),
               *html = read_html_text("site/report-2026-03.html");
    JsonRows *users = read_xlsx_rows("site/report-2026-03.xlsx", "users");
    for (size_t i = 0; names[i] != long_name; i++) {
        expect_contains(pdf, format_string("\n%s 1 640 ", names[i]));
        expect_contains(html, format_string("\n%s 1 640 ", names[i]));
        expect_cells(find_row(users, "username", names[i]), "cpu_hours=640.0");
    }
    cr_expect_eq(count_occurrences(read_file("site/report-2026-03.html"), "<script"), 1);
    cr_expect_not(g_regex_match_simple("src=|href=\"[^#]|url\\([^#]|@import",
                                       read_file("site/report-2026-03.html"), 0, 0));
    expect_not_contains(read_xlsx_sheet("site/report-2026-03.xlsx", "users"), "<f>");
    expect_contains(read_file("site/report-2026-03.users.csv"), "\n'=1+1,");

    run_program("report " MARCH " --each user --as pdf --out deep/each");
    expect_text(list_files("deep"), "each");
    expect_match(
        list_files("deep/each"),
        "^%2Drf-2026-03.pdf %2E%2E%2Fx-2026-03.pdf %3Cscript%3Ex%3C%2Fscript%3E-2026-03.pdf "
        "%3D1%2B1-2026-03.pdf W+~[0-9a-f]{16}-2026-03.pdf Дмитрий-2026-03.pdf$");
    expect_contains(read_pdf_text("deep/each/%2Drf-2026-03.pdf"), "two\\nlines\\x1b[0m");
    expect_valid_pdf_layout(
        format_string("deep/each/%s", split_string(list_files("deep/each"), ' ')[4]));
}

Test(report_pages, a_long_job_name_truncates_no_other_text)
{
    write_file("jobs.psv",
               format_string(HEADER "1|%s|o'brien|x|p" TEN_HOURS "cpu=64|05:00:00\n",
                             (const char *)free_at_teardown(g_strnfill(4000, 'W'), g_free)));
    run_program("ingest jobs.psv");
    run_program("report " MARCH " --each user --as pdf --out each");
    expect_contains(read_pdf_text("each/o%27brien-2026-03.pdf"), "average");
    run_program("report -j 1 --out job.pdf");
    expect_contains(read_pdf_text("job.pdf"), "o'brien");
    expect_contains(run_program("notify " MARCH)->out, " --user 'o'\\''brien' ");
}

Test(report_pages, a_file_is_replaced_atomically)
{
    load_users(3);
    cr_assert(mkdir("out", 0700) == 0);
    write_file("out/site.pdf", "the last one");

    /* No file may grow past 2 KiB, as on a full disk. */
    write_file("limited", "trap '' XFSZ; ulimit -f 4; exec \"$@\"");
    expect_contains(run_command(STATUS_FAILED, "sh limited %s",
                                build_command("report " MARCH " --out out/site.pdf"))
                        ->err,
                    "cannot write out/site.pdf");
    run_command(STATUS_FAILED, "sh limited %s",
                build_command("report " MARCH " --each user --as pdf --out out"));
    expect_text(list_files("out"), "site.pdf");
    expect_text(read_file("out/site.pdf"), "the last one");

    expect_text(run_program("report " MARCH " --out out/site.pdf")->out, "out/site.pdf\n");
    expect_valid_pdf_layout("out/site.pdf");
}

Test(report_pages, invalid_options_are_rejected)
{
    static const char *const arguments[] = { "",
                                             "--out ''",
                                             "x.pdf",
                                             "--out x --as doc",
                                             "--out x.pdf --as html",
                                             "--out x --paper a3",
                                             "--out x --each qos",
                                             "--out x.pdf --each user",
                                             "--out x --top 0",
                                             "--mail=-oQ",
                                             "--mail /etc/passwd",
                                             "--mail '|sh'" };

    for (size_t i = 0; i < G_N_ELEMENTS(arguments); i++)
        run_with_status(STATUS_USAGE, "report %s", arguments[i]);
}
