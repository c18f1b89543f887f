/* Every summary equals the same sum taken over the job rows. */
#include "tests/e2e/harness/dump.h"
#include "tests/e2e/oracle.h"

#define ZONE "Europe/Paris"
#define UNTIL "2026-04-10"
static constexpr int DAY_COUNT = 185; /* spans a new year and both daylight saving transitions */

static const char *const dimensions[] = {
    "user",  "account", "partition", "arch",     "cluster", "qos",         "gpu",
    "day",   "week",    "month",     "year",     "state",   "launcher",    "name",
    "array", "job",     "gpu_type",  "coverage", "size",    "reservation", "wckey",
};
static constexpr int DIMENSIONS_IN_ROLLUPS = 11;

static const OracleFilter filters[] = {
    { "-u", "username", FILTER_INCLUDE, NULL },
    { "--exclude-user", "username", FILTER_EXCLUDE, NULL },
    { "-A", "account", FILTER_INCLUDE, NULL },
    { "-r", "partition", FILTER_INCLUDE, NULL },
    { "-M", "cluster", FILTER_INCLUDE, NULL },
    { "-q", "qos", FILTER_INCLUDE, NULL },
    { "--arch", "arch", FILTER_ARCH, NULL },
    { "--gpu", NULL, FILTER_GPU, NULL },
    { "--no-gpu", NULL, FILTER_NO_GPU, NULL },
    { "-s", "state", FILTER_INCLUDE, NULL },
    { "--name", "job_name", FILTER_INCLUDE, NULL },
    { "-j", "job_id_raw", FILTER_JOB_ID, NULL },
    { "-N", "nodelist", FILTER_NODE, NULL },
    { "--min-hours", "cpus", FILTER_MIN_HOURS, NULL },
};
static constexpr int FILTERS_IN_ROLLUPS = 9;

/* Start, End and Elapsed of a second cluster's jobs, which cover what the simulation lacks: runs
 * that end at midnight or have zero duration, a run in the repeated daylight saving hour, a
 * suspension, reservations and wckeys. */
static const char *const edge_case_times[] = {
    "2025-12-31T20:00:00|2026-01-01T00:00:00|04:00:00",
    "2026-02-01T00:00:00|2026-02-01T00:00:00|00:00:00",
    "2025-10-26T02:30:00+0200|2025-10-26T02:15:00+0100|00:45:00",
    "2025-10-25T12:00:00|2025-11-01T12:00:00|7-01:00:00",
    "2026-03-28T12:00:00|2026-04-01T12:00:00|3-23:00:00",
    "2026-02-27T00:00:00|2026-03-03T00:00:00|1-00:00:00",
};

static void write_edge_cases(void)
{
    const char *dump = "JobID|Start|End|Elapsed|Reservation|WCKey|Cluster|User|Account|Partition|"
                       "QOS|State|Timelimit|AllocCPUS|TotalCPU|NodeList|JobName\n";

    for (size_t i = 0; i < G_N_ELEMENTS(edge_case_times); i++)
        dump = format_string("%s%zu|%s|course%zu|key|other|user001|physics|edge|"
                             "normal|COMPLETED|9-00:00:00|3|00:00:01|x1|edge\n",
                             dump, i + 1, edge_case_times[i], i % 2);
    write_file("edges.psv", dump);
}

static void set_up_inputs(void)
{
    set_up_test_without_warehouse();
    g_setenv("TZ", ZONE, true);
    simulate_cluster(1200, DAY_COUNT, UNTIL);
    write_edge_cases();
}

TestSuite(summary, .init = set_up_inputs, .fini = tear_down_test);

static void load_inputs(void)
{
    run_program("ingest sacct.psv " SIMULATED_NODES);
    run_program("ingest edges.psv");
    oracle_load_jobs();
}

static JsonRow *pick_finished_job(void)
{
    for (;;) {
        JsonRow *job = rows_get_row(oracle_get_jobs(), pick_index(count_rows(oracle_get_jobs())));

        if (!g_str_equal(get_cell(job, "end_time"), "null") && get_number(job, "nodes") > 0)
            return job;
    }
}

static OracleFilter add_random_values(OracleFilter filter)
{
    const char *list = "";

    for (unsigned count = filter.type == FILTER_MIN_HOURS ? 1 : 1 + pick_index(3);
         count && filter.column; count--) {
        const char *value = get_cell(pick_finished_job(), filter.column);

        list = format_string("%s%s%s", list, *list ? "," : "",
                             filter.type == FILTER_NODE ? oracle_expand_nodelist(value)[0] : value);
    }
    filter.values = split_string(list, ',');
    return filter;
}

static const char *format_time(int64_t time, const char *format)
{
    g_autoptr(GDateTime) local_time = g_date_time_new_from_unix_local(time);

    return free_at_teardown(g_date_time_format(local_time, format), g_free);
}

