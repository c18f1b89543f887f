#include "ingest/budgets/slurm_import.h"

#include "base/log.h"
#include "ingest/budgets/tres_limits.h"
#include "ingest/slurm/scontrol.h"
#include "ingest/source/input.h"

#define ENTRY_NOTE "GrpTRESMins"
static constexpr size_t MAX_FILE_BYTES = 256 * MIB;
static constexpr int EPOCH_DAYS_AFTER_SUNDAY = 4;

void slurm_budgets_clear(SlurmBudgets *budgets)
{
    g_clear_pointer(&budgets->limits, g_array_unref);
    g_clear_pointer(&budgets->reset_periods, g_hash_table_unref);
}

/* Returns the interned PriorityUsageResetPeriod of `cluster`, or "" if it is unknown. */
static const char *fetch_reset_period(const Slurm *slurm, const char *cluster)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(GHashTable) config = scontrol_read_config(slurm, cluster, &cause);

    if (!config) {
        log_notice("Cluster %s: PriorityUsageResetPeriod is unknown: %s", cluster, cause->message);
        return "";
    }

    const char *half_life = scontrol_get_text(config, "PriorityDecayHalfLife");
    if (!scontrol_value_contains(config, "PriorityType", "multifactor"))
        log_notice("Cluster %s: Slurm enforces GrpTRESMins only with "
                   "PriorityType=priority/multifactor.",
                   cluster);
    else if (half_life && strpbrk(half_life, "123456789"))
        log_notice(
            "Cluster %s: Slurm's usage decays with PriorityDecayHalfLife=%s. A budget's does "
            "not, so it runs out before Slurm enforces the limit.",
            cluster, half_life);
    return g_intern_string(scontrol_get_text(config, "PriorityUsageResetPeriod") ?: "");
}

bool slurm_budgets_fetch(const Slurm *slurm, SlurmBudgets *budgets, GError **error)
{
    g_auto(GStrv) clusters = slurm_list_clusters(slurm, error);

    if (!clusters)
        return false;

    g_autofree char *cluster_list = g_strjoinv(",", clusters);
    g_autofree char *cluster_filter = g_strconcat("cluster=", cluster_list, NULL);
    g_autoptr(GString) text = slurm_run(slurm, error, "sacctmgr", "-P", "show", "association",
                                        TRES_LIMITS_FORMAT, cluster_filter, NULL);
    if (!text || !(budgets->limits = tres_limits_parse(text->str, error)))
        return false;
    budgets->reset_periods = g_hash_table_new(g_str_hash, g_str_equal);
    for (unsigned i = 0; i < budgets->limits->len; i++) {
        const char *cluster = g_array_index(budgets->limits, TresLimit, i).cluster;

        if (!g_hash_table_contains(budgets->reset_periods, cluster))
            g_hash_table_insert(budgets->reset_periods, (void *)cluster,
                                (void *)fetch_reset_period(slurm, cluster));
    }
    return true;
}

bool slurm_budgets_is_file(const char *path)
{
    g_autoptr(InputStream) input =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? input_open(path, NULL) : NULL;

    return input && tres_limits_has_header(input_peek_prefix(input));
}

bool slurm_budgets_read_file(const char *path, SlurmBudgets *budgets, GError **error)
{
    g_autoptr(InputStream) input = input_open(path, error);
    g_autoptr(GString) text =
        input ? input_read_all(input, MAX_FILE_BYTES, "a list of associations", error) : NULL;

    if (!text)
        return false;
    budgets->reset_periods = g_hash_table_new(g_str_hash, g_str_equal);
    budgets->limits = tres_limits_parse(text->str, error);
    if (!budgets->limits)
        g_prefix_error(error, "%s: ", input_get_name(input));
    return budgets->limits != NULL;
}

/* Sets the days of `entry` to the `reset_period` that contains `today`, if it is periodic. */
static void apply_reset_period(BudgetEntry *entry, const char *reset_period, int64_t today)
{
    static const struct {
        const char *name;
        int day_count, month_count;
    } periods[] = {
        { "DAILY", 1, 0 },     { "WEEKLY", 7, 0 },  { "MONTHLY", 0, 1 },
        { "QUARTERLY", 0, 3 }, { "YEARLY", 0, 12 },
    };
    g_autoptr(GDateTime) date = g_date_time_new_from_unix_utc(today * DAY_S);

    for (size_t i = 0; i < G_N_ELEMENTS(periods); i++) {
        const int day_count = periods[i].day_count, month_count = periods[i].month_count;

        if (g_strcmp0(reset_period, periods[i].name) != 0)
            continue;
        if (day_count) {
            /* Slurm's week starts on Sunday. */
            entry->first_day = today - (today + EPOCH_DAYS_AFTER_SUNDAY) % day_count;
            entry->end_day = entry->first_day + day_count;
        } else {
            entry->first_day =
                month_get_first_day(today, -((g_date_time_get_month(date) - 1) % month_count));
            entry->end_day = month_get_first_day(entry->first_day, month_count);
        }
    }
}

/* Sets the days of `entry` that `options` give. */
static bool apply_period_options(BudgetEntry *entry, const PeriodOptions *options, GTimeZone *zone,
                                 int64_t now, GError **error)
{
    Period period;

    if (!period_resolve(options, true, zone, now, &period, error))
        return false;
    if (period_options_have_bounds(options) && (options->since || !options->until))
        entry->first_day = day_from_time(zone, period.since);
    if (period_options_have_bounds(options) && (options->until || !options->since))
        entry->end_day = day_from_time(zone, period.until - 1) + 1;
    return true;
}

bool slurm_budgets_store(const Session *session, const SlurmBudgets *budgets,
                         const PeriodOptions *period_options, BudgetImportCounts *counts,
                         GError **error)
{
    const int64_t now = g_get_real_time() / G_USEC_PER_SEC;
    BudgetEntry defaults = {
        .first_day = UNKNOWN, .end_day = UNKNOWN, .note = ENTRY_NOTE, .is_total = true
    };

    if (!apply_period_options(&defaults, period_options, session->zone, now, error))
        return false;
    for (unsigned i = 0; i < budgets->limits->len; i++) {
        const TresLimit *limit = &g_array_index(budgets->limits, TresLimit, i);
        BudgetEntry entry = defaults;

        entry.account = limit->account;
        entry.cluster = limit->cluster;
        entry.unit = limit->unit;
        entry.amount = limit->amount.text;
        if (!period_options->all && !period_options_have_bounds(period_options))
            apply_reset_period(&entry, g_hash_table_lookup(budgets->reset_periods, limit->cluster),
                               day_from_time(session->zone, now));
        if (!budget_entry_add(session, &entry, ENTRY_NOTE, counts, error))
            return false;
    }
    return true;
}
