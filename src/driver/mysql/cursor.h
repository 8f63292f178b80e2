/* A MysqldCursor reads the rows of one run after another. execute.c decides which runs a query needs. */
#pragma once

#include "driver/mysql/mysqld.h"
#include "driver/mysql/narrow.h"
#include "driver/mysql/row.h"

#define MYSQLD_WARNINGS_SQL "SHOW WARNINGS LIMIT 65535"

typedef struct {
    Cursor base;
    MysqldConnection *connection;
    Cancel *cancel;
    /* Of a split read. Its columns are stored ones, which cannot be cut, and closing it leaves the session as
     * it is. */
    bool is_range;
    NarrowRecord *record; /* set if the rows are being read a second time */
    uint64_t rows_wanted; /* counts down from the row limit */
    uint64_t bytes_read;
    /* These describe the latest run, as does the schema. */
    RowDecoder *decoder;
    GArray *doubtful_bits, *narrow;
    bool is_unanswered; /* it is in the queue */
    bool has_rows_to_come;
    bool has_asked_for_warnings;
    unsigned warnings;
} MysqldCursor;

/* Begins work on the connection, which mysqld_close ends. */
MysqldCursor *mysqld_cursor_new(MysqldConnection *connection, Cancel *cancel, uint64_t row_limit);

/* Closes the cursor, and moves any `failure` to `error`. Always NULL. */
Cursor *mysqld_cursor_fail(MysqldCursor *cursor, GError *failure, GError **error);

/* Waits for the run that is next in the queue, and takes the columns that it has this time. They last until
 * the next read. */
bool mysqld_cursor_read_run(MysqldCursor *cursor, bool is_binary, const MYSQL_FIELD **columns,
                            GError **error);

/* Reads the run to its end, and puts the narrow columns of the rows that are wanted in a new record. */
bool mysqld_cursor_record_run(MysqldCursor *cursor, GError **error);

/* Skips the rest of the run, or ends the session if that would take longer than opening a new one. */
void mysqld_cursor_give_up_run(MysqldCursor *cursor);
