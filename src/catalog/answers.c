/* Turns the text cells of a catalog's answers into counts, kinds and labels. */
#include "catalog/answers.h"

#include "sql/lex/lexer.h"

#include <string.h>

Rows *rows_copy(const Rows *from) {
    Rows *rows = rows_new();
    for (size_t row = 0; row < rows_count(from); row++)
        rows_add_copy(rows, from, row);
    return rows;
}

GPtrArray *rows_column(const Rows *rows, size_t column) {
    GPtrArray *texts = g_ptr_array_sized_new((guint)rows_count(rows));
    for (size_t row = 0; row < rows_count(rows); row++) {
        const char *text = rows_text(rows, row, column);
        g_ptr_array_add(texts, (void *)(text ? text : ""));
    }
    return texts;
}

GPtrArray *rows_listed_tables(const Rows *tables) {
    GPtrArray *names = g_ptr_array_new();
    for (size_t row = 0; row < rows_count(tables); row++)
        if (rows_text(tables, row, TABLES_NAME) && !rows_text(tables, row, TABLES_PART_OF))
            g_ptr_array_add(names, (void *)rows_text(tables, row, TABLES_NAME));
    return names;
}

int64_t rows_table_size(const Rows *tables, size_t row) {
    const char *text = rows_text(tables, row, TABLES_TOTAL_ROWS);
    double size = text ? g_ascii_strtod(text, NULL) : -1; /* statistics may be floats */
    return size >= 0 && size < 0x1p63 ? (int64_t)size : -1;
}

bool rows_is_view(const Rows *tables, size_t row) {
    const char *engine = rows_text(tables, row, TABLES_ENGINE);
    g_autofree char *lower = g_ascii_strdown(engine ? engine : "", -1);
    return strstr(lower, "view") != NULL;
}

/* `enum('a')`, `set('a')` or `Array(Nullable(Enum8('a' = 1)))`. A tuple may hold other strings too. */
static bool spells_labels(const char *type) {
    static const char *const wrappers[] = {"Array(", "LowCardinality(", "Nullable("};
    for (size_t i = 0; i < G_N_ELEMENTS(wrappers); i++)
        while (g_str_has_prefix(type, wrappers[i]))
            type += strlen(wrappers[i]);
    return g_ascii_strncasecmp(type, "enum", 4) == 0 || g_ascii_strncasecmp(type, "set(", 4) == 0;
}

GStrv rows_enum_labels(const Rows *columns, size_t row, Dialect dialect) {
    const char *text = rows_text(columns, row, COLUMNS_ENUM_LABELS);
    const char *type = rows_text(columns, row, COLUMNS_TYPE);
    if (!text && type && strchr(type, '\'') && spells_labels(type))
        text = type;
    if (!text)
        return NULL;
    dialect.modes = 0; /* a catalog spells its strings alike in every session */
    g_autoptr(GStrvBuilder) labels = g_strv_builder_new();
    SqlLexer lexer = sql_lexer_start(dialect, text, strlen(text));
    for (SqlToken token; sql_lexer_next(&lexer, &token);) {
        g_autofree char *label = token.kind == SQL_TOKEN_STRING ? sql_token_unquote(dialect, &token) : NULL;
        g_autofree char *valid = label ? g_utf8_make_valid(label, -1) : NULL;
        if (valid)
            g_strv_builder_add(labels, valid);
    }
    return g_strv_builder_end(labels);
}
