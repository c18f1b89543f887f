/* The rollups of small dimensions, steps and findings give the results of the job rows. */
#include "tests/e2e/harness/dump.h"

SUITE(rollups);

/* No prunable rollup has the partition, so this filter selects all jobs and reads their rows. */
static const char *format_job_rows_filter(void)
{
    return run_sql("SELECT '--partition ' || string_agg(DISTINCT partition, ',') FROM eff.jobs");
}

static bool are_cells_equal(json_object *actual, json_object *expected)
{
    if (!json_object_is_type(actual, json_type_double) &&
        !json_object_is_type(expected, json_type_double))
        return json_object_equal(actual, expected);

    /* A rollup rounds each day's slice to a microsecond. */
    const double number = json_object_get_double(expected);
    return actual && expected &&
           fabs(json_object_get_double(actual) - number) <= 1e-6 + 1e-9 * fabs(number);
}

static void expect_result_of_job_rows(const char *arguments)
{
    const TestProcess *from_rollups = run_program("%s --json", arguments);
    const TestProcess *from_jobs = run_program("%s %s --json", arguments, format_job_rows_filter());
    JsonRows *actual = parse_rows(from_rollups->out), *expected = parse_rows(from_jobs->out);

    expect_text(from_rollups->err, from_jobs->err);
    cr_assert(count_rows(expected) > 1, "%s", arguments);
    cr_assert_eq(count_rows(actual), count_rows(expected), "%s", arguments);
    for (size_t i = 0; i < count_rows(expected); i++) {
        JsonRow *row = rows_get_row(actual, i);

        json_object_object_foreach(rows_get_row(expected, i), column, value)
            cr_assert(are_cells_equal(json_object_object_get(row, column), value),
                      "%s: row %zu has %s %s, expected %s", arguments, i, column,
                      get_cell(row, column), json_object_to_json_string(value));
    }
}

static void load_simulation(void)
{
    run_program("db set timezone America/New_York");
    run_program("db set flood-jobs 10");
    simulate_cluster(3000, 70, "2026-03-20");
    run_program("ingest sacct.psv " SIMULATED_NODES);
}

#define BY(dimensions) "--by " dimensions " --sort " dimensions
#define BY_FINDING(dimensions) "--by finding," dimensions " --sort code," dimensions

Test(rollups, equal_the_job_rows_for_each_key_and_period)
{
    static const char *const queries[] = {
        BY("state,launcher,coverage") " --all",
        BY("state,month") " --since 2026-01-20T10:00 --until 2026-03-10T10:00",
        BY("launcher") " --state FAILED,TO --no-gpu --month 2026-02",
        BY("size,mem_size") " --all",
        BY("reservation,wckey,wait_reason,workflow_engine,qos,gpu_type") " --all",
        BY("step_type,day") " --steps --all",
        BY("step_type") " --steps --since 2026-01-20T10:00 --until 2026-03-10",
        BY_FINDING("day") " --all",
        /* Runs continue past the end of each of these. */
        "--by finding --sort code --month 2026-02",
        BY_FINDING("month") " --since 2026-01-20T10:00 --until 2026-03-10T10:00",
        BY_FINDING("username,account") " --since 2026-01-20 --until 2026-03-01",
        BY_FINDING("username,month") " --since 2026-01-20T10:00 --until 2026-03-10",
    };

    load_simulation();
    /* The comparison covers short jobs with and without a flood. */
    const double flood_job_count =
        query_number("SELECT count(*) FROM eff.findings WHERE code = 'short-job-flood'");
    cr_assert(flood_job_count > 0 &&
              flood_job_count < query_number("SELECT count(*) FROM eff_store.job WHERE short_job"));
    for (size_t i = 0; i < G_N_ELEMENTS(queries); i++)
        expect_result_of_job_rows(queries[i]);

    /* The first query of each pair did read the rollups. */
    run_sql("TRUNCATE eff_store.outcome_day, eff_store.outcome_month, eff_store.step_day,"
            " eff_store.step_month, eff_store.finding_day");
    expect_contains(run_program("--by state --all")->err, "No jobs match");
    expect_contains(run_program("--steps --all")->err, "No steps match");
    expect_contains(run_program("--by finding --all")->err, "No findings match");
}

Test(rollups, follow_changed_jobs_and_omit_what_was_pruned)
{
    load_simulation();
    run_program("db set low-cpu-percent 90");
    run_program("db prune --before 2026-02 --yes");
    run_program("db prune --before 2026-03 --steps --yes");
    run_program("db set min-elapsed 60");
    expect_result_of_job_rows(BY("state,month") " --all");
    expect_result_of_job_rows(BY("step_type,month") " --steps --all");
    expect_result_of_job_rows(BY_FINDING("month") " --all");
    expect_result_of_job_rows(BY_FINDING("username") " --all");
    expect_text(run_sql("SELECT min(day) FROM eff_store.finding_day"), "2026-02-01");
}

/* No yearly rollup has the partition either. */
Test(rollups, of_years_equal_those_of_months_after_changes_and_pruning)
{
    static const char *const changes[] = {
        ("ingest sacct.psv " SIMULATED_NODES),
        "db prune --before 2025-04 --yes",
        "db set threads-per-core 1",
        "db resum",
    };

    run_program("db set timezone America/New_York");
    simulate_cluster(2000, 800, "2026-03-20");
    for (size_t i = 0; i < G_N_ELEMENTS(changes); i++) {
        run_program("%s", changes[i]);
        expect_result_of_job_rows(BY("username,year") " --all");
        expect_result_of_job_rows(BY("account") " --since 2024-11-20 --until 2026-02-10");
    }

    run_sql("TRUNCATE eff_store.user_year");
    expect_contains(run_program("--by user --year 2025")->err, "No jobs match");
}

/* 600 users times 365 days exceed MAX_PENDING_ROWS, so the last jobs are deferred. */
Test(rollups, include_long_jobs_beyond_the_memory_limit)
{
    g_autoptr(GString) dump = g_string_new("JobID|User|State|Start|End|AllocCPUS\n");

    for (int i = 1; i <= 600; i++)
        g_string_append_printf(
            dump, "%d|user%d|COMPLETED|2025-01-01T00:00:00|2026-01-01T00:00:00|%d\n", i, i, i);
    write_file("jobs.psv", dump->str);
    run_program("ingest jobs.psv");
    /* 8760 hours times 1 + 2 + ... + 600 CPUs. */
    expect_cells(query_row("--all --by state"), "jobs=600 cpu_hours=1579428000");
    expect_cells(query_row("--by user --user user600 --since 2025-03-02 --until 2025-03-04"),
                 "cpu_hours=28800");
}
