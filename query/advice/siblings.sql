-- The end of a WITH query. siblings.c defines `constants` and the candidate runs `run` before it.
-- Each array has an element for each proposal, which is 0 or empty if it does not set that option.
options AS (
    SELECT * FROM unnest($1::bigint[], $2::bigint[], $3::bigint[], $4::bigint[], $5::bigint[],
                         $6::bigint[], $7::bigint[], $8::bigint[], $9::bigint[], $10::bigint[],
                         $11::bigint[], $12::text[], $13::text[])
    WITH ORDINALITY o (job_key, nodes, tasks, cpus_per_task, cpus_per_gpu, node_mib, cpu_mib, gpu_mib,
                       limit_s, safe_elapsed_s, safe_peak_bytes, like_pattern, feature, index)),
proposal AS (
    SELECT o.index, o.like_pattern, nullif(o.feature, '') AS feature, nullif(o.nodes, 0) AS nodes,
           nullif(o.tasks, 0) AS tasks, nullif(o.cpus_per_task, 0) AS cpus_per_task,
           nullif(o.cpus_per_gpu, 0) AS cpus_per_gpu, nullif(o.node_mib, 0) AS node_mib,
           nullif(o.cpu_mib, 0) AS cpu_mib, nullif(o.gpu_mib, 0) AS gpu_mib,
           nullif(o.limit_s, 0) AS limit_s, j.cluster, coalesce(j.username, '') AS username,
           j.workflow_engine, j.workflow_rule, j.array_id, j.partition, j.constraints, j.mem_req_bytes AS old_mem_req_bytes,
           coalesce(nullif(j.cpus_req, 0), j.cpus) AS old_cpus_req, j.tasks AS old_tasks,
           coalesce(j.gpus, 0) AS old_gpus, o.safe_elapsed_s, o.safe_peak_bytes
    FROM options o JOIN eff_store.job j USING (job_key)
    -- Evaluates these once for each proposal, not for each run. An unquoted 0 is not yet a constant
    -- when the planner checks it, and would rule out a parallel plan.
    OFFSET '0'),
-- The resources of each run under the proposal; NULL where it leaves them unchanged.
prediction AS (
    SELECT p.index, j.job_name, j.nodes, j.mem_need_mib,
           j.array_id = p.array_id OR p.workflow_rule IS NOT NULL AS is_same_job,
           j.state, j.coverage, j.mem_doubt, j.mem_peak_bytes, j.elapsed_s, j.timelimit_s,
           run.busy_cpus, reduced.cpus, p.limit_s,
           CASE WHEN (memory.mib < j.mem_bytes >> 20) IS NOT FALSE -- or equal, if it ran out of memory
                     OR memory.mib = j.mem_bytes >> 20 AND (j.state = 12 OR j.mem_doubt = c.out_of_memory_doubt)
                THEN memory.mib END AS mem_mib,
           -- The formula of predict_elapsed_s().
           j.elapsed_s * CASE WHEN reduced.cpus > 0 AND run.busy_cpus > c.max_serial_cpus * coalesce(p.tasks, 1)
                              THEN 1 + run.busy_cpus / reduced.cpus - run.busy_cpus / j.cpus
                              ELSE 1 END AS new_elapsed_s,
           -- Node and task counts apply only to runs of the same size, or with one task.
           coalesce(p.nodes, p.tasks, p.cpus_per_gpu, p.gpu_mib) IS NOT NULL
               AND coalesce(j.gpus, 0) <> p.old_gpus
           OR coalesce(p.nodes, p.tasks) IS NOT NULL AND run.cpus_req <> p.old_cpus_req
               AND (p.tasks = 1 AND j.tasks = 1 AND j.nodes = 1) IS NOT TRUE
           OR p.tasks IS NOT NULL AND j.tasks > greatest(p.tasks, p.old_tasks)
           OR p.tasks = 1 AND j.launcher = 5 -- mpirun
           -- A constraint applies only to runs with the same request, or that ran on such nodes.
           OR p.feature <> j.arch
               AND (j.partition, j.constraints, run.cpus_req, j.mem_req_bytes, coalesce(j.gpus, 0))
                   IS DISTINCT FROM
                   (p.partition, p.constraints, p.old_cpus_req, p.old_mem_req_bytes, p.old_gpus)
           AS has_other_layout
    FROM proposal p
    JOIN run j ON (j.cluster, coalesce(j.username, '')) = (p.cluster, p.username)
              AND CASE WHEN p.workflow_rule IS NULL
                       THEN coalesce(j.job_name, '') LIKE p.like_pattern OR j.array_id = p.array_id
                       ELSE (j.workflow_engine, j.workflow_rule) = (p.workflow_engine, p.workflow_rule) END
              -- See SafeUsage: most runs pass these few comparisons.
              AND (j.elapsed_s < p.safe_elapsed_s
                   AND (p.safe_peak_bytes = 0 OR j.conclusive_peak_bytes < p.safe_peak_bytes)) IS NOT TRUE,
         constants c,
         LATERAL (SELECT coalesce(nullif(j.cpus_req, 0), j.cpus) AS cpus_req,
                         j.cpu_ms::float8 / 1000 / greatest(j.elapsed_s, 1) AS busy_cpus,
                         coalesce(p.cpus_per_gpu::float8 * j.gpus,
                                  p.cpus_per_task::float8 * p.tasks) AS new_cpus) run,
         LATERAL (SELECT CASE WHEN run.new_cpus < j.cpus THEN run.new_cpus END AS cpus) reduced,
         LATERAL (SELECT coalesce(p.node_mib::float8 * coalesce(p.nodes, j.nodes),
                                  p.cpu_mib::float8 * coalesce(run.new_cpus, run.cpus_req),
                                  p.gpu_mib::float8 * j.gpus) AS mib) memory),
-- A run rules out a proposal if it needs another layout, more CPUs, or over `max_fraction` of the
-- new memory or time limit, or if the use of a reduced resource was not measured.
violation AS (
    SELECT index, job_name, is_same_job,
           has_other_layout OR busy_cpus > c.max_serial_cpus * cpus
           OR new_elapsed_s > greatest(timelimit_s, elapsed_s) AND timelimit_s > 0
           OR mem_mib IS NOT NULL AND (state = 12 OR mem_doubt = c.out_of_memory_doubt) -- OUT_OF_MEMORY
           OR c.max_fraction * mem_mib < greatest(mem_peak_bytes >> 20, mem_need_mib)
           AS exceeds_resources,
           (limit_s < timelimit_s) IS NOT FALSE AND new_elapsed_s > c.max_fraction * limit_s
           AS exceeds_time,
           -- COMPLETED or TIMEOUT. A failed or very short run is inconclusive.
           coalesce(state, 4) IN (4, 7) AND elapsed_s >= c.min_run_s
               AND (mem_mib IS NOT NULL AND (mem_peak_bytes IS NULL OR mem_doubt IS NOT NULL
                                             OR nodes > 1 AND coverage <> 3)
                    OR cpus IS NOT NULL AND coverage <> 3) -- full
           AS is_unmeasured
    FROM prediction, constants c)
SELECT index, job_name, is_same_job, bool_or(exceeds_resources), bool_or(exceeds_time), bool_or(is_unmeasured)
FROM violation WHERE exceeds_resources OR exceeds_time OR is_unmeasured
GROUP BY 1, 2, 3
