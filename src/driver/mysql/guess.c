/* This file guesses from a statement's text what its rows will be like. */
#include "driver/mysql/guess.h"

#include "driver/mysql/select_list.h"
#include "sql/lex/words.h"

#define FEW_ROWS 10000

typedef struct {
    size_t placeholders;
    uint64_t limit; /* more than any number after the outermost LIMIT, or 0 */
    bool has_from, aggregates, reads_catalog;
} StatementTraits;

static StatementTraits find_traits(const Statement *statement) {
    StatementTraits traits = {0};
    SqlLexer lexer = sql_lexer_start(statement->dialect, statement->text, statement->length);
    bool is_in_limit = false;
    for (SqlToken token; sql_lexer_next(&lexer, &token);) {
        is_in_limit |= !token.depth && sql_token_is_word(&token, "limit");
        if (is_in_limit && token.kind == SQL_TOKEN_NUMBER)
            traits.limit = MAX(traits.limit, g_ascii_strtoull(token.text, NULL, 10) + 1);
        traits.has_from |= words_contain_token("from table", &token);
        traits.placeholders += *token.text == '?';
        traits.aggregates |= words_contain_token("group distinct over count sum avg min max", &token);
        traits.reads_catalog |= sql_token_is_word(&token, "information_schema");
    }
    return traits;
}

RowForm guess_row_form(const Query *query, bool is_mariadb) {
    const Statement *statement = query->statement;
    StatementTraits traits = find_traits(statement);
    if (traits.placeholders != statement->parameter_count)
        return ROWS_UNDECIDED;
    if (!is_mariadb || !statement->is_query || select_list_is_union(statement) ||
        select_list_seems_stored_or_wide(statement))
        return ROWS_BINARY;
    /* Text is wrong only for a FLOAT, which the catalog lacks. But it is slow for many rows, and a query that
     * aggregates may be slow to run twice. */
    return traits.reads_catalog || (query->row_limit && !traits.aggregates) ? ROWS_TEXT : ROWS_UNDECIDED;
}

bool guess_is_bulk(const Statement *statement) {
    StatementTraits traits = find_traits(statement);
    return statement->is_query && traits.has_from && !traits.reads_catalog &&
           (!traits.limit || traits.limit > FEW_ROWS + 1) && !select_list_begins_with_aggregate(statement);
}
