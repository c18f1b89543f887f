#include "tests/e2e/advice/history.h"

static constexpr int WEEK_MINUTES = 10080;
/* One rank on each core of two whole nodes. */
#define GOOD_MPI                                                                                   \
    .step = "app", .nodes = 2, .nodelist = "cn[1000-1001]", .tasks = 64, .cpus = 128,              \
    .busy_cpus = 63, .mem_mib = 512000
#define SERIAL_ON_16 .cpus_req = 16, .mem_mib = 64000

SUITE(advice_rules);

Test(advice_rules, efficient_jobs_get_no_advice)
{
    ADD_RUNS(40, "serial");
    ADD_RUNS(40, "whole core", .cpus = 2);
    ADD_RUNS(40, "minimal", GOOD_MPI, .cpus_req = 128);
    ADD_RUNS(40, "one per core", GOOD_MPI, .cpus_req = 64);
    ADD_RUNS(40, "shared", .step = "app", .tasks = 8, .cpus_req = 16, .busy_cpus = 7.9);
    ADD_RUNS(40, "threads", .cpus_req = 32, .busy_cpus = 15);
    load_runs();
    expect_text(join_column(query_rows("advise --all"), "options"),
                "null null null null null null");
    expect_cells(get_advice_row("serial"), "nodes_verdict=fits cpus_verdict=fits mem_verdict=fits "
                                           "time_verdict=fits cpu_hours_saved=0 score=0");
    expect_cells(get_advice_row("minimal"), "mem_verdict=whole-nodes");
}

Test(advice_rules, headroom_decreases_with_run_count)
{
    ADD_RUNS(9, "nine", .mem_mib = 65536, .peak_mib = 8192, .limit_minutes = WEEK_MINUTES);
    ADD_RUNS(10, "ten", .mem_mib = 65536, .peak_mib = 8192, .limit_minutes = WEEK_MINUTES);
    ADD_RUNS(30, "thirty", .mem_mib = 65536, .peak_mib = 8192, .limit_minutes = WEEK_MINUTES);
    ADD_RUNS(100, "hundred", .mem_mib = 65536, .peak_mib = 8192, .limit_minutes = WEEK_MINUTES);
    ADD_RUNS(300, "many", .mem_mib = 65536, .peak_mib = 8192, .limit_minutes = WEEK_MINUTES);
    ADD_RUNS(10, "close", .mem_mib = 16384, .peak_mib = 8192, .limit_minutes = 240);
    ADD_RUNS(50, "brief", .seconds = 59, .mem_mib = 65536, .limit_minutes = WEEK_MINUTES);
    load_runs();
    expect_cells(get_advice_row("nine"), "options=null mem_verdict=thin time_verdict=thin");
    expect_cells(get_advice_row("brief"), "options=null mem_verdict=thin time_verdict=thin");
    expect_options("ten", "--mem=16G --time=04:00:00");
    expect_options("thirty", "--mem=12G --time=03:00:00");
    expect_options("hundred", "--mem=10G --time=02:00:00");
    expect_options("many", "--mem=10G --time=01:30:00");
    expect_cells(get_advice_row("ten"), "remove=--mem-per-cpu cpu_hours=10 cpu_hours_saved=0 "
                                        "mem_gib_hours_saved=480 limit_cpu_hours_saved=1640");
    expect_cells(get_advice_row("close"),
                 "options=null mem_verdict=needs-more-runs time_verdict=needs-more-runs");
}

