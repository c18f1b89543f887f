#include "ingest/slurm/script_check.h"

#include "base/embed.h"
#include "ingest/load/cluster_config.h"

#include <errno.h>
#include <stdio.h>

static const char script_check_partitions_sql[] = {
#embed "script_check_partitions.sql" suffix(, 0)
};

/* Slurm's default for max_script_size. */
static constexpr int64_t MAX_SCRIPT_BYTES = 4 * MIB;

GString *script_check_read_file(const char *path, GError **error)
{
    FILE *file = g_str_equal(path, "-") ? stdin : fopen(path, "r");
    g_autoptr(GString) text = g_string_sized_new(MAX_SCRIPT_BYTES + 1);

    if (file)
        g_string_set_size(text, fread(text->str, 1, MAX_SCRIPT_BYTES + 1, file));

    const int error_number = !file || ferror(file) ? errno : 0;
    if (file)
        fclose(file);
    if (error_number)
        error_set(error, ERROR_FAILED, "cannot read %s: %s", path, g_strerror(error_number));
    else if (text->len > MAX_SCRIPT_BYTES)
        error_set(error, ERROR_FAILED, "%s is over 4 MiB, which sbatch refuses", path);
    else if (strlen(text->str) < text->len)
        error_set(error, ERROR_FAILED, "%s is binary or UTF-16; sbatch refuses both", path);
    else
        return g_steal_pointer(&text);
    return NULL;
}

static void check_script_format(const GString *text, const SbatchDirectives *directives,
                                ProblemList *problems)
{
    if (strstr(text->str, "\r\n"))
        problems_add(
            problems, PROBLEM_WARNING,
            "The script has DOS line breaks, which sbatch refuses; dos2unix removes them.");
    if (g_str_has_prefix(text->str, "\xef\xbb\xbf"))
        problems_add(problems, PROBLEM_WARNING,
                     "The script starts with a byte-order mark, which sbatch refuses.");
    else if (!g_str_has_prefix(text->str, "#!"))
        problems_add(problems, PROBLEM_WARNING,
                     "sbatch refuses a script whose first line does not start with #!.");
    if (directives->has_ignored_lines)
        problems_add(
            problems, PROBLEM_WARNING,
            "sbatch ignores #SBATCH lines that are indented, or that follow a command, and the script has some.");
    if (directives->has_unmatched_quote)
        problems_add(problems, PROBLEM_INVALID,
                     "sbatch refuses an #SBATCH line with an unmatched quote.");
}

/* Returns the cluster `name`, or the only cluster if `name` is NULL. The caller frees it. */
static char *choose_cluster(const Session *session, const char *name, GError **error)
{
    g_autoptr(PGresult) result = db_query_text(
        session->conn, error,
        "SELECT DISTINCT cluster FROM eff.nodes WHERE cluster = coalesce(lower(nullif($1, '')), cluster)",
        name ? name : "", NULL);

    if (result && PQntuples(result) == 1)
        return g_strdup(db_get_text(result, 0, 0));
    if (result && PQntuples(result))
        error_set(error, ERROR_INVALID_ARGUMENT,
                  "the warehouse has several clusters; choose one with -M");
    else if (result)
        error_set(
            error, ERROR_NOT_FOUND,
            "the warehouse has no nodes%s%s; load them with `sreport-eff ingest --nodes slurm.conf`",
            name ? " of " : "", name ? name : "");
    return NULL;
}

static const char *copy_text(ScriptCheck *check, const PGresult *result, int row, int column)
{
    const char *text = db_get_text(result, row, column);

    return text ? g_string_chunk_insert(check->texts, text) : NULL;
}

static bool read_partitions(const Session *session, const char *cluster, ScriptCheck *check,
                            GError **error)
{
    g_autoptr(PGresult) result =
        db_query_text(session->conn, error, script_check_partitions_sql, cluster, NULL);

    for (int row = 0; result && row < PQntuples(result); row++) {
        const PartitionConfig partition = {
            .name = copy_text(check, result, row, 0),
            .nodelist = copy_text(check, result, row, 1),
            .is_default = db_get_integer(result, row, 2) == 1,
            .is_exclusive = db_get_integer(result, row, 3) == 1,
            .max_timelimit_s = db_get_integer(result, row, 4),
            .min_nodes = db_get_integer(result, row, 5),
            .max_nodes = db_get_integer(result, row, 6),
            .default_mem_per_cpu_bytes = db_get_integer(result, row, 7),
            .default_mem_per_node_bytes = db_get_integer(result, row, 8),
            .default_mem_per_gpu_bytes = db_get_integer(result, row, 9),
            .default_cpus_per_gpu = db_get_integer(result, row, 10),
            .max_mem_per_cpu_bytes = db_get_integer(result, row, 11),
            .max_mem_per_node_bytes = db_get_integer(result, row, 12),
        };

        g_array_append_val(check->partitions, partition);
    }
    return result != NULL;
}

