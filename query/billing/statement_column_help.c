#include "query/billing/statement_column_help.h"

/* clang-format off */
static const ColumnDefinition columns[] = {
    { "period_from", .comment = "The first day of the statement's period." },
    { "period_until", .comment = "The day after its last." },
    { "status", .comment = "closed, open, or recomputed for only a part of a closed period." },
    { "kind", .comment = "charge, or adjustment for a difference in an earlier closed period." },
    { "usage_from", .comment = "The first day of the period in which the jobs ran." },
    { "usage_until", .comment = "The day after its last." },
    { "cluster", .comment = "The cluster; in a closed period, its name at closing." },
    { "department", .comment = "The account's topmost ancestor below root when the jobs ran." },
    { "account", .comment = "The account that is charged." },
    { "username", .comment = "The user who ran the jobs." },
    { "job_id", .comment = "The job, with all its runs; unknown if it was pruned before closing." },
    { "description", .comment = "The unit and rate, in words." },
    { "unit", .comment = "cpu_hour, core_hour, gpu_hour, node_hour, gib_hour or billing_hour." },
    { "rate_partition", .comment = "The partition of the rate; empty for all." },
    { "rate_qos", .comment = "The QOS of the rate; empty for all." },
    { "rate_gpu_type", .comment = "The GPU type of the rate; empty for all." },
    { "waiver", .comment = "node_failure or preempted, if a setting waived the charge." },
    { "quantity", .comment = "The allocated hours of the unit; for an adjustment, their change." },
    { "price", .comment = "The price of one unit; empty if the hours are unpriced." },
    { "charges", .comment = "The sum of the lines of kind charge." },
    { "adjustments", .comment = "The sum of the lines of kind adjustment." },
    { "amount", .comment = "Quantity times price, rounded to two decimals once for each line." },
    { "amount_wasted", .comment = "The part of amount that is for hours that were measured and idle." },
    { "amount_unmeasured", .comment = "The part of amount that is for hours whose usage is unknown." },
    { "currency", .comment = "The currency of the amounts." },
    { "fully_priced", .comment = "Whether every line has an amount." },
    { "timezone", .comment = "The warehouse's time zone at closing." },
    { "closed_time", .comment = "When the period was closed." },
    { "closed_by", .comment = "The role that closed it." },
};
/* clang-format on */

const ColumnSet statement_column_help = COLUMNS(columns);

const ColumnDefinition *statement_find_column_help(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
        if (g_str_equal(name, columns[i].name))
            return &columns[i];
    g_assert_not_reached();
}
