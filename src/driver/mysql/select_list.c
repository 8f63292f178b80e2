/* This file splits a select list into its items, and recognises a few simple forms. */
#include "driver/mysql/select_list.h"

#include "sql/lex/words.h"

#define SMALL_DIGITS 9
#define DEEPEST_SUBQUERY 8 /* each level reads the text within it again */

static const char clause_words[] =
    "from where group having window order limit offset fetch union except intersect minus for lock procedure "
    "select";
static const char comparing_words[] = "is in like rlike regexp between and or xor";
static const char small_functions[] =
    "year quarter month week weekofyear yearweek day dayofmonth dayofweek dayofyear weekday hour minute "
    "second microsecond to_days datediff length octet_length char_length character_length ascii instr locate "
    "sign strcmp isnull exists sleep";

static const char wide_functions[] =
    "count sum avg std* var* round truncate row_number rank dense_rank concat* group_concat lower upper trim "
    "left right substr* replace repeat lpad rpad hex md5 sha* format date time now curdate date_* "
    "from_unixtime json_value json_extract json_unquote database version user current_*";

/* One item's tokens, without those inside brackets. */
typedef struct {
    const SqlToken *tokens;
    size_t count;
} SelectItem;

typedef struct {
    GArray *tokens, *items;
    /* False if the list ended at a word other than FROM. That may have been a column's name, so the last item
     * is then left out. */
    bool is_whole;
} SelectList;

static void select_list_clear(SelectList *list) {
    g_array_unref(list->tokens);
    g_array_unref(list->items);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SelectList, select_list_clear)

/* After a dot, even a reserved word is a name. */
static bool is_keyword(const char *words, const SqlToken *token, const SqlToken *previous) {
    return words_contain_token(words, token) && !(previous && sql_token_is_symbol(previous, '.'));
}

static SelectList read_items(SqlLexer lexer) {
    SelectList list = {g_array_new(false, false, sizeof(SqlToken)),
                       g_array_new(false, false, sizeof(SelectItem)), false};
    SqlToken token, previous = {0};
    const unsigned depth = lexer.depth;
    for (; sql_lexer_next(&lexer, &token) && token.depth >= depth; previous = token) {
        if (token.depth > depth || is_keyword("all distinct", &token, &previous))
            continue;
        if (is_keyword(clause_words, &token, &previous))
            break;
        g_array_append_val(list.tokens, token);
    }
    list.is_whole = token.kind == SQL_TOKEN_END || token.depth < depth || sql_token_is_word(&token, "from");
    const SqlToken *tokens = (const SqlToken *)list.tokens->data;
    for (size_t start = 0, end = 0; start < list.tokens->len; start = ++end) {
        while (end < list.tokens->len && !sql_token_is_symbol(&tokens[end], ','))
            end++;
        SelectItem item = {tokens + start, end - start};
        if (list.is_whole || end < list.tokens->len)
            g_array_append_val(list.items, item);
    }
    return list;
}

static SelectList read_list(const Statement *statement) {
    SqlLexer lexer = sql_lexer_start(statement->dialect, statement->text, statement->length);
    for (SqlToken token;
         sql_lexer_next(&lexer, &token) && (token.depth || !sql_token_is_word(&token, "select"));)
        continue;
    return read_items(lexer);
}

/* Whether the item has nothing but an alias after its first `count` tokens. */
static bool ends_after(SelectItem item, size_t count) {
    return item.count == count || item.count == count + 1 ||
           (item.count == count + 2 && sql_token_is_word(&item.tokens[count], "as"));
}

static bool is_call(SelectItem item, const char *functions) {
    return ends_after(item, 3) && words_contain_token(functions, &item.tokens[0]) &&
           sql_token_is_symbol(&item.tokens[1], '(');
}

static bool is_small_literal(SelectItem item) {
    return ends_after(item, 1) && item.tokens->kind == SQL_TOKEN_NUMBER &&
           item.tokens->length <= SMALL_DIGITS &&
           strspn(item.tokens->text, "0123456789") == item.tokens->length;
}

