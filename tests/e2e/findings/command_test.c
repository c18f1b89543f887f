/* Where findings appear, how they add up, and the settings that change them. */
#include "tests/e2e/harness/dump.h"

SUITE(findings);

static const char *list_all_findings(void)
{
    return run_sql(
        "SELECT string_agg(job_id || ' ' || code, ',' ORDER BY job_id, code) FROM eff.findings");
}

Test(findings, appear_in_every_command)
{
    run_program("ingest cases/scarf.psv " SCARF_NODES);
    expect_cells(query_row("findings 9004"),
                 "code=exclusive-idle certainty=certain cpu_hours=384 cpu_hours_at_stake=320");
    expect_match(run_program("jobs 9011")->out, " mem-overrequest serial-on-many$");
    expect_match(
        run_program("job 9001")->out,
        "^Finding +mem-rounded-up: .*\\n +certain +31.0 recoverable GiB-hours\\n"
        " +evidence +31.0G asked for and 62.0G allocated(.|\\n)*#SBATCH --mem=31G  # remove any --mem-per-cpu --mem-per-gpu$");
    expect_not_contains(run_program("job 9012")->out, "Finding");
    expect_match(run_program("--all -u user0")->out,
                 "^findings +exclusive-idle in 1 job: 320 recoverable CPU hours$");
    expect_match(run_program("findings --all")->out,
                 "^exclusive-idle +2 +0 +832 +640 (.|\\n)*^Total, distinct +8 ");
    expect_match(run_program("findings --all -u user2")->out,
                 "^Job +9010 36-ranks-on-32-cores, user user2\\nFinding +uneven-smt");
    expect_text(join_column(query_rows("jobs --all --finding fragmented,mixed-arch"), "job_id"),
                "9005 9007 9009");
    expect_cells(query_row("--all --finding exclusive-idle --by cluster"), "jobs=2 cpu_hours=832");
    assert_same_text(fetch_without_job_key("SELECT * FROM findings ORDER BY job_id, code"),
                     run_program("findings --all --json --sort job_id,code")->out, "eff.findings");
    expect_contains(run_with_status(STATUS_USAGE, "jobs --finding lowcpu")->err,
                    "--finding: unknown code \"lowcpu\"");
    expect_contains(run_program("findings 9012")->err, "No findings match");
}

Test(findings, totals_count_a_shared_hour_once)
{
    simulate_cluster(4000, 60, "2026-04-10");
    run_program("ingest sacct.psv " SIMULATED_NODES);

    expect_text(
        run_sql(
            "SELECT count(*) FROM eff.jobs j, LATERAL (SELECT sum(cpu_hours_at_stake) AS cpu, sum(mem_gib_hours_at_stake) AS mem"
            " FROM eff.findings f WHERE (f.job_id_raw, f.submit_time) = (j.job_id_raw, j.submit_time)) f WHERE state <> 'OUT_OF_MEMORY'"
            " AND (cpu > cpu_hours_wasted + cpu_hours_unmeasured + 1e-6 OR mem > mem_gib_hours_wasted + 1e-6)"),
        "0");
    for (char **filter = split_string(
             "--all;--month 2026-03;--month 2026-03 --finding low-cpu,fragmented,mpirun", ';');
         *filter; filter++) {
        JsonRows *findings = query_rows("findings %s", *filter);
        JsonRows *jobs = query_rows("jobs %s -o cpu_hours,findings", *filter);
        JsonRow *total = query_row("findings %s --by cluster", *filter);
        double affected_count = 0, hours = 0;

        for (size_t i = 0; i < count_rows(jobs); i++) {
            const bool has_any = strchr(get_cell(rows_get_row(jobs, i), "findings"), '"') != NULL;

            affected_count += has_any;
            hours += has_any ? get_number(rows_get_row(jobs, i), "cpu_hours") : 0;
        }
        cr_assert_gt((double)count_rows(findings), affected_count);
        expect_cells(total, format_string("jobs=%.0f findings=%zu cpu_hours=%f", affected_count,
                                          count_rows(findings), hours));
        for (char **by = split_string("finding,user,arch,day", ','); *by; by++) {
            JsonRows *groups = query_rows("findings %s --by %s", *filter, *by);

            cr_expect(is_near(sum_column(groups, "cpu_hours_at_stake"),
                              sum_column(findings, "cpu_hours_at_stake"), 1e-6),
                      "by %s", *by);
            cr_expect_eq(sum_column(groups, "findings"), (double)count_rows(findings), "by %s",
                         *by);
        }
    }
}

Test(findings, simulated_workloads_get_their_findings)
{
    static const char *const workloads[][2] = {
        { "lattice", "fragmented" },     { "mesh", "exclusive-idle" },
        { "ocean", "unmeasured-nodes" }, { "fit", "serial-on-many" },
        { "align", "mem-overrequest" },  { "postproc", "time-overrequest" },
        { "notebook", "idle-gpu" },      { "flow", "mpirun" },
    };
#define MATCHING_FRACTION_SQL                                                                      \
    "SELECT avg((%s)::integer) FROM eff.jobs WHERE job_name ~ '^(%s)' AND state = 'COMPLETED'"     \
    " AND (nodes > 1 OR job_name !~ '^lattice')"

    simulate_cluster(4000, 60, "2026-04-10");
    run_program("ingest sacct.psv " SIMULATED_NODES);
    for (size_t i = 0; i < G_N_ELEMENTS(workloads); i++)
        cr_expect_gt(query_number(format_string(
                         MATCHING_FRACTION_SQL,
                         format_string("'%s' = ANY (findings)", workloads[i][1]), workloads[i][0])),
                     0.7, "%s", workloads[i][0]);
    cr_expect_lt(query_number(format_string(MATCHING_FRACTION_SQL, "findings <> '{}'",
                                            "scf|ensemble|analysis|sweep|train")),
                 0.01);
}

