/* Warehouses and backups in format 2, created by the released version. */
#include "tests/e2e/upgrade/released.h"

#define INPUT_DIRECTORY "'" SOURCE_ROOT "/tests/upgrade/inputs'"
#define UPGRADE_NOTICE "from format 2 to"

SUITE_WITHOUT_WAREHOUSE(format2);

static void upgrade_variant(const char *variant)
{
    restore_released_dump(variant);
    expect_contains(run_as_test_role("owner", STATUS_SUCCESS, "db upgrade")->err, UPGRADE_NOTICE);
}

Test(format2, the_first_command_of_any_kind_upgrades_it)
{
    static const char *const commands[][2] = {
        { "pruned", "--all --by cluster" },
        { "unpruned", "report --month 2026-03 --out report.html" },
        { "pruned", "ingest --tz UTC " INPUT_DIRECTORY "/events.psv" },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        use_new_database();
        restore_released_dump(commands[i][0]);
        expect_contains(run_as_test_role("owner", STATUS_SUCCESS, commands[i][1])->err,
                        UPGRADE_NOTICE);
        if (g_getenv("SREPORT_EFF_TEST_WRITE_CORRECTIONS") && i < 2)
            write_corrections(commands[i][0]);
        expect_upgraded_rows(commands[i][0], ALL_RELATIONS);
        expect_not_contains(run_as_test_role("owner", STATUS_SUCCESS, "db status")->err,
                            UPGRADE_NOTICE);
    }
}

Test(format2, its_backup_is_restored_with_its_grants)
{
    create_released_roles();
    run_as_test_role("owner", STATUS_SUCCESS, "db restore " FORMAT2_DIRECTORY "/pruned.backup");
    expect_upgraded_rows("pruned", ALL_RELATIONS "(?!site|eff.site)");
    expect_text(
        run_sql_on(connect_as_role("upgrade_user"), "SELECT DISTINCT username FROM eff.jobs"),
        "upgrade_user");
}

Test(format2, its_backup_does_not_drop_a_users_view)
{
    run_program("ingest --nodes cases/scarf-nodes.conf");
    run_sql("TRUNCATE eff_store.cluster; CREATE VIEW public.own_jobs AS TABLE eff.jobs");
    expect_contains(
        run_with_status(STATUS_FAILED, "db restore " FORMAT2_DIRECTORY "/pruned.backup")->err,
        "would drop public.own_jobs");
    expect_text(run_sql("SELECT count(*) FROM public.own_jobs"), "0");
}

Test(format2, the_upgraded_schema_equals_a_fresh_one)
{
    upgrade_variant("pruned");

    const char *upgraded_schema = describe_schema();
    use_new_database();
    create_released_roles();
    run_as_test_role("owner", STATUS_SUCCESS, "db restore " FORMAT2_DIRECTORY "/pruned.backup");

    const char *restored_schema = describe_schema();
    use_new_database();
    create_released_roles();
    run_as_test_role("owner", STATUS_SUCCESS, "ingest cases/scarf.psv");
    run_as_test_role("owner", STATUS_SUCCESS, "db grant users");
    run_as_test_role("owner", STATUS_SUCCESS, "db grant user upgrade_user");
    run_as_test_role("owner", STATUS_SUCCESS, "db grant coordinator upgrade_coordinator physics");
    run_as_test_role("owner", STATUS_SUCCESS, "db grant analyst upgrade_analyst");
    assert_same_text(upgraded_schema, describe_schema(), "the upgraded schema");
    assert_same_text(restored_schema, describe_schema(), "the restored schema");
}

/* Returns the row counts that `role_name` can read. Excludes idle-gpu findings, because the upgrade
 * adds one to a job with a Jobstats summary. */
static const char *count_visible_rows(const char *role_name)
{
    return run_sql_on(
        connect_as_role(role_name),
        "SET jit = off; SELECT count(*) FROM eff.jobs UNION ALL SELECT count(*) FROM eff.steps"
        " UNION ALL SELECT count(*) FROM eff.findings WHERE code NOT IN ('idle-gpu', 'timeout')"
        " UNION ALL SELECT count(*) FROM eff.profiles"
        " UNION ALL SELECT count(*) FROM eff.job_nodes UNION ALL SELECT count(*) FROM eff.usage_daily"
        " UNION ALL SELECT count(*) FROM eff.site_job_counts");
}

