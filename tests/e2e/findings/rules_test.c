/* Tests each rule with a job that violates it and with a similar job that does not. */
#include "tests/e2e/harness/dump.h"

SUITE(rules);

#define HEADER                                                                                     \
    "JobID|User|State|Start|Elapsed|Timelimit|NodeList|NTasks|ReqTRES|AllocTRES|TotalCPU|MaxRSS|"  \
    "TRESUsageInTot|TRESUsageInMax|JobName|Constraints\n"

/* A job with one step. Each member is a sacct cell, or NULL for its default. */
typedef struct {
    const char *name, *expected; /* finding codes; a suspected one has the prefix ? */
    const char *nodes, *requested, *allocated, *total_cpu;
    const char *state, *elapsed, *limit, *step, *tasks, *step_nodes, *rss, *usage_total, *usage_max,
        *constraints;
} RuleCase;

#define OR_DEFAULT(value, fallback) ((value) ? (value) : (fallback))
#define HALF_A_NODE .nodes = "cn2000", "cpu=32,mem=64G", "cpu=32,mem=64G"
#define GPU_JOB .nodes = "gn0001", "cpu=8,mem=32G", "cpu=8,mem=32G,gres/gpu=1"

/* clang-format off */
static const RuleCase cases[] = {
    { "busy", "", HALF_A_NODE, "13-00:00:00" },
    { "a quarter busy", "low-cpu", HALF_A_NODE, "3-08:00:00" },
    { "half busy, as one rank per core is", "?low-cpu", HALF_A_NODE, "6-16:00:00" },
    { "half busy with a task per core", "", HALF_A_NODE, "6-16:00:00", .step = "app", .tasks = "16" },
    { "idle for five minutes", "", HALF_A_NODE, "00:00:10", .elapsed = "00:05:00" },
    { "idle on two CPUs for an hour", "", .nodes = "cn2000", "cpu=2,mem=8G", "cpu=2,mem=8G", "00:00:10", .elapsed = "01:00:00", .rss = "1G" },
    { "killed, with TotalCPU alone", "?low-cpu", HALF_A_NODE, "3-08:00:00", .state = "TIMEOUT" },
    { "killed, with sampled CPU time", "low-cpu", HALF_A_NODE, "3-08:00:00", .state = "TIMEOUT", .usage_total = "cpu=3-08:00:00" },
    { "still running", "", HALF_A_NODE, "00:00:00", .state = "RUNNING" },
    { "no usage", "", HALF_A_NODE, "00:00:00" },
    { "serial", "serial-on-many", HALF_A_NODE, "09:50:00" },
    { "idle beside filled memory", "?low-cpu", .nodes = "cn2000", "cpu=64,mem=250G", "cpu=64,mem=250G", "3-08:00:00", .rss = "200G" },
    { "serial beside filled memory", "?serial-on-many", .nodes = "cn2000", "cpu=64,mem=250G", "cpu=64,mem=250G", "09:50:00", .rss = "200G" },
    { "serial on a whole core", "", .nodes = "cn2000", "cpu=1,mem=4G", "cpu=2,mem=4G", "09:50:00", .rss = "3G" },

    { "a whole node that it fills without saying so", "", .nodes = "cn2000", "cpu=1,mem=4G", "cpu=64,mem=250G", "26-00:00:00" },
    { "a whole node for four CPUs", "exclusive-idle", .nodes = "cn2000", "cpu=4,mem=16G", "cpu=64,mem=250G", "1-16:00:00" },
    { "a whole node for its memory", "", .nodes = "cn2000", "cpu=4,mem=250G", "cpu=64,mem=250G", "1-16:00:00", .rss = "240G" },
    { "20 ranks on 32 cores", "misaligned", .nodes = "cn2000", "cpu=20,mem=80G", "cpu=64,mem=250G", "8-08:00:00", .step = "app", .tasks = "20", .rss = "1G" },
    { "30 ranks on 32 cores", "", .nodes = "cn2000", "cpu=30,mem=120G", "cpu=64,mem=250G", "12-12:00:00", .step = "app", .tasks = "30", .rss = "1G" },
    { "36 CPUs of unknown use", "?uneven-smt", .nodes = "cn2000", "cpu=36,mem=64G", "cpu=36,mem=64G", "15-00:00:00" },
    { "48 threads", "", .nodes = "cn2000", "cpu=48,mem=64G", "cpu=48,mem=64G", "20-00:00:00" },
    { "two ranks on each core", "", .nodes = "cn2000", "cpu=64,mem=64G", "cpu=64,mem=64G", "26-00:00:00", .step = "app", .tasks = "64", .rss = "1G" },

    { "16 CPUs on 4 nodes", "fragmented", .nodes = "cn[2000-2003]", "cpu=16,mem=64G", "cpu=16,mem=64G", "6-16:00:00", .step = "app", .tasks = "16", .rss = "3G" },
    { "a rank for each core of 2 nodes", "", .nodes = "cn[2000-2001]", "cpu=64,mem=250G", "cpu=64,mem=250G", "26-00:00:00", .step = "app", .tasks = "64", .rss = "3G" },
    { "4 nodes for their memory", "", .nodes = "cn[2000-2003]", "cpu=16,mem=1000G", "cpu=16,mem=1000G", "6-16:00:00", .step = "app", .tasks = "16", .rss = "60G" },
    { "two names of one shape", "", .nodes = "cn[1000,2000]", "cpu=128,mem=500G", "cpu=128,mem=500G", "53-00:00:00", .step = "app", .tasks = "128", .rss = "3G", .constraints = "scarf2122" },
    { "those, without a constraint", "?no-constraint", .nodes = "cn[1000,2000]", "cpu=128,mem=500G", "cpu=128,mem=500G", "53-00:00:00", .step = "app", .tasks = "128", .rss = "3G" },
    { "two shapes under one name", "mixed-arch", .nodes = "cn[002,078]", "cpu=192,mem=750G", "cpu=192,mem=750G", "80-00:00:00", .step = "app", .tasks = "192", .rss = "3G", .constraints = "scarf20" },
    { "daemons", "mpirun", .nodes = "cn[2000-2001]", "cpu=128,mem=500G", "cpu=128,mem=500G", "53-00:00:00", .step = "orted", .tasks = "2", .rss = "200G" },
    { "a shell on the first of two nodes", "?unmeasured-nodes", .nodes = "cn[2000-2001]", "cpu=128,mem=500G", "cpu=128,mem=500G", "26-00:00:00", .step_nodes = "cn2000" },

    { "one rank does half the work", "rank-imbalance", .nodes = "cn2000", "cpu=8,mem=16G", "cpu=8,mem=16G", "20:00:00", .step = "app", .tasks = "8", .rss = "1G", .usage_total = "cpu=20:00:00", .usage_max = "cpu=10:00:00" },
    { "all ranks idle alike", "low-cpu", .nodes = "cn2000", "cpu=8,mem=16G", "cpu=8,mem=16G", "20:00:00", .step = "app", .tasks = "8", .rss = "1G", .usage_total = "cpu=20:00:00", .usage_max = "cpu=02:40:00" },
    { "one rank holds most memory", "?rank-imbalance", .nodes = "cn[2000-2003]", "cpu=256,mem=1000G", "cpu=256,mem=1000G", "100-00:00:00", .step = "app", .tasks = "4", .rss = "200G", .usage_total = "mem=230G" },
    { "twice its CPUs", "?cpu-overrun", HALF_A_NODE, "26-16:00:00" },

    { "a tenth of much memory", "mem-overrequest", .nodes = "cn2000", "cpu=4,mem=200G", "cpu=4,mem=200G", "1-16:00:00", .rss = "20G" },
    { "a tenth, with no work done", "?mem-overrequest", .nodes = "cn2000", "cpu=1,mem=200G", "cpu=1,mem=200G", "00:01:00", .rss = "20G" },
    { "a tenth, before it failed", "", .nodes = "cn2000", "cpu=4,mem=200G", "cpu=4,mem=200G", "1-16:00:00", .rss = "20G", .state = "FAILED" },
    { "unused memory on a node full of work", "", .nodes = "cn2000", "cpu=64,mem=250G", "cpu=64,mem=250G", "26-00:00:00", .rss = "1G" },
    { "unused memory that goes with busy CPUs", "", .nodes = "cn2000", "cpu=32,mem=125G", "cpu=32,mem=125G", "13-00:00:00", .rss = "1G" },
    { "doubled and unused", "mem-overrequest mem-rounded-up", .nodes = "cn2000", "cpu=1,mem=50G", "cpu=2,mem=100G", "10:00:00", .rss = "1G" },
    { "doubled and used", "", .nodes = "cn2000", "cpu=1,mem=50G", "cpu=2,mem=100G", "10:00:00", .rss = "70G" },
    { "killed at once", "out-of-memory", HALF_A_NODE, "00:00:10", .state = "OUT_OF_MEMORY", .elapsed = "00:00:20" },
    { "killed while idle", "out-of-memory", HALF_A_NODE, "01:00:00", .state = "OUT_OF_MEMORY", .rss = "1G" },

    { "timed out at its limit", "?timeout", HALF_A_NODE, "13-00:00:00", .state = "TIMEOUT", .limit = "10:00:00" },
    { "timed out while idle", "?timeout low-cpu", HALF_A_NODE, "3-08:00:00", .state = "TIMEOUT", .limit = "10:00:00", .usage_total = "cpu=3-08:00:00" },
    { "timed out before its limit", "", HALF_A_NODE, "13-00:00:00", .state = "TIMEOUT" },
    { "timed out below min-elapsed", "", HALF_A_NODE, "02:30:00", .state = "TIMEOUT", .elapsed = "00:05:00", .limit = "00:05:00" },
    { "timed out in a shell", "", HALF_A_NODE, "13-00:00:00", .state = "TIMEOUT", .limit = "10:00:00", .step = "bash" },
    { "completed at its limit", "", HALF_A_NODE, "13-00:00:00", .limit = "10:00:00" },

    { "a week asked for", "time-overrequest", HALF_A_NODE, "13-00:00:00", .limit = "7-00:00:00" },
    { "a week asked for, and cancelled", "", HALF_A_NODE, "13-00:00:00", .limit = "7-00:00:00", .state = "CANCELLED" },

    { "a busy GPU beside idle CPUs", "", GPU_JOB, "01:00:00", .usage_total = "gres/gpuutil=90,gres/gpumem=9G" },
    { "a GPU that only holds memory", "idle-gpu", GPU_JOB, "01:00:00", .usage_total = "gres/gpuutil=0,gres/gpumem=9G" },
    { "a GPU with nothing seen", "?idle-gpu", GPU_JOB, "01:00:00", .usage_total = "gres/gpuutil=0,gres/gpumem=0" },
    { "a GPU that is not sampled", "", GPU_JOB, "01:00:00" },
    { "a MIG slice", "", .nodes = "gn0001", "cpu=8,mem=32G", "cpu=8,mem=32G,gres/gpu:1g.10gb=1", "01:00:00", .usage_total = "gres/gpuutil=0,gres/gpumem=0" },
    { "one GPU and all CPUs, idle", "gpu-hoards-node", .nodes = "gn0001", "cpu=64,mem=60G", "cpu=64,mem=60G,gres/gpu=1", "10:00:00" },
    { "one GPU and all CPUs, unmeasured", "?gpu-hoards-node", .nodes = "gn0001", "cpu=64,mem=60G", "cpu=64,mem=60G,gres/gpu=1", "00:00:00", .rss = "" },
    { "one GPU and all CPUs, busy", "?gpu-hoards-node", .nodes = "gn0001", "cpu=64,mem=60G", "cpu=64,mem=60G,gres/gpu=1", "26-00:00:00" },
    { "all GPUs and all CPUs", "", .nodes = "gn0001", "cpu=64,mem=60G", "cpu=64,mem=60G,gres/gpu=4", "10:00:00" },
};
/* clang-format on */

