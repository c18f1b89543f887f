#include "schema/connection/server_process.h"

#include "base/subprocess.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <grp.h>
#include <pwd.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/fsuid.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

/* Above the kernel's PID_MAX_LIMIT, so no process has it. */
#define UNUSED_PID "2147483647"
/* Each command has a new backend, which spends a quarter of its time on page faults. With
 * these settings its heap has transparent huge pages, and is not trimmed after each statement. */
#define MALLOC_TUNABLES                                                                            \
    "glibc.malloc.hugetlb=1:glibc.malloc.top_pad=0x800000:glibc.malloc.trim_threshold=0x2000000:"  \
    "glibc.malloc.mmap_threshold=0x2000000"
static constexpr size_t MAX_LOCK_FILE_BYTES = 8192;
static constexpr int STOP_TIMEOUT_S = 600;
static constexpr int STOP_POLL_US = 10000;

typedef enum {
    PROCESS_UNRELATED, /* it has exited, or it is not a server of the data directory */
    PROCESS_SERVER,
    PROCESS_UNIDENTIFIED, /* /proc does not show enough to decide */
} ProcessIdentity;

static constexpr int SERVER_DESCRIPTOR = 9; /* the number in SERVER_DIRECTORY */

typedef struct {
    int directory_fd;
    struct stat owner;
    bool is_detached;
} PostgresChildSetup;

bool server_process_set_owner(const char *directory, GError **error)
{
    if (geteuid() != 0)
        return true;

    /* The owner of the data directory, such as a service account, needs access to the server. */
    g_autofree char *data_dir = g_path_get_dirname(directory);
    struct stat parent;
    const bool has_owner =
        stat(data_dir, &parent) == 0 && parent.st_uid != 0 && getpwuid(parent.st_uid);
    const struct passwd *user = has_owner ? getpwuid(parent.st_uid) : getpwnam("postgres");
    if (!user)
        return fail(error, "PostgreSQL does not run as root, and there is no user \"postgres\"; "
                           "install the postgresql package");
    return lchown(directory, user->pw_uid, user->pw_gid) == 0 ||
           fail(error, "cannot change the owner of %s to %s: %s", directory, user->pw_name,
                g_strerror(errno));
}

/* Returns the path of the executable `name` for the server in `directory`, or NULL. Packages
 * install the executables outside PATH, in a directory for each major version. */
static char *find_executable(const char *directory, const char *name)
{
    const char *configured_directory = g_getenv("SREPORT_EFF_PG_BINDIR");
    if (configured_directory && *configured_directory)
        return g_build_filename(configured_directory, name, NULL);

    g_autofree char *version_file = g_build_filename(directory, "PG_VERSION", NULL);
    g_autofree char *version = NULL;
    char *newest = NULL;
    glob_t found;

    g_file_get_contents(version_file, &version, NULL, NULL);
    g_autofree char *major_version =
        version ? g_strdup_printf("%ld", strtol(version, NULL, 10)) : NULL;
    g_autofree char *pattern = g_strdup_printf("/usr/{lib/postgresql/,pgsql-}%s/bin/postgres",
                                               major_version ? major_version : "[1-9][0-9]");
    if (glob(pattern, GLOB_BRACE, NULL, &found) == 0)
        newest = g_strdup(found.gl_pathv[found.gl_pathc - 1]);
    globfree(&found);

    g_autofree char *server = newest ? newest : g_find_program_in_path("postgres");
    g_autofree char *bin_directory = server ? g_path_get_dirname(server) : NULL;
    return bin_directory ? g_build_filename(bin_directory, name, NULL) : NULL;
}

static void set_up_child(void *context)
{
    const PostgresChildSetup *setup = context;

    if (geteuid() == 0 && (setgroups(0, NULL) != 0 || setgid(setup->owner.st_gid) != 0 ||
                           setuid(setup->owner.st_uid) != 0))
        _exit(126);
    signal(SIGPIPE, SIG_DFL);
    if (setup->is_detached) {
        const int log = openat(setup->directory_fd, SERVER_LOG,
                               O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);

        if (log < 0)
            _exit(126);
        setsid();
        dup2(log, STDOUT_FILENO);
        dup2(log, STDERR_FILENO);
    }
    dup2(setup->directory_fd, SERVER_DESCRIPTOR);
    fcntl(SERVER_DESCRIPTOR, F_SETFD, 0);
}

