/* Queues the commands that begin a reader's transaction. */
#include "driver/postgres/split/session.h"

#include "driver/postgres/exchange.h"

static const char *const range_settings[] = {
    "SET LOCAL enable_tidscan = on",     "SET LOCAL enable_seqscan = off",
    "SET LOCAL enable_indexscan = off",  "SET LOCAL enable_indexonlyscan = off",
    "SET LOCAL enable_bitmapscan = off", "SET LOCAL max_parallel_workers_per_gather = 0",
};

/* The lock comes before the snapshot, as in a plain query: a table that was rewritten in between would look
 * empty. Without NOWAIT, a later reader would queue behind a writer that waits for the first reader, for
 * good. */
bool split_session_begin(PostgresConnection *connection, const char *relations, uint64_t timeout_milliseconds,
                         Cancel *cancel) {
    g_autofree char *lock = g_strdup_printf("LOCK TABLE %s IN ACCESS SHARE MODE NOWAIT", relations);
    g_auto(Buffer) encoded = {0};
    if (!charset_encode(connection->charset, lock, strlen(lock), &encoded, NULL))
        return false;
    /* A reader idles while others catch up. The login's limit on idling would not end a single statement, so
     * its statement_timeout takes that limit's place. */
    g_autofree char *idling = g_strdup_printf(
        "SET LOCAL idle_in_transaction_session_timeout = %" G_GUINT64_FORMAT, timeout_milliseconds);
    connection->keeps_transaction = true;
    exchange_add_begin(connection, "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY", cancel);
    message_add_command(&connection->wire.out, idling);
    message_add_command(&connection->wire.out, "SET LOCAL jit = off");
    message_add_command(&connection->wire.out, buffer_string(&encoded));
    return true;
}

void split_session_ready_for_ranges(PostgresConnection *connection) {
    for (size_t i = 0; i < G_N_ELEMENTS(range_settings); i++)
        message_add_command(&connection->wire.out, range_settings[i]);
    message_add_command(&connection->wire.out, "SET LOCAL search_path = " BUILT_INS);
    /* The lock's holder may be waiting for another reader, which waits for this one. The server cannot see
     * that deadlock. */
    message_add_command(&connection->wire.out, "SET LOCAL lock_timeout = '10s'");
}
