/* This file locks the database for a call, and makes sure that it is the file which the path names now.
 *
 * SQLite trusts its cached pages and schema while the counters in the file's header stay the same, but
 * another file can have the same counters. So each call takes the lock first, and opens the file anew unless
 * its stamp is the one that the cache came from. */
#include "driver/sqlite/sqlite.h"

#define OPENING_ATTEMPTS 100
#define PAUSES_TO_SETTLE 100 /* a second */

static bool lock(SqliteConnection *connection, Cancel *cancel, GError **error) {
    int status = database_file_lock(connection->file);
    if (status == SQLITE_BUSY && cancel) {
        cancel_explain_wait(cancel, SQLITE_LOCK_WAIT);
        for (int pauses = 0; status == SQLITE_BUSY && sqlite_pause(cancel, pauses); pauses++)
            status = database_file_lock(connection->file);
        cancel_explain_wait(cancel, NULL);
    }
    if (status == SQLITE_OK)
        return true;
    g_set_error(error, ROWTAP_ERROR, ERROR_QUERY, "%s (SQLite error %d)%s", sqlite3_errstr(status), status,
                status == SQLITE_BUSY ? ". " SQLITE_LOCK_HINT : "");
    return error_set_engine_code(error, "%d", status);
}

/* The first read shows whether the file is a database, and opens its log. */
static bool read_header(SqliteConnection *connection, GError **error) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&connection->target->lock);
    Stamp shm = database_file_stamp_shm(connection->file), before = connection->stamp;
    if (!sqlite_execute(connection, "PRAGMA schema_version", error))
        return false;
    connection->wal_bytes = database_file_first_wal(connection->file).size;
    if (database_file_wal_mode(connection->file) != WAL_SHARED)
        return true;
    /* Only with the -shm file open can a checkpoint be told from other changes, so drop what was
     * read before. */
    sqlite3_db_release_memory(connection->database);
    sqlite_take_stamp(connection);
    return stamp_is_same_file(before, connection->stamp) ? sqlite_check_log(connection, shm, error)
                                                         : sqlite_fail_as_changed(connection, error);
}

void sqlite_close_file(SqliteConnection *connection) {
    if (connection->file && database_file_wal_mode(connection->file) == WAL_SHARED)
        sqlite_close_and_remember_log(connection);
    else
        sqlite_close_handle(connection);
}

/* Whether the path named the file that is now open and locked, both before the opening and after it. */
static bool has_opened(SqliteConnection *connection, Stamp before) {
    int has_moved = 0;
    sqlite_take_stamp(connection);
    sqlite3_file_control(connection->database, "main", SQLITE_FCNTL_HAS_MOVED, &has_moved);
    return stamp_is_same_file(before, connection->stamp) && !has_moved;
}

/* A file is first empty and then too short while it is copied. SQLite takes an empty one for a database with
 * no tables, and a short one for a damaged one. Either is believed only once it has stayed so for a while. */
static bool may_be_half_copied(SqliteConnection *connection) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&connection->target->lock);
    return (connection->stamp.size == 0 || sqlite3_errcode(connection->database) == SQLITE_CORRUPT) &&
           !stamp_equals(connection->stamp, connection->target->settled);
}

/* Returns when the file changes or has settled, or with false if the call cannot wait. */
static bool wait_for_copy(SqliteConnection *connection, Cancel *cancel) {
    SqliteTarget *target = connection->target;
    sqlite_close_handle(connection); /* its lock would stop an application that is creating the database */
    for (int pauses = 0; pauses < PAUSES_TO_SETTLE; pauses++) {
        if (!sqlite_pause(cancel, pauses))
            return false;
        if (!stamp_equals(stamp_take(target->path), connection->stamp))
            return true;
    }
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&target->lock);
    target->settled = connection->stamp;
    return true;
}

static bool open_and_lock(SqliteConnection *connection, Cancel *cancel, GError **error) {
    for (int attempt = 0; attempt < OPENING_ATTEMPTS; attempt++) {
        g_clear_error(error);
        sqlite_close_handle(connection);
        Stamp before = stamp_take(connection->target->path);
        if (!stamp_exists(before))
            return error_set(error, ERROR_CONNECTION, "There is no such file");
        if (!sqlite_open(connection, error) || !lock(connection, cancel, error))
            return false;
        if (!has_opened(connection, before))
            continue;
        connection->cancel = cancel;
        bool ok = read_header(connection, error);
        connection->cancel = NULL;
        if (database_file_has_met_stale_index(connection->file)) {
            if (!sqlite_pause(cancel, attempt))
                break;
        } else if (may_be_half_copied(connection)) {
            if (!wait_for_copy(connection, cancel))
                break;
        } else if (ok || !sqlite_is_index_unready(connection) || attempt + 1 == OPENING_ATTEMPTS ||
                   !sqlite_pause(cancel, attempt)) {
            return ok;
        }
    }
    g_clear_error(error);
    return sqlite_fail_as_changed(connection, error);
}

static bool is_cache_current(SqliteConnection *connection) {
    DatabaseFile *file = connection->file;
    Checkpoint checkpoint = database_file_checkpoint(file);
    if (connection->is_doubtful || !stamp_equals(stamp_take(connection->target->path), connection->stamp))
        return false;
    connection->checkpoint = checkpoint;
    return database_file_wal_mode(file) != WAL_ALONE ||
           stamp_is_unwritten(database_file_stamp_wal(file), database_file_first_wal(file));
}

static bool take_file(SqliteConnection *connection, Cancel *cancel, GError **error) {
    if (connection->file) {
        /* Do not wait for the lock here: the open file may no longer be the one that the path names. */
        if (database_file_lock(connection->file) == SQLITE_OK && is_cache_current(connection))
            return true;
        sqlite_close_file(connection);
    }
    if (open_and_lock(connection, cancel, error))
        return true;
    sqlite_close_handle(connection);
    g_prefix_error(error, "Cannot open the SQLite database %s: ", connection->target->path);
    return false;
}

bool sqlite_hold(SqliteConnection *connection, Cancel *cancel, GError **error) {
    if (!connection->holds && connection->target->path && !take_file(connection, cancel, error))
        return false;
    connection->holds++;
    return true;
}

void sqlite_release(SqliteConnection *connection) {
    if (--connection->holds == 0 && connection->file)
        database_file_unlock(connection->file);
}
