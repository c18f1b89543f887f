/* The pages of findings, advice and GPUs. */
#include "query/advice/advice_table.h"
#include "query/advice/backtest_counts.h"
#include "reports/content/advice.h"
#include "server/pages/definitions.h"
#include "server/pages/listing.h"
#include "server/pages/notices.h"
#include "server/pages/sections.h"
#include "server/pages/tables.h"

static constexpr unsigned MAX_ADVICE_CARDS = 10;

/* clang-format off */
static const Notice no_findings = { NOTICE_EMPTY, "No findings", .text = "No job of this selection has a finding." };
static const Notice no_advice = { NOTICE_EMPTY, "No recurring jobs",
                                  .text = "Advice needs several runs of the same job, each of a minute or more." };
static const Notice no_gpu_hours = { NOTICE_EMPTY, "No GPU hours",
                                     .text = "No job of this selection is known to have been allocated a GPU." };
/* clang-format on */

static bool compose_findings(PageContext *context, GError **error)
{
    static const ReportSection *const sections[] = { &findings_section, NULL };
    const GStrv *lists = context->spec.filters.lists;
    QuerySpec spec = context->spec;

    spec.findings = true;
    if (!sections_add(context, sections, DETAIL_FULL, error) ||
        !tables_add_section_controls(context, "findings", error))
        return false;
    if (!context->page->document->blocks->len)
        return notices_set_no_results(context, no_findings, error);
    /* The whole site's are listed only by code, which spares a second scan of its jobs. */
    return !(lists[FILTER_FINDING] || lists[FILTER_USER] || lists[FILTER_ACCOUNT] ||
             lists[FILTER_JOBS] || lists[FILTER_NAME]) ||
           listing_add_table(context, &spec, "Jobs and their evidence", error);
}

static bool add_advice_table(PageContext *context, const AdviceList *list, GError **error)
{
    g_autoptr(Projection) projection = advice_projection_new();
    g_autoptr(Url) options = url_copy(context->selection);

    if (!projection_select_columns(projection, context->spec.columns,
                                   DEFAULT_ADVICE_COLUMNS ",last_job_id", FORMAT_TABLE, error))
        return false;
    projection_require_column(projection, "cluster");
    projection_require_column(projection, "last_job_id");

    g_autoptr(ResultTable) rows = advice_table_new(list, projection);
    DocumentTable *table = document_add_table(context->page->document, NULL, "All recurring jobs",
                                              rows, ALL_COLUMNS, 0);
    g_autofree char *columns = table_join_shown_columns(table);
    url_set(options, "format", columns);
    url_set(options, "sort", context->spec.sort);

    g_autofree char *command = url_format_command(options, "advise");
    return table_add_controls(context, table, &(TableSource){ "advice", true, .command = command },
                              error);
}

static bool compose_advice(PageContext *context, GError **error)
{
    Document *document = context->page->document;
    char *const *users = context->spec.filters.lists[FILTER_USER];
    g_autoptr(AdviceList) list = advice_fetch(&context->spec, false, error);

    if (!list)
        return false;
    if (!list->entries->len)
        return notices_set_no_results(context, no_advice, error);

    g_autofree char *backtest = backtest_describe(&list->backtest);
    document_add_text(document, BLOCK_PARAGRAPH,
                      "Each line replaces that option in the job's script. A # in a name stands "
                      "for the part that varies. %s",
                      backtest);
    for (unsigned i = 0; i < MIN(list->entries->len, MAX_ADVICE_CARDS); i++) {
        const Advice *advice = list->entries->pdata[i];

        if (advice->options)
            advice_add_card(document, advice, !users || users[1]);
    }
    return add_advice_table(context, list, error);
}

static bool compose_gpus(PageContext *context, GError **error)
{
    static const ReportSection *const sections[] = { &gpus_section, NULL };

    if (!sections_add(context, sections, DETAIL_FULL, error))
        return false;
    if (!context->page->document->blocks->len)
        return notices_set_no_results(context, no_gpu_hours, error);
    return tables_add_section_controls(context, NULL, error);
}

/* clang-format off */
const PageDefinition findings_page = { "/findings", "Findings", NULL, SELECTION_PERIOD, LISTING_PARAMETERS, .compose = compose_findings };
const PageDefinition advice_page = { "/advice", "Advice", NULL, SELECTION_PERIOD, LISTING_PARAMETERS,
                                     .add_inputs = listing_add_inputs, .compose = compose_advice };
const PageDefinition gpus_page = { "/gpus", "GPUs", NULL, SELECTION_PERIOD, .compose = compose_gpus };
/* clang-format on */
