/* An interrupted load leaves the warehouse unchanged, and a rerun completes it. */
#include "tests/e2e/harness/dump.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define WAITING_BACKEND                                                                            \
    "SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND wait_event = "

/* `second_load` replaces the running jobs of `first_load`, and adds more jobs. */
static const char *first_load, *second_load, *state_before, *state_after;

/* Queries through sreport-eff, which must start the server if it is down. */
static const char *dump_warehouse_state(void)
{
    return run_program("sql -P \"SELECT " WITHOUT_JOB_KEY " FROM jobs r "
                       "UNION ALL SELECT " WITHOUT_JOB_KEY " FROM steps r "
                       "UNION ALL SELECT r::text FROM usage_daily r "
                       "UNION ALL SELECT r::text FROM usage_monthly r "
                       "UNION ALL SELECT digest::text FROM eff_store.archive "
                       "UNION ALL SELECT indexdef FROM pg_indexes WHERE schemaname = 'eff_store' "
                       "ORDER BY 1\"")
        ->out;
}

static void set_up_loads(void)
{
    set_up_test_without_warehouse();
    simulate_cluster(1500, 40, "2026-04-10");
    first_load = format_string(
        "ingest %s " SIMULATED_NODES,
        dump_write(dump_rewind_to(dump_read("sacct.psv", '|'), "2026-03-12T12:00:00"), NULL, '|'));
    second_load = "ingest sacct.psv";
    run_program("%s", first_load);
    state_before = dump_warehouse_state();
    run_program("%s", second_load);
    state_after = dump_warehouse_state();
    cr_assert(!g_str_equal(state_before, state_after));
    use_new_database();
}

TestSuite(faults, .init = set_up_loads, .fini = tear_down_test);

static void expect_rerun_completes(void)
{
    run_program("%s", second_load);
    assert_same_text(dump_warehouse_state(), state_after, "after the rerun");
}

typedef struct {
    TestProcess *load;
    PGconn *lock_holder;
    const char *backend_pid;
} BlockedLoad;

/* Starts the command `load`, and returns when it blocks on its first write to `table`. */
static BlockedLoad start_blocked_load(const char *load, const char *table)
{
    BlockedLoad blocked = { .lock_holder = connect_to_warehouse() };

    run_sql_on(blocked.lock_holder, format_string("BEGIN; LOCK eff_store.%s IN SHARE MODE", table));
    blocked.load = start_program(load);
    blocked.backend_pid = wait_for_row(blocked.load, WAITING_BACKEND "'relation'");
    return blocked;
}

static void kill_load(TestProcess *load)
{
    cr_assert(kill(load->pid, SIGKILL) == 0);
    wait_for_exit(load);
}

/* Releases the lock and waits for the backend to exit. A backend detects a disconnected client only
 * after it is unblocked. */
static void release_blocked_load(const BlockedLoad *blocked)
{
    run_sql_on(blocked->lock_holder, "ROLLBACK");
    while (*run_sql(
        format_string("SELECT 1 FROM pg_stat_activity WHERE pid = %s", blocked->backend_pid)))
        g_usleep(G_USEC_PER_SEC / 100);
}

Test(faults, a_load_killed_at_each_table_rolls_back)
{
    static const char *const tables[] = { "archive",       "job",       "partition_month",
                                          "partition_day", "user_year", "user_month",
                                          "usage_month",   "usage_day", "warehouse" };

    run_program("%s", first_load);
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        const BlockedLoad blocked = start_blocked_load(second_load, tables[i]);

        assert_same_text(dump_warehouse_state(), state_before,
                         format_string("concurrent read while blocked at %s", tables[i]));
        kill_load(blocked.load);
        release_blocked_load(&blocked);
        assert_same_text(dump_warehouse_state(), state_before,
                         format_string("killed at %s", tables[i]));
    }
    expect_rerun_completes();
}

Test(faults, a_load_killed_after_increasing_delays_is_atomic)
{
    int status = STATUS_KILLED;

    run_program("%s", first_load);
    for (gulong delay_us = 1000; status == STATUS_KILLED; delay_us += delay_us / 2) {
        TestProcess *load = start_program(second_load);

        g_usleep(delay_us);
        kill_load(load);
        status = load->status;

        const char *current_state = dump_warehouse_state();
        if (!g_str_equal(current_state, state_before) || status != STATUS_KILLED)
            assert_same_text(current_state, state_after,
                             format_string("killed after %lu us", delay_us));
    }
    cr_expect_eq(status, STATUS_SUCCESS);
}

