CREATE OR REPLACE VIEW eff.rates AS
SELECT nullif(valid_from, '-infinity') AS valid_from, valid_until,
       nullif(cluster, '') AS cluster, nullif(partition, '') AS partition, nullif(qos, '') AS qos,
       nullif(gpu_type, '') AS gpu_type, unit, price,
       (SELECT value FROM eff_store.setting s WHERE name = 'currency' AND s.cluster IN ('', r.cluster)
        ORDER BY s.cluster DESC LIMIT 1) AS currency
FROM (SELECT *, lead(valid_from) OVER (PARTITION BY unit, cluster, partition, qos, gpu_type
                                       ORDER BY valid_from) AS valid_until
      FROM eff_store.rate) r
WHERE price IS NOT NULL;

COMMENT ON VIEW eff.rates IS
    'One row for each rate. For each unit, the rate in force with the most selectors that match a job applies.';
COMMENT ON COLUMN eff.rates.valid_from IS 'The time from which the rate is in force; NULL for all history.';
COMMENT ON COLUMN eff.rates.valid_until IS 'The time at which it was replaced or ended; NULL if it was not.';
COMMENT ON COLUMN eff.rates.cluster IS 'A selector: the cluster, or NULL for all.';
COMMENT ON COLUMN eff.rates.partition IS 'A selector: the partition, or NULL for all.';
COMMENT ON COLUMN eff.rates.qos IS 'A selector: the QOS, or NULL for all.';
COMMENT ON COLUMN eff.rates.gpu_type IS 'A selector: the GPU type, or NULL for all.';
COMMENT ON COLUMN eff.rates.unit IS 'cpu_hour, core_hour, gpu_hour, node_hour, gib_hour or billing_hour.';
COMMENT ON COLUMN eff.rates.price IS 'The price of one unit.';
COMMENT ON COLUMN eff.rates.currency IS
    'The setting currency. A cluster that has its own currency is charged in that, at any rate.';
