-- The pricing rule. The arguments are keys of the usage rollups and a time in epoch seconds. A NULL
-- interruption marks a rollup row from before cluster.pricing_keys_time, whose GPU type is unknown
-- too; a unit whose price depends on either is then unpriced. Such rows are of months that
-- were pruned in format 2 or 3. In them, a rate with a GPU type leaves its unit unpriced for GPU
-- jobs, a waiver leaves every unit with a positive price unpriced, and core hours are unknown.
--
-- There is a row for each unit that has a rate. A row without a price is for unpriced hours: CPU
-- hours need a rate of cpu_hour or core_hour, and GPU hours one of gpu_hour, unless node_hour or
-- billing_hour prices the whole allocation. So there is always at least one row.
CREATE OR REPLACE FUNCTION eff_store.list_prices(
    job_cluster text, job_partition text, job_qos text, job_gpu_type text, gpu_job boolean,
    interruption smallint, unknown_units smallint, rate_time bigint)
RETURNS TABLE (
    unit text, unit_index integer, rate_valid_from timestamptz, rate_cluster text, rate_partition text,
    rate_qos text, rate_gpu_type text, price numeric, currency text, waiver text,
    is_first boolean, -- true in exactly one row
    is_known boolean) -- the quantity is known: a NULL sum is of runs without any time
LANGUAGE sql STABLE PARALLEL SAFE AS $$
SELECT unit, unit_index, valid_from, cluster, partition, qos, gpu_type, price, currency, waiver,
       row_number() OVER () = 1, NOT is_unknown AND interruption IS NOT NULL
FROM (
    SELECT u.unit, u.unit_index::integer, r.valid_from, r.cluster, r.partition, r.qos, r.gpu_type, p.*,
           best.unit IS NOT NULL AS has_candidate, s.currency,
           CASE WHEN r.price IS NOT NULL THEN s.waiver END AS waiver,
           bool_or(p.price = 0 OR p.price > 0 AND NOT is_unknown)
               FILTER (WHERE u.unit = ANY ('{core_hour,node_hour,billing_hour}')) OVER () AS covers_cpus,
           bool_or(p.price = 0 OR p.price > 0 AND NOT is_unknown)
               FILTER (WHERE u.unit = ANY ('{node_hour,billing_hour}')) OVER () AS covers_gpus
    FROM (SELECT coalesce(chosen ->> 'currency', '') AS currency,
                 CASE WHEN interruption = 2 AND chosen ->> 'charge-node-failures' = 'no' THEN 'node_failure'
                      WHEN interruption = 3 AND chosen ->> 'charge-preempted' = 'no' THEN 'preempted' END AS waiver,
                 'no' IN (chosen ->> 'charge-node-failures', chosen ->> 'charge-preempted') AS has_waivers
          FROM (SELECT jsonb_object_agg(name, value ORDER BY cluster) AS chosen FROM eff_store.setting
                WHERE cluster IN ('', job_cluster)) merged) s
    CROSS JOIN unnest('{cpu_hour,core_hour,gpu_hour,node_hour,gib_hour,billing_hour}'::text[])
        WITH ORDINALITY u (unit, unit_index) -- as in ChargeUnit
    LEFT JOIN (
        -- The rate with the most selectors. An import refuses ties, so the other keys only make the
        -- result deterministic.
        SELECT DISTINCT ON (unit) * FROM (
            SELECT DISTINCT ON (unit, cluster, partition, qos, gpu_type) * FROM eff_store.rate
            WHERE cluster IN ('', job_cluster) AND partition IN ('', job_partition) AND qos IN ('', job_qos)
              AND (gpu_type IN ('', job_gpu_type) OR gpu_job AND interruption IS NULL)
              AND valid_from <= to_timestamp(rate_time)
            ORDER BY unit, cluster, partition, qos, gpu_type, valid_from DESC) in_force
        WHERE price IS NOT NULL
        ORDER BY unit, num_nulls(nullif(cluster, ''), nullif(partition, ''), nullif(qos, ''), nullif(gpu_type, '')),
                 gpu_type DESC, qos DESC, partition DESC
    ) best ON best.unit = u.unit
    LEFT JOIN LATERAL (SELECT best.*) r
        ON interruption IS NOT NULL OR best.gpu_type = '' AND (best.price = 0 OR s.has_waivers IS NOT TRUE)
    CROSS JOIN LATERAL (
        SELECT CASE WHEN s.waiver IS NULL THEN r.price ELSE 0 * r.price END AS price,
               coalesce((unknown_units >> (u.unit_index::integer - 1)) & 1 = 1,
                        interruption IS NULL AND u.unit = 'core_hour') AS is_unknown) p
) units
WHERE CASE unit WHEN 'cpu_hour' THEN has_candidate OR covers_cpus IS NOT TRUE
                WHEN 'gpu_hour' THEN has_candidate AND (gpu_job OR is_unknown) OR gpu_job AND covers_gpus IS NOT TRUE
                ELSE has_candidate END
$$;

COMMENT ON FUNCTION eff_store.list_prices IS 'Internal: the price of each unit for a class of runs at rate_time.';
