/* The files of deploy/portal/, under the real nginx, Apache and Passenger. */
#include "tests/e2e/access/fixture.h"
#include "tests/e2e/deploy/deploy.h"
#include "tests/e2e/portal/client.h"

#include <arpa/inet.h>
#include <unistd.h>

SUITE(portal_proxy);

#define APACHE "/usr/sbin/apache2"
#define APACHE_MODULES "/usr/lib/apache2/modules"
#define PUBLIC_HOST "hpc.example.org"
#define PORTAL_SOCKET "/run/sreport-eff-portal\\.socket"
#define JOB_IDS "/api/v1/jobs?all&format=job_id&csv"
/* Root's proxies run their workers as this user. */
#define PROXY_USER "www-data"

static const char *get_current_directory(void)
{
    return free_at_teardown(g_get_current_dir(), g_free);
}

/* Skips the test if `path` is absent, unless CI is set. */
static void require_file(const char *path)
{
    if (access(path, F_OK) == 0)
        return;
    cr_assert(!g_getenv("CI"), "%s is missing", path);
    skip_test("a web server is missing; `deploy/setup --tests` installs it");
}

/* Starts the command of sreport-eff-portal.service, on a socket that it inherits as from systemd.
 * Job 1 is ann's. */
static TestServer *start_portal_service(void)
{
    const char *socket_path = format_string("%s/portal.socket", share_test_directory());
    const char *unit = read_file(
        format_string("%s/deploy/systemd/sreport-eff-portal.service", get_build_directory()));
    const char *arguments = replace_regex(
        replace_regex(*find_captures(unit, "^ExecStart=\\S+ (.*)"), PORTAL_SOCKET, socket_path),
        "\\$\\{PROXY_USER}", geteuid() == 0 ? PROXY_USER : g_get_user_name());

    write_file("jobs.psv", format_string("JobID|User|Elapsed\n1|%s|1:00\n2|%s|1:00\n",
                                         get_test_role_name("ann"), get_test_role_name("bob")));
    run_program("ingest jobs.psv");
    run_program("db grant users");
    write_file("site.conf", "[portal]\nurl = https://" PUBLIC_HOST "/efficiency\n");
    /* The SHA-1 of "secret". */
    write_file("passwords",
               format_string("%s:{SHA}5en6G6MezRroT3XKqkdPOmY/BfQ=\n", get_test_role_name("ann")));

    TestServer *portal = start_server(
        format_string("systemd-socket-activate -l %s -E ASAN_OPTIONS -E LSAN_OPTIONS -E "
                      "UBSAN_OPTIONS -E G_SLICE %s",
                      socket_path,
                      build_command(format_string("%s --config site.conf", arguments))),
        socket_path, 0);
    run_command(STATUS_SUCCESS, "chmod a+rw passwords portal.socket");
    return portal;
}

/* Returns the example `name`, with the paths of this test. */
static const char *read_example(const char *name)
{
    const char *directory = get_current_directory();
    const char *example = read_file(format_string(DEPLOY_SOURCES "/portal/%s", name));

    return replace_regex(
        replace_regex(example, PORTAL_SOCKET, format_string("%s/portal.socket", directory)),
        "/etc/\\w+/sreport-eff\\.htpasswd", format_string("%s/passwords", directory));
}

/* Requests `path` as ann, with a user header that names bob. */
static HttpReply get_through_proxy(const TestServer *proxy, const char *host, const char *password,
                                   const char *path)
{
    const char *login = format_string("%s:%s", get_test_role_name("ann"), password);
    g_autofree char *encoded = g_base64_encode((const guchar *)login, strlen(login));

    return http_get_with_headers(
        proxy, format_string("/efficiency%s", path),
        format_string("Host: %s\nAuthorization: Basic %s\n%s", host, encoded,
                      format_credentials(proxy, get_test_role_name("bob"))));
}

static void expect_working_proxy(TestServer *proxy, TestServer *portal)
{
    const HttpReply reply = get_through_proxy(proxy, PUBLIC_HOST, "secret", JOB_IDS);

    expect_text(reply.body, "job_id\n1\n");
    expect_contains(reply.headers, "Content-Security-Policy: ");
    expect_reply(get_through_proxy(proxy, PUBLIC_HOST, "wrong", JOB_IDS), 401, "");
    expect_reply(get_through_proxy(proxy, "other.example.org", "secret", JOB_IDS), 403,
                 "Host header");
    expect_reply(get_through_proxy(proxy, PUBLIC_HOST, "secret", "/assets/a%2Fb%25"), 404, "a/b%");
    if (geteuid() == 0)
        expect_reply(http_get_as(portal, get_test_role_name("ann"), JOB_IDS), 403, "uid 0");
    stop_server(proxy);
    stop_server(portal);
}

Test(portal_proxy, nginx_passes_the_authenticated_user)
{
    const char *nginx =
        access("/usr/sbin/nginx", F_OK) == 0 ? "/usr/sbin/nginx" : SOURCE_ROOT "/build-tools/nginx";

    require_file(nginx);

    TestServer *portal = start_portal_service();
    write_file(
        "nginx.conf",
        format_string("daemon off; user " PROXY_USER "; pid nginx.pid; events {}\n"
                      "http { access_log off; client_body_temp_path tmp; proxy_temp_path tmp;\n"
                      "fastcgi_temp_path tmp; uwsgi_temp_path tmp; scgi_temp_path tmp;\n"
                      "server { listen unix:nginx.socket;\n%s} }\n",
                      read_example("nginx.conf")));
    expect_working_proxy(start_server(format_string("'%s' -e stderr -p '%s' -c nginx.conf", nginx,
                                                    get_current_directory()),
                                      "nginx.socket", 0),
                         portal);
}

