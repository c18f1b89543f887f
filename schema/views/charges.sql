-- Costs have 9 decimals, so that the sum of a million rows is still exact to a cent. A function's
-- results have the default collation, which the indexes do not.
CREATE OR REPLACE VIEW eff.charges AS
SELECT s.job_key, s.cluster, s.job_id, s.username, s.account, s.department, s.partition, s.qos, s.gpu_type,
       s.state, m.month, s.unit, nullif(s.rate_valid_from, '-infinity') AS rate_valid_from,
       nullif(s.rate_cluster, '') AS rate_cluster, nullif(s.rate_partition, '') AS rate_partition,
       nullif(s.rate_qos, '') AS rate_qos, nullif(s.rate_gpu_type, '') AS rate_gpu_type,
       s.price, nullif(s.currency, '') AS currency, s.waiver,
       eff_store.convert_from_us(c.quantity_us, 9) AS quantity,
       eff_store.convert_from_us(c.amount_us, 9) AS cost,
       eff_store.convert_from_us(c.amount_wasted_us, 9) AS cost_wasted,
       eff_store.convert_from_us(c.amount_unmeasured_us, 9) AS cost_unmeasured
FROM eff_store.list_months() m,
     LATERAL (
         SELECT j.job_key, j.cluster COLLATE "C", j.job_id COLLATE "C", j.username COLLATE "C", j.account COLLATE "C",
                d.department COLLATE "C", j.partition COLLATE "C", j.qos COLLATE "C", j.gpu_type COLLATE "C", j.state,
                p.unit, p.rate_valid_from, p.rate_cluster, p.rate_partition, p.rate_qos, p.rate_gpu_type,
                p.price, p.currency, p.waiver, p.is_known,
                ARRAY[sum(j.quantities[p.unit_index])] AS quantities,
                ARRAY[sum(j.wasted_quantities[p.unit_index])] AS wasted_quantities,
                ARRAY[sum(j.unmeasured_quantities[p.unit_index])] AS unmeasured_quantities
         FROM eff_store.list_job_slices(m.bounds) j
         CROSS JOIN eff_store.get_price_class(j.cluster, j.partition, j.qos, j.gpu_type, j.gpu_job, j.interruption,
                                              j.unknown_units, j.start_time)
         JOIN eff_store.list_class_prices(m.bounds[1], m.bounds[cardinality(m.bounds)]) p USING (price_class)
         LEFT JOIN eff_store.find_department(j.cluster, j.account, j.start_time) d ON true
         GROUP BY 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20
         HAVING coalesce(sum(j.quantities[p.unit_index]) <> '0', NOT p.is_known)) s,
     -- Each array has only the row's unit.
     eff_store.compute_charge(1, s.price, s.is_known, s.quantities, s.wasted_quantities, s.unmeasured_quantities) c;

COMMENT ON VIEW eff.charges IS
    'One row for each job, month and rate, and for its unpriced hours. It lacks pruned jobs, whose cost is in eff.usage_monthly. Sum only within one currency.';
COMMENT ON COLUMN eff.charges.job_key IS 'The job record''s key in eff.jobs.';
COMMENT ON COLUMN eff.charges.department IS
    'The account''s topmost ancestor below root during these hours. A move within the month splits the row.';
COMMENT ON COLUMN eff.charges.month IS
    'The month''s first day, in the warehouse''s time zone. NULL for jobs that were loaded without any times.';
COMMENT ON COLUMN eff.charges.unit IS 'cpu_hour, core_hour, gpu_hour, node_hour, gib_hour or billing_hour.';
COMMENT ON COLUMN eff.charges.rate_valid_from IS 'The valid_from of the rate in eff.rates.';
COMMENT ON COLUMN eff.charges.rate_cluster IS 'The cluster of the rate in eff.rates.';
COMMENT ON COLUMN eff.charges.rate_partition IS 'The partition of the rate in eff.rates.';
COMMENT ON COLUMN eff.charges.rate_qos IS 'The qos of the rate in eff.rates.';
COMMENT ON COLUMN eff.charges.rate_gpu_type IS 'The gpu_type of the rate in eff.rates.';
COMMENT ON COLUMN eff.charges.price IS 'The price of one unit: 0 with a waiver, and NULL if the hours are unpriced.';
COMMENT ON COLUMN eff.charges.currency IS 'The currency of the job''s cluster.';
COMMENT ON COLUMN eff.charges.waiver IS 'node_failure or preempted, if a setting waives the charge.';
COMMENT ON COLUMN eff.charges.quantity IS 'The allocated hours of the unit; NULL if they are unknown.';
COMMENT ON COLUMN eff.charges.cost IS 'quantity times price, to 9 decimals.';
COMMENT ON COLUMN eff.charges.cost_wasted IS 'The part of cost that is for hours that were measured and idle.';
COMMENT ON COLUMN eff.charges.cost_unmeasured IS 'The part of cost that is for hours whose usage is unknown.';
