-- The memory and size of each architecture's nodes, as they were just before time $1.
-- $2 is the clusters, or NULL for all. Slurm reports 1 MiB for a node without RealMemory.
SELECT arch, round(sum(mem_bytes) / sum(cpus)) AS per_cpu_bytes,
       round(sum(mem_bytes) / sum(sockets * cores_per_socket)) AS per_core_bytes,
       count(*) AS nodes, round(avg(sockets * cores_per_socket)) AS cores_per_node, sum(gpus) AS gpus
FROM eff.nodes
WHERE mem_bytes > 1048576 AND (cluster = ANY ($2::text[]) OR $2::text[] IS NULL)
  AND (since_time >= to_timestamp($1::bigint)) IS NOT TRUE
  AND (until_time < to_timestamp($1::bigint)) IS NOT TRUE
GROUP BY arch
