#include "reports/content/overview.h"

#include "query/advice/advice.h"
#include "query/findings/fetch.h"
#include "query/findings/unexplained_waste.h"
#include "query/parallel.h"
#include "query/query.h"
#include "query/result_transform.h"
#include "query/summary/summary_query.h"
#include "query/summary/waste_ranking.h"
#include "reports/content/advice_config.h"
#include "reports/content/finding_card.h"
#include "reports/content/text_format.h"

static constexpr int SCREEN_LINES = 24;
static constexpr int TOP_USERS = 15;
static constexpr int TOP_GPU_USERS = 5;
static constexpr int MAX_WORST_JOBS = 8;
static constexpr int MIN_WORST_JOBS = 1;
static constexpr int WORST_GPU_JOBS = 2;
static constexpr int MAX_FINDINGS = 2;
/* A blank line, the findings, the unexplained waste and the advice. */
static constexpr int RECOMMENDATION_LINES = 1 + MAX_FINDINGS + 2;
static constexpr int TABLE_HEADER_LINES = 3; /* with the blank line before it */

#define PARTITION_COLUMNS "partition," DEFAULT_TOTAL_COLUMNS
#define GPU_PARTITION_COLUMNS PARTITION_COLUMNS ",gpu_hours,gpu_eff"
#define ARCH_COLUMNS "arch," DEFAULT_TOTAL_COLUMNS ",node_hours_excess"

static const SummaryQuery partitions_query = {
    "partition", "-cpu_hours",
    .columns = DEFAULT_TOTAL_COLUMNS
    ",gpu_hours,gpu_hours_wasted,gpu_eff,cpu_hours_smt_assumed,gpu_hours_omitted"
};

/* Jobs without GPUs are ranked by wasted CPU hours, and the others by wasted GPU hours. */
typedef struct {
    const char *by, *key_columns, *cpu_columns, *gpu_columns;
    /* For the first key column. The last is for GPU jobs that are ranked by size instead. */
    const char *cpu_heading, *gpu_heading, *gpu_size_heading;
    int cpu_limit, gpu_limit;
} WasteRankings;

static const WasteRankings user_rankings = {
    "user",
    "username",
    DEFAULT_TOTAL_COLUMNS,
    GPU_TOTAL_COLUMNS,
    "Most waste,\nCPU jobs",
    "Most waste,\nGPU jobs",
    "Most hours,\nGPU jobs",
    TOP_USERS,
    TOP_GPU_USERS,
};

/* The results of the PartFetchers of a page. Each sets its own members. */
typedef struct {
    ResultTable *partitions, *architectures, *ranked_users, *findings;
    AdviceList *advice;
    Document *user_summary;
} OverviewParts;

