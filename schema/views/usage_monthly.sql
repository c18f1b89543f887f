CREATE OR REPLACE VIEW eff.usage_monthly AS
SELECT nullif(u.day, 'epoch') AS month,
       u.cluster, u.username, u.account,
       (SELECT department FROM eff_store.find_department(u.cluster, u.account)) COLLATE "C" AS department,
       u.partition, u.qos, u.arch, u.gpu_job, t.jobs, t.cpu_hours, t.cpu_hours_used,
       t.cpu_hours_smt, t.cpu_hours_wasted, t.cpu_hours_unmeasured, t.cpu_hours_failed,
       t.cpu_hours_timeout, t.cpu_hours_smt_assumed, t.cpu_eff, t.cpu_eff_floor,
       t.core_hours_measured, t.core_hours_used, t.core_eff, t.mem_gib_hours,
       t.mem_gib_hours_measured, t.mem_gib_hours_used, t.mem_gib_hours_wasted, t.mem_eff,
       t.time_eff, t.gpu_hours, t.billing_hours, t.node_hours, t.node_hours_excess, t.wait_s_mean,
       t.energy_kwh
FROM eff_store.usage_month() u,
     eff_store.compute_job_totals(
         3600000000, u.jobs, u.used, u.smt, u.wasted, u.unmeasured, u.mem, u.mem_measured,
         u.mem_used, u.time_used, u.time_limit, u.gpu, u.smt_assumed, u.core, u.core_used, u.failed,
         u.timeout, u.billing, u.node, u.node_excess, u.energy, u.waits, u.wait) t;

COMMENT ON VIEW eff.usage_monthly IS
    'Totals for each month, with hours cut at its bounds. Add up the hours and divide the sums; never average the ratios.';
COMMENT ON COLUMN eff.usage_monthly.month IS
    'The month''s first day. NULL for jobs that were loaded without any times.';
COMMENT ON COLUMN eff.usage_monthly.cluster IS 'The cluster''s name.';
COMMENT ON COLUMN eff.usage_monthly.username IS
    'The owner''s login name, or the uid if only that was loaded.';
COMMENT ON COLUMN eff.usage_monthly.account IS 'The account that was charged.';
COMMENT ON COLUMN eff.usage_monthly.department IS
    'The account''s topmost ancestor below root, in today''s tree. It is collected from a live Slurm.';
COMMENT ON COLUMN eff.usage_monthly.partition IS 'The partition.';
COMMENT ON COLUMN eff.usage_monthly.qos IS 'The quality of service.';
COMMENT ON COLUMN eff.usage_monthly.arch IS
    'The architecture. A job on several has its hours split among them, and is counted on its largest.';
COMMENT ON COLUMN eff.usage_monthly.gpu_job IS
    'Whether these jobs had GPUs, which makes their idle CPUs matter less.';
COMMENT ON COLUMN eff.usage_monthly.jobs IS 'Job records that ended in the period.';
COMMENT ON COLUMN eff.usage_monthly.cpu_hours IS
    'CPU hours allocated: used + smt + wasted + unmeasured.';
COMMENT ON COLUMN eff.usage_monthly.cpu_hours_used IS 'CPU hours used, capped at those measured.';
COMMENT ON COLUMN eff.usage_monthly.cpu_hours_smt IS
    'Idle second threads of cores that were kept busy on purpose. This is not waste.';
COMMENT ON COLUMN eff.usage_monthly.cpu_hours_wasted IS 'CPU hours that were measured and idle.';
COMMENT ON COLUMN eff.usage_monthly.cpu_hours_unmeasured IS
    'CPU hours that accounting did not see, those of running jobs included.';
COMMENT ON COLUMN eff.usage_monthly.cpu_hours_failed IS
    'CPU hours allocated to FAILED, OUT_OF_MEMORY, NODE_FAIL and BOOT_FAIL jobs. They overlap the four buckets.';
COMMENT ON COLUMN eff.usage_monthly.cpu_hours_timeout IS
    'CPU hours allocated to jobs that hit their limit. They overlap the four buckets.';
COMMENT ON COLUMN eff.usage_monthly.cpu_hours_smt_assumed IS
    'The part of cpu_hours_smt that assumes two threads per core, for want of an inventory.';
COMMENT ON COLUMN eff.usage_monthly.cpu_eff IS 'Used over measured CPU hours.';
COMMENT ON COLUMN eff.usage_monthly.cpu_eff_floor IS
    'Used over allocated CPU hours: cpu_eff if what was not measured was idle.';
COMMENT ON COLUMN eff.usage_monthly.core_hours_measured IS
    'Measured hours of physical cores, where threads per core are known.';
COMMENT ON COLUMN eff.usage_monthly.core_hours_used IS
    'CPU hours used, capped at core_hours_measured.';
COMMENT ON COLUMN eff.usage_monthly.core_eff IS
    'Used over measured physical-core time, at most 1; NULL where threads per core are unknown.';
COMMENT ON COLUMN eff.usage_monthly.mem_gib_hours IS 'GiB-hours of memory allocated.';
COMMENT ON COLUMN eff.usage_monthly.mem_gib_hours_measured IS
    'The part of them that has a peak beyond doubt.';
COMMENT ON COLUMN eff.usage_monthly.mem_gib_hours_used IS
    'The measured GiB-hours up to each job''s peak.';
COMMENT ON COLUMN eff.usage_monthly.mem_gib_hours_wasted IS
    'The measured GiB-hours above each job''s peak.';
COMMENT ON COLUMN eff.usage_monthly.mem_eff IS 'Used over measured GiB-hours.';
COMMENT ON COLUMN eff.usage_monthly.time_eff IS
    'Elapsed time over the limit, of jobs that ended. A group weights them by CPUs.';
COMMENT ON COLUMN eff.usage_monthly.gpu_hours IS 'GPU hours allocated.';
COMMENT ON COLUMN eff.usage_monthly.billing_hours IS 'Billing units times hours.';
COMMENT ON COLUMN eff.usage_monthly.node_hours IS
    'Nodes times hours. A shared node counts for each of its jobs.';
COMMENT ON COLUMN eff.usage_monthly.node_hours_excess IS
    'Fragmentation: nodes beyond nodes_min times hours, where an inventory has the nodes.';
COMMENT ON COLUMN eff.usage_monthly.wait_s_mean IS
    'The mean wait of the jobs that ran and ended in the period.';
COMMENT ON COLUMN eff.usage_monthly.energy_kwh IS
    'The nodes'' energy, apportioned by the job''s share of their CPUs. It needs an inventory.';
