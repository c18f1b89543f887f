-- Selects the rows to prune. It is the prefix of prune_preview.sql and prune_text.sql.
-- $1 is the cutoff time, $2 a cluster or '' for all, and $3 whether only steps are pruned.
WITH totals AS (
    SELECT cluster, count(*) FILTER (WHERE is_old) AS job_count,
           coalesce(sum(step_count) FILTER (WHERE is_old), 0) AS step_count,
           min(coalesce(raw_id, composite_id >> 30)) FILTER (WHERE is_old) AS min_id,
           min(composite_id >> 30) FILTER (WHERE is_old) AS min_parent_id,
           max(coalesce(raw_id, composite_id >> 30)) FILTER (WHERE is_old) AS max_id,
           min(least(run_from, date_part('epoch', submit_time))) AS first_time
    FROM eff_store.job, LATERAL (
        SELECT ended AND run_until < $1::bigint AND $2 IN ('', cluster)
               AND NOT ($3::boolean AND steps_pruned)) selection (is_old)
    GROUP BY cluster
), clusters AS (
    -- No job needs the text of its cluster before text_needed_time.
    SELECT name, totals.*,
           greatest(steps_pruned_time, CASE WHEN job_count > 0 THEN $1::bigint END,
                    CASE WHEN name IN (SELECT cluster FROM eff_store.orphan_step) THEN 0
                         ELSE coalesce(first_time, $1::bigint) END) AS text_needed_time
    FROM eff_store.cluster LEFT JOIN totals ON cluster = name
), old_chunks AS (
    -- A chunk is deleted whole, so it is kept if it also has a newer job, a job without times, or
    -- a cluster that $2 does not select.
    -- A retained job may have rows in a deleted chunk, but its source page has a copy.
    SELECT digest, text_bytes FROM eff_store.archive JOIN (
        SELECT digest, min(text_needed_time) AS text_needed_time
        FROM eff_store.load_chunk JOIN eff_store.load_cluster c USING (load_id)
        JOIN clusters ON name = c.cluster
        GROUP BY digest HAVING bool_or($2 IN ('', name))) needs USING (digest)
    WHERE last_time < least($1::bigint, text_needed_time)
)
