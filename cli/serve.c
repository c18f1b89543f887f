#include "cli/command_table.h"
#include "server/server.h"

#include <stdio.h>

static const ParameterGroup groups[] = {
    { "For yourself", personal_server_parameters, 0 },
    { "For a site, behind a proxy that authenticates", site_server_parameters, 0 },
    { "As an Open OnDemand app", passenger_server_parameters, 0 },
    { "Limits", limit_parameters, offsetof(ServerOptions, limits) },
    { "Warehouse", connection_parameters, offsetof(ServerOptions, connection_options) },
    {},
};

static void print_address(const char *address)
{
    puts(address);
    console_flush_stdout();
}

static bool run_serve(void *options, char **, ExitStatus *, GError **error)
{
    return server_run(options, print_address, error);
}

const Command serve_command = {
    .description =
        "Serve the portal: pages for a browser, and a JSON API under /api/v1/. It only reads, and\n"
        "PostgreSQL decides what each user sees. By default it listens on loopback, runs as you, and\n"
        "prints an address with a secret token. It runs until SIGINT or SIGTERM.",
    .groups = groups,
    COMMAND_OPTIONS(ServerOptions, .limits = DEFAULT_LIMITS),
    .run = run_serve,
};
