/* Chooses a table for each word, takes as the start the one from which the others multiply its rows least,
 * and writes the shortest path from there to each of them. */
#include "catalog/join_paths.h"

#include "catalog/details/unique_keys.h"
#include "catalog/fuzzy.h"
#include "catalog/join_graph.h"

/* A join. Two tables with keys to the same columns are joined directly, so it may leave by one hop and arrive
 * by the next. */
typedef struct {
    const Hop *leaving, *arriving;
    const Hop *rival;
} JoinStep;

struct JoinPaths {
    JoinGraph *graph;
    GArray *ends;     /* of guint: the tables that the words stand for */
    GPtrArray *paths; /* of GArray of JoinStep, longest first */
    GArray *tables;
    GHashTable *multiplying; /* each arriving hop, to whether it multiplies rows */
};

static bool is_end(const JoinPaths *paths, guint number) {
    for (guint i = 0; i < paths->ends->len; i++)
        if (g_array_index(paths->ends, guint, i) == number)
            return true;
    return false;
}

/* The table that fits the word best, and of several the nearest. With no `reaches`, any that has a key. */
static guint choose_table(const JoinPaths *paths, const GArray *matches, size_t word, const Reach *reaches) {
    guint chosen = JOIN_NONE;
    float best = 0;
    for (guint i = 0; i < matches->len; i++) {
        const Match *match = &g_array_index(matches, Match, i);
        float fit = match->fit[word];
        guint number = fit > 0 && fit >= best ? join_graph_number(paths->graph, match->table) : JOIN_NONE;
        if (number == JOIN_NONE || (reaches && reaches[number].length == JOIN_NONE))
            continue;
        if (fit > best || (reaches && reaches[number].length < reaches[chosen].length)) {
            chosen = number;
            best = fit;
        }
    }
    return chosen;
}

typedef struct {
    size_t word;
    float fit;
} FittingWord;

static int compare_fits(const void *one, const void *other) {
    int left = (int)((const FittingWord *)one)->fit, right = (int)((const FittingWord *)other)->fit;
    return right - left;
}

/* The words that stand for some table: those in tables' names before those in columns'. */
static GArray *order_words(const GArray *matches) {
    GArray *words = g_array_new(false, false, sizeof(FittingWord));
    for (size_t i = 0; i < SEARCH_MOST_WORDS; i++) {
        FittingWord word = {i, 0};
        for (guint m = 0; m < matches->len; m++)
            word.fit = MAX(word.fit, g_array_index(matches, Match, m).fit[i]);
        if (word.fit > 0)
            g_array_append_val(words, word);
    }
    g_array_sort(words, compare_fits);
    return words;
}

static void choose_ends(const JoinPaths *paths, const GArray *matches, const GArray *words) {
    for (guint first = 0; first + 1 < words->len && paths->ends->len < 2; first++) {
        g_array_set_size(paths->ends, 0);
        for (guint i = first; i < words->len && (i == first || paths->ends->len); i++) {
            g_autofree Reach *reaches =
                i == first ? NULL : join_graph_explore(paths->graph, paths->ends, paths->ends);
            guint number = choose_table(paths, matches, g_array_index(words, FittingWord, i).word, reaches);
            if (number != JOIN_NONE && !is_end(paths, number))
                g_array_append_val(paths->ends, number);
        }
    }
}

/* Counts the hops that multiply rows on the ways to all ends. An end out of reach counts for more
 * than any. */
static guint count_multiplying(const JoinPaths *paths, const Reach *reaches) {
    guint count = 0;
    for (guint i = 0; i < paths->ends->len; i++) {
        const Reach *reach = &reaches[g_array_index(paths->ends, guint, i)];
        count += reach->length == JOIN_NONE ? G_MAXUINT16 : 0;
        for (; reach->hop; reach = &reaches[reach->hop->from])
            count += reach->hop->multiplies;
    }
    return count;
}