Test(faults, a_load_killed_during_server_creation_can_be_rerun)
{
    int status = STATUS_KILLED;

    use_data_dir("data");
    for (gulong delay_us = 20000; status == STATUS_KILLED; delay_us *= 2) {
        TestProcess *load = start_program(first_load);

        g_usleep(delay_us);
        kill_load(load);
        status = load->status;
        cr_assert(status == STATUS_KILLED || status == STATUS_SUCCESS, "%s", load->err);
    }
    assert_same_text(dump_warehouse_state(), state_before, "after the first load that finished");
    expect_rerun_completes();
}

Test(faults, a_killed_first_load_from_a_pipe_creates_no_warehouse)
{
    TestProcess *load = start_program("ingest -");

    /* The write returns when at most one pipe buffer is still unread. */
    write_stdin(load, read_file("sacct.psv"));
    kill_load(load);
    expect_contains(run_with_status(STATUS_FAILED, "--all")->err, "no warehouse");
    run_program("%s", first_load);
    expect_rerun_completes();
}

Test(faults, a_killed_bulk_load_restores_the_dropped_indexes)
{
    simulate_cluster(21000, 40, "2026-04-10");
    run_program("ingest " SIMULATED_NODES);

    const char *empty_state = dump_warehouse_state();
    const BlockedLoad blocked = start_blocked_load("ingest sacct.psv", "usage_month");
    expect_text(
        run_sql(format_string("SELECT DISTINCT mode FROM pg_locks WHERE pid = %s AND mode LIKE "
                              "'AccessEx%%' AND relation = 'eff_store.job'::regclass",
                              blocked.backend_pid)),
        "AccessExclusiveLock");
    kill_load(blocked.load);
    release_blocked_load(&blocked);
    assert_same_text(dump_warehouse_state(), empty_state, "after the kill");
    expect_contains(run_program("ingest sacct.psv")->err, "21,000 new");
}

Test(faults, a_query_that_waits_for_a_bulk_load_sees_all_of_it)
{
    simulate_cluster(21000, 40, "2026-04-10");
    run_program("ingest " SIMULATED_NODES);

    const BlockedLoad blocked = start_blocked_load("ingest sacct.psv", "usage_month");
    TestProcess *query = start_program(
        "sql --csv -n 'SELECT count(*), (SELECT sum(jobs) > 0 FROM usage_monthly) FROM jobs'");
    wait_for_row(query,
                 format_string(WAITING_BACKEND "'relation' AND pid <> %s", blocked.backend_pid));
    run_sql_on(blocked.lock_holder, "ROLLBACK");
    wait_for_status(blocked.load, STATUS_SUCCESS);
    expect_text(wait_for_status(query, STATUS_SUCCESS)->out, "21000,true\n");
}

Test(faults, a_bulk_load_does_not_wait_for_a_reader)
{
    simulate_cluster(21000, 40, "2026-04-10");
    run_program("ingest " SIMULATED_NODES);
    run_sql_on(connect_to_warehouse(), "BEGIN; SELECT count(*) FROM eff.jobs");
    expect_contains(run_program("ingest sacct.psv")->err, "21,000 new");
}

Test(faults, a_lost_connection_rolls_back)
{
    static const char *const tables[] = { "archive", "job", "usage_day" };

    run_program("%s", first_load);
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        const BlockedLoad blocked = start_blocked_load(second_load, tables[i]);

        run_sql(format_string("SELECT pg_terminate_backend(%s)", blocked.backend_pid));
        expect_contains(wait_for_status(blocked.load, STATUS_FAILED)->err, "connection");
        release_blocked_load(&blocked);
        assert_same_text(dump_warehouse_state(), state_before,
                         format_string("disconnected at %s", tables[i]));
    }
    expect_rerun_completes();
}

/* Kills the postmaster of the test's private server and, if `all_processes`, its children too. */
static void crash_server(bool all_processes)
{
    char **backend_pids = split_lines(
        all_processes ? run_sql("SELECT pid FROM pg_stat_activity WHERE pid <> pg_backend_pid()")
                      : "");

    cr_assert(kill(read_server_pid("data"), SIGKILL) == 0);
    for (; *backend_pids; backend_pids++)
        kill((pid_t)strtol(*backend_pids, NULL, 10), SIGKILL);
}

