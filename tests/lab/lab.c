#include "tests/lab/lab.h"

#include <sched.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

static constexpr int TEST_TIMEOUT_S = 1200;
static constexpr int64_t WAIT_TIMEOUT_US = INT64_C(180) * G_USEC_PER_SEC;
static constexpr unsigned long MIN_POLL_DELAY_US = 300'000;
static constexpr unsigned long MAX_POLL_DELAY_US = 1'000'000;
#define MARIADB "mariadb --no-defaults -N -S lab/run/mariadb.sock slurm_acct_db -e"

static const char *lab_directory; /* NULL unless the lab is up */

void run_lab_command(const char *command)
{
    run_shell(LAB_SCRIPTS "/slurm-lab %s %s", command, lab_directory);
}

void set_up_lab(void)
{
    set_up_test_without_warehouse();
    alarm(TEST_TIMEOUT_S);
    if (unshare(CLONE_NEWNET) != 0) {
        cr_assert(g_strcmp0(g_getenv("CI"), "true") != 0, "Slurm needs root and namespaces");
        skip_test("Slurm needs root and namespaces");
    }
    /* Slurm cannot resolve host names if 127.0.0.1 is the only address, so add a second one. */
    run_shell("ip link set lo up && ip addr add 127.0.0.2/8 dev lo");
    /* Jobs run as other users too. */
    cr_assert(chmod(g_getenv(SCRATCH_VARIABLE), 0755) == 0 && chmod(".", 0755) == 0);
    lab_directory = format_string("%s/lab", (char *)free_at_teardown(g_get_current_dir(), g_free));
    g_setenv("SLURM_LAB_DIR", lab_directory, true);
    g_setenv("SLURM_LAB_CACHE", g_getenv(SCRATCH_VARIABLE), true);
    g_setenv("SLURM_CONF", format_string("%s/etc/slurm.conf", lab_directory), true);
    run_lab_command("up");
}

void tear_down_lab(void)
{
    if (lab_directory)
        run_lab_command("down");
    tear_down_test();
}

void configure_slurmdbd(const char *line)
{
    run_lab_command("stop-dbd");
    run_shell("echo '%s' >>lab/etc/slurmdbd.conf", line);
    run_lab_command("start-dbd");
}

int get_slurm_release(void)
{
    return (int)g_ascii_strtoll(run_shell("sacct -V | sed -E 's/.* ([0-9]+)[.]([0-9]+).*/\\1\\2/'"),
                                NULL, 10);
}

const char *run_shell(const char *format, ...)
{
    va_list values;

    va_start(values, format);
    const char *line = free_at_teardown(g_strdup_vprintf(format, values), g_free);
    va_end(values);
    return g_strchomp((char *)run_command(STATUS_SUCCESS, "sh -c %s",
                                          (char *)free_at_teardown(g_shell_quote(line), g_free))
                          ->out);
}

void wait_for_output(const char *expected, const char *format, ...)
{
    const int64_t deadline_us = g_get_monotonic_time() + WAIT_TIMEOUT_US;
    const char *actual;
    va_list values;

    va_start(values, format);
    const char *line = free_at_teardown(g_strdup_vprintf(format, values), g_free);
    va_end(values);
    /* Each attempt starts a Slurm client, so a fixed short delay would dominate the CPU time. */
    for (unsigned long delay_us = MIN_POLL_DELAY_US;
         !g_str_equal(actual = run_shell("%s", line), expected);
         delay_us = MIN(delay_us * 3 / 2, MAX_POLL_DELAY_US)) {
        cr_assert(g_get_monotonic_time() < deadline_us, "%s\nstill prints \"%s\", not \"%s\"", line,
                  actual, expected);
        g_usleep(delay_us);
    }
}

const char *run_mariadb(const char *query)
{
    return run_shell(MARIADB " %s", (char *)free_at_teardown(g_shell_quote(query), g_free));
}

const char *submit_job(const char *options, const char *script)
{
    return run_shell("sbatch --parsable -o /dev/null %s --wrap '%s'", options, script);
}

