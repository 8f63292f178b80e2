/* After an engine has reported an unknown table or column, finds which name of the SQL it meant, and adds the
 * nearest real names to the message. After a denial it adds the readable columns, and after a wrong label the
 * right ones. */
#include "catalog/suggest.h"

#include "catalog/fuzzy.h"
#include "sql/generate/quote.h"
#include "sql/grammar.h"
#include "sql/lex/tables.h"
#include "sql/lex/words.h"

#define SUGGESTING_SECONDS 3
#define MOST_MENTIONS 2000
#define MOST_TABLES_READ 8
#define MOST_COLUMNS_LISTED 40
#define MOST_CHOICES_LISTED 200 /* labels, or readable columns */
#define MESSAGE_BYTES_SEARCHED 1000

/* Where the message cites the name as the last part of a name: in quotes, or after a dot or a colon. */
static size_t citation_offset(const char *message, const char *name) {
    g_autofree char *unquoted = g_strconcat("Name ", name, " not found inside ", NULL);
    if (g_strstr_len(message, MESSAGE_BYTES_SEARCHED, unquoted))
        return 0;
    size_t length = strlen(name);
    for (size_t i = 2; length && i < MESSAGE_BYTES_SEARCHED && message[i - 1] && message[i]; i++) {
        bool opens = strchr("\"'`[.", message[i - 1]) || (message[i - 1] == ' ' && message[i - 2] == ':');
        if (!opens || g_ascii_strncasecmp(message + i, name, length) != 0)
            continue;
        const char *after = message + i + length, *rest = after + strspn(after, "\"'`]");
        bool is_qualifier = rest[0] == '.' && rest[1] && !g_ascii_isspace(rest[1]);
        if (!g_ascii_isalnum(*after) && *after != '_' && !is_qualifier)
            return i;
    }
    return SIZE_MAX;
}

static const SqlName *find_cited(const GArray *mentions, bool is_table, const char *message) {
    const SqlName *cited = NULL;
    size_t first = SIZE_MAX;
    for (guint i = 0; i < mentions->len; i++) {
        const SqlName *mention = &g_array_index(mentions, SqlName, i);
        size_t offset = mention->is_table == is_table ? citation_offset(message, mention->name) : SIZE_MAX;
        if (offset < first) {
            first = offset;
            cited = mention;
        }
    }
    return cited;
}

typedef struct {
    Resolver *resolver;
    const Access *access;
    Dialect dialect;
    const GArray *mentions;
    GString *advice;
} Inquiry;

static void advise_on_table(const Inquiry *inquiry, const SqlName *mention) {
    g_auto(CatalogEntry) listing = {0};
    g_autoptr(GError) failure = NULL;
    if (resolver_find_database(inquiry->resolver, mention->qualifier, inquiry->access, &listing, &failure))
        resolver_append_table_advice(inquiry->resolver, inquiry->advice, &listing, mention->name,
                                     inquiry->access);
    else if (error_is(failure, ERROR_UNKNOWN_TABLE) || error_is(failure, ERROR_INVALID))
        g_string_append_printf(inquiry->advice, " %s", failure->message);
}

/* For a message that does not say which table it missed. */
static const SqlName *find_missing_table(const Inquiry *inquiry) {
    unsigned tried = 0;
    for (guint i = 0; i < inquiry->mentions->len && tried < MOST_TABLES_READ; i++) {
        const SqlName *mention = &g_array_index(inquiry->mentions, SqlName, i);
        g_auto(CatalogEntry) table = {0};
        tried += mention->is_table;
        if (mention->is_table && !resolver_find_table(inquiry->resolver, mention->qualifier, mention->name,
                                                      inquiry->access, &table, NULL))
            return mention;
    }
    return NULL;
}

static GArray *read_mentioned_tables(const Inquiry *inquiry) {
    GArray *tables = g_array_new(false, false, sizeof(CatalogEntry));
    g_array_set_clear_func(tables, (GDestroyNotify)catalog_entry_clear);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < inquiry->mentions->len && g_hash_table_size(seen) < MOST_TABLES_READ; i++) {
        const SqlName *mention = &g_array_index(inquiry->mentions, SqlName, i);
        CatalogEntry table = {0};
        if (mention->is_table && g_hash_table_add(seen, mention->name) &&
            resolver_find_table(inquiry->resolver, mention->qualifier, mention->name, inquiry->access, &table,
                                NULL))
            g_array_append_val(tables, table);
        else
            catalog_entry_clear(&table);
    }
    return tables;
}

