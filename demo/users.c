#include "demo/users.h"

#include "demo/accounts.h"
#include "demo/random.h"

static constexpr int SCRIPTS_PER_USER = 3;
/* Actual utilization is lower, because jobs fail and users avoid long queues. */
static constexpr double OFFERED_LOAD = 0.86;
/* With twice the memory, a retry uses this fraction of it, and so exceeds the first request. */
static constexpr double RETRY_MEM_USE = 0.68;

static const int64_t common_limits_minutes[] = { 10,  30,   60,   120,  240,  480,
                                                 720, 1440, 2880, 4320, 7200, 10080 };

typedef struct {
    const Simulation *simulation;
    const DemoCluster *cluster;
    GRand *rand;
    double profile_share[DEMO_PROFILE_COUNT]; /* the fraction of all jobs assigned so far */
    double demand[DEMO_ARCH_COUNT];           /* node-seconds per submitted job, assigned so far */
} ScriptGenerator;

DemoNodeAllocation demo_script_compute_allocation(const DemoScript *script, DemoArchId arch,
                                                  int32_t requested_cpus)
{
    int32_t threads = demo_archs[arch].threads_per_core;
    DemoNodeAllocation allocation = { .arch = arch, .requested_cpus = requested_cpus };

    /* Slurm allocates whole cores, and --mem-per-cpu applies to every allocated CPU. */
    allocation.cpus = (requested_cpus + threads - 1) / threads * threads;
    if (demo_script_has_flag(script, DEMO_EXCLUSIVE))
        allocation.cpus = demo_arch_count_cpus(&demo_archs[arch]);
    allocation.mem_mib =
        script->mem_per_cpu_mib *
        (demo_script_has_flag(script, DEMO_MEM_PER_NODE) ? requested_cpus : allocation.cpus);
    return allocation;
}

double demo_script_count_node_equivalents(const DemoScript *script)
{
    const DemoArch *arch = &demo_archs[script->target_arch];
    DemoNodeAllocation allocation =
        demo_script_compute_allocation(script, script->target_arch, script->cpus_per_node);
    double cpus = (double)allocation.cpus / demo_arch_count_cpus(arch);
    double mem = (double)allocation.mem_mib / arch->mem_mib;
    double gpus = script->gpus > 0 ? (double)script->gpus / arch->gpus : 0;

    return script->nodes * MAX(gpus, MAX(cpus, mem));
}

static double compute_demand(const DemoScript *script)
{
    return script->share_of_jobs * script->run_s * demo_script_count_node_equivalents(script);
}

/* Returns the profile furthest below its target job share, so that few users cover all profiles. */
static const DemoWorkloadProfile *choose_profile(ScriptGenerator *generator, double share_of_jobs,
                                                 uint32_t *used_profiles)
{
    size_t best = 0;
    double max_deficit = -1;

    for (size_t i = 0; i < DEMO_PROFILE_COUNT; i++) {
        double target = demo_profiles[i].percent_of_jobs / 100;
        double deficit = target / (generator->profile_share[i] + share_of_jobs / 2);

        if (!(*used_profiles & 1U << i) && deficit > max_deficit) {
            best = i;
            max_deficit = deficit;
        }
    }
    *used_profiles |= 1U << best;
    generator->profile_share[best] += share_of_jobs;
    return &demo_profiles[best];
}

static void choose_archs(const ScriptGenerator *generator, DemoScript *script)
{
    const DemoWorkloadProfile *profile = script->profile;
    const DemoArchSet amd = DEMO_ARCH_BIT(DEMO_ROME) | DEMO_ARCH_BIT(DEMO_GENOA);
    DemoArchSet all = demo_partitions[profile->partition].archs;
    DemoArchSet target_archs = profile->target_archs ? profile->target_archs : all;
    double min_load = G_MAXDOUBLE;

    for (DemoArchId id = 0; id < DEMO_ARCH_COUNT; id++) {
        double load = generator->demand[id] / generator->cluster->nodes[id];

        if ((target_archs & DEMO_ARCH_BIT(id)) && load < min_load) {
            script->target_arch = id;
            min_load = load;
        }
    }

    bool is_multi_node = demo_script_has_flag(script, DEMO_MULTI_NODE | DEMO_SCATTERED);

    script->archs = all;
    script->constraint = "";
    if (profile->partition != DEMO_COMPUTE)
        return;
    if (profile->target_archs || random_draw_boolean(generator->rand, is_multi_node ? 70 : 20)) {
        script->archs = DEMO_ARCH_BIT(script->target_arch);
        script->constraint = demo_archs[script->target_arch].feature;
    } else if ((amd & DEMO_ARCH_BIT(script->target_arch)) &&
               random_draw_boolean(generator->rand, 50)) {
        script->archs = amd;
        script->constraint = "rome|genoa";
    }
}

