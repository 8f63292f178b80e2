/* What the server says of the table that a plain scan reads: its size, and whether ranges of its key would
 * give the scan's rows in the same order. */
#pragma once

#include "driver/mysql/bulk/clustered_key.h"
#include "driver/mysql/mysqld.h"
#include "sql/generate/table_scan.h"

typedef struct {
    char *database, *name; /* as the server spells them */
    uint64_t rows, bytes;  /* estimates of what the scan goes through */
    ClusteredKey *key;     /* NULL unless it can be read in ranges */
} MysqldTable;

/* NULL unless the statement is a scan that means the same on every connection. */
TableScan *scanned_table_recognize(const Statement *statement);

/* SQL that is true unless the table is known to be smaller. The caller frees it. */
char *scanned_table_may_reach(const Statement *statement, const TableScan *scan, uint64_t bytes);

/* The queries about the table, whose answers scanned_table_new takes. */
#define SCANNED_TABLE_QUERIES 3
GStrv scanned_table_queries(const Statement *statement, const TableScan *scan);

MysqldTable *scanned_table_new(const MysqldConnection *connection,
                               Rows *const answers[SCANNED_TABLE_QUERIES]);
void scanned_table_free(MysqldTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MysqldTable, scanned_table_free)

/* Whether each of the statement's columns is one that the table stores. */
bool scanned_table_has_columns(const MysqldTable *table, MYSQL_STMT *prepared);
