/* The rows that have come since the last stripe ended. They stay in their batches' shreds, so that copying
 * them to the chunks can be shared out by column. One thread uses it at a time. */
#pragma once

#include "format/parquet/chunk.h"

typedef struct OpenStripe OpenStripe;

/* The chunks, one for each leaf, must outlive it. */
OpenStripe *stripe_new(const Plan *plan, Chunk *chunks);
void stripe_free(OpenStripe *stripe);

/* Adds the first of the rows that the shreds still have. With `is_rest` that is all of them, and the shreds
 * may be exchanged for others. If it is not, the stripe must end before the next call. */
void stripe_add(OpenStripe *stripe, Shreds **shreds, size_t rows, bool is_rest);

/* Has the chunks make their pages. `is_heavy` says that this is worth waking other threads for. */
void stripe_end(OpenStripe *stripe, Stripe facts, bool is_heavy);
