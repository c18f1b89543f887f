-- Every query for charges splits a run at the same times, and rounds each slice as the rollups do,
-- so all of them give the same digits. Times are epoch seconds.

-- Where midnight occurs twice PostgreSQL takes the second, so the second before it is converted instead.
CREATE OR REPLACE FUNCTION eff_store.get_day_start(day date) RETURNS TABLE (start_time bigint)
LANGUAGE sql STABLE PARALLEL SAFE AS $$
SELECT date_part('epoch', (day - interval '1 s') AT TIME ZONE (SELECT timezone FROM eff_store.warehouse))::bigint + 1
$$;

COMMENT ON FUNCTION eff_store.get_day_start IS 'Internal: the midnight of day in the warehouse''s zone.';

CREATE OR REPLACE FUNCTION eff_store.list_rate_changes() RETURNS TABLE (change_time bigint)
LANGUAGE sql STABLE PARALLEL SAFE AS $$
SELECT DISTINCT ceil(date_part('epoch', valid_from))::bigint FROM eff_store.rate WHERE isfinite(valid_from)
$$;

COMMENT ON FUNCTION eff_store.list_rate_changes IS 'Internal: the times at which any rate begins or ends.';

CREATE OR REPLACE FUNCTION eff_store.list_slice_bounds(first_day date, end_day date) RETURNS bigint[]
LANGUAGE sql STABLE PARALLEL SAFE AS $$
WITH midnights AS (
    SELECT start_time FROM generate_series(0, end_day - first_day) i, eff_store.get_day_start(first_day + i))
SELECT ARRAY(TABLE midnights
             UNION SELECT change_time FROM eff_store.list_rate_changes()
                   WHERE change_time BETWEEN (SELECT min(start_time) FROM midnights) AND (SELECT max(start_time) FROM midnights)
             ORDER BY 1)
$$;

COMMENT ON FUNCTION eff_store.list_slice_bounds IS
    'Internal: the midnights from first_day to end_day and the changes of rate between them, ascending.';

-- STRICT prevents inlining, so that the planner uses ROWS.
CREATE OR REPLACE FUNCTION eff_store.list_months() RETURNS TABLE (month date, bounds bigint[])
LANGUAGE sql STABLE STRICT PARALLEL SAFE ROWS 12 AS $$
SELECT NULL, '{0,1}' -- for jobs without times
UNION ALL
SELECT start::date, eff_store.list_slice_bounds(start::date, (start + interval '1 month')::date)
FROM eff_store.warehouse,
     generate_series(date_trunc('month', to_timestamp(first_time) AT TIME ZONE timezone),
                     to_timestamp(last_time) AT TIME ZONE timezone, '1 month') start
$$;

COMMENT ON FUNCTION eff_store.list_months IS 'Internal: each month that has jobs, with its slice bounds.';

CREATE OR REPLACE FUNCTION eff_store.list_all_slice_bounds() RETURNS bigint[]
LANGUAGE sql STABLE PARALLEL SAFE AS $$
SELECT '{0}' || eff_store.list_slice_bounds((to_timestamp(first_time) AT TIME ZONE timezone)::date,
                                            (to_timestamp(last_time) AT TIME ZONE timezone)::date + 1) || '{4294967296}'
FROM eff_store.warehouse
$$;

COMMENT ON FUNCTION eff_store.list_all_slice_bounds IS
    'Internal: the slice bounds of all jobs, including those without times. The last is after every time.';

CREATE OR REPLACE FUNCTION eff_store.list_split_days(other_times bigint[] = '{}')
RETURNS TABLE (day date, bounds bigint[])
LANGUAGE sql STABLE STRICT PARALLEL SAFE ROWS 1 AS $$
SELECT day, day_start.start_time || array_agg(change_time ORDER BY change_time) || day_end.start_time
FROM eff_store.warehouse, (SELECT * FROM eff_store.list_rate_changes() UNION SELECT unnest(other_times)) changes,
     LATERAL (SELECT (to_timestamp(change_time) AT TIME ZONE timezone)::date AS day) local_time,
     eff_store.get_day_start(day) day_start, eff_store.get_day_start(day + 1) day_end
WHERE change_time > day_start.start_time
GROUP BY day, day_start.start_time, day_end.start_time
$$;

COMMENT ON FUNCTION eff_store.list_split_days IS
    'Internal: the days with a change of rate or one of other_times after their midnight, each with its slice bounds.';

