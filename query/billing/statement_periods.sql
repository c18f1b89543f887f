-- The closed periods: the columns of statement_periods.c.
SELECT since_day, until_day, timezone, to_char(closed_time AT TIME ZONE timezone, 'YYYY-MM-DD HH24:MI'), closed_by,
       since_time, until_time
FROM eff_store.statement_period ORDER BY since_time
