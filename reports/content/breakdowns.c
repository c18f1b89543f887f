/* The period's hours by partition, architecture, account, user and job. */
#include "query/query.h"
#include "query/result_transform.h"
#include "query/summary/waste_ranking.h"
#include "reports/content/section.h"

static constexpr int MAX_BARS = 12;
static constexpr int MAX_WORST_JOBS = 10;

/* clang-format off */
const ReportQuery arch_totals_query = { .summary = { .by = "arch", .sort = "-cpu_hours" } };
static const ReportQuery partitions_query = { .summary = { .by = "partition", .sort = "-cpu_hours" } };
static const ReportQuery accounts_query = { .summary = { .by = "account", .sort = "-cpu_hours" } };
static const ReportQuery users_query = { .summary = { .by = "user", .sort = "-cpu_hours" } };
static const ReportQuery departments_query = {
    { .by = "department", .sort = "-cpu_hours" }, .is_needed = report_context_has_many_users };
static const ReportQuery user_ranking_query = { .summary = {
    "user", "-" RANKED_WASTE_COLUMN, "cpu_hours_wasted," RANKED_WASTE_COLUMN,
    JOBS_WITHOUT_GPUS, MAX_BARS, .ranks_waste = true } };
static const SummaryQuery cpu_job_ranking = {
    "job,name,cluster", "-" RANKED_WASTE_COLUMN, CPU_WASTE_COLUMNS "," RANKED_WASTE_COLUMN,
    JOBS_WITHOUT_GPUS, MAX_WORST_JOBS, .ranks_waste = true };
static const SummaryQuery gpu_job_ranking = {
    "job,name,cluster", GPU_RANKING_ORDER, CPU_WASTE_COLUMNS "," GPU_WASTE_COLUMNS "," GPU_RANKING_COLUMNS,
    JOBS_WITH_GPUS, MAX_WORST_JOBS / 2, .ranks_waste = true };
/* clang-format on */

/* Runs `query`, with the user of each job unless the report is on one user. */
static ResultTable *fetch_job_ranking(SummaryQuery query, const ReportContext *context,
                                      const QuerySpec *spec, GError **error)
{
    g_autofree char *by =
        g_strconcat(query.by, report_context_has_many_users(context) ? ",user" : "", NULL);

    query.by = by;
    if (context->needs_all_columns)
        query.columns = NULL;

    g_autoptr(ResultTable) jobs = summary_query_fetch(&query, spec, context->each, error);
    if (!jobs)
        return NULL;
    /* The columns of a CSV file grow only at the end. */
    return report_context_has_many_users(context)
               ? result_table_move_column_to_end(jobs, result_table_find_column(jobs, "username"))
               : g_steal_pointer(&jobs);
}

static void *fetch_cpu_jobs(const ReportContext *context, const QuerySpec *spec, GError **error)
{
    return fetch_job_ranking(cpu_job_ranking, context, spec, error);
}

static void *fetch_gpu_jobs(const ReportContext *context, const QuerySpec *spec, GError **error)
{
    return fetch_job_ranking(gpu_job_ranking, context, spec, error);
}

static const ReportQuery cpu_job_ranking_query = { .is_slow = true, .fetch = fetch_cpu_jobs };
static const ReportQuery gpu_job_ranking_query = { .is_slow = true,
                                                   .is_needed = section_may_have_gpu_hours,
                                                   .fetch = fetch_gpu_jobs };

/* Plots the leading rows of `totals` that have hours, if there are at least two. */
static void add_bar_chart(Document *document, const char *title, const ResultTable *totals)
{
    int count = 0;

    while (count < MAX_BARS && result_table_get_number(totals, count, "cpu_hours") > 0)
        count++;
    if (count < 2)
        return;

    Chart *chart = chart_new(CHART_BARS, title, "CPU hours", UNIT_AMOUNT, count);
    chart_set_labels(chart, totals, result_table_get_column(totals, 0)->name);
    chart_add_buckets(chart, totals, ALLOCATED_BUCKET_COUNT);
    document_add_chart(document, chart);
}

bool section_has_known_key(const ResultTable *totals)
{
    return totals->row_count > 1 || (totals->row_count == 1 && *result_table_get_row(totals, 0));
}

static void add_partition_section(Document *document, const ReportContext *context)
{
    g_autoptr(ResultTable) totals = report_context_get_table(context, &partitions_query);

    if (!section_has_known_key(totals))
        return;
    document_add_text(document, BLOCK_SECTION, "Partitions");
    add_bar_chart(document, "Allocated by partition", totals);
    document_add_table(document, "partitions", "By partition", totals,
                       "partition," DEFAULT_TOTAL_COLUMNS ",gpu_hours,gpu_eff", context->max_rows);
}

