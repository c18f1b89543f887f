/* The dated account tree: loading it from files, and the totals, filters and views that use it. */
#include "tests/e2e/access/fixture.h"
#include "tests/e2e/reports/readers.h"

SUITE(account_tree);

#define HEADER "Cluster|Account|ParentName|User\n"
#define LINEAGES                                                                                   \
    "SELECT concat_ws(' ', account, lineage, days, during) FROM eff_store.account ORDER BY account, days"

/* On 10 March optics, with its child lasers, moves from physics to engineering. Job 2 runs for 12
 * hours on each side of that midnight. The tree lacks the account of job 5. */
static void write_inputs(void)
{
    write_file("jobs.psv",
               "Cluster|JobID|User|Account|State|Start|Elapsed|AllocTRES\n"
               "east|1|u1|optics|COMPLETED|2026-03-02T00:00:00|10:00:00|cpu=2,node=1\n"
               "east|2|u1|lasers|COMPLETED|2026-03-09T12:00:00|1-00:00:00|cpu=1,node=1\n"
               "east|3|u2|optics|COMPLETED|2026-04-02T00:00:00|05:00:00|cpu=3,node=1\n"
               "east|4|u2|physics|COMPLETED|2026-03-20T00:00:00|01:00:00|cpu=7,node=1\n"
               "east|5|u3|other|COMPLETED|2026-03-03T00:00:00|01:00:00|cpu=1,node=1\n");
    write_file("before.psv", HEADER "east|root||\neast|root||root\neast|physics|root|\n"
                                    "east|optics|physics|\neast|optics||u1\neast|lasers|optics|\n");
    write_file("after.psv",
               HEADER "east|root||\neast| engineering|root|\neast|  optics|engineering|\n"
                      "east|   lasers|optics|\neast| physics|root|\n");
    set_modification_time("before.psv", 1772323200); /* 2026-03-01 */
}

static void load_inputs(void)
{
    write_inputs();
    run_program("ingest jobs.psv before.psv");
    run_program("ingest after.psv --observed-at 2026-03-10T15:00");
}

/* Returns the rows of a summary with `arguments` as "KEY|...|CPU_HOURS", separated by spaces. */
static const char *sum_cpu_hours(const char *by, const char *arguments)
{
    return replace_regex(
        run_program("--by %1$s --sort %1$s -o %1$s,cpu_hours -nP %2$s", by, arguments)->out, "\\n",
        " ");
}

Test(account_tree, totals_and_filters_use_the_tree_of_the_time)
{
    load_inputs();
    /* No rollup has the state, so the second pass reads job rows. */
    for (char **filter = split_string(",--state COMPLETED", ','); *filter; filter++) {
        expect_text(sum_cpu_hours("department", format_string("--all %s", *filter)),
                    "engineering|27 physics|39 |1 ");
        expect_text(
            sum_cpu_hours("month", format_string("--all --department engineering %s", *filter)),
            "2026-03|12 2026-04|15 ");
        expect_text(
            sum_cpu_hours("account",
                          format_string("--month 2026-03 --department physics %s", *filter)),
            "lasers|12 optics|20 physics|7 ");
    }
    expect_text(sum_cpu_hours("department", "-S 2026-03-09T18:00 -E 2026-03-10T03:00"),
                "engineering|3 physics|6 ");
    expect_text(sum_cpu_hours("account", "--all --department optics,other"),
                "lasers|24 optics|35 other|1 ");
    expect_text(join_column(query_rows("jobs --all --department physics"), "job_id"), "1 2 4");
    expect_text(join_column(query_rows("jobs -S 2026-03-10 --department physics"), "job_id"), "4");

    run_sql(
        "INSERT INTO eff_store.rate (valid_from, unit, price) VALUES ('-infinity', 'cpu_hour', 2)");
    expect_text(run_program("jobs --all --department physics -o job_id,cpu_hours,cost -nP")->out,
                "1|20|40\n2|12|24\n4|7|14\n");
    expect_text(
        run_program(
            "jobs -E 2026-03-10T03:00 -S 2026-03-01 --department engineering -o job_id,cpu_hours,cost -nP")
            ->out,
        "2|3|6\n");
}

