/* Reads the flags, numbers and file names that a connection's settings hold. */
#include "net/setting.h"

#include "os/file.h"

#include <errno.h>
#include <string.h>

bool setting_read_flag(const char *name, const char *text, bool *value, GError **error) {
    static const char *const no_then_yes[] = {"false", "true", "0", "1", "no", "yes", "off", "on"};
    if (!text)
        return true;
    for (size_t i = 0; i < G_N_ELEMENTS(no_then_yes); i++)
        if (g_ascii_strcasecmp(text, no_then_yes[i]) == 0) {
            *value = i % 2;
            return true;
        }
    return error_set(error, ERROR_INVALID, "%s must be true or false.", name);
}

bool setting_read_number(const char *name, const char *text, guint64 maximum, guint64 *value,
                         GError **error) {
    return !text || g_ascii_string_to_unsigned(text, 10, 0, maximum, value, NULL) ||
           error_set(error, ERROR_INVALID, "%s must be a whole number, at most %" G_GUINT64_FORMAT ".", name,
                     maximum);
}

bool setting_check_file(const char *name, const char *path, GError **error) {
    if (!path)
        return true;
    if (strstr(path, "PRIVATE KEY"))
        return error_set(error, ERROR_INVALID, "%s: give the path of the key's file, not its contents.",
                         name);
    int fault = !os_file_is_readable(path) ? errno : g_file_test(path, G_FILE_TEST_IS_DIR) ? EISDIR : 0;
    return !fault ||
           error_set(error, ERROR_INVALID, "%s: cannot read %s: %s.", name, path, g_strerror(fault));
}
