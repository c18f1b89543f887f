/* GLib synchronizes with futexes and is not instrumented, so ThreadSanitizer cannot see its
 * happens-before edges. The linker routes each call through a wrapper that declares them: see
 * meson.build here. */
#include <glib.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,bugprone-macro-parentheses): the linker sets the names.
 */
void __tsan_acquire(void *address);
void __tsan_release(void *address);

#define WRAP(Result, name, ...)                                                                    \
    Result __real_##name(__VA_ARGS__);                                                             \
    Result __wrap_##name(__VA_ARGS__);                                                             \
    Result __wrap_##name(__VA_ARGS__)

WRAP(void, g_mutex_lock, GMutex *mutex)
{
    __real_g_mutex_lock(mutex);
    __tsan_acquire(mutex);
}

WRAP(void, g_mutex_unlock, GMutex *mutex)
{
    __tsan_release(mutex);
    __real_g_mutex_unlock(mutex);
}

WRAP(void, g_cond_wait, GCond *condition, GMutex *mutex)
{
    __tsan_release(mutex);
    __real_g_cond_wait(condition, mutex);
    __tsan_acquire(mutex);
}

WRAP(gboolean, g_cond_wait_until, GCond *condition, GMutex *mutex, gint64 deadline_us)
{
    __tsan_release(mutex);

    const gboolean is_signalled = __real_g_cond_wait_until(condition, mutex, deadline_us);
    __tsan_acquire(mutex);
    return is_signalled;
}

WRAP(void, g_async_queue_push, GAsyncQueue *queue, void *item)
{
    __tsan_release(queue);
    __real_g_async_queue_push(queue, item);
}

WRAP(void *, g_async_queue_pop, GAsyncQueue *queue)
{
    void *item = __real_g_async_queue_pop(queue);

    __tsan_acquire(queue);
    return item;
}

WRAP(void *, g_async_queue_try_pop, GAsyncQueue *queue)
{
    void *item = __real_g_async_queue_try_pop(queue);

    __tsan_acquire(queue);
    return item;
}

/* `task_pushed` and `task_finished` are the addresses of the two edges. Tasks are unordered. */
typedef struct {
    GFunc function;
    void *data;
    char task_pushed, task_finished;
} PoolContext;

static void run_pool_task(void *task, void *data)
{
    PoolContext *context = data;

    __tsan_acquire(&context->task_pushed);
    context->function(task, context->data);
    __tsan_release(&context->task_finished);
}

WRAP(GThreadPool *, g_thread_pool_new, GFunc function, void *data, int max_threads,
     gboolean is_exclusive, GError **error)
{
    return __real_g_thread_pool_new(
        run_pool_task,
        g_memdup2(&(PoolContext){ .function = function, .data = data }, sizeof(PoolContext)),
        max_threads, is_exclusive, error);
}

WRAP(gboolean, g_thread_pool_push, GThreadPool *pool, void *task, GError **error)
{
    __tsan_release(&((PoolContext *)pool->user_data)->task_pushed);
    return __real_g_thread_pool_push(pool, task, error);
}

WRAP(void, g_thread_pool_free, GThreadPool *pool, gboolean drops_tasks, gboolean waits)
{
    PoolContext *context = pool->user_data;

    __real_g_thread_pool_free(pool, drops_tasks, waits);
    __tsan_acquire(&context->task_finished);
    g_free(context);
}
/* NOLINTEND(bugprone-reserved-identifier,bugprone-macro-parentheses) */
