/* Follows FROM clauses through a statement. Taking a column for a table costs at worst a refusal, and the
 * reverse would let a table be read unseen. So anything that may begin a list of tables does, and only what
 * cannot be a name ends one. */
#include "sql/lex/mentions.h"

#include "sql/lex/walk.h"
#include "sql/lex/words.h"

#include <string.h>

#define TAKERS_OF_FROM "extract substring substr mid trim overlay"
#define BEFORE_OPERAND "as on and or not when then else is like between"
#define RESERVED_AFTER_NAME "as in is not and or like between when then else from union order limit"
#define AFTER_NAME RESERVED_AFTER_NAME " end intersect except"
#define TABLE_OPTIONS "tablesample sample partition use force ignore indexed"
#define NO_ALIAS \
    TABLE_OPTIONS " straight_join final prewhere global asof semi anti paste settings format qualify lock"

/* What is known within one pair of brackets. */
typedef struct {
    MentionPlace after_comma;
    bool takes_from; /* they are those of `extract(… FROM …)` */
    bool is_of_cast, has_query;
} BracketLevel;

typedef struct {
    const Statement *statement;
    const PrivacyDialect *privacy;
    const Grammar *grammar;
    GArray *tokens;
    gssize at;
    MentionPlace expected;  /* of the next name */
    gssize alias_at;        /* the alias of the latest table */
    Mention lead;           /* what the words before the next table have said of it */
    bool has_table_operand; /* in a loose dialect, any name could then be that table */
    Mentions *mentions;
    BracketLevel levels[WALK_MOST_DEPTH + 2];
} MentionReader;

bool mentions_refuse(const Statement *statement, size_t offset, GError **error, const char *what, ...) {
    va_list values;
    va_start(values, what);
    g_autofree char *reason = g_strdup_vprintf(what, values);
    va_end(values);
    g_autofree char *position = statement_describe_position(statement, offset);
    return error_set(error, ERROR_REFUSED, "This source hides or masks data, so %s (%s).", reason, position);
}

/* Tokens, counted from the current one */

static const SqlToken *token(const MentionReader *reader, gssize ahead) {
    static const SqlToken end = {.kind = SQL_TOKEN_END, .text = ""};
    gssize index = reader->at + ahead;
    return index >= 0 && index < (gssize)reader->tokens->len ? &g_array_index(reader->tokens, SqlToken, index)
                                                             : &end;
}

static bool is_word(const MentionReader *reader, gssize ahead, const char *words) {
    return words_contain_token(words, token(reader, ahead));
}

static bool is_symbol(const MentionReader *reader, gssize ahead, const char *symbols) {
    const SqlToken *symbol = token(reader, ahead);
    return symbol->kind == SQL_TOKEN_SYMBOL && symbol->length == 1 && strchr(symbols, *symbol->text);
}

/* In MySQL even a reserved word is a name beside a dot. */
static bool is_keyword(const MentionReader *reader, gssize ahead, const char *words) {
    return is_word(reader, ahead, words) && !is_symbol(reader, ahead - 1, ".") &&
           !is_symbol(reader, ahead + 1, ".");
}

static bool is_name(const MentionReader *reader, gssize ahead) {
    return sql_token_is_name(token(reader, ahead));
}

static size_t start_of(const MentionReader *reader, gssize ahead) {
    return (size_t)(token(reader, ahead)->text - reader->statement->text);
}

static size_t end_of(const MentionReader *reader, gssize ahead) {
    return start_of(reader, ahead) + token(reader, ahead)->length;
}

static char *read_part(const MentionReader *reader, gssize ahead) {
    char *name = sql_token_unquote(reader->statement->dialect, token(reader, ahead));
    for (char *letter = name;
         *letter && reader->grammar->fold && token(reader, ahead)->kind == SQL_TOKEN_WORD; letter++)
        *letter = reader->grammar->fold(*letter);
    return name;
}

static bool refuse(const MentionReader *reader, const char *what, GError **error) {
    return mentions_refuse(reader->statement, start_of(reader, 0), error, "%s", what);
}

/* Single tokens */

