-- Each job's quantity for each line key, as the body of job_charge: see statement_lines.c, which
-- defines job_slice. A job may have several rows. Unlike charges_append_query(), it keeps the
-- jobs in arrays until the prices are joined, and splits no run by day, which is several times faster.
WITH job_group AS MATERIALIZED (
    SELECT cluster, account, username, partition, qos, gpu_type, gpu_job, interruption, unknown_units, start_time,
           -- A class has NULL keys, so the join is on its text.
           ROW(cluster, partition, qos, gpu_type, gpu_job, interruption, unknown_units, start_time)::text AS class,
           array_agg(job_id) AS job_ids, array_agg(quantities) AS quantities
    FROM job_slice GROUP BY 1, 2, 3, 4, 5, 6, 7, 8, 9, 10
), class_price AS MATERIALIZED (
    SELECT class, p.*
    FROM (SELECT DISTINCT class, cluster, partition, qos, gpu_type, gpu_job, interruption, unknown_units, start_time
          FROM job_group) classes,
         eff_store.list_prices(cluster, partition, qos, gpu_type, gpu_job, interruption, unknown_units, start_time) p
), priced_group AS (
    SELECT g.cluster, a.lineage, g.account, g.username, p.unit, nullif(p.rate_partition, '') AS rate_partition,
           nullif(p.rate_qos, '') AS rate_qos, nullif(p.rate_gpu_type, '') AS rate_gpu_type, p.price, p.waiver,
           NOT p.is_known AND g.quantities[1][p.unit_index] IS NULL AS is_unknown,
           g.job_ids, g.quantities[:][p.unit_index:p.unit_index] AS quantities_us
    FROM job_group g JOIN class_price p USING (class)
    LEFT JOIN eff_store.account a ON (a.cluster, a.account) = (g.cluster, g.account) AND a.during @> g.start_time
)
SELECT * FROM (SELECT cluster, lineage, account, username, unit, rate_partition, rate_qos, rate_gpu_type, price, waiver,
                      is_unknown, unnest(job_ids) AS job_id, unnest(quantities_us) AS quantity_us
               FROM priced_group
               -- The planner sorts before unnest(), which saves sorting the jobs to group them by line.
               ORDER BY 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11) jobs
WHERE is_unknown OR quantity_us <> '0'
