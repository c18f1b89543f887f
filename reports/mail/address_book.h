/* The site's map from login names to mail addresses: the file of [mail] addresses. */
#pragma once

#include "base/error.h"

typedef struct {
    char *address; /* NULL if the user gets no mail */
    char *name;    /* the name for greetings, or NULL */
} AddressBookEntry;

/* Parses the lines `USER ADDRESS [NAME]` in `text`, whose fields may also be separated by commas or
 * semicolons. Returns a table from each user to an AddressBookEntry, or NULL with an error that
 * names `path` and the line. */
[[nodiscard]] GHashTable *address_book_parse(const char *text, const char *path, GError **error);

/* Whether `text` is NAME or NAME@DOMAIN, which sendmail cannot read as an option, file or pipe. */
bool mail_is_address(const char *text);
