/* Tests of budgets in reports, mail and metrics. See load_daily_jobs() for the usage. */
#include "tests/e2e/access/fixture.h"
#include "tests/e2e/budgets/fixture.h"
#include "tests/e2e/reports/readers.h"

#define NOTIFY "notify --budgets-only " WITH_MAIL

SUITE(budget_outputs);

Test(budget_outputs, an_account_report_and_metrics_show_the_balance)
{
    load_daily_jobs();
    import_budgets(STATUS_SUCCESS, "physics,,cpu_hour,16300,{-35},{300},Grant of ann\n"
                                   "physics,,gpu_hour,5,{-35},{-34},\n");

    run_program("report --each account --all --as html --out reports");

    const char *report = read_html_text("reports/physics.html");
    expect_contains(
        report, expand_dates("12,600 of 16,300 CPU hours were used by {-1}, which leaves 3,700."));
    expect_contains(report, expand_dates("it runs out on {10}."));
    expect_contains(report, "would not add a day");
    expect_contains(report, "Burn-down");
    expect_contains(report, "Even pace");
    expect_not_contains(read_html_text("reports/optics.html"), "Budget");

    run_program("report --account physics --all --anonymous --sections budgets --out report.xlsx");
    expect_cells(find_row(read_xlsx_rows("report.xlsx", "budgets"), "unit", "cpu_hour"),
                 "used=12600 note=null");

    const char *metrics = run_program("metrics")->out;
    const char *labels =
        format_string("{account=\"physics\",cluster=\"\",unit=\"cpu_hour\",valid_until=\"%s\"}",
                      format_relative_date(300));
    expect_contains(metrics, format_string("\nsreport_eff_budget_amount%s 16300\n", labels));
    expect_contains(metrics, format_string("\nsreport_eff_budget_remaining%s 3700\n", labels));
    expect_contains(
        metrics, format_string("\nsreport_eff_budget_exhaustion_timestamp_seconds%s %s\n", labels,
                               run_sql(expand_dates("SELECT date_part('epoch', date '{10}')"))));
    expect_not_contains(metrics, "unit=\"gpu_hour\"");
}

Test(budget_outputs, notify_warns_once_at_each_threshold)
{
    load_daily_jobs();
    install_fake_sendmail("");
    run_sql("INSERT INTO eff_store.coordinator VALUES ('west', 'physics', 'cyd')");
    /* 12,600 are used. */
    import_budgets(STATUS_SUCCESS, "physics,,cpu_hour,15750,{-35},{300},grant\n");
    expect_contains(run_program(NOTIFY " --budget-thresholds 81")->err,
                    "No budget has reached 81% (--budget-thresholds); the highest use is 80%.");
    expect_match(
        run_program("notify " WITH_MAIL)->out,
        "^To: cyd@example.org\nSubject: Account physics has used at least 80% of its budget in CPU hours$");
    expect_text(list_files("outbox"), "");

    run_program(NOTIFY " --send");
    expect_contains(run_program(NOTIFY " --send")->err, "Skipped 1 budget warning");
    expect_text(list_files("outbox"), "1");
    expect_contains(read_file("outbox/1"), "Hello cyd,");

    /* Passing two thresholds gives one mail. Without a coordinator it goes to the site. */
    import_budgets(STATUS_SUCCESS,
                   "physics,,cpu_hour,-3150,{0},,cut\noptics,,gpu_hour,260,{-10},,\n");
    install_fake_sendmail("exit 67");
    run_with_status(STATUS_FAILED, NOTIFY " --send --account physics");
    install_fake_sendmail("");
    expect_text(run_program(NOTIFY " --send")->out,
                "Sent to hpc@example.org\nSent to cyd@example.org\n");
    expect_text(
        run_sql("SELECT threshold_percent FROM eff_store.budget_warning ORDER BY warning_id"),
        "80\n90\n100");

    /* After a top-up, a threshold warns again once the use grows to it. */
    import_budgets(STATUS_SUCCESS, "physics,,cpu_hour,1500,{0},,top-up\n");
    expect_text(run_program(NOTIFY)->out, "");
    write_file("more.psv",
               expand_dates("JobID|Cluster|Account|State|Start|End|AllocCPUS\n"
                            "900|west|physics|COMPLETED|{-1}T00:00:00|{-1}T01:00:00|90\n"));
    run_program("ingest more.psv");
    expect_contains(run_program(NOTIFY)->out, "has used at least 90% of");
    run_with_status(STATUS_USAGE, NOTIFY " --budget-thresholds 0");
}
