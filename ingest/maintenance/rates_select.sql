-- The members of each Rate. A row without a price is the valid_until of the row before it.
SELECT unit, trim_scale(price), CASE WHEN isfinite(valid_from) THEN extract(epoch FROM valid_from)::bigint END,
       extract(epoch FROM valid_until)::bigint,
       nullif(cluster, ''), nullif(partition, ''), nullif(qos, ''), nullif(gpu_type, '')
FROM (SELECT *, CASE WHEN lead(price) OVER series IS NULL THEN lead(valid_from) OVER series END AS valid_until
      FROM eff_store.rate
      WINDOW series AS (PARTITION BY unit, cluster, partition, qos, gpu_type ORDER BY valid_from)) r
WHERE price IS NOT NULL