static void append_column_matches(const Inquiry *inquiry, const GArray *tables, const char *name) {
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    for (guint i = 0; i < tables->len; i++)
        g_ptr_array_extend_and_steal(all,
                                     rows_column(g_array_index(tables, CatalogEntry, i).rows, COLUMNS_NAME));
    g_autoptr(GPtrArray) nearest = fuzzy_nearest(name, all);
    for (guint i = 0; i < tables->len; i++) {
        const CatalogEntry *table = &g_array_index(tables, CatalogEntry, i);
        for (size_t row = 0; row < rows_count(table->rows); row++) {
            const char *column = rows_text(table->rows, row, COLUMNS_NAME);
            if (!g_ptr_array_find(nearest, column, NULL))
                continue;
            g_autofree char *spelling = fuzzy_spell(inquiry->dialect, table->table, column);
            g_string_append_printf(inquiry->advice, "%s%s", inquiry->advice->len ? ", " : " Did you mean ",
                                   spelling);
        }
    }
    if (inquiry->advice->len)
        g_string_append_c(inquiry->advice, '?');
}

/* A column that the query's tables lack often needs one more join. */
static void append_other_owners(const Inquiry *inquiry, const char *database, const char *name) {
    g_autoptr(SchemaSnapshot) snapshot =
        resolver_snapshot(inquiry->resolver, database, inquiry->access, NULL);
    bool is_bare = g_strcmp0(database, resolver_bare_database(inquiry->resolver, inquiry->access)) == 0;
    g_autoptr(GPtrArray) owners = g_ptr_array_new_with_free_func(g_free);
    for (size_t row = 0; snapshot && row < rows_count(snapshot->columns); row++) {
        const char *table = rows_text(snapshot->columns, row, COLUMNS_TABLE);
        const char *column = rows_text(snapshot->columns, row, COLUMNS_NAME);
        if (table && column && g_ascii_strcasecmp(column, name) == 0)
            g_ptr_array_add(owners, fuzzy_spell_table(inquiry->dialect, is_bare ? NULL : database, table));
    }
    if (!owners->len)
        return;
    g_string_append_printf(inquiry->advice, " `%s` is a column of ", name);
    fuzzy_append_list(inquiry->advice, owners, MOST_TABLES_READ);
    g_string_append_c(inquiry->advice, '.');
}

static void append_columns(const Inquiry *inquiry, const char *label, const CatalogEntry *table, guint most) {
    g_autoptr(GPtrArray) columns = rows_column(table->rows, COLUMNS_NAME);
    for (guint i = 0; i < columns->len; i++)
        columns->pdata[i] = fuzzy_spell(inquiry->dialect, NULL, columns->pdata[i]);
    g_ptr_array_set_free_func(columns, g_free);
    g_string_append_printf(inquiry->advice, " %s of %s: ", label, table->table);
    fuzzy_append_list(inquiry->advice, columns, most);
    g_string_append_c(inquiry->advice, '.');
}

static void advise_on_column(const Inquiry *inquiry, const SqlName *mention) {
    g_autoptr(GArray) tables = read_mentioned_tables(inquiry);
    if (mention)
        append_column_matches(inquiry, tables, mention->name);
    if (inquiry->advice->len)
        return;
    if (mention && tables->len)
        append_other_owners(inquiry, g_array_index(tables, CatalogEntry, 0).database, mention->name);
    for (guint i = 0; i < tables->len; i++)
        append_columns(inquiry, "Columns", &g_array_index(tables, CatalogEntry, i), MOST_COLUMNS_LISTED);
}

static bool mentions_word(const char *message, const char *word) {
    g_autofree char *escaped = g_regex_escape_string(word, -1);
    g_autofree char *pattern = g_strdup_printf("(?<![\\w$])%s(?![\\w$])", escaped);
    return g_regex_match_simple(pattern, message, 0, 0);
}

/* The catalog shows only the columns that can be read. */
static void advise_on_denial(const Inquiry *inquiry, const char *message) {
    g_autoptr(GArray) tables = read_mentioned_tables(inquiry);
    for (guint i = 0; i < tables->len; i++) {
        const CatalogEntry *table = &g_array_index(tables, CatalogEntry, i);
        if (rows_count(table->rows) && mentions_word(message, table->table))
            append_columns(inquiry, "Readable columns", table, MOST_CHOICES_LISTED);
    }
}

