#include "reports/destination.h"

#include "base/config.h"
#include "base/log.h"
#include "reports/render/logo.h"
#include "reports/render/typesetter.h"

#include <errno.h>

static constexpr int MAX_STEM_BYTES = 120;

/* clang-format off */
static const struct {
    const char *extension, *media_type;
    GBytes *(*render)(const Document *document, PaperSize paper, GError **error);
} formats[FILE_FORMAT_COUNT] = {
    [FILE_FORMAT_PDF] = { "pdf", "application/pdf", render_pdf },
    [FILE_FORMAT_HTML] = { "html", "text/html; charset=utf-8", render_html },
    [FILE_FORMAT_XLSX] = { "xlsx", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet", render_xlsx },
    [FILE_FORMAT_CSV] = { "csv", "text/csv; charset=utf-8", NULL },
};

const Parameter destination_parameters[] = {
    TEXT_PARAMETER(ReportDestination, path, "out", 0, "PATH", "A directory, or a file that ends in .pdf, .html, .xlsx or .csv"),
    TEXT_PARAMETER(ReportDestination, format_names, "as", 0, "LIST", "Only these formats: pdf,html,xlsx,csv"),
    TEXT_PARAMETER(ReportDestination, paper_name, "paper", 0, "SIZE", "a4 (the default) or letter"),
    TEXT_PARAMETER(ReportDestination, site_name, "site-name", 0, "TEXT", "The site's name, for the title and the footer"),
    TEXT_PARAMETER(ReportDestination, logo_path, "logo", 0, "FILE", "The site's logo, as a PNG image"),
    {},
};
/* clang-format on */

void destination_clear(ReportDestination *destination)
{
    parameters_clear((ParameterGroup[]){ { .parameters = destination_parameters }, {} },
                     destination);
}

/* Returns 0 if no format has the extension `name`. */
static unsigned find_format_bit(const char *name)
{
    for (int format = 0; format < FILE_FORMAT_COUNT; format++)
        if (g_ascii_strcasecmp(name, formats[format].extension) == 0)
            return 1U << format;
    return 0;
}

static bool resolve_formats(ReportDestination *destination, unsigned default_formats,
                            GError **error)
{
    const char *path = destination->path;
    const char *dot = path && !g_file_test(path, G_FILE_TEST_IS_DIR) ? strrchr(path, '.') : NULL;
    const unsigned extension_bit = dot ? find_format_bit(dot + 1) : 0;
    const unsigned all_formats =
        (1U << FILE_FORMAT_COUNT) - 1 - (can_render_xlsx ? 0 : 1U << FILE_FORMAT_XLSX);
    g_auto(GStrv) names =
        text_split_list(destination->format_names ? destination->format_names : "");

    for (char **name = names; *name; name++) {
        if (!find_format_bit(*name))
            return fail_usage(error, "--as \"%s\" is not one of: pdf html xlsx csv", *name);
        destination->formats |= find_format_bit(*name);
    }
    if (extension_bit && destination->formats & ~extension_bit)
        return fail_usage(error, "--out %s names one format; --as needs a directory", path);
    destination->is_file = extension_bit != 0;
    destination->formats |= extension_bit;
    if (!destination->formats)
        destination->formats = default_formats ? default_formats : all_formats;
    return true;
}

/* Sets `logo` to a new reference, unless `destination` has no logo. */
static bool read_logo(const ReportDestination *destination, GBytes **logo, GError **error)
{
    return !destination->logo_path || !*destination->logo_path ||
           (*logo = logo_read(destination->logo_path, error));
}

char *destination_format_kind(const ReportDestination *destination, const Document *document)
{
    g_autofree char *site =
        text_escape_for_terminal(destination->site_name ? destination->site_name : "");

    return g_strconcat(site, *site && *document->kind ? "  ·  " : "", document->kind, NULL);
}

bool destination_resolve(ReportDestination *destination, GKeyFile *config, unsigned default_formats,
                         GError **error)
{
    config_copy_if_unset(config, "report", "paper", &destination->paper_name);
    config_copy_if_unset(config, "report", "site-name", &destination->site_name);
    config_copy_if_unset(config, "report", "logo", &destination->logo_path);

    const char *paper = destination->paper_name ? destination->paper_name : "a4";
    if (g_ascii_strcasecmp(paper, "letter") == 0)
        destination->paper = PAPER_LETTER;
    else if (g_ascii_strcasecmp(paper, "a4") != 0)
        return fail_usage(error, "paper size \"%s\" is not one of: a4 letter", paper);
    if (destination->path && !*destination->path)
        return fail_usage(error, "--out needs a path");

    /* An invalid logo is reported before any query runs. */
    g_autoptr(GBytes) logo = NULL;
    return read_logo(destination, &logo, error) &&
           resolve_formats(destination, default_formats, error);
}

/* Percent-encodes `name`, so that different names never collide. A leading dot would hide the
 * file, and a leading dash would make it an option. */
static void append_escaped(GString *stem, const char *name)
{
    for (const char *cursor = name; *cursor; cursor = g_utf8_next_char(cursor)) {
        const gunichar c = g_utf8_get_char(cursor);
        const bool is_safe =
            g_unichar_isalnum(c) || g_unichar_ismark(c) || c == '_' ||
            (cursor > name && (c == '-' || c == '@' || (c == '.' && cursor[-1] != '.')));

        if (stem->len > MAX_STEM_BYTES) {
            g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, name, -1);

            g_string_append_printf(stem, "~%.16s", digest);
            return;
        }
        for (const char *byte = cursor; byte < g_utf8_next_char(cursor); byte++)
            g_string_append_printf(stem, is_safe ? "%c" : "%%%02X", (unsigned char)*byte);
    }
}