Test(advice_rules, incomplete_runs_raise_the_maximum)
{
    const char *const names[] = { "failed", "running", "timeout", "memory", "erratic" };

    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        ADD_RUNS(10, names[i], .mem_mib = 65536, .limit_minutes = WEEK_MINUTES);
    ADD_RUNS(1, "failed", .mem_mib = 65536, .limit_minutes = WEEK_MINUTES, .state = "FAILED",
             .minutes = 180, .peak_mib = 10240);
    ADD_RUNS(1, "running", .mem_mib = 65536, .limit_minutes = WEEK_MINUTES, .state = "RUNNING",
             .minutes = 120);
    ADD_RUNS(1, "timeout", .mem_mib = 65536, .limit_minutes = WEEK_MINUTES, .state = "TIMEOUT",
             .minutes = WEEK_MINUTES);
    ADD_RUNS(1, "memory", .mem_mib = 65536, .limit_minutes = WEEK_MINUTES, .state = "OUT_OF_MEMORY",
             .seconds = 5, .peak_mib = 1);
    ADD_RUNS(1, "erratic", .mem_mib = 65536, .limit_minutes = WEEK_MINUTES, .minutes = 600,
             .peak_mib = 20480);
    load_runs();
    expect_options("failed", "--mem=20G --time=12:00:00");
    expect_options("running", "--mem=6G --time=08:00:00");
    expect_options("timeout", "--mem=6G");
    expect_cells(get_advice_row("timeout"), "time_verdict=timed-out");
    expect_options("memory", "--time=04:00:00");
    expect_cells(get_advice_row("memory"), "mem_verdict=out-of-memory");
    expect_cells(get_advice_row("erratic"),
                 "options=null mem_verdict=erratic time_verdict=erratic");
}

static const char *get_memory_status(const char *version, const char *type, const char *plugin,
                                     const char *params)
{
    run_sql("DELETE FROM eff_store.config_history");
    run_sql(format_string(
        "INSERT INTO eff_store.config_history SELECT c.name, 'slurm.conf', v.*"
        " FROM eff_store.cluster c, (VALUES ('SLURM_VERSION', '%s'), ('CgroupPlugin', '%s'),"
        " ('JobAcctGatherType', 'jobacct_gather/%s'), ('JobAcctGatherParams', '%s')) v",
        version, plugin, type, params));
    return get_cell(query_row("advise --all --name roomy"), "mem_verdict");
}

Test(advice_rules, unreliable_memory_peaks_get_no_advice)
{
    ADD_RUNS(10, "roomy", .mem_mib = 65536);
    ADD_RUNS(10, "full", .peak_mib = 3990);
    ADD_RUNS(10, "unscheduled", .mem_mib = -1);
    ADD_RUNS(10, "ssh", .nodes = 2, .nodelist = "cn[1000-1001]", .cpus_req = 32, .mem_mib = 128000);
    load_runs();
    expect_cells(get_advice_row("full"), "options=null mem_verdict=at-limit");
    expect_cells(get_advice_row("unscheduled"), "options=null mem_verdict=not-recorded");
    expect_cells(get_advice_row("ssh"),
                 "options=null mem_verdict=unmeasured cpus_verdict=unmeasured");

    expect_text(get_memory_status("23.02.7", "cgroup", "autodetect", ""), "advised");
    expect_text(get_memory_status("24.05.1", "cgroup", "cgroup/v1", ""), "advised");
    expect_text(get_memory_status("25.11.1", "cgroup", "cgroup/v2", "no_file_cache"), "advised");
    expect_text(get_memory_status("25.11.1", "linux", "cgroup/v2", ""), "advised");
    expect_text(get_memory_status("24.11.0", "cgroup", "cgroup/v1", ""), "page-cache");
    expect_text(get_memory_status("23.11.0", "cgroup", "autodetect", ""), "page-cache");

    const char *page = run_program("advise --all --name roomy")->out;
    expect_contains(page, "count page cache");
    expect_not_contains(page, "#SBATCH");
}

Test(advice_rules, multi_node_memory_is_sized_for_the_fullest_node)
{
    ADD_RUNS(10, "even", .step = "app", .nodes = 2, .nodelist = "cn[1000-1001]", .tasks = 96,
             .cpus_req = 96, .busy_cpus = 90, .mem_mib = 384000, .peak_mib = 9600);
    ADD_RUNS(10, "uneven", .step = "app", .nodes = 2, .nodelist = "cn[1000-1001]", .tasks = 96,
             .cpus_req = 96, .busy_cpus = 90, .mem_mib = 384000, .peak_mib = 9600,
             .max_task_mib = 1000);
    load_runs();
    expect_options("even", "--mem-per-cpu=224M");
    expect_cells(get_advice_row("even"), "remove=--mem");
    expect_options("uneven", "--mem-per-cpu=2G");
}

