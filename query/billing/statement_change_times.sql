-- The bounds $1 and $2 of a period, and the times between them at which a rate or a lineage changes.
SELECT array_agg(DISTINCT time ORDER BY time)
FROM (SELECT ceil(date_part('epoch', valid_from))::bigint FROM eff_store.rate WHERE isfinite(valid_from)
      UNION ALL SELECT unnest(ARRAY[lower(during), upper(during)]) FROM eff_store.account WHERE during <> '(,)'
      UNION ALL VALUES ($1::bigint), ($2::bigint)) AS changes (time)
WHERE time BETWEEN $1::bigint AND $2::bigint
