-- What a file or a poll reported about the account tree. A poll records only the accounts that
-- differ from the stored tree. The rows of kind 'account' in config_history are derived from this.
CREATE TABLE eff_store.account_observation (
    cluster text COLLATE "C" NOT NULL,
    load_id bigint REFERENCES eff_store.load ON DELETE CASCADE, -- NULL for a poll
    observed_us bigint NOT NULL,
    accounts text[] COLLATE "C" NOT NULL,
    parents text[] COLLATE "C" NOT NULL, -- of each account: '' for root, NULL if it was deleted
    UNIQUE (load_id, cluster)
);

-- config_history lacks the time of the first poll, so it is estimated from the loads.
WITH history AS (SELECT * FROM eff_store.config_history WHERE kind = 'account'),
first_poll AS (
    SELECT cluster, least(min(since_time) - 1, min(until_time) - 1, extract(epoch FROM now())::bigint - 1, (
        SELECT extract(epoch FROM min(load_time))::bigint - 1
        FROM eff_store.load JOIN eff_store.load_cluster c USING (load_id)
        WHERE c.cluster = history.cluster AND kind = 'polls')) AS time
    FROM history GROUP BY cluster),
changes AS (
    SELECT cluster, coalesce(since_time, time) AS time, name, value FROM history JOIN first_poll USING (cluster)
    UNION ALL
    SELECT cluster, until_time, name, NULL FROM (
        SELECT cluster, until_time, name FROM history WHERE until_time IS NOT NULL
        EXCEPT SELECT cluster, since_time, name FROM history) AS deletions)
INSERT INTO eff_store.account_observation
SELECT cluster, NULL, time * 1000000, array_agg(name), array_agg(value) FROM changes GROUP BY cluster, time;

-- An account has a row for each of its successive lineages. Together they cover all time.
ALTER TABLE eff_store.account
    ADD during int8range NOT NULL DEFAULT '(,)', -- epoch seconds; each bound is a midnight
    ADD days daterange NOT NULL DEFAULT '(,)',   -- the same period, in the warehouse's time zone
    DROP CONSTRAINT account_pkey,
    ADD PRIMARY KEY (cluster, account, during);

-- For eff.usage_monthly: the parts [first_day, end_day) of each month in which an account changed
-- department. It is derived from eff_store.account, which would take longer to plan.
CREATE TABLE eff_store.account_month_part (
    cluster text COLLATE "C" NOT NULL,
    account text COLLATE "C" NOT NULL,
    month date NOT NULL,
    first_day date NOT NULL,
    end_day date NOT NULL
);

-- The coordinators of each account at the last poll.
CREATE TABLE eff_store.coordinator (
    cluster text COLLATE "C" NOT NULL,
    account text COLLATE "C" NOT NULL,
    username text COLLATE "C" NOT NULL,
    PRIMARY KEY (cluster, account, username)
);

-- Such a grant follows eff_store.coordinator, and `db revoke` does not remove it.
ALTER TABLE eff_store.access ADD is_from_slurm boolean NOT NULL DEFAULT false;

ALTER TABLE eff_store.load DROP CONSTRAINT load_kind_check,
    ADD CONSTRAINT load_kind_check CHECK (kind IN ('jobs', 'nodes', 'events', 'profile', 'polls', 'samples', 'accounts'));
