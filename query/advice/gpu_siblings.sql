-- The end of a WITH query, like siblings.sql, which tests the CPUs, memory and layout of the same
-- proposals. $1 has an array literal for each proposal that sets the GPUs, and $2 its LIKE pattern.
options AS (
    SELECT field[1]::integer AS index, field[2]::bigint AS job_key, field[3]::integer AS gpus,
           nullif(field[4], '') AS gpu_type, field[5]::bigint AS usable_bytes,
           field[6]::float8 AS min_speed, field[7]::integer AS cpus,
           nullif(field[8]::bigint, 0) AS limit_s, like_pattern
    FROM unnest($1::text[], $2::text[]) o (literal, like_pattern), CAST(literal AS text[]) field),
proposal AS (
    SELECT o.*, j.cluster, coalesce(j.username, '') AS username, j.array_id, j.partition,
           j.constraints, j.gpu_type AS old_gpu_type, j.timelimit_s AS old_limit_s,
           o.gpu_type IS DISTINCT FROM j.gpu_type AS changes_type
    FROM options o JOIN eff_store.job() j USING (job_key))
-- A run rules out a proposal if it had several nodes, used more GPUs or had a third GPU type. For a
-- new type, it also does if its request differs, or if it would use over `max_fraction` of the GPU
-- memory or the time limit.
SELECT p.index, j.job_name, j.array_id = p.array_id AS is_same_job,
       bool_or(j.nodes > 1 OR j.gpus_required > p.gpus
               -- Without a summary of each GPU, the sum of their peaks is a lower bound.
               OR j.gpus_required IS NULL AND j.gpu_util_peak * j.gpus > p.gpus
               OR j.gpus_required IS NULL AND j.gpu_util_mean * j.gpus > p.gpus
               OR j.gpu_type IS DISTINCT FROM p.gpu_type
                  AND (j.gpu_type IS DISTINCT FROM p.old_gpu_type
                       OR (j.partition, j.constraints) IS DISTINCT FROM (p.partition, p.constraints)
                       OR j.cpus > p.cpus OR j.timelimit_s > p.old_limit_s
                       OR j.gpu_mem_peak_bytes > c.max_fraction * p.usable_bytes
                       -- The formula of gpu_spec_predict_slowdown().
                       OR j.elapsed_s * (1 - j.gpu_util_mean + j.gpu_util_mean * j.gpu_fraction / p.min_speed)
                          > c.max_fraction * least(p.limit_s, j.timelimit_s))),
       false AS exceeds_time,
       -- COMPLETED or TIMEOUT. A failed or very short run is inconclusive.
       bool_or(coalesce(j.state, 4) IN (4, 7) AND j.elapsed_s >= c.min_run_s
               AND (j.gpus_required IS NULL OR p.changes_type AND coalesce(j.gpu_mem_peak_bytes, 0) = 0))
FROM proposal p
JOIN run j ON (j.cluster, coalesce(j.username, '')) = (p.cluster, p.username)
          AND (coalesce(j.job_name, '') LIKE p.like_pattern OR j.array_id = p.array_id),
     constants c
GROUP BY 1, 2, 3
