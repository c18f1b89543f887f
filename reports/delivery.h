/* Builds reports, and writes or mails them. */
#pragma once

#include "query/spec/spec.h"
#include "reports/destination.h"
#include "reports/mail/mail.h"

typedef struct {
    ReportDestination destination;
    char *each;       /* "user", "account" or "department" for one report each, or NULL */
    GStrv recipients; /* comma lists until report_delivery_resolve() splits them; may be NULL */
    char *sections;   /* a comma list, or NULL */
    bool is_anonymous, shows_names; /* --anonymous and --with-names */
    Mailer mailer;
} ReportDelivery;

/* Checks the parameters against the filters of `spec`, and completes them from `config`. The caller
 * clears `mailer`. */
[[nodiscard]] bool report_delivery_resolve(ReportDelivery *delivery, const QuerySpec *spec,
                                           GKeyFile *config, GError **error);

/* Logs the warnings of the queries. Sets `is_empty` if `each` finds no subject. */
[[nodiscard]] bool report_deliver(const ReportDelivery *delivery, const QuerySpec *spec,
                                  ConnectionOptions *connection_options, bool *is_empty,
                                  GError **error);
