/* Parses the small part of SQL that table_scan.h describes, and gives up on anything else. */
#include "sql/generate/table_scan.h"

#include "sql/lex/words.h"

#include <string.h>

/* Bare words that are not columns: clauses, and functions that need no brackets. */
#define NOT_NAMES \
    "select distinct all from where as only lateral values table with case array exists any some not null " \
    "true false default order group having limit offset fetch for window union intersect except join " \
    "natural cross inner left right full indexed tablesample isnull notnull user session_user " \
    "system_user localtime localtimestamp current_*"

static const char *const moving_dates[] = {"now", "today", "tomorrow", "yesterday"};

typedef struct {
    SqlLexer lexer;
    SqlToken token;
    const char *taken_end; /* of the token before */
} ScanParser;

static bool advance(ScanParser *parser) {
    parser->taken_end = parser->lexer.next;
    sql_lexer_next(&parser->lexer, &parser->token);
    return true;
}

static bool take_word(ScanParser *parser, const char *words) {
    return words_contain_token(words, &parser->token) && advance(parser);
}

static bool take_symbol(ScanParser *parser, const char *symbols) {
    return sql_token_is_any_symbol(&parser->token, symbols) && advance(parser);
}

static bool take_name(ScanParser *parser) {
    return sql_token_is_name(&parser->token) && !words_contain_token(NOT_NAMES, &parser->token) &&
           advance(parser);
}

static char *taken_since(const ScanParser *parser, const char *start) {
    return g_strndup(start, (size_t)(parser->taken_end - start));
}

static bool take_alias(ScanParser *parser) {
    if (take_word(parser, "as"))
        return take_name(parser);
    take_name(parser);
    return true;
}

static bool take_column(ScanParser *parser) {
    do {
        if (take_symbol(parser, "*"))
            return true;
        if (!take_name(parser))
            return false;
    } while (take_symbol(parser, "."));
    return take_alias(parser);
}

bool table_scan_may_be_moving_date(const char *string, size_t length) {
    g_autofree char *text = g_ascii_strdown(string, (gssize)length);
    for (size_t i = 0; i < G_N_ELEMENTS(moving_dates); i++)
        for (const char *found = text; (found = strstr(found, moving_dates[i])); found++)
            if ((found == text || !g_ascii_isalpha(found[-1])) &&
                !g_ascii_isalpha(found[strlen(moving_dates[i])]))
                return true;
    return false;
}

static bool take_string(ScanParser *parser) {
    if (parser->token.kind != SQL_TOKEN_STRING || memchr(parser->token.text, '\\', parser->token.length) ||
        table_scan_may_be_moving_date(parser->token.text, parser->token.length))
        return false;
    advance(parser);
    bool is_cast =
        parser->token.kind == SQL_TOKEN_SYMBOL && parser->token.length == 2 && take_symbol(parser, ":");
    return !is_cast || take_word(parser, "date timestamp timestamptz time text uuid numeric");
}

static bool take_operand(ScanParser *parser) {
    while (take_word(parser, "not") || take_symbol(parser, "(+-"))
        continue;
    if (parser->token.kind == SQL_TOKEN_NUMBER)
        return advance(parser);
    if (take_word(parser, "null true false"))
        return true;
    SqlToken next = sql_lexer_peek(&parser->lexer);
    if (next.kind == SQL_TOKEN_STRING)
        take_word(parser, "date time timestamp timestamptz");
    if (parser->token.kind == SQL_TOKEN_STRING)
        return take_string(parser);
    do {
        if (!take_name(parser))
            return false;
    } while (take_symbol(parser, "."));
    return true;
}

static bool take_operator(ScanParser *parser) {
    if (take_symbol(parser, "=<>!")) {
        take_symbol(parser, "=>");
        return true;
    }
    if (take_word(parser, "and or is") || (parser->token.depth > 0 && take_symbol(parser, ",")))
        return true;
    take_word(parser, "not");
    return take_word(parser, "in") ? take_symbol(parser, "(") : take_word(parser, "between like ilike");
}

static bool take_filter(ScanParser *parser) {
    int unclosed = 0;
    SqlLexer lexer = parser->lexer;
    SqlToken token = parser->token;
    do /* a stray bracket could pair with one that table_scan_restrict adds */
        unclosed += sql_token_is_symbol(&token, '(') - sql_token_is_symbol(&token, ')');
    while (unclosed >= 0 && sql_lexer_next(&lexer, &token));

    while (unclosed == 0 && take_operand(parser)) {
        while (take_symbol(parser, ")"))
            continue;
        if (parser->token.kind == SQL_TOKEN_END)
            return true;
        if (!take_operator(parser))
            break;
    }
    return false;
}

static bool read_table(ScanParser *parser, TableScan *scan) {
    const char *start = parser->token.text;
    g_autoptr(GStrvBuilder) parts = g_strv_builder_new();
    do {
        g_autofree char *part = sql_token_unquote(parser->lexer.dialect, &parser->token);
        if (!take_name(parser))
            return false;
        g_strv_builder_add(parts, part);
    } while (take_symbol(parser, "."));
    scan->parts = g_strv_builder_end(parts);
    scan->name = taken_since(parser, start);
    return true;
}

static bool read_select(ScanParser *parser, TableScan *scan) {
    const char *start = parser->token.text;
    do {
        if (!take_column(parser))
            return false;
    } while (take_symbol(parser, ","));
    scan->columns = taken_since(parser, start);
    if (!take_word(parser, "from"))
        return false;

    start = parser->token.text;
    if (!read_table(parser, scan) || !take_alias(parser))
        return false;
    scan->from = taken_since(parser, start);
    if (!take_word(parser, "where"))
        return true;

    start = parser->token.text;
    if (!take_filter(parser))
        return false;
    scan->filter = taken_since(parser, start);
    return true;
}

static bool read_scan(ScanParser *parser, TableScan *scan) {
    if (take_word(parser, "select"))
        return read_select(parser, scan);
    if (!take_word(parser, "table") || !read_table(parser, scan))
        return false;
    scan->columns = g_strdup("*");
    scan->from = g_strdup(scan->name);
    return true;
}

TableScan *table_scan_recognize(const Statement *statement) {
    ScanParser parser = {.lexer = sql_lexer_start(statement->dialect, statement->text, statement->length)};
    advance(&parser);
    g_autoptr(TableScan) scan = g_new0(TableScan, 1);
    if (statement->parameter_count > 0 || !read_scan(&parser, scan) || parser.token.kind != SQL_TOKEN_END)
        return NULL;
    return g_steal_pointer(&scan);
}

void table_scan_free(TableScan *scan) {
    if (!scan)
        return;
    g_free(scan->name);
    g_strfreev(scan->parts);
    g_free(scan->columns);
    g_free(scan->from);
    g_free(scan->filter);
    g_free(scan);
}

char *table_scan_restrict(const TableScan *scan, const char *condition) {
    if (!scan->filter)
        return g_strdup_printf("SELECT %s FROM %s WHERE %s", scan->columns, scan->from, condition);
    return g_strdup_printf("SELECT %s FROM %s WHERE (%s) AND (%s)", scan->columns, scan->from, scan->filter,
                           condition);
}
