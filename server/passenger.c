#include "server/passenger.h"

#include <errno.h>
#include <fcntl.h>
#include <json-c/json.h>
#include <unistd.h>

#define WORK_DIRECTORY_VARIABLE "PASSENGER_SPAWN_WORK_DIR"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_object, json_object_put)

bool passenger_open_listener(Listener *listener, GError **error)
{
    const char *work_directory = g_getenv(WORK_DIRECTORY_VARIABLE);

    if (!work_directory)
        return fail_usage(error, "--passenger needs " WORK_DIRECTORY_VARIABLE
                                 ", which Passenger sets when it starts an app");

    g_autofree char *arguments_path = g_build_filename(work_directory, "args.json", NULL);
    g_autoptr(json_object) arguments = json_object_from_file(arguments_path);
    const char *socket_directory =
        json_object_get_string(json_object_object_get(arguments, "socket_dir"));
    if (!socket_directory)
        return fail(error, "cannot read socket_dir from %s", arguments_path);

    /* Under a shared Passenger other users can write to the directory, so the name is random. */
    g_autofree char *path = g_strdup_printf("%s/eff.%08x", socket_directory, g_random_int());
    return listener_open_unix(listener, path, 0600, error);
}

const char *passenger_get_base_path(void)
{
    return g_getenv("PASSENGER_BASE_URI");
}

const char *passenger_get_allowed_hosts(void)
{
    const char *hosts = g_getenv("ALLOWED_HOSTS");

    return hosts && *hosts ? hosts : NULL;
}

static bool write_response_file(const char *name, const char *text, GError **error)
{
    g_autofree char *path =
        g_build_filename(g_getenv(WORK_DIRECTORY_VARIABLE), "response", name, NULL);
    const int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    const bool is_written =
        (file >= 0 && write(file, text, strlen(text)) == (ssize_t)strlen(text)) ||
        fail(error, "cannot write %s: %s", path, g_strerror(errno));

    if (file >= 0)
        close(file);
    return is_written;
}

bool passenger_report_ready(const Listener *listener, GError **error)
{
    g_autofree char *address = g_strconcat("unix:", listener->path, NULL);
    g_autoptr(json_object) address_string = json_object_new_string(address);
    /* A concurrency of 0 is unlimited. */
    g_autofree char *properties =
        g_strdup_printf("{\"sockets\": [{\"address\": %s, \"protocol\": \"http\", "
                        "\"concurrency\": 0, \"accept_http_requests\": true}]}",
                        json_object_to_json_string(address_string));

    return write_response_file("properties.json", properties, error) &&
           write_response_file("finish", "1", error);
}
