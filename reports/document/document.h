/* A page or report as a list of blocks, which the terminal, HTML and PDF renderers all accept.
 *
 * The functions copy every text and sanitize it: valid UTF-8, with control characters escaped.
 * Tables keep their values as stored. */
#pragma once

#include "reports/document/cell.h"
#include "reports/document/chart.h"

typedef enum {
    BLOCK_END, /* follows the last block */

    /* For document_add_text(). */
    BLOCK_SECTION, /* a top-level heading, with a bookmark */
    BLOCK_HEADING,
    BLOCK_LEAD, /* a summary in a large font */
    BLOCK_PARAGRAPH,
    BLOCK_NOTE, /* a remark on the previous block */
    BLOCK_CODE, /* lines to copy; the terminal neither wraps nor indents them */

    BLOCK_FIELD,
    BLOCK_TILES,
    BLOCK_CARD,
    BLOCK_CHART,
    BLOCK_TABLE,
    BLOCK_SPACER,
    BLOCK_PAGE_BREAK,
} BlockKind;

/* A box that displays one key metric. */
typedef struct {
    const char *label;
    Quantity quantity;
    const char *detail, *change; /* either may be NULL */
    ColorRole color; /* the top border of a primary tile; COLOR_NONE for a secondary tile */
    DocumentLink link;
} Tile;

/* A finding, recommendation or definition. Only `title` is required. */
typedef struct {
    int number;       /* its rank, or 0 */
    const char *kind; /* "Finding"; the label of the title in the terminal */
    const char *title, *tag;
    Quantity quantity;
    const char *quantity_label; /* "CPU hours recoverable" */
    const char *status;         /* qualifies the quantity: "suspected" */
    bool is_alert;              /* highlights the quantity */
    const char *text;
    const char *text_label; /* "evidence"; the label of `text` in the terminal */
    const char *fix;
    const char *code;  /* lines for a job script */
    DocumentLink link; /* of the title */
} Card;

typedef struct {
    const char *name;    /* names its sheet and CSV file: lower case, no dot; NULL for none */
    const char *title;   /* may be NULL */
    const char *caption; /* `title`, with the row counts if rows are omitted; may be NULL */
    ResultTable *rows;
    GArray *shown_columns; /* int: column indexes; if empty, only XLSX and CSV have the table */
    int shown_row_count;
    const char *total_label; /* initially "Total" if `rows` has a total; NULL hides the total */
    /* The same query for the previous period, or NULL. Pages compare the totals. Owned. */
    ResultTable *previous;
} DocumentTable;

/* A labelled line, wrapped if it is long. A field that is not a heading is indented. */
typedef struct {
    const char *label, *text; /* the terminal has 14 columns for the indent and `label` */
    bool is_heading;
} DocumentField;

typedef struct {
    BlockKind kind;
    bool is_illustration; /* see document_mark_illustration() */
    DocumentLink link;    /* see document_link_last_block() */
    union {
        const char *text;
        GArray *tiles; /* Tile */
        DocumentField field;
        Card card;
        Chart *chart;
        DocumentTable table;
    };
} DocumentBlock;

/* PDF, HTML and XLSX require all four strings. The terminal prints any `title` and `subtitle`. */
typedef struct {
    const char *kind, *title, *subtitle; /* "Efficiency report", "demo", "March 2026" */
    const char *as_of;                   /* "Data as of ..." */
    GBytes *logo;                        /* a valid PNG image for PDF and HTML, or NULL; borrowed */
    GArray *blocks;                      /* DocumentBlock */
    GPtrArray *warnings;                 /* the warnings of its tables, without duplicates */
    GStringChunk *texts;
} Document;

Document *document_new(void);
void document_free(Document *document);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Document, document_free)

/* In a variadic function, declares `text` as `format` expanded with the arguments that follow it.
 */
#define DECLARE_FORMATTED(text, format)                                                            \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    g_autofree char *(text) = g_strdup_vprintf(format, arguments);                                 \
    va_end(arguments)

/* Returns a sanitized text that lives as long as `document`. */
const char *document_format_text(Document *document, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* `kind` is one of BLOCK_SECTION to BLOCK_CODE. Only BLOCK_CODE may have several lines. */
void document_add_text(Document *document, BlockKind kind, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* Consecutive fields form one list, which a BLOCK_SPACER ends. `label` may be "". */
void document_add_field(Document *document, bool is_heading, const char *label, const char *format,
                        ...) G_GNUC_PRINTF(4, 5);
/* `kind` is BLOCK_SPACER or BLOCK_PAGE_BREAK. */
void document_add_break(Document *document, BlockKind kind);

/* Appends a copy of each warning of `table` that `warnings` does not have yet. */
void warnings_merge(GPtrArray *warnings, const ResultTable *table);

/* Consecutive tiles form one row if all are primary or all are secondary. */
void document_add_tile(Document *document, Tile tile);
void document_add_card(Document *document, Card card);

/* Takes ownership of `chart`. Omits it and returns false if it has no positive value. */
bool document_add_chart(Document *document, Chart *chart);

/* Marks the last block as redundant with other blocks, so that the terminal omits it. */
void document_mark_illustration(Document *document);

/* Links the text of the last block, which is a field, heading, paragraph or note. */
void document_link_last_block(Document *document, DocumentLink link);

/* For `shown_columns`: every visible column. */
#define ALL_COLUMNS "*"

/* Adds `rows`, by reference, and its warnings. Pages show the columns in the comma list
 * `shown_columns` (NULL for none) and at most `max_rows` rows (0 for all), and omit an empty table.
 * XLSX and CSV have all of it if `name` is set. The result is valid until a block is added. */
DocumentTable *document_add_table(Document *document, const char *name, const char *title,
                                  ResultTable *rows, const char *shown_columns, int max_rows);

/* Returns the text in the `position`th shown column of `row`. The caller frees it. */
char *document_table_format_cell(const DocumentTable *table, int row, unsigned position);

/* Returns the first block of an array that ends with a BLOCK_END. */
const DocumentBlock *document_get_blocks(const Document *document);

bool block_is_data_table(const DocumentBlock *block);

bool block_is_hidden_table(const DocumentBlock *block);

/* Returns `text` with quotation marks in place of the backticks around commands, which is how PDF
 * and HTML show notes and fixes. Returns NULL for NULL. The caller frees it. */
char *document_convert_backticks(const char *text);
