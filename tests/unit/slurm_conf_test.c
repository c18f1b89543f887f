#include "tests/unit/check.h"

#include "ingest/source/inventory/slurm_conf.h"

#include <utime.h>

TestSuite(slurm_conf, .fini = remove_scratch_files);

static void add_node_fields(FieldMap *fields, const NodeLine *line)
{
    put_word(fields, "nodes", line->nodelist);
    put_number(fields, "sockets", line->kind.sockets);
    put_number(fields, "cores", line->kind.cores_per_socket);
    put_number(fields, "threads", line->kind.threads_per_core);
    put_number(fields, "cpus", line->kind.cpus);
    put_number(fields, "mem_bytes", line->kind.mem_bytes);
    put_number(fields, "scheduled", line->kind.mem_scheduled);
    put_number(fields, "gpus", line->kind.gpus);
    put_number(fields, "shards", line->kind.shards);
    put_number(fields, "mps", line->kind.mps);
    put_number(fields, "accounted", line->kind.gpus_accounted);
    put_number(fields, "sharing_accounted", line->kind.gpu_sharing_accounted);
    put_word(fields, "gpu_type", line->kind.gpu_type);
    put_word(fields, "features", line->kind.features);
}

static void add_partition_fields(FieldMap *fields, const PartitionLine *line)
{
    put_word(fields, "nodes", line->nodelist);
    put_number(fields, "default", line->is_default);
    put_number(fields, "limit_s", line->timelimit_max_s);
    put_number(fields, "cpu_bytes", line->mem_default_per_cpu_bytes);
    put_number(fields, "node_bytes", line->mem_default_per_node_bytes);
    put_number(fields, "gpu_bytes", line->mem_default_per_gpu_bytes);
    put_number(fields, "jobs_per_cpu", line->policy.jobs_per_cpu);
    put_number(fields, "forced", line->policy.is_oversubscribe_forced);
    put_number(fields, "whole_nodes", line->policy.is_exclusive);
    put_word(fields, "exclusive", line->exclusive);
    put_number(fields, "gpu_cpus", line->cpus_default_per_gpu);
    put_number(fields, "open", line->is_open);
    put_number(fields, "max_cpu_bytes", line->mem_max_per_cpu_bytes);
    put_number(fields, "max_node_bytes", line->mem_max_per_node_bytes);
    put_number(fields, "min_nodes", line->nodes_min);
    put_number(fields, "max_nodes", line->nodes_max);
}

typedef struct {
    const char *text;
    const char *conf; /* expected fields, prefixed by node line index or partition name */
} ConfCase;

static void check_case(const ConfCase *c)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(SlurmConf) conf =
        slurm_conf_read(create_scratch_file("slurm.conf", span_from_string(c->text)), &error);
    g_autoptr(FieldMap) fields = fields_new();

    require(conf, "%s: %s", c->text, error->message);
    put_word(fields, "cluster", conf->cluster);
    put_number(fields, "lines", conf->nodes->len);
    put_number(fields, "partitions", conf->partitions->len);
    for (size_t i = 0; i < conf->nodes->len; i++) {
        fields_set_prefix(fields, "%zu.", i);
        add_node_fields(fields, &g_array_index(conf->nodes, NodeLine, i));
    }
    for (size_t i = 0; i < conf->partitions->len; i++) {
        const PartitionLine *line = &g_array_index(conf->partitions, PartitionLine, i);

        fields_set_prefix(fields, "%s.", line->name);
        add_partition_fields(fields, line);
    }
    expect_fields(c->text, fields, c->conf);
}

Test(slurm_conf, syntax)
{
    static const ConfCase cases[] = {
        { "ClusterName=Alpha\nNodeName=a", "cluster=alpha lines=1" },
        { "nodename=a CPUS=4", "cluster=- 0.nodes=a 0.cpus=4" },
        { "#NodeName=a\n  NodeName=b CPUs=4 # CPUs=8\n\n", "lines=1 0.nodes=b 0.cpus=4" },
        { "NodeName=a \\\r\n  CPUs=4 \\ # why\n  RealMemory=100\r\n", "0.cpus=4 0.mem_bytes=100M" },
        { "NodeName = a CPUs= 4", "0.nodes=a 0.cpus=4" },
        { "NodeName=a Features= CPUs=4", "0.features=- 0.cpus=4" },
        { "NodeName=a Reason=\"was CPUs=9\" Feature=\"ib,rome\"", "0.cpus=1 0.features=ib,rome" },
        { "NodeName=a\nDownNodes=a Reason=x\nFrontendName=f", "lines=1" },
    };

    FOR_EACH_CASE (c, cases)
        check_case(c);
}

