CREATE OR REPLACE VIEW eff.statement_jobs AS
SELECT p.since_day AS period_from, u.since_day AS usage_from, l.cluster_name AS cluster, l.account, l.username,
       j.job_id, l.unit, l.rate_partition, l.rate_qos, l.rate_gpu_type, l.waiver, j.quantity, l.price, j.amount,
       l.currency
FROM eff_store.statement_line() l
JOIN eff_store.statement_period p ON p.since_time = l.period_since_time
JOIN eff_store.statement_period u ON u.since_time = l.usage_since_time,
eff_store.list_statement_line_jobs(l.quantity_us, l.price, l.job_ids, l.job_quantities_us) j;

COMMENT ON VIEW eff.statement_jobs IS
    'The jobs behind each row of eff.statements, as they were at closing. The rows remain after the jobs are pruned.';
COMMENT ON COLUMN eff.statement_jobs.period_from IS 'The first day of the closed period.';
COMMENT ON COLUMN eff.statement_jobs.usage_from IS 'The first day of the period in which the job ran; earlier for an adjustment.';
COMMENT ON COLUMN eff.statement_jobs.cluster IS 'The cluster''s name at closing.';
COMMENT ON COLUMN eff.statement_jobs.account IS 'The account that is charged.';
COMMENT ON COLUMN eff.statement_jobs.username IS 'The user who ran the job.';
COMMENT ON COLUMN eff.statement_jobs.job_id IS 'The job, with all its runs; NULL for jobs that were pruned before closing.';
COMMENT ON COLUMN eff.statement_jobs.unit IS 'As in eff.statements.';
COMMENT ON COLUMN eff.statement_jobs.rate_partition IS 'As in eff.statements.';
COMMENT ON COLUMN eff.statement_jobs.rate_qos IS 'As in eff.statements.';
COMMENT ON COLUMN eff.statement_jobs.rate_gpu_type IS 'As in eff.statements.';
COMMENT ON COLUMN eff.statement_jobs.waiver IS 'As in eff.statements.';
COMMENT ON COLUMN eff.statement_jobs.quantity IS 'The job''s allocated hours of the unit; for an adjustment, their change.';
COMMENT ON COLUMN eff.statement_jobs.price IS 'As in eff.statements.';
COMMENT ON COLUMN eff.statement_jobs.amount IS 'quantity times price, to six decimals.';
COMMENT ON COLUMN eff.statement_jobs.currency IS 'As in eff.statements.';
