/* The SQL interface, and how a warehouse is located, created and version-checked. */
#include "tests/e2e/harness/dump.h"

SUITE_WITHOUT_WAREHOUSE(sql);

Test(sql, every_view_and_column_has_a_comment)
{
    run_program("ingest cases/scarf.psv");
    expect_text(run_sql("SELECT string_agg(relname, ' ' ORDER BY relname) FROM pg_class "
                        "WHERE relnamespace = 'eff'::regnamespace "
                        "AND obj_description(oid, 'pg_class') <> ''"),
                run_sql("SELECT string_agg(viewname, ' ' ORDER BY viewname) FROM pg_views "
                        "WHERE schemaname = 'eff'"));
    expect_text(
        run_sql("SELECT relname || '.' || attname FROM pg_attribute JOIN pg_class c "
                "ON c.oid = attrelid WHERE relnamespace = 'eff'::regnamespace AND attnum > 0 "
                "AND coalesce(col_description(c.oid, attnum), '') = ''"),
        "");
    expect_contains(run_program("sql '\\d+ eff.jobs'")->out, "The minimum number of nodes");
}

Test(sql, the_views_have_the_columns_and_values_of_the_commands)
{
    run_program("ingest cases/scarf.psv " SCARF_NODES);
    /* `jobs` prices its rows only if -o names a cost column. */
    assert_same_text(replace_regex(fetch_without_job_key("SELECT * FROM jobs ORDER BY job_id"),
                                   ",\"cost\":null", ""),
                     run_program("jobs --all --json")->out, "eff.jobs");
    assert_same_text(fetch_without_job_key("SELECT * FROM steps ORDER BY job_id, step_id DESC"),
                     run_program("jobs --all --steps --json")->out, "eff.steps");

    JsonRow *totals = query_row("--all --by cluster");
    for (char **view = split_string("jobs,usage_daily,usage_monthly", ','); *view; view++)
        for (char **column = split_string("cpu_hours,cpu_hours_wasted,node_hours", ','); *column;
             column++)
            cr_expect(
                is_near(query_number(format_string("SELECT sum(%s) FROM eff.%s", *column, *view)),
                        get_number(totals, *column), 1e-9),
                "%s of %s", *column, *view);

    run_program("db set cpu-hour-price 0.02");
    cr_expect_gt(query_number("SELECT sum(cost) FROM eff.jobs"), 0);
    assert_same_text(run_program("sql --csv 'SELECT job_id, cost FROM jobs ORDER BY job_id'")->out,
                     run_program("jobs --all --csv -o job_id,cost")->out, "eff.jobs.cost");
}

Test(sql, runs_a_query_or_psql)
{
    run_program("ingest cases/scarf.psv");
    expect_match(run_program("sql 'SELECT count(*) AS records FROM jobs'")->out,
                 "records *\\n-+\\n +12$");
    expect_text(run_program("sql --csv 'SELECT count(*) AS n, true AS yes FROM eff.steps'")->out,
                "n,yes\n21,true\n");

    expect_contains(
        run_program("sql --json \"SELECT ARRAY['a', 'b,\\\"c', NULL, 'NULL', ''] AS list\"")->out,
        "{\"list\":[\"a\",\"b,\\\"c\",null,\"NULL\",\"\"]}");

    TestProcess *psql = start_program("sql");
    write_stdin(psql, "SELECT max(job_id) FROM jobs;\n");
    expect_contains(wait_for_status(psql, STATUS_SUCCESS)->out, "9012");

    expect_contains(run_with_status(STATUS_FAILED, "sql 'TABLE absent'")->err, "absent");
    expect_contains(run_with_status(STATUS_FAILED, "sql --json 'TABLE absent'")->err, "absent");
}

Test(sql, a_newer_warehouse_is_rejected_and_unchanged)
{
    static const char *const commands[] = { "--all",
                                            "jobs --all",
                                            "job 9001",
                                            "sql 'SELECT 1'",
                                            "ingest cases/16-het-job.psv",
                                            "db set ssh-adopted yes" };

    run_program("ingest cases/scarf.psv");
    run_sql("UPDATE eff_store.warehouse SET version = version + 1");

    const char *before = snapshot_views();
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        expect_contains(run_with_status(STATUS_FAILED, "%s", commands[i])->err,
                        "upgrade sreport-eff");
    assert_same_text(snapshot_views(), before, "after the rejected commands");
}

Test(sql, only_a_load_creates_a_warehouse)
{
    static const char *const commands[] = { "--all",          "jobs",   "job 1",
                                            "sql 'SELECT 1'", "db set", "db set ssh-adopted yes" };
    const char *database = run_sql("SELECT current_database()");

    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        expect_match(run_with_status(STATUS_FAILED, "%s", commands[i])->err,
                     format_string("no warehouse in .*%s", database));
    expect_text(run_sql("SELECT nspname FROM pg_namespace WHERE nspname LIKE 'eff%'"), "");
    expect_match(run_program("ingest cases/scarf.psv")->err,
                 format_string("^Created the warehouse in .*%s", database));

    use_data_dir("absent");
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        expect_contains(run_with_status(STATUS_FAILED, "%s", commands[i])->err,
                        "no warehouse in absent");
    cr_expect(!g_file_test("absent", G_FILE_TEST_EXISTS));
}

