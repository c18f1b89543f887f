#include "tests/e2e/harness/dump.h"

#include <inttypes.h>
#include <unistd.h>

void simulate_cluster(int job_count, int day_count, const char *until)
{
    unlink("slurm.conf");
    unlink("sacct.psv");
    unlink("associations.psv");
    run_command(STATUS_SUCCESS, "%s --jobs %d --days %d --until %s --seed %u",
                build_bare_command("demo --write ."), job_count, day_count, until,
                1 + pick_index(1000));
}

static unsigned find_column_index(const SacctDump *dump, const char *column)
{
    unsigned index = 0;

    for (; g_strcmp0(dump->columns[index], column) != 0; index++)
        if (!dump->columns[index])
            cr_assert_fail("the dump has no column %s", column);
    return index;
}

char **dump_get_cell(const SacctDump *dump, char **row, const char *column)
{
    return &row[find_column_index(dump, column)];
}

bool dump_is_step(const SacctDump *dump, char **row)
{
    return strchr(*dump_get_cell(dump, row, "JobID"), '.') != NULL;
}

SacctDump *dump_new_empty(const SacctDump *dump)
{
    SacctDump *empty = free_at_teardown(g_new(SacctDump, 1), g_free);

    *empty = (SacctDump){ dump->columns,
                          free_at_teardown(g_ptr_array_new(), (GDestroyNotify)g_ptr_array_unref) };
    return empty;
}

/* sacct escapes nothing: free text may contain a newline, and Constraints the delimiter. */
SacctDump *dump_read(const char *path, char delimiter)
{
    char **lines = split_lines(read_file(path));
    SacctDump *dump = dump_new_empty(&(SacctDump){ .columns = split_string(*lines++, delimiter) });
    const unsigned column_count = g_strv_length(dump->columns);

    for (; *lines; lines++) {
        const char *line = *lines;
        char **row = split_string(line, delimiter);

        while (g_strv_length(row) < column_count && lines[1]) {
            line = format_string("%s\n%s", line, *++lines);
            row = split_string(line, delimiter);
        }
        while (g_strv_length(row) > column_count) {
            char **constraints = dump_get_cell(dump, row, "Constraints");

            constraints[1][-1] = delimiter;
            memmove(constraints + 1, constraints + 2, g_strv_length(constraints + 1) * sizeof *row);
        }
        g_ptr_array_add(dump->rows, row);
    }
    return dump;
}

SacctDump *dump_slice(const SacctDump *dump, double from, double until)
{
    SacctDump *slice = dump_new_empty(dump);
    bool is_in_range = false;

    for (unsigned i = 0; i < dump->rows->len; i++) {
        const double position = (double)i / dump->rows->len;

        if (!dump_is_step(dump, dump->rows->pdata[i]))
            is_in_range = position >= from && position < until;
        if (is_in_range)
            g_ptr_array_add(slice->rows, dump->rows->pdata[i]);
    }
    return slice;
}

/* Returns `time` as Unix time, or INT64_MAX for "Unknown" and "None". */
static int64_t parse_local_time(const char *time)
{
    g_autoptr(GTimeZone) zone = g_time_zone_new_local();
    g_autoptr(GDateTime) date_time = g_date_time_new_from_iso8601(time, zone);

    return date_time ? g_date_time_to_unix(date_time) : INT64_MAX;
}

static void set_cells(const SacctDump *dump, char **row, const char *columns, const char *value)
{
    for (char **column = split_string(columns, ','); *column; column++)
        *dump_get_cell(dump, row, *column) = (char *)value;
}

static const char *format_elapsed(int64_t seconds)
{
    return format_string("%" PRId64 "-%02" PRId64 ":%02" PRId64 ":%02" PRId64, seconds / 86400,
                         seconds / 3600 % 24, seconds / 60 % 60, seconds % 60);
}

static char **copy_row(char **row)
{
    return free_at_teardown(g_memdup2((void *)row, (g_strv_length(row) + 1) * sizeof *row), g_free);
}

/* Returns a copy of `finished_row` that is running, or pending if `elapsed_s` is negative. */
static char **copy_as_unfinished(const SacctDump *dump, char **finished_row, int64_t elapsed_s)
{
    char **row = copy_row(finished_row);

    set_cells(dump, row, "End", "Unknown");
    set_cells(dump, row, "ExitCode", "0:0");
    set_cells(dump, row, "TotalCPU,Elapsed", "00:00:00");
    set_cells(dump, row, "MaxRSS,TRESUsageInTot,ConsumedEnergyRaw", "");
    set_cells(dump, row, "State", elapsed_s < 0 ? "PENDING" : "RUNNING");
    if (elapsed_s < 0) {
        set_cells(dump, row, "Start", "Unknown");
        set_cells(dump, row, "AllocTRES", "");
        set_cells(dump, row, "NodeList", "None assigned");
    } else {
        set_cells(dump, row, "Elapsed", format_elapsed(elapsed_s));
    }
    return row;
}

