#include "model/covered_time.h"
#include "tests/unit/check.h"

/* Times in the cases are hours after BASE_TIME, which is Monday, March 2, 00:00. */

/* `job_count` jobs with consecutive ids, which start `step_h` apart and run for `length_h`. */
typedef struct {
    int first_job_id, job_count;
    double start_h, step_h, length_h;
    bool is_queued; /* all are eligible when the first starts */
} JobSeries;

static int64_t convert_hours(double hours)
{
    return BASE_TIME + (int64_t)(hours * HOUR_S);
}

static void append_period(GString *text, Period period)
{
    g_string_append_printf(text, "%s%g..%g", text->len ? " " : "",
                           (double)(period.since - BASE_TIME) / HOUR_S,
                           (double)(period.until - BASE_TIME) / HOUR_S);
}

Test(load_interval, is_inferred_from_the_jobs)
{
    static const struct {
        const char *name, *expected;
        JobSeries series[4];
        double observed_h;
        bool mixes_loads;
    } cases[] = {
        { "no jobs", "", .series = {} },
        { "one job", "10..12", .series = { { 1, 1, 10, 0, 2, false } } },
        { "a weekend extends to the month", "-24..288",
          .series = { { 1, 480, 0, .25, .25, false }, { 481, 480, 168, .25, .25, false } } },
        { "a night extends to the day", "0..48",
          .series = { { 1, 8, 9, 1, 1, false }, { 9, 8, 33, 1, 1, false } } },
        { "but not past the observation", "0..41",
          .series = { { 1, 8, 9, 1, 1, false }, { 9, 8, 33, 1, 1, false } }, .observed_h = 42 },
        { "nor past a month boundary that the first job spans", "-25..72",
          .series = { { 1, 1, -25, 0, 2, false }, { 2, 1, 70, 0, 1, false } } },
        { "long jobs at the edges", "0..48",
          .series = { { 1, 1, -100, 0, 100.5, false },
                      { 2, 380, .25, .125, .25, false },
                      { 400, 1, 47, 0, 200, false } } },
        { "a window within a day", "10..15",
          .series = { { 1, 1, -100, 0, 110, false },
                      { 2, 320, 10, .015625, .015625, false },
                      { 400, 1, 15, 0, 50, false } } },
        { "one batch of jobs", "0..24", .series = { { 1, 640, 0, 0, 24, false } } },
        { "a queue that keeps the cluster busy", "0..480",
          .series = { { 1, 480, 0, 1, 1, true } } },
        { "a short queue does not", "0..48",
          .series = { { 1, 768, 0, .0625, .0625, false }, { 800, 9, 48, 20, 1, true } } },
        { "a shutdown is idle", "-24..720",
          .series = { { 1, 96, 0, .25, .25, false }, { 97, 96, 480, .25, .25, false } } },
        { "skipped job ids are not", "0..24 480..504",
          .series = { { 1, 96, 0, .25, .25, false }, { 2000, 96, 480, .25, .25, false } } },
        { "nor with a job that spans them", "0..24 480..504",
          .series = { { 1, 768, 0, .03125, .03125, false },
                      { 769, 1, 23, 0, 457.5, false },
                      { 9000, 768, 480, .03125, .03125, false } } },
        { "a few scattered jobs", "", .series = { { 1, 3, 0, 1000, 1, false } } },
        { "an isolated record before a dump", "0..24",
          .series = { { 1, 1, -500, 0, 1, false }, { 2000, 96, 0, .25, .25, false } } },
        { "several loads", "0..48 96..144",
          .series = { { 1, 384, 0, .125, .125, false }, { 385, 384, 96, .125, .125, false } },
          .mixes_loads = true },
    };

    FOR_EACH_CASE (c, cases) {
        g_autoptr(EndHistogram) histogram = end_histogram_new();
        g_autoptr(GString) actual = g_string_new(NULL);
        const LoadIntervalOptions options = { get_time_zone("UTC"),
                                              c->observed_h > 0 ? convert_hours(c->observed_h)
                                                                : UNKNOWN,
                                              c->mixes_loads };

        FOR_EACH_CASE (series, c->series)
            for (int i = 0; i < series->job_count; i++) {
                const double start_h = series->start_h + i * series->step_h;

                end_histogram_add_job(histogram, series->first_job_id + i,
                                      convert_hours(series->is_queued ? series->start_h : start_h),
                                      convert_hours(start_h),
                                      convert_hours(start_h + series->length_h), 1);
            }

        g_autoptr(GArray) intervals = infer_load_intervals(histogram, &options);
        for (unsigned i = 0; i < intervals->len; i++)
            append_period(actual, g_array_index(intervals, LoadInterval, i).period);
        expect_text(c->name, actual->str, c->expected);
    }
}

