/* What rowtap knows of an ADBC driver beyond the specification, and a connection through one. */
#pragma once

#include "driver/arrow/adbc.h"

#define ADBC_OPTIONS(...) ((const char *const[]){__VA_ARGS__, NULL})

typedef struct AdbcConnection AdbcConnection;

/* Every member is optional, but for the dialect. */
typedef struct {
    const char *library; /* a part of the name of the driver's file */
    Dialect dialect;
    const Catalog *catalog;
    /* In place of ADBC's catalog calls. */
    bool (*browse)(AdbcConnection *connection, const CatalogRequest *request, Rows *rows, GError **error);

    const char *const *database_options; /* the URL's own count over these */
    /* Adds one of the URL's options, changed as it must be. */
    void (*add_option)(GStrvBuilder *options, const char *name, const char *value);
    const char *const *query_options, *const *report_options; /* of a statement, by its `is_query` */
    ArrowAmend *amend;
    /* For a driver that guesses types: the query to run in place of one that gave these columns. */
    char *(*pin_types)(const Statement *statement, const Schema *guessed);

    const char *session_sql, *begin_sql;
    const char *rollback_sql; /* if set, the session never commits, and ADBC's transactions are not used */

    bool is_read_only;    /* after that SQL */
    bool has_one_catalog; /* so that a database is just a schema */
    bool binds_reals_as_text;
} AdbcEngine;

struct AdbcConnection {
    Connection base;
    const AdbcEngine *engine;
    AdbcLink *link; /* NULL once it has been given up */
    bool lacks_transactions, lacks_binding;
    GHashTable *places; /* for objects.c: a database's name to its catalog and schema */
};
