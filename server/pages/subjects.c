/* The pages of the site, and of one partition, architecture, department, account or user. All but
 * the last read only rollups. */
#include "server/pages/definitions.h"
#include "server/pages/sections.h"
#include "server/pages/tables.h"

static bool add_totals(PageContext *context, const ReportSection *const *sections, GError **error)
{
    return sections_add(context, sections, DETAIL_ROLLUPS, error) &&
           tables_add_section_controls(context, NULL, error);
}

static void add_totals_heading(Document *document, const ReportContext *)
{
    document_add_text(document, BLOCK_SECTION, "Totals");
}

/* clang-format off */
static bool compose_site(PageContext *context, GError **error)
{
    static const ReportSection *const sections[] = {
        &front_page_section, &partitions_section, &architectures_section, &accounts_section,
        &users_section, &trend_section, NULL,
    };

    return add_totals(context, sections, error);
}

static bool compose_partition(PageContext *context, GError **error)
{
    static const ReportSection *const sections[] = {
        &front_page_section, &architectures_section, &accounts_section, &users_section,
        &trend_section, NULL,
    };

    return add_totals(context, sections, error);
}

static bool compose_group(PageContext *context, GError **error)
{
    static const ReportSection *const sections[] = {
        &front_page_section, &accounts_section, &users_section,
        &partitions_section, &trend_section, NULL,
    };

    return add_totals(context, sections, error);
}

static bool compose_account(PageContext *context, GError **error)
{
    static const ReportSection *const sections[] = {
        &front_page_section, &users_section, &partitions_section, &trend_section, NULL,
    };

    return add_totals(context, sections, error);
}

static bool compose_user(PageContext *context, GError **error)
{
    static const ReportSection totals_heading = { add_totals_heading, {} };
    static const ReportSection *const sections[] = {
        &actions_section, &totals_heading, &front_page_section, &advice_section,
        &worst_jobs_section, &partitions_section, &accounts_section, &trend_section, NULL,
    };

    return sections_add(context, sections, DETAIL_BRIEF, error) &&
           tables_add_section_controls(context, NULL, error);
}

const PageDefinition site_page = { "/site", "Overview", NULL, SELECTION_PERIOD, .compose = compose_site };
const PageDefinition partition_page = { "/partitions", "Partition", "partition", SELECTION_PERIOD, .compose = compose_partition };
const PageDefinition architecture_page = { "/architectures", "Architecture", "arch", SELECTION_PERIOD, .compose = compose_group };
const PageDefinition department_page = { "/departments", "Department", "department", SELECTION_PERIOD, .compose = compose_group };
const PageDefinition account_page = { "/accounts", "Account", "account", SELECTION_PERIOD, .compose = compose_account };
const PageDefinition user_page = { "/users", "User", "user", SELECTION_PERIOD, .compose = compose_user };
/* clang-format on */
