#include "ingest/samples/prometheus/presets.h"

#include "base/config.h"
#include "base/containers.h"
#include "base/embed.h"

#include <math.h>

#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_:"

static const char builtin_presets[] = {
#embed "exporters.conf" suffix(, 0)
};

static const char *const figure_keys[] = {
    [SAMPLE_CPU_SECONDS] = "cpu-seconds",
    [SAMPLE_MEMORY_BYTES] = "memory-bytes",
    [SAMPLE_GPU_UTILIZATION] = "gpu-utilization",
    [SAMPLE_GPU_MEMORY_BYTES] = "gpu-memory-bytes",
    [SAMPLE_GPU_CAPACITY_BYTES] = "gpu-capacity-bytes",
};

static const char *const other_keys[] = { "matchers",    "job-label",     "node-labels",
                                          "gpu-labels",  "sum-label",     "figures-from",
                                          "join-metric", "join-matchers", "join-labels",
                                          NULL };

FigureGroup figure_get_group(SampleKind kind)
{
    if (kind == SAMPLE_CPU_SECONDS)
        return FIGURE_GROUP_CPU;
    return kind == SAMPLE_MEMORY_BYTES ? FIGURE_GROUP_MEMORY : FIGURE_GROUP_GPU;
}

static void preset_free(void *data)
{
    Preset *preset = data;

    FOR_EACH_ELEMENT (Formula, formula, preset->formulas)
        g_array_unref(formula->terms);
    g_array_unref(preset->formulas);
    g_ptr_array_unref(preset->metrics);
    g_strfreev(preset->node_labels);
    g_strfreev(preset->gpu_labels);
    g_strfreev(preset->join_labels);
    g_strfreev(preset->joined_labels);
    g_free(preset->name);
    g_free(preset->matchers);
    g_free(preset->job_label);
    g_free(preset->sum_label);
    g_free(preset->join_metric);
    g_free(preset->join_matchers);
    g_free(preset);
}

/* Returns whether `name` is `base`, or `base` with a suffix after a period. */
static bool has_base_name(const char *name, const char *base)
{
    Span rest = span_from_string(name);

    return span_equals_string(span_consume_field(&rest, '.'), base);
}

static bool parse_figure_key(const char *key, SampleKind *kind)
{
    for (size_t i = 0; i < G_N_ELEMENTS(figure_keys); i++) {
        if (has_base_name(key, figure_keys[i])) {
            *kind = (SampleKind)i;
            return true;
        }
    }
    return false;
}

/* Returns NULL for an empty value too, so that a site can remove a built-in key. */
static char *get_value(GKeyFile *file, const char *section, const char *key)
{
    g_autofree char *value = g_key_file_get_value(file, section, key, NULL);

    return value && *g_strstrip(value) ? g_steal_pointer(&value) : NULL;
}

static GStrv get_list(GKeyFile *file, const char *section, const char *key)
{
    g_autofree char *value = get_value(file, section, key);

    return text_split_list(value ? value : "");
}

/* Parses `METRIC` or `METRIC * SCALE` at `*cursor`, and advances it past any following spaces. */
static bool parse_term(Preset *preset, char **cursor, FormulaTerm *term)
{
    *cursor += strspn(*cursor, " ");

    const size_t length = strspn(*cursor, NAME_CHARACTERS);
    g_autofree char *metric = g_strndup(*cursor, length);
    unsigned index = preset->metrics->len;

    if (!length || g_ascii_isdigit(*metric))
        return false;
    if (!g_ptr_array_find_with_equal_func(preset->metrics, metric, g_str_equal, &index))
        g_ptr_array_add(preset->metrics, g_steal_pointer(&metric));
    *term = (FormulaTerm){ index, 1 };
    *cursor += length + strspn(*cursor + length, " ");
    if (**cursor == '*')
        term->scale = g_ascii_strtod(*cursor + 1, cursor);
    *cursor += strspn(*cursor, " ");
    return isfinite(term->scale) && term->scale != 0;
}