Test(advice_rules, reducing_cpus_preserves_memory)
{
    ADD_RUNS(10, "serial", SERIAL_ON_16);
    ADD_RUNS(10, "serial and full", SERIAL_ON_16, .peak_mib = 60000);
    ADD_RUNS(10, "few threads", .cpus_req = 32, .busy_cpus = 3);
    ADD_RUNS(10, "no spare time", .cpus_req = 32, .busy_cpus = 3, .limit_minutes = 90);
    ADD_RUNS(10, "ranks", .step = "app", .tasks = 4, .cpus_req = 32, .busy_cpus = 3.9);
    ADD_RUNS(10, "side by side", .step = "app", .steps = 2, .cpus_req = 32, .busy_cpus = 2);
    ADD_RUNS(10, "gpu", SERIAL_ON_16, .gpus = 1, .nodelist = "gn0001");
    load_runs();
    expect_options("serial", "--nodes=1 --ntasks=1 --cpus-per-task=1 --mem=6G");
    /* Slurm still allocates both threads of a core. */
    expect_cells(get_advice_row("serial"), "cpu_hours=160 cpu_hours_saved=140");
    expect_options("serial and full", "--nodes=1 --ntasks=1 --cpus-per-task=1 --mem=64000M");
    expect_options("few threads", "--nodes=1 --ntasks=1 --cpus-per-task=8 --mem=4000M");
    /* 3 CPU hours in bursts on 32 CPUs take 3/8 - 3/32 of an hour longer on 8. */
    expect_cells(get_advice_row("few threads"), "cpu_hours_saved=217.5");
    expect_cells(get_advice_row("no spare time"), "options=null cpus_verdict=no-time-to-spare");
    expect_options("ranks", "--nodes=1 --ntasks-per-node=4 --cpus-per-task=2 --mem=4000M");
    expect_cells(get_advice_row("side by side"), "options=null cpus_verdict=tasks-unknown");
    expect_options("gpu", "--mem=6G");
    expect_cells(get_advice_row("gpu"), "cpus_verdict=gpu-job");
    expect_text(get_cell(get_advice_row("gpu"), "remove"), "--mem-per-cpu --mem-per-gpu");
}

#define SCATTERED .step = "app", .cpus_req = 96, .mem_mib = 384000, .peak_mib = 288000
#define RANKS .tasks = 96, .busy_cpus = 90

Test(advice_rules, scattered_jobs_are_packed)
{
    ADD_RUNS(5, "ranks", SCATTERED, RANKS, .nodes = 8, .nodelist = "cn[1000-1007]");
    ADD_RUNS(5, "ranks", SCATTERED, RANKS, .nodes = 12, .nodelist = "cn[1000-1011]");
    ADD_RUNS(10, "packed", SCATTERED, RANKS, .nodes = 2, .nodelist = "cn[1000-1001]");
    ADD_RUNS(10, "own cores", .step = "app", .cpus_req = 48, .cpus = 96, .tasks = 48,
             .busy_cpus = 47, .nodes = 4, .nodelist = "cn[1000-1003]");
    ADD_RUNS(10, "mpirun", .step = "orted", .cpus_req = 96, .busy_cpus = 90, .tasks = 4, .nodes = 4,
             .nodelist = "cn[1000-1003]");
    load_runs();
    expect_options("ranks", "--nodes=2 --ntasks-per-node=48 --cpus-per-task=1 --mem=192000M");
    expect_cells(get_advice_row("ranks"), "node_hours_saved=80 cpu_hours_saved=0");
    expect_options("packed", "null");
    /* This job requested 2,000M, was allocated twice that for its SMT threads, and used 3,000M. */
    expect_options("own cores", "--nodes=2 --ntasks-per-node=24 --cpus-per-task=1 --mem=2000M");
    expect_cells(get_advice_row("mpirun"), "options=null nodes_verdict=tasks-unknown");
}

#define EXCLUSIVE .step = "app", .tasks = 32, .cpus_req = 64, .busy_cpus = 31
#define ON_SMALL .cpus = 64, .mem_mib = 256000
#define ON_LARGE .nodelist = "cn4000", .cpus = 384, .mem_mib = 1536000

