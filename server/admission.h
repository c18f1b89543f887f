/* Limits the requests that use the warehouse at the same time. The others wait in order of arrival,
 * except that a user who is at the per-user limit delays nobody else. */
#pragma once

#include <glib.h>

typedef struct AdmissionQueue AdmissionQueue;

typedef enum {
    ADMISSION_GRANTED,
    ADMISSION_USER_LIMIT,   /* refused because of the user's own requests */
    ADMISSION_SERVER_LIMIT, /* refused because of all requests, or because the queue is closed */
} AdmissionResult;

typedef struct {
    int max_running, max_running_per_user;
    int max_waiting_per_user; /* a further request is refused at once */
    gint64 timeout_us;
} AdmissionLimits;

AdmissionQueue *admission_queue_new(AdmissionLimits limits);
void admission_queue_free(AdmissionQueue *queue);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AdmissionQueue, admission_queue_free)

/* Waits until a request of `user` may run. After ADMISSION_GRANTED, call admission_release() with
 * the same `user`, which must live until then. */
[[nodiscard]] AdmissionResult admission_acquire(AdmissionQueue *queue, const char *user);
void admission_release(AdmissionQueue *queue, const char *user);

/* Refuses the waiting requests and all later ones. */
void admission_queue_close(AdmissionQueue *queue);
