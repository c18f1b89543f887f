/* Compares the listings that query/live/ computes in C with those of the warehouse. */
#include "ingest/load/cluster_config.h"
#include "ingest/slurm/lookup/controller_config.h"
#include "ingest/source/sacct/chunker.h"
#include "ingest/source/sacct/parser.h"
#include "query/live/evaluators.h"
#include "query/live/stored_jobs.h"
#include "query/summary/listing.h"
#include "tests/e2e/harness/dump.h"

#include <glob.h>

SUITE(live);

#define CLUSTER_QUERY "SELECT cluster FROM eff.clusters"

static Session *open_session(void)
{
    g_auto(ConnectionOptions) options = { .conninfo = g_strdup(get_conninfo()) };
    g_autoptr(GError) error = NULL;
    Session *session = session_open(&options, ACCESS_READ_OWN, &error);

    cr_assert(session, "%s", error->message);
    return session;
}

static void collect_row(const SourceRow *row, Span, void *collection)
{
    job_collection_add_row(collection, row);
}

static JobCollection *parse_dump(const char *path, GTimeZone *zone)
{
    JobCollection *jobs =
        free_at_teardown(job_collection_new(), (GDestroyNotify)job_collection_free);
    g_autoptr(InputStream) input = input_open(path, NULL);
    g_autoptr(SacctChunker) chunker =
        sacct_chunker_new(input, &(SacctParseOptions){ .zone = zone }, NULL);

    cr_assert(chunker, "%s", path);
    for (SacctChunk chunk; sacct_chunker_read_next(chunker, &chunk, NULL) && chunk.text;) {
        g_autoptr(GString) text = chunk.text;
        g_autoptr(SacctParser) parser = sacct_parser_new(chunk.header, zone);
        Span rows = { text->str, text->len };

        span_consume_field(&rows, '\n');
        sacct_parse_rows(parser, rows, &(RowSink){ collect_row, NULL, jobs });
    }
    return jobs;
}

/* Returns the jobs in `dump_path` as if Slurm had reported them. `nodes_path` may be NULL. */
static LiveJobs *read_live_jobs(const Session *session, const char *cluster, const char *dump_path,
                                const char *nodes_path)
{
    g_autoptr(SlurmConf) inventory = nodes_path ? slurm_conf_read(nodes_path, NULL) : NULL;
    LiveJobs *live = free_at_teardown(live_jobs_new(session->zone), (GDestroyNotify)live_jobs_free);

    cr_assert(inventory || !nodes_path);
    live_jobs_add_cluster(live, cluster, parse_dump(dump_path, session->zone),
                          free_at_teardown(controller_config_build(inventory, NULL),
                                           (GDestroyNotify)cluster_config_free));
    return live;
}

/* Returns every column of the listing as lines of text. `options` has the form "user=ann top=3",
 * where `findings` selects findings. It lists the warehouse of `session` unless `is_live_only`,
 * and `live` unless that is NULL. */
static const char *format_listing(Session *session, const LiveJobs *live, bool is_live_only,
                                  const char *options)
{
    g_auto(QuerySpec) spec = {};
    g_autoptr(GError) error = NULL;
    g_autoptr(GString) text = g_string_new(NULL);

    for (char **option = split_string(options, ' '); *option; option++) {
        char **pair = split_string(*option, '=');

        if (g_str_equal(pair[0], "findings"))
            spec.findings = true;
        else
            cr_assert(query_spec_set(&spec, pair[0], pair[1], &error), "%s", error->message);
    }
    cr_assert(query_spec_bind(&spec, session, &error), "%s", error->message);
    spec.live = live;
    spec.session = is_live_only ? NULL : session;

    g_autoptr(ResultTable) table = listing_query_fetch(&spec, spec.columns ? spec.columns : "all",
                                                       spec.sort, spec.top, &error);
    cr_assert(table, "%s", error->message);
    for (int row = 0; row < table->row_count; row++) {
        for (int i = 0; i < table->visible_column_count; i++) {
            const char *cell = result_table_get_row(table, row)[i];

            g_string_append_printf(text, "%s %s=%s\n", result_table_get_text(table, row, "job_id"),
                                   result_table_get_column(table, i)->name, cell ? cell : "null");
        }
    }
    return format_string("%s", text->str);
}

