CREATE OR REPLACE VIEW eff.usage_daily AS
SELECT nullif(u.day, 'epoch') AS day,
       u.cluster, u.username, u.account,
       (SELECT department FROM eff_store.find_department_on_day(u.cluster, u.account, u.day)) COLLATE "C" AS department,
       u.partition, u.qos, u.arch, u.gpu_job, t.jobs, t.cpu_hours, t.cpu_hours_used,
       t.cpu_hours_smt, t.cpu_hours_wasted, t.cpu_hours_unmeasured, t.cpu_hours_failed,
       t.cpu_hours_timeout, t.cpu_hours_smt_assumed, t.cpu_eff, t.cpu_eff_floor,
       t.core_hours_measured, t.core_hours_used, t.core_eff, t.mem_gib_hours,
       t.mem_gib_hours_measured, t.mem_gib_hours_used, t.mem_gib_hours_wasted, t.mem_eff,
       t.time_eff, t.gpu_hours, t.billing_hours, t.node_hours, t.node_hours_excess, t.wait_s_mean,
       t.energy_kwh, t.gpu_hours_used, t.gpu_hours_wasted, t.gpu_hours_unmeasured, t.gpu_eff,
       t.gpu_eff_floor, t.gpu_gib_hours_measured, t.gpu_gib_hours_used, t.gpu_mem_eff,
       t.gpu_hours_omitted, t.core_hours, costs.*
FROM eff_store.daily_usage_sums u
     -- The aggregates prove that there is one row, so the planner removes the join if it is unused.
     LEFT JOIN LATERAL (
         SELECT min(cost) AS cost, min(cost_wasted) AS cost_wasted, min(cost_unmeasured) AS cost_unmeasured,
                min(currency) AS currency, min(cpu_hours_unpriced) AS cpu_hours_unpriced,
                min(gpu_hours_unpriced) AS gpu_hours_unpriced, bool_and(fully_priced) AS fully_priced
         FROM eff_store.compute_usage_cost(u.day, u.day + 1, u.cluster, u.username,
                                           u.account, u.partition, u.qos, u.arch, u.gpu_job)) costs ON true,
     eff_store.compute_job_totals(
         3600000000, u.jobs, u.used, u.smt, u.wasted, u.unmeasured, u.mem, u.mem_measured,
         u.mem_used, u.time_used, u.time_limit, u.gpu, u.smt_assumed, u.core, u.core_used, u.failed,
         u.timeout, u.billing, u.node, u.node_excess, u.energy, u.waits, u.wait, u.gpu_measured,
         u.gpu_used, u.gpu_mem_measured, u.gpu_mem_used, u.gpu_omitted, u.core_allocated) t;

-- schema/views.c adds the comments of the other columns.
COMMENT ON VIEW eff.usage_daily IS
    'Totals for each day, with hours split at its boundaries. Sum the hours and divide the sums; never average the ratios.';
COMMENT ON COLUMN eff.usage_daily.day IS
    'The day, in the warehouse''s time zone. NULL for jobs that were loaded without any times.';
COMMENT ON COLUMN eff.usage_daily.arch IS
    'The architecture. A job on several has its hours split among them, and is counted on its largest.';
COMMENT ON COLUMN eff.usage_daily.gpu_job IS
    'Whether these jobs had GPUs, which makes their idle CPUs matter less.';
