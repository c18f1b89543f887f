#include "tests/unit/rows.h"

#include "model/merge.h"

static constexpr int ROUNDS = 2000;

static SourceRow create_observed_row(GRand *random, int64_t load_id)
{
    SourceRow row = generate_random_row(random, 4);

    row.observed_us = g_rand_int_range(random, 0, 3);
    row.load_id = load_id;
    return row;
}

Test(merge, ignores_the_order_and_duplicates_of_reports)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(5);

    for (int round = 0; round < ROUNDS; round++) {
        SourceRow rows[4], once, again;
        const SourceRow *listed[4], *shuffled[6];

        for (int i = 0; i < 4; i++) {
            const int index = g_rand_int_range(random, 0, i + 1);

            rows[i] = create_observed_row(random, i + 1);
            listed[i] = shuffled[i] = &rows[i];
            shuffled[i] = shuffled[index];
            shuffled[index] = &rows[i];
        }
        shuffled[4] = shuffled[5] = listed[round % 4];
        merge_reports(listed, 4, &once);
        merge_reports(shuffled, 6, &again);
        for (size_t i = 0; i < ROW_NUMBER_COUNT; i++)
            require(once.numbers[i] == again.numbers[i], "round %d differs in number %zu", round,
                    i);
        require(are_rows_equal(&once, &again), "round %d differs in a text", round);
    }
}

typedef struct {
    const char *description;
    const char *rows; /* in the order of observation */
    const char *expected;
} MergeCase;

static SourceRow merge_all_rows(const ParsedRows *rows)
{
    g_autoptr(GPtrArray) reports = g_ptr_array_new();
    SourceRow merged;

    for (size_t i = 0; i < rows->rows->len; i++)
        g_ptr_array_add(reports, rows_get_row(rows, i));
    merge_reports((const SourceRow *const *)reports->pdata, reports->len, &merged);
    return merged;
}

static void expect_merged_row(const MergeCase *test_case, const ParsedRows *rows)
{
    g_autoptr(FieldMap) fields = fields_new();
    const SourceRow merged = merge_all_rows(rows);

    put_row(fields, &merged);
    expect_fields(test_case->description, fields, test_case->expected);
}

#define DONE "JobID=1 State=COMPLETED "
#define STEP "JobID=1.0 State=COMPLETED "
/* A run of 60 hours from midnight in Europe/Paris, the time zone of fixtures. */
#define DAY(number) "2026-03-0" #number "T00:00:00"
#define NOON "2026-03-04T12:00:00"
#define WHOLE_RUN "start=@-3600 end=@212400 elapsed_s=216000"

