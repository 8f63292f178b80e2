/* A file that appears under its name whole, or not at all. One thread uses it at a time. */
#pragma once

#include "base/error.h"
#include "os/file.h"

#include <stdint.h>

typedef struct Output Output;

/* Whether the path could be written, with nothing made yet: so that a slow query is not run in vain. */
bool output_check(const char *path, GError **error);

/* For a caller that will replace no file. */
bool output_check_absent(const char *path, GError **error);

/* Makes the parent folders and a temporary file in the last of them. Only a durable one is synced. */
Output *output_open(const char *path, bool is_durable, GError **error);

/* A pipe or terminal, which takes the bytes as they come. */
Output *output_open_stream(int descriptor);

bool output_write(Output *output, const void *data, size_t length, GError **error);
bool output_rewind(Output *output, GError **error); /* empties the file; fails on a stream */
uint64_t output_size(const Output *output);
void output_describe(const Output *output, OsFileStatus *status);

/* Writes the last bytes, and waits until a durable file is on disk. */
bool output_finish(Output *output, GError **error);

/* Then gives the file its name, and says whether an earlier one had it. If `has_replaced` is NULL, that fails
 * instead. */
bool output_publish(Output *output, bool *has_replaced, GError **error);

/* Removes the temporary file, unless it was published. */
void output_free(Output *output);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Output, output_free)