static Reach *explore_from_best_end(const JoinPaths *paths) {
    Reach *best = NULL;
    for (guint i = 0; i < paths->ends->len; i++) {
        g_autoptr(GArray) start = g_array_new(false, false, sizeof(guint));
        g_array_append_val(start, g_array_index(paths->ends, guint, i));
        g_autofree Reach *reaches = join_graph_explore(paths->graph, start, paths->ends);
        if (!best || count_multiplying(paths, reaches) < count_multiplying(paths, best)) {
            g_free(best);
            best = g_steal_pointer(&reaches);
        }
    }
    return best;
}

/* A column of the table that the hop leaves, or else of the one at which it arrives. */
static const char *column_of(const Hop *hop, size_t index, bool is_left) {
    ReferencesColumn side = is_left == hop->is_backward ? REFERENCES_TARGET_COLUMN : REFERENCES_COLUMN;
    return rows_text(hop->snapshot->references, hop->key.rows[index], side) ?: "";
}

static bool meet_at_same_columns(const Hop *first, const Hop *second) {
    bool is_same = !first->is_backward && second->is_backward && first->key.count == second->key.count;
    for (size_t i = 0; is_same && i < first->key.count; i++)
        is_same = g_str_equal(column_of(first, i, false), column_of(second, i, true));
    return is_same;
}

static GArray *trace(const JoinPaths *paths, const Reach *reaches, guint end) {
    GArray *steps = g_array_new(false, false, sizeof(JoinStep));
    for (const Reach *reach = &reaches[end]; reach->hop;) {
        JoinStep step = {reach->hop, reach->hop, reach->rival};
        const Reach *before = &reaches[reach->hop->from];
        if (before->hop && !before->rival && !is_end(paths, reach->hop->from) &&
            meet_at_same_columns(before->hop, reach->hop))
            step.leaving = before->hop;
        g_array_prepend_val(steps, step);
        reach = &reaches[step.leaving->from];
    }
    return steps;
}

static int compare_lengths(const void *one, const void *other) {
    return (int)(*(GArray *const *)other)->len - (int)(*(GArray *const *)one)->len;
}

static void add_table(const JoinPaths *paths, guint number) {
    SchemaTable table = join_graph_table(paths->graph, number);
    g_array_append_val(paths->tables, table);
}

/* Says whether any end is more than one key away. */
static bool trace_all(const JoinPaths *paths) {
    g_autofree Reach *reaches = explore_from_best_end(paths);
    bool is_far = false;
    for (guint i = 0; reaches && i < paths->ends->len; i++) {
        guint end = g_array_index(paths->ends, guint, i);
        add_table(paths, end);
        if (!reaches[end].hop)
            continue;
        GArray *steps = trace(paths, reaches, end);
        for (guint s = 1; s < steps->len; s++)
            add_table(paths, g_array_index(steps, JoinStep, s).leaving->from);
        g_ptr_array_add(paths->paths, steps);
        is_far |= reaches[end].length > 1;
    }
    g_ptr_array_sort(paths->paths, compare_lengths);
    return is_far;
}

/* The graph only estimates that. It lacks most unique keys, and MySQL lets a key point at columns that
 * repeat. */
static bool multiplies(const JoinPaths *paths, const Hop *hop, Source *source, const Access *access) {
    if (join_graph_meets_one(paths->graph, hop))
        return false;
    g_autoptr(GPtrArray) columns = g_ptr_array_new();
    for (size_t i = 0; i < hop->key.count; i++)
        g_ptr_array_add(columns, (void *)column_of(hop, i, false));
    return !unique_keys_cover(source, join_graph_table(paths->graph, hop->to), columns, !hop->multiplies,
                              access);
}

static void judge_hops(const JoinPaths *paths, const GArray *steps, Source *source, const Access *access) {
    for (guint i = 0; i < steps->len; i++) {
        const Hop *hop = g_array_index(steps, JoinStep, i).arriving;
        if (!g_hash_table_contains(paths->multiplying, hop))
            g_hash_table_insert(paths->multiplying, (void *)hop,
                                GINT_TO_POINTER(multiplies(paths, hop, source, access)));
    }
}

