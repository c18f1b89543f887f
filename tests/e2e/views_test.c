/* Tests that the views agree with the equivalent C code, use indexes, and can be redefined. */
#include "tests/e2e/harness/dump.h"

SUITE(views);

static void load_simulation(void)
{
    simulate_cluster(3000, 40, "2026-03-20");
    run_program("ingest sacct.psv " SIMULATED_NODES);
}

/* model/usage.c fills the rollups. They round each day's slice of a job to a microsecond. */
Test(views, the_measures_of_job_detail_equal_those_of_the_rollups)
{
    load_simulation();
    write_file("sparse.psv",
               "Cluster|JobID|User|State|Elapsed|NCPUS|NodeList|ConsumedEnergyRaw\n"
               "demo|9000001|no_state||10:00|2||\ndemo|9000002|node_fail|NODE_FAIL|10:00|2||\n"
               "demo|9000003|boot_fail|BOOT_FAIL|10:00|2||\ndemo|9000004|no_cpus|TIMEOUT|10:00|||\n"
               "demo|9000005|energy|COMPLETED|10:00|2|cn2001|7200000\n");
    write_file("gpus.psv",
               "Cluster|JobID|User|State|Start|End|AllocTRES|SampledUsage\n"
               "demo|9000006|slice|COMPLETED|1772474400|1772510401|gres/gpu:1g.10gb=1|"
               "prometheus,1772474400,1772510401,,;gpu,g1,0,1,36001,1234567,1000,1000000,10000000\n"
               "demo|9000007|gaps|COMPLETED|1772474400|1772510401|gres/gpu=2|"
               "prometheus,1772474400,1772510401,,;gpu,g1,1,1,777,123456,1000,,\n"
               "demo|9000008|shard|COMPLETED|1772474400|1772510401|gres/shard=1|\n");
    run_program("ingest sparse.psv gpus.psv");
    run_program("ingest cases/scarf.psv");

    char **measures =
        split_lines(run_sql("SELECT attname FROM pg_attribute WHERE atttypid = 'float8'::regtype"
                            " AND attrelid = 'eff_store.usage_day'::regclass"));
    cr_assert(g_strv_length(measures) == 33);
    for (char **measure = measures; *measure; measure++) {
        cr_expect(query_number(format_string("SELECT sum(%s) FROM eff_store.usage_day", *measure)) >
                      0,
                  "no job has %s", *measure);

        const bool is_count = g_regex_match_simple("^(jobs|waits?|short_jobs)$", *measure, 0, 0);
        const char *mismatches = run_sql(format_string(
            "SELECT concat_ws(' ', username, actual, expected)"
            " FROM (SELECT username, sum(%1$s_amount::float8) * %2$d AS actual FROM eff_store.job_detail"
            "       WHERE ended OR nodes > 0 GROUP BY 1) jobs"
            " FULL JOIN (SELECT username, sum(%1$s) AS expected, count(*) + sum(jobs) AS slice_count"
            "            FROM eff_store.usage_day GROUP BY 1) rollup USING (username)"
            " WHERE (actual IS NULL) <> (expected IS NULL) OR abs(actual - expected) > %3$s",
            *measure, is_count ? 1 : 1000, is_count ? "0" : "2 * slice_count + expected / 1e12"));
        cr_expect(!*mismatches, "%s: %s", *measure, mismatches);
    }
}

static const char *collapse_spaces(const char *help)
{
    return g_strstrip((char *)replace_regex(help, "\\s+", " "));
}

static const char *list_comments(const char *view, const char *first_column)
{
    return run_sql(format_string(
        "SELECT attname || ' ' || col_description(attrelid, attnum) FROM pg_attribute"
        " WHERE attrelid = 'eff.%1$s'::regclass AND attname <> 'job_key' AND attnum >= (SELECT attnum"
        " FROM pg_attribute WHERE attrelid = 'eff.%1$s'::regclass AND attname = '%2$s') ORDER BY attnum",
        view, first_column));
}

Test(views, the_help_of_each_column_is_its_comment)
{
    static const struct {
        const char *arguments, *view, *first_column;
    } cases[] = {
        { "jobs", "jobs", "cluster" },
        { "jobs --steps", "steps", "cluster" },
        { "findings", "findings", "cluster" },
        { "--by user", "usage_daily", "jobs" },
        { "--by user", "usage_monthly", "jobs" },
    };

    run_program("ingest cases/scarf.psv");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const char *help =
            format_string("\n%s", run_program("%s -o help", cases[i].arguments)->out);
        const char *comments = list_comments(cases[i].view, cases[i].first_column);

        /* Of the cost columns, eff.jobs has only `cost`, with a comment of its own. */
        if (g_str_equal(cases[i].view, "jobs"))
            comments = format_string("%s %s", replace_regex(comments, "\ncost .*", ""),
                                     list_comments("usage_daily", "cost"));
        expect_text(collapse_spaces(strstr(help, format_string("\n%s ", cases[i].first_column))),
                    collapse_spaces(comments));
    }
}

