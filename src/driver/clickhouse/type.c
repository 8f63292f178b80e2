/* Parses ClickHouse's type names, such as Array(Nullable(String)). */
#include "driver/clickhouse/type.h"

#include "base/limits.h"

#define MOST_COLUMNS 100000

typedef struct {
    const char *next, *end;
    ResultColumns *layout;
    unsigned depth;
    bool is_too_deep;
} Parser;

/* Types that wrap another, such as Nullable, nest only in this order. That bounds the recursion
 * through them. */
typedef enum {
    RANK_ANY,
    RANK_AGGREGATE,
    RANK_DICTIONARY,
    RANK_NULLABLE,
} Rank;

typedef struct {
    const char *name;
    WireKind wire;
    uint8_t size;
    bool is_signed;
    TypeKind kind;
    bool (*read_arguments)(Parser *parser, NativeColumn *wire,
                           Field *field); /* what stands in the brackets */
} Family;

static bool read_type(Parser *parser, NativeColumn *wire, Field *field, Rank outer);

void clickhouse_unescape(Buffer *out, const char *text, size_t length) {
    static const char meanings[256] = {['b'] = '\b', ['f'] = '\f', ['n'] = '\n', ['r'] = '\r', ['t'] = '\t'};
    char *next = buffer_reserve(out, length);
    for (const char *end = text + length; text < end; text++) {
        char byte = *text;
        if (byte == '\\' && text + 1 < end) {
            byte = *++text;
            if (byte == '0' || meanings[(uint8_t)byte])
                byte = meanings[(uint8_t)byte];
        }
        *next++ = byte;
    }
    buffer_end_at(out, next);
}

const char *clickhouse_find_closing_quote(const char *quote, const char *end) {
    for (size_t i = 1; i < (size_t)(end - quote); i += quote[i] == '\\' ? 2 : 1)
        if (quote[i] == *quote)
            return quote + i;
    return NULL;
}

/* NULL is UTC, which also stands in for a zone unknown to this host: the instant stays right. */
static Zone *find_zone(ResultColumns *layout, const char *name) {
    if (!name || g_str_equal(name, "UTC") || g_str_equal(name, "Etc/UTC"))
        return NULL;
    Zone *zone = layout->find_zone ? layout->find_zone(layout->data, name) : NULL;
    if (!zone)
        zone = zone_of_host(g_str_has_prefix(name, "Fixed/UTC") ? name + strlen("Fixed/UTC") : name);
    layout->has_unknown_zone = layout->has_unknown_zone || !zone;
    return zone;
}

static char peek(Parser *parser) {
    while (g_ascii_isspace(*parser->next))
        parser->next++;
    return *parser->next;
}

static bool accept(Parser *parser, char symbol) {
    if (peek(parser) != symbol)
        return false;
    parser->next++;
    return true;
}

static char *read_word(Parser *parser) {
    peek(parser);
    const char *start = parser->next;
    while (g_ascii_isalnum(*parser->next) || *parser->next == '_')
        parser->next++;
    return g_strndup(start, (size_t)(parser->next - start));
}

static bool read_number(Parser *parser, int minimum, int maximum, int *value) {
    char *end = NULL;
    gint64 number = g_ascii_strtoll(parser->next, &end, 10);
    if (end == parser->next || number < minimum || number > maximum)
        return false;
    parser->next = end;
    *value = (int)number;
    return true;
}

/* NULL unless a literal in these quotes comes next. */
static char *read_quoted(Parser *parser, char quote, size_t *length) {
    const char *close =
        peek(parser) == quote ? clickhouse_find_closing_quote(parser->next, parser->end) : NULL;
    if (!close)
        return NULL;
    g_auto(Buffer) text = {0};
    clickhouse_unescape(&text, parser->next + 1, (size_t)(close - parser->next - 1));
    parser->next = close + 1;
    if (length)
        *length = text.length;
    const char *string = buffer_string(&text);
    return g_memdup2(string, text.length + 1);
}

static NativeColumn *add_wire(NativeColumn *wire) {
    if ((wire->child_count & (wire->child_count - 1)) == 0)
        wire->children = g_renew(NativeColumn, wire->children, MAX(1, wire->child_count * 2));
    wire->children[wire->child_count] = (NativeColumn){0};
    return &wire->children[wire->child_count++];
}

static void wire_clear(NativeColumn *wire) {
    for (size_t i = 0; i < wire->child_count; i++)
        wire_clear(&wire->children[i]);
    g_free(wire->children);
    g_clear_pointer(&wire->members, g_array_unref);
    g_clear_pointer(&wire->offsets, g_array_unref);
    *wire = (NativeColumn){0};
}

