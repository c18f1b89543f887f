#include "server/api/listings.h"

#include "query/advice/advice_table.h"
#include "query/billing/rates.h"
#include "query/billing/statement.h"
#include "query/billing/statement_periods.h"
#include "query/budgets/budgets.h"
#include "query/history/history.h"
#include "query/query.h"
#include "query/spec/dimensions.h"
#include "query/summary/listing.h"
#include "query/utilization/utilization.h"

/* clang-format off */
static const Parameter format_parameters[] = {
    FLAG_PARAMETER(ApiOptions, csv, "csv", 0, "CSV with plain numbers"),
    FLAG_PARAMETER(ApiOptions, json, "json", 0, "An array of flat objects, which is the default"),
    {},
};
static const Parameter history_parameters[] = {
    COUNT_PARAMETER(ApiOptions, spec.top, "top", 0, "N", "The last N runs (default: 40; at most 1000)"),
    {},
};
static const Parameter statement_period_parameters[] = {
    TEXT_PARAMETER(ApiOptions, spec.columns, "format", 0, "LIST", "These columns"),
    TEXT_PARAMETER(ApiOptions, spec.sort, "sort", 0, "LIST", "Order by these columns; -COLUMN puts the largest first"),
    {},
};

#define FILTER_GROUP { NULL, filter_parameters, offsetof(ApiOptions, spec.filters) }
#define PERIOD_GROUP { NULL, period_parameters, offsetof(ApiOptions, spec.period_options) }
#define PROJECTION_GROUP { NULL, projection_parameters, offsetof(ApiOptions, spec) }
#define FORMAT_GROUP { NULL, format_parameters, 0 }

static const ParameterGroup query_groups[] = { FILTER_GROUP, PERIOD_GROUP, PROJECTION_GROUP, FORMAT_GROUP, {} };
static const ParameterGroup history_groups[] = { FILTER_GROUP, PERIOD_GROUP, { NULL, history_parameters, 0 }, FORMAT_GROUP, {} };
static const ParameterGroup rates_groups[] = { { NULL, rates_output_parameters, offsetof(ApiOptions, spec) }, FORMAT_GROUP, {} };
static const ParameterGroup statement_groups[] = {
    { NULL, statement_filter_parameters, offsetof(ApiOptions, spec) }, PERIOD_GROUP,
    { NULL, statement_output_parameters, offsetof(ApiOptions, spec) }, FORMAT_GROUP, {}
};
static const ParameterGroup statement_period_groups[] = { { NULL, statement_period_parameters, 0 }, FORMAT_GROUP, {} };
static const ParameterGroup budget_groups[] = {
    { NULL, budget_filter_parameters, offsetof(ApiOptions, spec) }, PERIOD_GROUP,
    { NULL, budget_output_parameters, offsetof(ApiOptions, spec) }, FORMAT_GROUP, {}
};
static const ParameterGroup budget_entry_groups[] = {
    { NULL, budget_filter_parameters, offsetof(ApiOptions, spec) },
    { NULL, budget_output_parameters, offsetof(ApiOptions, spec) }, FORMAT_GROUP, {}
};
/* clang-format on */

static ResultTable *fetch_jobs(ApiOptions *options, Session *session, RowWriter *writer,
                               GError **error)
{
    const RowConsumer consumer = row_writer_get_consumer(writer);
    g_autoptr(Query) query = query_new(&options->spec, error);

    return query && query_prepare(query, writer->format, false, error) &&
                   query_spec_bind(&options->spec, session, error)
               ? query_run(query, &consumer, error)
               : NULL;
}

static Projection *create_job_projection(void)
{
    return listing_new_projection(&(QuerySpec){});
}

const ApiListing jobs_api_listing = { "A row for each job record, or each step", query_groups,
                                      fetch_jobs, .create_projection = create_job_projection };

static ResultTable *fetch_summary(ApiOptions *options, Session *session, RowWriter *writer,
                                  GError **error)
{
    query_set_default_dimensions(&options->spec);
    return fetch_jobs(options, session, writer, error);
}

