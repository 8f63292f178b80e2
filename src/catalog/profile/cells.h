/* Runs a profile's SQL, and reads the engine's figures. */
#pragma once

#include "catalog/profile/table_profile.h"

/* Frees the SQL. */
ResultStream *cells_start_query(const TableProfile *profile, char *sql, const Access *access, GError **error);

/* Frees the SQL, and gives its cells as JSON, row by row. Binary cells are NULL. Fewer than `width` cells are
 * an error. */
GPtrArray *cells_read(const TableProfile *profile, char *sql, size_t width, const Access *access,
                      GError **error);

uint64_t cells_count(const char *json);
