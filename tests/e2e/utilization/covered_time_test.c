/* Covered time comes from the loads. The cluster is one 64-CPU node that is full on weekdays. */
#include "tests/e2e/access/fixture.h"

#define HEADER "JobID|User|Partition|State|Submit|Start|End|NodeList|AllocTRES\n"
#define FEBRUARY_METRICS "cpu_hours_capacity=43008 cpu_hours=30720 cpu_utilization=0.7143"

/* Days are numbered from 2025-01-01, a Wednesday. */
static constexpr int64_t JANUARY_TIME = 1735689600;
static constexpr int FEBRUARY = 31;
static constexpr int MARCH = 59;
static constexpr int APRIL = 90;
static constexpr int JOBS_PER_DAY = 96;

SUITE(covered_time);

static bool is_weekday(int day)
{
    return (day + 2) % 7 < 5;
}

static int64_t get_day_start(int day)
{
    return JANUARY_TIME + day * INT64_C(86400);
}

/* Job ids rise by `id_step` from each job to the next. */
static const char *format_jobs(int first_day, int end_day, int id_step)
{
    g_autoptr(GString) rows = g_string_new(NULL);

    for (int day = 0, job_id = 0; day < end_day; day++)
        for (int i = 0; is_weekday(day) && i < JOBS_PER_DAY; i++) {
            const long start = get_day_start(day) + i * 900L;

            job_id += id_step;
            if (day >= first_day)
                g_string_append_printf(
                    rows, "%d|ann|main|COMPLETED|%ld|%ld|%ld|n1|cpu=64,mem=1G,node=1\n", job_id,
                    start, start, start + 900);
        }
    return format_string("%s", rows->str);
}

/* Returns the path. */
static const char *write_dump(int first_day, int end_day)
{
    const char *path = format_string("days-%d-%d.psv", first_day, end_day);

    write_file(path, format_string(HEADER "%s", format_jobs(first_day, end_day, 1)));
    return path;
}

static void load_files(const char *arguments)
{
    write_file("slurm.conf", "ClusterName=site\nNodeName=n1 CPUs=64 RealMemory=65536\n"
                             "PartitionName=main Nodes=n1\n");
    run_program("ingest %s --nodes slurm.conf", arguments);
}

/* Checks that `utilization`, `fragmentation` and the view report `day_count` days of capacity. */
static void expect_covered_days(double day_count)
{
    const char *expected = format_string("%g", day_count * 24 * 64);

    expect_text(
        format_string("%g", sum_column(query_rows("utilization --all"), "cpu_hours_capacity")),
        expected);
    expect_text(
        format_string("%g", sum_column(query_rows("fragmentation --all"), "cpu_hours_capacity")),
        expected);
    expect_text(run_sql("SELECT coalesce(sum(cpu_hours_capacity), 0) FROM eff.capacity_daily"),
                expected);
}

static const char *read_report(const char *period)
{
    run_program("report %s --out report.html", period);
    return read_file("report.html");
}

static void expect_whole_february(void)
{
    expect_cells(query_row("utilization --month 2025-02"), FEBRUARY_METRICS);
    expect_text(run_sql("SELECT count(*) || ' ' || sum(cpu_hours_capacity) FROM eff.capacity_daily"
                        " WHERE day BETWEEN '2025-02-01' AND '2025-02-28'"),
                "28 43008");
}

Test(covered_time, weekends_inside_a_dump_are_idle)
{
    load_files(write_dump(0, APRIL));
    expect_whole_february();
    expect_covered_days(APRIL);

    const char *report = read_report("--month 2025-02");
    expect_contains(report, "Jobs were allocated 30,720 CPU hours, a utilization of 71%.");
    expect_contains(report, "43,008");
    expect_not_contains(report, "has all jobs");
}

Test(covered_time, a_dump_of_one_month_covers_the_month)
{
    load_files(write_dump(FEBRUARY, MARCH));
    expect_whole_february();
    expect_covered_days(28);
    expect_cells(find_row(query_rows("db loads"), "kind", "jobs"),
                 "since_time=2025-02-01T00:00:00+00:00 until_time=2025-03-01T00:00:00+00:00");
}

