#include "base/subprocess.h"
#include "cli/command_table.h"
#include "cli/load_summary.h"

#include "base/times.h"
#include "demo/billing.h"
#include "demo/samples.h"
#include "demo/simulation.h"
#include "demo/warehouse.h"

#include <errno.h>
#include <glib/gstdio.h>

#define DEMO_DIRECTORY "sreport-eff-demo"
#define CONF_FILE "slurm.conf"
#define SACCT_FILE "sacct.psv"
#define ASSOCIATIONS_FILE "associations.psv"
static constexpr int MAX_DAYS = 7300;

typedef bool SimulationWriter(const Simulation *simulation, FILE *out);

static bool write_file(const Simulation *simulation, SimulationWriter *write, const char *directory,
                       const char *name, GError **error)
{
    g_autofree char *path = g_build_filename(directory, name, NULL);
    FILE *file = fopen(path, "wxe");
    const bool is_written = file && write(simulation, file);

    return ((!file || fclose(file) == 0) && is_written) ||
           fail(error, "cannot write %s: %s", path, g_strerror(errno));
}

static bool write_files(const Simulation *simulation, const char *directory, GError **error)
{
    g_mkdir_with_parents(directory, 0777);
    return write_file(simulation, simulation_write_conf, directory, CONF_FILE, error) &&
           write_file(simulation, simulation_write_sacct, directory, SACCT_FILE, error) &&
           write_file(simulation, simulation_write_associations, directory, ASSOCIATIONS_FILE,
                      error);
}

static bool load_simulation(const Simulation *simulation, Session *session, ExitStatus *status,
                            GError **error)
{
    g_autofree char *directory = g_dir_make_tmp("sreport-eff-XXXXXX", error);

    if (!directory)
        return false;

    g_autofree char *conf_path = g_build_filename(directory, CONF_FILE, NULL);
    g_autofree char *sacct_path = g_build_filename(directory, SACCT_FILE, NULL);
    g_autofree char *associations_path = g_build_filename(directory, ASSOCIATIONS_FILE, NULL);
    g_autoptr(SlurmConf) conf =
        write_files(simulation, directory, error) ? slurm_conf_read(conf_path, error) : NULL;
    const LoadRequest request = {
        .files = (char *[]){ sacct_path, associations_path, NULL },
        .conf = conf,
        .settings = { [SETTING_ARCH_FEATURES] = SIMULATION_ARCH_FEATURES },
    };
    const bool is_loaded =
        conf && load_summary_run_and_log(session, &request, false, status, error);
    g_remove(conf_path);
    g_remove(sacct_path);
    g_remove(associations_path);
    g_remove(directory);
    return is_loaded;
}

static bool run_example_query(const char *data_dir, const char *option, const char *value,
                              GError **error)
{
    g_autofree char *executable = subprocess_locate_executable("sreport-eff", BINDIR);
    const char *argv[] = { executable, "--data-dir", data_dir, option, value, NULL };

    printf("\n$ sreport-eff %s %s\n", option, value);
    console_flush_stdout();
    return subprocess_run(argv, &(SubprocessOptions){}, error);
}

static bool run_in_warehouse(const Simulation *simulation, ConnectionOptions *connection_options,
                             ExitStatus *status, GError **error)
{
    g_autoptr(Session) session = demo_open_empty_warehouse(connection_options, error);
    g_autoptr(PGresult) top_user = session && load_simulation(simulation, session, status, error) &&
                                           demo_samples_store(session, simulation->seed, error) &&
                                           demo_billing_store(session, error)
                                       ? demo_fetch_top_user(session, error)
                                       : NULL;
    g_autofree char *quoted_directory = g_shell_quote(connection_options->data_dir);

    if (!top_user ||
        !run_example_query(connection_options->data_dir, "--by", "partition,arch", error) ||
        (PQntuples(top_user) && !run_example_query(connection_options->data_dir, "--user",
                                                   db_get_text(top_user, 0, 0), error)))
        return false;
    log_notice(
        "\nThis cluster is simulated. To look around, and to stop its PostgreSQL afterwards:\n"
        "  export SREPORT_EFF_DATA_DIR=%s\n"
        "  sreport-eff serve      # the portal: open the URL that it prints in a browser\n"
        "  sreport-eff --help\n  sreport-eff db stop",
        quoted_directory);
    return true;
}

typedef struct {
    int jobs, days, seed;
    char *until, *directory;
    ConnectionOptions connection_options;
} DemoOptions;

/* clang-format off */
static const Parameter parameters[] = {
    INTEGER_PARAMETER(DemoOptions, jobs, "jobs", 0, "N", "Job records to simulate (default: 20000)"),
    INTEGER_PARAMETER(DemoOptions, days, "days", 0, "N", "Days that they span (default: 90)"),
    INTEGER_PARAMETER(DemoOptions, seed, "seed", 0, "N", "Seed of the random number generator"),
    TEXT_PARAMETER(DemoOptions, until, "until", 'E', "TIME", "When the simulation ends (default: now)"),
    TEXT_PARAMETER(DemoOptions, directory, "write", 0, "DIR", "Only write slurm.conf, associations.psv and sacct.psv there; - prints the last"),
    TEXT_PARAMETER(DemoOptions, connection_options.data_dir, "data-dir", 0, "DIR", "Keep the demo's warehouse there"),
    {},
};
/* clang-format on */

static bool run_demo(void *data, char **, ExitStatus *status, GError **error)
{
    DemoOptions *options = data;
    const char *until = options->until, *directory = options->directory;
    Simulation simulation = { .jobs = options->jobs,
                              .days = options->days,
                              .seed = (uint32_t)options->seed,
                              .now = g_get_real_time() / G_USEC_PER_SEC };

    if (simulation.jobs < 1 || simulation.days < 1 || simulation.days > MAX_DAYS)
        return fail_usage(error,
                          "demo takes at least 1 job and 1 to %d days, not --jobs %d --days %d",
                          MAX_DAYS, options->jobs, options->days);

    g_autofree char *zone_name = zone_get_local_name();
    g_autoptr(GTimeZone) zone = simulation.zone = zone_open(zone_name, error);
    if (!zone || (until && !time_parse_option("--until", until, zone, simulation.now,
                                              &simulation.now, error)))
        return false;
    if (g_strcmp0(directory, "-") == 0)
        return simulation_write_sacct(&simulation, stdout) ||
               fail(error, "cannot write the output: %s", g_strerror(errno));
    if (directory)
        return write_files(&simulation, directory, error);
    /* Only samples of each GPU reveal these jobs, and the files have none. */
    simulation.has_unused_gpus = true;
    if (!options->connection_options.data_dir)
        options->connection_options.data_dir = get_personal_data_directory(DEMO_DIRECTORY);
    return run_in_warehouse(&simulation, &options->connection_options, status, error);
}

static const ParameterGroup groups[] = {
    { "Options", parameters, 0 },
    {},
};

const Command demo_command = {
    .description =
        "Load a simulated cluster into a warehouse of its own, and show its figures. It needs no\n"
        "Slurm, and never touches a site's warehouse. Each run replaces the one before.",
    .groups = groups,
    COMMAND_OPTIONS(DemoOptions, .jobs = 20000, .days = 90, .seed = 1),
    .run = run_demo,
};
