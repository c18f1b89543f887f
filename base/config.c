#include "base/config.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

static constexpr size_t MAX_FILE_BYTES = (size_t)1 << 20;

const char *const config_keys[] = {
    "[warehouse] db",          "[warehouse] data-dir",
    "[slurm] source",          "[slurm] command",
    "[slurm] clusters",        "[slurm] interval",
    "[slurm] sstat-interval",  "[prometheus] url",
    "[prometheus] exporter",   "[prometheus] exporter-file",
    "[prometheus] token-file", "[prometheus] password-file",
    "[prometheus] ca-file",    "[prometheus] clusters",
    "[report] paper",          "[report] site-name",
    "[report] logo",           "[report] sections",
    "[report] anonymous",      "[portal] url",
    "[mail] sendmail",         "[mail] from",
    "[mail] domain",           "[mail] addresses",
    "[mail] template",         NULL,
};

static size_t compute_levenshtein_distance(const char *from, const char *to)
{
    const size_t length = strlen(to);
    g_autofree size_t *edits = g_new(size_t, length + 1);

    for (size_t i = 0; i <= length; i++)
        edits[i] = i;
    for (; *from; from++) {
        size_t diagonal = edits[0]++;

        for (size_t i = 1; i <= length; i++) {
            const size_t substitution_cost = diagonal + (*from != to[i - 1]);

            diagonal = edits[i];
            edits[i] = MIN(substitution_cost, MIN(edits[i], edits[i - 1]) + 1);
        }
    }
    return edits[length];
}

size_t compute_edit_distance(const char *input, const char *name)
{
    g_autofree char *lowercase_input = g_ascii_strdown(input, -1);
    const size_t distance = 2 * compute_levenshtein_distance(lowercase_input, name);

    return strstr(name, lowercase_input) || strstr(lowercase_input, name) ? MIN(distance, 3)
                                                                          : distance;
}

/* Ignores the [group], so that a key in the wrong group still matches a valid key. */
static const char *find_nearest_key(const char *key)
{
    const char *nearest = config_keys[0];

    for (const char *const *name = config_keys; *name; name++)
        if (compute_edit_distance(key, strchr(*name, ' ') + 1) <
            compute_edit_distance(key, strchr(nearest, ' ') + 1))
            nearest = *name;
    return nearest;
}

static bool check_keys(GKeyFile *file, const char *path, GError **error)
{
    g_auto(GStrv) groups = g_key_file_get_groups(file, NULL);

    for (char **group = groups; *group; group++) {
        g_auto(GStrv) keys = g_key_file_get_keys(file, *group, NULL, NULL);

        for (char **key = keys; *key; key++) {
            g_autofree char *name = g_strdup_printf("[%s] %s", *group, *key);

            if (!g_strv_contains(config_keys, name))
                return fail(error,
                            "%s: unknown setting %s; the nearest is %s\n"
                            "`man sreport-eff.conf` lists them. Settings that affect a metric are "
                            "changed with `sreport-eff db set`.",
                            path, name, find_nearest_key(*key));
        }
    }
    return true;
}

/* Sets `is_regular` to whether `path` can be read again. */
static GBytes *read_file(const char *path, bool *is_regular, GError **error)
{
    FILE *file = fopen(path, "re");
    g_autofree char *contents = g_malloc(MAX_FILE_BYTES + 1);
    const size_t length = file ? fread(contents, 1, MAX_FILE_BYTES + 1, file) : 0;
    struct stat status = {};
    const int error_number = !file || ferror(file) || fstat(fileno(file), &status) != 0 ? errno
                             : length > MAX_FILE_BYTES                                  ? EFBIG
                                                                                        : 0;

    if (file)
        fclose(file);
    *is_regular = S_ISREG(status.st_mode);
    if (!error_number)
        return g_bytes_new(contents, length);
    g_set_error_literal(error, G_FILE_ERROR, (int)g_file_error_from_errno(error_number),
                        g_strerror(error_number));
    return NULL;
}

bool config_load_key_file(GKeyFile *file, const char *path, GError **error)
{
    /* A pipe can be read only once, and a command reads its configuration in several places. */
    static GHashTable *contents_by_pipe;
    static GMutex mutex;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&mutex);

    contents_by_pipe = contents_by_pipe ?: g_hash_table_new(g_str_hash, g_str_equal);

    GBytes *cached = g_hash_table_lookup(contents_by_pipe, path);
    bool is_regular = false;
    g_autoptr(GBytes) contents = cached ? g_bytes_ref(cached) : read_file(path, &is_regular, error);
    if (contents && !cached && !is_regular)
        g_hash_table_insert(contents_by_pipe, g_strdup(path), g_bytes_ref(contents));
    return contents && (!g_bytes_get_size(contents) ||
                        g_key_file_load_from_bytes(file, contents, G_KEY_FILE_NONE, error));
}

GKeyFile *config_read(const char *path, GError **error)
{
    const char *name = path ? path : SYSTEM_CONFIG;
    g_autoptr(GKeyFile) file = g_key_file_new();
    g_autoptr(GError) cause = NULL;

    if (!config_load_key_file(file, name, &cause) &&
        (path || !g_error_matches(cause, G_FILE_ERROR, G_FILE_ERROR_NOENT)))
        /* GLib would quote the line, which may hold a password. */
        return fail_null(error, ERROR_FAILED, "%s: %s", name,
                         cause->domain == G_FILE_ERROR
                             ? cause->message
                             : "expected a [group], then key = value lines");
    return check_keys(file, name, error) ? g_steal_pointer(&file) : NULL;
}

void config_copy_if_unset(GKeyFile *config, const char *group, const char *key, char **value)
{
    if (!*value && (*value = g_key_file_get_value(config, group, key, NULL)))
        g_strchomp(*value);
}
