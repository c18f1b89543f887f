/* The filters that select jobs, and their SQL. */
#pragma once

#include "base/period.h"
#include "schema/connection/session.h"
#include "schema/rollups.h"

/* The filters that take a list. A row has: its id, long and short option, help, the column of
 * eff_store.job_detail and of the rollups, the function in filters.c that appends its SQL, and its
 * FilterTitle. */
/* clang-format off */
#define LIST_FILTERS(X) \
    X(USER, "user", 'u', "Jobs of these users", "username", append_equality_test, "users", false) \
    X(EXCLUDE_USER, "exclude-user", 0, "Jobs of all but these users", "username", append_inequality_test, "without users", false) \
    X(ACCOUNT, "account", 'A', "Jobs of these accounts", "account", append_equality_test, "accounts", false) \
    X(DEPARTMENT, "department", 0, "Jobs of these accounts, or of any that were below them in the tree", "account", NULL, "departments", false) \
    X(PARTITION, "partition", 'r', "Jobs in these partitions", "partition", append_equality_test, "partitions", true) \
    X(CLUSTER, "cluster", 'M', "Jobs of these clusters", "cluster", append_equality_test, "clusters", true) \
    X(QOS, "qos", 'q', "Jobs with these QOS", "qos", append_equality_test, "QOS", true) \
    X(STATE, "state", 's', "Jobs in these states: FAILED,TO", "state_code", append_states, "states", true) \
    X(JOBS, "jobs", 'j', "These jobs: 123 (with its array), 123_7, 123+1", "job_id_raw", append_job_ids, "jobs", false) \
    X(NODES, "nodelist", 'N', "Jobs that ran on any of these nodes: cn[01-04]", "nodelist", append_nodes, "nodes", true) \
    X(NAME, "name", 0, "Jobs with these names", "job_name", append_equality_test, "job names", false) \
    X(ARCH, "arch", 0, "Jobs, and their hours, on these architectures", "arch", append_equality_test, "architectures", true) \
    X(GPU_TYPE, "gpu-type", 0, "Jobs with these GPU types", "gpu_type", append_equality_test, "GPU types", true) \
    X(FINDING, "finding", 0, "Jobs with any of these findings: low-cpu,idle-gpu", "", append_findings, "jobs with findings", true)
/* clang-format on */

typedef enum {
#define FILTER_ID(id, ...) FILTER_##id,
    LIST_FILTERS(FILTER_ID) FILTER_COUNT,
} FilterId;

/* A copy borrows the lists. */
typedef struct {
    GStrv lists[FILTER_COUNT]; /* NULL where there is no filter */
    double min_hours;
    bool with_gpus, without_gpus;
    const char *condition; /* an SQL predicate over job `j`, never user input; or NULL */
    GStrv nodelists;       /* the stored host lists that FILTER_NODES matches */
} Filters;

extern const Parameter filter_parameters[];

/* A filter's label in a report's subtitle. */
typedef struct {
    const char *label;
    bool is_public; /* its values disclose nothing about a user */
} FilterTitle;
FilterTitle filter_get_title(FilterId id);

/* Returns the JobState that the value `name` of --state selects, or 0 if it is invalid. */
int filters_parse_state(const char *name);

/* Parses the value `text` of --jobs. Sets `raw_id`, to -1 for a task or component, and the
 * inclusive range of the composite ids that it matches. Returns false if `text` is invalid. */
bool filters_parse_job_id(const char *text, int64_t *raw_id, int64_t *first_composite_id,
                          int64_t *last_composite_id);

/* Splits the comma lists in `filters`, and fails for an invalid value. It is idempotent. */
[[nodiscard]] bool filters_check(Filters *filters, GError **error);

/* Sets `nodelists` for `period`, since SQL cannot match host lists. */
[[nodiscard]] bool filters_prepare(Filters *filters, const Session *session, Period period,
                                   GError **error);

/* Sets `accounts` to a comma list of the accounts that --department selects in `period` and that
 * are outside the access scope of `session`, or to NULL if there are none. The caller frees it. */
[[nodiscard]] bool filters_list_hidden_accounts(const Filters *filters, const Session *session,
                                                Period period, char **accounts, GError **error);

/* Appends to `columns` those that a rollup needs for `filters`. Returns false if they need job
 * rows.
 */
bool filters_add_rollup_columns(const Filters *filters, GPtrArray *columns);

/* Returns whether the totals for `filters` are in a rollup that retains pruned months. */
bool filters_have_retained_rollup(const Filters *filters);

/* Appends " WHERE ..." for the jobs `j` that match and that ran or ended in `period`. --arch
 * matches every job on several architectures, and --department a job whose account was in it for a
 * part of the run; the caller must split those. */
void filters_append_where(SqlBuilder *sql, const Filters *filters, const Session *session,
                          Period period);

/* Appends " AND ..." for each filter, where `j` is a row of a rollup. --department is tested on the
 * row's first day. */
void filters_append_rollup_conditions(SqlBuilder *sql, const Filters *filters);

/* Appends " AND ..." for --department, if it is set. `time_test` is an SQL predicate that selects
 * by time among the rows `subtree` of eff_store.list_subtree(). */
void filters_append_department_test(SqlBuilder *sql, const Filters *filters, const char *time_test);

/* Returns the rule_get_mask() `bits` as an SQL array literal, which `sql` owns. */
const char *filters_format_rules(SqlBuilder *sql, uint32_t bits);
