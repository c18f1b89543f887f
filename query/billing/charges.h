/* The charges of a period: the allocated quantity and its amount, for each unit and rate.
 * Statements, budgets and the column `cost` all get their figures from here.
 * schema/functions/list_prices.sql has the rule that selects a rate. */
#pragma once

#include "query/result_table.h"
#include "query/spec/spec.h"

/* Appends a SELECT statement for the jobs that match the bound `spec`, within its period. It may be
 * used as a subquery. `by` is a comma list of dimensions, such as "cluster,account,user,day".
 *
 * There is a row for each group, unit, rate and waiver whose quantity is not 0, in no order:
 *   (the columns of `by`)  as in a summary: cluster, account, username, day as text, ...
 *   unit                   cpu_hour, core_hour, gpu_hour, node_hour, gib_hour or billing_hour
 *   rate_valid_from, rate_cluster, rate_partition, rate_qos, rate_gpu_type
 *                          with `unit`, the primary key of eff_store.rate; NULL if unpriced
 *   price                  numeric; 0 with a waiver, and NULL if the quantity is unpriced
 *   currency               that of the jobs' cluster; '' if none is set
 *   waiver                 'node_failure' or 'preempted' if a setting waives the charge, else NULL
 *   quantity_us            numeric whole microseconds, which add up exactly over days and groups
 *   quantity, quantity_wasted, quantity_unmeasured   numeric hours
 *   amount, amount_wasted, amount_unmeasured         numeric; NULL if unpriced
 * Hours and amounts are rounded to 6 decimals. The runs whose quantity is unknown have a separate
 * row, in which the quantities are NULL, and the amounts too unless `price` is 0.
 *
 * `warnings` may be NULL. It receives a warning if the query needs jobs that were pruned. */
[[nodiscard]] bool charges_append_query(SqlBuilder *sql, const QuerySpec *spec, const char *by,
                                        ResultTable *warnings, GError **error);
