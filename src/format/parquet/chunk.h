/* One leaf's part of the open row group. Values gather until the end of a stripe of rows, and only then is
 * anything decided, so that no decision depends on where batches end. One thread uses a chunk at a time. */
#pragma once

#include "format/parquet/dictionary.h"
#include "format/parquet/page.h"
#include "format/parquet/shred.h"

typedef struct {
    const Node *leaf;
    Pager *pager;
    GPtrArray *pages; /* of Page, in the file's order */
    ChunkFacts facts;

    /* The levels and values that are not in a page yet. */
    Buffer definitions, repetitions;
    Buffer indexes; /* uint16_t, for the first `indexed_levels` */
    size_t indexed_levels;
    Buffer values;     /* words or records, for the levels after those */
    size_t size_bound; /* no record is larger */

    Dictionary dictionary;
    size_t indexed_values; /* in the whole chunk */
    bool is_plain;         /* the dictionary has been given up */
    bool has_index_pages;  /* whose dictionary page is still to come */
} Chunk;

typedef struct {
    size_t page_bytes;    /* a page is made once this much has gathered */
    size_t kept_bytes;    /* the most that an idle buffer keeps */
    double group_stripes; /* about how many stripes such as this make a row group */
    bool is_last;         /* of its row group */
} Stripe;

void chunk_init(Chunk *chunk, const Node *leaf, Pager *pager);
void chunk_append(Chunk *chunk, LeafRun run);

/* After the last stripe, which may have no rows, `pages` and `facts` lack only the pager's compression. */
void chunk_end_stripe(Chunk *chunk, Stripe stripe, size_t lane);

/* The bytes held, but for pages that wait in the pager. It depends on the rows alone, since it decides where
 * a row group ends. */
size_t chunk_memory(const Chunk *chunk);

/* Empties the chunk for the next row group. */
void chunk_restart(Chunk *chunk);

void chunk_clear(Chunk *chunk);