SacctDump *dump_rewind_to(const SacctDump *dump, const char *time)
{
    const int64_t now = parse_local_time(time);
    SacctDump *earlier = dump_new_empty(dump);

    for (unsigned i = 0; i < dump->rows->len; i++) {
        char **row = dump->rows->pdata[i];
        const int64_t start = parse_local_time(*dump_get_cell(dump, row, "Start"));
        /* Steps and array tasks have no row before they start. */
        const bool is_listed_while_pending = !strpbrk(*dump_get_cell(dump, row, "JobID"), "._");

        if (parse_local_time(*dump_get_cell(dump, row, "End")) <= now)
            g_ptr_array_add(earlier->rows, row);
        else if (start <= now)
            g_ptr_array_add(earlier->rows, copy_as_unfinished(dump, row, now - start));
        else if (is_listed_while_pending &&
                 parse_local_time(*dump_get_cell(dump, row, "Submit")) <= now)
            g_ptr_array_add(earlier->rows, copy_as_unfinished(dump, row, -1));
    }
    return earlier;
}

/* If `row` has started and ended, delays its End at random and updates its Elapsed. */
static void extend_run(const SacctDump *dump, char **row)
{
    const int64_t start = parse_local_time(*dump_get_cell(dump, row, "Start"));
    const int64_t end = parse_local_time(*dump_get_cell(dump, row, "End"));

    if (start == INT64_MAX || end == INT64_MAX)
        return;

    const int64_t new_end = end + 1 + pick_index(100000), elapsed_s = new_end - start;
    g_autoptr(GDateTime) date_time = g_date_time_new_from_unix_local(new_end);
    set_cells(dump, row, "End", free_at_teardown(g_date_time_format(date_time, "%FT%T"), g_free));
    set_cells(dump, row, "Elapsed", format_elapsed(elapsed_s));
}

SacctDump *dump_copy_with_conflicts(const SacctDump *dump)
{
    static const char *const users[] = { "amy", "user001", "zoe" };
    static const char *const states[] = { "COMPLETED", "FAILED", "TIMEOUT" };
    SacctDump *changed = dump_new_empty(dump);

    for (unsigned i = 0; i < dump->rows->len; i++) {
        char **row = copy_row(dump->rows->pdata[i]);
        const bool is_step = dump_is_step(dump, row);

        if (!is_step && pick_index(4) == 0)
            set_cells(dump, row, "User,Account", PICK_ELEMENT(users));
        if (!is_step && pick_index(4) == 0 &&
            g_str_equal(*dump_get_cell(dump, row, "State"), "COMPLETED")) {
            set_cells(dump, row, "State", PICK_ELEMENT(states));
            extend_run(dump, row);
        }
        if (is_step && pick_index(4) == 0 && **dump_get_cell(dump, row, "MaxRSS")) {
            set_cells(dump, row, "MaxRSS", format_string("%uK", 1001 + 7919 * pick_index(100)));
            set_cells(dump, row, "TotalCPU", format_elapsed(60L * (1 + pick_index(1000))));
        }
        g_ptr_array_add(changed->rows, row);
    }
    return changed;
}

const char *dump_write(const SacctDump *dump, const char *columns, char delimiter)
{
    static int file_count;
    const char *path = format_string("dump-%d.psv", ++file_count);
    g_autoptr(GArray) indexes = g_array_new(false, false, sizeof(unsigned));
    g_autoptr(GString) out = g_string_new(NULL);

    for (char **name = columns ? split_string(columns, ',') : dump->columns; *name; name++)
        g_array_append_vals(indexes, &(unsigned){ find_column_index(dump, *name) }, 1);
    for (unsigned i = 0; i <= dump->rows->len; i++) {
        char **row = i ? dump->rows->pdata[i - 1] : dump->columns;

        for (unsigned k = 0; k < indexes->len; k++) {
            g_string_append(out, row[g_array_index(indexes, unsigned, k)]);
            g_string_append_c(out, k + 1 < indexes->len ? delimiter : (char)'\n');
        }
    }
    write_file(path, out->str);
    return path;
}
