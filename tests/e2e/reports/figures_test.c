/* Each format has the same values as the command line. */
#include "tests/e2e/access/fixture.h"
#include "tests/e2e/reports/readers.h"

#define MARCH "--month 2026-03"
#define TOTALS                                                                                     \
    "jobs,cpu_hours,cpu_hours_used,cpu_hours_smt,cpu_hours_wasted,cpu_hours_unmeasured,cpu_eff,mem_eff,time_eff"

SUITE(report_figures);

static void load_simulation(void)
{
    simulate_cluster(2500, 70, "2026-04-02");
    run_program("ingest " SIMULATED_NODES " sacct.psv");
}

static void expect_same_rows(JsonRows *actual, JsonRows *expected, const char *what)
{
    cr_assert(count_rows(expected) > 0 && count_rows(actual) == count_rows(expected), "%s", what);
    for (size_t i = 0; i < count_rows(expected); i++) {
        JsonRow *row = rows_get_row(actual, i);

        cr_expect_eq(json_object_object_length(row),
                     json_object_object_length(rows_get_row(expected, i)));
        json_object_object_foreach(rows_get_row(expected, i), column, value)
        {
            const bool same =
                !value || json_object_is_type(value, json_type_string)
                    ? g_str_equal(get_cell(row, column),
                                  get_cell(rows_get_row(expected, i), column))
                    : is_near(get_number(row, column), json_object_get_double(value), 1e-9);

            if (!same)
                cr_expect_fail("%s, row %zu: %s is %s", what, i, column, get_cell(row, column));
        }
    }
}

/* Expects each row of the terminal output `table` as a line of `pages`. */
static void expect_rows_present(const char *pages, const char *table)
{
    char **lines = split_lines(collapse_spaces(table));

    cr_assert(*lines);
    for (; *lines; lines++) {
        g_auto(GStrv) cells = g_strsplit(*lines, " ", -1);
        g_autoptr(GString) row = g_string_new(NULL);

        for (char **each = cells; *each; each++)
            g_string_append_printf(row, "%c%s", row->len ? ' ' : '\n',
                                   g_str_equal(*each, "-") ? "n/a" : *each);
        expect_contains(pages, g_string_append_c(row, '\n')->str);
    }
}

static const char *format_totals(const char *command, const char *column)
{
    return g_strchomp((char *)format_string(
        "%s", collapse_spaces(run_program("%s --by cluster -n -o %s", command, column)->out)));
}

Test(report_figures, every_format_agrees_with_the_command_line)
{
    static const char *const tables[][2] = {
        { "clusters", "--by cluster" },
        { "partitions", "--by partition" },
        { "architectures", "--by arch" },
        { "accounts", "--by account" },
        { "users", "--by user" },
        { "sizes", "--by size" },
        { "memory_sizes", "--by mem_size --sort mem_size" },
        { "gpu_users", "--by user --gpu --sort -gpu_hours_wasted,-gpu_hours" },
        { "gpu_types", "--by gpu_type --gpu" },
        { "findings_users", "--by finding,user --sort -weight" },
    };

    load_simulation();
    run_program("report " MARCH " --out out");
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        assert_same_text(read_file(format_string("out/report-2026-03.%s.csv", tables[i][0])),
                         run_program(MARCH " --csv %s", tables[i][1])->out, tables[i][0]);
        expect_same_rows(read_xlsx_rows("out/report-2026-03.xlsx", tables[i][0]),
                         query_rows(MARCH " %s", tables[i][1]), tables[i][0]);
    }
    assert_same_text(read_file("out/report-2026-03.ledger_partitions.csv"),
                     run_program("utilization " MARCH " --by partition --csv")->out, "utilization");
    assert_same_text(read_file("out/report-2026-03.fragmentation_users.csv"),
                     run_program("fragmentation " MARCH " --by user --csv")->out, "fragmentation");
    expect_same_rows(read_xlsx_rows("out/report-2026-03.xlsx", "findings"),
                     query_rows(MARCH " --by finding --sort -weight"), "findings");

    /* 2026-03-01 is day 46082 of a spreadsheet. */
    expect_cells(rows_get_row(read_xlsx_rows("out/report-2026-03.xlsx", "days"), 1), "day=46083.0");
    expect_contains(read_xlsx_sheet("out/report-2026-03.xlsx", "users"), "state=\"frozen\"");

    /* Without XLSX and CSV, the queries select fewer columns. */
    run_program("report " MARCH " --out alone.pdf");
    assert_same_text(read_pdf_text("alone.pdf"), read_pdf_text("out/report-2026-03.pdf"),
                     "the PDF");
    expect_valid_pdf_layout("alone.pdf");

    const char *pages[] = { read_pdf_text("alone.pdf"), read_html_text("out/report-2026-03.html") };
    const char *partitions = run_program(MARCH " --by partition -n")->out;
    const char *users =
        run_program(MARCH " --by user --top 25 -n -o user," TOTALS ",billing_hours")->out;
    const char *waits =
        run_program("utilization " MARCH
                    " --by partition -n -o partition,jobs_waited,wait_s_median,wait_s_p95")
            ->out;
    for (size_t i = 0; i < G_N_ELEMENTS(pages); i++) {
        expect_rows_present(pages[i], partitions);
        expect_rows_present(pages[i], users);
        expect_rows_present(pages[i], waits);
    }
    expect_match(pages[0],
                 format_string("^Capacity Allocated Used Wasted\\s+%s %s\\s",
                               format_totals("utilization " MARCH, "cpu_hours_capacity"),
                               format_totals(MARCH, "cpu_hours,cpu_hours_used,cpu_hours_wasted")));
    expect_contains(pages[0], "Three actions with the highest impact");
    expect_contains(
        pages[0],
        format_string(
            "%.0f%% on Feb 2026",
            fabs(round(100 * (get_number(query_row(MARCH " --by cluster"), "cpu_hours_wasted") /
                                  get_number(query_row("--month 2026-02 --by cluster"),
                                             "cpu_hours_wasted") -
                              1)))));
}

