#include "demo/billing.h"

#include "base/embed.h"

static const char billing_sql[] = {
#embed "billing.sql" suffix(, 0)
};

bool demo_billing_store(Session *session, GError **error)
{
    return session_begin(session, error) && db_run_text(session->conn, error, billing_sql, NULL) &&
           session_commit(session, error);
}