static bool read_length(Parser *parser, NativeColumn *wire, Field *field G_GNUC_UNUSED) {
    int length = 0;
    bool is_read = read_number(parser, 1, LIMIT_CELL_BYTES, &length);
    wire->size = (size_t)length;
    return is_read;
}

static bool read_decimal(Parser *parser, NativeColumn *wire, Field *field) {
    int precision = 0, scale = 0;
    if (!read_number(parser, 1, 76, &precision) || !accept(parser, ',') ||
        !read_number(parser, 0, precision, &scale))
        return false;
    field->precision = (uint16_t)precision;
    field->scale = (uint8_t)scale;
    static const int most_digits[] = {9, 18, 38, 76};
    wire->size = 4;
    for (const int *digits = most_digits; precision > *digits; digits++)
        wire->size *= 2;
    wire->kind = wire->size > 8 ? WIRE_WIDE : WIRE_INTEGER;
    return true;
}

static bool read_zone(Parser *parser, NativeColumn *wire G_GNUC_UNUSED, Field *field) {
    g_autofree char *name = read_quoted(parser, '\'', NULL);
    field->zone = name ? find_zone(parser->layout, name) : NULL;
    return name != NULL;
}

static void use_session_zone(Parser *parser, Field *field) {
    if (field->kind == TYPE_INSTANT)
        field->zone = find_zone(parser->layout, parser->layout->session_zone);
}

static bool read_scale(Parser *parser, NativeColumn *wire, Field *field) {
    int scale = 0;
    if (!read_number(parser, 0, 9, &scale))
        return false;
    field->scale = (uint8_t)scale;
    if (accept(parser, ','))
        return read_zone(parser, wire, field);
    use_session_zone(parser, field);
    return true;
}

static void clear_member(void *member) {
    g_free(((EnumMember *)member)->name);
}

static int compare_members(const void *left, const void *right) {
    return ((const EnumMember *)left)->value - ((const EnumMember *)right)->value;
}

static bool read_enum(Parser *parser, NativeColumn *wire, Field *field G_GNUC_UNUSED) {
    wire->members = g_array_new(false, false, sizeof(EnumMember));
    g_array_set_clear_func(wire->members, clear_member);
    do {
        EnumMember member = {0};
        member.name = read_quoted(parser, '\'', &member.length);
        bool is_read =
            member.name && accept(parser, '=') && read_number(parser, INT16_MIN, INT16_MAX, &member.value);
        g_array_append_val(wire->members, member);
        if (!is_read)
            return false;
    } while (accept(parser, ','));
    g_array_sort(wire->members, compare_members);
    return true;
}

/* Adds a child to the wire and to the field, and reads its type. */
static bool descend(Parser *parser, NativeColumn *wire, Field *field,
                    bool (*read_child)(Parser *, NativeColumn *, Field *)) {
    parser->is_too_deep = parser->depth >= LIMIT_NESTING;
    if (parser->is_too_deep)
        return false;
    parser->depth++;
    bool is_read = read_child(parser, add_wire(wire), field_add_child(field));
    parser->depth--;
    return is_read;
}

/* A type, with or without a name before it. */
static bool read_member(Parser *parser, NativeColumn *wire, Field *field) {
    const char *start = parser->next;
    g_autofree char *name = peek(parser) == '`' ? read_quoted(parser, '`', NULL) : read_word(parser);
    if (name && g_ascii_isalpha(peek(parser)))
        field->name = g_utf8_make_valid(name, -1);
    else
        parser->next = start;
    return read_type(parser, wire, field, RANK_ANY);
}

static bool read_element(Parser *parser, NativeColumn *wire, Field *field) {
    return descend(parser, wire, field, read_member);
}

static bool read_map(Parser *parser, NativeColumn *wire, Field *field) {
    bool has_key = read_element(parser, wire, field) && accept(parser, ',');
    return has_key && read_element(parser, wire, field);
}

static bool read_tuple(Parser *parser, NativeColumn *wire, Field *field) {
    bool is_empty = peek(parser) == ')';
    wire->kind = is_empty ? WIRE_EMPTY_TUPLE : WIRE_TUPLE;
    wire->size = is_empty;
    field->kind = is_empty ? TYPE_TEXT : TYPE_STRUCT;
    if (is_empty)
        return true;
    do {
        if (!read_element(parser, wire, field))
            return false;
    } while (accept(parser, ','));
    return true;
}

static bool read_nested(Parser *parser, NativeColumn *wire, Field *field) {
    return descend(parser, wire, field, read_tuple);
}