Test(format2, readers_keep_their_access_and_cannot_upgrade)
{
    static const char *const readers[] = { "upgrade_user", "upgrade_coordinator",
                                           "upgrade_analyst" };
    const char *expected_counts[G_N_ELEMENTS(readers)];

    restore_released_dump("pruned");
    for (size_t i = 0; i < G_N_ELEMENTS(readers); i++) {
        expected_counts[i] = count_visible_rows(readers[i]);
        expect_contains(wait_for_status(start_as_role(readers[i], "--all"), STATUS_FAILED)->err,
                        "its owner can upgrade it");
    }
    expect_contains(
        wait_for_status(start_as_role("upgrade_user", "db upgrade"), STATUS_FAILED)->err,
        "may only read");
    run_as_test_role("owner", STATUS_SUCCESS, "db upgrade");
    for (size_t i = 0; i < G_N_ELEMENTS(readers); i++) {
        expect_text(count_visible_rows(readers[i]), expected_counts[i]);
        wait_for_status(start_as_role(readers[i], "--all"), STATUS_SUCCESS);
    }
    run_sql("REFRESH MATERIALIZED VIEW site.monthly_usage");
    expect_upgraded_rows("pruned", "^site.(?!monthly_usage)");
    assert_same_text(
        run_sql("SELECT r::text FROM site.monthly_usage r ORDER BY 1"),
        run_sql("SELECT jsonb_populate_record(NULL::site.monthly_usage, to_jsonb(r))::text"
                " FROM eff.usage_monthly r ORDER BY 1"),
        "the refreshed view");
}

Test(format2, a_view_on_its_storage_stops_the_upgrade_only_if_a_writer_owns_it)
{
    restore_released_dump("pruned");
    run_sql_on(connect_as_role("upgrade_user"),
               "CREATE TEMPORARY VIEW own_jobs AS TABLE eff_store.job");
    run_sql_on(connect_as_test_role("owner"),
               "CREATE VIEW site.raw_jobs AS SELECT raw_id FROM eff_store.job");

    const char *schema = describe_schema();
    expect_contains(run_as_test_role("owner", STATUS_FAILED, "db upgrade")->err, "site.raw_jobs");
    assert_same_text(describe_schema(), schema, "after a failed upgrade");
    run_sql("DROP VIEW site.raw_jobs");
    run_as_test_role("owner", STATUS_SUCCESS, "db upgrade");
    expect_upgraded_rows("pruned", ALL_RELATIONS);
}

Test(format2, a_reload_and_a_rebuild_change_nothing)
{
    for (char **variant = split_string("unpruned,pruned", ','); *variant; variant++) {
        use_new_database();
        upgrade_variant(*variant);
        run_with_status(STATUS_ROWS_REJECTED, "db rejects --retry");
        expect_upgraded_rows(*variant, ALL_RELATIONS);
        run_with_status(STATUS_ROWS_REJECTED, "db rebuild");
        expect_upgraded_rows(*variant, ALL_RELATIONS);
        run_program("db resum");
        expect_upgraded_rows(*variant, ALL_RELATIONS);
        /* This dump has the cluster's name from before the rename. */
        expect_match(
            wait_for_exit(start_program("ingest --tz UTC " FORMAT2_DIRECTORY "/sacct.psv.zst"))
                ->err,
            " 0 new, 0 changed, [1-9]");
        expect_upgraded_rows(*variant, ALL_RELATIONS);
    }
}

Test(format2, yearly_totals_include_its_pruned_months)
{
    static const char query[] =
        "SELECT ROW(cluster, username, sum(jobs), sum(used), sum(wasted), sum(gpu), sum(gpu_used))"
        " FROM eff_store.%s GROUP BY cluster, username ORDER BY cluster, username";

    upgrade_variant("pruned");
    expect_text(run_sql(format_string(query, "user_year")),
                run_sql(format_string(query, "user_month")));
    cr_expect_gt(query_number("SELECT sum(jobs) FROM eff_store.user_year"),
                 query_number("SELECT count(*) FROM eff.jobs"));
}

Test(format2, accepts_new_jobs_and_corrections)
{
    upgrade_variant("pruned");
    write_file("later.psv",
               "JobID|JobIDRaw|User|Account|State|Submit|Start|End|AllocCPUS\n"
               "9000022|9000022|upgrade_user|geology|FAILED|1773100800|1773100800|1773104400|8\n"
               "9000031|9000031|upgrade_user|physics|COMPLETED|1775692800|1775692800|1775710800|8\n"
               "9000032|9000032|upgrade_user|physics|COMPLETED|1775692800|1775692800|1775692900|2\n"
               "9000040_2|9000042|upgrade_user|physics|COMPLETED||1773273600|1773277200|4\n");
    expect_match(run_program("ingest -M west later.psv")->err, "1 new, 3 changed.*1 corrected");
    expect_cells(query_row("jobs -M west 9000022"), "account=geology state=FAILED cpu_hours=8");
    expect_cells(query_row("jobs -M west 9000031"), "state=COMPLETED cpu_hours=40");
    expect_text(run_sql("SELECT step_id FROM eff.steps WHERE job_id = '9000032'"), "0");

    const char *expected = snapshot_views();
    run_program("db resum");
    assert_same_text(snapshot_views(), expected, "after db resum");
}

