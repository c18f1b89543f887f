#include "server/pages/navigation.h"

#include "reports/content/text_format.h"
#include "server/pages/definitions.h"
#include "server/pages/links.h"

typedef enum {
    AUDIENCE_ALL,
    AUDIENCE_COORDINATORS, /* and those who see all jobs */
    AUDIENCE_ANALYSTS,
} Audience;

typedef struct {
    const char *label;
    const PageDefinition *page;
    Audience audience;
    const char *subject_options; /* a comma list of the subjects that have it as a tab */
} Section;

#define ALL_SUBJECTS "partition,arch,department,account,user"

/* clang-format off */
static const Section sections[] = {
    { "Jobs", &jobs_page, AUDIENCE_ALL, ALL_SUBJECTS },
    { "Findings", &findings_page, AUDIENCE_ALL, ALL_SUBJECTS },
    { "Advice", &advice_page, AUDIENCE_ALL, ALL_SUBJECTS },
    { "GPUs", &gpus_page, AUDIENCE_ALL, ALL_SUBJECTS },
    { "Utilization", &utilization_page, AUDIENCE_ANALYSTS, "partition,arch" },
    { "Fragmentation", &fragmentation_page, AUDIENCE_ANALYSTS, "partition,arch" },
    { "Explore", &explorer_page, AUDIENCE_ALL, ALL_SUBJECTS },
    { "Budgets", &budgets_page, AUDIENCE_COORDINATORS, "department,account" },
    { "Statements", &statements_page, AUDIENCE_ALL, "department,account,user" },
    { "Check", &check_page, AUDIENCE_ALL, NULL },
    {},
};
/* clang-format on */

static bool is_in_audience(const Session *session, Audience audience)
{
    if (audience == AUDIENCE_ALL || !session)
        return audience == AUDIENCE_ALL;
    return !session->access_scope.user ||
           (audience == AUDIENCE_COORDINATORS && *session->access_scope.accounts);
}

static void add_main_item(PortalPage *page, const char *label, const char *path, const char *name,
                          const Url *period, const char *current_path)
{
    g_autoptr(Url) url = url_new(path, name, period);
    g_autofree char *text = url_format(url);

    portal_page_add_menu_item(page, MENU_MAIN,
                              (MenuItem){ label, text, g_strcmp0(url->path, current_path) == 0 });
}

static const char *get_site_label(const Session *session)
{
    return session->access_scope.user ? "My accounts" : "Site";
}

void navigation_add_main_menu(PortalPage *page, const Session *session, const Url *period,
                              const char *current_path)
{
    if (is_in_audience(session, AUDIENCE_COORDINATORS))
        add_main_item(page, get_site_label(session), "/site", NULL, period, current_path);
    if (session && page->viewer)
        add_main_item(page, "My page", "/users", page->viewer, period, current_path);
    else
        add_main_item(page, "Home", "/", NULL, period, current_path);
    for (const Section *section = sections; section->label; section++)
        if (is_in_audience(session, section->audience))
            add_main_item(page, section->label, section->page->path, NULL,
                          section->subject_options ? period : NULL, current_path);
}

/* Returns the only value of the filter of `kind`, or NULL. */
static const char *get_sole_value(const Url *selection, const SubjectKind *kind)
{
    const char *value = NULL;

    for (const UrlParameter *parameter = url_list_parameters(selection); parameter->name;
         parameter++) {
        if (!g_str_equal(parameter->name, kind->option))
            continue;
        if (value || strchr(parameter->value, ','))
            return NULL;
        value = parameter->value;
    }
    return value;
}

/* Returns the kind of the page's own subject, or else the narrowest that it selects; or NULL. */
static const SubjectKind *find_subject_kind(const PageContext *context)
{
    const SubjectKind *narrowest = NULL;

    for (const SubjectKind *kind = subject_kinds; kind->column; kind++) {
        if (g_str_equal(kind->path, context->definition->path))
            return kind;
        if (get_sole_value(context->selection, kind))
            narrowest = kind;
    }
    return narrowest;
}

