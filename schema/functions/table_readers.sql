-- Defines a function eff_store.NAME() for each of these tables. A view reads tables as its owner,
-- whom row-level security exempts, but a function runs as the caller. The planner inlines it.
DO $$
DECLARE
    table_name text;
BEGIN
    FOREACH table_name IN ARRAY '{budget_entry, event, finding, job, job_node, load, load_cluster, load_interval,
                                  partition_day, pruned_slice, reject, reservation, sample, series, statement_line,
                                  step, usage_day, usage_month}'::text[]
    LOOP
        EXECUTE format($sql$
            CREATE OR REPLACE FUNCTION eff_store.%1$s() RETURNS SETOF eff_store.%1$s
            LANGUAGE sql STABLE PARALLEL SAFE AS 'TABLE eff_store.%1$s';
            COMMENT ON FUNCTION eff_store.%1$s() IS 'Internal: the rows that the caller may see.'$sql$, table_name);
    END LOOP;
END $$;
