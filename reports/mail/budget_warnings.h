/* Warns the coordinators of an account when the use of its budget reaches a threshold. */
#pragma once

#include "reports/mail/notify.h"

#define DEFAULT_BUDGET_THRESHOLDS "80,90,100"

/* Returns the ascending percentages (int) in `list`, a value of --budget-thresholds; none for
 * "none". Fails with ERROR_INVALID_ARGUMENT. */
[[nodiscard]] GArray *budget_thresholds_parse(const char *list, GError **error);

/* Sends or previews a mail for the highest of `thresholds` that each current budget has reached,
 * unless its recipient has had it, and logs a summary. Applies the filters of `spec` on accounts
 * and clusters to the budgets, and those on users to the recipients. Sets `rejected_count` to the
 * number of mails that sendmail rejected. */
[[nodiscard]] bool budget_warnings_send(const NotifySettings *settings, const GArray *thresholds,
                                        const QuerySpec *spec,
                                        ConnectionOptions *connection_options, int *rejected_count,
                                        GError **error);
