/* Mails each user their highest-impact findings. */
#pragma once

#include "query/spec/spec.h"
#include "reports/mail/mail.h"

typedef struct {
    bool sends; /* false to preview only */
    int quiet_days;
    double min_weight; /* a finding with a lower weight, in CPU hours, is omitted */
    Mailer mailer;
    /* Called for each mail that is previewed or that sendmail accepted. */
    void (*print_mail)(const MailMessage *message);
} NotifySettings;

/* Moves the start of `spec->period` past any pruned jobs, and logs a summary. Sets `is_empty` if
 * the warehouse has no jobs for what remains. Fails at the end if sendmail rejected any mail. */
[[nodiscard]] bool notify_users(const NotifySettings *settings, QuerySpec *spec,
                                ConnectionOptions *connection_options, bool *is_empty,
                                GError **error);
