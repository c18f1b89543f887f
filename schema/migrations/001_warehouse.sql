-- The stored form. Only sreport-eff writes here; people read the views in schema eff.
-- Times are epoch seconds. Small integers that stand for words are listed in base/vocabulary.c.
-- Rows are never updated in place: a changed record is derived again and replaced.

CREATE SCHEMA IF NOT EXISTS eff_store;
CREATE SCHEMA IF NOT EXISTS eff;
COMMENT ON SCHEMA eff_store IS 'Storage of sreport-eff. Its layout changes; use schema eff.';
COMMENT ON SCHEMA eff IS 'Slurm efficiency and waste, from sreport-eff.';

-- One row. Every release reads version and timezone before it knows the layout.
CREATE TABLE eff_store.warehouse (
    version integer NOT NULL,
    timezone text NOT NULL,
    first_time bigint,
    last_time bigint,
    -- Bounds how far past a period's end a search for its jobs must look.
    longest_run_s bigint NOT NULL DEFAULT 0,
    frozen_time bigint, -- before it, the rollups never change, and jobs have no steps or rows
    pruned_time bigint  -- jobs that ended before it are gone
);

CREATE TABLE eff_store.cluster (name text COLLATE "C" PRIMARY KEY);

CREATE TABLE eff_store.setting (
    cluster text COLLATE "C" NOT NULL, -- '' for every cluster
    name text NOT NULL,
    value text NOT NULL,
    PRIMARY KEY (cluster, name)
);

CREATE TYPE eff_store.arch_part AS (
    arch text COLLATE "C",
    cpu_share float8,
    node_share float8,
    gpu_share float8
);

CREATE TYPE eff_store.finding AS (
    rule smallint,
    suspected boolean,
    stake_ms float8,
    evidence text,
    sbatch text
);

-- A row is unpacked from its start, so what is read most comes first; within each of the three
-- groups, wide values come before narrow ones, which spares padding. The own_ columns are NULL for
-- the usual value: see schema/stored.h.
CREATE TABLE eff_store.job (
    run_until bigint NOT NULL, -- hours are spread over run_from to run_until; 0 with no times
    run_from bigint NOT NULL,
    raw_id bigint,
    alias bigint,              -- 123_7 or 123+1 as one number: see row_alias()
    mem_bytes bigint,
    end_slot integer NOT NULL, -- run_until in coarse steps, for the index: see schema/stored.h
    elapsed_s integer,
    cpus integer,
    nodes integer,
    own_gpus integer,
    ended smallint NOT NULL,   -- 1 or 0
    state smallint,
    crowded boolean,           -- true or NULL: see ingest/load/batch.h
    username text COLLATE "C",
    cluster text COLLATE "C" NOT NULL,
    account text COLLATE "C",
    partition text COLLATE "C",
    qos text COLLATE "C",
    arch text COLLATE "C",
    job_id text COLLATE "C",   -- NULL if it is raw_id
    job_name text COLLATE "C",
    arch_parts eff_store.arch_part[], -- the largest first; NULL unless arch is 'mixed'
    steps varbit[],            -- see schema/step_fields.h

    used_ms float8,
    own_smt_ms float8,
    wasted_ms float8,
    own_unmeasured_ms float8,
    core_ms float8,
    energy_j float8,
    own_mem_measured_bytes bigint,
    mem_peak_bytes bigint,
    own_billing bigint,
    wait_s bigint,
    array_id bigint,
    submit_time bigint,
    own_cpu_ms bigint,
    own_mem_req_bytes bigint,
    threads_per_core float8,
    own_start_time bigint,
    own_end_time bigint,
    own_eligible_time bigint,
    node_energy_j bigint,
    digest bigint NOT NULL,    -- of its facts: tells whether deriving again changed them
    timelimit_s integer,
    own_nodes_min integer,
    own_cpus_req integer,
    tasks integer,
    finding_bits integer,      -- a bit for each of its findings: see base/rules.h
    own_nodes_measured integer,
    own_exit_code integer,
    mem_doubt smallint,
    short_job smallint,        -- 1 or NULL
    launcher smallint,
    coverage smallint,
    coverage_cause smallint,
    smt_rule smallint,
    mem_method smallint,
    constraints text COLLATE "C",
    gpu_type text COLLATE "C",
    script_launcher text COLLATE "C",
    nodelist text COLLATE "C",
    findings eff_store.finding[],
    reported bytea NOT NULL,   -- the rows that all of this was derived from: see ingest/load/reported.h

    cpu_total_ms bigint,
    resize_overcount_s bigint,
    gpu_mem_peak_bytes bigint,
    gpu_util_peak float8,
    gpu_util_mean float8,
    cpus_per_task integer,
    script_tasks integer,
    exclusive smallint,
    reservation text COLLATE "C",
    wckey text COLLATE "C",
    cpus_per_node text COLLATE "C",
    mem_per_node text COLLATE "C",
    tasks_per_node text COLLATE "C",
    script_options text COLLATE "C",
    node_usage text COLLATE "C", -- see model/node_usage.h
    profile text COLLATE "C"     -- see model/profile.h
) WITH (toast_tuple_target = 8160);

