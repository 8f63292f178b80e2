/* A driver that runs in this process would create its database's file, lock it and write to it. Each of these
 * takes one of its options, and adds that and what else it needs to open the file only for reading. */
#pragma once

#include <glib.h>

void adbc_add_sqlite_option(GStrvBuilder *options, const char *name, const char *value);
void adbc_add_duckdb_option(GStrvBuilder *options, const char *name, const char *value);
