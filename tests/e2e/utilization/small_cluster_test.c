/* utilization and fragmentation of a few jobs on four nodes, with precomputed expected values. */
#include "tests/e2e/harness/harness.h"

#define HEADER "JobID|User|Partition|State|Submit|Start|End|NodeList|AllocTRES"
/* The state and times of a job that starts at 10:00, and was submitted at 09:00 or 09:50. */
#define LONG_WAIT_UNTIL(time)                                                                      \
    "|COMPLETED|2026-03-02T09:00:00|2026-03-02T10:00:00|2026-03-02T" time ":00|"
#define SHORT_WAIT_UNTIL(time)                                                                     \
    "|COMPLETED|2026-03-02T09:50:00|2026-03-02T10:00:00|2026-03-02T" time ":00|"
#define START_TIME "1772445600"

static const char nodes[] = "ClusterName=site\n"
                            "SelectType=select/cons_tres\n"
                            "SelectTypeParameters=CR_Core_Memory\n"
                            "NodeName=DEFAULT Sockets=1 CoresPerSocket=16 RealMemory=65536\n"
                            "NodeName=a[1-3] Features=plain\n"
                            "NodeName=g1 Gres=gpu:4 Features=graphic\n"
                            "PartitionName=main Nodes=a[1-3]\n"
                            "PartitionName=low Nodes=a[2-3]\n"
                            "PartitionName=gpu Nodes=g1\n";

/* Job 1 leaves 2 GiB for 10 free CPUs, job 3 takes all CPUs and 1 GPU, job 4 an excess node. */
/* clang-format off */
static const char jobs[] = HEADER "\n"
    "1|ann|main" LONG_WAIT_UNTIL("12:00") "a1|cpu=2,mem=58G,node=1\n"
    "2|bob|main" SHORT_WAIT_UNTIL("12:00") "a1|cpu=4,mem=4G,node=1\n"
    "3|cy|gpu" SHORT_WAIT_UNTIL("11:00") "g1|cpu=16,mem=16G,gres/gpu=1,node=1\n"
    "4|di|low" SHORT_WAIT_UNTIL("11:00") "a[2-3]|cpu=12,mem=8G,node=2\n";
/* clang-format on */

SUITE(utilization);

static void load_cluster(const char *conf, const char *dump)
{
    write_file("slurm.conf", conf ? conf : "");
    write_file("jobs.psv", dump);
    run_program("ingest jobs.psv %s", conf ? "--nodes slurm.conf" : "");
}

/* Records that slurmdbd was polled at 14:00, for a cluster that registered at 08:00. */
static void simulate_live_sync(void)
{
    run_sql(
        "INSERT INTO eff_store.sync_cursor (cluster, watermark, backfilled_to, polled, resynced, sees_all, stores_scripts)"
        " VALUES ('site', 0, 0, " START_TIME " + 14400, " START_TIME " + 14400, true, false);"
        "INSERT INTO eff_store.event VALUES ('site', '', " START_TIME
        " - 7200, NULL, NULL, '', '')");
}

Test(utilization, every_hour_of_capacity_has_one_category)
{
    load_cluster(nodes, jobs);

    JsonRow *all = query_row("utilization --month 2026-03");
    expect_cells(
        all,
        "cpu_hours_capacity=128 cpu_hours=40 cpu_hours_stranded=16 cpu_hours_idle=72 "
        "cpu_hours_down=null cpu_hours_reserved=null cpu_utilization=0.3125 "
        "mem_gib_hours_capacity=512 mem_gib_hours=148 mem_gib_hours_stranded=48 mem_gib_hours_idle=316 "
        "gpu_hours_capacity=8 gpu_hours=1 gpu_hours_stranded=3 gpu_hours_idle=4 "
        "jobs_waited=4 wait_s_median=600 wait_s_p95=3150 "
        "since_time=2026-03-02T10:00:00+00:00 until_time=2026-03-02T12:00:00+00:00");
    expect_cells(query_row("utilization -S 2026-03-02T10:30 -E 2026-03-02T11:30"),
                 "cpu_hours_capacity=64 cpu_hours=20 cpu_hours_stranded=8 jobs_waited=2");

    const TestProcess *page = run_program("utilization --month 2026-03");
    expect_match(page->out, "^Total +128 +- +- +72\\.0 +16\\.0 +0 +40\\.0 +31% +yes +00:10:00");
    expect_contains(page->err, "Hours from 2026-03-02 10:00:00 until 2026-03-02 12:00:00");
    expect_contains(page->err, "Down and reserved time are unknown");
    expect_contains(page->err, "share nodes");
    expect_text(run_program("utilization --month 2026-04 --json")->out, "[]\n");
    expect_contains(run_program("utilization --month 2026-04")->err,
                    "The warehouse holds jobs from 2026-03-02");
}

