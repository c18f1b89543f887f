#include "ingest/budgets/entries.h"

#include "base/embed.h"
#include "base/log.h"

static const char add_sql[] = {
#embed "entries_add.sql" suffix(, 0)
};

enum {
    ADDED_AMOUNT,
    OLD_TOTAL,
    NEW_TOTAL,
    IS_CORRECTION,
    HAS_OVERLAP,
};

static void record_change(const PGresult *change, const BudgetEntry *entry, const char *origin,
                          BudgetImportCounts *counts)
{
    if (!db_get_text(change, 0, ADDED_AMOUNT)) {
        counts->unchanged_count++;
    } else if (db_get_text(change, 0, OLD_TOTAL)) {
        counts->change_count++;
        log_notice("%s %s the %s budget of %s from %s to %s.", origin,
                   *db_get_text(change, 0, IS_CORRECTION) == 't' ? "corrects" : "changes",
                   entry->unit, entry->account, db_get_text(change, 0, OLD_TOTAL),
                   db_get_text(change, 0, NEW_TOTAL));
    } else {
        counts->budget_count++;
        if (*db_get_text(change, 0, HAS_OVERLAP) == 't')
            log_notice("%s overlaps a %s budget of %s that has another valid_until, so it is a "
                       "separate budget and not a top-up. Both count the same jobs.",
                       origin, entry->unit, entry->account);
    }
}

bool budget_entry_add(const Session *session, const BudgetEntry *entry, const char *origin,
                      BudgetImportCounts *counts, GError **error)
{
    g_autoptr(SqlBuilder) sql = sql_new();

    sql_append(sql, "%s", add_sql);
    sql_bind_text(sql, entry->account);
    sql_bind_text(sql, entry->unit);
    sql_bind_text(sql, entry->cluster);
    sql_bind_text(sql, entry->amount);
    sql_bind_integer(sql, entry->first_day);
    sql_bind_integer(sql, entry->end_day);
    sql_bind_text(sql, entry->note);
    sql_bind_text(sql, entry->is_total ? "true" : "false");

    g_autoptr(PGresult) change = db_run_query(session->conn, sql, error);
    if (change)
        record_change(change, entry, origin, counts);
    return change != NULL;
}

bool budget_entries_remove(const Session *session, char *const *entry_ids, GString *descriptions,
                           GError **error)
{
    for (; *entry_ids; entry_ids++) {
        g_autoptr(PGresult) removed = db_query_text(
            session->conn, error,
            "DELETE FROM eff_store.budget_entry WHERE entry_id::text = $1 RETURNING amount, unit, account",
            *entry_ids, NULL);

        if (!removed)
            return false;
        if (!PQntuples(removed))
            return fail_with(error, ERROR_NOT_FOUND,
                             "no budget entry has ENTRY_ID \"%s\"; `sreport-eff budgets entries` "
                             "lists them",
                             *entry_ids);
        g_string_append_printf(
            descriptions, "%sRemoved entry %s, which added %s to the %s budget of %s.",
            descriptions->len ? "\n" : "", *entry_ids, db_get_text(removed, 0, 0),
            db_get_text(removed, 0, 1), db_get_text(removed, 0, 2));
    }
    return true;
}
