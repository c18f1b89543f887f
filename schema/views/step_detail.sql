-- Step types: 1 extern, 2 batch, 3 interactive, 4 srun, 5 mpi-daemon. The tasks of type 5 are
-- daemons, not ranks.
CREATE OR REPLACE VIEW eff_store.step_detail AS
SELECT s.job_key, s.start_time, s.end_time, s.elapsed_s, s.nodes, s.nodelist, s.tasks AS ntasks,
       s.cpus, s.gpus, s.working, s.mem_bytes, s.max_rss_bytes, s.mem_peak_bytes, s.in_peak,
       s.gpu_util_peak, s.gpu_mem_peak_bytes,

       CASE WHEN s.type <= 3 THEN eff_store.get_step_type_name(s.type) ELSE s.number::text END
           || coalesce('+' || s.component, '') AS step_id,
       coalesce(s.name, CASE WHEN s.type <= 3 THEN eff_store.get_step_type_name(s.type) END) AS step_name,
       eff_store.get_step_type_name(s.type) AS step_type,
       eff_store.get_state_name(s.state) AS state,
       eff_store.format_exit_code(s.exit_code) AS exit_code,
       CASE WHEN s.type <> 5 THEN s.tasks END AS tasks,
       s.cpu_ms::float8 / 1000 AS cpu_used_s,
       s.mem_bytes / nullif(s.nodes, 0) AS mem_per_node_bytes,
       s.mem_bytes / nullif(s.cpus, 0) AS mem_per_cpu_bytes,
       CASE WHEN s.type <> 5 THEN s.mem_bytes / nullif(s.tasks, 0) END AS mem_per_task_bytes,
       s.mem_peak_bytes / nullif(s.nodes, 0) AS mem_peak_per_node_bytes,
       s.mem_peak_bytes / nullif(s.cpus, 0) AS mem_peak_per_cpu_bytes,
       CASE WHEN s.type <> 5 THEN s.mem_peak_bytes / nullif(s.tasks, 0) END AS mem_peak_per_task_bytes,
       eff_store.get_mem_method_name(s.mem_method) AS mem_method,
       s.mem_peak_bytes::float8 / nullif(s.mem_bytes, 0) AS mem_eff,

       -- For groups and sorting. sacct lists batch, interactive and extern, then the numbered steps.
       s.type AS type_code, s.component,
       coalesce(s.number, ('{-1,-3,-2}'::integer[])[s.type]) AS id_order,

       -- The measures of eff_store.compute_step_totals().
       1 AS steps_amount,
       s.cpus * (s.elapsed_s::float8 * 1000) AS cpu_amount,
       s.cpu_ms::float8 AS used_amount,
       CASE WHEN s.cpu_ms IS NOT NULL THEN s.cpus * (s.elapsed_s::float8 * 1000) END AS measured_amount,
       CASE WHEN s.cpus > 0 AND s.elapsed_s > 0 THEN s.cpu_ms::float8 END AS measured_used_amount,
       CASE WHEN s.mem_peak_bytes > 0
            THEN s.mem_bytes::float8 / 1073741824 * (s.elapsed_s::float8 * 1000) END AS mem_measured_amount,
       CASE WHEN s.mem_bytes > 0
            THEN s.mem_peak_bytes::float8 / 1073741824 * (s.elapsed_s::float8 * 1000) END AS mem_used_amount
FROM eff_store.step() s;

COMMENT ON VIEW eff_store.step_detail IS
    'Internal: the columns of eff.steps other than the job''s and the totals, sort keys, and the measures.';
