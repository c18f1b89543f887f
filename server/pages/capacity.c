/* The pages of utilization and fragmentation. */
#include "reports/content/utilization_page.h"
#include "server/pages/definitions.h"
#include "server/pages/notices.h"
#include "server/pages/sections.h"
#include "server/pages/tables.h"

static const Notice no_capacity = {
    NOTICE_EMPTY, "Unknown for this selection",
    "These figures need jobs with start and end times in the period, and an inventory of their nodes.",
    "sreport-eff ingest --nodes slurm.conf"
};

static UtilizationMode get_mode(const PageContext *context)
{
    return context->definition == &utilization_page ? UTILIZATION_MODE_CAPACITY
                                                    : UTILIZATION_MODE_FRAGMENTATION;
}

static void add_inputs(const PageContext *context, Form *form)
{
    g_auto(GStrv) dimensions =
        g_strsplit(utilization_get_dimension_names(get_mode(context)), " ", -1);

    form_add_input(form, (FormInput){ INPUT_SELECT, "by", "By", .value = context->spec.by });
    form_add_option(form, "", "overview");
    for (char **dimension = dimensions; *dimension; dimension++)
        form_add_option(form, *dimension, *dimension);
}

/* Shows the page of the command, which has any dimension and says why a figure is unknown. */
static bool show_command_page(PageContext *context, GError **error)
{
    Document *document = utilization_page_compose(get_mode(context), &context->spec, error);

    if (!document)
        return false;

    const char *covered_text = document->subtitle;
    portal_page_set_document(context->page, document);
    page_set_header(context);
    if (!tables_has_shown_table(document))
        return notices_set_no_results(context, no_capacity, error);
    document_add_text(document, BLOCK_NOTE, "Hours from %s.", covered_text);
    return true;
}

static bool compose_capacity(PageContext *context, GError **error)
{
    static const ReportSection *const utilization_sections[] = { &utilization_section,
                                                                 &waits_section, NULL };
    static const ReportSection *const fragmentation_sections[] = { &fragmentation_section, NULL };
    const ReportSection *const *sections = get_mode(context) == UTILIZATION_MODE_CAPACITY
                                               ? utilization_sections
                                               : fragmentation_sections;

    return (context->spec.by || sections_add(context, sections, DETAIL_FULL, error)) &&
           (context->page->document->blocks->len || show_command_page(context, error)) &&
           tables_add_section_controls(context, context->definition->path + 1, error);
}

/* clang-format off */
const PageDefinition utilization_page = { "/utilization", "Utilization", NULL, SELECTION_PERIOD, "by", true, add_inputs, .compose = compose_capacity };
const PageDefinition fragmentation_page = { "/fragmentation", "Fragmentation", NULL, SELECTION_PERIOD, "by", true, add_inputs, .compose = compose_capacity };
/* clang-format on */
