/* Implements search_schema: shows the tables that match some words, or all of them, as compact text. */
#include "catalog/fuzzy.h"
#include "catalog/join_paths.h"
#include "catalog/side_search.h"
#include "tools/common/schema_reply.h"

#define MOST_COLUMNS 100
#define MOST_NAMED 20
#define MOST_TABLES_SHOWN 1000 /* more could never fit */
#define LONGEST_WORDS 1000

typedef struct {
    SchemaReply reply;
    const Invocation *invocation;
    const char *words, *database; /* as given */
    SchemaSurvey *survey;
    GPtrArray *sides; /* of SideSearch */
    GPtrArray *parts; /* snapshots of the parts of tables that the words name */
} SchemaSearch;

static void schema_search_clear(SchemaSearch *inquiry) {
    g_array_unref(inquiry->reply.tables);
    g_string_free(inquiry->reply.paths, true);
    g_string_free(inquiry->reply.remarks, true);
    g_clear_pointer(&inquiry->survey, survey_unref);
    g_ptr_array_unref(inquiry->sides);
    g_ptr_array_unref(inquiry->parts);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SchemaSearch, schema_search_clear)

static const SchemaSnapshot *snapshot_at(const SchemaSearch *inquiry, guint index) {
    return inquiry->survey->snapshots->pdata[index];
}

/* A database's name, or `3 databases`. */
static char *name_databases(const SchemaSearch *inquiry) {
    guint count = inquiry->survey->snapshots->len;
    return count == 1 ? g_strdup(snapshot_at(inquiry, 0)->database) : g_strdup_printf("%u databases", count);
}

/* The database in which the caller will look for a bare name, if the first `count` tables all lie there. */
static const char *common_home(const SchemaSearch *inquiry, const GArray *tables, size_t count) {
    const Invocation *invocation = inquiry->invocation;
    const char *home = inquiry->database ? snapshot_at(inquiry, 0)->database
                                         : resolver_bare_database(invocation->resolver, invocation->access);
    for (size_t i = 0; home && i < count; i++)
        if (!g_str_equal(g_array_index(tables, SchemaTable, i).snapshot->database, home))
            home = NULL;
    return home;
}

static void choose_spelling(SchemaSearch *inquiry, size_t count) {
    SchemaReply *reply = &inquiry->reply;
    reply->bare_database = common_home(inquiry, reply->tables, count);
    reply->style.is_qualified = !reply->bare_database;
}

static void append_list(GString *out, const char *label, const GPtrArray *names, const char *end) {
    if (!names->len)
        return;
    fuzzy_append_list(g_string_append(out, label), names, MOST_NAMED);
    g_string_append_printf(out, "%s\n", end);
}

static void append_gaps(GString *out, const SchemaSurvey *survey) {
    g_autoptr(GString) gaps = g_string_new(NULL);
    survey_append_gaps(gaps, survey);
    if (gaps->len)
        g_string_append_printf(out, "%s\n", gaps->str + 1);
}

/* Selects all tables of the first `count` snapshots, and remarks on the databases from `first_listed` on. */
static void select_databases(SchemaSearch *inquiry, guint count, guint first_listed) {
    SchemaReply *reply = &inquiry->reply;
    g_array_set_size(reply->tables, 0);
    g_autoptr(GPtrArray) others = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < inquiry->survey->snapshots->len; i++) {
        const SchemaSnapshot *snapshot = snapshot_at(inquiry, i);
        size_t size = rows_count(snapshot->tables);
        for (size_t row = 0; i < count && row < size; row++)
            g_array_append_val(reply->tables, ((SchemaTable){snapshot, row}));
        if (i >= first_listed && size)
            g_ptr_array_add(others, g_strdup_printf("%s (%zu)", snapshot->database, size));
    }
    append_list(g_string_truncate(reply->remarks, 0),
                first_listed ? "Tables in other databases: " : "Tables by database: ", others,
                ". Give one as `database`.");
    append_gaps(reply->remarks, inquiry->survey);
    choose_spelling(inquiry, reply->tables->len);
}

