/* Applies a seeded random sequence of changes, and after each compares the closed lines plus the
 * adjustments with charges that the test computes from its own model, in integers. */
#include "base/containers.h"
#include "query/billing/statement.h"
#include "tests/e2e/harness/harness.h"

#include <inttypes.h>

SUITE(statement_property);

static constexpr int STEP_COUNT = 32;
static constexpr int MONTH_COUNT = 5; /* from January 2026 */
static constexpr int DAY_COUNT = 151;
static constexpr int64_t FIRST_TIME = 1767225600;
static constexpr int MAX_JOB_COUNT = 20 + 3 * STEP_COUNT;
static constexpr int SERIES_LENGTH = 3;
static constexpr int64_t HALF_DAY_S = DAY_S / 2;
/* Between the second and third closing. The third and fifth follow a pruning. */
static constexpr int ZONE_CHANGE_STEP = 10;
static constexpr int STEPS_PER_MONTH = STEP_COUNT / MONTH_COUNT;

static const char *const accounts[] = { "optics", "plasma", "genetics" };
static const char *const departments[] = { "physics", "biology" };
static const char *const partitions[] = { "batch", "fast" };

typedef struct {
    int64_t start_time, end_time;
    unsigned user, account, partition, cpus;
    bool exists, is_preempted, is_pruned;
} ModelJob;

/* The jobs after a load, indexed by their id. */
typedef struct {
    ModelJob jobs[MAX_JOB_COUNT];
    int64_t load_id;
} ModelVersion;

typedef struct {
    int64_t valid_from;
    int price_thousandths;
} ModelRate;

typedef struct {
    GArray *versions; /* ModelVersion; the last is current */
    int job_count, closed_month_count, step;
    ModelRate rates[2][SERIES_LENGTH]; /* for all partitions, and for partitions[1] */
    int last_move_day;
    unsigned department_by_day[DAY_COUNT]; /* of accounts[0]; the others stay in departments[0] */
    bool waives_preempted;
    int64_t midnight_offset_s;               /* of the warehouse's zone, after UTC's midnight */
    int64_t closed_until_times[MONTH_COUNT]; /* of each closed month */
    int64_t pruned_time;                     /* 0 before the first pruning */
    unsigned final_version_count;            /* the versions whose load cannot be undone */
} Model;

static const char *format_iso_time(int64_t time)
{
    g_autoptr(GDateTime) date_time = g_date_time_new_from_unix_utc(time);

    return free_at_teardown(g_date_time_format(date_time, "%FT%T"), g_free);
}

static const char *format_local_time(const Model *model, int64_t time)
{
    return format_iso_time(time - model->midnight_offset_s);
}

/* `month` counts from 1, for January 2026. */
static int64_t get_month_start_time(const Model *model, int month)
{
    return day_from_date(2026, month, 1) * DAY_S + model->midnight_offset_s;
}

static ModelVersion *get_current_version(const Model *model)
{
    return &g_array_index(model->versions, ModelVersion, model->versions->len - 1);
}

/* Adds `new_count` jobs, and corrects `corrected_count` others in all but their start and user. */
static void load_jobs(Model *model, int new_count, int corrected_count)
{
    ModelVersion version = model->versions->len ? *get_current_version(model) : (ModelVersion){};
    g_autoptr(GString) dump = g_string_new(
        "JobID|Cluster|User|Account|Partition|State|Submit|Start|End|ElapsedRaw|AllocCPUS\n");
    const int first_corrected_id =
        (int)pick_index((size_t)MAX(model->job_count - corrected_count, 1));

    for (int i = 0; i < new_count + corrected_count; i++) {
        const int id = i < new_count ? model->job_count++ : first_corrected_id + i - new_count;
        ModelJob *job = &version.jobs[id];

        if (job->is_pruned)
            continue;
        if (!job->exists)
            *job = (ModelJob){ .start_time = FIRST_TIME + pick_index((DAY_COUNT - 20) * DAY_S),
                               .user = pick_index(2),
                               .exists = true };
        job->end_time = job->start_time + 1 + pick_index(20 * DAY_S);
        job->account = pick_index(G_N_ELEMENTS(accounts));
        job->partition = pick_index(G_N_ELEMENTS(partitions));
        job->cpus = 1 + pick_index(64);
        job->is_preempted = pick_index(4) == 0;
        g_string_append_printf(dump, "%d|west|user%u|%s|%s|%s|%s|%s|%s|%" PRId64 "|%u\n", id + 1,
                               job->user, accounts[job->account], partitions[job->partition],
                               job->is_preempted ? "PREEMPTED" : "COMPLETED",
                               format_iso_time(job->start_time), format_iso_time(job->start_time),
                               format_iso_time(job->end_time), job->end_time - job->start_time,
                               job->cpus);
    }
    if (!strchr(dump->str, '\n')[1])
        return;
    write_file("jobs.psv", dump->str);
    run_program("ingest jobs.psv --tz UTC --observed-at 2026-07-01T00:%02d", model->step);
    version.load_id = (int64_t)query_number("SELECT max(load_id) FROM eff.loads");
    g_array_append_val(model->versions, version);
}

