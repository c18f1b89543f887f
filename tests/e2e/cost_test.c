/* The pricing rules, and the agreement of every way to read a cost. */
#include "tests/e2e/harness/dump.h"

SUITE(cost);

#define MARCH "--month 2026-03"
#define HEADER "JobID|Cluster|User|Account|Partition|QOS|State|Start|End|AllocTRES|TotalCPU\n"
#define TEN_HOURS "|2026-03-02T00:00:00|2026-03-02T10:00:00|"

/* `values` has tuples of valid_from, cluster, partition, qos, gpu_type, unit and price. */
static void add_rates(const char *values)
{
    run_sql(format_string("INSERT INTO eff_store.rate VALUES %s", values));
}

static void load_jobs(const char *rows)
{
    write_file("jobs.psv", format_string(HEADER "%s", rows));
    run_program("ingest jobs.psv");
}

/* Returns the output of sreport-eff with `arguments`, as values separated by | without a header. */
static const char *list_values(const char *arguments)
{
    return run_program("%s -n -P", arguments)->out;
}

Test(cost, the_most_specific_rate_in_force_applies_to_each_unit)
{
    load_jobs("1|a|ann|x|cpu|normal|COMPLETED" TEN_HOURS "cpu=10,node=1|60:00:00\n"
              "2|a|ann|x|cpu|high|COMPLETED" TEN_HOURS "cpu=10,node=1|60:00:00\n"
              "3|a|ann|x|gpu|high|COMPLETED" TEN_HOURS
              "cpu=1,node=1,gres/gpu=2,gres/gpu:a100=2|10:00:00\n"
              "4|a|ann|x|gpu|high|COMPLETED" TEN_HOURS
              "cpu=1,node=1,gres/gpu=2,gres/gpu:v100=2|10:00:00\n"
              "5|b|ann|x|cpu|high|COMPLETED" TEN_HOURS "cpu=10,node=1|60:00:00\n");
    add_rates(
        "('-infinity', '', '', '', '', 'cpu_hour', 0.01),"
        "('2026-01-01', '', '', '', '', 'cpu_hour', 0.1),"
        "('2026-04-01', '', '', '', '', 'cpu_hour', 7),"
        "('2026-01-01', '', 'cpu', '', '', 'cpu_hour', 0.2),"
        "('2026-01-01', 'a', 'cpu', 'high', '', 'cpu_hour', 0.3),"
        "('2026-01-01', '', 'gpu', '', '', 'cpu_hour', 9), ('2026-02-01', '', 'gpu', '', '', 'cpu_hour', NULL),"
        "('2026-01-01', '', '', '', '', 'gpu_hour', 1), ('2026-01-01', '', '', '', 'a100', 'gpu_hour', 2.5)");

    expect_text(
        list_values("jobs " MARCH " -o job_id,cost,cost_wasted,cost_unmeasured --sort -cost"),
        "3|51|0|50\n2|30|12|0\n4|21|0|20\n1|20|8|0\n5|20|8|0\n");
    expect_text(list_values(MARCH " --by partition -o partition,jobs,cpu_hours,cost --sort -cost"),
                "gpu|2|20|72\ncpu|3|300|70\n");
    expect_text(list_values("jobs " MARCH " -o job_id --sort -cost --top 2"), "3\n2\n");
    expect_text(list_values("jobs " MARCH " -o job_id,cost --sort cpu_hours --top 2"),
                "3|51\n4|21\n");
    expect_text(run_sql("SELECT cost FROM eff.jobs ORDER BY job_id"), "20\n30\n51\n21\n20");
    expect_match(run_program(MARCH " --by qos -o qos,cost --sort cost --top 1")->out,
                 "^normal +20.00\n(.*\n)*All +142.00");
    expect_text(
        run_sql("SELECT concat_ws(' ', unit, rate_gpu_type, price, quantity, cost) FROM eff.charges"
                " WHERE job_id = '3' ORDER BY 1"),
        "cpu_hour 0.1 10 1\ngpu_hour a100 2.5 20 50");
    expect_text(
        run_sql(
            "SELECT concat_ws(' ', valid_from::date, valid_until::date) FROM eff.rates WHERE price = 9"),
        "2026-01-01 2026-02-01");
}

