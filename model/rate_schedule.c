#include "model/rate_schedule.h"

#include "base/containers.h"

#include <stdlib.h>

const char *const rate_selector_names[] = { "cluster", "partition", "qos", "gpu_type" };
const char *const rate_unit_names[] = { "cpu_hour", "core_hour",    "gpu_hour", "node_hour",
                                        "gib_hour", "billing_hour", NULL };

static constexpr int64_t NO_END = INT64_MAX;

static int compare_series(const Rate *a, const Rate *b)
{
    int order = strcmp(a->unit, b->unit);

    for (RateSelector selector = 0; selector < RATE_SELECTOR_COUNT && !order; selector++)
        order = g_strcmp0(a->selectors[selector], b->selectors[selector]);
    return order;
}

static int compare_rates(const void *a, const void *b)
{
    return compare_series(a, b)
               ?: int64_compare(((const Rate *)a)->valid_from, ((const Rate *)b)->valid_from);
}

static int count_selectors(const Rate *rate)
{
    int count = 0;

    for (RateSelector selector = 0; selector < RATE_SELECTOR_COUNT; selector++)
        count += rate->selectors[selector] != NULL;
    return count;
}

/* Whether `rate[1]` is the next rate of the series of `rate`, which is in the sorted `schedule`. */
static bool has_successor(const GArray *schedule, const Rate *rate)
{
    return rate + 1 != (const Rate *)schedule->data + schedule->len &&
           compare_series(rate, rate + 1) == 0;
}

static int64_t get_end_time(const GArray *schedule, const Rate *rate)
{
    return replace_unknown(rate->valid_until,
                           has_successor(schedule, rate) ? rate[1].valid_from : NO_END);
}

static bool is_in_force(const GArray *schedule, const Rate *rate, int64_t time)
{
    return rate->valid_from <= time && time < get_end_time(schedule, rate);
}

void rate_schedule_add(GArray *schedule, Rate rate)
{
    FOR_EACH_ELEMENT (Rate, stored, schedule) {
        if (stored->input_row == RATE_STORED && stored->price == rate.price &&
            compare_rates(stored, &rate) == 0 &&
            (!is_known(stored->valid_until) || !is_known(rate.valid_until) ||
             stored->valid_until == rate.valid_until)) {
            rate.valid_until = MAX(rate.valid_until, stored->valid_until);
            *stored = rate;
            return;
        }
    }
    g_array_append_val(schedule, rate);
}

void rate_schedule_set_price(GArray *schedule, const char *unit, const char *cluster,
                             const char *price, int64_t now)
{
    Rate new_rate = { unit, { cluster }, price, RATE_ALL_HISTORY, UNKNOWN, 0 };
    bool is_needed = price != NULL;

    rate_schedule_normalize(schedule);
    /* In reverse, so that a removal does not shift the rates that are yet to be visited. */
    for (unsigned i = schedule->len; i-- > 0;) {
        Rate *rate = &g_array_index(schedule, Rate, i);
        const char *rate_cluster = rate->selectors[RATE_SELECTOR_CLUSTER];

        if (rate->unit != unit || count_selectors(rate) != (rate_cluster != NULL))
            continue;
        if (!rate_cluster || rate_cluster == cluster)
            new_rate.valid_from = now;
        if (cluster && rate_cluster != cluster)
            continue;
        if (rate_cluster == cluster && rate->valid_from > now)
            new_rate.valid_until = rate->valid_from;
        if (!is_in_force(schedule, rate, now))
            continue;
        if (rate_cluster == cluster && rate->price == price)
            is_needed = false;
        else if (rate->valid_from < now)
            rate->valid_until = now;
        else if (i > 0 && has_successor(schedule, rate - 1) && !is_known(rate[-1].valid_until))
            g_array_index(g_array_remove_index(schedule, i), Rate, i - 1).valid_until = now;
        else
            g_array_remove_index(schedule, i);
    }
    if (is_needed)
        g_array_append_val(schedule, new_rate);
}

void rate_schedule_normalize(GArray *schedule)
{
    g_array_sort(schedule, compare_rates);
    FOR_EACH_ELEMENT (Rate, rate, schedule)
        if (has_successor(schedule, rate) && rate[1].valid_from == rate->valid_until)
            rate->valid_until = UNKNOWN;
}

/* Whether `rate` outranks `a` and `b`, and matches every job that matches both. */
static bool covers_common_jobs(const Rate *rate, const Rate *a, const Rate *b)
{
    for (RateSelector selector = 0; selector < RATE_SELECTOR_COUNT; selector++)
        if (rate->selectors[selector] &&
            rate->selectors[selector] != (a->selectors[selector] ?: b->selectors[selector]))
            return false;
    return rate->unit == a->unit && count_selectors(rate) > count_selectors(a);
}