static int64_t parse_local_time(const char *local)
{
    g_autoptr(GTimeZone) zone = g_time_zone_new_local();
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(local, zone);

    return g_date_time_to_unix(time);
}

/* Returns a random midnight or, unless `whole_day`, a time near one or a job's start or end time.
 */
static int64_t pick_period_bound(bool whole_day)
{
    static const char *const boundary_days[] = {
        "2025-10-26T00:00:00", "2025-10-27T00:00:00", "2025-11-01T00:00:00", "2026-01-01T00:00:00",
        "2026-02-01T00:00:00", "2026-03-29T00:00:00", "2026-03-30T00:00:00", "2026-04-01T00:00:00",
    };
    const int64_t random_time =
        parse_local_time(UNTIL "T00:00:00") + 5 * 86400L - pick_index((DAY_COUNT + 10) * 86400UL);
    const int64_t midnight = parse_local_time(
        pick_index(2) ? PICK_ELEMENT(boundary_days) : format_time(random_time, "%FT00:00:00"));

    if (whole_day)
        return midnight;
    return pick_index(2)
               ? midnight + pick_index(5 * 3600UL) - 3600
               : oracle_get_time(pick_finished_job(), pick_index(2) ? "start_time" : "end_time");
}

static const char *format_time_option(int64_t time)
{
    return format_time(time, g_str_equal(format_time(time, "%T"), "00:00:00") ? "%F" : "%FT%T%z");
}

static OracleQuery build_period_query(const char *by, int64_t since, int64_t until)
{
    return (OracleQuery){ .by = by,
                          .period_options = format_string("-S %s -E %s", format_time_option(since),
                                                          format_time_option(until)),
                          .since = since,
                          .until = until };
}

static OracleQuery build_all_time_query(const char *by)
{
    return (OracleQuery){ .by = by, .period_options = "--all", .until = INT64_MAX };
}

static OracleQuery build_random_period_query(const char *by)
{
    const int64_t first_bound = pick_period_bound(pick_index(2)),
                  second_bound = pick_period_bound(pick_index(2));

    if (pick_index(6) == 0) {
        const int64_t first = parse_local_time(format_time(first_bound, "%Y-%m-01T00:00:00"));
        OracleQuery month = build_period_query(
            by, first, parse_local_time(format_time(first + 32 * 86400L, "%Y-%m-01T00:00:00")));

        month.period_options = format_time(first, "--month %Y-%m");
        return month;
    }
    return first_bound == second_bound ? build_all_time_query(by)
                                       : build_period_query(by, MIN(first_bound, second_bound),
                                                            MAX(first_bound, second_bound));
}

/* Two thirds of the queries use only dimensions and filters that the rollups support. */
static void check_random_queries(int count)
{
    int nonempty_count = 0;

    for (int i = 0; i < count; i++) {
        const size_t dimension_count = i % 3 ? DIMENSIONS_IN_ROLLUPS : G_N_ELEMENTS(dimensions);
        const size_t filter_count = i % 3 ? FILTERS_IN_ROLLUPS : G_N_ELEMENTS(filters);
        const char *by = dimensions[pick_index(dimension_count)];
        const char *second_dimension = dimensions[pick_index(dimension_count)];
        OracleQuery query = build_random_period_query(
            by == second_dimension || pick_index(2) ? by
                                                    : format_string("%s,%s", by, second_dimension));
        const OracleFilter *first = &filters[pick_index(filter_count)],
                           *second = &filters[pick_index(filter_count)];

        query.filters[0] = add_random_values(*first);
        query.filters[1] = add_random_values(*second);
        query.filter_count = pick_index(first->column == second->column ? 2 : 3);
        nonempty_count += oracle_check_query(&query) > 0;
    }
    cr_assert_gt(nonempty_count, count / 2, "at least half of the random queries matched no job");
}

Test(summary, every_dimension_matches_the_oracle)
{
    load_inputs();
    for (size_t i = 0; i < G_N_ELEMENTS(dimensions); i++) {
        const OracleQuery all_time = build_all_time_query(dimensions[i]),
                          random_period = build_random_period_query(dimensions[i]);

        cr_expect_gt(oracle_check_query(&all_time), 1, "--by %s returned fewer than 2 groups",
                     dimensions[i]);
        oracle_check_query(&random_period);
    }
}

Test(summary, every_filter_matches_the_oracle)
{
    load_inputs();
    for (size_t i = 0; i < G_N_ELEMENTS(filters); i++) {
        OracleQuery query = build_all_time_query("partition,arch");

        query.filters[query.filter_count++] = add_random_values(filters[i]);
        cr_expect_gt(oracle_check_query(&query), 0, "%s matched nothing", filters[i].option);
    }
}

Test(summary, random_queries_match_the_oracle)
{
    load_inputs();
    check_random_queries(120);
}

