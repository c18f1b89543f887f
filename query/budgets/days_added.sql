-- Converts the savings $11 to the unit of one budget, and repeats its forecast without them. $1 to
-- $9 are columns of its balance, and $10 is the last second of the period, or NULL. Each element of
-- $11 has the key of a recurring job's latest run, and the CPU, GPU, node and GiB hours saved.
-- Core hours use the threads per core of that run, and money its rates. If a rate changed in the
-- recent days, the lowest sum applies. A saving in billing hours, or priced by them, is NULL.
WITH savings AS MATERIALIZED (
    -- In the order of the units of list_prices(). Billing hours depend on weights that are not stored.
    SELECT j.cluster, j.partition, j.qos, j.gpu_type, j.gpu_job, j.unknown_units,
           ARRAY[cpu, CASE cpu WHEN 0 THEN 0 ELSE cpu / nullif(j.threads_per_core, 0) END, gpu, node, gib,
                 CASE WHEN (cpu, gpu, node, gib) = (0, 0, 0, 0) THEN 0 END] AS hours
    FROM (SELECT (s ->> 0)::bigint, (s ->> 1)::float8, (s ->> 2)::float8, (s ->> 3)::float8, (s ->> 4)::float8
          FROM jsonb_array_elements($11::jsonb) s) advice (job_key, cpu, gpu, node, gib),
         LATERAL (SELECT * FROM eff_store.job_detail WHERE job_key = advice.job_key OFFSET 0) j
), rate_times AS (
    SELECT date_part('epoch', $8::date::timestamptz)::bigint AS rate_time
    UNION
    SELECT change_time FROM eff_store.list_rate_changes()
    WHERE to_timestamp(change_time) > $8::date AND to_timestamp(change_time) < $9::date
), amounts AS (
    SELECT NULL::bigint AS rate_time,
           hours[array_position('{cpu_hour,core_hour,gpu_hour,node_hour,gib_hour,billing_hour}', $3::text)] AS amount
    FROM savings WHERE $3 <> 'money'
    UNION ALL
    SELECT rate_time, CASE WHEN price > 0 THEN price::float8 * hours[unit_index] ELSE 0 END
    FROM savings, rate_times,
         eff_store.list_prices(cluster, partition, qos, gpu_type, gpu_job, 1::smallint, unknown_units, rate_time)
    WHERE $3 = 'money'
), saving AS (
    -- daily_use has each day's prices, so a sum at the highest ones could exceed what was charged.
    SELECT CASE WHEN bool_or(is_unknown) IS NOT TRUE
                THEN trim_scale(round(least(greatest(min(amount), 0)::numeric / ($9::date - $8::date), $6::numeric), 6))
           END AS daily_saving
    FROM (SELECT sum(amount) AS amount, bool_or(amount IS NULL) AS is_unknown FROM amounts GROUP BY rate_time) totals
), budget AS (
    SELECT *, least(current_date, to_timestamp($10::bigint)::date) AS today,
           round(date_part('epoch', $7::timestamptz::timestamp)::numeric / 86400, 9) AS data_days
    FROM eff_store.list_budgets(ARRAY(
        SELECT entry_id FROM eff_store.budget_entry
        WHERE (account, cluster, unit, valid_until) = ($1::text, coalesce($2::text, ''), $3, coalesce($4::date, 'infinity'))))
)
SELECT daily_saving,
       CASE WHEN daily_saving >= 0 THEN round(
           coalesce(eff_store.forecast_exhaustion($5::numeric, $6 - daily_saving, data_days, today, valid_until, entry_days, entry_amounts),
                    $4 - date 'epoch')
           - eff_store.forecast_exhaustion($5, $6, data_days, today, valid_until, entry_days, entry_amounts))
       END AS days_added
FROM saving LEFT JOIN budget ON true
