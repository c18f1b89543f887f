/* eff_store.mail: the log of notifications, which prevents duplicates. */
#pragma once

#include "query/spec/spec.h"

typedef struct {
    const char *user, *address;
    Period period;
    const char *const *finding_codes; /* NULL-terminated */
    int quiet_days;
} MailLogEntry;

/* Why a user gets no further mail. */
typedef enum {
    SUPPRESSION_NONE,
    SUPPRESSION_QUIET_DAYS,  /* they were mailed fewer than `quiet_days` ago */
    SUPPRESSION_SAME_PERIOD, /* a mail covered more than half of `period`; this takes precedence */
    SUPPRESSION_COUNT,
} MailSuppression;

[[nodiscard]] bool mail_log_check_suppressed(const Session *session, const MailLogEntry *entry,
                                             MailSuppression *suppression, GError **error);

/* Repeats that check under the writer lock. Unless `entry` is suppressed, commits it and sets `id`.
 * Here and below, `writer` must have no open transaction. */
[[nodiscard]] bool mail_log_claim(Session *writer, const MailLogEntry *entry,
                                  MailSuppression *suppression, int64_t *id, GError **error);

/* Marks entry `id` as accepted by sendmail, or else deletes it so that the next run retries. */
[[nodiscard]] bool mail_log_set_result(Session *writer, int64_t id, bool is_accepted,
                                       GError **error);