Test(slurm_conf, nodes)
{
    static const ConfCase cases[] = {
        { "NodeName=a[1-4]",
          "0.nodes=a[1-4] 0.sockets=1 0.cores=1 0.threads=1 0.cpus=1 0.mem_bytes=- 0.gpus=0" },
        { "NodeName=a Sockets=2 CoresPerSocket=16 ThreadsPerCore=2", "0.cpus=64" },
        { "NodeName=a CPUs=32 Sockets=2 CoresPerSocket=16 ThreadsPerCore=2", "0.cpus=32" },
        { "NodeName=a Procs=64 CoresPerSocket=16 ThreadsPerCore=2", "0.sockets=2 0.cpus=64" },
        { "NodeName=a Boards=2 SocketsPerBoard=2 CoresPerSocket=8", "0.sockets=4 0.cpus=32" },
        { "NodeName=a Sockets=2 CPUs=32", "0.cores=16 0.threads=1 0.cpus=32" },
        { "NodeName=a RealMemory=1", "0.mem_bytes=-" },
        { "NodeName=a RealMemory=9000 MemSpecLimit=1000", "0.mem_bytes=8000M" },
        { "NodeName=DEFAULT CPUs=4 RealMemory=100\nNodeName=a\nNodeName=b Procs=2\n"
          "NodeName=DEFAULT CPUs=8\nNodeName=c",
          "lines=3 0.cpus=4 1.cpus=2 2.cpus=8 2.mem_bytes=100M" },
        { "NodeName=a\nSelectTypeParameters=CR_Core_Memory", "0.scheduled=1" },
        { "NodeName=a\nSelectTypeParameters=CR_Core", "0.scheduled=0" },
        { "NodeName=a Gres=gpu", "0.gpus=1 0.gpu_type=-" },
        { "NodeName=a Gres=gpu:4,mps:400", "0.gpus=4 0.gpu_type=-" },
        { "NodeName=a Gres=gpu:a100", "0.gpus=1 0.gpu_type=a100" },
        { "NodeName=a Gres=gpu:2080ti", "0.gpus=1 0.gpu_type=2080ti" },
        { "NodeName=a Gres=gpu:3090:2", "0.gpus=2 0.gpu_type=3090" },
        { "NodeName=a Gres=gpu:rtx8000:8(S:0,1),nsight:no_consume:1",
          "0.gpus=8 0.gpu_type=rtx8000" },
        { "NodeName=a Gres=gpu:t4:no_consume:1", "0.gpus=1 0.gpu_type=t4" },
        { "NodeName=a Gres=gpu:a100:2,gpu:a100:2", "0.gpus=4 0.gpu_type=a100" },
        { "NodeName=a Gres=gpu:a100:2,gpu:v100:1", "0.gpus=3 0.gpu_type=mixed" },
    };

    FOR_EACH_CASE (c, cases)
        check_case(c);
}

