/* Chooses, before a connection's first query, the settings that make the server stop a query by itself. This
 * cannot be done while connecting: behind a pooler, the question could wait for the very server connection
 * that a split read holds. */
#include "driver/postgres/server_limits.h"

#include "driver/postgres/cursor.h"

#define VERSION_CONNECTION_CHECK 140000

bool postgres_choose_limits(PostgresConnection *connection, Cancel *cancel, GError **error) {
    if (connection->has_server_limits || connection->base.dialect.id == DIALECT_REDSHIFT)
        return true;
    g_autoptr(Rows) facts = postgres_ask(
        connection, "SELECT pg_catalog.current_setting('statement_timeout'), pg_catalog.version()", cancel,
        error);
    if (!facts)
        return false;
    connection->needs_timeout = !rows_flag(facts, 0, 0);
    /* On some systems the server refuses this setting. */
    const char *version = rows_text(facts, 0, 1) ?: "";
    if (PQserverVersion(connection->wire.login) >= VERSION_CONNECTION_CHECK && strstr(version, "linux"))
        g_ptr_array_add(connection->settings, g_strdup("SET LOCAL client_connection_check_interval = 1000"));
    connection->has_server_limits = true;
    return true;
}

Cursor *postgres_query_with_limits(Connection *base, const Query *query, GError **error) {
    bool is_ready = postgres_choose_limits((PostgresConnection *)base, query->cancel, error);
    return is_ready ? postgres_query(base, query, error) : NULL;
}