static bool try_whole(SchemaSearch *inquiry, guint databases) {
    select_databases(inquiry, databases, databases);
    size_t count = inquiry->reply.tables->len, shown = 0;
    inquiry->invocation->result->text.length = 0;
    return count && count <= MOST_TABLES_SHOWN &&
           schema_reply_append_details(&inquiry->reply, count, &shown, NULL) && shown == count;
}

/* Shows as much as fits: all that has been read whole, or the default database, or only names. */
static bool show_all(SchemaSearch *inquiry, GError **error) {
    guint count = inquiry->survey->snapshots->len, whole = 0;
    while (whole < count && !snapshot_at(inquiry, whole)->has_only_names)
        whole++;
    if (try_whole(inquiry, whole) || (whole > 1 && try_whole(inquiry, 1)))
        return true;
    Buffer *out = &inquiry->invocation->result->text;
    out->length = 0;
    g_autofree char *where = name_databases(inquiry);
    select_databases(inquiry, count, count == 1);
    if (inquiry->reply.tables->len)
        return schema_reply_append_overview(&inquiry->reply, where, error);
    reply_append_format(out, count == 1 ? "%s has no tables.\n" : "The %s have no tables.\n", where);
    if (inquiry->database)
        buffer_append_string(out, "Leave out `database` to see the others.\n");
    return schema_reply_append_details(&inquiry->reply, 0, &(size_t){0}, error);
}

static bool is_selected(const SchemaReply *reply, size_t count, SchemaTable table) {
    for (size_t i = 0; i < count; i++) {
        SchemaTable other = g_array_index(reply->tables, SchemaTable, i);
        if (other.snapshot == table.snapshot && other.row == table.row)
            return true;
    }
    return false;
}

/* Partitions and the like are found only by their whole names. */
static bool select_named_parts(SchemaSearch *inquiry, const SchemaSnapshot *snapshot, GStrv pieces,
                               GError **error) {
    const Invocation *invocation = inquiry->invocation;
    for (size_t row = 0; row < rows_count(snapshot->parts) && inquiry->parts->len < MOST_NAMED; row++) {
        const char *name = rows_text(snapshot->parts, row, TABLES_NAME) ?: "";
        GStrv piece = pieces;
        while (*piece && g_ascii_strcasecmp(*piece, name) != 0)
            piece++;
        if (!*piece)
            continue;
        SchemaSnapshot *part = snapshot_read(resolver_source(invocation->resolver), snapshot->database, name,
                                             invocation->access, error);
        if (!part)
            return false;
        g_ptr_array_add(inquiry->parts, part);
        if (rows_count(part->tables))
            g_array_append_val(inquiry->reply.tables, ((SchemaTable){part, 0}));
    }
    return true;
}

/* Adds the close matches, the tables on the paths between them, and the other matches. Says how many of them
 * all are to be shown whole. */
static size_t select_matches(SchemaSearch *inquiry, const GArray *matches) {
    SchemaReply *reply = &inquiry->reply;
    guint next = 0;
    for (; next < matches->len && g_array_index(matches, Match, next).is_close; next++)
        g_array_append_val(reply->tables, g_array_index(matches, Match, next).table);
    g_autoptr(JoinPaths) paths =
        join_paths_find(inquiry->survey->snapshots, matches, resolver_source(inquiry->invocation->resolver),
                        inquiry->invocation->access);
    const GArray *passed = paths ? join_paths_tables(paths) : NULL;
    for (guint i = 0; paths && i < passed->len; i++) {
        SchemaTable table = g_array_index(passed, SchemaTable, i);
        if (!is_selected(reply, reply->tables->len, table))
            g_array_append_val(reply->tables, table);
    }
    size_t wanted = reply->tables->len;
    for (; next < matches->len; next++)
        if (!is_selected(reply, wanted, g_array_index(matches, Match, next).table))
            g_array_append_val(reply->tables, g_array_index(matches, Match, next).table);
    choose_spelling(inquiry, wanted);
    if (paths)
        join_paths_append(reply->paths, paths, common_home(inquiry, passed, passed->len));
    return wanted;
}

