/* A format turns batches into a file's bytes. An export calls `begin`, then `encode` for each batch on
 * several threads, `commit` for each encoded batch in order, and `finish`. The bytes must depend on the rows
 * alone, never on how they were cut into batches or on the threads. */
#pragma once

#include "data/batch.h"

/* Where the bytes go, in order. Never called from two threads at once. */
typedef struct Sink {
    bool (*write)(struct Sink *sink, const void *data, size_t length, GError **error);
    /* Takes back all that was written. Only for formats that are not text, whose sink is the file itself. */
    bool (*rewind)(struct Sink *sink, GError **error);
} Sink;

typedef enum {
    COMPRESSION_DEFAULT, /* the format's own */
    COMPRESSION_NONE,
    COMPRESSION_SNAPPY,
    COMPRESSION_GZIP,
    COMPRESSION_ZSTD,
} Compression;

typedef struct {
    Compression compression;
    size_t group_rows; /* rows in a row group */
    bool count_tokens;
    const char *scratch_folder; /* for a format's temporary files; NULL for the system's */
    /* An export runs again if a value does not fit. This is the previous run's FormatOutcome.widened, or
     * NULL. */
    const Schema *widened;
    bool is_last_pass; /* choose types that any further value will fit, where a column had to widen */
} FormatOptions;

typedef struct {
    uint64_t tokens;
    GPtrArray *notes; /* sentences for the user; the caller makes the array, which frees them */
    /* Set if a value did not fit the types already written. The bytes so far are then void, and the
     * caller, who owns this, exports once more with it. Only the format knows what it means. */
    Schema *widened;
} FormatOutcome;

/* Marks a note about what another program would make of the file. */
#define FORMAT_NOTE_FOR_OTHERS "may not open this file"

/* These two are never defined: each format casts them to types of its own. */
typedef struct Writer Writer; /* the state of one file */
typedef struct Piece Piece;   /* one encoded batch; it is used again after its commit */

typedef struct {
    const char *name;
    const char *const *extensions; /* lower case with the dot; NULL-terminated */
    /* The export compresses a text format with gzip or zstd. Any other format applies
     * `compression` itself. */
    bool is_text;

    /* The schema, options and sink outlive the writer. */
    Writer *(*begin)(const Schema *schema, const FormatOptions *options, Sink *sink, GError **error);
    Piece *(*piece_new)(Writer *writer);
    /* From any thread, while other pieces are encoded or committed. Replaces what the piece held. The
     * batch has rows, and is reused as soon as this returns. */
    bool (*encode)(Writer *writer, const Batch *batch, Piece *piece, GError **error);
    size_t (*piece_size)(const Piece *piece); /* optional: where it can be much larger than its batch */
    /* One at a time, in the rows' order. Heavy steps may spread out through base/workers.h. */
    bool (*commit)(Writer *writer, Piece *piece, GError **error);
    bool (*finish)(Writer *writer, FormatOutcome *outcome, GError **error);
    void (*piece_free)(Piece *piece); /* before the writer is freed */
    void (*writer_free)(Writer *writer);
} Format;

extern const Format format_csv, format_tsv, format_jsonl, format_parquet, format_xlsx;

/* NULL-terminated. */
extern const Format *const formats[];

/* Settles the format and compression of an export from its path's extension, in any letter case, and the
 * names that the user gave, either of which may be NULL. Fails if they disagree. */
const Format *format_choose(const char *path, const char *format_name, const char *compression_name,
                            Compression *compression, GError **error);