Test(advice_rules, small_exclusive_job_is_moved_off_large_nodes)
{
    ADD_RUNS(5, "anywhere", EXCLUSIVE, ON_SMALL);
    ADD_RUNS(5, "anywhere", EXCLUSIVE, ON_LARGE);
    ADD_RUNS(10, "large only", EXCLUSIVE, ON_LARGE);
    ADD_RUNS(5, "needs large", EXCLUSIVE, ON_SMALL, .peak_mib = 128000);
    ADD_RUNS(5, "needs large", EXCLUSIVE, ON_LARGE, .peak_mib = 320000);
    load_runs();
    expect_options("anywhere", "--constraint=scarf21");
    expect_cells(get_advice_row("anywhere"), "cpu_hours_saved=1600");
    expect_options("large only", "--nodes=1 --ntasks-per-node=32 --cpus-per-task=2 --mem=6G");
    expect_text(get_cell(get_advice_row("large only"), "remove"),
                "--exclusive --ntasks --mem-per-cpu");
    expect_not_contains(get_cell(get_advice_row("needs large"), "options"), "constraint");
    expect_cells(get_advice_row("needs large"), "nodes_verdict=memory-unknown");
}

#define PAIR .step = "app", .tasks = 96, .cpus_req = 96, .busy_cpus = 90, .nodes = 2

Test(advice_rules, constraint_prevents_mixed_nodes_and_only_narrows)
{
    static const char *const cases[][3] = {
        { "free", "", "--constraint=scarf21" },
        { "either", "scarf21|scarf24", "--constraint=scarf21" },
        { "other need", "amd&vsim", "null" },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        ADD_RUNS(7, cases[i][0], PAIR, .constraints = cases[i][1], .nodelist = "cn[1000-1001]");
        ADD_RUNS(3, cases[i][0], PAIR, .constraints = cases[i][1], .nodelist = "cn[1000,4000]");
    }
    ADD_RUNS(7, "alike", PAIR, .nodelist = "cn[1000-1001]");
    ADD_RUNS(3, "alike", PAIR, .nodelist = "cn[1000,2000]");
    load_runs();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        expect_options(cases[i][0], cases[i][2]);
    expect_options("alike", "null");
}

Test(advice_rules, runs_are_grouped_by_name_pattern_and_request)
{
    for (int i = 0; i < 10; i++) {
        ADD_RUNS(1, format_string("fold_%d", i * 37), .limit_minutes = WEEK_MINUTES);
        ADD_RUNS(1, format_string("fit model=%c,n=%d", 'a' + i, i), .limit_minutes = WEEK_MINUTES);
        ADD_RUNS(1, format_string("nf-ALIGN_(%c)", 'a' + i), .limit_minutes = WEEK_MINUTES);
        ADD_RUNS(1, format_string("task-%xf3e9ab", i + 6), .limit_minutes = WEEK_MINUTES);
        ADD_RUNS(1, "two sizes", .limit_minutes = WEEK_MINUTES, .mem_mib = 4000 + i % 2);
        ADD_RUNS(1, "two users", .limit_minutes = WEEK_MINUTES, .user = i % 2 ? "bob" : "ann");
    }
    ADD_RUNS(10, "wrap", .limit_minutes = WEEK_MINUTES);
    ADD_RUNS(10, "run_job.sh", .limit_minutes = WEEK_MINUTES);
    ADD_RUNS(10, "bash", .limit_minutes = WEEK_MINUTES, .array_id = 7);
    ADD_RUNS(10, "debugging", .limit_minutes = WEEK_MINUTES, .step = "interactive");
    load_runs();
    expect_options("fold_#", "--time=04:00:00");
    expect_options("fit model=#,n=#", "--time=04:00:00");
    expect_options("nf-ALIGN_(#)", "--time=04:00:00");
    expect_options("task-#", "--time=04:00:00");
    expect_text(join_column(query_rows("advise --all --name 'two sizes,two users'"), "runs"),
                "5 5 5 5");
    expect_cells(get_advice_row("wrap"), "options=null time_verdict=generic-name");
    expect_cells(get_advice_row("run_job.sh"), "options=null time_verdict=generic-name");
    expect_cells(get_advice_row("debugging"), "options=null time_verdict=interactive");
    expect_options("bash", "--time=04:00:00");
    expect_contains(get_cell(get_advice_row("bash"), "time_reason"), "all of one array");
}

