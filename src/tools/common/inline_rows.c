/* Runs a query and writes its rows into the tool's result as JSON, until they end or reach a limit.
 *
 * Under a limit of tokens a model is reading, so the rows are held back, and the longest values are shortened
 * before any row is dropped. With none, a program may be, so the rows go straight into the reply and a value
 * is shortened only if its row could never be sent. */
#include "tools/common/inline_rows.h"

#include "base/json_text.h"
#include "base/memory.h"
#include "data/number.h"
#include "format/json_row.h"
#include "source/result_stream.h"
#include "tools/common/held_rows.h"

#define DEFAULT_ROWS 1000
#define MOST_ROWS 10000
#define MOST_ROW_BYTES (4 * LIMIT_REPLY_BYTES) /* the wire may spell a value longer than the reply does */
#define MOST_BYTES_READ (256 * MEBIBYTE)       /* for rows of which only the starts will be shown */
#define ROOM_BYTES (LIMIT_REPLY_BYTES / 2)     /* a reply holds its rows twice */
#define LONGEST_TOKEN_BYTES 128
#define BATCH_ROWS 256      /* small enough to stay in the cache, and to allocate for one row */
#define COPIES_OF_A_REPLY 4 /* the result, the message that holds it twice, and room for both to grow */
#define UNCLAIMED_BYTES (2 * MEBIBYTE)
#define MOST_NAMED_COLUMNS 20
#define STAND_IN_BYTES 64 /* what a shortened value takes besides its start */
#define SEARCH_PRECISION 32

static const Shortening NOT_SHORTENED = {SIZE_MAX, SIZE_MAX};
static const Shortening SHORTEST = {HELD_ROWS_SHORT_BYTES, HELD_ROWS_SHORT_BYTES - STAND_IN_BYTES};
/* Where rows are dropped in any case, a few more of them are not worth the loss of each sentence. */
static const Shortening SHORT = {200, 40};

const Property inline_rows_result[] = {
    {"columns", PROPERTY_STRING, .is_list = true, .is_required = true},
    {"types", PROPERTY_STRING, .is_list = true, .is_required = true},
    {"rows", PROPERTY_ARRAY, .is_list = true, .is_required = true},
    {"row_count", PROPERTY_INTEGER, .is_required = true},
    {"truncated", PROPERTY_BOOLEAN, .is_required = true},
    {"hint", .type = PROPERTY_STRING},
    PROPERTIES_OF_A_RECEIPT,
    {0},
};

typedef struct {
    Reply reply;
    ToolResult *result;
    const char *advice;
    Schema *schema;
    size_t *first_shortened; /* for each column, the first row in which it is; SIZE_MAX if none */
    size_t max_rows, count;
    Cut cut;          /* why rows are missing */
    Cut shortened;    /* why values are */
    const char *stop; /* why reading stopped, if it was not for a limit of the reply */
    HeldRows *held;   /* NULL if there is no limit of tokens */
    size_t next_check;
} InlineRows;