static const char *const row_kinds[] = { "steps=false", "steps", "findings" };

/* Creating a warehouse is slow, so a dump without a Cluster column becomes another cluster of the
 * current one. */
static void compare_dump(const char *dump_path, const char *nodes_path)
{
    const bool has_cluster =
        g_regex_match_simple("\\A.*\\bCluster\\b", read_file(dump_path), G_REGEX_RAW, 0);
    const char *cluster = format_string("c%u", g_str_hash(dump_path));

    if (has_cluster)
        use_new_database();
    run_program("ingest %s %s %s", dump_path,
                has_cluster ? "" : format_string("--cluster %s", cluster),
                nodes_path ? format_string("--nodes %s", nodes_path) : "");
    if (has_cluster)
        cluster = run_sql(CLUSTER_QUERY);

    g_autoptr(Session) session = open_session();
    const LiveJobs *live = read_live_jobs(session, cluster, dump_path, nodes_path);
    for (size_t i = 0; i < G_N_ELEMENTS(row_kinds); i++) {
        const char *options = format_string("all cluster=%s %s", cluster, row_kinds[i]);
        const char *expected = format_listing(session, NULL, false, options);

        cr_assert(i > 0 || *expected, "%s has no jobs", dump_path);
        assert_same_text(format_listing(session, live, true, options), expected, dump_path);
    }
}

Test(live, jobs_from_slurm_cost_as_much_as_when_they_are_stored)
{
    static const char *const selections[] = { "all",
                                              "since=2026-03-03T07:00 until=2026-03-09 arch=rome" };

    simulate_cluster(200, 10, "2026-03-10");
    run_program("ingest sacct.psv " SIMULATED_NODES);
    run_sql(
        "INSERT INTO eff_store.rate (valid_from, unit, price) VALUES ('-infinity', 'core_hour', 3600),"
        " ('2026-03-05 13:14:15Z', 'core_hour', 7200), ('2026-03-04', 'billing_hour', 1)");

    g_autoptr(Session) session = open_session();
    LiveJobs *live = read_live_jobs(session, "demo", "sacct.psv", "slurm.conf");
    for (char **key = split_lines(run_sql("SELECT job_key FROM eff.jobs")); *key; key++)
        g_array_append_vals(live->replaced_keys, &(int64_t){ g_ascii_strtoll(*key, NULL, 10) }, 1);
    for (size_t i = 0; i < G_N_ELEMENTS(selections); i++) {
        const char *options = format_string(
            "%s sort=-cost format=job_id,cost,cost_wasted,cost_unmeasured,gpu_hours_unpriced,fully_priced",
            selections[i]);
        const char *expected = format_listing(session, NULL, false, options);

        expect_match(expected, "cost=[1-9]");
        assert_same_text(format_listing(session, live, false, options), expected, options);
    }
}

/* A dump's inventory is the .conf file of the same name, if there is one. */
static void compare_dumps(const char *pattern)
{
    glob_t paths;

    cr_assert(glob(pattern, GLOB_BRACE, NULL, &paths) == 0);
    for (char **path = paths.gl_pathv; *path; path++) {
        const char *nodes_path = replace_regex(*path, "psv$", "conf");

        compare_dump(*path, g_file_test(nodes_path, G_FILE_TEST_EXISTS) ? nodes_path : NULL);
    }
    globfree(&paths);
}

Test(live, every_column_has_an_evaluator)
{
    GPtrArray *const lists[] = { columns_list_for_jobs(), columns_list_for_steps(),
                                 columns_list_for_findings() };

    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        for (unsigned j = 0; j < lists[i]->len; j++) {
            const ColumnDefinition *column = lists[i]->pdata[j];

            cr_expect(evaluator_find(column), "add %s to query/live/evaluators.c", column->name);
        }
        g_ptr_array_unref(lists[i]);
    }
}

