SET LOCAL default_statistics_target = 10;
ANALYZE (SKIP_LOCKED)
    eff_store.job (job_key, ended, end_time, run_until, run_from, raw_id, job_id, composite_id, username, account, coverage_cause),
    eff_store.step (job_key), eff_store.finding (job_key, rule), eff_store.usage_day (day, username, digest),
    eff_store.usage_month (day, username, digest), eff_store.warehouse, eff_store.setting, eff_store.cluster
