/* Flattens columns as Parquet stores them: the values of each leaf, with two numbers for each. The
 * definition level says how far down the nesting a value is present, and the repetition level says which
 * list it continues. */
#include "format/parquet/shred.h"

#include "data/value.h"
#include "format/parquet/claim.h"
#include "format/parquet/convert.h"

#define KEPT_BYTES MEBIBYTE
#define VALUE_WEIGHT (sizeof(uint64_t) + 1) /* a word and its level */
#define WINDOW_SLOTS 8192 /* a list is expanded this many elements at a time, however long it is */
#define JSON_GROWTH 6     /* at worst a byte becomes `\u0001` */
#define ABSENT UINT32_MAX

/* One place in the flattened rows. A NULL or an empty list further up leaves a slot with no cell. */
typedef struct {
    uint32_t cell, row;
    uint8_t definition, repetition;
} LevelSlot;

typedef struct {
    LevelSlot *items;
    size_t count;
} LevelSlots;

typedef struct {
    Shreds *shreds;
    const Batch *batch;
    size_t *weights;
    LeafRun *run; /* of the next leaf to be shredded */
} Shredder;

static void shred_node(Shredder *shredder, const Node *node, const Column *column, LevelSlots slots);

static Survey *survey_of(const Shredder *shredder, const Node *node) {
    return &shredder->shreds->surveys[node - shredder->shreds->plan->nodes];
}

static CellTag slot_tag(const Column *column, LevelSlot slot) {
    return slot.cell == ABSENT ? CELL_NULL : column->tags[slot.cell];
}

/* Adds values to the leaf's run, and makes room for their definition levels. Says whether any cell
 * is NULL. */
static bool extend_run(Shredder *shredder, LeafStore *store, Conversion conversion, uint8_t **levels) {
    LeafRun *run = shredder->run++;
    if (!run->store)
        *run = (LeafRun){store, .levels = store->definitions.length, .values = store->values.length};
    conversion.batch = shredder->batch;
    conversion.survey = survey_of(shredder, conversion.leaf);
    conversion.values = &store->values;
    convert_cells(&conversion);
    run->level_count += conversion.count;
    run->value_bytes = store->values.length - run->values;
    run->size_bound = MAX(run->size_bound, conversion.size_bound);

    *levels = (uint8_t *)buffer_reserve(&store->definitions, conversion.count);
    store->definitions.length += conversion.count;
    return conversion.has_nulls;
}

static void shred_flat_column(Shredder *shredder, const Node *leaf, const Column *column) {
    size_t rows = shredder->batch->rows;
    uint8_t *levels;
    Conversion conversion = {.leaf = leaf, .column = column, .count = rows, .weights = shredder->weights};
    if (!extend_run(shredder, &shredder->shreds->flat, conversion, &levels)) {
        memset(levels, 1, rows);
        return;
    }
    const uint8_t *tags = column->tags;
    for (size_t i = 0; i < rows; i++)
        levels[i] = tags[i] != CELL_NULL;
}

static void shred_leaf(Shredder *shredder, const Node *leaf, const Column *column, LevelSlots slots) {
    g_autofree uint8_t *tags = g_new(uint8_t, slots.count);
    g_autofree Cell *cells = g_new(Cell, slots.count);
    g_autofree size_t *weights = g_new0(size_t, slots.count);
    for (size_t i = 0; i < slots.count; i++) {
        CellTag tag = slot_tag(column, slots.items[i]);
        tags[i] =
            tag == CELL_SUBARRAY ? CELL_NULL : tag; /* the list must widen, so this run will not be used */
        cells[i] = tags[i] == CELL_NULL ? (Cell){0} : column->cells[slots.items[i].cell];
    }
    Column gathered = {column->field, tags, cells, column->children, slots.count, slots.count};
    LeafStore *store = &shredder->shreds->nested[leaf - shredder->shreds->plan->nodes];
    uint8_t *levels;
    extend_run(shredder, store,
               (Conversion){.leaf = leaf, .column = &gathered, .count = slots.count, .weights = weights},
               &levels);
    uint8_t *repetitions = (uint8_t *)buffer_reserve(&store->repetitions, slots.count);
    store->repetitions.length += slots.count;
    for (size_t i = 0; i < slots.count; i++) {
        LevelSlot slot = slots.items[i];
        levels[i] = tags[i] == CELL_NULL ? slot.definition : leaf->definition;
        repetitions[i] = slot.repetition;
        shredder->weights[slot.row] += weights[i] + (slot.repetition ? VALUE_WEIGHT : 0);
    }
}

