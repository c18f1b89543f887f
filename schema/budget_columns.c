#include "schema/budget_columns.h"

/* clang-format off */
#define ACCOUNT_COLUMN { "account", "Account", UNIT_TEXT, .comment = "The account. Its budget also covers the accounts below it, in the tree of the time." }
#define CLUSTER_COLUMN { "cluster", "Cluster", UNIT_TEXT, .comment = "The cluster; NULL for all." }
#define UNIT_COLUMN { "unit", "Unit", UNIT_TEXT, .comment = "cpu_hour, core_hour, gpu_hour, node_hour, gib_hour, billing_hour or money." }
#define VALID_UNTIL_COLUMN { "valid_until", "Until", UNIT_TEXT, .comment = "The first day after the budget; NULL if it never expires." }

static const ColumnDefinition budgets[] = {
    ACCOUNT_COLUMN,
    CLUSTER_COLUMN,
    UNIT_COLUMN,
    { "currency", "Currency", UNIT_TEXT, .comment = "The currency of a budget of money." },
    { "valid_from", "From", UNIT_TEXT, .comment = "The budget's first day; NULL for all history." },
    VALID_UNTIL_COLUMN,
    { "state", "State", UNIT_TEXT, .comment = "upcoming, active, exhausted or expired; NULL if that depends on an unknown `used`." },
    { "amount", "Amount", UNIT_AMOUNT, .comment = "The sum of the entries that have taken effect, or for an upcoming budget those of its first day." },
    { "used", "Used", UNIT_AMOUNT, .comment = "The hours allocated in the budget's period, or their cost. It includes running jobs so far." },
    { "used_share", "Used\nshare", UNIT_RATIO, .comment = "used / amount." },
    { "committed", "Committed", UNIT_AMOUNT, .comment = "What running jobs use if they reach their time limits; NULL if one has no limit, or for a past date." },
    { "remaining", "Remaining", UNIT_AMOUNT, .comment = "amount - used. It is negative if the budget is overdrawn." },
    { "available", "Available", UNIT_AMOUNT, .comment = "remaining - committed." },
    { "scheduled", "Scheduled", UNIT_AMOUNT, .comment = "The sum of the entries that take effect later." },
    { "daily_use", "Use\na day", UNIT_AMOUNT, .comment = "The mean of the budget's last 30 whole days that are loaded; NULL with fewer than 7." },
    { "recent_from", "Recent\nfrom", UNIT_TEXT, .comment = "The first of the days of daily_use." },
    { "recent_until", "Recent\nuntil", UNIT_TEXT, .comment = "The first day after them." },
    { "exhaustion_date", "Forecast\nexhaustion", UNIT_TEXT, .comment = "The day on which the budget runs out at daily_use; NULL if it lasts until it expires, or has run out." },
    { "expiring", "Expires\nunused", UNIT_AMOUNT, .comment = "What is left at valid_until at daily_use." },
    { "data_time", "As of", UNIT_TIME, .comment = "The time up to which jobs are counted, at which the forecast starts." },
    { "incomplete", "Incomplete", UNIT_TEXT, .comment = "Why `used` is unknown or may be too low; NULL if it is complete." },
    { "note", "Note", UNIT_TEXT, .comment = "The note of the first entry." },
};

static const ColumnDefinition advice[] = {
    { "daily_saving", "Saved a day\nby advice", UNIT_AMOUNT, .comment = "The part of daily_use that `advise` saves from recent_from up to recent_until; NULL without an exhaustion_date." },
    { "days_added", "Days added\nby advice", UNIT_COUNT, .comment = "The days that daily_saving adds, up to valid_until. For over 20 active budgets, both are NULL unless -o or --sort names one." },
};

static const ColumnDefinition entries[] = {
    { "entry_id", "Entry", UNIT_ID, .comment = "The id that `budgets remove` takes." },
    ACCOUNT_COLUMN,
    CLUSTER_COLUMN,
    UNIT_COLUMN,
    { "amount", "Amount", UNIT_AMOUNT, .comment = "What the entry adds to its budget. It may be negative." },
    { "valid_from", "From", UNIT_TEXT, .comment = "The day on which the entry takes effect; NULL for all history." },
    VALID_UNTIL_COLUMN,
    { "note", "Note", UNIT_TEXT, .comment = "The reason for the entry, or GrpTRESMins if it came from Slurm." },
    { "author", "Author", UNIT_TEXT, .comment = "The role that imported the entry." },
    { "entry_time", "Imported", UNIT_TIME, .comment = "When the entry was imported." },
};
/* clang-format on */

const ColumnSet budget_columns = COLUMNS(budgets), budget_entry_columns = COLUMNS(entries);

GPtrArray *columns_list_for_budgets(void)
{
    return columns_add_all(g_ptr_array_new(), &budget_columns);
}

GPtrArray *columns_list_for_budgets_with_advice(void)
{
    static const ColumnSet advice_columns = COLUMNS(advice);

    return columns_add_all(columns_list_for_budgets(), &advice_columns);
}

GPtrArray *columns_list_for_budget_entries(void)
{
    return columns_add_all(g_ptr_array_new(), &budget_entry_columns);
}
