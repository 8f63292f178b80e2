/* Reads a data file's text as UTF-8, a piece at a time: uncompressed, converted, and without its byte-order
 * mark. */
#pragma once

#include "driver/duckdb/readers/file_table.h"

typedef struct TextInput TextInput;

/* The encoding is what the mark declares, else the option `encoding`, else UTF-8. */
TextInput *text_input_open(const FileReading *reading, GError **error);
void text_input_free(TextInput *input);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TextInput, text_input_free)

/* Appends the next piece, which may be empty before the end. */
bool text_input_read(TextInput *input, Buffer *text, GError **error);
bool text_input_has_ended(const TextInput *input);

bool text_input_is_converted(const TextInput *input);
bool text_input_has_mark(const TextInput *input);