/* Adds the site, and each other subject of the selection. Each keeps those before it. */
static void add_breadcrumbs(const PageContext *context, const SubjectKind *own_kind)
{
    g_autoptr(Url) selection = url_new("/site", NULL, context->selection);

    url_remove_all(selection, filter_parameters);
    if (is_in_audience(context->session, AUDIENCE_COORDINATORS))
        page_add_menu_item(context, MENU_BREADCRUMBS, get_site_label(context->session), selection,
                           false);
    for (const SubjectKind *kind = subject_kinds; kind->column; kind++) {
        const char *name = get_sole_value(context->selection, kind);

        if (!name || (kind == own_kind && context->subject))
            continue;

        g_autoptr(Url) url = links_create_subject_url(context, kind, name, selection);
        page_add_menu_item(context, MENU_BREADCRUMBS, name, url, false);
        url_set(selection, kind->option, name);
    }
}

static bool accepts_filters(const PageDefinition *page, const Url *selection)
{
    for (const Parameter *filter = filter_parameters; filter->name; filter++)
        if (url_get(selection, filter->name) && !page_accepts_filter(page, filter->name))
            return false;
    return true;
}

static void add_tabs(const PageContext *context, const SubjectKind *kind)
{
    g_autoptr(Url) overview = links_create_subject_url(
        context, kind, url_get(context->selection, kind->option), context->selection);

    page_add_menu_item(context, MENU_RELATED, "Overview", overview, context->subject != NULL);
    for (const Section *section = sections; section->label; section++) {
        g_autoptr(Url) url = url_new(section->page->path, NULL, context->selection);

        if (is_in_audience(context->session, section->audience) &&
            accepts_filters(section->page, context->selection) &&
            comma_list_contains(section->subject_options, span_from_string(kind->option)))
            page_add_menu_item(context, MENU_RELATED, section->label, url,
                               section->page == context->definition);
    }
}

/* Returns the page's URL without its positions, which another selection invalidates. */
static Url *create_unpaged_url(const PageContext *context)
{
    Url *url = url_new(context->url->path, NULL, NULL);

    for (const UrlParameter *parameter = url_list_parameters(context->url); parameter->name;
         parameter++)
        if (!g_str_has_prefix(parameter->name, "page") &&
            !g_str_equal(parameter->name, ZOOM_PARAMETER))
            url_append(url, parameter->name, parameter->value);
    return url;
}

/* Whether `selection` has an account or department of which the viewer may see only a part. */
static bool exceeds_access_scope(const AccessScope *scope, const Url *selection)
{
    const char *option = url_get(selection, "account") ? "account" : "department";
    const char *name = url_get(selection, option);

    return name && g_strcmp0(url_get(selection, "user"), scope->user) != 0 &&
           links_needs_own_user_filter(scope, option, name);
}

/* Whether the viewer would be denied the selection without the filter `name`. */
static bool is_filter_required(const PageContext *context, const char *name)
{
    const AccessScope *scope = &context->session->access_scope;
    g_autoptr(Url) without_filter = url_copy(context->selection);

    url_set(without_filter, name, NULL);
    return exceeds_access_scope(scope, without_filter) &&
           !exceeds_access_scope(scope, context->selection);
}

static void add_active_filters(const PageContext *context, Form *form)
{
    static const ParameterGroup groups[] = { { .parameters = filter_parameters }, {} };
    g_autoptr(Url) unpaged = create_unpaged_url(context);

    for (unsigned i = 0; i < unpaged->parameters->len; i++) {
        const UrlParameter *parameter = &url_list_parameters(unpaged)[i];
        const Parameter *filter = parameters_find(groups, parameter->name, 0);

        if (!filter)
            continue;

        g_autoptr(Url) without_filter = url_copy(unpaged);
        g_autofree char *label = filter->type == PARAMETER_FLAG && *parameter->value == 't'
                                     ? g_strdup(filter->help)
                                     : g_strjoin(": ", parameter->name, parameter->value, NULL);
        g_array_remove_index(without_filter->parameters, i);
        if (!is_filter_required(context, parameter->name))
            page_add_menu_item(context, MENU_FILTERS, label, without_filter, false);
        form_add_input(form,
                       (FormInput){ INPUT_HIDDEN, parameter->name, .value = parameter->value });
    }
}

