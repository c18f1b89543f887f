/* The closed periods, and how they divide the period of a statement. */
#pragma once

#include "query/result_table.h"
#include "query/spec/spec.h"

typedef enum {
    STATEMENT_OPEN,
    STATEMENT_CLOSED,
    STATEMENT_RECOMPUTED, /* only a part of a closed period, for which nothing is stored */
} StatementStatus;

/* Indexed by StatementStatus. */
extern const char *const statement_status_names[3];

typedef struct {
    Period period;
    /* The bounds as local dates or times; "" if unbounded. Those of a closed period never change.
     */
    FormatBuffer from, until;
    StatementStatus status;
    FormatBuffer closed_time; /* with its zone; "" unless the status is STATEMENT_CLOSED */
} StatementPeriod;

/* Each is an array of StatementPeriod in ascending order. */
typedef struct {
    GArray *closed_periods; /* all of the warehouse */
    GArray *parts;          /* they cover the requested period */
} StatementPlan;

/* Divides `period` at the bounds of the closed periods. A bound of `period` that has the date of
 * one of those is moved to it, as the time zone may have changed since closing. */
[[nodiscard]] bool statement_plan_init(StatementPlan *plan, const Session *session, Period period,
                                       GError **error);
void statement_plan_clear(StatementPlan *plan);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(StatementPlan, statement_plan_clear)

/* Returns the closed periods whose adjustments belong to `part`: the consecutive ones that end
 * where it starts, if it is open. The caller unreferences the array. */
GArray *statement_plan_list_adjusted_periods(const StatementPlan *plan,
                                             const StatementPeriod *part);

/* Returns an empty table with the columns of statement_periods_fetch(). */
ResultTable *statement_periods_new_table(void);

/* Lists the closed periods. For `columns` and `sort`, see result_table_select(). */
[[nodiscard]] ResultTable *statement_periods_fetch(const Session *session, const char *columns,
                                                   const char *sort, GError **error);
