/* Starts DuckDB within the call's limits, locks its settings, and words its errors. */
#include "driver/duckdb/session.h"

#include "base/memory.h"
#include "base/workers.h"
#include "driver/common/collect_rows.h"
#include "driver/duckdb/library.h"

#define LEAST_MEMORY (32 * MEBIBYTE)
#define MEMORY_OF_A_THREAD (64 * MEBIBYTE)
#define MEMORY_OF_A_COLUMN (256 * KIBIBYTE) /* in each thread: several vectors of 2,048 values */

DuckSession *duck_session_new(FileScope *files, Cancel *cancel, Receipt *receipt) {
    DuckSession *session = g_new(DuckSession, 1);
    *session = (DuckSession){files, cancel, receipt, .allowed = g_string_new(NULL),
                             .watched = data_file_array_new()};
    return session;
}

void duck_session_free(DuckSession *session) {
    if (!session)
        return;
    adbc_disconnect(session->link);
    spill_meter_free(session->meter);
    scratch_folder_free(session->spill);
    memory_release(session->memory_claimed);
    g_string_free(session->allowed, true);
    g_ptr_array_unref(session->watched);
    g_free(session);
}

static void replace_in_message(GError *error, const char *pattern, const char *replacement) {
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_DOTALL | G_REGEX_RAW, 0, NULL);
    g_autofree char *message = error->message;
    error->message = g_regex_replace_literal(regex, message, -1, 0, replacement, 0, NULL);
}

/* DuckDB's own advice names settings that callers cannot change. */
static void reword(GError **error) {
    static const struct {
        const char *sign;
        ErrorKind kind;
        const char *dropped, *advice;
    } kinds[] = {
        {"Catalog Error: Table with name", ERROR_UNKNOWN_TABLE, "\nDid you mean \"[^\n]*", ""},
        {"Binder Error: Referenced column", ERROR_UNKNOWN_COLUMN, NULL, NULL},
        {"Permission Error", ERROR_REFUSED, NULL, NULL},
        {"max_temp_directory_size", ERROR_LIMIT, "\n.*",
         "\nThe query needs more temporary space than is allowed (--max-export-size, or the folder's "
         "quota)."},
        {"Out of Memory Error", ERROR_LIMIT, "^[^\n]*\\K.*",
         "\nThe query needs more memory than it may have (--files-memory). Narrow it, or raise that."},
        {"exists in the ", ERROR_QUERY, "\n\nPlease try installing.*", "\nrowtap loads no extensions."},
    };
    if (!error || (!error_is(*error, ERROR_CONNECTION) && !error_is(*error, ERROR_QUERY)))
        return;
    (*error)->code = ERROR_QUERY;
    const char *message = (*error)->message, *code_end = strstr(message, " Error: ");
    if (code_end && !memchr(message, '\n', (size_t)(code_end - message)))
        error_set_engine_code(error, "%.*s", (int)(code_end - message), message);
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        if (!strstr((*error)->message, kinds[i].sign))
            continue;
        (*error)->code = (int)kinds[i].kind;
        if (kinds[i].dropped)
            replace_in_message(*error, kinds[i].dropped, kinds[i].advice);
        return;
    }
}

/* When other work holds much of the budget, the query gets less, and spills sooner. */
static bool claim_memory(DuckSession *session, GError **error) {
    size_t bytes = (size_t)MAX(session->files->memory_bytes, LEAST_MEMORY);
    for (; !memory_claim(bytes, NULL); bytes /= 2)
        if (bytes / 2 < LEAST_MEMORY)
            return error_set(
                error, ERROR_LIMIT,
                "Too little memory is left for a query on files. Try again when other calls have "
                "ended.");
    session->memory_share = session->memory_claimed = bytes;
    return true;
}

static size_t count_threads(const DuckSession *session) {
    size_t of_a_thread = MAX(MEMORY_OF_A_THREAD, session->room_columns * MEMORY_OF_A_COLUMN);
    return CLAMP(session->memory_share / of_a_thread, 1, workers_count());
}

static bool open_link(DuckSession *session, GError **error) {
    const AdbcDriver *driver = duck_library_load(error);
    if (!driver || (!session->memory_claimed && !claim_memory(session, error)))
        return false;
    if (!session->spill)
        session->spill = scratch_folder_new(NULL); /* a query that fits in memory needs none */
    g_autofree char *memory = g_strdup_printf("%zuB", session->memory_claimed);
    g_autofree char *threads = g_strdup_printf("%zu", count_threads(session));
    // clang-format off
    const char *const options[] = {
        "memory_limit", memory,
        "threads", threads,
        "temp_directory", session->spill ? scratch_folder_path(session->spill) : "",
        "autoinstall_known_extensions", "false",
        "autoload_known_extensions", "false",
        "allow_community_extensions", "false",
        "allow_persistent_secrets", "false",
        "enable_external_file_cache", "false",
        "arrow_lossless_conversion", "true",
        "arrow_large_buffer_size", "true",
        NULL,
    };
    // clang-format on
    session->link = adbc_connect(driver, options, error);
    if (!session->link)
        reword(error);
    /* These default to the host's, and a query could read a proxy's password. */
    return session->link &&
           duck_run(session, "SET TimeZone = 'UTC'; SET Calendar = 'gregorian'; SET http_proxy = ''", error);
}