Test(cost, a_run_is_split_where_a_rate_or_period_changes)
{
    /* 2 CPUs: 24 CPU hours at 1, 12 at 10, 36 at 100 until the month ends, and then 12. */
    load_jobs(
        "1|a|ann|x|cpu|normal|COMPLETED|2026-03-30T12:00:00|2026-04-01T06:00:00|cpu=2|42:00:00\n");
    add_rates(
        "('-infinity', '', '', '', '', 'cpu_hour', 1), ('2026-03-31 00:00Z', '', '', '', '', 'cpu_hour', 10),"
        "('2026-03-31 06:00Z', '', '', '', '', 'cpu_hour', 100)");

    expect_text(list_values("--all --by month -o month,jobs,cost,cost_wasted"),
                "2026-03|0|3744|1872\n2026-04|1|1200|600\n");
    expect_text(list_values("jobs -S 2026-03-31T05:00 -E 2026-03-31T07:00 -o cost"), "220\n");
    expect_text(list_values("jobs 1 -o cost"), "4944\n");
    expect_text(
        run_sql(
            "SELECT concat_ws(' ', month, price, quantity, cost) FROM eff.charges ORDER BY month, price"),
        "2026-03-01 1 24 24\n2026-03-01 10 12 120\n2026-03-01 100 36 3600\n2026-04-01 100 12 1200");
    expect_text(run_sql("SELECT cost FROM eff.usage_daily ORDER BY day"), "24\n3720\n1200");
    expect_text(run_sql("SELECT cost FROM eff.usage_monthly ORDER BY month"), "3744\n1200");

    /* Pruning another job changes no cost. */
    load_jobs(
        "2|a|bob|y|cpu|normal|COMPLETED|2026-02-01T00:00:00|2026-02-01T01:00:00|cpu=2|01:00:00\n");
    run_program("db prune --before 2026-04 --yes");

    expect_text(list_values(MARCH " --by account -o cost"), "3744\n");
    expect_text(run_sql("SELECT cost FROM eff.usage_monthly ORDER BY month"), "2\n3744\n1200");
    expect_text(run_sql("SELECT cost FROM eff.jobs UNION ALL SELECT sum(cost) FROM eff.charges"),
                "4944\n4944");
    expect_text(list_values("jobs 1 -o cost"), "4944\n");

    /* Months that were pruned in format 2 lack the job's price class. */
    run_sql("UPDATE eff_store.usage_month SET interruption = NULL WHERE day < '2026-04-01'");
    expect_text(run_sql("SELECT cost FROM eff.jobs UNION ALL SELECT sum(cost) FROM eff.charges"),
                "4944\n4944");
}

