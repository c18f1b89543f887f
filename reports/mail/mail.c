#include "reports/mail/mail.h"

#include "base/config.h"
#include "base/log.h"
#include "base/subprocess.h"
#include "base/text.h"
#include "reports/mail/template.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define DEFAULT_SENDMAIL "/usr/sbin/sendmail"

/* Returns the text of `path`, the value of [mail] `key`, without a byte order mark or CRs. */
static char *read_text_file(const char *key, const char *path, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autofree char *contents = NULL;
    size_t size;

    if (!g_file_get_contents(path, &contents, &size, &cause))
        return fail_null(error, ERROR_FAILED, "[mail] %s: %s", key, cause->message);
    if (!g_utf8_validate_len(contents, size, NULL))
        return fail_null(error, ERROR_FAILED, "[mail] %s: %s is not UTF-8 text", key, path);

    Span text = { contents, size };
    span_consume_prefix(&text, "\xef\xbb\xbf");

    GString *result = g_string_new(text.data);
    g_string_replace(result, "\r\n", "\n", 0);
    return g_string_free(result, false);
}

static bool read_template(Mailer *mailer, GKeyFile *config, GError **error)
{
    g_autofree char *path = NULL;

    config_copy_if_unset(config, "mail", "template", &path);
    if (!path)
        return true;
    mailer->template = read_text_file("template", path, error);
    return mailer->template && mail_template_check(mailer->template, path, error);
}

static bool read_address_book(Mailer *mailer, GKeyFile *config, GError **error)
{
    g_autofree char *path = NULL;

    config_copy_if_unset(config, "mail", "addresses", &path);
    if (!path)
        return true;

    g_autofree char *text = read_text_file("addresses", path, error);
    mailer->address_book = text ? address_book_parse(text, path, error) : NULL;
    return mailer->address_book != NULL;
}

static bool read_portal_url(Mailer *mailer, GKeyFile *config, GError **error)
{
    config_copy_if_unset(config, "portal", "url", &mailer->portal_url);

    char *url = mailer->portal_url;
    if (!url)
        return true;
    if (!g_regex_match_simple("^https?://[^\\s/?#][^\\s?#]*\\z", url, G_REGEX_RAW, 0))
        return fail(error,
                    "[portal] url \"%s\" is not a URL such as https://hpc.example.org/efficiency",
                    url);
    while (g_str_has_suffix(url, "/"))
        url[strlen(url) - 1] = '\0';
    return true;
}

bool mailer_configure(Mailer *mailer, GKeyFile *config, GError **error)
{
    g_autofree char *command = NULL;

    config_copy_if_unset(config, "mail", "sendmail", &command);
    config_copy_if_unset(config, "mail", "from", &mailer->from);
    config_copy_if_unset(config, "mail", "domain", &mailer->domain);

    g_autofree char *example = g_strjoin("@", "user", mailer->domain, NULL);
    if (!mail_is_address(example))
        return fail(error, "[mail] domain \"%s\" is not a domain name such as example.org",
                    mailer->domain);
    if (!read_template(mailer, config, error) || !read_address_book(mailer, config, error) ||
        !read_portal_url(mailer, config, error))
        return false;
    return g_shell_parse_argv(command ? command : DEFAULT_SENDMAIL, NULL, &mailer->sendmail,
                              NULL) ||
           fail(error, "[mail] sendmail \"%s\" is not a valid command line", command);
}

void mailer_clear(Mailer *mailer)
{
    g_strfreev(mailer->sendmail);
    g_free(mailer->from);
    g_free(mailer->domain);
    g_free(mailer->template);
    g_clear_pointer(&mailer->address_book, g_hash_table_unref);
    g_free(mailer->portal_url);
}

static const AddressBookEntry *find_entry(const Mailer *mailer, const char *user)
{
    return mailer->address_book ? g_hash_table_lookup(mailer->address_book, user) : NULL;
}

char *mailer_get_address(const Mailer *mailer, const char *user)
{
    const AddressBookEntry *entry = find_entry(mailer, user);
    const bool is_uid = !user[strspn(user, G_CSET_DIGITS)];

    if (entry && entry->address)
        return g_strdup(entry->address);
    if (!entry && !is_uid && mail_is_address(user))
        return g_strjoin("@", user, strchr(user, '@') ? NULL : mailer->domain, NULL);
    log_notice("No mail for user \"%s\": %s.", user,
               entry ? "[mail] addresses excludes them" : "the name is not a valid address");
    return NULL;
}

char *mailer_format_for_user(const Mailer *mailer, const char *user, const char *body)
{
    const AddressBookEntry *entry = find_entry(mailer, user);
    g_autofree char *escaped_user = text_escape_for_terminal(user);
    g_autofree char *name = text_escape_for_terminal(entry && entry->name ? entry->name : user);

    return mail_template_expand(mailer->template ? mailer->template : DEFAULT_MAIL_TEMPLATE,
                                escaped_user, name, body);
}

char *mailer_append_signature(const Mailer *mailer, const char *body)
{
    return mailer->template
               ? mail_template_expand(mail_template_skip_greeting(mailer->template), "", "", body)
               : g_strdup(body);
}

char *mailer_format_portal_url(const Mailer *mailer, const char *collection, const char *name)
{
    g_autofree char *segment = g_uri_escape_string(name, NULL, false);

    return mailer->portal_url ? g_strjoin("/", mailer->portal_url, collection, segment, NULL)
                              : NULL;
}

/* Passes `text` in a file: with a pipe, a crash of this process would send a truncated mail. */
static MailStatus run_sendmail(char **argv, GBytes *text, GError **error)
{
    const SubprocessOptions options = { .stdin_fd = memfd_create("mail", MFD_CLOEXEC),
                                        .discards_stdout = true };
    size_t size;
    const void *bytes = g_bytes_get_data(text, &size);
    MailStatus status = MAIL_NOT_STARTED;
    Subprocess child;

    if (pwrite(options.stdin_fd, bytes, size, 0) != (ssize_t)size)
        error_set(error, ERROR_FAILED, "%s", g_strerror(errno));
    else if (subprocess_start(&child, (const char *const *)argv, &options, error))
        status = subprocess_wait(&child, error)
                     ? MAIL_ACCEPTED
                     : (WIFEXITED(child.wait_status) ? MAIL_REJECTED : MAIL_UNCONFIRMED);
    close(options.stdin_fd);
    g_prefix_error(error, "cannot send mail through %s ([mail] sendmail): ", argv[0]);
    return status;
}

MailStatus mail_send(const Mailer *mailer, const MailMessage *message, GError **error)
{
    g_autoptr(GBytes) text = mail_encode_message(message, mailer->from, error);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();

    g_strv_builder_addv(builder, (const char **)mailer->sendmail);
    /* With -i, a line of one dot does not end the message. */
    g_strv_builder_add_many(builder, "-i", "--", NULL);
    g_strv_builder_addv(builder, (const char **)message->recipients);

    g_auto(GStrv) argv = g_strv_builder_end(builder);
    return text ? run_sendmail(argv, text, error) : MAIL_NOT_STARTED;
}
