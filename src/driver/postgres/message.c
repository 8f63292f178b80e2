/* Reads and writes the bytes of PostgreSQL's messages, other than rows. */
#include "driver/postgres/message.h"

/* After a column's name: table, position, type, size, modifier and format. */
#define COLUMN_BYTES 18
#define COLUMN_POSITION_AT 4
#define COLUMN_TYPE_AT 6
#define COLUMN_MODIFIER_AT 12
#define COLUMN_FORMAT_AT 16

bool message_refuse(GError **error) {
    return error_set(error, ERROR_CONNECTION, "The server sent a message that breaks PostgreSQL's protocol.");
}

static void clear_column(void *column) {
    g_free(((ColumnDescription *)column)->name);
}

GArray *message_read_columns(const Message *message, Charset *charset, GError **error) {
    g_autoptr(GArray) columns = g_array_new(false, false, sizeof(ColumnDescription));
    g_array_set_clear_func(columns, clear_column);
    if (message->length < 2)
        return g_steal_pointer(&columns);
    const char *at = message->data + 2, *end = message->data + message->length;
    for (unsigned left = message_read_16(message->data); left; left--) {
        const char *name_end = memchr(at, '\0', (size_t)(end - at));
        if (!name_end || end - name_end <= COLUMN_BYTES) {
            message_refuse(error);
            return NULL;
        }
        const char *facts = name_end + 1;
        ColumnDescription column = {.name = charset_decode_string(charset, at),
                                    .table = message_read_32(facts),
                                    .position = (int16_t)message_read_16(facts + COLUMN_POSITION_AT),
                                    .type = message_read_32(facts + COLUMN_TYPE_AT),
                                    .modifier = (int32_t)message_read_32(facts + COLUMN_MODIFIER_AT),
                                    .is_binary = message_read_16(facts + COLUMN_FORMAT_AT) != 0};
        g_array_append_val(columns, column);
        at = name_end + 1 + COLUMN_BYTES;
    }
    return g_steal_pointer(&columns);
}

const char *message_error_field(const Message *message, char field) {
    const char *end = message->data + message->length;
    for (const char *at = message->data, *nul; at < end && *at; at = nul + 1) {
        nul = memchr(at, '\0', (size_t)(end - at));
        if (!nul)
            break;
        if (*at == field)
            return at + 1;
    }
    return NULL;
}

/* By the start of the SQLSTATE; the first that matches counts. */
static const struct {
    const char *start;
    ErrorKind kind;
} error_kinds[] = {
    {"42P01", ERROR_UNKNOWN_TABLE}, {"42703", ERROR_UNKNOWN_COLUMN}, {"25006", ERROR_REFUSED},
    {"28", ERROR_AUTHENTICATION},   {"57P", ERROR_CONNECTION},       {"53300", ERROR_BUSY},
};

static ErrorKind error_kind(const char *code, const char *severity) {
    for (size_t i = 0; i < G_N_ELEMENTS(error_kinds); i++)
        if (g_str_has_prefix(code, error_kinds[i].start))
            return error_kinds[i].kind;
    return g_strcmp0(severity, "FATAL") == 0 ? ERROR_CONNECTION : ERROR_QUERY;
}

/* Adds the line and column of an error. The server gives the number of a character, counted from 1. */
static void append_position(GString *text, const char *position, const Statement *statement,
                            Charset *charset) {
    guint64 number;
    if (!position || !statement->length ||
        !g_ascii_string_to_unsigned(position, 10, 1, G_MAXINT32, &number, NULL))
        return;
    const char *at = statement->text, *end = at + statement->length;
    for (guint64 counted = 1; counted < number && at < end; at = g_utf8_next_char(at))
        counted += charset_width(charset, at);
    g_autofree char *place = statement_describe_position(statement, (size_t)(MIN(at, end) - statement->text));
    g_string_append_printf(text, " at %s", place);
}

static GError *new_error(ErrorKind kind, const char *text, const char *code) {
    GError *error = g_error_new_literal(ROWTAP_ERROR, (int)kind, text);
    error_set_engine_code(&error, "%s", code);
    return error;
}

