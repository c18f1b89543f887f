-- For psql -Atq: prints "== RELATION COLUMN,..." and then the sorted rows, for each view and for the
-- tables that no view shows.
SET TimeZone = UTC;
SELECT format('SELECT %L', format('== %s %s', relation, columns)),
       format('SELECT ROW(%s)::text COLLATE "C" FROM %s ORDER BY 1', columns, relation)
FROM (SELECT c.oid::regclass::text, string_agg(quote_ident(attname), ',' ORDER BY attnum)
      FROM pg_class c JOIN pg_attribute ON attrelid = c.oid AND attnum > 0 AND NOT attisdropped
      WHERE relkind IN ('v', 'm') AND relnamespace::regnamespace::text IN ('eff', 'site')
         OR c.oid = ANY ('{eff_store.access, eff_store.mail, eff_store.pseudonym, eff_store.setting,
                          eff_store.tail}'::regclass[])
      GROUP BY c.oid) AS relations (relation, columns)
ORDER BY relation COLLATE "C" \gexec
