/* Tests the data that accounting does not store: the queue, layouts, scripts and metadata. */
#include "tests/lab/lab.h"

LAB_SUITE(controller);

static double count_job_requests(void)
{
    return g_ascii_strtod(
        run_shell(
            "sdiag | awk '/REQUEST_JOB_(USER_)?INFO/ { sub(/.*count:/, \"\"); n += $1 } END { print n + 0 }'"),
        NULL);
}

Test(controller, now_shows_actual_allocations)
{
    const char *running =
        submit_job("-n1 --mem-per-cpu=31G", "timeout 3 sha1sum /dev/zero; touch burnt; sleep 600");
    const char *pending = submit_job("-n1 --mem-per-cpu=31G --hold", "true");
    const char *anywhere = submit_job("-N2 --exclusive --mem=0 --hold", "true");
    const char *named =
        submit_job("--hold -J \"$(printf 'a UserId=x(1)\\nJobId=9 \\033[2J')\"", "true");

    submit_job("--array=1-20 -p gpu", "sleep 600");
    wait_for_output("21", "squeue -h -t R | wc -l");
    wait_for_output("burnt", "ls burnt 2>/dev/null || true");

    const double requests_before = count_job_requests();
    JsonRows *jobs = query_rows("now --no-usage");
    cr_assert(count_job_requests() == requests_before + 1);
    cr_assert(count_rows(jobs) == 24);
    expect_cells(find_row(jobs, "job_id", running),
                 "state=RUNNING cpus_req=1 cpus=2 mem_req_bytes=33285996544 mem_bytes=66571993088");
    expect_cells(find_row(jobs, "job_id", pending),
                 "state=PENDING cpus=2 cpus_max=2 mem_bytes=66571993088 mem_max_bytes=66571993088");
    expect_cells(find_row(jobs, "job_id", anywhere), "cpus=128 cpus_max=768");
    expect_cells(find_row(jobs, "job_id", named), "username=root state=PENDING");

    JsonRow *sampled = query_row("now -j %s", running);
    cr_assert(get_number(sampled, "mem_used_bytes") > 0 && get_number(sampled, "cpu_used_s") <= 4);
    expect_cells(query_row("now -j %s " AS_GAMES, running), "mem_used_bytes=null cpu_used_s=null");

    const char *table = run_program("now")->out;
    expect_match(table, "RUNNING .* 31.0G +62.0G");
    expect_not_contains(table, "\033");
    expect_cells(find_row(query_rows("now --nodes"), "node", "gn0001"),
                 "cpus_free=24 cpus=64 gpus_free=4");
}

Test(controller, now_predicts_the_allocations_of_pending_jobs)
{
    static const struct {
        const char *request;
        bool is_exact;
    } cases[] = {
        { "-N2 --ntasks-per-node=3 --mem-per-cpu=31G", true },
        { "-N4 --ntasks-per-node=1 -c3 --mem-per-cpu=1G", true },
        { "-n4 --ntasks-per-core=1 --mem-per-cpu=1G", true },
        { "-n4 --hint=nomultithread --mem-per-cpu=1G", true },
        { "-c5 --mem=20G", true },
        { "--mincpus=7 --mem-per-cpu=1G", true },
        { "-w cn4001 --exclusive", true },
        { "-n100 -N1 --mem=10G", true },
        { "-C scarf20 --mem=0", true },
        { "-p gpu -G2 --cpus-per-gpu=4 --mem-per-cpu=1G", true },
        { "-p gpu --gres=gpu:2 --mem-per-gpu=10G", true },
        { "-p gpu --gres=gpu:1 --exclusive", true },
        { "-N3 -n7 -c3 --mem-per-cpu=1G", false },
        { "-n169 --exclusive", false },
    };
    static const char *const columns[][2] = { { "cpus", "cpus_max" },
                                              { "mem_bytes", "mem_max_bytes" },
                                              { "gpus", "gpus_max" } };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const char *job =
            submit_job(format_string("--hold %s", cases[i].request), "exec sleep 600");
        JsonRow *predicted = query_row("now -j %s", job);

        run_shell("scontrol release %s", job);
        wait_for_output("RUNNING", "squeue -h -j %s -o %%T", job);

        JsonRow *real = query_row("now --no-usage -j %s", job);
        for (size_t k = 0; k < G_N_ELEMENTS(columns); k++) {
            const double minimum = get_number(predicted, columns[k][0]),
                         maximum = get_number(predicted, columns[k][1]);
            const double actual = get_number(real, columns[k][0]);

            cr_expect(minimum <= actual && actual <= maximum &&
                          (minimum == maximum || !cases[i].is_exact),
                      "%s: %s was %.0f, not %.0f to %.0f", cases[i].request, columns[k][0], actual,
                      minimum, maximum);
        }
        run_shell("scancel %s", job);
        wait_for_output("", "squeue -h");
    }
}