GError *message_read_error(const Message *message, const Statement *statement, Charset *charset) {
    static const char *const extras[] = {"Detail", "Hint"}; /* their fields are their initials */
    const char *code = message_error_field(message, 'C') ?: "";
    const char *severity = message_error_field(message, 'V') ?: message_error_field(message, 'S');
    g_autofree char *words = charset_decode_string(charset, message_error_field(message, 'M') ?: "");
    if (g_str_equal(words, "query_wait_timeout")) /* PgBouncer has one code for all its errors */
        return new_error(ERROR_BUSY, "PgBouncer had no free server connection in time (query_wait_timeout).",
                         code);
    g_autoptr(GString) text = g_string_new(words);
    g_string_append_printf(text, " (SQLSTATE %s)", code);
    append_position(text, message_error_field(message, 'P'), statement, charset);
    for (size_t i = 0; i < G_N_ELEMENTS(extras); i++) {
        const char *extra = message_error_field(message, extras[i][0]);
        g_autofree char *decoded = extra ? charset_decode_string(charset, extra) : NULL;
        if (decoded)
            g_string_append_printf(text, "\n%s: %s", extras[i], decoded);
    }
    return new_error(error_kind(code, severity), text->str, code);
}

static void add_16(Buffer *out, size_t value) {
    uint16_t bytes = GUINT16_TO_BE((uint16_t)value);
    buffer_append(out, &bytes, sizeof bytes);
}

static void add_32(Buffer *out, size_t value) {
    uint32_t bytes = GUINT32_TO_BE((uint32_t)value);
    buffer_append(out, &bytes, sizeof bytes);
}

static void add_string(Buffer *out, const char *string) {
    buffer_append(out, string, strlen(string) + 1);
}

static void set_32(Buffer *out, size_t place, size_t value) {
    uint32_t bytes = GUINT32_TO_BE((uint32_t)value);
    memcpy(out->data + place, &bytes, sizeof bytes);
}

/* Returns where the length goes, for end_message. */
static size_t begin_message(Buffer *out, char type) {
    buffer_append_byte(out, type);
    add_32(out, 0);
    return out->length - 4;
}

static void end_message(Buffer *out, size_t start) {
    set_32(out, start, out->length - start);
}

/* Statements are all unnamed, so that none outlasts the transaction behind a pooler. */
static void add_parse(Buffer *out, const char *sql, const uint32_t *types, size_t count) {
    size_t start = begin_message(out, 'P');
    add_string(out, "");
    add_string(out, sql);
    add_16(out, count);
    for (size_t i = 0; i < count; i++)
        add_32(out, types ? types[i] : 0);
    end_message(out, start);
}

/* Where no format codes are listed, all is text. */
static bool add_bind(Buffer *out, const char *portal, const Parameter *const *parameters, size_t count,
                     Charset *charset, const GByteArray *binary, GError **error) {
    size_t start = begin_message(out, 'B');
    add_string(out, portal);
    add_string(out, "");
    add_16(out, 0);
    add_16(out, count);
    for (size_t i = 0; i < count; i++) {
        add_32(out, 0);
        size_t value = out->length;
        if (!charset_encode(charset, parameters[i]->text, parameters[i]->length, out, error))
            return false;
        set_32(out, value - 4, out->length - value);
    }
    add_16(out, binary ? binary->len : 0);
    for (guint i = 0; binary && i < binary->len; i++)
        add_16(out, binary->data[i]);
    end_message(out, start);
    return true;
}

static void add_execute(Buffer *out, uint32_t row_limit) {
    size_t start = begin_message(out, 'E');
    add_string(out, "");
    add_32(out, row_limit);
    end_message(out, start);
}

void message_add_command(Buffer *out, const char *sql) {
    add_parse(out, sql, NULL, 0);
    add_bind(out, "", NULL, 0, NULL, NULL, NULL);
    add_execute(out, 0);
}

static bool add_parse_and_bind(Buffer *out, const char *portal, const Statement *statement, Charset *charset,
                               const uint32_t *types, const GByteArray *binary, GError **error) {
    g_auto(Buffer) sql = {0};
    if (!charset_encode(charset, statement->text, statement->length, &sql, error))
        return false;
    add_parse(out, buffer_string(&sql), types, statement->parameter_count);
    return add_bind(out, portal, statement->parameters, statement->parameter_count, charset, binary, error);
}

bool message_add_portal(Buffer *out, const char *name, const Statement *statement, Charset *charset) {
    return add_parse_and_bind(out, name, statement, charset, NULL, NULL, NULL);
}

bool message_add_query(Buffer *out, const Statement *statement, Charset *charset, const uint32_t *types,
                       const GByteArray *binary, uint32_t row_limit, GError **error) {
    if (!add_parse_and_bind(out, "", statement, charset, types, binary, error))
        return false;
    size_t describe = begin_message(out, 'D');
    add_string(out, "P"); /* a portal, and its empty name */
    end_message(out, describe);
    message_add_flush(out);
    add_execute(out, row_limit);
    return true;
}

void message_add_flush(Buffer *out) {
    end_message(out, begin_message(out, 'H'));
}

void message_add_sync(Buffer *out) {
    end_message(out, begin_message(out, 'S'));
}
