#include "query/job/output_files.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>

/* What %a expands to in a job that is not an array. */
static constexpr int64_t NO_TASK_INDEX = 4294967294;
/* In sample_7_123456.out, the first number is more likely a part of the job's name than an id. */
static constexpr int64_t MAX_NAME_NUMBER = 999;
static constexpr int64_t MIN_UNLIKELY_INDEX = 10'000;

#define NUMBERS_PATTERN "(\\d{1,10})(?:([-_.])(\\d{1,10}))?"

struct OutputFiles {
    GHashTable *paths; /* by job id */
};

/* Returns the id that the groups of NUMBERS_PATTERN in `match` stand for, or NULL. For example,
 * align-4567_8.err gives 4567_8, run-5-4567.out gives 4567, and sample_7_456789.out gives
 * 456789. */
static char *format_job_id(const GMatchInfo *match)
{
    g_auto(GStrv) groups = g_match_info_fetch_all(match);
    const bool is_pair = groups[2] && *groups[2];
    const int64_t first = g_ascii_strtoll(groups[1], NULL, 10);
    const int64_t second = is_pair ? g_ascii_strtoll(groups[3], NULL, 10) : NO_TASK_INDEX;
    const bool is_default_name = g_str_has_prefix(groups[0], "slurm-");
    const bool is_task =
        second != NO_TASK_INDEX && *groups[2] == '_' &&
        (is_default_name || first > MAX_NAME_NUMBER || second < MIN_UNLIKELY_INDEX);
    /* The lesser number of another pair is a step, an index or a part of the name. */
    const int64_t id = is_task || second == NO_TASK_INDEX ? first : MAX(first, second);
    g_autofree char *text = is_task ? g_strdup_printf("%" PRId64 "_%" PRId64, id, second)
                                    : g_strdup_printf("%" PRId64, id);
    int64_t unused;

    return id > 0 && filters_parse_job_id(text, &unused, &unused, &unused) ? g_steal_pointer(&text)
                                                                           : NULL;
}

/* File names need not be UTF-8. */
static GRegex *compile_pattern(const char *pattern)
{
    return g_regex_new(pattern, G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0, NULL);
}

/* Returns `name` without its ISO dates and their times, whose numbers are not job ids. */
static char *remove_dates(const char *name)
{
    static GRegex *date;

    if (g_once_init_enter(&date))
        g_once_init_leave(&date,
                          compile_pattern("(?<!\\d)20\\d\\d-[01]\\d-[0-3]\\d"
                                          "(?:[T_-]\\d\\d[-:]\\d\\d(?:[-:]\\d\\d)?)?(?!\\d)"));
    return g_regex_replace_literal(date, name, -1, 0, "date", 0, NULL);
}

char *output_file_parse_job_id(const char *name)
{
    /* In order of precedence: Slurm's default, the id last, and the id first. */
    static const char *const patterns[] = {
        "^slurm-" NUMBERS_PATTERN "(?=\\.|$)",
        "(?:^|[-_.]|\\.[oe])" NUMBERS_PATTERN "(?:\\.[A-Za-z]+)*$",
        "^(?:slurm[-_.])?" NUMBERS_PATTERN "[-_.]",
    };
    static GRegex *regexes[G_N_ELEMENTS(patterns)];
    g_autofree char *undated_name = remove_dates(name);

    for (size_t i = 0; i < G_N_ELEMENTS(patterns); i++) {
        g_autoptr(GMatchInfo) match = NULL;

        if (g_once_init_enter(&regexes[i]))
            g_once_init_leave(&regexes[i], compile_pattern(patterns[i]));
        if (g_regex_match(regexes[i], undated_name, 0, &match))
            return format_job_id(match);
    }
    return NULL;
}

OutputFiles *output_files_new(void)
{
    OutputFiles *files = g_new(OutputFiles, 1);

    files->paths = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    return files;
}

void output_files_free(OutputFiles *files)
{
    g_hash_table_unref(files->paths);
    g_free(files);
}