Test(report_figures, one_connection_gives_the_same_report)
{
    use_new_database();
    access_fixture_load_and_grant();
    run_as_test_role("owner", STATUS_SUCCESS, "report " MARCH " --out parallel.html");
    run_sql(format_string("ALTER ROLE \"%s\" CONNECTION LIMIT 1", get_test_role_name("dee")));
    expect_text(run_as_test_role("dee", STATUS_SUCCESS, "report " MARCH " --out serial.html")->err,
                "");
    assert_same_text(read_file("serial.html"), read_file("parallel.html"), "the report");
}

Test(report_figures, filters_and_periods_apply)
{
    const char *spec =
        "-S 2026-03-03T08:00 -E 2026-03-20 -r compute -N 'cn[2001-2005]' --min-hours 1";

    load_simulation();
    run_program("report %s --out part.csv", spec);
    assert_same_text(read_file("part.users.csv"), run_program("%s --by user --csv", spec)->out,
                     "users");

    /* The simulation begins on January 22nd. */
    run_program("report --month 2026-02 --out february.html");
    expect_contains(read_html_text("february.html"), "does not cover the previous period");
    expect_not_contains(read_html_text("february.html"), "on Jan 2026");

    run_program("report " MARCH " --arch mixed --gpu --out none.html");
    expect_contains(read_html_text("none.html"), "architectures: mixed · jobs with GPUs");
}

static void expect_own_reports(const char *each, const char *column, const char *filter)
{
    JsonRows *subjects = query_rows(MARCH " --by %s", each);
    const char *paths =
        run_program("report " MARCH " --each %s --as html,csv --out %s", each, each)->out;

    cr_expect_eq(count_occurrences(paths, ".html\n"), count_rows(subjects));
    for (size_t i = 0; i < count_rows(subjects); i++) {
        const char *name = get_cell(rows_get_row(subjects, i), column);
        const char *all = run_command(STATUS_SUCCESS, "sh -c 'cat %s/%s-*'", each, name)->out;

        for (size_t other = 0; other < count_rows(subjects); other++)
            if (other != i && strstr(all, get_cell(rows_get_row(subjects, other), column)))
                cr_expect_fail("%s's report names %s", name,
                               get_cell(rows_get_row(subjects, other), column));
        /* A report from --each equals the report that is filtered to its user or account. */
        if (i < 3) {
            run_program("report " MARCH " %s %s --out one.html", filter, name);
            assert_same_text(read_html_text(format_string("%s/%s-2026-03.html", each, name)),
                             read_html_text("one.html"), name);
            assert_same_text(read_file(format_string("%s/%s-2026-03.partitions.csv", each, name)),
                             run_program(MARCH " %s %s --by partition --csv", filter, name)->out,
                             name);
        }
    }
}

