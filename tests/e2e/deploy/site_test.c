/* The systemd units, and misspelled settings. The cron lines are tested in tests/lab. */
#include "tests/e2e/deploy/deploy.h"

SUITE(site);

static const char *const timer_names[] = { "ingest", "report", "metrics" };

static const char *read_service_unit(const char *name)
{
    return read_file(format_string("%s/deploy/systemd/%s.service", get_build_directory(), name));
}

Test(site, systemd_accepts_the_units)
{
    write_file("check",
               format_string("cp '%s'/deploy/systemd/*.service '" DEPLOY_SOURCES
                             "'/systemd/*.timer '" DEPLOY_SOURCES "'/systemd/*.socket .\n"
                             "sed -i 's|^ExecStart=" BINDIR "/|ExecStart=%s/|' *.service\n"
                             "systemd-analyze verify --man=no ./*.service ./*.timer ./*.socket\n"
                             "ls *.service *.timer *.socket | wc -l\n"
                             "mkdir -p root/etc\n"
                             "systemd-sysusers --dry-run --root=\"$PWD/root\" - <'" DEPLOY_SOURCES
                             "/systemd/sysusers.conf' 2>&1",
                             get_build_directory(), get_build_directory()));

    const TestProcess *check = run_command(STATUS_SUCCESS, "sh -e check");
    expect_match(check->out, "^9$");
    expect_contains(check->out, "sreport-eff");
    /* systemd-analyze reports an unknown key only as a warning on stderr. */
    expect_not_contains(check->err, "sreport-eff");
}

Test(site, each_timer_runs_the_same_command_as_its_cron_line)
{
    char **lines = find_captures(read_file(DEPLOY_SOURCES "/sreport-eff.cron"),
                                 "^[\\d*].* (sreport-eff [a-z].*?)(?: >/dev/null)?$");

    cr_assert(g_strv_length(lines) == G_N_ELEMENTS(timer_names));
    for (size_t i = 0; i < G_N_ELEMENTS(timer_names); i++) {
        g_auto(GStrv) parts = g_strsplit(lines[i], "$HOME", -1);
        g_autofree char *command = g_strjoinv("/var/lib/sreport-eff", parts);

        expect_contains(read_service_unit(format_string("sreport-eff-%s", timer_names[i])),
                        format_string("\nExecStart=" BINDIR "/%s\n", command));
    }
}

Test(site, a_misspelled_key_suggests_the_closest_match)
{
    static const char *const cases[][2] = {
        { "[slurm]\nintervall = 5\n", "[slurm] interval" },
        { "[slurm]\ncluster = east\n", "[slurm] clusters" },
        { "[warehouse]\ndata_dir = here\n", "[warehouse] data-dir" },
        { "[warehouse]\nDB = password=secret\n", "[warehouse] db" },
        { "[mial]\nfrom = a@example.org\n", "[mail] from" },
        { "[mail]\npaper = a4\n", "[report] paper" },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        write_file("site.conf", cases[i][0]);

        const char *stderr_text =
            run_command(STATUS_FAILED, "%s", build_bare_command("--config site.conf"))->err;
        expect_contains(stderr_text, format_string("the nearest is %s\n", cases[i][1]));
        expect_not_contains(stderr_text, "secret");
    }
}

Test(site, a_misspelled_setting_suggests_the_closest_match)
{
    static const char *const cases[][2] = {
        { "timzone UTC", "timezone" },
        { "threads 2", "threads-per-core" },
        { "gpu-hours-price=1", "gpu-hour-price" },
        { "low-memory-percent 20", "low-mem-percent" },
        { "Exempt_User root", "exempt-users" },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        expect_contains(run_with_status(STATUS_USAGE, "db set %s", cases[i][0])->err,
                        format_string("the nearest is %s\n", cases[i][1]));
}