static bool is_bound(const MentionReader *reader, const char *number) {
    guint64 value = g_ascii_strtoull(number, NULL, 10);
    return value >= 1 && value <= reader->statement->parameter_count;
}

static bool tells_of_names(const MentionReader *reader) {
    const Statement *statement = reader->statement;
    const SqlToken *current = token(reader, 0);
    SqlLexer rest = sql_lexer_start(statement->dialect, statement->text, statement->length);
    rest.next = current->text + current->length;
    return words_match_phrase(reader->privacy->naming_phrases, current, &rest, NULL) ||
           (reader->privacy->naming_types && sql_token_is_name(current) &&
            words_contain(reader->privacy->naming_types, word_of_token(statement->dialect, current).text));
}

/* A hint can change a setting, or bring back an index that the projection keeps out. */
static bool follows_hint(const MentionReader *reader) {
    size_t gap = reader->at ? end_of(reader, -1) : 0;
    return g_strstr_len(reader->statement->text + gap, (gssize)(start_of(reader, 0) - gap), "/*+") != NULL;
}

/* The key is bound as one more parameter, which a variable or a placeholder of the caller's could name. */
static bool check_token(const MentionReader *reader, size_t *marks, GError **error) {
    const SqlToken *current = token(reader, 0);
    bool is_stray = false;
    if (current->kind == SQL_TOKEN_VARIABLE && *current->text == '?')
        is_stray = current->length > 1 || ++*marks > reader->statement->parameter_count;
    else if (current->kind == SQL_TOKEN_VARIABLE)
        is_stray = *current->text == '$' ? !is_bound(reader, current->text + 1)
                                         : !g_str_has_prefix(current->text, "@@");
    else if (is_symbol(reader, 0, "{") && is_name(reader, 1) && is_symbol(reader, 2, ":"))
        is_stray = *token(reader, 1)->text != 'p' || !is_bound(reader, token(reader, 1)->text + 1);
    if (is_stray)
        return refuse(reader, "variables are refused. Write :name, and give its value in `params`", error);
    if (tells_of_names(reader))
        return refuse(reader, "what looks up a name in the catalog is refused. Use list_tables", error);
    if (follows_hint(reader))
        return refuse(reader, "hints are refused. Leave out the /*+ comment", error);
    return current->kind != SQL_TOKEN_QUOTED_NAME ||
           !(grammar_syntax(reader->statement->dialect) & SYNTAX_BACKSLASH_NAMES) ||
           !memchr(current->text, '\\', current->length) ||
           refuse(reader, "a name may not have escapes", error);
}

/* Where no word is reserved, these are looked for wherever they stand. */
static bool check_loose_clause(const MentionReader *reader, GError **error) {
    if (!reader->privacy->is_loose || !is_name(reader, 1))
        return true;
    if (is_word(reader, 0, "explain") && is_symbol(reader, -1, "("))
        return refuse(reader, "EXPLAIN is refused within a query", error);
    bool is_keyword_next =
        is_word(reader, 1, AFTER_NAME " " NO_ALIAS) || is_word(reader, 1, grammar_reserved);
    return !is_word(reader, 0, "settings") || (is_keyword_next && !is_symbol(reader, 2, "=,")) ||
           refuse(reader, "SETTINGS is refused. Leave it out, or quote it if it is a name", error);
}

/* After IN: a subquery, or a list with no name in it. */
static bool has_plain_operand(const MentionReader *reader) {
    if (!is_symbol(reader, 1, "(["))
        return false;
    if (is_word(reader, 2, "select with") && !is_symbol(reader, 3, "),.") && !is_word(reader, 3, "as"))
        return true;
    for (gssize i = 2; token(reader, i)->depth > token(reader, 0)->depth; i++)
        if (is_name(reader, i) && !is_symbol(reader, i - 1, "{:"))
            return false;
    return true;
}

