-- Each grant's role and kind, and the jobs that it gives access to.
SELECT CASE WHEN role = '' THEN '(all)' ELSE role END,
       CASE WHEN role = '' THEN 'users' WHEN is_from_slurm THEN 'coordinator in Slurm' ELSE kind END,
       CASE WHEN role <> '' AND role NOT IN (SELECT rolname FROM pg_roles) THEN 'nothing: there is no such role'
            WHEN kind = 'portal' THEN 'what each reader sees, on their behalf'
            WHEN kind = 'analyst' THEN 'all jobs'
            ELSE 'own jobs' || coalesce(', and those in or below ' || string_agg(nullif(account, ''), ', ' ORDER BY account), '') END
FROM eff_store.access GROUP BY role, kind, is_from_slurm ORDER BY role, kind, is_from_slurm
