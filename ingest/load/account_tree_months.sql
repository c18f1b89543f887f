-- Splits each month in which an account changed department, at the days of those changes. An
-- account has no lineage while its parent is unknown.
WITH changes AS (
    SELECT cluster, account, date_trunc('month', day::timestamp)::date AS month, day
    FROM eff_store.account, unnest(ARRAY[lower(days), upper(days)]) AS day
    WHERE extract(day FROM day) > 1
    GROUP BY cluster, account, day HAVING count(*) = 1 OR min(lineage[1]) <> max(lineage[1]))
INSERT INTO eff_store.account_month_part
SELECT cluster, account, month, day,
       lead(day, 1, (month + interval '1 month')::date) OVER (PARTITION BY cluster, account, month ORDER BY day)
FROM (TABLE changes UNION SELECT cluster, account, month, month FROM changes) AS starts
