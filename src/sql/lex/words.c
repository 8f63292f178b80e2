/* Normalises a token, and looks it up in a list of words or phrases. */
#include "sql/lex/words.h"

#include <string.h>

#define MOST_NAME_BYTES 512 /* the 128 characters of a name in those engines that ignore some */

static Word word_of_text(const char *text, size_t length) {
    Word word;
    length = MIN(length, sizeof word.text - 1);
    for (size_t i = 0; i < length; i++)
        word.text[i] = g_ascii_tolower(text[i]);
    word.text[length] = '\0';
    return word;
}

Word word_of_token(Dialect dialect, const SqlToken *token) {
    Word word = word_of_text(token->text, token->length);
    if (token->kind == SQL_TOKEN_WORD && g_str_is_ascii(word.text))
        return word;
    g_autofree char *name = sql_token_unquote(dialect, token);
    g_autofree char *valid = g_utf8_make_valid(name, (gssize)strnlen(name, MOST_NAME_BYTES));
    g_autofree char *ascii = g_str_to_ascii(valid, "C");
    size_t length = 0;
    for (const char *letter = ascii; *letter; letter++)
        if (g_ascii_isgraph(*letter) && *letter != '?') /* the mark for what ASCII lacks */
            ascii[length++] = *letter;
    return word_of_text(ascii, length);
}

Word word_of_path(Dialect dialect, const SqlToken *qualifier, const SqlToken *name) {
    Word first = word_of_token(dialect, qualifier), last = word_of_token(dialect, name);
    g_autofree char *path = g_strconcat(first.text, ".", last.text, NULL);
    return word_of_text(path, strlen(path));
}

static bool contain_beginning(const char *words, const char *word) {
    for (const char *star = strchr(words, '*'); star; star = strchr(star + 1, '*')) {
        const char *start = star;
        while (start > words && start[-1] != ' ')
            start--;
        if (strncmp(word, start, (size_t)(star - start)) == 0)
            return true;
    }
    return false;
}

bool words_contain(const char *words, const char *word) {
    size_t length = strlen(word);
    if (!words || length == 0)
        return false;
    for (const char *found = strstr(words, word); found; found = strstr(found + 1, word))
        if ((found == words || found[-1] == ' ') && (found[length] == ' ' || found[length] == '\0'))
            return true;
    return contain_beginning(words, word);
}

bool words_contain_token(const char *words, const SqlToken *token) {
    if (token->kind != SQL_TOKEN_WORD)
        return false;
    Word word = word_of_text(token->text, token->length);
    return words_contain(words, word.text);
}

bool words_contain_any_name(const char *words, SqlLexer lexer) {
    for (SqlToken token; sql_lexer_next(&lexer, &token);)
        if (sql_token_is_name(&token) && words_contain(words, word_of_token(lexer.dialect, &token).text))
            return true;
    return false;
}

static bool element_matches(const char *element, const SqlToken *token) {
    if (element[0] == '_')
        return sql_token_is_name(token);
    if (element[0] == '\'')
        return token->kind == SQL_TOKEN_STRING || token->kind == SQL_TOKEN_QUOTED_NAME ||
               token->kind == SQL_TOKEN_VARIABLE;
    bool is_negated = element[0] == '!' && element[1] != ' ';
    for (const char *choice = element + is_negated;;) {
        size_t length = strcspn(choice, "|, ");
        if (length == token->length && g_ascii_strncasecmp(choice, token->text, length) == 0)
            return !is_negated;
        if (choice[length] != '|')
            return is_negated;
        choice += length + 1;
    }
}

static bool phrase_matches(const char *phrase, SqlToken token, SqlLexer lexer, const char **end) {
    while (element_matches(phrase, &token)) {
        if (phrase[0] != '!')
            *end = token.text + token.length;
        phrase += strcspn(phrase, ", ");
        if (*phrase++ != ' ')
            return true;
        sql_lexer_next(&lexer, &token);
    }
    return false;
}

bool words_match_phrase(const char *phrases, const SqlToken *first, const SqlLexer *lexer, size_t *length) {
    for (const char *phrase = phrases; phrase; phrase = strchr(phrase, ',')) {
        phrase += strspn(phrase, ", ");
        const char *end = first->text;
        if (!phrase_matches(phrase, *first, *lexer, &end))
            continue;
        if (length)
            *length = (size_t)(end - first->text);
        return true;
    }
    return false;
}
