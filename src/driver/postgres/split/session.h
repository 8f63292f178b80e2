/* What every reader of a split sends to begin its transaction, so that all read a range alike. These only
 * queue. */
#pragma once

#include "driver/postgres/connection.h"

#define BUILT_INS "pg_catalog, pg_temp" /* as a search path; pg_temp would otherwise come first */

/* Pins the settings that decide what an expression means and how values are spelt, and lists them with the
 * login and the snapshot. Behind a balancer, another server may have a snapshot of the same name. */
#define PIN_SETTINGS \
    "current_user || pg_catalog.pg_current_snapshot()::pg_catalog.text ||" \
    " (SELECT pg_catalog.string_agg(pg_catalog.set_config(name, pg_catalog.current_setting(name), true)," \
    " '|') FROM pg_catalog.unnest('{TimeZone, DateStyle, IntervalStyle, lc_monetary, lc_numeric, lc_time," \
    " timezone_abbreviations, array_nulls, transform_null_equals, standard_conforming_strings, xmloption," \
    " quote_all_identifiers}'::pg_catalog.text[]) name)"

/* Begins a kept transaction, and locks the relations. Fails if the charset lacks a character. */
bool split_session_begin(PostgresConnection *connection, const char *relations, uint64_t timeout_milliseconds,
                         Cancel *cancel);

/* Leaves the planner only a serial scan of a range, and only built-in names. A long wait for a lock then
 * fails with this SQLSTATE. */
#define LOCK_NOT_GOT "55P03"
void split_session_ready_for_ranges(PostgresConnection *connection);