static void load_cases(const char *options)
{
    const char *rows = HEADER;

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const RuleCase *test_case = &cases[i];
        const char *run =
            format_string("%s|2026-03-02T00:00:00|%s", OR_DEFAULT(test_case->state, "COMPLETED"),
                          OR_DEFAULT(test_case->elapsed, "10:00:00"));

        rows = format_string(
            "%s%zu|user1|%s|%s|%s||%s|%s|%s||||%s|%s\n%zu.%s||%s||%s|%s|||%s|%s|%s|%s|%s|\n", rows,
            i + 1, run, OR_DEFAULT(test_case->limit, "12:00:00"), test_case->nodes,
            test_case->requested, test_case->allocated, test_case->total_cpu, test_case->name,
            OR_DEFAULT(test_case->constraints, ""), i + 1, test_case->step ? "0" : "batch", run,
            OR_DEFAULT(test_case->step_nodes, test_case->nodes), OR_DEFAULT(test_case->tasks, "1"),
            test_case->total_cpu, OR_DEFAULT(test_case->rss, "25G"),
            OR_DEFAULT(test_case->usage_total, ""), OR_DEFAULT(test_case->usage_max, ""),
            OR_DEFAULT(test_case->step, "batch"));
    }
    write_file("jobs.psv", rows);
    run_program("ingest jobs.psv %s", options);
}