Test(controller, now_counts_the_usage_of_each_array_task_once)
{
    const char *array = submit_job("--array=1-3", "dd if=/dev/zero bs=100M count=1 | sleep 600");

    wait_for_output(
        "3", "sstat -anP --noconvert -j %s -o MaxRSS 2>/dev/null | awk '$1 > 1e8' | wc -l", array);

    JsonRows *tasks = query_rows("now");
    cr_assert(count_rows(tasks) == 3);
    for (size_t i = 0; i < 3; i++)
        cr_expect(is_near(get_number(rows_get_row(tasks, i), "mem_used_bytes"), 115e6, 0.1), "%s",
                  get_cell(rows_get_row(tasks, i), "mem_used_bytes"));
}

Test(controller, layouts_match_the_job_environment)
{
    static const char *const requests[] = { "-N4 -n16",
                                            "-N3 -n7 -c3",
                                            "-N2 --ntasks-per-node=5",
                                            "-N2 -n5 -m cyclic",
                                            "-N2 -n6 --hint=nomultithread",
                                            "-N2 -n5 --exclusive -C scarf24",
                                            "-N2 -c4" };
    const char *last = NULL;

    for (size_t i = 0; i < G_N_ELEMENTS(requests); i++)
        last = submit_job(format_string("--mem=1G %s", requests[i]),
                          "echo $SLURM_JOB_ID $SLURM_TASKS_PER_NODE >>seen; sleep 600");
    wait_for_output("7", "cat seen 2>/dev/null | wc -l");
    wait_for_output("7", "sacct -nX -s R | wc -l");
    run_program("ingest");
    run_shell("scancel -u root");
    wait_for_job_end(last, "CANCELLED");
    run_program("ingest");

    expect_text(run_sql("SELECT job_id || ' ' || tasks_per_node FROM eff.jobs ORDER BY 1"),
                run_shell("sort seen"));
    expect_text(
        run_sql(
            "SELECT concat_ws(' ', cpus_per_node, mem_per_node, cpus_per_task, exclusive) FROM eff.jobs"
            " WHERE job_id IN ('1', '6') ORDER BY job_id"),
        "10,2(x3) 1024M(x4) 1 f\n384(x2) 1024M(x2) 1 t");
}

Test(controller, only_a_job_with_whole_nodes_is_stored_as_exclusive)
{
    const char *expected = "node 64 t\nuser 2 f";

    submit_job("-J node -w cn001 --exclusive", "sleep 600");
    submit_job("-J user -w cn002 --exclusive=user", "sleep 600");
    if (get_slurm_release() >= 2411) {
        submit_job("-J topo -p gpu --exclusive=topo", "sleep 600");
        expected = format_string("%s\ntopo 2 f", expected);
    }
    if (get_slurm_release() >= 2605) {
        run_shell("scontrol create PartitionName=block Nodes=cn1001 Exclusive=TOPO");
        submit_job("-J partition -p block", "sleep 600");
        expected = format_string("%s\npartition 64 t", expected);
    }
    wait_for_output(format_string("%zu", count_occurrences(expected, "\n") + 1),
                    "sacct -nX -s R | wc -l");
    run_program("ingest");
    expect_text(
        run_sql(
            "SELECT concat_ws(' ', job_name, cpus, exclusive) FROM eff.jobs ORDER BY job_id_raw"),
        expected);
}

Test(controller, only_the_resource_options_of_a_script_are_stored)
{
    write_file(
        "job.sh",
        "#!/bin/sh\n#SBATCH -N1 -n 4 --mem=1G\n#SBATCH --comment=hunter2 --export=KEY=hunter2\n"
        "TOKEN=hunter2\n/usr/bin/srun -n 2 /bin/true hunter2\n");
    wait_for_job_end(run_shell("sbatch --parsable job.sh hunter2"), "COMPLETED");
    run_program("ingest");
    expect_text(
        run_sql(
            "SELECT concat_ws(';', script_options, script_launcher, script_tasks) FROM eff.jobs"),
        "--nodes=1 --ntasks=4 --mem=1G;srun;2");

    const char *archived =
        run_shell("psql -At \"%s\" -c \"SELECT encode(data, 'base64') FROM eff_store.archive\" |"
                  " base64 -d | zstd -d",
                  get_conninfo());
    expect_contains(archived, "--ntasks=4");
    expect_not_contains(archived, "hunter2");
    expect_not_contains(run_shell("pg_dump \"%s\"", get_conninfo()), "hunter2");
}

