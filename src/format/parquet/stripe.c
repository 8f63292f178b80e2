/* Holds on to the shreds of a stripe's rows, and hands each leaf's runs to its chunk. */
#include "format/parquet/stripe.h"

#include "base/workers.h"

#define MOST_PARTS 8
#define HELD_BYTES (2 * MEBIBYTE) /* larger shreds are copied at once, and so can let go of their memory */
#define MOST_TASKS 64

typedef struct {
    Shreds *shreds;
    size_t rows;
    bool is_rest; /* then the shreds are the stripe's own */
} StripePart;

struct OpenStripe {
    const Plan *plan;
    Chunk *chunks;
    StripePart parts[MOST_PARTS];
    size_t part_count;
    GPtrArray *spare_shreds;
    Stripe facts;
};

OpenStripe *stripe_new(const Plan *plan, Chunk *chunks) {
    OpenStripe *stripe = g_new(OpenStripe, 1);
    *stripe = (OpenStripe){.plan = plan,
                           .chunks = chunks,
                           .spare_shreds = g_ptr_array_new_with_free_func((GDestroyNotify)shreds_free)};
    return stripe;
}

static void copy_leaf(OpenStripe *stripe, size_t leaf) {
    for (const StripePart *part = stripe->parts; part < stripe->parts + stripe->part_count; part++)
        chunk_append(&stripe->chunks[leaf], part->is_rest ? part->shreds->runs[leaf]
                                                          : shreds_split_run(part->shreds, leaf, part->rows));
}

static void drop_parts(OpenStripe *stripe) {
    for (const StripePart *part = stripe->parts; part < stripe->parts + stripe->part_count; part++)
        if (part->is_rest) {
            shreds_release(part->shreds);
            g_ptr_array_add(stripe->spare_shreds, part->shreds);
        }
    stripe->part_count = 0;
}

void stripe_add(OpenStripe *stripe, Shreds **shreds, size_t rows, bool is_rest) {
    stripe->parts[stripe->part_count++] = (StripePart){*shreds, rows, is_rest};
    bool is_large = shreds_size(*shreds) > HELD_BYTES;
    GPtrArray *spare = stripe->spare_shreds;
    if (is_rest)
        *shreds =
            spare->len ? g_ptr_array_steal_index(spare, spare->len - 1) : shreds_new((*shreds)->node_count);
    if (!is_large && stripe->part_count < MOST_PARTS)
        return;
    for (size_t leaf = 0; leaf < stripe->plan->leaf_count; leaf++)
        copy_leaf(stripe, leaf);
    drop_parts(stripe);
}

static size_t leaves_a_task(const OpenStripe *stripe) {
    return stripe->plan->leaf_count / MOST_TASKS + 1;
}

static void end_leaves(void *data, size_t task, size_t lane) {
    OpenStripe *stripe = data;
    size_t first = task * leaves_a_task(stripe);
    for (size_t leaf = first; leaf < MIN(first + leaves_a_task(stripe), stripe->plan->leaf_count); leaf++) {
        copy_leaf(stripe, leaf);
        chunk_end_stripe(&stripe->chunks[leaf], stripe->facts, lane);
    }
}

void stripe_end(OpenStripe *stripe, Stripe facts, bool is_heavy) {
    size_t tasks = (stripe->plan->leaf_count + leaves_a_task(stripe) - 1) / leaves_a_task(stripe);
    stripe->facts = facts;
    if (is_heavy)
        workers_for_each(tasks, end_leaves, stripe);
    for (size_t task = 0; !is_heavy && task < tasks; task++)
        end_leaves(stripe, task, 0);
    drop_parts(stripe);
}

void stripe_free(OpenStripe *stripe) {
    drop_parts(stripe);
    g_ptr_array_unref(stripe->spare_shreds);
    g_free(stripe);
}
