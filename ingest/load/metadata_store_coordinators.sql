-- Replaces the coordinators of cluster $1 by the lines Account|Coordinators in $2. Those are of all
-- clusters, so only the accounts that are or were in the tree of $1 are kept.
WITH polled (account, username) AS (
    SELECT split_part(line, '|', 1), username
    FROM unnest(string_to_array($2::text, chr(10))) AS line, unnest(string_to_array(split_part(line, '|', 2), ',')) AS username
    WHERE username <> '' AND split_part(line, '|', 1) IN (
        SELECT name FROM eff_store.config_history WHERE cluster = $1::text AND kind = 'account')
), removed AS (
    DELETE FROM eff_store.coordinator WHERE cluster = $1::text AND (account, username) NOT IN (TABLE polled)
)
INSERT INTO eff_store.coordinator SELECT $1::text, account, username FROM polled ON CONFLICT DO NOTHING
