SELECT account, cluster, unit, valid_until, amount, used, used_share, committed, remaining,
       extract(epoch FROM exhaustion_date::timestamptz) AS exhaustion_time,
       (incomplete IS NOT NULL)::integer AS is_incomplete
FROM selection s, eff_store.compute_budgets(s.entry_ids, s.end_day)
ORDER BY 1, 2, 3, 4