Test(live, the_cases_match_the_warehouse)
{
    compare_dumps("cases/[0-9]*.psv");
    compare_dump("cases/scarf.psv", "cases/scarf-nodes.conf");
}

Test(live, the_faults_and_the_lab_capture_match_the_warehouse)
{
    compare_dumps("faults/{[0-9],layout,mail,resize,smt,step}*.psv");
    compare_dump("capture/sacct-all.psv", "cases/lab-nodes.conf");
    compare_dump(SOURCE_ROOT "/tests/lab/capture-26.11/sacct-all-noconvert.psv", NULL);
}

Test(live, a_job_on_several_architectures_is_split_as_in_the_warehouse)
{
    run_program("ingest capture/sacct-all.psv --nodes cases/lab-nodes.conf");

    g_autoptr(Session) session = open_session();
    const LiveJobs *live = read_live_jobs(session, run_sql(CLUSTER_QUERY), "capture/sacct-all.psv",
                                          "cases/lab-nodes.conf");
    const char *const arches[] = {
        "mixed",
        run_sql("SELECT (arch_parts[2]).arch FROM eff_store.job WHERE arch = 'mixed' LIMIT 1")
    };

    for (size_t i = 0; i < G_N_ELEMENTS(arches); i++) {
        const char *options = format_string("all arch=%s", arches[i]);
        const char *expected = format_listing(session, NULL, false, options);

        expect_contains(expected, "arch=mixed");
        assert_same_text(format_listing(session, live, true, options), expected, options);
    }
}

static const char *const selections[] = {
    "all sort=-cpu_hours,end_time top=40",
    "since=2026-03-24T08:00 until=2026-03-25T13:00 sort=username,-job_id",
    "all state=F,TO,R exclude-user=user001 sort=-end_time",
    "all gpu",
    "all no-gpu min-hours=500 finding=low-cpu,time-overrequest,mixed-arch",
    "since=2026-03-28 until=2026-04-01 arch=rome",
};

/* Loads `dump_path`, of the simulated cluster. Its zone has an offset with minutes. */
static Session *load_simulated_dump(const char *dump_path)
{
    use_new_database();
    run_program("ingest %s --nodes slurm.conf", dump_path);
    /* Only the warehouse evaluates short-job-flood. */
    run_program("db set flood-jobs 1000000");
    return open_session();
}

static void simulate_jobs(void)
{
    g_setenv("TZ", "Asia/Kolkata", true);
    simulate_cluster(300, 12, "2026-04-01");
}

Test(live, filters_periods_and_sort_keys_match_the_warehouse)
{
    simulate_jobs();

    g_autoptr(Session) session = load_simulated_dump("sacct.psv");
    const LiveJobs *live =
        read_live_jobs(session, run_sql(CLUSTER_QUERY), "sacct.psv", "slurm.conf");
    g_autoptr(GPtrArray) all_selections = g_ptr_array_new();

    for (size_t i = 0; i < G_N_ELEMENTS(selections); i++)
        g_ptr_array_add(all_selections, (void *)selections[i]);
    g_ptr_array_add(
        all_selections,
        (void *)run_sql(
            "SELECT format('all user=%s account=%s partition=%s qos=%s name=%s nodelist=%s cluster=%s',"
            " username, account, partition, qos, job_name, nodelist, cluster)"
            " FROM eff.jobs WHERE nodes > 1 ORDER BY job_id_raw LIMIT 1"));
    g_ptr_array_add(all_selections,
                    (void *)run_sql("SELECT format('jobs=%s,%s', min(array_id), max(job_id))"
                                    " FROM eff.jobs WHERE array_id > 0 AND nodes > 0"));
    for (unsigned i = 0; i < all_selections->len; i++) {
        for (size_t kind = 0; kind < G_N_ELEMENTS(row_kinds); kind++) {
            const char *options =
                format_string("%s %s", (const char *)all_selections->pdata[i], row_kinds[kind]);
            const char *expected = format_listing(session, NULL, false, options);

            cr_expect(kind > 0 || *expected, "no job matches %s", options);
            assert_same_text(format_listing(session, live, true, options), expected, options);
        }
    }
}