CREATE INDEX job_raw_id ON eff_store.job (raw_id);
CREATE INDEX job_alias ON eff_store.job (alias) WHERE alias IS NOT NULL;
CREATE INDEX job_open ON eff_store.job (raw_id) WHERE ended = 0 OR own_end_time = -1;
CREATE INDEX job_sampled ON eff_store.job (raw_id) WHERE profile IS NOT NULL OR node_usage IS NOT NULL;
CREATE INDEX job_crowded ON eff_store.job (raw_id) WHERE crowded;
CREATE INDEX job_end_user ON eff_store.job (end_slot, username);

-- Steps whose job has not come yet.
CREATE TABLE eff_store.stray (
    raw_id bigint,
    alias bigint,
    cluster text COLLATE "C" NOT NULL,
    reported bytea NOT NULL
);
CREATE INDEX ON eff_store.stray (raw_id);
CREATE INDEX ON eff_store.stray (alias) WHERE alias IS NOT NULL;

-- Rollups of the measures in base/formulas.h: see schema/rollups.c. A month is filed under its
-- first day, and jobs without times under 1970-01-01.
CREATE TABLE eff_store.sums (
    jobs float8, used float8, smt float8, wasted float8, unmeasured float8,
    mem float8, mem_measured float8, mem_used float8, time_used float8, time_limit float8,
    gpu float8, smt_assumed float8, core float8, core_used float8, failed float8, timeout float8,
    billing float8, node float8, node_excess float8, energy float8, waits float8, wait float8,
    short_jobs float8,
    counts bytea NOT NULL -- the slices of jobs in the row, then how many lack each measure
);
CREATE TABLE eff_store.keys (
    digest bigint NOT NULL, -- of the other keys: finds the rows that a load changes
    day date NOT NULL,
    gpu_job boolean NOT NULL,
    cluster text COLLATE "C" NOT NULL
);
CREATE TABLE eff_store.usage_day (
    LIKE eff_store.keys,
    username text COLLATE "C", account text COLLATE "C",
    partition text COLLATE "C", arch text COLLATE "C", qos text COLLATE "C",
    LIKE eff_store.sums
);
CREATE TABLE eff_store.partition_day (
    LIKE eff_store.keys, partition text COLLATE "C", arch text COLLATE "C", LIKE eff_store.sums
);
CREATE TABLE eff_store.user_month (
    LIKE eff_store.keys, username text COLLATE "C", account text COLLATE "C", LIKE eff_store.sums
);
DROP TABLE eff_store.keys, eff_store.sums;
CREATE INDEX ON eff_store.usage_day (day);
CREATE INDEX ON eff_store.partition_day (day);
CREATE INDEX ON eff_store.user_month (day);
CREATE TABLE eff_store.usage_month (LIKE eff_store.usage_day INCLUDING INDEXES);
CREATE TABLE eff_store.partition_month (LIKE eff_store.partition_day INCLUDING INDEXES);
CREATE INDEX usage_day_user ON eff_store.usage_day (username, day);
CREATE INDEX usage_day_short ON eff_store.usage_day (username, day) INCLUDE (cluster, short_jobs)
    WHERE short_jobs >= 10;

