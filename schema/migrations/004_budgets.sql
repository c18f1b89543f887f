-- A budget is the entries with the same account, cluster, unit and valid_until. No entry is ever
-- updated: a top-up, a refund or a correction is another one.
CREATE TABLE eff_store.budget_entry (
    entry_id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    account text COLLATE "C" NOT NULL,
    cluster text COLLATE "C" NOT NULL, -- '' for all clusters
    unit text COLLATE "C" NOT NULL
        CHECK (unit IN ('cpu_hour', 'core_hour', 'gpu_hour', 'node_hour', 'gib_hour', 'billing_hour', 'money')),
    amount numeric NOT NULL,
    valid_from date NOT NULL,  -- '-infinity' for all history
    valid_until date NOT NULL, -- exclusive; 'infinity' if it never expires
    note text NOT NULL,
    author text NOT NULL DEFAULT current_user,
    entry_time timestamptz NOT NULL DEFAULT now(),
    CHECK (valid_from < valid_until)
);
CREATE INDEX ON eff_store.budget_entry (account);

-- The warnings that `notify` has sent. A row is committed before its mail is sent, so that no crash
-- repeats one.
CREATE TABLE eff_store.budget_warning (
    warning_id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    account text COLLATE "C" NOT NULL,
    cluster text COLLATE "C" NOT NULL,
    unit text COLLATE "C" NOT NULL,
    valid_until date NOT NULL,
    address text NOT NULL,
    threshold_percent integer NOT NULL,
    amount numeric NOT NULL,
    used numeric NOT NULL,
    sent_time timestamptz NOT NULL DEFAULT now(),
    UNIQUE (account, cluster, unit, valid_until, address, threshold_percent, amount)
);

-- A request to eff_store.sum_budget_usage(): the jobs of one account in some days of a budget.
CREATE TYPE eff_store.budget_range AS (
    budget_id bigint,
    purpose text,       -- 'total', 'daily', 'recent' or 'committed'
    unit_index integer, -- as in eff_store.list_prices(); NULL for money
    cluster text COLLATE "C",
    account text COLLATE "C", -- '' for jobs without one
    first_day date,
    end_day date
);
