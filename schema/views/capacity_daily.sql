-- Returns the period for which a cluster's outages are known: the union of the polled period and
-- that of the loaded event files. registered_time and live_until are columns of cluster_extent.
CREATE OR REPLACE FUNCTION eff_store.get_event_period(cluster_name text, registered_time bigint, live_until bigint)
RETURNS TABLE (since_time bigint, until_time bigint) LANGUAGE sql STABLE ROWS 1 AS $$
SELECT least(CASE WHEN live_until IS NOT NULL THEN registered_time END,
             CASE WHEN observed IS NOT NULL THEN
                 (SELECT min(start_time) FROM eff_store.event() WHERE cluster = cluster_name AND node <> '') END),
       greatest(live_until, observed)
FROM (SELECT floor(extract(epoch FROM max(observed_time)))::bigint AS observed
      FROM eff_store.load() JOIN eff_store.load_cluster() USING (load_id)
      WHERE kind = 'events' AND cluster = cluster_name) files
$$;

COMMENT ON FUNCTION eff_store.get_event_period IS
    'Internal: when a cluster''s outages are known, in epoch seconds; NULL for never.';

-- `known_until` is the end of get_event_period(). A NULL node stands for all, and `kind` is one of:
--   down     also while slurmdbd had lost the controller, as in sreport
--   planned  in maintenance, or hardware that is powered down
--   partial  only `tres` is drained
--   absent   the node does not exist, unless a job runs on it
CREATE OR REPLACE FUNCTION eff_store.list_outages(cluster_name text, known_until bigint)
RETURNS TABLE (since_time bigint, until_time bigint, node text, kind text, tres text)
LANGUAGE sql STABLE AS $$
WITH on_demand AS (
    SELECT name, provisioning, coalesce(since_time, 0) AS since, coalesce(until_time, 9999999999) AS until
    FROM eff_store.node WHERE cluster = cluster_name AND provisioning IN ('cloud', 'future')
), events AS (
    SELECT start_time AS since, coalesce(end_time, known_until, 9999999999) AS until, nullif(node, '') AS node,
           CASE WHEN node = '' THEN 'down'
                WHEN state ~ '^FUT' THEN 'absent'
                WHEN state ~ '~|^POW' AND node IN (SELECT name FROM on_demand) THEN 'absent'
                -- The TRES of an event that affects a whole node includes its CPUs.
                WHEN state ~ '^DEG|[?]$' OR tres <> '' AND tres !~ '(^|,)cpu=' THEN 'partial'
                WHEN state ~ '[~$]|^MAINT|^POW' THEN 'planned'
                ELSE 'down' END AS kind,
           tres
    FROM eff_store.event() WHERE cluster = cluster_name AND (node <> '' OR reason = 'slurmctld disconnect')
), first_absences AS (
    SELECT node AS name, min(since) AS first_absence FROM events WHERE kind = 'absent' GROUP BY 1
)
TABLE events
UNION ALL
-- A cloud or future node is absent outside the period of known events. A cloud node without events
-- was never powered down if other nodes have such events.
SELECT gap.since, gap.until, name, 'absent', ''
FROM on_demand LEFT JOIN first_absences USING (name),
     coalesce(first_absence, CASE WHEN provisioning = 'cloud' THEN (SELECT min(first_absence) FROM first_absences) END) AS known_since,
     LATERAL (VALUES (since, least(until, known_since)),
                     (greatest(since, coalesce(known_until, known_since)), CASE WHEN known_since IS NOT NULL THEN until END)) gap (since, until)
WHERE gap.since < gap.until
$$;

COMMENT ON FUNCTION eff_store.list_outages IS
    'Internal: when a cluster''s nodes were down or did not exist, in epoch seconds.';

