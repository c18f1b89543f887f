-- short-job-flood depends on the user's other jobs. So every short job is stored with the finding,
-- which applies only on a day with a flood.
CREATE OR REPLACE FUNCTION eff_store.get_flood_threshold(job_cluster text)
RETURNS TABLE (min_jobs float8)
LANGUAGE sql STABLE PARALLEL SAFE AS $$
SELECT coalesce(
    -- The subqueries do not refer to the job, so they run once per query.
    (SELECT jsonb_object_agg(cluster, value) FROM eff_store.setting WHERE name = 'flood-jobs') ->> job_cluster,
    (SELECT value FROM eff_store.setting WHERE name = 'flood-jobs' AND cluster = ''),
    eff_store.get_default_flood_jobs())::float8
$$;

COMMENT ON FUNCTION eff_store.get_flood_threshold IS 'Internal: the setting flood-jobs of job_cluster.';

-- In both functions, the condition on short_jobs is that of the index usage_day_short.
CREATE OR REPLACE FUNCTION eff_store.find_flood(job_cluster text, job_username text, run_until bigint)
RETURNS TABLE (day date, short_job_count float8)
LANGUAGE sql STABLE PARALLEL SAFE AS $$
SELECT min(u.day), sum(u.short_jobs)
FROM eff_store.usage_day u, eff_store.get_flood_threshold(job_cluster)
WHERE u.short_jobs > '0' AND u.cluster = job_cluster AND u.username = job_username
  -- As a subquery the day is a parameter, which row-level security allows in an index condition.
  AND u.day = (SELECT (to_timestamp(run_until) AT TIME ZONE (SELECT timezone FROM eff_store.warehouse))::date)
HAVING sum(u.short_jobs) >= min(min_jobs)
$$;

COMMENT ON FUNCTION eff_store.find_flood IS
    'Internal: a row if the user reached flood-jobs short jobs on the day of run_until (epoch seconds).';

CREATE OR REPLACE FUNCTION eff_store.list_floods(first_day integer, last_day integer)
RETURNS TABLE (cluster text, username text, day integer)
LANGUAGE sql STABLE PARALLEL SAFE AS $$
SELECT u.cluster, u.username, u.day - DATE 'epoch'
FROM (SELECT username, day, cluster, sum(short_jobs) AS short_job_count FROM eff_store.usage_day
      WHERE short_jobs > '0' AND day BETWEEN DATE 'epoch' + first_day AND DATE 'epoch' + last_day
      -- 10 is the minimum of flood-jobs. OFFSET keeps the slower lookup out of this filter.
      GROUP BY 1, 2, 3 HAVING sum(short_jobs) >= '10' OFFSET '0') u,
     eff_store.get_flood_threshold(u.cluster)
WHERE short_job_count >= min_jobs
$$;

COMMENT ON FUNCTION eff_store.list_floods IS
    'Internal: each user and day for which find_flood() has a row. The days count from 1970-01-01.';
