/* Reads the lines that describe_table would show, such as `UNIQUE (a, b DESC) WHERE a IS NOT NULL`, since
 * those are alike on all engines. */
#include "catalog/details/unique_keys.h"

#include "catalog/details/create_statement.h"
#include "catalog/details/table_details.h"
#include "catalog/fuzzy.h"
#include "sql/lex/words.h"

#define MOST_SECONDS 2

typedef struct {
    const GPtrArray *all;    /* the names of the table's columns */
    const GPtrArray *joined; /* those of them that the join compares */
    SqlLexer lexer;
    SqlToken token;
} KeyReader;

static bool advance(KeyReader *reader) {
    return sql_lexer_next(&reader->lexer, &reader->token);
}

static bool is_at_joined_column(const KeyReader *reader) {
    g_autofree char *name =
        sql_token_is_name(&reader->token) ? sql_token_unquote(reader->lexer.dialect, &reader->token) : NULL;
    const char *column = name ? fuzzy_find(name, reader->all) : NULL;
    return column && g_ptr_array_find((GPtrArray *)reader->joined, column, NULL);
}

/* Reads past one item of the key. A column may be followed by its order, its collation or a
 * prefix's length. */
static bool is_item_joined(KeyReader *reader) {
    const SqlToken *token = &reader->token;
    bool is_joined = advance(reader) && is_at_joined_column(reader), is_only_carried = false;
    while (advance(reader) && token->depth > 0 && !(token->depth == 1 && sql_token_is_symbol(token, ','))) {
        is_only_carried |= sql_token_is_word(token, "included");
        is_joined &= token->depth > 1 ? token->kind == SQL_TOKEN_NUMBER
                                      : sql_token_is_name(token) || strchr("()", token->text[0]);
    }
    return is_joined || is_only_carried;
}

/* A filter may leave out rows with NULL in the joined columns, since those join nothing. */
static bool holds_for_all_rows(KeyReader *reader) {
    const SqlToken *token = &reader->token;
    while (advance(reader) && !sql_token_is_word(token, "where"))
        if (token->depth == 0 && words_contain_token("invalid disabled enforced", token))
            return false;
    while (advance(reader)) {
        if (strchr("()", token->text[0]) || sql_token_is_word(token, "and"))
            continue;
        if (!is_at_joined_column(reader) || !words_match_phrase("_ is not null", token, &reader->lexer, NULL))
            return false;
        while (advance(reader) && !sql_token_is_word(token, "null"))
            continue;
    }
    return true;
}

static bool is_covered_key(KeyReader *reader) {
    if (!advance(reader) || !words_contain_token("unique primary", &reader->token))
        return false;
    while (advance(reader) && !sql_token_is_symbol(&reader->token, '('))
        continue;
    do {
        if (!is_item_joined(reader))
            return false;
    } while (sql_token_is_symbol(&reader->token, ','));
    return holds_for_all_rows(reader);
}

static bool has_covered_key(const TableDetails *details, const char *kind, KeyReader reader) {
    g_autoptr(GPtrArray) lines = table_details_lines(details, kind);
    for (guint i = 0; i < lines->len; i++) {
        reader.lexer = sql_lexer_start(details->dialect, lines->pdata[i], strlen(lines->pdata[i]));
        if (is_covered_key(&reader))
            return true;
    }
    return false;
}

bool unique_keys_cover(Source *source, SchemaTable table, const GPtrArray *columns, bool guess,
                       const Access *access) {
    const SchemaSnapshot *snapshot = table.snapshot;
    g_auto(Access) limited = access_within(access, MOST_SECONDS, "The indexes took too long.");
    g_autoptr(Rows) rows = snapshot_read_indexes(snapshot, source, schema_table_name(table), &limited);
    if (!rows || !rows_count(rows))
        return guess;
    bool has_gaps = false;
    for (size_t row = 0; row < rows_count(rows); row++) {
        const char *kind = rows_text(rows, row, DETAILS_KIND), *text = rows_text(rows, row, DETAILS_TEXT);
        has_gaps |= g_strcmp0(kind, DETAIL_NOTE) == 0 || (!text && g_strcmp0(kind, DETAIL_CREATE) == 0);
        if (text && g_strcmp0(kind, DETAIL_CREATE) == 0)
            create_statement_read(rows, snapshot->dialect, text, rows_text(rows, row, DETAILS_NAME));
    }
    g_autoptr(GPtrArray) all = g_ptr_array_new(), joined = g_ptr_array_new();
    RowNumbers own = snapshot_columns(snapshot, schema_table_name(table));
    for (size_t i = 0; i < own.count; i++)
        g_ptr_array_add(all, (void *)(rows_text(snapshot->columns, own.rows[i], COLUMNS_NAME) ?: ""));
    for (guint i = 0; i < columns->len; i++)
        g_ptr_array_add(joined, (void *)fuzzy_find(columns->pdata[i], all));
    TableDetails details = {.dialect = snapshot->dialect, .rows = rows, .omits_names = true};
    KeyReader reader = {.all = all, .joined = joined};
    return has_covered_key(&details, DETAIL_INDEX, reader) ||
           has_covered_key(&details, DETAIL_CONSTRAINT, reader) || (has_gaps && guess);
}