Test(slurm_conf, gres)
{
    static const ConfCase cases[] = {
        { "NodeName=a Gres=gpu:a100:8(S:1,3,5,7)", "0.gpus=8 0.gpu_type=a100 0.shards=0 0.mps=0" },
        { "NodeName=a Gres=gpu:ampere:6(S:0-1),gpu:1g.10gb:28(S:0,1)",
          "0.gpus=34 0.gpu_type=mixed" },
        { "NodeName=a Gres=gpu:nvidia_a100_3g.20gb", "0.gpus=1 0.gpu_type=nvidia_a100_3g.20gb" },
        { "NodeName=a Gres=gpu:v100:0,gpu:a100:2", "0.gpus=2 0.gpu_type=a100" },
        { "NodeName=a Gres=gpu:(null):2(IDX:0,2)", "0.gpus=2 0.gpu_type=-" },
        { "NodeName=a Gres=gpu:l40:2,shard:l40:8(S:0,1),shard:t4:4", "0.gpus=2 0.shards=12" },
        { "NodeName=a Gres=gpu:2,mps:1K,shard:2k,bandwidth:lustre:no_consume:4G",
          "0.gpus=2 0.mps=1024 0.shards=2048 0.sharing_accounted=1" },
        { "NodeName=a Gres=gpu:1,mps:1M,shard:9999999P", "0.mps=1048576 0.shards=2147483647" },
        { "NodeName=a Gres=gpu:no_consume:2", "0.gpus=2 0.accounted=1 0.sharing_accounted=0" },
        { "NodeName=a Gres=gpumem:40G,gpu_mem:no_consume:16", "0.gpus=0" },
    };

    FOR_EACH_CASE (c, cases)
        check_case(c);
}

#define GPU_NODES "\nNodeName=g Gres=gpu:a100:4\nNodeName=s Gres=gpu:t4:1,shard:t4:8\nNodeName=c"

Test(slurm_conf, gpus_are_accounted_unless_a_whole_file_omits_them)
{
    static const ConfCase cases[] = {
        { "ClusterName=c\nGresTypes=gpu" GPU_NODES, "0.accounted=1 1.sharing_accounted=1" },
        { "SlurmctldHost=h" GPU_NODES, "0.accounted=0 1.sharing_accounted=0 2.accounted=1" },
        { "AccountingStorageType=accounting_storage/slurmdbd" GPU_NODES, "0.accounted=0" },
        { "AccountingStorageTRES=gres/gpumem,gres/gpuutil" GPU_NODES, "0.accounted=0" },
        { "AccountingStorageTRES=license/x,GRES/gpu" GPU_NODES,
          "0.accounted=1 0.sharing_accounted=1 1.accounted=1 1.sharing_accounted=0" },
        { "AccountingStorageTRES=gres/gpu,gres/shard" GPU_NODES, "1.sharing_accounted=1" },
        { "AccountingStorageTRES=gres/gpu:a100" GPU_NODES, "0.accounted=1 1.accounted=0" },
    };

    FOR_EACH_CASE (c, cases)
        check_case(c);
}

#define NODES "\nNodeName=a[1-2] Features=ib,rome\nNodeName=b1 Features=ib\n"

Test(slurm_conf, partitions)
{
    static const ConfCase cases[] = {
        { "PartitionName=p Nodes=ALL Default=YES\nPartitionName=q Nodes=a[1,2] Default=NO" NODES,
          "p.nodes=a[1-2],b1 p.default=1 q.nodes=a[1,2] q.default=0 q.limit_s=-" },
        { "PartitionName=p" NODES, "p.nodes=- p.default=0" },
        { "NodeSet=amd Feature=rome\nNodeSet=rest Nodes=b1\nPartitionName=p Nodes=amd,rest\n"
          "PartitionName=q" NODES,
          "p.nodes=a[1-2],b1 q.nodes=-" },
        { "PartitionName=DEFAULT MaxTime=60 Nodes=b1\nPartitionName=p\n"
          "PartitionName=q MaxTime=INFINITE\nPartitionName=r MaxTime=UNLIMITED" NODES,
          "partitions=3 p.limit_s=3600 p.nodes=b1 q.limit_s=- r.limit_s=-" },
        { "PartitionName=p MaxTime=1:02\nPartitionName=q MaxTime=1:02:03" NODES,
          "p.limit_s=62 q.limit_s=3723" },
        { "PartitionName=p MaxTime=1-2\nPartitionName=q MaxTime=1-2:03\n"
          "PartitionName=r MaxTime=1-2:03:04" NODES,
          "p.limit_s=93600 q.limit_s=93780 r.limit_s=93784" },
        { "DefMemPerCPU=1000\nPartitionName=p DefMemPerGPU=9000\nPartitionName=q DefMemPerNode=8000" NODES,
          "p.cpu_bytes=1000M p.node_bytes=- p.gpu_bytes=9000M q.cpu_bytes=- q.node_bytes=8000M" },
        { "DefMemPerNode=8000\nPartitionName=p DefMemPerCPU=1000\n"
          "PartitionName=q DefMemPerNode=UNLIMITED" NODES,
          "p.cpu_bytes=1000M p.node_bytes=- q.node_bytes=-" },
        { "DefMemPerCPU=1000\nPartitionName=DEFAULT DefMemPerNode=8000\nPartitionName=p" NODES,
          "p.cpu_bytes=- p.node_bytes=8000M" },
    };

    FOR_EACH_CASE (c, cases)
        check_case(c);
}