static void shred_children(Shredder *shredder, const Node *node, const Column *column, LevelSlots slots) {
    const Column *child_column = column->children;
    for (const Node *child = node + 1; child < node->end; child = child->end)
        shred_node(shredder, child, child_column++, slots);
}

static void shred_struct(Shredder *shredder, const Node *node, const Column *column, LevelSlots slots) {
    g_autofree LevelSlot *members = g_memdup2(slots.items, slots.count * sizeof(LevelSlot));
    for (LevelSlot *slot = members; slot < members + slots.count; slot++) {
        bool is_present = slot_tag(column, *slot) == CELL_NESTED;
        slot->definition = is_present ? node->definition : slot->definition;
        slot->cell = is_present ? column->cells[slot->cell].span.start : ABSENT;
    }
    shred_children(shredder, node, column, (LevelSlots){members, slots.count});
}

/* Goes through slots, and replaces each that has `tag` with one for each of its elements. */
typedef struct {
    const Column *column;
    LevelSlots slots;
    CellTag tag;
    uint8_t definition, repetition; /* the levels of an empty list, and of a list's later elements */
    size_t next_slot;
    uint32_t next_element;
} ListExpander;

static size_t count_expanded(const ListExpander *expander) {
    size_t count = 0;
    for (size_t i = 0; i < expander->slots.count; i++) {
        LevelSlot slot = expander->slots.items[i];
        bool is_list = slot_tag(expander->column, slot) == expander->tag;
        count += is_list ? MAX(expander->column->cells[slot.cell].span.length, 1) : 1;
    }
    return count;
}

/* Fills the window with the next slots, of which there must be enough. */
static void expand_next(ListExpander *expander, LevelSlots window) {
    ListExpander at = *expander;
    for (LevelSlot *out = window.items, *end = out + window.count; out < end;) {
        LevelSlot slot = at.slots.items[at.next_slot];
        bool is_list = slot_tag(at.column, slot) == at.tag;
        Cell list = is_list ? at.column->cells[slot.cell] : (Cell){0};
        if (list.span.length == 0)
            *out++ =
                (LevelSlot){ABSENT, slot.row, is_list ? at.definition : slot.definition, slot.repetition};
        for (; at.next_element < list.span.length && out < end; at.next_element++)
            *out++ = (LevelSlot){list.span.start + at.next_element, slot.row, (uint8_t)(at.definition + 1),
                                 at.next_element ? at.repetition : slot.repetition};
        if (at.next_element == list.span.length) {
            at.next_slot++;
            at.next_element = 0;
        }
    }
    *expander = at;
}

/* Notes the depth of the elements, and says whether there are subarrays among the slots. */
static bool survey_depth(Survey *survey, const Column *elements, LevelSlots slots, unsigned depth) {
    bool has_elements = false, has_subarrays = false;
    for (size_t i = 0; i < slots.count; i++) {
        CellTag tag = slot_tag(elements, slots.items[i]);
        has_subarrays |= tag == CELL_SUBARRAY;
        has_elements |= tag != CELL_SUBARRAY && tag != CELL_NULL;
    }
    if (has_elements)
        survey_note_level(survey, depth);
    if (has_subarrays)
        survey->most = (uint8_t)MAX(survey->most, depth + 1);
    return has_subarrays;
}