bool server_process_run(const char *directory, const char *const *argv, GPid *pid, GError **error)
{
    char *environment[] = { (char *)"PATH=/usr/bin:/bin", (char *)"LC_ALL=C",
                            (char *)"GLIBC_TUNABLES=" MALLOC_TUNABLES, NULL };
    g_autofree char *executable = find_executable(directory, argv[0]);
    g_autofree const char **command =
        g_memdup2(argv, (g_strv_length((char **)argv) + 1) * sizeof *argv);
    PostgresChildSetup setup = { .is_detached = pid != NULL };

    if (!(command[0] = executable))
        return fail(error,
                    "PostgreSQL's server is not installed, or not in the version that created "
                    "%s; install the postgresql package, or pass --db",
                    directory);
    setup.directory_fd = open(directory, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (setup.directory_fd < 0 || fstat(setup.directory_fd, &setup.owner) != 0)
        return fail(error, "cannot open %s: %s", directory, g_strerror(errno));

    const SubprocessOptions options = {
        .environment = environment,
        .working_directory = "/",
        .discards_stdout = true,
        .captures_stderr = !pid,
        .set_up_child = set_up_child,
        .context = &setup,
    };
    Subprocess process;
    const bool is_started = subprocess_start(&process, command, &options, error);

    close(setup.directory_fd);
    if (!is_started)
        return false;
    if (pid) {
        *pid = process.pid;
    } else if (!subprocess_wait(&process, error)) {
        g_prefix_error(error, "%s failed: ", argv[0]);
        return false;
    }
    return true;
}

/* Only a process with the same user and group, or with CAP_SYS_PTRACE, may follow /proc/PID/cwd.
 * Root lacks that capability in a container, but can assume the IDs. Returns 0 or an errno. */
static int stat_working_directory(const char *process_directory, struct stat *result)
{
    g_autofree char *link = g_build_filename(process_directory, "cwd", NULL);
    struct stat process;

    if (stat(link, result) == 0)
        return 0;
    if (errno != EACCES || stat(process_directory, &process) != 0)
        return errno;

    const int own_gid = setfsgid(process.st_gid), own_uid = setfsuid(process.st_uid);
    const int error_number = stat(link, result) == 0 ? 0 : errno;
    setfsuid((uid_t)own_uid);
    setfsgid((gid_t)own_gid);
    return error_number;
}

/* A postmaster changes into its data directory before it writes a lock file. */
static ProcessIdentity identify_process(pid_t pid, const char *data_directory)
{
    g_autofree char *process_directory = g_strdup_printf("/proc/%d", pid);
    g_autofree char *status_path = g_build_filename(process_directory, "stat", NULL);
    g_autofree char *status = NULL;
    struct stat expected, actual;

    /* On EPERM the process belongs to another user, so it is not the caller's server. */
    if (pid <= 0 || (kill(pid, 0) != 0 && (errno == ESRCH || geteuid() != 0)))
        return PROCESS_UNRELATED;
    if (!g_file_get_contents(status_path, &status, NULL, NULL))
        return PROCESS_UNIDENTIFIED;
    if (!g_regex_match_simple("^\\d+ \\((postgres|postmaster)\\) [^ZX]", status, G_REGEX_RAW, 0))
        return PROCESS_UNRELATED;
    if (stat(data_directory, &expected) != 0 ||
        stat_working_directory(process_directory, &actual) != 0)
        return PROCESS_UNIDENTIFIED;
    return actual.st_dev == expected.st_dev && actual.st_ino == expected.st_ino ? PROCESS_SERVER
                                                                                : PROCESS_UNRELATED;
}

/* Sets `listener` to the credentials of the process that listens in `socket_directory`, or returns
 * false if none does. The PID is 0 for a process in another PID namespace. */
static bool find_listener(const char *socket_directory, struct ucred *listener)
{
    const int client = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    struct sockaddr_un address = { .sun_family = AF_UNIX };
    socklen_t length = sizeof *listener;

    if (client < 0)
        return false;
    g_snprintf(address.sun_path, sizeof address.sun_path, "%s/" POSTMASTER_SOCKET,
               socket_directory);

    const bool is_found = connect(client, (struct sockaddr *)&address, sizeof address) == 0 &&
                          getsockopt(client, SOL_SOCKET, SO_PEERCRED, listener, &length) == 0;
    close(client);
    return is_found;
}

/* Reads the file into `contents`, and returns the PID on its first line, or 0. A server in
 * single-user mode writes its PID negated. */
static pid_t read_lock_file(int descriptor, char contents[static MAX_LOCK_FILE_BYTES])
{
    const ssize_t length = pread(descriptor, contents, MAX_LOCK_FILE_BYTES - 1, 0);

    contents[MAX(length, 0)] = '\0';

    const long pid = strtol(contents + (*contents == '-'), NULL, 10);
    return pid > 0 && pid <= INT_MAX ? (pid_t)pid : 0;
}

static int open_lock_file(const char *data_directory, const char *name, int access_mode)
{
    g_autofree char *path = g_build_filename(data_directory, name, NULL);

    return open(path, access_mode | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
}

/* Sets `pid` to 0 if no postmaster is running. */
static bool find_postmaster(const char *data_directory, const char *socket_directory, pid_t *pid,
                            GError **error)
{
    struct ucred listener;
    struct stat directory;

    if (find_listener(socket_directory, &listener)) {
        const ProcessIdentity identity = identify_process(*pid = listener.pid, data_directory);

        return identity == PROCESS_SERVER ||
               (identity == PROCESS_UNIDENTIFIED && stat(data_directory, &directory) == 0 &&
                directory.st_uid == listener.uid) ||
               fail(error,
                    "the PostgreSQL in %s runs in another PID namespace or as another user; "
                    "no signal was sent",
                    data_directory);
    }

    /* Fall back to postmaster.pid: a starting server has no socket in `socket_directory` yet. */
    const int descriptor = open_lock_file(data_directory, "postmaster.pid", O_RDONLY);
    char contents[MAX_LOCK_FILE_BYTES];

    *pid = 0;
    if (descriptor < 0)
        return errno == ENOENT ||
               fail(error, "cannot read %s/postmaster.pid: %s", data_directory, g_strerror(errno));

    const pid_t recorded_pid = read_lock_file(descriptor, contents);
    const ProcessIdentity identity = identify_process(recorded_pid, data_directory);
    close(descriptor);
    if (identity == PROCESS_SERVER)
        *pid = recorded_pid;
    return identity != PROCESS_UNIDENTIFIED ||
           fail(error,
                "/proc does not show whether PID %d in %s/postmaster.pid is that directory's "
                "server; no signal was sent",
                recorded_pid, data_directory);
}

bool server_process_stop(const char *data_directory, const char *socket_directory,
                         bool *was_running, GError **error)
{
    const int64_t deadline = g_get_monotonic_time() + (int64_t)STOP_TIMEOUT_S * G_USEC_PER_SEC;
    pid_t pid;

    if (!find_postmaster(data_directory, socket_directory, &pid, error))
        return false;
    if (!(*was_running = pid != 0))
        return true;
    /* PostgreSQL's fast shutdown. */
    if (kill(pid, SIGINT) != 0 && errno != ESRCH)
        return fail(error, "cannot signal the PostgreSQL in %s, PID %d: %s", data_directory, pid,
                    g_strerror(errno));
    for (; identify_process(pid, data_directory) != PROCESS_UNRELATED; g_usleep(STOP_POLL_US))
        if (g_get_monotonic_time() > deadline)
            return fail_with(error, ERROR_UNAVAILABLE,
                             "the PostgreSQL in %s, PID %d, has not exited after %d s",
                             data_directory, pid, STOP_TIMEOUT_S);
    return true;
}

/* Replaces a stale PID with UNUSED_PID, in place to keep the file's owner. The other lines stay:
 * PostgreSQL uses their shared memory key to detect orphaned backends. */
static bool invalidate_stale_lock(int descriptor, const char *data_directory)
{
    char contents[MAX_LOCK_FILE_BYTES];

    if (identify_process(read_lock_file(descriptor, contents), data_directory) != PROCESS_UNRELATED)
        return true;

    g_autofree char *replacement = g_strconcat(UNUSED_PID, strchrnul(contents, '\n'), NULL);
    const ssize_t length = (ssize_t)strlen(replacement);
    return pwrite(descriptor, replacement, (size_t)length, 0) == length &&
           ftruncate(descriptor, length) == 0;
}

bool server_process_invalidate_stale_locks(const char *data_directory, const char *socket_directory,
                                           const char *const *lock_files, GError **error)
{
    struct ucred listener;

    if (find_listener(socket_directory, &listener))
        return true;
    for (const char *const *name = lock_files; *name; name++) {
        const int descriptor = open_lock_file(data_directory, *name, O_RDWR);

        /* Skip a missing or inaccessible file; PostgreSQL logs the reason if it cannot open one. */
        if (descriptor < 0)
            continue;

        const int error_number = invalidate_stale_lock(descriptor, data_directory) ? 0 : errno;
        close(descriptor);
        if (error_number)
            return fail(error, "cannot write the stale lock file %s/%s: %s", data_directory, *name,
                        g_strerror(error_number));
    }
    return true;
}