/* SQLite also takes a string for a column's name. */
static bool reads_unnamed_columns(const MentionReader *reader) {
    if (is_symbol(reader, 0, "*"))
        return !is_word(reader, -2, "count") &&
               (is_symbol(reader, -1, ".,(") || is_word(reader, -1, "select distinct all"));
    gssize next = 1;
    if (is_word(reader, 0, "using") && is_symbol(reader, 1, "("))
        for (next++; is_name(reader, next) || is_symbol(reader, next, ",");)
            next++;
    return is_word(reader, 0, "natural") ||
           ((next > 1 || is_symbol(reader, 0, ".")) && token(reader, next)->kind == SQL_TOKEN_STRING);
}

static bool check_tokens(MentionReader *reader, GError **error) {
    g_autofree char *lower = g_ascii_strdown(reader->statement->text, -1);
    const char *mark = strstr(lower, SHIELD_MARK);
    if (mark)
        return mentions_refuse(reader->statement, (size_t)(mark - lower), error, SHIELD_MARK " is reserved");
    size_t marks = 0;
    for (reader->at = 0; reader->at < (gssize)reader->tokens->len; reader->at++) {
        if (!check_token(reader, &marks, error) || !check_loose_clause(reader, error))
            return false;
        reader->mentions->has_star |= reads_unnamed_columns(reader);
        reader->mentions->source_count += is_word(reader, 0, "select values");
        if (reader->privacy->is_loose && !reader->has_table_operand && is_name(reader, 0))
            reader->has_table_operand =
                g_str_equal(word_of_token(reader->statement->dialect, token(reader, 0)).text, "in") &&
                !has_plain_operand(reader);
    }
    return true;
}

/* Names */

static bool defines_with_part(const MentionReader *reader) {
    if (!is_word(reader, -1, "with recursive") && !is_symbol(reader, -1, ","))
        return false;
    gssize i = 1;
    if (is_symbol(reader, i, "(")) {
        for (i++; is_name(reader, i) || is_symbol(reader, i, ","); i++)
            continue;
        i++;
    }
    return is_word(reader, i, "as") &&
           (is_symbol(reader, i + 1, "(") || is_word(reader, i + 1, "not materialized"));
}

/* The tokens of `word (number)`, if that comes there. */
static gssize count_numbered(const MentionReader *reader, gssize ahead, const char *words) {
    return is_word(reader, ahead, words) && is_symbol(reader, ahead + 1, "(") &&
                   token(reader, ahead + 2)->kind == SQL_TOKEN_NUMBER && is_symbol(reader, ahead + 3, ")")
               ? 4
               : 0;
}

/* Looks past the table's name, which is the current token. */
static void read_table_clauses(MentionReader *reader, Mention *mention) {
    gssize next = 1;
    bool has_as = is_word(reader, 1, "as");
    if (is_name(reader, 1 + has_as) &&
        (has_as || !(is_word(reader, 1, grammar_reserved) || is_word(reader, 1, NO_ALIAS)))) {
        mention->alias = read_part(reader, 1 + has_as);
        reader->alias_at = reader->at + 1 + has_as;
        next = 2 + has_as;
    }
    gssize count = reader->privacy->is_loose && is_word(reader, next, "final");
    mention->is_sampled =
        is_word(reader, next, "tablesample") && count_numbered(reader, next + 1, "system bernoulli");
    if (mention->is_sampled)
        count = 5 + count_numbered(reader, next + 5, "repeatable");
    if (count)
        mention->reading = (MentionSpan){start_of(reader, next), end_of(reader, next + count - 1)};
    mention->has_options = is_word(reader, next + count, TABLE_OPTIONS) ||
                           (is_word(reader, 1, "for") && is_word(reader, 2, "system_time"));
}

/* Where a keyword that is unknown here could have led to a table. */
static bool follows_unknown_word(const MentionReader *reader) {
    return reader->levels[token(reader, 0)->depth].after_comma == PLACE_TABLE && is_name(reader, -1) &&
           !is_word(reader, -1, BEFORE_OPERAND) && reader->at != reader->alias_at &&
           !is_word(reader, 0, grammar_reserved);
}

