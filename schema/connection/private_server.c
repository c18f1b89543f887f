#include "schema/connection/private_server.h"

#include "base/log.h"
#include "schema/connection/server_process.h"

#include <errno.h>
#include <fcntl.h>
#include <pwd.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#define SERVER_SUBDIRECTORY "postgres"
#define TEMPORARY_SUBDIRECTORY "postgres.new"
#define SHARED_SOCKET_SUBDIRECTORY "socket"
/* These files are in SERVER_SUBDIRECTORY. The server is shared while SHARED_HBA exists. */
#define SHARED_HBA "shared_hba.conf"
#define SHARED_IDENT "shared_ident.conf"
#define ROLE "sreport_eff"
/* Crash recovery can take minutes. */
static constexpr int64_t START_TIMEOUT_US = INT64_C(600) * G_USEC_PER_SEC;
static constexpr int64_t RESTART_TIMEOUT_US = INT64_C(10) * G_USEC_PER_SEC;
static constexpr int POLL_INTERVAL_US = 5000;

static const char server_settings[] =
    "\n# From sreport-eff. Durability stays at PostgreSQL's defaults.\n"
    "cluster_name = 'sreport-eff'\n"
    "shared_buffers = 256MB\n"
    "work_mem = 32MB\n"
    "maintenance_work_mem = 256MB\n"
    "max_wal_size = 2GB\n"
    "wal_level = minimal\n"
    "max_wal_senders = 0\n"
    "random_page_cost = 1.5\n"
    "jit = off\n"
    "log_checkpoints = off\n"
    "log_parameter_max_length = 0\n";

typedef int FileDescriptor;
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(FileDescriptor, close, -1)

static bool fail_with_errno(GError **error, const char *action, const char *path)
{
    return fail_with(error,
                     errno == EACCES || errno == EPERM ? ERROR_PERMISSION_DENIED : ERROR_FAILED,
                     "cannot %s %s: %s", action, path, g_strerror(errno));
}

bool private_server_exists(const char *data_dir)
{
    g_autofree char *directory = g_build_filename(data_dir, SERVER_SUBDIRECTORY, NULL);

    return access(directory, F_OK) == 0 || errno == EACCES;
}

/* Opens `directory`, and returns a descriptor that stays open, for psql. Each call for the same
 * directory reuses the number, so a long-running process leaks none. */
static int open_persistent_descriptor(const char *directory)
{
    static GMutex mutex;
    static GHashTable *descriptors;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&mutex);
    const int descriptor = open(directory, O_PATH | O_DIRECTORY);
    void *previous;

    if (descriptor < 0)
        return -1;
    if (!descriptors)
        descriptors = g_hash_table_new(g_str_hash, g_str_equal);
    if (!g_hash_table_lookup_extended(descriptors, directory, NULL, &previous)) {
        g_hash_table_insert(descriptors, g_strdup(directory), GINT_TO_POINTER(descriptor));
        return descriptor;
    }

    const int reused = dup2(descriptor, GPOINTER_TO_INT(previous));
    close(descriptor);
    return reused;
}

/* Returns a path to `directory` that fits a socket address, which is limited to about 100 bytes. A
 * longer path is replaced by that of a descriptor. */
static char *get_socket_directory(const char *directory)
{
    char *absolute = realpath(directory, NULL);

    if (absolute && !strchr(absolute, ',') &&
        strlen(absolute) + sizeof "/" POSTMASTER_SOCKET < sizeof((struct sockaddr_un *)0)->sun_path)
        return absolute;
    free(absolute);
    return g_strdup_printf("/proc/self/fd/%d", open_persistent_descriptor(directory));
}

void private_server_clear_environment(void)
{
    g_auto(GStrv) variables = g_listenv();

    for (char **name = variables; *name; name++)
        if (g_str_has_prefix(*name, "PG"))
            g_unsetenv(*name);
}

/* A NULL `role` means the caller's login name. */
static PGconn *connect_as_role(const char *host, const char *role)
{
    static const char *const keys[] = {
        "host", "port", "user", "dbname", "client_encoding", "application_name", NULL
    };

    private_server_clear_environment();
    return PQconnectdbParams(
        keys, (const char *[]){ host, "5432", role, "postgres", "UTF8", "sreport-eff", NULL },
        false);
}