JoinPaths *join_paths_find(const GPtrArray *snapshots, const GArray *matches, Source *source,
                           const Access *access) {
    g_autoptr(GArray) words = order_words(matches);
    if (words->len < 2)
        return NULL;
    g_autoptr(JoinPaths) paths = g_new(JoinPaths, 1);
    *paths = (JoinPaths){join_graph_new(snapshots), g_array_new(false, false, sizeof(guint)),
                         g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref),
                         g_array_new(false, false, sizeof(SchemaTable)), g_hash_table_new(NULL, NULL)};
    choose_ends(paths, matches, words);
    if (!trace_all(paths))
        return NULL;
    for (guint i = 0; i < paths->paths->len; i++)
        judge_hops(paths, paths->paths->pdata[i], source, access);
    return g_steal_pointer(&paths);
}

void join_paths_free(JoinPaths *paths) {
    join_graph_free(paths->graph);
    g_array_unref(paths->ends);
    g_ptr_array_unref(paths->paths);
    g_array_unref(paths->tables);
    g_hash_table_unref(paths->multiplying);
    g_free(paths);
}

const GArray *join_paths_tables(const JoinPaths *paths) {
    return paths->tables;
}

static void append_table(GString *out, const JoinPaths *paths, guint number, const char *bare_database) {
    g_autofree char *name = schema_table_spell(join_graph_table(paths->graph, number), bare_database);
    g_string_append(out, name);
}

/* A column needs only its table's bare name, unless both tables have that. */
static void append_condition(GString *out, const JoinPaths *paths, const Hop *leaving, const Hop *arriving) {
    const SchemaTable tables[] = {join_graph_table(paths->graph, leaving->from),
                                  join_graph_table(paths->graph, arriving->to)};
    bool are_namesakes = g_str_equal(schema_table_name(tables[0]), schema_table_name(tables[1]));
    for (size_t i = 0; i < arriving->key.count; i++) {
        for (size_t side = 0; side < G_N_ELEMENTS(tables); side++) {
            const SchemaSnapshot *snapshot = tables[side].snapshot;
            g_autofree char *table =
                schema_table_spell(tables[side], are_namesakes ? NULL : snapshot->database);
            g_autofree char *column =
                fuzzy_spell(snapshot->dialect, NULL, column_of(side ? arriving : leaving, i, !side));
            const char *joint = i ? " AND " : "";
            g_string_append_printf(out, "%s%s.%s", side ? " = " : joint, table, column);
        }
    }
}

static void append_step(GString *out, const JoinPaths *paths, const JoinStep *step,
                        const char *bare_database) {
    append_table(g_string_append(out, "  JOIN "), paths, step->arriving->to, bare_database);
    append_condition(g_string_append(out, " ON "), paths, step->leaving, step->arriving);
    if (g_hash_table_lookup(paths->multiplying, step->arriving))
        g_string_append(out, " -- one to many: multiplies rows, which inflates sums of earlier tables");
    if (step->rival)
        append_condition(g_string_append(out, " -- or by another path: "), paths, step->rival, step->rival);
    g_string_append_c(out, '\n');
}

void join_paths_append(GString *out, const JoinPaths *paths, const char *bare_database) {
    g_autoptr(GHashTable) written = g_hash_table_new(NULL, NULL); /* the hops by which tables are joined */
    for (guint i = 0; i < paths->paths->len; i++) {
        const GArray *steps = paths->paths->pdata[i];
        if (g_hash_table_contains(written, g_array_index(steps, JoinStep, steps->len - 1).arriving))
            continue;
        g_autoptr(GString) joins = g_string_new(NULL);
        append_table(g_string_append(out, "Join path: "), paths,
                     g_array_index(steps, JoinStep, 0).leaving->from, bare_database);
        for (guint s = 0; s < steps->len; s++) {
            const JoinStep *step = &g_array_index(steps, JoinStep, s);
            append_table(g_string_append(out, " → "), paths, step->arriving->to, bare_database);
            if (g_hash_table_add(written, (void *)step->arriving))
                append_step(joins, paths, step, bare_database);
        }
        g_string_append_printf(out, "\n%s", joins->str);
    }
}
