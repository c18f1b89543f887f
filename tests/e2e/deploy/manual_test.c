/* The generated man pages, Markdown reference and bash completion. */
#include "tests/e2e/deploy/deploy.h"

SUITE(manual);

static const char *get_help_text(const char *command)
{
    return run_command(STATUS_SUCCESS, "%s",
                       build_bare_command(format_string("%s --help", command)))
        ->out;
}

static const char *render_man_page(const char *page)
{
    const TestProcess *groff =
        run_command(STATUS_SUCCESS, "groff -man -ww -Tascii -P-cbou '%s/deploy/manual/%s'",
                    get_build_directory(), page);

    expect_text(groff->err, "");
    return groff->out;
}

static const char *remove_whitespace(const char *string)
{
    g_auto(GStrv) words = g_strsplit_set(string, " \n", -1);

    return free_at_teardown(g_strjoinv("", words), g_free);
}

static void expect_help_in_page(const char *help, const char *name)
{
    const char *page = remove_whitespace(render_man_page(format_string("man1/%s.1", name)));

    for (char **line = split_lines(help) + 2; *line; line++)
        cr_expect(strstr(page, remove_whitespace(*line)), "%s lacks: %s", name, *line);
}

Test(manual, every_command_has_a_page_with_all_of_its_help)
{
    const char *help = get_help_text("");
    char **commands =
        find_captures(read_file(SOURCE_ROOT "/cli/command_table.h"), "^ +[A-Z]+\\(([a-z]+), \"");

    cr_expect(g_strv_contains((const char *const *)commands, "metrics"));
    expect_help_in_page(help, "sreport-eff");
    for (char **command = commands; *command; command++)
        expect_help_in_page(get_help_text(*command), format_string("sreport-eff-%s", *command));
}

Test(manual, the_example_configuration_is_valid_and_has_a_page)
{
    const char *example = read_file(DEPLOY_SOURCES "/sreport-eff.conf");
    const char *page = render_man_page("sreport-eff.conf.5"), *all_keys = "";

    for (char **line = find_captures(example, "^#?(\\[.*|[a-z-]+ = .*)"); *line; line++) {
        expect_contains(page, *line);
        all_keys = format_string("%s%s\n", all_keys, *line);
    }
    write_file("every.conf", all_keys);
    /* This error comes after the keys are validated and before any connection is made. */
    expect_contains(run_command(STATUS_USAGE, "%s", build_bare_command("--config every.conf"))->err,
                    "both a database and a data directory");
}

Test(manual, the_reference_pages_are_up_to_date)
{
    static const char *const topics[] = { "commands", "columns", "findings", "settings" };

    for (size_t i = 0; i < G_N_ELEMENTS(topics); i++) {
        const char *name = format_string("reference-%s.md", topics[i]);
        const char *expected =
            read_file(format_string("%s/deploy/manual/reference/%s", get_build_directory(), name));

        assert_same_text(
            read_file(format_string(SOURCE_ROOT "/docs/%s", name)), expected,
            format_string("docs/%s (regenerate it with deploy/manual/write-reference)", name));
        /* list_documented_commands() would run an indented command as an example. */
        cr_expect(!strstr(expected, "\n "), "%s has an indented line", name);
    }
}

/* Returns the completions of the last word of `line`. `line` has a space wherever bash would split
 * it, such as around "=". */
static const char *get_completions(const char *line)
{
    write_file("try",
               format_string("source '%s/deploy/manual/sreport-eff'\nCOMP_WORDS=(sreport-eff %s)\n"
                             "COMP_CWORD=$((${#COMP_WORDS[@]} - 1))\n_sreport_eff\n"
                             "printf %%s \"${COMPREPLY[*]}\"",
                             get_build_directory(), line));
    return run_command(STATUS_SUCCESS, "bash try")->out;
}

Test(manual, bash_completes_commands_options_and_values)
{
    static const char *const cases[][2] = {
        { "met", "metrics" },
        { "--db jobs fi", "findings" },
        { "--vers", "--version" },
        { "report --ea", "--each" },
        { "metrics --ea", "" },
        { "db rev", "revoke" },
        { "db F", "" },
        { "jobs -A", "-A" },
        { "db rena", "rename-cluster" },
        { "db -M west set thr", "threads-per-core" },
        { "db set timezone ''", "" },
        { "--by user,part", "user,partition" },
        { "--by = acc", "account" },
        { "--by = user --js", "--json" },
        { "jobs --sort -wait", "-wait_s -wait_reason" },
        { "jobs -o +nodes_mi", "+nodes_min" },
        { "jobs --finding low-c", "low-cpu" },
        { "-u roo", "root" },
        /* If there is no completion, bash falls back to file names. */
        { "ingest --nodes ''", "" },
        { "check ''", "" },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        expect_text(get_completions(cases[i][0]), cases[i][1]);
}

Test(manual, every_package_has_the_programs_version)
{
    expect_text(run_command(STATUS_SUCCESS, "%s", build_bare_command("--version"))->out,
                "sreport-eff " VERSION "\n");
    expect_text(*find_captures(read_file(SOURCE_ROOT "/CHANGELOG.md"), "^## (\\S+)"), VERSION);
    expect_text(*find_captures(read_file(SOURCE_ROOT "/debian/changelog"), "\\(([\\d.]+)"),
                VERSION);
    expect_text(*find_captures(read_file(DEPLOY_SOURCES "/sreport-eff.spec"), "^Version: +(.*)"),
                VERSION);
}
