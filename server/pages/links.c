#include "server/pages/links.h"

#include "query/spec/dimensions.h"

const SubjectKind subject_kinds[] = {
    { "partition", "partition", "/partitions" },
    { "arch", "arch", "/architectures" },
    { "department", "department", "/departments" },
    { "account", "account", "/accounts" },
    { "username", "user", "/users" },
    {},
};

/* The columns that have a filter but no page of their own, and the page that they filter. */
static const SubjectKind filtered_columns[] = {
    { "cluster", "cluster", "/site" },
    { "code", "finding", "/findings" },
    { "qos", "qos", "/jobs" },
    { "state", "state", "/jobs" },
    { "job_name", "name", "/jobs" },
    { "gpu_type", "gpu-type", "/jobs" },
    {},
};

/* The time dimensions, each followed by the next finer one. */
static const char *const time_columns[][2] = {
    { "year", "month" }, { "month", "day" }, { "week", "day" }, { "day", NULL }
};

static const SubjectKind *find_kind(const SubjectKind *kinds, const char *column)
{
    while (kinds->column && !g_str_equal(kinds->column, column))
        kinds++;
    return kinds->column ? kinds : NULL;
}

/* Returns NULL if `row` is no row, or has no such column. */
static const char *get_optional_text(ResultRow row, const char *column)
{
    return row.table && result_table_find_column(row.table, column) >= 0
               ? result_row_get_text(row, column)
               : NULL;
}

/* Whether a filter can select `value`: its argument is a comma list of trimmed items. */
static bool is_single_item(const char *value)
{
    g_auto(GStrv) items = text_split_list(value);

    return *items && g_str_equal(*items, value);
}

static bool select_day(Url *url, const char *date, GTimeZone *zone)
{
    int64_t since;

    if (!time_parse_option("day", date, zone, 0, &since, NULL))
        return false;
    url_set_period(url, (Period){ since, day_get_start_time(zone, day_from_time(zone, since) + 1) },
                   zone);
    return true;
}

/* Narrows `url` to the jobs with `value` in `column`. Returns false if no option can. */
static bool select_value(Url *url, const char *column, const char *value, GTimeZone *zone)
{
    const SubjectKind *kind =
        find_kind(subject_kinds, column) ?: find_kind(filtered_columns, column);
    const Dimension *dimension = dimension_find(column);

    if (g_str_equal(column, "state") && !filters_parse_state(value))
        return false;
    if (kind && is_single_item(value)) {
        url_set(url, kind->option, value);
    } else if (g_str_equal(column, "gpu_job")) {
        url_set(url, *value == 't' ? "gpu" : "no-gpu", "true");
    } else if (g_str_equal(column, "day")) {
        return select_day(url, value, zone);
    } else if (dimension && dimension->grain != GRAIN_ANY) {
        url_remove_all(url, period_parameters);
        url_append(url, column, value);
    } else {
        return false;
    }
    return true;
}

/* Returns the page's selection, narrowed by the keys that precede the column of `link`. */
static Url *create_row_selection(const PageContext *context, const DocumentLink *link)
{
    const ResultTable *table = link->row.table;
    Url *selection = url_copy(context->selection);

    for (int i = 0; table && i < result_table_find_column(table, link->column); i++) {
        const OutputColumn *column = result_table_get_column(table, i);
        const char *value = result_table_get_row(table, link->row.index)[i];

        if (column->is_key && value)
            select_value(selection, column->name, value, context->session->zone);
    }
    return selection;
}

bool links_needs_own_user_filter(const AccessScope *scope, const char *option, const char *name)
{
    return scope->user && comma_list_contains("account,department", span_from_string(option)) &&
           !g_strv_contains((const char *const *)scope->accounts, name);
}

Url *links_create_subject_url(const PageContext *context, const SubjectKind *kind, const char *name,
                              const Url *selection)
{
    const AccessScope *scope = &context->session->access_scope;
    Url *url = url_new(kind->path, name, selection);

    url_set(url, kind->option, NULL);
    url_set(url, "jobs", NULL);
    if (links_needs_own_user_filter(scope, kind->option, name))
        url_set(url, "user", scope->user);
    return url;
}

