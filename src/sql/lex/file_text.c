/* Decodes a SQL file, and makes sure that it begins like SQL before any of it is used or quoted. */
#include "sql/lex/file_text.h"

#include "base/text_file.h"
#include "sql/grammar.h"
#include "sql/lex/words.h"

/* The dialect only matters for its comments, so any one will do. */
static bool check_beginning(const char *text, size_t length, GError **error) {
    bool is_empty = false;
    for (DialectId id = 0; id < DIALECT_COUNT; id++) {
        SqlLexer lexer = sql_lexer_start((Dialect){.id = id}, text, length);
        SqlToken token;
        while (sql_lexer_next(&lexer, &token) && sql_token_is_any_symbol(&token, "(;"))
            continue;
        if (words_contain_token(grammar_verbs, &token))
            return true;
        is_empty |= token.kind == SQL_TOKEN_END;
    }
    if (is_empty)
        return error_set(error, ERROR_INVALID, "The SQL file holds no statement.");
    return error_set(
        error, ERROR_INVALID,
        "The file does not begin like SQL: after any comments, a word such as SELECT or WITH must "
        "come first.");
}

char *sql_file_text(const char *bytes, size_t byte_count, size_t *text_length, GError **error) {
    g_autofree char *text = text_file_decode(bytes ?: "", byte_count, text_length, error);
    return text && check_beginning(text, *text_length, error) ? g_steal_pointer(&text) : NULL;
}

char *sql_file_read(const char *path, size_t *length, GError **error) {
    size_t count;
    g_autofree char *bytes = text_file_read_bytes(path, &count, error);
    char *text = bytes ? sql_file_text(bytes, count, length, error) : NULL;
    if (!text)
        g_prefix_error(error, "%s: ", path ? path : "Standard input");
    return text;
}
