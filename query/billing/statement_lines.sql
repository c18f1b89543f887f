-- The lines that are due for a usage period: its charges, each rounded once, minus the lines that are
-- already booked for it. It continues the WITH list of statement_lines.c, which defines usage_period,
-- charge, job_charge and booked. The first ten columns, and whether the quantity is
-- unknown, are the key of a line. The parts are combined by grouping, which unlike a join matches NULL keys.
entry AS (
    SELECT cluster, lineage, account, username, unit, rate_partition, rate_qos, rate_gpu_type, price, waiver,
           quantity_us IS NULL AS is_unknown, 'charge' AS source,
           nullif(min(rate_valid_from), '-infinity')::timestamp AS rate_valid_from,
           sum(quantity_us) AS quantity_us,
           -- Slurm's times have milliseconds. The microseconds that splitting adds must not decide a half cent.
           round(CASE WHEN price = 0 THEN 0
                      ELSE eff_store.convert_from_us(price * round(sum(quantity_us), -3), 2) END, 2) AS amount,
           CASE WHEN sum(quantity_unmeasured) < sum(quantity) THEN round(sum(amount_wasted), 2) END AS amount_wasted,
           round(sum(amount_unmeasured), 2) AS amount_unmeasured,
           NULL::text[] AS job_ids, NULL::float8[] AS job_quantities_us
    FROM charge GROUP BY 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11
    UNION ALL
    SELECT cluster, lineage, account, username, unit, rate_partition, rate_qos, rate_gpu_type, price, waiver,
           quantity_us IS NULL, 'booked', rate_valid_from, -quantity_us, -amount, -amount_wasted, -amount_unmeasured,
           NULL, NULL
    FROM booked
    UNION ALL
    SELECT cluster, lineage, account, username, unit, rate_partition, rate_qos, rate_gpu_type, price, waiver,
           is_unknown, 'jobs', NULL, NULL, NULL, NULL, NULL, array_agg(job_id), array_agg(quantity_us::float8)
    FROM job_charge GROUP BY 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11
), line AS (
    SELECT cluster, lineage, account, username, unit, rate_partition, rate_qos, rate_gpu_type, price, waiver,
           coalesce(min(rate_valid_from) FILTER (WHERE source = 'charge'), min(rate_valid_from)) AS rate_valid_from,
           coalesce((SELECT currency FROM eff_store.statement_currency c JOIN usage_period USING (since_time)
                     WHERE is_closed AND c.cluster = entry.cluster LIMIT 1),
                    (SELECT value FROM eff_store.setting s WHERE name = 'currency' AND s.cluster IN ('', entry.cluster)
                     ORDER BY s.cluster DESC LIMIT 1)) AS currency,
           sum(quantity_us) AS quantity_us, sum(amount) AS amount, sum(amount_wasted) AS amount_wasted,
           sum(amount_unmeasured) AS amount_unmeasured,
           max(job_ids) AS job_ids, max(job_quantities_us) AS job_quantities_us
    FROM entry
    GROUP BY 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, is_unknown
    -- A difference of less than a second that changes no amount is rounding, not an adjustment.
    HAVING sum(amount) <> 0 OR abs(sum(quantity_us)) >= 1000000
        OR bool_or(source = 'charge') AND NOT bool_or(source = 'booked')
)