Test(summary, daylight_saving_days_have_23_and_25_hours)
{
    load_inputs();

    JsonRows *days = query_rows("--all --by day -M other -j 4,5");
    expect_cells(find_row(days, "day", "2025-10-26"), "node_hours=25");
    expect_cells(find_row(days, "day", "2025-10-27"), "node_hours=24");
    expect_cells(find_row(days, "day", "2026-03-29"), "node_hours=23");
    expect_cells(query_row("-S 2026-03-29 -E 2026-03-30 -M other --by cluster"), "node_hours=23");
}

Test(summary, rollups_match_the_oracle_after_records_are_replaced)
{
    const SacctDump *dump = dump_read("sacct.psv", '|');

    /* This dump lacks users, accounts and nodes, so later loads change the group of each record. */
    run_program("ingest -M demo %s",
                dump_write(dump_rewind_to(dump, "2025-11-20T12:00:00"),
                           "JobID,JobIDRaw,Submit,Start,End,State,Elapsed,ReqCPUS", '|'));
    run_program("ingest %s", dump_write(dump_rewind_to(dump, "2026-01-01T06:00:00"), NULL, '|'));
    run_program("ingest --nodes slurm.conf");
    run_program("ingest %s", dump_write(dump_rewind_to(dump, "2026-03-29T12:00:00"), NULL, '|'));
    oracle_load_jobs();
    check_random_queries(20);

    load_inputs();
    run_program("db set ssh-adopted yes");
    run_program("db set sample-interval 900");
    oracle_load_jobs();
    check_random_queries(40);

    const char *incremental_sums = snapshot_views();
    run_program("db resum");
    assert_same_text(incremental_sums, snapshot_views(), "compared with db resum");
}

Test(summary, cpu_hour_categories_sum_to_the_allocation)
{
    load_inputs();
    for (size_t i = 0; i < count_rows(oracle_get_jobs()); i++) {
        JsonRow *job = rows_get_row(oracle_get_jobs(), i);
        double hours = 0;

        for (char **category = split_string("used,smt,wasted,unmeasured", ','); *category;
             category++) {
            cr_assert_geq(get_number(job, format_string("cpu_hours_%s", *category)), 0);
            hours += get_number(job, format_string("cpu_hours_%s", *category));
        }
        cr_assert(
            is_near(hours, get_number(job, "cpus") * get_number(job, "elapsed_s") / 3600, 1e-12) &&
                is_near(hours, get_number(job, "cpu_hours"), 1e-12),
            "%s", json_object_to_json_string(job));
    }
}

Test(summary, steps_by_type_are_the_sum_of_the_step_rows)
{
    load_inputs();

    JsonRows *steps = query_rows("jobs --all --steps -o step_type,cpus,elapsed_s,cpu_used_s");
    JsonRows *types = query_rows("--all --steps --by step_type");
    cr_assert_eq(count_rows(types), 5);
    for (size_t i = 0; i < count_rows(types); i++) {
        JsonRow *type = rows_get_row(types, i);
        double count = 0, allocated_s = 0, used_s = 0;

        for (size_t k = 0; k < count_rows(steps); k++) {
            JsonRow *step = rows_get_row(steps, k);

            if (!g_str_equal(get_cell(step, "step_type"), get_cell(type, "step_type")))
                continue;
            count++;
            allocated_s += get_number(step, "cpus") * get_number(step, "elapsed_s");
            used_s += fmax(get_number(step, "cpu_used_s"), 0);
        }
        cr_expect_eq(get_number(type, "steps"), count);
        cr_expect(is_near(get_number(type, "cpu_hours"), allocated_s / 3600, 1e-6));
        /* The rollup rounds each day's part of a step to a microsecond. */
        cr_expect_leq(fabs(get_number(type, "cpu_hours_used") * 3600 - used_s),
                      count * 1e-6 + used_s * 1e-12);
    }
    cr_expect(is_near(sum_column(query_rows("--all --steps --by month"), "cpu_hours"),
                      sum_column(types, "cpu_hours"), 1e-9));
}

Test(summary, the_client_time_zone_does_not_affect_results)
{
    static const char *const queries[] = {
        "--month 2025-10 --by day --csv",
        "-S 2026-03-28T12:00 -E 2026-03-30 --by state,day --csv",
        "jobs --month 2026-03 --json",
        "--user user001 --month 2026-01",
        "job 3 -M other",
        "sql 'SELECT max(end_time), max(end_time)::date FROM jobs'",
    };

    load_inputs();
    for (size_t i = 0; i < G_N_ELEMENTS(queries); i++) {
        const char *command = build_command(queries[i]);

        assert_same_text(
            run_command(STATUS_SUCCESS, "env TZ=Pacific/Auckland PGTZ=Asia/Tokyo %s", command)->out,
            run_program("%s", queries[i])->out, queries[i]);
    }

    const char *before = snapshot_views();
    run_command(STATUS_SUCCESS, "env TZ=Pacific/Auckland %s",
                build_command("ingest sacct.psv edges.psv"));
    assert_same_text(snapshot_views(), before, "after a load in another time zone");
}
