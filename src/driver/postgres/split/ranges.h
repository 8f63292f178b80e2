/* Cuts the tables that a query scans into ranges of pages, and writes the query for each range. Once built,
 * it may be shared by threads. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct {
    const char *name; /* qualified */
    uint32_t row_type;
    uint64_t pages, bytes; /* the bytes count long values stored apart */
} ScannedTable;

typedef struct PageRanges PageRanges;

/* A range's query is `head`, the `columns` of its pages, and `tail`. */
PageRanges *page_ranges_new(const char *head, const char *columns, const char *tail);
void page_ranges_free(PageRanges *ranges);

/* Adds the table that is scanned next. */
void page_ranges_add(PageRanges *ranges, const ScannedTable *table);

size_t page_ranges_count(const PageRanges *ranges);
const char *page_ranges_tables(const PageRanges *ranges); /* as LOCK takes them */

/* Reads nothing, but takes the locks that planning a range does: LOCK cannot take those on indexes. The
 * caller frees it. */
char *page_ranges_locking_query(const PageRanges *ranges);

/* The caller frees it. If a table's name has come to mean another, it fails with this SQLSTATE. */
char *page_ranges_query(const PageRanges *ranges, size_t range);
#define TABLE_REPLACED "42704"