Test(merge, agreeing_reports_give_one_result_whichever_is_later)
{
    static const MergeCase cases[] = {
        { "finished beats open, though its values are smaller",
          "JobID=1 State=RUNNING ElapsedRaw=900 Timelimit=02:00:00 AllocCPUS=8 JobName=z\n" DONE
          "ElapsedRaw=600 Timelimit=01:00:00 AllocCPUS=4 JobName=a",
          "state=COMPLETED phase=finished elapsed_s=600 timelimit_s=3600 cpus=4 name=a" },
        { "running beats pending",
          "JobID=1 State=PENDING Partition=short,long Start=Unknown\n"
          "JobID=1 State=RUNNING Partition=long Start=@0",
          "state=RUNNING partition=long start=@0 unstarted=-" },
        { "of two running reports, the one with more progress",
          "JobID=1 State=RUNNING Start=@0 ElapsedRaw=90 Timelimit=02:00:00\n"
          "JobID=1 State=SUSPENDED Start=@0 ElapsedRaw=5 Timelimit=03:00:00",
          "state=RUNNING elapsed_s=90 timelimit_s=7200" },
        { "known beats unknown", DONE "User=u1 AllocCPUS=0\n" DONE "Account=a1",
          "user=u1 account=a1 cpus=0 tasks=-" },
        { "a size that was rounded down",
          STEP "MaxRSS=1580000K\n" STEP "MaxRSS=1542.96875M\n" STEP "MaxRSS=1.51G",
          "max_rss_bytes=1580000K" },
        { "a size that was rounded up",
          STEP "MaxRSS=5208K\n" STEP "MaxRSS=0.01G\n" STEP "MaxRSS=5.09M", "max_rss_bytes=5208K" },
        { "rounded energy", DONE "ConsumedEnergyRaw=8336906\n" DONE "ConsumedEnergy=8.34M",
          "energy_j=8336906" },
        { "CPU time without milliseconds", STEP "TotalCPU=59:59.750\n" STEP "TotalCPU=00:59:59",
          "cpu_ms=3599750" },
        { "sacct -X has no usage", DONE "TotalCPU=01:00:00\n" DONE "TotalCPU=00:00:00",
          "cpu_ms=3600000" },
        { "SystemCPU alone", DONE "TotalCPU=05:00:00\n\n" DONE "SystemCPU=00:10:00",
          "cpu_ms=18000000" },
        { "a uid for a name", DONE "User=amy\n" DONE "User=1234", "user=amy" },
        { "a limit in minutes", DONE "Timelimit=02:00:30\n" DONE "TimelimitRaw=120",
          "timelimit_s=7230" },
        { "an expanded node list", DONE "NodeList=n[1-2]\n" DONE "NodeList=n1,n2",
          "nodelist=n[1-2]" },
        { "a default WCKey", DONE "WCKey=zeta\n" DONE "WCKey=*zeta", "wckey=zeta" },
        { "a total for fewer nodes than were allocated",
          DONE "ReqMem=1Gn NNodes=3\n" DONE "ReqMem=1G ReqNodes=1",
          "mem_req_per_node_bytes=1G mem_req_bytes=1G" },
        { "one memory request in two units", DONE "ReqMem=1Gc ReqCPUS=8\n" DONE "ReqMem=8G",
          "mem_req_per_cpu_bytes=1G mem_req_bytes=8G" },
        { "windows that overlap a little",
          DONE "Start=@0 End=@86700 ElapsedRaw=86700\n" DONE
               "Start=@86400 End=@100000 ElapsedRaw=13600",
          "start=@0 end=@100000 elapsed_s=100000" },
        { "a window that cannot hold its CPU time",
          DONE "Start=@0 End=@36000 ElapsedRaw=36000 AllocCPUS=2 TotalCPU=10:00:00\n" DONE
               "Start=@30000 End=@36000 ElapsedRaw=6000 AllocCPUS=2 TotalCPU=10:00:00",
          "start=@0 elapsed_s=36000" },
        { "a truncated name", DONE "JobName=simulation_1\n" DONE "JobName=simulatio+",
          "name=simulation_1" },
        { "a user whose account was deleted",
          DONE "UID=1007 User=amy\n" DONE "UID=1007 User=nobody\n" DONE "UID=1007 User=1007",
          "user=amy" },
        { "an exit status modulo 128", DONE "ExitCode=137:0\n" DONE "ExitCode=9:0",
          "exit_code=35072" },
        { "consecutive windows of sacct -T",
          DONE "Start=@0 End=@100 ElapsedRaw=100\n" DONE "Start=@100 End=@300 ElapsedRaw=200",
          "start=@0 end=@300 elapsed_s=300" },
        { "daily windows while it ran",
          "JobID=1 State=RUNNING Start=" DAY(2) " End=" DAY(
              3) " Elapsed=1-00:00:00\n"
                 "JobID=1 State=RUNNING Start=" DAY(3) " End=" DAY(
                     4) " Elapsed=1-00:00:00\n" DONE "Start=" DAY(4) " End=" NOON
                                                                     " Elapsed=12:00:00",
          WHOLE_RUN },
        { "daily windows with one missing",
          DONE "Start=" DAY(2) " End=2026-03-02T23:59:59 Elapsed=23:59:59\n" DONE
                               "Start=" DAY(4) " End=" NOON " Elapsed=12:00:00",
          WHOLE_RUN },
        { "a window beside the whole run",
          DONE "Start=" DAY(2) " End=" NOON " Elapsed=2-12:00:00\n" DONE
                               "Start=" DAY(3) " End=" DAY(4) " Elapsed=1-00:00:00",
          WHOLE_RUN },
        { "windows with suspensions",
          DONE "Start=@0 End=@100 ElapsedRaw=90 Suspended=00:00:10\n" DONE
               "Start=@100 End=@300 ElapsedRaw=170 Suspended=00:00:30",
          "start=@0 end=@300 elapsed_s=260 suspended_s=40" },
        { "a Start that moved when the nodes had booted",
          "JobID=1 State=RUNNING Start=@7 ElapsedRaw=30\n" DONE
          "Start=@300 End=@900 ElapsedRaw=600",
          "start=@300 elapsed_s=600" },
        { "a Start in 1970",
          DONE "Submit=@0 Start=1970-01-01T01:00:00 End=@3600 Elapsed=20514-00:00:00\n" DONE
               "Submit=@0 Start=@0 End=@3600 Elapsed=01:00:00",
          "start=@0 elapsed_s=3600 unstarted=-" },
        { "a running row gives its allocation, but no usage",
          "JobID=1 State=RUNNING Start=@0 AllocCPUS=8 NodeList=a1 ElapsedRaw=5 TotalCPU=00:00:00 "
          "ExitCode=0:0\nJobID=1 State=FAILED",
          "start=@0 cpus=8 nodelist=a1 elapsed_s=- cpu_ms=- exit_code=-" },
        { "a pending row gives its request, but no allocation",
          "JobID=1 State=PENDING User=u1 ReqCPUS=8 NNodes=1 AllocCPUS=0 Partition=short,long\n"
          "JobID=1 State=FAILED",
          "user=u1 cpus_req=8 nodes=- cpus=- partition=-" },
        { "a row that states no phase adds all its values",
          "JobID=1 TotalCPU=00:09 AllocCPUS=2\nJobID=1 State=FAILED",
          "phase=finished cpu_ms=9000 cpus=2" },
        { "such a row with less progress was taken during the run",
          "JobID=1 ElapsedRaw=5 TotalCPU=00:03\nJobID=1 State=FAILED ElapsedRaw=60 TotalCPU=00:50",
          "elapsed_s=60 cpu_ms=50000" },
        { "an array's remainder shrinks",
          "JobID=1_[9-20] State=PENDING\nJobID=1_[15-20] State=PENDING", "task_range=15-20" },
        { "a remainder ends as a task",
          "JobID=1_[5-9] JobIDRaw=1 State=PENDING\nJobID=1_9 JobIDRaw=1 State=RUNNING",
          "array_task=9 task_range=-" },
    };

    FOR_EACH_CASE (c, cases) {
        g_autoptr(ParsedRows) rows = rows_parse_fixture(c->rows);

        rows_observe_in_order(rows);
        expect_merged_row(c, rows);
        for (size_t i = 0; i < rows->rows->len; i++)
            rows_get_row(rows, i)->observed_us *= -1;
        expect_merged_row(c, rows);
    }
}