Test(report_figures, each_user_and_account_gets_only_their_own)
{
    load_simulation();
    expect_own_reports("user", "username", "--user");
    expect_own_reports("account", "account", "--account");

    JsonRow *advice = rows_get_row(query_rows("advise " MARCH " --top 1"), 0);
    JsonRow *finding = rows_get_row(query_rows("findings " MARCH " --top 1"), 0);
    expect_contains(
        read_html_text(format_string("user/%s-2026-03.html", get_cell(advice, "username"))),
        format_string("#SBATCH %s", split_string(get_cell(advice, "options"), ' ')[0]));
    expect_contains(
        read_html_text(format_string("user/%s-2026-03.html", get_cell(finding, "username"))),
        get_cell(finding, "title"));

    run_program("report " MARCH " --each user --exclude-user user001 --as pdf --out pdfs");
    expect_not_contains(
        read_pdf_text(format_string("pdfs/%s", split_string(list_files("pdfs"), ' ')[0])),
        "user001");
}

#define HEADER "JobID|Cluster|User|Account|State|Start|End|Elapsed|AllocTRES|TotalCPU\n"
#define TEN_HOURS "|COMPLETED|2026-03-02T00:00:00|2026-03-02T10:00:00|10:00:00|"

Test(report_figures, money_follows_each_clusters_rates)
{
    write_file("jobs.psv", HEADER "1|a|user1|x" TEN_HOURS "cpu=10,gres/gpu=2|60:00:00\n"
                                  "2|b|user2|y" TEN_HOURS "cpu=20|50:00:00\n");
    run_program("ingest jobs.psv");
    run_program("report " MARCH " --out before.html");
    expect_not_contains(read_html_text("before.html"), "Cost");

    run_program("db set gpu-hour-price 3 --cluster a");
    run_program("db set cpu-hour-price 0.5 --cluster a");
    run_program("db set currency EUR");
    run_program("report " MARCH " --out some.xlsx");
    expect_cells(find_row(read_xlsx_rows("some.xlsx", "charges"), "account", "x"),
                 "cost=110.0 cost_wasted=20.0 currency=EUR co2_kg=null");
    expect_cells(find_row(read_xlsx_rows("some.xlsx", "charges"), "account", "y"), "cost=null");

    run_program("db set cpu-hour-price 2 --cluster b");
    run_program("report " MARCH " --out all.html");
    expect_contains(read_html_text("all.html"), "Cost, EUR\n510\n320 of it wasted");
    run_program("db set currency USD --cluster b");
    run_program("report " MARCH " --out mixed.html");
    expect_not_contains(read_html_text("mixed.html"), "510");
    run_with_status(STATUS_USAGE, "db set cpu-hour-price cheap");
}

Test(report_figures, a_cost_that_omits_unknown_hours_is_marked)
{
    write_file("jobs.psv", "JobID|User|Account|State|Start|End|Elapsed|AllocCPUS|TotalCPU\n"
                           "1|user1|x" TEN_HOURS "10|60:00:00\n");
    run_program("ingest jobs.psv");
    run_program("db set cpu-hour-price 2");
    run_program("report " MARCH " --out cpus.xlsx");
    expect_cells(rows_get_row(read_xlsx_rows("cpus.xlsx", "charges"), 0),
                 "gpu_hours=null cost=200.0 fully_priced=1.0");

    run_program("db set gpu-hour-price 3");
    run_program("report " MARCH " --out both.xlsx");
    expect_cells(rows_get_row(read_xlsx_rows("both.xlsx", "charges"), 0),
                 "cost=200.0 cost_wasted=80.0 fully_priced=0.0");
    run_program("report " MARCH " --out both.html");
    expect_contains(read_html_text("both.html"), "omits unpriced");
}

Test(report_figures, a_job_without_a_user_is_not_attributed_to_another)
{
    write_file("jobs.psv", HEADER "1|a|user1|x" TEN_HOURS "cpu=64|05:00:00\n"
                                  "2|a||x" TEN_HOURS "cpu=64|05:00:00\n");
    run_program("ingest jobs.psv");
    run_program("report " MARCH " --out site.html");
    expect_contains(read_html_text("site.html"),
                    "2 jobs of at least 1 user, among them user1 (50%).");
}