Test(sql, creation_waits_for_the_lock)
{
    TestProcess *first = start_program("ingest -"), *others[3];

    wait_for_row(first, "SELECT pid FROM pg_locks JOIN pg_stat_activity USING (pid) "
                        "WHERE mode = 'AccessExclusiveLock' AND datname = current_database()");
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++) {
        others[i] = start_program("ingest cases/scarf.psv");
        wait_for_row(
            others[i],
            format_string("SELECT 1 FROM pg_stat_activity WHERE wait_event = 'transactionid' "
                          "AND datname = current_database() OFFSET %zu",
                          i));
    }
    write_stdin(first, "Cluster|JobID\nscarf|1\n");
    expect_contains(wait_for_status(first, STATUS_SUCCESS)->err, "Created");
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++) {
        expect_not_contains(wait_for_status(others[i], STATUS_SUCCESS)->err, "Created");
        expect_contains(others[i]->err, "Waiting");
    }
    expect_cells(query_row("--all --by cluster"), "jobs=13");
}

Test(sql, needs_no_superuser_and_restricts_the_archive_to_its_owner)
{
    const char *name = run_sql("SELECT current_database()");
    const char *owner_command =
        build_bare_command(format_string("--db \"%s user=%s_owner\"", get_conninfo(), name));
    const char *other_role_command =
        build_bare_command(format_string("--db \"%s user=%s_other\"", get_conninfo(), name));

    run_sql(format_string("CREATE ROLE %s_owner LOGIN; CREATE ROLE %s_other LOGIN; "
                          "GRANT CREATE ON DATABASE %s TO %s_owner",
                          name, name, name, name));
    run_command(STATUS_SUCCESS, "%s ingest cases/scarf.psv " SCARF_NODES, owner_command);
    expect_contains(run_command(STATUS_SUCCESS, "%s job 9001", owner_command)->out,
                    "rounded-per-cpu");
    expect_match(run_command(STATUS_FAILED, "%s --all", other_role_command)->err,
                 format_string("%s.*permission denied", name));
    expect_text(run_sql(format_string(
                    "SELECT has_table_privilege('%s_other', 'eff_store.archive', 'SELECT')", name)),
                "f");
}

Test(sql, the_warehouse_may_be_named_by_a_uri_the_environment_or_a_file)
{
    const char *expected, *command = build_bare_command("jobs --all --csv");
    const char *uri =
        format_string("postgresql://sreport_eff@/%s?host=%s/" SHARED_DATA_DIR "/postgres",
                      run_sql("SELECT current_database()"), g_getenv(SCRATCH_VARIABLE));

    run_program("ingest cases/scarf.psv");
    expected = run_program("jobs --all --csv")->out;
    write_file("site.conf", format_string("[warehouse]\ndb = %s\n", get_conninfo()));
    expect_text(run_command(STATUS_SUCCESS, "%s --db '%s'", command, uri)->out, expected);
    expect_text(run_command(STATUS_SUCCESS, "env 'SREPORT_EFF_DB=%s' %s", uri, command)->out,
                expected);
    expect_text(run_command(STATUS_SUCCESS, "%s --config site.conf", command)->out, expected);
    expect_text(
        run_command(STATUS_SUCCESS, "env SREPORT_EFF_DATA_DIR=absent %s --db '%s'", command, uri)
            ->out,
        expected);
}

Test(sql, a_failed_connection_does_not_show_the_password)
{
    const char *command = build_bare_command("--all --db");
    const TestProcess *absent = run_command(
        STATUS_FAILED, "%s \"%s dbname=absent password=sesame\"", command, get_conninfo());

    expect_contains(absent->err, "absent");
    expect_not_contains(absent->err, "sesame");
    expect_not_contains(
        run_command(STATUS_USAGE, "%s \"%s password=open sesame\"", command, get_conninfo())->err,
        "sesame");
}

/* PGHOST is a directory without a socket, so an unexpected connection attempt reaches no server. */
Test(sql, a_mistyped_uri_does_not_show_the_password)
{
    static const char *const invalid_uris[] = {
        "pgsql://u:sesame@h/db",
        "postgres:/u:sesame@x/db",
        "u:sesame@h",
        "dbname=pgsql://u:sesame@h/db",
        "dbname=db;password=sesame",
        "postgresql://:open/sesame@h/db",
        "postgresql://:1234/sesame@h/db",
        "postgresql://:sesame/db",
        "postgresql://u:open@/sesame@h/db",
    };

    for (size_t i = 0; i < G_N_ELEMENTS(invalid_uris); i++) {
        const char *stderr_text =
            run_command(STATUS_USAGE, "env -u PGHOSTADDR PGHOST=/proc/self/cwd %s '%s'",
                        build_bare_command("--all --db"), invalid_uris[i])
                ->err;

        expect_contains(stderr_text, "cannot read the connection string");
        expect_not_contains(stderr_text, "sesame");
    }
}
