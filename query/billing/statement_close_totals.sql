-- The result of statement_close_period() for the period that starts at $1.
SELECT count(*) AS line_count, count(*) FILTER (WHERE usage_since_time <> period_since_time) AS adjustment_count,
       count(*) FILTER (WHERE usage_since_time = period_since_time AND amount IS NULL) AS missing_count,
       sum(amount) AS amount, currency
FROM eff_store.statement_line WHERE period_since_time = $1::bigint GROUP BY currency ORDER BY currency
