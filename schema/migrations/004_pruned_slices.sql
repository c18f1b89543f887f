-- A day that a change of rate or a bound of a closed period splits is priced from its jobs. `db prune`
-- stores the sums of the jobs that it deletes for each part of such a day, so the day's usage is these
-- rows plus the remaining jobs. ingest/maintenance/rates.c refuses to split any other pruned day.
CREATE TABLE eff_store.pruned_slice (
    start_time bigint NOT NULL, -- of the part of the day, in epoch seconds
    LIKE eff_store.usage_day
);
ALTER TABLE eff_store.pruned_slice DROP digest, DROP counts;
CREATE INDEX ON eff_store.pruned_slice (start_time);
