/* Tests of the figures of `budgets` and eff.budgets. See load_daily_jobs() for the usage. */
#include "tests/e2e/access/fixture.h"
#include "tests/e2e/budgets/fixture.h"

SUITE(budget_balances);

static void expect_budget(JsonRows *budgets, const char *note, const char *expected)
{
    expect_cells(find_row(budgets, "note", note), expand_dates(expected));
}

Test(budget_balances, match_arithmetic_by_hand)
{
    load_daily_jobs();
    import_budgets(STATUS_SUCCESS, "physics,,cpu_hour,16300,{-35},{300},runs-out\n"
                                   "physics,west,cpu_hour,15000,{-35},{300},topped-up\n"
                                   "physics,west,cpu_hour,3600,{5},,in-time\n"
                                   "physics,west,cpu_hour,7,{200},,too-late\n"
                                   "optics,,gpu_hour,1000,{-10},{10},lasts\n"
                                   "optics,,cpu_hour,100,{-3},{10},overdrawn\n"
                                   "optics,,node_hour,100,{-6},{10},too-new\n"
                                   "optics,,gib_hour,5000,{-30},{-20},expired\n"
                                   "optics,,core_hour,10,{1},{10},upcoming\n"
                                   "root,,cpu_hour,20000,,,site\n"
                                   "biology,,cpu_hour,10,{-50},{10},unloaded\n"
                                   "optics,,billing_hour,10,{-10},{10},no-billing\n"
                                   "optics,,money,10,{-10},{10},no-rates\n"
                                   "fysics,,cpu_hour,10,{-10},{10},typo\n"
                                   "physics,east,cpu_hour,10,{-10},{10},no-cluster\n");

    JsonRows *budgets = query_rows("budgets");
    /* At 360 a day, 3,700 last 10.3 days. The jobs have no names, and so no advice. */
    expect_budget(
        budgets, "runs-out",
        "state=active amount=16300 used=12600 committed=0 remaining=3700 daily_use=360"
        " recent_from={-30} recent_until={0} exhaustion_date={10} days_added=0 expiring=0 incomplete=null");
    /* 2,400 + 3,600 last 16.7 days. */
    expect_budget(budgets, "topped-up",
                  "amount=15000 scheduled=3607 remaining=2400 exhaustion_date={16}");
    expect_budget(budgets, "lasts", "used=240 exhaustion_date=null days_added=0 expiring=520");
    expect_budget(budgets, "overdrawn",
                  "state=exhausted used=360 remaining=-260 exhaustion_date=null");
    expect_budget(budgets, "too-new", "state=exhausted used=144 daily_use=null");
    expect_budget(budgets, "expired", "state=expired used=1920 remaining=3080 expiring=3080");
    expect_budget(budgets, "upcoming", "state=upcoming amount=10 used=0 incomplete=null");
    expect_budget(budgets, "site",
                  "valid_from=null used=14400 exhaustion_date={15} incomplete=null");
    expect_budget(budgets, "unloaded", "used=0 incomplete=unloaded-days");
    expect_budget(budgets, "no-billing",
                  "state=null used=null remaining=null incomplete=unknown-hours");
    expect_budget(budgets, "no-rates", "used=null incomplete=unpriced");
    expect_budget(budgets, "typo", "incomplete=unknown-account");
    expect_budget(budgets, "no-cluster", "used=null incomplete=unknown-cluster");

    expect_text(run_sql("SET timezone = 'Pacific/Kiritimati';"
                        "SELECT concat_ws(' ', amount, used, remaining, exhaustion_date)"
                        " FROM eff.budgets WHERE note = 'runs-out'"),
                expand_dates("16300 12600 3700 {10}"));
    expect_budget(query_rows("%s", expand_dates("budgets -A physics -S {-30} -E {-20}")),
                  "runs-out", "used=5400 committed=null daily_use=360 exhaustion_date={10}");
}

static void move_optics_to_biology(int day_offset)
{
    run_sql(format_string(
        "UPDATE eff_store.account SET days = '(,%1$s)', during = int8range(NULL, %2$s) WHERE account = 'optics';"
        "INSERT INTO eff_store.account VALUES ('west', 'optics', '{biology,optics}', int8range(%2$s, NULL), '[%1$s,)')",
        format_relative_date(day_offset),
        format_string("date_part('epoch', date '%s')::bigint", format_relative_date(day_offset))));
}