Test(slurm_conf, partition_sharing)
{
    static const ConfCase cases[] = {
        { "PartitionName=p", "lines=0 p.jobs_per_cpu=1 p.forced=0 p.whole_nodes=0 p.exclusive=NO" },
        { "PartitionName=p OverSubscribe=YES", "p.jobs_per_cpu=4 p.forced=0" },
        { "PartitionName=p OverSubscribe=yes:2", "p.jobs_per_cpu=2 p.forced=0" },
        { "PartitionName=p OverSubscribe=FORCE", "p.jobs_per_cpu=4 p.forced=1" },
        { "PartitionName=p OverSubscribe=FORCE:1", "p.jobs_per_cpu=1 p.forced=1" },
        { "PartitionName=p OverSubscribe=FORCE:0", "p.jobs_per_cpu=1 p.forced=0" },
        { "PartitionName=DEFAULT Shared=FORCE:3\nPartitionName=p\nPartitionName=q OverSubscribe=NO",
          "p.jobs_per_cpu=3 p.forced=1 q.jobs_per_cpu=1 q.forced=0" },
        { "PartitionName=p OverSubscribe=often", "p.jobs_per_cpu=- p.exclusive=-" },
        { "PartitionName=p Shared=EXCLUSIVE ExclusiveUser=YES",
          "p.jobs_per_cpu=1 p.whole_nodes=1 p.exclusive=NODE" },
        { "PartitionName=p OverSubscribe=YES Exclusive=node",
          "p.jobs_per_cpu=1 p.whole_nodes=1 p.exclusive=NODE" },
        { "PartitionName=p OverSubscribe=EXCLUSIVE Exclusive=NO",
          "p.whole_nodes=0 p.exclusive=NO" },
        { "PartitionName=p Exclusive=USER\nPartitionName=q ExclusiveUser=YES",
          "p.whole_nodes=0 p.exclusive=USER q.whole_nodes=0 q.exclusive=USER" },
        { "PartitionName=p Exclusive=TOPO\nPartitionName=q ExclusiveTopo=YES",
          "p.whole_nodes=1 p.exclusive=TOPO q.whole_nodes=0 q.exclusive=TOPO" },
    };

    FOR_EACH_CASE (c, cases)
        check_case(c);
}

Test(slurm_conf, partition_limits)
{
    static const ConfCase cases[] = {
        { "PartitionName=p MinNodes=0 MaxNodes=UNLIMITED\nPartitionName=q MinNodes=2 MaxNodes=2k",
          "p.min_nodes=- p.max_nodes=- p.gpu_cpus=- q.min_nodes=2 q.max_nodes=2048" },
        { "DefCpuPerGPU=4\nPartitionName=p\nPartitionName=q DefCpuPerGPU=8",
          "p.gpu_cpus=4 q.gpu_cpus=8" },
        { "MaxMemPerCPU=1000\nPartitionName=p\nPartitionName=q MaxMemPerNode=8000\n"
          "PartitionName=r MaxMemPerNode=UNLIMITED",
          "p.max_cpu_bytes=1000M p.max_node_bytes=- q.max_cpu_bytes=- q.max_node_bytes=8000M "
          "r.max_cpu_bytes=1000M" },
    };

    FOR_EACH_CASE (c, cases)
        check_case(c);
}

Test(slurm_conf, partition_restrictions)
{
    static const ConfCase cases[] = {
        { "PartitionName=p AllowAccounts=all QoS=N/A PreemptMode=off State=UP\n"
          "PartitionName=q AllowAccounts=lab\nPartitionName=r State=INACTIVE\n"
          "PartitionName=DEFAULT DenyQos=low\nPartitionName=s",
          "p.open=1 q.open=0 r.open=0 s.open=0" },
        { "PreemptMode=REQUEUE\nPartitionName=p\nPartitionName=q PreemptMode=OFF",
          "p.open=0 q.open=1" },
    };

    FOR_EACH_CASE (c, cases)
        check_case(c);
}

