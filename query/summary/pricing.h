/* Builds the query that prices sums of measures. The runs are first summed by class, which is what
 * a price depends on, so that each price is looked up once and few numerics are multiplied. */
#pragma once

#include "query/spec/projection.h"
#include "query/summary/sums.h"

/* What a query needs to know about the rates. */
typedef struct {
    GArray *change_times; /* int64_t, sorted: when a rate begins or ends */
    unsigned units;       /* a bit for each ChargeUnit that has a rate; 0 if there are no rates */
    unsigned selectors;   /* a bit for each RollupKey that a rate selects by */
} RateSummary;

/* Fills `rates`, which must be zeroed. */
[[nodiscard]] bool rate_summary_read(RateSummary *rates, const Session *session, GError **error);
/* Like rate_summary_read(), but does nothing unless `projection` needs costs. If it names one and
 * there are no rates, adds a warning to `table`. `session` may be NULL. */
[[nodiscard]] bool rate_summary_read_for_projection(RateSummary *rates, const Session *session,
                                                    const Projection *projection,
                                                    ResultTable *table, GError **error);
void rate_summary_clear(RateSummary *rates);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RateSummary, rate_summary_clear)

/* Returns the mask of the job_measures that pricing reads. */
uint64_t rate_summary_get_measure_mask(const RateSummary *rates);

/* Appends the FROM item `q`, a call of eff_store.compute_quantities(), after a comma.
 * `format_measure` returns the SQL expression of each argument. */
typedef const char *MeasureFormatter(SqlBuilder *sql, const Measure *measure);
void pricing_append_quantities(SqlBuilder *sql, const RateSummary *rates,
                               MeasureFormatter *format_measure);

/* The FROM items that pricing_append_cost_aggregates() reads. They follow `q` and a row of
 * eff_store.list_prices(). */
#define PRICING_CHARGE_SQL                                                                                         \
    "eff_store.compute_charge(unit_index, price, is_known, quantities, wasted_quantities, unmeasured_quantities)," \
    " LATERAL (SELECT priced_currency AS first_currency, priced_currency AS last_currency"                         \
    " FROM (SELECT CASE WHEN price IS NOT NULL THEN currency END COLLATE \"C\" AS priced_currency) c) currencies"

/* Appends a subquery `j`, with a row for each class and unit in each group of `query`, which sums
 * job_measures. Its columns are those of sums_append_query(), of eff_store.list_prices() and of
 * eff_store.compute_charge(), and `is_first`, which is true for one row of each class. */
void pricing_append_charges(SqlBuilder *sql, const RateSummary *rates, const SumsQuery *query);

/* Like pricing_append_charges(), for other sums. `append_usage` appends a query with the measures
 * of rate_summary_get_measure_mask(), and with the columns class_cluster, class_partition,
 * class_qos, class_gpu_type, class_gpu_job, class_interruption, class_unknown_units and class_time,
 * which are the arguments of eff_store.list_prices(). */
typedef void UsageAppender(SqlBuilder *sql, const void *context);
void pricing_append_usage_charges(SqlBuilder *sql, const RateSummary *rates,
                                  UsageAppender *append_usage, const void *context);

/* Appends a query like sums_append_query(), followed by the columns of
 * pricing_append_cost_aggregates(). */
void pricing_append_cost_sums(SqlBuilder *sql, const RateSummary *rates, const SumsQuery *query);

/* Appends the aggregates from which cost_columns are computed, each after a comma. Their input is
 * the rows of pricing_append_charges(), or the results of these aggregates. */
void pricing_append_cost_aggregates(SqlBuilder *sql);
/* Appends the names of those aggregates, each after a comma. */
void pricing_append_cost_aggregate_names(SqlBuilder *sql);

/* Appends the FROM item `costs`, which cost_columns read, for the aggregates in `relation`. If that
 * is NULL, every column is NULL. */
void pricing_append_costs(SqlBuilder *sql, const char *relation);
