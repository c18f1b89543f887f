/* A portal page: a Document with navigation, forms and table controls.
 *
 * Every URL is a percent-encoded path from the portal's root, with its query: "/jobs?user=ann".
 * Rendering prepends the base path. The functions copy every string. */
#pragma once

#include "reports/document/document.h"

/* The query parameter that zooms time series. The renderer reads it; a page must accept it. */
#define ZOOM_PARAMETER "zoom"
/* The search box requests SEARCH_PATH?SEARCH_PARAMETER=TEXT. */
#define SEARCH_PATH "/search"
#define SEARCH_PARAMETER "q"

typedef enum {
    MENU_MAIN,        /* the portal's sections, at the top of every page */
    MENU_BREADCRUMBS, /* the levels above this page, from the top */
    MENU_RELATED,     /* tabs for the same subject: its jobs, findings and advice */
    MENU_PERIODS,     /* other periods */
    MENU_FILTERS,     /* the active filters; each URL is the page without that filter */
    MENU_DOWNLOADS,   /* "PDF" */
    MENU_ACTIONS,     /* the next steps that a notice offers */
    MENU_COUNT,
} MenuKind;

typedef struct {
    const char *label, *url;
    bool is_current;
} MenuItem;

/* Why a page has no figures. */
typedef enum {
    NOTICE_NONE,
    NOTICE_EMPTY, /* the request is valid, and nothing matches */
    NOTICE_NOT_FOUND,
    NOTICE_FORBIDDEN,
    NOTICE_INVALID,     /* a parameter is wrong */
    NOTICE_UNAVAILABLE, /* trying again may succeed */
    NOTICE_ERROR,
} NoticeKind;

typedef struct {
    NoticeKind kind;
    const char *title; /* NULL for the default title of `kind` */
    const char *text;  /* may be NULL */
    const char *code;  /* a command to copy, or NULL */
} Notice;

typedef enum {
    INPUT_TEXT,
    INPUT_DATE,
    INPUT_SELECT,   /* add its options with form_add_option() */
    INPUT_CHECKBOX, /* checked unless `value` is NULL; submits "true" */
    INPUT_TEXTAREA,
    INPUT_HIDDEN, /* omitted if `value` is NULL */
} InputKind;

typedef struct {
    InputKind kind;
    const char *name, *label;
    const char *value, *placeholder; /* either may be NULL */
    bool is_advanced;                /* collapsed unless one has a value */
    GArray *options;                 /* FormOption; form_add_input() sets it */
} FormInput;

typedef struct {
    const char *value, *label;
} FormOption;

/* A browser without scripts also submits empty inputs, so a page must ignore empty values. */
typedef struct {
    const char *path, *submit_label;
    bool is_post;   /* application/x-www-form-urlencoded */
    GArray *inputs; /* FormInput */
    GStringChunk *texts;
} Form;

/* Any string may be NULL, which omits its control. The renderer builds the URLs for sorting and
 * paging from the page's own. */
typedef struct {
    /* The query parameter that takes COLUMN or -COLUMN, and its effective value. Without it, the
     * browser sorts the rows that are shown. */
    const char *sort_parameter, *sort;
    const char *page_parameter; /* takes the page number, from 1 */
    int page_number, page_size;
    int page_count;    /* the number of the last page that can be requested */
    int64_t row_count; /* may exceed that of all pages */
    const char *csv_url;
    const char *command; /* the equivalent command line */
} TableControls;

typedef struct {
    /* Owned. Its `kind`, `title`, `subtitle` and `as_of` head the page, and each may be NULL. Its
     * warnings are shown. */
    Document *document;
    const char *base_path, *url;
    const char *viewer;      /* who is signed in; NULL omits the search box; not copied */
    const char *search_text; /* the content of the search box, or NULL; not copied */
    /* Returns the URL of a link that has `column` and `value`, or NULL for none; the caller frees
     * it. Is called for each known cell outside the total row, and for each bar. May be NULL. */
    char *(*build_url)(const DocumentLink *link, void *context);
    void *url_context;

    Notice notice;
    GArray *menus[MENU_COUNT];  /* MenuItem */
    GPtrArray *forms;           /* Form */
    GHashTable *table_controls; /* TableControls, by block index */
    GStringChunk *texts;
} PortalPage;

/* `base_path` is "" or the prefix under which a proxy serves the portal: "/pun/sys/sreport-eff".
 * `url` is that of the request. The page starts with an empty document. */
PortalPage *portal_page_new(const char *base_path, const char *url);
void portal_page_free(PortalPage *page);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PortalPage, portal_page_free)

/* Takes ownership of `document`, and frees the previous one with its table controls. */
void portal_page_set_document(PortalPage *page, Document *document);

void portal_page_add_menu_item(PortalPage *page, MenuKind menu, MenuItem item);

/* Shows `notice` below the forms and above the document. */
void portal_page_set_notice(PortalPage *page, Notice notice);

/* Returns a form above the document, which `page` owns. */
Form *portal_page_add_form(PortalPage *page, const char *path, const char *submit_label,
                           bool is_post);
void form_add_input(Form *form, FormInput input);
/* Adds an option to the last input of `form`. */
void form_add_option(Form *form, const char *value, const char *label);

/* `table` is in the page's document: the result of document_add_table(), or `&block->table`. Its
 * shown rows are those of the current page. */
void portal_page_set_table_controls(PortalPage *page, const DocumentTable *table,
                                    TableControls controls);
