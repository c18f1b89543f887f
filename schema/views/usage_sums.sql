-- The usage rollups, summed over their keys for pricing. Only the few rows that those keys split are
-- grouped; they have a negative digest.
DO $$
DECLARE
    keys CONSTANT text := 'cluster, username, account, partition, qos, arch, gpu_job';
    measures text;
    sums text;
BEGIN
    SELECT string_agg(quote_ident(attname), ', ' ORDER BY attnum), string_agg(format('sum(%I)', attname), ', ' ORDER BY attnum)
    INTO measures, sums
    FROM pg_attribute WHERE attrelid = 'eff_store.usage_day'::regclass AND atttypid = 'float8'::regtype;

    -- The planner flattens a branch of a UNION ALL only if it has no WHERE clause.
    EXECUTE format($view$
        CREATE OR REPLACE VIEW eff_store.daily_usage_sums AS
        SELECT * FROM (
            SELECT digest, day, %1$s, %2$s FROM eff_store.usage_day()
            UNION ALL
            SELECT 0::bigint, day, %1$s, %3$s FROM eff_store.usage_day() WHERE digest < 0 GROUP BY day, %1$s) u
        WHERE digest >= 0
    $view$, keys, measures, sums);

    -- A month in which an account changed department is summed from its days.
    EXECUTE format($view$
        CREATE OR REPLACE VIEW eff_store.monthly_usage_sums AS
        SELECT * FROM (
            SELECT digest, day AS month, day AS first_day, NULL::date AS end_day, %1$s, %2$s FROM eff_store.usage_month()
            UNION ALL
            SELECT 0::bigint, day, day, NULL::date, %1$s, %3$s FROM eff_store.usage_month() WHERE digest < 0 GROUP BY day, %1$s
            UNION ALL
            SELECT 0::bigint, month, first_day, end_day, %1$s, %3$s
            FROM eff_store.usage_day() JOIN eff_store.account_month_part USING (cluster, account)
            WHERE day >= first_day AND day < end_day GROUP BY month, first_day, end_day, %1$s) u
        WHERE digest >= 0
          AND NOT EXISTS (SELECT FROM eff_store.account_month_part p
                          WHERE (p.cluster, p.account, p.month) = (u.cluster, u.account, u.month) AND u.end_day IS NULL)
    $view$, keys, measures, sums);
END $$;

COMMENT ON VIEW eff_store.daily_usage_sums IS 'Internal: the sums of each row of eff.usage_daily.';
COMMENT ON VIEW eff_store.monthly_usage_sums IS
    'Internal: the sums of each row of eff.usage_monthly. end_day is NULL for a whole month.';
