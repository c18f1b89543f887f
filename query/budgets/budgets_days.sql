, days AS (
    SELECT budget_id, day, sum(amount_us) AS used_us, NULL::numeric AS added
    FROM selection s,
         eff_store.sum_budget_usage(ARRAY(SELECT r FROM eff_store.list_budget_ranges(s.entry_ids, 'daily', s.end_day) r))
    GROUP BY 1, 2
    UNION ALL
    SELECT budget_id, e.day, NULL, e.amount
    FROM selection s, eff_store.list_budgets(s.entry_ids), unnest(entry_days, entry_amounts) e (day, amount)
)
SELECT account, nullif(cluster, '') AS cluster, unit, nullif(valid_until, 'infinity') AS valid_until,
       nullif(day, '-infinity') - date 'epoch' AS day, eff_store.convert_from_us(sum(used_us)) AS used, sum(added) AS added
FROM selection s, eff_store.list_budgets(s.entry_ids) b JOIN days USING (budget_id)
GROUP BY b.budget_id, b.account, b.cluster, b.unit, b.valid_until, days.day
ORDER BY b.budget_id, days.day
