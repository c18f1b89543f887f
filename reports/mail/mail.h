/* Sends mail through the site's sendmail. */
#pragma once

#include "reports/mail/address_book.h"

constexpr int MAIL_WIDTH = 72;

typedef struct {
    char **recipients; /* each satisfies mail_is_address() */
    const char *subject, *body;
    const GPtrArray *attachments; /* RenderedFile; may be NULL */
} MailMessage;

/* Returns `message` in MIME, or NULL on failure. `from` may be NULL. */
[[nodiscard]] GBytes *mail_encode_message(const MailMessage *message, const char *from,
                                          GError **error);

/* The [mail] group of the configuration file, and the portal's URL. */
typedef struct {
    GStrv sendmail;           /* the command and its arguments */
    char *from;               /* NULL for sendmail's default */
    char *domain;             /* appended to login names; NULL for none */
    char *template;           /* the contents of the site's template; NULL for none */
    GHashTable *address_book; /* see address_book_parse(); NULL for none */
    char *portal_url;         /* without a trailing slash; NULL for none */
} Mailer;

[[nodiscard]] bool mailer_configure(Mailer *mailer, GKeyFile *config, GError **error);
void mailer_clear(Mailer *mailer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Mailer, mailer_clear)

/* Returns the address of the login name `user`, which the caller frees. Returns NULL, and logs why,
 * if the user gets no mail. */
char *mailer_get_address(const Mailer *mailer, const char *user);

/* Returns `body` between the greeting of `user` and the signature. The caller frees it. */
char *mailer_format_for_user(const Mailer *mailer, const char *user, const char *body);

/* Returns `body` followed by the site's signature, if it has one. The caller frees it. */
char *mailer_append_signature(const Mailer *mailer, const char *body);

/* Returns the portal's URL for the page `name` of `collection`, such as "jobs", or NULL if the site
 * has no portal. The caller frees it. */
char *mailer_format_portal_url(const Mailer *mailer, const char *collection, const char *name);

typedef enum {
    MAIL_ACCEPTED,
    MAIL_REJECTED,
    MAIL_NOT_STARTED, /* sendmail did not run */
    MAIL_UNCONFIRMED, /* sendmail was killed, possibly after it queued the mail */
} MailStatus;

/* Sets `error` unless it returns MAIL_ACCEPTED. */
[[nodiscard]] MailStatus mail_send(const Mailer *mailer, const MailMessage *message,
                                   GError **error);