Test(faults, a_server_crash_preserves_only_committed_loads)
{
    use_data_dir("data");
    run_program("%s", first_load);
    for (int all_processes = 0; all_processes <= 1; all_processes++) {
        const BlockedLoad blocked =
            start_blocked_load(second_load, all_processes ? "usage_day" : "job");

        crash_server(all_processes);
        wait_for_status(blocked.load, STATUS_FAILED);
        assert_same_text(dump_warehouse_state(), state_before, "after recovery");
    }
    run_program("%s", second_load);
    crash_server(true);
    assert_same_text(dump_warehouse_state(), state_after, "a load that had ended before the crash");
}

/* Mounts a tmpfs in the mount namespace of a `cat` process. Returns its path under /proc. */
static const char *mount_small_disk(void)
{
    TestProcess *namespace_process = start_command(format_string(
        "unshare %s --mount sh -c "
        "'mkdir disk && mount -t tmpfs -o size=128m tmpfs disk && cd disk && echo up && exec cat'",
        geteuid() == 0 ? "" : "--map-root-user"));

    while (!*read_file(namespace_process->out_path) && !has_exited(namespace_process))
        g_usleep(G_USEC_PER_SEC / 100);
    if (has_exited(namespace_process)) {
        const char *reason =
            format_string("cannot mount a tmpfs: %s", wait_for_exit(namespace_process)->err);

        cr_assert(g_strcmp0(g_getenv("CI"), "true") != 0, "%s", reason);
        skip_test(reason);
    }
    return format_string("/proc/%d/cwd", namespace_process->pid);
}

static void fill_disk(const char *filler_path, off_t free_bytes)
{
    const int file = open(filler_path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    struct statvfs disk = {};

    cr_assert(file >= 0 && fstatvfs(file, &disk) == 0);
    cr_assert(posix_fallocate(file, 0, (off_t)(disk.f_bavail * disk.f_frsize) - free_bytes) == 0);
    close(file);
}

Test(faults, a_full_disk_rolls_back)
{
    const char *disk = mount_small_disk();
    const char *filler_path = format_string("%s/ballast", disk);

    use_data_dir(format_string("%s/data", disk));
    run_program("%s", first_load);
    for (off_t free_kib = 0; free_kib <= 600; free_kib += 300) {
        fill_disk(filler_path, free_kib * 1024);
        expect_match(run_with_status(STATUS_FAILED, "%s", second_load)->err,
                     "No space left|could not extend");
        cr_assert(unlink(filler_path) == 0);
        assert_same_text(dump_warehouse_state(), state_before, "after the disk was full");
    }

    /* Make the write-ahead log unable to grow, which stops the whole server. */
    run_program("sql 'SELECT pg_switch_wal()'");
    fill_disk(filler_path, 8 << 20);
    run_with_status(STATUS_FAILED, "%s", second_load);
    cr_assert(unlink(filler_path) == 0);
    assert_same_text(dump_warehouse_state(), state_before, "after the log could not grow");
    expect_rerun_completes();
}

Test(faults, two_concurrent_loads_are_serialized)
{
    run_program("ingest " SIMULATED_NODES);

    const BlockedLoad first = start_blocked_load(second_load, "usage_day");
    TestProcess *second = start_program(first_load);
    wait_for_row(second, WAITING_BACKEND "'transactionid'");
    run_sql_on(first.lock_holder, "ROLLBACK");
    wait_for_status(first.load, STATUS_SUCCESS);
    expect_contains(wait_for_status(second, STATUS_SUCCESS)->err, " 0 new, 0 changed");
    assert_same_text(dump_warehouse_state(), state_after, "after both loads");
}

Test(faults, concurrent_first_loads_all_succeed)
{
    TestProcess *loads[4];

    for (size_t i = 0; i < G_N_ELEMENTS(loads); i++)
        loads[i] = start_program(i % 2 ? first_load : second_load);
    for (size_t i = 0; i < G_N_ELEMENTS(loads); i++)
        wait_for_status(loads[i], STATUS_SUCCESS);
    assert_same_text(dump_warehouse_state(), state_after, "after all loads");
}
