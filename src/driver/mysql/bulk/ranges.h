/* KeyRanges cuts a scan into consecutive ranges of its table's key, each of about SPLIT_RANGE_BYTES, in one
 * of two ways. An integer that is spread evenly is cut by arithmetic. Any other key is walked: the server
 * counts off a range's rows to find where the next begins, which costs a round trip and a second pass over
 * the table.
 *
 * Every connection is in the snapshot, and in work. Once the way is chosen, threads may share this. */
#pragma once

#include "driver/mysql/bulk/scanned_table.h"

typedef struct KeyRanges KeyRanges;

/* It borrows both. */
KeyRanges *key_ranges_new(const TableScan *scan, const MysqldTable *table);
void key_ranges_free(KeyRanges *ranges);

/* The scan's table, held to its primary key. */
const char *key_ranges_from(const KeyRanges *ranges);

/* Queues a question, and later reads its answer and chooses the way. False if there is none. */
void key_ranges_add_extent(const KeyRanges *ranges, CommandQueue *commands);
bool key_ranges_choose(KeyRanges *ranges, MysqldConnection *connection, bool may_walk);

size_t key_ranges_count(const KeyRanges *ranges);
bool key_ranges_are_walked(const KeyRanges *ranges);

/* Queues the preparing that each reader needs once. Its answer is wanted, and has the scan's columns. */
void key_ranges_add_prepare(const KeyRanges *ranges, CommandQueue *commands);

/* Queues the run of a range. If the key is walked, the queue must be empty, and this may wait. */
bool key_ranges_add_run(KeyRanges *ranges, MysqldConnection *connection, size_t range, GError **error);
