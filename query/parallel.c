#include "query/parallel.h"

#include <stdatomic.h>

static constexpr unsigned MAX_WORKERS = 2;

typedef struct {
    const GPtrArray *tasks;
    ParallelTaskFunction *run_task;
    const Session *first_session;
    ConnectionOptions *connection_options;
    const char *snapshot;
    atomic_uint next_index;
    atomic_bool has_failed;
    GError **error; /* set only by the thread that sets `has_failed` first */
} ParallelTaskQueue;

static void drain_queue(ParallelTaskQueue *queue, Session *session)
{
    for (unsigned index; !queue->has_failed && (index = queue->next_index++) < queue->tasks->len;) {
        g_autoptr(GError) error = NULL;

        if (!queue->run_task(queue->tasks->pdata[index], session, &error) &&
            !atomic_exchange(&queue->has_failed, true))
            g_propagate_error(queue->error, g_steal_pointer(&error));
    }
}

static void *run_worker(void *data)
{
    ParallelTaskQueue *queue = data;
    g_autoptr(Session) session = session_open_in_snapshot(queue->first_session, queue->snapshot,
                                                          queue->connection_options, NULL);

    if (session)
        drain_queue(queue, session);
    return NULL;
}

/* `worker_count` is at most MAX_WORKERS. */
static bool run_with_workers(const GPtrArray *tasks, ParallelTaskFunction *run_task,
                             unsigned worker_count, Session *session,
                             ConnectionOptions *connection_options, GError **error)
{
    g_autofree char *snapshot = worker_count ? session_export_snapshot(session, error) : NULL;
    ParallelTaskQueue queue = { tasks,    run_task,      session, connection_options,
                                snapshot, .error = error };
    GThread *workers[MAX_WORKERS];

    if (worker_count && !snapshot)
        return false;
    for (unsigned i = 0; i < worker_count; i++)
        workers[i] = g_thread_new("query", run_worker, &queue);
    drain_queue(&queue, session);
    for (unsigned i = 0; i < worker_count; i++)
        g_thread_join(workers[i]);
    return !queue.has_failed;
}

bool parallel_run_tasks(const GPtrArray *tasks, ParallelTaskFunction *run_task, Session *session,
                        ConnectionOptions *connection_options, GError **error)
{
    return run_with_workers(tasks, run_task, CLAMP(tasks->len, 1, MAX_WORKERS + 1) - 1, session,
                            connection_options, error);
}

typedef struct {
    PartFetcher *fetch;
    void *context;
    QuerySpec spec;
} PartTask;

static bool run_part_task(void *data, Session *session, GError **error)
{
    PartTask *task = data;

    task->spec.session = session;
    task->spec.connection_options = NULL;
    return task->fetch(task->context, &task->spec, error);
}

bool parallel_fetch_parts(PartFetcher *const *fetchers, void *context, const QuerySpec *spec,
                          GError **error)
{
    g_autoptr(GPtrArray) tasks = g_ptr_array_new_with_free_func(g_free);

    for (; *fetchers; fetchers++) {
        const PartTask task = { *fetchers, context, *spec };

        g_ptr_array_add(tasks, g_memdup2(&task, sizeof task));
    }
    return run_with_workers(tasks, run_part_task, spec->connection_options ? 1 : 0, spec->session,
                            spec->connection_options, error);
}
