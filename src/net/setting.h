/* Checks one setting of a connection, from a URL, a variable or a file. `name` is for the message. A NULL
 * text or path means that the setting is absent, which is no error. */
#pragma once

#include "base/error.h"

bool setting_read_flag(const char *name, const char *text, bool *value, GError **error);
bool setting_read_number(const char *name, const char *text, guint64 maximum, guint64 *value, GError **error);
bool setting_check_file(const char *name, const char *path, GError **error);