/* A summary computes only the measures that its columns declare. */
Test(views, each_total_is_the_same_when_selected_alone)
{
    static const char *const summaries[] = { "--all --by cluster", "--all --by cluster --steps",
                                             "findings --all --by cluster",
                                             "--all --by finding --finding low-cpu" };

    load_simulation();
    for (size_t i = 0; i < G_N_ELEMENTS(summaries); i++) {
        JsonRow *all = query_row("%s", summaries[i]);

        json_object_object_foreach(all, column, value)
        {
            if (json_object_is_type(value, json_type_string))
                continue;
            expect_text(get_cell(query_row("%s -o %s", summaries[i], column), column),
                        get_cell(all, column));
        }
    }
}

Test(views, common_predicates_use_an_index)
{
    static const char *const views[] = { "jobs", "steps", "findings" };
    static const char *const predicates[][2] = {
        { "job_id", "= '17'" },        { "job_key", "= 17" },     { "job_id_raw", "= 17" },
        { "username", "= 'user001'" }, { "account", "= 'none'" },
    };

    load_simulation();
    for (size_t v = 0; v < G_N_ELEMENTS(views); v++)
        for (size_t p = 0; p < G_N_ELEMENTS(predicates); p++)
            expect_match(run_sql(format_string(
                             "SET enable_seqscan = off; EXPLAIN SELECT * FROM eff.%s WHERE %s %s",
                             views[v], predicates[p][0], predicates[p][1])),
                         format_string("Index Cond: \\(\\w+ %s", predicates[p][1]));
    expect_contains(
        run_sql(
            "EXPLAIN SELECT * FROM eff.jobs WHERE end_time BETWEEN '2026-03-10' AND '2026-03-10 01:00'"),
        "Index Cond: ((end_time >=");
}

static const char *list_internal_objects(void)
{
    return run_sql(
        "SELECT oid::regclass::text FROM pg_class WHERE relkind = 'v' AND relnamespace = 'eff_store'::regnamespace"
        " UNION ALL SELECT oid::regprocedure::text FROM pg_proc WHERE pronamespace = 'eff_store'::regnamespace ORDER BY 1");
}

Test(views, redefinition_replaces_internal_objects_and_keeps_users_views)
{
    run_program("ingest cases/scarf.psv");

    const char *objects = list_internal_objects(), *rows = snapshot_views();
    /* CREATE OR REPLACE alone would fail on the renamed column, and keep the obsolete function. */
    run_sql(
        "ALTER TABLE eff_store.job_detail RENAME cpu_eff TO former_name;"
        "CREATE FUNCTION eff_store.former_function() RETURNS integer LANGUAGE sql AS 'SELECT 1';"
        "COMMENT ON FUNCTION eff_store.former_function IS 'Internal: of an earlier release.';"
        "CREATE VIEW eff.user_view AS SELECT job_id, cpu_eff FROM eff.jobs;"
        "UPDATE eff_store.warehouse SET view_hash = 'earlier'");
    run_program("--all");
    assert_same_text(list_internal_objects(), objects, "the internal objects");
    assert_same_text(snapshot_views(), rows, "the rows");
    expect_text(run_sql("SELECT count(*) FROM eff.user_view"), "12");

    run_sql("CREATE VIEW eff.internal_reader AS SELECT job_id FROM eff_store.job_detail;"
            "UPDATE eff_store.warehouse SET view_hash = 'earlier'");
    run_program("--all");
    expect_text(run_sql("SELECT count(*) FROM eff.internal_reader"), "12");
}

/* Before PostgreSQL 15, readers are granted only the views that list_views() returns. */
Test(views, list_views_has_every_view)
{
    run_program("ingest cases/scarf.psv");
    assert_same_text(
        run_sql("SELECT view::text FROM eff_store.list_views() ORDER BY 1"),
        run_sql(
            "SELECT schemaname || '.' || viewname FROM pg_views WHERE schemaname ~ '^eff' ORDER BY (schemaname || '.' || viewname) COLLATE \"default\""),
        "the views");
}