/* Expects the account science, whose child bio has run a job of at least one second. */
static void expect_budgets_from_limits(void)
{
    run_shell(
        "sacctmgr -i modify account science set GrpTRESMins=cpu=30000000,gres/gpu=90,mem=1536");
    /* The default PriorityType depends on the release. */
    expect_contains(run_program("budgets import --from-slurm")->err,
                    strstr(run_shell("scontrol show config"), "priority/basic")
                        ? "only with PriorityType=priority/multifactor"
                        : "decays with PriorityDecayHalfLife=7-00:00:00");
    run_shell("sacctmgr -i modify account science set GrpTRESMins=cpu=30000060");
    run_program("budgets import --from-slurm");
    expect_text(join_column(query_rows("budgets entries --sort entry_id"), "amount"),
                "500000 1.5 0.025 1");
    expect_text(run_sql("SELECT concat_ws(' ', account, cluster, amount, used > 0) FROM eff.budgets"
                        " WHERE unit = 'cpu_hour'"),
                "science scarf 500001 t");
}

static const char *query_visible_accounts(const char *role)
{
    PGconn *conn = free_at_teardown(PQconnectdb(format_string("%s user=%s", get_conninfo(), role)),
                                    (GDestroyNotify)PQfinish);

    return run_sql_on(conn, "SELECT DISTINCT account FROM eff.jobs ORDER BY 1");
}

Test(controller, cluster_metadata_is_versioned)
{
    run_shell(
        "sacctmgr -i add account science && sacctmgr -i add account bio parent=science &&"
        " sacctmgr -i add account arts && sacctmgr -i add user root account=bio,arts &&"
        " sacctmgr -i add user games account=arts && sacctmgr -i add coordinator account=science names=games");
    submit_job("-A arts", "true");
    wait_for_job_end(submit_job("-A bio -w cn001", "sleep 1"), "COMPLETED");
    run_program("ingest");
    expect_text(join_column(query_rows("--by department --sort department"), "department"),
                "arts science");
    expect_text(join_column(query_rows("jobs --department science"), "account"), "bio");
    expect_budgets_from_limits();
    expect_text(run_sql("SELECT account || ' ' || username FROM eff_store.coordinator ORDER BY 1"),
                "bio games\nscience games");
    expect_contains(run_program("db grant users")->out, "in or below bio, science");
    expect_text(query_visible_accounts("games"), "bio");
    expect_text(
        run_sql(
            "SELECT concat_ws(' ', sockets, cores_per_socket, threads_per_core, mem_bytes >> 20, gpus, gpu_type, features)"
            " FROM eff.nodes WHERE node = 'gn0001'"),
        "2 16 2 257000 4 a100 {gpu,amd,scarf21}");

    run_shell(
        "scontrol update NodeName=cn002 State=DRAIN Reason='a \"psu\" | power' &&"
        " scontrol update NodeName=cn1001 AvailableFeatures=cpu,amd,refitted ActiveFeatures=cpu &&"
        " scontrol update PartitionName=gpu MaxTime=60 &&"
        " scontrol create reservation Reservation=upgrade StartTime=now Duration=60 Nodes=cn4002 Users=root Flags=MAINT &&"
        " sacctmgr -i modify account bio set parent=arts && sacctmgr -i add user daemon account=arts &&"
        " sacctmgr -i add coordinator account=arts names=daemon");
    wait_for_output("1", "sacctmgr -nP show reservation | wc -l");
    wait_for_output("1", "sacctmgr -nP show event node=cn002 | wc -l");
    configure_slurmdbd("PurgeStepAfter=3months");
    run_program("ingest");

    expect_text(
        run_sql(
            "SELECT state || ' ' || reason FROM eff.events WHERE node = 'cn002' AND end_time IS NULL"),
        "DRAIN a \"psu\" | power");
    expect_text(
        run_sql(
            "SELECT concat_ws(' ', reservation, nodelist, end_time - start_time) FROM eff.reservations"),
        "upgrade cn4002 01:00:00");
    expect_text(
        run_sql("SELECT features[3] FROM eff.nodes WHERE node = 'cn1001' ORDER BY until_time"),
        "scarf21\nrefitted");
    expect_text(
        run_sql(
            "SELECT timelimit_max_s FROM eff.partition_history WHERE partition = 'gpu' ORDER BY seen_time"),
        "604800\n3600");
    expect_text(
        run_sql("SELECT parent FROM eff.accounts WHERE account = 'bio' ORDER BY until_time"),
        "science\narts");
    expect_text(join_column(query_rows("--by department"), "department"), "arts");
    expect_text(query_visible_accounts("games"), "");
    expect_text(query_visible_accounts("daemon"), "arts\nbio");
    expect_text(
        run_sql(
            "SELECT value FROM eff.slurm_settings WHERE name = 'PurgeStepAfter' AND since_time IS NOT NULL"),
        "3 months");
    expect_text(run_sql("SELECT value FROM eff.slurm_settings WHERE name = 'JobAcctGatherType'"),
                "jobacct_gather/linux");
}