Test(covered_time, an_interval_is_not_extended_past_the_observation)
{
    /* May 31 is a Saturday. */
    const char *may = write_dump(120, 151);

    load_files(format_string("%s --observed-at 2025-05-31T06:00", may));
    expect_covered_days(30);
    load_files(format_string("%s --observed-at 2025-06-01T06:00", may));
    expect_covered_days(31);
}

Test(covered_time, a_missing_month_stays_uncovered_and_is_named)
{
    load_files(format_string("%s %s", write_dump(0, FEBRUARY), write_dump(MARCH, APRIL)));
    expect_covered_days(62);
    expect_contains(run_program("utilization --all")->err,
                    "Hours from 2025-01-01 to 2025-03-31, except 2025-02-01 to 2025-02-28:");
    expect_match(
        read_report("-S 2025-01-01 -E 2025-04-01"),
        "a utilization of \\d+% from 2025-01-01 to 2025-03-31, except 2025-02-01 to 2025-02-28\\.");
    load_files(write_dump(FEBRUARY, MARCH));
    expect_covered_days(APRIL);

    use_new_warehouse();
    write_file("both.psv", format_string(HEADER "%s%s", format_jobs(0, FEBRUARY, 1),
                                         format_jobs(MARCH, APRIL, 1)));
    load_files("both.psv");
    expect_covered_days(62);
}

Test(covered_time, nightly_dumps_with_consecutive_job_ids_cover_weekends)
{
    const int omitted_day = FEBRUARY + 11;
    const char *paths = "";

    for (int day = FEBRUARY; day < MARCH; day++)
        if (is_weekday(day) && day != omitted_day)
            paths = format_string("%s %s", write_dump(day, day + 1), paths);
    load_files(paths);
    expect_covered_days(27);
    load_files(write_dump(omitted_day, omitted_day + 1));
    expect_whole_february();
}

Test(covered_time, empty_nightly_dumps_cover_their_days)
{
    const int friday = FEBRUARY + 6;

    write_file("friday.psv", format_string(HEADER "%s", format_jobs(friday, friday + 1, 2)));
    write_file("monday.psv", format_string(HEADER "%s", format_jobs(friday + 3, friday + 4, 2)));
    write_file("empty.psv", HEADER);
    load_files("friday.psv monday.psv");
    run_program("ingest empty.psv --observed-at 2025-02-09T00:10");
    expect_covered_days(2);
    run_program("ingest empty.psv --observed-at 2025-02-10T00:10");
    expect_covered_days(4);
}

Test(covered_time, pieces_of_a_dump_cover_what_the_dump_does)
{
    char **rows = split_lines(format_jobs(FEBRUARY, MARCH, 1));
    const size_t row_count = g_strv_length(rows);

    for (int is_shuffled = 0; is_shuffled <= 1; is_shuffled++) {
        const char *pieces[] = { HEADER, HEADER, HEADER, HEADER };

        for (size_t i = 0; i < row_count; i++) {
            const size_t index = is_shuffled ? pick_index(4) : 4 * i / row_count;

            pieces[index] = format_string("%s%s\n", pieces[index], rows[i]);
        }
        for (size_t i = 0; i < G_N_ELEMENTS(pieces); i++)
            write_file(format_string("%zu.psv", i), pieces[i]);
        use_new_warehouse();
        load_files("2.psv 0.psv 3.psv 1.psv");
        expect_whole_february();
        expect_covered_days(28);
    }
}

Test(covered_time, corrections_steps_and_jobs_without_times_cover_nothing)
{
    write_file(
        "correction.psv", HEADER
        "7|bob|main|FAILED|2024-06-03T10:00:00|2024-06-03T10:00:00|2024-06-03T11:00:00|n1|cpu=1,node=1\n"
        "8|bob|main|FAILED|2024-11-04T10:00:00|2024-11-04T10:00:00|2024-11-04T11:00:00|n1|cpu=1,node=1\n");
    write_file(
        "steps.psv", HEADER
        "9.0|||COMPLETED|2024-12-02T10:00:00|2024-12-02T10:00:00|2024-12-02T11:00:00|n1|cpu=1,node=1\n");
    write_file("timeless.psv", "JobID|State|Elapsed|AllocCPUS\n10|COMPLETED|01:00:00|1\n");
    load_files(
        format_string("%s correction.psv steps.psv timeless.psv", write_dump(FEBRUARY, MARCH)));
    expect_covered_days(28);
    expect_text(run_sql("SELECT count(since_time) FROM eff.loads"), "1");
}