Test(utilization, overlapping_partitions_are_named_and_each_sums_to_its_capacity)
{
    load_cluster(nodes, jobs);

    JsonRows *rows = query_rows("utilization --all --by partition");
    expect_cells(
        find_row(rows, "partition", "main"),
        "cpu_hours_capacity=96 cpu_hours=12 cpu_hours_other=12 cpu_hours_idle=56 shares_nodes_with=low");
    expect_cells(
        find_row(rows, "partition", "low"),
        "cpu_hours_capacity=64 cpu_hours=12 cpu_hours_other=0 cpu_hours_idle=52 shares_nodes_with=main");
    expect_cells(find_row(rows, "partition", "gpu"), "shares_nodes_with=null estimated=false");
    expect_cells(query_row("utilization --all -r main,low"),
                 "cpu_hours_capacity=96 cpu_hours=24 cpu_hours_other=0");
    expect_text(
        run_program("utilization --all --by partition -o partition --sort -cpu_hours --top 1 -nP")
            ->out,
        "gpu\n");
}

Test(utilization, a_job_filter_does_not_change_capacity)
{
    load_cluster(nodes, jobs);
    expect_cells(
        query_row("utilization --all -u ann"),
        "cpu_hours_capacity=128 cpu_hours=4 cpu_hours_other=36 cpu_hours_idle=72 wait_s_median=3600");
    expect_contains(run_program("utilization --all -u ann")->err, "The other filters select jobs");
    expect_cells(query_row("fragmentation --all -u bob"),
                 "cpu_hours_stranded=16 cpu_hours_stranded_by=0");
    expect_contains(run_with_status(STATUS_USAGE, "utilization --by user")->err,
                    "cluster partition arch");
    run_with_status(STATUS_USAGE, "fragmentation --by state");
    run_with_status(STATUS_USAGE, "fragmentation --by user -o cpu_hours_capacity");
    run_with_status(STATUS_USAGE, "fragmentation --steps");
    run_with_status(STATUS_USAGE, "utilization --arch mixed");
    expect_contains(run_program("fragmentation -o help")->out, "largest_job_cpus");
}

Test(utilization, stranded_hours_are_attributed_to_the_imbalanced_job)
{
    load_cluster(nodes, jobs);

    JsonRows *users = query_rows("fragmentation --all --by user");
    expect_cells(find_row(users, "username", "ann"),
                 "cpu_hours_stranded_by=16 cpu_hours_stranded_by_estimated=0");
    expect_cells(find_row(users, "username", "bob"),
                 "cpu_hours_stranded_by=0 gpu_hours_stranded_by=0");
    expect_cells(find_row(users, "username", "cy"),
                 "cpu_hours_stranded_by=0 gpu_hours_stranded_by=3");
    expect_cells(find_row(users, "username", "di"),
                 "node_hours=2 node_hours_needed=1 excess_share=0.5 jobs_spread=1");
    /* Ten free CPUs on one node for an hour, then two empty nodes. */
    expect_cells(
        query_row("fragmentation --all"),
        "cpu_hours_scattered=24 cpu_hours_empty_nodes=48 largest_job_cpus=21 estimated=true");
    expect_match(run_program("fragmentation --all")->out,
                 "by stranded CPU hours\\n.*\\n.*\\nann .*\\nAll ");
}