/* Whether the elements of a list at this depth are, or are planned to be, lists themselves. */
static bool goes_deeper(Shredder *shredder, const Node *node, const Column *elements, LevelSlots slots,
                        unsigned depth) {
    Survey *survey = survey_of(shredder, node);
    if (!survey_depth(survey, elements, slots, depth) && depth >= node->shape.depth)
        return false;
    if (node->repetition + depth < LIMIT_NESTING)
        return true;
    survey->seen |= SEEN_MISFIT;
    return false;
}

/* Shreds the elements of lists or maps, or at a depth above 0 those of the subarrays within lists. */
static void shred_elements(Shredder *shredder, const Node *node, const Column *column, LevelSlots slots,
                           unsigned depth) {
    ListExpander expander = {depth ? column->children : column, slots, depth ? CELL_SUBARRAY : CELL_NESTED,
                             .definition = (uint8_t)(node->definition + 2 * depth),
                             .repetition = (uint8_t)(node->repetition + 1 + depth)};
    size_t left = count_expanded(&expander);
    g_autofree LevelSlot *items = g_new(LevelSlot, MIN(left, WINDOW_SLOTS));
    LeafRun *first_run = shredder->run;
    for (LevelSlots window = {.items = items}; left; left -= window.count) {
        window.count = MIN(left, WINDOW_SLOTS);
        expand_next(&expander, window);
        shredder->run = first_run;
        if (node->shape.kind == TYPE_LIST && goes_deeper(shredder, node, column->children, window, depth))
            shred_elements(shredder, node, column, window, depth + 1);
        else
            shred_children(shredder, node, column, window);
    }
}

static void shred_map(Shredder *shredder, const Node *node, const Column *column, LevelSlots slots) {
    Survey *survey = survey_of(shredder, node);
    for (size_t i = 0; i < slots.count && !(survey->seen & SEEN_MISFIT); i++)
        if (slot_tag(column, slots.items[i]) == CELL_NESTED &&
            !value_map_has_distinct_keys(shredder->batch, column, slots.items[i].cell))
            survey->seen |= SEEN_MISFIT;
    shred_elements(shredder, node, column, slots, 0);
}

static void shred_node(Shredder *shredder, const Node *node, const Column *column, LevelSlots slots) {
    if (node_is_leaf(node)) {
        shred_leaf(shredder, node, column, slots);
        return;
    }
    for (size_t i = 0; i < slots.count; i++) {
        CellTag tag = slot_tag(column, slots.items[i]);
        if (tag != CELL_NESTED && tag != CELL_NULL && tag != CELL_SUBARRAY)
            survey_of(shredder, node)->seen |= SEEN_MISFIT;
    }
    if (node->shape.kind == TYPE_STRUCT)
        shred_struct(shredder, node, column, slots);
    else if (node->shape.kind == TYPE_LIST)
        shred_elements(shredder, node, column, slots, 0);
    else
        shred_map(shredder, node, column, slots);
}

static void shred_nested_column(Shredder *shredder, const Node *node, const Column *column) {
    size_t rows = shredder->batch->rows;
    if (!shredder->shreds->nested)
        shredder->shreds->nested = g_new0(LeafStore, shredder->shreds->node_count);
    g_autofree LevelSlot *slots = g_new(LevelSlot, rows);
    for (uint32_t row = 0; row < rows; row++)
        slots[row] = (LevelSlot){.cell = row, .row = row};
    shred_node(shredder, node, column, (LevelSlots){slots, rows});
}

static void recycle_store(LeafStore *store, size_t kept_bytes) {
    buffer_recycle(&store->definitions, kept_bytes);
    buffer_recycle(&store->repetitions, kept_bytes);
    buffer_recycle(&store->values, kept_bytes);
}