static void add_arch_section(Document *document, const ReportContext *context)
{
    g_autoptr(ResultTable) totals = report_context_get_table(context, &arch_totals_query);
    const bool has_unstarted = result_table_find_row(totals, "arch", NULL) < totals->row_count;
    const bool has_unknown = result_table_find_row(totals, "arch", "unknown") < totals->row_count;

    if (totals->row_count == has_unstarted + has_unknown)
        return;
    document_add_text(document, BLOCK_SECTION, "Architectures");
    add_bar_chart(document, "Allocated by architecture", totals);
    document_add_table(document, "architectures", "By architecture", totals,
                       "arch," DEFAULT_TOTAL_COLUMNS ",core_eff", context->max_rows);
    if (has_unstarted)
        document_add_text(document, BLOCK_NOTE, "A job that never ran has no architecture.");
}

static void add_account_section(Document *document, const ReportContext *context)
{
    g_autoptr(ResultTable) totals = report_context_get_table(context, &accounts_query);
    g_autoptr(ResultTable) departments = report_context_get_table(context, &departments_query);

    if (!section_has_known_key(totals))
        return;
    document_add_text(document, BLOCK_SECTION, "Accounts");
    add_bar_chart(document, "Largest accounts", totals);
    document_add_table(document, "accounts", "By account", totals,
                       "account," CPU_WASTE_COLUMNS ",gpu_hours,gpu_eff,billing_hours",
                       context->max_rows);
    if (departments->row_count > 1 && departments->row_count < totals->row_count)
        document_add_table(document, "departments", "By department", departments,
                           "department," CPU_WASTE_COLUMNS ",gpu_hours,gpu_eff,billing_hours",
                           context->max_rows);
}

/* Returns the rows of a query with `ranks_waste` that waste enough to be listed. */
static ResultTable *get_cpu_ranking(const ReportContext *context, const ReportQuery *query)
{
    g_autoptr(ResultTable) totals = report_context_get_table(context, query);

    return waste_ranking_select_cpu_rows(totals);
}

static void add_user_section(Document *document, const ReportContext *context)
{
    g_autoptr(ResultTable) totals = report_context_get_table(context, &users_query);
    g_autoptr(ResultTable) ranking = get_cpu_ranking(context, &user_ranking_query);

    if (!section_has_known_key(totals))
        return;
    document_add_text(document, BLOCK_SECTION, "Users");
    if (ranking->row_count > 1) {
        Chart *chart =
            chart_new(CHART_BARS, "Most wasted, in jobs without GPUs",
                      "CPU hours, where over 10% was wasted", UNIT_AMOUNT, ranking->row_count);

        chart_set_labels(chart, ranking, "username");
        chart_add_column(chart, "Wasted", COLOR_WASTED, ranking, "cpu_hours_wasted");
        document_add_chart(document, chart);
    }
    document_add_table(document, "users", "By user", totals,
                       "username," DEFAULT_TOTAL_COLUMNS ",billing_hours", context->max_rows);
}

static void add_job_table(Document *document, const ReportContext *context, const char *name,
                          const char *title, ResultTable *jobs, const char *measures)
{
    g_autofree char *columns =
        g_strconcat("job,", report_context_has_many_users(context) ? "username," : "",
                    context->is_anonymous ? "" : "job_name,", measures, NULL);

    if (jobs->row_count)
        document_add_table(document, name, title, jobs, columns, 0);
}

static void add_worst_jobs(Document *document, const ReportContext *context)
{
    g_autoptr(ResultTable) cpu_jobs = get_cpu_ranking(context, &cpu_job_ranking_query);
    g_autoptr(ResultTable) ranked = report_context_get_table(context, &gpu_job_ranking_query);
    bool is_by_waste;
    g_autoptr(ResultTable) gpu_jobs = waste_ranking_select_gpu_rows(ranked, &is_by_waste);

    if (!cpu_jobs->row_count && !gpu_jobs->row_count)
        return;
    section_add_job_heading(document, context, BLOCK_SECTION, "Jobs with the most waste");
    document_add_text(
        document, BLOCK_PARAGRAPH,
        "A job array is one row. The command “sreport-eff job ID” shows the details.");
    add_job_table(document, context, "worst_jobs", "Jobs without GPUs", cpu_jobs,
                  CPU_WASTE_COLUMNS);
    if (is_by_waste)
        add_job_table(document, context, "worst_gpu_jobs", "Jobs with GPUs, by wasted GPU hours",
                      gpu_jobs, GPU_WASTE_COLUMNS ",cpu_eff,mem_eff");
    else
        add_job_table(document, context, "worst_gpu_jobs",
                      "The largest jobs with GPUs; no significant GPU waste was measured", gpu_jobs,
                      CPU_WASTE_COLUMNS ",gpu_hours,gpu_eff");
}

const ReportSection partitions_section = { add_partition_section, { &partitions_query } };
const ReportSection architectures_section = { add_arch_section, { &arch_totals_query } };
const ReportSection accounts_section = { add_account_section,
                                         { &accounts_query, &departments_query } };
const ReportSection users_section = { add_user_section, { &users_query, &user_ranking_query } };
const ReportSection worst_jobs_section = { add_worst_jobs,
                                           { &cpu_job_ranking_query, &gpu_job_ranking_query } };
