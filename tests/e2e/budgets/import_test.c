/* Tests of `budgets import`, `budgets entries` and `budgets remove`. */
#include "tests/e2e/budgets/fixture.h"

SUITE(budget_import);

static const char *list_entries(void)
{
    return run_sql("SELECT concat_ws(' ', account, cluster, unit, amount, valid_from, valid_until)"
                   " FROM eff.budget_entries ORDER BY entry_id");
}

Test(budget_import, top_ups_and_corrections_are_entries_and_a_repeated_import_adds_none)
{
    static const char rows[] = "physics,,cpu_hour,250.5,2026-06-01,,top-up\n"
                               "physics,,CPU_hour,1000,2026-01-01,2027-01-01,grant\n"
                               "physics,,cpu_hour,2000,2027-01-01,2028-01-01,grant\n";
    static const char expected[] = "physics cpu_hour 1000 2026-01-01 2027-01-01\n"
                                   "physics cpu_hour 2000 2027-01-01 2028-01-01\n"
                                   "physics cpu_hour 250.5 2026-06-01 2027-01-01";
    PGconn *writer = connect_to_warehouse();

    /* No import may wait for the writers' lock. */
    run_sql_on(writer, "BEGIN; SELECT 1 FROM eff_store.warehouse FOR UPDATE");
    expect_contains(import_budgets(STATUS_SUCCESS, rows)->err,
                    "Line 2 changes the cpu_hour budget of physics from 1000 to 1250.5.");
    expect_text(list_entries(), expected);
    expect_contains(import_budgets(STATUS_SUCCESS, rows)->err, "3 already stored");
    expect_text(list_entries(), expected);

    const char *messages =
        import_budgets(STATUS_SUCCESS, "physics,,cpu_hour,900,2026-01-01,2027-01-01,grant\n"
                                       "physics,,cpu_hour,50,2026-03-01,2026-04-01,\n")
            ->err;
    expect_contains(messages,
                    "Line 2 corrects the cpu_hour budget of physics from 1250.5 to 1150.5");
    expect_contains(messages, "Line 3 overlaps");
    expect_text(
        join_column(query_rows("budgets entries --month 2026-05 --sort entry_id"), "amount"),
        "1000 250.5 -100");

    expect_contains(run_with_status(STATUS_FAILED, "budgets remove 4 99")->err, "\"99\"");
    expect_text(run_program("budgets remove 4 5")->err,
                "Removed entry 4, which added -100 to the cpu_hour budget of physics.\n"
                "Removed entry 5, which added 50 to the cpu_hour budget of physics.\n");
    expect_text(list_entries(), expected);
}

Test(budget_import, each_invalid_line_is_named_and_nothing_is_stored)
{
    const char *message = import_budgets(STATUS_FAILED, "a,,cpu_hour,1,2026-01-01,,\n"
                                                        "b,,cpu_days,1,2026-01-01,,\n"
                                                        "c,,money,1,2026-02-01,2026-02-01,\n"
                                                        "d,,money,1,2026-02-01 12:00,,\n"
                                                        ",,money,1,,,\n"
                                                        "a,,cpu_hour,2,2026-01-01,2027-01-01,\n")
                              ->err;

    expect_match(message, "3: unit \"cpu_days\" is not one of");
    expect_match(message, "4: valid_until 2026-02-01 is not after");
    expect_match(message, "5: valid_from \"2026-02-01 12:00\" is not a midnight");
    expect_match(message, "6: .*account");
    expect_match(message, "7: it has the budget, valid_from and note of line 2");
    expect_text(list_entries(), "");
    expect_contains(run_with_status(STATUS_USAGE, "budgets import budgets.csv --account a")->err,
                    "does not take --account");
}

Test(budget_import, a_changed_limit_of_slurm_is_an_entry_of_today)
{
    static const char format[] = "Cluster|Account|User|GrpTRESMins\n"
                                 "west|root||cpu=60\n"
                                 "west|physics||cpu=%d,energy=5,gres/gpu:a100=60,mem=1.50G\n"
                                 "west|physics|ann|cpu=60\n";

    write_file("limits.psv", format_string(format, 100));
    expect_contains(run_program("budgets import limits.psv --since 2026-01-01")->err,
                    "gres/gpu:a100");
    write_file("limits.psv", format_string(format, 6100));
    run_program("budgets import limits.psv");
    expect_text(list_entries(), expand_dates("physics west cpu_hour 1.666667 2026-01-01\n"
                                             "physics west gib_hour 0.025 2026-01-01\n"
                                             "physics west cpu_hour 100 {0}"));

    write_file("limits.psv", "Cluster|Account|User|GrpTRESMins\nwest|physics||cpu=many\n");
    expect_contains(run_with_status(STATUS_FAILED, "budgets import limits.psv")->err, "line 2");
}
