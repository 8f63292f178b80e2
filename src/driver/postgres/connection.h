/* One session with PostgreSQL or Redshift. The rules for threads are those of driver.h. */
#pragma once

#include "driver/driver.h"
#include "driver/postgres/types.h"
#include "driver/postgres/wire.h"

typedef struct {
    Connection base;
    PostgresWire wire;
    TypeTable *types;
    Charset *charset;             /* NULL unless the database is SQL_ASCII */
    GPtrArray *settings;          /* the SET LOCAL commands that begin every transaction */
    GPtrArray *lacking;           /* the names of settings that the server has refused */
    bool has_server_limits;       /* server_limits.c has added its settings */
    bool needs_timeout;           /* the login has no statement_timeout of its own */
    unsigned unfinished;          /* exchanges that were sent, and that the server has yet to finish */
    gint64 asked_at;              /* when an idle server was sent one, until its first reply; else 0 */
    bool owes_rollback_reply;     /* exchange_end_transaction has not waited for it */
    unsigned gate_failures;       /* see split/gate.c */
    char failure[sizeof "42P01"]; /* the SQLSTATE that the last statement ended in, else empty */
    bool is_in_transaction;       /* as the server said when it last finished */
    bool keeps_transaction;       /* a split read holds it open across queries */
} PostgresConnection;

Connection *postgres_connect(const Target *base, const Dial *dial, Cancel *cancel, GError **error);
void postgres_disconnect(Connection *base);