Test(slurm_conf, includes)
{
    static const ConfCase cases[] = {
        { "NodeName=DEFAULT CPUs=4\nInclude nodes-1.conf\nNodeName=z",
          "lines=2 0.nodes=one 0.cpus=4 1.nodes=z" },
        { "include /nonexistent/slurm/nodes-1.conf", "0.nodes=one" },
        { "Include nodes-*.conf\nInclude none-*.conf", "lines=2 0.nodes=one 1.nodes=two" },
        { "ClusterName=alpha\nInclude %c.conf", "0.nodes=two" },
    };

    create_scratch_file("nodes-1.conf", SPAN("NodeName=one"));
    create_scratch_file("nodes-2.conf", SPAN("NodeName=two"));
    create_scratch_file("alpha.conf", SPAN("Include nodes-2.conf"));
    FOR_EACH_CASE (c, cases)
        check_case(c);
}

Test(slurm_conf, has_the_latest_modification_time_and_the_included_text)
{
    const char *nodes = create_scratch_file("nodes.conf", SPAN("NodeName=a # one\n"));
    const char *path =
        create_scratch_file("slurm.conf", SPAN("Include nodes.conf\nClusterName=c\n"));

    require(utime(path, &(struct utimbuf){ .modtime = BASE_TIME }) == 0 &&
                utime(nodes, &(struct utimbuf){ .modtime = BASE_TIME + 5 }) == 0,
            "cannot set the times");

    g_autoptr(SlurmConf) conf = slurm_conf_read(path, NULL);
    require(conf, "the file is rejected");
    expect_number("changed", conf->changed_us, (BASE_TIME + 5) * G_USEC_PER_SEC);
    expect_text("text", conf->text->str, "NodeName=a\nClusterName=c\n");
}

Test(slurm_conf, errors_give_the_location_and_the_reason)
{
    static const struct {
        const char *text, *message;
    } cases[] = {
        { "", "has no NodeName lines" },
        { "NodeName=DEFAULT CPUs=4", "has no NodeName lines" },
        { "NodeName=a \\\n CPUs=1\n\nNodeName=b CPUs=x", "slurm.conf:4: cpus cannot be \"x\"" },
        { "NodeName=a Sockets=0 ThreadsPerCore=0", "cannot be \"0\"" },
        { "NodeName=a CPUs=65536", "cpus cannot be" },
        { "NodeName=a Sockets=65535 CoresPerSocket=65535", "slurm.conf:1: " },
        { "NodeName=a RealMemory=64G", "realmemory cannot be \"64G\"" },
        { "NodeName=a[1-", "NodeName cannot be \"a[1-\"" },
        { "NodeName=a\nPartitionName=p Nodes=a[1-", "slurm.conf:2: Nodes cannot be \"a[1-\"" },
        { "NodeName=a[1-200000]\nNodeName=b[1-200000]", "limit of 262144 nodes" },
        { "NodeName=a\nPartitionName=p MaxTime=1h", "slurm.conf:2: MaxTime cannot be \"1h\"" },
        { "NodeName=a\nPartitionName=p MaxTime=1:2:3:4", "MaxTime cannot be" },
        { "NodeName=a\nPartitionName=p MaxTime=-2", "MaxTime cannot be" },
        { "NodeName=a CoresPerSocket=4\n   CPUAlloc=0 CPUTot=8", "output of scontrol" },
        { "Include absent.conf", "includes absent.conf, which does not exist" },
        { "Include slurm.conf", "Include depth exceeds 8" },
    };

    FOR_EACH_CASE (c, cases) {
        g_autoptr(GError) error = NULL;
        g_autoptr(SlurmConf) conf =
            slurm_conf_read(create_scratch_file("slurm.conf", span_from_string(c->text)), &error);

        expect_true(c->text, !conf);
        expect_error(c->text, error, ERROR_FAILED, c->message);
    }
}