/* A comparison binds more loosely than arithmetic, so it decides the item's value, unless it lies within
 * CASE, INTERVAL or an assignment. */
static bool is_comparison(SelectItem item) {
    for (size_t i = 0; i < item.count; i++) {
        const SqlToken *token = &item.tokens[i], *previous = i ? token - 1 : NULL;
        const char *symbol = token->kind == SQL_TOKEN_SYMBOL ? token->text : " ";
        bool is_shift = (*symbol == '<' || *symbol == '>') && symbol[1] == *symbol;
        bool is_arrow = *symbol == '-' && symbol[1] == '>';
        if (is_shift || is_arrow || *symbol == ':' || is_keyword("case interval", token, previous))
            return false;
        if (strchr("=<>", *symbol) || is_keyword(comparing_words, token, previous))
            return true;
    }
    return false;
}

/* If the item calls one of `functions` and all arguments from number `first` on are small literals, this
 * gives the comma before them. Otherwise it gives NULL. */
static const char *find_small_arguments(SelectItem call, Dialect dialect, const char *functions,
                                        guint first) {
    if (!is_call(call, functions))
        return NULL;
    const char *start = call.tokens[1].text + 1;
    g_auto(SelectList) arguments =
        read_items(sql_lexer_start(dialect, start, (size_t)(call.tokens[2].text - start)));
    const SelectItem *items = (const SelectItem *)arguments.items->data;
    if (!arguments.is_whole || arguments.items->len <= first)
        return NULL;
    for (guint i = first; i < arguments.items->len; i++)
        if (!is_small_literal(items[i]))
            return NULL;
    return items[first].tokens[-1].text;
}

/* Whether the item is CASE … END with a small literal after each THEN and ELSE. */
static bool is_small_case(SelectItem item) {
    if (!item.count || !sql_token_is_word(item.tokens, "case"))
        return false;
    for (size_t i = 1; i + 2 < item.count; i++) {
        const SqlToken *token = &item.tokens[i];
        bool is_result = is_keyword("then else", token, token - 1);
        if (is_keyword("case", token, token - 1) ||
            (is_result && !(is_small_literal((SelectItem){token + 1, 1}) &&
                            words_contain_token("when else end", token + 2))))
            return false;
        if (is_result && sql_token_is_word(token + 2, "end"))
            return ends_after(item, i + 3);
    }
    return false;
}

static bool is_small(SelectItem item, Dialect dialect) {
    return is_small_literal(item) || is_call(item, small_functions) || is_comparison(item) ||
           is_small_case(item) || find_small_arguments(item, dialect, "if", 1);
}

static bool is_star(SelectItem item) {
    return item.count && sql_token_is_symbol(&item.tokens[item.count - 1], '*');
}

/* A star stands for any number of columns, so items are matched from each end up to the nearest star. */
bool *select_list_find_small(const Statement *statement, size_t count) {
    g_auto(SelectList) list = read_list(statement);
    const SelectItem *items = (const SelectItem *)list.items->data;
    size_t length = list.items->len;
    bool *small = g_new0(bool, count);
    if (length > count)
        return small;
    for (size_t i = 0; i < length && !is_star(items[i]); i++)
        small[i] = is_small(items[i], statement->dialect);
    for (size_t back = 1; list.is_whole && back <= length && !is_star(items[length - back]); back++)
        small[count - back] = is_small(items[length - back], statement->dialect);
    return small;
}

char *select_list_operands(const Statement *statement) {
    g_auto(SelectList) list = read_list(statement);
    char *text = NULL;
    for (guint i = 0; i < list.items->len; i++) {
        SelectItem item = g_array_index(list.items, SelectItem, i);
        const char *defaults = find_small_arguments(item, statement->dialect, "coalesce ifnull", 1);
        if (!defaults && !is_call(item, "min max"))
            continue;
        text = text ?: g_memdup2(statement->text, statement->length + 1);
        memset(text + (item.tokens->text - statement->text), ' ', item.tokens->length);
        if (defaults)
            memset(text + (defaults - statement->text), ' ', (size_t)(item.tokens[2].text - defaults));
    }
    return text;
}

