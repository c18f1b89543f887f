-- STRICT prevents inlining, so that this is planned only if it is called. It undoes a setting of its caller.
CREATE OR REPLACE FUNCTION eff_store.sum_split_days(first_day date, end_day date, accounts text[])
RETURNS TABLE (
    day date, cluster text, account text, partition text, qos text, gpu_type text, gpu_job boolean,
    interruption smallint, unknown_units smallint, start_time bigint, quantities float8[])
LANGUAGE sql STABLE STRICT PARALLEL SAFE SET enable_nestloop = on AS $$
SELECT day, cluster, account, partition, qos, gpu_type, gpu_job, interruption, unknown_units, start_time,
       ARRAY[sum(q[1]), sum(q[2]), sum(q[3]), sum(q[4]), sum(q[5]), sum(q[6])]
FROM eff_store.list_split_days(), LATERAL (
    SELECT cluster, coalesce(account, '') AS account, partition, qos, gpu_type, gpu_job, interruption, unknown_units,
           start_time, quantities AS q
    FROM eff_store.list_split_day_slices(bounds)
    -- As a comparison with true, this is a filter of the scan and not a join after it.
    WHERE (coalesce(account, '') IN (SELECT unnest(accounts))) IS TRUE OFFSET 0) slices
WHERE day >= first_day AND day < end_day
GROUP BY 1, 2, 3, 4, 5, 6, 7, 8, 9, 10
$$;

COMMENT ON FUNCTION eff_store.sum_split_days IS
    'Internal: the quantities of accounts on the days of list_split_days() from first_day until before end_day.';

-- Sums each of the ranges, in its unit or in money. By its purpose, the result has
--   total      rows for the range; whole months are read from the monthly rollup
--   daily      rows for each day
--   recent     rows for the range, which is short
--   committed  rows for what the running jobs use from their last report up to their time limits
-- Money is priced as in compute_usage_cost(): a month in which a rate changes is read by day, and such a
-- day from its jobs. Amounts are in the microseconds of compute_charge().
--
-- It is PL/pgSQL so that the planner knows the arrays, and omits the branches that are not needed.
-- It underestimates the joins on ranges a thousandfold, so the settings leave it only hashing.
-- A bitmap scan reads each page of usage_day once, and an index scan once for each user.
CREATE OR REPLACE FUNCTION eff_store.sum_budget_usage(ranges eff_store.budget_range[])
RETURNS TABLE (
    budget_id bigint, purpose text, day date, cluster text, currency text, amount_us numeric,
    is_unpriced boolean, is_missing boolean)
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_custom_plan
SET enable_nestloop = off SET enable_mergejoin = off SET enable_indexscan = off SET enable_sort = off SET work_mem = '64MB' SET jit = off AS $$
#variable_conflict use_column
DECLARE
    zone text;
    has_money boolean;
    has_hours boolean;
    has_committed boolean;
    change_times bigint[]; -- of rates, ascending
    change_days date[];    -- for each, the first day that starts with the new rate
    split_months date[];   -- the months with a change after their start
    split_days date[];     -- the days with a change after their start
    -- Whether any rate has this selector.
    selects_partition boolean;
    selects_qos boolean;
    selects_gpu_type boolean;
