/* The schema version, the derivation version and the hash of the views. */
#include "tests/e2e/harness/dump.h"
#include "tests/e2e/upgrade/released.h"

#include <signal.h>

#define LIST_JOB_KEYS "SELECT job_key || ' ' || job_id FROM eff.jobs ORDER BY job_key"
#define LOWER_DERIVATION_VERSION                                                                   \
    "UPDATE eff_store.warehouse SET derivation_version = derivation_version - 1"
/* Simulates values stored by an older formula. Only half of the job digests change. */
#define CORRUPT_DERIVED_VALUES                                                                     \
    "UPDATE eff_store.job SET used_ms = 1, wasted_ms = 2, digest = digest + job_key % 2;"          \
    " UPDATE eff_store.step SET cpu_ms = 3; DELETE FROM eff_store.finding;"                        \
    " UPDATE eff_store.usage_day SET used = 4; DELETE FROM eff_store.usage_month;"                 \
    " UPDATE eff_store.partition_month SET wasted = 5; DELETE FROM eff_store.run_day;"             \
    " UPDATE eff_store.user_year SET used = 6;"                                                    \
    " UPDATE eff_store.node SET arch = 'stale'; " LOWER_DERIVATION_VERSION

SUITE(versions);

/* Loads two dumps whose job keys fall into different derivation batches. */
static void load_two_batches(void)
{
    simulate_cluster(300, 40, "2026-04-10");

    const SacctDump *dump = dump_read("sacct.psv", '|');
    run_program("ingest %s " SIMULATED_NODES, dump_write(dump_slice(dump, 0, 0.5), NULL, '|'));
    run_sql("UPDATE eff_store.warehouse SET next_job_key = 64000");
    run_program("ingest %s", dump_write(dump_slice(dump, 0.5, 1), NULL, '|'));
}

static const char *get_results(void)
{
    return format_string("%s\n%s\n%s%s", snapshot_views(), run_sql(LIST_JOB_KEYS),
                         run_program("utilization --month 2026-03 --json")->out,
                         run_program("--all --by partition,arch --json")->out);
}

Test(versions, a_changed_view_hash_redefines_the_views)
{
    run_program("ingest cases/scarf.psv");

    const char *schema = describe_schema(), *expected = snapshot_views();
    run_sql("CREATE VIEW public.own_jobs AS TABLE eff.jobs; DROP VIEW eff.rejects;"
            " COMMENT ON VIEW eff.jobs IS 'stale'; CREATE OR REPLACE FUNCTION eff_store.job()"
            " RETURNS SETOF eff_store.job LANGUAGE sql AS 'TABLE eff_store.job LIMIT 1'");
    run_program("db status");
    expect_text(run_sql("SELECT count(*) FROM public.own_jobs"), "1");
    run_sql("UPDATE eff_store.warehouse SET view_hash = 'stale'");
    run_program("db status");
    assert_same_text(describe_schema(), schema, "the schema");
    assert_same_text(snapshot_views(), expected, "the rows");
    expect_text(run_sql("SELECT count(*) FROM public.own_jobs"), "12");
}

Test(versions, a_lower_derivation_version_derives_everything_again)
{
    load_two_batches();

    const char *expected = get_results();
    run_sql(CORRUPT_DERIVED_VALUES);
    expect_match(run_on_terminal("db status"), "Deriving jobs: [1-9][0-9]%");
    assert_same_text(get_results(), expected, "after a read-only command");

    /* A load that subtracted from the stale rollups would leave them wrong. */
    run_sql(CORRUPT_DERIVED_VALUES);
    expect_match(run_program("ingest sacct.psv")->err, "Deriving the jobs(.|\n)* 0 new, 0 changed");
    assert_same_text(get_results(), expected, "after a load");
}

Test(versions, a_killed_derivation_continues_after_its_last_batch)
{
    static const char first_batch_xids[] =
        "SELECT DISTINCT xmin::text FROM eff_store.job WHERE job_key < 64000";

    load_two_batches();

    const char *expected = get_results();
    PGconn *lock_holder = connect_to_warehouse();
    run_sql(CORRUPT_DERIVED_VALUES);
    run_sql_on(lock_holder, "BEGIN; SELECT 1 FROM eff_store.job WHERE job_key >= 64000 FOR UPDATE");

    TestProcess *upgrade = start_program("db upgrade");
    wait_for_row(upgrade, "SELECT 1 FROM pg_stat_activity WHERE datname = current_database()"
                          " AND wait_event = 'transactionid'");
    cr_assert(kill(upgrade->pid, SIGKILL) == 0);
    wait_for_status(upgrade, STATUS_KILLED);
    run_sql_on(lock_holder, "ROLLBACK");

    const char *expected_xids = run_sql(first_batch_xids);
    TestProcess *first = start_program("db upgrade"), *second = start_program("db upgrade");
    expect_contains(format_string("%s%s", wait_for_status(first, STATUS_SUCCESS)->err,
                                  wait_for_status(second, STATUS_SUCCESS)->err),
                    "Continuing");
    expect_text(run_sql(first_batch_xids), expected_xids);
    assert_same_text(get_results(), expected, "after the second run");
}

Test(versions, a_derivation_keeps_pruned_months_and_live_data)
{
    use_new_database();
    restore_released_dump("pruned");
    run_as_test_role("owner", STATUS_SUCCESS, "db upgrade");
    run_sql(LOWER_DERIVATION_VERSION);
    expect_contains(wait_for_status(start_as_role("upgrade_analyst", "--all"), STATUS_FAILED)->err,
                    "owner can upgrade it");
    expect_contains(run_as_test_role("owner", STATUS_SUCCESS, "--all")->err, "Deriving");
    expect_upgraded_rows("pruned", ALL_RELATIONS);
}

Test(versions, a_newer_format_or_derivation_is_rejected)
{
    static const char *const assignments[] = {
        "version = version + 1", "derivation_version = derivation_version + 1",
        "pending_derivation_version = derivation_version + 1"
    };

    for (size_t i = 0; i < G_N_ELEMENTS(assignments); i++) {
        use_new_database();
        run_program("ingest cases/scarf.psv");
        run_sql(format_string("UPDATE eff_store.warehouse SET %s", assignments[i]));

        const char *expected = run_sql("SELECT w::text FROM eff_store.warehouse w");
        for (char **command = split_string("--all,db upgrade,ingest cases/16-het-job.psv", ',');
             *command; command++)
            expect_contains(run_with_status(STATUS_FAILED, "%s", *command)->err,
                            "upgrade sreport-eff");
        expect_text(run_sql("SELECT w::text FROM eff_store.warehouse w"), expected);
    }
}