/* Returns the finding codes of the jobs named `name`, as in RuleCase.expected. */
static const char *fetch_codes(const char *name)
{
    return run_sql(format_string(
        "SELECT coalesce(string_agg(DISTINCT CASE certainty WHEN 'suspected' THEN '?' ELSE '' END || code, ' '), '')"
        " FROM eff.findings WHERE job_name = '%s'",
        name));
}

Test(rules, each_case_gets_its_expected_codes)
{
    load_cases(SCARF_NODES);
    for (const RuleCase *test_case = cases; test_case < cases + G_N_ELEMENTS(cases); test_case++)
        expect_text(format_string("%s: %s", test_case->name, fetch_codes(test_case->name)),
                    format_string("%s: %s", test_case->name, test_case->expected));

    expect_text(
        run_sql(
            "SELECT count(*) FROM eff.findings WHERE evidence !~ '^[A-Z0-9].*[.]$' OR evidence || coalesce(sbatch, '') ~ 'nan|inf'"),
        "0");
    expect_text(
        run_sql("SELECT evidence || ' ' || sbatch FROM eff.findings WHERE job_name = 'serial'"),
        "0.98 of 32 CPUs busy on average, as with a single thread. Recoverable: 30.0 of its 32 CPUs (94%). Second threads of busy cores (0.98 CPUs) are not waste. #SBATCH --nodes=1 --ntasks=1 --cpus-per-task=1 --mem=38G");
    expect_text(run_sql("SELECT count(sbatch) FROM eff.findings WHERE job_name ~ 'beside filled'"),
                "0");
    expect_text(
        run_sql("SELECT DISTINCT concat_ws(' ', cpu_hours, cpu_hours_at_stake, sbatch, evidence)"
                " FROM eff.findings WHERE code = 'timeout'"),
        "320 It timed out after 10:00:00. It may have saved its work.");
    /* GiB hours over 10 h: the 50G request minus two CPUs' node share, and the 50G of rounding. */
    expect_text(
        run_sql(
            "SELECT string_agg(round(mem_gib_hours_at_stake)::text, ' ' ORDER BY code) FROM eff.findings WHERE job_name = 'doubled and unused'"),
        "422 500");
}

