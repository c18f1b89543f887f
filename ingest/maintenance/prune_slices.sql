-- The FROM clause for the slices of the jobs that prune_jobs.sql deletes with the same parameters, on the
-- days that a change of rate or a bound of a closed period splits. A time at which an earlier pruning split a day
-- does so too, since an import may restore its rate. `c` is as in query/spec/from_clause.h.
FROM eff_store.list_split_days(ARRAY(SELECT unnest(ARRAY[since_time, until_time]) FROM eff_store.statement_period
                                     UNION SELECT start_time FROM eff_store.pruned_slice)) d,
     LATERAL (SELECT bounds[i] AS low, bounds[i + 1] AS high FROM generate_series(1, cardinality(bounds) - 1) i) b,
     eff_store.job_detail j LEFT JOIN unnest(j.arch_parts) WITH ORDINALITY p ON true,
     LATERAL (SELECT eff_store.compute_run_share(j.run_from, j.run_until, low, high) AS share,
                     j.run_until < high AND coalesce(p.ordinality, 1) = 1 AS holds_end) t,
     LATERAL (SELECT share * coalesce(p.cpu_share, 1) AS cpu_share, share * coalesce(p.node_share, 1) AS node_share,
                     share * coalesce(p.gpu_share, 1) AS gpu_share, holds_end, holds_end AS is_last) c
WHERE j.cluster = $2 AND j.ended AND j.run_until < $1::bigint AND low < $1::bigint
  AND j.run_until >= low AND j.run_from < high
  -- For the indexes, as in query/spec/filters.c.
  AND (j.end_time BETWEEN to_timestamp(low) AND to_timestamp(high + (SELECT longest_run_s FROM eff_store.warehouse))
       OR j.end_time IS NULL OR j.is_runaway)
