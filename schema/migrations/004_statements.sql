-- 004_rates.sql has converted these settings to rates.
DELETE FROM eff_store.setting WHERE name IN ('cpu-hour-price', 'gpu-hour-price');

-- The closed periods, which are disjoint. The rows of these three tables are never deleted, and only
-- two columns are ever updated: input_digest, and `cluster` by `db rename-cluster`.
CREATE TABLE eff_store.statement_period (
    since_time bigint PRIMARY KEY, -- epoch seconds
    until_time bigint NOT NULL,
    -- The same bounds as dates, which identify the period even after a change of time zone.
    since_day date NOT NULL,
    until_day date NOT NULL,
    timezone text NOT NULL,
    closed_time timestamptz NOT NULL DEFAULT now(),
    closed_by text NOT NULL DEFAULT current_user,
    input_digest bytea -- see query/billing/statement_digest.h; NULL if there is none
);

-- The currency in which each cluster's period was closed. Its adjustments are in the same.
CREATE TABLE eff_store.statement_currency (
    since_time bigint NOT NULL REFERENCES eff_store.statement_period,
    cluster text COLLATE "C" NOT NULL,
    currency text NOT NULL
);

-- A charge if its two periods are equal, else an adjustment. They have no foreign keys, whose check
-- for each row would slow down closing.
CREATE TABLE eff_store.statement_line (
    period_since_time bigint NOT NULL, -- the period whose statement has the line
    usage_since_time bigint NOT NULL,  -- the period in which the jobs ran
    cluster_name text COLLATE "C" NOT NULL, -- at closing

    -- The columns of query/billing/statement_lines.sql.
    cluster text COLLATE "C" NOT NULL,
    lineage text[] COLLATE "C",
    account text COLLATE "C",
    username text COLLATE "C",
    unit text COLLATE "C" NOT NULL,
    rate_partition text COLLATE "C",
    rate_qos text COLLATE "C",
    rate_gpu_type text COLLATE "C",
    price numeric,             -- NULL if unpriced
    waiver text COLLATE "C",
    rate_valid_from timestamp, -- a local time; NULL for all history
    currency text,
    quantity_us numeric,       -- NULL if unknown
    amount numeric,
    amount_wasted numeric,
    amount_unmeasured numeric,
    job_ids text[],            -- NULL if the jobs were pruned before closing
    job_quantities_us float8[] -- whole numbers; a job may occur several times
);
CREATE INDEX ON eff_store.statement_line (period_since_time, account);
CREATE INDEX ON eff_store.statement_line (usage_since_time);
