/* Text files as people save them: UTF-8, or what a byte-order mark declares. The text is UTF-8 with
 * no such mark and no NUL but the closing one, for the caller to free. Messages quote nothing from
 * the file. */
#pragma once

#include "base/error.h"

/* The encoding that a text's byte-order mark declares. With no mark, that is "UTF-8" and the length is 0. */
const char *text_file_find_mark(const char *bytes, size_t byte_count, size_t *mark_length);

char *text_file_decode(const char *bytes, size_t byte_count, size_t *length, GError **error);

/* These read up to LIMIT_REQUEST_BYTES, from a pipe too; a NULL path is standard input. The first decodes
 * nothing. */
char *text_file_read_bytes(const char *path, size_t *count, GError **error);
char *text_file_read(const char *path, size_t *length, GError **error);
