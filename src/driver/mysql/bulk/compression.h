/* Compression is agreed when a session logs in, and the server's zlib is slow. So a connection begins without
 * it, and changes to a session with it before a large result, if the link proves to be narrow. */
#pragma once

#include "driver/mysql/mysqld.h"

/* For a new session, going by the URL and by what is known of the link. */
bool compression_is_wanted(const MysqldTarget *target);

/* The smallest result for which the connection might change its session; G_MAXUINT64 if it would not. */
uint64_t compression_least_bytes(const MysqldConnection *connection);

/* Both are called outside work, and leave the connection as it is if they fail, unless its link has. */
void compression_fit_to_bytes(MysqldConnection *connection, uint64_t expected_bytes, Cancel *cancel);
bool compression_fit_to_query(MysqldConnection *connection, const Query *query, GError **error);
