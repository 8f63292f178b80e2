/* The driver's split reads. driver.h describes each function. */
#pragma once

#include "driver/driver.h"

Cursor *mysqld_query_whole(Connection *base, const Query *query, GError **error); /* as `query` */
Cursor *mysqld_query_or_split(Connection *base, const Query *query, Split **planned, GError **error);
bool mysqld_split_join(Split *base, Connection *joining);
bool mysqld_split_request(Split *base, Connection *reader, size_t range, GError **error);
Cursor *mysqld_split_query(Split *base, Connection *reader, size_t range, GError **error);
void mysqld_split_leave(Split *base, Connection *reader);
void mysqld_split_free(Split *base);