Test(findings, settings_apply_to_stored_jobs)
{
    static const char *const changes[][2] = {
        { "exempt-users user1,user3", "9001|9005|9007|9009|9011" },
        { "exempt-accounts materials", "." },
        { "exempt-partitions scarf", "." },
        { "findings-off mpirun", "mpirun" },
        { "low-cpu-percent 40", "low-cpu" },
        { "min-elapsed 3601", "." },
        { "fragmented-ratio 11", "9007 fragmented" },
        { "min-gib-hours 30", "mem-overrequest" },
    };

    run_program("ingest cases/scarf.psv " SCARF_NODES);

    const char *before = list_all_findings();
    for (size_t i = 0; i < G_N_ELEMENTS(changes); i++) {
        const char *expected = run_sql(format_string(
            "SELECT string_agg(one, ',') FROM unnest(string_to_array('%s', ',')) one WHERE one !~ '%s'",
            before, changes[i][1]));

        cr_assert_str_neq(expected, before);
        run_program("db set %s", changes[i][0]);
        expect_text(list_all_findings(), expected);
        run_program("db set %s ''", split_string(changes[i][0], ' ')[0]);
        expect_text(list_all_findings(), before);
    }
    run_with_status(STATUS_USAGE, "db set findings-off lowcpu");
    run_with_status(STATUS_USAGE, "db set low-cpu-percent 101");
    run_with_status(STATUS_USAGE, "db set min-cpu-hours 1e9");
}

static void load_short_jobs(int first_id, int count, const char *user, const char *day)
{
    g_autoptr(GString) rows = g_string_new("JobID|User|State|Start|End|AllocCPUS\n");

    for (int id = first_id; id < first_id + count; id++)
        g_string_append_printf(rows, "%d|%s|COMPLETED|%sT23:00:00|%sT23:00:20|1\n", id, user, day,
                               day);
    write_file("jobs.psv", rows->str);
    run_program("ingest jobs.psv");
}

Test(findings, flood_is_counted_per_user_and_day)
{
    const char *count = "SELECT count(*) FROM eff.findings";

    load_short_jobs(1000, 99, "user1", "2026-03-02");
    load_short_jobs(2000, 99, "user1", "2026-03-03");
    load_short_jobs(3000, 99, "user2", "2026-03-02");
    expect_text(run_sql(count), "0");
    load_short_jobs(4000, 1, "user1", "2026-03-02");
    expect_text(run_sql(count), "100");
    expect_contains(get_cell(query_row("findings 1000"), "evidence"),
                    "20 s, and is one of at least 100 short jobs of its user on 2026-03-02");
    expect_cells(query_row("--all --finding short-job-flood --by user"), "username=user1 jobs=100");
    expect_contains(get_cell(query_row("jobs 1000"), "findings"), "short-job-flood");
    expect_not_contains(get_cell(query_row("jobs 2000"), "findings"), "short-job-flood");

    run_program("db set timezone Asia/Tokyo");
    expect_contains(get_cell(query_row("findings 1000"), "evidence"), "2026-03-03");
    run_program("db set flood-jobs 50");
    expect_text(run_sql(count), "298");
    run_program("db set -M default flood-jobs 101");
    expect_text(run_sql(count), "0");
    run_program("db set flood-jobs 50");
    run_program("db set short-job-seconds 20");
    expect_text(run_sql(count), "0");
}

Test(findings, flood_counts_the_jobs_of_every_rollup_row)
{
    g_autoptr(GString) rows = g_string_new("JobID|User|Account|State|Start|End|AllocCPUS\n");

    /* Rows of 97, 1, 1 and 1 jobs. */
    for (int id = 1; id <= 100; id++)
        g_string_append_printf(rows, "%d|user1|%s|%s|2026-03-02T23:00:00|2026-03-02T23:00:20|1\n",
                               id, id == 1 ? "a" : "b",
                               id == 2 ? "PREEMPTED" : (id == 3 ? "NODE_FAIL" : "COMPLETED"));
    write_file("jobs.psv", rows->str);
    run_program("ingest jobs.psv");
    expect_contains(get_cell(query_row("findings 100"), "evidence"), "100 short jobs");
}

Test(findings, manual_has_a_section_per_finding)
{
    const char *manual = read_file(SOURCE_ROOT "/docs/findings.md");
    char **lines = split_lines(strstr(run_program("findings --help")->out, "Findings:\n"));
    size_t count = 0;

    for (lines++; **lines == ' '; lines++, count++)
        expect_contains(manual, format_string("### `%s`", split_string(*lines + 2, ' ')[0]));
    cr_expect_eq(count, count_occurrences(manual, "### `"));
}
