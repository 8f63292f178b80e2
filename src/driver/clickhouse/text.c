/* Reads a result in ClickHouse's tab-separated format, with its nested values and its row of totals. */
#include "driver/clickhouse/text.h"

#include "data/temporal.h"
#include "driver/clickhouse/exception.h"
#include "driver/common/text_cell.h"

typedef struct {
    const char *next, *end;
    GError **error; /* within a container: for a failure other than malformed text */
} TextSpan;

static size_t length_of(TextSpan text) {
    return (size_t)(text.end - text.next);
}

static bool equals(TextSpan text, const char *word) {
    return length_of(text) == strlen(word) && memcmp(text.next, word, strlen(word)) == 0;
}

static bool accept(TextSpan *text, char symbol) {
    if (text->next == text->end || *text->next != symbol)
        return false;
    text->next++;
    return true;
}

static bool read_instant(const Field *field, TextSpan text, int64_t *ticks) {
    Moment moment = {0};
    int32_t offset = 0;
    char utc[TEMPORAL_TEXT_MAX];
    size_t length = length_of(text), date_length = strlen("2031-02-03");
    /* `2031-02-03T04:05:06Z`, under date_time_output_format=iso. */
    bool is_utc = length > date_length && length <= sizeof utc && text.end[-1] == 'Z';
    if (is_utc) {
        text.next = memcpy(utc, text.next, --length);
        utc[date_length] = ' ';
    }
    if (!temporal_read_timestamp(text.next, length, &moment) ||
        (!is_utc && !text_cell_find_offset(field->zone, moment.seconds, &offset)))
        return false;
    moment.seconds -= offset;
    return temporal_to_ticks(moment, field->scale, ticks);
}

static void set_scalar(Batch *batch, Column *column, size_t index, TextSpan escaped) {
    int64_t ticks = 0;
    if (column->field->kind == TYPE_INSTANT && read_instant(column->field, escaped, &ticks)) {
        column_set_integer(column, index, ticks);
        return;
    }
    size_t start = batch->bytes.length;
    clickhouse_unescape(&batch->bytes, escaped.next, length_of(escaped));
    text_cell_set(batch, column, index, start);
}

static bool read_literal(Batch *batch, Column *column, size_t index, TextSpan *text);

/* What is left of the text is admitted again, since its values have yet to go into the batch. */
static bool read_child(Batch *batch, Column *child, TextSpan *text) {
    return batch_admit_room(batch, BATCH_CELL_BYTES + length_of(*text), text->error) &&
           read_literal(batch, child, batch_add_cells(batch, child, 1), text);
}

/* `[1,2]`, `{'a':1}` or `(1,'a')`. */
static bool read_container(Batch *batch, Column *column, size_t index, TextSpan *text) {
    static const char *const punctuation[] = {[TYPE_LIST] = "[,]", [TYPE_MAP] = "{:}", [TYPE_STRUCT] = "(,)"};
    const char *marks = punctuation[column->field->kind];
    size_t first = column->children->length, count = 0;
    if (!accept(text, marks[0]))
        return false;
    for (; !accept(text, marks[2]); count++) {
        if (count > 0 && !accept(text, ','))
            return false;
        for (size_t i = 0; i < column->field->child_count; i++)
            if ((i > 0 && !accept(text, marks[1])) || !read_child(batch, &column->children[i], text))
                return false;
    }
    column_set_span(column, index, CELL_NESTED, first, count);
    return column->field->kind != TYPE_STRUCT || count == 1;
}

static bool read_literal(Batch *batch, Column *column, size_t index, TextSpan *text) {
    TextSpan value = {.next = text->next, .end = text->next};
    if (accept(text, '\'')) {
        value.end = clickhouse_find_closing_quote(value.next++, text->end);
        if (!value.end || column->field->child_count > 0)
            return false;
        text->next = value.end + 1;
        set_scalar(batch, column, index, value);
        return true;
    }
    if (length_of(*text) >= 2 && memcmp(text->next, "()", 2) == 0)
        value.end += 2;
    while (value.end < text->end && !strchr(",:()[]{}", *value.end))
        value.end++;
    if (column->field->child_count > 0 && !equals(value, "NULL"))
        return read_container(batch, column, index, text);
    text->next = value.end;
    if (equals(value, "NULL"))
        column_set_null(column, index);
    else
        set_scalar(batch, column, index, value);
    return true;
}

