#include "query/summary/pricing.h"

#include "base/containers.h"

#include <inttypes.h>

/* The measures that eff_store.compute_quantities() reads for each unit. */
static const struct {
    const char *name, *measures;
} charge_units[CHARGE_UNIT_COUNT] = {
    [CHARGE_CPU_HOUR] = { "cpu_hour", "used smt wasted unmeasured" },
    [CHARGE_CORE_HOUR] = { "core_hour", "core_allocated core core_used" },
    [CHARGE_GPU_HOUR] = { "gpu_hour", "gpu gpu_measured gpu_used" },
    [CHARGE_NODE_HOUR] = { "node_hour", "node node_wasted node_unmeasured" },
    [CHARGE_GIB_HOUR] = { "gib_hour", "mem mem_measured mem_used" },
    [CHARGE_BILLING_HOUR] = { "billing_hour", "billing billing_wasted billing_unmeasured" },
};

/* The arguments of eff_store.list_prices() before the time. If no rate selects by a selector, the
 * sums are not grouped by it. */
#define CLASS_KEY(key_name)                                                                        \
    { .column = { .name = "class_" key_name }, .key = "j." key_name, .rollup_key = (key_name) }
static const struct {
    Dimension dimension;
    unsigned selector_bit; /* of RateSummary.selectors; 0 if the key is always needed */
} class_keys[] = {
    { CLASS_KEY("cluster"), 0 },         { CLASS_KEY("partition"), 1U << KEY_PARTITION },
    { CLASS_KEY("qos"), 1U << KEY_QOS }, { CLASS_KEY("gpu_type"), 1U << KEY_GPU_TYPE },
    { CLASS_KEY("gpu_job"), 0 },         { CLASS_KEY("interruption"), 0 },
    { CLASS_KEY("unknown_units"), 0 },
};

/* The arguments of eff_store.compute_cost_totals(). */
static const struct {
    const char *name, *function;
} cost_aggregates[] = {
    { "amount_us", "sum" },       { "amount_wasted_us", "sum" }, { "amount_unmeasured_us", "sum" },
    { "cpu_unpriced_us", "sum" }, { "gpu_unpriced_us", "sum" },  { "is_missing", "bool_or" },
    { "first_currency", "min" },  { "last_currency", "max" },
};

static void add_rate(RateSummary *rates, const PGresult *rows, int row)
{
    static const RollupKey selectors[] = { KEY_PARTITION, KEY_QOS, KEY_GPU_TYPE };
    const int64_t time = db_get_integer(rows, row, 0);

    if (is_known(time) && (!row || time != db_get_integer(rows, row - 1, 0)))
        g_array_append_val(rates->change_times, time);
    if (!db_get_text(rows, row, 1))
        return;
    for (int unit = 0; unit < CHARGE_UNIT_COUNT; unit++)
        if (g_str_equal(db_get_text(rows, row, 2), charge_units[unit].name))
            rates->units |= 1U << unit;
    for (int i = 0; i < (int)G_N_ELEMENTS(selectors); i++)
        if (*db_get_text(rows, row, 3 + i))
            rates->selectors |= 1U << selectors[i];
}

bool rate_summary_read(RateSummary *rates, const Session *session, GError **error)
{
    g_autoptr(PGresult) rows = db_query_text(
        session->conn, error,
        "SELECT ceil(date_part('epoch', nullif(valid_from, '-infinity')))::bigint, price, unit, partition, qos, gpu_type"
        " FROM eff_store.rate ORDER BY valid_from",
        NULL);

    rates->change_times = ARRAY_NEW(int64_t);
    for (int row = 0; rows && row < PQntuples(rows); row++)
        add_rate(rates, rows, row);
    return rows != NULL;
}

bool rate_summary_read_for_projection(RateSummary *rates, const Session *session,
                                      const Projection *projection, ResultTable *table,
                                      GError **error)
{
    if (session && projection_needs_costs(projection) && !rate_summary_read(rates, session, error))
        return false;
    if (projection->names_costs && !rates->units)
        result_table_add_warning(
            table,
            "All hours are unpriced, because there are no rates: see `sreport-eff rates --help`.");
    return true;
}

void rate_summary_clear(RateSummary *rates)
{
    g_clear_pointer(&rates->change_times, g_array_unref);
}

uint64_t rate_summary_get_measure_mask(const RateSummary *rates)
{
    /* CPU and GPU hours without a rate are reported as unpriced. */
    const unsigned units = rates->units | 1U << CHARGE_CPU_HOUR | 1U << CHARGE_GPU_HOUR;
    uint64_t mask = 0;

    for (int unit = 0; unit < CHARGE_UNIT_COUNT; unit++)
        if (units >> unit & 1)
            mask |= measures_get_mask(
                &job_measures, &(ColumnDefinition){ .measures = charge_units[unit].measures });
    return mask;
}

static bool is_class_key_used(const RateSummary *rates, size_t index)
{
    return !(class_keys[index].selector_bit & ~rates->selectors);
}

/* Appends the class columns. `unused_key` replaces each unused one, with its comma. */
static void append_class_columns(SqlBuilder *sql, const RateSummary *rates, const char *unused_key)
{
    for (size_t i = 0; i < G_N_ELEMENTS(class_keys); i++)
        if (is_class_key_used(rates, i))
            sql_append(sql, "%s, ", class_keys[i].dimension.column.name);
        else
            sql_append(sql, "%s", unused_key);
    sql_append(sql, "class_time");
}