BEGIN
    SELECT timezone INTO zone FROM eff_store.warehouse;
    SELECT bool_or(unit_index IS NULL), bool_or(unit_index IS NOT NULL), bool_or(purpose = 'committed')
    INTO has_money, has_hours, has_committed FROM unnest(ranges);

    SELECT coalesce(array_agg(change_time ORDER BY change_time), '{}'),
           coalesce(array_agg(previous_second::date + 1 ORDER BY change_time), '{}'),
           coalesce(array_agg(DISTINCT month) FILTER (WHERE previous_second >= month), '{}'),
           array_agg(DISTINCT local_time::date) FILTER (WHERE previous_second::date = local_time::date)
    INTO change_times, change_days, split_months, split_days
    FROM eff_store.list_rate_changes(),
         LATERAL (SELECT to_timestamp(change_time) AT TIME ZONE zone AS local_time,
                         to_timestamp(change_time - 1) AT TIME ZONE zone AS previous_second) t,
         LATERAL (SELECT date_trunc('month', local_time)::date AS month) m
    WHERE has_money;

    SELECT bool_or(partition <> ''), bool_or(qos <> ''), bool_or(gpu_type <> '')
    INTO selects_partition, selects_qos, selects_gpu_type FROM eff_store.rate WHERE has_money;

    RETURN QUERY
    WITH requests AS MATERIALIZED (
        SELECT r.*, m.*, r.unit_index IS NULL AS is_money, r.purpose = 'daily' AS is_daily
        FROM unnest(ranges) WITH ORDINALITY r, eff_store.find_whole_months(r.purpose, r.first_day, r.end_day) m
        WHERE r.purpose <> 'committed'
    ), day_requests AS MATERIALIZED (
        -- The days outside whole months.
        SELECT ordinality, unit_index, is_money, is_daily, cluster, account, days.*
        FROM requests r,
        LATERAL (VALUES (r.first_day, r.first_month), (r.end_month, r.end_day)
                 UNION ALL
                 SELECT month, (month + interval '1 month')::date FROM unnest(split_months) AS month
                 WHERE r.is_money AND month >= r.first_month AND month < r.end_month) days (first_day, end_day)
        WHERE days.first_day < days.end_day
    ), day_scans AS MATERIALIZED (
        -- usage_day has an index on users, and none on accounts.
        SELECT first_day, end_day, array_agg(DISTINCT username) AS usernames
        FROM (SELECT DISTINCT cluster, account, username FROM eff_store.user_month) m
        JOIN day_requests r ON (r.cluster, r.account) = (m.cluster, coalesce(m.account, ''))
        GROUP BY 1, 2
    ), rollup_rows AS NOT MATERIALIZED (
        -- Each column of a subquery is copied for each row, even if it is not read.
        SELECT ordinality, unit_index, is_money, NULL::date AS request_day, day, partition, qos, gpu_type, gpu_job,
               interruption, unknown_units, used + smt + wasted + unmeasured AS cpu, core_allocated, gpu, node, mem, billing
        FROM eff_store.usage_month u JOIN requests r ON (r.cluster, r.account) = (u.cluster, coalesce(u.account, ''))
        WHERE r.first_month < r.end_month AND u.day >= r.first_month AND u.day < r.end_month
          AND NOT (r.is_money AND u.day = ANY (split_months))
        UNION ALL
        SELECT ordinality, unit_index, is_money, CASE WHEN is_daily THEN day END, day, partition, qos, gpu_type, gpu_job,
               interruption, unknown_units, cpu, core_allocated, gpu, node, mem, billing
        FROM (SELECT first_day, end_day, cluster, coalesce(account, '') AS account, day, partition, qos, gpu_type, gpu_job,
                     interruption, unknown_units, used + smt + wasted + unmeasured AS cpu, core_allocated, gpu, node, mem, billing
              FROM day_scans s, LATERAL (
                  SELECT * FROM eff_store.usage_day WHERE username = ANY (usernames) AND day >= first_day AND day < end_day
                  UNION ALL
                  SELECT * FROM eff_store.usage_day WHERE username IS NULL AND day >= first_day AND day < end_day) u
              OFFSET 0) u
        JOIN day_requests r USING (first_day, end_day, cluster, account)
        WHERE (r.is_money AND u.day = ANY (split_days)) IS NOT TRUE
    ), hour_sums AS (
        -- Most of the time is spent here or in money_sums, so they have as few keys and sums as possible.
        SELECT ordinality, request_day AS day, unknown_units,
               sum(CASE unit_index WHEN 1 THEN cpu WHEN 2 THEN core_allocated WHEN 3 THEN gpu
                                   WHEN 4 THEN node WHEN 5 THEN mem ELSE billing END) AS quantity
        FROM rollup_rows WHERE has_hours AND NOT is_money
        GROUP BY 1, 2, 3
    ), money_sums AS (
        SELECT ordinality, request_day AS day, CASE WHEN selects_partition THEN partition END AS partition,
               CASE WHEN selects_qos THEN qos END AS qos, CASE WHEN selects_gpu_type THEN gpu_type END AS gpu_type,
               gpu_job, interruption, unknown_units, width_bucket(rollup_rows.day, change_days) AS change_index,
               ARRAY[sum(cpu), sum(core_allocated), sum(gpu), sum(node), sum(mem), sum(billing)] AS quantities
        FROM rollup_rows WHERE has_money AND is_money
        GROUP BY 1, 2, 3, 4, 5, 6, 7, 8, 9
    ), quantities AS MATERIALIZED (
        SELECT *, CASE WHEN unit_index IS NULL
                       THEN (cluster, partition, qos, gpu_type, gpu_job, interruption, unknown_units, rate_time)::text END COLLATE "C" AS price_key
        FROM (
            SELECT budget_id, purpose, unit_index, day, cluster, partition, qos, gpu_type, gpu_job,
                   interruption, unknown_units, change_times[change_index] AS rate_time, quantities
            FROM money_sums JOIN requests USING (ordinality)
            UNION ALL
            SELECT budget_id, purpose, unit_index, day, cluster, NULL, NULL, NULL, NULL, NULL, unknown_units, NULL,
                   array_fill(quantity, '{6}')
            FROM hour_sums JOIN requests USING (ordinality)
            UNION ALL
            SELECT r.budget_id, r.purpose, NULL, CASE r.purpose WHEN 'daily' THEN j.day END,
                   j.cluster, j.partition, j.qos, j.gpu_type, j.gpu_job,
                   j.interruption, j.unknown_units, change_times[width_bucket(j.start_time, change_times)],
                   j.quantities
            FROM eff_store.sum_split_days((SELECT min(first_day) FROM requests), (SELECT max(end_day) FROM requests),
                                          ARRAY(SELECT account FROM requests WHERE is_money)) j, requests r
            WHERE split_days IS NOT NULL AND r.is_money
              AND (r.cluster, r.account) = (j.cluster, j.account) AND j.day >= r.first_day AND j.day < r.end_day
            UNION ALL
            SELECT r.budget_id, r.purpose, r.unit_index, NULL, j.cluster, j.partition, j.qos, j.gpu_type, j.gpu_job,
                   j.interruption, CASE WHEN seconds_left IS NULL THEN '63' ELSE j.unknown_units END,
                   change_times[width_bucket(j.run_until, change_times)],
                   ARRAY[j.cpus * us_left, j.cpus * us_left / nullif(j.threads_per_core, 0),
                         CASE WHEN j.gpus > 0 THEN j.gpus * j.gpu_fraction * us_left ELSE j.gpus END, j.nodes * us_left,
                         j.mem_bytes * us_left / 1073741824, j.billing * us_left]
            FROM eff_store.job_detail j
            JOIN unnest(ranges) r ON (r.cluster, r.account) = (j.cluster, coalesce(j.account, '')),
            LATERAL (SELECT j.timelimit_s - j.elapsed_s AS seconds_left) l,
            LATERAL (SELECT 1e6::float8 * (
                least(j.run_until + seconds_left, date_part('epoch', r.end_day::timestamp AT TIME ZONE zone))
                - greatest(j.run_until, date_part('epoch', r.first_day::timestamp AT TIME ZONE zone))) AS range_us) o,
            LATERAL (SELECT CASE WHEN seconds_left IS NOT NULL THEN range_us END AS us_left) u
            WHERE has_committed AND r.purpose = 'committed' AND range_us > 0
              AND NOT j.ended AND j.nodes > 0 AND j.run_until > 0 AND j.is_runaway IS NOT TRUE
        ) parts
    ), prices AS MATERIALIZED (
        SELECT price_key, p.unit_index, p.price, p.currency, p.is_known
        FROM (SELECT DISTINCT price_key, cluster, partition, qos, gpu_type, gpu_job, interruption, unknown_units, rate_time
              FROM quantities WHERE unit_index IS NULL) k,
             LATERAL (SELECT * FROM eff_store.list_prices(k.cluster, k.partition, k.qos, k.gpu_type, k.gpu_job, k.interruption,
                                                          k.unknown_units, coalesce(k.rate_time, 0)) OFFSET 0) p
        WHERE has_money
    )
    SELECT q.budget_id, q.purpose, q.day, q.cluster, min(p.currency) FILTER (WHERE unit.price > 0), sum(c.amount_us),
           bool_or(c.is_missing AND unit.price IS NULL), bool_or(c.is_missing)
    FROM quantities q LEFT JOIN prices p USING (price_key),
         LATERAL (SELECT coalesce(q.unit_index, p.unit_index) AS index,
                         CASE WHEN q.unit_index IS NULL THEN p.price ELSE 1 END AS price,
                         -- Totals from before cluster.pricing_keys_time have no unknown_units, and no core hours.
                         coalesce(p.is_known, q.unknown_units >> (q.unit_index - 1) & 1 = 0, q.unit_index <> 2) AS is_known) unit,
         eff_store.compute_charge(unit.index, unit.price, unit.is_known, q.quantities, NULL, NULL) c
    GROUP BY 1, 2, 3, 4, unit.index;
END $$;

COMMENT ON FUNCTION eff_store.sum_budget_usage IS 'Internal: the use of budgets, in any number of rows for each.';