Test(budget_balances, money_equals_the_cost_across_rates_and_a_move_and_includes_running_jobs)
{
    load_daily_jobs();
    run_sql(expand_dates("INSERT INTO eff_store.rate (valid_from, unit, price) VALUES"
                         " ('-infinity', 'cpu_hour', 0.01), ('{-20} 00:00Z', 'cpu_hour', 0.02),"
                         " ('-infinity', 'gpu_hour', 1), ('{-5} 06:00Z', 'gpu_hour', 2)"));
    write_file(
        "running.psv",
        expand_dates(
            "JobID|Cluster|Account|State|Start|End|Elapsed|Timelimit|AllocTRES\n"
            "901|west|physics|RUNNING|{-1}T22:00:00|Unknown|02:00:00|2-02:00:00|cpu=4,node=1\n"
            "902|west|optics|RUNNING|{-1}T23:00:00|Unknown|01:00:00|UNLIMITED|cpu=1,node=1\n"));
    run_program("ingest running.psv");
    move_optics_to_biology(-10);
    import_budgets(STATUS_SUCCESS, "physics,,money,2000,{-70},{100},physics\n"
                                   "physics,,cpu_hour,20000,{-70},{1},hours\n"
                                   "biology,,money,2000,{-70},{100},biology\n");

    JsonRows *budgets = query_rows("budgets");
    /* physics: 4,800 * 0.01 + 4,808 * 0.02. optics: 2,400 * 0.01 + 1,200 * 0.02 + 720 * 1. */
    expect_budget(budgets, "physics", "used=912.16 committed=3.84 available=1084");
    /* The running job has 48 hours left, of which 24 are in this budget. */
    expect_budget(budgets, "hours", "used=13208 committed=96");
    /* 1,201 * 0.02 + 126 * 1 + 114 * 2. */
    expect_budget(budgets, "biology", "used=378.02 committed=null available=null");

    expect_budget(query_rows("%s", expand_dates("budgets -S {-1} -E {1}")), "physics",
                  "committed=3.84");

    JsonRows *departments = query_rows("--all --by department -o department,cost");
    for (size_t i = 0; i < count_rows(departments); i++) {
        JsonRow *department = rows_get_row(departments, i);

        expect_text(get_cell(find_row(budgets, "note", get_cell(department, "department")), "used"),
                    get_cell(department, "cost"));
    }

    /* Now optics is not visible to a coordinator of physics, whose budgets still include its past.
     */
    run_program("db grant coordinator %s physics", get_test_role_name("cyd"));
    run_program("db grant coordinator %s biology", get_test_role_name("dee"));
    run_program("db grant user %s", get_test_role_name("ann"));

    static const char query[] =
        "SELECT concat_ws(' ', note, used, remaining, daily_use > 0, incomplete)"
        " FROM eff.budgets ORDER BY 1";
    expect_text(run_sql_on(connect_as_test_role("cyd"), query),
                "hours restricted\nphysics restricted");
    expect_text(run_sql_on(connect_as_test_role("dee"), query),
                "biology 378.02 1621.98 t unloaded-days");
    expect_text(run_sql_on(connect_as_test_role("dee"), "SELECT account FROM eff.budget_entries"),
                "biology");
    expect_text(run_sql_on(connect_as_test_role("ann"), query), "");

    const TestProcess *page = run_as_test_role("cyd", STATUS_SUCCESS, "budgets");
    expect_contains(page->err, "Incomplete (restricted)");
    expect_contains(page->out, "The use of its 20,000 CPU hours is unknown.");
    expect_not_contains(page->out, "biology");
    run_as_test_role("cyd", STATUS_FAILED, "budgets --account biology");
    run_as_test_role("cyd", STATUS_FAILED, "budgets import budgets.csv");
    expect_contains(run_as_test_role("ann", STATUS_FAILED, "budgets")->err, "only coordinators");
}

Test(budget_balances, survive_pruning_and_unloading)
{
    load_daily_jobs();
    import_budgets(STATUS_SUCCESS, "physics,west,cpu_hour,16300,{-35},{300},grant\n");
    run_program("db prune --before %.7s --yes", format_relative_date(-4));
    expect_budget(query_rows("budgets"), "grant", "used=12600 incomplete=null");

    use_new_warehouse();
    run_program("ingest jobs.psv");
    import_budgets(STATUS_SUCCESS, "physics,west,cpu_hour,16300,{-35},{300},grant\n");
    run_program("db unload 1 --yes");
    expect_budget(query_rows("budgets"), "grant", "amount=16300 used=null");
}