Test(covered_time, unload_and_drop_cluster_remove_coverage_and_rebuild_keeps_it)
{
    load_files(format_string("%s %s %s", write_dump(0, FEBRUARY), write_dump(FEBRUARY, MARCH),
                             write_dump(MARCH, APRIL)));
    run_program("db unload 2 --yes");
    expect_covered_days(62);

    const char *loads = run_program("db loads")->out;
    run_program("db rebuild");
    expect_text(run_program("db loads")->out, loads);
    run_program("db rename-cluster site west");
    expect_covered_days(62);

    run_program("db drop-cluster west --yes");
    load_files(write_dump(FEBRUARY, MARCH));
    expect_covered_days(28);
}

Test(covered_time, pruned_jobs_are_not_covered_and_pruned_steps_are)
{
    load_files(write_dump(0, APRIL));
    run_program("db prune --steps --before 2025-03 --yes");
    run_program("db rebuild");
    expect_covered_days(APRIL);
    run_program("db prune --before 2025-02 --yes");
    expect_covered_days(APRIL - FEBRUARY);
}

Test(covered_time, polling_covers_the_time_up_to_the_last_sweep)
{
    load_files(write_dump(0, FEBRUARY));
    run_sql(format_string(
        "INSERT INTO eff_store.sync_cursor (cluster, watermark, backfilled_to, polled, resynced, sees_all, stores_scripts)"
        " VALUES ('site', %2$ld, %1$ld, %2$ld + 600, %2$ld, true, false);"
        "INSERT INTO eff_store.load (kind, source, observed_time)"
        " VALUES ('polls', 'sacct', '2025-03-31 23:59Z'), ('polls', 'sacct', '2025-04-01 00:10Z');"
        "INSERT INTO eff_store.load_cluster (load_id, cluster)"
        " SELECT load_id, 'site' FROM eff_store.load WHERE kind = 'polls'",
        get_day_start(MARCH), get_day_start(APRIL)));
    expect_covered_days(62);
    expect_text(
        run_sql(
            "SELECT to_char(since_time, 'MM-DD HH24:MI/') || to_char(until_time, 'MM-DD HH24:MI')"
            " FROM eff.loads WHERE kind = 'polls' ORDER BY load_id"),
        "03-01 00:00/03-31 23:59\n03-31 23:59/04-01 00:10");
}

Test(covered_time, a_report_names_the_interval_that_has_fewer_hours_than_page_one)
{
    /* As `sacct -S 2025-02-03` prints it: with a job that began on January 20. */
    write_file(
        "dump.psv",
        format_string(
            HEADER
            "1|bob|main|COMPLETED|2025-01-20T00:00:00|2025-01-20T00:00:00|2025-02-03T00:00:00|n1|cpu=10,node=1\n%s",
            format_jobs(FEBRUARY, MARCH, 1)));
    load_files("dump.psv");

    const char *report = read_report("--all");
    expect_contains(
        report,
        "has all jobs only from 2025-02-03 to 2025-02-28, which has 30,720 of these 34,080 CPU hours");
    cr_expect_eq(count_occurrences(
                     report, "for which the warehouse has all jobs: 2025-02-03 to 2025-02-28."),
                 4);
}

Test(covered_time, a_restricted_reader_gets_the_intervals_but_not_the_loads)
{
    const char *query = "SELECT count(*) || ' ' || min(since_time) FROM eff_store.covered_time";

    use_new_database();
    access_fixture_load_and_grant();
    expect_text(run_sql_on(connect_as_test_role("ann"), query),
                run_sql_on(connect_as_test_role("owner"), query));
    run_as_test_role("ann", STATUS_SUCCESS, "report --all --out report.html");
    for (char **view = split_string("eff.loads,eff_store.load_interval,eff.capacity_daily", ',');
         *view; view++)
        run_as_test_role("ann", STATUS_FAILED, format_string("sql 'TABLE %s'", *view));
}
