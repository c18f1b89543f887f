#include "reports/content/context.h"

#include "base/log.h"
#include "query/parallel.h"
#include "query/result_transform.h"
#include "reports/document/document.h"

static constexpr int DEFAULT_MAX_ROWS = 25;
static constexpr int DEFAULT_MAX_MINOR_ROWS = 10;

const ReportQuery cluster_totals_query = { .summary = { .by = "cluster", .sort = "-cpu_hours" } };

typedef struct {
    const ReportContext *context;
    const ReportQuery *query;
    void *value;
    GHashTable *first_rows; /* if `value` is a table, maps each subject to its first row index */
} ReportResult;

static void report_result_free(void *pointer)
{
    ReportResult *result = pointer;

    if (result->value && result->query->free_result)
        result->query->free_result(result->value);
    else if (result->value)
        result_table_unref(result->value);
    g_hash_table_unref(result->first_rows);
    g_free(result);
}

void report_context_init(ReportContext *context, const QuerySpec *spec, const char *each)
{
    *context = (ReportContext){
        .spec = spec,
        .each = each,
        .max_rows = spec->top ? spec->top : DEFAULT_MAX_ROWS,
        .max_minor_rows = spec->top ? spec->top : DEFAULT_MAX_MINOR_ROWS,
        .results = g_hash_table_new_full(NULL, NULL, NULL, report_result_free),
        .warnings = g_ptr_array_new_with_free_func(g_free),
    };
}

void report_context_clear(ReportContext *context)
{
    g_clear_pointer(&context->results, g_hash_table_unref);
    g_clear_pointer(&context->warnings, g_ptr_array_unref);
    g_clear_pointer(&context->anonymizer, anonymizer_free);
}

GStrv report_context_fetch_subjects(const ReportContext *context, GError **error)
{
    const SummaryQuery query = { context->each, context->each, .columns = "cpu_hours" };
    g_autoptr(ResultTable) table = summary_query_fetch(&query, context->spec, NULL, error);
    g_autoptr(GStrvBuilder) subjects = g_strv_builder_new();

    if (table && table->row_count == 1 && !*result_table_get_row(table, 0) &&
        g_str_equal(context->each, "department"))
        return fail_null(error, ERROR_FAILED,
                         "--each department: no matching job has a known department; `sreport-eff "
                         "ingest --help` shows how to load the account tree");
    for (int row = 0; table && row < table->row_count; row++) {
        if (*result_table_get_row(table, row))
            g_strv_builder_add(subjects, *result_table_get_row(table, row));
        else
            log_notice("Jobs without a known %s are omitted.", context->each);
    }
    return table ? g_strv_builder_end(subjects) : NULL;
}

static bool is_query_needed(const ReportContext *context, const ReportQuery *query)
{
    return !(query->is_slow && context->skips_slow_queries) &&
           (!query->is_needed || query->is_needed(context));
}

static bool fetch_result(void *task, Session *session, GError **error)
{
    ReportResult *result = task;
    const ReportContext *context = result->context;
    const ReportQuery *query = result->query;
    SummaryQuery summary = query->summary;
    QuerySpec session_spec = *context->spec;
    g_auto(ShiftedSpec) spec = {};

    session_spec.session = session;
    if (context->needs_all_columns) {
        summary.columns = NULL;
        summary.has_costs = true;
    }
    if (shifted_spec_init(&spec, &session_spec, report_context_get_period(context, query->period),
                          error))
        result->value = query->fetch ? query->fetch(context, &spec, error)
                                     : summary_query_fetch(&summary, &spec, context->each, error);
    return result->value != NULL;
}

static void index_table(ReportContext *context, const ReportResult *result)
{
    const ResultTable *table = result->value;

    for (int row = table->row_count - 1; context->each && row >= 0; row--)
        if (*result_table_get_row(table, row))
            g_hash_table_insert(result->first_rows, (void *)*result_table_get_row(table, row),
                                GINT_TO_POINTER(row));
    warnings_merge(context->warnings, table);
}

static bool anonymize_results(ReportContext *context, const GPtrArray *results, GError **error)
{
    const char *account =
        context->each ? NULL : report_context_get_sole_value(context, FILTER_ACCOUNT);

    if (!context->anonymizer &&
        !(context->anonymizer = anonymizer_new(context->spec, account, error)))
        return false;
    for (unsigned i = 0; i < results->len; i++) {
        const ReportResult *result = results->pdata[i];

        /* With `each`, the first column selects the subject's rows, and is not displayed. */
        if (!result->query->free_result)
            anonymizer_edit_table(context->anonymizer, result->value, context->each != NULL);
        else if (result->query->anonymize_result)
            result->query->anonymize_result(result->value, context->anonymizer);
    }
    return true;
}

/* Returns NULL if `query` has not run. */
static const ReportResult *lookup_result(const ReportContext *context, const ReportQuery *query)
{
    return g_hash_table_lookup(context->results, query)
               ?: g_hash_table_lookup(context->results, query->combined_query);
}