static const Family families[] = {
    {"String", WIRE_STRING, 0, false, TYPE_TEXT, NULL},
    {"UInt8", WIRE_INTEGER, 1, false, TYPE_INTEGER, NULL},
    {"UInt16", WIRE_INTEGER, 2, false, TYPE_INTEGER, NULL},
    {"UInt32", WIRE_INTEGER, 4, false, TYPE_INTEGER, NULL},
    {"UInt64", WIRE_INTEGER, 8, false, TYPE_INTEGER, NULL},
    {"UInt128", WIRE_WIDE, 16, false, TYPE_INTEGER, NULL},
    {"UInt256", WIRE_WIDE, 32, false, TYPE_INTEGER, NULL},
    {"Int8", WIRE_INTEGER, 1, true, TYPE_INTEGER, NULL},
    {"Int16", WIRE_INTEGER, 2, true, TYPE_INTEGER, NULL},
    {"Int32", WIRE_INTEGER, 4, true, TYPE_INTEGER, NULL},
    {"Int64", WIRE_INTEGER, 8, true, TYPE_INTEGER, NULL},
    {"Int128", WIRE_WIDE, 16, true, TYPE_INTEGER, NULL},
    {"Int256", WIRE_WIDE, 32, true, TYPE_INTEGER, NULL},
    {"BFloat16", WIRE_FLOAT, 2, true, TYPE_FLOAT, NULL},
    {"Float32", WIRE_FLOAT, 4, true, TYPE_FLOAT, NULL},
    {"Float64", WIRE_FLOAT, 8, true, TYPE_FLOAT, NULL},
    {"Decimal", WIRE_INTEGER, 0, true, TYPE_DECIMAL, read_decimal},
    {"Bool", WIRE_BOOLEAN, 1, false, TYPE_BOOLEAN, NULL},
    {"Date", WIRE_INTEGER, 2, false, TYPE_DATE, NULL},
    {"Date32", WIRE_INTEGER, 4, true, TYPE_DATE, NULL},
    {"DateTime", WIRE_INTEGER, 4, false, TYPE_INSTANT, read_zone},
    {"DateTime64", WIRE_INTEGER, 8, true, TYPE_INSTANT, read_scale},
    {"Time", WIRE_TIME, 4, true, TYPE_TIME, NULL},
    {"Time64", WIRE_TIME, 8, true, TYPE_TIME, read_scale},
    {"Interval", WIRE_INTERVAL, 8, true, TYPE_TEXT, NULL},
    {"FixedString", WIRE_FIXED_STRING, 0, false, TYPE_TEXT, read_length},
    {"Enum8", WIRE_ENUM, 1, true, TYPE_TEXT, read_enum},
    {"Enum16", WIRE_ENUM, 2, true, TYPE_TEXT, read_enum},
    {"UUID", WIRE_UUID, 16, false, TYPE_TEXT, NULL},
    {"IPv4", WIRE_IPV4, 4, false, TYPE_TEXT, NULL},
    {"IPv6", WIRE_IPV6, 16, false, TYPE_TEXT, NULL},
    {"Nothing", WIRE_NOTHING, 1, false, TYPE_TEXT, NULL},
    {"Array", WIRE_ARRAY, 0, false, TYPE_LIST, read_element},
    {"Nested", WIRE_ARRAY, 0, false, TYPE_LIST, read_nested},
    {"Map", WIRE_ARRAY, 0, false, TYPE_MAP, read_map},
    {"Tuple", WIRE_TUPLE, 0, false, TYPE_STRUCT, read_tuple},
};

static const struct {
    const char *name, *meaning;
} shapes[] = {
    {"Point", "Tuple(Float64, Float64)"},
    {"MultiPoint", "Array(Point)"},
    {"Ring", "Array(Point)"},
    {"LineString", "Array(Point)"},
    {"MultiLineString", "Array(LineString)"},
    {"Polygon", "Array(Ring)"},
    {"MultiPolygon", "Array(Polygon)"},
};

static bool read_family(Parser *parser, const Family *family, NativeColumn *wire, Field *field) {
    *wire = (NativeColumn){.kind = family->wire, .size = family->size, .is_signed = family->is_signed};
    field->kind = family->kind;
    if (field->kind == TYPE_INTEGER) {
        field->bits = (uint16_t)(family->size * 8);
        field->is_unsigned = !family->is_signed;
    } else if (field->kind == TYPE_FLOAT) {
        field->bits = family->size == 8 ? 64 : 32;
    }
    if (!accept(parser, '(')) {
        use_session_zone(parser, field);
        return !family->read_arguments || family->read_arguments == read_zone;
    }
    return family->read_arguments && family->read_arguments(parser, wire, field) && accept(parser, ')');
}

