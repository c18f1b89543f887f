#include "reports/delivery.h"

#include "base/config.h"
#include "base/log.h"
#include "reports/content/section_selection.h"

static constexpr int MAX_RENDER_THREADS = 8;
static constexpr int PENDING_PER_THREAD = 4;

/* Whether the report is on a user or on jobs, and so cannot omit their names. */
static bool is_about_individuals(const ReportDelivery *delivery, const QuerySpec *spec)
{
    char *const *users = spec->filters.lists[FILTER_USER];

    return delivery->each ? g_str_equal(delivery->each, "user")
                          : (users && !users[1]) || spec->filters.lists[FILTER_JOBS];
}

static bool resolve_anonymity(ReportDelivery *delivery, const QuerySpec *spec, GKeyFile *config,
                              GError **error)
{
    g_autofree char *value = NULL;

    config_copy_if_unset(config, "report", "anonymous", &value);
    if (value && !g_str_equal(value, "yes") && !g_str_equal(value, "no"))
        return fail_usage(error, "[report] anonymous \"%s\" is not one of: yes no", value);
    if (delivery->is_anonymous && delivery->shows_names)
        return fail_usage(error, "--anonymous cannot be combined with --with-names");
    if (is_about_individuals(delivery, spec))
        return !delivery->is_anonymous ||
               fail_usage(error, "--anonymous cannot be combined with one --user, --each user or "
                                 "--jobs: such a report is about an individual");
    delivery->is_anonymous |= !delivery->shows_names && g_strcmp0(value, "yes") == 0;
    return true;
}

bool report_delivery_resolve(ReportDelivery *delivery, const QuerySpec *spec, GKeyFile *config,
                             GError **error)
{
    ReportDestination *destination = &delivery->destination;
    const char *each = delivery->each;
    g_autofree char *list = delivery->recipients ? g_strjoinv(",", delivery->recipients) : NULL;

    g_strfreev(delivery->recipients);
    delivery->recipients = text_split_list(list ? list : "");
    if (!destination_resolve(destination, config, destination->path ? 0 : 1U << FILE_FORMAT_PDF,
                             error))
        return false;
    if (!destination->path && !*delivery->recipients)
        return fail_usage(error, "one of --out DIR, --out FILE.pdf and --mail ADDRESS is required");
    if (each && !g_str_equal(each, "user") && !g_str_equal(each, "account") &&
        !g_str_equal(each, "department"))
        return fail_usage(error, "--each \"%s\" is not one of: user account department", each);
    if (each && (destination->is_file || *delivery->recipients))
        return fail_usage(error, "--each needs --out DIR, without --mail; --as selects formats");
    config_copy_if_unset(config, "report", "sections", &delivery->sections);
    if ((delivery->sections && !section_selection_check(delivery->sections, error)) ||
        !resolve_anonymity(delivery, spec, config, error))
        return false;
    for (char **address = delivery->recipients; *address; address++)
        if (!mail_is_address(*address))
            return fail_usage(error, "--mail \"%s\" is not an address such as name@example.org",
                              *address);
    return !*delivery->recipients || mailer_configure(&delivery->mailer, config, error);
}

/* Renders and writes documents in other threads, while the caller composes the next. */
typedef struct {
    const ReportDestination *destination;
    const QuerySpec *spec;
    GAsyncQueue *free_slots; /* a semaphore that limits pending documents, and so memory */
    GAsyncQueue *errors;
} RenderPool;

typedef struct {
    Document *document;
    const char *subject;
} RenderTask;

static void run_render_task(void *task_data, void *pool_data)
{
    g_autofree RenderTask *task = task_data;
    RenderPool *pool = pool_data;
    GError *error = NULL;
    g_autoptr(GPtrArray) files =
        destination_export(pool->destination, task->document, task->subject, pool->spec, &error);

    if (!files)
        g_async_queue_push(pool->errors, error);
    document_free(task->document);
    g_async_queue_push(pool->free_slots, pool);
}

static bool write_each_report(ReportContext *context, char *const *subjects,
                              const ReportDestination *destination, GError **error)
{
    const int thread_count = (int)MIN(g_get_num_processors(), MAX_RENDER_THREADS);
    g_autoptr(GAsyncQueue) free_slots = g_async_queue_new();
    g_autoptr(GAsyncQueue) errors = g_async_queue_new_full((GDestroyNotify)g_error_free);
    RenderPool pool = { destination, context->spec, free_slots, errors };
    GThreadPool *threads = g_thread_pool_new(run_render_task, &pool, thread_count, false, NULL);
    GError *first_error = NULL;

    for (int i = 0; i < thread_count * PENDING_PER_THREAD; i++)
        g_async_queue_push(free_slots, &pool);
    for (; *subjects && g_async_queue_length(errors) == 0; subjects++) {
        context->subject = *subjects;

        const RenderTask task = { report_compose(context, &first_error), *subjects };
        if (!task.document)
            break;
        g_async_queue_pop(free_slots);
        g_thread_pool_push(threads, g_memdup2(&task, sizeof task), NULL);
    }
    g_thread_pool_free(threads, false, true);
    if (first_error || (first_error = g_async_queue_try_pop(errors)))
        g_propagate_error(error, first_error);
    return !first_error;
}

