/* Finds the one relation in a query's tokens, and gives up at any clause that could add, drop or
 * move rows. */
#include "driver/postgres/split/scan_text.h"

#include "sql/generate/quote.h"
#include "sql/generate/table_scan.h"
#include "sql/lex/words.h"

#include <string.h>

#define OTHER_CLAUSES \
    "select table values join union intersect except limit offset fetch order group having window over " \
    "into tablesample lateral"

#define SESSION_WORDS \
    "user current_user session_user system_user current_role current_schema current_catalog current_time " \
    "localtime uescape"

/* Their values depend on the catalog, or on the day. */
#define UNSTEADY_TYPES \
    "aclitem regclass regcollation regconfig regdatabase regdictionary regnamespace regoper regoperator " \
    "regproc regprocedure regrole regtype timetz"

/* Qualified functions, operators and collations; timetz in full; and text search. */
#define UNSTEADY_PHRASES ". _ (, operator (, collate _ ., time with time zone, @ @"

static const struct {
    const char *phrase, *type;
} clock_readings[] = {
    {"now|\"now\"|transaction_timestamp|\"transaction_timestamp\" ( ), current_timestamp !(", "timestamptz"},
    {"localtimestamp !(", "timestamp"},
    {"current_date", "date"},
};

bool scan_text_is_unsteady(const SqlToken *token, const SqlLexer *lexer) {
    if (token->kind == SQL_TOKEN_STRING) {
        bool has_escapes = *token->text != '\'' || (lexer->dialect.modes & SQL_MODE_FLIP_BACKSLASH);
        if ((has_escapes && memchr(token->text, '\\', token->length)) ||
            table_scan_may_be_moving_date(token->text, token->length) ||
            sql_lexer_peek(lexer).kind == SQL_TOKEN_STRING) /* the server joins the two */
            return true;
    }
    bool is_escaped_name = token->kind == SQL_TOKEN_QUOTED_NAME && *token->text != '"';
    return token->kind == SQL_TOKEN_INVALID || is_escaped_name ||
           words_match_phrase(UNSTEADY_PHRASES, token, lexer, NULL) ||
           words_contain_token(SESSION_WORDS, token) ||
           (sql_token_is_name(token) &&
            words_contain(UNSTEADY_TYPES, word_of_token(lexer->dialect, token).text));
}

typedef struct {
    SqlLexer lexer;
    SqlToken token, previous;
} ScanReader;

static bool advance(ScanReader *reader) {
    reader->previous = reader->token;
    return sql_lexer_next(&reader->lexer, &reader->token) && !sql_token_is_symbol(&reader->token, ';');
}

static bool take_word(ScanReader *reader, const char *word) {
    return sql_token_is_word(&reader->token, word) && advance(reader);
}

static bool is_label(const ScanReader *reader) {
    return sql_token_is_word(&reader->previous, "as") || sql_token_is_symbol(&reader->previous, '.');
}

static bool is_harmless(const ScanReader *reader) {
    return (is_label(reader) || !words_contain_token(OTHER_CLAUSES, &reader->token)) &&
           !scan_text_is_unsteady(&reader->token, &reader->lexer);
}

static const char *taken_end(const ScanReader *reader) {
    return reader->previous.text + reader->previous.length;
}

static bool take_select_list(ScanReader *reader) {
    unsigned depth = reader->token.depth;
    if (!take_word(reader, "select") || sql_token_is_word(&reader->token, "distinct"))
        return false;
    while (reader->token.depth != depth || !sql_token_is_word(&reader->token, "from") || is_label(reader) ||
           sql_token_is_word(&reader->previous, "distinct"))
        if (!is_harmless(reader) || !advance(reader))
            return false;
    return advance(reader);
}

/* Stops at the relation in the innermost FROM. */
static bool take_selects(ScanReader *reader) {
    while (take_select_list(reader)) {
        if (!sql_token_is_symbol(&reader->token, '('))
            return true;
        advance(reader);
    }
    return false;
}