static bool is_column(SelectItem item) {
    size_t count = 1;
    while (count + 1 < item.count && sql_token_is_symbol(&item.tokens[count], '.'))
        count += 2;
    return item.count && ends_after(item, count) && item.tokens->kind != SQL_TOKEN_SYMBOL;
}

/* Whether select_list_operands would leave a bare column of the item. */
static bool has_column_operand(SelectItem item, Dialect dialect) {
    if (!is_call(item, "min max") && !find_small_arguments(item, dialect, "coalesce ifnull", 1))
        return false;
    const char *start = item.tokens[1].text + 1;
    g_auto(SelectList) arguments =
        read_items(sql_lexer_start(dialect, start, (size_t)(item.tokens[2].text - start)));
    return arguments.items->len && is_column(g_array_index(arguments.items, SelectItem, 0));
}

/* Arithmetic on a wide value is wide too, and so is a quotient. */
static bool seems_wide(SelectItem item) {
    bool has_wide_part = false;
    for (const SqlToken *token = item.tokens; token < item.tokens + item.count; token++) {
        if (words_contain_token("case div", token))
            return false;
        bool is_called = token + 1 < item.tokens + item.count && sql_token_is_symbol(token + 1, '(');
        has_wide_part |=
            sql_token_is_symbol(token, '/') || (is_called && words_contain_token(wide_functions, token));
    }
    return has_wide_part;
}

/* An integer that leaves a subquery cannot be proven small, so there even a literal is in doubt. */
static bool subqueries_seem_stored_or_wide(const Statement *statement) {
    SqlLexer lexer = sql_lexer_start(statement->dialect, statement->text, statement->length);
    for (SqlToken token; sql_lexer_next(&lexer, &token);) {
        if (!token.depth || !sql_token_is_word(&token, "select"))
            continue;
        if (token.depth > DEEPEST_SUBQUERY)
            return false;
        g_auto(SelectList) list = read_items(lexer);
        for (guint i = 0; i < list.items->len; i++) {
            SelectItem item = g_array_index(list.items, SelectItem, i);
            if (!is_star(item) && !(is_column(item) && sql_token_is_name(item.tokens)) && !seems_wide(item))
                return false;
        }
        if (!list.is_whole)
            return false;
    }
    return true;
}

bool select_list_seems_stored_or_wide(const Statement *statement) {
    g_auto(SelectList) list = read_list(statement);
    for (guint i = 0; i < list.items->len; i++) {
        SelectItem item = g_array_index(list.items, SelectItem, i);
        if (!is_star(item) && !is_column(item) && !is_small(item, statement->dialect) && !seems_wide(item) &&
            !has_column_operand(item, statement->dialect))
            return false;
    }
    return subqueries_seem_stored_or_wide(statement);
}

bool select_list_begins_with_aggregate(const Statement *statement) {
    g_auto(SelectList) list = read_list(statement);
    return list.items->len && is_call(g_array_index(list.items, SelectItem, 0), "count sum avg min max");
}

static bool has_outer_keyword(const Statement *statement, const char *words) {
    SqlLexer lexer = sql_lexer_start(statement->dialect, statement->text, statement->length);
    for (SqlToken token, previous = {0}; sql_lexer_next(&lexer, &token); previous = token)
        if (!token.depth && is_keyword(words, &token, &previous))
            return true;
    return false;
}

bool select_list_is_grouped(const Statement *statement) {
    return has_outer_keyword(statement, "group distinct over");
}

bool select_list_is_union(const Statement *statement) {
    return has_outer_keyword(statement, "union");
}
