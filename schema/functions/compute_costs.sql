-- The cost of one row of a view. query/summary/pricing.c builds the query of the commands.

CREATE OR REPLACE FUNCTION eff_store.compute_job_cost(key bigint) RETURNS TABLE (cost numeric)
LANGUAGE sql STABLE PARALLEL SAFE AS $$
SELECT totals.cost
FROM (SELECT sum(amount_us) AS amount_us, bool_or(is_missing) AS is_missing
      FROM (SELECT price_class, quantities
            FROM eff_store.list_all_slice_bounds() bounds, eff_store.list_job_slices(bounds) j,
                 eff_store.get_price_class(cluster, partition, qos, gpu_type, gpu_job, interruption, unknown_units, start_time)
            WHERE job_key = key AND EXISTS (SELECT FROM eff_store.rate r WHERE r.price IS NOT NULL) OFFSET 0) slices,
           eff_store.find_prices(price_class),
           eff_store.compute_charge(unit_index, price, is_known, quantities, NULL, NULL)) sums,
     -- A job has one currency.
     eff_store.compute_cost_totals(amount_us, NULL, NULL, NULL, NULL, is_missing, '', '') totals
$$;

COMMENT ON FUNCTION eff_store.compute_job_cost IS 'Internal: the cost of the whole run of the job with job_key key.';

CREATE OR REPLACE FUNCTION eff_store.list_usage_quantities(first_day date, end_day date)
RETURNS TABLE (
    cluster text, username text, account text, partition text, qos text, arch text, gpu_job boolean,
    gpu_type text, interruption smallint, unknown_units smallint, start_time bigint,
    quantities float8[], wasted_quantities float8[], unmeasured_quantities float8[])
LANGUAGE sql STABLE PARALLEL SAFE AS $$
SELECT u.cluster, u.username, u.account, u.partition, u.qos, u.arch, u.gpu_job, u.gpu_type,
       u.interruption, u.unknown_units, CASE WHEN u.day = 'epoch' THEN 0 ELSE start_time END, q.*
FROM eff_store.usage_day() u, eff_store.get_day_start(u.day),
     eff_store.compute_quantities(
         u.used, u.smt, u.wasted, u.unmeasured, u.gpu, u.gpu_measured, u.gpu_used,
         u.core_allocated, u.core, u.core_used, u.node, u.node_wasted, u.node_unmeasured,
         u.mem, u.mem_measured, u.mem_used, u.billing, u.billing_wasted, u.billing_unmeasured) q
WHERE u.day >= first_day AND u.day < end_day
  AND u.day NOT IN (SELECT day FROM eff_store.list_split_days())
UNION ALL
SELECT s.* FROM eff_store.list_split_days() d, eff_store.list_split_day_slices(d.bounds) s
WHERE d.day >= first_day AND d.day < end_day
$$;

COMMENT ON FUNCTION eff_store.list_usage_quantities IS
    'Internal: the quantities from first_day until before end_day, in rows that span no change of rate.';

CREATE OR REPLACE FUNCTION eff_store.compute_usage_cost(
    first_day date, end_day date, usage_cluster text, usage_username text, usage_account text,
    usage_partition text, usage_qos text, usage_arch text, usage_gpu_job boolean)
RETURNS TABLE (
    cost numeric, cost_wasted numeric, cost_unmeasured numeric, currency text,
    cpu_hours_unpriced float8, gpu_hours_unpriced float8, fully_priced boolean, has_mixed_currencies boolean)
LANGUAGE sql STABLE PARALLEL SAFE AS $$
SELECT totals.*
FROM (SELECT sum(amount_us) AS amount_us, sum(amount_wasted_us) AS amount_wasted_us,
             sum(amount_unmeasured_us) AS amount_unmeasured_us, sum(cpu_unpriced_us) AS cpu_unpriced_us,
             sum(gpu_unpriced_us) AS gpu_unpriced_us, bool_or(is_missing) AS is_missing,
             min(currency) FILTER (WHERE price IS NOT NULL) AS currency
      FROM (SELECT price_class, quantities, wasted_quantities, unmeasured_quantities
            FROM eff_store.list_usage_quantities(first_day, end_day),
                 eff_store.get_price_class(cluster, partition, qos, gpu_type, gpu_job, interruption, unknown_units, start_time)
            WHERE EXISTS (SELECT FROM eff_store.rate r WHERE r.price IS NOT NULL)
              AND cluster = usage_cluster AND gpu_job = usage_gpu_job
              -- Unlike IS NOT DISTINCT FROM, this form can use an index, whose collation is "C".
              AND (username COLLATE "C" = usage_username OR username IS NULL AND usage_username IS NULL)
              AND account IS NOT DISTINCT FROM usage_account AND partition IS NOT DISTINCT FROM usage_partition
              AND qos IS NOT DISTINCT FROM usage_qos AND arch IS NOT DISTINCT FROM usage_arch
            OFFSET 0) usage,
           eff_store.find_prices(price_class),
           eff_store.compute_charge(unit_index, price, is_known,
                                    quantities, wasted_quantities, unmeasured_quantities)) sums,
     eff_store.compute_cost_totals(amount_us, amount_wasted_us, amount_unmeasured_us, cpu_unpriced_us, gpu_unpriced_us,
                                   is_missing, sums.currency, sums.currency) totals
$$;

COMMENT ON FUNCTION eff_store.compute_usage_cost IS 'Internal: the cost of a row of the usage views.';