static void inline_rows_clear(InlineRows *rows) {
    reply_clear(&rows->reply);
    schema_free(rows->schema);
    g_free(rows->first_shortened);
    held_rows_free(rows->held);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(InlineRows, inline_rows_clear)

/* Lists the columns that have a shortened value in the first `count` rows, and says whether there are any. */
static bool name_shortened(const InlineRows *rows, size_t count, Buffer *names) {
    size_t found = 0;
    for (size_t i = 0; i < rows->schema->count; i++) {
        const char *name = rows->schema->fields[i].name;
        if (rows->first_shortened[i] < count && found++ < MOST_NAMED_COLUMNS)
            reply_append_format(names, "%s`%s`", found > 1 ? ", " : "", name ? name : "");
    }
    if (found > MOST_NAMED_COLUMNS)
        reply_append_format(names, " and %zu more", found - MOST_NAMED_COLUMNS);
    return found > 0;
}

static void append_tail(const Reply *reply, Buffer *out, size_t count, Cut cut) {
    const InlineRows *rows = reply->data;
    buffer_append_string(out, "],\"row_count\":");
    buffer_end_at(out, number_write_integer(buffer_reserve(out, NUMBER_TEXT_MAX), (int64_t)count));
    g_auto(Buffer) names = {0}, hint = {0};
    if (!name_shortened(rows, count, &names) && cut == CUT_NONE) {
        buffer_append_string(out, ",\"truncated\":false}");
        return;
    }
    if (cut == CUT_COUNT)
        reply_append_format(&hint, "Cut at max_rows=%zu.", count);
    else if (rows->stop && count == rows->count)
        buffer_append_string(&hint, rows->stop);
    else
        reply_append_reason(reply, &hint, cut ? cut : rows->shortened);
    if (names.length)
        reply_append_format(&hint, " %s values in %s are shortened.",
                            cut ? "Long" : "No row is missing, but long", buffer_string(&names));
    reply_append_format(&hint, " %s", rows->advice);
    buffer_append_string(out, ",\"truncated\":true,\"hint\":");
    json_text_append_string(out, hint.data, hint.length);
    buffer_append_byte(out, '}');
}

static void forget_shortened(InlineRows *rows) {
    for (size_t i = 0; i < rows->schema->count; i++)
        rows->first_shortened[i] = SIZE_MAX;
}

/* The limit that the first `count` held rows would pass in this form, or CUT_NONE. */
static Cut try_shortening(InlineRows *rows, size_t count, Shortening shortening) {
    Buffer *out = rows->reply.out;
    size_t head = out->length;
    for (size_t row = 0; row < count; row++) {
        buffer_append_string(out, row ? "," : "");
        held_rows_append(rows->held, row, shortening, out, rows->first_shortened, row);
    }
    Cut limit = reply_try(&rows->reply, count, count < rows->count ? rows->shortened : rows->cut);
    out->length = head;
    forget_shortened(rows);
    return limit;
}

static Shortening shortening_over(size_t longest) {
    return (Shortening){longest, longest - STAND_IN_BYTES};
}

/* The mildest that lets all rows fit, if any does. */
static Shortening choose_shortening(InlineRows *rows) {
    size_t low = SHORTEST.longest, high = held_rows_longest(rows->held);
    bool is_overfull = rows->cut == CUT_TOKENS;
    Cut limit = !high         ? CUT_NONE
                : is_overfull ? CUT_TOKENS
                              : try_shortening(rows, rows->count, NOT_SHORTENED);
    if (!limit)
        return NOT_SHORTENED;
    rows->shortened = limit;
    if (is_overfull || try_shortening(rows, rows->count, SHORTEST))
        return try_shortening(rows, 1, SHORT) ? SHORTEST : SHORT;
    while (high - low > low / SEARCH_PRECISION) { /* upwards by doubling, so that no trial is huge */
        size_t middle = MIN(2 * low, (low + high) / 2);
        *(try_shortening(rows, rows->count, shortening_over(middle)) ? &high : &low) = middle;
    }
    return shortening_over(low);
}

static void append_held_rows(InlineRows *rows) {
    Shortening shortening = choose_shortening(rows);
    for (size_t row = 0; row < rows->count && reply_start_item(&rows->reply); row++)
        held_rows_append(rows->held, row, shortening, rows->reply.out, rows->first_shortened, row);
}

static void hold_row(InlineRows *rows, const Batch *batch, size_t row) {
    if (held_rows_least_size(rows->held) > rows->next_check) {
        rows->next_check = 2 * held_rows_least_size(rows->held); /* so that checking stays linear */
        rows->cut = try_shortening(rows, rows->count, SHORTEST);
        if (rows->cut)
            return;
    }
    held_rows_add(rows->held, batch, row);
    rows->count++;
}

static void append_row(InlineRows *rows, const Batch *batch, size_t row, size_t size) {
    Reply *reply = &rows->reply;
    if (!reply_start_item(reply)) {
        rows->cut = reply->overflow;
        return;
    }
    size_t start = reply->out->length;
    if (size < ROOM_BYTES)
        json_row_append(reply->out, batch, row);
    if (size >= ROOM_BYTES || reply_measure(reply, reply->out->data + start, reply->out->length - start)) {
        size_t share = ROOM_BYTES / 8 / batch->schema->count; /* escapes may make it that much longer */
        g_autoptr(HeldRows) held = held_rows_new(ROOM_BYTES);
        held_rows_add(held, batch, row);
        reply->out->length = start;
        held_rows_append(held, 0, (Shortening){MAX(share, SHORT.longest), SHORT.start}, reply->out,
                         rows->first_shortened, rows->count);
        rows->shortened = CUT_BYTES;
    }
    rows->count++;
}

/* The bytes of a row's text and binary values. They are counted only in a batch that has large ones. */
static size_t large_row_size(const Batch *batch, size_t row) {
    if (!batch_is_large(batch))
        return 0;
    size_t bytes = 0;
    for (size_t i = 0; i < batch->schema->count; i++) {
        const Column *column = &batch->columns[i];
        if (column->tags[row] == CELL_TEXT || column->tags[row] == CELL_BYTES)
            bytes += column->cells[row].span.length;
    }
    return bytes;
}

/* Each reply is bounded, but many large ones at once could still take all of the memory. */
static bool claim_room(InlineRows *rows, size_t row_size, GError **error) {
    ToolResult *result = rows->result;
    size_t kept = rows->held ? held_rows_size(rows->held) : result->structured.length;
    size_t needed = COPIES_OF_A_REPLY * (kept + MIN(row_size, ROOM_BYTES));
    if (needed <= result->claimed + UNCLAIMED_BYTES)
        return true;
    if (!memory_claim(needed - result->claimed, error))
        return false;
    result->claimed = needed;
    return true;
}

static bool take_rows(InlineRows *rows, const Batch *batch, GError **error) {
    for (size_t row = 0; row < batch->rows && rows->cut == CUT_NONE; row++) {
        size_t size = large_row_size(batch, row);
        if (rows->count == rows->max_rows)
            rows->cut = CUT_COUNT;
        else if (!claim_room(rows, size, error))
            return false;
        else if (rows->held)
            hold_row(rows, batch, row);
        else
            append_row(rows, batch, row, size);
    }
    return true;
}

static void begin_reply(InlineRows *rows, const Schema *schema) {
    rows->schema = schema_copy(schema);
    rows->first_shortened = g_new(size_t, schema->count);
    forget_shortened(rows);
    buffer_append_byte(rows->reply.out, '{');
    reply_append_columns(rows->reply.out, schema);
    buffer_append_string(rows->reply.out, ",\"rows\":[");
}

/* Reads one row past the cap, which tells a result that was cut from one that just fits. */
static bool read_rows(ResultStream *stream, void *data, GError **error) {
    InlineRows *rows = data;
    begin_reply(rows, result_stream_schema(stream));
    g_autoptr(Batch) batch = batch_new(result_stream_schema(stream), MIN(rows->max_rows + 1, BATCH_ROWS));
    batch->row_bytes_limit = MOST_ROW_BYTES;
    size_t bytes_read = 0;
    for (Fetch fetch = FETCH_MORE; fetch == FETCH_MORE && rows->cut == CUT_NONE;) {
        batch->row_limit = MIN(batch->row_limit, rows->max_rows + 1 - rows->count);
        g_autoptr(GError) failure = NULL;
        fetch = result_stream_fetch(stream, batch, &failure);
        if (failure && !error_is(failure, ERROR_ROW_TOO_LARGE)) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return false;
        }
        bool has_read_enough = bytes_read > MOST_BYTES_READ && batch->rows;
        bytes_read += batch->bytes.length + batch->nested_cells * BATCH_CELL_BYTES;
        if (!has_read_enough && !take_rows(rows, batch, error))
            return false;
        if ((failure || has_read_enough) && rows->cut == CUT_NONE) {
            rows->cut = rows->count == rows->max_rows ? CUT_COUNT : CUT_BYTES;
            rows->stop = has_read_enough ? "Cut after reading 256 MiB."
                                         : "Cut before a row of over 32 MiB: leave out its largest column.";
        }
    }
    return true;
}

bool inline_rows_run(const Invocation *invocation, const SqlText *sql, const char *advice, GError **error) {
    ToolResult *result = invocation->result;
    result->sql = g_strndup(sql->text, sql->length);
    size_t max_rows = MIN(argument_count(invocation->arguments, "max_rows", DEFAULT_ROWS), MOST_ROWS);
    g_auto(InlineRows) rows = {
        .result = result, .advice = advice, .max_rows = max_rows, .shortened = CUT_TOKENS};
    rows.reply = invocation_reply(invocation, append_tail, &rows);
    if (rows.reply.max_tokens) {
        size_t tokens = MIN(rows.reply.max_tokens, ROOM_BYTES);
        rows.held = held_rows_new(MIN(tokens * LONGEST_TOKEN_BYTES, ROOM_BYTES));
        rows.next_check = 2 * tokens;
    }
    if (!source_read_with(resolver_source(invocation->resolver), sql, max_rows + 1, read_rows, &rows,
                          invocation->access, error))
        return false;
    if (rows.held)
        append_held_rows(&rows);
    if (!reply_finish(&rows.reply, rows.cut, error))
        return false;
    result->rows = rows.reply.count;
    return true;
}