/* Returns a file name without extension, such as "user1-2026-03". The caller frees it. */
static char *format_stem(const char *subject, const QuerySpec *spec)
{
    const Period period = spec->period;
    const PeriodOptions *options = &spec->period_options;
    GTimeZone *zone = spec->session->zone;
    const FormatBuffer first_day = format_day(day_from_time(zone, period.since));
    g_autofree char *valid = g_utf8_make_valid(subject, -1);
    GString *stem = g_string_new(NULL);

    append_escaped(stem, valid);
    /* The file name of `--since 7d` must not change on the day on which that is an ISO week. */
    if (period_is_month(period, zone) || options->week || options->quarter || options->year)
        g_string_append_printf(stem, "-%s", period_format_calendar_value(period, zone).text);
    else if (period.until != ALL_TIME.until)
        g_string_append_printf(stem, "-%s_%s", first_day.text,
                               format_day(day_from_time(zone, period.until - 1)).text);
    else if (!period_is_all(period))
        g_string_append_printf(stem, "-%s_onward", first_day.text);
    return g_string_free(stem, false);
}

static void rendered_file_free(void *pointer)
{
    RenderedFile *file = pointer;

    g_free(file->name);
    g_bytes_unref(file->contents);
    g_free(file);
}

static void add_file(GPtrArray *files, char *name, FileFormat format, GBytes *contents)
{
    RenderedFile *file = g_new(RenderedFile, 1);

    *file = (RenderedFile){ name, formats[format].media_type, contents };
    g_ptr_array_add(files, file);
}

/* Returns all rows and visible columns of `table`, without the total. */
static GBytes *render_csv(const DocumentTable *table)
{
    char *text = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&text, &length);

    result_table_write(table->rows, stream, FORMAT_CSV, true, table->rows->row_count);
    fclose(stream);
    return g_bytes_new_take(text, length);
}

static bool write_files(const GPtrArray *files, const ReportDestination *destination,
                        GError **error)
{
    g_autofree char *directory =
        destination->is_file ? g_path_get_dirname(destination->path) : g_strdup(destination->path);

    if (g_mkdir_with_parents(directory, 0777) != 0)
        return fail(error, "cannot create the directory %s: %s", directory, g_strerror(errno));
    for (unsigned i = 0; i < files->len; i++) {
        const RenderedFile *file = files->pdata[i];
        g_autofree char *path = g_build_filename(directory, file->name, NULL);
        g_autoptr(GError) cause = NULL;
        size_t size;
        const char *contents = g_bytes_get_data(file->contents, &size);

        /* This writes a temporary file and renames it. */
        if (!g_file_set_contents(path, contents, (gssize)size, &cause))
            return fail(error, "cannot write %s: %s", path, cause->message);
        destination->print_path(path);
    }
    return true;
}

GBytes *destination_render(const ReportDestination *destination, const Document *document,
                           FileFormat format, GError **error)
{
    g_autofree char *kind = destination_format_kind(destination, document);
    g_autoptr(GBytes) logo = NULL;
    Document branded = *document;

    if (!read_logo(destination, &logo, error))
        return NULL;
    branded.kind = kind;
    branded.logo = logo;
    return formats[format].render(&branded, destination->paper, error);
}

GPtrArray *destination_export(const ReportDestination *destination, const Document *document,
                              const char *subject, const QuerySpec *spec, GError **error)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(rendered_file_free);
    g_autofree char *file_name =
        destination->is_file ? g_path_get_basename(destination->path) : NULL;
    g_autofree char *stem =
        file_name ? g_strndup(file_name, (size_t)(strrchr(file_name, '.') - file_name))
                  : format_stem(subject, spec);

    for (FileFormat format = 0; format < FILE_FORMAT_CSV; format++) {
        if (!(destination->formats >> format & 1))
            continue;

        GBytes *contents = destination_render(destination, document, format, error);
        if (!contents)
            return NULL;
        add_file(files,
                 file_name ? g_strdup(file_name)
                           : g_strjoin(".", stem, formats[format].extension, NULL),
                 format, contents);
    }
    for (const DocumentBlock *block = document_get_blocks(document); block->kind; block++)
        if (destination->formats >> FILE_FORMAT_CSV & 1 && block_is_data_table(block))
            add_file(files, g_strjoin(".", stem, block->table.name, "csv", NULL), FILE_FORMAT_CSV,
                     render_csv(&block->table));
    if (destination->path && !write_files(files, destination, error))
        return NULL;
    return g_steal_pointer(&files);
}

void destination_warn_missing_glyphs(void)
{
    if (typesetter_has_missing_glyphs())
        log_notice("Some names have characters that no installed font has; the PDF shows boxes. "
                   "The packages fonts-noto-core and fonts-noto-cjk cover most scripts.");
}
