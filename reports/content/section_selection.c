#include "reports/content/section_selection.h"

/* clang-format off */
static const struct {
    const char *name;
    const ReportSection *section;
} named_sections[] = {
    { "summary", &front_page_section },
    { "actions", &actions_section },
    { "trend", &trend_section },
    { "utilization", &utilization_section },
    { "partitions", &partitions_section },
    { "architectures", &architectures_section },
    { "accounts", &accounts_section },
    { "cost", &charges_section },
    { "budgets", &budgets_section },
    { "users", &users_section },
    { "outcomes", &outcomes_section },
    { "fragmentation", &fragmentation_section },
    { "gpus", &gpus_section },
    { "waits", &waits_section },
    { "sizes", &sizes_section },
    { "memory", &memory_section },
    { "demand", &demand_section },
    { "findings", &findings_section },
    { "advice", &advice_section },
    { "jobs", &worst_jobs_section },
    { "method", &method_section },
};
/* clang-format on */

/* Returns NULL for an unknown name. */
static const ReportSection *find_section(const char *item)
{
    for (size_t i = 0; i < G_N_ELEMENTS(named_sections); i++)
        if (g_ascii_strcasecmp(item + (*item == '-'), named_sections[i].name) == 0)
            return named_sections[i].section;
    return NULL;
}

bool section_selection_check(const char *selection, GError **error)
{
    g_auto(GStrv) items = text_split_list(selection);
    g_autoptr(GString) names = g_string_new(NULL);

    for (size_t i = 0; i < G_N_ELEMENTS(named_sections); i++)
        g_string_append_printf(names, " %s", named_sections[i].name);
    for (char **item = items; *item; item++)
        if (!find_section(*item))
            return fail_usage(error, "--sections \"%s\" is not one of:%s", *item, names->str);
    return true;
}

bool section_selection_contains(const char *selection, const ReportSection *section)
{
    g_auto(GStrv) items = text_split_list(selection ? selection : "");
    bool has_inclusions = false, is_included = false;

    for (char **item = items; *item; item++) {
        if (**item == '-' && find_section(*item) == section)
            return false;
        has_inclusions |= **item != '-';
        is_included |= find_section(*item) == section;
    }
    return is_included || !has_inclusions;
}
