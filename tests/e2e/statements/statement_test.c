/* Statements, closing and adjustments, with amounts that are computed by hand. */
#include "tests/e2e/access/fixture.h"
#include "tests/e2e/reports/readers.h"

SUITE(statement);

#define HEADER "JobID|Cluster|User|Account|State|Submit|Start|End|Elapsed|AllocTRES|TotalCPU\n"
#define LINE_COLUMNS "-o kind,account,username,description,quantity,amount,currency -P -n"
#define JOB_COLUMNS "--by job -o kind,job_id,quantity,amount -P -n"
#define FROZEN_ROWS_QUERY                                                                          \
    "SELECT r::text FROM eff.statements r UNION ALL SELECT r::text FROM eff.statement_jobs r ORDER BY 1"

/* Job 3 has 4 hours in March and 6 in April. Jobs 4 and 5 each cost 0.004. */
static void load_jobs_and_rates(void)
{
    write_file(
        "jobs.psv", HEADER
        "1|west|user1|physics|COMPLETED|2026-03-02T00:00:00|2026-03-02T00:00:00|2026-03-02T10:00:00|10:00:00|cpu=10,gres/gpu=2|60:00:00\n"
        "2|west|user1|physics|COMPLETED|2026-03-15T22:00:00|2026-03-15T22:00:00|2026-03-16T03:00:00|05:00:00|cpu=5|25:00:00\n"
        "3|west|user2|biology|COMPLETED|2026-03-31T20:00:00|2026-03-31T20:00:00|2026-04-01T06:00:00|10:00:00|cpu=10|100:00:00\n"
        "4|west|user2|physics|COMPLETED|2026-03-03T00:00:00|2026-03-03T00:00:00|2026-03-03T00:12:00|00:12:00|cpu=1|00:12:00\n"
        "5|west|user2|physics|COMPLETED|2026-03-04T00:00:00|2026-03-04T00:00:00|2026-03-04T00:12:00|00:12:00|cpu=1|00:12:00\n");
    write_file("rates.csv",
               "valid_from,unit,price\n2026-01-01,cpu_hour,0.02\n2026-03-16,cpu_hour,0.025\n");
    run_program("ingest jobs.psv");
    run_program("rates import rates.csv");
    run_sql("INSERT INTO eff_store.setting VALUES ('', 'currency', 'EUR')");
}

static void load_late_job(void)
{
    write_file(
        "late.psv", HEADER
        "6|west|user1|physics|COMPLETED|2026-03-05T00:00:00|2026-03-05T00:00:00|2026-03-05T05:00:00|05:00:00|cpu=10|50:00:00\n");
    run_program("ingest late.psv");
}

Test(statement, has_a_line_for_each_user_and_rate_in_every_format)
{
    load_jobs_and_rates();

    const TestProcess *listing = run_program("statement --month 2026-03 " LINE_COLUMNS);
    expect_text(listing->out, "charge|biology|user2|CPU hours, from 2026-03-16|40|1.00|EUR\n"
                              "charge|physics|user1|CPU hours|110|2.20|EUR\n"
                              "charge|physics|user1|CPU hours, from 2026-03-16|15|0.38|EUR\n"
                              "charge|physics|user1|GPU hours, unpriced|20||EUR\n"
                              "charge|physics|user2|CPU hours|0.4|0.01|EUR\n");
    expect_contains(listing->err, "unpriced");
    expect_cells(
        find_row(query_rows("statement --month 2026-03 --by account"), "account", "physics"),
        "amount=2.59 amount_wasted=0.80 fully_priced=false");
    expect_text(run_program("statement --month 2026-03 -A physics -u user2 " JOB_COLUMNS)->out,
                "charge|4|0.2|0.004\ncharge|5|0.2|0.004\n");
    expect_match(run_program("statement --month 2026-03 -A physics")->out,
                 "(?s)Total: 2.59 EUR.*Provisional.*\nTotal[ -]+2.59\n");

    run_program("statement --month 2026-03 --each account --out statements");
    expect_contains(list_files("statements"),
                    "statement-physics-2026-03.html statement-physics-2026-03.jobs.csv "
                    "statement-physics-2026-03.lines.csv statement-physics-2026-03.pdf");
    expect_contains(read_pdf_text("statements/statement-physics-2026-03.pdf"),
                    "user1 CPU hours 110.00 0.02 2.20");
    expect_valid_pdf_layout("statements/statement-physics-2026-03.pdf");
    expect_cells(
        rows_get_row(read_xlsx_rows("statements/statement-biology-2026-03.xlsx", "jobs"), 0),
        "job_id=3 quantity=40.0 amount=1.0");
    expect_not_contains(read_html_text("statements/statement-biology-2026-03.html"), "user1");
}

