-- The selectors that no job has, in one string; NULL if there are none, or no jobs.
WITH used AS (SELECT DISTINCT cluster, partition, qos, gpu_type FROM eff_store.usage_month)
SELECT string_agg(selector, ', ' ORDER BY selector)
FROM (SELECT unnest(ARRAY['cluster ' || nullif(cluster, ''), 'partition ' || nullif(partition, ''),
                          'qos ' || nullif(qos, ''), 'gpu_type ' || nullif(gpu_type, '')])
      FROM eff_store.rate
      EXCEPT
      SELECT unnest(ARRAY['cluster ' || cluster, 'partition ' || partition, 'qos ' || qos, 'gpu_type ' || gpu_type])
      FROM used) AS unused (selector)
WHERE EXISTS (TABLE used)
