-- A hint for the planner, on which no result depends; it is IMMUTABLE only so that it is evaluated
-- during planning. The views of a job's steps, samples and nodes have an outer join to the job,
-- which the planner removes if no column of the job is read. For a restricted role this function
-- makes it an inner join, so that the plan starts from the role's jobs and not from all rows.
CREATE OR REPLACE FUNCTION eff_store.sees_all_jobs() RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
SELECT NOT row_security_active('eff_store.job') OR EXISTS (SELECT FROM eff_store.access WHERE kind = 'analyst')
$$;

COMMENT ON FUNCTION eff_store.sees_all_jobs IS 'Internal: whether the caller is the owner or an analyst.';
