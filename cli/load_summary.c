#include "cli/load_summary.h"

#include "ingest/source/sacct/missing_columns.h"
#include "model/job_row_set.h"

#include <inttypes.h>

static void log_orphan_count(int64_t count, const char *noun)
{
    if (count)
        log_notice("Stored, but not listed until the row of their job is loaded: %s.",
                   format_plural(count, noun).text);
}

static void log_record_counts(const LoadResult *result)
{
    const LoadCounts *counts = &result->counts;
    g_autofree char *corrected =
        counts->corrected
            ? g_strdup_printf(" (%s corrected)", format_count((double)counts->corrected).text)
            : g_strdup("");

    log_notice(
        "%s with %s: %s new, %s changed%s, %s unchanged; %s rejected.",
        format_plural(counts->added + counts->changed + counts->unchanged, "job record").text,
        format_plural(counts->steps, "step").text, format_count((double)counts->added).text,
        format_count((double)counts->changed).text, corrected,
        format_count((double)counts->unchanged).text,
        format_plural(result->rejected_rows, "row").text);
}

static void log_cluster_assignment(const LoadResult *result)
{
    if (result->former_name)
        log_notice("Cluster %s was renamed, so its input is filed under %s.", result->former_name,
                   result->renamed_cluster);
    if (result->chosen_cluster)
        log_notice("Jobs that name no cluster are filed under cluster %s.", result->chosen_cluster);
}

static void log_load_counts(const LoadRequest *request, const LoadResult *result)
{
    const LoadCounts *counts = &result->counts;

    if (!request->replay)
        log_cluster_assignment(result);
    if (result->profiles)
        log_notice("Loaded %s.", format_plural(result->profiles, "profile").text);
    if (result->events)
        log_notice("Loaded %s.", format_plural(result->events, "event").text);
    if (result->accounts)
        log_notice("Loaded %s.", format_plural(result->accounts, "account").text);
    if (request->text || request->replay || result->job_files || result->rejected_rows)
        log_record_counts(result);
    else if (request->conf)
        log_notice("Loaded the nodes and partitions of %s.", request->conf->path);
    log_orphan_count(counts->orphan_steps, "step");
    log_orphan_count(counts->orphan_summaries, "SampledUsage row");
    if (counts->overruled && !request->replay)
        log_notice(
            "A later observation overrules this input for %s. If this input is the newer, load it with an --observed-at "
            "after those in `sreport-eff db loads`.",
            format_plural(counts->overruled, "job record").text);
    if (counts->derived_again && !request->replay)
        log_notice("The nodes or settings changed the figures of %s.",
                   format_plural(counts->derived_again, "stored job record").text);
}

void load_summary_log_skipped_jobs(const LoadCounts *counts)
{
    if (counts->pruned)
        log_notice(
            "Skipped, because their months were pruned: %s. The totals keep their earlier values.",
            format_plural(counts->pruned, "job record").text);
    if (counts->uncorrectable)
        log_notice("Not corrected, because their steps were pruned: %s.",
                   format_plural(counts->uncorrectable, "job record").text);
    if (counts->too_many_steps.count)
        log_notice(
            "Loaded without their last steps, as they reach the limit of %d rows: %s, such as %" PRId64
            ".",
            JOB_MAX_ROWS, format_plural(counts->too_many_steps.count, "job").text,
            counts->too_many_steps.first_id);
    if (counts->too_many_runs.count)
        log_notice(
            "Skipped, because they exceed the limit of %d runs within a few days or without times: rows of %s, such as %" PRId64
            ".",
            JOB_MAX_RUNS, format_plural(counts->too_many_runs.count, "job id").text,
            counts->too_many_runs.first_id);
}

void load_summary_log(const LoadRequest *request, const LoadResult *result, bool quiet,
                      ExitStatus *status)
{
    g_autofree char *advice = sacct_describe_missing_columns(result->missing_columns);
    /* A rebuild reads pruned jobs again from the retained chunks, which is not an error. */
    const bool has_unloadable =
        request->replay != REPLAY_ALL &&
        (result->counts.pruned || result->counts.uncorrectable ||
         result->counts.too_many_steps.count || result->counts.too_many_runs.count);

    if (advice && !quiet)
        log_notice("%s", advice);
    if (result->has_fixed_width && !quiet)
        log_notice(
            "sacct truncates long values in fixed width: a name then ends in +, and a list is not used.");
    if (!quiet || result->rejected_rows || has_unloadable)
        log_load_counts(request, result);
    if (has_unloadable) {
        load_summary_log_skipped_jobs(&result->counts);
        *status = STATUS_ROWS_REJECTED;
    }
    if (result->rejected_rows) {
        log_notice("`sreport-eff db rejects` lists the rejected rows.");
        if (request->columns)
            log_notice(
                "If their number of fields differs, dumps with other columns were joined: load the "
                "file again with those as --columns, and both loads merge.");
        *status = STATUS_ROWS_REJECTED;
    }
}

bool load_summary_run_and_log(Session *session, const LoadRequest *request, bool quiet,
                              ExitStatus *status, GError **error)
{
    LoadResult result;

    if (!load_run(session, request, &result, error) || !session_commit(session, error))
        return false;
    session_log_creation(session);
    load_summary_log(request, &result, quiet, status);
    return true;
}
