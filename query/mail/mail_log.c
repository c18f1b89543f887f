#include "query/mail/mail_log.h"

#include "base/embed.h"

static const char suppressed_sql[] = {
#embed "mail_log_suppressed.sql" suffix(, 0)
};

bool mail_log_check_suppressed(const Session *session, const MailLogEntry *entry,
                               MailSuppression *suppression, GError **error)
{
    g_autoptr(SqlBuilder) sql = sql_new();

    sql_append(sql, "%s", suppressed_sql);
    sql_bind_text(sql, entry->user);
    sql_bind_integer(sql, entry->quiet_days);
    sql_bind_integer(sql, entry->period.since);
    sql_bind_integer(sql, entry->period.until);

    g_autoptr(PGresult) mails = db_run_query(session->conn, sql, error);
    if (!mails)
        return false;
    if (db_get_integer(mails, 0, 1) == 1)
        *suppression = SUPPRESSION_SAME_PERIOD;
    else
        *suppression = db_get_integer(mails, 0, 0) == 1 ? SUPPRESSION_QUIET_DAYS : SUPPRESSION_NONE;
    return true;
}

bool mail_log_claim(Session *writer, const MailLogEntry *entry, MailSuppression *suppression,
                    int64_t *id, GError **error)
{
    g_autoptr(SqlBuilder) sql = sql_new();

    if (!session_begin(writer, error) ||
        !mail_log_check_suppressed(writer, entry, suppression, error))
        return false;
    if (*suppression != SUPPRESSION_NONE)
        return session_commit(writer, error);
    sql_append(
        sql,
        "INSERT INTO eff_store.mail (sent_time, since_time, until_time, username, address, findings)"
        " VALUES (floor(extract(epoch FROM now())), %s, %s, %s, %s, %s) RETURNING id",
        sql_bind_integer(sql, entry->period.since), sql_bind_integer(sql, entry->period.until),
        sql_bind_text(sql, entry->user), sql_bind_text(sql, entry->address),
        sql_bind_text_array(sql, entry->finding_codes));

    g_autoptr(PGresult) row = db_run_query(writer->conn, sql, error);
    *id = row ? db_get_integer(row, 0, 0) : UNKNOWN;
    return row && session_commit(writer, error);
}

bool mail_log_set_result(Session *writer, int64_t id, bool is_accepted, GError **error)
{
    g_autoptr(SqlBuilder) sql = sql_new();

    sql_append(sql, "%s WHERE id = %s",
               is_accepted ? "UPDATE eff_store.mail SET accepted = true"
                           : "DELETE FROM eff_store.mail",
               sql_bind_integer(sql, id));
    return db_run_statement(writer->conn, sql, error);
}