static Projection *create_summary_projection(void)
{
    GPtrArray *columns = g_ptr_array_new();

    for (const Dimension *dimension = dimension_table; dimension->name; dimension++)
        g_ptr_array_add(columns, (void *)&dimension->column);
    return projection_new(
        columns_add_all(columns_add_all(columns, &job_total_columns), &cost_columns));
}

const ApiListing summary_api_listing = { "Totals by any dimensions; by default, by user",
                                         query_groups, fetch_summary,
                                         .create_projection = create_summary_projection };

static ResultTable *fetch_findings(ApiOptions *options, Session *session, RowWriter *writer,
                                   GError **error)
{
    return query_select_findings(&options->spec, error)
               ? fetch_jobs(options, session, writer, error)
               : NULL;
}

static Projection *create_finding_projection(void)
{
    return listing_new_projection(&(QuerySpec){ .findings = true });
}

const ApiListing findings_api_listing = { "A row for each finding of each job", query_groups,
                                          fetch_findings,
                                          .create_projection = create_finding_projection };

static ResultTable *fetch_advice(ApiOptions *options, Session *session, RowWriter *writer,
                                 GError **error)
{
    QuerySpec *spec = &options->spec;
    g_autoptr(Projection) projection = advice_projection_new();

    if (!advice_projection_prepare(projection, spec, writer->format, error) ||
        !query_spec_bind(spec, session, error))
        return NULL;

    g_autoptr(AdviceList) list = advice_fetch(spec, false, error);
    writer->top = spec->top;
    return list ? advice_table_new(list, projection) : NULL;
}

const ApiListing advise_api_listing = { "Recommended #SBATCH options for each recurring job",
                                        query_groups, fetch_advice,
                                        .create_projection = advice_projection_new };

static ResultTable *fetch_utilization_table(UtilizationMode mode, QuerySpec *spec, Session *session,
                                            GError **error)
{
    const UtilizationTableSpec table_spec = utilization_make_table_spec(mode, spec, false);

    spec->needs_all_jobs = true;
    if (!query_spec_bind(spec, session, error))
        return NULL;

    g_autoptr(UtilizationResult) result = utilization_fetch(mode, spec, &table_spec, 1, error);
    return result ? result_table_ref(result->tables[0]) : NULL;
}

static ResultTable *fetch_utilization(ApiOptions *options, Session *session, RowWriter *,
                                      GError **error)
{
    return fetch_utilization_table(UTILIZATION_MODE_CAPACITY, &options->spec, session, error);
}

static Projection *create_utilization_projection(void)
{
    return utilization_new_projection(UTILIZATION_MODE_CAPACITY, "cluster", NULL);
}

const ApiListing utilization_api_listing = {
    "Capacity, allocated and idle hours, and queue waits; only for analysts", query_groups,
    fetch_utilization, .create_projection = create_utilization_projection
};

static ResultTable *fetch_fragmentation(ApiOptions *options, Session *session, RowWriter *,
                                        GError **error)
{
    return fetch_utilization_table(UTILIZATION_MODE_FRAGMENTATION, &options->spec, session, error);
}

static Projection *create_fragmentation_projection(void)
{
    return utilization_new_projection(UTILIZATION_MODE_FRAGMENTATION, "cluster", NULL);
}

const ApiListing fragmentation_api_listing = {
    "Jobs on too many nodes, and stranded CPUs and GPUs; only for analysts", query_groups,
    fetch_fragmentation, .create_projection = create_fragmentation_projection
};

