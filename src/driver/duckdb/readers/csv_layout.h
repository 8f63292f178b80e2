/* Chooses a CSV file's delimiter and first line, by having DuckDB read its start with each
 * likely delimiter. */
#pragma once

#include "driver/duckdb/readers/file_table.h"

typedef struct {
    const FileReading *reading;
    const char *reader; /* `read_csv(path, options`, with all but the layout's own */
    const char *head;   /* the start of the text */
    size_t head_length;
    bool has_own_line_ends; /* as rowtap writes this format, with no byte-order mark */
} CsvSample;

typedef struct {
    const char *delimiter;
    size_t width; /* 0 if there are no records */
    size_t skipped_lines, title_rows;
    bool is_usual; /* the delimiter is the format's own */
} CsvLayout;

bool csv_layout_choose(const CsvSample *sample, CsvLayout *layout, GError **error);

static inline char csv_layout_delimiter(const CsvLayout *layout) {
    return g_str_equal(layout->delimiter, "\\t") ? (char)'\t' : *layout->delimiter;
}

/* Appends the options that read `width` columns of text. */
void csv_layout_append(GString *sql, const CsvLayout *layout);