/* Returns `low` times a random power of two, at most `high`. */
static int32_t draw_power_of_two(GRand *rand, int32_t low, int32_t high)
{
    while (low * 2 <= high && random_draw_boolean(rand, 50))
        low *= 2;
    return low;
}

static void choose_job_size(const ScriptGenerator *generator, DemoScript *script)
{
    const DemoArch *arch = &demo_archs[script->target_arch];
    int32_t target_node_count = generator->cluster->nodes[script->target_arch];
    DemoRange cpus = script->profile->cpus;

    script->nodes = 1;
    script->mem_per_cpu_mib = script->profile->mem_per_cpu_mib;
    if (demo_script_has_flag(script, DEMO_MULTI_NODE))
        script->nodes = draw_power_of_two(generator->rand, 2, MIN(target_node_count / 3, 16));
    cpus.high = MIN(cpus.high, target_node_count * arch->cores);
    script->cpus_per_node =
        cpus.low > 0 ? draw_power_of_two(generator->rand, cpus.low, cpus.high) : arch->cores;
    script->cpus_per_task = demo_script_has_flag(script, DEMO_THREADED) ? 8 : 1;
    if (arch->gpus > 0) {
        script->gpus = draw_power_of_two(generator->rand, 1, arch->gpus);
        script->gpus_typed = random_draw_boolean(generator->rand, 50);
        script->cpus_per_task = script->cpus_per_node;
        script->cpus_per_node *= script->gpus;
    }
}

static double draw_fraction(GRand *rand, DemoRange percent)
{
    return g_rand_double_range(rand, percent.low, percent.high) / 100;
}

static void choose_usage(const ScriptGenerator *generator, DemoScript *script)
{
    const DemoWorkloadProfile *profile = script->profile;
    GRand *rand = generator->rand;
    /* One burst must not be a large part of a small simulation. */
    int64_t burst = MIN(profile->burst, generator->simulation->jobs / 200 + 4);

    g_snprintf(script->name, sizeof script->name, "%s_%d", profile->name,
               random_draw_integer(rand, 1, 99));
    if (profile->launcher == DEMO_INTERACTIVE)
        g_strlcpy(script->name, profile->name, sizeof script->name);
    script->burst = random_draw_integer(rand, (int32_t)burst / 4 + 1, (int32_t)burst);
    script->run_s =
        5 + 60 * g_rand_double_range(rand, profile->run_minutes.low, profile->run_minutes.high);
    script->cpu_use = draw_fraction(rand, profile->cpu_percent);
    script->mem_use = draw_fraction(rand, profile->mem_percent);
    if (profile->launcher == DEMO_SRUN)
        script->srun_steps = 1;
    else if (profile->launcher == DEMO_SEQUENCE)
        script->srun_steps = random_draw_integer(rand, 2, 6);
    else if (profile->launcher == DEMO_CONCURRENT)
        script->srun_steps = 4;
}

static int64_t get_max_limit_s(const DemoScript *script)
{
    return demo_partitions[script->profile->partition].max_days * DEMO_DAY_S;
}

/* Scales run times until `arch` reaches OFFERED_LOAD. It iterates, because the time limits of
 * partitions cap the longest runs. */
static void scale_run_times(const ScriptGenerator *generator, GArray *scripts, DemoArchId arch)
{
    /* The extra half node compensates for the higher random idle time of a small cluster. */
    double busy_nodes = OFFERED_LOAD * generator->cluster->nodes[arch] + 0.5;
    double target =
        busy_nodes * generator->simulation->days * DEMO_DAY_S / (double)generator->simulation->jobs;
    double demand = generator->demand[arch];

    for (int round = 0; round < 8 && demand > 0; round++) {
        double factor = target / demand;

        demand = 0;
        for (guint i = 0; i < scripts->len; i++) {
            DemoScript *script = &g_array_index(scripts, DemoScript, i);

            if (script->target_arch != arch)
                continue;
            if (factor < 1 || !demo_script_has_flag(script, DEMO_FIXED_DURATION))
                script->run_s = MIN(script->run_s * factor, 0.6 * (double)get_max_limit_s(script));
            demand += compute_demand(script);
        }
    }
}

