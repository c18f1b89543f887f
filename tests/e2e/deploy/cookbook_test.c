/* Tests docs/cookbook.md and docs/schema.md. */
#include "tests/e2e/deploy/deploy.h"

SUITE(cookbook);

/* The expected results follow from these jobs. All but the last ran in March. user1 is in physics,
 * and the others are in biology.
 *
 *   job  user  hours  limit  wait  CPUs  used  wasted  GiB  peak
 *   1    1     10     20     1     8     76    4       16   8     solve
 *   2    2     10     120    0     8     10    70      32   2     allocates a whole node
 *   3    1     5      10     4     8     36    4       16   8     8 tasks on 4 nodes; fits on 1
 *   4    2     2      4      0     2     4     0       4    4     out of memory
 *   5    3     4      4      0.5   4     12    4       8    6     timed out
 *   6    3     10     20     2     2     20    0       8    4     2 idle GPUs
 *   7    1     5      10     0     16    40    0       32   8     1 of its 2 nodes is unmeasured
 *   8_1  2     1      4      0     1     1     0       1    0.5
 *   8_2  2     3      4      0     1     3     0       1    0.5   failed
 *   10   1     10     20     0     8     40    40      16   4     solve, in February
 */
/* clang-format off */
static const char *const expected_results[] = {
    "username=user2 wasted=70 allocated=88;username=user1 wasted=8 allocated=200;username=user3 wasted=4 allocated=16",
    "month=2026-02-01 account=physics cpu_hours=80 cpu_percent=50 mem_percent=25;"
        "month=2026-03-01 account=biology cpu_hours=124 cpu_percent=40 mem_percent=20;"
        "month=2026-03-01 account=physics cpu_hours=200 cpu_percent=95 mem_percent=50",
    "username=user1 percent_before=50 percent_after=5",
    "account=physics cpu_hours=280 gpu_hours=0 percent_of_cpu_hours=69;account=biology cpu_hours=124 gpu_hours=20 percent_of_cpu_hours=31",
    "arch=new capacity=1344 allocated=20;arch=old capacity=5376 allocated=300",
    "coverage_cause=untouched-nodes jobs=1 unmeasured=40",
    "username=user3 failed=0 timed_out=16;username=user2 failed=7 timed_out=0",
    "username=user2 gib_hours_wasted=302;username=user1 gib_hours_wasted=160;username=user3 gib_hours_wasted=48",
    "runs=2 gib_held=16 gib_peak=8",
    "step_name=waves steps=1 mib_p95=1024",
    "job_id=4 username=user2 gib_per_node=4",
    "partition=cpu jobs=8 median_minutes=0 p95_minutes=240;partition=gpu jobs=1 median_minutes=120 p95_minutes=120",
    "username=user2 jobs=1 longest_limit_hours=120 longest_run_hours=10",
    "username=user1 jobs=1 node_hours_excess=15",
    "job_id=3 username=user1 cpus=8 nodelist=a[1-4]",
    "username=user3 jobs=1 gpu_hours=20",
    "job_id=2 job_name=align cpus=8 wasted=70",
    "array_id=8 records=2 failed=1 shortest_s=3600 longest_s=10800",
    "code=serial-on-many jobs=1 users=1 at_stake=70;code=low-cpu jobs=1 users=1 at_stake=40;code=out-of-memory jobs=1 users=1 at_stake=4",
    "code=serial-on-many;code=time-overrequest",
    "node=a4 jobs=3 failures=1;node=a2 jobs=4 failures=0;node=a1 jobs=3 failures=0;node=a3 jobs=2 failures=0;node=g1 jobs=1 failures=0",
};
/* clang-format on */

Test(cookbook, every_query_returns_the_expected_rows)
{
    char **queries =
        find_captures(read_file(SOURCE_ROOT "/docs/cookbook.md"), "^```sql\\n([^`]*)```");

    cr_assert(g_strv_length(queries) == G_N_ELEMENTS(expected_results));
    run_program("ingest " SMALL_SITE);
    for (size_t i = 0; queries[i]; i++) {
        const char *json = run_program("sql --json %s",
                                       (char *)free_at_teardown(g_shell_quote(queries[i]), g_free))
                               ->out;
        JsonRows *rows = parse_rows(json);
        char **expected = split_string(expected_results[i], ';');

        cr_expect(count_rows(rows) == g_strv_length(expected), "query %zu: %s", i + 1, json);
        for (size_t row = 0; expected[row] && row < count_rows(rows); row++)
            expect_cells(rows_get_row(rows, row), expected[row]);
    }
}

Test(cookbook, the_schema_reference_is_up_to_date)
{
    run_program("ingest " SMALL_SITE);

    TestProcess *psql = start_program("sql");
    write_stdin(psql, read_file(DEPLOY_SOURCES "/manual/schema.sql"));
    assert_same_text(read_file(SOURCE_ROOT "/docs/schema.md"),
                     wait_for_status(psql, STATUS_SUCCESS)->out,
                     "docs/schema.md (regenerate it with deploy/manual/write-reference)");
}
