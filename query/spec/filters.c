#include "query/spec/filters.h"

#include "base/embed.h"
#include "base/hostlist.h"
#include "base/rules.h"
#include "model/row.h"

#include <inttypes.h>

/* A chain of ORs is quicker to plan than a join, but a scan tests each of them for every row. */
static constexpr unsigned MAX_CHAINED_JOB_IDS = 32;

typedef struct FilterDefinition FilterDefinition;
typedef void FilterAppender(SqlBuilder *sql, const FilterDefinition *filter, const Filters *filters,
                            char **values);

struct FilterDefinition {
    const char *option;
    const char *column;     /* of eff_store.job_detail, and of the rollups that have it */
    FilterAppender *append; /* NULL for FILTER_DEPARTMENT, which depends on the time */
    FilterTitle title;
};

static void append_equality_test(SqlBuilder *sql, const FilterDefinition *filter, const Filters *,
                                 char **values)
{
    if (values[1])
        sql_append(sql, "j.%s = ANY (%s)", filter->column,
                   sql_bind_text_array(sql, (const char *const *)values));
    else
        sql_append(sql, "j.%s = %s", filter->column, sql_bind_text(sql, values[0]));
}

static void append_inequality_test(SqlBuilder *sql, const FilterDefinition *filter,
                                   const Filters *filters, char **values)
{
    sql_append(sql, "(");
    append_equality_test(sql, filter, filters, values);
    sql_append(sql, ") IS NOT TRUE");
}

int filters_parse_state(const char *name)
{
    g_autofree char *upper = g_ascii_strup(name, -1);
    const int code = enum_names_find_code(&job_state_names, span_from_string(upper));

    return code ? code : enum_names_find_code(&state_abbreviations, span_from_string(upper));
}

static void append_states(SqlBuilder *sql, const FilterDefinition *filter, const Filters *,
                          char **values)
{
    sql_append(sql, "j.%s IN (", filter->column);
    for (char **value = values; *value; value++)
        sql_append(sql, "%d%s", filters_parse_state(*value), value[1] ? ", " : ")");
}

bool filters_parse_job_id(const char *text, int64_t *raw_id, int64_t *first_composite_id,
                          int64_t *last_composite_id)
{
    Span rest = span_from_string(text);
    SourceRow first = blank_row, last = blank_row;

    if (!consume_number(&rest, &first.parent_id) || first.parent_id > UINT32_MAX)
        return false;
    if (!rest.length || span_equals_string(rest, "_*") || span_consume_prefix(&rest, "_[")) {
        *raw_id = last.parent_id = first.parent_id;
        first.array_task = 0;
        last.het_offset = MAX_ARRAY_TASK;
        *first_composite_id = row_get_composite_id(&first);
        /* An array's pending tasks are one record, whose raw id is the array's id. */
        *last_composite_id = strchr(text, '[') ? -1 : row_get_composite_id(&last);
        return true;
    }

    int64_t *index = span_consume_prefix(&rest, "_")
                         ? &first.array_task
                         : (span_consume_prefix(&rest, "+") ? &first.het_offset : NULL);
    if (!index || !parse_number(rest, index) || *index > MAX_ARRAY_TASK)
        return false;
    *raw_id = -1;
    *first_composite_id = *last_composite_id = row_get_composite_id(&first);
    return true;
}

static void append_job_id_join(SqlBuilder *sql, char **values)
{
    static const char job_keys_sql[] = {
#embed "filters_job_ids.sql" suffix(, 0)
    };
    g_autoptr(GArray) raw_ids = g_array_new(false, false, sizeof(int64_t));
    g_autoptr(GArray) first_ids = g_array_copy(raw_ids);
    g_autoptr(GArray) last_ids = g_array_copy(raw_ids);

    for (int64_t raw_id, first, last;
         *values && filters_parse_job_id(*values, &raw_id, &first, &last); values++) {
        g_array_append_val(raw_ids, raw_id);
        g_array_append_val(first_ids, first);
        g_array_append_val(last_ids, last);
    }
    sql_append(
        sql,
        "j.job_key IN (WITH ids (raw_id, first_id, last_id) AS (SELECT * FROM unnest(%s, %s, %s)) %s)",
        sql_bind_integer_array(sql, raw_ids), sql_bind_integer_array(sql, first_ids),
        sql_bind_integer_array(sql, last_ids), job_keys_sql);
}

