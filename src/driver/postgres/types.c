/* Lists PostgreSQL's common types, and looks up the others in the catalog when a result has one. */
#include "driver/postgres/types.h"

#include "base/limits.h"
#include "data/temporal.h"

#define MODIFIER_BIAS 4 /* a length or precision is stored with the size of a value's header added */

static const struct {
    uint32_t oid, array_oid;
    const char *name;
    TypeKind kind;
    uint16_t bits;
} built_in[] = {
    {16, 1000, "boolean", TYPE_BOOLEAN, 0},
    {17, 1001, "bytea", TYPE_BYTES, 0},
    {21, 1005, "smallint", TYPE_INTEGER, 16},
    {23, 1007, "integer", TYPE_INTEGER, 32},
    {20, 1016, "bigint", TYPE_INTEGER, 64},
    {OID_OID, 1028, "oid", TYPE_INTEGER, 32},
    {700, 1021, "real", TYPE_FLOAT, 32},
    {701, 1022, "double precision", TYPE_FLOAT, 64},
    {OID_NUMERIC, 1231, "numeric", TYPE_DECIMAL, 0},
    {1082, 1182, "date", TYPE_DATE, 0},
    {1083, 1183, "time without time zone", TYPE_TIME, 0},
    {1114, 1115, "timestamp without time zone", TYPE_TIMESTAMP, 0},
    {1184, 1185, "timestamp with time zone", TYPE_INSTANT, 0},
    /* The rest would be text anyway. Listing them saves a look-up. */
    {18, 1002, "\"char\"", TYPE_TEXT, 0},
    {19, 1003, "name", TYPE_TEXT, 0},
    {OID_TEXT, 1009, "text", TYPE_TEXT, 0},
    {OID_CHARACTER, 1014, "character", TYPE_TEXT, 0},
    {OID_VARCHAR, 1015, "character varying", TYPE_TEXT, 0},
    {114, 199, "json", TYPE_TEXT, 0},
    {3802, 3807, "jsonb", TYPE_TEXT, 0},
    {2950, 2951, "uuid", TYPE_TEXT, 0},
    {869, 1041, "inet", TYPE_TEXT, 0},
    {1186, 1187, "interval", TYPE_TEXT, 0},
    {1266, 1270, "time with time zone", TYPE_TEXT, 0},
};

/* Looks up one type, in SQL that Redshift also accepts. The underscore tells arrays from int2vector and
 * oidvector. */
#define TYPE_SQL \
    "SELECT pg_catalog.format_type(oid, NULL), typname, typbasetype, typtypmod, typdelim," \
    " CASE WHEN typlen = -1 AND substring(typname, 1, 1) = '_' THEN typelem END" \
    " FROM pg_catalog.pg_type WHERE oid = '%u'"
enum {
    FACT_NAME,
    FACT_SHORT_NAME,
    FACT_BASE,
    FACT_MODIFIER,
    FACT_DELIMITER,
    FACT_ELEMENT
};

struct TypeTable {
    GHashTable *types; /* oid to PostgresType */
    GStringChunk *names;
};

static const PostgresType *add_type(TypeTable *table, uint32_t oid, PostgresType type) {
    PostgresType *copy = g_memdup2(&type, sizeof type);
    g_hash_table_insert(table->types, GUINT_TO_POINTER(oid), copy);
    return copy;
}

TypeTable *type_table_new(void) {
    TypeTable *table = g_new(TypeTable, 1);
    *table = (TypeTable){g_hash_table_new_full(NULL, NULL, NULL, g_free), g_string_chunk_new(256)};
    for (size_t i = 0; i < G_N_ELEMENTS(built_in); i++) {
        PostgresType type = {built_in[i].oid, built_in[i].kind, built_in[i].bits, .name = built_in[i].name};
        add_type(
            table, built_in[i].array_oid,
            (PostgresType){.kind = TYPE_LIST, .delimiter = ',', .element = add_type(table, type.oid, type)});
    }
    return table;
}

void type_table_free(TypeTable *table) {
    if (!table)
        return;
    g_hash_table_unref(table->types);
    g_string_chunk_free(table->names);
    g_free(table);
}

const PostgresType *type_table_find(const TypeTable *table, uint32_t oid) {
    return g_hash_table_lookup(table->types, GUINT_TO_POINTER(oid));
}

