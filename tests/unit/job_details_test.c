/* Tests the wait reason, the cancelling user, the failed node, system CPU time and disk bytes. */
#include "tests/unit/facts_fixture.h"

#include "model/merge.h"

#define JOB HOUR_JOB "NCPUS=4 NNodes=1 "
#define BATCH "\nJobID=1.batch State=COMPLETED Start=@0 End=@3600 "
#define SRUN "\nJobID=1.0 State=COMPLETED Start=@0 End=@3600 "
#define EXTERN "\nJobID=1.extern State=COMPLETED Start=@0 End=@3600 "
#define NO_SYSTEM_TIME "cpu_system=- cpu_system_share=-"

Test(job_details, wait_reason_cancelling_user_and_failed_node)
{
    static const FactsCase cases[] = {
        { "a reason", JOB "Reason=Dependency FailedNode=a1",
          "wait_reason=Dependency failed_node=a1 cancelled_by=-" },
        { "None", JOB "Reason=None", "wait_reason=- failed_node=-" },
        { "the reason of a pending report may be outdated",
          "JobID=1 State=PENDING Reason=BeginTime\n\n" JOB, "wait_reason=-" },
        { "the owner", "JobID=1 User=amy UID=1000 State='CANCELLED by 1000'", "cancelled_by=amy" },
        { "root", "JobID=1 User=amy UID=1000 State='CANCELLED by 0'", "cancelled_by=root" },
        { "a uid of this machine", "JobID=1 User=amy UID=1000 State='CANCELLED by 1'",
          "cancelled_by=1" },
        { "no UID column", "JobID=1 User=amy State='CANCELLED by 1000'", "cancelled_by=1000" },
        { "a name before a uid",
          "JobID=1 State='CANCELLED by zoe'\n\nJobID=1 State='CANCELLED by 7'",
          "cancelled_by=zoe" },
        { "a name after a uid",
          "JobID=1 State='CANCELLED by 7'\n\nJobID=1 State='CANCELLED by zoe'",
          "cancelled_by=zoe" },
    };

    EXPECT_CASES(cases, create_test_config());
}

Test(job_details, system_cpu_time)
{
    static const FactsCase cases[] = {
        { "TotalCPU and SystemCPU", JOB "TotalCPU=04:00:00 SystemCPU=03:00:00",
          "cpu=4 cpu_system=3 cpu_system_share=0.75" },
        { "UserCPU and SystemCPU", JOB "UserCPU=01:00:00 SystemCPU=03:00:00",
          "cpu=4 cpu_system=3" },
        { "TotalCPU and UserCPU", JOB "TotalCPU=04:00:00 UserCPU=01:00:00", "cpu=4 cpu_system=3" },
        { "SystemCPU alone", JOB "SystemCPU=03:00:00", "cpu=3 " NO_SYSTEM_TIME },
        { "TotalCPU alone", JOB "TotalCPU=04:00:00", NO_SYSTEM_TIME },
        { "more than TotalCPU", JOB "TotalCPU=01:00:00 SystemCPU=03:00:00", NO_SYSTEM_TIME },
        { "the sum of the steps",
          JOB BATCH "TotalCPU=01:00:00 SystemCPU=00:00:00" SRUN
                    "TotalCPU=03:00:00 SystemCPU=01:00:00" EXTERN "TotalCPU=00:00:00",
          "cpu_system=1 cpu_system_share=0.25" },
        { "a step lacks it",
          JOB BATCH "TotalCPU=01:00:00 SystemCPU=00:30:00" SRUN "TotalCPU=03:00:00",
          NO_SYSTEM_TIME },
        { "steps are missing", JOB "TotalCPU=04:00:00" BATCH "TotalCPU=01:00:00 SystemCPU=00:30:00",
          NO_SYSTEM_TIME },
        { "killed processes",
          JOB BATCH "TotalCPU=00:01.000 SystemCPU=00:00.900 TRESUsageInTot=cpu=04:00:00",
          NO_SYSTEM_TIME },
        { "a poll below the second to which sacct truncates it",
          JOB BATCH "TotalCPU=00:00.008 SystemCPU=00:00.004 TRESUsageInTot=cpu=00:00.020",
          "cpu_system_share=0.5" },
        { "polls whose fractions of a second add up to one",
          JOB BATCH "TotalCPU=00:02.000 SystemCPU=00:00.500 TRESUsageInTot=cpu=00:02.900" EXTERN
                    "TotalCPU=00:00:00 TRESUsageInTot=cpu=00:00.200",
          "cpu_system_share=0.25" },
        { "the placeholders of sacct -X",
          JOB "TotalCPU=04:00:00\n\n" JOB "TotalCPU=00:00:00 SystemCPU=00:00:00",
          "cpu=4 " NO_SYSTEM_TIME },
    };

    EXPECT_CASES(cases, create_test_config());
}

