-- Finds a task that is stored with JobID only, and a record from a file without JobID that has the same
-- start or end and no conflicting column. A task's raw id is never less than its parent's.
-- It misses tasks without those times, and tasks that were in different phases in the two dumps.
WITH raw_ids AS MATERIALIZED (
    SELECT min(first_job_id) AS first_id, max(last_job_id) AS last_id
    FROM eff_store.archive JOIN eff_store.load_chunk USING (digest) JOIN eff_store.load USING (load_id)
    WHERE lacks_job_id AND load.kind = 'jobs'
), runs AS MATERIALIZED (
    SELECT cluster, job_id, raw_id, composite_id, submit_time, start_time, end_time, username, job_name,
           nodelist, cpus, shared_time
    FROM eff_store.job, LATERAL (VALUES (start_time), (end_time)) times (shared_time)
    WHERE (SELECT first_id FROM raw_ids) IS NOT NULL AND nodes > 0 AND shared_time IS NOT NULL
      AND (raw_id IS NULL OR composite_id IS NULL AND array_id IS NULL
           AND raw_id BETWEEN (SELECT first_id FROM raw_ids) AND (SELECT last_id FROM raw_ids))
)
SELECT task.job_id, bare.raw_id FROM runs task JOIN runs bare USING (cluster, shared_time)
WHERE (SELECT true FROM eff_store.job WHERE raw_id IS NULL ORDER BY raw_id LIMIT 1)
  AND task.raw_id IS NULL AND bare.raw_id >= task.composite_id >> 30
  AND (task.submit_time = bare.submit_time AND task.start_time = bare.start_time
       AND task.end_time = bare.end_time AND task.username = bare.username AND task.cpus = bare.cpus
       AND (task.job_name = bare.job_name OR concat(task.job_name, bare.job_name) LIKE '%+%')
       AND task.nodelist = bare.nodelist) IS NOT FALSE
LIMIT 1