static void load_late_jobs(Model *model)
{
    load_jobs(model, 3, 0);
}

static void correct_jobs(Model *model)
{
    load_jobs(model, 0, 3);
}

static void unload_last_jobs(Model *model)
{
    if (model->versions->len == model->final_version_count)
        return;
    run_program("db unload %" PRId64 " --yes", get_current_version(model)->load_id);
    g_array_set_size(model->versions, model->versions->len - 1);
}

/* Returns the time of a rate that follows one at `previous_time`: a midnight or a noon. */
static int64_t pick_rate_time(const Model *model, int64_t previous_time, int64_t stored_time)
{
    const int64_t time = previous_time + (1 + pick_index(100)) * HALF_DAY_S;

    if (stored_time > previous_time && stored_time < model->pruned_time)
        return stored_time;
    /* No other noon of a pruned day is accepted. */
    return time < model->pruned_time ? time + (time + model->midnight_offset_s) % DAY_S : time;
}

/* The hours before the first rate are unpriced. */
static void replace_rates(Model *model)
{
    g_autoptr(GString) csv = g_string_new("valid_from,partition,unit,price\n");

    for (int series = 0; series < 2; series++) {
        int64_t time = FIRST_TIME - 10 * DAY_S;

        for (int i = 0; i < SERIES_LENGTH; i++) {
            time = pick_rate_time(model, time, model->rates[series][i].valid_from);
            model->rates[series][i] = (ModelRate){ time, 1 + (int)pick_index(999) };
            g_string_append_printf(csv, "%s,%s,cpu_hour,0.%03d\n", format_local_time(model, time),
                                   series ? partitions[1] : "",
                                   model->rates[series][i].price_thousandths);
        }
    }
    write_file("rates.csv", csv->str);
    run_program("rates import --replace rates.csv");
}

static void load_account_tree(Model *model, int day, unsigned department)
{
    write_file("tree.psv",
               format_string("Cluster|Account|ParentName|User\nwest|root||\nwest|physics|root|\n"
                             "west|biology|root|\nwest|plasma|physics|\nwest|genetics|physics|\n"
                             "west|optics|%s|\n",
                             departments[department]));
    /* Its day is the same in both zones. */
    run_program("ingest tree.psv --observed-at %s",
                format_local_time(model, FIRST_TIME + day * DAY_S + HALF_DAY_S));
    for (model->last_move_day = day; day < DAY_COUNT; day++)
        model->department_by_day[day] = department;
}

static void move_account(Model *model)
{
    load_account_tree(model, model->last_move_day + 1 + (int)pick_index(25),
                      !model->department_by_day[DAY_COUNT - 1]);
}

static void toggle_waiver(Model *model)
{
    model->waives_preempted = !model->waives_preempted;
    run_program("db set charge-preempted %s", model->waives_preempted ? "no" : "yes");
}

/* The bounds of the closed months become noons, and so do the rates' midnights. */
static void change_time_zone(Model *model)
{
    run_program("db set timezone Etc/GMT+12");
    model->midnight_offset_s = HALF_DAY_S;
}

