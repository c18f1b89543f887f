-- Stores the period from $1 to $2 in epoch seconds, whose dates are $3 and $4, with its currencies.
WITH period AS (
    INSERT INTO eff_store.statement_period (since_time, until_time, since_day, until_day, timezone)
    SELECT $1::bigint, $2::bigint, $3::date, $4::date, timezone FROM eff_store.warehouse)
INSERT INTO eff_store.statement_currency
SELECT DISTINCT ON (c.name) $1::bigint, c.name, s.value
FROM eff_store.cluster c JOIN eff_store.setting s ON s.name = 'currency' AND s.cluster IN ('', c.name)
ORDER BY c.name, s.cluster DESC