Test(account_tree, views_use_the_tree_of_the_time)
{
    load_inputs();
    expect_text(run_sql("SELECT concat(job_id, department) FROM eff.jobs ORDER BY 1"),
                "1physics\n2engineering\n3engineering\n4physics\n5");
    expect_text(run_sql("SELECT concat(department, sum(cpu_hours)) FROM eff.usage_daily"
                        " GROUP BY department ORDER BY department"),
                "engineering27\nphysics39\n1");
    expect_text(run_sql("SELECT concat_ws(' ', month, account, department, cpu_hours)"
                        " FROM eff.usage_monthly ORDER BY 1"),
                "2026-03-01 lasers engineering 12\n2026-03-01 lasers physics 12\n"
                "2026-03-01 optics physics 20\n2026-03-01 other 1\n"
                "2026-03-01 physics physics 7\n2026-04-01 optics engineering 15");
    expect_text(
        run_sql(
            "SELECT concat_ws(' ', parent, lineage, to_char(since_time, '+MM-DD HH24'), to_char(until_time, '-MM-DD HH24'))"
            " FROM eff.accounts WHERE account = 'optics' ORDER BY until_time"),
        "physics {physics,optics} -03-10 15\nengineering {engineering,optics} +03-10 15");
}

Test(account_tree, each_department_gets_a_report_of_its_own_hours)
{
    load_inputs();
    run_program("report --month 2026-03 --each department --as pdf --out out");
    expect_text(list_files("out"), "engineering-2026-03.pdf physics-2026-03.pdf");

    const char *text = read_pdf_text("out/engineering-2026-03.pdf");
    expect_contains(text, "Total 1 100% 12.0");
    expect_not_contains(text, "physics");
    expect_contains(read_pdf_text("out/physics-2026-03.pdf"), "Total 2 100% 39.0");
    expect_match(run_with_status(STATUS_FAILED,
                                 "report --month 2026-03 -A other --each department --out out")
                     ->err,
                 "^[^\n]*no matching job has a known department[^\n]*account tree[^\n]*\n$");
}

Test(account_tree, a_coordinator_sees_the_charges_and_budgets_of_their_current_accounts)
{
    load_inputs();
    write_file("rates.csv", "valid_from,unit,price\n2026-01-01,cpu_hour,2\n");
    write_file("budgets.csv", "account,unit,amount,valid_from,valid_until\n"
                              "engineering,money,100,2026-01-01,2027-01-01\n"
                              "physics,money,100,2026-01-01,2027-01-01\n");
    run_program("rates import rates.csv");
    run_program("budgets import budgets.csv");
    run_program("statement close --month 2026-03");
    run_sql(format_string("INSERT INTO eff_store.coordinator VALUES ('east', 'engineering', '%s'),"
                          " ('east', 'physics', '%s')",
                          get_test_role_name("eng"), get_test_role_name("phy")));
    run_program("db grant user %s,%s", get_test_role_name("eng"), get_test_role_name("phy"));

    static const char query[] =
        "SELECT concat_ws(' ', source, account, round(sum(amount))) FROM ("
        " SELECT 'budget', account, amount FROM eff.budgets"
        " UNION ALL SELECT 'charge', account, cost FROM eff.charges"
        " UNION ALL SELECT 'month', account, cost FROM eff.usage_monthly"
        " UNION ALL SELECT 'statement', account, amount FROM eff.statements"
        ") amounts (source, account, amount) GROUP BY source, account ORDER BY 1";
    expect_text(run_sql_on(connect_as_test_role("eng"), query),
                "budget engineering 100\ncharge lasers 48\ncharge optics 70\nmonth lasers 48\n"
                "month optics 70\nstatement lasers 48\nstatement optics 40");
    expect_text(run_sql_on(connect_as_test_role("phy"), query),
                "budget physics 100\ncharge physics 14\nmonth physics 14\nstatement physics 14");
    expect_contains(
        run_as_test_role("phy", STATUS_SUCCESS, "statement --month 2026-03 --department physics")
            ->err,
        "that you do not coordinate now: lasers, optics.");
}