static bool add_formula(Preset *preset, SampleKind kind, char *text)
{
    const Formula formula = { kind, ARRAY_NEW(FormulaTerm) };

    g_array_append_val(preset->formulas, formula);
    preset->has_group[figure_get_group(kind)] = true;
    for (FormulaTerm term; parse_term(preset, &text, &term); text++) {
        g_array_append_val(formula.terms, term);
        if (*text != '+')
            return !*text;
    }
    return false;
}

/* Adds the figures of `section` to `preset`, and validates the names of its other keys. */
static bool read_formulas(Preset *preset, GKeyFile *file, const char *section, GError **error)
{
    g_auto(GStrv) keys = g_key_file_get_keys(file, section, NULL, NULL);

    if (!keys)
        return fail_usage(error, "figures-from is \"%s\", which is not a section", section);
    for (char **key = keys; *key; key++) {
        g_autofree char *value = get_value(file, section, *key);
        SampleKind kind;

        if (g_strv_contains(other_keys, *key))
            continue;
        if (!parse_figure_key(*key, &kind))
            return fail_usage(error, "unknown key %s", *key);
        if (value && !add_formula(preset, kind, value))
            return fail_usage(error, "%s is \"%s\"; expected METRIC [* SCALE], joined by +", *key,
                              value);
    }
    return true;
}

static bool read_join_labels(Preset *preset, GKeyFile *file, GError **error)
{
    preset->join_labels = get_list(file, preset->name, "join-labels");
    preset->joined_labels = g_new0(char *, g_strv_length(preset->join_labels) + 1);
    for (size_t i = 0; preset->join_labels[i]; i++) {
        char *separator = strchr(preset->join_labels[i], '=');

        if (!separator)
            return fail_usage(error, "join-labels has \"%s\"; expected LABEL=LABEL",
                              preset->join_labels[i]);
        *separator = '\0';
        g_strchomp(preset->join_labels[i]);
        preset->joined_labels[i] = g_strchug(g_strdup(separator + 1));
    }
    return true;
}

static bool check_preset(const Preset *preset, GError **error)
{
    const bool has_gpu = preset->has_group[FIGURE_GROUP_GPU];

    if (!preset->job_label || !*preset->node_labels)
        return fail_usage(error, "job-label and node-labels are required");
    if (has_gpu != (*preset->gpu_labels != NULL))
        return fail_usage(error, "gpu-labels is required with GPU figures, and only with them");
    if (has_gpu && (preset->has_group[FIGURE_GROUP_CPU] || preset->has_group[FIGURE_GROUP_MEMORY]))
        return fail_usage(error, "GPU figures need a section without cpu-seconds and memory-bytes");
    if (!preset->join_metric != !*preset->join_labels)
        return fail_usage(error, "join-metric and join-labels require each other");
    return preset->join_metric || !g_str_equal(preset->job_label, VALUE_LABEL) ||
           fail_usage(error, "job-label " VALUE_LABEL " requires join-metric");
}

/* Appends `section` to `presets`, unless it has no figures. */
static bool add_preset(GPtrArray *presets, GKeyFile *file, const char *section, GError **error)
{
    g_autofree char *figure_section = get_value(file, section, "figures-from");
    Preset *preset = g_new(Preset, 1);

    *preset = (Preset){
        .name = g_strdup(section),
        .matchers = get_value(file, section, "matchers"),
        .job_label = get_value(file, section, "job-label"),
        .sum_label = get_value(file, section, "sum-label"),
        .node_labels = get_list(file, section, "node-labels"),
        .gpu_labels = get_list(file, section, "gpu-labels"),
        .metrics = g_ptr_array_new_with_free_func(g_free),
        .formulas = ARRAY_NEW(Formula),
        .join_metric = get_value(file, section, "join-metric"),
        .join_matchers = get_value(file, section, "join-matchers"),
    };
    g_ptr_array_add(presets, preset);
    if (!read_formulas(preset, file, section, error) ||
        (figure_section && !read_formulas(preset, file, figure_section, error)))
        return false;
    if (!preset->formulas->len)
        return g_ptr_array_remove(presets, preset);
    return read_join_labels(preset, file, error) && check_preset(preset, error);
}