static bool append_labels(const Inquiry *inquiry, const Rows *columns, size_t row, const char *owner) {
    g_auto(GStrv) labels = rows_enum_labels(columns, row, inquiry->dialect);
    g_autoptr(GPtrArray) literals = g_ptr_array_new_with_free_func(g_free);
    for (GStrv label = labels; label && *label; label++) {
        GString *literal = g_string_new(NULL);
        sql_append_string(literal, inquiry->dialect, *label);
        g_ptr_array_add(literals, g_string_free(literal, false));
    }
    if (!literals->len)
        return false;
    g_string_append_printf(inquiry->advice, " Labels of %s: ", owner);
    fuzzy_append_list(inquiry->advice, literals, MOST_CHOICES_LISTED);
    g_string_append_c(inquiry->advice, '.');
    return true;
}

static bool append_labels_of_cited_type(const Inquiry *inquiry, const Rows *columns, const char *message) {
    for (size_t row = 0; row < rows_count(columns); row++) {
        const char *type = rows_text(columns, row, COLUMNS_TYPE) ?: "";
        g_autofree char *name = g_strndup(type, strlen(type) - (g_str_has_suffix(type, "[]") ? 2 : 0));
        if (rows_text(columns, row, COLUMNS_ENUM_LABELS) && mentions_word(message, name))
            return append_labels(inquiry, columns, row, name);
    }
    return false;
}

static void append_labels_of_mentioned(const Inquiry *inquiry, const Rows *columns) {
    for (size_t row = 0; row < rows_count(columns); row++) {
        const char *name = rows_text(columns, row, COLUMNS_NAME) ?: "";
        bool is_mentioned = false;
        for (guint i = 0; i < inquiry->mentions->len && !is_mentioned; i++)
            is_mentioned = g_ascii_strcasecmp(g_array_index(inquiry->mentions, SqlName, i).name, name) == 0;
        if (is_mentioned)
            append_labels(inquiry, columns, row, name);
    }
}

/* The message may name the enum's type. If it does not, each enum column that the SQL names may be meant. */
static void advise_on_label(const Inquiry *inquiry, const char *message) {
    g_autoptr(GArray) tables = read_mentioned_tables(inquiry);
    for (guint i = 0; i < tables->len; i++)
        if (append_labels_of_cited_type(inquiry, g_array_index(tables, CatalogEntry, i).rows, message))
            return;
    if (!g_regex_match_simple("enum", message, G_REGEX_CASELESS, 0))
        return;
    for (guint i = 0; i < tables->len; i++)
        append_labels_of_mentioned(inquiry, g_array_index(tables, CatalogEntry, i).rows);
    g_autoptr(SchemaSnapshot) snapshot =
        inquiry->advice->len ? NULL : resolver_snapshot(inquiry->resolver, NULL, inquiry->access, NULL);
    if (snapshot)
        append_labels_of_cited_type(inquiry, snapshot->columns, message);
}

void suggest_names(Resolver *resolver, const SqlText *sql, const Access *access, GError *error) {
    bool is_table = error_is(error, ERROR_UNKNOWN_TABLE);
    bool is_column = error_is(error, ERROR_UNKNOWN_COLUMN);
    if (!is_table && !is_column && !(error_is(error, ERROR_QUERY) && *error_engine_code(error)))
        return;
    g_auto(Access) deadline = access_within(access, SUGGESTING_SECONDS, "The search took too long.");
    g_autoptr(GString) advice = g_string_new(NULL);
    Inquiry inquiry = {.resolver = resolver, .access = &deadline, .advice = advice};
    if (!source_dialect(resolver_source(resolver), &deadline, &inquiry.dialect, NULL))
        return;
    const Grammar *grammar = grammar_of(inquiry.dialect.id);
    g_autofree char *code = g_ascii_strdown(error_engine_code(error), -1);
    bool is_denial = *code && words_contain(grammar->denial_codes, code);
    bool is_label = *code && words_contain(grammar->label_codes, code);
    if (!is_table && !is_column && !is_denial && !is_label)
        return;
    g_autoptr(GArray) mentions = sql_find_names(inquiry.dialect, sql->text, sql->length, MOST_MENTIONS);
    inquiry.mentions = mentions;

    const SqlName *cited = find_cited(mentions, is_table, error->message);
    if (is_table && !cited)
        cited = find_missing_table(&inquiry);
    if (is_denial)
        advise_on_denial(&inquiry, error->message);
    else if (is_label)
        advise_on_label(&inquiry, error->message);
    else if (!is_table)
        advise_on_column(&inquiry, cited);
    else if (cited)
        advise_on_table(&inquiry, cited);
    if (!advice->len && cancel_is_tripped(deadline.cancel) && !cancel_is_tripped(access->cancel))
        g_string_append(advice, RESOLVER_TOO_SLOW);
    if (advice->len) {
        g_autofree char *message = error->message;
        error->message = g_strconcat(message, "\n", advice->str + 1, NULL);
    }
}
