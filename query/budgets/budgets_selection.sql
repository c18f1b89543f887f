-- The entries of the budgets of the accounts $1, the departments $2 and the clusters $3 that overlap
-- the days from $4 up to $5. An empty list or NULL selects all.
WITH selection AS MATERIALIZED (
    SELECT array_agg(entry_id) AS entry_ids, coalesce(date 'epoch' + $5::integer, 'infinity') AS end_day
    FROM (SELECT *, min(valid_from) OVER (PARTITION BY account, cluster, unit, valid_until) AS first_day
          FROM eff_store.budget_entry) e
    WHERE ($1::text[] = '{}' OR account = ANY ($1))
      AND ($2::text[] = '{}' OR account IN (SELECT account FROM eff_store.list_subtree($2) WHERE days @> current_date))
      AND ($3::text[] = '{}' OR cluster = '' OR cluster = ANY ($3))
      AND (valid_until <= date 'epoch' + $4::integer OR first_day >= date 'epoch' + $5::integer) IS NOT TRUE
)