static void append_job_ids(SqlBuilder *sql, const FilterDefinition *, const Filters *,
                           char **values)
{
    if (g_strv_length(values) > MAX_CHAINED_JOB_IDS) {
        append_job_id_join(sql, values);
        return;
    }
    sql_append(sql, "(false");
    for (int64_t raw_id, first, last;
         *values && filters_parse_job_id(*values, &raw_id, &first, &last); values++)
        sql_append(sql,
                   " OR j.job_id_raw = %" PRId64 " OR j.composite_id BETWEEN %" PRId64
                   " AND %" PRId64,
                   raw_id, first, last);
    sql_append(sql, ")");
}

static void append_nodes(SqlBuilder *sql, const FilterDefinition *filter, const Filters *filters,
                         char **)
{
    /* A subquery without FROM would rule out a parallel plan. */
    sql_append(sql, "j.%s IN (SELECT * FROM unnest(%s))", filter->column,
               sql_bind_text_array(sql, (const char *const *)filters->nodelists));
}

const char *filters_format_rules(SqlBuilder *sql, uint32_t bits)
{
    GString *array = g_string_new("'{");

    for (int rule = 0; bits; rule++, bits >>= 1)
        if (bits & 1)
            g_string_append_printf(array, "%d%s", rule, bits > 1 ? "," : "");
    return sql_adopt_string(sql, g_string_free(g_string_append(array, "}'::smallint[]"), false));
}

static void append_findings(SqlBuilder *sql, const FilterDefinition *, const Filters *,
                            char **values)
{
    const uint32_t bits = rule_get_mask(values), flood_bit = 1U << RULE_short_job_flood;

    sql_append(sql, "j.finding_rules && %s", filters_format_rules(sql, bits & ~flood_bit));
    if (bits & flood_bit)
        sql_append(
            sql,
            " OR j.short_jobs_amount = 1 AND EXISTS (SELECT FROM eff_store.find_flood(j.cluster, j.username, j.run_until))");
}

#define FILTER_ROW(id, option, short_name, help, column, append, ...)                              \
    { option, column, append, { __VA_ARGS__ } },
static const FilterDefinition filter_table[FILTER_COUNT] = { LIST_FILTERS(FILTER_ROW) };

/* clang-format off */
#define FILTER_PARAMETER(id, option, short_name, help, ...) LIST_PARAMETER(Filters, lists[FILTER_##id], option, short_name, "LIST", help),
const Parameter filter_parameters[] = {
    LIST_FILTERS(FILTER_PARAMETER)
    NUMBER_PARAMETER(Filters, min_hours, "min-hours", 0, "HOURS", "Jobs that were allocated at least this many CPU hours"),
    FLAG_PARAMETER(Filters, with_gpus, "gpu", 0, "Jobs with GPUs"),
    FLAG_PARAMETER(Filters, without_gpus, "no-gpu", 0, "Jobs without GPUs"),
    {},
};
/* clang-format on */

FilterTitle filter_get_title(FilterId id)
{
    return filter_table[id].title;
}

