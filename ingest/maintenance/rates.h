/* Edits the rates: see docs/rates.md. Each function opens its own session, does not wait for a
 * load, changes everything or nothing, and logs what it changed. */
#pragma once

#include "ingest/source/csv_table.h"
#include "model/rate_schedule.h"
#include "schema/connection/options.h"
#include "schema/settings.h"

typedef struct {
    char *date_order;  /* see csv_table_read() */
    bool replaces_all; /* remove the stored rates that the file lacks */
} RateImportOptions;

/* Imports the CSV file `path`. Creates the warehouse if there is none. */
[[nodiscard]] bool rates_import(ConnectionOptions *connection_options, const char *path,
                                const RateImportOptions *options, GError **error);

/* Applies the validated `value` of the price setting `id`, as rate_schedule_set_price() does. ""
 * ends the price. `cluster` is NULL for all. */
[[nodiscard]] bool rates_set_price(ConnectionOptions *connection_options, SettingId id,
                                   const char *cluster, const char *value, GError **error);

/* The parser of rates_import(), which needs no warehouse. `date_order` is as for csv_table_read().
 * rates_parse_row() adds an error to `table` for each invalid cell of `row`. */
[[nodiscard]] CsvTable *rates_read_csv(const char *path, const char *date_order, GError **error);
Rate rates_parse_row(CsvTable *table, size_t row, GTimeZone *zone);
