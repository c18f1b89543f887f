-- Every reader is granted these views. So each must read tables through the functions of
-- table_readers.sql, except those that every reader may read in full: see access/grant_privileges.sql.
-- cluster_extent and covered_time are exceptions, as they show only bounds in time, and so is
-- wait_occupancy, which shows only node counts.
CREATE OR REPLACE FUNCTION eff_store.list_views() RETURNS TABLE (view regclass)
LANGUAGE sql STABLE AS $$
SELECT unnest('{eff_store.cluster_extent, eff_store.covered_time, eff_store.series_point, eff_store.wait_occupancy,
                eff_store.daily_usage_sums, eff_store.monthly_usage_sums,
                eff_store.job_detail, eff_store.step_detail, eff.accounts, eff.budget_entries, eff.budgets,
                eff.capacity_daily, eff.charges, eff.clusters, eff.events, eff.findings, eff.job_nodes, eff.jobs, eff.loads, eff.nodes,
                eff.partition_history, eff.partitions, eff.profiles, eff.rates, eff.rejects, eff.reservations,
                eff.samples, eff.slurm_settings, eff.statement_jobs, eff.statements,
                eff.steps, eff.usage_daily, eff.usage_monthly}'::regclass[])
$$;

COMMENT ON FUNCTION eff_store.list_views IS 'Internal: the views of schema/views/, as opposed to users'' own.';