/* A container is written as a literal, whose backslashes are its own. Escaped text has no bare quote. */
static bool has_bare_quote(TextSpan text) {
    for (size_t i = 0; i < length_of(text); i += text.next[i] == '\\' ? 2 : 1)
        if (text.next[i] == '\'')
            return true;
    return false;
}

static bool read_nested_cell(Batch *batch, Column *column, TextSpan cell, GError **error) {
    GError *failure = NULL;
    cell.error = &failure;
    if (read_container(batch, column, batch->rows, &cell) && length_of(cell) == 0)
        return true;
    if (!failure)
        return input_refuse("a nested value is malformed", error);
    g_propagate_error(error, failure);
    return false;
}

static bool read_cell(Batch *batch, const NativeColumn *wire, Column *column, TextSpan cell, GError **error) {
    if (!batch_admit(batch, length_of(cell), error))
        return false;
    if (equals(cell, "\\N"))
        column_set_null(column, batch->rows);
    else if (column->field->child_count > 0)
        return read_nested_cell(batch, column, cell, error);
    else if (wire->kind == WIRE_OPAQUE && column->field->kind == TYPE_TEXT && has_bare_quote(cell))
        batch_set_copy(batch, column, batch->rows, CELL_TEXT, cell.next, length_of(cell));
    else
        set_scalar(batch, column, batch->rows, cell);
    return true;
}

static size_t count_cells(TextSpan line) {
    size_t count = 1;
    for (; (line.next = memchr(line.next, '\t', length_of(line))); line.next++)
        count++;
    return count;
}

static TextSpan next_cell(TextSpan *line) {
    const char *tab = memchr(line->next, '\t', length_of(*line));
    TextSpan cell = {.next = line->next, .end = tab ? tab : line->end};
    line->next = tab ? tab + 1 : line->end;
    return cell;
}

/* Waits for the line that starts `skip` bytes ahead, and gives its length. Earlier pointers go stale.
 * `batch` is what the line is for, or NULL for the names and types. */
static Flow find_line(TextReader *reader, Batch *batch, size_t skip, size_t *length, GError **error) {
    Buffer *bytes = reader->input->bytes;
    for (size_t searched = 0;;) {
        const char *start = bytes->data + reader->at + skip;
        size_t available = bytes->length - reader->at - skip;
        const char *end = memchr(start + searched, '\n', available - searched);
        if (end) {
            *length = (size_t)(end - start);
            /* Data never has a bare CR; the marks round an error do. */
            bool is_error = (end > start && end[-1] == '\r') ||
                            (reader->has_bare_errors && exception_starts_at(start, *length));
            return !is_error || input_refuse("an error interrupts it", error) ? FLOW_MORE : FLOW_FAILED;
        }
        searched = available;
        if (batch ? !batch_admit_room(batch, skip + available, error)
                  : available > INPUT_MOST_HEADER_BYTES && !input_refuse("its names are too long", error))
            return FLOW_FAILED;
        if (reader->at > 0)
            buffer_drop_start(reader->input->bytes, reader->at);
        reader->at = 0;
        Flow flow = reader->input->more(reader->input->data, error);
        if (flow == FLOW_END && available > 0 && !input_refuse("it ends within a row", error))
            return FLOW_FAILED;
        if (flow != FLOW_MORE)
            return flow;
    }
}

static TextSpan take_line(TextReader *reader, size_t length) {
    const char *start = reader->input->bytes->data + reader->at;
    reader->at += length + 1;
    return (TextSpan){.next = start, .end = start + length};
}

/* What an empty line begins. In a lone column of text it may be just an empty string. */
typedef enum {
    GAP_DATA,
    GAP_TOTALS,   /* one row, and then the end or the extremes */
    GAP_EXTREMES, /* two rows, and then the end */
    GAP_FAILED,
} Gap;

