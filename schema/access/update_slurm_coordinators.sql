-- Gives each of Slurm's coordinators who may read their own jobs a grant for their accounts. A grant
-- is for all clusters, and an account of the same name may belong to another slurmdbd. So they must
-- coordinate the account on every cluster that has it in its tree or has jobs of it.
WITH cluster_counts AS (
    SELECT account, count(*) AS cluster_count
    FROM (SELECT cluster, account FROM eff_store.account
          UNION SELECT cluster, account FROM eff_store.user_month
          UNION SELECT cluster, account FROM eff_store.coordinator) AS accounts
    GROUP BY account
), permitted (role, account) AS (
    SELECT username, account FROM eff_store.coordinator JOIN cluster_counts USING (account)
    WHERE EXISTS (SELECT FROM eff_store.access WHERE kind = 'user' AND role IN ('', username))
    GROUP BY username, account, cluster_count HAVING count(*) = cluster_count
), revoked AS (
    DELETE FROM eff_store.access WHERE is_from_slurm AND (role, account) NOT IN (TABLE permitted)
)
INSERT INTO eff_store.access (role, kind, account, is_from_slurm)
SELECT role, 'coordinator', account, true FROM permitted ON CONFLICT DO NOTHING;
