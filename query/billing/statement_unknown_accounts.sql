-- The names in the arrays $1 and $2 that are neither in the tree, nor of a job or a closed line, with 0;
-- and those in $1 that have subaccounts, with 1.
SELECT name, 0 FROM unnest($1::text[] || $2::text[]) AS name
WHERE CASE WHEN name IN (SELECT account FROM eff_store.account) THEN false
           WHEN (SELECT true FROM eff_store.user_month WHERE account = name LIMIT 1) THEN false
           ELSE (SELECT true FROM eff_store.statement_line WHERE name = ANY (lineage || account) LIMIT 1) IS NULL END
UNION ALL
SELECT DISTINCT name, 1 FROM unnest($1::text[]) AS name
JOIN eff_store.account ON name = ANY (lineage) AND name <> account
