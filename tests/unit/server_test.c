#include "tests/unit/check.h"

#include "server/admission.h"
#include "server/listener.h"
#include "server/route.h"

#include <unistd.h>

static void expect_parsed_target(const char *target, const char *expected)
{
    g_auto(Request) request;
    g_autoptr(GError) error = NULL;

    request_init(&request, HTTP_GET, "/eff", NULL);

    g_autofree char *formatted = request_parse_target(&request, target, &error)
                                     ? request_format_target(&request, "token")
                                     : g_strdup("invalid");
    expect_text(target, formatted, expected);
}

Test(request, a_target_is_decoded_and_encoded_again)
{
    expect_parsed_target("/eff", "/eff/");
    expect_parsed_target("/eff/?", "/eff/");
    expect_parsed_target("/users/ann/", "/eff/users/ann");
    expect_parsed_target("/efficiency", "/eff/efficiency");
    expect_parsed_target("/eff/jobs/12+1?a=b+c&&flag&token=1&a=%2B,=",
                         "/eff/jobs/12%2B1?a=b%20c&flag=&a=%2B,%3D");
    expect_parsed_target("/users/a%2Fb%3F%C3%A9", "/eff/users/a%2Fb%3F%C3%A9");
    expect_parsed_target("users", "invalid");
    expect_parsed_target("/a%2", "invalid");
    expect_parsed_target("/a%00", "invalid");
    expect_parsed_target("/?%C3=1", "invalid");
}

Test(request, a_form_with_a_nul_byte_is_invalid)
{
    g_auto(Request) request;

    request_init(&request, HTTP_POST, "", NULL);
    cr_expect(request_parse_form(&request, SPAN("script=%23!%0Aa+b"), NULL));
    expect_text("script", request_get_form_field(&request, "script"), "#!\na b");
    cr_expect(!request_parse_form(&request, SPAN("script=a\0b"), NULL));
}

Test(route, a_placeholder_matches_exactly_one_segment)
{
    const Route route = { .path = "/users/{name}" }, root = { .path = "/" };
    char users[] = "users", name[] = "a/b";
    const char *argument = NULL;

    cr_expect(!route_match_path(&route, (char *[]){ users, NULL }, &argument));
    cr_expect(!route_match_path(&route, (char *[]){ name, name, NULL }, &argument));
    cr_expect(!route_match_path(&route, (char *[]){ users, name, name, NULL }, &argument));
    cr_expect(route_match_path(&route, (char *[]){ users, name, NULL }, &argument));
    cr_expect(argument == name);
    cr_expect(!route_match_path(&root, (char *[]){ users, NULL }, &argument));
    cr_expect(route_match_path(&root, (char *[]){ NULL }, &argument));
}

Test(response, text_cannot_add_a_header)
{
    g_auto(Response) response;

    response_init(&response);
    response_redirect(&response, "/a\r\nSet-Cookie: b");
    response_set_download_name(&response, "\"é\".csv");

    const ResponseHeader *headers = (const ResponseHeader *)response.headers->data;
    expect_text("Location", headers[0].value, "/a%0D%0ASet-Cookie: b");
    expect_text("Content-Disposition", headers[1].value,
                "attachment; filename=\"____.csv\"; filename*=UTF-8''%22%C3%A9%22.csv");
}

Test(response, a_large_body_moves_to_a_file)
{
    constexpr int LINE_COUNT = 100'000;
    constexpr int LINE_BYTES = 8;
    g_auto(Response) response;
    char line[LINE_BYTES + 1] = "";

    response_init(&response);
    for (int i = 0; i < LINE_COUNT; i++)
        fprintf(response.body, "%07d\n", i);
    cr_assert(response_flush(&response, NULL) && !response.spool.bytes);
    cr_expect(response.spool.size == (size_t)LINE_COUNT * LINE_BYTES);
    cr_assert(pread(response.spool.file, line, LINE_BYTES, LINE_BYTES) == LINE_BYTES);
    expect_text("the second line", line, "0000001\n");
    cr_assert(pread(response.spool.file, line, LINE_BYTES, (off_t)(LINE_COUNT - 1) * LINE_BYTES) ==
              LINE_BYTES);
    expect_text("the last line", line, "0099999\n");
}

Test(listener, only_a_loopback_host_is_valid)
{
    SocketAddress address;

    cr_expect(listener_parse_loopback_host("127.0.0.2", 0, &address));
    cr_expect(listener_parse_loopback_host("[::1]", 0, &address));
    cr_expect(!listener_parse_loopback_host("0.0.0.0", 0, &address));
    cr_expect(!listener_parse_loopback_host("1.0.0.127", 0, &address));
    cr_expect(!listener_parse_loopback_host("[::]", 0, &address));
}

Test(admission, a_request_is_refused_at_either_limit)
{
    g_autoptr(AdmissionQueue) queue = admission_queue_new((AdmissionLimits){
        .max_running = 3, .max_running_per_user = 2, .max_waiting_per_user = 1 });
    const char *ann = "ann";

    cr_expect(admission_acquire(queue, ann) == ADMISSION_GRANTED);
    cr_expect(admission_acquire(queue, ann) == ADMISSION_GRANTED);
    cr_expect(admission_acquire(queue, ann) == ADMISSION_USER_LIMIT);
    cr_expect(admission_acquire(queue, "bob") == ADMISSION_GRANTED);
    cr_expect(admission_acquire(queue, "cyd") == ADMISSION_SERVER_LIMIT);
    admission_release(queue, ann);
    cr_expect(admission_acquire(queue, "cyd") == ADMISSION_GRANTED);
    admission_release(queue, ann);
    admission_queue_close(queue);
    cr_expect(admission_acquire(queue, ann) == ADMISSION_SERVER_LIMIT);
}

typedef struct {
    AdmissionQueue *queue;
    _Atomic int running_count, violation_count;
} AdmissionStress;

static void *acquire_repeatedly(void *data)
{
    AdmissionStress *stress = data;
    const char *user = "ann";

    for (int i = 0; i < 200; i++) {
        stress->violation_count += admission_acquire(stress->queue, user) != ADMISSION_GRANTED;
        stress->violation_count += ++stress->running_count > 2;
        g_usleep(10);
        stress->running_count--;
        admission_release(stress->queue, user);
    }
    return NULL;
}

Test(admission, every_waiting_request_runs_within_the_limit)
{
    g_autoptr(AdmissionQueue) queue =
        admission_queue_new((AdmissionLimits){ 2, 2, INT_MAX, G_TIME_SPAN_MINUTE });
    AdmissionStress stress = { .queue = queue };
    GThread *threads[6];

    for (size_t i = 0; i < G_N_ELEMENTS(threads); i++)
        threads[i] = g_thread_new("client", acquire_repeatedly, &stress);
    for (size_t i = 0; i < G_N_ELEMENTS(threads); i++)
        g_thread_join(threads[i]);
    cr_expect(stress.violation_count == 0);
}