static void add_period_inputs(const PageContext *context, Form *form)
{
    for (const Parameter *option = period_parameters; option->name; option++) {
        const char *value = url_get(context->url, option->name);
        const bool is_since = g_str_equal(option->name, "since");

        if (is_since || g_str_equal(option->name, "until"))
            form_add_input(form, (FormInput){ INPUT_DATE, option->name,
                                              is_since ? "From" : "Before", .value = value });
        else
            form_add_input(form, (FormInput){ INPUT_HIDDEN, option->name, .value = value });
    }
}

static void add_form(const PageContext *context)
{
    Form *form = portal_page_add_form(context->page, context->url->path, "Show", false);

    if (context->definition->add_inputs)
        context->definition->add_inputs(context, form);
    add_period_inputs(context, form);
    add_active_filters(context, form);
    for (const Parameter *filter = context->definition->filters ?: filter_parameters; filter->name;
         filter++)
        if (!url_get(context->selection, filter->name))
            form_add_input(
                form, (FormInput){ filter->type == PARAMETER_FLAG ? INPUT_CHECKBOX : INPUT_TEXT,
                                   filter->name, filter->name, .placeholder = filter->help,
                                   .is_advanced = true });
}

void navigation_add_selection(const PageContext *context)
{
    const SubjectKind *kind = find_subject_kind(context);

    if (kind) {
        add_breadcrumbs(context, kind);
        add_tabs(context, kind);
    }
    add_form(context);
}

/* A NULL `label` stands for the name of `period`. */
static void add_period(const PageContext *context, const char *label, Period period)
{
    const Period current = context->spec.period;
    g_autoptr(Url) url = create_unpaged_url(context);
    g_autofree char *name = text_format_period(period, context->session->zone);

    url_set_period(url, period, context->session->zone);
    page_add_menu_item(context, MENU_PERIODS, label ?: name, url,
                       period.since == current.since && period.until == current.until);
}

/* The inverse of period_get_previous(). */
static Period get_next_period(Period period, GTimeZone *zone)
{
    const int64_t first_day = day_from_time(zone, period.since);
    const int64_t end_day = day_from_time(zone, period.until);
    int month_count = 0;

    if (day_get_start_time(zone, first_day) != period.since ||
        day_get_start_time(zone, end_day) != period.until)
        return (Period){ period.until, 2 * period.until - period.since };
    while (month_get_first_day(first_day, month_count) < end_day)
        month_count++;

    const bool is_whole_months = month_get_first_day(first_day, 0) == first_day &&
                                 month_get_first_day(first_day, month_count) == end_day;
    return (Period){ period.until,
                     day_get_start_time(zone, is_whole_months
                                                  ? month_get_first_day(end_day, month_count)
                                                  : 2 * end_day - first_day) };
}

static void add_recent_days(const PageContext *context)
{
    g_autoptr(Url) url = create_unpaged_url(context);

    url_remove_all(url, period_parameters);
    page_add_menu_item(context, MENU_PERIODS, "Last 30 days", url,
                       !url_has_any(context->url, period_parameters));
}

void navigation_add_periods(const PageContext *context)
{
    const Session *session = context->session;
    const Period period = context->spec.period;

    if (!is_known(session->last_time))
        return;

    const bool is_bounded = period.since > MIN_TIME && period.until != ALL_TIME.until;
    const Period last_month = page_get_month(session, session->last_time);
    const int64_t last_day = day_from_time(session->zone, session->last_time);
    Period last_year;
    if (is_bounded && period.since > session->first_time)
        add_period(context, "‹ Earlier", period_get_previous(period, session->zone));
    if (is_bounded && period.until <= session->last_time)
        add_period(context, "Later ›", get_next_period(period, session->zone));
    if (page_has_recent_jobs(session) && !url_get(context->url, "jobs") &&
        !context->definition->set_default_period)
        add_recent_days(context);
    add_period(context, NULL, last_month);
    if (last_month.since > session->first_time)
        add_period(context, NULL, period_get_previous(last_month, session->zone));
    if (period_resolve(&(PeriodOptions){ .year = text_format_day(last_day, "%Y").text }, false,
                       session->zone, 0, &last_year, NULL))
        add_period(context, NULL, last_year);
    add_period(context, NULL, ALL_TIME);
}