/* `a` and `b` belong to different series. */
static bool have_ambiguous_jobs(const GArray *schedule, const Rate *a, const Rate *b)
{
    for (RateSelector selector = 0; selector < RATE_SELECTOR_COUNT; selector++)
        if (a->selectors[selector] && b->selectors[selector] &&
            a->selectors[selector] != b->selectors[selector])
            return false;
    if (count_selectors(a) != count_selectors(b))
        return false;

    const int64_t end_time = MIN(get_end_time(schedule, a), get_end_time(schedule, b));
    for (int64_t time = MAX(a->valid_from, b->valid_from); time < end_time;) {
        int64_t covered_until = time;

        FOR_EACH_ELEMENT (const Rate, rate, schedule)
            if (covers_common_jobs(rate, a, b) && is_in_force(schedule, rate, time))
                covered_until = MAX(covered_until, get_end_time(schedule, rate));
        if (covered_until == time)
            return true;
        time = covered_until;
    }
    return false;
}

static bool overlap_in_series(const Rate *a, const Rate *b)
{
    return a->valid_from == b->valid_from ||
           (a->valid_from < b->valid_from ? a->valid_until > b->valid_from
                                          : b->valid_until > a->valid_from);
}

/* Returns the input row of `a`. Two stored rates overlap only because the input ends a rate that
 * covered them, whose row is returned instead; RATE_STORED if there is none. */
static size_t find_responsible_row(const GArray *schedule, const Rate *a, const Rate *b)
{
    FOR_EACH_ELEMENT (const Rate, rate, schedule)
        if (a->input_row == RATE_STORED && rate->input_row != RATE_STORED &&
            covers_common_jobs(rate, a, b))
            return rate->input_row;
    return a->input_row;
}

/* Orders the stored rates before those of the input, so that each pair is compared once. */
static bool is_ordered_before(const Rate *a, const Rate *b)
{
    if (a->input_row == b->input_row)
        return a < b;
    return a->input_row == RATE_STORED ||
           (b->input_row != RATE_STORED && a->input_row < b->input_row);
}

GArray *rate_schedule_find_overlaps(const GArray *schedule)
{
    GArray *overlaps = ARRAY_NEW(RateOverlap);

    FOR_EACH_ELEMENT (const Rate, rate, schedule) {
        FOR_EACH_ELEMENT (const Rate, other, schedule) {
            if (other->unit != rate->unit || !is_ordered_before(other, rate))
                continue;

            const bool is_same_series =
                memcmp(rate->selectors, other->selectors, sizeof rate->selectors) == 0;
            const bool is_overlap = is_same_series ? overlap_in_series(rate, other)
                                                   : have_ambiguous_jobs(schedule, rate, other);
            const size_t row =
                is_overlap ? find_responsible_row(schedule, rate, other) : RATE_STORED;
            if (row != RATE_STORED) {
                g_array_append_vals(overlaps, (&(RateOverlap){ rate, other, row, is_same_series }),
                                    1);
                break;
            }
        }
    }
    return overlaps;
}

RateChanges rate_schedule_compare(const GArray *old_schedule, const GArray *new_schedule)
{
    RateChanges changes = { .removed_count = (int)old_schedule->len };

    FOR_EACH_ELEMENT (const Rate, rate, new_schedule) {
        const Rate *old_rate =
            old_schedule->len
                ? bsearch(rate, old_schedule->data, old_schedule->len, sizeof(Rate), compare_rates)
                : NULL;

        changes.added_count += !old_rate;
        changes.removed_count -= old_rate != NULL;
        changes.changed_count += old_rate && (old_rate->price != rate->price ||
                                              old_rate->valid_until != rate->valid_until);
    }
    return changes;
}

char *rate_describe(const Rate *rate, GTimeZone *zone)
{
    GString *text = g_string_new(NULL);
    const char *separator = " for";

    g_string_printf(text, "%s at %s", rate->unit, rate->price);
    for (RateSelector selector = 0; selector < RATE_SELECTOR_COUNT; selector++) {
        if (!rate->selectors[selector])
            continue;
        g_string_append_printf(text, "%s %s %s", separator, rate_selector_names[selector],
                               rate->selectors[selector]);
        separator = " and";
    }
    if (rate->valid_from != RATE_ALL_HISTORY)
        g_string_append_printf(text, " from %s", format_time(zone, rate->valid_from).text);
    if (is_known(rate->valid_until))
        g_string_append_printf(text, " until %s", format_time(zone, rate->valid_until).text);
    return g_string_free(text, false);
}
