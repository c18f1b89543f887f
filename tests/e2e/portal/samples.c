#include "tests/e2e/portal/samples.h"

#include "tests/e2e/access/fixture.h"
#include "tests/e2e/deploy/deploy.h"

#define MONTH "month=2026-03"

/* Returns the space-separated targets for the route `path`, visible and hidden ones. */
static const char *list_sample_targets(const char *path)
{
    const char *ann = get_test_role_name("ann"), *hidden_user = get_test_role_name(HIDDEN);

    if (g_str_equal(path, "/jobs/{id}"))
        return format_string(
            "/jobs/%s /jobs/" HIDDEN_JOB,
            run_sql(format_string("SELECT min(job_id) FROM eff.jobs WHERE username = '%s'", ann)));
    if (g_str_equal(path, "/users/{name}"))
        return format_string("/users/%s?" MONTH " /users/%s?" MONTH, ann, hidden_user);

    static const char *const samples[][2] = {
        { "/assets/{name}", "/assets/portal.css" },
        { "/arrays/{id}", "/arrays/" HIDDEN_ARRAY },
        { "/partitions/{name}", "/partitions/cpu?" MONTH },
        { "/architectures/{name}", "/architectures/rome?" MONTH },
        { "/departments/{name}", "/departments/physics?" MONTH " /departments/biology?" MONTH },
        { "/accounts/{name}", "/accounts/optics?" MONTH " /accounts/biology?" MONTH },
        { "/search", "/search?q=idd /search?q=" HIDDEN_JOB " /search?q=bo" },
        { "/check", "/check" },
        { "/explore", "/explore?" MONTH "&by=user /explore?" MONTH "&by=name&download=csv" },
        { "/api/v1/history", "/api/v1/history?name=*idd*" },
        { "/api/v1/jobs", "/api/v1/jobs?all&csv /api/v1/jobs?steps&jobs=" HIDDEN_JOB },
        { "/api/v1/summary",
          "/api/v1/summary?all&by=partition /api/v1/summary?all&account=biology" },
        { "/api/v1/rates", "/api/v1/rates" },
        { "/api/v1/statement",
          "/api/v1/statement?" MONTH " /api/v1/statement?month=2026-04&by=job" },
        { "/api/v1/statement/periods", "/api/v1/statement/periods" },
        { "/api/v1/budgets/entries", "/api/v1/budgets/entries" },
        { "/statements", "/statements?month=2026-04" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(samples); i++)
        if (g_str_equal(path, samples[i][0]))
            return samples[i][1];
    cr_assert(!strchr(path, '{'), "list_sample_targets() has no sample for the route %s", path);
    return format_string("%s?" MONTH, path);
}

const SampleRequest *list_sample_requests(void)
{
    GArray *requests = g_array_new(true, true, sizeof(SampleRequest));
    const char *routes =
        run_command(STATUS_SUCCESS, "'%s/tests/e2e/portal/list-routes'", get_build_directory())
            ->out;

    for (char **line = split_lines(routes); *line; line++) {
        char **route = split_string(*line, ' ');

        for (char **target = split_string(list_sample_targets(route[1]), ' '); *target; target++) {
            const SampleRequest request = { *target,
                                            g_str_equal(route[0], "POST")
                                                ? "script=%23SBATCH+-J+" HIDDEN "_job"
                                                : NULL,
                                            g_str_equal(route[2], "static") };

            g_array_append_val(requests, request);
        }
    }
    cr_assert(requests->len > 30);
    return free_at_teardown(g_array_free(requests, false), g_free);
}

HttpReply send_sample(const TestServer *portal, const char *name, const SampleRequest *request)
{
    const char *user = get_test_role_name(name);

    return request->form ? http_post_form(portal, user, request->target, request->form)
                         : http_get_as(portal, user, request->target);
}

const char *describe_reply(HttpReply reply)
{
    return format_string("%d\n%s", reply.status,
                         replace_regex(reply.body, "(as of|As of) [^<]*", ""));
}