Test(format2, pruned_months_are_priced_where_their_keys_suffice)
{
#define JANUARY "-M west --month 2026-01 --by cluster"
    upgrade_variant("pruned");
    run_sql("DELETE FROM eff_store.rate; INSERT INTO eff_store.rate (valid_from, unit, price)"
            " VALUES ('-infinity', 'cpu_hour', 2), ('-infinity', 'gpu_hour', 30)");

    JsonRow *priced = query_row(JANUARY);
    const double cpu_hours = get_number(priced, "cpu_hours"),
                 gpu_hours = get_number(priced, "gpu_hours");
    cr_assert(cpu_hours > 0 && gpu_hours > 0);
    cr_expect(is_near(get_number(priced, "cost"), 2 * cpu_hours + 30 * gpu_hours, 1e-9));
    expect_cells(priced, "fully_priced=true core_hours=null");

    /* The released rollups have neither the GPU type nor the state. */
    run_sql(
        "INSERT INTO eff_store.rate (valid_from, gpu_type, unit, price) VALUES ('-infinity', 'a100', 'gpu_hour', 40)");
    expect_cells(query_row(JANUARY),
                 format_string("cost=%f cpu_hours_unpriced=0 gpu_hours_unpriced=%f", 2 * cpu_hours,
                               gpu_hours));
    run_sql("INSERT INTO eff_store.setting VALUES ('', 'charge-preempted', 'no')");
    expect_cells(query_row(JANUARY), format_string("cost=null cpu_hours_unpriced=%f", cpu_hours));
}

Test(format2, an_old_load_can_be_unloaded)
{
    /* The unload reads the archive again, which has the GPU capacities and other fields that
     * format 2 did not keep. */
    static const char other_jobs[] =
        "SELECT to_jsonb(j) - CASE gpu_source WHEN 'jobstats' THEN"
        " '{gpu_mem_bytes,gpu_mem_eff,gpu_gib_hours_measured,gpu_gib_hours_used}'::text[] ELSE '{}' END"
        " - '{wait_reason,cancelled_by,cpu_system_s,cpu_system_share,disk_read_bytes,disk_write_bytes}'::text[]"
        " FROM eff.jobs j WHERE job_id NOT LIKE '9000040%' ORDER BY job_key";

    upgrade_variant("unpruned");

    const char *expected = run_sql(other_jobs);
    run_program("db unload --yes %s",
                run_sql("SELECT load_id FROM eff.loads WHERE source LIKE '%arrays.psv'"));
    expect_text(run_sql("SELECT job_id FROM eff.jobs WHERE job_id LIKE '9000040%'"), "");
    assert_same_text(run_sql(other_jobs), expected, "the other jobs");
    expect_text(run_sql("SELECT gpu_mem_eff FROM eff.jobs WHERE job_id = '9000012'"), "0.25");
    cr_expect_gt(query_number("SELECT count(disk_read_bytes) FROM eff.jobs"), 0);

    const char *unloaded = snapshot_views();
    run_with_status(STATUS_ROWS_REJECTED, "db rebuild");
    assert_same_text(snapshot_views(), unloaded, "after a rebuild");
    run_program("ingest -M west --tz UTC " INPUT_DIRECTORY "/arrays.psv");
    expect_upgraded_rows("unpruned", ALL_RELATIONS);
}

Test(format2, unload_restores_a_running_job_whose_text_was_pruned)
{
    restore_released_dump("pruned");
    /* The fixture's running job started after the pruning, so move the pruning past its start. */
    run_sql(
        "UPDATE eff_store.warehouse SET frozen_time = 1777593600; DELETE FROM eff_store.archive");
    run_program("db upgrade");

    const char *expected = snapshot_views();
    write_file(
        "later.psv",
        "JobID|JobIDRaw|State|Submit|Start|End|AllocCPUS|JobName|User|Account|Partition|Timelimit|AllocTRES|NNodes\n"
        "9000031|9000031|COMPLETED|1775692800|1775692800|1777680000|8|running|upgrade_user|physics|main|08:00:00|cpu=8,mem=8G,node=1|1\n");
    run_program("ingest -M west later.psv");
    expect_cells(query_row("jobs -M west 9000031"), "state=COMPLETED");
    run_program("db unload --yes %s", run_sql("SELECT max(load_id) FROM eff.loads"));
    assert_same_text(snapshot_views(), expected, "after the unload");
}