static bool read_shape(Parser *parser, const char *meaning, NativeColumn *wire, Field *field) {
    Parser inner = {
        .next = meaning, .end = meaning + strlen(meaning), .layout = parser->layout, .depth = parser->depth};
    bool is_read = read_type(&inner, wire, field, RANK_ANY);
    parser->is_too_deep = inner.is_too_deep;
    return is_read;
}

/* Steps over SimpleAggregateFunction's function, whose parameters are numbers. */
static bool skip_function(Parser *parser) {
    g_free(read_word(parser));
    if (accept(parser, '(')) {
        parser->next += strcspn(parser->next, "()'");
        if (!accept(parser, ')'))
            return false;
    }
    return accept(parser, ',');
}

static bool read_wrapped(Parser *parser, NativeColumn *wire, Field *field, Rank rank) {
    if (!accept(parser, '('))
        return false;
    if (rank == RANK_AGGREGATE)
        return skip_function(parser) && read_type(parser, wire, field, rank) && accept(parser, ')');
    wire->kind = rank == RANK_DICTIONARY ? WIRE_DICTIONARY : WIRE_NULLABLE;
    return read_type(parser, add_wire(wire), field, rank) && accept(parser, ')') &&
           (rank != RANK_DICTIONARY || field->child_count == 0);
}

static bool read_type(Parser *parser, NativeColumn *wire, Field *field, Rank outer) {
    static const char *const wrappers[] = {[RANK_AGGREGATE] = "SimpleAggregateFunction",
                                           [RANK_DICTIONARY] = "LowCardinality",
                                           [RANK_NULLABLE] = "Nullable"};
    g_autofree char *word = read_word(parser);
    const char *name = g_str_has_prefix(word, "Interval") ? "Interval" : word;
    for (size_t i = 0; i < G_N_ELEMENTS(families); i++)
        if (g_str_equal(name, families[i].name))
            return read_family(parser, &families[i], wire, field);
    for (Rank rank = outer + 1; rank <= RANK_NULLABLE; rank++)
        if (g_str_equal(name, wrappers[rank]))
            return read_wrapped(parser, wire, field, rank);
    for (size_t i = 0; i < G_N_ELEMENTS(shapes); i++)
        if (g_str_equal(name, shapes[i].name))
            return read_shape(parser, shapes[i].meaning, wire, field);
    return false;
}

/* DESCRIBE breaks a tuple's members over indented lines. */
static char *on_one_line(const char *type_name) {
    GString *line = g_string_new(NULL);
    for (const char *next = type_name; *next; next++) {
        if (*next != '\n') {
            g_string_append_c(line, *next);
            continue;
        }
        if (next > type_name && next[-1] == ',')
            g_string_append_c(line, ' ');
        next += strspn(next + 1, " ");
    }
    g_autofree char *text = g_string_free(line, false);
    return g_utf8_make_valid(text, -1);
}

bool result_columns_set(ResultColumns *layout, size_t index, const char *name, const char *type_name,
                        GError **error) {
    Field *field = &layout->schema->fields[index];
    NativeColumn *wire = &layout->wires[index];
    Parser parser = {.next = type_name, .end = type_name + strlen(type_name), .layout = layout};
    if (!read_type(&parser, wire, field, RANK_ANY) || peek(&parser)) {
        wire_clear(wire);
        field_clear(field);
        *field = (Field){.kind = g_str_has_prefix(type_name, "AggregateFunction(") ? TYPE_BYTES : TYPE_TEXT};
    }
    field->name = g_utf8_make_valid(name, -1);
    field->type_name = on_one_line(type_name);
    return !parser.is_too_deep ||
           error_set(error, ERROR_LIMIT, "The type of column %zu is nested deeper than the limit of %d.",
                     index + 1, LIMIT_NESTING);
}

bool result_columns_start(ResultColumns *layout, uint64_t column_count, const char *zone_name,
                          GError **error) {
    if (column_count > MOST_COLUMNS)
        return error_set(error, ERROR_LIMIT, "The result has more columns than the limit of %d.",
                         MOST_COLUMNS);
    layout->schema = schema_new(column_count);
    layout->wires = g_new0(NativeColumn, column_count);
    layout->session_zone = g_strdup(zone_name);
    return true;
}

void result_columns_clear(ResultColumns *layout) {
    for (size_t i = 0; layout->schema && i < layout->schema->count; i++)
        wire_clear(&layout->wires[i]);
    g_clear_pointer(&layout->wires, g_free);
    g_clear_pointer(&layout->schema, schema_free);
    g_clear_pointer(&layout->session_zone, g_free);
    layout->has_unknown_zone = false;
}
