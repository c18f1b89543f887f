#include "query/advice/siblings.h"

#include "base/containers.h"
#include "base/embed.h"
#include "query/advice/job_name.h"
#include "query/advice/prediction.h"
#include "query/advice/run_reader.h"

#include <inttypes.h>

static const char siblings_sql[] = {
#embed "siblings.sql" suffix(, 0)
};
static const char gpu_siblings_sql[] = {
#embed "gpu_siblings.sql" suffix(, 0)
};
static_assert(STATE_COMPLETED == 4 && STATE_TIMEOUT == 7 && STATE_OUT_OF_MEMORY == 12 &&
              STEP_MPI_DAEMON == 5 && COVERAGE_FULL == 3);

static constexpr int INTEGER_PARAMETER_COUNT = 11;
/* Each proposal in the scan's filter adds to its planning time. */
static constexpr unsigned MAX_FILTERED_PROPOSALS = 100;

/* The result columns of siblings.sql and gpu_siblings.sql. */
enum {
    RESULT_INDEX,
    RESULT_JOB_NAME,
    RESULT_IS_SAME_JOB, /* it has the same array or workflow rule, whatever its name */
    RESULT_EXCEEDS_RESOURCES,
    RESULT_EXCEEDS_TIME,
    RESULT_IS_UNMEASURED,
};

/* Returns the value after `prefix` in `options`, or an empty span if there is no such option. */
static Span find_option(const char *options, const char *prefix)
{
    for (Span rest = span_from_string(options); rest.length;) {
        Span word = span_consume_field(&rest, ' ');

        if (span_consume_prefix(&word, prefix))
            return word;
    }
    return span_from_string("");
}

/* The three parsers return 0 if `options` has no option that starts with `prefix`. */
static int64_t parse_count(const char *options, const char *prefix)
{
    int64_t count;

    return parse_number(find_option(options, prefix), &count) ? count : 0;
}

static int64_t parse_mib(const char *options, const char *prefix)
{
    int64_t bytes;

    return parse_scaled_number(find_option(options, prefix), 1024, MIB, &bytes) ? bytes / MIB : 0;
}

static int64_t parse_seconds(const char *options, const char *prefix)
{
    int64_t duration_ms;

    return parse_duration_ms(find_option(options, prefix), &duration_ms) ? duration_ms / 1000 : 0;
}

/* Returns the name pattern of `job_name`, which may be NULL. The caller frees it. */
static char *make_name_pattern(const char *job_name)
{
    GString *name_pattern = g_string_new(NULL);

    job_name_append_pattern(name_pattern, job_name ? job_name : "");
    return g_string_free(name_pattern, false);
}

/* Returns a LIKE pattern for the constant prefix of `job_name`; merge_result() compares the whole
 * name patterns. LIKE is faster than starts_with(), which copies the name. The caller frees it. */
static char *make_like_pattern(const char *job_name)
{
    g_autofree char *name_pattern = make_name_pattern(job_name);
    GString *pattern = g_string_new(NULL);

    for (const char *next = name_pattern; *next && *next != '#'; next++)
        g_string_append_printf(pattern, strchr("\\%_", *next) ? "\\%c" : "%c", *next);
    return g_string_free(g_string_append_c(pattern, '%'), false);
}

/* A shortcut that changes no result: a run that stays below these cannot rule out a proposal. */
typedef struct {
    int64_t elapsed_s;  /* 0, so that no run does, if it sets more than --mem and --time */
    int64_t peak_bytes; /* for the column conclusive_peak_bytes; 0 if it does not set --mem */
} SafeUsage;

static SafeUsage compute_safe_usage(const char *options)
{
    static const char *const other_options[] = {
        "--nodes=",       "--ntasks=",      "--cpus-per-task=", "--cpus-per-gpu=",
        "--mem-per-cpu=", "--mem-per-gpu=", "--constraint=",
    };
    const int64_t limit_s = parse_seconds(options, "--time="), mib = parse_mib(options, "--mem=");

    for (size_t i = 0; i < G_N_ELEMENTS(other_options); i++)
        if (find_option(options, other_options[i]).length)
            return (SafeUsage){};
    return (SafeUsage){ limit_s ? (int64_t)(AT_LIMIT_FRACTION * (double)limit_s) : INT64_MAX,
                        mib ? MAX((int64_t)(AT_LIMIT_FRACTION * (double)mib) * MIB, 1) : 0 };
}