/* Returns the page of a job or an array; NULL if `link` names neither. */
static Url *create_job_url(const PageContext *context, const DocumentLink *link)
{
    const char *job_id = link->value;

    /* The name of a recurring job is a pattern, and that of one job stands for the job. */
    if (g_str_equal(link->column, "job_name"))
        job_id = get_optional_text(link->row, "last_job_id") ?: get_optional_text(link->row, "job");
    else if (!comma_list_contains("job_id,last_job_id,job,array_id",
                                  span_from_string(link->column)))
        job_id = NULL;
    if (!job_id)
        return NULL;

    const char *tasks = strstr(job_id, "_*") ?: strstr(job_id, "_[");
    g_autofree char *id = tasks ? g_strndup(job_id, (size_t)(tasks - job_id)) : g_strdup(job_id);
    Url *url =
        url_new(tasks || g_str_equal(link->column, "array_id") ? "/arrays" : "/jobs", id, NULL);
    if (context->session->prunings->len > 1)
        url_set(url, "cluster",
                get_optional_text(link->row, "cluster") ?: url_get(context->selection, "cluster"));
    return url;
}

/* A time leads to the same page for that time, and a day to its jobs. */
static Url *create_time_url(const PageContext *context, const char *finer_dimension,
                            const Url *selection)
{
    const char *by = url_get(context->url, "by");

    if (!finer_dimension)
        return url_new("/jobs", NULL, selection);

    Url *url = url_new(context->definition->path, context->subject, selection);
    if (context->subject)
        url_set(url, context->definition->subject_option, NULL);
    if (by) {
        url_set(url, "by", finer_dimension);
        url_set(url, "measure", url_get(context->url, "measure"));
        url_set(url, "steps", url_get(context->url, "steps"));
    }
    return url;
}

/* No filter selects the values of some dimensions, so they lead to the jobs grouped by them. */
static Url *create_grouped_jobs_url(const PageContext *context, const DocumentLink *link,
                                    const Url *selection)
{
    const Dimension *dimension = dimension_find(link->column);

    if (!dimension || !url_get(context->url, "by") || get_optional_text(link->row, "job"))
        return NULL;

    g_autofree char *by = g_strconcat(dimension->name, ",job", NULL);
    Url *url = url_new("/explore", NULL, selection);
    url_set(url, "by", by);
    url_set(url, "measure", url_get(context->url, "measure"));
    url_set(url, "steps", url_get(context->url, "steps"));
    return url;
}

static Url *create_url(const PageContext *context, const DocumentLink *link)
{
    g_autoptr(Url) selection = create_row_selection(context, link);
    const SubjectKind *subject = find_kind(subject_kinds, link->column);
    const SubjectKind *filtered = find_kind(filtered_columns, link->column);
    Url *job_url = create_job_url(context, link);

    if (job_url)
        return job_url;
    /* The state of a step is not that of its job. */
    if (get_optional_text(link->row, "step_id"))
        return NULL;
    if (!select_value(selection, link->column, link->value, context->session->zone))
        return create_grouped_jobs_url(context, link, selection);
    if (subject)
        return links_create_subject_url(context, subject, link->value, selection);
    for (size_t i = 0; i < G_N_ELEMENTS(time_columns); i++)
        if (g_str_equal(link->column, time_columns[i][0]))
            return create_time_url(context, time_columns[i][1], selection);
    return url_new(filtered ? filtered->path : "/jobs", NULL, selection);
}

char *links_build_url(const DocumentLink *link, void *context)
{
    const int index =
        link->row.table ? result_table_find_column(link->row.table, link->column) : -1;
    const OutputColumn *column = index < 0 ? NULL : result_table_get_column(link->row.table, index);

    /* Most cells are numbers. */
    if (column && !column->is_key && column->unit != UNIT_TEXT && column->unit != UNIT_ID)
        return NULL;

    g_autoptr(Url) url = create_url(context, link);
    return url ? url_format(url) : NULL;
}
