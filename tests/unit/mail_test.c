/* The site's mail template and its map from users to addresses. */
#include "reports/mail/address_book.h"
#include "reports/mail/template.h"

#include <criterion/criterion.h>

Test(mail, an_address_book_accepts_spaces_csv_and_aliases)
{
    static const struct {
        const char *user, *address, *name;
    } expected[] = {
        { "u1", "one@example.org", NULL },        { "u2", "two@example.org", "Two, Dr. Ü" },
        { "u3", "three@example.org", "Three B" }, { "1234", "uid@example.org", NULL },
        { "u5", "five@example.org", NULL },       { "u6", NULL, NULL },
    };
    g_autoptr(GHashTable) book = address_book_parse("# comment\n\n"
                                                    "u1\tone@example.org\n"
                                                    "\"u2\",\"two@example.org\",\"Two, Dr. Ü\"\n"
                                                    "  u3  three@example.org  Three B \n"
                                                    "1234: uid@example.org\n"
                                                    "u5;five@example.org;\n"
                                                    "u6 -",
                                                    "map", NULL);

    cr_assert(book);
    cr_expect_eq(g_hash_table_size(book), G_N_ELEMENTS(expected));
    for (size_t i = 0; i < G_N_ELEMENTS(expected); i++) {
        const AddressBookEntry *entry = g_hash_table_lookup(book, expected[i].user);

        cr_expect(entry && g_strcmp0(entry->address, expected[i].address) == 0 &&
                      g_strcmp0(entry->name, expected[i].name) == 0,
                  "%s", expected[i].user);
    }
}

Test(mail, an_invalid_address_book_is_refused_by_line)
{
    static const char *const cases[][2] = {
        { "u1 a@example.org\nu2", "map:2: expected USER ADDRESS" },
        { "u1 -oQ/tmp", "map:1: \"-oQ/tmp\" is not an address" },
        { "u1: |program", "map:1: \"|program\" is not an address" },
        { "u1: a@example.org, b@example.org", "map:1: user u1 has more than one address" },
        { "u1 a@example.org\n\nu1 b@example.org", "map:3: user u1 is already listed" },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;

        cr_assert(!address_book_parse(cases[i][0], "map", &error), "%s", cases[i][0]);
        cr_expect(g_str_has_prefix(error->message, cases[i][1]), "%s", error->message);
    }
}

Test(mail, a_template_expands_each_placeholder_once)
{
    static const char template[] = "Dear {name} ({user}), {} {1}\n{body}\n-- \n{user}";
    g_autofree char *text = mail_template_expand(template, "u1", "{body}", "job {user}\n\n");

    cr_expect(mail_template_check(template, "file", NULL));
    cr_expect_str_eq(text, "Dear {body} (u1), {} {1}\njob {user}\n-- \nu1\n");
    cr_expect_str_eq(mail_template_skip_greeting(template), "{body}\n-- \n{user}");
}

Test(mail, an_invalid_template_is_refused)
{
    static const char *const cases[][2] = {
        { "Hello {name}", "file: expected {body} exactly once, not 0" },
        { "{body}{body}", "file: expected {body} exactly once, not 2" },
        { "{body}\nBye {Name}", "file:2: unknown placeholder {Name}" },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;

        cr_assert(!mail_template_check(cases[i][0], "file", &error));
        cr_expect(g_str_has_prefix(error->message, cases[i][1]), "%s", error->message);
    }
}
