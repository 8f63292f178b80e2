/* Reads the option files of MySQL's and MariaDB's own clients. */
#pragma once

#include "base/error.h"

/* The options for clients, and those of `group`, from `path` or else from the usual places. Both may be NULL.
 * Names have `-` for `_`. An option without a value has "". Of two with one name, the later counts. */
GHashTable *option_files_read(const char *path, const char *group, GError **error);
