/* The harness of the end-to-end tests.
 *
 * Each test runs in its own directory, where `cases`, `faults` and `capture` link to the inputs in
 * tests/. It starts with an empty warehouse on a shared PostgreSQL server, and with TZ=UTC. Every
 * returned value is freed at the test's teardown, and every error fails the test. */
#pragma once

#include <criterion/criterion.h>
#include <glib.h>
#include <json-c/json.h>
#include <libpq-fe.h>
#include <math.h>
#include <string.h>

/* fixture.c */

#define SCRATCH_VARIABLE "SREPORT_EFF_TEST_SCRATCH"
#define SHARED_DATA_DIR "shared"
#define SUITE(name) TestSuite(name, .init = set_up_test, .fini = tear_down_test)
/* For tests in which the program creates the warehouse. */
#define SUITE_WITHOUT_WAREHOUSE(name)                                                              \
    TestSuite(name, .init = set_up_test_without_warehouse, .fini = tear_down_test)

void set_up_test(void);
void set_up_test_without_warehouse(void);
void tear_down_test(void);
void *free_at_teardown(void *memory, GDestroyNotify free_function);
const char *format_string(const char *format, ...) G_GNUC_PRINTF(1, 2);
char **split_string(const char *string, char separator);
char **split_lines(const char *string);
/* Returns `string` with each match of the regex `pattern` replaced by the literal `replacement`. */
const char *replace_regex(const char *string, const char *pattern, const char *replacement);
const char *read_file(const char *path);
void write_file(const char *path, const char *contents);
/* Returns a pseudorandom number below `count`. SREPORT_EFF_TEST_SEED sets the seed (default 1). */
unsigned pick_index(size_t count);
#define PICK_ELEMENT(array) ((array)[pick_index(G_N_ELEMENTS(array))])
GPtrArray *pointer_array_new(void);
void shuffle_array(GPtrArray *items);
/* Deletes `directory` and its contents, without following symbolic links. Returns success. */
bool remove_directory_tree(const char *directory);
void set_modification_time(const char *path, time_t time);
[[noreturn]] void skip_test(const char *reason);

/* process.c */

enum {
    STATUS_SUCCESS,
    STATUS_FAILED,
    STATUS_USAGE,
    STATUS_ROWS_REJECTED,
    STATUS_PROBLEMS_FOUND,
    STATUS_SANITIZER_REPORT = 99,
    STATUS_KILLED = 128 + 9
};

typedef struct {
    const char *command;
    pid_t pid;
    int input; /* a pipe to its standard input */
    int status;
    const char *out, *err; /* its stdout and stderr; set after it has exited */
    const char *out_path, *err_path;
} TestProcess;

/* Both split their argument into words like a shell, without expansion. `command` starts with an
 * executable. `arguments` go to sreport-eff, followed by the option for the test's warehouse. */
TestProcess *start_command(const char *command);
TestProcess *start_program(const char *arguments);
void write_stdin(const TestProcess *process, const char *input);
bool has_exited(const TestProcess *process);
/* Closes the stdin of `process` and waits for it to exit. A crash or a sanitizer report fails the
 * test, and in wait_for_status() so does an exit status other than `status`. */
TestProcess *wait_for_exit(TestProcess *process);
TestProcess *wait_for_status(TestProcess *process, int status);

/* Return the sreport-eff command line for `arguments`: the first with the option for the test's
 * warehouse, the second without it. */
const char *build_command(const char *arguments);
const char *build_bare_command(const char *arguments);

/* Each runs a printf-formatted command, and fails the test on an unexpected exit status. */
#define run_with_status(status, ...)                                                               \
    wait_for_status(start_program(format_string(__VA_ARGS__)), status)
#define run_program(...) run_with_status(STATUS_SUCCESS, __VA_ARGS__)
#define run_command(status, ...) wait_for_status(start_command(format_string(__VA_ARGS__)), status)
/* Runs sreport-eff with `arguments` on a pseudoterminal, and returns its output. */
const char *run_on_terminal(const char *arguments);

/* database.c */

/* Tunes the shared server in `scratch_directory`, and creates the warehouse that
 * use_new_warehouse() copies, which is faster than the migrations. */
[[nodiscard]] bool prepare_shared_server(const char *scratch_directory);
/* Replace the test's warehouse with an empty one, with a database that has none, or with the
 * private server in `directory`. If TZ is not UTC, the first load creates the empty warehouse too.
 */
void use_new_warehouse(void);
void use_new_database(void);
void use_data_dir(const char *directory);
void release_database(void);
const char *get_warehouse_option(void);
const char *get_conninfo(void);
PGconn *connect_to_warehouse(void);
/* Return the first column of the result of `query`, one line per row. */
const char *run_sql_on(PGconn *conn, const char *query);
const char *run_sql(const char *query);
double query_number(const char *query);
/* Polls until `query` returns a row, and returns its value. Fails if `process` exits first. */
const char *wait_for_row(const TestProcess *process, const char *query);
/* SQL for row `r` as text, without job_key, which depends on the load order. */
#define WITHOUT_JOB_KEY "regexp_replace(row_to_json(r)::text, ',.job_key.:[0-9]+', '')"
/* Returns all rows of the job, step, finding and usage views, and of some rollups, as sorted text.
 */
const char *snapshot_views(void);
pid_t read_server_pid(const char *directory);

/* checks.c */

typedef json_object JsonRows, JsonRow;

JsonRows *parse_rows(const char *json);
/* Run sreport-eff with printf-formatted arguments and --json, and return all rows or the only row.
 */
#define query_rows(...) parse_rows(run_program("%s --json", format_string(__VA_ARGS__))->out)
#define query_row(...) query_single_row(format_string(__VA_ARGS__))
/* Returns the result of `query` as JSON without job_key, which only the views have. */
const char *fetch_without_job_key(const char *query);
JsonRow *query_single_row(const char *arguments);
size_t count_rows(JsonRows *rows);
JsonRow *rows_get_row(JsonRows *rows, size_t index);
/* Returns the row whose `column` is `value`. Fails unless there is exactly one. */
JsonRow *find_row(JsonRows *rows, const char *column, const char *value);
/* Both fail if `column` is missing. A null is returned as "null" or NAN. */
const char *get_cell(JsonRow *row, const char *column);
double get_number(JsonRow *row, const char *column);
double sum_column(JsonRows *rows, const char *column);
/* Returns the values of `column`, separated by spaces. */
const char *join_column(JsonRows *rows, const char *column);
size_t count_occurrences(const char *string, const char *substring);
/* `tolerance` is relative to `expected`. */
bool is_near(double actual, double expected, double tolerance);

/* `expected` has the form "cpus=4 arch=rome mem_eff=null". Fractions have a tolerance of 0.1%. */
void expect_cells(JsonRow *row, const char *expected);
void expect_text(const char *actual, const char *expected);
/* Aborts the test if the strings differ, and prints `label` and the first differing line. */
void assert_same_text(const char *actual, const char *expected, const char *label);
void expect_contains(const char *string, const char *substring);
void expect_not_contains(const char *string, const char *substring);
void expect_match(const char *string, const char *pattern);
