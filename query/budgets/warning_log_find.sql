-- The parameters are those of bind_warning().
SELECT FROM eff_store.budget_warning
WHERE (account, cluster, unit, valid_until, address) = ($1, coalesce($2, ''), $3, coalesce($4::date, 'infinity'), $5)
  AND threshold_percent >= $6::integer AND used * 100 >= $6::integer * $7::numeric
LIMIT 1
