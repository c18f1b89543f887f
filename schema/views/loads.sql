CREATE OR REPLACE VIEW eff.loads AS
WITH polls AS (
    -- The interval of a load of polls starts where the previous one ends. The first includes the backfill.
    SELECT load_id, coalesce(lag(until_time) OVER (PARTITION BY cluster ORDER BY load_id),
                             least(to_timestamp(live_since), until_time)) AS since_time, until_time
    FROM (SELECT DISTINCT load_id, cluster, date_trunc('second', coalesce(observed_time, load_time)) AS until_time
          FROM eff_store.load() JOIN eff_store.load_cluster() USING (load_id) WHERE kind = 'polls') poll_loads
    JOIN eff_store.cluster_extent USING (cluster)
), intervals AS (
    SELECT load_id, to_timestamp(since_time) AS since_time, to_timestamp(until_time) AS until_time
    FROM eff_store.load_interval()
    UNION ALL TABLE polls
)
SELECT load_id, kind, source, load_time, observed_time, coalesce(clusters, '{}') AS clusters,
       since_time, until_time, job_rows, timezone
FROM eff_store.load()
LEFT JOIN (SELECT load_id, array_agg(DISTINCT cluster) AS clusters, sum(job_rows)::bigint AS job_rows
           FROM eff_store.load_cluster() WHERE cluster IS NOT NULL GROUP BY load_id) filed USING (load_id)
LEFT JOIN (SELECT load_id, min(since_time) AS since_time, max(until_time) AS until_time
           FROM intervals GROUP BY load_id) covered USING (load_id);

COMMENT ON VIEW eff.loads IS 'One row for each file that was loaded, and for each day''s polls or samples of a cluster.';
COMMENT ON COLUMN eff.loads.load_id IS 'The argument of `sreport-eff db unload`. It increases with each load.';
COMMENT ON COLUMN eff.loads.kind IS 'jobs, nodes, events, accounts, profile, polls or samples.';
COMMENT ON COLUMN eff.loads.source IS 'The file''s name as it was given, the executable that was polled, or the source of samples.';
COMMENT ON COLUMN eff.loads.load_time IS 'When it was loaded.';
COMMENT ON COLUMN eff.loads.observed_time IS 'When Slurm reported it; where two reports disagree, the later wins. NULL if it was loaded in format 2.';
COMMENT ON COLUMN eff.loads.clusters IS 'The clusters that its rows were assigned to.';
COMMENT ON COLUMN eff.loads.since_time IS 'The start of the interval for which it has all jobs, or of the first of several; NULL if there is none.';
COMMENT ON COLUMN eff.loads.until_time IS 'The end of that interval, or of the last.';
COMMENT ON COLUMN eff.loads.job_rows IS 'The number of job rows, excluding step rows.';
COMMENT ON COLUMN eff.loads.timezone IS 'The zone in which its times without an offset were read.';