/* Adds the parameters $1 to $13 of siblings.sql to `sql`, which must have none yet. */
static void bind_options(SqlBuilder *sql, const GArray *proposals)
{
    g_autoptr(GPtrArray) columns = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    g_autoptr(GPtrArray) like_patterns = g_ptr_array_new_null_terminated(0, g_free, true);
    g_autoptr(GPtrArray) features = g_ptr_array_new_null_terminated(0, g_free, true);

    for (int column = 0; column < INTEGER_PARAMETER_COUNT; column++)
        g_ptr_array_add(columns, g_array_new(false, false, sizeof(int64_t)));
    for (unsigned i = 0; i < proposals->len; i++) {
        const ProposedOptions *proposal = &g_array_index(proposals, ProposedOptions, i);
        const char *options = proposal->options;
        const Span feature = find_option(options, "--constraint=");
        const int64_t nodes = parse_count(options, "--nodes=");
        const SafeUsage safe = compute_safe_usage(options);
        const int64_t values[INTEGER_PARAMETER_COUNT] = {
            proposal->job_key,
            nodes,
            MAX(parse_count(options, "--ntasks="),
                nodes * parse_count(options, "--ntasks-per-node=")),
            parse_count(options, "--cpus-per-task="),
            parse_count(options, "--cpus-per-gpu="),
            parse_mib(options, "--mem="),
            parse_mib(options, "--mem-per-cpu="),
            parse_mib(options, "--mem-per-gpu="),
            parse_seconds(options, "--time="),
            safe.elapsed_s,
            safe.peak_bytes,
        };

        for (int column = 0; column < INTEGER_PARAMETER_COUNT; column++)
            g_array_append_val(columns->pdata[column], values[column]);
        g_ptr_array_add(like_patterns, make_like_pattern(proposal->job_name));
        g_ptr_array_add(features, g_strndup(feature.data, feature.length));
    }
    for (int column = 0; column < INTEGER_PARAMETER_COUNT; column++)
        sql_bind_integer_array(sql, columns->pdata[column]);
    sql_bind_text_array(sql, (const char *const *)like_patterns->pdata);
    sql_bind_text_array(sql, (const char *const *)features->pdata);
}

static bool proposal_changes_gpus(const ProposedOptions *proposal)
{
    return find_option(proposal->options, "--gpus-per-node=").length > 0;
}

/* Returns a row of the relation `options` of gpu_siblings.sql, as an array literal whose elements
 * need no quoting. The caller frees it. */
static char *format_gpu_options(const ProposedOptions *proposal, unsigned index)
{
    Span count = find_option(proposal->options, "--gpus-per-node=");
    const Span type = span_contains(count, ":") ? span_consume_field(&count, ':') : SPAN("");
    const GpuSpec spec = gpu_spec_parse_type(type);
    char speed[G_ASCII_DTOSTR_BUF_SIZE];

    return g_strdup_printf(
        "{%u,%" PRId64 ",%.*s,\"%.*s\",%" PRId64 ",%s,%" PRId64 ",%" PRId64 "}", index + 1,
        proposal->job_key, SPAN_ARGS(count), SPAN_ARGS(type),
        (int64_t)(GPU_USABLE_MEM_FRACTION * (double)replace_unknown(spec.mem_bytes, 0)),
        g_ascii_dtostr(speed, sizeof speed, gpu_spec_get_min_speed(&spec)),
        parse_count(proposal->options, "--cpus-per-task="),
        parse_seconds(proposal->options, "--time="));
}

static bool have_one_user(const GArray *proposals)
{
    FOR_EACH_ELEMENT (const ProposedOptions, proposal, proposals)
        if (g_strcmp0(proposal->username, g_array_index(proposals, ProposedOptions, 0).username))
            return false;
    return true;
}