/* The plan would show the columns under their new names, which say nothing of their types. */
static bool renames_columns(ScanReader reader) {
    take_word(&reader, "as");
    SqlToken next = sql_lexer_peek(&reader.lexer);
    return !sql_token_is_word(&reader.token, "where") && sql_token_is_symbol(&next, '(');
}

static bool read_name(ScanReader *reader, ScanText *scan) {
    scan->is_only = take_word(reader, "only");
    const char *start = reader->token.text;
    do {
        if (!sql_token_is_name(&reader->token) || !is_harmless(reader))
            return false;
        advance(reader);
    } while (sql_token_is_symbol(&reader->token, '.') && advance(reader));
    const SqlToken *next = &reader->token;
    bool has_alias = sql_token_is_name(next) && !sql_token_is_word(next, "where");
    scan->name = g_strndup(start, (size_t)(taken_end(reader) - start));
    scan->alias = g_strndup(reader->previous.text, has_alias ? 0 : reader->previous.length);
    return !sql_token_is_symbol(next, '(') && !sql_token_is_symbol(next, '*') && !renames_columns(*reader);
}

static bool read_rest(ScanReader *reader, ScanText *scan) {
    const char *start = taken_end(reader);
    unsigned depth = reader->previous.depth;
    for (const SqlToken *token = &reader->token;
         token->kind != SQL_TOKEN_END && !sql_token_is_symbol(token, ';'); advance(reader)) {
        depth = MIN(depth, token->depth);
        if (!is_harmless(reader) ||
            (token->depth == depth && (sql_token_is_symbol(token, ',') || sql_token_is_word(token, "for"))))
            return false;
    }
    scan->after = g_strndup(start, (size_t)(taken_end(reader) - start));
    return true;
}

ScanText *scan_text_read(Dialect dialect, const char *text) {
    ScanReader reader = {.lexer = sql_lexer_start(dialect, text, strlen(text))};
    advance(&reader);
    bool is_table_command = take_word(&reader, "table");
    if (!is_table_command && !take_selects(&reader))
        return NULL;
    g_autoptr(ScanText) scan = g_new0(ScanText, 1);
    scan->dialect = dialect;
    scan->before =
        is_table_command ? g_strdup("SELECT * FROM") : g_strndup(text, (size_t)(taken_end(&reader) - text));
    return read_name(&reader, scan) && read_rest(&reader, scan) ? g_steal_pointer(&scan) : NULL;
}

void scan_text_free(ScanText *scan) {
    if (!scan)
        return;
    g_free(scan->before);
    g_free(scan->after);
    g_free(scan->name);
    g_free(scan->alias);
    g_free(scan);
}

char *scan_text_rename(const ScanText *scan, const char *name) {
    return g_strconcat(scan->before, scan->is_only ? " ONLY " : " ", name, " ", scan->after, NULL);
}

/* The subquery gives a column the name that the reading would, which shows in a row's JSON. The cast keeps
 * `IN (now())` from becoming a join. */
static void append_with_stopped_clock(GString *out, Dialect dialect, const char *text, const char *now) {
    ScanReader reader = {.lexer = sql_lexer_start(dialect, text, strlen(text))};
    while (advance(&reader))
        for (size_t i = 0, length; i < G_N_ELEMENTS(clock_readings); i++) {
            if (is_label(&reader) ||
                !words_match_phrase(clock_readings[i].phrase, &reader.token, &reader.lexer, &length))
                continue;
            g_string_append_len(out, text, reader.token.text - text);
            g_string_append(out, "((SELECT timestamptz ");
            sql_append_string(out, dialect, now);
            g_string_append_printf(out, "::%s AS %.*s)::%s)", clock_readings[i].type,
                                   (int)reader.token.length, reader.token.text, clock_readings[i].type);
            text = reader.token.text + length;
        }
    g_string_append(out, text);
}

void scan_text_wrap(const ScanText *scan, const char *now, GString *head, GString *tail) {
    append_with_stopped_clock(head, scan->dialect, scan->before, now);
    g_string_append(head, " (");
    g_autoptr(GString) end = g_string_new(NULL);
    g_string_printf(end, ") %s ", scan->alias);
    append_with_stopped_clock(end, scan->dialect, scan->after, now);
    g_string_prepend(tail, end->str);
}
