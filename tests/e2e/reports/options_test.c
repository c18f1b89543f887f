/* The site's name and logo, the choice of sections, anonymity, and the titles of periods. */
#include "tests/e2e/reports/readers.h"

#define MARCH "--month 2026-03"
#define HEADER "JobID|JobName|User|Account|Partition|State|Start|End|AllocTRES|TotalCPU\n"
#define TEN_HOURS "|COMPLETED|2026-03-02T00:00:00|2026-03-02T10:00:00|"

SUITE(report_options);

/* Each name that must be omitted contains "login". The user login3 has no job in March. */
static void load_jobs(void)
{
    write_file(
        "jobs.psv", HEADER
        "1|login-thesis|login1|physics|main" TEN_HOURS "cpu=32|05:00:00\n"
        "2|login-sweep|login2|physics|main" TEN_HOURS "cpu=64|05:00:00\n"
        "3|login-train|login1|def-Login3_gpu|login2lab" TEN_HOURS "cpu=8,gres/gpu=1|05:00:00\n"
        "4|old|login3|physics|main|COMPLETED|2026-02-27T00:00:00|2026-02-27T01:00:00|cpu=1|00:30:00\n");
    run_program("ingest jobs.psv");
}

/* Returns the lower-case contents of all reports in `directory`, in every format. */
static const char *read_all_formats(const char *directory)
{
    const char *text =
        run_command(
            STATUS_SUCCESS,
            "sh -ec 'cd %s; cat *.csv *.html; for f in *.pdf; do pdftotext $f -; pdfinfo $f; done;"
            " for f in *.xlsx; do unzip -p $f; done'",
            directory)
            ->out;

    return free_at_teardown(g_ascii_strdown(text, -1), g_free);
}

Test(report_options, an_anonymous_report_has_no_name_in_any_format)
{
    load_jobs();
    run_program("report " MARCH " --anonymous --exclude-user login9 --out site");
    expect_not_contains(read_all_formats("site"), "login");
    expect_text(join_column(read_xlsx_rows("site/report-2026-03.xlsx", "users"), "username"),
                "User 1 User 2");
    expect_contains(read_file("site/report-2026-03.users.csv"), "\nUser 1,1,640,");
    expect_contains(read_file("site/report-2026-03.gpu_users.csv"), "\nUser 2,1,80,");
    expect_text(join_column(read_xlsx_rows("site/report-2026-03.xlsx", "accounts"), "account"),
                "physics Account 1");

    write_file("site.conf", "[report]\nanonymous = yes\n");
    run_program("report " MARCH " --config site.conf --each account -A physics --out each");
    expect_not_contains(read_all_formats("each"), "login");
    expect_contains(read_pdf_text("each/physics-2026-03.pdf"), "\n2 User 1 1 640 ");

    run_program("report " MARCH
                " --config site.conf --with-names -A physics --as html,csv --out named");
    expect_contains(read_html_text("named/physics-2026-03.html"), "\n2 login2 login-sweep 1 640 ");
    expect_match(read_file("named/physics-2026-03.worst_jobs.csv"),
                 "^job,job_name,cluster,jobs,.*,username$");
    run_program("report " MARCH " --config site.conf -u login1 --out own.html");
    expect_contains(read_html_text("own.html"), "\n1 login-thesis 1 320 ");
}

Test(report_options, sections_are_selected_by_name)
{
    load_jobs();
    run_program("report " MARCH " --sections users,outcomes --as csv,html --out some");
    expect_text(list_files("some"), "report-2026-03.clusters.csv report-2026-03.html "
                                    "report-2026-03.outcomes.csv report-2026-03.users.csv");
    expect_not_contains(read_html_text("some/report-2026-03.html"), "Method");

    write_file("site.conf", "[report]\nsections = -users, -trend\n");
    run_program("report " MARCH " --config site.conf --out rest.html");
    expect_not_contains(read_html_text("rest.html"), "By user");
    expect_contains(read_html_text("rest.html"), "By account");

    /* Without an inventory, the only section after the first page is empty. */
    run_program("report " MARCH " --sections summary,demand --out one.pdf");
    expect_contains(read_pdf_text("one.pdf"), "Page 1 of 1");
    expect_contains(
        run_with_status(STATUS_USAGE, "report " MARCH " -u login1 --sections demand --out x")->err,
        "selects no section");
}

Test(report_options, the_title_has_the_site_its_logo_and_the_period)
{
    load_jobs();
    write_file("site.conf",
               "[report]\nsite-name = R&D <HPC>\nlogo = " SOURCE_ROOT "/docs/report.png\n");
    expect_text(
        run_program("report --week 2026-W10 --config site.conf --as pdf,html,xlsx --out out")->out,
        "out/report-2026-W10.pdf\nout/report-2026-W10.html\nout/report-2026-W10.xlsx\n");
    expect_valid_pdf_layout("out/report-2026-W10.pdf");
    expect_contains(
        read_pdf_text("out/report-2026-W10.pdf"),
        "R&D <HPC> · Efficiency report · Slurm cluster · Week 10 of 2026 (2026-03-02 to 2026-03-08)");
    expect_match(run_command(STATUS_SUCCESS, "pdfimages -list out/report-2026-W10.pdf")->out,
                 "^ +1 +0 image ");
    expect_contains(read_file("out/report-2026-W10.html"), "<b>R&amp;D &lt;HPC&gt;");
    expect_contains(read_file("out/report-2026-W10.html"), "src=\"data:image/png;base64,iVBOR");
    expect_contains(read_xlsx_sheet("out/report-2026-W10.xlsx", "about"), "R&amp;D &lt;HPC&gt;");

    /* The dates of a week are not named like --week, so that a script's file names are uniform. */
    expect_text(run_program("report -S 2026-03-02 -E 2026-03-09 --as html --out out")->out,
                "out/report-2026-03-02_2026-03-08.html\n");
    run_program("report --year 2026 --as html --out out");
    expect_contains(read_html_text("out/report-2026.html"), "Year 2026");
}

Test(report_options, invalid_values_are_rejected)
{
    static const char *const cases[][2] = {
        { "--sections summary,costs", "--sections \"costs\" is not one of: summary " },
        { "--anonymous --each user", "about an individual" },
        { "--anonymous -j 1", "about an individual" },
        { "--config site.conf", "anonymous \"maybe\" is not one of" },
        { "--logo missing.png", "cannot read the logo missing.png" },
        { "--logo site.conf", "is not a PNG image" },
        { "--logo cut.png", "is a damaged PNG image" },
    };

    write_file("site.conf", "[report]\nanonymous = maybe\n");
    run_command(STATUS_SUCCESS, "sh -c 'head -c 500 " SOURCE_ROOT "/docs/report.png >cut.png'");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        expect_contains(run_with_status(STATUS_USAGE, "report --out x %s", cases[i][0])->err,
                        cases[i][1]);
}
