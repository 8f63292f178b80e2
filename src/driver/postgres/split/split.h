/* Split reads, as driver.h describes them. */
#pragma once

#include "driver/driver.h"

Cursor *postgres_query_or_split(Connection *base, const Query *query, Split **planned, GError **error);
bool postgres_split_join(Split *base, Connection *joining);
bool postgres_split_request(Split *base, Connection *reader, size_t range, GError **error);
Cursor *postgres_split_query(Split *base, Connection *reader, size_t range, GError **error);
void postgres_split_leave(Split *split, Connection *base);
void postgres_split_free(Split *base);