/* As the `type` in `t (name type, …)`. */
static bool defines_column(const MentionReader *reader) {
    unsigned depth = token(reader, 0)->depth;
    return depth > 0 && !reader->levels[depth].has_query && is_name(reader, -1) &&
           (is_symbol(reader, -2, "(,") || is_word(reader, -2, "columns")) &&
           reader->at != reader->alias_at &&
           !is_word(reader, -1, "distinct all not case both leading trailing variadic only lateral table") &&
           !is_word(reader, -3, "xmlelement xmlpi") && !is_word(reader, 0, grammar_reserved);
}

/* As in `type 'text'`, `type(1) 'text'`, or `_type('text')`, where the underscore makes it an array. */
static bool leads_literal(const MentionReader *reader) {
    gssize next = 1;
    while (next < 5 && is_symbol(reader, next, ".") && is_name(reader, next + 1))
        next += 2;
    if (is_symbol(reader, next, "(")) {
        const SqlToken *name = token(reader, next - 1);
        if (name->text[name->kind == SQL_TOKEN_QUOTED_NAME] == '_')
            return true;
        for (next++; token(reader, next)->depth > token(reader, 0)->depth && !is_symbol(reader, next, "(");)
            next++;
        next += is_symbol(reader, next, ")");
    }
    return token(reader, next)->kind == SQL_TOKEN_STRING && !is_word(reader, 0, grammar_reserved);
}

/* A table's type would show the names of all its columns. */
static bool may_be_row_type(const MentionReader *reader) {
    bool follows_cast = token(reader, -1)->kind == SQL_TOKEN_SYMBOL && token(reader, -1)->length == 2;
    return reader->privacy->naming_types &&
           (follows_cast || is_word(reader, -1, "setof returning") ||
            (reader->levels[token(reader, 0)->depth].is_of_cast && is_word(reader, -1, "as")) ||
            defines_column(reader) || leads_literal(reader));
}

static bool read_name(MentionReader *reader, MentionPlace place, GError **error) {
    bool may_be_type = place != PLACE_TABLE && may_be_row_type(reader);
    if (place == PLACE_OTHER && (follows_unknown_word(reader) || may_be_type ||
                                 (reader->has_table_operand && !is_word(reader, -1, "as"))))
        place = PLACE_DOUBTFUL;
    Mention mention = reader->lead;
    reader->lead = (Mention){0};
    mention.place = place;
    reader->mentions->source_count += place == PLACE_TABLE;
    mention.may_be_type = may_be_type;
    mention.is_string = token(reader, 0)->kind == SQL_TOKEN_STRING;
    mention.is_alias = !may_be_type && (is_word(reader, -1, "as") || reader->at == reader->alias_at);
    mention.span.start = mention.part_starts[0] = start_of(reader, 0);
    if (!mention.is_only && !mention.is_query)
        mention.lead_start = mention.span.start;
    mention.follows_dot = is_symbol(reader, -1, ".");
    mention.is_with_part = place != PLACE_TABLE && defines_with_part(reader);
    bool may_be_number = g_ascii_isdigit(*token(reader, 0)->text);
    GPtrArray *parts = g_ptr_array_new();
    g_ptr_array_add(parts, read_part(reader, 0));
    while (is_symbol(reader, 1, ".") && is_name(reader, 2) &&
           !(may_be_number && is_word(reader, 2, "from join"))) {
        reader->at += 2;
        g_ptr_array_add(parts, read_part(reader, 0));
        mention.part_starts[1] = mention.part_starts[0];
        mention.part_starts[0] = start_of(reader, 0);
    }
    mention.count = parts->len;
    g_ptr_array_add(parts, NULL);
    mention.parts = (GStrv)g_ptr_array_free(parts, false);
    mention.span.end = end_of(reader, 0);
    mention.is_called = is_symbol(reader, 1, "(");
    mention.has_star = is_symbol(reader, 1, ".") && is_symbol(reader, 2, "*");
    if (place == PLACE_TABLE && !mention.is_operand && !mention.is_query)
        read_table_clauses(reader, &mention);
    g_array_append_val(reader->mentions->all, mention);
    bool goes_on =
        is_symbol(reader, 1, ".") &&
        (place == PLACE_TABLE || (place == PLACE_DOUBTFUL && token(reader, 2)->kind == SQL_TOKEN_STRING));
    return !goes_on || refuse(reader, "each part of a table's name must be a plain or a quoted name", error);
}

