#include "query/summary/job_costs.h"

#include "base/containers.h"
#include "query/summary/branches.h"

#include <inttypes.h>

#define PRICE_CLASS_KEYS                                                                           \
    "cluster, partition, qos, gpu_type, gpu_job, interruption, unknown_units, instant"

/* Appends a subquery with job_key, price_class and the quantities of each slice. Each OFFSET
 * computes its columns once, however often they are read. */
static void append_slices(SqlBuilder *sql, const QuerySpec *spec, const RateSummary *rates,
                          const char *condition)
{
    g_autoptr(GArray) intervals = ARRAY_NEW(Period);
    const Branch branch = { .intervals = g_array_append_val(intervals, spec->period),
                            .change_times = rates->change_times };

    sql_append(sql, "(SELECT job_key, price_class, q.* FROM (SELECT job_key, " PRICE_CLASS_KEYS);
    measures_append_sum_inputs(sql, &job_measures, rate_summary_get_measure_mask(rates));
    branch_append_job_rows(
        sql, &branch, spec,
        (SliceOptions){ .by_day = true, .by_arch = true, .clips_to_department = true });
    sql_append(sql, "%s OFFSET '0') amounts, eff_store.get_price_class(" PRICE_CLASS_KEYS ")",
               condition);
    pricing_append_quantities(sql, rates, measure_format_slice_amount);
    sql_append(sql, " OFFSET '0') slices");
}

void job_costs_append_query(SqlBuilder *sql, const QuerySpec *spec, const RateSummary *rates,
                            const Projection *projection, const char *condition)
{
    sql_append(sql, "SELECT job_key, has_mixed_currencies");
    for (size_t i = 0; i < cost_columns.count; i++)
        if (projection_reads_column(projection, &cost_columns.items[i]))
            sql_append(sql, ", costs.%s", cost_columns.items[i].name);
    sql_append(sql, " FROM (SELECT job_key");
    pricing_append_cost_aggregates(sql);
    sql_append(sql, " FROM ");
    append_slices(sql, spec, rates, condition);
    sql_append(sql,
               " JOIN eff_store.list_class_prices(%" PRId64 ", %" PRId64
               ") USING (price_class), " PRICING_CHARGE_SQL " GROUP BY job_key) sums",
               spec->period.since, MIN(spec->period.until, MAX_TIME));
    pricing_append_costs(sql, "sums");
}