static bool check_value(FilterId id, const char *value, GError **error)
{
    int64_t unused;

    if (id == FILTER_STATE && !filters_parse_state(value)) {
        g_autoptr(GString) names = g_string_new(NULL);

        for (int code = 1; code < job_state_names.count; code++)
            g_string_append_printf(names, " %s", job_state_names.names[code]);
        return fail_usage(error, "--state: unknown state \"%s\"; valid states:%s", value,
                          names->str);
    }
    if (id == FILTER_FINDING && !rule_find_by_code(value))
        return fail_usage(
            error, "--finding: unknown code \"%s\"; `sreport-eff findings --help` lists them",
            value);
    if (id == FILTER_JOBS && !filters_parse_job_id(value, &unused, &unused, &unused))
        return fail_usage(error, "\"%s\" is not a job id such as 123, 123_7 or 123+1", value);
    if (id == FILTER_NODES && !is_known(hostlist_count_hosts(span_from_string(value))))
        return fail_usage(error, "--nodelist: \"%s\" is not a host list of at most %d nodes", value,
                          HOSTLIST_MAX_HOSTS);
    return true;
}

bool filters_check(Filters *filters, GError **error)
{
    for (FilterId id = 0; id < FILTER_COUNT; id++) {
        if (!filters->lists[id])
            continue;

        g_autofree char *joined = g_strjoinv(",", filters->lists[id]);
        if (id == FILTER_CLUSTER)
            text_convert_to_lowercase(joined);
        g_strfreev(filters->lists[id]);
        filters->lists[id] = text_split_list(joined);
        /* An empty value, as from an unset shell variable, must not select all jobs. */
        if (!*filters->lists[id])
            return fail_usage(error, "--%s needs a value", filter_table[id].option);
        for (char **value = filters->lists[id]; *value; value++)
            if (!check_value(id, *value, error))
                return false;
    }
    return !filters->with_gpus || !filters->without_gpus ||
           fail_usage(error, "--gpu and --no-gpu are mutually exclusive");
}

typedef struct {
    GHashTable *requested_nodes;
    GPtrArray *matching;
    bool has_match;
} NodeSearch;

static void match_node(const char *name, void *context)
{
    NodeSearch *search = context;

    search->has_match |= g_hash_table_contains(search->requested_nodes, name);
}

static void match_nodelist(const char *const *values, void *context)
{
    NodeSearch *search = context;

    search->has_match = false;
    hostlist_visit_hosts(span_from_string(values[0]), match_node, search);
    if (search->has_match)
        g_ptr_array_add(search->matching, g_strdup(values[0]));
}

bool filters_prepare(Filters *filters, const Session *session, Period period, GError **error)
{
    if (!filters->lists[FILTER_NODES])
        return true;

    g_autoptr(GHashTable) requested_nodes =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(SqlBuilder) sql = sql_new();
    NodeSearch search = { requested_nodes, g_ptr_array_new(), false };
    Filters other_filters = *filters;

    for (char **list = filters->lists[FILTER_NODES]; *list; list++)
        hostlist_add_to_set(span_from_string(*list), requested_nodes);
    other_filters.lists[FILTER_NODES] = NULL;
    sql_append(sql, "SELECT DISTINCT nodelist FROM eff_store.job_detail j");
    filters_append_where(sql, &other_filters, session, period);

    const bool is_complete = db_stream_rows(session->conn, sql, match_nodelist, &search, error);
    g_ptr_array_add(search.matching, NULL);
    g_strfreev(filters->nodelists);
    filters->nodelists = (GStrv)g_ptr_array_free(search.matching, false);
    return is_complete;
}

bool filters_list_hidden_accounts(const Filters *filters, const Session *session, Period period,
                                  char **accounts, GError **error)
{
    static const char query[] = {
#embed "filters_hidden_accounts.sql" suffix(, 0)
    };
    char *const *departments = filters->lists[FILTER_DEPARTMENT];

    *accounts = NULL;
    if (!departments || !session->access_scope.user)
        return true;

    g_autoptr(SqlBuilder) sql = sql_new();
    sql_append(sql, "%s", query);
    sql_bind_text_array(sql, (const char *const *)departments);
    sql_bind_integer(sql, period.since);
    sql_bind_integer(sql, period.until);
    sql_bind_text_array(sql, (const char *const *)session->access_scope.accounts);

    g_autoptr(PGresult) hidden = db_run_query(session->conn, sql, error);
    *accounts = hidden ? g_strdup(db_get_text(hidden, 0, 0)) : NULL;
    return hidden != NULL;
}