Test(cost, hours_without_a_rate_are_unpriced_and_never_free)
{
    load_jobs("1|a|ann|x|cpu|normal|COMPLETED" TEN_HOURS "cpu=10|60:00:00\n"
              "2|a|bob|x|old|normal|COMPLETED" TEN_HOURS "cpu=20|60:00:00\n"
              "3|a|bob|x|cpu|normal|CANCELLED|None|2026-03-02T10:00:00||00:00:00\n"
              "4|a|cy|x|cpu|normal|COMPLETED" TEN_HOURS "cpu=1,gres/gpu=3|10:00:00\n"
              "5|a|dee|x|free|normal|COMPLETED" TEN_HOURS "cpu=1|10:00:00\n");

    const TestProcess *without_rates = run_program(MARCH " --by account -o account,cost -n -P");
    expect_text(without_rates->out, "x|\n");
    expect_contains(without_rates->err, "there are no rates");
    expect_not_contains(run_program(MARCH " --by account --csv")->err, "rates");

    add_rates(
        "('-infinity', '', 'cpu', '', '', 'cpu_hour', 2), ('-infinity', '', 'free', '', '', 'cpu_hour', 0),"
        "('-infinity', '', '', '', 'h100', 'gpu_hour', 5)");

    const TestProcess *by_user = run_program(
        MARCH
        " --by user -o user,cost,cpu_hours_unpriced,gpu_hours_unpriced,fully_priced --sort user -n -P");
    expect_text(by_user->out,
                "ann|200|0|0|true\nbob||200|0|false\ncy|20|0|30|false\ndee|0|0|0|true\n");
    expect_contains(by_user->err, "unpriced");
    expect_cells(query_row(MARCH " --by account"),
                 "cost=220 cpu_hours_unpriced=200 gpu_hours_unpriced=30");
    expect_text(
        run_sql(
            "SELECT concat_ws(' ', job_id, unit, quantity) FROM eff.charges WHERE cost IS NULL ORDER BY 1"),
        "2 cpu_hour 200\n4 gpu_hour 30");

    run_program("report " MARCH " --out site.html");
    expect_contains(read_file("site.html"), "omits unpriced hours");
}

Test(cost, adds_up_over_any_grouping_if_a_priced_quantity_is_unknown)
{
    load_jobs("1|a|ann|x|cpu|normal|COMPLETED" TEN_HOURS "cpu=10,mem=1G|60:00:00\n"
              "2|a|bob|x|cpu|normal|COMPLETED" TEN_HOURS "cpu=20|60:00:00\n");
    add_rates(
        "('-infinity', '', '', '', '', 'cpu_hour', 2), ('-infinity', '', '', '', '', 'gib_hour', 1)");

    expect_text(list_values(MARCH " --by user -o user,cost,fully_priced --sort user"),
                "ann|210|true\nbob|400|false\n");
    expect_text(list_values(MARCH " --by account -o cost,fully_priced"), "610|false\n");
    expect_text(
        run_sql("SELECT sum(cost) FROM eff.usage_monthly UNION ALL SELECT sum(cost) FROM eff.jobs"
                " UNION ALL SELECT trim_scale(sum(cost)) FROM eff.charges"),
        "610\n610\n610");
}

Test(cost, a_rate_that_split_a_pruned_day_can_be_restored)
{
    load_jobs("1|a|ann|x|cpu|normal|COMPLETED" TEN_HOURS "cpu=1|01:00:00\n"
              "2|b|bob|x|cpu|normal|COMPLETED" TEN_HOURS "cpu=2|01:00:00\n");
    write_file("split.csv", "unit,valid_from,price\ncpu_hour,,1\ncpu_hour,2026-03-02 04:00,10\n");
    write_file("flat.csv", "unit,price\ncpu_hour,1\n");
    write_file("other.csv", "unit,valid_from,price\ncpu_hour,2026-03-02 05:00,10\n");
    run_program("rates import split.csv");
    run_program("db prune --cluster a --before 2026-04 --yes");
    run_program("rates import --replace flat.csv");
    run_program("db prune --cluster b --before 2026-04 --yes");
    expect_text(list_values(MARCH " --by cluster -o cost --sort cluster"), "10\n20\n");

    expect_contains(run_with_status(STATUS_FAILED, "rates import --replace other.csv")->err,
                    "is inside a day whose jobs were pruned");
    run_program("rates import --replace split.csv");
    expect_text(list_values(MARCH " --by cluster -o cost --sort cluster"), "64\n128\n");
    expect_contains(run_program("statement " MARCH " --by job")->err, "no job ids");
}