Test(advice_rules, memory_bound_jobs_keep_their_cpus)
{
    ADD_RUNS(12, "fills", .cpus_req = 64, .mem_mib = 250000, .peak_mib = 180000);
    ADD_RUNS(12, "leaves", .cpus_req = 64, .mem_mib = 250000, .peak_mib = 40000);
    ADD_RUNS(12, "unscheduled", .nodelist = "x1", .cpus_req = 256, .mem_mib = -1,
             .peak_mib = 560000);
    load_runs();
    expect_cells(get_advice_row("fills"), "options=null cpus_verdict=memory-bound");
    expect_cells(get_advice_row("unscheduled"), "options=null cpus_verdict=memory-bound");
    expect_cells(get_advice_row("leaves"), "cpus_verdict=advised");
}

Test(advice_rules, a_named_shell_under_srun_is_interactive)
{
    const char *rows = "JobID|User|State|Start|Elapsed|Timelimit|NNodes|NTasks|AllocCPUS|JobName\n";

    for (int id = 1; id <= 12; id++)
        rows =
            format_string("%s%d|ann|COMPLETED|2026-03-02T00:00:00|01:00:00|7-00:00:00|1||1|debug\n"
                          "%d.0||COMPLETED|2026-03-02T00:00:00|01:00:00||1|1|1|bash\n",
                          rows, id, id);
    write_file("jobs.psv", rows);
    run_program("ingest jobs.psv");
    expect_cells(query_row("advise --all"), "options=null time_verdict=interactive");
}

Test(advice_rules, other_runs_are_checked_at_the_threshold_and_under_any_name)
{
    static const char *const names[] = { "a\\b", "50%_off\\" };

    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        ADD_RUNS(10, names[i], .mem_mib = 65536, .limit_minutes = WEEK_MINUTES);
        /* 90% of the advised memory is 5,529.6 MiB, and 90% of the advised time 12,960 s. */
        ADD_RUNS(1, names[i], .mem_mib = 32768, .peak_mib = 5529 + (int)i,
                 .limit_minutes = WEEK_MINUTES);
        ADD_RUNS(1, names[i], .mem_mib = 32768, .seconds = 12961 - (int)i,
                 .limit_minutes = WEEK_MINUTES);
    }
    load_runs();
    expect_options(names[0], "--mem=6G");
    expect_options(names[1], "--time=04:00:00");
}

/* The runs of one user are filtered in the scan, and those of several only in the join. */
Test(advice_rules, other_runs_withhold_the_same_advice_for_one_user_as_for_all)
{
    static const char expected[] = "fits|--mem=6G\nkilled|\nshort|\ntask|\n";

    ADD_RUNS(10, "fits", .mem_mib = 65536);
    ADD_RUNS(1, "fits", .mem_mib = 32768, .seconds = 20, .peak_mib = 5000);
    ADD_RUNS(10, "killed", .mem_mib = 65536);
    ADD_RUNS(1, "killed", .mem_mib = 32768, .seconds = 20, .state = "OUT_OF_MEMORY");
    ADD_RUNS(10, "short", .mem_mib = 65536);
    ADD_RUNS(1, "short", .mem_mib = 32768, .seconds = 20, .peak_mib = 6000);
    ADD_RUNS(10, "task", .mem_mib = 65536, .array_id = 77);
    ADD_RUNS(1, "renamed", .mem_mib = 65536, .array_id = 77, .peak_mib = 6000);
    ADD_RUNS(10, "unrelated", .mem_mib = 65536, .user = "bob");
    load_runs();
    expect_text(run_program("advise --all -P -n -o name,options --sort name -u ann")->out,
                expected);
    expect_text(run_program("advise --all -P -n -o name,options --sort name --top 4")->out,
                expected);
}
