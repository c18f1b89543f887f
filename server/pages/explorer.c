/* The explorer: any measure by any dimensions, beside the period before. */
#include "reports/content/explorer_page.h"
#include "server/pages/definitions.h"
#include "server/pages/tables.h"

#define DEFAULT_DIMENSION "partition"
#define DEFAULT_MEASURE "cpu_hours"

static const char *get_measure(const PageContext *context)
{
    return url_get(context->url, "measure") ?: DEFAULT_MEASURE;
}

static void add_measure_input(const PageContext *context, Form *form)
{
    char default_dimension[] = DEFAULT_DIMENSION;
    QuerySpec spec = { .by = context->spec.by ?: default_dimension, .steps = context->spec.steps };
    QuerySpec default_spec = { .by = default_dimension };
    /* With an invalid dimension the page shows an error, and the form must still work. */
    g_autoptr(Query) query = query_new(&spec, NULL) ?: query_new(&default_spec, NULL);
    g_autoptr(GPtrArray) measures = comparison_list_measures(query);

    form_add_input(
        form, (FormInput){ INPUT_SELECT, "measure", "Measure", .value = get_measure(context) });
    for (unsigned i = 0; i < measures->len; i++) {
        const ColumnDefinition *measure = measures->pdata[i];

        form_add_option(form, measure->name, measure->name);
    }
}

static void add_dimension_input(const PageContext *context, Form *form, const char *label,
                                const char *value, bool is_optional)
{
    const Dimension *selected = value ? dimension_find(value) : NULL;

    form_add_input(
        form, (FormInput){ INPUT_SELECT, "by", label, .value = selected ? selected->name : NULL });
    if (is_optional)
        form_add_option(form, "", "nothing");
    for (const Dimension *dimension = dimension_table; dimension->name; dimension++)
        if (context->spec.steps || !dimension->is_step_level)
            form_add_option(form, dimension->name, dimension->name);
}

static void add_inputs(const PageContext *context, Form *form)
{
    g_auto(GStrv) dimensions = text_split_list(context->spec.by ?: DEFAULT_DIMENSION);
    const unsigned count = g_strv_length(dimensions);

    add_measure_input(context, form);
    for (unsigned i = 0; i < MAX(count, 2); i++)
        add_dimension_input(context, form, i ? "Then by" : "By", i < count ? dimensions[i] : NULL,
                            i > 0);
    form_add_input(form, (FormInput){ INPUT_CHECKBOX, "steps", "Steps instead of jobs",
                                      context->spec.steps ? "true" : NULL, .is_advanced = true });
}

/* Returns a command for each period, on separate lines. The caller frees them. */
static char *format_commands(const PageContext *context, const Comparison *comparison)
{
    const QuerySpec *spec = &context->spec;
    g_autoptr(Url) options = url_copy(context->selection);
    g_autofree char *columns = g_strjoin(",", spec->by, get_measure(context), NULL);
    g_autofree char *ranking = g_strconcat("-", get_measure(context), NULL);
    const bool is_sort_valid =
        spec->sort && !strstr(spec->sort, "_before") && !strstr(spec->sort, "change");

    url_set(options, "steps", spec->steps ? "true" : NULL);
    url_set(options, "by", spec->by);
    url_set(options, "format", columns);
    url_set(options, "sort", is_sort_valid ? spec->sort : (comparison->is_ranked ? ranking : NULL));

    g_autofree char *current = url_format_command(options, NULL);
    if (!comparison->before_column)
        return g_steal_pointer(&current);
    url_set_period(options, comparison->period_before, context->session->zone);

    g_autofree char *before = url_format_command(options, NULL);
    return g_strjoin("\n", current, before, NULL);
}

static bool compose_explorer(PageContext *context, GError **error)
{
    QuerySpec *spec = &context->spec;
    Document *document = context->page->document;
    g_auto(Comparison) comparison = {};

    if (!spec->by) {
        spec->by = g_strdup(DEFAULT_DIMENSION);
        url_set(context->url, "by", spec->by);
    }
    if (!comparison_fetch(&comparison, spec, get_measure(context), MAX_TABLE_ROWS, error))
        return false;
    if (!comparison.table->row_count)
        return true;

    g_autofree char *commands = format_commands(context, &comparison);
    return table_add_controls(context, explorer_page_add_comparison(document, &comparison, spec),
                              &(TableSource){ "explore", true, .command = commands }, error);
}

const PageDefinition explorer_page = { "/explore",
                                       "Explore",
                                       NULL,
                                       SELECTION_PERIOD,
                                       "by,measure,steps,sort,page",
                                       .add_inputs = add_inputs,
                                       .compose = compose_explorer };
