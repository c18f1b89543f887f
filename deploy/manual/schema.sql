-- For psql: prints docs/schema.md from the comments in a warehouse.
\set QUIET on
\set ON_ERROR_STOP on
\pset format unaligned
\pset tuples_only on

\echo '# Schema reference'
\echo
\echo 'The views of schema `eff`; see [SQL](sql.md) and the [cookbook](cookbook.md). NULL is unknown.'
\echo '`deploy/manual/write-reference` makes this page from the comments in the database.'
\echo
\echo '| View | Holds |'
\echo '|---|---|'
SELECT format('| [`eff.%s`](#eff%1$s) | %s |', relname,
              regexp_replace(obj_description(oid, 'pg_class'), '\. .*', '.'))
FROM pg_class WHERE relnamespace = 'eff'::regnamespace AND relkind = 'v' ORDER BY relname;

SELECT format(E'\n## eff.%s\n\n%s\n\n| Column | Type | Meaning |\n|---|---|---|\n%s',
              relname, obj_description(c.oid, 'pg_class'),
              string_agg(format('| `%s` | %s | %s |', attname,
                                replace(format_type(atttypid, NULL), 'timestamp with time zone', 'timestamptz'),
                                replace(col_description(c.oid, attnum), '|', '\|')),
                         E'\n' ORDER BY attnum))
FROM pg_class c JOIN pg_attribute ON attrelid = c.oid AND attnum > 0
WHERE relnamespace = 'eff'::regnamespace AND relkind = 'v' GROUP BY c.oid, relname ORDER BY relname;

SELECT format(E'\n## eff.%s(%s)\n\n%s', proname, pg_get_function_arguments(oid), obj_description(oid, 'pg_proc'))
FROM pg_proc WHERE pronamespace = 'eff'::regnamespace ORDER BY 1;