/* Tells by the number of lines that are left. `length` is set to that of the next. */
static Gap read_gap(TextReader *reader, Batch *batch, size_t *length, GError **error) {
    size_t lengths[5] = {0}, count = 0, most = reader->has_extremes ? G_N_ELEMENTS(lengths) : 2;
    for (size_t skip = 1; count < most; skip += lengths[count++] + 1) {
        Flow flow = find_line(reader, batch, skip, &lengths[count], error);
        if (flow == FLOW_FAILED)
            return GAP_FAILED;
        if (flow == FLOW_END)
            break;
    }
    *length = lengths[0];
    if (reader->has_extremes && count == 2)
        return GAP_EXTREMES;
    if (count != 1 && (count != 4 || lengths[1] != 0))
        return GAP_DATA;
    const Schema *schema = reader->layout->schema;
    bool may_be_data =
        schema->count == 1 && (schema->fields->kind == TYPE_TEXT || schema->fields->kind == TYPE_BYTES);
    if (!may_be_data || reader->totals == TOTALS_CERTAIN)
        return GAP_TOTALS;
    if (reader->totals == TOTALS_NONE)
        return GAP_DATA;
    g_set_error(error, ROWTAP_ERROR, ERROR_QUERY,
                "The row of a subquery's WITH TOTALS cannot be told from the data in a lone column of text. "
                "Select a second column.");
    return GAP_FAILED;
}

static bool read_row(const ResultColumns *layout, Batch *batch, TextSpan line, GError **error) {
    if (count_cells(line) != layout->schema->count)
        return input_refuse("a row has the wrong number of cells", error);
    for (size_t i = 0; i < layout->schema->count; i++)
        if (!read_cell(batch, &layout->wires[i], &batch->columns[i], next_cell(&line), error))
            return false;
    batch->rows++;
    return true;
}

Fetch text_fetch(TextReader *reader, Batch *batch, GError **error) {
    while (!batch_is_full(batch)) {
        size_t length = 0;
        Flow flow = find_line(reader, batch, 0, &length, error);
        if (flow != FLOW_MORE)
            return flow == FLOW_END ? FETCH_END : FETCH_FAILED;
        size_t next_length = 0;
        Gap gap = length == 0 ? read_gap(reader, batch, &next_length, error) : GAP_DATA;
        if (gap == GAP_EXTREMES || gap == GAP_FAILED)
            return gap == GAP_EXTREMES ? FETCH_END : FETCH_FAILED;
        if (gap == GAP_TOTALS) {
            reader->at++;
            length = next_length;
        }
        if (!read_row(reader->layout, batch, take_line(reader, length), error))
            return FETCH_FAILED;
        reader->has_read_totals = gap == GAP_TOTALS;
    }
    return FETCH_MORE;
}

static const char *unescape_cell(Buffer *scratch, TextSpan *line) {
    TextSpan cell = next_cell(line);
    scratch->length = 0;
    clickhouse_unescape(scratch, cell.next, length_of(cell));
    return buffer_string(scratch);
}

/* Without its zone's rules a local time names no instant. */
static void keep_instants_as_text(Field *field) {
    if (field->kind == TYPE_INSTANT && !field->zone)
        field->kind = TYPE_TEXT;
    for (size_t i = 0; i < field->child_count; i++)
        keep_instants_as_text(&field->children[i]);
}

bool text_start(TextReader *reader, const char *zone_name, GError **error) {
    size_t names_length = 0, types_length = 0;
    Flow flow = find_line(reader, NULL, 0, &names_length, error);
    if (flow == FLOW_MORE)
        flow = find_line(reader, NULL, names_length + 1, &types_length, error);
    if (flow != FLOW_MORE)
        return flow == FLOW_END && input_refuse("it names no columns", error);
    TextSpan names = take_line(reader, names_length), types = take_line(reader, types_length);
    size_t count = count_cells(names);
    if (count != count_cells(types))
        return input_refuse("its names and types differ in number", error);
    if (!result_columns_start(reader->layout, count, zone_name, error))
        return false;
    g_auto(Buffer) name = {0};
    g_auto(Buffer) type = {0};
    for (size_t i = 0; i < count; i++)
        if (!result_columns_set(reader->layout, i, unescape_cell(&name, &names), unescape_cell(&type, &types),
                                error))
            return false;
    for (size_t i = 0; reader->layout->has_unknown_zone && i < count; i++)
        keep_instants_as_text(&reader->layout->schema->fields[i]);
    return true;
}
