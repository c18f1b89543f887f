#include "tests/e2e/harness/harness.h"

#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>
#include <utime.h>

static constexpr int TEST_TIMEOUT_S = 300;

typedef struct {
    void *memory;
    GDestroyNotify free_function;
} TeardownEntry;

static GArray *teardown_entries;
static GRand *random_generator;
static const char *test_directory;

void *free_at_teardown(void *memory, GDestroyNotify free_function)
{
    g_array_append_vals(teardown_entries, &(TeardownEntry){ memory, free_function }, 1);
    return memory;
}

void set_up_test(void)
{
    const char *seed = g_getenv("SREPORT_EFF_TEST_SEED");

    alarm(TEST_TIMEOUT_S);
    signal(SIGPIPE, SIG_IGN);
    teardown_entries = g_array_new(false, false, sizeof(TeardownEntry));
    random_generator =
        free_at_teardown(g_rand_new_with_seed(seed ? (guint32)strtoul(seed, NULL, 10) : 1),
                         (GDestroyNotify)g_rand_free);

    char *directory =
        free_at_teardown(g_build_filename(g_getenv(SCRATCH_VARIABLE), "XXXXXX", NULL), g_free);
    test_directory = g_mkdtemp(directory);
    cr_assert(test_directory && chdir(test_directory) == 0);
    cr_assert(symlink(SOURCE_ROOT "/tests/cases", "cases") == 0);
    cr_assert(symlink(SOURCE_ROOT "/tests/faults", "faults") == 0);
    cr_assert(symlink(SOURCE_ROOT "/tests/lab/capture", "capture") == 0);
    use_new_warehouse();
}

void set_up_test_without_warehouse(void)
{
    set_up_test();
    use_new_database();
}

static int remove_entry(const char *path, const struct stat *, int, struct FTW *)
{
    return remove(path);
}

bool remove_directory_tree(const char *directory)
{
    return nftw(directory, remove_entry, 16, FTW_DEPTH | FTW_PHYS) == 0;
}

void tear_down_test(void)
{
    release_database();
    /* Frees the memory of the tmpfs. If a server still writes there, main() removes the rest. */
    remove_directory_tree(test_directory);
    for (unsigned i = teardown_entries->len; i-- > 0;)
        g_array_index(teardown_entries, TeardownEntry, i)
            .free_function(g_array_index(teardown_entries, TeardownEntry, i).memory);
    g_array_unref(teardown_entries);
}

const char *format_string(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    char *result = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return free_at_teardown(result, g_free);
}

/* Avoids g_strsplit(), which takes quadratic time under AddressSanitizer. */
char **split_string(const char *string, char separator)
{
    GPtrArray *parts = pointer_array_new();
    char *copy = free_at_teardown(g_strdup(string), g_free);

    g_ptr_array_add(parts, *copy ? copy : NULL);
    for (char *cursor = copy; *cursor; cursor++) {
        if (*cursor == separator) {
            *cursor = '\0';
            g_ptr_array_add(parts, cursor + 1);
        }
    }
    g_ptr_array_add(parts, NULL);
    return (char **)parts->pdata;
}

char **split_lines(const char *string)
{
    char **lines = split_string(string, '\n');
    const unsigned count = g_strv_length(lines);

    if (count && !*lines[count - 1])
        lines[count - 1] = NULL;
    return lines;
}

const char *replace_regex(const char *string, const char *pattern, const char *replacement)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, 0, 0, NULL);

    return free_at_teardown(g_regex_replace_literal(regex, string, -1, 0, replacement, 0, NULL),
                            g_free);
}

const char *read_file(const char *path)
{
    char *contents = NULL;

    cr_assert(g_file_get_contents(path, &contents, NULL, NULL), "cannot read %s", path);
    return free_at_teardown(contents, g_free);
}

void write_file(const char *path, const char *contents)
{
    cr_assert(g_file_set_contents(path, contents, -1, NULL), "cannot write %s", path);
}

unsigned pick_index(size_t count)
{
    return (unsigned)g_rand_int_range(random_generator, 0, (gint32)count);
}

void skip_test(const char *reason)
{
    /* Criterion prints nothing for a skipped test, and its warnings fail the run. */
    fprintf(stderr, "Skipping %s: %s\n", criterion_current_test->name, reason);
    criterion_skip_test("%s", reason);
}

GPtrArray *pointer_array_new(void)
{
    return free_at_teardown(g_ptr_array_new(), (GDestroyNotify)g_ptr_array_unref);
}

void shuffle_array(GPtrArray *items)
{
    for (unsigned i = items->len; i > 1; i--) {
        const unsigned other_index = pick_index(i);
        void *item = items->pdata[other_index];

        items->pdata[other_index] = items->pdata[i - 1];
        items->pdata[i - 1] = item;
    }
}

void set_modification_time(const char *path, time_t time)
{
    cr_assert_eq(utime(path, &(struct utimbuf){ time, time }), 0);
}
