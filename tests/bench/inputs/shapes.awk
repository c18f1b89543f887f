# Prints a sacct dump for one workload shape, and writes its slurm.conf. All jobs ended in the 27 days before now.
#   -v shape=steps|array|runs|users|nodes|partitions|overlaps|long -v size=N -v now=EPOCH
function pick_index(n) { return int(rand() * n) }
function format_duration(s) { return sprintf("%d-%02d:%02d:%02d", s / 86400, s / 3600 % 24, s / 60 % 60, s % 60) }
function format_node_name(i) { return "cn" FIRST_NODE + i }
function format_node_range(first, n) { return n == 1 ? format_node_name(first) : "cn[" FIRST_NODE + first "-" FIRST_NODE + first + n - 1 "]" }
# Returns a host list of every second node, which is the worst case for its length.
function format_alternate_nodes(n,    i, list, chunk) {
    for (i = 0; i < n; i++) {
        chunk = chunk (i ? "," : "") FIRST_NODE + 2 * i
        if (i % 100 == 99) { list = list chunk; chunk = "" }
    }
    return "cn[" list chunk "]"
}
function format_tres(cpus, nodes) { return "cpu=" cpus ",mem=" cpus * 2 "G,node=" nodes }

# Each rack of 40 is a feature, and its nodes report slightly different memory.
function write_slurm_conf(nodes,    i) {
    print "ClusterName=demo\nSelectType=select/cons_tres\nSelectTypeParameters=CR_Core_Memory" >"slurm.conf"
    for (i = 0; i < nodes; i++)
        printf "NodeName=%s CPUs=64 ThreadsPerCore=1 RealMemory=%d Features=%s,rack%d\n", format_node_name(i), 257000 + i % 8,
            i < nodes / 2 ? "rome" : "genoa", i / 40 >"slurm.conf"
    print "PartitionName=compute Nodes=ALL Default=YES" >"slurm.conf"
}

function print_step(name, start, seconds, cpus, nodes, list, cpu_fraction,    kib) {
    kib = 100000 + pick_index(400000)
    print "demo", id "." name, raw_id "." name, "", "", "", "COMPLETED", start, start, start + seconds, format_duration(seconds),
        "", nodes, nodes, cpus, "", format_tres(cpus, nodes), format_duration(seconds * cpus * cpu_fraction), kib "K",
        sprintf("mem=%.0fK", kib * nodes), list, name ~ /^[0-9]/ ? "solver" : name
}
# Prints a job with its batch and extern steps. It is a task of the array `array_id`, if that is set.
function print_job(user, name, start, seconds, cpus, nodes, list, first_node, cpu_fraction) {
    raw_id++
    id = array_id ? array_id "_" raw_id - array_id : raw_id
    print "demo", id, raw_id, "user" user, "account" int(user / 100), partition, pick_index(20) ? "COMPLETED" : "FAILED",
        array_id ? period_start : start - pick_index(60), start, start + seconds, format_duration(seconds), format_duration(86400 * (int(seconds / 86400) + 1)),
        nodes, "", cpus, cpus * 2 "G", format_tres(cpus, nodes), "", "", "", list, name
    print_step("batch", start, seconds, cpus / nodes, 1, format_node_name(first_node), cpu_fraction)
    print_step("extern", start, seconds, cpus, nodes, list, 0)
}
# Prints job `i` of `n`. Jobs are placed round-robin, so that no node is oversubscribed.
function print_small_job(user, name, i, n, nodes, span_s,    round_s) {
    round_s = int(span_s / (int((n - 1) / nodes) + 1))
    print_job(user, name, period_start + int(i / nodes) * round_s + pick_index(round_s / 2), 1 + pick_index(round_s / 2),
        2 ^ pick_index(6), 1, format_node_name(i % nodes), i % nodes, rand())
}

