/* This file gathers the parts of the MySQL and MariaDB driver into the table that the registry lists. */
#include "driver/details/dialects.h"
#include "driver/mysql/bulk/compression.h"
#include "driver/mysql/bulk/split.h"
#include "driver/mysql/mysqld.h"

static Connection *connect_with_catalog(const Target *target, const Dial *dial, Cancel *cancel,
                                        GError **error) {
    const MysqldTarget *own = (const MysqldTarget *)target;
    MysqldConnection *connection = mysqld_connect(own, dial, compression_is_wanted(own), cancel, error);
    if (!connection)
        return NULL;
    connection->base.catalog = connection->is_mariadb ? &mysqld_mariadb_catalog : &mysqld_catalog;
    connection->base.details = connection->is_mariadb ? &mariadb_details : NULL;
    return &connection->base;
}

const Driver driver_mysql = {
    .configure = mysqld_configure,
    .target_free = mysqld_target_free,
    .locate = mysqld_locate,
    .connect = connect_with_catalog,
    .disconnect = mysqld_disconnect,
    .query = mysqld_query_whole,
    .fetch = mysqld_fetch,
    .close = mysqld_close,
    .browse = mysqld_browse,
    .query_or_split = mysqld_query_or_split,
    .split_join = mysqld_split_join,
    .split_request = mysqld_split_request,
    .split_query = mysqld_split_query,
    .split_leave = mysqld_split_leave,
    .split_free = mysqld_split_free,
    .has_slow_keys = true,
    .lack_codes = "^(1054|1064|1105|1109|1193|1235|1305)$",
};
