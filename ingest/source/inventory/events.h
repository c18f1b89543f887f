/* Parses the output of `sacctmgr show event`: the periods when nodes were down or drained. */
#pragma once

#include "ingest/source/inventory/sacctmgr_table.h"

/* Passes the line `start|end|node|state|tres|reason`, with epoch times, to `sink` for each event in
 * `text`. Returns the line count of `text`. */
int64_t events_parse(Span text, GTimeZone *zone, const SacctmgrSink *sink);