Test(merge, the_later_of_two_disagreeing_reports_wins)
{
    static const MergeCase cases[] = {
        { "a runaway job that was closed",
          "JobID=1 State=NODE_FAIL Start=@0 End=@5097600 ElapsedRaw=5097600 AllocCPUS=64\n" DONE
          "Start=@0 End=@3600 ElapsedRaw=3600",
          "state=COMPLETED end=@3600 elapsed_s=3600 cpus=64" },
        { "names",
          DONE "User=zoe Account=bio WCKey=zeta\n" DONE "User=amy Account=phys WCKey=alpha",
          "user=amy account=phys wckey=alpha" },
        { "usage", STEP "TotalCPU=00:09 MaxRSS=1G\n" STEP "TotalCPU=00:01 MaxRSS=2G",
          "cpu_ms=1000 max_rss_bytes=2G" },
        { "a later Start",
          DONE "Start=@7 End=@900 ElapsedRaw=893\n" DONE "Start=@500 End=@900 ElapsedRaw=400",
          "start=@500 elapsed_s=400" },
        { "another state is no window, even at midnight",
          "JobID=1 State=NODE_FAIL Start=" DAY(2) " End=" NOON " Elapsed=2-12:00:00\n" DONE
                                                  "Start=" DAY(2) " End=" DAY(
                                                      3) " Elapsed=1-00:00:00",
          "elapsed_s=86400" },
        { "nor is more CPU time",
          DONE
          "Start=" DAY(2) " End=" NOON " Elapsed=2-12:00:00 TotalCPU=00:00:00\n" DONE
                          "Start=" DAY(2) " End=" DAY(3) " Elapsed=1-00:00:00 TotalCPU=01:00:00",
          "elapsed_s=86400" },
        { "nor is a Start at midnight, days after a run that ended at noon",
          DONE "Start=2026-03-04T11:00:00 End=" NOON " Elapsed=01:00:00\n" DONE
               "Start=2026-03-09T00:00:00 End=2026-03-09T00:12:00 Elapsed=00:12:00",
          "elapsed_s=720" },
        { "nor is an End at midnight, days before a run that started at noon",
          DONE "Start=" NOON " End=2026-03-04T13:00:00 Elapsed=01:00:00\n" DONE
               "Start=2026-03-01T23:48:00 End=2026-03-02T00:00:00 Elapsed=00:12:00",
          "elapsed_s=720" },
        { "another memory request in another unit",
          DONE "ReqMem=8Gc AllocCPUS=8\n" DONE "ReqMem=8G",
          "mem_req_per_cpu_bytes=- mem_req_bytes=8G" },
        { "another node list", DONE "NodeList=n[1-2]\n" DONE "NodeList=n1,n3", "nodelist=n1,n3" },
        { "an Elapsed does not outlive its End",
          DONE "Start=@0 End=@900 ElapsedRaw=900\n" DONE "End=@100",
          "start=@0 end=@100 elapsed_s=-" },
        { "polled CPU time does not outlive its TotalCPU",
          STEP "TotalCPU=10:00 TRESUsageInTot=cpu=00:10:00\n" STEP "TotalCPU=01:00",
          "cpu_ms=60000 cpu_polled_ms=-" },
        { "a row that states no phase", DONE "User=zoe ElapsedRaw=60\nJobID=1 User=amy",
          "state=COMPLETED phase=finished user=amy" },
    };

    FOR_EACH_CASE (c, cases) {
        g_autoptr(ParsedRows) rows = rows_parse_fixture(c->rows);

        rows_observe_in_order(rows);
        expect_merged_row(c, rows);

        const SourceRow merged = merge_all_rows(rows);
        expect_true(c->description, merge_is_overruled(rows_get_row(rows, 0), &merged, false) &&
                                        !merge_is_overruled(rows_get_row(rows, 1), &merged, false));
        /* For equal observation times, the later load wins. */
        rows_get_row(rows, 0)->observed_us = rows_get_row(rows, 1)->observed_us;
        expect_merged_row(c, rows);
    }
}

Test(merge, a_report_is_redundant_only_if_it_cannot_change_a_merge)
{
    static const struct {
        const char *rows;
        bool is_redundant;
    } cases[] = {
        { DONE "User=a\n" DONE "User=a", true },
        { "JobID=1 State=RUNNING User=a Start=@0 ElapsedRaw=5\n" DONE "User=b Start=@0", true },
        { "JobID=1 State=RUNNING Start=@0 ElapsedRaw=5\nJobID=1 State=RUNNING Start=@0 ElapsedRaw=9",
          true },
        { "JobID=1 State=RUNNING NodeList=a1\n" DONE "User=b", false },
        { "JobID=1 State=RUNNING Start=" DAY(2) "\n" DONE "Start=" DAY(4), false },
        { DONE "User=a\n" DONE "User=b", false },
    };

    FOR_EACH_CASE (c, cases) {
        g_autoptr(ParsedRows) rows = rows_parse_fixture(c->rows);

        rows_observe_in_order(rows);
        expect_true(c->rows, merge_is_redundant(rows_get_row(rows, 0), rows_get_row(rows, 1)) ==
                                 c->is_redundant);
    }
}