Test(load_interval, is_joined_with_those_of_other_loads)
{
    static const struct {
        const char *name, *expected;
        struct {
            double since_h, until_h;
            int first_job_id, last_job_id, idle_gap_h;
        } loads[2];
        double empty_dump_h[2];
    } cases[] = {
        { "a night", "9..41", .loads = { { 9, 17, 1, 50, 0 }, { 33, 41, 60, 90, 0 } } },
        { "a missing day", "0..24 48..72",
          .loads = { { 0, 24, 1, 50, 0 }, { 48, 72, 99, 150, 0 } } },
        { "consecutive job ids", "96..192",
          .loads = { { 96, 120, 1, 50, 0 }, { 168, 192, 51, 99, 0 } } },
        { "which extend the edges", "-24..96",
          .loads = { { 0, 24, 1, 50, 0 }, { 72, 90, 51, 99, 0 } } },
        { "but bridge no week", "0..24 192..216",
          .loads = { { 0, 24, 1, 50, 0 }, { 192, 216, 51, 99, 0 } } },
        { "a gap that both loads have", "0..400",
          .loads = { { 0, 120, 1, 50, 48 }, { 168, 400, 60, 99, 48 } } },
        { "a gap that one has", "0..120 168..400",
          .loads = { { 0, 120, 1, 50, 48 }, { 168, 400, 60, 99, 0 } } },
        { "empty dumps after midnight", "96..192",
          .loads = { { 96, 120, 1, 50, 0 }, { 168, 192, 60, 99, 0 } },
          .empty_dump_h = { 145, 169 } },
        { "empty dumps before midnight", "96..192",
          .loads = { { 96, 120, 1, 50, 0 }, { 168, 192, 60, 99, 0 } },
          .empty_dump_h = { 143, 167 } },
        { "one empty dump twice", "96..120 168..192",
          .loads = { { 96, 120, 1, 50, 0 }, { 168, 192, 60, 99, 0 } },
          .empty_dump_h = { 145, 146 } },
        { "a long job of a dump", "0..24",
          .loads = { { -100, 5, 7, 7, 0 }, { 0, 24, 1, 500, 0 } } },
        { "a few jobs from most of a dump's time", "0..720",
          .loads = { { 0, 720, 1, 500, 0 }, { 100, 1000, 501, 505, 300 } } },
        { "a few jobs after most of a dump's time", "0..1200",
          .loads = { { 0, 720, 1, 500, 0 }, { 600, 1200, 501, 505, 100 } } },
        { "a quiet night that overlaps a dump", "0..730",
          .loads = { { 0, 720, 1, 5000, 0 }, { 700, 730, 5002, 5003, 0 } } },
    };

    FOR_EACH_CASE (c, cases) {
        g_autoptr(GArray) intervals = g_array_new(false, false, sizeof(LoadInterval));
        g_autoptr(GArray) empty_dump_times = g_array_new(false, false, sizeof(int64_t));
        g_autoptr(GString) actual = g_string_new(NULL);

        FOR_EACH_CASE (load, c->loads) {
            const LoadInterval interval = {
                { convert_hours(load->since_h), convert_hours(load->until_h) },
                load->last_job_id - load->first_job_id + 1,
                load->first_job_id,
                load->last_job_id,
                load->idle_gap_h * HOUR_S,
                UNKNOWN,
            };

            g_array_append_val(intervals, interval);
        }
        FOR_EACH_CASE (hours, c->empty_dump_h)
            if (*hours > 0)
                g_array_append_vals(empty_dump_times, &(int64_t){ convert_hours(*hours) }, 1);

        g_autoptr(GArray) periods =
            covered_time_join_intervals(intervals, empty_dump_times, get_time_zone("UTC"));
        for (unsigned i = 0; i < periods->len; i++)
            append_period(actual, g_array_index(periods, Period, i));
        expect_text(c->name, actual->str, c->expected);
    }
}