Test(cost, each_unit_has_its_quantity_and_its_wasted_share)
{
    /* Job 1 uses 20 of 100 CPU hours and of 50 core hours. Job 2's GPU is busy for 4 of the 8 hours
     * that are sampled. */
    write_file("jobs.psv",
               "JobID|User|Partition|State|Start|End|AllocTRES|TotalCPU|SampledUsage\n"
               "1|ann|cpu|COMPLETED" TEN_HOURS "billing=30,cpu=10,mem=8G,node=2|20:00:00|\n"
               "2|bob|gpu|COMPLETED" TEN_HOURS "billing=50,cpu=2,gres/gpu=1,mem=1G,node=1|20:00:00|"
               "prometheus,1772409600,1772445600,,;gpu,g1,0,1,28800,14400000,1000,,\n");
    run_program("ingest jobs.psv");
    add_rates("('-infinity', '', 'cpu', '', '', 'core_hour', 1)");
    expect_text(list_values(MARCH " --by user -u ann -o core_hours,cost,cpu_hours_unpriced"),
                "||100\n");

    run_program("db set threads-per-core 2");
    add_rates(
        "('-infinity', '', '', '', '', 'node_hour', 1), ('-infinity', '', '', '', '', 'billing_hour', 1),"
        "('-infinity', '', 'cpu', '', '', 'gib_hour', 1)");
    expect_text(
        run_sql("SELECT concat_ws(' ', job_id, unit, cost, cost_wasted, cost_unmeasured)"
                " FROM eff.charges ORDER BY 1"),
        "1 billing_hour 300 240 0\n1 core_hour 50 30 0\n1 gib_hour 80 0 80\n1 node_hour 20 16 0\n"
        "2 billing_hour 500 200 100\n2 node_hour 10 4 2");
    expect_text(
        list_values(MARCH " --by user -o core_hours,cost,cost_wasted,cost_unmeasured,fully_priced"),
        "50|450|286|80|true\n10|510|204|102|true\n");
}

Test(cost, settings_waive_interrupted_runs_and_currencies_never_add_up)
{
    load_jobs("1|a|ann|x|cpu|normal|FAILED" TEN_HOURS "cpu=1|10:00:00\n"
              "2|a|ann|x|cpu|normal|NODE_FAIL" TEN_HOURS "cpu=2|10:00:00\n"
              "3|a|ann|x|cpu|normal|PREEMPTED" TEN_HOURS "cpu=4|10:00:00\n"
              "4|b|ann|x|cpu|normal|PREEMPTED" TEN_HOURS "cpu=8|10:00:00\n");
    add_rates("('-infinity', '', '', '', '', 'cpu_hour', 1)");
    expect_text(list_values(MARCH " --by account -o cost"), "150\n");
    run_program("db set charge-node-failures no");
    expect_text(list_values(MARCH " --by account -o cost"), "130\n");
    run_program("db set charge-preempted no --cluster a");
    expect_text(list_values(MARCH " --by account -o cpu_hours,cost,fully_priced"), "150|90|true\n");
    expect_text(
        run_sql(
            "SELECT concat_ws(' ', job_id, waiver, quantity, cost) FROM eff.charges ORDER BY 1"),
        "1 10 10\n2 node_failure 20 0\n3 preempted 40 0\n4 80 80");
    /* The rollup has a row for each of the three kinds of runs, and the view their sum. */
    expect_text(
        run_sql("SELECT concat_ws(' ', jobs, cost) FROM eff.usage_daily WHERE cluster = 'a'"),
        "3 10");

    run_sql(
        "INSERT INTO eff_store.setting VALUES ('', 'currency', 'EUR'), ('b', 'currency', 'USD')");

    const TestProcess *mixed =
        run_program(MARCH " --by cluster -o cluster,cost,cost_wasted,currency");
    expect_match(mixed->out, "^b +80.00 +70.00 +USD\na +10.00 +0.00 +EUR\n(.*\n)*Total[ -]*$");
    expect_contains(mixed->err, "different currencies");
    expect_text(list_values(MARCH " --by account -o account,cost,currency"), "x||\n");
}