static PGconn *try_connect_as_owner(const char *host)
{
    PGconn *conn = connect_as_role(host, ROLE);

    if (PQstatus(conn) != CONNECTION_OK)
        g_clear_pointer(&conn, PQfinish);
    return conn;
}

static PGconn *connect_through_shared_socket(const char *data_dir, GError **error)
{
    g_autofree char *directory = g_build_filename(data_dir, SHARED_SOCKET_SUBDIRECTORY, NULL);

    if (access(directory, X_OK) != 0)
        return fail_null(error, ERROR_PERMISSION_DENIED,
                         "cannot use the warehouse in %s: Permission denied; "
                         "its owner can grant access with `sreport-eff db grant`",
                         data_dir);

    g_autofree char *host = get_socket_directory(directory);
    g_autoptr(PGconn) conn = connect_as_role(host, NULL);
    if (PQstatus(conn) == CONNECTION_OK)
        return g_steal_pointer(&conn);
    if (strstr(PQerrorMessage(conn), "does not exist"))
        return fail_null(error, ERROR_PERMISSION_DENIED,
                         "the warehouse in %1$s has no role %2$s; its owner can create it with "
                         "`sreport-eff db grant user %2$s`",
                         data_dir, PQuser(conn));
    return fail_null(
        error, ERROR_UNAVAILABLE,
        "cannot connect to the warehouse in %s, whose server only its owner can start: %s",
        data_dir, PQerrorMessage(conn));
}

static bool is_server_shared(const char *directory)
{
    g_autofree char *path = g_build_filename(directory, SHARED_HBA, NULL);

    return access(path, F_OK) == 0;
}

bool private_server_is_stopped(const char *data_dir)
{
    g_autofree char *directory = g_build_filename(data_dir, SERVER_SUBDIRECTORY, NULL);

    if (access(directory, X_OK) != 0)
        return false;

    g_autofree char *host = get_socket_directory(directory);
    g_autoptr(PGconn) conn = try_connect_as_owner(host);
    return !conn;
}

