/* Splits SQL into tokens. If a token ended elsewhere here than in the engine, code could hide from the guard.
 * So any text that two versions of an engine might read differently is invalid. */
#include "sql/lex/lexer.h"

#include "base/bytes.h"
#include "sql/grammar.h"

#include <string.h>

#define AMBIGUOUS(what) what ", which engines read in different ways"
#define CURLY_QUOTE_BYTES 3
#define ZERO_WIDTH_SPACE 0x200B

static bool has(const SqlLexer *lexer, Syntax syntax) {
    return (lexer->syntax & syntax) != 0;
}

/* NUL past the end. */
static char at(const SqlLexer *lexer, const char *position, size_t ahead) {
    return (size_t)(lexer->end - position) > ahead ? position[ahead] : (char)'\0';
}

static bool is_one_of(char character, const char *set) {
    return character && strchr(set, character);
}

static bool looking_at(const SqlLexer *lexer, const char *position, const char *text) {
    size_t length = strlen(text);
    return (size_t)(lexer->end - position) >= length && memcmp(position, text, length) == 0;
}

static SqlTokenKind end_token(SqlLexer *lexer, const char *end, SqlTokenKind kind) {
    lexer->next = end;
    return kind;
}

static SqlTokenKind invalid(SqlLexer *lexer, const char *problem) {
    lexer->problem = problem;
    return end_token(lexer, lexer->end, SQL_TOKEN_INVALID);
}

/* Characters */

/* The bytes of the character at `position` if it is beyond ASCII and passes `test`, else 0. */
static size_t wide_length(const SqlLexer *lexer, const char *position, gboolean (*test)(gunichar)) {
    if ((guchar)at(lexer, position, 0) < 0x80)
        return 0;
    gunichar character = g_utf8_get_char_validated(position, lexer->end - position);
    return g_unichar_validate(character) && test(character) ? (size_t)g_utf8_skip[(guchar)*position] : 0;
}

static gboolean is_invisible(gunichar character) {
    return g_unichar_isspace(character) || !g_unichar_isgraph(character);
}

static gboolean is_word_part(gunichar character) {
    return g_unichar_isalnum(character) || g_unichar_ismark(character) ||
           g_unichar_type(character) == G_UNICODE_CONNECT_PUNCTUATION;
}

/* An engine may keep these within a word, and then ignore them when it looks the name up. */
static gboolean is_joiner(gunichar character) {
    return g_unichar_type(character) == G_UNICODE_FORMAT && character != ZERO_WIDTH_SPACE;
}

static size_t space_length(const SqlLexer *lexer, const char *position) {
    if ((guchar)*position <= ' ' || *position == '\x7f')
        return 1;
    return has(lexer, SYNTAX_WIDE_WORDS) ? 0 : wide_length(lexer, position, is_invisible);
}

static size_t letter_length(const SqlLexer *lexer, const char *position, gboolean (*test)(gunichar)) {
    char byte = at(lexer, position, 0);
    if ((guchar)byte < 0x80)
        return g_ascii_isalnum(byte) || byte == '_';
    if (has(lexer, SYNTAX_WIDE_WORDS))
        return wide_length(lexer, position, g_unichar_isspace) == 0;
    return wide_length(lexer, position, test);
}

static const char *skip_letters(const SqlLexer *lexer, const char *position, const char *symbols) {
    for (;;) {
        size_t length = letter_length(lexer, position, is_word_part);
        if (length == 0 && !is_one_of(at(lexer, position, 0), symbols))
            return position;
        position += MAX(length, 1);
    }
}

static const char *skip_word(const SqlLexer *lexer, const char *position) {
    return skip_letters(lexer, position, grammar_of(lexer->dialect.id)->word_symbols);
}

/* Comments */

static bool starts_long_escape(const SqlLexer *lexer, const char *position) {
    return has(lexer, SYNTAX_LONG_ESCAPES) && looking_at(lexer, position, "--(*");
}

