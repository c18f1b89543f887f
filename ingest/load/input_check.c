#include "ingest/load/input_check.h"

#include "base/embed.h"
#include "model/placement.h"

#include <inttypes.h>

/* This many apparent requeues with the same time offset indicate a wrong time zone. */
static constexpr int MIN_SHIFTED_JOBS = 5;

typedef struct {
    int64_t load_id;
    char *source;
    char *unknown_nodelist; /* the node list of the first job on unknown nodes, or NULL */
    bool is_confirmed;
} CheckedLoad;

static void checked_load_free(void *pointer)
{
    CheckedLoad *load = pointer;

    g_free(load->source);
    g_free(load->unknown_nodelist);
    g_free(load);
}

bool input_check_begin(InputCheck *check, PGconn *conn, GQuark cluster, GError **error)
{
    static const char query[] = {
#embed "input_check_loads.sql" suffix(, 0)
    };
    g_autoptr(PGresult) loads =
        db_query_text(conn, error, query, cluster ? g_quark_to_string(cluster) : "", NULL);

    *check = (InputCheck){ .cluster = cluster };
    check->loads = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, checked_load_free);
    for (int row = 0; row < PQntuples(loads); row++) {
        CheckedLoad *load = g_new0(CheckedLoad, 1);

        load->load_id = db_get_integer(loads, row, 0);
        load->source = g_strdup(db_get_text(loads, row, 1));
        g_hash_table_replace(check->loads, &load->load_id, load);
    }
    return loads != NULL;
}

static CheckedLoad *find_load(const InputCheck *check, GQuark cluster, const SourceRow *job)
{
    return cluster == check->cluster ? g_hash_table_lookup(check->loads, &job->load_id) : NULL;
}

void input_check_add_job(InputCheck *check, GQuark cluster, const JobFacts *job)
{
    CheckedLoad *load = find_load(check, cluster, job->row);

    if (!load || load->is_confirmed || !job->nodelist.length)
        return;
    load->is_confirmed = placement_sum_capacity(job).nodes > 0;
    if (!load->unknown_nodelist)
        load->unknown_nodelist = text_format_excerpt(job->nodelist);
}

void input_check_add_stored_job(InputCheck *check, GQuark cluster, const SourceRow *job)
{
    CheckedLoad *load = find_load(check, cluster, job);

    if (load)
        load->is_confirmed = true;
}

static bool fail_zone_mismatch(int64_t id, int64_t shift_s, const char *others, GError **error)
{
    return fail(
        error,
        "job %" PRId64 "%s would count twice: the same run is stored, and the input's times "
        "are %" PRId64 ":%02" PRId64 " h %s. One of them was parsed in the wrong time zone; "
        "pass --tz with the time zone that sacct ran in, or remove the stored run's load "
        "with `sreport-eff db unload`",
        id, others, ABS(shift_s) / HOUR_S, ABS(shift_s) % HOUR_S / 60,
        shift_s < 0 ? "earlier" : "later");
}

/* A shifted run that overlaps its original cannot be a requeue, so it fails at once. A run shorter
 * than the offset can be one, so such runs fail only in input_check_finish(): if MIN_SHIFTED_JOBS
 * share an offset, and the input repeats no finished record unshifted. Two rows with epoch times
 * are never compared, since no time zone applies to them. */
bool input_check_add_records(InputCheck *check, const JobRecord *records, size_t count,
                             GError **error)
{
    for (const JobRecord *record = records; record < records + count; record++) {
        const SourceRow *job = record->job;

        if (!job || record->job_origins & FROM_STORE) {
            check->is_zone_confirmed |=
                job && record->job_origins & FROM_INPUT && is_known(job->end);
            continue;
        }
        for (const JobRecord *other = records; other < records + count; other++) {
            const bool comparable = other != record && other->job &&
                                    !(is_known(job->in_epoch) && is_known(other->job->in_epoch));
            const int64_t shift_s = comparable ? identity_find_zone_shift_s(other->job, job) : 0;
            const int64_t id = replace_unknown(job->parent_id, job->raw_id);

            if (shift_s && identity_has_overlap(other->job, job))
                return fail_zone_mismatch(id, shift_s, "", error);
            /* An id with more than two runs, or with an interrupted run, is a known requeue. */
            if (shift_s && count == 2 && other->job_origins == FROM_STORE &&
                !row_is_interrupted_run(other->job) &&
                ++check->job_counts[(shift_s + MAX_ZONE_SHIFT_S) / ZONE_STEP_S] ==
                    MIN_SHIFTED_JOBS) {
                check->example_id = id;
                check->example_shift_s = shift_s;
            }
        }
    }
    return true;
}

bool input_check_finish(const InputCheck *check, GError **error)
{
    GHashTableIter iterator;

    if (check->example_shift_s && !check->is_zone_confirmed)
        return fail_zone_mismatch(check->example_id, check->example_shift_s, " and others", error);
    g_hash_table_iter_init(&iterator, check->loads);
    for (void *value; g_hash_table_iter_next(&iterator, NULL, &value);) {
        const CheckedLoad *load = value;

        if (load->unknown_nodelist && !load->is_confirmed)
            return fail(error,
                        "cannot assign the jobs of %s to cluster %s: its inventory has none of "
                        "their nodes, such as %s. Pass --cluster NAME if they belong to another "
                        "cluster, or --nodes with an inventory that has those nodes",
                        load->source, g_quark_to_string(check->cluster), load->unknown_nodelist);
    }
    return true;
}
