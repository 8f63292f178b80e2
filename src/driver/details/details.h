/* The rows that tell of one table's indexes, constraints, keys, partitions and definition, and the form
 * of the SQL that gives them. That SQL lies here and not with a driver, since ODBC reaches the
 * same engines. */
#pragma once

#include "driver/catalog.h"

/* Rows with the same kind, name, database and table make one detail, with a row for each of its columns. The
 * columns are listed within the first `()` of its text. */
typedef enum {
    DETAILS_KIND,
    DETAILS_NAME,
    DETAILS_TEXT,
    DETAILS_POSITION, /* of the column, or of a partition */
    DETAILS_COLUMN,
    DETAILS_SEQUEL,   /* what follows the column: ` DESC`, an expression in its place, or a key's target */
    DETAILS_DATABASE, /* of the other table of a key */
    DETAILS_TABLE,
    DETAILS_WIDTH,
} DetailsColumn;

#define DETAIL_INDEX "index"
#define DETAIL_CONSTRAINT "constraint"
#define DETAIL_REFERENCE "reference" /* a key of this table */
#define DETAIL_REFERRER "referrer"   /* a key that points at this table */
#define DETAIL_SORTING_KEY "sorting_key"
#define DETAIL_PARTITION_KEY "partition_key"
#define DETAIL_PARTITION "partition"
#define DETAIL_PARENT "parent" /* of a partition */
#define DETAIL_VIEW "view"     /* its query; no text if the login may not see that */
/* A CREATE statement, from which the other details are read. The name may list the words that begin an index
 * among a table's columns. */
#define DETAIL_CREATE "create"
/* A column that such a statement names, though the catalog may hide it from the login. */
#define DETAIL_COLUMN "column"
#define DETAIL_NOTE "note"

/* Adds a detail of one row. */
void details_add(Rows *details, const char *kind, const char *name, const char *text);

/* Whether one of that kind has a text that matches the regular expression, or any text if that is NULL. */
bool details_have(const Rows *details, const char *kind, const char *pattern);

/* A template as in Catalog, where `{table}` is also the table's whole quoted name. */
typedef struct {
    const char *subject; /* for the note if it fails: "indexes" */
    const char *sql;
} DetailsPart;

/* A query that cannot be a part. It is run by itself, if a detail of `kind` has a text that matches the
 * regular expression `pattern`, or any text if that is NULL. */
typedef struct {
    const char *subject, *kind, *pattern;
    const char *sql, *fallback_sql;
    /* If set, it is added to the table's name, and each row of the answer is the values of a partition. */
    const char *partitions_suffix;
} DetailsFollowUp;

typedef struct DetailsSql {
    const DetailsPart *parts; /* ends with a zeroed one; they are joined by UNION ALL */
    /* Optional: what goes before and after the SQL of CATALOG_REFERENCES to make it one more part, which
     * saves a round trip. */
    const char *before_references, *after_references;
    /* Optional: gives a table's CREATE statement as its last cell. It is run if the parts give an empty
     * DETAIL_CREATE, and no view. */
    const char *show_create;
    const DetailsFollowUp *follow_ups; /* optional; ends with a zeroed one */
} DetailsSql;

/* These begin a part. The file defines AS_TEXT(value), so that the parts' columns all have one type. */
// clang-format off
#define SELECT_ROW(kind, name, text, position, column, sequel, database, table) \
    "SELECT " AS_TEXT("'" kind "'") " AS detail_0, " AS_TEXT(name) " AS detail_1, " \
    AS_TEXT(text) " AS detail_2, " AS_TEXT(position) " AS detail_3, " AS_TEXT(column) " AS detail_4, " \
    AS_TEXT(sequel) " AS detail_5, " AS_TEXT(database) " AS detail_6, " AS_TEXT(table) " AS detail_7 "
// clang-format on
#define SELECT_COLUMN(kind, name, text, position, column, sequel) \
    SELECT_ROW(kind, name, text, position, column, sequel, "NULL", "NULL")
#define SELECT_KEY(kind, name, position, column, target, database, table) \
    SELECT_ROW(kind, name, "NULL", position, column, target, database, table)
#define SELECT_PARTITION(name, text, position) \
    SELECT_COLUMN(DETAIL_PARTITION, name, text, position, "NULL", "NULL")
#define SELECT_TEXT(kind, name, text) SELECT_COLUMN(kind, name, text, "NULL", "NULL", "NULL")

#define SUBJECT_REFERRERS "keys that point at the table"
