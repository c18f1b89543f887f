#include "query/summary/summary.h"

#include "base/containers.h"
#include "query/summary/pricing.h"

static_assert(SUM_UNITS_PER_MS == 1000, "the columns below divide sums by 3.6e9");

/* The certain and suspected hours of a group of findings. One finding has `certainty` instead. */
/* clang-format off */
static const ColumnDefinition certainty_columns[] = {
    { "cpu_hours_certain", "CPU h\ncertain", UNIT_AMOUNT, .measures = "cpu_certain",
      .comment = "The part of cpu_hours_at_stake that is of certain findings." },
    { "cpu_hours_suspected", "CPU h\nsuspected", UNIT_AMOUNT, .measures = "cpu_suspected",
      .comment = "The part that is of suspected findings." },
    { "gpu_hours_certain", "GPU h\ncertain", UNIT_AMOUNT, .measures = "gpu_certain",
      .comment = "The part of gpu_hours_at_stake that is of certain findings." },
    { "gpu_hours_suspected", "GPU h\nsuspected", UNIT_AMOUNT, .measures = "gpu_suspected",
      .comment = "The part that is of suspected findings." },
    { "mem_gib_hours_certain", "GiB h\ncertain", UNIT_AMOUNT, .measures = "mem_certain",
      .comment = "The part of mem_gib_hours_at_stake that is of certain findings." },
    { "mem_gib_hours_suspected", "GiB h\nsuspected", UNIT_AMOUNT, .measures = "mem_suspected",
      .comment = "The part that is of suspected findings." },
    { "weight_certain", "Weight\ncertain", UNIT_AMOUNT, .measures = "cpu_certain gpu_certain mem_certain node_stake",
      .comment = "The part of weight that is for the recoverable hours of certain findings." },
    { "cpu_hours_explained", "Wasted CPU h\nexplained", UNIT_AMOUNT, "j.cpu_explained / 3.6e9::float8", .measures = "cpu_explained",
      .comment = "The part of cpu_hours_at_stake that is also in the jobs' cpu_hours_wasted." },
    { "gpu_hours_explained", "Wasted GPU h\nexplained", UNIT_AMOUNT, "j.gpu_explained / 3.6e9::float8", .measures = "gpu_explained",
      .comment = "The part of gpu_hours_at_stake that is also in the jobs' gpu_hours_wasted." },
};
/* clang-format on */

typedef struct {
    SqlBuilder *sql;
    const SummarySpec *summary;
    SumsQuery sums;
    RateSummary rates; /* read only if the result needs cost_columns */
} SummaryBuilder;

static const Dimension *get_dimension(const SummarySpec *summary, unsigned index)
{
    return summary->dimensions->pdata[index];
}

static bool has_finding_dimension(GPtrArray *dimensions)
{
    return g_ptr_array_find(dimensions, dimension_find("finding"), NULL);
}

SummarySpec *summary_new(const char *by, const MeasureSet *measures, GError **error)
{
    const bool is_step_level = measures == &step_measures;
    g_autoptr(GPtrArray) dimensions = dimensions_parse(by, is_step_level, error);

    if (!dimensions)
        return NULL;
    if (has_finding_dimension(dimensions) && is_step_level)
        return fail_null(error, ERROR_INVALID_ARGUMENT,
                         "--by finding cannot be combined with --steps");
    if (has_finding_dimension(dimensions))
        measures = &finding_measures;

    SummarySpec *summary = g_new0(SummarySpec, 1);
    GPtrArray *available = g_ptr_array_new();
    summary->dimensions = g_ptr_array_ref(dimensions);
    summary->measures = measures;
    for (unsigned i = 0; i < dimensions->len; i++)
        g_ptr_array_add(available, (void *)&get_dimension(summary, i)->column);
    if (measures == &finding_measures)
        columns_add_all(columns_add_all(available, &finding_total_columns),
                        &(ColumnSet)COLUMNS(certainty_columns));
    else if (is_step_level)
        columns_add_all(available, &step_total_columns);
    else
        columns_add_all(columns_add_all(available, &job_total_columns), &cost_columns);
    summary->projection = projection_new(available);
    summary->projection->key_count = (int)dimensions->len;
    return summary;
}

SummarySpec *summary_new_with_columns(const char *by, const char *columns, const char *order)
{
    SummarySpec *summary = summary_new(by, &job_measures, NULL);

    if (!summary ||
        !projection_select_columns(summary->projection, NULL, columns, FORMAT_TABLE, NULL) ||
        !projection_add_sort_keys(summary->projection, order, NULL))
        g_error("invalid summary: by \"%s\", columns \"%s\"", by, columns);
    return summary;
}

void summary_free(SummarySpec *summary)
{
    g_ptr_array_unref(summary->dimensions);
    projection_free(summary->projection);
    g_free(summary);
}

/* Appends each dimension, or NULL if its bit in `dimension_mask` is 0, then the aggregates of the
 * other columns of `sums`. */
static void append_sums(const SummaryBuilder *builder, unsigned dimension_mask)
{
    sums_append_keys(builder->sql, &builder->sums, dimension_mask);
    sums_append_aggregates(builder->sql, &builder->sums, "");
    if (builder->rates.units)
        pricing_append_cost_aggregates(builder->sql);
}