static void close_next_month(Model *model)
{
    const int month = ++model->closed_month_count;

    run_program("statement close --month 2026-%02d", month);
    model->closed_until_times[month - 1] = get_month_start_time(model, month + 1);
}

/* Returns the costs of the summary, of the usage views and of a budget. */
static const char *read_costs(void)
{
    return format_string(
        "%s%s",
        run_program(
            "--all --by day,account -o day,account,jobs,cpu_hours,cost --sort day,account --csv")
            ->out,
        run_sql("SELECT concat_ws(' ', day, sum(cost)) FROM eff.usage_daily GROUP BY day UNION ALL"
                " SELECT concat_ws(' ', month, sum(cost)) FROM eff.usage_monthly GROUP BY month"
                " UNION ALL SELECT used::text FROM eff.budgets ORDER BY 1"));
}

/* Prunes the closed months while they have adjustments, and sometimes the next month too. */
static void prune_jobs(Model *model)
{
    const int month = model->closed_month_count + 1 + (int)pick_index(2);

    load_late_jobs(model);
    replace_rates(model);

    const char *costs = read_costs();
    run_program("db prune --before 2026-%02d --yes", month);
    assert_same_text(read_costs(), costs, "the costs after pruning");
    model->pruned_time = MAX(model->pruned_time, get_month_start_time(model, month));
    model->final_version_count = model->versions->len;
    for (int id = 0; id < model->job_count; id++) {
        ModelJob *job = &get_current_version(model)->jobs[id];

        job->is_pruned |= job->exists && job->end_time < get_month_start_time(model, month);
    }
}

static void add_to_sum(GTree *sums, const char *key, int64_t value)
{
    int64_t *sum = g_tree_lookup(sums, key);

    if (!sum)
        g_tree_insert(sums, g_strdup(key), sum = g_new0(int64_t, 1));
    *sum += value;
}

static int compare_keys(const void *a, const void *b, void *)
{
    return strcmp(a, b);
}

static GTree *create_sums(void)
{
    return free_at_teardown(g_tree_new_full(compare_keys, NULL, g_free, g_free),
                            (GDestroyNotify)g_tree_unref);
}

/* Returns "KEY SUM" for each sum that is not 0 after a rounded division by `divisor`. */
static const char *format_sums(GTree *sums, int64_t divisor)
{
    GString *text = g_string_new(NULL);

    for (GTreeNode *node = g_tree_node_first(sums); node; node = g_tree_node_next(node)) {
        const int64_t sum = (*(int64_t *)g_tree_node_value(node) + divisor / 2) / divisor;

        if (sum)
            g_string_append_printf(text, "%s %" PRId64 "\n", (char *)g_tree_node_key(node), sum);
    }
    return free_at_teardown(g_string_free(text, false), g_free);
}

/* Adds the price in thousandths times the CPU seconds of `job` from `since` to `until`. */
static void add_expected_charge(GTree *sums, const Model *model, const ModelJob *job, int64_t since,
                                int64_t until)
{
    const int64_t day = (since - model->midnight_offset_s - FIRST_TIME) / DAY_S;
    const unsigned department = job->account ? 0 : model->department_by_day[day];
    const char *partition = "";
    int price = 0, month = 1;

    while (month <= model->closed_month_count && since >= model->closed_until_times[month - 1])
        month++;
    for (unsigned series = 0; series <= job->partition; series++) {
        for (int i = 0; i < SERIES_LENGTH && model->rates[series][i].valid_from <= since; i++) {
            price = model->rates[series][i].price_thousandths;
            partition = series ? partitions[1] : "";
        }
    }

    g_autofree char *key =
        g_strdup_printf("2026-%02d-01 %s %s user%u %s %d", month, departments[department],
                        accounts[job->account], job->user, partition, price);
    if (!job->is_preempted || !model->waives_preempted)
        add_to_sum(sums, key, (until - since) * job->cpus * price);
}

/* Returns the cents of each line of each closed month, and of the open time after them. */
static const char *compute_expected_lines(const Model *model)
{
    GTree *sums = create_sums();

    for (int id = 0; id < model->job_count; id++) {
        const ModelJob *job = &get_current_version(model)->jobs[id];

        for (int64_t time = job->start_time, end_time; time < job->end_time; time = end_time) {
            end_time = MIN(job->end_time, (time / HALF_DAY_S + 1) * HALF_DAY_S);
            add_expected_charge(sums, model, job, time, end_time);
        }
    }
    return format_sums(sums, 10 * HOUR_S);
}

