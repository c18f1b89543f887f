#include "tests/unit/check.h"

#include "base/containers.h"
#include "model/rate_schedule.h"

/* Parses `text`, such as "cluster,partition,qos,gpu_type,price,from,until", in which times are
 * small numbers. */
static Rate parse_rate(const char *text, size_t input_row)
{
    g_auto(GStrv) cells = g_strsplit(text, ",", -1);
    Rate rate = { .unit = g_intern_string("cpu_hour"),
                  .price = g_intern_string(cells[4]),
                  .valid_from = g_ascii_strtoll(cells[5], NULL, 10),
                  .valid_until = cells[6] ? g_ascii_strtoll(cells[6], NULL, 10) : UNKNOWN,
                  .input_row = input_row };

    for (RateSelector selector = 0; selector < RATE_SELECTOR_COUNT; selector++)
        rate.selectors[selector] = *cells[selector] ? g_intern_string(cells[selector]) : NULL;
    return rate;
}

/* Both arguments are space-separated rates. */
static GArray *build_schedule(const char *stored_rates, const char *input_rates)
{
    g_auto(GStrv) stored = g_strsplit(stored_rates, " ", -1);
    g_auto(GStrv) input = g_strsplit(input_rates, " ", -1);
    GArray *schedule = ARRAY_NEW(Rate);

    for (char **text = stored; *text; text++)
        rate_schedule_add(schedule, parse_rate(*text, RATE_STORED));
    for (size_t row = 0; input[row]; row++)
        rate_schedule_add(schedule, parse_rate(input[row], row));
    rate_schedule_normalize(schedule);
    return schedule;
}

Test(rate_schedule, finds_overlaps_of_equal_rank)
{
    static const struct {
        const char *name, *stored, *input, *expected; /* "ROW/OTHER_ROW", with -1 if stored */
    } cases[] = {
        { "successive", "", ",,,,1,10 ,,,,2,20", "" },
        { "same start", "", ",,,,1,10 ,,,,2,10", "1/0" },
        { "repeated row", "", ",,,,1,10 ,,,,1,10", "1/0" },
        { "repeated stored rate", ",,,,1,10,20", ",,,,1,10", "" },
        { "another price", ",,,,1,10", ",,,,2,10", "0/-1" },
        { "another end", ",,,,1,10,20", ",,,,1,10,30", "0/-1" },
        { "end after the next start", "", ",,,,2,20 ,,,,1,10,21", "1/0" },
        { "end at the next start", "", ",,,,1,10,20 ,,,,2,20", "" },
        { "different ranks", "", ",,,,1,10 ,gpu,,,2,10 ,gpu,high,,3,10", "" },
        { "disjoint jobs", "", ",gpu,,,1,10 ,cpu,,,2,10", "" },
        { "partition and QOS", "", ",gpu,,,1,10 ,,high,,2,20", "1/0" },
        { "stored cluster and partition", "a,,,,1,0", ",gpu,,,2,20", "0/-1" },
        { "disjoint times", "", ",gpu,,,1,10,20 ,,high,,2,20", "" },
        { "covered", "", ",gpu,,,1,10 ,,high,,2,20 ,gpu,high,,3,20 ,gpu,high,,4,30", "" },
        { "covered too late", "", ",gpu,,,1,10 ,,high,,2,20 ,gpu,high,,3,21", "1/0" },
        { "cover ends", "", ",gpu,,,1,10 ,,high,,2,20 ,gpu,high,,3,20,30", "1/0" },
        { "cover is too narrow", "", ",gpu,,,1,10 ,,high,,2,10 a,gpu,high,,3,10", "1/0" },
        { "stored cover is ended", ",gpu,,,1,10 ,,high,,2,10 ,gpu,high,,3,10", ",gpu,high,,3,10,20",
          "0/-1" },
    };

    FOR_EACH_CASE (c, cases) {
        g_autoptr(GArray) schedule = build_schedule(c->stored, c->input);
        g_autoptr(GArray) overlaps = rate_schedule_find_overlaps(schedule);
        g_autoptr(GString) rows = g_string_new(NULL);

        FOR_EACH_ELEMENT (const RateOverlap, overlap, overlaps)
            text_append_phrase(rows, "%d/%d", (int)overlap->input_row,
                               (int)overlap->other->input_row);
        expect_text(c->name, rows->str, c->expected);
    }
}

Test(rate_schedule, the_first_price_covers_all_history_and_a_change_holds_from_now)
{
    static const struct {
        const char *name, *stored, *cluster, *price, *expected; /* the time is 50 */
    } cases[] = {
        { "first", "", NULL, "1", ",,,,1,0" },
        { "first beside a partition's", ",gpu,,,2,10", NULL, "1", ",,,,1,0 ,gpu,,,2,10" },
        { "change", ",,,,1,0", NULL, "2", ",,,,1,0 ,,,,2,50" },
        { "same price", ",,,,1,0", NULL, "1", ",,,,1,0" },
        { "two changes in a second", ",,,,1,0 ,,,,2,50", NULL, "3", ",,,,1,0 ,,,,3,50" },
        { "end", ",,,,1,0", NULL, NULL, ",,,,1,0,50" },
        { "end in the second of a change", ",,,,1,0 ,,,,2,50", NULL, NULL, ",,,,1,0,50" },
        { "after an end", ",,,,1,0,20", NULL, "2", ",,,,1,0,20 ,,,,2,50" },
        { "before a future rate", ",,,,1,0 ,,,,3,90", NULL, "2", ",,,,1,0 ,,,,2,50 ,,,,3,90" },
        { "first of a cluster", "b,,,,2,0", "a", "1", "a,,,,1,0 b,,,,2,0" },
        { "cluster that had the common price", ",,,,1,0", "a", "2", ",,,,1,0 a,,,,2,50" },
        { "common price ends a cluster's", "a,,,,2,0", NULL, "1", ",,,,1,0 a,,,,2,0,50" },
    };

    FOR_EACH_CASE (c, cases) {
        g_autoptr(GArray) schedule = build_schedule(c->stored, "");
        g_autoptr(GArray) expected = build_schedule(c->expected, "");

        rate_schedule_set_price(schedule, g_intern_string("cpu_hour"), g_intern_string(c->cluster),
                                g_intern_string(c->price), 50);
        rate_schedule_normalize(schedule);

        const RateChanges changes = rate_schedule_compare(expected, schedule);
        expect_true(c->name,
                    !changes.added_count && !changes.changed_count && !changes.removed_count);
    }
}

Test(rate_schedule, counts_changes)
{
    g_autoptr(GArray) old_schedule = build_schedule(",,,,1,0 ,,,,2,10 ,gpu,,,3,0 ,,high,,4,0", "");
    g_autoptr(GArray) new_schedule =
        build_schedule(",,,,1,0,10 ,,,,9,10 ,gpu,,,3,0,5 a,,,,4,0", "");
    const RateChanges changes = rate_schedule_compare(old_schedule, new_schedule);

    expect_number("added", changes.added_count, 1);
    expect_number("changed", changes.changed_count, 2);
    expect_number("removed", changes.removed_count, 1);
}
