/* Reads a small file whole, such as SQL or the config file, and converts it to UTF-8. */
#include "base/text_file.h"

#include "base/limits.h"
#include "os/file.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

/* UTF-32LE's mark begins with UTF-16LE's, and the empty one matches any file. */
static const struct {
    const char *bytes;
    size_t length;
    const char *encoding;
} MARKS[] = {{"\xEF\xBB\xBF", 3, "UTF-8"}, {"\xFF\xFE\0\0", 4, "UTF-32LE"}, {"\0\0\xFE\xFF", 4, "UTF-32BE"},
             {"\xFF\xFE", 2, "UTF-16LE"},  {"\xFE\xFF", 2, "UTF-16BE"},     {"", 0, "UTF-8"}};

const char *text_file_find_mark(const char *bytes, size_t byte_count, size_t *mark_length) {
    size_t i = 0;
    while (MARKS[i].length > byte_count || memcmp(bytes, MARKS[i].bytes, MARKS[i].length) != 0)
        i++;
    *mark_length = MARKS[i].length;
    return MARKS[i].encoding;
}

char *text_file_decode(const char *bytes, size_t byte_count, size_t *length, GError **error) {
    size_t mark = 0;
    const char *encoding = text_file_find_mark(bytes, byte_count, &mark);
    gsize valid = 0, count = byte_count - mark;
    g_autofree char *text = g_convert(bytes + mark, (gssize)count, "UTF-8", encoding, &valid, length, NULL);
    if (text && strlen(text) != *length)
        g_set_error(
            error, ROWTAP_ERROR, ERROR_INVALID,
            "The file holds NUL bytes: it is binary, or UTF-16 with no byte-order mark. Save it as UTF-8.");
    else if (!text || valid != count || !g_utf8_validate_len(text, *length, NULL))
        g_set_error(error, ROWTAP_ERROR, ERROR_INVALID,
                    "The file is not valid %s at byte %zu. Save it as UTF-8.", encoding, mark + valid);
    else
        return g_steal_pointer(&text);
    return NULL;
}

char *text_file_read_bytes(const char *path, size_t *count, GError **error) {
    g_autofree char *bytes = g_malloc(LIMIT_REQUEST_BYTES + 1);
    FILE *file = path ? g_fopen(path, OS_READ_MODE) : stdin;
    *count = file ? fread(bytes, 1, LIMIT_REQUEST_BYTES + 1, file) : 0;
    int failure = !file || ferror(file) ? errno : 0;
    if (file && path)
        (void)fclose(file);
    if (failure)
        g_set_error(error, ROWTAP_ERROR, ERROR_INVALID, "The file cannot be read: %s.", g_strerror(failure));
    else if (*count > LIMIT_REQUEST_BYTES)
        g_set_error(error, ROWTAP_ERROR, ERROR_INVALID, "The file is larger than the limit of %zu MiB.",
                    LIMIT_REQUEST_BYTES / MEBIBYTE);
    else
        return g_steal_pointer(&bytes);
    return NULL;
}

char *text_file_read(const char *path, size_t *length, GError **error) {
    size_t count;
    g_autofree char *bytes = text_file_read_bytes(path, &count, error);
    return bytes ? text_file_decode(bytes, count, length, error) : NULL;
}