/* Returns the sums in cents of the lines for each usage period. Adds to `adjustment_count`. */
static const char *read_actual_lines(int *adjustment_count)
{
    g_auto(ConnectionOptions) options = { .conninfo = g_strdup(get_conninfo()) };
    g_auto(QuerySpec) spec = { .period_options.year = g_strdup("2026") };
    g_autoptr(GError) error = NULL;
    g_autoptr(Session) session = session_open(&options, ACCESS_READ, &error);
    g_autoptr(ResultTable) lines = session && query_spec_bind(&spec, session, &error)
                                       ? statement_fetch_lines(&spec, &error)
                                       : NULL;
    GTree *sums = create_sums();

    cr_assert(lines, "%s", error->message);
    for (ResultRow line = { lines, 0 }; line.index < lines->row_count; line.index++) {
        if (!result_row_get_text(line, "amount"))
            continue;

        g_autofree char *key = g_strdup_printf(
            "%s %s %s %s %s %ld", result_row_get_text(line, "usage_from"),
            result_row_get_text(line, "department"), result_row_get_text(line, "account"),
            result_row_get_text(line, "username"),
            result_row_get_text(line, "rate_partition") ?: "",
            lround(1000 * result_row_get_number(line, "price")));
        add_to_sum(sums, key, lround(100 * result_row_get_number(line, "amount")));
        *adjustment_count += result_row_has_value(line, "kind", "adjustment");
    }
    return format_sums(sums, 1);
}

static const char *read_closed_rows(int month_count)
{
    return run_sql(format_string(
        "SELECT r::text FROM eff.statements r WHERE extract(month FROM period_from) <= %1$d UNION ALL"
        " SELECT r::text FROM eff.statement_jobs r WHERE extract(month FROM period_from) <= %1$d ORDER BY 1",
        month_count));
}

Test(statement_property, closed_lines_plus_adjustments_equal_the_current_charges)
{
    static void (*const changes[])(Model *) = { load_late_jobs, correct_jobs, unload_last_jobs,
                                                replace_rates,  move_account, toggle_waiver };
    g_autoptr(GArray) versions = ARRAY_NEW(ModelVersion);
    Model model = { .versions = versions, .final_version_count = 1 };
    int adjustment_count = 0;

    load_jobs(&model, 20, 0);
    load_account_tree(&model, 0, 0);
    replace_rates(&model);
    run_sql(
        "INSERT INTO eff_store.budget_entry (account, cluster, unit, amount, valid_from, valid_until, note)"
        " VALUES ('physics', '', 'money', 1, '2026-01-01', '2027-01-01', '')");
    for (model.step = 1; model.step <= STEP_COUNT; model.step++) {
        const int month_count = model.closed_month_count;
        const char *closed_rows = read_closed_rows(month_count);
        const char *label = format_string("step %d", model.step);

        if (model.step % STEPS_PER_MONTH == 1 && month_count < MONTH_COUNT)
            close_next_month(&model);
        else if (model.step == ZONE_CHANGE_STEP)
            change_time_zone(&model);
        else if (model.step > ZONE_CHANGE_STEP && model.step % (2 * STEPS_PER_MONTH) == 0)
            prune_jobs(&model);
        else
            PICK_ELEMENT(changes)(&model);
        assert_same_text(read_actual_lines(&adjustment_count), compute_expected_lines(&model),
                         label);
        assert_same_text(read_closed_rows(month_count), closed_rows, label);
    }
    cr_expect_gt(adjustment_count, 0);

    /* A row without a job is a remainder that the jobs do not explain, unless they were pruned. */
    expect_text(
        run_sql(format_string("SELECT r::text FROM eff.statement_jobs r WHERE job_id IS NULL"
                              " AND (period_from < '2026-03-01' OR usage_from >= '%.10s')",
                              format_local_time(&model, model.pruned_time))),
        "");
}
