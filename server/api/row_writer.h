/* Writes the rows of a listing to a response, as the command line does, up to the limit on rows. */
#pragma once

#include "query/result_table.h"
#include "server/request.h"
#include "server/response.h"

#define WARNING_HEADER "Sreport-Eff-Warning"

/* Initialize the first three members. */
typedef struct {
    const Request *request;
    Response *response;
    OutputFormat format; /* FORMAT_JSON or FORMAT_CSV */
    int top;             /* rows after this many are skipped; 0 for none */

    int row_count;
    GArray *columns;      /* OutputColumn, which `output` borrows */
    OutputWriter *output; /* NULL before the first row */
} RowWriter;

void row_writer_clear(RowWriter *writer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RowWriter, row_writer_clear)

/* Returns a consumer that writes rows as they arrive, and cancels the query at the limit. */
RowConsumer row_writer_get_consumer(RowWriter *writer);

/* Writes the rows that `table` retains, and adds its warnings and `scope_warning`, which may be
 * NULL, as headers. `table` is NULL if the query has failed and set `error`. Fails with
 * ERROR_LIMIT_EXCEEDED, which replaces that error, if there are too many rows. */
[[nodiscard]] bool row_writer_finish(RowWriter *writer, const ResultTable *table,
                                     const char *scope_warning, GError **error);
