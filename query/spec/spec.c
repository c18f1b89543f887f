#include "query/spec/spec.h"

/* clang-format off */
const Parameter projection_parameters[] = {
    TEXT_PARAMETER(QuerySpec, by, "by", 0, "LIST", "Sum by these dimensions"),
    FLAG_PARAMETER(QuerySpec, steps, "steps", 0, "Steps instead of jobs"),
    TEXT_PARAMETER(QuerySpec, columns, "format", 'o', "LIST", "These columns; +COLUMN adds, all shows all, help explains"),
    TEXT_PARAMETER(QuerySpec, sort, "sort", 0, "LIST", "Order by these columns; -COLUMN puts the largest first"),
    COUNT_PARAMETER(QuerySpec, top, "top", 0, "N", "Only the first N rows"),
    {},
};
/* clang-format on */

static const ParameterGroup spec_groups[] = {
    { NULL, filter_parameters, offsetof(QuerySpec, filters) },
    { NULL, period_parameters, offsetof(QuerySpec, period_options) },
    { NULL, projection_parameters, 0 },
    {},
};

void query_spec_clear(QuerySpec *spec)
{
    parameters_clear(spec_groups, spec);
    g_clear_pointer(&spec->filters.nodelists, g_strfreev);
    g_clear_pointer(&spec->scope_warning, g_free);
}

bool query_spec_set(QuerySpec *spec, const char *name, const char *value, GError **error)
{
    return parameters_set(spec_groups, spec, name, value, error);
}

/* Returns whether `allowed` contains each of `values`; false if `values` is NULL. */
static bool is_subset(char *const *values, char *const *allowed)
{
    for (char *const *value = values; value && *value; value++)
        if (!g_strv_contains((const char *const *)allowed, *value))
            return false;
    return values != NULL;
}

/* Adds `scope` to `spec` as a filter. Row security alone would omit jobs without a warning; a
 * filter appears in report titles, and selects the rollups that the role may read. */
static bool apply_access_scope(QuerySpec *spec, const AccessScope *scope, GError **error)
{
    GStrv *lists = spec->filters.lists;
    char *own_user[] = { scope->user, NULL };
    g_autofree char *visible = access_scope_describe(scope);

    if (is_subset(lists[FILTER_USER], own_user) ||
        is_subset(lists[FILTER_ACCOUNT], scope->accounts))
        return true;
    if (lists[FILTER_ACCOUNT] || (lists[FILTER_USER] && !*scope->accounts) ||
        (lists[FILTER_DEPARTMENT] && !is_subset(lists[FILTER_DEPARTMENT], scope->accounts)))
        return fail_with(error, ERROR_PERMISSION_DENIED,
                         "you may see only %s; select your own with --user %s", visible,
                         scope->user);
    if (lists[FILTER_JOBS]) {
        if (lists[FILTER_JOBS][1])
            spec->scope_warning = g_strdup_printf("You see only %s.", visible);
    } else if (*scope->accounts) {
        lists[FILTER_ACCOUNT] = g_strdupv(scope->accounts);
        spec->scope_warning = g_strdup_printf(
            "Only jobs of the accounts that you coordinate; for all your own, add --user %s.",
            scope->user);
    } else {
        lists[FILTER_USER] = g_strdupv(own_user);
        spec->scope_warning =
            g_strdup_printf("Only your own jobs, as with --user %s.", scope->user);
    }
    return true;
}

/* A coordinator's access follows the current tree, and --department the tree of the time. */
static bool warn_hidden_accounts(QuerySpec *spec, GError **error)
{
    g_autofree char *accounts = NULL;

    if (!filters_list_hidden_accounts(&spec->filters, spec->session, spec->period, &accounts,
                                      error))
        return false;
    if (accounts) {
        g_autofree char *warning = spec->scope_warning;

        spec->scope_warning = g_strdup_printf(
            "%s The totals omit accounts that were in --department then, and that you do not coordinate now: %s.",
            warning, accounts);
    }
    return true;
}

bool query_spec_bind(QuerySpec *spec, Session *session, GError **error)
{
    const bool has_job_ids = spec->filters.lists[FILTER_JOBS] != NULL;

    spec->session = session;
    if (!filters_check(&spec->filters, error) ||
        (spec->needs_all_jobs && session->access_scope.user &&
         !fail_with(error, ERROR_PERMISSION_DENIED,
                    "this query needs all jobs, and role %s sees only some",
                    session->access_scope.user)))
        return false;
    session_select_clusters(session, (const char *const *)spec->filters.lists[FILTER_CLUSTER]);
    return (!session->access_scope.user ||
            apply_access_scope(spec, &session->access_scope, error)) &&
           period_resolve(&spec->period_options, has_job_ids, session->zone,
                          g_get_real_time() / G_USEC_PER_SEC, &spec->period, error) &&
           filters_prepare(&spec->filters, session, spec->period, error) &&
           (!spec->scope_warning || warn_hidden_accounts(spec, error));
}

bool shifted_spec_init(ShiftedSpec *shifted, const QuerySpec *spec, Period period, GError **error)
{
    *shifted = *spec;
    shifted->period = period;
    shifted->filters.nodelists = g_strdupv(spec->filters.nodelists);
    return (period.since == spec->period.since && period.until == spec->period.until) ||
           filters_prepare(&shifted->filters, shifted->session, period, error);
}

void shifted_spec_clear(ShiftedSpec *shifted)
{
    g_strfreev(shifted->filters.nodelists);
}

const MeasureSet *query_spec_get_measures(const QuerySpec *spec)
{
    return spec->findings ? &finding_measures : (spec->steps ? &step_measures : &job_measures);
}

int64_t query_spec_get_pruned_time(const QuerySpec *spec)
{
    return spec->steps ? spec->session->steps_pruned_time : spec->session->pruned_time;
}

char *query_spec_describe_pruning(const QuerySpec *spec, int64_t since)
{
    const int64_t pruned_time = query_spec_get_pruned_time(spec);

    return since < pruned_time ? session_describe_pruning(spec->session, pruned_time, spec->steps)
                               : NULL;
}

char *query_spec_describe_empty_result(const QuerySpec *spec)
{
    const Session *session = spec->session;
    g_autofree char *period = period_describe(spec->period, session->zone);
    GString *text = g_string_new(NULL);

    g_string_printf(text, "No %s match in %s. The warehouse holds ",
                    spec->findings ? "findings" : (spec->steps ? "steps" : "jobs"), period);
    if (is_known(session->last_time))
        g_string_append_printf(text, "jobs from %s to %s",
                               format_day(day_from_time(session->zone, session->first_time)).text,
                               format_day(day_from_time(session->zone, session->last_time)).text);
    else
        g_string_append(text, "no jobs with times");
    g_string_append(text, period_is_all(spec->period) ? "." : "; --all shows everything.");
    if (session->access_scope.user) {
        g_autofree char *visible = access_scope_describe(&session->access_scope);

        g_string_append_printf(text, "\nOf those, you may see only %s.", visible);
    }
    return g_string_free(text, false);
}
