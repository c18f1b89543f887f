#include "schema/settings.h"

#include "base/embed.h"
#include "base/times.h"

#include <inttypes.h>

static const char merged_settings_sql[] = {
#embed "settings_merged.sql" suffix(, 0)
};

static char *normalize_zone(const SettingDefinition *, const char *value)
{
    g_autoptr(GTimeZone) zone = zone_open(value, NULL);

    return zone ? g_strdup(value) : NULL;
}

static char *normalize_list(const SettingDefinition *, const char *value)
{
    g_auto(GStrv) items = text_split_list(value);

    return *items && g_utf8_validate(value, -1, NULL) ? g_strjoinv(",", items) : NULL;
}

static char *normalize_integer(const SettingDefinition *setting, const char *value)
{
    int64_t number;

    return parse_number(span_from_string(value), &number) && number >= setting->min &&
                   number <= setting->max
               ? g_strdup_printf("%" PRId64, number)
               : NULL;
}

static char *normalize_boolean(const SettingDefinition *, const char *value)
{
    if (g_strv_contains((const char *[]){ "yes", "true", "on", NULL }, value))
        return g_strdup("yes");
    return g_strv_contains((const char *[]){ "no", "false", "off", NULL }, value) ? g_strdup("no")
                                                                                  : NULL;
}

static char *normalize_decimal(const SettingDefinition *setting, const char *value)
{
    char *end;
    const double amount = g_ascii_strtod(value, &end);

    return g_ascii_isdigit(*value) && !value[strspn(value, G_CSET_DIGITS ".")] && !*end &&
                   amount >= setting->min && amount <= setting->max
               ? g_strdup(value)
               : NULL;
}

static char *normalize_currency(const SettingDefinition *, const char *value)
{
    return g_utf8_validate(value, -1, NULL) &&
                   g_regex_match_simple("^[\\pL\\p{Sc}.]{1,8}\\z", value, 0, 0)
               ? g_strdup(value)
               : NULL;
}

static char *normalize_rule_codes(const SettingDefinition *, const char *value)
{
    g_auto(GStrv) codes = text_split_list(value);

    for (char **code = codes; *code; code++)
        if (!rule_find_by_code(*code))
            return NULL;
    return normalize_list(NULL, value);
}

