/* Tests that the days that advice adds to a budget follow from the savings of `advise`. */
#include "tests/e2e/access/fixture.h"
#include "tests/e2e/budgets/fixture.h"
#include "tests/e2e/reports/readers.h"

SUITE(budget_days_added);

/* On each of the last 30 days, optics and biology allocate 8 CPUs, which are 4 cores, and keep one
 * busy. The advice for `fit` is one core, which saves 144 of 192 CPU hours. `bash` gets none. */
static void load_serial_jobs(void)
{
    static const char *const owners[] = { "ann|optics|fit", "bob|biology|bash" };
    g_autoptr(GString) jobs =
        g_string_new("JobID|User|Account|JobName|NTasks|State|Start|End|AllocTRES|TotalCPU\n");

    for (int id = 0; id < 60; id++) {
        const char *run =
            format_string("COMPLETED|%sT00:00:00|%sT00:00:00|cpu=8,billing=8,node=1|24:00:00",
                          format_relative_date(id / 2 - 30), format_relative_date(id / 2 - 29));

        g_string_append_printf(jobs, "%1$d|%2$s||%3$s\n%1$d.batch|||batch|1|%3$s\n", id + 1,
                               owners[id % 2], run);
    }
    write_file("jobs.psv", jobs->str);
    run_program("ingest jobs.psv --threads-per-core 2");
    run_sql("INSERT INTO eff_store.account (cluster, account, lineage) VALUES"
            " ('default', 'physics', '{physics}'), ('default', 'optics', '{physics,optics}')");
}

static void expect_budget(JsonRows *budgets, const char *note, const char *expected)
{
    expect_cells(find_row(budgets, "note", note), expected);
}

Test(budget_days_added, follow_from_the_advice_in_each_unit)
{
    load_serial_jobs();
    run_sql(expand_dates("INSERT INTO eff_store.rate (valid_from, unit, price) VALUES"
                         " ('-infinity', 'cpu_hour', 1), ('{-15} 00:00Z', 'cpu_hour', 3)"));
    /* Each has 10 days left. */
    import_budgets(STATUS_SUCCESS, "physics,,cpu_hour,7680,{-30},{300},cpus\n"
                                   "physics,,cpu_hour,7680,{-30},{15},expires\n"
                                   "physics,,core_hour,3840,{-30},{300},cores\n"
                                   "physics,,money,15360,{-30},{300},money\n"
                                   "physics,,billing_hour,7680,{-30},{300},billing\n"
                                   "biology,,cpu_hour,7680,{-30},{300},no-advice\n"
                                   "root,,cpu_hour,15360,{-30},,site\n");

    JsonRows *budgets = query_rows("budgets");
    expect_budget(budgets, "cpus", "daily_use=192 daily_saving=144 days_added=30");
    expect_budget(budgets, "expires", "daily_saving=144 days_added=5");
    expect_budget(budgets, "cores", "daily_use=96 daily_saving=72 days_added=30");
    /* At the lower price. 3,840 last 16 days at 240. */
    expect_budget(budgets, "money", "daily_use=384 daily_saving=144 days_added=6");
    expect_budget(budgets, "billing", "daily_use=192 daily_saving=null days_added=null");
    expect_budget(budgets, "no-advice", "daily_use=192 daily_saving=0 days_added=0");
    expect_budget(budgets, "site", "daily_use=384 daily_saving=144 days_added=6");

    const char *command = expand_dates("advise --department physics --since {-30} --until {0}");
    expect_cells(rows_get_row(query_rows("%s", command), 0), "job_name=fit cpu_hours_saved=4320");

    run_program("db grant coordinator %s physics", get_test_role_name("cyd"));

    const char *page = run_as_test_role("cyd", STATUS_SUCCESS, "budgets")->out;
    expect_contains(page, "would save 72.0 a day, and add about 30 days.");
    expect_contains(page, command);

    run_program("report --department physics --sections budgets --out report.html");
    expect_contains(read_html_text("report.html"), "With advice");
    install_fake_sendmail("");
    expect_contains(run_program("notify --budgets-only --budget-thresholds 75 " WITH_MAIL)->out,
                    command);
}

Test(budget_days_added, are_computed_on_request_in_a_long_listing)
{
    g_autoptr(GString) rows = g_string_new("physics,,cpu_hour,7680,{-30},{300},cpus\n");

    load_serial_jobs();
    for (int i = 0; i < 20; i++)
        g_string_append_printf(rows, "account%d,,cpu_hour,1,{-30},{300},unused\n", i);
    import_budgets(STATUS_SUCCESS, rows->str);
    expect_budget(query_rows("budgets"), "cpus", "days_added=null");
    expect_contains(run_program("budgets")->err, "add `-o +days_added`");
    expect_budget(query_rows("budgets -o note,days_added"), "cpus", "days_added=30");
    expect_budget(query_rows("budgets --sort -days_added --top 1"), "cpus", "days_added=30");
    expect_budget(query_rows("budgets --sort -used --top 1"), "cpus", "days_added=30");
}

Test(budget_days_added, are_computed_beside_any_number_of_expired_budgets)
{
    g_autoptr(GString) rows = g_string_new("physics,,money,7680.5,{-30},{300},money\n");

    load_serial_jobs();
    run_sql(
        "INSERT INTO eff_store.rate (valid_from, unit, price) VALUES ('-infinity', 'cpu_hour', 1);"
        "INSERT INTO eff_store.setting VALUES ('', 'currency', 'EUR')");
    for (int i = 0; i < 20; i++)
        g_string_append_printf(rows, "account%d,,cpu_hour,1,{-30},{-20},expired\n", i);
    import_budgets(STATUS_SUCCESS, rows->str);
    expect_match(run_program("budgets")->out,
                 "^physics +money +EUR .* 7,680.50 +5,760.00 .* 1,920.50 .* 30 ");
}
