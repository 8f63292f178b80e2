/* yajl shows each number as it is written, which DuckDB's reader does not: it makes a double of every
 * fraction. So a file with a number that a double would change is copied, with such numbers in quotes. So is
 * one that is not plain UTF-8, which is all that the reader takes. */
#include "driver/duckdb/readers/jsonl_file.h"

#include "driver/duckdb/readers/text_input.h"

#include <yajl/yajl_parse.h>

#define MOST_COLUMNS 2000
#define MOST_MEMBERS 200 /* an object with more keys stays JSON */
#define MOST_DEPTH 12    /* and so does what lies deeper */
#define MOST_PARTS 20000
#define NAMING_ROWS 100
#define USUAL_OBJECT_LIMIT (16 * MEBIBYTE)

/* An object or an array that is open. */
typedef struct {
    Outline *outline; /* NULL if its parts are not followed */
    Outline *next;    /* of the value that comes next; likewise */
    guint position;   /* of the member that likely comes next */
} JsonLevel;

typedef struct {
    yajl_handle parser;
    FileTable *table;
    JsonLevel levels[MOST_DEPTH + 1];
    size_t depth, parts;
    uint64_t line_number;
    size_t longest_line;
    const char *problem;
    bool has_long_numbers;
    /* While the copy is made: its pending text, the current line, and how much of that is in it. */
    Buffer *copy;
    const char *line;
    size_t copied;
} JsonScan;

static bool stop(JsonScan *scan, const char *problem) {
    scan->problem = problem;
    return false;
}

static JsonLevel *top(JsonScan *scan) {
    return scan->depth && scan->depth <= MOST_DEPTH ? &scan->levels[scan->depth] : NULL;
}

static Outline *next_outline(JsonScan *scan) {
    return top(scan) ? top(scan)->next : NULL;
}

static int add_scalar(JsonScan *scan, const char *text, size_t length, bool is_string) {
    if (text && next_outline(scan))
        guess_add(&next_outline(scan)->scalars, text, length, is_string);
    return scan->depth > 0 || stop(scan, "It is not an object.");
}

static int on_null(void *data) {
    return add_scalar(data, NULL, 0, false);
}

static int on_boolean(void *data, int value) {
    return add_scalar(data, value ? "true" : "false", value ? 4 : 5, false);
}

static int on_string(void *data, const unsigned char *text, size_t length) {
    return add_scalar(data, (const char *)text, length, true);
}

static int on_number(void *data, const char *text, size_t length) {
    JsonScan *scan = data;
    bool is_long = guess_exceeds_double(text, length) &&
                   (memchr(text, '.', length) || memchr(text, 'e', length) || memchr(text, 'E', length));
    scan->has_long_numbers |= is_long;
    if (is_long && scan->copy) {
        size_t end = yajl_get_bytes_consumed(scan->parser);
        buffer_append(scan->copy, scan->line + scan->copied, end - length - scan->copied);
        buffer_append_byte(scan->copy, '"');
        buffer_append(scan->copy, text, length);
        buffer_append_byte(scan->copy, '"');
        scan->copied = end;
    }
    /* A Guess takes `1e5` for a code. */
    const char *exponent = memchr(text, 'e', length) ?: memchr(text, 'E', length);
    g_autofree char *signed_form = exponent && g_ascii_isdigit(exponent[1])
                                       ? g_strdup_printf("%.*se+%.*s", (int)(exponent - text), text,
                                                         (int)(text + length - exponent - 1), exponent + 1)
                                       : NULL;
    return add_scalar(scan, signed_form ? signed_form : text, length + (signed_form != NULL), false);
}

static int open_level(JsonScan *scan, bool is_object) {
    if (scan->depth == 0 && !is_object)
        return stop(scan, "It is not an object.");
    Outline *outline = scan->copy ? NULL : scan->depth ? next_outline(scan) : scan->table->columns;
    if (outline) {
        outline->objects += is_object;
        outline->arrays += !is_object;
        outline->is_irregular |= scan->depth == MOST_DEPTH;
    }
    if (++scan->depth <= MOST_DEPTH)
        *top(scan) = (JsonLevel){outline, .next = outline && !is_object ? outline_element(outline) : NULL};
    return true;
}

static int on_object(void *data) {
    return open_level(data, true);
}

static int on_array(void *data) {
    return open_level(data, false);
}

static int on_end(void *data) {
    ((JsonScan *)data)->depth--;
    return true;
}

static int on_key(void *data, const unsigned char *key, size_t length) {
    JsonScan *scan = data;
    JsonLevel *level = top(scan);
    if (!level || !level->outline)
        return true;
    Outline *object = level->outline;
    guint known = object->members->len;
    Outline *likely = level->position < known ? object->members->pdata[level->position++] : NULL;
    if (likely && strlen(likely->name) == length && memcmp(likely->name, key, length) == 0)
        level->next = likely;
    else
        level->next = object->is_irregular ? NULL : outline_member(object, (const char *)key, length);
    if (level->next)
        level->next->mentions++;
    scan->parts += object->members->len - known;
    if (scan->depth > 1) {
        object->is_irregular |=
            object->members->len > known && (known >= MOST_MEMBERS || scan->parts > MOST_PARTS);
        return true;
    }
    if (object->is_irregular)
        return stop(
            scan, "A key is empty, or differs from another only in letter case, so it cannot name a column.");
    return known < MOST_COLUMNS ||
           stop(scan, "The objects have over " G_STRINGIFY(MOST_COLUMNS) " different keys.");
}