/* A word that nothing matches may stand for a table of another name, which a short list can show. */
static void append_unmatched(const SchemaSearch *inquiry, GStrv pieces) {
    const SchemaReply *reply = &inquiry->reply;
    g_autoptr(GPtrArray) unmatched = g_ptr_array_new();
    for (; *pieces; pieces++)
        if (!search_has_found(reply->style.search, *pieces))
            g_ptr_array_add(unmatched, *pieces);
    append_list(reply->remarks, "Nothing matches: ", unmatched, "");
    if (!unmatched->len || survey_count_tables(inquiry->survey) > reply->tables->len + MOST_NAMED)
        return;
    g_autoptr(GPtrArray) others = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < inquiry->survey->snapshots->len; i++)
        for (SchemaTable table = {snapshot_at(inquiry, i), 0}; table.row < rows_count(table.snapshot->tables);
             table.row++)
            if (!is_selected(reply, reply->tables->len, table))
                g_ptr_array_add(others, schema_table_spell(table, reply->bare_database));
    append_list(reply->remarks, "Other tables: ", others, "");
}

static void append_what_was_left_out(const SchemaSearch *inquiry) {
    GString *remarks = inquiry->reply.remarks;
    g_autoptr(GPtrArray) billed = g_ptr_array_new();
    for (guint i = 0; !inquiry->survey->is_early && i < inquiry->survey->snapshots->len; i++)
        if (snapshot_at(inquiry, i)->has_only_names && rows_count(snapshot_at(inquiry, i)->tables))
            g_ptr_array_add(billed, snapshot_at(inquiry, i)->database);
    append_list(remarks, "Not searched, since that is billed: the columns of ", billed,
                ". Give one as `database`.");
    append_gaps(remarks, inquiry->survey);
    for (guint i = 0; i < inquiry->sides->len; i++)
        side_search_append(remarks, inquiry->sides->pdata[i]);
}

static void say_that_nothing_matches(const SchemaSearch *inquiry) {
    const Invocation *invocation = inquiry->invocation;
    if (inquiry->survey->is_early) {
        buffer_append_string(&invocation->result->text, "No table's name matches.\n");
        return;
    }
    g_autofree char *where = name_databases(inquiry);
    reply_append_format(&invocation->result->text,
                        "None of the %zu tables in %s matches. Leave out words to see them.\n",
                        survey_count_tables(inquiry->survey), where);
    if (inquiry->database)
        g_ptr_array_add(inquiry->sides,
                        side_search_start(invocation->resolver, inquiry->words, invocation->access));
}

/* Join paths need keys, so the outlines that hold close matches are read whole, and ranked again. */
static GArray *rank_with_keys(const SchemaSearch *inquiry, bool may_join, GError **error) {
    GPtrArray *snapshots = inquiry->survey->snapshots;
    g_autoptr(GArray) matches = search_rank(inquiry->reply.style.search, snapshots);
    g_autoptr(GPtrArray) outlines = g_ptr_array_new_with_free_func((GDestroyNotify)snapshot_unref);
    for (guint i = 0, place = 0; may_join && i < matches->len && g_array_index(matches, Match, i).is_close;
         i++) {
        const SchemaSnapshot *found = g_array_index(matches, Match, i).table.snapshot;
        if (!found->is_outline || !g_ptr_array_find(snapshots, found, &place))
            continue;
        SchemaSnapshot *whole = resolver_snapshot(inquiry->invocation->resolver, found->database,
                                                  inquiry->invocation->access, error);
        if (!whole)
            return NULL;
        g_ptr_array_add(outlines, snapshots->pdata[place]);
        snapshots->pdata[place] = whole;
    }
    return outlines->len ? search_rank(inquiry->reply.style.search, snapshots) : g_steal_pointer(&matches);
}

