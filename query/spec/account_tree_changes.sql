-- The times between $1 and $2 at which an account changed department, if $3 is 1, or entered or
-- left the subtrees of $4. An account has no row while its parent is unknown.
SELECT DISTINCT time
FROM eff_store.account, unnest(ARRAY[lower(during), upper(during)]) AS time
WHERE during <> '(,)' AND time > $1::bigint AND time < $2::bigint
GROUP BY cluster, account, time
HAVING count(*) = 1 OR $3::bigint = 1 AND min(lineage[1]) <> max(lineage[1])
    OR bool_or(lineage && $4::text[]) <> bool_and(lineage && $4::text[])