# Up to 1,000 steps run at once.
function print_many_steps(    i, round_s) {
    write_slurm_conf(64)
    print_job(1, "farm", period_start, SPAN_S, 4096, 64, format_node_range(0, 64), 0, 0.01)
    round_s = int(SPAN_S / (int(size / 1000) + 1))
    for (i = 0; i < size; i++)
        print_step(i, period_start + int(i / 1000) * round_s + pick_index(round_s / 2), 1 + pick_index(round_s / 2), 4, 1, format_node_name(i % 64), rand())
}
function print_large_array(    i) {
    write_slurm_conf(100)
    array_id = raw_id + 1
    for (i = 0; i < size; i++) print_small_job(1, "sweep", i, size, 100, SPAN_S)
}
# scrontab requeues one job for every run.
function print_many_runs(    i, interval_s) {
    write_slurm_conf(4)
    interval_s = int(SPAN_S / size)
    for (i = 0; i < size; i++) {
        raw_id = 100000
        print_job(1, "cron", period_start + i * interval_s + 60, 1 + pick_index(interval_s - 61), 2, 1, format_node_name(0), 0, rand())
    }
}
function print_many_users(    i) {
    write_slurm_conf(400)
    for (i = 0; i < size * 10; i++) print_small_job(i % size, "model_" i % size, i, size * 10, 400, SPAN_S)
}
# The last week has 1,000 jobs on half of the nodes; every tenth has a non-contiguous host list.
function print_many_nodes(    i, half, list, start) {
    write_slurm_conf(size)
    for (i = 0; i < size * 10; i++) print_small_job(i % 200, "model_" i % 200, i, size * 10, size, SPAN_S - WEEK_S)
    half = int(size / 2)
    for (i = 0; i < 1000; i++) {
        start = now - WEEK_S + i * 600
        list = i % 10 ? format_node_range(0, half) : format_alternate_nodes(half)
        print_job(1, "hero", start, 500 + pick_index(90), half * 64, half, list, 0, 0)
        print_step(0, start, 500, half * 64, half, list, rand())
    }
}
# Each partition has all nodes, or with `is_distinct` its own range of half of them.
function print_many_partitions(is_distinct,    nodes, width, first_nodes, i, node, partition_index) {
    write_slurm_conf(nodes = 1000)
    width = is_distinct ? nodes / 2 : nodes
    for (i = 0; i < size; i++) {
        first_nodes[i] = size > 1 ? int((nodes - width) * i / (size - 1)) : 0
        print "PartitionName=part" i " Nodes=" format_node_range(first_nodes[i], width) >"slurm.conf"
    }
    for (i = 0; i < 100000; i++) {
        node = i % nodes
        partition_index = pick_index(size)
        partition = node >= first_nodes[partition_index] && node < first_nodes[partition_index] + width ? "part" partition_index : "compute"
        print_small_job(i % 200, "model_" i % 200, i, 100000, nodes, SPAN_S)
    }
}
# Each job has its own user, and so its own row on each day of the rollups.
function print_long_jobs(    i) {
    write_slurm_conf(size)
    for (i = 0; i < size; i++)
        print_job(i, "service_" i, period_start + pick_index(SPAN_S) - YEAR_S, YEAR_S, 2 ^ pick_index(6), 1, format_node_name(i), i, rand())
}

BEGIN {
    OFS = "|"
    FIRST_NODE = 2001
    SPAN_S = 27 * 86400
    WEEK_S = 7 * 86400
    YEAR_S = 365 * 86400
    partition = "compute"
    period_start = now - SPAN_S
    raw_id = 100000
    srand(1)
    print "Cluster|JobID|JobIDRaw|User|Account|Partition|State|Submit|Start|End|Elapsed|Timelimit|NNodes|NTasks|AllocCPUS|ReqMem|AllocTRES|TotalCPU|MaxRSS|TRESUsageInTot|NodeList|JobName"
    if (shape == "steps") print_many_steps()
    if (shape == "array") print_large_array()
    if (shape == "runs") print_many_runs()
    if (shape == "users") print_many_users()
    if (shape == "nodes") print_many_nodes()
    if (shape == "partitions") print_many_partitions(0)
    if (shape == "overlaps") print_many_partitions(1)
    if (shape == "long") print_long_jobs()
}