static bool starts_line_comment(const SqlLexer *lexer, const char *position) {
    char second = at(lexer, position, 1);
    switch (*position) {
    case '-': {
        guchar third = (guchar)at(lexer, position, 2);
        return second == '-' && !starts_long_escape(lexer, position) &&
               (!has(lexer, SYNTAX_DASHES_NEED_SPACE) || third <= ' ' || third == 0x7f);
    }
    case '#':
        return has(lexer, SYNTAX_HASH_COMMENTS) ||
               (has(lexer, SYNTAX_SCRIPT_COMMENTS) && is_one_of(second, " !"));
    case '/':
        return second == '/' && has(lexer, SYNTAX_SCRIPT_COMMENTS | SYNTAX_SLASH_COMMENTS);
    default:
        return false;
    }
}

/* A lone CR ends a line for only some engines: statement_admit turns it into LF. */
static const char *skip_space_and_line_comments(const SqlLexer *lexer, const char *position) {
    while (position < lexer->end) {
        size_t length = space_length(lexer, position);
        if (length == 0 && !starts_line_comment(lexer, position))
            break;
        position += length;
        while (length == 0 && position < lexer->end && *position != '\n' && *position != '\r')
            position++;
    }
    return position;
}

/* Returns the comment's end, or NULL with the problem set. */
static const char *skip_block_comment(SqlLexer *lexer, const char *position) {
    position += 2;
    if (has(lexer, SYNTAX_CODE_COMMENTS) &&
        (looking_at(lexer, position, "!") || looking_at(lexer, position, "M!"))) {
        lexer->problem = "an executable comment, whose text the engine runs as code";
        return NULL;
    }
    bool may_be_code = has(lexer, SYNTAX_UNKNOWN) && looking_at(lexer, position, "+");
    for (size_t depth = 1; position < lexer->end;) {
        if (may_be_code && (is_one_of(*position, "'\"`$") || looking_at(lexer, position, "--"))) {
            lexer->problem = AMBIGUOUS("a quote or a comment within a hint");
            return NULL;
        }
        if (looking_at(lexer, position, "*/")) {
            position += 2;
            if (--depth == 0)
                return position;
        } else if (has(lexer, SYNTAX_NESTED_COMMENTS | SYNTAX_UNKNOWN) && looking_at(lexer, position, "/*")) {
            if (has(lexer, SYNTAX_UNKNOWN)) {
                lexer->problem = AMBIGUOUS("a comment within a comment");
                return NULL;
            }
            position += 2;
            depth++;
        } else {
            position++;
        }
    }
    lexer->problem = "a comment that is never closed";
    return NULL;
}

static bool skip_to_token(SqlLexer *lexer) {
    for (;;) {
        lexer->next = skip_space_and_line_comments(lexer, lexer->next);
        if (!looking_at(lexer, lexer->next, "/*"))
            return true;
        const char *end = skip_block_comment(lexer, lexer->next);
        if (!end)
            return false;
        lexer->next = end;
    }
}

/* Strings and quoted names */

static SqlTokenKind unclosed(SqlLexer *lexer, SqlTokenKind kind) {
    return invalid(lexer, kind == SQL_TOKEN_STRING ? "a string that is never closed"
                                                   : "a quoted name that is never closed");
}

/* For quotes within which nothing is an escape. */
static SqlTokenKind lex_until(SqlLexer *lexer, const char *body, const char *closer, size_t closer_length,
                              SqlTokenKind kind) {
    const char *found = bytes_find_span(body, (size_t)(lexer->end - body), closer, closer_length);
    return found ? end_token(lexer, found + closer_length, kind) : unclosed(lexer, kind);
}

static SqlTokenKind lex_quoted(SqlLexer *lexer, const char *open, bool has_backslashes, SqlTokenKind kind) {
    char quote = *open == '[' ? (char)']' : *open;
    char closer[] = {quote, quote, quote, '\0'};
    bool is_triple =
        has(lexer, SYNTAX_TRIPLE_QUOTES | SYNTAX_UNKNOWN) && quote != '`' && looking_at(lexer, open, closer);
    if (is_triple && has(lexer, SYNTAX_UNKNOWN))
        return invalid(lexer, AMBIGUOUS("three quotes in a row"));
    size_t width = is_triple ? 3 : 1;
    closer[width] = '\0';
    for (const char *position = open + width; position < lexer->end; position++) {
        if (*position == '\\' && (has_backslashes || has(lexer, SYNTAX_UNKNOWN))) {
            if (has(lexer, SYNTAX_UNKNOWN) && at(lexer, position, 1) == quote)
                return invalid(lexer, AMBIGUOUS("a backslash before a quote"));
            position += position + 1 < lexer->end;
        } else if (*position == quote && looking_at(lexer, position, closer)) {
            if (has(lexer, SYNTAX_TRIPLE_QUOTES) || at(lexer, position, 1) != quote)
                return end_token(lexer, position + width, kind);
            position++;
        }
    }
    return unclosed(lexer, kind);
}

