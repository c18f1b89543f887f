-- One run, in the order of the FIELD_ constants in run_reader.c, which adds the rest of the query.
-- It is one record, since libpq copies the description of each column for each row.
ROW(
    j.username, j.cluster, j.partition, j.constraints, j.gpu_type, j.account, j.job_name, j.job_id,
    j.workflow_rule, j.workflow_engine_code, j.job_key, j.array_id, j.id_order,
    CASE WHEN j.cpus_req > 0 THEN j.cpus_req ELSE j.cpus END, j.gpus, j.mem_req_bytes, j.timelimit_s,
    j.submit_time, j.run_from, j.end_time, j.elapsed_s, nullif(t.share, 1), j.state_code, j.launcher_code,
    j.is_srun_session,
    -- Usage that was estimated, or seen only through ssh logins, cannot justify a reduction.
    CASE WHEN j.coverage_cause IN ('resized', 'extern-work') THEN NULL ELSE j.coverage_code END,
    j.nodes, j.nodes_min, j.cpus,
    CASE WHEN j.has_concurrent_steps OR j.script_launcher NOT IN ('srun', 'none') THEN NULL ELSE j.tasks END,
    j.threads_per_core, j.cpu_ms, j.mem_bytes,
    CASE WHEN j.nodes = 1 THEN j.mem_peak_bytes >> 20 ELSE j.mem_need_mib END,
    j.mem_doubt_code,
    CASE WHEN j.arch_parts IS NULL THEN j.arch
         ELSE (SELECT string_agg(a.arch, ',') FROM unnest(j.arch_parts) a) END,
    j.gpus_required, j.gpu_util_mean, j.gpu_mem_peak_bytes, j.gpu_mem_bytes, j.gpu_fraction)