static bool mail_report(const ReportDelivery *delivery, const Document *document,
                        const GPtrArray *files, GError **error)
{
    g_autofree char *kind = destination_format_kind(&delivery->destination, document);
    g_autofree char *subject =
        g_strdup_printf("%s: %s, %s", kind, document->title, document->subtitle);
    g_autoptr(GString) body = g_string_new(NULL);

    for (const DocumentBlock *block = document_get_blocks(document); block->kind; block++)
        if (block->kind == BLOCK_LEAD)
            text_append_wrapped(body, block->text, 0, MAIL_WIDTH);
    g_string_append_printf(body, "\n\n%s. The report is attached.\n", document->as_of);

    g_autofree char *signed_body = mailer_append_signature(&delivery->mailer, body->str);
    const MailMessage message = { delivery->recipients, subject, signed_body, files };
    return mail_send(&delivery->mailer, &message, error) == MAIL_ACCEPTED;
}

/* Returns the only user or account of a report without `each`, or NULL. */
static const char *find_subject(const ReportContext *context)
{
    const char *user = report_context_get_sole_value(context, FILTER_USER);

    return user ? user : report_context_get_sole_value(context, FILTER_ACCOUNT);
}

/* `subject` names the files, and may be NULL. */
static bool deliver_one_report(ReportContext *context, const ReportDelivery *delivery,
                               const char *subject, GError **error)
{
    const QuerySpec *spec = context->spec;
    char *const *ids = spec->filters.lists[FILTER_JOBS];
    g_autofree char *name = ids && !ids[1] ? g_strconcat("job-", *ids, NULL) : g_strdup("report");
    g_autoptr(Document) document = report_compose(context, error);
    g_autoptr(GPtrArray) files = document
                                     ? destination_export(&delivery->destination, document,
                                                          subject ? subject : name, spec, error)
                                     : NULL;

    return files && (!*delivery->recipients || mail_report(delivery, document, files, error));
}

static void init_context(ReportContext *context, const ReportDelivery *delivery,
                         const QuerySpec *spec, const char *each,
                         ConnectionOptions *connection_options)
{
    report_context_init(context, spec, each);
    context->connection_options = connection_options;
    context->sections = delivery->sections;
    context->is_anonymous = delivery->is_anonymous;
    context->needs_all_columns =
        delivery->destination.formats & (1U << FILE_FORMAT_XLSX | 1U << FILE_FORMAT_CSV);
}

/* Each report runs its own queries with --department, as a run can be in two departments. Their
 * warnings are added to `parent`. */
static bool write_department_reports(ReportContext *parent, const ReportDelivery *delivery,
                                     char *const *departments, GError **error)
{
    for (; *departments; departments++) {
        QuerySpec spec = *parent->spec;
        g_auto(ReportContext) context = {};

        spec.filters.lists[FILTER_DEPARTMENT] = (char *[]){ *departments, NULL };
        init_context(&context, delivery, &spec, NULL, parent->connection_options);
        if (!deliver_one_report(&context, delivery, *departments, error))
            return false;
        for (unsigned i = 0; i < context.warnings->len; i++)
            if (!g_ptr_array_find_with_equal_func(parent->warnings, context.warnings->pdata[i],
                                                  g_str_equal, NULL))
                g_ptr_array_add(parent->warnings, g_strdup(context.warnings->pdata[i]));
    }
    return true;
}

bool report_deliver(const ReportDelivery *delivery, const QuerySpec *spec,
                    ConnectionOptions *connection_options, bool *is_empty, GError **error)
{
    const bool is_by_department = g_strcmp0(delivery->each, "department") == 0;
    char **listed_departments = is_by_department ? spec->filters.lists[FILTER_DEPARTMENT] : NULL;
    g_auto(ReportContext) context = {};
    g_auto(GStrv) subjects = NULL;
    bool is_delivered;

    init_context(&context, delivery, spec, delivery->each, connection_options);
    if (delivery->each) {
        subjects = listed_departments ? g_strdupv(listed_departments)
                                      : report_context_fetch_subjects(&context, error);
        is_delivered = subjects &&
                       (is_by_department
                            ? write_department_reports(&context, delivery, subjects, error)
                            : write_each_report(&context, subjects, &delivery->destination, error));
    } else {
        is_delivered = deliver_one_report(&context, delivery, find_subject(&context), error);
    }
    *is_empty = subjects && !*subjects;
    for (unsigned i = 0; i < context.warnings->len; i++)
        log_notice("%s", (const char *)context.warnings->pdata[i]);
    destination_warn_missing_glyphs();
    return is_delivered;
}
