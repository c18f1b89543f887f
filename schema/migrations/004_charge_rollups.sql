-- The keys and measures that pricing needs. See schema/rollups.h and base/measures.h.
DO $$
DECLARE
    table_name text;
BEGIN
    FOREACH table_name IN ARRAY '{usage_day, usage_month, user_month, partition_day, partition_month}'::text[] LOOP
        EXECUTE format('ALTER TABLE eff_store.%I ADD core_allocated float8, ADD node_wasted float8,'
                       ' ADD node_unmeasured float8, ADD billing_wasted float8, ADD billing_unmeasured float8',
                       table_name);
    END LOOP;
    FOREACH table_name IN ARRAY '{usage_day, usage_month}'::text[] LOOP
        EXECUTE format('ALTER TABLE eff_store.%I ADD interruption smallint, ADD unknown_units smallint,'
                       ' ADD gpu_type text COLLATE "C"', table_name);
        -- A row is split if another one may differ only in those three keys. Its digest is then
        -- complemented: digest is the first column, and a scan that had to reach a flag in the last
        -- would take 50% longer.
        EXECUTE format('CREATE INDEX %1$s_split ON eff_store.%1$I (day) WHERE digest < 0', table_name);
    END LOOP;
END $$;

-- The upgrade fills it from user_month and the jobs.
CREATE TABLE eff_store.user_year (LIKE eff_store.user_month INCLUDING INDEXES);

-- The short jobs of one user and day can be in any number of rows, so the index has them all.
DROP INDEX eff_store.usage_day_short;
CREATE INDEX usage_day_short ON eff_store.usage_day (username, day, cluster) INCLUDE (short_jobs)
    WHERE short_jobs > '0';

-- The rollups of months that are already pruned cannot be rebuilt, so all of these columns stay NULL
-- before this time, in epoch seconds.
ALTER TABLE eff_store.cluster ADD pricing_keys_time bigint;
UPDATE eff_store.cluster SET pricing_keys_time = pruned_time;
