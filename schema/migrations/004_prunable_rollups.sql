-- The rollups with ROLLUP_PRUNABLE in schema/rollups.c. The upgrade fills them from the jobs.
DO $$
DECLARE
    outcome_keys CONSTANT text := 'state_code smallint, launcher_code smallint, coverage_code smallint';
    size_keys CONSTANT text := 'size bigint, mem_size bigint';
    label_keys CONSTANT text :=
        'workflow_engine_code smallint, qos text COLLATE "C", gpu_type text COLLATE "C",
         reservation text COLLATE "C", wckey text COLLATE "C", wait_reason text COLLATE "C"';
    finding_keys CONSTANT text := 'code smallint NOT NULL, flood_day integer, flood_username text COLLATE "C"';
    job_measures CONSTANT text[] := ARRAY(
        SELECT attname FROM pg_attribute
        WHERE attrelid = 'eff_store.partition_day'::regclass AND atttypid = 'float8'::regtype ORDER BY attnum);
    step_measures CONSTANT text[] := '{steps, cpu, used, measured, measured_used, mem_measured, mem_used}';
    finding_measures CONSTANT text[] :=
        '{found, found_first, found_suspected, held, held_first, cpu_stake, gpu_stake, mem_stake, node_stake,
          booked_stake, cpu_certain, cpu_suspected, gpu_certain, gpu_suspected, mem_certain, mem_suspected,
          cpu_explained, gpu_explained}';
    definition record;
BEGIN
    FOR definition IN
        SELECT * FROM (VALUES
            ('outcome_day', outcome_keys, job_measures),
            ('outcome_month', outcome_keys, job_measures),
            ('size_day', size_keys, job_measures),
            ('size_month', size_keys, job_measures),
            ('label_day', label_keys, job_measures),
            ('label_month', label_keys, job_measures),
            ('step_day', 'step_type smallint NOT NULL', step_measures),
            ('step_month', 'step_type smallint NOT NULL', step_measures),
            ('finding_day', finding_keys, finding_measures),
            ('user_finding_month', finding_keys || ', username text COLLATE "C", account text COLLATE "C"', finding_measures)
        ) AS definitions (name, keys, measures)
    LOOP
        EXECUTE format('CREATE TABLE eff_store.%I (digest bigint NOT NULL, day date NOT NULL, gpu_job boolean NOT NULL,'
                       ' cluster text COLLATE "C" NOT NULL, %s, %s float8, counts bytea NOT NULL)',
                       definition.name, definition.keys, array_to_string(definition.measures, ' float8, '));
        EXECUTE format('CREATE INDEX ON eff_store.%I (day)', definition.name);
    END LOOP;
END $$;
