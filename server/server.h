/* Runs the portal. */
#pragma once

#include "schema/connection/options.h"
#include "server/server_limits.h"

typedef struct {
    char *listen_address;
    char *socket_path, *user_header, *proxy_user, *url;
    GStrv allowed_hosts;
    bool is_passenger_app;
    ServerLimits limits;
    ConnectionOptions connection_options;
} ServerOptions;

/* The members of ServerOptions, for each way to run the server. */
extern const Parameter personal_server_parameters[], site_server_parameters[],
    passenger_server_parameters[];

/* Serves requests until SIGINT or SIGTERM, or under Passenger until standard input is closed. Once
 * it accepts connections, it passes its URL or the path of its socket to `print_address`. */
[[nodiscard]] bool server_run(ServerOptions *options, void (*print_address)(const char *address),
                              GError **error);