static void recycle_stores(Shreds *shreds, size_t kept_bytes) {
    recycle_store(&shreds->flat, kept_bytes);
    for (size_t i = 0; shreds->nested && i < shreds->node_count; i++)
        recycle_store(&shreds->nested[i], 2 * kept_bytes / shreds->node_count);
    claim_release(&shreds->bytes_claimed);
}

void shreds_release(Shreds *shreds) {
    recycle_stores(shreds, KEPT_BYTES);
}

/* About what the runs will take. A word or a record takes little more than its cell and its bytes did. */
static size_t estimate_size(const Plan *plan, const Batch *batch) {
    bool has_json = false;
    for (size_t i = 0; i < plan->leaf_count; i++)
        has_json |= plan->leaves[i]->field->child_count > 0;
    return batch->bytes.length * (has_json ? JSON_GROWTH : 1) + batch->nested_cells * (VALUE_WEIGHT + 1);
}

size_t shreds_size(const Shreds *shreds) {
    size_t size = 0;
    for (size_t i = 0; i < shreds->plan->leaf_count; i++)
        size += 2 * shreds->runs[i].level_count + shreds->runs[i].value_bytes;
    return size;
}

bool shreds_fill(Shreds *shreds, const Plan *plan, const Batch *batch, GError **error) {
    shreds->plan = plan;
    shreds->rows = batch->rows;
    shreds_release(shreds);
    if (!claim_if_large(&shreds->bytes_claimed, estimate_size(plan, batch), error))
        return false;
    for (size_t i = 0; i < plan->leaf_count; i++)
        shreds->runs[i].store = NULL;
    memset(shreds->surveys, 0, plan->node_count * sizeof(Survey));
    size_t *weights = (size_t *)(void *)buffer_reserve(&shreds->weights, batch->rows * sizeof(size_t));
    for (size_t row = 0; row < batch->rows; row++)
        weights[row] = plan->leaf_count * VALUE_WEIGHT;

    Shredder shredder = {shreds, batch, weights, shreds->runs};
    const Node *node = plan->nodes;
    for (size_t i = 0; i < plan->column_count; i++, node = node->end) {
        if (node_is_leaf(node))
            shred_flat_column(&shredder, node, &batch->columns[i]);
        else
            shred_nested_column(&shredder, node, &batch->columns[i]);
    }
    return true;
}

LeafRun shreds_split_run(Shreds *shreds, size_t leaf, size_t rows) {
    const Node *node = shreds->plan->leaves[leaf];
    LeafRun *rest = &shreds->runs[leaf], first = *rest;
    const LeafStore *store = first.store;
    const uint8_t *levels = (const uint8_t *)store->definitions.data + first.levels;
    first.level_count = rows;
    if (node->repetition) {
        const char *repetitions = store->repetitions.data + first.levels;
        first.level_count = 0;
        for (size_t begun = 0; (begun += repetitions[first.level_count] == 0) <= rows;)
            first.level_count++;
    }
    size_t value_count = 0;
    for (size_t i = 0; i < first.level_count; i++)
        value_count += levels[i] == node->definition;
    first.value_bytes = value_count * sizeof(uint64_t);
    if (node_has_records(node))
        for (first.value_bytes = 0; value_count > 0; value_count--)
            first.value_bytes += record_size(store->values.data + first.values + first.value_bytes);

    rest->levels += first.level_count;
    rest->level_count -= first.level_count;
    rest->values += first.value_bytes;
    rest->value_bytes -= first.value_bytes;
    return first;
}

Shreds *shreds_new(size_t node_count) {
    Shreds *shreds = g_new0(Shreds, 1);
    shreds->node_count = node_count;
    shreds->runs = g_new(LeafRun, node_count);
    shreds->surveys = g_new(Survey, node_count + 1);
    return shreds;
}

void shreds_free(Shreds *shreds) {
    recycle_stores(shreds, 0);
    g_free(shreds->nested);
    buffer_clear(&shreds->weights);
    g_free(shreds->runs);
    g_free(shreds->surveys);
    g_free(shreds);
}
