#include "base/subprocess.h"
#include "cli/command_table.h"
#include "cli/execute.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#define QUERY_ROW(name, ...) { #name, NULL },
#define INGEST_ROW(name, ...) { #name, "sreport-eff-ingest" },
#define REPORTS_ROW(name, ...) { #name, "sreport-eff-reports" },
#define SERVER_ROW(name, ...) { #name, "sreport-eff-server" },
static const struct {
    const char *name, *executable;
} commands[] = { COMMAND_TABLE(QUERY_ROW, INGEST_ROW, REPORTS_ROW, SERVER_ROW) };

/* Returns the index of `word` in `commands`, or -1. `word` may be NULL. */
static int find_command(const char *word)
{
    for (int i = 0; i < (int)G_N_ELEMENTS(commands); i++)
        if (g_strcmp0(word, commands[i].name) == 0)
            return i;
    return -1;
}

static bool is_command_name(const char *word)
{
    return find_command(word) >= 0;
}

/* Returns whether argv[1] is the value of the option argv[0]. An option that the default command
 * lacks is assumed to take a value, unless argv[1] is a subcommand name and argv[2] is not. */
static bool has_separate_value(char *const *argv)
{
    const char *option = argv[0];
    const bool is_long = option[1] == '-';

    if (!argv[1] || strchr(option, '=') || (!is_long && strlen(option) != 2))
        return false;

    const Parameter *parameter =
        parameters_find(summary_command.groups, is_long ? option + 2 : NULL, option[1]);
    return parameter ? parameter->type != PARAMETER_FLAG
                     : !is_command_name(argv[1]) || is_command_name(argv[2]);
}

/* Options may precede the subcommand, as in `sreport-eff --db x ingest`. */
static char **find_first_operand(char **argv)
{
    while (*argv && **argv == '-')
        argv += has_separate_value(argv) ? 2 : 1;
    return argv;
}

/* Replaces this process with `executable`. Returns only on failure. */
static int replace_process(const char *executable, char **argv)
{
    g_autofree char *path = subprocess_locate_executable(executable, LIBEXECDIR);
    g_autoptr(GError) error = NULL;

    argv[0] = path;
    execv(path, argv);
    error_set(&error, ERROR_FAILED, "cannot run %s: %s", path, g_strerror(errno));
    return (int)console_report_error(error);
}

int main(int argc, char **argv)
{
    if (argc == 2 && (g_str_equal(argv[1], "--version") || g_str_equal(argv[1], "-V")))
        return puts("sreport-eff " VERSION) < 0;

    char **operand = find_first_operand(argv + 1);
    char *name = *operand;
    if (!is_command_name(name))
        return command_execute(&summary_command, NULL, argv);
    memmove(argv + 2, argv + 1, (size_t)(operand - argv - 1) * sizeof *argv);
    argv[1] = name;
    COMMAND_TABLE(DISPATCH_COMMAND, SKIP_COMMAND, SKIP_COMMAND, SKIP_COMMAND)
    return replace_process(commands[find_command(name)].executable, argv);
}
