/* This file knows which types of key can be cut into ranges, and how their values are written exactly. */
#include "driver/mysql/bulk/clustered_key.h"

#include "data/temporal.h"
#include "sql/generate/quote.h"
#include "sql/lex/words.h"

typedef enum {
    KEY_INTEGER,
    KEY_DECIMAL,
    KEY_DATE,
    KEY_STRING, /* it travels in hexadecimal, so that no character set can change it */
    KEY_UNFIT,
} KeyKind;

/* An ENUM is stored in another order than it compares in, and a TIMESTAMP's text can stand for two instants.
 * Several releases of MariaDB compare UUIDs in another order than their index has
 * (MDEV-31926, MDEV-35468). */
static const char *const types_of_kind[] = {[KEY_INTEGER] = "tinyint smallint mediumint int bigint",
                                            [KEY_DECIMAL] = "decimal",
                                            [KEY_DATE] = "date datetime",
                                            [KEY_STRING] = "char varchar binary varbinary"};

typedef struct {
    KeyKind kind;
    char *name, *before, *after; /* the last two enclose a value to make a literal */
} KeyColumn;

struct ClusteredKey {
    size_t count;
    KeyColumn columns[];
};

enum {
    PART_POSITION,
    PART_NAME,
    PART_IS_WHOLE_AND_RISING,
    PART_TYPE,
    PART_CHARSET,
    PART_COLLATION
};

char *clustered_key_sql(const char *is_table) {
    return g_strdup_printf(
        "SELECT seq_in_index, s.column_name, sub_part IS NULL AND s.collation = 'A', data_type,"
        " character_set_name, collation_name FROM (SELECT seq_in_index, column_name, sub_part, collation"
        " FROM information_schema.statistics WHERE %s AND index_name = 'PRIMARY') s"
        " JOIN (SELECT column_name, data_type, character_set_name, collation_name"
        " FROM information_schema.columns"
        " WHERE %s) c ON CAST(c.column_name AS BINARY) = CAST(s.column_name AS BINARY) ORDER BY seq_in_index",
        is_table, is_table);
}

static bool consists_of(const char *text, const char *characters) {
    return !text[strspn(text, characters)];
}

/* The index pads a CHAR with spaces and a comparison strips them, so a range can lose rows unless the
 * collation ignores them. tis620_thai_ci claims to and does not, so only the usual character sets are
 * trusted. */
static bool ignores_padding(const char *charset, const char *collation) {
    return words_contain("utf8mb4 utf8mb3 utf8 latin1 ascii", charset) && !strstr(collation, "nopad") &&
           !strstr(collation, "_0900_");
}

static KeyKind find_kind(const Rows *columns, size_t row) {
    const char *type = rows_text(columns, row, PART_TYPE) ?: "";
    const char *charset = rows_text(columns, row, PART_CHARSET) ?: "";
    const char *collation = rows_text(columns, row, PART_COLLATION) ?: "";
    if (g_ascii_strtoull(rows_text(columns, row, PART_POSITION) ?: "", NULL, 10) != row + 1 ||
        !rows_text(columns, row, PART_NAME) || !rows_flag(columns, row, PART_IS_WHOLE_AND_RISING) ||
        !consists_of(collation, G_CSET_a_2_z G_CSET_DIGITS "_") ||
        !consists_of(charset, G_CSET_a_2_z G_CSET_DIGITS) ||
        (g_str_equal(type, "char") && !ignores_padding(charset, collation)))
        return KEY_UNFIT;
    KeyKind kind = 0;
    while (kind < KEY_UNFIT && !words_contain(types_of_kind[kind], type))
        kind++;
    return kind;
}

static KeyColumn describe_column(const Rows *columns, size_t row, KeyKind kind, Dialect dialect) {
    GString *name = g_string_new(NULL);
    sql_append_name(name, dialect, rows_text(columns, row, PART_NAME));
    KeyColumn column = {.kind = kind, .name = g_string_free(name, false)};
    const char *charset = rows_text(columns, row, PART_CHARSET),
               *collation = rows_text(columns, row, PART_COLLATION);
    if (kind == KEY_STRING && charset && collation) {
        column.before = g_strdup_printf("_%s X'", charset);
        column.after = g_strdup_printf("' COLLATE %s", collation);
    } else {
        column.after = g_strdup(kind == KEY_INTEGER || kind == KEY_DECIMAL ? "" : "'");
        column.before = g_strdup(kind == KEY_STRING ? "X'" : column.after);
    }
    return column;
}

