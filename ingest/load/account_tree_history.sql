-- Derives the successive parents of each account from the observations. The later observation wins.
WITH observations AS (
    SELECT *, row_number() OVER by_time AS position, min(observed_us) OVER by_time AS first_us,
           (accounts, parents) IS NOT DISTINCT FROM (lag(accounts) OVER by_time, lag(parents) OVER by_time) AS is_repeated
    FROM eff_store.account_observation WINDOW by_time AS (PARTITION BY cluster ORDER BY observed_us, load_id)),
reports AS (
    SELECT cluster, account, parent, position, nullif(observed_us, first_us) / 1000000 AS time,
           lag(parent) OVER (PARTITION BY cluster, account ORDER BY position) AS previous_parent
    FROM observations, unnest(accounts, parents) AS report (account, parent) WHERE NOT is_repeated),
periods AS (
    SELECT *, lead(position) OVER by_time AS next_position, lead(time) OVER by_time AS next_time
    FROM reports WHERE parent IS DISTINCT FROM previous_parent
    WINDOW by_time AS (PARTITION BY cluster, account ORDER BY position))
INSERT INTO eff_store.config_history
SELECT cluster, 'account', account, parent, time, next_time FROM periods
WHERE parent IS NOT NULL AND (next_position IS NULL OR next_time > coalesce(time, 0))
