/* An export writes a query's whole result to a file. It reads rows, encodes them in parallel, writes them
 * in order, and only then gives the file its name. */
#pragma once

#include "format/format.h"
#include "os/file.h"
#include "source/result_stream.h"

typedef void ExportProgress(void *data, uint64_t rows, uint64_t bytes);

typedef struct {
    Source *source;
    SqlText sql;
    const Format *format;
    Compression compression;
    size_t group_rows;
    bool count_tokens;
    /* Absolute, and already allowed. Parent folders are made; the file appears whole or not at all.
     * NULL sends the bytes to `descriptor` instead, as they come. */
    const char *path;
    int descriptor;
    bool keeps_existing;  /* a file at the path fails the export, and is not replaced */
    bool is_temporary;    /* only this process reads it, so it need not reach the disk */
    uint64_t max_bytes;   /* 0 is no limit */
    unsigned max_readers; /* 0 chooses */
    const Access *access; /* its receipt gets the format's notes too */
    /* Optional. Called often, from any thread but one at a time. The counts start again with each pass. */
    ExportProgress *progress;
    /* Optional. Asked before the file is made, each write and its naming, with the size that it will have. */
    bool (*admit)(void *data, uint64_t file_bytes, GError **error);
    void *progress_data; /* for both */
    /* Optional. Asked before the file is made, now and then while it grows, and before its naming. */
    bool (*check_path)(const char *path, GError **error);
} ExportRequest;

typedef struct {
    uint64_t rows, bytes, tokens;
    bool has_replaced;
    Schema *schema;
    OsFileStatus file; /* before it had its name */
} ExportResult;

ExportResult *export_run(const ExportRequest *request, GError **error);
void export_result_free(ExportResult *result);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ExportResult, export_result_free)

/* Refuses a file past `max_bytes`, unless that is 0. */
bool export_check_size(uint64_t bytes, uint64_t max_bytes, GError **error);
