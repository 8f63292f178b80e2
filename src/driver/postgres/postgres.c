/* The driver for PostgreSQL and Redshift, as the table of functions that driver.h asks for. */
#include "driver/postgres/cursor.h"
#include "driver/postgres/login.h"
#include "driver/postgres/server_limits.h"
#include "driver/postgres/split/split.h"
#include "driver/postgres/target.h"

const Driver driver_postgres = {
    .configure = postgres_configure,
    .target_free = postgres_target_free,
    .locate = postgres_locate,
    .connect = postgres_connect,
    .disconnect = postgres_disconnect,
    .query = postgres_query_with_limits,
    .fetch = postgres_fetch,
    .close = postgres_close,
    .lack_codes = "^(0A000|22023|42(?!501))", /* all of class 42 but a missing right */
    .query_or_split = postgres_query_or_split,
    .split_join = postgres_split_join,
    .split_request = postgres_split_request,
    .split_query = postgres_split_query,
    .split_leave = postgres_split_leave,
    .split_free = postgres_split_free,
};