Test(live, an_outdated_warehouse_with_jobs_from_slurm_matches_a_current_one)
{
    static const char *const queries[] = { "all", "all steps sort=-cpu_eff,step_name top=300",
                                           "all findings sort=-weight", "all state=R,PD",
                                           "all sort=findings,-start_time top=150" };
    const char *expected[G_N_ELEMENTS(queries)];

    simulate_jobs();
    {
        g_autoptr(Session) current = load_simulated_dump("sacct.psv");

        for (size_t i = 0; i < G_N_ELEMENTS(queries); i++)
            expected[i] = format_listing(current, NULL, false, queries[i]);
    }

    const SacctDump *earlier = dump_rewind_to(dump_read("sacct.psv", '|'), "2026-03-26T12:00:00");
    g_autoptr(Session) session = load_simulated_dump(dump_write(earlier, NULL, '|'));
    LiveJobs *live = read_live_jobs(session, run_sql(CLUSTER_QUERY), "sacct.psv", "slurm.conf");
    LiveCluster *cluster = &g_array_index(live->clusters, LiveCluster, 0);

    cr_assert(stored_jobs_reconcile(session, live, cluster, false, NULL));
    cr_expect_gt(live->replaced_keys->len, 0);
    cr_expect_gt(g_hash_table_size(cluster->stored_indexes), 0);
    for (size_t i = 0; i < G_N_ELEMENTS(queries); i++)
        assert_same_text(format_listing(session, live, false, queries[i]), expected[i], queries[i]);
}

Test(live, an_id_is_missing_until_its_last_record_has_ended)
{
    write_file("jobs.psv", "Cluster|JobID|JobIDRaw|State|Submit\n"
                           "a|1|1|COMPLETED|2026-03-01T00:00:00\n"
                           "a|2|2|RUNNING|2026-03-01T00:00:00\n"
                           "a|3|3|REQUEUED|2026-03-01T00:00:00\n"
                           "a|4_1|5|COMPLETED|2026-03-01T00:00:00\n"
                           "a|6_1|7|COMPLETED|2026-03-01T00:00:00\n"
                           "a|6_2|6|FAILED|2026-03-01T00:00:00\n"
                           "b|8|8|COMPLETED|2026-03-01T00:00:00\n");
    run_program("ingest jobs.psv");

    g_autoptr(Session) session = open_session();
    char **ids = split_string("1,2,3,4,4_1,4_2,6,8", ',');
    g_auto(GStrv) unfinished =
        stored_jobs_list_missing(session, "a", ids, MISSING_FINAL_RECORD, NULL);
    g_auto(GStrv) absent = stored_jobs_list_missing(session, NULL, ids, MISSING_ANY_RECORD, NULL);

    expect_text(free_at_teardown(g_strjoinv(",", unfinished), g_free), "2,3,4,4_2,8");
    expect_text(free_at_teardown(g_strjoinv(",", absent), g_free), "4_2");
}

Test(live, without_slurm_only_the_warehouse_is_read)
{
    use_new_database();
    expect_contains(run_with_status(STATUS_FAILED, "job 1")->err, "there is no warehouse");
    expect_contains(run_with_status(STATUS_FAILED, "job 1 --from slurm")->err, "needs sacct");
    expect_contains(run_with_status(STATUS_USAGE, "jobs --from sacct")->err, "not \"sacct\"");
}

Test(live, the_query_executable_needs_no_library_of_a_load_or_a_report)
{
    const char *headers = run_command(STATUS_SUCCESS, "objdump -p " PROGRAM)->out;

    expect_contains(headers, "libpq");
    for (char **name = split_string("libslurm libarchive libzstd libcurl libcairo", ' '); *name;
         name++)
        expect_not_contains(headers, *name);
}
