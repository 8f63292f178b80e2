/* Writes the MySQL expression that gives one text for all the values that a collation finds equal. Where it
 * can, that text is the value in lower case, so that pseudonyms also match those of other columns. */
#include "sql/dialects/mysql_form.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

#define UTF8(text) "CONVERT(" text " USING utf8mb4)"
#define EXACT(text) UTF8(text) " COLLATE utf8mb4_bin"
#define WEIGHTS(text) "WEIGHT_STRING(" text " COLLATE {collation})"
#define AS_CHARACTERS(weights) "CONVERT(" weights " USING ucs2)"
/* A collation that heeds accents ends with a 0, and then a 0x20 for each letter that has none. */
#define LETTERS "TRIM(TRAILING _ucs2 0x0000 FROM RTRIM(" AS_CHARACTERS(WEIGHTS(UTF8("{}"))) "))"

static bool matches(const char *pattern, const char *collation) {
    return g_regex_match_simple(pattern, collation, 0, 0);
}

/* Under the Unicode Collation Algorithm, values are equal just when their weights are. If all the weights are
 * those of ASCII, they are turned back into it. Only an accent's weight is low enough to pass for ASCII. */
static GString *spell_weights(const char *collation) {
    GString *form = g_string_new(LETTERS);
    for (unsigned letter = '\t'; letter <= '~'; letter++)
        if ((g_ascii_isprint(letter) || strchr("\t\n\r", (int)letter)) && !g_ascii_isupper(letter))
            g_string_append_printf(g_string_prepend(form, "REPLACE("),
                                   ",LEFT(" AS_CHARACTERS(WEIGHTS("_utf8mb4 0x%02x")) ",1),_ucs2 0x00%02x)",
                                   letter, letter);
    /* MariaDB gives an empty text for no match, so a dot marks a match. */
    g_string_prepend(form,
                     "COALESCE(IF(" EXACT(LETTERS) " REGEXP '[\t-~]', NULL,"
                                                   " SUBSTRING(NULLIF(REGEXP_SUBSTR(CONCAT('.', CONVERT(");
    g_string_append(form, " USING utf8mb4) COLLATE utf8mb4_bin), '(?s)^[\t-~]*(?!.)'), SPACE(0)), 2)),"
                          " CONCAT(_utf8mb4 0x01, HEX(" WEIGHTS(UTF8("{}")) ")))");
    g_autofree char *twin = g_strconcat("utf8mb4", strchr(collation, '_'), NULL);
    g_string_replace(form, "{collation}", twin, 0);
    return form;
}

/* The weights of most other collations are capital letters. A spelling that is made from them is taken only
 * where the column finds it equal. */
static GString *spell_capitals(const char *collation) {
    static const char *const spellings[] = {
        "LOWER(" UTF8("CONVERT(" WEIGHTS("{}") " USING latin1)") ")",
        "LOWER(" UTF8("CONVERT(WEIGHT_STRING(" UTF8("{}") " COLLATE utf8mb4_general_ci) USING utf16)") ")"};
    GString *form = g_string_new("CASE");
    for (size_t i = g_str_has_prefix(collation, "latin1_") ? 0 : 1; i < G_N_ELEMENTS(spellings); i++)
        g_string_append_printf(form, " WHEN {} = CONVERT(%s USING %.*s) COLLATE {collation} THEN %s",
                               spellings[i], (int)strcspn(collation, "_"), collation, spellings[i]);
    g_string_replace(g_string_append(form, " ELSE " UTF8("LOWER({})") " END"), "{collation}", collation, 0);
    return form;
}

static GString *spell_without_case(const char *collation) {
    bool is_uca = matches("^(utf|ucs2)[^_]*_(?!general|tolower)", collation);
    GString *form = is_uca ? spell_weights(collation) : spell_capitals(collation);
    /* ASCII needs none of that, unless a language's own collation lets `aa`, say, stand for `å`. */
    if (!is_uca || matches("^[^_]*_(unicode|(0900|uca1400)_(nopad_)?a[is]_)", collation)) {
        g_string_prepend(form, "IF(" EXACT("{}") " REGEXP '[^ -~]', CONVERT(");
        g_string_append(form, " USING utf8mb4), " UTF8("LOWER({})") ")");
    }
    return form;
}

char *mysql_form_write(const char *collation) {
    GString *form =
        g_str_has_suffix(collation, "_ci") ? spell_without_case(collation) : g_string_new(UTF8("{}"));
    if (!matches("_0900_|_nopad_", collation)) {
        g_string_replace(form, "{}", "RTRIM({})", 0);
        g_string_append_c(g_string_prepend(form, "RTRIM("), ')');
    }
    return g_string_free(form, false);
}