static int64_t read_fact(const Rows *facts, size_t fact) {
    return g_ascii_strtoll(rows_text(facts, 0, fact) ?: "0", NULL, 10);
}

/* `inner` is a domain's base or an array's element, else NULL. */
static PostgresType make_type(TypeTable *table, const Rows *facts, const PostgresType *inner) {
    if (inner && read_fact(facts, FACT_BASE)) {
        PostgresType type = *inner;
        type.modifier = MAX(type.modifier, (int32_t)read_fact(facts, FACT_MODIFIER));
        return type;
    }
    if (inner) {
        const char *delimiter = rows_text(facts, 0, FACT_DELIMITER) ?: ",";
        return (PostgresType){.kind = TYPE_LIST, .delimiter = delimiter[0], .element = inner};
    }
    g_autofree char *name = g_utf8_make_valid(rows_text(facts, 0, FACT_NAME) ?: "unknown", -1);
    bool is_bytes = g_strcmp0(rows_text(facts, 0, FACT_SHORT_NAME), "varbyte") == 0; /* Redshift's */
    return (PostgresType){.name = g_string_chunk_insert(table->names, name),
                          .kind = is_bytes ? TYPE_BYTES : TYPE_TEXT};
}

static unsigned list_depth(const PostgresType *type) {
    return type && type->element ? 1 + list_depth(type->element) : 0;
}

static bool learn(TypeTable *table, uint32_t oid, unsigned depth, TypeQuestion ask, void *data,
                  GError **error) {
    if (type_table_find(table, oid))
        return true;
    g_autofree char *sql = g_strdup_printf(TYPE_SQL, oid);
    g_autoptr(Rows) facts = ask(data, sql, error);
    if (!facts)
        return false;
    uint32_t inner_oid = (uint32_t)(read_fact(facts, FACT_BASE) ?: read_fact(facts, FACT_ELEMENT));
    if (inner_oid && depth < LIMIT_NESTING && !learn(table, inner_oid, depth + 1, ask, data, error))
        return false;
    const PostgresType *inner = inner_oid ? type_table_find(table, inner_oid) : NULL;
    if (inner_oid && (!inner || list_depth(inner) >= LIMIT_NESTING))
        return error_set(error, ERROR_LIMIT, "A column's type nests deeper than the limit of %d.",
                         LIMIT_NESTING);
    add_type(table, oid, make_type(table, facts, inner));
    return true;
}

bool type_table_learn(TypeTable *table, uint32_t oid, TypeQuestion ask, void *data, GError **error) {
    return learn(table, oid, 0, ask, data, error);
}

/* Since version 15 the scale is a signed 11-bit number that may exceed the precision. */
static char *describe_numeric(int32_t modifier, Field *field) {
    int precision = modifier >> 16, scale = ((modifier & 0x7ff) ^ 0x400) - 0x400;
    if (scale <= UINT8_MAX) {
        field->precision = (uint16_t)(scale < 0 ? precision - scale : MAX(precision, scale));
        field->scale = (uint8_t)MAX(scale, 0);
    }
    return g_strdup_printf("numeric(%d,%d)", precision, scale);
}

void type_describe(const PostgresType *type, int32_t modifier, Field *field) {
    modifier = MAX(modifier, type->modifier);
    field->kind = type->kind;
    field->bits = type->bits;
    field->is_unsigned = type->oid == OID_OID;
    if (type->kind == TYPE_TIME || type->kind == TYPE_TIMESTAMP || type->kind == TYPE_INSTANT)
        field->scale = MICROSECOND_DIGITS;
    if (type->element) {
        type_describe(type->element, modifier, field_add_child(field));
        field->type_name = g_strconcat(field->children[0].type_name, "[]", NULL);
    } else if (modifier > MODIFIER_BIAS && type->oid == OID_NUMERIC) {
        field->type_name = describe_numeric(modifier - MODIFIER_BIAS, field);
    } else if (modifier > MODIFIER_BIAS && (type->oid == OID_CHARACTER || type->oid == OID_VARCHAR)) {
        field->type_name = g_strdup_printf("%s(%d)", type->name, modifier - MODIFIER_BIAS);
    } else {
        field->type_name = g_strdup(type->name);
    }
}
