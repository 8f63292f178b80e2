/* One instance of DuckDB, in memory, for one statement or catalog question. So no caller can see another's
 * data, and no file stays open. It starts with rowtap's own SQL, and is locked before a caller's runs. */
#pragma once

#include "base/scratch_folder.h"
#include "driver/arrow/adbc.h"
#include "driver/duckdb/spill_meter.h"
#include "sql/generate/quote.h"

#define DUCK_DIALECT ((Dialect){.id = DIALECT_DUCKDB})

typedef struct {
    FileScope *files;
    Cancel *cancel;
    Receipt *receipt;
    /* The rest is private. */
    AdbcLink *link; /* NULL until the first SQL */
    ScratchFolder *spill;
    SpillMeter *meter;
    size_t memory_share, memory_claimed; /* the second has more for very many columns */
    size_t viewed_columns, room_columns;
    GString *allowed;
    GPtrArray *watched;
} DuckSession;

/* Borrows all three. */
DuckSession *duck_session_new(FileScope *files, Cancel *cancel, Receipt *receipt);
void duck_session_free(DuckSession *session); /* after its cursors */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DuckSession, duck_session_free)

/* A session has one cursor at a time. Close it with adbc_close. */
Cursor *duck_start(DuckSession *session, const Statement *statement, GError **error);
Cursor *duck_start_text(DuckSession *session, const char *sql, GError **error);
Fetch duck_fetch(Cursor *cursor, Batch *batch, GError **error);

Rows *duck_collect(Cursor *cursor, GError **error); /* closes it; accepts NULL, and then fails */
Rows *duck_rows(DuckSession *session, const char *sql, GError **error);
bool duck_run(DuckSession *session, const char *sql, GError **error);

/* Appends the string by which DuckDB's readers take exactly this file, which stays readable after
 * the lock. */
void duck_append_path(DuckSession *session, GString *sql, const char *path);

/* DuckDB needs memory for each column that it reads, which it cannot spill. The first of these is for one
 * statement of rowtap's own. The second is for a view, and adds to the earlier ones. Both come before the
 * lock. */
bool duck_make_room(DuckSession *session, size_t columns, GError **error);
bool duck_make_room_for_view(DuckSession *session, size_t columns, GError **error);

/* From here on DuckDB opens no other file, and changes no setting. */
bool duck_lock(DuckSession *session, GError **error);

/* Takes an array of DataFile. The second fails if one of them has changed since it was found. */
void duck_watch(DuckSession *session, GPtrArray *files);
bool duck_check_unchanged(const DuckSession *session, GError **error);

static inline void duck_append_name(GString *sql, const char *name) {
    sql_append_name(sql, DUCK_DIALECT, name);
}

static inline void duck_append_string(GString *sql, const char *text) {
    sql_append_string(sql, DUCK_DIALECT, text);
}
