-- list_prices() takes about 70 microseconds, so a query calls it once for each price class: a
-- combination of its arguments. The monthly rollup has every class that occurs. Times are epoch
-- seconds.

-- Returns a set because the planner does not inline a scalar function that reads a table.
CREATE OR REPLACE FUNCTION eff_store.get_price_class(
    cluster text, partition text, qos text, gpu_type text, gpu_job boolean,
    interruption smallint, unknown_units smallint, rate_time bigint)
RETURNS TABLE (price_class text)
LANGUAGE sql STABLE PARALLEL SAFE AS $$
SELECT ROW(cluster, partition, qos, gpu_type, gpu_job, interruption, unknown_units,
           width_bucket(rate_time, ARRAY(SELECT change_time FROM eff_store.list_rate_changes() ORDER BY 1)))::text
$$;

COMMENT ON FUNCTION eff_store.get_price_class IS 'Internal: a key for the arguments of list_prices(), without NULLs.';

-- STRICT prevents inlining, so that this is planned only if it is called.
CREATE OR REPLACE FUNCTION eff_store.list_job_classes(since_time bigint, until_time bigint)
RETURNS TABLE (cluster text, partition text, qos text, gpu_type text, gpu_job boolean,
               interruption smallint, unknown_units smallint)
LANGUAGE sql STABLE STRICT PARALLEL SAFE ROWS 10 AS $$
SELECT DISTINCT cluster, partition, qos, gpu_type, gpu_job, interruption, unknown_units
FROM eff_store.list_job_slices(ARRAY[since_time, until_time])
$$;

COMMENT ON FUNCTION eff_store.list_job_classes IS 'Internal: the keys for pricing of the jobs in a period.';

CREATE OR REPLACE FUNCTION eff_store.list_class_prices(since_time bigint, until_time bigint)
RETURNS TABLE (
    price_class text, unit text, unit_index integer, rate_valid_from timestamptz, rate_cluster text,
    rate_partition text, rate_qos text, rate_gpu_type text, price numeric, currency text, waiver text,
    is_first boolean, is_known boolean)
LANGUAGE sql STABLE STRICT PARALLEL SAFE ROWS 100 AS $$
WITH used_keys AS (
    -- The margins of a day cover every time zone.
    SELECT cluster, partition, qos, gpu_type, gpu_job, interruption, unknown_units,
           greatest(since_time, (min(day) - date 'epoch' - 1) * 86400::bigint) AS first_time,
           least(until_time - 1, (max(day) - date 'epoch' + 32) * 86400::bigint) AS last_time
    FROM eff_store.usage_month
    WHERE day BETWEEN date 'epoch' + (since_time / 86400 - 32)::integer AND date 'epoch' + (until_time / 86400 + 1)::integer
    GROUP BY 1, 2, 3, 4, 5, 6, 7
    UNION ALL
    -- The rollups of pruned months do not follow the jobs that remain in them.
    SELECT k.*, since_time, end_time - 1
    FROM (SELECT least(max(pruned_time), until_time) AS end_time FROM eff_store.cluster
          HAVING max(pruned_time) > since_time) pruned,
         eff_store.list_job_classes(since_time, end_time) k
    UNION ALL
    -- Nor do they follow a job that changed between two prunings.
    SELECT DISTINCT cluster, partition, qos, gpu_type, gpu_job, interruption, unknown_units, start_time, start_time
    FROM eff_store.pruned_slice WHERE start_time >= since_time AND start_time < until_time
), lookups AS (
    -- A value that no rate selects has the price of NULL.
    SELECT k.cluster, CASE WHEN k.partition IN (SELECT partition FROM eff_store.rate) THEN k.partition END AS partition,
           CASE WHEN k.qos IN (SELECT qos FROM eff_store.rate) THEN k.qos END AS qos,
           CASE WHEN k.gpu_type IN (SELECT gpu_type FROM eff_store.rate) THEN k.gpu_type END AS gpu_type,
           k.gpu_job, k.interruption, k.unknown_units, rate_time, array_agg(DISTINCT price_class COLLATE "C") AS price_classes
    FROM used_keys k,
         (SELECT ARRAY(SELECT 0 UNION SELECT change_time FROM eff_store.list_rate_changes() ORDER BY 1) AS times OFFSET 0) changes,
         unnest(times[width_bucket(first_time, times) : width_bucket(last_time, times)]) rate_time,
         eff_store.get_price_class(k.cluster, k.partition, k.qos, k.gpu_type, k.gpu_job, k.interruption, k.unknown_units, rate_time)
    GROUP BY 1, 2, 3, 4, 5, 6, 7, 8
)
SELECT unnest(price_classes), p.*
FROM lookups, eff_store.list_prices(cluster, partition, qos, gpu_type, gpu_job, interruption, unknown_units, rate_time) p
$$;

COMMENT ON FUNCTION eff_store.list_class_prices IS
    'Internal: the rows of list_prices() for at least the price classes of the runs from since_time, which is 0 or more, to until_time.';

CREATE OR REPLACE FUNCTION eff_store.build_price_map(since_time bigint, until_time bigint) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE AS $$
SELECT jsonb_object_agg(price_class, prices)
FROM (SELECT price_class, jsonb_agg(jsonb_build_array(unit_index, price, currency, is_known)) AS prices
      FROM eff_store.list_class_prices(since_time, until_time) GROUP BY price_class) classes
$$;

COMMENT ON FUNCTION eff_store.build_price_map IS 'Internal: the rows of list_class_prices() by price class, for find_prices().';

-- For a subquery that runs for each row, and so cannot join list_class_prices(). The map is built
-- once for each query, for all time.
CREATE OR REPLACE FUNCTION eff_store.find_prices(price_class text)
RETURNS TABLE (unit_index integer, price numeric, currency text, is_known boolean)
LANGUAGE sql STABLE PARALLEL SAFE AS $$
SELECT (item -> 0)::integer, nullif(item -> 1, 'null')::numeric, item ->> 2, (item -> 3)::boolean
FROM (SELECT jsonb_array_elements((SELECT eff_store.build_price_map(0, 4294967296)) -> price_class) AS item) items
OFFSET 0
$$;

COMMENT ON FUNCTION eff_store.find_prices IS 'Internal: the price of each unit for price_class.';
