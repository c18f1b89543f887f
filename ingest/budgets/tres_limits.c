#include "ingest/budgets/tres_limits.h"

#include "base/log.h"

#include <inttypes.h>

static constexpr int64_t MILLION = 1'000'000;

enum {
    COLUMN_CLUSTER,
    COLUMN_ACCOUNT,
    COLUMN_USER,
    COLUMN_LIMITS,
    COLUMN_COUNT,
};
static const char *const headings[COLUMN_COUNT] = { "Cluster", "Account", "User", "GrpTRESMins" };

typedef struct {
    const char *name, *unit;
    int64_t default_scale; /* of a value without a suffix */
    int64_t units_per_hour;
} TresUnit;

static const TresUnit tres_units[] = {
    { "cpu", "cpu_hour", 1, 60 },         { "billing", "billing_hour", 1, 60 },
    { "gres/gpu", "gpu_hour", 1, 60 },    { "node", "node_hour", 1, 60 },
    { "mem", "gib_hour", MIB, 60 * GIB },
};

bool tres_limits_has_header(Span text)
{
    return span_contains(span_consume_field(&text, '\n'), headings[COLUMN_LIMITS]);
}

static const TresUnit *find_tres_unit(Span name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(tres_units); i++)
        if (span_equals_string(name, tres_units[i].name))
            return &tres_units[i];
    return NULL;
}

static FormatBuffer format_hours(int64_t value, int64_t units_per_hour)
{
    const int64_t millionths =
        (value % units_per_hour * MILLION + units_per_hour / 2) / units_per_hour;
    FormatBuffer hours;

    g_snprintf(hours.text, sizeof hours.text, "%" PRId64 ".%06" PRId64,
               value / units_per_hour + millionths / MILLION, millionths % MILLION);
    return hours;
}

/* Appends the limits of the account in `cells` to `limits`. */
static bool parse_account_limits(const char *const cells[COLUMN_COUNT], GArray *limits,
                                 GError **error)
{
    for (Span rest = span_from_string(cells[COLUMN_LIMITS]); rest.length;) {
        Span value_text = span_consume_field(&rest, ',');
        const Span name = span_consume_field(&value_text, '=');
        const TresUnit *tres = find_tres_unit(name);
        int64_t value;

        if (!tres) {
            log_notice("Skipped the GrpTRESMins of %.*s for account %s: no budget has that unit.",
                       SPAN_ARGS(name), cells[COLUMN_ACCOUNT]);
            continue;
        }
        if (!parse_scaled_number(value_text, 1024, tres->default_scale, &value))
            return fail(error, "account %s has an invalid GrpTRESMins: \"%s\"",
                        cells[COLUMN_ACCOUNT], cells[COLUMN_LIMITS]);

        const TresLimit limit = { g_intern_string(cells[COLUMN_CLUSTER]),
                                  g_intern_string(cells[COLUMN_ACCOUNT]), tres->unit,
                                  format_hours(value, tres->units_per_hour) };
        g_array_append_val(limits, limit);
    }
    return true;
}

static bool find_columns(const char *header, unsigned indexes[COLUMN_COUNT], GError **error)
{
    g_auto(GStrv) names = g_strsplit(header, "|", -1);

    for (int column = 0; column < COLUMN_COUNT; column++) {
        unsigned index = 0;

        while (names[index] && !g_str_equal(g_strstrip(names[index]), headings[column]))
            index++;
        if (!names[index])
            return fail(error,
                        "the header lacks the column %s; expected the output of `sacctmgr -P show "
                        "association " TRES_LIMITS_FORMAT "`",
                        headings[column]);
        indexes[column] = index;
    }
    return true;
}

static bool parse_line(const char *line, const unsigned indexes[COLUMN_COUNT], GArray *limits,
                       int *user_limit_count, GError **error)
{
    g_auto(GStrv) fields = g_strsplit(line, "|", -1);
    const char *cells[COLUMN_COUNT];

    for (int column = 0; column < COLUMN_COUNT; column++) {
        if (indexes[column] >= g_strv_length(fields))
            return fail(error, "the column %s is missing", headings[column]);
        cells[column] = g_strstrip(fields[indexes[column]]);
    }
    if (!*cells[COLUMN_LIMITS])
        return true;
    if (!*cells[COLUMN_CLUSTER] || !*cells[COLUMN_ACCOUNT])
        return fail(error, "Cluster or Account is empty");
    if (*cells[COLUMN_USER])
        ++*user_limit_count;
    else if (g_str_equal(cells[COLUMN_ACCOUNT], "root"))
        log_notice("Skipped the GrpTRESMins of account root, which Slurm ignores.");
    else
        return parse_account_limits(cells, limits, error);
    return true;
}

GArray *tres_limits_parse(const char *text, GError **error)
{
    g_autoptr(GArray) limits = g_array_new(false, false, sizeof(TresLimit));
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    unsigned indexes[COLUMN_COUNT];
    int user_limit_count = 0;

    if (!find_columns(*lines ?: "", indexes, error))
        return NULL;
    for (int i = 1; lines[i]; i++) {
        if (*g_strstrip(lines[i]) &&
            !parse_line(lines[i], indexes, limits, &user_limit_count, error)) {
            g_prefix_error(error, "line %d: ", i + 1);
            return NULL;
        }
    }
    if (user_limit_count)
        log_notice("Skipped the GrpTRESMins of %s: only accounts have budgets.",
                   format_plural(user_limit_count, "user association").text);
    return g_steal_pointer(&limits);
}
