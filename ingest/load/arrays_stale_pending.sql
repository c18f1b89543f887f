-- The patterns match the first and the last task index in an id such as 10_[2-9%2].
-- A range that has a stride or is truncated does not match, and is not deleted.
DELETE FROM eff_store.job WHERE job_key = ANY (ARRAY(
    SELECT rest.job_key FROM (SELECT DISTINCT cluster, composite_id >> 30 AS id FROM eff_store.job WHERE raw_id IS NULL) AS parent,
    LATERAL (SELECT job_key, job_id, submit_time FROM eff_store.job WHERE raw_id = parent.id
             AND cluster = parent.cluster AND composite_id IS NULL AND NOT ended AND nodes = 0 OFFSET 0) AS rest
    WHERE (SELECT bool_and(EXISTS (SELECT FROM eff_store.job WHERE cluster = parent.cluster
                                   AND composite_id = (parent.id << 30) + substring(rest.job_id FROM pattern)::bigint
                                   AND (submit_time < rest.submit_time) IS NOT TRUE))
           FROM unnest(ARRAY['_[[]([0-9]{1,9})', '[-,[]([0-9]{1,9})(?:%[0-9]+)?]$']) pattern)))