-- The lines of each slurm.conf, by the time from which it holds.
CREATE TABLE eff_store.node_line (
    cluster text COLLATE "C" NOT NULL,
    seen_us bigint NOT NULL,
    line integer NOT NULL,
    nodelist text NOT NULL,
    sockets integer NOT NULL,
    cores_per_socket integer NOT NULL,
    threads_per_core integer NOT NULL,
    cpus integer NOT NULL,
    mem_bytes bigint,
    gpus integer NOT NULL,
    mem_scheduled boolean NOT NULL,
    gpu_type text,
    features text
);
CREATE TABLE eff_store.partition_line (
    cluster text COLLATE "C" NOT NULL,
    seen_us bigint NOT NULL,
    partition text COLLATE "C",
    nodelist text,
    is_default boolean NOT NULL,
    timelimit_max_s bigint,
    mem_default_per_cpu_bytes bigint,
    mem_default_per_node_bytes bigint,
    mem_default_per_gpu_bytes bigint
);

-- Each node's history, derived from node_line.
CREATE TABLE eff_store.node (
    cluster text COLLATE "C" NOT NULL,
    name text COLLATE "C" NOT NULL,
    since_time bigint,
    until_time bigint,
    arch text COLLATE "C" NOT NULL,
    mem_scheduled boolean NOT NULL,
    sockets integer NOT NULL,
    cores_per_socket integer NOT NULL,
    threads_per_core integer NOT NULL,
    cpus integer NOT NULL,
    mem_bytes bigint,
    gpus integer NOT NULL,
    gpu_type text,
    features text
);

-- How far each cluster has been read from slurmdbd: see ingest/live/tail.h.
CREATE TABLE eff_store.tail (
    cluster text COLLATE "C" PRIMARY KEY,
    watermark bigint NOT NULL,
    backfilled_to bigint NOT NULL,
    polled bigint,
    swept bigint,
    news_time bigint,
    sees_all boolean NOT NULL,
    stores_scripts boolean NOT NULL
);

-- Named values over time: settings by their file, and each account's parent.
CREATE TABLE eff_store.history (
    cluster text COLLATE "C" NOT NULL,
    kind text NOT NULL,
    name text COLLATE "C" NOT NULL,
    value text COLLATE "C" NOT NULL,
    since_time bigint, -- NULL if it was there when the kind was first seen
    until_time bigint
);

-- The account tree as it last was, derived from the history.
CREATE TABLE eff_store.account (
    cluster text COLLATE "C" NOT NULL,
    account text COLLATE "C" NOT NULL,
    lineage text[] COLLATE "C" NOT NULL, -- from the child of root down to the account
    PRIMARY KEY (cluster, account)
);

CREATE TABLE eff_store.event (
    cluster text COLLATE "C" NOT NULL,
    node text COLLATE "C" NOT NULL, -- '' for the cluster as a whole
    start_time bigint NOT NULL,
    end_time bigint,
    state text,
    tres text NOT NULL,
    reason text NOT NULL,
    PRIMARY KEY (cluster, node, start_time)
);

CREATE TABLE eff_store.reservation (
    cluster text COLLATE "C" NOT NULL,
    id text NOT NULL,
    start_time bigint NOT NULL,
    end_time bigint,
    name text COLLATE "C" NOT NULL,
    flags text,
    nodelist text,
    tres text NOT NULL,
    seen_time bigint NOT NULL,
    PRIMARY KEY (cluster, id, start_time)
);

-- What was read, as zstd frames that can each be read alone. It may hold secrets.
CREATE TABLE eff_store.archive (
    digest uuid PRIMARY KEY, -- of the text and of how it was read
    position bigint GENERATED ALWAYS AS IDENTITY,
    loaded timestamptz NOT NULL DEFAULT now(),
    kind text NOT NULL, -- which reader takes it
    source text NOT NULL,
    first_line bigint NOT NULL,
    cluster text COLLATE "C", -- of rows that name none
    timezone text,
    delimiter text,
    date_order text,
    named text[],    -- the clusters that the text names
    filed_as text[], -- what each of those is called now
    seen_us bigint,
    last_time bigint, -- the latest in its jobs and steps
    text_bytes bigint NOT NULL,
    data bytea NOT NULL
);
ALTER TABLE eff_store.archive ALTER data SET STORAGE EXTERNAL;