Test(report_figures, a_running_job_without_hours_has_not_ended)
{
    write_file("jobs.psv", HEADER "1|a|user1|x" TEN_HOURS "cpu=30|150:00:00\n"
                                  "2|a|user2|y|RUNNING|2026-03-02T00:00:00|Unknown||cpu=10|\n");
    run_program("ingest jobs.psv");
    run_program("report " MARCH " --out site.html");
    expect_contains(read_html_text("site.html"), "Some jobs have not ended");
}

/* After pruning, utilization starts a little later than the month. */
Test(report_figures, the_front_page_chart_matches_its_tiles)
{
    load_simulation();
    run_program("db prune --before 2026-03 --yes");
    run_program("report " MARCH " --out site.pdf");
    expect_contains(read_pdf_text("site.pdf"), "CPU hours of capacity");
    expect_contains(read_pdf_text("site.pdf"),
                    format_string("\nMar 2026 %s ", format_totals(MARCH, "cpu_hours_used")));
}

Test(report_figures, co2_is_the_measured_energy_at_the_sites_rate)
{
    load_simulation();
    run_program("db set co2-per-kwh 250");
    run_program("report " MARCH " --out out.xlsx");

    const double kwh = get_number(query_row(MARCH " --by cluster"), "energy_kwh");
    cr_expect(kwh > 0 &&
              is_near(sum_column(read_xlsx_rows("out.xlsx", "charges"), "co2_kg"), kwh / 4, 1e-9));
}

Test(report_figures, running_jobs_are_provisional_and_unknown_is_not_zero)
{
    write_file("jobs.psv",
               HEADER "1|a|user1|x" TEN_HOURS "cpu=30|150:00:00\n"
                      "2|a|user2|y|RUNNING|2026-03-02T00:00:00|Unknown|10:00:00|cpu=10|00:00:00\n");
    run_program("ingest jobs.psv");
    run_program("report " MARCH " --out site.pdf");

    const char *site = read_pdf_text("site.pdf");
    expect_contains(site, "Data as of 2026-03-02 10:00");
    expect_contains(site, "Provisional: 25% of the allocated hours");
    expect_match(site, "^n/a 400 150 150$");
    expect_match(site, "^user2 0 100 n/a n/a n/a 100 n/a ");
    expect_not_contains(site, "on Feb");

    run_program("report " MARCH " --out site.xlsx");
    expect_contains(read_xlsx_sheet("site.xlsx", "about"), "Provisional: 25%");

    run_program("report " MARCH " --user user2 --out user.pdf");
    expect_match(read_pdf_text("user.pdf"), "^0 100 n/a n/a$");
}

Test(report_figures, a_jobs_profile_is_plotted)
{
    run_program("ingest " LAB_DUMP);
    expect_not_contains(run_program("job 59")->out, "Profile");
    run_program("ingest capture/profile-tasks.csv");
    expect_match(run_program("job 59")->out,
                 "^  memory +▁▅▇██▄▂▁ up to 352M\\n  busy CPUs +▆▇█▁▁▁▁▁ up to 0.78$");

    run_program("report -j 59 --out out");
    expect_valid_pdf_layout("out/job-59.pdf");
    expect_match(read_pdf_text("out/job-59.pdf"), "^00:00:09 352M ");
    expect_contains(read_pdf_text("out/job-59.pdf"), "Memory over time");
    expect_contains(read_html_text("out/job-59.html"), "CPU over time");
    assert_same_text(read_file("out/job-59.steps.csv"), run_program("jobs 59 --steps --csv")->out,
                     "steps");
}

Test(report_figures, memory_sizes_are_powers_of_two_per_cpu)
{
    write_file("jobs.psv", HEADER "1|a|u|x" TEN_HOURS "cpu=4,mem=8G|00:01:00\n"
                                  "2|a|u|x" TEN_HOURS "cpu=4,mem=8193M|00:01:00\n"
                                  "3|a|u|x" TEN_HOURS "cpu=4,mem=40M|00:01:00\n"
                                  "4|a|u|x" TEN_HOURS "cpu=4|00:01:00\n");
    run_program("ingest jobs.psv");
    expect_text(join_column(query_rows(MARCH " --by mem_size --sort mem_size"), "mem_size"),
                "268435456 2147483648 4294967296 null");
}