bool output_files_is_path(const char *operand)
{
    g_auto(GStrv) items = text_split_list(operand);
    bool is_id_list = *items != NULL;
    int64_t unused;

    for (char **item = items; *item; item++)
        is_id_list &= filters_parse_job_id(*item, &unused, &unused, &unused);
    return !is_id_list && (g_file_test(operand, G_FILE_TEST_EXISTS) || strchr(operand, '/') ||
                           g_str_has_suffix(operand, ".out") || g_str_has_suffix(operand, ".err"));
}

/* The order does not depend on that of a directory's entries. */
static bool is_preferred_path(const char *path, const char *other_path)
{
    const bool is_stdout = g_str_has_suffix(path, ".out");

    return is_stdout != g_str_has_suffix(other_path, ".out") ? is_stdout
                                                             : strcmp(path, other_path) < 0;
}

/* Returns false if the name of `path` has no job id. */
static bool add_file(OutputFiles *files, const char *path)
{
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *job_id = output_file_parse_job_id(name);

    if (!job_id)
        return false;

    const char *other_path = g_hash_table_lookup(files->paths, job_id);
    if (!other_path || is_preferred_path(path, other_path))
        g_hash_table_replace(files->paths, g_steal_pointer(&job_id), g_strdup(path));
    return true;
}

/* Excludes a directory's other numbered files, such as input_7.csv, libfoo.so.1 and core.4242. */
static bool add_directory(OutputFiles *files, const char *path, GError **error)
{
    g_autoptr(GRegex) output_name =
        compile_pattern("^[^.].*\\.(out|err|log|stdout|stderr|[oe]\\d*)$|^[^.]*[-_]\\d+$");
    g_autoptr(GDir) directory = g_dir_open(path, 0, error);
    bool has_job_id = false;

    if (!directory)
        return false;
    for (const char *name; (name = g_dir_read_name(directory));) {
        g_autofree char *file_path =
            g_str_equal(path, ".") ? g_strdup(name) : g_build_filename(path, name, NULL);

        if (g_regex_match(output_name, name, 0, NULL) &&
            !g_file_test(file_path, G_FILE_TEST_IS_DIR))
            has_job_id |= add_file(files, file_path);
    }
    return has_job_id ||
           fail_with(error, ERROR_NOT_FOUND,
                     "directory \"%s\" has no output file with a job id, such as slurm-123.out",
                     path);
}

bool output_files_add_path(OutputFiles *files, const char *path, GError **error)
{
    struct stat status;

    if (stat(path, &status) != 0)
        return fail_usage(error, "cannot read \"%s\": %s", path, g_strerror(errno));
    if (S_ISDIR(status.st_mode))
        return add_directory(files, path, error);
    return add_file(files, path) ||
           fail_usage(error, "the name of file \"%s\" has no job id, as slurm-123.out has", path);
}

char *output_files_join_job_ids(const OutputFiles *files)
{
    g_autofree char **job_ids = (char **)g_hash_table_get_keys_as_array(files->paths, NULL);

    return g_strjoinv(",", job_ids);
}

const OutputColumn output_file_column = { "file", "File", .unit = UNIT_TEXT };

bool output_files_prepare_query(const Query *query)
{
    const char *columns = query->spec->columns;

    return !query->summary && (!columns || *columns == '+') &&
           projection_require_column(query->projection, "job_id") >= 0 &&
           projection_require_column(query->projection, "job_id_raw") >= 0;
}

const char **output_files_extend_row(const OutputFiles *files, const ResultTable *table,
                                     const char *const *values)
{
    const size_t count = (size_t)table->visible_column_count;
    const char *job_id = values[result_table_find_column(table, "job_id")];
    g_autofree char *parent_id = job_id ? g_strndup(job_id, strcspn(job_id, "_+")) : NULL;
    /* For an array's task, %j is the raw id and %A the parent id. */
    const char *const ids[] = { job_id, values[result_table_find_column(table, "job_id_raw")],
                                parent_id };
    const char **row = g_new0(const char *, count + 1);

    memcpy(row, values, count * sizeof *row);
    for (size_t i = 0; i < G_N_ELEMENTS(ids) && !row[count]; i++)
        row[count] = ids[i] ? g_hash_table_lookup(files->paths, ids[i]) : NULL;
    return row;
}