#define ADD_NOTICE(check, ...) g_ptr_array_add((check)->notices, g_strdup_printf(__VA_ARGS__))

/* Adds a notice on the older releases whose prediction differs, and returns true if any does. */
static bool report_release_differences(const ClusterResources *resources, char **overrides,
                                       ScriptCheck *check)
{
    g_autoptr(GString) names = g_string_new(NULL);

    for (SlurmRelease release = 0; release < SLURM_LATEST; release++) {
        g_auto(ScriptPrediction) prediction =
            prediction_make(resources, &check->directives, overrides, release);

        if (!are_predictions_equal(&prediction, &check->prediction))
            g_string_append_printf(names, "%s%s", names->len ? ", " : "",
                                   slurm_release_get_name(release));
    }
    if (names->len)
        ADD_NOTICE(
            check,
            "The cluster's Slurm release is unknown. This result is for %s, and may not hold on %s.",
            slurm_release_get_name(SLURM_LATEST), names->str);
    return names->len > 0;
}

static bool predict_allocation(const Session *session, const char *cluster, char **overrides,
                               ScriptCheck *check, GError **error)
{
    g_autoptr(PGresult) slurm_settings =
        db_query_text(session->conn, error,
                      "SELECT string_agg(value, ',') FILTER (WHERE name LIKE 'SelectType%'),"
                      " max(value) FILTER (WHERE name = 'SLURM_VERSION')"
                      " FROM eff.slurm_settings WHERE cluster = $1 AND until_time IS NULL",
                      cluster, NULL);
    if (!slurm_settings)
        return false;

    /* Only a live Slurm reports SelectType and its version; most sites allocate whole cores. */
    const char *selection = db_get_text(slurm_settings, 0, 0) ?: "CR_Core";
    const char *version = db_get_text(slurm_settings, 0, 1);
    const ClusterResources resources = { check->nodes, check->partitions,
                                         allocation_parse_policy(selection, selection) };
    SlurmRelease release = SLURM_LATEST;
    const bool is_release_known = version && slurm_release_parse(version, &release);

    if (version && !is_release_known)
        ADD_NOTICE(check, "check models Slurm %s to %s, and the cluster runs %s.",
                   slurm_release_get_name(0), slurm_release_get_name(SLURM_LATEST), version);
    check->directives = directives_parse((Span){ check->script->str, check->script->len });
    check->prediction = prediction_make(&resources, &check->directives, overrides, release);
    check->depends_on_release =
        !is_release_known && report_release_differences(&resources, overrides, check);
    return true;
}

bool script_check_run(const Session *session, const char *cluster, char **overrides,
                      ScriptCheck *check, GError **error)
{
    ProblemList *problems = &check->prediction.problems;
    g_autofree char *name = choose_cluster(session, cluster, error);

    check->notices = g_ptr_array_new_with_free_func(g_free);
    if (!name || !(check->config = cluster_config_load(session, name, error)))
        return false;
    check->nodes = nodes_list_current(check->config->inventory);
    check->partitions = g_array_new(false, false, sizeof(PartitionConfig));
    check->texts = g_string_chunk_new(1024);
    if (!read_partitions(session, name, check, error) ||
        !predict_allocation(session, name, overrides, check, error))
        return false;
    check_script_format(check->script, &check->directives, problems);
    for (guint i = 0; problems->messages && i < problems->messages->len; i++)
        ADD_NOTICE(check, "%s", (const char *)problems->messages->pdata[i]);
    if (problems_allow_prediction(problems) &&
        !g_array_index(check->partitions, PartitionConfig, 0).name)
        ADD_NOTICE(
            check,
            "The inventory has no partitions, so any node counts, and default memory is unknown.");
    return true;
}

void script_check_clear(ScriptCheck *check)
{
    prediction_clear(&check->prediction);
    directives_clear(&check->directives);
    if (check->script)
        g_string_free(check->script, true);
    g_clear_pointer(&check->notices, g_ptr_array_unref);
    g_clear_pointer(&check->config, cluster_config_free);
    g_clear_pointer(&check->nodes, g_array_unref);
    g_clear_pointer(&check->partitions, g_array_unref);
    g_clear_pointer(&check->texts, g_string_chunk_free);
}
