-- A row for each covered interval of each cluster. The columns are those of IntervalColumn.
SELECT cluster, sees_all::integer, first_start, last_end, registered_time, live_until, since_time, until_time
FROM eff_store.covered_time
ORDER BY cluster, since_time
