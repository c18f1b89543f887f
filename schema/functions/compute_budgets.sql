-- The balances at the start of end_day, or now if that is earlier. docs/budgets.md states each rule.
CREATE OR REPLACE FUNCTION eff_store.compute_budgets(entry_ids bigint[], end_day date)
RETURNS TABLE (
    account text, cluster text, unit text, currency text, valid_from date, valid_until date, state text,
    amount numeric, used numeric, used_share float8, committed numeric, remaining numeric, available numeric,
    scheduled numeric, daily_use numeric, recent_from date, recent_until date, exhaustion_date date,
    expiring numeric, data_time timestamptz, incomplete text, note text)
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_custom_plan SET enable_nestloop = off SET jit = off AS $$
#variable_conflict use_column
DECLARE
    recent_day_count CONSTANT integer := 30;
    min_recent_day_count CONSTANT integer := 7;
    -- A dump's first and last jobs are not exactly at its bounds, and loads may be nightly.
    max_gap_s CONSTANT integer := 2 * 86400;
    -- A cluster whose jobs end this much earlier than another's is taken as retired.
    max_lag_s CONSTANT integer := 7 * 86400;

    zone text;
    today date; -- or the last day before end_day
    is_current boolean;
    visible_accounts text[]; -- NULL for all
BEGIN
    IF coalesce(cardinality(entry_ids), 0) = 0 THEN
        RETURN;
    END IF;
    SELECT timezone, (now() AT TIME ZONE timezone)::date INTO zone, today FROM eff_store.warehouse;
    is_current := today < end_day;
    IF is_current THEN
        end_day := 'infinity'; -- running jobs are committed beyond the requested period
    ELSE
        today := end_day - 1;
    END IF;
    IF row_security_active('eff_store.job') AND NOT EXISTS (SELECT FROM eff_store.access WHERE kind = 'analyst') THEN
        visible_accounts := ARRAY(SELECT unnest(account_subtree) FROM eff_store.access);
    END IF;

    RETURN QUERY
    WITH intervals AS MATERIALIZED (
        SELECT * FROM eff_store.list_loaded_intervals()
    ), entered AS MATERIALIZED (
        SELECT b.*, sums.*, date_part('epoch', valid_from::timestamp AT TIME ZONE zone) AS start_s,
               date_part('epoch', least(least(valid_until, end_day)::timestamp AT TIME ZONE zone, now())) AS limit_s
        FROM eff_store.list_budgets(entry_ids) b,
             LATERAL (SELECT sum(amount) FILTER (WHERE day <= greatest(today, valid_from)) AS amount,
                             coalesce(sum(amount) FILTER (WHERE day > greatest(today, valid_from)), 0) AS scheduled
                      FROM unnest(entry_days, entry_amounts) e (day, amount)) sums
    ), extents AS MATERIALIZED (
        -- The latest interval before limit_s of each of the budget's clusters, combined.
        SELECT cluster, limit_s, e.*
        FROM (SELECT DISTINCT cluster, limit_s FROM entered) b, LATERAL (
            SELECT to_timestamp(max(data_s)) AS data_time,
                   (to_timestamp(min(since_time) - 1) AT TIME ZONE zone)::date + 1 AS loaded_first_day,
                   (to_timestamp(min(until_s)) AT TIME ZONE zone)::date AS loaded_end_day
            FROM (SELECT *, max(until_s) OVER () AS latest_s FROM (
                      SELECT DISTINCT ON (i.cluster) since_time, least(until_time, limit_s) AS until_s,
                             least(greatest(until_time, last_job_time), floor(limit_s)) AS data_s
                      FROM intervals i WHERE b.cluster IN ('', i.cluster) AND since_time < limit_s
                      ORDER BY i.cluster, since_time DESC) last_intervals) ranked
            WHERE until_s >= latest_s - max_lag_s) e
    ), budgets AS MATERIALIZED (
        SELECT *, greatest(loaded_end_day - recent_day_count, loaded_first_day, valid_from) AS recent_first_day
        FROM entered JOIN extents USING (cluster, limit_s)
    ), ranges AS MATERIALIZED (
        SELECT * FROM eff_store.list_budget_ranges(entry_ids, 'total', end_day)
    ), usage AS (
        SELECT budget_id, array_agg(DISTINCT cluster) FILTER (WHERE purpose = 'total') AS clusters,
               min(currency) AS currency, min(currency) <> max(currency) AS has_mixed_currencies,
               sum(amount_us) FILTER (WHERE purpose = 'total') AS used_us,
               sum(amount_us) FILTER (WHERE purpose = 'recent') AS recent_us,
               sum(amount_us) FILTER (WHERE purpose = 'committed') AS committed_us,
               bool_or(is_unpriced) FILTER (WHERE purpose = 'total') AS is_unpriced,
               bool_or(is_missing) FILTER (WHERE purpose = 'total') AS is_use_missing,
               bool_or(is_missing) FILTER (WHERE purpose = 'recent') AS is_recent_missing,
               bool_or(is_missing) FILTER (WHERE purpose = 'committed') AS is_committed_missing
        FROM eff_store.sum_budget_usage(ARRAY(
            SELECT (r.budget_id, p.purpose, r.unit_index, r.cluster, r.account, p.first_day, p.end_day)::eff_store.budget_range
            FROM ranges r JOIN budgets b USING (budget_id),
                 LATERAL (VALUES ('total', r.first_day, r.end_day),
                                 ('recent', greatest(r.first_day, b.recent_first_day), least(r.end_day, coalesce(b.loaded_end_day, r.first_day))),
                                 ('committed', r.first_day, CASE WHEN is_current THEN r.end_day END)) p (purpose, first_day, end_day)
            WHERE p.first_day < p.end_day))
        GROUP BY budget_id
    ), checked AS MATERIALIZED (
        SELECT b.*, u.used_us, u.recent_us, u.committed_us, u.is_use_missing, u.is_recent_missing,
               u.is_committed_missing, loaded_end_day - recent_first_day AS day_count,
               CASE WHEN unit = 'money' AND has_mixed_currencies IS NOT TRUE THEN nullif(coalesce(u.currency, (
                   SELECT value FROM eff_store.setting s WHERE name = 'currency' AND s.cluster IN ('', b.cluster)
                   ORDER BY s.cluster DESC LIMIT 1)), '') END AS currency,
               CASE WHEN visible_accounts IS NOT NULL AND (account = 'root' OR budget_id IN (
                             SELECT budget_id FROM ranges WHERE account NOT IN (SELECT unnest(visible_accounts))))
                         THEN 'restricted'
                    WHEN has_mixed_currencies THEN 'mixed-currencies'
                    WHEN cluster <> '' AND cluster NOT IN (SELECT name FROM eff_store.cluster) THEN 'unknown-cluster'
                    WHEN valid_from > today THEN NULL
                    WHEN is_unpriced THEN 'unpriced'
                    WHEN is_use_missing THEN 'unknown-hours'
                    WHEN clusters IS NULL AND account <> 'root' AND account NOT IN (SELECT account FROM eff_store.account)
                         AND account NOT IN (SELECT DISTINCT account FROM eff_store.user_month WHERE account IS NOT NULL)
                         THEN 'unknown-account'
                    WHEN EXISTS (SELECT FROM intervals i WHERE b.cluster IN ('', i.cluster) AND NOT sees_all) THEN 'hidden-jobs'
                    WHEN limit_s - greatest(start_s, date_part('epoch', data_time)) > max_gap_s OR EXISTS (
                             SELECT FROM intervals i
                             WHERE coalesce(i.cluster = ANY (clusters), b.cluster IN ('', i.cluster))
                               AND least(since_time, limit_s) - nullif(greatest(previous_until_time, start_s), '-Infinity') > max_gap_s)
                         THEN 'unloaded-days'
               END AS incomplete
        FROM budgets b LEFT JOIN usage u USING (budget_id)
    ), balances AS MATERIALIZED (
        SELECT checked.*, figures.*, amount - figures.used AS remaining,
               round(date_part('epoch', data_time AT TIME ZONE zone)::numeric / 86400, 9) AS data_days
        FROM checked,
             LATERAL (SELECT (incomplete IN ('restricted', 'mixed-currencies', 'unknown-cluster')
                              OR is_use_missing AND coalesce(used_us, 0) = 0) IS NOT TRUE AS is_known) k,
             LATERAL (SELECT is_known AND day_count >= min_recent_day_count
                             AND (is_recent_missing AND coalesce(recent_us, 0) = 0) IS NOT TRUE AS has_rate) r,
             LATERAL (SELECT CASE WHEN is_known THEN eff_store.convert_from_us(coalesce(used_us, 0)) END AS used,
                             CASE WHEN is_known AND is_current AND is_committed_missing IS NOT TRUE
                                  THEN eff_store.convert_from_us(coalesce(committed_us, 0)) END AS committed,
                             CASE WHEN has_rate THEN eff_store.convert_from_us(coalesce(recent_us, 0) / day_count) END AS daily_use
                     ) figures
    ), forecasts AS MATERIALIZED (
        SELECT *, CASE WHEN remaining > 0 THEN eff_store.forecast_exhaustion(
                      remaining, daily_use, data_days, today, valid_until, entry_days, entry_amounts) END AS exhaustion_days,
               nullif(valid_until, 'infinity') - date 'epoch' AS expiry_days
        FROM balances
    )
    SELECT account, nullif(cluster, ''), unit, currency, nullif(valid_from, '-infinity'), nullif(valid_until, 'infinity'),
           CASE WHEN valid_from > today THEN 'upcoming' WHEN valid_until <= today THEN 'expired'
                WHEN remaining > 0 THEN 'active' WHEN remaining <= 0 THEN 'exhausted' END,
           trim_scale(amount), used, CASE WHEN amount > 0 THEN (used / amount)::float8 END, committed,
           trim_scale(remaining), trim_scale(remaining - committed), trim_scale(scheduled), daily_use,
           CASE WHEN daily_use IS NOT NULL THEN recent_first_day END, CASE WHEN daily_use IS NOT NULL THEN loaded_end_day END,
           date 'epoch' + floor(exhaustion_days)::integer,
           CASE WHEN daily_use IS NULL OR expiry_days IS NULL THEN NULL
                ELSE trim_scale(round(greatest(remaining + scheduled - daily_use * (expiry_days - data_days), 0), 6)) END,
           data_time, incomplete, nullif(note, '')
    FROM forecasts;
END $$;

COMMENT ON FUNCTION eff_store.compute_budgets IS 'Internal: the rows of eff.budgets for entry_ids, before end_day.';
