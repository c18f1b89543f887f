#include "tests/e2e/harness/manual.h"

#include <glob.h>

#define COMMAND_PATTERN "^ {4,}(?:\\$ |runuser -u \\S+ -- )?(sreport-eff(?: .*)?)$"
/* It runs until it is stopped, so tests/e2e/portal/ runs it. */
#define SERVER_PATTERN "^sreport-eff serve"
#define LAB_PATTERN                                                                                \
    "^sreport-eff (ingest$|daemon|now|verify|doctor|demo|budgets import --from-slurm|db grant|db revoke)"

char **list_documented_commands(bool for_lab)
{
    g_autoptr(GRegex) regex = g_regex_new(COMMAND_PATTERN, G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GStrvBuilder) commands = g_strv_builder_new();
    glob_t pages;

    cr_assert(glob(SOURCE_ROOT "/{README,docs/*}.md", GLOB_BRACE, NULL, &pages) == 0);
    for (char **page = pages.gl_pathv; *page; page++) {
        g_autoptr(GMatchInfo) match = NULL;

        for (g_regex_match(regex, read_file(*page), 0, &match); g_match_info_matches(match);
             g_match_info_next(match, NULL)) {
            g_autofree char *line = g_match_info_fetch(match, 1);
            const char *command = replace_regex(line, " +# .*", "");

            if (!g_regex_match_simple(SERVER_PATTERN, command, 0, 0) &&
                g_regex_match_simple(LAB_PATTERN, command, 0, 0) == for_lab)
                g_strv_builder_add(commands, command);
        }
    }
    globfree(&pages);
    return free_at_teardown(g_strv_builder_end(commands), (GDestroyNotify)g_strfreev);
}

TestProcess *start_documented_command(const char *command)
{
    g_autofree char *directory = g_path_get_dirname(PROGRAM);
    g_autofree char *quoted = g_shell_quote(command);

    return start_command(format_string("env 'PATH=%s:%s' bash -o pipefail -c %s", directory,
                                       g_getenv("PATH"), quoted));
}
