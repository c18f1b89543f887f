#include "ingest/sync/daemon_session.h"

#include <sys/socket.h>

/* The daemon's threads routinely wait for each other's writes. */
static constexpr int64_t WAIT_NOTICE_DELAY_S = 60;

/* Fails if a newer release with the same storage format has upgraded the warehouse, because opening
 * it would reinstall this release's views. Other errors are left to that open. */
static bool check_release(ConnectionOptions *connection_options, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(Session) session = session_open(connection_options, ACCESS_UPGRADE, &cause);

    if ((session && db_run_text(session->conn, &cause, "ROLLBACK", NULL) &&
         session_begin(session, &cause)) ||
        !session_is_release_error(cause))
        return true;
    g_propagate_error(error, g_steal_pointer(&cause));
    return false;
}

bool daemon_session_ensure_open(DaemonSession *connection, GError **error)
{
    const ConnectionOptions *given = connection->options;
    g_auto(ConnectionOptions) options = { .conninfo = g_strdup(given->conninfo),
                                          .data_dir = g_strdup(given->data_dir),
                                          .config = g_strdup(given->config) };

    if (connection->session)
        return true;
    if ((connection->has_connected && !check_release(&options, error)) ||
        !(connection->session = session_open_committed(&options, error)))
        return false;
    connection->has_connected = true;
    connection->session->wait_notice_delay_s = WAIT_NOTICE_DELAY_S;
    connection->socket = PQsocket(connection->session->conn);
    return true;
}

void daemon_session_close(DaemonSession *connection)
{
    connection->socket = 0;
    g_clear_pointer(&connection->session, session_close);
}

void daemon_session_close_unless_idle(DaemonSession *connection)
{
    if (connection->session && PQtransactionStatus(connection->session->conn) != PQTRANS_IDLE)
        daemon_session_close(connection);
}

void daemon_session_interrupt(const DaemonSession *connection)
{
    const int descriptor = connection->socket;

    if (descriptor > 0)
        shutdown(descriptor, SHUT_RDWR);
}
