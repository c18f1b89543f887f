#include "reports/mail/template.h"

#include "base/text.h"

#define BODY_PLACEHOLDER "{body}"

/* Returns the first word in braces in `text`, or an empty span at its end. */
static Span find_placeholder(const char *text)
{
    for (const char *brace = strchr(text, '{'); brace; brace = strchr(brace + 1, '{')) {
        const size_t length = strspn(brace + 1, G_CSET_a_2_z G_CSET_A_2_Z "_-");

        if (length && brace[length + 1] == '}')
            return (Span){ brace, length + 2 };
    }
    return (Span){ text + strlen(text), 0 };
}

bool mail_template_check(const char *template, const char *path, GError **error)
{
    int body_count = 0;

    for (Span found = find_placeholder(template); found.length;
         found = find_placeholder(found.data + found.length)) {
        if (span_equals_string(found, BODY_PLACEHOLDER))
            body_count++;
        else if (!span_equals_string(found, "{user}") && !span_equals_string(found, "{name}"))
            return fail(
                error, "%s:%d: unknown placeholder %.*s; valid are {body}, {name} and {user}", path,
                (int)span_count_byte((Span){ template, (size_t)(found.data - template) }, '\n') + 1,
                (int)found.length, found.data);
    }
    return body_count == 1 ||
           fail(error, "%s: expected {body} exactly once, not %d times", path, body_count);
}

char *mail_template_expand(const char *template, const char *user, const char *name,
                           const char *body)
{
    g_autofree char *trimmed_body = g_strchomp(g_strdup(body));
    GString *text = g_string_new(NULL);

    while (*template) {
        const Span found = find_placeholder(template);

        g_string_append_len(text, template, found.data - template);
        if (span_equals_string(found, BODY_PLACEHOLDER))
            g_string_append(text, trimmed_body);
        else if (found.length)
            g_string_append(text, span_equals_string(found, "{user}") ? user : name);
        template = found.data + found.length;
    }
    if (!g_str_has_suffix(text->str, "\n"))
        g_string_append_c(text, '\n');
    return g_string_free(text, false);
}

const char *mail_template_skip_greeting(const char *template)
{
    return strstr(template, BODY_PLACEHOLDER);
}