Test(statement, a_later_difference_is_an_adjustment_in_the_next_open_period)
{
    load_jobs_and_rates();
    expect_contains(run_program("statement close --month 2026-03")->err,
                    "5 lines, including 0 adjustments: 3.59 EUR");
    load_late_job();
    write_file("gpus.csv", "unit,price\ngpu_hour,1.5\n");
    run_program("rates import gpus.csv");

    static const char april[] = "charge|biology|user2|CPU hours|60|1.50|EUR\n"
                                "adjustment|physics|user1|CPU hours|50|1.00|EUR\n"
                                "adjustment|physics|user1|GPU hours|20|30.00|EUR\n"
                                "adjustment|physics|user1|GPU hours, unpriced|-20||EUR\n";
    expect_text(run_program("statement --month 2026-04 " LINE_COLUMNS)->out, april);
    run_program("statement close --month 2026-04");
    run_program("db unload 2 --yes");
    expect_text(run_program("statement --month 2026-04 " LINE_COLUMNS)->out, april);
    expect_text(run_program("statement --month 2026-05 " JOB_COLUMNS)->out,
                "adjustment|6|-50|-1\n");

    /* It has the 2 hours of job 2 before the change of rate. */
    const TestProcess *day =
        run_program("statement --since 2026-03-15 --until 2026-03-16 -o status,amount -P -n");
    expect_text(day->out, "recomputed|0.20\n");
    expect_contains(day->err, "only a part of a closed period");
}

static const char *list_may_adjustments(void)
{
    return run_program("statement --month 2026-05 -o usage_from,department,quantity,amount -P -n")
        ->out;
}

/* March has a change of rate, so its digest is of the daily rollup, and April's of the monthly. */
Test(statement, a_closed_period_is_recomputed_only_if_its_inputs_changed)
{
    load_jobs_and_rates();
    load_late_job();
    run_program("statement close --month 2026-03");
    run_program("statement close --month 2026-04");

    /* Recomputing either month would now find a difference. */
    run_sql("UPDATE eff_store.statement_line SET amount = amount + 1 WHERE account = 'biology'");
    expect_text(list_may_adjustments(), "");
    run_sql("UPDATE eff_store.statement_line SET amount = amount - 1 WHERE account = 'biology'");

    /* The totals of March stay the same, and the 50 hours of job 6 move to the other rate. */
    write_file(
        "moved.psv", HEADER
        "6|west|user1|physics|COMPLETED|2026-03-05T00:00:00|2026-03-20T00:00:00|2026-03-20T05:00:00|05:00:00|cpu=10|50:00:00\n");
    run_program("db unload 2 --yes");
    run_program("ingest moved.psv");
    expect_text(list_may_adjustments(), "2026-03-01||-50|-1.00\n2026-03-01||50|1.25\n");

    write_file("tree.psv", "Cluster|Account|ParentName\nwest|life|root\nwest|biology|life\n");
    run_program("ingest tree.psv");
    expect_contains(list_may_adjustments(), "2026-04-01|life|60|1.50\n2026-04-01||-60|-1.50\n");
}

