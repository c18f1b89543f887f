-- Prices rise on the first of the last month that has jobs, and GPU nodes have their own CPU rate.
INSERT INTO eff_store.setting VALUES ('', 'currency', 'EUR');
INSERT INTO eff_store.rate (valid_from, partition, unit, price)
SELECT r.* FROM eff_store.warehouse, LATERAL (VALUES
    ('-infinity'::timestamptz, '', 'cpu_hour', 0.012),
    ('-infinity', '', 'gpu_hour', 0.85),
    ('-infinity', 'gpu', 'cpu_hour', 0.004),
    (date_trunc('month', to_timestamp(last_time)), '', 'cpu_hour', 0.014)) r
WHERE last_time IS NOT NULL;

-- Each budget starts with the jobs and lasts for twice as long. Its amount is a multiple of what the
-- account has used so far, to two digits, so that each state occurs at any size of the simulation.
INSERT INTO eff_store.budget_entry (account, cluster, unit, amount, valid_from, valid_until, note)
SELECT account, '', unit, round(amount, 1 - floor(log(amount))::integer),
       first_day + is_top_up::integer * (last_day - first_day) * 2 / 3, last_day + (last_day - first_day) + 1, note
FROM (SELECT to_timestamp(first_time)::date AS first_day, to_timestamp(last_time)::date AS last_day FROM eff_store.warehouse) extent,
     (VALUES ('astronomy', 'core_hour', 1.5, false, 'Survey grant'),
             ('climate', 'cpu_hour', 2.6, false, 'Annual allocation'),
             ('genomics', 'cpu_hour', 0.9, false, 'Pilot project'),
             ('materials', 'money', 1.15, false, 'Cost centre 4410'),
             ('medicine', 'gpu_hour', 1.7, false, 'Imaging grant'),
             ('neuroscience', 'cpu_hour', 1.3, false, 'Annual allocation'),
             ('physics', 'cpu_hour', 0.9, false, 'Annual allocation'),
             ('physics', 'cpu_hour', 0.5, true, 'Top-up')) b (account, unit, multiple, is_top_up, note),
     LATERAL (SELECT multiple * sum(CASE unit WHEN 'cpu_hour' THEN cpu_hours WHEN 'core_hour' THEN core_hours
                                              WHEN 'gpu_hour' THEN gpu_hours ELSE cost END)::numeric AS amount
              FROM eff.usage_monthly WHERE account = b.account) usage
WHERE amount > 0
ORDER BY account, is_top_up
