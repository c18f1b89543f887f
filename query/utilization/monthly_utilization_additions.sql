-- The times after $1 at which an inventory first listed a node of the clusters $3, or of any if that
-- is NULL. Times after $2 are returned as $2.
SELECT DISTINCT least(first_time, $2::bigint)
FROM (SELECT min(coalesce(since_time, 0)) AS first_time FROM eff_store.node
      WHERE cluster = ANY ($3::text[]) OR $3::text[] IS NULL GROUP BY cluster, name) nodes
WHERE first_time > $1::bigint
