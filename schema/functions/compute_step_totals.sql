-- The arguments follow the conventions of eff_store.compute_job_totals().
CREATE OR REPLACE FUNCTION eff_store.compute_step_totals(
    units_per_hour float8, steps float8 = NULL, cpu float8 = NULL, used float8 = NULL,
    measured float8 = NULL, measured_used float8 = NULL, mem_measured float8 = NULL,
    mem_used float8 = NULL)
RETURNS TABLE (
    steps bigint, cpu_hours float8, cpu_hours_used float8, cpu_eff float8, mem_eff float8)
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
SELECT coalesce(steps, 0::float8)::bigint AS steps,
       h.cpu AS cpu_hours,
       h.used AS cpu_hours_used,
       h.measured_used / nullif(h.measured, 0::float8) AS cpu_eff,
       h.mem_used / nullif(h.mem_measured, 0::float8) AS mem_eff
FROM (SELECT cpu / units_per_hour AS cpu,
             used / units_per_hour AS used,
             measured / units_per_hour AS measured,
             measured_used / units_per_hour AS measured_used,
             mem_measured / units_per_hour AS mem_measured,
             mem_used / units_per_hour AS mem_used) h
$$;

COMMENT ON FUNCTION eff_store.compute_step_totals IS
    'Internal: the hours and ratios of a step or of a group of steps.';