Cursor *duck_start(DuckSession *session, const Statement *statement, GError **error) {
    if (!session->link && !open_link(session, error))
        return NULL;
    Cursor *cursor = adbc_query(session->link, statement, session->cancel, error);
    if (!cursor)
        reword(error);
    return cursor;
}

Cursor *duck_start_text(DuckSession *session, const char *sql, GError **error) {
    return duck_start(session, &(Statement){DUCK_DIALECT, .text = (char *)sql}, error);
}

Fetch duck_fetch(Cursor *cursor, Batch *batch, GError **error) {
    Fetch fetch = adbc_fetch(cursor, batch, error);
    if (fetch == FETCH_FAILED)
        reword(error);
    return fetch;
}

Rows *duck_collect(Cursor *cursor, GError **error) {
    if (!cursor)
        return NULL;
    g_autoptr(Rows) rows = rows_new();
    bool is_whole = collect_rows_from(cursor, duck_fetch, rows, error);
    adbc_close(cursor);
    return is_whole ? g_steal_pointer(&rows) : NULL;
}

Rows *duck_rows(DuckSession *session, const char *sql, GError **error) {
    return duck_collect(duck_start_text(session, sql, error), error);
}

bool duck_run(DuckSession *session, const char *sql, GError **error) {
    g_autoptr(Rows) rows = duck_rows(session, sql, error);
    return rows != NULL;
}

bool duck_make_room(DuckSession *session, size_t columns, GError **error) {
    if (columns <= session->room_columns || columns * MEMORY_OF_A_COLUMN <= LEAST_MEMORY / 2)
        return true;
    if (!session->link && !open_link(session, error))
        return false;
    size_t needed = MAX(session->memory_share / 2 + columns * MEMORY_OF_A_COLUMN, session->memory_claimed);
    if (!memory_claim(needed - session->memory_claimed, NULL))
        return error_set(error, ERROR_LIMIT, "Too little memory is left to read %zu columns.", columns);
    session->memory_claimed = needed;
    session->room_columns = columns;
    g_autofree char *sql =
        g_strdup_printf("SET memory_limit = '%zuB'; SET threads = %zu", needed, count_threads(session));
    return duck_run(session, sql, error);
}

bool duck_make_room_for_view(DuckSession *session, size_t columns, GError **error) {
    session->viewed_columns += columns;
    return duck_make_room(session, session->viewed_columns, error);
}

static void allow(DuckSession *session, const char *path) {
    duck_append_string(g_string_append(session->allowed, session->allowed->len ? ", " : ""), path);
}

/* The readers take every path for a glob, and check both that and what it matches. */
void duck_append_path(DuckSession *session, GString *sql, const char *path) {
    g_autoptr(GString) glob = g_string_new(NULL);
    for (const char *at = path; *at; at++)
        g_string_append_printf(glob, strchr("*?[", *at) ? "[%c]" : "%c", *at);
    duck_append_string(sql, glob->str);
    allow(session, path);
    if (!g_str_equal(glob->str, path))
        allow(session, glob->str);
}

bool duck_lock(DuckSession *session, GError **error) {
    g_autofree char *sql = g_strdup_printf(
        "SET max_temp_directory_size = '%" G_GUINT64_FORMAT "B'; SET allowed_paths = [%s]; "
        "SET enable_external_access = false; SET lock_configuration = true",
        MIN(session->files->scratch_left(session->files), os_free_space(g_get_tmp_dir()) / 10 * 9),
        session->allowed->str);
    if (!duck_run(session, sql, error))
        return false;
    if (session->spill)
        session->meter =
            spill_meter_new(scratch_folder_path(session->spill), session->files, session->cancel, error);
    return !session->spill || session->meter;
}

void duck_watch(DuckSession *session, GPtrArray *files) {
    g_ptr_array_extend_and_steal(session->watched, files);
}

bool duck_check_unchanged(const DuckSession *session, GError **error) {
    for (guint i = 0; i < session->watched->len; i++) {
        const DataFile *file = session->watched->pdata[i];
        OsFileStatus now;
        if (!os_file_status(file->path, &now) || !data_file_is_unchanged(&file->status, &now))
            return error_set(error, ERROR_QUERY,
                             "`%s` changed while it was read. Run the query again, or on a copy.",
                             file->name);
    }
    return true;
}
