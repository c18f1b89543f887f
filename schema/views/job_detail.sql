-- The query builder reads this view for every filter, dimension, listing and sum of jobs. It is
-- flat, since each nested view or subquery adds to the planning time of every command. Likewise,
-- a quoted number is a float8 constant, where an unquoted one is a cast that each query evaluates.
CREATE OR REPLACE VIEW eff_store.job_detail AS
SELECT j.job_key, j.cluster, j.job_id, j.raw_id AS job_id_raw, j.array_id, j.job_name, j.username,
       j.account, j.partition, j.qos, j.reservation, j.wckey, j.constraints, j.arch, j.submit_time,
       j.eligible_time, j.start_time, j.end_time, j.wait_s, j.elapsed_s, j.timelimit_s,
       j.resize_overcount_s, j.nodes, j.nodes_min, j.nodes_measured, j.nodelist, j.tasks,
       j.cpus_req, j.cpus, j.threads_per_core, j.gpus, j.gpu_type, j.billing, j.mem_req_bytes,
       j.mem_bytes, j.mem_measured_bytes, j.mem_peak_bytes, j.gpu_util_mean, j.gpu_util_peak,
       j.gpu_mem_peak_bytes, j.cpus_per_node, j.mem_per_node, j.tasks_per_node, j.cpus_per_task,
       j.exclusive, j.script_options, j.script_launcher, j.script_tasks, j.gpu_fraction, j.sluid,
       j.original_sluid,

       (SELECT department FROM eff_store.find_department(j.cluster, j.account, coalesce(j.run_until, 0))) COLLATE "C" AS department,
       eff_store.get_state_name(j.state) AS state,
       eff_store.format_exit_code(j.exit_code) AS exit_code,
       eff_store.get_launcher_name(j.launcher) AS launcher,
       eff_store.get_coverage_name(j.coverage) AS coverage,
       eff_store.get_coverage_cause_name(j.coverage_cause) AS coverage_cause,
       j.cpu_ms::float8 / '1000' AS cpu_used_s,
       coalesce(j.cpu_total_ms, j.cpu_ms)::float8 / '1000' AS cpu_total_s,
       j.cpu_ms / nullif(j.used_ms + j.smt_ms + j.wasted_ms, 0) AS cpu_eff,
       CASE WHEN j.used_ms + j.smt_ms + j.wasted_ms > 0
            THEN j.cpu_ms / (j.used_ms + j.smt_ms + j.wasted_ms + j.unmeasured_ms) END AS cpu_eff_floor,
       eff_store.get_smt_rule_name(j.smt_rule) AS smt_rule,
       j.mem_bytes / nullif(j.nodes, 0) AS mem_per_node_bytes,
       j.mem_bytes / nullif(j.cpus, 0) AS mem_per_cpu_bytes,
       j.mem_bytes / nullif(j.tasks, 0) AS mem_per_task_bytes,
       j.mem_peak_bytes / nullif(j.nodes, 0) AS mem_peak_per_node_bytes,
       j.mem_peak_bytes / nullif(j.cpus, 0) AS mem_peak_per_cpu_bytes,
       j.mem_peak_bytes / nullif(j.tasks, 0) AS mem_peak_per_task_bytes,
       eff_store.get_mem_method_name(j.mem_method) AS mem_method,
       eff_store.get_mem_doubt_name(j.mem_doubt) AS mem_doubt,
       j.mem_peak_bytes::float8 / nullif(j.mem_measured_bytes, 0) AS mem_eff,
       j.mem_peak_bytes::float8 / nullif(j.mem_bytes, 0) AS mem_eff_floor,
       j.node_energy_j::float8 / '3600000' AS node_energy_kwh,
       -- Rule 0 is short-job-flood.
       CASE WHEN j.finding_rules IS NULL THEN '{}' ELSE ARRAY(
           SELECT eff_store.get_rule_code(rule) FROM unnest(j.finding_rules) AS rule
           WHERE rule > 0
              OR EXISTS (SELECT FROM eff_store.find_flood(j.cluster, j.username, coalesce(j.run_until, 0)))
       ) END AS findings,

       -- For filters, groups and sorting. A job without times is summed under 1970-01-01.
       coalesce(j.run_from, 0) AS run_from, coalesce(j.run_until, 0) AS run_until,
       j.composite_id, j.ended, j.arch_parts, j.finding_rules, j.cpu_ms, j.gpus_required,
       j.state AS state_code, j.launcher AS launcher_code, j.coverage AS coverage_code,
       j.mem_doubt AS mem_doubt_code, j.workflow_engine AS workflow_engine_code,
       j.mem_need_mib, j.has_concurrent_steps, j.is_srun_session,
       coalesce(j.gpus > 0, false) AS gpu_job,
       eff_store.get_interruption(j.state) AS interruption,
       eff_store.get_unknown_units(j.elapsed_s, j.cpus, j.threads_per_core, j.gpus, j.gpu_fraction, j.nodes,
                                   j.mem_bytes, j.billing) AS unknown_units,
       j.coverage_cause = 16 AS is_runaway, -- as in the index job_open
       coalesce(j.composite_id, j.raw_id << 30) AS id_order, -- keeps an array's tasks together: see row_get_composite_id()

       -- The measures of base/measures.h, which model/usage.c computes for the rollups.
       j.ended::integer AS jobs_amount,
       j.used_ms AS used_amount,
       j.smt_ms AS smt_amount,
       j.wasted_ms AS wasted_amount,
       j.unmeasured_ms AS unmeasured_amount,
       j.mem_bytes::float8 / '1073741824' * (j.elapsed_s::float8 * '1000') AS mem_amount,
       CASE WHEN j.mem_measured_bytes > 0 AND j.mem_doubt IS NULL
            THEN j.mem_measured_bytes::float8 / '1073741824' * (j.elapsed_s::float8 * '1000')
       END AS mem_measured_amount,
       CASE WHEN j.mem_measured_bytes > 0 AND j.mem_doubt IS NULL
            THEN least(j.mem_peak_bytes, j.mem_measured_bytes)::float8 / '1073741824' * (j.elapsed_s::float8 * '1000')
       END AS mem_used_amount,
       CASE WHEN j.ended AND j.timelimit_s > 0 AND j.elapsed_s >= 0
            THEN j.cpus * (j.elapsed_s::float8 * '1000') END AS time_used_amount,
       CASE WHEN j.ended AND j.timelimit_s > 0 AND j.elapsed_s >= 0
            THEN j.cpus * j.timelimit_s::float8 * '1000' END AS time_limit_amount,
       CASE WHEN j.gpus > 0 THEN j.gpus * j.gpu_fraction ELSE j.gpus END * (j.elapsed_s::float8 * '1000') AS gpu_amount,
       CASE WHEN j.core_ms >= 0 THEN 0 ELSE j.smt_ms END AS smt_assumed_amount,
       j.core_ms AS core_amount,
       CASE WHEN j.core_ms >= 0 THEN least(j.used_ms, j.core_ms) END AS core_used_amount,
       CASE WHEN j.state = ANY ('{6,8,10,12}') -- FAILED, NODE_FAIL, BOOT_FAIL, OUT_OF_MEMORY
            THEN j.cpus * (j.elapsed_s::float8 * '1000')
            WHEN j.state IS NOT NULL THEN 0 END AS failed_amount,
       CASE WHEN j.state = 7 -- TIMEOUT
            THEN j.cpus * (j.elapsed_s::float8 * '1000')
            WHEN j.state IS NOT NULL THEN 0 END AS timeout_amount,
       j.billing * (j.elapsed_s::float8 * '1000') AS billing_amount,
       j.nodes * (j.elapsed_s::float8 * '1000') AS node_amount,
       (j.nodes - j.nodes_min) * (j.elapsed_s::float8 * '1000') AS node_excess_amount,
       j.energy_j AS energy_amount,
       CASE WHEN j.wait_s >= 0 THEN j.ended::integer END AS waits_amount,
       j.wait_s * j.ended::integer AS wait_amount,
       j.short_job::integer AS short_jobs_amount,
       CASE WHEN j.gpu_used_ms IS NULL THEN NULL -- the usual case, for speed
            WHEN j.gpu_used_ms + j.gpu_wasted_ms + '1' > j.gpus * j.gpu_fraction * (j.elapsed_s::float8 * '1000')
            THEN j.gpus * j.gpu_fraction * (j.elapsed_s::float8 * '1000')
            ELSE j.gpu_used_ms + j.gpu_wasted_ms END AS gpu_measured_amount,
       j.gpu_used_ms AS gpu_used_amount,
       CASE WHEN j.gpu_mem_bytes > 0 AND j.gpu_mem_peak_bytes >= 0
            THEN j.gpu_mem_bytes::float8 / '1073741824' * (j.elapsed_s::float8 * '1000')
       END AS gpu_mem_measured_amount,
       CASE WHEN j.gpu_mem_bytes > 0 AND j.gpu_mem_peak_bytes >= 0
            THEN least(j.gpu_mem_peak_bytes, j.gpu_mem_bytes)::float8 / '1073741824' * (j.elapsed_s::float8 * '1000')
       END AS gpu_mem_used_amount,
       CASE WHEN j.gpus > 0 AND j.gpu_fraction IS NULL THEN j.gpus * (j.elapsed_s::float8 * '1000') END AS gpu_omitted_amount,
       j.cpus * (j.elapsed_s::float8 * '1000') / nullif(j.threads_per_core, '0') AS core_allocated_amount,
       j.nodes * eff_store.compute_wasted_elapsed_ms(
           j.cpus, j.wasted_ms, j.gpus, j.gpu_fraction, j.gpu_wasted_ms) AS node_wasted_amount,
       j.nodes * eff_store.compute_unmeasured_elapsed_ms(
           j.elapsed_s, j.cpus, j.unmeasured_ms, j.gpus, j.gpu_fraction, j.gpu_used_ms + j.gpu_wasted_ms) AS node_unmeasured_amount,
       j.billing * eff_store.compute_wasted_elapsed_ms(
           j.cpus, j.wasted_ms, j.gpus, j.gpu_fraction, j.gpu_wasted_ms) AS billing_wasted_amount,
       j.billing * eff_store.compute_unmeasured_elapsed_ms(
           j.elapsed_s, j.cpus, j.unmeasured_ms, j.gpus, j.gpu_fraction, j.gpu_used_ms + j.gpu_wasted_ms) AS billing_unmeasured_amount,

       -- eff.jobs ends with these. Append a new column here and in schema/job_columns.c.
       j.gpu_used_ms / nullif(j.gpu_used_ms + j.gpu_wasted_ms, 0) AS gpu_eff,
       j.gpu_used_ms / nullif(greatest(j.gpus * j.gpu_fraction * (j.elapsed_s::float8 * '1000'),
                                       j.gpu_used_ms + j.gpu_wasted_ms), 0) AS gpu_eff_floor,
       j.gpu_mem_bytes,
       j.gpu_mem_peak_bytes::float8 / nullif(j.gpu_mem_bytes, 0) AS gpu_mem_eff,
       eff_store.get_usage_source_name(j.gpu_source) AS gpu_source,
       eff_store.get_workflow_engine_name(j.workflow_engine) AS workflow_engine,
       j.workflow_rule, j.wait_reason, j.cancelled_by, j.failed_node,
       j.cpu_system_ms::float8 / '1000' AS cpu_system_s,
       j.cpu_system_ms::float8 / nullif(coalesce(j.cpu_total_ms, j.cpu_ms), 0) AS cpu_system_share,
       j.disk_read_bytes, j.disk_write_bytes
FROM eff_store.job() j;

COMMENT ON VIEW eff_store.job_detail IS
    'Internal: the columns of eff.jobs other than totals, the keys of the query builder, and the measures.';