/* Keywords. Each function says whether the current word was one. */

static bool expect(MentionReader *reader, MentionPlace place) {
    BracketLevel *level = &reader->levels[token(reader, 0)->depth];
    reader->expected = place;
    level->after_comma = MAX(level->after_comma, place);
    return true;
}

static bool is_from_of_expression(const MentionReader *reader) {
    return reader->levels[token(reader, 0)->depth].takes_from ||
           (is_word(reader, -1, "distinct") &&
            is_keyword(reader, is_word(reader, -2, "not") ? -3 : -2, "is")) ||
           (is_word(reader, -1, "system_time") && is_keyword(reader, -2, "for")) ||
           (reader->privacy->is_loose && is_word(reader, -1, "fill"));
}

static bool read_lead(MentionReader *reader) {
    BracketLevel *level = &reader->levels[token(reader, 0)->depth];
    if (is_word(reader, 0, "from"))
        return expect(reader, is_from_of_expression(reader) ? PLACE_DOUBTFUL : PLACE_TABLE);
    if (is_word(reader, 0, "join")) {
        bool joins_array = reader->privacy->is_loose && is_word(reader, -1, "array");
        bool is_hint =
            is_word(reader, -1, "for") && is_word(reader, -2, "index key") && is_symbol(reader, 1, "(");
        if (joins_array)
            level->after_comma = PLACE_DOUBTFUL;
        return expect(reader, joins_array || is_hint ? PLACE_DOUBTFUL : PLACE_TABLE);
    }
    if (is_word(reader, 0, "straight_join") && level->after_comma == PLACE_TABLE)
        return expect(reader, PLACE_TABLE);
    if (is_word(reader, 0, "table") && words_contain(reader->grammar->queries, "table") &&
        !is_keyword(reader, 1, RESERVED_AFTER_NAME) && (is_name(reader, 1) || is_symbol(reader, 1, ".")))
        reader->lead = (Mention){.is_query = true, .lead_start = start_of(reader, 0)};
    else if (is_word(reader, 0, "in") && reader->privacy->has_table_operands && !is_symbol(reader, 1, "("))
        reader->lead = (Mention){.is_operand = true};
    else
        return false;
    reader->mentions->has_star = true;
    reader->expected = PLACE_TABLE;
    return true;
}

/* A word that may stand before a table, in its place. */
static bool read_prefix(MentionReader *reader) {
    bool is_rows_from =
        reader->privacy->table_prefixes && is_word(reader, 0, "rows") && is_word(reader, 1, "from");
    if (!is_rows_from && !is_word(reader, 0, reader->privacy->table_prefixes))
        return false;
    if (is_word(reader, 0, "only")) {
        reader->lead.lead_start = reader->lead.is_query ? reader->lead.lead_start : start_of(reader, 0);
        reader->lead.is_only = true;
    }
    reader->at += is_rows_from;
    reader->expected = PLACE_TABLE;
    return true;
}

static void notice_end_of_tables(MentionReader *reader) {
    BracketLevel *level = &reader->levels[token(reader, 0)->depth];
    level->takes_from &= !is_word(reader, 0, "select with");
    level->has_query |= is_word(reader, 0, "select");
    if (is_symbol(reader, -1, ".:#") || is_symbol(reader, 1, ".") || is_word(reader, -1, "for"))
        return;
    bool is_certain =
        (is_word(reader, 0, "group order") && is_word(reader, 1, "by")) ||
        (is_word(reader, 0, "select") && is_word(reader, -1, "all distinct") && is_word(reader, -2, "union"));
    /* INTERSECT and EXCEPT can be aliases in some releases of MySQL. */
    bool is_likely =
        is_word(reader, 0, "select where having limit union") ||
        (is_word(reader, 0, "intersect except") && is_word(reader, 1, "all distinct values table")) ||
        is_word(reader, 0, reader->grammar->after_from) ||
        (is_word(reader, 0, "window") && is_name(reader, 1) && is_word(reader, 2, "as") &&
         is_symbol(reader, 3, "("));
    if (is_certain || is_likely)
        level->after_comma =
            is_certain || !reader->privacy->is_loose ? PLACE_OTHER : MIN(level->after_comma, PLACE_DOUBTFUL);
}

