-- Records where the accounts $1 with parents $2, polled from cluster $3 at $4, differ from the
-- stored tree. The first poll is recorded in full. Returns a row if it recorded any.
WITH polled (account, parent) AS (SELECT * FROM unnest($1::text[], $2::text[])),
stored (account, parent) AS (
    SELECT name, value FROM eff_store.config_history WHERE cluster = $3::text AND kind = 'account' AND until_time IS NULL)
INSERT INTO eff_store.account_observation
SELECT $3::text, NULL, $4::bigint, array_agg(account), array_agg(polled.parent)
FROM polled FULL JOIN stored USING (account)
WHERE polled.parent IS DISTINCT FROM stored.parent
   OR NOT EXISTS (SELECT FROM eff_store.account_observation WHERE cluster = $3::text AND load_id IS NULL)
HAVING count(*) > 0
RETURNING 1