/* A string on a later line continues this one, and inherits its escapes. */
static SqlTokenKind lex_escape_string(SqlLexer *lexer, const char *open) {
    while (lex_quoted(lexer, open, true, SQL_TOKEN_STRING) == SQL_TOKEN_STRING) {
        open = skip_space_and_line_comments(lexer, lexer->next);
        if (at(lexer, open, 0) != '\'')
            return SQL_TOKEN_STRING;
    }
    return SQL_TOKEN_INVALID;
}

static SqlTokenKind lex_q_string(SqlLexer *lexer, const char *open) {
    static const char openers[] = "[{(<", closers[] = "]})>";
    char delimiter = at(lexer, open, 1);
    if (has(lexer, SYNTAX_UNKNOWN) || !g_ascii_isgraph(delimiter))
        return invalid(lexer, AMBIGUOUS("a q-quoted string"));
    const char *paired = strchr(openers, delimiter);
    const char closer[] = {paired ? closers[paired - openers] : delimiter, '\''};
    return lex_until(lexer, open + 2, closer, sizeof closer, SQL_TOKEN_STRING);
}

/* With an unknown engine the quotes may be operators, so what they hold must be harmless as code. */
static SqlTokenKind lex_doubtful_name(SqlLexer *lexer, const char *open) {
    const char *end = skip_letters(lexer, open + 1, " ,");
    char closer = *open == '[' ? ']' : '`';
    if (at(lexer, end, 0) != closer || at(lexer, end, 1) == closer)
        return invalid(lexer, AMBIGUOUS("punctuation within brackets or backticks"));
    return end_token(lexer, end + 1, SQL_TOKEN_QUOTED_NAME);
}

static SqlTokenKind lex_name(SqlLexer *lexer, const char *open) {
    if (has(lexer, SYNTAX_UNKNOWN) && *open != '"')
        return lex_doubtful_name(lexer, open);
    return lex_quoted(lexer, open, has(lexer, SYNTAX_BACKSLASH_NAMES), SQL_TOKEN_QUOTED_NAME);
}

static SqlTokenKind lex_string(SqlLexer *lexer, const char *open) {
    return lex_quoted(lexer, open, has(lexer, SYNTAX_BACKSLASH_STRINGS), SQL_TOKEN_STRING);
}

/* An engine that takes the prefix for a name, as in `t.x'…'`, reads an ordinary string after it. */
static SqlTokenKind lex_digit_string(SqlLexer *lexer, const char *open) {
    bool has_escapes = has(lexer, SYNTAX_TRIPLE_QUOTES);
    SqlTokenKind kind = lex_quoted(lexer, open, has_escapes, SQL_TOKEN_STRING);
    return !has_escapes && has(lexer, SYNTAX_BACKSLASH_STRINGS) &&
                   memchr(open, '\\', (size_t)(lexer->next - open))
               ? invalid(lexer, AMBIGUOUS("a backslash in a string of digits"))
               : kind;
}

static SqlTokenKind lex_curly_quotes(SqlLexer *lexer, const char *open, bool is_string) {
    if (has(lexer, SYNTAX_UNKNOWN))
        return invalid(lexer, AMBIGUOUS("a curly quote"));
    return lex_until(lexer, open + CURLY_QUOTE_BYTES, is_string ? "’" : "”", CURLY_QUOTE_BYTES,
                     is_string ? SQL_TOKEN_STRING : SQL_TOKEN_QUOTED_NAME);
}

static SqlTokenKind lex_dollar(SqlLexer *lexer, const char *start) {
    const char *end = start + 1;
    while (has(lexer, SYNTAX_DOLLAR_NUMBERS) && g_ascii_isdigit(at(lexer, end, 0)))
        end++;
    if (end > start + 1)
        return end_token(lexer, end, SQL_TOKEN_VARIABLE);
    end = skip_letters(lexer, end, "");
    if (at(lexer, end, 0) != '$')
        return invalid(lexer, "a dollar sign that opens no string");
    return lex_until(lexer, end + 1, start, (size_t)(end + 1 - start), SQL_TOKEN_STRING);
}

