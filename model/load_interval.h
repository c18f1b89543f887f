/* Infers the time for which a load has all jobs of a cluster, which a dump does not state.
 * docs/utilization.md summarizes the rules. */
#pragma once

#include "base/period.h"
#include "model/end_histogram.h"

/* A load with at most this many jobs is too small to show that other jobs are absent. */
constexpr int64_t MAX_SPARSE_JOB_COUNT = 10;
/* The minimum number of jobs whose absence indicates missing input. */
constexpr int64_t SIGNIFICANT_JOB_COUNT = 100;
/* The longest gap that is assumed to be idle time: a four-day weekend. */
constexpr int64_t MAX_IDLE_GAP_S = 4 * DAY_S;

typedef struct {
    Period period;
    int64_t job_count, first_job_id, last_job_id;
    int64_t idle_gap_s;    /* the longest time in `period` in which no job ran */
    int64_t observed_time; /* of the load, or UNKNOWN */
} LoadInterval;

typedef struct {
    GTimeZone *zone;       /* of the month and day boundaries */
    int64_t observed_time; /* no interval is extended past it; may be UNKNOWN */
    bool mixes_loads;      /* the jobs are from several loads, so a gap may be a missing dump */
} LoadIntervalOptions;

/* Returns LoadInterval elements in ascending order: one for a complete dump, several for dumps that
 * were concatenated, and none for a few scattered jobs. The caller frees the array. */
GArray *infer_load_intervals(const EndHistogram *histogram, const LoadIntervalOptions *options);

typedef enum {
    CALENDAR_MONTH,
    CALENDAR_DAY,
} CalendarUnit;

typedef enum {
    EARLIER = -1,
    LATER = 1,
} TimeDirection;

/* Returns the nearest start of a `unit` in `direction` from `time`, which may be `time` itself. */
int64_t calendar_find_boundary(GTimeZone *zone, int64_t time, CalendarUnit unit,
                               TimeDirection direction);
