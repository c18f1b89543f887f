CREATE OR REPLACE VIEW eff.partitions AS
SELECT cluster, partition, nodelist, is_default, timelimit_max_s, mem_default_per_cpu_bytes,
       mem_default_per_node_bytes, mem_default_per_gpu_bytes,
       CASE WHEN is_oversubscribe_forced THEN 'FORCE' WHEN jobs_per_cpu > 1 THEN 'YES'
            WHEN jobs_per_cpu = 1 THEN 'NO' END AS oversubscribe,
       jobs_per_cpu, exclusive, is_exclusive, cpus_default_per_gpu, mem_max_per_cpu_bytes,
       mem_max_per_node_bytes, nodes_min, nodes_max
FROM eff_store.partition_line
JOIN (SELECT cluster, max(seen_us) AS seen_us
      FROM (SELECT cluster, seen_us FROM eff_store.node_line
            UNION ALL
            SELECT cluster, seen_us FROM eff_store.partition_line) observations
      GROUP BY 1) latest USING (cluster, seen_us);

COMMENT ON VIEW eff.partitions IS 'The partitions in each cluster''s latest inventory.';
COMMENT ON COLUMN eff.partitions.cluster IS 'The cluster''s name.';
COMMENT ON COLUMN eff.partitions.partition IS 'The partition''s name.';
COMMENT ON COLUMN eff.partitions.nodelist IS 'The partition''s nodes, as a host list.';
COMMENT ON COLUMN eff.partitions.is_default IS 'Whether it is the default partition.';
COMMENT ON COLUMN eff.partitions.timelimit_max_s IS 'MaxTime in seconds; NULL for unlimited.';
COMMENT ON COLUMN eff.partitions.mem_default_per_cpu_bytes IS
    'DefMemPerCPU of the partition, or else of the cluster.';
COMMENT ON COLUMN eff.partitions.mem_default_per_node_bytes IS
    'DefMemPerNode of the partition, or else of the cluster.';
COMMENT ON COLUMN eff.partitions.mem_default_per_gpu_bytes IS
    'DefMemPerGPU of the partition, or else of the cluster.';
COMMENT ON COLUMN eff.partitions.oversubscribe IS
    'OverSubscribe: NO, YES or FORCE. NULL, like the next three, if the inventory lists only nodes.';
COMMENT ON COLUMN eff.partitions.jobs_per_cpu IS 'How many jobs can share a CPU; 1 unless oversubscribed.';
COMMENT ON COLUMN eff.partitions.exclusive IS
    'Exclusive: NO, NODE, USER or TOPO. OverSubscribe=EXCLUSIVE is NODE.';
COMMENT ON COLUMN eff.partitions.is_exclusive IS 'Whether every job gets whole nodes.';
COMMENT ON COLUMN eff.partitions.cpus_default_per_gpu IS 'DefCpuPerGPU of the partition, or else of the cluster.';
COMMENT ON COLUMN eff.partitions.mem_max_per_cpu_bytes IS 'MaxMemPerCPU of the partition, or else of the cluster.';
COMMENT ON COLUMN eff.partitions.mem_max_per_node_bytes IS 'MaxMemPerNode of the partition, or else of the cluster.';
COMMENT ON COLUMN eff.partitions.nodes_min IS 'MinNodes; NULL for no minimum.';
COMMENT ON COLUMN eff.partitions.nodes_max IS 'MaxNodes; NULL for no maximum.';
