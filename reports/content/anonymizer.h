/* Removes the names of individuals from query results, before any section or format reads them. */
#pragma once

#include "query/result_table.h"
#include "query/spec/spec.h"

typedef struct Anonymizer Anonymizer;

/* Reads the users of the warehouse, and numbers them by their CPU hours in the jobs of `spec`.
 * `subject_account`, unless NULL, is never replaced. Returns NULL on failure. */
[[nodiscard]] Anonymizer *anonymizer_new(const QuerySpec *spec, const char *subject_account,
                                         GError **error);
void anonymizer_free(Anonymizer *anonymizer);

/* Edits the columns of `table` from `first_column` on. A user becomes "User 1", free text such as a
 * job's name becomes NULL, and an account, department, partition or QOS whose name contains a
 * user's becomes "Account 1" and so on. A name has the same replacement in all tables. */
void anonymizer_edit_table(Anonymizer *anonymizer, ResultTable *table, int first_column);