/* Words and numbers */

static SqlTokenKind lex_word(SqlLexer *lexer, const char *start) {
    const char *end = skip_word(lexer, start);
    const SqlToken word = {.kind = SQL_TOKEN_WORD, .text = start, .length = (size_t)(end - start)};
    if (has(lexer, SYNTAX_ESCAPE_STRINGS | SYNTAX_UNKNOWN) && looking_at(lexer, end, "&\"") &&
        sql_token_is_word(&word, "u"))
        return invalid(lexer, "a name in Unicode escapes, which could hide a refused function");
    if (wide_length(lexer, end, is_joiner))
        return invalid(lexer, "an invisible character within a word");
    if (has(lexer, SYNTAX_UNKNOWN) && looking_at(lexer, end, "&'") && sql_token_is_word(&word, "u"))
        return lex_string(lexer, end + 1);
    if (at(lexer, end, 0) != '\'')
        return end_token(lexer, end, SQL_TOKEN_WORD);
    if (has(lexer, SYNTAX_Q_STRINGS | SYNTAX_UNKNOWN) &&
        (sql_token_is_word(&word, "q") || sql_token_is_word(&word, "nq")))
        return lex_q_string(lexer, end);
    if (has(lexer, SYNTAX_ESCAPE_STRINGS) && sql_token_is_word(&word, "e"))
        return lex_escape_string(lexer, end);
    if (sql_token_is_word(&word, "x") || (has(lexer, SYNTAX_ESCAPE_STRINGS) && sql_token_is_word(&word, "b")))
        return lex_digit_string(lexer, end);
    if (word.length == 1 && is_one_of(*start, has(lexer, SYNTAX_UNKNOWN) ? "nNbBrReE" : "nNbBrR"))
        return lex_string(lexer, end);
    return end_token(lexer, end, SQL_TOKEN_WORD);
}

static const char *skip_digits(const SqlLexer *lexer, const char *position, bool is_hexadecimal) {
    for (;; position++) {
        bool is_separator = at(lexer, position, 0) == '_' && !has(lexer, SYNTAX_DIGIT_NAMES);
        char digit = at(lexer, position, is_separator);
        if (!(is_hexadecimal ? g_ascii_isxdigit(digit) : g_ascii_isdigit(digit)))
            return position;
    }
}

static const char *skip_exponent(const SqlLexer *lexer, const char *position) {
    size_t length = 1 + (size_t)is_one_of(at(lexer, position, 1), "+-");
    if (is_one_of(at(lexer, position, 0), "eE") && g_ascii_isdigit(at(lexer, position, length)))
        return skip_digits(lexer, position + length, false);
    return position;
}

static const char *skip_fraction(const SqlLexer *lexer, const char *point) {
    if (at(lexer, point, 0) != '.')
        return point;
    bool is_path = has(lexer, SYNTAX_NUMBERED_PATHS) && !g_ascii_isdigit(at(lexer, point, 1)) &&
                   (letter_length(lexer, point + 1, is_word_part) || at(lexer, point, 1) == '`');
    return is_path ? point : skip_digits(lexer, point + 1, false);
}

/* Engines cut `1e1into` and `0xdelete` at different places, so a number may not run into a word. */
static SqlTokenKind lex_number(SqlLexer *lexer, const char *start) {
    bool has_radix = *start == '0' && is_one_of(at(lexer, start, 1), "xXbBoO");
    const char *digits_end = skip_digits(lexer, start + (has_radix ? 2 : 0), has_radix);
    const char *end = has_radix ? digits_end : skip_exponent(lexer, skip_fraction(lexer, digits_end));
    if (has(lexer, SYNTAX_NUMBER_SUFFIXES) && is_one_of(at(lexer, end, 0), "fFdDlL"))
        end++;
    const char *word_end = skip_word(lexer, end);
    if (word_end == end)
        return end_token(lexer, end, SQL_TOKEN_NUMBER);
    if (has(lexer, SYNTAX_NUMBERED_PATHS) && word_end == skip_letters(lexer, end, ""))
        return end_token(lexer, word_end, SQL_TOKEN_WORD);
    return invalid(lexer, "a number that runs into a word");
}

