/* Parses the output of `sacctmgr show assoc`: the parent of each account. */
#pragma once

#include "ingest/source/inventory/sacctmgr_table.h"

/* Older releases print "Par Name". */
#define PARENT_NAME_HEADINGS "ParentName,ParName"

/* Passes the line `account|parent|` to `sink` for each account in `text`, and skips the
 * associations of users. The parent of root is empty. Returns the line count of `text`. */
int64_t associations_parse(Span text, const SacctmgrSink *sink);
