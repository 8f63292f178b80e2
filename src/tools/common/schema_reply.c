/* Fits the lines of tables into a reply, and reads what their snapshots lack or have out of date. */
#include "tools/common/schema_reply.h"

#include "catalog/fuzzy.h"
#include "catalog/row_counts.h"

#define DETAIL_TOKENS 5000
#define OVERVIEW_TOKENS 1500
#define MOST_NAMED 20

static SchemaTable table_at(const SchemaReply *schemas, size_t index) {
    return g_array_index(schemas->tables, SchemaTable, index);
}

static Reply start_reply(const SchemaReply *schemas, uint64_t tokens, ReplyTail *tail) {
    Reply reply = invocation_reply(schemas->invocation, tail, schemas);
    reply.out = &schemas->invocation->result->text;
    if (schemas->invocation->call->caller->is_unconfined) /* a person can scroll */
        tokens = G_MAXINT;
    reply.max_tokens = reply.max_tokens ? MIN(reply.max_tokens, tokens) : tokens;
    reply.is_plain = true;
    reply.receipt = NULL;
    return reply;
}

/* The reply is plain text, so the notes and the bill are its last lines. */
static void append_closing(const SchemaReply *schemas, Buffer *out) {
    buffer_append_string(out, schemas->remarks->str);
    Receipt *receipt = schemas->invocation->access->receipt;
    g_auto(GStrv) notes = receipt_notes(receipt);
    for (GStrv note = notes; *note; note++)
        reply_append_format(out, "Note: %s\n", *note);
    if (receipt_has_bill(receipt))
        reply_append_format(out, "bytes_billed: %" G_GUINT64_FORMAT "\n", receipt_bytes_billed(receipt));
}

static void name_the_rest(const Reply *reply, Buffer *out, size_t count, Cut cut G_GNUC_UNUSED) {
    const SchemaReply *schemas = reply->data;
    if (schemas->paths->len < 2 * reply->max_tokens) /* about half of the reply */
        buffer_append_string(out, schemas->paths->str);
    guint most = (guint)MIN(MOST_NAMED, reply->max_tokens / MOST_NAMED);
    g_autoptr(GPtrArray) rest = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = count; i < schemas->tables->len; i++)
        g_ptr_array_add(
            rest, rest->len < most ? schema_table_spell(table_at(schemas, i), schemas->bare_database) : NULL);
    g_autoptr(GString) list = g_string_new(NULL);
    fuzzy_append_list(list, rest, most);
    if (rest->len)
        reply_append_format(out, "Also matching (search by name for columns): %s\n", list->str);
    append_closing(schemas, out);
}

/* A broken view must not fail the search. */
static bool append_unreadable(GString *out, const SchemaReply *schemas, SchemaTable table,
                              const GError *failure, GError **error) {
    if (!error_is(failure, ERROR_QUERY) && !error_is(failure, ERROR_UNKNOWN_TABLE)) {
        g_propagate_error(error, g_error_copy(failure));
        return false;
    }
    g_autofree char *name = schema_table_spell(table, schemas->bare_database);
    g_string_append_printf(out, "%s -- cannot be read: %.*s\n", name, (int)strcspn(failure->message, "\n"),
                           failure->message);
    return true;
}

/* A table that has just been dropped gets no line. */
static bool append_table(GString *out, const SchemaReply *schemas, RowCounts *counts, SchemaTable table,
                         GError **error) {
    const Invocation *invocation = schemas->invocation;
    const char *name = schema_table_name(table);
    TableStyle style = schemas->style;
    if (table.snapshot->has_only_names || table.snapshot->is_outline) {
        g_autoptr(GError) failure = NULL;
        g_autoptr(SchemaSnapshot) own =
            snapshot_read(resolver_source(invocation->resolver), table.snapshot->database, name,
                          invocation->access, &failure);
        if (own && rows_count(own->tables))
            table_text_append(out, (SchemaTable){own, 0}, style);
        return own || append_unreadable(out, schemas, table, failure, error);
    }
    if (!row_counts_find(counts, table, &style.counts, &style.count_row, error))
        return false;
    if (style.count_row < rows_count(style.counts))
        table_text_append(out, table, style);
    return true;
}

bool schema_reply_append_details(const SchemaReply *schemas, size_t wanted, size_t *shown, GError **error) {
    g_auto(Reply) reply = start_reply(schemas, DETAIL_TOKENS, name_the_rest);
    g_autoptr(RowCounts) counts = row_counts_new(resolver_source(schemas->invocation->resolver),
                                                 schemas->start_time, schemas->invocation->access);
    if (schemas->whole_source)
        row_counts_foresee(counts, schemas->whole_source, (const SchemaTable *)(void *)schemas->tables->data,
                           wanted);
    g_autoptr(GString) line = g_string_new(NULL);
    for (size_t i = 0; i < wanted && reply_start_item(&reply); i++) {
        if (!append_table(g_string_truncate(line, 0), schemas, counts, table_at(schemas, i), error))
            return false;
        buffer_append(reply.out, line->str, line->len);
    }
    bool fits = reply_finish(&reply, CUT_NONE, error);
    *shown = reply.count;
    return fits;
}

static void count_the_rest(const Reply *reply, Buffer *out, size_t count, Cut cut G_GNUC_UNUSED) {
    size_t rest = ((const SchemaReply *)reply->data)->tables->len - count;
    if (rest)
        reply_append_format(out, " and %zu more, which list_tables gives", rest);
    buffer_append_byte(out, '\n');
    append_closing(reply->data, out);
}

typedef struct {
    SchemaTable table;
    int64_t size;
} SizedTable;

static int compare_sizes(const void *one, const void *other) {
    int64_t left = ((const SizedTable *)one)->size, right = ((const SizedTable *)other)->size;
    return (left < right) - (left > right);
}

bool schema_reply_append_overview(const SchemaReply *schemas, const char *where, GError **error) {
    g_autoptr(GArray) sized = g_array_new(false, false, sizeof(SizedTable));
    for (guint i = 0; i < schemas->tables->len; i++) {
        SchemaTable table = table_at(schemas, i);
        g_array_append_val(sized, ((SizedTable){table, rows_table_size(table.snapshot->tables, table.row)}));
    }
    g_array_sort(sized, compare_sizes);
    g_auto(Reply) reply = start_reply(schemas, OVERVIEW_TOKENS, count_the_rest);
    bool is_billed = table_at(schemas, sized->len - 1).snapshot->has_only_names;
    reply_append_format(reply.out, "%u tables in %s%s: search with words for their columns. Largest first:\n",
                        sized->len, where, is_billed ? "" : ", too many to show");
    for (guint i = 0; i < sized->len && reply_start_item(&reply); i++) {
        g_autofree char *name =
            schema_table_spell(g_array_index(sized, SizedTable, i).table, schemas->bare_database);
        reply_append_format(reply.out, "%s%s", i ? ", " : "", name);
    }
    return reply_finish(&reply, CUT_NONE, error);
}