CREATE OR REPLACE VIEW eff.capacity_daily AS
WITH absences AS (
    SELECT cluster, outage.node, outage.since_time, outage.until_time
    FROM eff_store.cluster_extent, eff_store.get_event_period(cluster, registered_time, live_until) known,
         eff_store.list_outages(cluster, known.until_time) outage
    WHERE kind = 'absent' AND outage.since_time < outage.until_time
), runs AS (
    -- Expands only the node lists that may contain a node of `absences`.
    SELECT cluster, node, run_from, run_until
    FROM (SELECT cluster, '(^|,)(' || string_agg(DISTINCT substring(node FROM '^[A-Za-z_-]*'), '|') || ')' AS pattern
          FROM absences GROUP BY 1) prefixes,
         LATERAL (SELECT nodelist, run_from, run_until FROM eff_store.job() j
                  WHERE j.cluster = prefixes.cluster AND nodelist ~ pattern AND nodes > 0 AND run_from < run_until
                  OFFSET 0) jobs,
         eff.expand_nodelist(nodelist) node
), changes (cluster, node, change_time, absence_step, run_step) AS (
    SELECT cluster, node, change_time, step, 0
    FROM absences, LATERAL (VALUES (since_time, 1), (until_time, -1)) bounds (change_time, step)
    UNION ALL
    SELECT cluster, node, change_time, 0, step
    FROM runs, LATERAL (VALUES (run_from, 1), (run_until, -1)) bounds (change_time, step)
), states AS (
    SELECT cluster, node AS name, change_time AS since, lead(change_time) OVER in_order AS until,
           sum(absence_step) OVER in_order > 0 AND sum(run_step) OVER in_order = 0 AS is_absent
    FROM changes WINDOW in_order AS (PARTITION BY cluster, node ORDER BY change_time)
), signed_periods AS (
    SELECT cluster, name, arch, since_time, until_time, 1 AS sign, cpus, mem_bytes, mem_scheduled, gpu_capacity, gpus_accounted
    FROM eff_store.node
    UNION ALL
    SELECT cluster, name, arch, greatest(since_time, since), least(until_time, until), -1, cpus, mem_bytes,
           mem_scheduled, gpu_capacity, gpus_accounted
    FROM eff_store.node JOIN states USING (cluster, name) WHERE is_absent
), shapes AS (
    SELECT cluster, arch, since_time, until_time, sum(sign * cpus) AS cpus, sum(sign * gpu_capacity::numeric) AS gpus,
           sum(sign * mem_bytes) / 1073741824 AS gib, bool_and(mem_scheduled AND mem_bytes IS NOT NULL) AS has_mem,
           bool_and(gpus_accounted) AS has_gpus
    FROM signed_periods GROUP BY 1, 2, 3, 4
)
SELECT day::date AS day, cluster, arch, sum(cpus * seconds)::float8 / 3600 AS cpu_hours_capacity,
       CASE WHEN bool_and(has_mem) THEN sum(gib * seconds)::float8 / 3600 END AS mem_gib_hours_capacity,
       CASE WHEN bool_and(has_gpus) THEN sum(gpus * seconds)::float8 / 3600 END AS gpu_hours_capacity
FROM shapes JOIN (SELECT cluster, since_time, until_time FROM eff_store.covered_time WHERE since_time IS NOT NULL) covered
     USING (cluster), eff_store.warehouse,
     greatest(shapes.since_time, covered.since_time) AS since, least(shapes.until_time, covered.until_time) AS until,
     generate_series(date_trunc('day', to_timestamp(since) AT TIME ZONE timezone),
                     to_timestamp(until) AT TIME ZONE timezone, interval '1 day') AS day,
     LATERAL (SELECT least(extract(epoch FROM (day + interval '1 day') AT TIME ZONE timezone)::bigint, until)
                     - greatest(extract(epoch FROM day AT TIME ZONE timezone)::bigint, since) AS seconds) overlap
-- EXISTS fails for a restricted role, whose partial usage could be mistaken for the cluster's.
WHERE seconds > 0 AND EXISTS (SELECT FROM eff_store.load())
GROUP BY 1, 2, 3;

COMMENT ON VIEW eff.capacity_daily IS
    'The capacity of each architecture, on each day for which the warehouse has all jobs. Compare it with eff.usage_daily; `sreport-eff utilization` breaks down the unallocated hours.';
COMMENT ON COLUMN eff.capacity_daily.day IS 'The day, in the warehouse''s time zone. Only its covered time counts, as in `sreport-eff utilization`.';
COMMENT ON COLUMN eff.capacity_daily.cluster IS 'The cluster''s name.';
COMMENT ON COLUMN eff.capacity_daily.arch IS 'The nodes'' architecture.';
COMMENT ON COLUMN eff.capacity_daily.cpu_hours_capacity IS 'Capacity in CPU hours, whether the nodes were up or down. Future nodes and cloud nodes that are powered down have none.';
COMMENT ON COLUMN eff.capacity_daily.mem_gib_hours_capacity IS 'Memory capacity in GiB-hours; NULL where Slurm does not schedule memory.';
COMMENT ON COLUMN eff.capacity_daily.gpu_hours_capacity IS 'Capacity in GPU hours, with each MIG slice as its fraction of a GPU; NULL where Slurm does not account for GPUs, as their use is then unknown.';
