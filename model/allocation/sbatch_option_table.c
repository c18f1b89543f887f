/* Every option of sbatch, by release, and the parsers of their values. */
#include "base/hostlist.h"
#include "model/allocation/constraint.h"
#include "model/allocation/sbatch.h"

static constexpr int64_t DEFAULT_MAX_ARRAY_SIZE = 1001;

static ProblemKind problem_from_validity(bool is_valid)
{
    return is_valid ? PROBLEM_NONE : PROBLEM_INVALID;
}

static bool matches_pattern(const char *pattern, const char *value)
{
    g_autofree char *anchored = g_strdup_printf("^(?:%s)$", pattern);

    return g_regex_match_simple(anchored, value, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

static bool parse_count(Span text, int64_t *count)
{
    span_consume_prefix(&text, "+");
    return parse_number(text, count) && *count > 0 && *count <= SBATCH_MAX_COUNT;
}

static ProblemKind read_count(SbatchRequest *, void *member, const char *value)
{
    return problem_from_validity(parse_count(span_from_string(value), member));
}

static bool parse_node_count(Span text, int64_t *count)
{
    const bool is_scaled = text.length && g_ascii_tolower(text.data[text.length - 1]) == 'k';

    text.length -= is_scaled;
    if (!parse_count(text, count))
        return false;
    *count *= is_scaled ? 1024 : 1;
    return *count <= SBATCH_MAX_COUNT;
}

static ProblemKind read_nodes(SbatchRequest *sbatch, void *, const char *value)
{
    Span rest = span_from_string(value);
    const Span minimum = span_consume_field(&rest, '-');

    /* A list of sizes: `2,4,8` or `2-8:2`. */
    if (strpbrk(value, ",:") && sbatch->release >= SLURM_23_02 &&
        matches_pattern("\\d+([-,:]\\d+)+", value))
        return PROBLEM_UNMODELLED;
    return problem_from_validity(
        parse_node_count(minimum, &sbatch->min_nodes) &&
        parse_node_count(strchr(value, '-') ? rest : minimum, &sbatch->max_nodes) &&
        sbatch->max_nodes >= sbatch->min_nodes);
}

/* Parses `SOCKETS[:CORES[:THREADS]]`, where `*` or an empty field means any number. */
static ProblemKind read_extra_node_info(SbatchRequest *sbatch, void *, const char *value)
{
    int64_t *const counts[] = { &sbatch->sockets_per_node, &sbatch->cores_per_socket,
                                &sbatch->threads_per_core };
    Span rest = span_from_string(value);

    sbatch->has_extra_node_info = true;
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++) {
        Span range = span_consume_field(&rest, ':');
        const Span minimum = span_consume_field(&range, '-');

        *counts[i] = 0;
        if (minimum.length && *minimum.data != '*' && !parse_count(minimum, counts[i]))
            return PROBLEM_INVALID;
    }
    return PROBLEM_NONE;
}

/* Parses `4000`, `4G` or `4gb`. Slurm rounds up to a whole MiB, and rejects fractions. */
static ProblemKind read_size(SbatchRequest *, void *member, const char *value)
{
    g_autofree char *upper = g_ascii_strup(value, -1);
    int64_t *bytes = member;

    if (!matches_pattern("\\d+([KMGT]B?)?", value) ||
        !parse_scaled_number((Span){ upper, strcspn(upper, "B") }, 1024, MIB, bytes) ||
        *bytes > GIB * SBATCH_MAX_COUNT)
        return PROBLEM_INVALID;
    *bytes = (*bytes + MIB - 1) / MIB * MIB;
    return PROBLEM_NONE;
}

/* Slurm rounds up to a whole minute, and 0 is unlimited. */
static ProblemKind read_time(SbatchRequest *, void *member, const char *value)
{
    int64_t *seconds = member;

    if (!parse_time_limit(value, seconds))
        return PROBLEM_INVALID;
    *seconds = *seconds > 0 ? (*seconds + 59) / 60 * 60 : INT64_MAX;
    return PROBLEM_NONE;
}

static ProblemKind read_text(SbatchRequest *, void *member, const char *value)
{
    *(const char **)member = *value ? value : NULL;
    return PROBLEM_NONE;
}

static ProblemKind read_hosts(SbatchRequest *sbatch, void *member, const char *value)
{
    /* The value is a file of host names, or a name that the topology plugin expands. */
    if (strpbrk(value, "/{"))
        return PROBLEM_UNMODELLED;
    read_text(sbatch, member, value);
    return problem_from_validity(is_known(hostlist_count_hosts(span_from_string(value))));
}

static ProblemKind read_constraint(SbatchRequest *sbatch, void *member, const char *value)
{
    read_text(sbatch, member, value);
    if (*value && !constraint_is_valid(value))
        return PROBLEM_INVALID;
    /* Without counts, brackets are modelled only as one list of single features, such as [a|b]. */
    return !strchr(value, '*') && matches_pattern(".*\\[([^]]*[(&,]|.*\\[).*", value)
               ? PROBLEM_UNMODELLED
               : PROBLEM_NONE;
}

static ProblemKind read_hint(SbatchRequest *sbatch, void *, const char *value)
{
    static const char *const names[] = { [HINT_MULTITHREAD] = "multithread",
                                         [HINT_NOMULTITHREAD] = "nomultithread",
                                         [HINT_COMPUTE_BOUND] = "compute_bound",
                                         [HINT_MEMORY_BOUND] = "memory_bound" };

    for (sbatch->hint = HINT_MEMORY_BOUND; sbatch->hint != HINT_NONE; sbatch->hint--)
        if (!g_ascii_strcasecmp(value, names[sbatch->hint]))
            return PROBLEM_NONE;
    return strchr(value, ',') ? PROBLEM_UNMODELLED : PROBLEM_INVALID;
}

/* The modes user, mcs and topo exclude other jobs from the nodes, but allocate no more CPUs. */
static ProblemKind read_exclusive(SbatchRequest *sbatch, void *, const char *value)
{
    static const struct {
        const char *name;
        NodeSharing sharing;
        SlurmRelease since;
    } modes[] = {
        { "exclusive", SHARING_NONE, SLURM_22_05 },
        { "allocation", SHARING_NONE, SLURM_26_05 },
        { "oversubscribe", SHARING_DEFAULT, SLURM_22_05 },
        { "user", SHARING_RESTRICTED, SLURM_22_05 },
        { "mcs", SHARING_RESTRICTED, SLURM_22_05 },
        { "topo", SHARING_RESTRICTED, SLURM_24_05 },
    };

    sbatch->has_exclusive_option = true;
    for (size_t i = 0; i < G_N_ELEMENTS(modes); i++) {
        if (!g_ascii_strcasecmp(value ? value : "exclusive", modes[i].name)) {
            sbatch->sharing = modes[i].sharing;
            return problem_from_validity(sbatch->release >= modes[i].since);
        }
    }
    return PROBLEM_INVALID;
}

static ProblemKind read_flag(SbatchRequest *, void *member, const char *)
{
    *(bool *)member = true;
    return PROBLEM_NONE;
}

static ProblemKind read_oversubscribe(SbatchRequest *sbatch, void *member, const char *value)
{
    sbatch->sharing = SHARING_DEFAULT;
    return read_flag(sbatch, member, value);
}

/* Block and cyclic distributions only order the tasks within the allocation. */
static ProblemKind read_distribution(SbatchRequest *, void *, const char *value)
{
    if (matches_pattern("(block|cyclic|\\*)(:(block|f?cyclic|\\*)){0,2}(,(no)?pack)?|(no)?pack",
                        value))
        return PROBLEM_NONE;
    return matches_pattern("plane=[1-9]\\d*|(arbitrary|hostfile)(,(no)?pack)?", value)
               ? PROBLEM_UNMODELLED
               : PROBLEM_INVALID;
}

/* Parses an array specification such as `0-15:4,20%2`. */
static ProblemKind read_array(SbatchRequest *sbatch, void *, const char *value)
{
    int64_t max_index = 0;

    sbatch->is_array = *value != '\0';
    for (Span rest = span_from_string(value); rest.length;) {
        Span range = span_consume_field(&rest, ',');
        int64_t first, last = 0, step = 1;

        range = span_consume_field(&range, '%');
        span_consume_prefix(&range, "[");
        range.length -= range.length && range.data[range.length - 1] == ']';
        if (!consume_number(&range, &first))
            return PROBLEM_INVALID;
        if (span_consume_prefix(&range, "-") &&
            (!consume_number(&range, &last) || last < first ||
             (span_consume_prefix(&range, ":") && !consume_number(&range, &step))))
            return PROBLEM_INVALID;
        if (range.length || step == 0)
            return PROBLEM_INVALID;
        max_index = MAX(max_index, MAX(first, last));
    }
    return max_index < DEFAULT_MAX_ARRAY_SIZE ? PROBLEM_NONE : PROBLEM_WARNING;
}

ProblemKind sbatch_read_value(SbatchRequest *sbatch, const SbatchOption *option, const char *value)
{
    if (value && option->value_pattern && !matches_pattern(option->value_pattern, value))
        return PROBLEM_INVALID;
    if (option->site_pattern && matches_pattern(option->site_pattern, value ? value : ""))
        return PROBLEM_WARNING;
    if (option->read)
        return option->read(sbatch, (char *)sbatch + option->member_offset, value);
    return option->effect == EFFECT_NONE ? PROBLEM_NONE : PROBLEM_UNMODELLED;
}

#define READER(function, member) .read = (function), offsetof(SbatchRequest, member)

/* clang-format off */
#define LIST_OF(item) "(" item ")(,(" item "))*"
#define DURATION "-1|infinite|unlimited|\\d+-|(\\d+-)?\\d+(:\\d+){0,2}"
#define TIME_POINT \
    "uts\\d{7,}|([ T-]|today|tomorrow|midnight|noon|elevenses|fika|teatime" \
    "|now([+-]\\d+((second|minute|hour|day|week)s?)?)?" \
    "|([01]?\\d|2[0-3])(:[0-5]\\d){1,2} *([ap]m)?" \
    "|\\d{4}-(0[1-9]|1[0-2])-(0?[1-9]|[12]\\d|3[01])" \
    "|(0?[1-9]|1[0-2])[./]?(0?[1-9]|[12]\\d|3[01])([./]?\\d\\d)?(?!\\d))+"
#define GOVERNOR "(co|perf|pow|user|onde|sche)\\w*"
#define FREQUENCY "(\\d+|(lo|med|hi)\\w*)"
#define CPU_FREQUENCY GOVERNOR "|" FREQUENCY "(-" FREQUENCY "(:" GOVERNOR ")?)?"
#define DEPENDENCY "singleton|\\d+|(after(any|burstbuffer|corr|notok|ok)?|expand)(:\\d+(_(\\d+|\\*))?(\\+\\d+)?)+"
#define DEPENDENCIES "|" LIST_OF(DEPENDENCY) "|(" DEPENDENCY ")(\\?(" DEPENDENCY "))+"
#define GPU_BINDING \
    "(verbose,)?(closest|none|(per_task|single):\\d+|(map|mask)(_gpu)?:" LIST_OF("[0-9a-fx]+(\\*\\d+)?") ")"
#define TRES_BINDING "gres/\\w+:" GPU_BINDING "(\\+gres/\\w+:" GPU_BINDING ")*"
/* sbatch skips an unknown type if the list also has a known one. */
#define MAIL_TYPES \
    "(.*,)?(none|all|array_tasks|begin|end|fail|invalid_depend|requeue|stage_out|time_limit(_[589]0)?)(,.*)?"
#define MEMORY_BINDING \
    LIST_OF("p|prefer|q|quiet|v|verbose|no|none|rank|local|(no)?sort|(map|mask)_?mem[:=][0-9a-fx*,]+")
#define RESOURCE_LIMITS \
    LIST_OF("all|none|(RLIMIT_)?(as|core|cpu|data|fsize|memlock|nofile|nproc|rss|stack)")
#define SIGNAL \
    "R?B?R?:?(0*[1-9]\\d*|(SIG)?(HUP|INT|QUIT|ABRT|KILL|ALRM|TERM|CHLD|USR[12]|PIPE|URG|CONT|STOP" \
    "|TSTP|TTIN|TTOU|XCPU))(@\\d{0,5})?"

/* An option whose arity or values changed has a row for each range of releases. */
const SbatchOption sbatch_option_table[] = {
    { "account", 'A', ARITY_REQUIRED, .effect = EFFECT_NONE },
    { "acctg-freq", 0, ARITY_REQUIRED, .effect = EFFECT_NONE, LIST_OF("(task|energy|network|filesystem)=\\d.*|\\d.*"), .site_pattern = ".*" },
    { "array", 'a', ARITY_REQUIRED, .effect = EFFECT_MODELLED, READER(read_array, is_array) },
    { "autocomplete", 0, ARITY_REQUIRED, .effect = EFFECT_UNMODELLED, .since = SLURM_23_02 },
    { "batch", 0, ARITY_REQUIRED, .effect = EFFECT_UNMODELLED },
    { "bb", 0, ARITY_REQUIRED, .effect = EFFECT_UNMODELLED },
    { "bbf", 0, ARITY_REQUIRED, .effect = EFFECT_UNMODELLED },
    { "begin", 'b', ARITY_REQUIRED, .effect = EFFECT_NONE, TIME_POINT },
    { "chdir", 'D', ARITY_REQUIRED, .effect = EFFECT_NONE },
    { "cluster", 0, ARITY_REQUIRED, .effect = EFFECT_UNMODELLED },
    { "cluster-constraint", 0, ARITY_REQUIRED, .effect = EFFECT_UNMODELLED },
    { "clusters", 'M', ARITY_REQUIRED, .effect = EFFECT_UNMODELLED },
    { "comment", 0, ARITY_REQUIRED, .effect = EFFECT_NONE },
    { "consolidate-segments", 0, ARITY_NONE, .effect = EFFECT_UNMODELLED, .since = SLURM_25_11 },
    { "constraint", 'C', ARITY_REQUIRED, .effect = EFFECT_MODELLED, READER(read_constraint, constraint) },
    { "container", 0, ARITY_REQUIRED, .effect = EFFECT_NONE, .removed_in = SLURM_26_11 },
    { "container-id", 0, ARITY_REQUIRED, .effect = EFFECT_NONE, .since = SLURM_23_02 },
    { "container-type", 0, ARITY_REQUIRED, .effect = EFFECT_NONE, .since = SLURM_26_05, .removed_in = SLURM_26_11 },
    { "context", 0, ARITY_REQUIRED, .effect = EFFECT_NONE, .site_pattern = ".*" },
    { "contiguous", 0, ARITY_NONE, .effect = EFFECT_UNMODELLED },
    { "core-spec", 'S', ARITY_REQUIRED, .effect = EFFECT_UNMODELLED },
    { "cores-per-socket", 0, ARITY_REQUIRED, .effect = EFFECT_MODELLED, READER(read_count, cores_per_socket) },
    { "cpu-freq", 0, ARITY_REQUIRED, .effect = EFFECT_NONE, CPU_FREQUENCY },
    { "cpus-per-gpu", 0, ARITY_REQUIRED, .effect = EFFECT_MODELLED, READER(read_count, cpus_per_gpu) },
    { "cpus-per-task", 'c', ARITY_REQUIRED, .effect = EFFECT_MODELLED, READER(read_count, cpus_per_task) },
    { "deadline", 0, ARITY_REQUIRED, .effect = EFFECT_UNMODELLED },
    { "delay-boot", 0, ARITY_REQUIRED, .effect = EFFECT_NONE, DURATION },
    { "dependency", 'd', ARITY_REQUIRED, .effect = EFFECT_NONE, DEPENDENCIES, .site_pattern = ".*\\d.*" },
    { "distribution", 'm', ARITY_REQUIRED, .effect = EFFECT_MODELLED, .read = read_distribution },
    { "error", 'e', ARITY_REQUIRED, .effect = EFFECT_NONE },
    { "exclude", 'x', ARITY_REQUIRED, .effect = EFFECT_MODELLED, .is_inherited = true, READER(read_hosts, exclude) },
    { "exclusive", 0, ARITY_OPTIONAL, .effect = EFFECT_MODELLED, READER(read_exclusive, sharing) },
    { "export", 0, ARITY_REQUIRED, .effect = EFFECT_NONE },
    { "export-file", 0, ARITY_REQUIRED, .effect = EFFECT_NONE, .site_pattern = ".*" },
    { "external", 0, ARITY_NONE, .effect = EFFECT_UNMODELLED, .since = SLURM_25_05 },
    { "extra", 0, ARITY_REQUIRED, .effect = EFFECT_NONE, .since = SLURM_23_02 },
    { "extra-node-info", 'B', ARITY_REQUIRED, .effect = EFFECT_MODELLED, READER(read_extra_node_info, has_extra_node_info) },
    { "get-user-env", 0, ARITY_OPTIONAL, .effect = EFFECT_NONE, "\\d*([sl].*)?", .removed_in = SLURM_25_05 },
    { "get-user-env", 0, ARITY_NONE, .effect = EFFECT_NONE, .since = SLURM_25_05 },
    { "gid", 0, ARITY_REQUIRED, .effect = EFFECT_NONE, .site_pattern = ".*" },
    { "gpu-bind", 0, ARITY_REQUIRED, .effect = EFFECT_NONE, GPU_BINDING },
    { "gpu-freq", 0, ARITY_REQUIRED, .effect = EFFECT_NONE, LIST_OF("verbose|(memory=)?(\\d+|low|medium|high|highm1)") },
    { "gpus", 'G', ARITY_REQUIRED, .effect = EFFECT_MODELLED, READER(read_text, gres_options.gpus) },
    { "gpus-per-node", 0, ARITY_REQUIRED, .effect = EFFECT_MODELLED, READER(read_text, gres_options.gpus_per_node) },
    { "gpus-per-socket", 0, ARITY_REQUIRED, .effect = EFFECT_MODELLED, READER(read_text, gres_options.gpus_per_socket) },
    { "gpus-per-task", 0, ARITY_REQUIRED, .effect = EFFECT_MODELLED, READER(read_text, gres_options.gpus_per_task) },
    { "gres", 0, ARITY_REQUIRED, .effect = EFFECT_MODELLED, READER(read_text, gres_options.gres) },
    { "gres-flags", 0, ARITY_REQUIRED, .effect = EFFECT_UNMODELLED },
    { "help", 'h', ARITY_NONE, .effect = EFFECT_UNMODELLED },
    { "hint", 0, ARITY_REQUIRED, .effect = EFFECT_MODELLED, READER(read_hint, hint) },
    { "hold", 'H', ARITY_NONE, .effect = EFFECT_NONE },
    { "ignore-pbs", 0, ARITY_NONE, .effect = EFFECT_NONE, READER(read_flag, ignores_foreign_lines) },
    { "input", 'i', ARITY_REQUIRED, .effect = EFFECT_NONE },
    { "job-name", 'J', ARITY_REQUIRED, .effect = EFFECT_NONE },
    { "kill-on-invalid-dep", 0, ARITY_REQUIRED, .effect = EFFECT_NONE, "yes|no" },
    { "kv", 0, ARITY_REQUIRED, .effect = EFFECT_NONE, .since = SLURM_26_11 },
    { "layout", 0, ARITY_REQUIRED, .effect = EFFECT_UNMODELLED, .since = SLURM_26_11 },
    { "licenses", 'L', ARITY_REQUIRED, .effect = EFFECT_NONE, .site_pattern = ".*" },
    { "mail-type", 0, ARITY_REQUIRED, .effect = EFFECT_NONE, MAIL_TYPES },
    { "mail-user", 0, ARITY_REQUIRED, .effect = EFFECT_NONE },
    { "max-pids", 0, ARITY_REQUIRED, .effect = EFFECT_UNMODELLED, .since = SLURM_26_11 },
    { "mcs-label", 0, ARITY_REQUIRED, .effect = EFFECT_NONE, .site_pattern = ".*" },
    { "mem", 0, ARITY_REQUIRED, .effect = EFFECT_MODELLED, .is_inherited = true, READER(read_size, mem_per_node_bytes) },
    { "mem-bind", 0, ARITY_REQUIRED, .effect = EFFECT_NONE, MEMORY_BINDING },
    { "mem-per-cpu", 0, ARITY_REQUIRED, .effect = EFFECT_MODELLED, READER(read_size, mem_per_cpu_bytes) },
    { "mem-per-gpu", 0, ARITY_REQUIRED, .effect = EFFECT_MODELLED, READER(read_size, mem_per_gpu_bytes) },
    { "mem-update", 0, ARITY_REQUIRED, .effect = EFFECT_UNMODELLED, .since = SLURM_26_05 },
    { "mincpus", 0, ARITY_REQUIRED, .effect = EFFECT_MODELLED, READER(read_count, min_cpus_per_node) },
    { "network", 0, ARITY_REQUIRED, .effect = EFFECT_NONE },
    { "nice", 0, ARITY_OPTIONAL, .effect = EFFECT_NONE },
    { "no-kill", 'k', ARITY_OPTIONAL, .effect = EFFECT_NONE, "set|off|no" },
    { "no-requeue", 0, ARITY_NONE, .effect = EFFECT_NONE },
    { "nodefile", 'F', ARITY_REQUIRED, .effect = EFFECT_UNMODELLED },
    { "nodelist", 'w', ARITY_REQUIRED, .effect = EFFECT_MODELLED, READER(read_hosts, nodelist) },
    { "nodes", 'N', ARITY_REQUIRED, .effect = EFFECT_MODELLED, READER(read_nodes, min_nodes) },
    { "ntasks", 'n', ARITY_REQUIRED, .effect = EFFECT_MODELLED, READER(read_count, tasks) },
    { "ntasks-per-core", 0, ARITY_REQUIRED, .effect = EFFECT_MODELLED, READER(read_count, tasks_per_core) },
    { "ntasks-per-gpu", 0, ARITY_REQUIRED, .effect = EFFECT_MODELLED, READER(read_count, tasks_per_gpu) },
    { "ntasks-per-node", 0, ARITY_REQUIRED, .effect = EFFECT_MODELLED, READER(read_count, tasks_per_node) },
    { "ntasks-per-socket", 0, ARITY_REQUIRED, .effect = EFFECT_MODELLED, READER(read_count, tasks_per_socket) },
    { "ntasks-per-tres", 0, ARITY_REQUIRED, .effect = EFFECT_UNMODELLED },
    { "oom-kill-step", 0, ARITY_OPTIONAL, .effect = EFFECT_NONE, "[01]", .since = SLURM_24_11 },
    { "open-mode", 0, ARITY_REQUIRED, .effect = EFFECT_NONE, "[at].*" },
    { "output", 'o', ARITY_REQUIRED, .effect = EFFECT_NONE },
    { "overcommit", 'O', ARITY_NONE, .effect = EFFECT_MODELLED, READER(read_flag, overcommit) },
    { "oversubscribe", 's', ARITY_NONE, .effect = EFFECT_MODELLED, READER(read_oversubscribe, oversubscribe) },
    { "parsable", 0, ARITY_NONE, .effect = EFFECT_NONE },
    { "partition", 'p', ARITY_REQUIRED, .effect = EFFECT_MODELLED, READER(read_text, partitions) },
    { "power", 0, ARITY_REQUIRED, .effect = EFFECT_NONE, .removed_in = SLURM_24_05 },
    { "prefer", 0, ARITY_REQUIRED, .effect = EFFECT_UNMODELLED },
    { "priority", 0, ARITY_REQUIRED, .effect = EFFECT_NONE, "[^-].*", .site_pattern = ".*" },
    { "profile", 0, ARITY_REQUIRED, .effect = EFFECT_NONE, ".*(none|all|energy|task|lustre|network).*" },
    { "propagate", 0, ARITY_OPTIONAL, .effect = EFFECT_NONE, RESOURCE_LIMITS },
    { "qos", 'q', ARITY_REQUIRED, .effect = EFFECT_NONE },
    { "quiet", 'Q', ARITY_NONE, .effect = EFFECT_NONE },
    { "reboot", 0, ARITY_NONE, .effect = EFFECT_UNMODELLED },
    { "relay-io", 0, ARITY_REQUIRED, .effect = EFFECT_NONE, "yes|no", .since = SLURM_26_11 },
    { "requeue", 0, ARITY_NONE, .effect = EFFECT_NONE, .removed_in = SLURM_25_11 },
    { "requeue", 0, ARITY_OPTIONAL, .effect = EFFECT_NONE, .since = SLURM_25_11, .removed_in = SLURM_26_05 },
    { "requeue", 0, ARITY_OPTIONAL, .effect = EFFECT_NONE, "(expedite)?", .since = SLURM_26_05, .site_pattern = "expedite" },
    { "reservation", 0, ARITY_REQUIRED, .effect = EFFECT_UNMODELLED },
    { "resources", 0, ARITY_REQUIRED, .effect = EFFECT_UNMODELLED, .since = SLURM_25_11 },
    { "resv-ports", 0, ARITY_OPTIONAL, .effect = EFFECT_NONE, .since = SLURM_24_05, .site_pattern = ".*" },
    { "runtime", 0, ARITY_REQUIRED, .effect = EFFECT_NONE, .since = SLURM_26_11 },
    { "segment", 0, ARITY_REQUIRED, .effect = EFFECT_UNMODELLED, .since = SLURM_24_05 },
    { "signal", 0, ARITY_REQUIRED, .effect = EFFECT_NONE, SIGNAL, .site_pattern = "B?R.*" },
    { "sockets-per-node", 0, ARITY_REQUIRED, .effect = EFFECT_MODELLED, READER(read_count, sockets_per_node) },
    { "spread-job", 0, ARITY_NONE, .effect = EFFECT_UNMODELLED },
    { "spread-segments", 0, ARITY_NONE, .effect = EFFECT_UNMODELLED, .since = SLURM_25_11 },
    { "stepmgr", 0, ARITY_NONE, .effect = EFFECT_NONE, .since = SLURM_24_05 },
    { "switches", 0, ARITY_REQUIRED, .effect = EFFECT_NONE, "0*[1-9]\\d*(@.*)?" },
    { "tasks-per-node", 0, ARITY_REQUIRED, .effect = EFFECT_MODELLED, READER(read_count, tasks_per_node) },
    { "test-only", 0, ARITY_NONE, .effect = EFFECT_NONE },
    { "thread-spec", 0, ARITY_REQUIRED, .effect = EFFECT_UNMODELLED },
    { "threads-per-core", 0, ARITY_REQUIRED, .effect = EFFECT_MODELLED, READER(read_count, threads_per_core) },
    { "time", 't', ARITY_REQUIRED, .effect = EFFECT_MODELLED, DURATION, .is_inherited = true, READER(read_time, timelimit_s) },
    { "time-min", 0, ARITY_REQUIRED, .effect = EFFECT_MODELLED, DURATION, .is_inherited = true, READER(read_time, min_timelimit_s) },
    { "tmp", 0, ARITY_REQUIRED, .effect = EFFECT_UNMODELLED },
    { "tres-bind", 0, ARITY_REQUIRED, .effect = EFFECT_NONE, TRES_BINDING, .since = SLURM_23_11 },
    { "tres-per-task", 0, ARITY_REQUIRED, .effect = EFFECT_MODELLED, .since = SLURM_23_02, READER(read_text, gres_options.tres_per_task) },
    { "uid", 0, ARITY_REQUIRED, .effect = EFFECT_NONE, .site_pattern = ".*" },
    { "usage", 0, ARITY_NONE, .effect = EFFECT_UNMODELLED },
    { "use-min-nodes", 0, ARITY_NONE, .effect = EFFECT_UNMODELLED },
    { "user", 0, ARITY_REQUIRED, .effect = EFFECT_NONE, .since = SLURM_26_11, .site_pattern = ".*" },
    { "verbose", 'v', ARITY_NONE, .effect = EFFECT_NONE },
    { "version", 'V', ARITY_NONE, .effect = EFFECT_UNMODELLED },
    { "wait", 'W', ARITY_NONE, .effect = EFFECT_NONE },
    { "wait-all-nodes", 0, ARITY_REQUIRED, .effect = EFFECT_NONE, "[01]" },
    { "wckey", 0, ARITY_REQUIRED, .effect = EFFECT_NONE },
    { "wrap", 0, ARITY_REQUIRED, .effect = EFFECT_UNMODELLED },
};
/* clang-format on */

const size_t sbatch_option_count = G_N_ELEMENTS(sbatch_option_table);