Test(account_tree, a_coordinator_in_slurm_sees_no_other_cluster_and_loses_access_when_removed)
{
    static const char query[] =
        "SELECT coalesce(string_agg(DISTINCT cluster || '/' || account, ' '), 'none') FROM eff.jobs";

    load_inputs();
    run_sql(
        format_string("INSERT INTO eff_store.coordinator VALUES ('east', 'engineering', '%1$s'),"
                      " ('east', 'physics', '%1$s')",
                      get_test_role_name("eng")));
    run_program("db grant user %s", get_test_role_name("eng"));

    PGconn *coordinator = connect_as_test_role("eng");
    expect_text(run_sql_on(coordinator, query), "east/lasers east/optics east/physics");

    write_file("west.psv", "Cluster|JobID|User|Account|State|Start|Elapsed|AllocTRES\n"
                           "west|1|u4|physics|COMPLETED|2026-03-02T00:00:00|10:00:00|cpu=2\n"
                           "west|2|u4|lasers|COMPLETED|2026-03-02T00:00:00|10:00:00|cpu=2\n");
    run_program("ingest west.psv");
    expect_text(run_sql_on(coordinator, query), "east/optics");

    /* Any commit of a writer updates the grants, as that of a resync does. */
    run_sql("DELETE FROM eff_store.coordinator");
    run_program("ingest after.psv --observed-at 2026-03-11");
    expect_text(run_sql_on(coordinator, query), "none");
}

Test(account_tree, a_statement_shows_the_departments_of_a_moved_account)
{
    load_inputs();
    write_file("rates.csv", "unit,price\ncpu_hour,2\n");
    run_program("rates import rates.csv");
    expect_match(
        run_program("statement --month 2026-03 -A lasers")->out,
        "\nengineering +u1 +CPU hours +12.00 +2.00 +24.00\nphysics +u1 +CPU hours +12.00 ");

    expect_contains(run_program("statement --month 2026-03 -A optics")->err,
                    "\"optics\" has subaccounts");
    expect_text(run_program("statement --month 2026-03 --department optics --csv")->err, "");

    /* optics, with lasers, has 20 + 24 CPU hours. physics has 20 + 12 before the move, and its
     * own 7. */
    run_program(
        "statement --month 2026-03 --department optics,physics --each department --as html --out out");
    expect_text(list_files("out"), "statement-optics-2026-03.html statement-physics-2026-03.html");
    expect_contains(read_html_text("out/statement-optics-2026-03.html"), "Total: 88.00");
    expect_contains(read_html_text("out/statement-physics-2026-03.html"), "Total: 78.00");
}

Test(account_tree, the_tree_depends_only_on_the_set_of_loads)
{
    load_inputs();

    const char *expected = run_sql(LINEAGES),
               *accounts = run_sql("SELECT a::text FROM eff.accounts a ORDER BY 1");
    use_new_warehouse();
    run_program("ingest after.psv --observed-at 2026-03-10T15:00");

    const char *without_earlier_file = run_sql(LINEAGES);
    expect_text(run_program("ingest before.psv")->err, "Loaded 4 accounts.\n");
    assert_same_text(run_sql(LINEAGES), expected, "the lineages in reverse order");
    run_program("db rebuild");
    assert_same_text(run_sql("SELECT a::text FROM eff.accounts a ORDER BY 1"), accounts,
                     "eff.accounts");
    run_program("db unload %s --yes",
                run_sql("SELECT load_id FROM eff.loads WHERE source LIKE '%before.psv'"));
    assert_same_text(run_sql(LINEAGES), without_earlier_file, "the lineages after an unload");
}

Test(account_tree, a_move_holds_from_midnight_in_the_warehouse_time_zone)
{
    load_inputs();
    /* In Tokyo the move was observed on 11 March, which starts 3 hours after job 2 ends. */
    run_program("db set timezone Asia/Tokyo");
    expect_text(sum_cpu_hours("department", "--all --account lasers"), "physics|24 ");
    /* In Los Angeles, 10 March starts at 07:00 UTC, 19 hours into job 2. */
    run_program("db set timezone America/Los_Angeles");
    expect_text(sum_cpu_hours("department", "--all --account lasers"), "engineering|5 physics|19 ");
}

Test(account_tree, invalid_associations_are_rejected)
{
    write_file("fixed.txt",
               "   Account   Par Name \n---------- ---------- \n      root            \n"
               "   physics       root \n   physics            \n"
               "engineeri+       root \n    optics     optics \n");

    const char *messages = run_with_status(STATUS_ROWS_REJECTED, "ingest fixed.txt")->err;
    expect_contains(messages,
                    "fixed.txt:6: rejected: its Cluster, Account or ParentName is truncated");
    expect_contains(messages,
                    "fixed.txt:7: rejected: its Account is root or equals its ParentName");
    expect_text(run_sql("SELECT account FROM eff.accounts ORDER BY 1"), "physics\nroot");

    write_file("default.psv", "Cluster|Account|User|Partition|Share|GrpJobs\neast|root|||1|\n");
    expect_contains(run_with_status(STATUS_FAILED, "ingest default.psv")->err,
                    "format=Cluster,Account,ParentName,User");
}