ClusteredKey *clustered_key_new(const Rows *columns, Dialect dialect) {
    ClusteredKey *key = g_malloc0(sizeof(ClusteredKey) + rows_count(columns) * sizeof(KeyColumn));
    for (KeyKind kind;
         key->count < rows_count(columns) && (kind = find_kind(columns, key->count)) != KEY_UNFIT;
         key->count++)
        key->columns[key->count] = describe_column(columns, key->count, kind, dialect);
    if (!key->count)
        g_clear_pointer(&key, g_free);
    return key;
}

void clustered_key_free(ClusteredKey *key) {
    for (size_t i = 0; key && i < key->count; i++) {
        g_free(key->columns[i].name);
        g_free(key->columns[i].before);
        g_free(key->columns[i].after);
    }
    g_free(key);
}

bool clustered_key_equal(const ClusteredKey *key, const ClusteredKey *other) {
    bool is_equal = key->count == other->count;
    for (size_t i = 0; is_equal && i < key->count; i++)
        is_equal = key->columns[i].kind == other->columns[i].kind &&
                   g_str_equal(key->columns[i].name, other->columns[i].name) &&
                   g_str_equal(key->columns[i].after, other->columns[i].after);
    return is_equal;
}

const char *clustered_key_leading_integer(const ClusteredKey *key) {
    return key->columns[0].kind == KEY_INTEGER ? key->columns[0].name : NULL;
}

/* A comparison of whole rows would not be turned into a range of the index. `last` compares the
 * last column. */
static void append_comparison(GString *sql, const ClusteredKey *key, GStrv place, const char *last) {
    for (size_t i = 0; i + 1 < key->count; i++)
        g_string_append_printf(sql, "(%s %c %s OR %s = %s AND ", key->columns[i].name, *last, place[i],
                               key->columns[i].name, place[i]);
    g_string_append_printf(sql, "%s %s %s", key->columns[key->count - 1].name, last, place[key->count - 1]);
    for (size_t i = 0; i + 1 < key->count; i++)
        g_string_append_c(sql, ')');
}

char *clustered_key_next_place_sql(const ClusteredKey *key, const char *from, GStrv start, uint64_t rows) {
    GString *sql = g_string_new("SELECT ");
    for (size_t i = 0; i < key->count; i++)
        g_string_append_printf(sql, key->columns[i].kind == KEY_STRING ? "%sHEX(%s)" : "%s%s", i ? ", " : "",
                               key->columns[i].name);
    g_string_append_printf(sql, " FROM %s", from);
    if (start)
        append_comparison(g_string_append(sql, " WHERE "), key, start, ">");
    for (size_t i = 0; i < key->count; i++)
        g_string_append_printf(sql, "%s%s", i ? ", " : " ORDER BY ", key->columns[i].name);
    g_string_append_printf(sql, " LIMIT %" G_GUINT64_FORMAT ", 1", rows);
    return g_string_free(sql, false);
}

/* Some modes refuse a literal of a zero date. */
static bool has_literal(KeyKind kind, const char *value) {
    if (kind == KEY_DATE)
        return consists_of(value, G_CSET_DIGITS "-:. ") && strlen(value) >= strlen("0001-01-01") &&
               !g_str_has_prefix(value, "0000") &&
               temporal_is_date((int)g_ascii_strtoll(value, NULL, 10),
                                (int)g_ascii_strtoll(value + 5, NULL, 10),
                                (int)g_ascii_strtoll(value + 8, NULL, 10));
    if (kind == KEY_STRING)
        return consists_of(value, G_CSET_DIGITS "ABCDEF");
    return *value && consists_of(value + (*value == '-'), G_CSET_DIGITS ".");
}

GStrv clustered_key_read_place(const ClusteredKey *key, const Rows *rows) {
    if (!rows_count(rows))
        return NULL;
    g_auto(GStrv) place = g_new0(char *, key->count + 1);
    for (size_t i = 0; i < key->count; i++) {
        const char *value = rows_text(rows, 0, i) ?: "";
        if (!has_literal(key->columns[i].kind, value))
            return NULL;
        place[i] = g_strconcat(key->columns[i].before, value, key->columns[i].after, NULL);
    }
    return g_steal_pointer(&place);
}

char *clustered_key_between(const ClusteredKey *key, GStrv start, GStrv end) {
    GString *sql = g_string_new(start ? NULL : "TRUE");
    if (start)
        append_comparison(sql, key, start, ">=");
    if (end)
        append_comparison(g_string_append(sql, " AND "), key, end, "<");
    return g_string_free(sql, false);
}