Test(statement, only_a_whole_past_open_period_can_be_closed)
{
    static const struct {
        const char *arguments, *message;
        int status;
    } cases[] = {
        { "", "needs a period", STATUS_USAGE },
        { "--month 2026-03 -A physics", "does not take --account", STATUS_USAGE },
        { "--month this", "has not ended", STATUS_FAILED },
        { "--since 2026-01-01T12:00 --until 2026-02-01", "must be midnights", STATUS_USAGE },
        { "--month 2026-03", "Closed 2026-03-01 to 2026-03-31", STATUS_SUCCESS },
        { "--month 2026-03", "already closed", STATUS_SUCCESS },
        { "--quarter 2026-Q1", "a part of it is closed", STATUS_FAILED },
        { "--month 2026-05", "from 2026-04-01 until 2026-05-01 is still open", STATUS_SUCCESS },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        expect_contains(
            run_with_status(cases[i].status, "statement close %s", cases[i].arguments)->err,
            cases[i].message);
    expect_text(run_program("statement periods -o period_from,period_until -P -n")->out,
                "2026-03-01|2026-04-01\n2026-05-01|2026-06-01\n");
}

static const char *print_march(void)
{
    return format_string("%s%s", run_program("statement --month 2026-03")->out,
                         run_program("statement --month 2026-03 --by job --csv")->out);
}

Test(statement, a_closed_statement_never_changes)
{
    load_jobs_and_rates();
    run_program("statement close --month 2026-03");

    const char *march = print_march(), *frozen_rows = run_sql(FROZEN_ROWS_QUERY);
    run_program("db rename-cluster west east");
    run_program("db rebuild");
    run_program("db set currency USD");
    run_program("db set timezone Europe/Paris");
    load_late_job();

    /* April starts where March ended, and the adjustment is in March's currency. */
    expect_text(run_program("statement --month 2026-04 " LINE_COLUMNS)->out,
                "charge|biology|user2|CPU hours|60|1.50|USD\n"
                "adjustment|physics|user1|CPU hours|50|1.00|EUR\n");
    assert_same_text(print_march(), march, "March after changes of settings");

    /* March's bounds are now inside days. Pruning keeps the sums on both sides of them. */
    const char *april = run_program("statement --month 2026-04 " LINE_COLUMNS)->out;
    run_program("db prune --before 2026-05 --yes");
    expect_text(run_program("statement --month 2026-04 " LINE_COLUMNS)->out, april);

    run_program("db drop-cluster east --yes");
    run_program("db backup all.backup");
    expect_contains(run_with_status(STATUS_FAILED, "db restore all.backup")->err, "not empty");
    use_new_database();
    run_program("db restore all.backup");
    assert_same_text(print_march(), march, "March after a restore");
    assert_same_text(run_sql(FROZEN_ROWS_QUERY), frozen_rows, "the views");
    expect_cells(
        find_row(query_rows("statement --month 2026-04 --by account"), "account", "physics"),
        "adjustments=-2.59 currency=EUR");
}

Test(statement, a_pruned_period_is_closed_without_its_jobs)
{
    load_jobs_and_rates();
    run_program("db prune --before 2026-04 --yes");
    run_program("statement close --month 2026-03");
    expect_text(run_program("statement --month 2026-03 -A physics -u user2 " JOB_COLUMNS)->out,
                "charge||0.4|0.008\n");
    expect_text(run_program("statement --month 2026-04 -o kind,amount -P -n")->out,
                "charge|1.50\n");
}

/* Job 1 has 50 CPU hours on each side of the change of rate, and job 7 has 10. */
Test(statement, a_pruned_day_keeps_its_change_of_rate_and_gets_adjustments)
{
    load_jobs_and_rates();
    write_file("noon.csv", "valid_from,unit,price\n2026-03-02T05:00,cpu_hour,0.1\n");
    run_program("rates import noon.csv");
    run_program("statement close --month 2026-03");
    load_late_job();
    run_program("db prune --before 2026-04 --yes");
    expect_text(run_program("statement --month 2026-04 -A physics " LINE_COLUMNS)->out,
                "adjustment|physics|user1|CPU hours, from 2026-03-02|50|5.00|EUR\n");

    write_file(
        "older.psv", HEADER
        "7|west|user1|physics|COMPLETED|2026-03-02T04:00:00|2026-03-02T04:00:00|2026-03-02T06:00:00|02:00:00|cpu=10|20:00:00\n");
    run_program("ingest older.psv");
    write_file("new.csv", "valid_from,unit,price\n2026-01-01,cpu_hour,0.03\n"
                          "2026-03-02T05:00,cpu_hour,0.1\n2026-03-16,cpu_hour,0.025\n");
    run_program("rates import --replace new.csv");
    run_program("statement close --month 2026-04");
    expect_text(
        run_program(
            "statement --month 2026-04 -A physics -o price,quantity,amount --sort price -P -n")
            ->out,
        "0.02|-50|-1.00\n0.03|60|1.80\n0.1|60|6.00\n");

    write_file("other.csv", "valid_from,unit,price\n2026-03-02T06:00,gpu_hour,1\n");
    expect_match(run_with_status(STATUS_FAILED, "rates import other.csv")->err,
                 "2: valid_from 2026-03-02.06:00.* pruned; use 2026-03-02 or 2026-03-03 instead");
}

Test(statement, explains_its_columns_and_warns_of_an_unknown_account)
{
    expect_match(run_program("statement -o help")->out,
                 "(?s)^period_from .*\namount_wasted +The part");
    expect_match(run_program("statement --by job -o help")->out, "\njob_id +The job");
    expect_match(run_program("statement --by user -o help")->out,
                 "(?s)^username .*\nfully_priced ");
    expect_match(run_program("statement periods -o help")->out, "\nclosed_by +The role");

    load_jobs_and_rates();
    expect_text(run_program("statement --month 2026-03 -A biology,fysics")->err,
                "The warehouse has no account \"fysics\".\n");
}

Test(statement, a_coordinator_sees_only_their_accounts)
{
    load_jobs_and_rates();
    run_program("statement close --month 2026-03");
    load_late_job();
    run_sql(format_string("CREATE ROLE %s LOGIN", get_test_role_name("cyd")));
    run_program("db grant coordinator %s biology", get_test_role_name("cyd"));

    PGconn *coordinator = connect_as_test_role("cyd");
    expect_text(run_sql_on(coordinator, "SELECT account FROM eff.statements UNION ALL"
                                        " SELECT account FROM eff.statement_jobs UNION ALL"
                                        " SELECT account FROM eff_store.statement_line"),
                "biology\nbiology\nbiology");
    expect_text(
        run_as_test_role("cyd", STATUS_SUCCESS, "statement --all -o status,account,amount -P -n")
            ->out,
        "closed|biology|1.00\nopen|biology|1.50\n");
    run_as_test_role("cyd", STATUS_FAILED, "statement --month 2026-03 -A physics");
    expect_contains(run_as_test_role("cyd", STATUS_FAILED, "statement close --month 2026-04")->err,
                    "may only read");
    expect_contains(run_as_test_role("cyd", STATUS_FAILED, "rates import rates.csv")->err,
                    "may only read");
}
