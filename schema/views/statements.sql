CREATE OR REPLACE VIEW eff.statements AS
SELECT p.since_day AS period_from, p.until_day AS period_until,
       CASE WHEN l.usage_since_time = l.period_since_time THEN 'charge' ELSE 'adjustment' END AS kind,
       u.since_day AS usage_from, u.until_day AS usage_until,
       l.cluster_name AS cluster, l.lineage[1] AS department, l.account, l.username,
       eff_store.describe_statement_line(l.unit, l.rate_partition, l.rate_qos, l.rate_gpu_type, l.rate_valid_from,
                                         l.price, l.waiver, l.quantity_us, u.since_day) AS description,
       l.unit, l.rate_partition, l.rate_qos, l.rate_gpu_type, l.waiver,
       eff_store.convert_from_us(l.quantity_us) AS quantity,
       l.price, l.amount, l.amount_wasted, l.amount_unmeasured, l.currency,
       l.lineage, p.timezone, p.closed_time
FROM eff_store.statement_line() l
JOIN eff_store.statement_period p ON p.since_time = l.period_since_time
JOIN eff_store.statement_period u ON u.since_time = l.usage_since_time;

COMMENT ON VIEW eff.statements IS
    'The lines of the closed statements: one row for each period, account, user and rate. A row never changes.';
COMMENT ON COLUMN eff.statements.period_from IS 'The first day of the closed period.';
COMMENT ON COLUMN eff.statements.period_until IS 'The day after its last.';
COMMENT ON COLUMN eff.statements.kind IS 'charge, or adjustment for a difference in an earlier closed period.';
COMMENT ON COLUMN eff.statements.usage_from IS 'The first day of the period in which the jobs ran.';
COMMENT ON COLUMN eff.statements.usage_until IS 'The day after its last.';
COMMENT ON COLUMN eff.statements.cluster IS 'The cluster''s name at closing.';
COMMENT ON COLUMN eff.statements.department IS 'The account''s topmost ancestor below root when the jobs ran.';
COMMENT ON COLUMN eff.statements.account IS 'The account that is charged.';
COMMENT ON COLUMN eff.statements.username IS 'The user who ran the jobs.';
COMMENT ON COLUMN eff.statements.description IS 'The unit and rate, in words.';
COMMENT ON COLUMN eff.statements.unit IS 'cpu_hour, core_hour, gpu_hour, node_hour, gib_hour or billing_hour.';
COMMENT ON COLUMN eff.statements.rate_partition IS 'The partition of the rate; NULL for all.';
COMMENT ON COLUMN eff.statements.rate_qos IS 'The QOS of the rate; NULL for all.';
COMMENT ON COLUMN eff.statements.rate_gpu_type IS 'The GPU type of the rate; NULL for all.';
COMMENT ON COLUMN eff.statements.waiver IS 'node_failure or preempted, if a setting waived the charge.';
COMMENT ON COLUMN eff.statements.quantity IS 'The allocated hours of the unit; NULL if they are unknown.';
COMMENT ON COLUMN eff.statements.price IS 'The price of one unit; NULL if the hours are unpriced.';
COMMENT ON COLUMN eff.statements.amount IS
    'quantity times price, rounded to two decimals. For an adjustment, the change in that rounded amount.';
COMMENT ON COLUMN eff.statements.amount_wasted IS 'The part of amount that is for hours that were measured and idle.';
COMMENT ON COLUMN eff.statements.amount_unmeasured IS 'The part of amount that is for hours whose usage is unknown.';
COMMENT ON COLUMN eff.statements.currency IS 'The currency in which the usage period was closed.';
COMMENT ON COLUMN eff.statements.lineage IS 'The path from the department down to the account.';
COMMENT ON COLUMN eff.statements.timezone IS 'The warehouse''s time zone at closing.';
COMMENT ON COLUMN eff.statements.closed_time IS 'When the period was closed.';
