#include "tests/e2e/access/fixture.h"
#include "tests/e2e/deploy/deploy.h"

#include <unistd.h>

SUITE(metrics);

#define CPU_LABELS "{cluster=\"small\",partition=\"cpu\"}"
static constexpr double GIB_HOUR = 1073741824.0 * 3600;

/* Returns the value of `series` in `metrics`, or NAN if it has no sample. */
static double get_sample_value(const char *metrics, const char *series)
{
    const char *prefix = format_string("\nsreport_eff_%s ", series),
               *match = strstr(metrics, prefix);

    return match ? g_ascii_strtod(match + strlen(prefix), NULL) : NAN;
}

/* Loads a job without usage in a partition whose name needs escaping, a job without a partition,
 * and a row that is rejected. */
static void load_edge_cases(void)
{
    write_file("odd.psv", "JobID|Partition|State|AllocCPUS|Start|End\n"
                          "20|a\"b\\c|COMPLETED|2|2026-03-02T00:00:00|2026-03-02T01:00:00\n"
                          "21||COMPLETED|1|2026-03-02T00:00:00|2026-03-02T01:00:00\n"
                          "22|cpu|COMPLETED|many|2026-03-02T00:00:00|2026-03-02T01:00:00\n");
    run_with_status(STATUS_ROWS_REJECTED, "ingest odd.psv");
}

Test(metrics, reports_each_partition_in_base_units)
{
    static const struct {
        const char *series;
        double value;
    } expected[] = {
        { "rows_set_aside", 0 },
        { "newest_job_timestamp_seconds", 1773061200 },
        { "period_start_timestamp_seconds", 1772323200 },
        { "period_end_timestamp_seconds", 1775001600 },
        { "jobs" CPU_LABELS, 8 },
        { "cpu_allocated_seconds" CPU_LABELS, 304 * 3600 },
        { "cpu_used_seconds" CPU_LABELS, 182 * 3600 },
        { "cpu_smt_seconds" CPU_LABELS, 0 },
        { "cpu_wasted_seconds" CPU_LABELS, 82 * 3600 },
        { "cpu_unmeasured_seconds" CPU_LABELS, 40 * 3600 },
        { "cpu_efficiency_ratio" CPU_LABELS, 182.0 / 264 },
        { "memory_allocated_byte_seconds" CPU_LABELS, 764 * GIB_HOUR },
        { "memory_wasted_byte_seconds" CPU_LABELS, 470 * GIB_HOUR },
        { "memory_efficiency_ratio" CPU_LABELS, 206.0 / 676 },
        { "time_efficiency_ratio" CPU_LABELS, 304.0 / 1392 },
        { "gpu_allocated_seconds{cluster=\"small\",partition=\"gpu\"}", 20 * 3600 },
    };

    run_program("ingest " SMALL_SITE);

    const char *metrics = run_program("metrics --month 2026-03")->out;
    for (size_t i = 0; i < G_N_ELEMENTS(expected); i++)
        cr_expect(is_near(get_sample_value(metrics, expected[i].series), expected[i].value, 1e-9),
                  "%s is %f", expected[i].series, get_sample_value(metrics, expected[i].series));
    expect_not_contains(metrics, "lag_seconds{");
}

Test(metrics, an_unknown_value_has_no_sample)
{
    run_program("ingest " SMALL_SITE);
    load_edge_cases();

    const char *metrics = run_program("metrics --all")->out;
    const char *escaped_labels = "{cluster=\"small\",partition=\"a\\\"b\\\\c\"}";
    cr_expect(get_sample_value(metrics, "rows_set_aside") == 1);
    cr_expect(get_sample_value(metrics,
                               format_string("cpu_unmeasured_seconds%s", escaped_labels)) == 7200);
    expect_not_contains(metrics, format_string("cpu_efficiency_ratio%s", escaped_labels));
    expect_not_contains(metrics, "\nsreport_eff_period_");
}

Test(metrics, promtool_accepts_the_metrics_and_documented_alerts)
{
    g_setenv("PATH", format_string("%s:" SOURCE_ROOT "/build-tools", g_getenv("PATH")), true);
    if (!free_at_teardown(g_find_program_in_path("promtool"), g_free)) {
        cr_assert(g_strcmp0(g_getenv("CI"), "true") != 0, "promtool is not installed");
        skip_test("promtool is not installed; deploy/setup --tests fetches it");
    }
    run_program("ingest " SMALL_SITE);
    load_edge_cases();
    run_sql(
        "INSERT INTO eff_store.sync_cursor (cluster, watermark, backfilled_to, polled, sees_all, stores_scripts)"
        " VALUES ('small', 0, 0, 1773061200, true, false)");

    const char *metrics = run_program("metrics --month 2026-03")->out;
    TestProcess *promtool = start_command("promtool check metrics");
    write_stdin(promtool, metrics);
    wait_for_status(promtool, STATUS_SUCCESS);

    const char *alerts =
        *find_captures(read_file(SOURCE_ROOT "/docs/admin.md"), "^```yaml\\n([^`]*)```");
    write_file("alerts.yml", alerts);
    run_command(STATUS_SUCCESS, "promtool check rules alerts.yml");
    for (char **name = find_captures(alerts, "(sreport_eff_\\w+)"); *name; name++)
        expect_match(metrics, format_string("^%s[{ ]", *name));
}

Test(metrics, a_role_with_partial_access_gets_no_metrics)
{
    use_new_database();
    access_fixture_load_and_grant();
    expect_text(run_as_test_role("ann", STATUS_FAILED, "metrics --all")->out, "");
    expect_contains(run_as_test_role("cyd", STATUS_FAILED, "metrics --all")->err,
                    "you may see only");
    expect_text(run_as_test_role("dee", STATUS_SUCCESS, "metrics --all")->out,
                run_as_test_role("owner", STATUS_SUCCESS, "metrics --all")->out);
}

Test(metrics, the_output_file_is_replaced_atomically)
{
    use_new_database();
    write_file("eff.prom", "old\n");
    run_with_status(STATUS_FAILED, "metrics --all --out eff.prom");
    expect_text(read_file("eff.prom"), "old\n");

    run_program("ingest " SMALL_SITE);
    expect_text(run_program("metrics --all --out eff.prom")->out, "");
    expect_text(read_file("eff.prom"), run_program("metrics --all")->out);

    cr_assert(symlink("eff.prom", "link.prom") == 0);
    expect_contains(run_with_status(STATUS_FAILED, "metrics --out link.prom")->err,
                    "not a regular file");
    expect_contains(run_with_status(STATUS_FAILED, "metrics --out absent/eff.prom")->err,
                    "absent/eff.prom");
    expect_contains(run_with_status(STATUS_USAGE, "metrics eff.prom")->err, "--out");
}