static bool show_matches(SchemaSearch *inquiry, GError **error) {
    SchemaReply *reply = &inquiry->reply;
    g_auto(GStrv) pieces = g_strsplit_set(inquiry->words, " \t\r\n,.\"`[]", -1);
    for (guint i = 0; i < inquiry->survey->snapshots->len; i++)
        if (!select_named_parts(inquiry, snapshot_at(inquiry, i), pieces, error))
            return false;
    g_autoptr(Search) search = search_new(inquiry->words);
    reply->style.search = search;
    g_autoptr(GArray) matches = rank_with_keys(inquiry, g_strv_length(pieces) > 1, error);
    if (!matches)
        return false;
    size_t wanted = select_matches(inquiry, matches), shown = 0;
    if (!wanted)
        say_that_nothing_matches(inquiry);
    else if (!inquiry->parts->len && !inquiry->survey->is_early)
        append_unmatched(inquiry, pieces);
    append_what_was_left_out(inquiry);
    /* The best match is worth showing even if only a few of its columns fit. */
    for (; schema_reply_append_details(reply, wanted, &shown, error); reply->style.most_columns /= 2) {
        if (shown || !wanted || reply->style.most_columns == 1)
            return true;
        inquiry->invocation->result->text.length = 0;
    }
    return false;
}

static bool run(const Invocation *invocation, GError **error) {
    const char *words = json_value_string(invocation->arguments, "words");
    if (words && strlen(words) > LONGEST_WORDS)
        return error_set(error, ERROR_LIMIT, "`words` is longer than %d bytes.", LONGEST_WORDS);
    g_auto(SchemaSearch) inquiry = {
        .reply = {.invocation = invocation,
                  .start_time = g_get_monotonic_time(),
                  .tables = g_array_new(false, false, sizeof(SchemaTable)),
                  .style.most_columns = MOST_COLUMNS,
                  .paths = g_string_new(NULL),
                  .remarks = g_string_new(NULL)},
        .invocation = invocation,
        .words = words && words[strspn(words, " *%")] ? words : NULL,
        .database = json_value_string(invocation->arguments, "database"),
        .sides = g_ptr_array_new_with_free_func((GDestroyNotify)side_search_free),
        .parts = g_ptr_array_new_with_free_func((GDestroyNotify)snapshot_unref),
    };
    for (guint i = 0; inquiry.words && !inquiry.database && i < invocation->resolvers->len; i++)
        if (invocation->resolvers->pdata[i] != invocation->resolver &&
            !source_setting(resolver_source(invocation->resolvers->pdata[i]))->is_built_in)
            g_ptr_array_add(inquiry.sides,
                            side_search_start(invocation->resolvers->pdata[i], words, invocation->access));
    bool will_stay = !invocation->call->caller->is_unconfined; /* a command ends with its reply */
    inquiry.survey = resolver_survey_for_search(invocation->resolver, inquiry.database, will_stay,
                                                invocation->access, error);
    inquiry.reply.whole_source = inquiry.database ? NULL : inquiry.survey;
    return inquiry.survey && (inquiry.words ? show_matches(&inquiry, error) : show_all(&inquiry, error));
}

const Tool tool_search_schema = {
    .name = "search_schema",
    .title = "Search the schema",
    .description = "Start here: tables with columns, keys and joins, as compact DDL (? = nullable).",
    .arguments =
        (const Property[]){
            {"words", PROPERTY_STRING, .description = "Fuzzy keywords; omit for all"},
            {"database", PROPERTY_STRING, .description = "Default: all"},
            {0},
        },
    .run = run,
    .describes_sources = true,
};