/* The parameter `name` stands for the command's operand. */
static ResultTable *fetch_history(ApiOptions *options, Session *session, RowWriter *,
                                  GError **error)
{
    QuerySpec *spec = &options->spec;
    g_auto(GStrv) names = g_steal_pointer(&spec->filters.lists[FILTER_NAME]);

    if (!names || names[1])
        return fail_null(error, ERROR_INVALID_ARGUMENT,
                         "history needs one job name, as in name=nightly-build");
    /* Memory grows with the number of runs times the number of distinct step names. */
    if (spec->top > MAX_HISTORY_RUN_COUNT)
        return fail_null(error, ERROR_LIMIT_EXCEEDED, "top=%d exceeds the limit of %d runs",
                         spec->top, MAX_HISTORY_RUN_COUNT);
    if (!query_spec_bind(spec, session, error) ||
        !period_resolve(&spec->period_options, true, session->zone,
                        g_get_real_time() / G_USEC_PER_SEC, &spec->period, error) ||
        !filters_prepare(&spec->filters, session, spec->period, error))
        return NULL;

    g_autoptr(JobHistory) history = history_fetch(spec, *names, error);
    return history ? history_build_table(history) : NULL;
}

const ApiListing history_api_listing = {
    "Memory, time and efficiency of the recurring job `name`, run by run; * and ? are wildcards",
    history_groups, fetch_history, .create_empty_table = history_new_table
};

static ResultTable *fetch_rates(ApiOptions *options, Session *session, RowWriter *, GError **error)
{
    return rates_fetch(session, options->spec.columns, options->spec.sort, error);
}

const ApiListing rates_api_listing = { "The dated prices", rates_groups, fetch_rates,
                                       .create_empty_table = rates_new_table };

static ResultTable *fetch_statement(ApiOptions *options, Session *session, RowWriter *writer,
                                    GError **error)
{
    statement_set_default_period(&options->spec);
    return query_spec_bind(&options->spec, session, error)
               ? statement_fetch_listing(&options->spec, writer->format,
                                         writer->request->limits->max_rows, error)
               : NULL;
}

static ResultTable *create_statement_table(void)
{
    return statement_new_table(false);
}

const ApiListing statement_api_listing = { "The lines of a statement, their jobs or their sums",
                                           statement_groups, fetch_statement,
                                           .create_empty_table = create_statement_table };

static ResultTable *fetch_statement_periods(ApiOptions *options, Session *session, RowWriter *,
                                            GError **error)
{
    return statement_periods_fetch(session, options->spec.columns, options->spec.sort, error);
}

const ApiListing statement_periods_api_listing = { "The closed periods", statement_period_groups,
                                                   fetch_statement_periods,
                                                   .create_empty_table =
                                                       statement_periods_new_table };

static ResultTable *fetch_budget_table(BudgetListing listing, QuerySpec *spec, Session *session,
                                       OutputFormat format, GError **error)
{
    budgets_set_default_period(spec);
    if (!query_spec_bind(spec, session, error))
        return NULL;
    g_clear_pointer(&spec->scope_warning, g_free); /* it is about jobs */
    return budgets_fetch(spec, listing, format, error);
}

static ResultTable *fetch_budgets(ApiOptions *options, Session *session, RowWriter *writer,
                                  GError **error)
{
    return fetch_budget_table(BUDGET_LISTING_BALANCES, &options->spec, session, writer->format,
                              error);
}

static Projection *create_budget_projection(void)
{
    return budgets_new_projection(BUDGET_LISTING_BALANCES);
}

const ApiListing budgets_api_listing = {
    "Each budget's balance and forecast; for coordinators and analysts", budget_groups,
    fetch_budgets, .create_projection = create_budget_projection
};

static ResultTable *fetch_budget_entries(ApiOptions *options, Session *session, RowWriter *writer,
                                         GError **error)
{
    return fetch_budget_table(BUDGET_LISTING_ENTRIES, &options->spec, session, writer->format,
                              error);
}

static Projection *create_budget_entry_projection(void)
{
    return budgets_new_projection(BUDGET_LISTING_ENTRIES);
}

const ApiListing budget_entries_api_listing = {
    "The dated amounts of the budgets; for coordinators and analysts", budget_entry_groups,
    fetch_budget_entries, .create_projection = create_budget_entry_projection
};