static void choose_time_limit(GRand *rand, DemoScript *script)
{
    double target_s = script->run_s * g_rand_double_range(rand, 1.2, 3);

    script->limit_s = get_max_limit_s(script);
    for (size_t i = 0; i < G_N_ELEMENTS(common_limits_minutes); i++) {
        int64_t common_s = common_limits_minutes[i] * DEMO_MINUTE_S;

        if ((double)common_s >= target_s && !demo_script_has_flag(script, DEMO_MAX_TIME))
            script->limit_s = MIN(script->limit_s, common_s);
    }
    script->qos = script->limit_s > 2 * DEMO_DAY_S ? "long" : "normal";
    if (script->profile->partition == DEMO_SCAVENGER)
        script->qos = "low";
    if (script->profile->launcher == DEMO_INTERACTIVE)
        script->qos = "interactive";
}

/* Zipf's law, flattened so that the busiest user has 5 to 10% of the jobs. */
static double get_user_activity(int32_t rank, int32_t users)
{
    return 1 / (rank + 2.5 + 200.0 / users);
}

/* Completes `script`, whose user, profile and share of jobs are set, and appends it to `scripts`.
 */
static void add_script(ScriptGenerator *generator, DemoScript script, GArray *scripts)
{
    choose_archs(generator, &script);
    choose_job_size(generator, &script);
    choose_usage(generator, &script);
    generator->demand[script.target_arch] += compute_demand(&script);
    g_array_append_val(scripts, script);
}

/* Adds a user for each workflow engine, numbered from `last_user` + 1. */
static void add_workflow_scripts(ScriptGenerator *generator, int32_t last_user, GArray *scripts)
{
    for (size_t i = 0; i < DEMO_WORKFLOW_RULE_COUNT; i++) {
        const DemoWorkflowRule *rule = &demo_workflow_rules[i];

        last_user += i == 0 || rule->engine != rule[-1].engine;
        add_script(generator,
                   (DemoScript){ .profile = &rule->profile,
                                 .user = last_user,
                                 .account = "genomics",
                                 .engine = rule->engine,
                                 .share_of_jobs = rule->profile.percent_of_jobs / 100 },
                   scripts);
    }
}

/* Adds a copy of each workflow script with twice the memory, which only retries use. */
static void add_retry_scripts(GArray *scripts)
{
    for (guint i = 0, script_count = scripts->len; i < script_count; i++) {
        DemoScript retry = g_array_index(scripts, DemoScript, i);

        if (!retry.engine)
            continue;
        retry.mem_per_cpu_mib *= 2;
        retry.mem_use = RETRY_MEM_USE;
        retry.share_of_jobs = 0;
        g_array_index(scripts, DemoScript, i).retry_index = scripts->len;
        g_array_append_val(scripts, retry);
    }
}

GArray *demo_users_generate_scripts(const Simulation *simulation, const DemoCluster *cluster,
                                    GRand *rand)
{
    static const double script_shares[SCRIPTS_PER_USER] = { 0.6, 0.3, 0.1 };
    ScriptGenerator generator = { .simulation = simulation, .cluster = cluster, .rand = rand };
    GArray *scripts = g_array_new(false, false, sizeof(DemoScript));
    int32_t users = (int32_t)CLAMP(simulation->jobs / simulation->days * 2 / 9 - 9, 16, 999);
    double total_activity = 0, other_share = 1; /* of the jobs outside workflows */

    for (size_t i = 0; i < DEMO_WORKFLOW_RULE_COUNT; i++)
        other_share -= demo_workflow_rules[i].profile.percent_of_jobs / 100;
    for (int32_t rank = 0; rank < users; rank++)
        total_activity += get_user_activity(rank, users);
    for (int32_t rank = 0; rank < users; rank++) {
        const char *account =
            demo_accounts[random_draw_integer(rand, 0, DEMO_ACCOUNT_COUNT - 1)].name;
        uint32_t used_profiles = 0;

        for (size_t i = 0; i < SCRIPTS_PER_USER; i++) {
            /* Multiplying by a prime greater than `users` permutes the user numbers. */
            DemoScript script = { .user = (rank + 1) * 7919 % users + 1, .account = account };

            script.share_of_jobs =
                other_share * script_shares[i] * get_user_activity(rank, users) / total_activity;
            script.profile = choose_profile(&generator, script.share_of_jobs, &used_profiles);
            add_script(&generator, script, scripts);
        }
    }
    add_workflow_scripts(&generator, users, scripts);
    for (DemoArchId arch = 0; arch < DEMO_ARCH_COUNT; arch++)
        scale_run_times(&generator, scripts, arch);
    for (guint i = 0; i < scripts->len; i++)
        choose_time_limit(rand, &g_array_index(scripts, DemoScript, i));
    add_retry_scripts(scripts);
    return scripts;
}
