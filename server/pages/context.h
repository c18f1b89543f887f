/* The definition of a page, and the state of one request for it. */
#pragma once

#include "query/spec/spec.h"
#include "server/html/page.h"
#include "server/pages/url.h"
#include "server/request.h"
#include "server/response.h"

/* `download=pdf` requests the page as a PDF, and `download=csv&table=ID` one of its tables. */
#define DOWNLOAD_PARAMETER "download"
#define TABLE_PARAMETER "table"

typedef struct PageContext PageContext;

typedef enum {
    SELECTION_NONE,
    SELECTION_FILTERS, /* the page takes the filters of a QuerySpec */
    SELECTION_PERIOD,  /* the filters and a period */
} SelectionKind;

typedef struct {
    const char *path; /* without the subject: "/users" */
    /* The title of the page. If it has a subject, that is the title, and this its kind: "User". */
    const char *title;
    const char *subject_option; /* the filter that the last segment of the path sets, or NULL */
    SelectionKind selection;
    const char *parameters; /* a comma list of further query parameters, or NULL */
    bool needs_all_jobs;
    /* Adds inputs to the page's form, before its period and filters. May be NULL. */
    void (*add_inputs)(const PageContext *context, Form *form);
    /* Fills the document. If that stays empty and no notice is set, the page says that no job
     * matches. */
    bool (*compose)(PageContext *context, GError **error);
    bool prints_all_pages;    /* its PDF has the rows of every page of its tables */
    const Parameter *filters; /* those that it takes; NULL for all */
    void (*set_default_period)(QuerySpec *spec); /* NULL for that of the summary */
} PageDefinition;

struct PageContext {
    const PageDefinition *definition;
    Request *request;
    Response *response;
    const Session *session;
    PortalPage *page;
    const char *subject; /* the user, account or other name in the path, or NULL */
    Url *url;            /* the request's, without empty values and those of a download */
    Url *selection;      /* the filters, with the subject, and the period; it has no path */
    QuerySpec spec;      /* bound before `compose` is called, unless there is no selection */

    bool is_pdf_requested, is_csv_requested;
    const char *csv_table_id; /* NULL for the first table */
    bool is_response_written; /* as a CSV file or a redirect */
};

/* Sorts the parameters of the request into `url`, `selection` and `spec`. `context` has its
 * members up to `session`, and `subject`. The two URLs are complete even if this fails. */
[[nodiscard]] bool page_context_read_parameters(PageContext *context, GError **error);
void page_context_clear(PageContext *context);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PageContext, page_context_clear)

bool page_accepts_filter(const PageDefinition *definition, const char *name);

/* Whether the warehouse has a job in the default period, the last 30 days. */
bool page_has_recent_jobs(const Session *session);

/* Returns the calendar month that contains `time`. */
Period page_get_month(const Session *session, int64_t time);

/* Sets the kind, title, subtitle and `as_of` of the document. `spec` must be bound. */
void page_set_header(PageContext *context);

/* Adds `url` to `menu`. */
void page_add_menu_item(const PageContext *context, MenuKind menu, const char *label,
                        const Url *url, bool is_current);

/* Names the response as a download: "users-ann-SUFFIX.EXTENSION". `suffix` may be NULL. */
void page_start_download(PageContext *context, const char *suffix, const char *extension,
                         const char *media_type);