bool filters_add_rollup_columns(const Filters *filters, GPtrArray *columns)
{
    const char *const *arches = (const char *const *)filters->lists[FILTER_ARCH];

    for (int id = 0; id < FILTER_COUNT; id++)
        if (filters->lists[id])
            g_ptr_array_add(columns, (void *)filter_table[id].column);
    return !(filters->min_hours > 0 || filters->condition ||
             (arches && g_strv_contains(arches, "mixed")));
}

bool filters_have_retained_rollup(const Filters *filters)
{
    g_autoptr(GPtrArray) columns = g_ptr_array_new();

    return filters_add_rollup_columns(filters, columns) &&
           rollup_find_smallest(&job_measures, columns, GRAIN_DAY, ROLLUP_RETAINED);
}

void filters_append_department_test(SqlBuilder *sql, const Filters *filters, const char *time_test)
{
    const char *const *departments = (const char *const *)filters->lists[FILTER_DEPARTMENT];

    if (departments)
        sql_append(sql,
                   " AND EXISTS (SELECT FROM eff_store.list_subtree(%s) subtree"
                   " WHERE (subtree.cluster, subtree.account) = (j.cluster, j.account) AND %s)",
                   sql_bind_text_array(sql, departments), time_test);
}

/* Appends each filter but --department. `j` is a rollup row if `is_rollup`, else a job. */
static void append_conditions(SqlBuilder *sql, const Filters *filters, bool is_rollup)
{
    for (int id = 0; id < FILTER_COUNT; id++) {
        if (!filters->lists[id] || id == FILTER_DEPARTMENT)
            continue;
        sql_append(sql, " AND (");
        filter_table[id].append(sql, &filter_table[id], filters, filters->lists[id]);
        sql_append(sql, id == FILTER_ARCH && !is_rollup ? " OR j.arch_parts IS NOT NULL)" : ")");
    }
    if (filters->with_gpus || filters->without_gpus)
        sql_append(sql, " AND %sj.gpu_job", filters->without_gpus ? "NOT " : "");
    if (filters->min_hours > 0)
        sql_append(
            sql,
            " AND j.used_amount + j.smt_amount + j.wasted_amount + j.unmeasured_amount >= %.17g::float8 * 3600000",
            MIN(filters->min_hours, 1e300) /* the product must not overflow */);
    if (filters->condition)
        sql_append(sql, " AND (%s)", filters->condition);
}

void filters_append_rollup_conditions(SqlBuilder *sql, const Filters *filters)
{
    append_conditions(sql, filters, true);
    filters_append_department_test(sql, filters, "subtree.days @> j.day");
}

void filters_append_where(SqlBuilder *sql, const Filters *filters, const Session *session,
                          Period period)
{
    sql_append(sql, " WHERE true");
    /* The indexes are on end_time, which equals run_until unless it is NULL or the job is a
     * runaway. The cast stops the planner from applying the period's selectivity twice. */
    if (!period_is_all(period))
        sql_append(sql,
                   " AND (j.end_time BETWEEN to_timestamp(%1$" PRId64
                   ") AND to_timestamp(%3$" PRId64 ") OR j.end_time IS NULL OR j.is_runaway)"
                   " AND (j.run_until >= %1$" PRId64 " AND j.run_from < %2$" PRId64
                   ")::integer <> 0",
                   period.since, period.until, period.until + session->longest_run_s);
    append_conditions(sql, filters, false);

    /* Three intervals that overlap in pairs have a common part. */
    g_autofree char *overlap_test = g_strdup_printf(
        "subtree.during && int8range(%" PRId64 ", %" PRId64 ")"
        " AND subtree.during && int8range(j.run_from, greatest(j.run_from, j.run_until), '[]')",
        period.since, MAX(period.since, period.until));
    filters_append_department_test(sql, filters, overlap_test);
}
