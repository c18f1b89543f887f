-- A view can gain columns only at its end. So the list ends with every column of job_detail from
-- gpu_eff on, and a column that is appended there needs no change here. `cost` keeps its position
-- after disk_write_bytes.
DO $$ BEGIN EXECUTE format($view$
CREATE OR REPLACE VIEW eff.jobs AS
SELECT j.cluster, j.job_id, j.job_id_raw, j.array_id, j.job_name, j.username, j.account,
       j.department, j.partition, j.qos, j.reservation, j.wckey, j.constraints, j.arch, j.state,
       j.exit_code, j.submit_time, j.eligible_time, j.start_time, j.end_time, j.wait_s, j.elapsed_s,
       j.timelimit_s, j.resize_overcount_s, j.nodes, j.nodes_min, j.nodes_measured, j.nodelist,
       j.tasks, j.cpus_req, j.cpus, j.threads_per_core, j.gpus, j.gpu_type, j.billing, j.launcher,
       j.coverage, j.coverage_cause, j.cpu_used_s, j.cpu_total_s, j.cpu_eff, j.cpu_eff_floor,
       j.smt_rule, j.mem_req_bytes, j.mem_bytes, j.mem_per_node_bytes, j.mem_per_cpu_bytes,
       j.mem_per_task_bytes, j.mem_measured_bytes, j.mem_peak_bytes, j.mem_peak_per_node_bytes,
       j.mem_peak_per_cpu_bytes, j.mem_peak_per_task_bytes, j.mem_method, j.mem_doubt, j.mem_eff,
       j.mem_eff_floor, j.gpu_util_mean, j.gpu_util_peak, j.gpu_mem_peak_bytes, j.node_energy_kwh,
       j.findings, j.cpus_per_node, j.mem_per_node, j.tasks_per_node, j.cpus_per_task, j.exclusive,
       j.script_options, j.script_launcher, j.script_tasks, t.cpu_hours, t.cpu_hours_used,
       t.cpu_hours_smt, t.cpu_hours_wasted, t.cpu_hours_unmeasured, t.cpu_hours_failed,
       t.cpu_hours_timeout, t.cpu_hours_smt_assumed, t.core_hours_measured, t.core_hours_used,
       t.core_eff, t.mem_gib_hours, t.mem_gib_hours_measured, t.mem_gib_hours_used,
       t.mem_gib_hours_wasted, t.time_eff, t.gpu_hours, t.billing_hours, t.node_hours,
       t.node_hours_excess, t.energy_kwh, j.job_key, j.gpu_fraction, j.sluid, j.original_sluid,
       t.gpu_hours_used, t.gpu_hours_wasted, t.gpu_hours_unmeasured, t.gpu_gib_hours_measured,
       t.gpu_gib_hours_used, t.gpu_hours_omitted, t.core_hours, %s
FROM eff_store.job_detail j,
     eff_store.compute_job_totals(
         '3600000', j.jobs_amount, j.used_amount, j.smt_amount, j.wasted_amount, j.unmeasured_amount,
         j.mem_amount, j.mem_measured_amount, j.mem_used_amount, j.time_used_amount,
         j.time_limit_amount, j.gpu_amount, j.smt_assumed_amount, j.core_amount, j.core_used_amount,
         j.failed_amount, j.timeout_amount, j.billing_amount, j.node_amount, j.node_excess_amount,
         j.energy_amount, j.waits_amount, j.wait_amount, j.gpu_measured_amount, j.gpu_used_amount,
         j.gpu_mem_measured_amount, j.gpu_mem_used_amount, j.gpu_omitted_amount,
         j.core_allocated_amount) t
$view$, (SELECT string_agg(
             format('j.%I', later.attname) || CASE later.attname WHEN 'disk_write_bytes'
                 THEN ', (SELECT cost FROM eff_store.compute_job_cost(j.job_key)) AS cost' ELSE '' END,
             ', ' ORDER BY later.attnum)
         FROM pg_attribute marker JOIN pg_attribute later USING (attrelid)
         WHERE attrelid = 'eff_store.job_detail'::regclass AND marker.attname = 'gpu_eff'
           AND later.attnum >= marker.attnum));
END $$;

-- schema/views.c adds the comments of the other columns.
COMMENT ON VIEW eff.jobs IS
    'One row for each run of a job. Hours are those of the whole run; NULL is unknown.';
COMMENT ON COLUMN eff.jobs.job_key IS
    'The job record''s key, which joins the views. It stays the same when a load changes the record.';
COMMENT ON COLUMN eff.jobs.cost IS
    'The whole run at the rates that were in force, without unpriced or unknown hours. eff.charges has those, the wasted part and the currency.';
