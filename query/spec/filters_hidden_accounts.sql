-- The accounts that were in or below $1 between $2 and $3, and are not among $4; NULL if none.
SELECT string_agg(DISTINCT account, ', ' ORDER BY account) FROM eff_store.list_subtree($1::text[])
WHERE during && int8range($2::bigint, greatest($2::bigint, $3::bigint)) AND account <> ALL ($4::text[])
