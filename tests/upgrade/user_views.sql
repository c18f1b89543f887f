-- Views of the kinds that a site defines on schema eff.
CREATE SCHEMA site;
CREATE VIEW site.all_jobs AS SELECT * FROM eff.jobs;
CREATE VIEW site.step_counts AS
SELECT cluster, job_id, count(*) AS step_count FROM eff.steps GROUP BY 1, 2;
CREATE MATERIALIZED VIEW site.monthly_usage AS SELECT * FROM eff.usage_monthly;
CREATE VIEW eff.site_job_counts AS SELECT username, count(*) AS job_count FROM eff.jobs GROUP BY 1;