static bool starts_number(const SqlLexer *lexer, const char *start) {
    if (*start != '.')
        return g_ascii_isdigit(*start);
    bool follows_word = start > lexer->start && (letter_length(lexer, start - 1, is_word_part) ||
                                                 (start[-1] == '$' && has(lexer, SYNTAX_DIGIT_NAMES)));
    return !follows_word && g_ascii_isdigit(at(lexer, start, 1));
}

static const char *skip_any(const SqlLexer *lexer, const char *position, const char *set) {
    while (is_one_of(at(lexer, position, 0), set))
        position++;
    return position;
}

/* With SYNTAX_DIGIT_NAMES, a run of a word's characters is a name unless it is one of a few forms of number:
 * `$a`, `1_0` and `0X1` are names. After a dot, any run is one. */
static bool starts_odd_name(const SqlLexer *lexer, const char *start) {
    if (!has(lexer, SYNTAX_DIGIT_NAMES) || !(*start == '$' || g_ascii_isdigit(*start)))
        return false;
    if (start > lexer->start && start[-1] == '.')
        return true;
    const char *end = skip_any(lexer, start, G_CSET_DIGITS);
    if (end > start && skip_exponent(lexer, end) > end)
        return false;
    const char *digits = looking_at(lexer, start, "0x")   ? G_CSET_DIGITS "abcdefABCDEF"
                         : looking_at(lexer, start, "0b") ? "01"
                                                          : "";
    if (is_one_of(at(lexer, start, 2), digits))
        end = skip_any(lexer, start + 2, digits);
    return skip_word(lexer, end) > end;
}

/* Symbols and variables */

/* `$name(` runs to the next space or `)`, through any quotes and comment marks. */
static bool hides_code_in_variable(const SqlLexer *lexer, const char *sigil) {
    const char *open = skip_letters(lexer, sigil + 1, "");
    if (at(lexer, open, 0) != '(')
        return false;
    const char *end = skip_letters(lexer, open + 1, ",");
    return at(lexer, end, 0) != ')' && at(lexer, end, 0) != ' ';
}

static SqlTokenKind lex_variable(SqlLexer *lexer, const char *start) {
    const char *name = start + 1 + (at(lexer, start, 1) == '@');
    const char *end =
        has(lexer, SYNTAX_DOTTED_VARIABLES) ? skip_letters(lexer, name, "$.") : skip_letters(lexer, name, "");
    return end_token(lexer, end, SQL_TOKEN_VARIABLE);
}

static SqlTokenKind lex_symbol(SqlLexer *lexer, const char *start) {
    if (*start == '\\')
        return invalid(lexer, "a backslash outside quotes");
    if (starts_long_escape(lexer, start))
        return invalid(lexer, "a comment that opens with --(*, whose text the engine may run as code");
    if (has(lexer, SYNTAX_UNKNOWN) &&
        (is_one_of(*start, "#$") || looking_at(lexer, start, "//") || looking_at(lexer, start, "--")))
        return invalid(lexer, AMBIGUOUS("#, $, // or -- with no space after it"));
    if (has(lexer, SYNTAX_SLASH_COMMENTS) && looking_at(lexer, start, "://"))
        return invalid(lexer, "a URL outside quotes");
    bool is_cast = looking_at(lexer, start, "::");
    if (has(lexer, SYNTAX_TCL_VARIABLES) && is_one_of(*start, ":@$#") &&
        hides_code_in_variable(lexer, start + is_cast))
        return invalid(lexer, "a variable that runs into a bracket");
    if ((*start == '$' && has(lexer, SYNTAX_DOLLAR_STRINGS)) ||
        (has(lexer, SYNTAX_DOUBLE_DOLLARS) && looking_at(lexer, start, "$$")))
        return lex_dollar(lexer, start);
    if ((*start == '@' && has(lexer, SYNTAX_AT_VARIABLES)) ||
        (*start == '$' && has(lexer, SYNTAX_TCL_VARIABLES)))
        return lex_variable(lexer, start);
    if (*start == '?' && has(lexer, SYNTAX_QUESTION_MARKS))
        return end_token(lexer, skip_digits(lexer, start + 1, false), SQL_TOKEN_VARIABLE);
    size_t length = is_cast ? 2 : wide_length(lexer, start, g_unichar_isgraph);
    return end_token(lexer, start + MAX(length, 1), SQL_TOKEN_SYMBOL);
}

