/* A histogram of wait times. Its size depends on the number of distinct times, not of jobs. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct {
    GArray *items; /* uint64_t: seconds << RADIX_KEY_SHIFT | job count */
    unsigned compacted_length;
    int64_t job_count;
} WaitHistogram;

WaitHistogram wait_histogram_new(void);
void wait_histogram_clear(WaitHistogram *waits);

void wait_histogram_add_job(WaitHistogram *waits, int64_t seconds);
/* Adds `other` to `waits`. It may compact `other`. */
void wait_histogram_merge(WaitHistogram *waits, WaitHistogram *other);

/* Returns percentile_cont(`fraction`) in seconds, rounded to 0.01; NAN if `waits` is empty. */
double wait_histogram_get_percentile(WaitHistogram *waits, double fraction);
