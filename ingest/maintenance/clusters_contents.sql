-- The cluster that $1 is an alias of, and the numbers of jobs, steps, nodes, loads and statement lines of $1.
SELECT (SELECT cluster FROM eff_store.cluster_alias WHERE old_name = $1),
count(*), coalesce(sum(step_count), 0),
(SELECT count(DISTINCT name) FROM eff_store.node WHERE cluster = $1),
(SELECT count(DISTINCT load_id) FROM eff_store.load_cluster WHERE cluster = $1),
(SELECT count(*) FROM eff_store.statement_line WHERE cluster = $1)
FROM eff_store.job WHERE cluster = $1
