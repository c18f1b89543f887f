-- Pruned days count as loaded, since their totals remain. A cluster without covered time has one
-- empty interval, at its last job.
CREATE OR REPLACE FUNCTION eff_store.list_loaded_intervals()
RETURNS TABLE (cluster text, since_time bigint, until_time bigint, previous_until_time bigint, last_job_time bigint,
               sees_all boolean)
LANGUAGE sql STABLE PARALLEL SAFE AS $$
SELECT e.cluster, CASE WHEN c.since_time <= e.pruned_time THEN w.first_time ELSE coalesce(c.since_time, e.last_end) END,
       coalesce(c.until_time, e.last_end),
       coalesce(lag(c.until_time) OVER (PARTITION BY e.cluster ORDER BY c.since_time), e.registered_time),
       e.last_end, e.sees_all
FROM eff_store.warehouse w, eff_store.cluster_extent e LEFT JOIN eff_store.covered_time c USING (cluster)
$$;

COMMENT ON FUNCTION eff_store.list_loaded_intervals IS
    'Internal: the intervals for which the rollups have all jobs of a cluster, each with the end of the previous one.';
