/* The text around the body of a mail, such as the greeting, a help link and the signature: the file
 * of [mail] template. */
#pragma once

#include "base/error.h"

#define DEFAULT_MAIL_TEMPLATE "Hello {name},\n\n{body}\n\nThank you.\n"

/* Fails unless `template` has {body} exactly once, and no placeholders but {user} and {name}
 * besides. The error names `path`. */
[[nodiscard]] bool mail_template_check(const char *template, const char *path, GError **error);

/* Returns `template` with its placeholders replaced; the values are not searched for any. The
 * trailing newlines of `body` are dropped. The caller frees the result. */
char *mail_template_expand(const char *template, const char *user, const char *name,
                           const char *body);

/* Returns the part of `template` from {body} on, for a mail that is not to a user. */
const char *mail_template_skip_greeting(const char *template);