static bool read_word(MentionReader *reader, MentionPlace place, GError **error) {
    if (place == PLACE_TABLE && is_symbol(reader, -1, "(") &&
        (is_keyword(reader, 0, reader->grammar->queries) || is_keyword(reader, 0, "values"))) {
        reader->levels[token(reader, 0)->depth].after_comma = place = PLACE_OTHER;
        reader->lead = (Mention){0};
    }
    /* The word before may have been a column's name, and then this one leads to the real table. */
    if (place == PLACE_TABLE && is_word(reader, 0, "from join straight_join"))
        return refuse(reader, "a name that is spelled like FROM or JOIN needs quotes", error);
    if (place == PLACE_TABLE)
        return read_prefix(reader) || read_name(reader, place, error);
    if (read_lead(reader))
        return true;
    notice_end_of_tables(reader);
    return read_name(reader, place, error);
}

static bool read_other(MentionReader *reader, MentionPlace place, GError **error) {
    const SqlToken *current = token(reader, 0);
    if (place == PLACE_TABLE && !is_symbol(reader, 0, "("))
        return refuse(reader, "a table must be given by its name or as a subquery", error);
    reader->lead = (Mention){0};
    if (place == PLACE_DOUBTFUL && reader->privacy->is_loose && current->kind == SQL_TOKEN_STRING)
        return memchr(current->text, '\\', current->length)
                   ? refuse(reader, "a string with escapes could be taken for a table here", error)
                   : read_name(reader, place, error);
    if (is_symbol(reader, 0, "([{"))
        reader->levels[current->depth + 1] =
            (BracketLevel){.after_comma = is_symbol(reader, 0, "[") ? PLACE_OTHER : place,
                           .takes_from = is_symbol(reader, 0, "(") && is_word(reader, -1, TAKERS_OF_FROM),
                           .is_of_cast = is_word(reader, -1, "cast treat xmlserialize")};
    if (is_symbol(reader, 0, ","))
        reader->expected = reader->levels[current->depth].after_comma;
    else if (is_symbol(reader, 0, "(+."))
        reader->expected = place;
    return true;
}

static void mention_clear(void *data) {
    Mention *mention = data;
    g_strfreev(mention->parts);
    g_free(mention->alias);
}

bool mentions_read(Mentions *mentions, const Statement *statement, const PrivacyDialect *privacy,
                   GError **error) {
    *mentions = (Mentions){.all = g_array_new(false, false, sizeof(Mention))};
    g_array_set_clear_func(mentions->all, mention_clear);
    g_autoptr(GArray) tokens = g_array_new(false, false, sizeof(SqlToken));
    SqlLexer lexer = sql_lexer_start(statement->dialect, statement->text, statement->length);
    for (SqlToken next; sql_lexer_next(&lexer, &next);) {
        if (next.kind == SQL_TOKEN_INVALID || lexer.depth > WALK_MOST_DEPTH)
            return mentions_refuse(statement, (size_t)(next.text - statement->text), error,
                                   "this cannot be read");
        g_array_append_val(tokens, next);
    }
    MentionReader reader = {statement, privacy,        grammar_of(statement->dialect.id),
                            tokens,    .alias_at = -1, .mentions = mentions};
    if (!check_tokens(&reader, error))
        return false;
    for (reader.at = 0; reader.at < (gssize)tokens->len; reader.at++) {
        MentionPlace place = reader.expected;
        reader.expected = PLACE_OTHER;
        if (!(is_name(&reader, 0) ? read_word : read_other)(&reader, place, error))
            return false;
    }
    return true;
}

void mentions_clear(Mentions *mentions) {
    g_clear_pointer(&mentions->all, g_array_unref);
}
