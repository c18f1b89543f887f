#include "server/pages/context.h"

#include "base/containers.h"
#include "reports/content/text_format.h"

static const ParameterGroup filter_groups[] = { { .parameters = filter_parameters }, {} };
static const ParameterGroup period_groups[] = { { .parameters = period_parameters }, {} };
static const ParameterGroup projection_groups[] = { { .parameters = projection_parameters }, {} };

bool page_has_recent_jobs(const Session *session)
{
    Period recent;

    return is_known(session->last_time) &&
           period_resolve(&(PeriodOptions){}, false, session->zone,
                          g_get_real_time() / G_USEC_PER_SEC, &recent, NULL) &&
           session->last_time >= recent.since;
}

Period page_get_month(const Session *session, int64_t time)
{
    const int64_t day = day_from_time(session->zone, time);

    return (Period){ day_get_start_time(session->zone, month_get_first_day(day, 0)),
                     day_get_start_time(session->zone, month_get_first_day(day, 1)) };
}

static void add_request_parameter(PageContext *context, const char *name, const char *value)
{
    const char *previous = url_get(context->url, name);

    if (!*value || g_strcmp0(name, context->definition->subject_option) == 0)
        return;
    if (g_str_equal(name, DOWNLOAD_PARAMETER) && g_str_equal(value, "pdf")) {
        context->is_pdf_requested = true;
    } else if (g_str_equal(name, DOWNLOAD_PARAMETER) && g_str_equal(value, "csv")) {
        context->is_csv_requested = true;
    } else if (g_str_equal(name, TABLE_PARAMETER)) {
        context->csv_table_id = value;
    } else if (previous && g_str_equal(name, "by")) {
        /* A form has an input for each dimension. */
        g_autofree char *dimensions = g_strjoin(",", previous, value, NULL);

        url_set(context->url, name, dimensions);
    } else {
        url_append(context->url, name, value);
    }
}

static void resolve_period_parameters(PageContext *context)
{
    const Session *session = context->session;
    Url *url = context->url;

    /* A form submits the dates that were entered together with the period that it showed. */
    if (url_get(url, "since") || url_get(url, "until")) {
        for (const Parameter *option = period_parameters; option->name; option++)
            if (!comma_list_contains("since,until", span_from_string(option->name)))
                url_set(url, option->name, NULL);
    } else if (!url_has_any(url, period_parameters) && !url_get(url, "jobs") &&
               !context->definition->set_default_period && !page_has_recent_jobs(session)) {
        url_set_period(url,
                       is_known(session->last_time) ? page_get_month(session, session->last_time)
                                                    : ALL_TIME,
                       session->zone);
    }
}

bool page_accepts_filter(const PageDefinition *definition, const char *name)
{
    const ParameterGroup groups[] = { { .parameters = definition->filters ?: filter_parameters },
                                      {} };

    return definition->selection >= SELECTION_FILTERS && parameters_find(groups, name, 0);
}

static bool is_selection_parameter(const PageDefinition *definition, const char *name)
{
    return page_accepts_filter(definition, name) ||
           (definition->selection >= SELECTION_PERIOD && parameters_find(period_groups, name, 0));
}

static bool apply_parameter(PageContext *context, const UrlParameter *parameter, GError **error)
{
    const PageDefinition *definition = context->definition;
    const char *name = parameter->name;
    const bool is_declared = comma_list_contains(definition->parameters, span_from_string(name));

    if (is_selection_parameter(definition, name) ||
        (is_declared && parameters_find(projection_groups, name, 0)))
        return query_spec_set(&context->spec, name, parameter->value, error);
    if (g_str_equal(name, DOWNLOAD_PARAMETER))
        return fail_usage(error, "the parameter download must be csv or pdf, not \"%s\"",
                          parameter->value);
    return is_declared || g_str_equal(name, ZOOM_PARAMETER) || g_str_has_prefix(name, "sort-") ||
           g_str_has_prefix(name, "page-") ||
           fail_usage(error, "this page has no parameter \"%s\"", name);
}

bool page_context_read_parameters(PageContext *context, GError **error)
{
    const PageDefinition *definition = context->definition;

    context->url = url_new(definition->path, context->subject, NULL);
    context->selection = url_new("", NULL, NULL);
    FOR_EACH_ELEMENT (const RequestParameter, parameter, context->request->parameters)
        add_request_parameter(context, parameter->name, parameter->value);
    FOR_EACH_ELEMENT (const RequestParameter, field, context->request->form_fields)
        add_request_parameter(context, field->name, field->value);
    if (definition->selection == SELECTION_PERIOD)
        resolve_period_parameters(context);
    if (context->subject)
        url_append(context->selection, definition->subject_option, context->subject);
    for (const UrlParameter *parameter = url_list_parameters(context->url); parameter->name;
         parameter++)
        if (is_selection_parameter(definition, parameter->name))
            url_append(context->selection, parameter->name, parameter->value);
    for (const UrlParameter *parameter = url_list_parameters(context->url); parameter->name;
         parameter++)
        if (!apply_parameter(context, parameter, error))
            return false;
    return !context->subject ||
           query_spec_set(&context->spec, definition->subject_option, context->subject, error);
}

void page_context_clear(PageContext *context)
{
    g_clear_pointer(&context->page, portal_page_free);
    g_clear_pointer(&context->url, url_free);
    g_clear_pointer(&context->selection, url_free);
    query_spec_clear(&context->spec);
}

/* "default" is the cluster of input that names none. */
static const char *get_site_name(const PageContext *context)
{
    const GArray *clusters = context->session->prunings;

    if (clusters->len > 1)
        return context->spec.filters.lists[FILTER_CLUSTER] ? NULL : "All clusters";

    const char *name = clusters->len ? g_array_index(clusters, PruningTimes, 0).cluster : "default";
    return g_str_equal(name, "default") ? "Slurm cluster" : name;
}

/* Returns the text above the title, which follows any breadcrumbs. */
static const char *get_kind(const PageContext *context)
{
    if (context->subject)
        return context->definition->title;
    return context->page->menus[MENU_BREADCRUMBS]->len ? NULL : get_site_name(context);
}

void page_set_header(PageContext *context)
{
    const PageDefinition *definition = context->definition;
    const Parameter *subject_filter =
        context->subject ? parameters_find(filter_groups, definition->subject_option, 0) : NULL;

    /* The list filters lead `filter_parameters`, in the order of FilterId. */
    text_format_header(context->page->document, &context->spec, get_kind(context),
                       context->subject ?: definition->title,
                       subject_filter ? 1U << (subject_filter - filter_parameters) : 0, false);
}

void page_add_menu_item(const PageContext *context, MenuKind menu, const char *label,
                        const Url *url, bool is_current)
{
    g_autofree char *text = url_format(url);

    portal_page_add_menu_item(context->page, menu, (MenuItem){ label, text, is_current });
}

void page_start_download(PageContext *context, const char *suffix, const char *extension,
                         const char *media_type)
{
    g_autoptr(GString) name = g_string_new(context->definition->path + 1);

    if (context->subject)
        g_string_append_printf(name, "-%s", context->subject);
    if (suffix && !g_str_equal(suffix, context->definition->path + 1))
        g_string_append_printf(name, "-%s", suffix);
    g_string_append_printf(name, ".%s", extension);
    context->response->content_type = media_type;
    response_set_download_name(context->response, name->str);
    context->is_response_written = true;
}
