#include "query/utilization/wait_histogram.h"

#include "query/utilization/radix.h"

#include <math.h>

/* Below this length, compaction saves too little memory to justify a sort. */
static constexpr int MIN_ITEMS_TO_COMPACT = 65536;
/* A histogram that is merged into several others is compacted first, from this length. */
static constexpr int MIN_ITEMS_TO_PRECOMPACT = 1024;

WaitHistogram wait_histogram_new(void)
{
    return (WaitHistogram){ .items = g_array_new(false, false, sizeof(uint64_t)) };
}

void wait_histogram_clear(WaitHistogram *waits)
{
    g_clear_pointer(&waits->items, g_array_unref);
}

static void compact_items(WaitHistogram *waits)
{
    uint64_t *items = (uint64_t *)waits->items->data;
    unsigned kept_count = 0;

    if (waits->compacted_length == waits->items->len)
        return;
    radix_sort_items(waits->items);
    for (unsigned i = 0; i < waits->items->len; i++) {
        if (kept_count && (items[kept_count - 1] ^ items[i]) >> RADIX_KEY_SHIFT == 0)
            items[kept_count - 1] += (uint32_t)items[i];
        else
            items[kept_count++] = items[i];
    }
    waits->compacted_length = g_array_set_size(waits->items, kept_count)->len;
}

void wait_histogram_add_job(WaitHistogram *waits, int64_t seconds)
{
    const uint64_t item = (uint64_t)MIN(seconds, UINT32_MAX) << RADIX_KEY_SHIFT | 1;

    g_array_append_val(waits->items, item);
    waits->job_count++;
}

void wait_histogram_merge(WaitHistogram *waits, WaitHistogram *other)
{
    if (other->items->len >= MIN_ITEMS_TO_PRECOMPACT)
        compact_items(other);
    g_array_append_vals(waits->items, other->items->data, other->items->len);
    waits->job_count += other->job_count;
    if (waits->items->len > MAX(2 * waits->compacted_length, MIN_ITEMS_TO_COMPACT))
        compact_items(waits);
}

/* Returns the wait time in seconds at the zero-based `rank`. The items must be compacted. */
static double get_wait_by_rank(const WaitHistogram *waits, int64_t rank)
{
    const uint64_t *item = (const uint64_t *)waits->items->data;

    for (; rank >= (uint32_t)*item; item++)
        rank -= (uint32_t)*item;
    return (double)(*item >> RADIX_KEY_SHIFT);
}

double wait_histogram_get_percentile(WaitHistogram *waits, double fraction)
{
    if (!waits->job_count)
        return NAN;
    compact_items(waits);

    const double rank = fraction * (double)(waits->job_count - 1);
    const double low = get_wait_by_rank(waits, (int64_t)rank);
    const double high = get_wait_by_rank(waits, (int64_t)ceil(rank));
    return round((low + (high - low) * (rank - floor(rank))) * 100) / 100;
}
