#include "reports/statement_export.h"

#include "base/log.h"
#include "query/billing/statement.h"
#include "query/billing/statement_sums.h"
#include "query/result_transform.h"
#include "reports/content/statement_page.h"

static bool write_files(const QuerySpec *spec, const ReportDestination *destination,
                        const char *subject, ResultTable *lines, ResultTable *jobs, GError **error)
{
    g_autoptr(Document) document = statement_page_compose(spec, lines, jobs, error);
    g_autofree char *name = g_strjoin("-", "statement", subject, NULL);
    g_autoptr(GPtrArray) files =
        document ? destination_export(destination, document, name, spec, error) : NULL;

    return files != NULL;
}

/* `column` is "account" or "department". */
static bool write_files_for_each(const QuerySpec *spec, const ReportDestination *destination,
                                 const char *column, ResultTable *lines, ResultTable *jobs,
                                 GError **error)
{
    g_autoptr(ResultTable) sums = statement_sum_lines(lines, column);
    const FilterId filter = g_str_equal(column, "account") ? FILTER_ACCOUNT : FILTER_DEPARTMENT;

    if (!sums->row_count)
        log_notice("No %s has charges in the period.", column);
    for (ResultRow row = { sums, 0 }; row.index < sums->row_count; row.index++) {
        char *subject[] = { (char *)result_row_get_text(row, column), NULL };
        QuerySpec subject_spec = *spec;

        /* A subject has a row for each currency. */
        if (row.index > 0 &&
            result_row_has_value((ResultRow){ sums, row.index - 1 }, column, *subject))
            continue;
        if (!*subject) {
            log_notice("Some lines have no %s, so no statement includes them.", column);
            continue;
        }

        g_autoptr(ResultTable) subject_lines = result_table_filter_equal(lines, column, *subject);
        g_autoptr(ResultTable) subject_jobs =
            jobs ? result_table_filter_equal(jobs, column, *subject) : NULL;
        subject_spec.filters.lists[filter] = subject;
        if (!write_files(&subject_spec, destination, *subject, subject_lines, subject_jobs, error))
            return false;
    }
    return true;
}

/* Without `each`, writes one statement, whose file names have `subject` unless it is NULL. */
static bool fetch_and_write_files(const QuerySpec *spec, const ReportDestination *destination,
                                  const char *each, const char *subject, GError **error)
{
    const bool needs_jobs = destination->formats & (1U << FILE_FORMAT_XLSX | 1U << FILE_FORMAT_CSV);
    g_autoptr(ResultTable) lines = statement_fetch_lines(spec, error);
    g_autoptr(ResultTable) jobs = lines && needs_jobs ? statement_fetch_jobs(spec, error) : NULL;

    if (!lines || (needs_jobs && !jobs))
        return false;
    for (unsigned i = 0; i < lines->warnings->len; i++)
        log_notice("%s", (const char *)lines->warnings->pdata[i]);
    return each ? write_files_for_each(spec, destination, each, lines, jobs, error)
                : write_files(spec, destination, subject, lines, jobs, error);
}

/* A --department may be at any level of the tree, so the column department cannot select its lines.
 */
static bool write_files_for_listed_departments(const QuerySpec *spec,
                                               const ReportDestination *destination, GError **error)
{
    QuerySpec department_spec = *spec;

    for (char **name = spec->filters.lists[FILTER_DEPARTMENT]; *name; name++) {
        char *department[] = { *name, NULL };

        department_spec.filters.lists[FILTER_DEPARTMENT] = department;
        if (!fetch_and_write_files(&department_spec, destination, NULL, *name, error))
            return false;
    }
    return true;
}

bool statement_export(const QuerySpec *spec, const ReportDestination *destination, const char *each,
                      GError **error)
{
    const bool is_written =
        g_strcmp0(each, "department") == 0 && spec->filters.lists[FILTER_DEPARTMENT]
            ? write_files_for_listed_departments(spec, destination, error)
            : fetch_and_write_files(spec, destination, each, statement_page_get_subject(spec),
                                    error);

    destination_warn_missing_glyphs();
    return is_written;
}