Test(rules, node_rules_are_skipped_without_inventory)
{
    load_cases("");
    expect_text(
        run_sql(
            "SELECT count(*) FROM eff.findings WHERE code IN ('fragmented', 'mixed-arch', 'uneven-smt', 'no-constraint', 'gpu-hoards-node')"),
        "0");
    expect_text(fetch_codes("unused memory on a node full of work"), "");
    expect_text(fetch_codes("a whole node for four CPUs"), "exclusive-idle");
    expect_text(fetch_codes("20 ranks on 32 cores"), "?misaligned");
    expect_text(fetch_codes("a tenth of much memory"), "mem-overrequest");
}

Test(rules, no_constraint_needs_the_column)
{
    const char *row = "1|COMPLETED|10:00:00|128|cn[1000,2000]";

    write_file("partial.psv", format_string("JobID|State|Elapsed|AllocCPUS|NodeList\n%s\n", row));
    run_program("ingest partial.psv " SCARF_NODES);
    expect_text(run_sql("SELECT count(*) FROM eff.findings"), "0");
    write_file("full.psv",
               format_string("JobID|State|Elapsed|AllocCPUS|NodeList|Constraints\n%s|\n", row));
    run_program("ingest full.psv");
    expect_text(run_sql("SELECT code FROM eff.findings"), "no-constraint");
}

