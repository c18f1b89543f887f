-- The parameters are those of bind_warning(), and the use.
INSERT INTO eff_store.budget_warning (account, cluster, unit, valid_until, address, threshold_percent, amount, used)
VALUES ($1, coalesce($2, ''), $3, coalesce($4::date, 'infinity'), $5, $6::integer, $7::numeric, $8::numeric)
ON CONFLICT DO NOTHING
RETURNING warning_id