void wait_for_job_end(const char *job, const char *state)
{
    /* A record has no partition until slurmdbd has received the job's start message. */
    wait_for_output(
        state,
        "sacct -nP -j %s -o State,Partition,End | awk -F'[|]' '"
        "NR == 1 && $2 { split($1, state, \" \") } $3 == \"Unknown\" { open = 1 } END { if (!open) print state[1] }'",
        job);
    /* sacct gives an unfinished step its job's End, so check slurmdbd's step table instead. */
    if (g_str_equal(state, "COMPLETED"))
        wait_for_output("0",
                        MARIADB " \"SELECT COUNT(*) FROM scarf_step_table s JOIN scarf_job_table j"
                                " USING (job_db_inx) WHERE id_job = '%s' AND NOT s.time_end\"",
                        job);
}

const char *run_job(const char *options, const char *script)
{
    const char *job = submit_job(options, script);

    wait_for_job_end(job, "COMPLETED");
    return job;
}

void backdate_job(const char *job, int seconds)
{
    run_mariadb(format_string(
        "SET @id = %s, @s = %d;"
        "UPDATE scarf_step_table s JOIN scarf_job_table j USING (job_db_inx)"
        " SET s.time_start = s.time_start - @s, s.time_end = IF(s.time_end, s.time_end - @s, 0)"
        " WHERE id_job = COALESCE(@id, id_job);"
        "UPDATE scarf_suspend_table s JOIN scarf_job_table j USING (job_db_inx)"
        " SET s.time_start = s.time_start - @s, s.time_end = s.time_end - @s"
        " WHERE id_job = COALESCE(@id, id_job);"
        "UPDATE scarf_job_table SET time_submit = time_submit - @s,"
        " time_eligible = IF(time_eligible, time_eligible - @s, 0),"
        " time_start = IF(time_start, time_start - @s, 0), time_end = IF(time_end, time_end - @s, 0)"
        " WHERE id_job = COALESCE(@id, id_job)",
        job ? job : "NULL", seconds));
}

void run_rollup(void)
{
    /* slurmdbd does not roll up the hours before the cluster's registration. */
    run_mariadb(
        "DELETE FROM scarf_usage_hour_table;"
        "UPDATE scarf_event_table SET time_start = UNIX_TIMESTAMP() - 6 * 86400 WHERE node_name = ''");
    run_shell("sacctmgr -i rollup $(date -d '-5 days' +%%FT%%H:00:00) $(date +%%FT%%H:00:00)");
}

void wait_for_poll(const TestProcess *daemon)
{
    const double now = query_number("SELECT extract(epoch FROM now())");

    wait_for_row(
        daemon,
        format_string("SELECT 1 FROM eff.clusters WHERE polled_time > to_timestamp(%f)", now));
}

void wait_for_log(const TestProcess *daemon, const char *message, size_t expected_count)
{
    while (count_occurrences(read_file(daemon->err_path), message) < expected_count) {
        cr_assert(!has_exited(daemon), "%s", read_file(daemon->err_path));
        g_usleep(G_USEC_PER_SEC / 10);
    }
}

void stop_daemon(TestProcess *daemon)
{
    kill(daemon->pid, SIGTERM);
    wait_for_status(daemon, STATUS_SUCCESS);
}

int listen_as_systemd(void)
{
    const int listener = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    struct sockaddr_un address = { .sun_family = AF_UNIX };

    g_snprintf(address.sun_path, sizeof address.sun_path, "%s/notify", g_getenv("SLURM_LAB_DIR"));
    cr_assert(listener >= 0 && bind(listener, (struct sockaddr *)&address, sizeof address) == 0);
    g_setenv("NOTIFY_SOCKET", address.sun_path, true);
    return listener;
}

const char *wait_for_notification(int listener, const char *start)
{
    char message[1000] = "";

    while (!g_str_has_prefix(message, start)) {
        const ssize_t length = recv(listener, message, sizeof message - 1, 0);

        cr_assert(length >= 0);
        message[length] = '\0';
    }
    return format_string("%s", message);
}

const char *count_slurm_rows(void)
{
    return run_mariadb("SELECT CONCAT((SELECT COUNT(*) FROM scarf_job_table), ' records, ',"
                       " (SELECT COUNT(*) FROM scarf_step_table), ' steps')");
}

const char *count_warehouse_rows(void)
{
    return run_sql(
        "SELECT (SELECT count(*) FROM eff.jobs) || ' records, ' || (SELECT count(*) FROM eff.steps) || ' steps'");
}