/* Returns a row for each of `proposals` with the array_id and workflow_rule of its run. */
static PGresult *fetch_job_identities(PGconn *conn, const GArray *proposals, GError **error)
{
    g_autoptr(SqlBuilder) sql = sql_new();
    g_autoptr(GArray) job_keys = ARRAY_NEW(int64_t);

    FOR_EACH_ELEMENT (const ProposedOptions, proposal, proposals)
        g_array_append_val(job_keys, proposal->job_key);
    sql_append(sql,
               "SELECT array_id, workflow_rule FROM unnest(%s) WITH ORDINALITY k (job_key, index)"
               " LEFT JOIN eff_store.job USING (job_key) ORDER BY index",
               sql_bind_integer_array(sql, job_keys));
    return db_run_query(conn, sql, error);
}

/* Appends a condition that holds for each run `j` that the join in siblings.sql can match. A scan
 * tests it faster than the join, which unpacks a proposal for each test.
 * `identities` is from fetch_job_identities(). */
static void append_scan_filter(SqlBuilder *sql, const GArray *proposals, const PGresult *identities)
{
    for (int i = 0; i < (int)proposals->len; i++) {
        const ProposedOptions *proposal = &g_array_index(proposals, ProposedOptions, i);
        const SafeUsage safe = compute_safe_usage(proposal->options);
        const char *array_id = db_get_text(identities, i, 0), *rule = db_get_text(identities, i, 1);
        g_autofree char *like_pattern = make_like_pattern(proposal->job_name);

        sql_append(sql, "%s(j.elapsed_s < %" PRId64, i ? " OR " : "", safe.elapsed_s);
        if (safe.peak_bytes)
            sql_append(sql, " AND j.conclusive_peak_bytes < %" PRId64, safe.peak_bytes);
        if (rule)
            sql_append(sql, ") IS NOT TRUE AND j.workflow_rule = %s", sql_bind_text(sql, rule));
        else
            sql_append(sql,
                       ") IS NOT TRUE AND (coalesce(j.job_name, '') LIKE %s OR j.array_id = %s)",
                       sql_bind_text(sql, like_pattern), array_id ? array_id : "NULL");
    }
}

/* Appends the CTE `run`, with append_scan_filter() unless `identities` is NULL. */
static void append_runs(SqlBuilder *sql, const GArray *proposals, const PGresult *identities)
{
    g_autoptr(GHashTable) usernames = g_hash_table_new(g_str_hash, g_str_equal);
    bool has_unknown_user = false;

    FOR_EACH_ELEMENT (const ProposedOptions, proposal, proposals) {
        has_unknown_user |= !proposal->username;
        if (proposal->username)
            g_hash_table_add(usernames, (void *)proposal->username);
    }

    g_autofree const char **list = (const char **)g_hash_table_get_keys_as_array(usernames, NULL);
    /* conclusive_peak_bytes is NULL unless the peak alone decides whether --mem suffices. */
    sql_append(
        sql,
        "run AS (SELECT * FROM (SELECT * FROM (SELECT *, CASE WHEN nodes = 1 AND state <> %d"
        " AND (mem_doubt IS NULL OR elapsed_s < %d AND mem_doubt <> %d) THEN mem_peak_bytes END"
        " AS conclusive_peak_bytes FROM eff_store.job) j WHERE (j.username = ANY (%s)%s)",
        STATE_OUT_OF_MEMORY, MIN_RUN_S, MEM_DOUBT_OUT_OF_MEMORY, sql_bind_text_array(sql, list),
        has_unknown_user ? " OR j.username IS NULL" : "");
    if (identities) {
        sql_append(sql, " AND (");
        append_scan_filter(sql, proposals, identities);
        /* The scan would otherwise unpack each row up to the last column of the usage filter. */
        sql_append(sql, ") OFFSET '0'");
    }
    sql_append(sql, ") j WHERE ");
    run_reader_append_usage_filter(sql, "j.mem_doubt", "j.state");
    sql_append(sql, "), ");
}

