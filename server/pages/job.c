/* The pages of one job and of one array, and the list of jobs. */
#include "reports/content/job.h"
#include "base/money.h"
#include "query/job/details.h"
#include "query/summary/listing.h"
#include "query/summary/summary_query.h"
#include "reports/content/array_page.h"
#include "server/pages/definitions.h"
#include "server/pages/links.h"
#include "server/pages/listing.h"
#include "server/pages/tables.h"

/* The columns of a job record that its header and breadcrumbs read. */
#define IDENTITY_COLUMNS "job_name,partition,arch,account,username,array_id,end_time"

/* The pages above a job open on the month in which it ended. */
static void add_breadcrumbs(const PageContext *context, ResultRow job, bool is_array)
{
    const Session *session = context->session;
    const char *end_time = result_row_get_text(job, "end_time");
    const char *array_id = result_row_get_text(job, "array_id");
    g_autofree char *month = end_time ? g_strndup(end_time, strlen("2026-03")) : NULL;
    g_autoptr(Url) selection = url_new("", NULL, NULL);

    url_set(selection, "month", month);
    if (session->prunings->len > 1)
        url_set(selection, "cluster", url_get(context->selection, "cluster"));
    for (const SubjectKind *kind = subject_kinds; kind->column; kind++) {
        const char *name = comma_list_contains(IDENTITY_COLUMNS, span_from_string(kind->column))
                               ? result_row_get_text(job, kind->column)
                               : NULL;

        /* `job` is only the first task of an array, and the others may have run elsewhere. */
        if (!name ||
            (g_str_equal(kind->column, "arch") && (is_array || g_str_equal(name, "unknown"))))
            continue;

        g_autoptr(Url) url = links_create_subject_url(context, kind, name, selection);
        page_add_menu_item(context, MENU_BREADCRUMBS, name, url, false);
    }
    if (array_id && !is_array) {
        g_autoptr(Url) url = url_new("/arrays", array_id, context->url);
        g_autofree char *label = g_strconcat("Array ", array_id, NULL);

        page_add_menu_item(context, MENU_BREADCRUMBS, label, url, false);
    }
}

static void set_header(const PageContext *context, ResultRow job, bool is_array)
{
    Document *document = context->page->document;

    document->kind = is_array ? "Array" : "Job";
    document->subtitle =
        document_format_text(document, "%s", result_row_get_text(job, "job_name") ?: "");
    add_breadcrumbs(context, job, is_array);
}

/* `totals` has the cost columns. The caller frees the result. */
static char *describe_cost(ResultRow totals)
{
    const char *cost = result_row_get_text(totals, "cost");
    const char *wasted = result_row_get_text(totals, "cost_wasted");
    const char *currency = result_row_get_text(totals, "currency");
    GString *text = g_string_new(cost ? format_money(cost).text : "unknown");

    if (cost && currency && *currency)
        g_string_append_printf(text, " %s", currency);
    if (cost && wasted)
        g_string_append_printf(text, ", of which %s was wasted", format_money(wasted).text);
    if (cost && result_row_has_value(totals, "fully_priced", "f"))
        g_string_append(text, "; some hours could not be priced");
    return g_string_free(text, false);
}

/* Adds the cost of all records of the page after its leading fields, unless there are no rates. */
static bool add_cost(const PageContext *context, const char *label, GError **error)
{
    static const SummaryQuery query = { .by = "cluster",
                                        .columns = "cost,cost_wasted,currency,fully_priced" };
    g_autoptr(ResultTable) costs = summary_query_fetch(&query, &context->spec, NULL, error);
    const ResultRow totals = { costs, RESULT_TOTAL_ROW };
    Document *document = context->page->document;
    unsigned index = 0;

    if (!costs || !costs->row_count || !result_row_get_text(totals, "fully_priced"))
        return costs != NULL;
    while (document_get_blocks(document)[index].kind == BLOCK_FIELD)
        index++;

    g_autofree char *text = describe_cost(totals);
    const DocumentBlock block = {
        BLOCK_FIELD, .field = { label, document_format_text(document, "%s", text), false }
    };
    g_array_insert_val(document->blocks, index, block);
    return true;
}