CREATE OR REPLACE FUNCTION eff_store.list_job_slices(bounds bigint[])
RETURNS TABLE (
    job_key bigint, job_id text, state text, cluster text, username text, account text, partition text,
    qos text, arch text, gpu_job boolean, gpu_type text, interruption smallint, unknown_units smallint,
    start_time bigint, quantities float8[], wasted_quantities float8[], unmeasured_quantities float8[])
LANGUAGE sql STABLE PARALLEL SAFE AS $$
SELECT j.job_key, j.job_id, j.state, j.cluster, j.username, j.account, j.partition, j.qos,
       coalesce(p.arch, j.arch), j.gpu_job, j.gpu_type, j.interruption, j.unknown_units, b.low, q.*
FROM eff_store.job_detail j
LEFT JOIN unnest(j.arch_parts) p ON true,
LATERAL (SELECT unnest(bounds[greatest(width_bucket(j.run_from, bounds), 1)
                              : least(width_bucket(j.run_until, bounds), cardinality(bounds) - 1)]) AS low) b,
LATERAL (SELECT eff_store.compute_run_share(j.run_from, j.run_until, b.low, bounds[width_bucket(b.low, bounds) + 1]) AS share
         OFFSET 0) t,
LATERAL (SELECT share * coalesce(p.cpu_share, 1) * '1000' AS cpu, share * coalesce(p.node_share, 1) * '1000' AS node,
                share * coalesce(p.gpu_share, 1) * '1000' AS gpu) w,
eff_store.compute_quantities(
    round(j.used_amount * w.cpu), round(j.smt_amount * w.cpu), round(j.wasted_amount * w.cpu), round(j.unmeasured_amount * w.cpu),
    round(j.gpu_amount * w.gpu), round(j.gpu_measured_amount * w.gpu), round(j.gpu_used_amount * w.gpu),
    round(j.core_allocated_amount * w.cpu), round(j.core_amount * w.cpu), round(j.core_used_amount * w.cpu),
    round(j.node_amount * w.node), round(j.node_wasted_amount * w.node), round(j.node_unmeasured_amount * w.node),
    round(j.mem_amount * w.cpu), round(j.mem_measured_amount * w.cpu), round(j.mem_used_amount * w.cpu),
    round(j.billing_amount * w.cpu), round(j.billing_wasted_amount * w.cpu), round(j.billing_unmeasured_amount * w.cpu)) q
-- The first condition is for the indexes, as in query/spec/filters.c.
WHERE (j.end_time BETWEEN to_timestamp(bounds[1])
                  AND to_timestamp(bounds[cardinality(bounds)] + (SELECT longest_run_s FROM eff_store.warehouse))
       OR j.end_time IS NULL OR j.is_runaway)
  AND j.run_until >= bounds[1] AND j.run_from < bounds[cardinality(bounds)] AND (j.ended OR j.nodes > 0)
$$;

COMMENT ON FUNCTION eff_store.list_job_slices IS
    'Internal: the quantities of each job on each architecture, between each two of the ascending bounds.';

CREATE OR REPLACE FUNCTION eff_store.list_split_day_slices(bounds bigint[])
RETURNS TABLE (
    cluster text, username text, account text, partition text, qos text, arch text, gpu_job boolean,
    gpu_type text, interruption smallint, unknown_units smallint, start_time bigint,
    quantities float8[], wasted_quantities float8[], unmeasured_quantities float8[])
LANGUAGE sql STABLE PARALLEL SAFE AS $$
SELECT cluster, username, account, partition, qos, arch, gpu_job, gpu_type, interruption, unknown_units, start_time,
       quantities, wasted_quantities, unmeasured_quantities
FROM eff_store.list_job_slices(bounds)
UNION ALL
SELECT u.cluster, u.username, u.account, u.partition, u.qos, u.arch, u.gpu_job, u.gpu_type, u.interruption,
       u.unknown_units, u.start_time, q.*
FROM eff_store.pruned_slice() u,
     eff_store.compute_quantities(
         u.used, u.smt, u.wasted, u.unmeasured, u.gpu, u.gpu_measured, u.gpu_used,
         u.core_allocated, u.core, u.core_used, u.node, u.node_wasted, u.node_unmeasured,
         u.mem, u.mem_measured, u.mem_used, u.billing, u.billing_wasted, u.billing_unmeasured) q
WHERE u.start_time >= bounds[1] AND u.start_time < bounds[cardinality(bounds)]
$$;

COMMENT ON FUNCTION eff_store.list_split_day_slices IS
    'Internal: the quantities of the stored and the pruned jobs, for the bounds of a day of list_split_days().';