/* Appends the derived totals to a FROM list that has sums `j`. j.code is NULL in the total row. */
static void append_totals(const SummaryBuilder *builder)
{
    measures_append_totals(
        builder->sql, builder->summary->measures, builder->sums.measure_mask, SCOPE_SUMS,
        has_finding_dimension(builder->summary->dimensions) ? "j.code IS NOT NULL" : NULL);
    if (projection_needs_costs(builder->summary->projection))
        pricing_append_costs(builder->sql, builder->rates.units ? "j" : NULL);
}

static void append_order(const SummaryBuilder *builder, const MeasureSet *measures)
{
    projection_append_order(builder->sql, builder->summary->projection, measures, SCOPE_SUMS);
    for (unsigned i = 0; i < builder->summary->dimensions->len; i++)
        sql_append(builder->sql, "%sj.\"%s\"", i ? ", " : "",
                   get_dimension(builder->summary, i)->column.name);
}

static void append_result_rows(const SummaryBuilder *builder, const MeasureSet *measures)
{
    const SummarySpec *summary = builder->summary;
    SqlBuilder *sql = builder->sql;

    if (summary->grouping_sets) {
        /* An empty branch sets the column types: a UNION of two untyped NULLs is text. */
        sql_append(sql, "SELECT j.*, 0 AS part, false AS is_total FROM sums j WHERE false");
        for (unsigned i = 0; i < summary->dimensions->len; i++) {
            sql_append(sql, " UNION ALL SELECT ");
            append_sums(builder, 1U << i);
            sql_append(sql, ", %u, false FROM sums GROUP BY %u", i, i + 1);
        }
        return;
    }
    if (summary->partition_by_first && summary->limit) {
        sql_append(sql, "SELECT ");
        sums_append_keys(sql, &builder->sums, UINT_MAX);
        sums_append_measures(sql, &builder->sums);
        if (builder->rates.units)
            pricing_append_cost_aggregate_names(sql);
        sql_append(sql,
                   ", false AS is_total FROM (SELECT j.*, row_number()"
                   " OVER (PARTITION BY j.\"%s\" ORDER BY ",
                   get_dimension(summary, 0)->column.name);
        append_order(builder, measures);
        sql_append(sql, ") AS rank FROM sums j");
        append_totals(builder);
        sql_append(sql, ") ranked WHERE rank <= %d", summary->limit);
        return;
    }
    sql_append(sql, "SELECT j.*, false AS is_total FROM sums j");
    if (summary->limit) {
        append_totals(builder);
        sql_append(sql, " ORDER BY ");
        append_order(builder, measures);
        sql_append(sql, " LIMIT %d", summary->limit);
    }
}

static void append_statement(const SummaryBuilder *builder)
{
    const SummarySpec *summary = builder->summary;
    const MeasureSet *measures = summary->measures;
    SqlBuilder *sql = builder->sql;

    sql_append(sql, "WITH sums AS (");
    if (builder->rates.units)
        pricing_append_cost_sums(sql, &builder->rates, &builder->sums);
    else
        sums_append_query(sql, &builder->sums);
    sql_append(sql, ") SELECT ");
    projection_append_columns(sql, summary->projection, measures, SCOPE_SUMS);
    sql_append(sql, "%s, is_total FROM ((", summary->grouping_sets ? ", part" : "");
    append_result_rows(builder, measures);
    sql_append(sql, ")");
    if (summary->with_total) {
        sql_append(sql, " UNION ALL SELECT ");
        append_sums(builder, summary->partition_by_first);
        sql_append(sql, "%s, true FROM sums %s", summary->grouping_sets ? ", NULL" : "",
                   summary->partition_by_first ? "GROUP BY 1" : "HAVING count(*) > 0");
    }
    sql_append(sql, ") j");
    append_totals(builder);
    sql_append(sql, " ORDER BY ");
    /* The single total row may arrive at any position. PostgreSQL caches only the first sort key,
     * so is_total there would slow the sort. */
    if (summary->partition_by_first)
        sql_append(sql, "j.\"%s\", is_total, ", get_dimension(summary, 0)->column.name);
    append_order(builder, measures);
}

ResultTable *summary_fetch(const SummarySpec *summary, const QuerySpec *spec, GError **error)
{
    g_autoptr(ResultTable) table = projection_new_table(summary->projection);
    g_autoptr(SqlBuilder) sql = sql_new();
    g_autoptr(GArray) change_times = ARRAY_NEW(int64_t);
    g_auto(RateSummary) rates = {};
    QuerySpec effective_spec = *spec;
    const SumsQuery sums = { &effective_spec,
                             summary->dimensions,
                             summary->measures,
                             projection_get_measure_mask(summary->projection, summary->measures,
                                                         SCOPE_SUMS, SCOPE_SUMS),
                             change_times,
                             .warnings = table };

    effective_spec.findings = summary->measures == &finding_measures;
    if (!sums_add_tree_changes(&sums, error) ||
        !rate_summary_read_for_projection(&rates, spec->session, summary->projection, table, error))
        return NULL;
    append_statement(&(SummaryBuilder){ sql, summary, sums, rates });
    if (summary->grouping_sets)
        result_table_add_hidden_column(table, "part");
    if (summary->partition_by_first)
        result_table_add_hidden_column(table, "is_total");
    return projection_load_rows(summary->projection, spec->session->conn, sql,
                                summary->partition_by_first ? -1 : (int)table->columns->len, table,
                                error);
}