static void clear_parts(OverviewParts *parts)
{
    g_clear_pointer(&parts->partitions, result_table_unref);
    g_clear_pointer(&parts->architectures, result_table_unref);
    g_clear_pointer(&parts->ranked_users, result_table_unref);
    g_clear_pointer(&parts->findings, result_table_unref);
    g_clear_pointer(&parts->advice, advice_list_free);
    g_clear_pointer(&parts->user_summary, document_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OverviewParts, clear_parts)

static bool has_total(const ResultTable *table, const char *column)
{
    return result_table_get_number(table, RESULT_TOTAL_ROW, column) > 0;
}

/* Adds the first `limit` of `rows`, whose first column is gpu_job. */
static void add_ranking(Document *document, ResultTable *rows, const char *heading,
                        const char *key_columns, const char *columns, int limit)
{
    g_autoptr(ResultTable) table = result_table_sort(rows, NULL, 0, limit);
    g_autofree char *shown_columns = g_strjoin(",", key_columns, columns, NULL);

    g_array_index(table->columns, OutputColumn, 1).heading = heading;
    document_add_table(document, NULL, NULL, table, shown_columns, 0);
}

static void add_gpu_ranking(Document *document, ResultTable *ranked, const WasteRankings *rankings)
{
    bool is_by_waste;
    g_autoptr(ResultTable) rows = waste_ranking_select_gpu_rows(ranked, &is_by_waste);

    add_ranking(document, rows, is_by_waste ? rankings->gpu_heading : rankings->gpu_size_heading,
                rankings->key_columns,
                is_by_waste ? rankings->gpu_columns : CPU_WASTE_COLUMNS ",gpu_hours,gpu_eff",
                rankings->gpu_limit);
}

/* One pass over the rollup or the jobs gives both rankings. */
static ResultTable *fetch_rankings(const WasteRankings *rankings, const QuerySpec *spec,
                                   GError **error)
{
    const bool has_gpus = rankings->gpu_limit > 0;
    g_autofree char *columns =
        g_strjoin(",", rankings->cpu_columns, RANKED_WASTE_COLUMN,
                  has_gpus ? rankings->gpu_columns : NULL, GPU_RANKING_COLUMNS, NULL);
    const SummaryQuery query = { rankings->by,
                                 has_gpus ? GPU_RANKING_ORDER ",-" RANKED_WASTE_COLUMN
                                          : "-" RANKED_WASTE_COLUMN,
                                 columns, .limit = MAX(rankings->cpu_limit, rankings->gpu_limit),
                                 .ranks_waste = true };

    return summary_query_fetch(&query, spec, "gpu", error);
}

/* `ranked` is the result of fetch_rankings(). */
static void add_rankings(Document *document, const WasteRankings *rankings, ResultTable *ranked,
                         bool has_gpus)
{
    g_autoptr(ResultTable) without_gpus = result_table_filter_equal(ranked, "gpu_job", "f");
    g_autoptr(ResultTable) cpu_rows = waste_ranking_select_cpu_rows(without_gpus);

    add_ranking(document, cpu_rows, rankings->cpu_heading, rankings->key_columns,
                rankings->cpu_columns, rankings->cpu_limit);
    if (has_gpus)
        add_gpu_ranking(document, ranked, rankings);
}

static void add_architectures(Document *document, ResultTable *all)
{
    g_autoptr(ResultTable) shown = result_table_new_view(all);
    double omitted_jobs = 0;

    for (ResultRow row = { all, 0 }; row.index < all->row_count; row.index++) {
        if (result_row_get_number(row, "cpu_hours") == 0)
            omitted_jobs += result_row_get_number(row, "jobs");
        else
            result_table_add_row(shown, result_table_get_row(all, row.index));
    }
    document_add_table(document, NULL, NULL, shown, ARCH_COLUMNS, 0);
    if (omitted_jobs > 0)
        document_add_text(document, BLOCK_NOTE,
                          "Not shown: %s with no hours. A job that never ran has no architecture.",
                          format_plural((int64_t)omitted_jobs, "job").text);
}

static void add_notes(Document *document, const ResultTable *partitions)
{
    if (has_total(partitions, "cpu_hours_smt_assumed"))
        document_add_text(document, BLOCK_NOTE, "%s", smt_assumed_warning);
    if (has_total(partitions, "gpu_hours_omitted"))
        document_add_text(document, BLOCK_NOTE, "%s", gpu_omitted_warning);
}

static bool fetch_partitions(void *context, const QuerySpec *spec, GError **error)
{
    OverviewParts *parts = context;

    parts->partitions = summary_query_fetch(&partitions_query, spec, NULL, error);
    return parts->partitions != NULL;
}

static bool fetch_architectures(void *context, const QuerySpec *spec, GError **error)
{
    OverviewParts *parts = context;
    g_autoptr(SummarySpec) summary = summary_new_with_columns("arch", ARCH_COLUMNS, "-cpu_hours");

    parts->architectures = summary_fetch(summary, spec, error);
    return parts->architectures != NULL;
}

static bool fetch_ranked_users(void *context, const QuerySpec *spec, GError **error)
{
    OverviewParts *parts = context;

    parts->ranked_users = fetch_rankings(&user_rankings, spec, error);
    return parts->ranked_users != NULL;
}

Document *overview_compose_site(const QuerySpec *spec, GError **error)
{
    /* The slowest comes first. */
    static PartFetcher *const fetchers[] = { fetch_ranked_users, fetch_partitions,
                                             fetch_architectures, NULL };
    g_auto(OverviewParts) parts = {};

    if (!parallel_fetch_parts(fetchers, &parts, spec, error))
        return NULL;

    Document *document = document_new();
    if (!parts.partitions->row_count)
        return document;

    const bool has_gpus = has_total(parts.partitions, "gpu_hours");
    text_format_title(document, spec,
                      spec->session->access_scope.user ? "Efficiency and waste of your accounts"
                                                       : "Efficiency and waste");
    document_add_table(document, NULL, NULL, parts.partitions,
                       has_gpus ? GPU_PARTITION_COLUMNS : PARTITION_COLUMNS ",gpu_hours", 0);
    add_architectures(document, parts.architectures);
    add_rankings(document, &user_rankings, parts.ranked_users, has_gpus);
    document_add_text(document, BLOCK_PARAGRAPH,
                      "See also: --by user, --user NAME, `sreport-eff jobs`, --help.");
    add_notes(document, parts.partitions);
    return document;
}

/* Adds the title and `partitions` with the previous period's total, in at most `*line_budget`
 * lines, and subtracts the lines that they take. */
static bool add_user_totals(Document *document, const QuerySpec *spec, ResultTable *partitions,
                            int *line_budget, GError **error)
{
    const Session *session = spec->session;
    g_auto(ShiftedSpec) earlier = {};
    g_autoptr(ResultTable) previous = NULL;

    if (!period_is_all(spec->period) &&
        (!shifted_spec_init(&earlier, spec, period_get_previous(spec->period, session->zone),
                            error) ||
         !(previous = summary_query_fetch(&partitions_query, &earlier, NULL, error))))
        return false;

    const bool is_compared = previous && previous->row_count;
    text_format_title(document, spec, spec->filters.lists[FILTER_USER][0]);
    if (is_compared) {
        g_autofree char *period = period_describe(earlier.period, session->zone);

        document->subtitle =
            document_format_text(document, "%s (before: %s%s)", document->subtitle, period,
                                 session->first_time > earlier.period.since ? ", in part" : "");
    } else if (previous) {
        document->subtitle =
            document_format_text(document, "%s (no jobs in the period before)", document->subtitle);
    }

    /* The title, the header, the total, and the two rows of the comparison. */
    const int other_lines = 1 + TABLE_HEADER_LINES + 1 + 2 * is_compared;
    const int max_rows = *line_budget - other_lines;
    DocumentTable *table = document_add_table(
        document, NULL, NULL, partitions,
        has_total(partitions, "gpu_hours") ? GPU_PARTITION_COLUMNS : PARTITION_COLUMNS,
        partitions->row_count > max_rows ? max_rows - 1 : 0);
    if (previous)
        warnings_merge(document->warnings, previous);
    if (is_compared)
        table->previous = g_steal_pointer(&previous);
    *line_budget = MAX(max_rows - partitions->row_count, 0);
    return true;
}

/* Returns "120 recoverable CPU hours, 30.0 more suspected". The caller frees it. */
static char *describe_impact(ResultRow totals)
{
    const ImpactMetric *metric = finding_get_impact_metric(totals);

    if (!metric->certain_column || !result_row_get_text(totals, metric->certain_column) ||
        !result_row_get_text(totals, metric->suspected_column))
        return g_strjoin(" ", quantity_format(finding_build_card(totals).quantity).text,
                         metric->label, NULL);
    return g_strdup_printf(
        "%s %s, %s more suspected",
        format_amount(result_row_get_number(totals, metric->certain_column)).text, metric->label,
        format_amount(result_row_get_number(totals, metric->suspected_column)).text);
}

static void add_findings(Document *document, const ResultTable *totals)
{
    const int omitted_count = totals->row_count - MAX_FINDINGS;

    for (ResultRow row = { totals, 0 }; row.index < MIN(totals->row_count, MAX_FINDINGS);
         row.index++) {
        const double jobs = result_row_get_number(row, "jobs");
        g_autofree char *hours = describe_impact(row);

        document_add_field(document, true, row.index ? "" : "findings", "%s%s in %s: %s%s",
                           result_row_get_text(row, "code"),
                           result_row_get_number(row, "suspected") == jobs ? " suspected" : "",
                           format_plural((int64_t)jobs, "job").text, hours,
                           row.index + 1 == MAX_FINDINGS && omitted_count > 0
                               ? document_format_text(document, "; %d more", omitted_count)
                               : "");
    }
}

static void add_advice(Document *document, const Advice *advice)
{
    const char *subject = advice_config_get_subject(advice);
    g_autofree char *name =
        text_format_excerpt(span_from_string(subject ? subject : advice->last_job_id));
    g_autofree char *figures = advice_config_describe(&advice->workflow);

    if (*figures)
        document_add_field(document, true, "advise", "%s: %s", name, figures);
    else if (advice->options)
        document_add_field(document, true, "advise", "%s: %s%s%s", name, advice->options,
                           advice->removed_options ? ", without " : "",
                           advice->removed_options ? advice->removed_options : "");
}

/* Sets `partitions`, and `user_summary` to the page up to the findings. That has no blocks if no
 * job matches `spec`. */
static bool fetch_user_summary(void *context, const QuerySpec *spec, GError **error)
{
    OverviewParts *parts = context;
    Document *document = parts->user_summary = document_new();

    if (!fetch_partitions(parts, spec, error))
        return false;
    if (!parts->partitions->row_count)
        return true;

    ResultTable *partitions = parts->partitions;
    const bool has_gpus = has_total(partitions, "gpu_hours");
    int line_budget = SCREEN_LINES - RECOMMENDATION_LINES - TABLE_HEADER_LINES - MIN_WORST_JOBS -
                      has_total(partitions, "cpu_hours_smt_assumed") -
                      2 * has_total(partitions, "gpu_hours_omitted") -
                      (has_gpus ? TABLE_HEADER_LINES + WORST_GPU_JOBS : 0);
    if (!add_user_totals(document, spec, partitions, &line_budget, error))
        return false;

    const WasteRankings worst_jobs = {
        "job,name,cluster",
        "job,job_name",
        CPU_WASTE_COLUMNS,
        GPU_WASTE_COLUMNS ",cpu_eff",
        "Worst\njobs",
        "Worst\nGPU jobs",
        "Largest\nGPU jobs",
        /* The first spare line is for advice that wraps. */
        MIN(MIN_WORST_JOBS + MAX(line_budget - 1, 0), MAX_WORST_JOBS),
        has_gpus ? WORST_GPU_JOBS : 0,
    };
    g_autoptr(ResultTable) ranked = fetch_rankings(&worst_jobs, spec, error);
    if (!ranked)
        return false;
    add_rankings(document, &worst_jobs, ranked, has_gpus);
    add_notes(document, partitions);
    return true;
}

static bool fetch_findings(void *context, const QuerySpec *spec, GError **error)
{
    OverviewParts *parts = context;

    parts->findings = findings_fetch_by_code(spec, true, error);
    return parts->findings != NULL;
}

static bool fetch_advice(void *context, const QuerySpec *spec, GError **error)
{
    OverviewParts *parts = context;

    parts->advice = advice_fetch_first(spec, error);
    return parts->advice != NULL;
}

Document *overview_compose_user(const QuerySpec *spec, GError **error)
{
    /* The slowest comes first. */
    static PartFetcher *const fetchers[] = { fetch_advice, fetch_user_summary, fetch_findings,
                                             NULL };
    g_auto(OverviewParts) parts = {};

    if (!parallel_fetch_parts(fetchers, &parts, spec, error))
        return NULL;

    Document *document = g_steal_pointer(&parts.user_summary);
    if (!parts.partitions->row_count)
        return document;

    g_autofree char *unexplained =
        unexplained_waste_describe(spec, parts.partitions, parts.findings);
    warnings_merge(document->warnings, parts.findings);
    add_findings(document, parts.findings);
    if (unexplained)
        document_add_field(document, true, "unexplained", "%s", unexplained);
    if (parts.advice->entries->len)
        add_advice(document, parts.advice->entries->pdata[0]);
    return document;
}