Test(job_details, a_corrected_total_cpu_discards_the_earlier_system_time)
{
    g_autoptr(ParsedRows) rows =
        rows_parse_fixture(JOB "TotalCPU=02:00:00 SystemCPU=01:00:00\n\n" JOB "TotalCPU=04:00:00");
    SourceRow merged;

    rows_observe_in_order(rows);
    merge_reports((const SourceRow *[]){ rows_get_row(rows, 0), rows_get_row(rows, 1) }, 2,
                  &merged);
    expect_number("cpu_system_ms", merged.cpu_system_ms, UNKNOWN);
}

#define USAGE(read_size, write_size)                                                               \
    "TotalCPU=00:10:00 TRESUsageInTot=fs/disk=" read_size                                          \
    ",mem=1M TRESUsageOutTot=energy=7,fs/disk=" write_size " "
#define NO_DISK_BYTES "disk_read_bytes=- disk_write_bytes=-"

Test(job_details, disk_bytes)
{
    static const FactsCase cases[] = {
        { "the sum of the steps", JOB BATCH USAGE("1K", "0") SRUN USAGE("5", "7"),
          "disk_read_bytes=1029 disk_write_bytes=7" },
        { "means",
          JOB BATCH "TotalCPU=00:10:00 AveDiskRead=1K AveDiskWrite=0" SRUN
                    "TotalCPU=00:10:00 NTasks=3 AveDiskRead=2K AveDiskWrite=1K",
          "disk_read_bytes=7K disk_write_bytes=3K" },
        { "a mean without NTasks",
          JOB BATCH USAGE("1", "1") SRUN "TotalCPU=00:10:00 AveDiskRead=2K", NO_DISK_BYTES },
        { "a total precedes a mean", JOB BATCH USAGE("1000", "1") "AveDiskRead=1K",
          "disk_read_bytes=1000" },
        { "an idle extern step", JOB BATCH USAGE("9", "1") EXTERN, "disk_read_bytes=9" },
        { "an unsampled step",
          JOB BATCH USAGE("9", "1") SRUN
          "TotalCPU=00:10:00 TRESUsageInTot=fs/disk=0,mem=0 TRESUsageOutTot=fs/disk=0",
          NO_DISK_BYTES },
        { "steps are missing", JOB "TotalCPU=04:00:00" BATCH USAGE("9", "1"), NO_DISK_BYTES },
        { "a node without a step", HOUR_JOB "NCPUS=4 NNodes=2" BATCH USAGE("9", "1"),
          NO_DISK_BYTES },
        { "a running job", "JobID=1 State=RUNNING Start=@0 NCPUS=4" SRUN USAGE("9", "1"),
          NO_DISK_BYTES },
    };

    EXPECT_CASES(cases, create_test_config());
}

Test(job_details, a_rounded_mean_does_not_overrule_a_total)
{
    g_autoptr(ParsedRows) rows = rows_parse_fixture(
        SRUN "NTasks=3 TRESUsageInTot=fs/disk=10000000\n" SRUN "NTasks=3 AveDiskRead=3.18M");
    SourceRow merged;

    rows_observe_in_order(rows);
    merge_reports((const SourceRow *[]){ rows_get_row(rows, 0), rows_get_row(rows, 1) }, 2,
                  &merged);
    expect_number("disk_read_bytes", merged.disk_read_bytes, 10000000);
    expect_true("no conflict", !merge_is_overruled(rows_get_row(rows, 1), &merged, false));
}

Test(job_details, an_ambiguous_reason_is_unknown_and_its_row_loads)
{
    g_autoptr(ParsedRows) rows =
        rows_parse(SPAN("JobID|Comment|Reason|Extra|NCPUS\n1|a|secret|Dependency|b|4\n"), "UTC");

    expect_number("cpus", rows_get_row(rows, 0)->cpus, 4);
    expect_number("reason length", (int64_t)rows_get_row(rows, 0)->wait_reason.length, 0);
}
