/* Parses the GrpTRESMins of accounts from the output of `sacctmgr -P show association`. */
#pragma once

#include "base/error.h"
#include "base/units.h"

#define TRES_LIMITS_FORMAT "format=Cluster,Account,User,GrpTRESMins"

typedef struct {
    const char *cluster, *account; /* interned */
    const char *unit;              /* of a budget, such as cpu_hour */
    FormatBuffer amount;           /* hours, rounded to 6 decimals */
} TresLimit;

/* Whether the first line of `text` has the heading GrpTRESMins. */
bool tres_limits_has_header(Span text);

/* Returns the TresLimit of each account and TRES in `text`, whose header must have the columns of
 * TRES_LIMITS_FORMAT. Logs the limits that it skips: those of users, of root, which Slurm ignores,
 * and of a TRES without a unit. */
[[nodiscard]] GArray *tres_limits_parse(const char *text, GError **error);