static bool fail_with_server_log(const char *directory, GError **error)
{
    g_autofree char *path = g_build_filename(directory, SERVER_LOG, NULL);
    g_auto(FileDescriptor) log = open(path, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    char tail[800] = "";

    if (log < 0)
        return fail_with(error, ERROR_UNAVAILABLE,
                         "cannot start PostgreSQL in %s, and cannot open its log: %s", directory,
                         g_strerror(errno));

    const off_t offset = lseek(log, 0, SEEK_END) - (off_t)sizeof tail + 1;
    const bool is_truncated = pread(log, tail, sizeof tail - 1, MAX(offset, 0)) > 0 && offset > 0;
    const char *line = is_truncated ? strchr(tail, '\n') : NULL;

    return fail_with(error, ERROR_UNAVAILABLE, "cannot start PostgreSQL in %s; its log ends:\n%s",
                     directory, line ? line + 1 : tail);
}

static bool append_server_settings(const char *directory, GError **error)
{
    g_autofree char *path = g_build_filename(directory, "postgresql.conf", NULL);
    g_auto(FileDescriptor) file = open(path, O_WRONLY | O_APPEND | O_NOFOLLOW | O_CLOEXEC);

    return (file >= 0 &&
            write(file, server_settings, strlen(server_settings)) ==
                (ssize_t)strlen(server_settings) &&
            fsync(file) == 0) ||
           fail_with_errno(error, "write", path);
}

/* Locks `data_dir` for creating, starting or stopping the server. Returns a descriptor, or -1. */
static FileDescriptor lock_data_directory(const char *data_dir, GError **error)
{
    const FileDescriptor lock = open(data_dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    if (lock >= 0 && flock(lock, LOCK_EX) == 0)
        return lock;
    fail_with_errno(error, "use the warehouse in", data_dir);
    if (lock >= 0)
        close(lock);
    return -1;
}

/* Runs initdb in a temporary directory and renames that, so a crash leaves no partial server. */
static bool create_server(const char *data_dir, const char *directory, GError **error)
{
    g_autofree char *temporary_path =
        g_build_filename(data_dir, TEMPORARY_SUBDIRECTORY ".XXXXXX", NULL);
    const char *const initdb[] = { "initdb",
                                   "--pgdata=" SERVER_DIRECTORY,
                                   "--username=" ROLE,
                                   "--auth-local=trust",
                                   "--auth-host=reject",
                                   "--encoding=UTF8",
                                   "--locale=C",
                                   NULL };
    g_autoptr(GError) cause = NULL;

    if (g_mkdir_with_parents(data_dir, 0700) != 0)
        return fail_with_errno(error, "create", data_dir);

    /* Another process may have created the server while this one waited. */
    g_auto(FileDescriptor) lock = lock_data_directory(data_dir, error);
    if (lock < 0 || private_server_exists(data_dir))
        return lock >= 0;
    if (!g_mkdtemp(temporary_path))
        return fail_with_errno(error, "write in", data_dir);
    if (!server_process_set_owner(temporary_path, &cause) ||
        !server_process_run(temporary_path, initdb, NULL, &cause) ||
        !append_server_settings(temporary_path, &cause)) {
        rmdir(temporary_path);
        return fail(error, "cannot create a PostgreSQL server in %s: %s", data_dir, cause->message);
    }
    return rename(temporary_path, directory) == 0 || fail_with_errno(error, "create", directory);
}

/* Writes the file `name` atomically. Mode 0644 lets the server's user read a file that root wrote;
 * no other user can enter `directory`. */
static bool write_server_file(const char *directory, const char *name, const char *text,
                              GError **error)
{
    g_autofree char *path = g_build_filename(directory, name, NULL);
    g_autofree char *temporary_path = g_strconcat(path, ".XXXXXX", NULL);
    g_auto(FileDescriptor) file = g_mkstemp(temporary_path);

    return (write(file, text, strlen(text)) == (ssize_t)strlen(text) && fchmod(file, 0644) == 0 &&
            fsync(file) == 0 && rename(temporary_path, path) == 0) ||
           fail_with_errno(error, "write", path);
}

/* Maps root and the owner of `directory` to the owner's role. It runs at each start, because a
 * service manager may have changed the directory's owner. */
static bool write_ident_file(const char *directory, GError **error)
{
    struct stat server;
    const struct passwd *owner = stat(directory, &server) == 0 ? getpwuid(server.st_uid) : NULL;

    if (!owner)
        return fail(error, "cannot share %s, whose owner has no login name", directory);

    g_autofree char *ident =
        g_strdup_printf("owner root " ROLE "\nowner \"%s\" " ROLE "\n", owner->pw_name);
    return write_server_file(directory, SHARED_IDENT, ident, error);
}

static PGconn *start_server(const char *directory, const char *host, GError **error)
{
    /* The default pg_hba.conf trusts everyone, so the second socket requires SHARED_HBA. */
    /* clang-format off */
    const char *const postgres[] = {
        "postgres", "-D", SERVER_DIRECTORY, "-p", "5432", "-h", "", "-k",
        is_server_shared(directory) ? SERVER_DIRECTORY ",../" SHARED_SOCKET_SUBDIRECTORY : SERVER_DIRECTORY,
        is_server_shared(directory) ? "--hba_file=" SERVER_DIRECTORY "/" SHARED_HBA : NULL,
        ("--ident_file=" SERVER_DIRECTORY "/" SHARED_IDENT), NULL,
    };
    /* clang-format on */
    static const char *const lock_files[] = { "postmaster.pid", POSTMASTER_SOCKET ".lock",
                                              "../" SHARED_SOCKET_SUBDIRECTORY "/" POSTMASTER_SOCKET
                                              ".lock",
                                              NULL };
    const int64_t start_us = g_get_monotonic_time();
    GPid pid = 0;

    if (is_server_shared(directory) && !write_ident_file(directory, error))
        return NULL;
    for (int64_t elapsed_us = 0; elapsed_us < START_TIMEOUT_US;
         elapsed_us = g_get_monotonic_time() - start_us) {
        PGconn *conn = try_connect_as_owner(host);

        if (conn)
            return conn;
        /* The new server exits immediately while a killed or stopping one still has processes. */
        if (pid && waitpid(pid, NULL, WNOHANG) == pid) {
            if (elapsed_us > RESTART_TIMEOUT_US)
                break;
            g_usleep(G_USEC_PER_SEC / 4);
            pid = 0;
        } else if (!pid &&
                   (!server_process_invalidate_stale_locks(directory, host, lock_files, error) ||
                    !server_process_run(directory, postgres, &pid, error))) {
            return NULL;
        }
        g_usleep(POLL_INTERVAL_US);
    }
    fail_with_server_log(directory, error);
    return NULL;
}

PGconn *private_server_connect(const char *data_dir, bool may_create, GError **error)
{
    g_autofree char *directory = g_build_filename(data_dir, SERVER_SUBDIRECTORY, NULL);

    if (may_create && !private_server_exists(data_dir) &&
        !create_server(data_dir, directory, error))
        return NULL;
    if (access(directory, X_OK) != 0)
        return connect_through_shared_socket(data_dir, error);

    g_autofree char *host = get_socket_directory(directory);
    PGconn *conn = try_connect_as_owner(host);
    if (conn)
        return conn;

    g_auto(FileDescriptor) lock = lock_data_directory(data_dir, error);
    return lock < 0 ? NULL : start_server(directory, host, error);
}

bool private_server_stop(const char *data_dir, bool *was_running, GError **error)
{
    g_autofree char *directory = g_build_filename(data_dir, SERVER_SUBDIRECTORY, NULL);
    g_auto(FileDescriptor) lock = lock_data_directory(data_dir, error);

    if (lock < 0)
        return false;
    if (access(directory, X_OK) != 0)
        return fail_with_errno(error, "use the warehouse in", data_dir);

    g_autofree char *host = get_socket_directory(directory);
    return server_process_stop(directory, host, was_running, error);
}

/* Other users may traverse `data_dir` and the socket directory, but list neither. */
static bool create_shared_socket_directory(const char *data_dir, const char *directory,
                                           GError **error)
{
    g_autofree char *path = g_build_filename(data_dir, SHARED_SOCKET_SUBDIRECTORY, NULL);
    struct stat server, parent;

    if (mkdir(path, 0700) != 0 && errno != EEXIST)
        return fail_with_errno(error, "create", path);

    g_auto(FileDescriptor) socket_directory =
        open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    return (socket_directory >= 0 && stat(directory, &server) == 0 &&
            fchown(socket_directory, server.st_uid, (gid_t)-1) == 0 &&
            fchmod(socket_directory, 0711) == 0 && stat(data_dir, &parent) == 0 &&
            ((parent.st_mode & 0011) == 0011 || chmod(data_dir, parent.st_mode | 0011) == 0)) ||
           fail_with_errno(error, "give other users access to", path);
}

static bool enable_sharing(const char *data_dir, const char *directory, GError **error)
{
    static const char hba[] = "local all " ROLE " peer map=owner\n"
                              "local postgres all peer\n";
    g_autofree char *host = get_socket_directory(directory);
    g_autoptr(PGconn) conn = connect_as_role(host, ROLE);

    /* Before PostgreSQL 15 any role could add functions to `public`, on the owner's search path. */
    return db_run_text(conn, error, "REVOKE CREATE ON SCHEMA public FROM PUBLIC", NULL) &&
           write_ident_file(directory, error) &&
           create_shared_socket_directory(data_dir, directory, error) &&
           write_server_file(directory, SHARED_HBA, hba, error);
}

static bool disable_sharing(const char *data_dir, const char *directory, GError **error)
{
    g_autofree char *hba = g_build_filename(directory, SHARED_HBA, NULL);
    g_autofree char *socket_directory =
        g_build_filename(data_dir, SHARED_SOCKET_SUBDIRECTORY, NULL);

    if (unlink(hba) != 0)
        return fail_with_errno(error, "remove", hba);
    return rmdir(socket_directory) == 0 || errno == ENOENT ||
           fail_with_errno(error, "remove", socket_directory);
}

bool private_server_share(const char *data_dir, bool shared, GError **error)
{
    g_autofree char *directory = g_build_filename(data_dir, SERVER_SUBDIRECTORY, NULL);
    g_autofree char *host = get_socket_directory(directory);
    g_auto(FileDescriptor) lock = lock_data_directory(data_dir, error);
    bool was_running;

    if (lock < 0 || is_server_shared(directory) == shared)
        return lock >= 0;
    if ((shared && !enable_sharing(data_dir, directory, error)) ||
        !server_process_stop(directory, host, &was_running, error) ||
        (!shared && !disable_sharing(data_dir, directory, error)))
        return false;

    g_autoptr(PGconn) conn = start_server(directory, host, error);
    if (conn)
        log_notice(shared ? "Restarted the PostgreSQL in %s, with a socket for this host's users."
                          : "Restarted the PostgreSQL in %s, for its owner only.",
                   data_dir);
    return conn != NULL;
}