static bool apply_site_file(GKeyFile *file, const char *path, GError **error)
{
    g_autoptr(GKeyFile) site_file = g_key_file_new();
    g_autoptr(GError) cause = NULL;

    /* A syntax error would quote the line, and `path` may name a token file by mistake. */
    if (!config_load_key_file(site_file, path, &cause))
        return fail_usage(error, "exporter-file %s: %s", path,
                          cause->domain == G_FILE_ERROR
                              ? cause->message
                              : "expected a [section], then key = value lines");

    g_auto(GStrv) sections = g_key_file_get_groups(site_file, NULL);
    for (char **section = sections; *section; section++) {
        g_auto(GStrv) keys = g_key_file_get_keys(site_file, *section, NULL, NULL);

        for (char **key = keys; *key; key++) {
            g_autofree char *value = g_key_file_get_value(site_file, *section, *key, NULL);

            g_key_file_set_value(file, *section, *key, value);
        }
    }
    return true;
}

static bool add_exporter(GPtrArray *presets, GKeyFile *file, const char *exporter, GError **error)
{
    g_auto(GStrv) sections = g_key_file_get_groups(file, NULL);
    g_autoptr(GString) known_names = g_string_new(NULL);
    const unsigned earlier_count = presets->len;

    for (char **section = sections; *section; section++) {
        if (!strchr(*section, '.'))
            g_string_append_printf(known_names, "%s%s", known_names->len ? ", " : "", *section);
        if (has_base_name(*section, exporter) && !add_preset(presets, file, *section, error)) {
            g_prefix_error(error, "preset [%s]: ", *section);
            return false;
        }
    }
    return presets->len > earlier_count ||
           fail_usage(error, "exporter \"%s\" has no preset with figures; expected one of: %s",
                      exporter, known_names->str);
}

GPtrArray *presets_read(const char *exporters, const char *site_path, GError **error)
{
    g_autoptr(GKeyFile) file = g_key_file_new();
    g_autoptr(GPtrArray) presets = g_ptr_array_new_with_free_func(preset_free);
    g_auto(GStrv) names = text_split_list(exporters ? exporters : "");

    if (!g_key_file_load_from_data(file, builtin_presets, strlen(builtin_presets), G_KEY_FILE_NONE,
                                   error) ||
        (site_path && !apply_site_file(file, site_path, error)))
        return NULL;
    if (!*names)
        return fail_null(error, ERROR_INVALID_ARGUMENT,
                         "a Prometheus URL requires --exporter, or exporter under [prometheus]: "
                         "jobstats, ceems, dcgm or slurm-job-exporter");
    for (char **name = names; *name; name++)
        if (!add_exporter(presets, file, *name, error))
            return NULL;
    return g_steal_pointer(&presets);
}

bool presets_have_group(const GPtrArray *presets, FigureGroup group)
{
    for (unsigned i = 0; i < presets->len; i++)
        if (((const Preset *)presets->pdata[i])->has_group[group])
            return true;
    return false;
}

bool presets_have_metric_in(const GPtrArray *presets, const char *exporter,
                            char *const *metric_names)
{
    for (unsigned i = 0; i < presets->len; i++) {
        const Preset *preset = presets->pdata[i];

        if (exporter && !has_base_name(preset->name, exporter))
            continue;
        /* Joined metrics belong to another exporter. */
        if (preset->join_metric &&
            g_strv_contains((const char *const *)metric_names, preset->join_metric))
            return true;
        for (unsigned j = 0; !preset->join_metric && j < preset->metrics->len; j++)
            if (g_strv_contains((const char *const *)metric_names, preset->metrics->pdata[j]))
                return true;
    }
    return false;
}
