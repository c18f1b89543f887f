#include "reports/mail/address_book.h"

#define NO_MAIL "-"
/* The user, the address and the name, each with optional CSV quotes. An aliases file has a colon.
 */
#define LINE_PATTERN                                                                               \
    "^\"?([^\\s,;:\"]+)\"?\\s*[\\s,;:]\\s*\"?([^\\s,;\"]+)\"?(?:\\s*[\\s,;]\\s*\"?([^\"]*)\"?)?\\z"

bool mail_is_address(const char *text)
{
    return g_regex_match_simple("^\\w[\\w.+'-]*(@[A-Za-z0-9][A-Za-z0-9.-]*)?\\z", text, G_REGEX_RAW,
                                0);
}

static void free_entry(void *pointer)
{
    AddressBookEntry *entry = pointer;

    g_free(entry->address);
    g_free(entry->name);
    g_free(entry);
}

static bool add_entry(GHashTable *book, const GRegex *pattern, const char *line, GError **error)
{
    g_autoptr(GMatchInfo) match = NULL;

    if (!g_regex_match(pattern, line, 0, &match))
        return fail(error, "expected USER ADDRESS [NAME]");

    g_autofree char *user = g_match_info_fetch(match, 1);
    g_autofree char *address = g_match_info_fetch(match, 2);
    g_autofree char *name = g_match_info_fetch(match, 3);
    const bool gets_mail = !g_str_equal(address, NO_MAIL);

    if (gets_mail && !mail_is_address(address))
        return fail(error, "\"%s\" is not an address such as name@example.org, or " NO_MAIL,
                    address);
    /* Otherwise a second address would be taken for the name. */
    if (name && strchr(name, '@'))
        return fail(error, "user %s has more than one address", user);
    if (g_hash_table_contains(book, user))
        return fail(error, "user %s is already listed", user);

    AddressBookEntry *entry = g_new(AddressBookEntry, 1);
    *entry = (AddressBookEntry){ gets_mail ? g_steal_pointer(&address) : NULL,
                                 name && *name ? g_steal_pointer(&name) : NULL };
    g_hash_table_insert(book, g_steal_pointer(&user), entry);
    return true;
}

GHashTable *address_book_parse(const char *text, const char *path, GError **error)
{
    g_autoptr(GHashTable) book = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_entry);
    g_autoptr(GRegex) pattern = g_regex_new(LINE_PATTERN, 0, 0, NULL);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);

    for (int i = 0; lines[i]; i++) {
        const char *line = g_strstrip(lines[i]);

        if (*line && *line != '#' && !add_entry(book, pattern, line, error)) {
            g_prefix_error(error, "%s:%d: ", path, i + 1);
            return NULL;
        }
    }
    return g_steal_pointer(&book);
}
