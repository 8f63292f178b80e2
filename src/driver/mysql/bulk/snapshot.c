/* This file asks for the counters and gauges that snapshot.h relies on.
 *
 * MariaDB's counter is the next transaction id, from which each commit takes its serial number. Its count of
 * running threads includes those that apply a replica's changes, but not Galera's.
 *
 * MySQL's counter is that of writes to the redo log, which 5.7 does not always move. Its count of running
 * threads leaves out replicas' and Group Replication's appliers, but those own a GTID, or are counted as
 * anonymous, until they have committed. */
#include "driver/mysql/bulk/snapshot.h"

#define MARIADB_VERSION_COUNTER 100500
#define MYSQL_VERSION_COUNTER 80021 /* from which it also tells whether the redo log is on */

#define STATUS_SQL \
    "SHOW GLOBAL STATUS WHERE Variable_name IN ('Innodb_max_trx_id', 'Innodb_log_write_requests'," \
    " 'Innodb_redo_log_enabled', 'Threads_running', 'Ongoing_anonymous_transaction_count', " \
    "'wsrep_connected')"
/* A read-only InnoDB may be a replica of shared storage, whose rows change with no transaction of its own. */
#define SETTINGS_SQL(owned_gtids) "SELECT @@event_scheduler = 'ON', @@innodb_read_only, " owned_gtids
enum {
    SETTING_HAS_SCHEDULER,
    SETTING_IS_READ_ONLY,
    SETTING_OWNS_GTIDS
};

struct SnapshotProof {
    char *counter;
    char *settings, *server_identity;
    /* Copies of a server can have one identity, so a later reader must also see the first one's session. */
    unsigned long session_id;
    char *client_address;
};

bool snapshot_may_be_proved(const MysqldConnection *connection) {
    return connection->is_direct && commands_pipelines(connection->commands) &&
           mysql_get_server_version(connection->client) >=
               (connection->is_mariadb ? MARIADB_VERSION_COUNTER : MYSQL_VERSION_COUNTER);
}

void snapshot_add(MysqldConnection *connection, const char *from, const SnapshotProof *first) {
    CommandQueue *commands = connection->commands;
    if (!first) {
        commands_add_query(commands, STATUS_SQL, ANSWER_WANTED);
        commands_add_query(commands,
                           connection->is_mariadb ? SETTINGS_SQL("0")
                                                  : SETTINGS_SQL("LENGTH(@@GLOBAL.gtid_owned)"),
                           ANSWER_WANTED);
        commands_add_query(commands, STATUS_SQL, ANSWER_WANTED);
    }
    /* A later reader must not queue behind an ALTER that waits for the first. MySQL's least wait is
     * a second. */
    commands_add_query(commands,
                       connection->is_mariadb ? "SET lock_wait_timeout = 0" : "SET lock_wait_timeout = 1",
                       ANSWER_CHECKED);
    commands_add_query(commands, "COMMIT AND NO CHAIN NO RELEASE", ANSWER_CHECKED);
    commands_add_query(commands, "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ", ANSWER_CHECKED);
    commands_add_query(commands, "START TRANSACTION READ ONLY", ANSWER_CHECKED);
    /* WITH CONSISTENT SNAPSHOT would come before the lock, and the table could be swapped in between. */
    g_autofree char *touch =
        g_strdup_printf("SELECT %s1 FROM %s LIMIT 1", connection->is_mariadb ? "SQL_NO_CACHE " : "", from);
    commands_add_query(commands, touch, ANSWER_CHECKED);
    commands_add_query(commands, STATUS_SQL, ANSWER_WANTED);
    g_autofree char *session =
        g_strdup_printf("SELECT host FROM information_schema.processlist WHERE id = %lu",
                        first ? first->session_id : connection->session_id);
    commands_add_query(commands, session, ANSWER_WANTED);
}

static const char *find_status(const Rows *status, const char *name) {
    for (size_t row = 0; row < rows_count(status); row++)
        if (g_ascii_strcasecmp(rows_text(status, row, 0) ?: "", name) == 0)
            return rows_text(status, row, 1);
    return NULL;
}

static bool has_status(const Rows *status, const char *name, const char *value) {
    return g_strcmp0(find_status(status, name), value) == 0;
}

/* NULL if commits would not move it. */
static char *read_counter(MysqldConnection *connection) {
    g_autoptr(Rows) status = commands_read_rows(connection->commands, NULL);
    if (!status || has_status(status, "wsrep_connected", "ON") ||
        (!connection->is_mariadb && !has_status(status, "Innodb_redo_log_enabled", "ON")))
        return NULL;
    const char *counter =
        find_status(status, connection->is_mariadb ? "Innodb_max_trx_id" : "Innodb_log_write_requests");
    return g_strcmp0(counter, "0") != 0 ? g_strdup(counter) : NULL;
}

static bool read_is_alone(MysqldConnection *connection) {
    g_autoptr(Rows) settings = commands_read_rows(connection->commands, NULL);
    g_autoptr(Rows) status = settings ? commands_read_rows(connection->commands, NULL) : NULL;
    return status && rows_count(settings) && !rows_flag(settings, 0, SETTING_IS_READ_ONLY) &&
           !rows_flag(settings, 0, SETTING_OWNS_GTIDS) &&
           has_status(status, "Threads_running", rows_flag(settings, 0, SETTING_HAS_SCHEDULER) ? "2" : "1") &&
           (connection->is_mariadb || has_status(status, "Ongoing_anonymous_transaction_count", "0"));
}

/* Reads what follows the snapshot, and gives the address of the first reader if the counter is as it was. */
static char *read_if_unchanged(MysqldConnection *connection, const char *counter) {
    g_autofree char *after = read_counter(connection);
    g_autoptr(Rows) session =
        g_strcmp0(after, counter) == 0 ? commands_read_rows(connection->commands, NULL) : NULL;
    return session && rows_count(session) == 1 ? g_strdup(rows_text(session, 0, 0)) : NULL;
}

SnapshotProof *snapshot_read_first(MysqldConnection *connection) {
    g_autofree char *counter = read_counter(connection);
    char *address = counter && read_is_alone(connection) ? read_if_unchanged(connection, counter) : NULL;
    if (!address)
        return NULL;
    SnapshotProof *proof = g_new(SnapshotProof, 1);
    *proof = (SnapshotProof){.counter = g_steal_pointer(&counter),
                             .settings = g_strdup(connection->settings),
                             .server_identity = g_strdup(connection->server_identity),
                             .session_id = connection->session_id,
                             .client_address = address};
    return proof;
}

/* The settings hold the time zone, collation and sql_mode, which decide what a value or a filter means. */
bool snapshot_read_equal(MysqldConnection *connection, const SnapshotProof *first) {
    g_autofree char *address = read_if_unchanged(connection, first->counter);
    return g_strcmp0(address, first->client_address) == 0 &&
           g_str_equal(connection->settings, first->settings) &&
           g_strcmp0(connection->server_identity, first->server_identity) == 0;
}

void snapshot_proof_free(SnapshotProof *proof) {
    if (!proof)
        return;
    g_free(proof->counter);
    g_free(proof->settings);
    g_free(proof->server_identity);
    g_free(proof->client_address);
    g_free(proof);
}