/* The tables of an array are printed by `job`, and those of steps by `jobs --steps`. */
static bool add_table_controls(PageContext *context, bool is_array, GError **error)
{
    GArray *blocks = context->page->document->blocks;

    for (unsigned i = 0, table_count = 0; i < blocks->len; i++) {
        DocumentBlock *block = &g_array_index(blocks, DocumentBlock, i);

        if (block->kind != BLOCK_TABLE || block_is_hidden_table(block))
            continue;

        g_autofree char *id =
            ++table_count > 1 ? g_strdup_printf("steps%u", table_count) : g_strdup("steps");
        TableSource source = { block->table.name ?: id, .has_fixed_order = is_array };
        g_autoptr(Url) options = url_copy(context->selection);
        if (!is_array) {
            url_set(options, "steps", "true");
            url_set(options, "format", DETAILED_STEP_COLUMNS);
            url_set(options, "sort", table_get_sort(context, &source));
        }

        g_autofree char *command = url_format_command(options, is_array ? "job" : "jobs");
        source.command = command;
        if (!table_add_controls(context, &block->table, &source, error))
            return false;
    }
    return true;
}

static bool add_record_listing(PageContext *context, const char *title, GError **error)
{
    QuerySpec spec = context->spec;
    char default_sort[] = "job_id";

    spec.sort = spec.sort ?: default_sort;
    return listing_add_table(context, &spec, title, error);
}

static bool complete_array(PageContext *context, GError **error)
{
    g_autoptr(ResultTable) first_task =
        listing_query_fetch(&context->spec, IDENTITY_COLUMNS, NULL, 1, error);

    if (!first_task)
        return false;
    set_header(context, (ResultRow){ first_task, 0 }, true);
    return add_cost(context, "cost", error) && add_table_controls(context, true, error) &&
           add_record_listing(context, "Tasks", error);
}

static bool compose_job(PageContext *context, GError **error)
{
    Document *document = context->page->document;
    g_auto(GStrv) other_ids = array_page_add_arrays(document, &context->spec, error);

    if (!other_ids)
        return false;
    if (document->blocks->len)
        return complete_array(context, error);

    g_autoptr(ResultTable) records = job_page_add_records(document, &context->spec, error);
    if (!records)
        return false;
    if (!records->row_count)
        return fail_with(error, ERROR_NOT_FOUND, "the warehouse has no job %s%s", context->subject,
                         context->session->access_scope.user ? " that you may see" : "");
    if (!document->blocks->len)
        return add_record_listing(context, "Several jobs have this id", error);
    set_header(context, (ResultRow){ records, records->row_count - 1 }, false);
    return add_cost(context, records->row_count > 1 ? "total cost" : "cost", error) &&
           add_table_controls(context, false, error);
}

static void add_list_inputs(const PageContext *context, Form *form)
{
    listing_add_inputs(context, form);
    form_add_input(form, (FormInput){ INPUT_CHECKBOX, "steps", "Steps instead of jobs",
                                      context->spec.steps ? "true" : NULL, .is_advanced = true });
}

static bool compose_list(PageContext *context, GError **error)
{
    return listing_add_table(context, &context->spec, NULL, error);
}

/* clang-format off */
const PageDefinition job_page = { "/jobs", "Job", "jobs", SELECTION_FILTERS, LISTING_PARAMETERS, .compose = compose_job };
const PageDefinition array_page = { "/arrays", "Array", "jobs", SELECTION_FILTERS, LISTING_PARAMETERS, .compose = compose_job };
const PageDefinition jobs_page = { "/jobs", "Jobs", NULL, SELECTION_PERIOD, LISTING_PARAMETERS ",steps",
                                   .add_inputs = add_list_inputs, .compose = compose_list };
/* clang-format on */
