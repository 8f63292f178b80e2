/* What the readers of this folder learn of a file, and what they are given. Each examines all of a file's
 * values once. DuckDB's own guesses are never used, since they rest on a sample and round what does
 * not fit. */
#pragma once

#include "driver/duckdb/readers/outline.h"
#include "driver/duckdb/session.h"

#define SHEET_MARK "#" /* between the name of a workbook and that of its sheet */

typedef struct {
    DuckSession *session;
    const DataFile *file;
    GHashTable *options;
    const char *copy_name; /* of the temporary copy, should the file need one */
    bool wants_names_only; /* so the first rows will do */
} FileReading;

/* Counted references. Constant once it is examined. */
typedef struct {
    Outline *columns;
    uint64_t rows;
    GPtrArray *notes;
    bool is_copied;
    /* The rows, as text: SELECT select FROM (FROM function(path arguments) OFFSET offset) filter */
    const char *function; /* NULL if the file has no columns */
    char *arguments;
    char *select; /* NULL for JSON, whose reader is told the columns' names */
    char *filter;
    size_t offset;
} FileTable;

FileTable *file_table_new(void);
void file_table_unref(FileTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FileTable, file_table_unref)

void file_table_add_note(FileTable *table, const char *format, ...) G_GNUC_PRINTF(2, 3);

typedef bool FileExaminer(const FileReading *reading, FileTable *table, GError **error);

/* The temporary copy of a file. It counts against the call's limits, and has its name only once it
 * is whole. */
typedef struct FileCopy FileCopy;

FileCopy *file_copy_begin(const FileReading *reading, GError **error);
bool file_copy_write(FileCopy *copy, Buffer *bytes, GError **error); /* empties the buffer */
bool file_copy_finish(FileCopy *copy, FileTable *table, GError **error);
const char *file_copy_path(const FileCopy *copy);
void file_copy_free(FileCopy *copy);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FileCopy, file_copy_free)
