/* A set of dated rates, and the rules for editing it. A schedule is a GArray of Rate. */
#pragma once

#include "base/times.h"

typedef enum {
    RATE_SELECTOR_CLUSTER,
    RATE_SELECTOR_PARTITION,
    RATE_SELECTOR_QOS,
    RATE_SELECTOR_GPU_TYPE,
    RATE_SELECTOR_COUNT,
} RateSelector;

extern const char *const rate_selector_names[RATE_SELECTOR_COUNT];
/* NULL-terminated. */
extern const char *const rate_unit_names[];

/* The `valid_from` of a rate that covers all history. */
constexpr int64_t RATE_ALL_HISTORY = MISSING_TIME;
/* The `input_row` of a rate that is not in the input. */
constexpr size_t RATE_STORED = SIZE_MAX;

/* The strings are interned. The rates with equal `unit` and `selectors` form a series. */
typedef struct {
    const char *unit;
    const char *selectors[RATE_SELECTOR_COUNT]; /* NULL matches everything */
    const char *price;                          /* a decimal without redundant zeros */
    int64_t valid_from;
    int64_t valid_until; /* UNKNOWN if it lasts until the next rate of its series */
    size_t input_row;
} Rate;

/* Adds `rate`. If it only repeats a stored rate, or adds an end to one, it replaces that instead.
 */
void rate_schedule_add(GArray *schedule, Rate rate);

/* Sets the price of `unit` for `cluster` (NULL for all) from `now` on, or for all history if there
 * has never been one. A NULL `price` only ends the current one. The price for all clusters also
 * ends those of single clusters. A new rate gets `input_row` 0. */
void rate_schedule_set_price(GArray *schedule, const char *unit, const char *cluster,
                             const char *price, int64_t now);

/* Sorts `schedule` by series and time, and clears each `valid_until` at which the next rate starts.
 * The functions below need a normalized schedule. */
void rate_schedule_normalize(GArray *schedule);

/* Two rates for the same unit that both apply to a job, and have equally many selectors. */
typedef struct {
    const Rate *rate, *other; /* `other` is stored, or in an earlier row of the input */
    size_t input_row; /* that of `rate`, or if both are stored that of the rate that ended */
    bool is_same_series;
} RateOverlap;

/* Returns at most one RateOverlap for each rate; the caller unreferences the array.
 * Rates of different series do not overlap while a more specific rate covers their common jobs. */
GArray *rate_schedule_find_overlaps(const GArray *schedule);

typedef struct {
    int added_count, changed_count, removed_count;
} RateChanges;

RateChanges rate_schedule_compare(const GArray *old_schedule, const GArray *new_schedule);

/* Returns a text such as "cpu_hour at 0.02 for partition gpu from 2026-03-01". The caller frees it.
 */
char *rate_describe(const Rate *rate, GTimeZone *zone);
