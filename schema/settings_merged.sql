-- The settings of cluster $1 as one JSON object, in which the value of the highest rank wins. The
-- price settings are the rates in force whose only selector, if any, is the cluster.
SELECT jsonb_object_agg(name, value ORDER BY rank) AS chosen FROM (
    SELECT kind AS name, value, 0 AS rank FROM eff_store.config_history WHERE cluster = $1::text AND until_time IS NULL
    UNION ALL
    SELECT name, value, 1 + length(cluster) FROM eff_store.setting WHERE cluster IN ('', $1::text)
    UNION ALL
    SELECT left(unit, 3) || '-hour-price', price::text, 1 + length(cluster) FROM (
        SELECT DISTINCT ON (unit, cluster) * FROM eff_store.rate
        WHERE unit IN ('cpu_hour', 'gpu_hour') AND cluster IN ('', $1::text) AND partition || qos || gpu_type = ''
          AND valid_from <= now()
        ORDER BY unit, cluster, valid_from DESC) AS in_force
    WHERE price IS NOT NULL) AS given
