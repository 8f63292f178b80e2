/* Keeps a row group's pages, and compresses them several at a time, so that one heavy column is work for
 * many cores. */
#pragma once

#include "format/parquet/metadata.h"

typedef struct Pager Pager;

typedef struct {
    PageFacts facts;
    ChunkFacts *chunk;
    GBytes *bytes; /* the contents; once compressed, the page as the file has it */
} Page;

/* `compression` is not the default. A row group's pages take about `group_bytes` at most. */
Pager *pager_new(Compression compression, size_t group_bytes);
void pager_free(Pager *pager);

/* These two may be called from several lanes of base/workers.h at once. The contents of a lane's next page
 * are written into the buffer, and the second call takes them. The sizes in `facts` are ignored. */
Buffer *pager_contents(Pager *pager, size_t lane);
Page *pager_add(Pager *pager, size_t lane, PageFacts facts, ChunkFacts *chunk);

/* At most what the pages that are not yet compressed will take. */
size_t pager_waiting_bytes(const Pager *pager);
bool pager_has_a_round(const Pager *pager);

/* Compresses the waiting pages, and adds their sizes to their chunks'. */
bool pager_compress(Pager *pager, GError **error);

/* Starts a row group. The earlier one's pages must have been freed. */
void pager_restart(Pager *pager);

void page_free(Page *page);
