/* Parses JSON-RPC messages within the limits on size and depth, and writes the frames of replies. */
#include "mcp/message.h"

#include "base/limits.h"

#define MAX_MESSAGE_BYTES 4096 /* a message may quote a name of any length */

/* Values are limited as well as bytes, since the three bytes of `{},` take a hundred times that
 * once parsed. */
#define MAX_VALUES 100000
#define VALUE_BYTES 100 /* typical; the largest message must still fit a pool's queue */

static const char *const REVISION_NAMES[] = {
    [REVISION_2024_11_05] = "2024-11-05", [REVISION_2025_03_26] = "2025-03-26",
    [REVISION_2025_06_18] = "2025-06-18", [REVISION_2025_11_25] = "2025-11-25",
    [REVISION_MODERN] = "2026-07-28",
};

Revision revision_find(const char *name) {
    Revision revision = REVISION_MODERN;
    while (revision != REVISION_NONE && g_strcmp0(name, REVISION_NAMES[revision]) != 0)
        revision--;
    return revision;
}

const char *revision_name(Revision revision) {
    return REVISION_NAMES[revision];
}

bool fault_set(Fault *fault, RpcCode code, const char *format, ...) {
    char text[MAX_MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    g_vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    fault->code = code;
    fault->message = g_utf8_make_valid(text, -1);
    return false;
}

void fault_clear(Fault *fault) {
    g_free(fault->message);
    json_decref(fault->data);
    json_decref(fault->id);
    *fault = (Fault){0};
}

static void id_scan_end_member(IdScan *scan) {
    if (scan->length < sizeof scan->member) {
        scan->member[scan->length] = '\0';
        if (g_str_has_prefix(scan->member, "\"id\":"))
            g_strlcpy(scan->id, scan->member, sizeof scan->id);
    }
    scan->length = 0;
}

void id_scan_feed(IdScan *scan, const char *text, size_t length) {
    for (size_t i = 0; i < length; i++) {
        char byte = text[i];
        bool is_kept = true;
        if (scan->is_in_string) {
            scan->is_in_string = scan->is_escaped || byte != '"';
            scan->is_escaped = !scan->is_escaped && byte == '\\';
        } else if (byte == '{' || byte == '[') {
            is_kept = scan->depth++ > 0;
            scan->deepest = MAX(scan->deepest, scan->depth);
            scan->values++;
        } else if (byte == '}' || byte == ']' || byte == ',') {
            is_kept = scan->depth > 1;
            scan->values += byte == ',';
            if (!is_kept)
                id_scan_end_member(scan);
            scan->depth -= byte != ',' && scan->depth > 0;
        } else {
            scan->is_in_string = byte == '"';
            is_kept = !g_ascii_isspace(byte);
        }
        if (is_kept && scan->length < sizeof scan->member)
            scan->member[scan->length++] = byte;
    }
}

static json_t *id_scan_result(const IdScan *scan) {
    g_autofree char *text = g_strconcat("{", scan->id, "}", NULL);
    g_autoptr(json_t) message = json_loads(text, 0, NULL);
    return json_incref(message_id(message));
}

void fault_set_too_large(Fault *fault, const IdScan *scan) {
    fault_set(fault, RPC_INVALID_REQUEST, "The request is larger than the limit of %zu MiB.",
              LIMIT_REQUEST_BYTES / MEBIBYTE);
    fault->id = id_scan_result(scan);
}

/* After broken syntax the message's id cannot be trusted. After a merely unusable value, it can. */
static bool is_syntax_fault(const json_error_t *error) {
    enum json_error_code code = json_error_code(error);
    return code == json_error_premature_end_of_input || code == json_error_end_of_input_expected ||
           (code == json_error_invalid_syntax && !g_str_has_prefix(error->text, "invalid Unicode"));
}

static bool refuse_nesting(Fault *fault) {
    return fault_set(fault, RPC_INVALID_REQUEST, "The request nests deeper than the limit of %d.",
                     LIMIT_NESTING);
}

static bool check_value_count(const char *text, size_t length, Fault *fault) {
    IdScan scan = {0};
    if (length > MAX_VALUES)
        id_scan_feed(&scan, text, length);
    if (scan.values <= MAX_VALUES)
        return true;
    fault->id = id_scan_result(&scan);
    if (scan.deepest > LIMIT_NESTING)
        return refuse_nesting(fault);
    return fault_set(fault, RPC_INVALID_REQUEST, "The request holds more JSON values than the limit of %d.",
                     MAX_VALUES);
}

json_t *message_parse(const char *text, size_t length, Fault *fault) {
    if (!check_value_count(text, length, fault))
        return NULL;
    json_error_t error;
    json_t *message = json_number_load(text, length, JSON_DECODE_ANY | JSON_ALLOW_NUL, &error);
    if (message && !json_value_is_too_deep(message))
        return message;

    if (message || json_error_code(&error) == json_error_stack_overflow)
        refuse_nesting(fault);
    else
        fault_set(fault, RPC_PARSE_ERROR, "The request is not valid JSON: %s, at byte %d.",
                  json_value_fault(&error), error.position);
    if (message || !is_syntax_fault(&error)) {
        IdScan scan = {0};
        id_scan_feed(&scan, text, length);
        fault->id = id_scan_result(&scan);
    }
    json_decref(message);
    return NULL;
}

size_t message_weight(json_t *message) {
    size_t bytes = VALUE_BYTES + json_string_length(message);
    for (size_t i = 0; i < json_array_size(message); i++)
        bytes += message_weight(json_array_get(message, i));
    for (void *member = json_object_iter(message); member; member = json_object_iter_next(message, member))
        bytes += strlen(json_object_iter_key(member)) + message_weight(json_object_iter_value(member));
    return bytes;
}

json_t *message_id(const json_t *message) {
    json_t *id = json_object_get(message, "id");
    return json_is_string(id) || json_is_integer(id) ? id : NULL;
}

void message_begin_result(Buffer *out, const json_t *id) {
    buffer_append_string(out, "{\"jsonrpc\":\"2.0\",\"id\":");
    json_value_append(out, id);
    buffer_append_string(out, ",\"result\":");
}

void message_append_fault(Buffer *out, const json_t *id, Revision revision, const Fault *fault) {
    if (!id)
        id = fault->id;
    if (!id && revision < REVISION_2025_11_25)
        id = json_null();
    g_autoptr(json_t) reply =
        json_pack("{s:s, s:O*, s:{s:i, s:s, s:O*}}", "jsonrpc", "2.0", "id", id, "error", "code", fault->code,
                  "message", fault->message, "data", fault->data);
    json_value_append(out, reply);
}
