#include "server/admission.h"

typedef struct {
    const char *user;
    GCond condition;
    bool is_admitted;
} WaitingRequest;

struct AdmissionQueue {
    AdmissionLimits limits;
    GMutex mutex;
    GPtrArray *running_users; /* an element for each running request */
    GQueue waiting;           /* WaitingRequest, oldest first */
    bool is_closed;
};

AdmissionQueue *admission_queue_new(AdmissionLimits limits)
{
    AdmissionQueue *queue = g_new(AdmissionQueue, 1);

    *queue = (AdmissionQueue){ .limits = limits, .running_users = g_ptr_array_new() };
    g_mutex_init(&queue->mutex);
    return queue;
}

void admission_queue_free(AdmissionQueue *queue)
{
    g_ptr_array_unref(queue->running_users);
    g_mutex_clear(&queue->mutex);
    g_free(queue);
}

static bool is_at_user_limit(const AdmissionQueue *queue, const char *user)
{
    int count = 0;

    for (unsigned i = 0; i < queue->running_users->len; i++)
        count += g_str_equal(queue->running_users->pdata[i], user);
    return count >= queue->limits.max_running_per_user;
}

static int count_waiting_requests(const AdmissionQueue *queue, const char *user)
{
    int count = 0;

    for (const GList *link = queue->waiting.head; link; link = link->next)
        count += g_str_equal(((const WaitingRequest *)link->data)->user, user);
    return count;
}

static void admit_waiting_requests(AdmissionQueue *queue)
{
    for (GList *link = queue->waiting.head, *next;
         link && !queue->is_closed && (int)queue->running_users->len < queue->limits.max_running;
         link = next) {
        WaitingRequest *request = link->data;

        next = link->next;
        if (is_at_user_limit(queue, request->user))
            continue;
        g_queue_delete_link(&queue->waiting, link);
        g_ptr_array_add(queue->running_users, (void *)request->user);
        request->is_admitted = true;
        g_cond_signal(&request->condition);
    }
}

AdmissionResult admission_acquire(AdmissionQueue *queue, const char *user)
{
    const gint64 deadline_us = g_get_monotonic_time() + queue->limits.timeout_us;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&queue->mutex);
    WaitingRequest request = { .user = user };

    if (count_waiting_requests(queue, user) >= queue->limits.max_waiting_per_user)
        return ADMISSION_USER_LIMIT;
    g_cond_init(&request.condition);
    g_queue_push_tail(&queue->waiting, &request);
    admit_waiting_requests(queue);
    while (!request.is_admitted && !queue->is_closed &&
           g_cond_wait_until(&request.condition, &queue->mutex, deadline_us))
        continue;
    g_cond_clear(&request.condition);
    if (request.is_admitted)
        return ADMISSION_GRANTED;
    g_queue_remove(&queue->waiting, &request);
    return (int)queue->running_users->len < queue->limits.max_running && !queue->is_closed
               ? ADMISSION_USER_LIMIT
               : ADMISSION_SERVER_LIMIT;
}

void admission_release(AdmissionQueue *queue, const char *user)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&queue->mutex);

    g_ptr_array_remove_fast(queue->running_users, (void *)user);
    admit_waiting_requests(queue);
}

void admission_queue_close(AdmissionQueue *queue)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&queue->mutex);

    queue->is_closed = true;
    for (const GList *link = queue->waiting.head; link; link = link->next)
        g_cond_signal(&((WaitingRequest *)link->data)->condition);
}