-- One row: the secret from which `db export --pseudonyms` makes its names.
CREATE TABLE eff_store.pseudonym AS SELECT gen_random_uuid() AS key;

-- Rows that were set aside. Their text is in the archive.
CREATE TABLE eff_store.reject (
    chunk uuid NOT NULL REFERENCES eff_store.archive ON UPDATE CASCADE ON DELETE CASCADE,
    source text NOT NULL,
    line bigint NOT NULL,
    reason text NOT NULL
);

-- What each job held, where and when, packed by the UTC day of its end: see schema/rollups.h.
-- A day may have several rows. One without runs marks its day as stale, until the load ends.
CREATE TABLE eff_store.run_day (
    cluster text COLLATE "C" NOT NULL,
    day integer NOT NULL,
    jobs integer,
    first_start bigint,
    first_end bigint,
    last_eligible bigint,
    last_end bigint,
    runs bytea
);
ALTER TABLE eff_store.run_day ALTER runs SET STORAGE EXTERNAL;
CREATE INDEX ON eff_store.run_day (day);
CREATE INDEX ON eff_store.run_day (day) WHERE runs IS NULL;

CREATE VIEW eff.capacity_daily AS
WITH days AS (
    SELECT cluster, day::date AS day,
           greatest(extract(epoch FROM day AT TIME ZONE timezone)::bigint, first_start) AS since,
           least(extract(epoch FROM (day + interval '1 day') AT TIME ZONE timezone)::bigint, last_end) AS until
    FROM (SELECT cluster, min(first_start) AS first_start, max(last_end) AS last_end
          FROM eff_store.run_day GROUP BY 1) jobs
    JOIN (SELECT DISTINCT cluster, day::timestamp FROM eff_store.partition_day) held USING (cluster),
    eff_store.warehouse
), shapes AS (
    SELECT cluster, arch, since_time, until_time, sum(cpus) AS cpus, sum(gpus) AS gpus,
           sum(mem_bytes) / 1073741824 AS gib, bool_and(mem_scheduled AND mem_bytes IS NOT NULL) AS has_mem
    FROM eff_store.node GROUP BY 1, 2, 3, 4
)
SELECT day, cluster, arch, sum(cpus * hours) AS cpu_hours_capacity,
       CASE WHEN bool_and(has_mem) THEN sum(gib * hours) END AS mem_gib_hours_capacity,
       sum(gpus * hours) AS gpu_hours_capacity
FROM days JOIN shapes USING (cluster),
     LATERAL (SELECT (least(until, until_time) - greatest(since, since_time)) / 3600::float8 AS hours) overlap
WHERE hours > 0 GROUP BY 1, 2, 3;

COMMENT ON VIEW eff.capacity_daily IS
    'What the nodes of each architecture had, on each day with jobs. Set it beside eff.usage_daily; `sreport-eff utilization` tells what became of the rest.';
COMMENT ON COLUMN eff.capacity_daily.day IS 'The day, in the warehouse''s time zone. The first and last count only from the first job and up to the last.';
COMMENT ON COLUMN eff.capacity_daily.cluster IS 'The cluster''s name.';
COMMENT ON COLUMN eff.capacity_daily.arch IS 'The nodes'' architecture.';
COMMENT ON COLUMN eff.capacity_daily.cpu_hours_capacity IS 'CPU hours that the nodes had, whether up or down.';
COMMENT ON COLUMN eff.capacity_daily.mem_gib_hours_capacity IS 'The same in GiB-hours; NULL where Slurm does not schedule memory.';
COMMENT ON COLUMN eff.capacity_daily.gpu_hours_capacity IS 'The same in GPU hours.';

-- What `db grant` has given. Privileges and policies are derived from it: see schema/sql/.
CREATE TABLE eff_store.access (
    role text COLLATE "C" NOT NULL, -- '' for every role
    kind text NOT NULL CHECK (kind IN ('user', 'coordinator', 'analyst')),
    account text COLLATE "C" NOT NULL, -- '' unless a coordinator's
    reach text[] COLLATE "C",          -- that account and those below it
    PRIMARY KEY (role, kind, account)
);