Test(utilization, a_recorded_split_replaces_the_even_one)
{
#define WIDE "1|ann|main" LONG_WAIT_UNTIL("11:00") "a[1-2]|cpu=8,mem=128G,node=2"
    load_cluster(nodes, HEADER "\n" WIDE "\n");
    expect_cells(
        query_row("fragmentation --all"),
        "cpu_hours_stranded=24 cpu_hours_stranded_estimated=24 cpu_hours_stranded_by_estimated=24 estimated=true");
    expect_contains(run_program("fragmentation --all")->err, "is an estimate");

    use_new_warehouse();
    load_cluster(nodes, HEADER "|CPUsPerNode|MemPerNode\n1|ann|main" LONG_WAIT_UNTIL(
                            "11:00") "a[1-3]|cpu=18,mem=72G,node=3|2,8(x2)|65536M,4096M(x2)\n");
    expect_cells(query_row("fragmentation --all"),
                 "cpu_hours_stranded=14 cpu_hours_stranded_estimated=0 estimated=false");
    expect_not_contains(run_program("fragmentation --all")->err, "estimate");
}

Test(utilization, metrics_without_input_are_unknown)
{
    load_cluster(NULL, jobs);
    expect_cells(
        query_row("utilization --all"),
        "cpu_hours_capacity=null cpu_hours_idle=null cpu_hours_stranded=null gpu_hours_capacity=null "
        "cpu_utilization=null cpu_hours=40 wait_s_median=600");
    expect_cells(query_row("fragmentation --all --by user -u ann"),
                 "node_hours=2 jobs_spread=null cpu_hours_stranded_by=null");
    expect_contains(run_program("utilization --all")->err, "Capacity is unknown");

    use_new_warehouse();
    load_cluster(
        nodes, format_string("%s5|ed|gpu" LONG_WAIT_UNTIL("12:00") "retired|cpu=16,mem=1G,node=1\n",
                             jobs));
    expect_cells(query_row("utilization --all"), "cpu_hours_capacity=null cpu_hours=72");
    expect_cells(query_row("utilization --all -r main"), "cpu_hours_capacity=96 cpu_hours_idle=56");
    expect_contains(run_program("utilization --all")->err,
                    "32.0 CPU hours ran on nodes that are not in the inventory");

    use_new_warehouse();
    load_cluster(nodes, "JobID|State|Submit|Start|End|AllocTRES\n1" LONG_WAIT_UNTIL(
                            "11:00") "cpu=4,mem=64G,node=1\n");
    expect_cells(query_row("utilization --all"),
                 "cpu_hours_capacity=64 cpu_hours_idle=60 cpu_hours_stranded=null");
    expect_cells(query_row("utilization --all --arch plain"),
                 "cpu_hours_capacity=48 cpu_hours_idle=null");

    use_new_warehouse();
    load_cluster(nodes, "JobID|State|Submit|Start|End|NodeList|AllocCPUS\n1" LONG_WAIT_UNTIL(
                            "11:00") "g1|4\n");
    expect_cells(
        query_row("utilization --all"),
        "cpu_hours_idle=60 cpu_hours_stranded=null mem_gib_hours_capacity=256 mem_gib_hours_idle=null gpu_hours_idle=null");
}

Test(utilization, capacity_follows_the_inventory)
{
    load_cluster(nodes, jobs);
    write_file("later.conf",
               format_string("%sNodeName=b1 Features=later\nPartitionName=new Nodes=b1\n", nodes));
    run_program("ingest --nodes slurm.conf --nodes-since 1971-01-01");
    run_program("ingest --nodes later.conf --nodes-since 2026-03-02T11:30");
    expect_cells(query_row("utilization --all"), "cpu_hours_capacity=136 cpu_hours_idle=80");
    expect_cells(query_row("utilization --all -r new"),
                 "cpu_hours_capacity=8 cpu_hours=0 since_time=2026-03-02T11:30:00+00:00");
}