Test(cost, the_usage_views_have_one_row_for_runs_that_differ_only_in_pricing)
{
#define USAGE_ROWS                                                                                 \
    "SELECT concat_ws(' ', jobs, cpu_hours, cost) FROM eff.usage_daily UNION ALL SELECT concat_ws(' ', jobs, cpu_hours, cost) FROM eff.usage_monthly"
    load_jobs("1|a|ann|x|cpu|normal|COMPLETED" TEN_HOURS "cpu=1|10:00:00\n");
    add_rates("('-infinity', '', '', '', '', 'cpu_hour', 2)");
    load_jobs("2|a|ann|x|cpu|normal|PREEMPTED" TEN_HOURS "cpu=2|10:00:00\n");
    expect_text(run_sql(USAGE_ROWS), "2 30 60\n2 30 60");
    run_program("db unload 2 --yes");
    expect_text(run_sql(USAGE_ROWS), "1 10 20\n1 10 20");
    expect_text(run_sql("SELECT count(*) FROM eff_store.usage_day WHERE digest < 0"), "0");
}

Test(cost, a_job_without_times_has_only_the_rates_of_all_history)
{
    write_file("jobs.psv", "JobID|User|State|Elapsed|AllocTRES\n1|ann|COMPLETED|10:00:00|cpu=2\n");
    run_program("ingest jobs.psv");
    run_program("db set timezone America/Denver");
    add_rates(
        "('-infinity', '', '', '', '', 'cpu_hour', 2), ('2026-01-01', '', '', '', '', 'cpu_hour', 3)");
    expect_text(list_values("jobs --all -o cost"), "40\n");
    expect_text(list_values("--all --by user -o cost"), "40\n");
    expect_text(
        run_sql("SELECT cost FROM eff.jobs UNION ALL SELECT cost FROM eff.charges UNION ALL"
                " SELECT cost FROM eff.usage_daily UNION ALL SELECT cost FROM eff.usage_monthly"),
        "40\n40\n40\n40");
}

/* The prices are so high that one microsecond changes a cost. */
Test(cost, the_rollups_the_jobs_and_the_views_give_the_same_digits)
{
#define COSTS "cost,cost_wasted,cost_unmeasured"
    simulate_cluster(600, 40, "2026-03-20");
    run_program("ingest sacct.psv " SIMULATED_NODES);
    run_sql("INSERT INTO eff_store.rate (valid_from, unit, price)"
            " SELECT valid_from, unit, 3600 * (100 * unit_index + time_index)"
            " FROM unnest('{cpu_hour,core_hour,gpu_hour,node_hour,gib_hour,billing_hour}'::text[])"
            "     WITH ORDINALITY units (unit, unit_index),"
            " unnest('{-infinity,2026-03-04 00:00Z,2026-03-11 13:14:15Z}'::timestamptz[])"
            "     WITH ORDINALITY times (valid_from, time_index)");

    const char *expected =
        g_strchomp((char *)list_values("--all --by account --sort account -o account," COSTS));
    cr_assert_gt(count_occurrences(expected, "\n"), 3);
    assert_same_text(g_strchomp((char *)list_values(
                         "--all --by account --sort account --min-hours 1e-9 -o account," COSTS)),
                     expected, "from jobs");
    for (const char *const *view =
             (const char *[]){ "charges", "usage_daily", "usage_monthly", NULL };
         *view; view++)
        assert_same_text(
            run_sql(format_string(
                "SELECT concat_ws('|', account, trim_scale(sum(cost)), trim_scale(sum(coalesce(cost_wasted, 0))),"
                " trim_scale(sum(cost_unmeasured))) FROM eff.%s GROUP BY account ORDER BY account",
                *view)),
            expected, *view);
    assert_same_text(
        g_strchomp((char *)list_values("jobs --all -o job_id,cost --sort job_id_raw,start_time")),
        run_sql("SELECT concat(job_id, '|', cost) FROM eff.jobs ORDER BY job_id_raw, start_time"),
        "jobs");
    expect_text(run_sql("SELECT sum(cost) - (SELECT sum(cost) FROM eff.charges) = 0 FROM eff.jobs"),
                "t");
}
