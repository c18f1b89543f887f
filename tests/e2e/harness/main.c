/* Starts the shared PostgreSQL server and runs the tests in a child process. Removes their
 * processes and files afterwards, even after a crash or a signal. */
#include "tests/e2e/harness/harness.h"

#include <criterion/options.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* Applies only to the tests' own processes. Criterion initializes libgit2 in each, which parses the
 * system's certificates with strstr(), and ASan's interceptor makes that quadratic. */
const char *__asan_default_options(void);
const char *__asan_default_options(void)
{
    return "intercept_strstr=0";
}

#define NAMESPACE_VARIABLE "SREPORT_EFF_TEST_HAS_MOUNT_NAMESPACE"

/* Executes this program again in a private mount namespace, if it may have one. Criterion finds
 * its tests through /proc/self/exe, which in a chroot is valid only in the namespace of the exec.
 */
static void enter_mount_namespace(char **argv)
{
    g_autofree char *executable = g_file_read_link("/proc/self/exe", NULL);

    if (g_getenv(NAMESPACE_VARIABLE) || unshare(CLONE_NEWNS) != 0)
        return;
    g_setenv(NAMESPACE_VARIABLE, "1", true);
    execv(executable, argv);
    g_error("cannot execute %s again", executable);
}

/* Mounts a tmpfs on `directory`, in that namespace only. Each database is hundreds of files, which
 * a tmpfs creates with much less CPU time than a disk. */
static bool mount_tmpfs(const char *directory)
{
    return g_getenv(NAMESPACE_VARIABLE) && mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) == 0 &&
           mount("tmpfs", directory, "tmpfs", 0, "mode=0700") == 0;
}

static void set_environment(const char *scratch_directory)
{
    g_auto(GStrv) names = g_listenv();
    g_autofree char *sanitizer_options =
        g_strdup_printf("exitcode=%d:halt_on_error=1", STATUS_SANITIZER_REPORT);

    for (char **name = names; *name; name++)
        if (g_str_has_prefix(*name, "PG"))
            g_unsetenv(*name);
    g_unsetenv("SREPORT_EFF_DB");
    g_unsetenv("SREPORT_EFF_DATA_DIR");
    g_unsetenv("NO_COLOR");
    g_setenv(SCRATCH_VARIABLE, scratch_directory, true);
    g_setenv("ASAN_OPTIONS", sanitizer_options, true);
    g_setenv("UBSAN_OPTIONS", sanitizer_options, true);
    g_setenv("LSAN_OPTIONS",
             "print_suppressions=0:suppressions=" SOURCE_ROOT "/tests/e2e/harness/leaks.supp",
             true);
    g_setenv("G_DEBUG", "fatal-warnings", true);
    g_setenv("G_SLICE", "always-malloc", true);
    g_setenv("LC_ALL", "C.UTF-8", true);
    g_setenv("PSQLRC", "/dev/null", true);
    /* Prevents tests from connecting to the host's Slurm. */
    g_setenv("SLURM_CONF", "/dev/null", true);
    g_setenv("TERM", "xterm", true);
    g_setenv("TZ", "UTC", true);
}

static bool start_shared_server(const char *scratch_directory)
{
    const char *nodes = SOURCE_ROOT "/tests/cases/scarf-nodes.conf";
    const char *const argv[] = { PROGRAM,      "ingest",        "--nodes", nodes,
                                 "--data-dir", SHARED_DATA_DIR, NULL };
    int status = -1;

    return g_spawn_sync(scratch_directory, (char **)argv, NULL, G_SPAWN_STDOUT_TO_DEV_NULL, NULL,
                        NULL, NULL, NULL, &status, NULL) &&
           status == 0 && prepare_shared_server(scratch_directory);
}

static int run_tests(int argc, char **argv, const char *scratch_directory)
{
    struct criterion_test_set *tests = criterion_initialize();
    bool passed = true;

    if (!tests->tests)
        g_error("Criterion found no tests in %s", argv[0]);
    if (criterion_handle_args(argc, argv, true))
        passed = start_shared_server(scratch_directory) && criterion_run_all_tests(tests);
    criterion_finalize(tests);
    return !passed;
}

/* This process is a subreaper, so every server that a test started is now its child. SIGQUIT stops
 * PostgreSQL immediately; Slurm daemons left by a crashed test need SIGKILL. */
static void terminate_children(void)
{
    g_autofree char *path = g_strdup_printf("/proc/self/task/%d/children", getpid());

    for (int attempt = 0; waitpid(-1, NULL, WNOHANG) >= 0; attempt++) {
        g_autofree char *children = NULL;

        if (!g_file_get_contents(path, &children, NULL, NULL))
            return;
        for (char *cursor = children; g_ascii_isdigit(*cursor); cursor += *cursor == ' ')
            kill((pid_t)strtol(cursor, &cursor, 10), attempt < 100 ? SIGQUIT : SIGKILL);
        g_usleep(G_USEC_PER_SEC / 50);
    }
}

static pid_t runner_pid;

static void kill_runner(int)
{
    kill(runner_pid, SIGKILL);
}

int main(int argc, char **argv)
{
    enter_mount_namespace(argv);

    g_autofree char *scratch_directory = g_dir_make_tmp("e2e-XXXXXX", NULL);
    int status = -1;

    if (!scratch_directory || prctl(PR_SET_CHILD_SUBREAPER, 1) != 0) {
        perror("cannot prepare the tests");
        return 1;
    }
    const bool is_tmpfs = mount_tmpfs(scratch_directory);

    set_environment(scratch_directory);
    runner_pid = fork();
    if (runner_pid <= 0)
        return runner_pid < 0 || run_tests(argc, argv, scratch_directory);

    signal(SIGHUP, kill_runner);
    signal(SIGINT, kill_runner);
    signal(SIGTERM, kill_runner);
    for (pid_t exited_pid = 0; exited_pid != runner_pid && exited_pid >= 0;)
        exited_pid = wait(&status);
    terminate_children();
    return (is_tmpfs && umount2(scratch_directory, MNT_DETACH) != 0) ||
           !remove_directory_tree(scratch_directory) || status != 0;
}