/* Returns `query`, or its combined query if another of `queries` has the same one. */
static const ReportQuery *choose_query(const ReportQuery *query, const ReportQuery *const *queries,
                                       size_t query_count)
{
    for (size_t i = 0; query->combined_query && i < query_count; i++)
        if (queries[i] != query && queries[i]->combined_query == query->combined_query)
            return query->combined_query;
    return query;
}

bool report_context_run_queries(ReportContext *context, const ReportQuery *const *queries,
                                size_t query_count, GError **error)
{
    g_autoptr(GPtrArray) tasks = g_ptr_array_new();

    for (int i = 0, slow_count = 0; i < (int)query_count; i++) {
        const ReportQuery *query = choose_query(queries[i], queries, query_count);

        if (lookup_result(context, query) || !is_query_needed(context, query))
            continue;

        ReportResult *result = g_new(ReportResult, 1);
        *result = (ReportResult){ context, query, NULL, g_hash_table_new(g_str_hash, g_str_equal) };
        g_hash_table_insert(context->results, (void *)query, result);
        g_ptr_array_insert(tasks, query->is_slow ? slow_count++ : -1, result);
    }
    if (!parallel_run_tasks(tasks, fetch_result, context->spec->session,
                            context->connection_options, error) ||
        (context->is_anonymous && !anonymize_results(context, tasks, error)))
        return false;
    for (unsigned i = 0; i < tasks->len; i++)
        if (!((ReportResult *)tasks->pdata[i])->query->free_result)
            index_table(context, tasks->pdata[i]);
    return true;
}

static const ReportResult *find_result(const ReportContext *context, const ReportQuery *query)
{
    const ReportResult *result = lookup_result(context, query);

    if (!is_query_needed(context, query))
        return NULL;
    if (!result)
        g_error("a report section reads a query that it does not declare");
    return result;
}

const void *report_context_get_result(const ReportContext *context, const ReportQuery *query)
{
    const ReportResult *result = find_result(context, query);

    return result ? result->value : NULL;
}

ResultTable *report_context_get_table(const ReportContext *context, const ReportQuery *query)
{
    const ReportResult *result = find_result(context, query);

    if (!result || !context->each)
        return result ? result_table_ref(result->value) : result_table_new(NULL, 0);

    ResultTable *table = result->value;
    const int total_column = result_table_find_column(table, "is_total");
    g_autoptr(ResultTable) subject_rows = result_table_new_view(table);
    for (int row = GPOINTER_TO_INT(g_hash_table_lookup(result->first_rows, context->subject));
         row < table->row_count; row++) {
        const char *const *values = result_table_get_row(table, row);

        if (g_strcmp0(values[0], context->subject) != 0)
            break;
        if (total_column >= 0 && *values[total_column] == 't')
            result_table_set_total(subject_rows, values);
        else
            result_table_add_row(subject_rows, values);
    }

    g_autoptr(ResultTable) unflagged = result_table_drop_column(subject_rows, total_column);
    return result_table_drop_column(unflagged, 0);
}

Period report_context_get_period(const ReportContext *context, ReportPeriod period)
{
    GTimeZone *zone = context->spec->session->zone;
    const Period current = context->spec->period;

    if (period == PERIOD_CURRENT)
        return current;
    if (period == PERIOD_PREVIOUS)
        return period_is_all(current) || current.until == ALL_TIME.until
                   ? (Period){ MIN_TIME, MIN_TIME + 1 }
                   : period_get_previous(current, zone);

    const int64_t last_day =
        day_from_time(zone, report_context_get_available_period(context, PERIOD_CURRENT).until - 1);
    return (Period){ MAX(day_get_start_time(zone, month_get_first_day(last_day, -11)), MIN_TIME),
                     current.until };
}

Period report_context_get_available_period(const ReportContext *context, ReportPeriod period)
{
    const Session *session = context->spec->session;
    Period bounds = report_context_get_period(context, period);

    if (report_context_needs_job_records(context))
        bounds.since = MAX(bounds.since, session->pruned_time);
    return (Period){ MAX(bounds.since, replace_unknown(session->first_time, MIN_TIME)),
                     MIN(bounds.until, replace_unknown(session->last_time, MIN_TIME - 1) + 1) };
}

bool report_context_needs_job_records(const ReportContext *context)
{
    return !filters_have_retained_rollup(&context->spec->filters);
}

const char *report_context_get_sole_value(const ReportContext *context, FilterId filter)
{
    char *const *values = context->spec->filters.lists[filter];

    if (g_strcmp0(context->each, filter == FILTER_USER ? "user" : "account") == 0)
        return context->subject;
    return values && !values[1] ? values[0] : NULL;
}

bool report_context_is_single_user(const ReportContext *context)
{
    return report_context_get_sole_value(context, FILTER_USER) != NULL;
}

bool report_context_has_many_users(const ReportContext *context)
{
    return !report_context_is_single_user(context);
}

bool report_context_is_personal(const ReportContext *context)
{
    return context->each || report_context_is_single_user(context) ||
           report_context_get_sole_value(context, FILTER_ACCOUNT);
}