static void merge_result(const char *const *values, void *context)
{
    GArray *proposals = context;
    ProposedOptions *proposal = &g_array_index(proposals, ProposedOptions,
                                               g_ascii_strtoll(values[RESULT_INDEX], NULL, 10) - 1);
    g_autofree char *proposal_pattern = make_name_pattern(proposal->job_name);
    g_autofree char *name_pattern = make_name_pattern(values[RESULT_JOB_NAME]);

    if (!g_str_equal(name_pattern, proposal_pattern) &&
        g_strcmp0(values[RESULT_IS_SAME_JOB], "t") != 0)
        return;
    proposal->exceeds_resources |= g_strcmp0(values[RESULT_EXCEEDS_RESOURCES], "t") == 0;
    proposal->exceeds_time |= g_strcmp0(values[RESULT_EXCEEDS_TIME], "t") == 0;
    proposal->has_unmeasured_run |= g_strcmp0(values[RESULT_IS_UNMEASURED], "t") == 0;
}

/* Appends the start of the WITH query, up to `run`. The query's own parameters must be bound. */
static void append_prefix(SqlBuilder *sql, const GArray *proposals, const PGresult *identities)
{
    sql_append(sql,
               "WITH constants AS NOT MATERIALIZED (SELECT %.0f::float8 / 100 AS max_serial_cpus,"
               " %.0f::float8 / 100 AS max_fraction, %d AS out_of_memory_doubt, %d AS min_run_s), ",
               100 * MAX_SERIAL_CPUS, 100 * AT_LIMIT_FRACTION, MEM_DOUBT_OUT_OF_MEMORY, MIN_RUN_S);
    append_runs(sql, proposals, identities);
}

static bool check_gpu_options(PGconn *conn, GArray *proposals, GError **error)
{
    g_autoptr(GPtrArray) rows = g_ptr_array_new_null_terminated(0, g_free, true);
    g_autoptr(GPtrArray) like_patterns = g_ptr_array_new_null_terminated(0, g_free, true);
    g_autoptr(GArray) gpu_proposals = ARRAY_NEW(ProposedOptions);

    for (unsigned i = 0; i < proposals->len; i++) {
        const ProposedOptions *proposal = &g_array_index(proposals, ProposedOptions, i);

        if (!proposal_changes_gpus(proposal))
            continue;
        g_array_append_vals(gpu_proposals, proposal, 1);
        g_ptr_array_add(rows, format_gpu_options(proposal, i));
        g_ptr_array_add(like_patterns, make_like_pattern(proposal->job_name));
    }
    if (!rows->len)
        return true;

    g_autoptr(SqlBuilder) sql = sql_new();
    sql_bind_text_array(sql, (const char *const *)rows->pdata);
    sql_bind_text_array(sql, (const char *const *)like_patterns->pdata);
    append_prefix(sql, gpu_proposals, NULL);
    sql_append(sql, "\n%s", gpu_siblings_sql);
    return db_stream_rows(conn, sql, merge_result, proposals, error);
}

bool siblings_check_options(const Session *session, GArray *proposals, GError **error)
{
    if (!proposals->len)
        return true;

    g_autoptr(SqlBuilder) sql = sql_new();
    g_autoptr(PGresult) identities = NULL;

    /* With several users, the join's hash table finds a run's proposals faster than the filter. */
    if (proposals->len <= MAX_FILTERED_PROPOSALS && have_one_user(proposals) &&
        !(identities = fetch_job_identities(session->conn, proposals, error)))
        return false;
    bind_options(sql, proposals);
    append_prefix(sql, proposals, identities);
    sql_append(sql, "\n%s", siblings_sql);
    /* The planner underestimates the runs of each proposal, and would sort them all. */
    return db_run_text(session->conn, error, "SET LOCAL enable_mergejoin = off", NULL) &&
           db_stream_rows(session->conn, sql, merge_result, proposals, error) &&
           check_gpu_options(session->conn, proposals, error) &&
           db_run_text(session->conn, error, "RESET enable_mergejoin", NULL);
}
