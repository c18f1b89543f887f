-- These return sets because the planner does not inline a scalar function that reads a table.
CREATE OR REPLACE FUNCTION eff_store.find_department(job_cluster text, job_account text, instant bigint)
RETURNS TABLE (department text)
LANGUAGE sql STABLE PARALLEL SAFE AS $$
SELECT lineage[1] FROM eff_store.account WHERE cluster = job_cluster AND account = job_account AND during @> instant
$$;

COMMENT ON FUNCTION eff_store.find_department IS
    'Internal: the topmost ancestor of job_account below root at instant, in epoch seconds; no row if the tree lacks the account.';

CREATE OR REPLACE FUNCTION eff_store.find_department_on_day(job_cluster text, job_account text, day date)
RETURNS TABLE (department text)
LANGUAGE sql STABLE PARALLEL SAFE AS $$
SELECT lineage[1] FROM eff_store.account WHERE cluster = job_cluster AND account = job_account AND days @> day
$$;

COMMENT ON FUNCTION eff_store.find_department_on_day IS 'Internal: like find_department, for a day of the warehouse.';
