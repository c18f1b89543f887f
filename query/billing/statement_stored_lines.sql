-- The stored lines with the columns of labelled_line. statement.c appends the WHERE clause.
SELECT l.*, CASE WHEN usage_since_time = period_since_time THEN 'charge' ELSE 'adjustment' END AS kind,
       u.since_day::text AS usage_from, u.until_day::text AS usage_until
FROM eff_store.statement_line l JOIN eff_store.statement_period u ON u.since_time = l.usage_since_time