static const yajl_callbacks callbacks = {on_null,   on_boolean, NULL,   NULL,     on_number, on_string,
                                         on_object, on_key,     on_end, on_array, on_end};

bool jsonl_outline_value(Outline *column, const char *text, size_t length) {
    JsonScan scan = {.levels[1].next = column, .depth = 1};
    scan.parser = yajl_alloc(&callbacks, NULL, &scan);
    bool is_json = yajl_parse(scan.parser, (const unsigned char *)text, length) == yajl_status_ok &&
                   yajl_complete_parse(scan.parser) == yajl_status_ok;
    yajl_free(scan.parser);
    return is_json;
}

static bool refuse_line(const JsonScan *scan, const char *problem, GError **error) {
    g_autofree char *sentence = g_strchomp(g_strdup(problem));
    return error_set(error, ERROR_QUERY,
                     "Line %" G_GUINT64_FORMAT
                     ": %s%s JSON Lines has one whole object on each line, in UTF-8.",
                     scan->line_number, sentence, g_str_has_suffix(sentence, ".") ? "" : ".");
}

/* The line has its end. */
static bool scan_line(JsonScan *scan, const char *line, size_t length, GError **error) {
    scan->line = line;
    scan->copied = 0;
    scan->line_number++;
    scan->longest_line = MAX(scan->longest_line, length);
    if (yajl_parse(scan->parser, (const unsigned char *)line, length) != yajl_status_ok) {
        unsigned char *problem = yajl_get_error(scan->parser, false, NULL, 0);
        refuse_line(scan, scan->problem ? scan->problem : (const char *)problem, error);
        yajl_free_error(scan->parser, problem);
        return false;
    }
    if (scan->copy)
        buffer_append(scan->copy, line + scan->copied, length - scan->copied);
    return scan->depth == 0 || refuse_line(scan, "The object is not closed.", error);
}

/* Leaves the unfinished line in the buffer. Its first `searched` bytes have no line end. */
static bool scan_lines(JsonScan *scan, Buffer *text, size_t searched, GError **error) {
    const char *line = text->data, *end = text->data + text->length;
    for (const char *next = line + searched; (next = memchr(next, '\n', (size_t)(end - next))); line = next)
        if (!scan_line(scan, line, (size_t)(++next - line), error))
            return false;
    buffer_drop_start(text, (size_t)(line - text->data));
    return true;
}

static bool scan_text(const FileReading *reading, TextInput *input, JsonScan *scan, FileCopy *copy,
                      GError **error) {
    g_auto(Buffer) text = {0};
    while (!text_input_has_ended(input) && !(reading->wants_names_only && scan->line_number > NAMING_ROWS)) {
        size_t searched = text.length;
        if (!text_input_read(input, &text, error))
            return false;
        if (text_input_has_ended(input))
            buffer_append_byte(&text, '\n');
        if (!scan_lines(scan, &text, searched, error) || (copy && !file_copy_write(copy, scan->copy, error)))
            return false;
        if (text.length > reading->session->files->memory_bytes / 4)
            return error_set(error, ERROR_LIMIT,
                             "A line is too long for the memory of a query (--files-memory).");
    }
    return true;
}

static bool scan_file(const FileReading *reading, JsonScan *scan, FileCopy *copy, bool *is_plain,
                      GError **error) {
    g_autoptr(TextInput) input = text_input_open(reading, error);
    if (!input)
        return false;
    *is_plain = !text_input_has_mark(input) && !text_input_is_converted(input);
    scan->parser = yajl_alloc(&callbacks, NULL, scan);
    yajl_config(scan->parser, yajl_allow_multiple_values, 1);
    bool is_read = scan_text(reading, input, scan, copy, error);
    yajl_free(scan->parser);
    return is_read;
}

bool jsonl_file_examine(const FileReading *reading, FileTable *table, GError **error) {
    JsonScan scan = {.table = table};
    bool is_plain = false;
    if (!scan_file(reading, &scan, NULL, &is_plain, error))
        return false;
    outline_rule_out_commas(table->columns);
    table->rows = table->columns->objects;
    if (table->columns->members->len == 0)
        return true;
    if ((scan.has_long_numbers || !is_plain) && !reading->wants_names_only) {
        g_auto(Buffer) pending = {0};
        g_autoptr(FileCopy) copy = file_copy_begin(reading, error);
        if (!copy ||
            !scan_file(reading, &(JsonScan){.table = table, .copy = &pending}, copy, &is_plain, error) ||
            !file_copy_finish(copy, table, error))
            return false;
    }
    table->function = "read_json";
    table->arguments = g_strdup_printf(
        ", format = 'newline_delimited', records = true, compression = '%s', maximum_object_size = %zu",
        table->is_copied ? "none" : reading->file->compression,
        MAX(2 * scan.longest_line, USUAL_OBJECT_LIMIT));
    return true;
}