/* clang-format off */
/* Each macro initializes the `value_help`, `min` and `max` of a threshold setting. */
#define RANGE_SECONDS .value_help = "seconds", .min = 0, .max = INT32_MAX
#define RANGE_HOURS .value_help = "hours", .min = 0, .max = INT32_MAX
#define RANGE_PERCENT .value_help = "a percentage", .min = 0, .max = 100
#define RANGE_RATIO .value_help = "a ratio of 1 or more", .min = 1, .max = INT32_MAX
#define THRESHOLD_SETTING(member, name, default_value, type, help_text) \
    [SETTING_FIRST_THRESHOLD + THRESHOLD_##member] = { name, .help = (help_text), #default_value, normalize_decimal, true, RANGE_##type },

const SettingDefinition settings[SETTING_COUNT] = {
    [SETTING_TIMEZONE] = { "timezone", "a name such as Europe/Paris",
      "The zone of days and months, and of dumps loaded without --tz.", NULL, normalize_zone, .requires_derivation = false },
    [SETTING_ARCH_FEATURES] = { "arch-features", "a comma list of node features",
      "A node's architecture is the first of these that it has.", NULL, normalize_list, .requires_derivation = true },
    [SETTING_THREADS_PER_CORE] = { "threads-per-core", "a number from 1 to 16",
      "Slurm CPUs in a core, on nodes that no inventory lists.", NULL, normalize_integer, true, 1, 16 },
    [SETTING_SAMPLE_INTERVAL] = { "sample-interval", "seconds, from 1 to 86400",
      "JobAcctGatherFrequency. No memory waste is counted for a job shorter than two intervals.", "30", normalize_integer, true, 1, DAY_S },
    [SETTING_SSH_ADOPTED] = { "ssh-adopted", "yes or no",
      "Whether pam_slurm_adopt puts ssh logins in the job, so that a node without steps was idle.", "no", normalize_boolean, .requires_derivation = true },
    [SETTING_CPU_HOUR_PRICE] = { "cpu-hour-price", "an amount such as 0.02",
      "The rate of cpu_hour. The first covers all history, and a change holds from then on.", NULL, normalize_decimal, false, 0, INT32_MAX },
    [SETTING_GPU_HOUR_PRICE] = { "gpu-hour-price", "an amount such as 1.50",
      "The rate of gpu_hour, likewise.", NULL, normalize_decimal, false, 0, INT32_MAX },
    [SETTING_CURRENCY] = { "currency", "a code or sign such as EUR",
      "The currency of the rates.", NULL, normalize_currency, .requires_derivation = false },
    [SETTING_CHARGE_NODE_FAILURES] = { "charge-node-failures", "yes or no",
      "Whether a run that ended in a node failure is charged.", "yes", normalize_boolean, .requires_derivation = false },
    [SETTING_CHARGE_PREEMPTED] = { "charge-preempted", "yes or no",
      "Whether a preempted run is charged.", "yes", normalize_boolean, .requires_derivation = false },
    [SETTING_CO2_PER_KWH] = { "co2-per-kwh", "grams", "CO2 emissions per kWh, for reports.", NULL, normalize_decimal, false, 0, INT32_MAX },

    [SETTING_EXEMPT_USERS] = { "exempt-users", "a comma list", "Jobs of these users have no findings.", NULL, normalize_list, .requires_derivation = true },
    [SETTING_EXEMPT_ACCOUNTS] = { "exempt-accounts", "a comma list", "Jobs of these accounts have no findings.", NULL, normalize_list, .requires_derivation = true },
    [SETTING_EXEMPT_PARTITIONS] = { "exempt-partitions", "a comma list", "Jobs in these partitions have no findings.", NULL, normalize_list, .requires_derivation = true },
    [SETTING_EXEMPT_QOS] = { "exempt-qos", "a comma list", "Jobs with these QOS have no findings.", NULL, normalize_list, .requires_derivation = true },
    [SETTING_FINDINGS_OFF] = { "findings-off", "a comma list of the codes in `sreport-eff findings --help`", "These findings are disabled.", NULL, normalize_rule_codes, .requires_derivation = true },
    THRESHOLDS(THRESHOLD_SETTING)
    /* eff_store.list_floods() relies on this minimum. */
    [SETTING_FLOOD_JOBS] = { "flood-jobs", "a number, 10 or more", "short-job-flood: this many short jobs of one user in a day.", DEFAULT_FLOOD_JOBS, normalize_decimal, false, 10, INT32_MAX },
};
/* clang-format on */

bool setting_validate_value(SettingId id, const char *value, GError **error)
{
    g_autofree char *normalized = settings[id].normalize(&settings[id], value);

    return normalized || (!*value && id != SETTING_TIMEZONE) ||
           fail_usage(error, "%s cannot be \"%s\"; expected %s", settings[id].name, value,
                      settings[id].value_help);
}

bool setting_store_value(Session *session, const char *cluster, SettingId id, const char *value,
                         bool *changed, GError **error)
{
    g_autofree char *normalized =
        *value ? settings[id].normalize(&settings[id], value) : g_strdup("");

    if (id == SETTING_TIMEZONE) {
        if (is_known(session->pruned_time) && !g_str_equal(normalized, session->zone_name))
            return fail(
                error,
                "cannot change timezone, because the totals of pruned months are fixed in %s",
                session->zone_name);
        *changed |= !g_str_equal(normalized, session->zone_name);
        return db_run_text(session->conn, error, "UPDATE eff_store.warehouse SET timezone = $1",
                           normalized, NULL) &&
               session_reload(session, error);
    }

    g_autoptr(PGresult) changes = db_query_text(
        session->conn, error,
        "WITH removed AS (DELETE FROM eff_store.setting WHERE name = $2"
        "    AND (cluster = $1 AND $3 = '' OR cluster <> $1 AND $1 = '') RETURNING 1),"
        "stored AS (INSERT INTO eff_store.setting AS old SELECT $1, $2, $3 WHERE $3 <> ''"
        "    ON CONFLICT (cluster, name) DO UPDATE SET value = $3 WHERE old.value <> $3 RETURNING 1)"
        "TABLE removed UNION ALL TABLE stored",
        cluster ? cluster : "", settings[id].name, normalized, NULL);
    *changed |= settings[id].requires_derivation && changes && PQntuples(changes) > 0;
    return changes != NULL;
}

PGresult *settings_read_for_cluster(const Session *session, const char *cluster, GError **error)
{
    g_autoptr(SqlBuilder) sql = sql_new();

    sql_bind_text(sql, cluster);
    sql_append(sql, "SELECT %s", sql_bind_text(sql, session->zone_name));
    for (int id = SETTING_TIMEZONE + 1; id < SETTING_COUNT; id++)
        sql_append(sql, ", coalesce(chosen ->> '%s', %s)", settings[id].name,
                   sql_bind_text(sql, settings[id].default_value));
    sql_append(sql, " FROM (%s) AS merged", merged_settings_sql);
    return db_run_query(session->conn, sql, error);
}
