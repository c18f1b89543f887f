/* The output path and file formats of a document. */
#pragma once

#include "query/spec/spec.h"
#include "reports/render/renderers.h"

typedef enum {
    FILE_FORMAT_PDF,
    FILE_FORMAT_HTML,
    FILE_FORMAT_XLSX,
    FILE_FORMAT_CSV,
    FILE_FORMAT_COUNT,
} FileFormat;

typedef struct {
    char *path, *format_names, *paper_name; /* --out, --as and --paper */
    char *site_name, *logo_path;            /* --site-name and --logo; NULL or empty for none */
    int (*print_path)(const char *path);    /* called by any thread for each file written */

    /* Set by destination_resolve(). */
    unsigned formats; /* a bit for each FileFormat */
    PaperSize paper;
    bool is_file; /* `path` names a file rather than a directory */
} ReportDestination;

extern const Parameter destination_parameters[];

/* Frees the parameters. */
void destination_clear(ReportDestination *destination);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ReportDestination, destination_clear)

/* Checks the parameters. If they name no format, uses `default_formats`, or all if that is 0. */
[[nodiscard]] bool destination_resolve(ReportDestination *destination, GKeyFile *config,
                                       unsigned default_formats, GError **error);

/* Returns the kind of `document`, after the site's name if there is one. The caller frees it. */
char *destination_format_kind(const ReportDestination *destination, const Document *document);

/* Renders `document` with the site's name and logo. `format` is not FILE_FORMAT_CSV. */
[[nodiscard]] GBytes *destination_render(const ReportDestination *destination,
                                         const Document *document, FileFormat format,
                                         GError **error);

typedef struct {
    char *name; /* without a directory */
    const char *media_type;
    GBytes *contents;
} RenderedFile;

/* Renders `document` in each format, and writes each file atomically if there is a `path`. In a
 * directory, the files are named after `subject` and the period of `spec`. Returns an array of
 * RenderedFile, or NULL on failure. */
[[nodiscard]] GPtrArray *destination_export(const ReportDestination *destination,
                                            const Document *document, const char *subject,
                                            const QuerySpec *spec, GError **error);

/* Logs a warning if a PDF had characters that no installed font has. */
void destination_warn_missing_glyphs(void);