static SqlTokenKind lex_token(SqlLexer *lexer, const char *start) {
    if (*start == '\'' || (*start == '"' && has(lexer, SYNTAX_DOUBLE_QUOTED_STRINGS)))
        return lex_string(lexer, start);
    if (*start == '"' || (*start == '`' && has(lexer, SYNTAX_BACKTICK_NAMES)) ||
        (*start == '[' && has(lexer, SYNTAX_BRACKET_NAMES)))
        return lex_name(lexer, start);
    if (starts_odd_name(lexer, start))
        return end_token(lexer, skip_word(lexer, start), SQL_TOKEN_WORD);
    if (starts_number(lexer, start))
        return lex_number(lexer, start);
    if ((guchar)*start >= 0x80) {
        if (looking_at(lexer, start, "\uFEFF"))
            return invalid(lexer, "a byte-order mark");
        if (wide_length(lexer, start, g_unichar_isspace))
            return invalid(lexer,
                           "a no-break or other special space, which the engine would take for a letter");
        bool is_string = looking_at(lexer, start, "‘");
        if (has(lexer, SYNTAX_CURLY_QUOTES) && (is_string || looking_at(lexer, start, "“")))
            return lex_curly_quotes(lexer, start, is_string);
    }
    return letter_length(lexer, start, g_unichar_isalpha) ? lex_word(lexer, start) : lex_symbol(lexer, start);
}

SqlLexer sql_lexer_start(Dialect dialect, const char *text, size_t length) {
    return (SqlLexer){.dialect = dialect,
                      .start = text,
                      .next = text,
                      .end = text + length,
                      .syntax = grammar_syntax(dialect)};
}

static bool holds(const char *start, const char *end, const char *text) {
    return bytes_find_span(start, (size_t)(end - start), text, strlen(text)) != NULL;
}

/* Spark replaces `${name}` before it lexes, and lets a backslash carry a comment on to the next line.
 * `gap` is where the spaces and comments before the token begin. */
static SqlTokenKind check_for_rewriting(SqlLexer *lexer, const char *gap, const SqlToken *token) {
    if (holds(gap, lexer->next + (lexer->next < lexer->end), "${"))
        return invalid(lexer, AMBIGUOUS("the characters ${"));
    if (holds(gap, token->text, "\\\n") || holds(gap, token->text, "\\\r"))
        return invalid(lexer, AMBIGUOUS("a backslash at the end of a comment's line"));
    return token->kind;
}

bool sql_lexer_next(SqlLexer *lexer, SqlToken *token) {
    const char *gap = lexer->next;
    bool is_valid = skip_to_token(lexer);
    token->text = lexer->next;
    if (!is_valid)
        token->kind = invalid(lexer, lexer->problem);
    else
        token->kind = lexer->next == lexer->end ? SQL_TOKEN_END : lex_token(lexer, lexer->next);
    if (has(lexer, SYNTAX_UNKNOWN) && token->kind != SQL_TOKEN_INVALID && token->kind != SQL_TOKEN_END)
        token->kind = check_for_rewriting(lexer, gap, token);
    token->length = (size_t)(lexer->next - token->text);

    bool is_symbol = token->kind == SQL_TOKEN_SYMBOL;
    if (is_symbol && lexer->depth > 0 && is_one_of(*token->text, ")]}"))
        lexer->depth--;
    token->depth = lexer->depth;
    if (is_symbol && is_one_of(*token->text, "([{"))
        lexer->depth++;
    return token->kind != SQL_TOKEN_END;
}

SqlToken sql_lexer_peek(const SqlLexer *lexer) {
    SqlLexer ahead = *lexer;
    SqlToken token;
    sql_lexer_next(&ahead, &token);
    return token;
}

bool sql_token_is_word(const SqlToken *token, const char *word) {
    return token->kind == SQL_TOKEN_WORD && token->length == strlen(word) &&
           g_ascii_strncasecmp(token->text, word, token->length) == 0;
}
