-- Precomputes the account subtree of each coordinator, since traversing a large tree
-- would double a query's time. An account that is in the subtree on only some clusters is excluded,
-- so that a coordinator sees all of an account's jobs or none.
WITH lineages AS (
    SELECT account, lineage, count(*) OVER (PARTITION BY account) AS clusters
    FROM eff_store.account WHERE upper_inf(during)
), pairs AS (
    SELECT ancestor, account FROM lineages, unnest(lineage) AS ancestor
    GROUP BY ancestor, account, clusters HAVING count(*) = clusters
    UNION
    SELECT account, account FROM eff_store.access WHERE kind = 'coordinator'
), outside_tree AS (
    -- Slurm's coordinators get no account that also has jobs on a cluster whose tree lacks it.
    SELECT account FROM (SELECT cluster, account FROM eff_store.user_month
                         WHERE account IS NOT NULL AND EXISTS (SELECT FROM eff_store.access WHERE is_from_slurm)
                         EXCEPT SELECT cluster, account FROM eff_store.account) AS accounts
), subtrees AS (
    SELECT ancestor, is_from_slurm, array_agg(account ORDER BY account) AS accounts
    FROM pairs, unnest('{true,false}'::boolean[]) AS is_from_slurm
    WHERE NOT is_from_slurm OR account = ancestor OR account NOT IN (TABLE outside_tree)
    GROUP BY 1, 2
)
UPDATE eff_store.access a SET account_subtree = accounts FROM subtrees s
WHERE kind = 'coordinator' AND account = ancestor AND a.is_from_slurm = s.is_from_slurm
  AND account_subtree IS DISTINCT FROM accounts;