void pricing_append_quantities(SqlBuilder *sql, const RateSummary *rates,
                               MeasureFormatter *format_measure)
{
    const uint64_t mask = rate_summary_get_measure_mask(rates);
    const char *separator = "";

    sql_append(sql, ", eff_store.compute_quantities(");
    for (size_t i = 0; i < job_measures.count; i++) {
        const Measure *measure = &job_measures.items[i];

        if (!(mask >> i & 1))
            continue;
        sql_append(sql, "%s%s => %s", separator, measure->name, format_measure(sql, measure));
        separator = ", ";
    }
    sql_append(sql, ") q");
}

/* A MeasureFormatter. */
static const char *get_sum_column(SqlBuilder *, const Measure *measure)
{
    return measure->name;
}

void pricing_append_usage_charges(SqlBuilder *sql, const RateSummary *rates,
                                  UsageAppender *append_usage, const void *context)
{
    /* A class has NULL keys, so the join is on its text. */
    sql_append(sql, "(WITH usage AS MATERIALIZED (SELECT sums.*, q.*, ROW(");
    append_class_columns(sql, rates, "");
    sql_append(sql, ")::text COLLATE \"C\" AS class FROM (");
    append_usage(sql, context);
    sql_append(sql, ") sums");
    pricing_append_quantities(sql, rates, get_sum_column);
    sql_append(sql, "), prices AS MATERIALIZED (SELECT class, p.* FROM (SELECT DISTINCT class, ");
    append_class_columns(sql, rates, "");
    sql_append(sql, " FROM usage) classes, eff_store.list_prices(");
    append_class_columns(sql, rates, "NULL, ");
    sql_append(sql,
               ") p) SELECT * FROM usage JOIN prices USING (class), " PRICING_CHARGE_SQL ") j");
}

/* Returns an SQL expression for the latest change of rate before a slice or rollup row `c`, or the
 * start of `period` if that is later. `sql` owns it. */
static const char *format_class_time(SqlBuilder *sql, const RateSummary *rates, Period period)
{
    g_autoptr(GArray) times = ARRAY_NEW(int64_t);

    FOR_EACH_ELEMENT (const int64_t, time, rates->change_times)
        if (*time > period.since && *time < period.until)
            g_array_append_val(times, *time);
    if (!times->len)
        return sql_adopt_string(sql, g_strdup_printf("%" PRId64 "::bigint", period.since));

    const char *array = sql_bind_integer_array(sql, times);
    return sql_adopt_string(
        sql, g_strdup_printf("coalesce((%1$s)[width_bucket(c.instant, %1$s)], %2$" PRId64 ")",
                             array, period.since));
}

static void append_sums_query(SqlBuilder *sql, const void *query)
{
    sums_append_query(sql, query);
}

void pricing_append_charges(SqlBuilder *sql, const RateSummary *rates, const SumsQuery *query)
{
    const Dimension class_time = { .column = { .name = "class_time" },
                                   .key = format_class_time(sql, rates, query->spec->period),
                                   .rollup_key = "day" };
    g_autoptr(GPtrArray) dimensions = g_ptr_array_new();
    g_autoptr(GArray) change_times = g_array_copy(query->change_times);
    SumsQuery by_class = *query;

    g_ptr_array_extend(dimensions, (GPtrArray *)query->dimensions, NULL, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(class_keys); i++)
        if (is_class_key_used(rates, i))
            g_ptr_array_add(dimensions, (void *)&class_keys[i].dimension);
    g_ptr_array_add(dimensions, (void *)&class_time);
    by_class.dimensions = dimensions;
    by_class.measure_mask |= rate_summary_get_measure_mask(rates);
    by_class.change_times =
        g_array_append_vals(change_times, rates->change_times->data, rates->change_times->len);
    by_class.matches_rollups = true;
    pricing_append_usage_charges(sql, rates, append_sums_query, &by_class);
}

void pricing_append_cost_sums(SqlBuilder *sql, const RateSummary *rates, const SumsQuery *query)
{
    sql_append(sql, "SELECT ");
    sums_append_keys(sql, query, UINT_MAX);
    sums_append_aggregates(sql, query, " FILTER (WHERE is_first)");
    pricing_append_cost_aggregates(sql);
    sql_append(sql, " FROM ");
    pricing_append_charges(sql, rates, query);
    sums_append_grouping(sql, query);
}

void pricing_append_cost_aggregates(SqlBuilder *sql)
{
    for (size_t i = 0; i < G_N_ELEMENTS(cost_aggregates); i++)
        sql_append(sql, ", %1$s(%2$s) AS %2$s", cost_aggregates[i].function,
                   cost_aggregates[i].name);
}

void pricing_append_cost_aggregate_names(SqlBuilder *sql)
{
    for (size_t i = 0; i < G_N_ELEMENTS(cost_aggregates); i++)
        sql_append(sql, ", %s", cost_aggregates[i].name);
}

void pricing_append_costs(SqlBuilder *sql, const char *relation)
{
    if (!relation) {
        sql_append(sql, ", (SELECT NULL::boolean AS has_mixed_currencies");
        for (size_t i = 0; i < cost_columns.count; i++)
            sql_append(sql, ", NULL%s AS %s",
                       cost_columns.items[i].unit == UNIT_FLAG ? "::boolean" : "",
                       cost_columns.items[i].name);
        sql_append(sql, ") costs");
        return;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(cost_aggregates); i++)
        sql_append(sql, "%s%s.%s", i ? ", " : ", LATERAL eff_store.compute_cost_totals(", relation,
                   cost_aggregates[i].name);
    sql_append(sql, ") costs");
}
