/* The listings of the API. Each has the name, the long options and the rows of a command. */
#pragma once

#include "query/spec/projection.h"
#include "query/spec/spec.h"
#include "server/api/row_writer.h"

#define API_PREFIX "/api/v1/"

/* The parameters of all listings. */
typedef struct {
    QuerySpec spec;
    bool csv, json;
} ApiOptions;

typedef struct {
    const char *summary;
    const ParameterGroup *groups; /* they set an ApiOptions */

    /* Binds the checked `options` to `session`, and runs the query. It may pass the rows to the
     * consumer of `writer` instead of returning them. Returns NULL on failure. */
    ResultTable *(*fetch)(ApiOptions *options, Session *session, RowWriter *writer, GError **error);

    /* One of these is set. It returns the columns of the listing: as the available ones of a
     * projection, which have descriptions, or as an empty table. */
    Projection *(*create_projection)(void);
    ResultTable *(*create_empty_table)(void);
} ApiListing;

/* A row has a listing's name, and its path below API_PREFIX: the words of its command. */
/* clang-format off */
#define API_LISTINGS(X) \
    X(summary, "summary") \
    X(jobs, "jobs") \
    X(findings, "findings") \
    X(advise, "advise") \
    X(utilization, "utilization") \
    X(fragmentation, "fragmentation") \
    X(history, "history") \
    X(rates, "rates") \
    X(statement, "statement") \
    X(statement_periods, "statement/periods") \
    X(budgets, "budgets") \
    X(budget_entries, "budgets/entries")
/* clang-format on */

#define DECLARE_API_LISTING(name, path) extern const ApiListing name##_api_listing;
API_LISTINGS(DECLARE_API_LISTING)