Test(format2, shards_in_its_archive_become_gpus)
{
    const char *dump =
        "JobID|State|Start|Elapsed|AllocTRES\n77|COMPLETED|1775001600|01:00:00|cpu=1,gres/shard=2\n";

    write_file("shards.psv", dump);
    restore_released_dump("unpruned");
    run_sql(format_string(
        "INSERT INTO eff_store.archive (digest, kind, source, first_line, cluster, timezone, text_bytes, data)"
        " VALUES (gen_random_uuid(), 'sacct', 'shards.psv', 1, 'west', 'UTC', %zu, decode('%s', 'base64'))",
        strlen(dump), run_command(STATUS_SUCCESS, "sh -c 'zstd -c shards.psv | base64'")->out));
    expect_contains(run_as_test_role("owner", STATUS_SUCCESS, "db upgrade")->err,
                    "Reading the archive again");
    expect_text(run_sql("SELECT gpus FROM eff.jobs WHERE cluster = 'west' AND job_id = '77'"), "1");
}

Test(format2, a_mig_job_without_steps_gets_its_fraction)
{
    restore_released_dump("pruned");
    run_sql("UPDATE eff_store.job SET gpu_type = '1g.6gb' WHERE raw_id = 9000012");
    run_as_test_role("owner", STATUS_SUCCESS, "db upgrade");
    expect_cells(query_row("--month 2026-02 --by user --user upgrade_user --account biology"),
                 "gpu_hours=1 gpu_hours_unmeasured=1");
}

Test(format2, frozen_gpu_hours_are_unmeasured_until_their_job_is_corrected)
{
    const char *query = "--month 2026-03 --by user --user upgrade_user --account biology";

    restore_released_dump("pruned");
    /* The upgrade would correct the job if it read its Jobstats summary from the archive. */
    run_sql("DELETE FROM eff_store.archive WHERE source LIKE '%special.psv'");
    run_sql("UPDATE eff_store.warehouse SET pruned_time = extract(epoch FROM timestamp '2026-04-01'"
            " AT TIME ZONE timezone)");
    run_as_test_role("owner", STATUS_SUCCESS, "db upgrade");
    expect_cells(query_row("%s", query), "gpu_hours=4 gpu_hours_used=0 gpu_hours_unmeasured=4");

    write_file("later.psv", "JobID|JobIDRaw|State|Submit|Start|End\n"
                            "9000022|9000022|FAILED|1773100800|1773100800|1773115200\n");
    run_program("ingest -M west later.psv");
    expect_cells(query_row("%s", query), "gpu_hours=4 gpu_hours_unmeasured=0");
}

Test(format2, keeps_its_pseudonyms_and_can_be_backed_up)
{
    upgrade_variant("pruned");
    run_command(STATUS_SUCCESS,
                "zstd -dq " FORMAT2_DIRECTORY "/pseudonyms.psv.zst -o expected.psv");
    /* Remove the last ten export columns, which format 2 lacks. */
    write_file("actual.psv",
               replace_regex(run_program("db export --pseudonyms --month 2026-03")->out,
                             "(\\|\"Exclusive\".*|\\|{5}(jobstats,[^|]*)?\\|{5})\\n", "\n"));
    assert_same_text(run_command(STATUS_SUCCESS, "sort actual.psv")->out,
                     run_command(STATUS_SUCCESS, "sort expected.psv")->out, "the export");
    run_program("db backup upgraded.backup");
    use_new_database();
    create_released_roles();
    run_as_test_role("owner", STATUS_SUCCESS, "db restore upgraded.backup");
    expect_upgraded_rows("pruned", ALL_RELATIONS "(?!site|eff.site)");
}

Test(format2, covered_time_survives_the_upgrade_and_a_rebuild)
{
    const char *all_days = "SELECT r::text FROM eff.capacity_daily r ORDER BY 1";

    for (char **variant = split_string("unpruned,pruned", ','); *variant; variant++) {
        use_new_database();
        restore_released_dump(*variant);

        const char *capacity = format_string(
            "SELECT round(sum(cpu_hours_capacity)) FROM eff.capacity_daily WHERE (cluster, day) = %s",
            run_sql(
                "SELECT format('(%L, %L::date)', cluster, percentile_disc(0.5) WITHIN GROUP (ORDER BY day))"
                " FROM eff.capacity_daily GROUP BY cluster ORDER BY count(*) DESC LIMIT 1"));
        const double released_hours = query_number(capacity);
        run_as_test_role("owner", STATUS_SUCCESS, "db upgrade");
        cr_expect_gt(released_hours, 0);
        cr_expect_eq(query_number(capacity), released_hours, "%s", *variant);
        cr_expect_gt(query_number("SELECT count(since_time) FROM eff.loads WHERE kind = 'jobs'"),
                     0);

        const char *upgraded = run_sql(all_days);
        run_as_test_role("owner", STATUS_ROWS_REJECTED, "db rebuild");
        assert_same_text(run_sql(all_days), upgraded, "after a rebuild");
    }
}
