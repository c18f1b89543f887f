-- The arguments are the measures of one job, or their sums over a group. units_per_hour is 3.6e6
-- for a job's milliseconds and 3.6e9 for a sum's microseconds. The planner inlines the function, so
-- a caller omits the measures of the columns that it does not read. A quoted number is a float8
-- constant, which is faster to plan than a cast.
CREATE OR REPLACE FUNCTION eff_store.compute_job_totals(
    units_per_hour float8, jobs float8 = NULL, used float8 = NULL, smt float8 = NULL,
    wasted float8 = NULL, unmeasured float8 = NULL, mem float8 = NULL, mem_measured float8 = NULL,
    mem_used float8 = NULL, time_used float8 = NULL, time_limit float8 = NULL, gpu float8 = NULL,
    smt_assumed float8 = NULL, core float8 = NULL, core_used float8 = NULL, failed float8 = NULL,
    timeout float8 = NULL, billing float8 = NULL, node float8 = NULL, node_excess float8 = NULL,
    energy float8 = NULL, waits float8 = NULL, wait float8 = NULL, gpu_measured float8 = NULL,
    gpu_used float8 = NULL, gpu_mem_measured float8 = NULL, gpu_mem_used float8 = NULL,
    gpu_omitted float8 = NULL, core_allocated float8 = NULL)
RETURNS TABLE (
    jobs bigint, cpu_hours float8, cpu_hours_used float8, cpu_hours_smt float8,
    cpu_hours_wasted float8, cpu_hours_unmeasured float8, cpu_hours_failed float8,
    cpu_hours_timeout float8, cpu_hours_smt_assumed float8, cpu_eff float8, cpu_eff_floor float8,
    core_hours_measured float8, core_hours_used float8, core_eff float8, mem_gib_hours float8,
    mem_gib_hours_measured float8, mem_gib_hours_used float8, mem_gib_hours_wasted float8,
    mem_eff float8, time_eff float8, gpu_hours float8, billing_hours float8, node_hours float8,
    node_hours_excess float8, wait_s_mean float8, energy_kwh float8, gpu_hours_used float8,
    gpu_hours_wasted float8, gpu_hours_unmeasured float8, gpu_eff float8, gpu_eff_floor float8,
    gpu_gib_hours_measured float8, gpu_gib_hours_used float8, gpu_mem_eff float8,
    gpu_hours_omitted float8, core_hours float8)
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
SELECT coalesce(jobs, '0')::bigint AS jobs,
       h.used + h.smt + h.wasted + h.unmeasured AS cpu_hours,
       h.used AS cpu_hours_used,
       h.smt AS cpu_hours_smt,
       h.wasted AS cpu_hours_wasted,
       h.unmeasured AS cpu_hours_unmeasured,
       h.failed AS cpu_hours_failed,
       h.timeout AS cpu_hours_timeout,
       h.smt_assumed AS cpu_hours_smt_assumed,
       h.used / nullif(h.used + h.smt + h.wasted, '0') AS cpu_eff,
       CASE WHEN h.used + h.smt + h.wasted > '0'
            THEN h.used / (h.used + h.smt + h.wasted + h.unmeasured) END AS cpu_eff_floor,
       h.core AS core_hours_measured,
       h.core_used AS core_hours_used,
       h.core_used / nullif(h.core, '0') AS core_eff,
       h.mem AS mem_gib_hours,
       h.mem_measured AS mem_gib_hours_measured,
       h.mem_used AS mem_gib_hours_used,
       h.mem_measured - h.mem_used AS mem_gib_hours_wasted,
       h.mem_used / nullif(h.mem_measured, '0') AS mem_eff,
       h.time_used / nullif(h.time_limit, '0') AS time_eff,
       h.gpu AS gpu_hours,
       h.billing AS billing_hours,
       h.node AS node_hours,
       h.node_excess AS node_hours_excess,
       wait / nullif(waits, '0') AS wait_s_mean,
       h.energy AS energy_kwh,
       -- Where no GPU usage was measured, gpu_measured and gpu_used are NULL, and 0 * gpu is 0 if
       -- the allocation is known. Rounding can make a part exceed its whole.
       coalesce(h.gpu_used, '0' * h.gpu) AS gpu_hours_used,
       coalesce(h.gpu_measured - h.gpu_used, '0' * h.gpu) AS gpu_hours_wasted,
       h.gpu - least(coalesce(h.gpu_measured, '0'), h.gpu) AS gpu_hours_unmeasured,
       -- Accounting's peak measures only GPUs that were idle, so a minority of the hours without
       -- any use says nothing about the group.
       CASE WHEN h.gpu_used > '0' OR '2' * h.gpu_measured >= h.gpu
            THEN h.gpu_used / nullif(h.gpu_measured, '0') END AS gpu_eff,
       CASE WHEN h.gpu_used > '0' OR '2' * h.gpu_measured >= h.gpu
            THEN h.gpu_used / nullif(h.gpu, '0') END AS gpu_eff_floor,
       h.gpu_mem_measured AS gpu_gib_hours_measured,
       h.gpu_mem_used AS gpu_gib_hours_used,
       h.gpu_mem_used / nullif(h.gpu_mem_measured, '0') AS gpu_mem_eff,
       coalesce(h.gpu_omitted, '0' * h.gpu) AS gpu_hours_omitted,
       core_allocated / units_per_hour AS core_hours
FROM (SELECT used / units_per_hour AS used,
             smt / units_per_hour AS smt,
             wasted / units_per_hour AS wasted,
             unmeasured / units_per_hour AS unmeasured,
             mem / units_per_hour AS mem,
             mem_measured / units_per_hour AS mem_measured,
             mem_used / units_per_hour AS mem_used,
             time_used / units_per_hour AS time_used,
             time_limit / units_per_hour AS time_limit,
             gpu / units_per_hour AS gpu,
             smt_assumed / units_per_hour AS smt_assumed,
             core / units_per_hour AS core,
             core_used / units_per_hour AS core_used,
             failed / units_per_hour AS failed,
             timeout / units_per_hour AS timeout,
             billing / units_per_hour AS billing,
             node / units_per_hour AS node,
             node_excess / units_per_hour AS node_excess,
             energy / units_per_hour AS energy,
             gpu_measured / units_per_hour AS gpu_measured,
             least(gpu_used, gpu_measured) / units_per_hour AS gpu_used,
             gpu_mem_measured / units_per_hour AS gpu_mem_measured,
             gpu_mem_used / units_per_hour AS gpu_mem_used,
             gpu_omitted / units_per_hour AS gpu_omitted) h
$$;

COMMENT ON FUNCTION eff_store.compute_job_totals IS
    'Internal: the hours and ratios of a job or of a group of jobs.';
