/* A finding's evidence, recoverable hours and #SBATCH line must agree with its job's hours. */
#include "tests/e2e/advice/samples.h"
#include "tests/e2e/harness/dump.h"

SUITE(evidence);

#define FINDINGS_WITH_JOBS " FROM eff.findings f JOIN eff.jobs j USING (job_key) "

/* The share of the job's CPU hours that the evidence states as recoverable. */
#define STATED_CPU_SHARE                                                                            \
    "coalesce(substring(evidence FROM 'Recoverable: .* CPUs [(]<?([0-9]+)%')::float8 / 100,"        \
    " substring(evidence FROM '([0-9]+)% stay empty')::float8 / 100,"                               \
    " 1 - substring(evidence FROM 'busy on average [(]<?([0-9]+)%')::float8 / 100,"                 \
    " 1 - substring(evidence FROM '^([0-9.]+) of [0-9]+ .*single thread')::float8"                  \
    "   / substring(evidence FROM '^[0-9.]+ of ([0-9]+)')::float8,"                                 \
    " 1 - substring(evidence FROM '^([0-9]+) CPUs? asked for, [0-9]+ allocated')::float8 / j.cpus," \
    " 1 - substring(evidence FROM '^Steps ran on ([0-9]+) of')::float8 / j.nodes,"                  \
    " CASE WHEN evidence ~ 'All its CPU hours' THEN 1 END)"

static void expect_no_findings_where(const char *condition)
{
    expect_text(run_sql(format_string(
                    "SELECT concat_ws(' ', f.job_id, code, cpu_hours_at_stake / j.cpu_hours,"
                    " evidence)" FINDINGS_WITH_JOBS "WHERE %s LIMIT 5",
                    condition)),
                "");
}

static void expect_consistent_findings(void)
{
    cr_assert_geq(
        query_number("SELECT count(DISTINCT code) FROM eff.findings WHERE cpu_hours_at_stake > 0"),
        5);
    expect_no_findings_where(
        "cpu_hours_at_stake > 0 AND (abs(cpu_hours_at_stake / j.cpu_hours - " STATED_CPU_SHARE
        ") < 0.015) IS NOT TRUE");
    expect_no_findings_where(
        "code NOT IN ('out-of-memory', 'unmeasured-nodes') AND cpu_hours_wasted + 1e-6 <"
        " (SELECT sum(cpu_hours_at_stake) FROM eff.findings WHERE job_key = j.job_key)");
    /* Evidence that counts cores needs SMT hours for their second threads. */
    expect_no_findings_where("evidence ~ 'cores( busy|:)' AND cpu_hours_smt = 0");
    /* All memory above the peak is recoverable, unless the evidence gives the amount. */
    expect_no_findings_where(
        "code = 'mem-overrequest' AND evidence !~ 'Recoverable:|It asked for' AND"
        " abs(mem_gib_hours_at_stake - mem_gib_hours_wasted) > 0.01 * mem_gib_hours");
    expect_no_findings_where(
        "certainty = 'certain' AND (mem_gib_hours_at_stake > coalesce(mem_gib_hours_wasted, 0) + 1e-6)");
}

Test(evidence, matches_recoverable_hours_in_every_simulated_job)
{
    simulate_cluster(6000, 60, "2026-04-10");
    run_program("ingest sacct.psv");
    expect_consistent_findings();
    run_program("ingest " SIMULATED_NODES);
    expect_consistent_findings();
}

Test(evidence, counts_cores_where_each_rank_has_one)
{
    run_program("ingest faults/smt-and-nodefail.psv --nodes faults/smt-and-nodefail.conf");

    JsonRow *misaligned = query_row("findings 155404 --finding misaligned");
    expect_contains(get_cell(misaligned, "evidence"), "160 cores: 20% stay empty.");
    expect_cells(misaligned, "cpu_hours=5694.8 cpu_hours_at_stake=1139.0");
    expect_cells(query_row("jobs 155404"), "cpu_hours_used=1587.2 cpu_hours_smt=1587.2");

    JsonRow *idle = query_row("findings 159047 --finding low-cpu");
    expect_text(get_cell(idle, "evidence"), "97.7 of 192 cores busy on average (51%).");
    expect_cells(idle, "cpu_hours=9431.8 cpu_hours_at_stake=4632.4");
}

Test(evidence, interactive_job_has_no_sbatch_line)
{
    /* Each case: the job name, its steps as id:name, and whether an #SBATCH line is expected. */
    static const char *const cases[][3] = {
        { "solve", "extern:extern batch:batch 0:bash", "t" },
        { "solve", "0:app", "t" },
        { "solve", "0:solve", "f" },
        { "bash", "", "f" },
        { "/bin/zsh", "", "f" },
        { "sys/dashboard/sys/jupyter", "batch:batch", "f" },
        { "debug", "interactive:interactive", "f" },
        { "debug", "0:bash", "f" },
        { "debug", "extern:extern 0:python", "f" },
    };
    const char *rows = "JobID|State|Elapsed|Timelimit|NNodes|AllocCPUS|TotalCPU|JobName\n";

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        rows = format_string("%s%zu|COMPLETED|01:00:00|7-00:00:00|1|8|08:00:00|%s\n", rows, i + 1,
                             cases[i][0]);
        for (char **step = split_string(cases[i][1], ' '); *step && **step; step++)
            rows = format_string("%s%zu.%s|COMPLETED|01:00:00||1|8|00:00:01|%s\n", rows, i + 1,
                                 split_string(*step, ':')[0], split_string(*step, ':')[1]);
    }
    write_file("jobs.psv", rows);
    run_program("ingest jobs.psv");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        cr_expect_str_eq(
            run_sql(format_string("SELECT sbatch IS NOT NULL FROM eff.findings"
                                  " WHERE job_id = '%zu' AND code = 'time-overrequest'",
                                  i + 1)),
            cases[i][2], "%s with steps %s", cases[i][0], cases[i][1]);
}

Test(evidence, more_ranks_are_proposed_only_where_their_memory_fits)
{
    const char *rows = "JobID|State|Elapsed|NodeList|NTasks|ReqCPUS|AllocTRES|TotalCPU|MaxRSS\n";

    for (int task_gib = 1; task_gib <= 9; task_gib += 8)
        rows = format_string("%s%d|COMPLETED|10:00:00|cn2000||20|cpu=64,mem=250G|200:00:00|\n"
                             "%d.0|COMPLETED|10:00:00|cn2000|20|||200:00:00|%dG\n",
                             rows, task_gib, task_gib, task_gib);
    write_file("jobs.psv", rows);
    run_program("ingest jobs.psv " SCARF_NODES);
    expect_text(get_cell(query_row("findings 1"), "sbatch"),
                "#SBATCH --nodes=1 --ntasks-per-node=32");
    expect_cells(query_row("findings 9"), "code=misaligned certainty=suspected sbatch=null");
}

Test(evidence, ex3_cluster_gets_no_unsafe_sbatch_line)
{
    ingest_monitor_sample("ex3.psv");
    expect_cells(query_row("findings 756396"), "code=low-cpu certainty=suspected sbatch=null");
    expect_contains(get_cell(query_row("findings 756396"), "evidence"), "peak of 551G");
    expect_cells(query_row("findings 753357"), "code=time-overrequest sbatch=null");
}