Test(rules, evidence_reports_an_idle_measured_node)
{
    write_file("jobs.psv",
               "JobID|State|Elapsed|NNodes|AllocCPUS|TotalCPU\n"
               "1|COMPLETED|10:00:00|2|16|00:10:00\n1.batch|COMPLETED|10:00:00|1|8|00:10:00\n");
    run_program("ingest jobs.psv");

    JsonRow *finding = query_row("findings 1");
    expect_contains(get_cell(finding, "evidence"), "itself idle");
    cr_expect(is_near(get_number(finding, "cpu_hours_at_stake"), 159.67, 0.001));
}

/* The lab's jobs last seconds and use almost no CPU time, so only their layout is tested. */
Test(rules, only_inefficient_lab_jobs_have_findings)
{
    run_program("ingest " LAB_DUMP
                " --nodes cases/lab-nodes.conf --arch-features scarf20,scarf21,scarf24");
    expect_text(run_sql("SELECT count(*) FROM eff.findings"), "0");
    run_program("db set min-elapsed 0");
    run_program("db set min-cpu-hours 0");
    run_program("db set min-gib-hours 0");
    expect_contains(fetch_codes("case1_fragmented"), "time-overrequest");
    run_program("db set findings-off low-cpu,serial-on-many,unmeasured-nodes,time-overrequest");

    expect_text(fetch_codes("case1_fragmented"), "fragmented mixed-arch no-constraint");
    expect_text(fetch_codes("case2_misaligned"), "?no-constraint misaligned uneven-smt");
    expect_text(fetch_codes("case2_on_scarf24"), "misaligned");
    expect_text(fetch_codes("case3_on_scarf24"), "exclusive-idle");
    expect_text(fetch_codes("case3_control"), "");
    expect_contains(fetch_codes("case5_half_used"), "fragmented");
    expect_contains(fetch_codes("case5_half_used"), "mpirun");
    expect_text(fetch_codes("case6_mixed"), "exclusive-idle mixed-arch");
    expect_text(fetch_codes("case7_36_ranks"), "?uneven-smt");
    expect_text(fetch_codes("launch_mpirun"), "fragmented mpirun");
    expect_contains(fetch_codes("ranks_unequal"), "rank-imbalance");
    expect_text(
        run_sql(
            "SELECT count(*) || ' ' || sum(cardinality(findings)) FROM eff.jobs WHERE job_name LIKE 'good%'"),
        "11 0");
}

Test(rules, sbatch_line_is_valid_with_zero_nodes)
{
    write_file("jobs.psv",
               "JobID|State|Start|Elapsed|AllocTRES|TotalCPU\n"
               "1|OUT_OF_MEMORY|2026-03-02T00:00:00|10:00:00|cpu=4,mem=4G,node=0|10:00:00\n"
               "2|COMPLETED|2026-03-02T00:00:00|10:00:00|cpu=4,mem=4G,node=0|10:00:00\n");
    run_program("ingest jobs.psv");
    expect_text(
        run_sql(
            "SELECT string_agg(code || ':' || coalesce(sbatch, ''), ' ' ORDER BY job_id) FROM eff.findings"),
        "out-of-memory: serial-on-many:#SBATCH --nodes=1 --ntasks=1 --cpus-per-task=1 --mem=4G");
}
