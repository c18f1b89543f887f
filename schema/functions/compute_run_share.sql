-- model/usage.c has the same formula for the rollups. All arguments are epoch seconds.
CREATE OR REPLACE FUNCTION eff_store.compute_run_share(
    run_from bigint, run_until bigint, low bigint, high bigint)
RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
SELECT CASE WHEN run_from >= low AND run_until <= high THEN 1
            ELSE (least(run_until, high) - greatest(run_from, low))::float8 / (run_until - run_from)::float8
       END
$$;

COMMENT ON FUNCTION eff_store.compute_run_share IS
    'Internal: the fraction of a run that lies between low and high, which it must overlap.';
