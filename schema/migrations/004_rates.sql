-- A rate is in force from valid_from until the next row with the same unit and selectors. A selector
-- that is '' matches everything. See schema/functions/list_prices.sql.
CREATE TABLE eff_store.rate (
    valid_from timestamptz NOT NULL, -- '-infinity' for all history
    cluster text COLLATE "C" NOT NULL DEFAULT '',
    partition text COLLATE "C" NOT NULL DEFAULT '',
    qos text COLLATE "C" NOT NULL DEFAULT '',
    gpu_type text COLLATE "C" NOT NULL DEFAULT '',
    unit text COLLATE "C" NOT NULL
        CHECK (unit IN ('cpu_hour', 'core_hour', 'gpu_hour', 'node_hour', 'gib_hour', 'billing_hour')),
    price numeric CHECK (price >= 0 AND price < 1e15), -- NULL ends the previous rate
    PRIMARY KEY (unit, cluster, partition, qos, gpu_type, valid_from)
);

INSERT INTO eff_store.rate (valid_from, cluster, unit, price)
SELECT '-infinity', cluster, left(name, 3) || '_hour', value::numeric
FROM eff_store.setting WHERE name IN ('cpu-hour-price', 'gpu-hour-price');