/* Apache cannot listen on a Unix socket. The returned socket keeps the port from other tests. */
static int reserve_port(int *port)
{
    struct sockaddr_in address = { .sin_family = AF_INET,
                                   .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
    socklen_t size = sizeof address;
    const int descriptor = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);

    cr_assert(descriptor >= 0);
    cr_assert(setsockopt(descriptor, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) == 0 &&
              bind(descriptor, (struct sockaddr *)&address, size) == 0 &&
              getsockname(descriptor, (struct sockaddr *)&address, &size) == 0);
    *port = ntohs(address.sin_port);
    return descriptor;
}

/* `modules` is a space-separated list. */
static TestServer *start_apache(const char *modules, const char *directives)
{
    g_autoptr(GString) config = g_string_new(NULL);
    int port;
    const int reservation = reserve_port(&port);

    for (char **name = split_string(format_string("mpm_event authz_core %s", modules), ' '); *name;
         name++)
        g_string_append_printf(config, "LoadModule %1$s_module " APACHE_MODULES "/mod_%1$s.so\n",
                               *name);
    g_string_append_printf(config,
                           "ServerName localhost\nListen 127.0.0.1:%d\nUser " PROXY_USER
                           "\nGroup " PROXY_USER "\nStartServers 1\nPidFile apache.pid\n"
                           "DefaultRuntimeDir .\nErrorLog apache.log\n%s",
                           port, directives);
    write_file("apache.conf", config->str);

    /* When it stops, Apache signals its whole process group. */
    TestServer *apache =
        start_server(format_string("setsid " APACHE " -DFOREGROUND -d '%s' -f apache.conf",
                                   get_current_directory()),
                     NULL, port);
    close(reservation);
    return apache;
}

Test(portal_proxy, apache_passes_the_authenticated_user)
{
    require_file(APACHE);

    TestServer *portal = start_portal_service();
    expect_working_proxy(
        start_apache("auth_basic authn_core authn_file authz_user headers proxy proxy_http",
                     read_example("apache.conf")),
        portal);
}

/* Installs the app in the test's directory, since its user may be unable to read the build's. */
static void install_ondemand_app(const char *directory)
{
    const char *start_file =
        read_file(format_string("%s/deploy/portal/Passengerfile.json", get_build_directory()));

    run_command(STATUS_SUCCESS, "install -d -m 755 app app/public");
    run_command(STATUS_SUCCESS, "install -m 755 '%1$s' '%1$s-server' .", PROGRAM);
    write_file(
        "app/Passengerfile.json",
        replace_regex(
            start_file, BINDIR,
            format_string("env -u LSAN_OPTIONS SREPORT_EFF_DATA_DIR=%1$s/data %1$s", directory)));
}

Test(portal_proxy, passenger_runs_the_app_as_its_user_on_a_private_socket)
{
    require_file(APACHE_MODULES "/mod_passenger.so");
    if (geteuid() != 0)
        skip_test("only root can act as other users");

    const char *directory = share_test_directory();
    install_ondemand_app(directory);
    use_data_dir("data");
    write_file("jobs.psv", "JobID|User|Elapsed\n1|nobody|1:00\n2|other|1:00\n");
    run_program("ingest jobs.psv");
    run_program("db grant users");

    TestServer *apache = start_apache(
        "alias env passenger",
        format_string(
            "PassengerRoot /usr/lib/ruby/vendor_ruby/phusion_passenger/locations.ini\n"
            "PassengerDisableSecurityUpdateCheck on\nPassengerDisableAnonymousTelemetry on\n"
            "PassengerLoadShellEnvvars off\nPassengerUser nobody\nDocumentRoot %1$s\n"
            "SetEnv ALLOWED_HOSTS " PUBLIC_HOST ",Alias.example.org\n"
            "Alias /pun/sys/efficiency %1$s/app/public\n<Location /pun/sys/efficiency>\n"
            "PassengerBaseURI /pun/sys/efficiency\nPassengerAppRoot %1$s/app\n</Location>\n",
            directory));
    expect_text(
        http_get_with_headers(apache, "/pun/sys/efficiency" JOB_IDS, USER_HEADER ": other\n").body,
        "job_id\n1\n");
    expect_reply(http_get_with_headers(apache, "/pun/sys/efficiency/api/v1/openapi.json", ""), 200,
                 "\"url\": \"/pun/sys/efficiency\"");
    expect_reply(
        http_get_with_headers(apache, "/pun/sys/efficiency" JOB_IDS, "Host: alias.example.org\n"),
        200, "job_id");
    expect_reply(
        http_get_with_headers(apache, "/pun/sys/efficiency" JOB_IDS, "Host: other.example.org\n"),
        403, "Host header");

    const char *find_app = format_string("pgrep -f ^%s/sreport-eff-server", directory);
    const char *pid = *split_lines(run_command(STATUS_SUCCESS, "%s", find_app)->out);
    expect_not_contains(run_command(STATUS_SUCCESS, "ss -Hltnp")->out,
                        format_string("pid=%s,", pid));
    stop_server(apache);
    while (wait_for_exit(start_command(find_app))->status == STATUS_SUCCESS)
        g_usleep(G_USEC_PER_SEC / 20);
}
