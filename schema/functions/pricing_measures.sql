-- The measures and keys of a job that only pricing reads. They are functions because the planner
-- expands one only if a query reads it. model/usage.c has the same formulas, with the operations in
-- the same order.

-- The GPUs stand for the whole allocation of a job that has any; otherwise the CPUs do.
CREATE OR REPLACE FUNCTION eff_store.compute_wasted_elapsed_ms(
    cpus integer, wasted_ms float8, gpus integer, gpu_fraction float8, gpu_wasted_ms float8)
RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
SELECT coalesce(CASE WHEN gpus > 0 THEN gpu_wasted_ms / nullif(gpus * gpu_fraction, '0')
                     ELSE wasted_ms / nullif(cpus, 0) END, '0')
$$;

COMMENT ON FUNCTION eff_store.compute_wasted_elapsed_ms IS
    'Internal: the elapsed time times the wasted share of the allocation.';

CREATE OR REPLACE FUNCTION eff_store.compute_unmeasured_elapsed_ms(
    elapsed_s integer, cpus integer, unmeasured_ms float8, gpus integer, gpu_fraction float8,
    gpu_measured_ms float8)
RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
SELECT nullif(coalesce(
    CASE WHEN gpus > 0 AND gpu_measured_ms + '1' > gpus * gpu_fraction * (elapsed_s::float8 * '1000') THEN '0'
         WHEN gpus > 0 THEN elapsed_s::float8 * '1000' - gpu_measured_ms / nullif(gpus * gpu_fraction, '0')
         ELSE unmeasured_ms / nullif(cpus, 0) END,
    elapsed_s::float8 * '1000'), '0')
$$;

COMMENT ON FUNCTION eff_store.compute_unmeasured_elapsed_ms IS
    'Internal: the elapsed time times the unmeasured share of the allocation; NULL for 0.';

CREATE OR REPLACE FUNCTION eff_store.get_interruption(state smallint) RETURNS smallint
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
SELECT CASE WHEN state = ANY ('{8,10}') THEN '2'::smallint -- NODE_FAIL, BOOT_FAIL
            WHEN state = '9' THEN '3' -- PREEMPTED
            ELSE '1' END
$$;

COMMENT ON FUNCTION eff_store.get_interruption IS 'Internal: the Interruption of model/usage.h.';

CREATE OR REPLACE FUNCTION eff_store.get_unknown_units(
    elapsed_s integer, cpus integer, threads_per_core float8, gpus integer, gpu_fraction float8,
    nodes integer, mem_bytes bigint, billing bigint)
RETURNS smallint
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
SELECT CASE WHEN elapsed_s = 0 OR nodes = 0 THEN NULL
            WHEN elapsed_s IS NULL THEN 63
            ELSE nullif((cpus IS NULL)::integer
                        + 2 * (cpus IS NULL OR threads_per_core IS NULL)::integer
                        + 4 * (gpus IS NULL OR gpus > 0 AND gpu_fraction IS NULL)::integer
                        + 8 * (nodes IS NULL)::integer
                        + 16 * (mem_bytes IS NULL)::integer
                        + 32 * (billing IS NULL)::integer, 0) END::smallint
$$;

COMMENT ON FUNCTION eff_store.get_unknown_units IS
    'Internal: a bit for each ChargeUnit of base/measures.h whose quantity is unknown; NULL for none.';