Test(utilization, outages_count_only_unallocated_resources)
{
    load_cluster(nodes, jobs);
    simulate_live_sync();
    expect_cells(query_row("utilization --all"),
                 "cpu_hours_capacity=384 cpu_hours_down=0 cpu_hours_reserved=0");

    run_sql("INSERT INTO eff_store.event VALUES ('site', 'a1', " START_TIME " + 3600, " START_TIME
            " + 10800, 'DRAIN', '', ''),"
            " ('site', 'g1', " START_TIME " + 10800, NULL, 'IDLE~', '', ''),"
            " ('site', '', " START_TIME " - 3600, " START_TIME
            " - 1800, NULL, '', 'slurmctld disconnect');"
            "INSERT INTO eff_store.reservation VALUES"
            " ('site', '1', " START_TIME ", " START_TIME
            " + 7200, 'course', NULL, 'a2', 'cpu=16', 0),"
            " ('site', '2', " START_TIME " + 7200, " START_TIME
            " + 10800, 'cores', NULL, 'a[2-3]', 'cpu=6', 0),"
            " ('site', '3', " START_TIME " + 10800, " START_TIME
            " + 99999, 'repair', 'MAINT,SPEC_NODES', 'a3', 'cpu=16', 0)");
    expect_cells(
        query_row("utilization --all"),
        "cpu_hours_down=90 cpu_hours_down_planned=32 cpu_hours_reserved=32 cpu_hours_stranded=8 "
        "cpu_hours=40 cpu_hours_idle=214 gpu_hours_down=6 mem_gib_hours_reserved=124");

    run_sql("UPDATE eff_store.sync_cursor SET sees_all = false");
    expect_cells(query_row("utilization --all"),
                 "cpu_hours_capacity=384 cpu_hours_idle=null cpu_utilization=null");
}

Test(utilization, capacity_is_unknown_before_a_resize)
{
    load_cluster(NULL, jobs);
    run_program("db rename-cluster default site");
    write_file("slurm.conf", nodes);
    run_program("ingest --nodes slurm.conf --nodes-since 2026-03-02T13:00");
    simulate_live_sync();
    run_sql("UPDATE eff_store.event SET end_time = " START_TIME ", tres = 'cpu=48,mem=192G';"
            "INSERT INTO eff_store.event VALUES ('site', '', " START_TIME
            ", NULL, NULL, 'cpu=64,mem=256G', '')");
    expect_cells(query_row("utilization --all"), "cpu_hours_capacity=null cpu_hours_idle=null");
    expect_contains(run_program("utilization --all")->err, "a different size");
    expect_cells(query_row("utilization -S 2026-03-02T10:00 -E 2026-03-03"),
                 "cpu_hours_capacity=256");
}

Test(utilization, oversubscription_is_shown_and_idle_is_never_negative)
{
    load_cluster(nodes,
                 HEADER "\n1|ann|gpu" LONG_WAIT_UNTIL(
                     "11:00") "g1|cpu=16,mem=1G,node=1\n"
                              "2|bob|gpu" LONG_WAIT_UNTIL("11:00") "g1|cpu=4,mem=1G,node=1\n");
    expect_cells(query_row("utilization --all -r gpu"),
                 "cpu_hours=20 cpu_hours_idle=0 cpu_hours_overcommitted=4");
}

Test(utilization, each_cluster_has_its_own_nodes_and_time)
{
    load_cluster(nodes, jobs);
    write_file(
        "other.psv", HEADER
        "\n1|ann|main|COMPLETED|2026-03-01T00:00:00|2026-03-01T00:00:00|2026-03-01T10:00:00|a1|cpu=1,node=1\n");
    run_program("ingest other.psv --cluster other");

    JsonRows *rows = query_rows("utilization --all");
    expect_cells(find_row(rows, "cluster", "site"), "cpu_hours_capacity=128 cpu_hours=40");
    expect_cells(find_row(rows, "cluster", "other"), "cpu_hours_capacity=null cpu_hours=10");
    expect_match(run_program("utilization --all")->out, "^site +main +96");
    expect_cells(query_row("utilization --all --by month"), "cpu_hours_capacity=null cpu_hours=50");
    expect_cells(query_row("utilization --all --by month -M site"), "cpu_hours_capacity=128");
}

Test(utilization, a_long_run_is_packed_apart_from_the_others_of_its_day)
{
    load_cluster(nodes,
                 format_string("%s5|ed|main|COMPLETED|2026-01-01T00:00:00|2026-01-01T00:00:00|"
                               "2026-03-02T09:00:00|a1|cpu=2,mem=60G,node=1\n",
                               jobs));
    simulate_live_sync();
    cr_expect_eq(query_number("SELECT count(*) FROM eff_store.run_day"), 2);
    cr_expect_eq(query_number("SELECT max(first_start) FROM eff_store.run_day"), 1772445600);
    /* Job 5 leaves memory for 4 of 14 free CPUs, until 09:00. The others strand 16 CPU hours. */
    expect_cells(query_row("utilization -S 2026-03-02T08:00 -E 2026-03-02T13:00"),
                 "cpu_hours=42 cpu_hours_stranded=26 jobs_waited=5");
}
