/* Implements profile_table: chooses the columns, runs the profiler, and writes its figures as JSON. */
#include "access/secret_names.h"
#include "catalog/fuzzy.h"
#include "catalog/profile/profiler.h"
#include "catalog/suggest.h"
#include "tools/common/reply.h"
#include "tools/tool.h"

#define MOST_COLUMNS 100
#define ATTEMPT_SECONDS 15
#define ATTEMPT_SHARE 0.4 /* of the time left, so that two attempts end before the query timeout */

/* Gives the place (a guint) of each chosen column among the table's catalog rows. */
static GArray *choose_columns(const CatalogEntry *table, json_t *wanted, GError **error) {
    g_autoptr(GPtrArray) names = rows_column(table->rows, COLUMNS_NAME);
    g_autoptr(GArray) chosen = g_array_new(false, false, sizeof(guint));
    size_t count = json_array_size(wanted) ? json_array_size(wanted) : names->len;
    for (guint i = 0; i < MIN(count, MOST_COLUMNS + 1); i++) {
        const char *name = json_string_value(json_array_get(wanted, i));
        guint row = i;
        if (name && !g_ptr_array_find(names, fuzzy_find(name, names), &row)) {
            g_autoptr(GString) advice = g_string_new(NULL);
            fuzzy_append_advice(advice, name, names, "Columns");
            g_set_error(error, ROWTAP_ERROR, ERROR_UNKNOWN_COLUMN,
                        "The column `%s` does not exist in `%s`.%s", name, table->table, advice->str);
            return NULL;
        }
        g_array_append_val(chosen, row);
    }
    return g_steal_pointer(&chosen);
}

static json_t *describe_sample(const TableProfile *profile) {
    g_autoptr(GString) note = g_string_new(NULL);
    if (profile->is_sampled)
        g_string_append_printf(
            note, " Figures describe only %s; %s may have other values.",
            profile->sample.sampling == SAMPLING_SPREAD ? "a sample spread over the table"
            : source_has_previews(profile->source)
                ? "the first rows that the engine gave, not a random sample"
                : "the first rows that the engine gave (for `top`, maybe other ones), not a random sample",
            profile->sample.filter ? "the other rows that meet `where`" : "the whole table");
    if (profile->has_long_values)
        g_string_append(note,
                        " Long values made the sample smaller: leave their columns out for a larger one.");
    if (profile->lacks_common_values)
        g_string_append(note, " Some columns' common values could not be counted.");
    g_autoptr(GPtrArray) secrets = g_ptr_array_new();
    for (size_t i = 0; i < profile->count; i++)
        if (secret_names_match(profile->columns[i].name))
            g_ptr_array_add(secrets, (void *)profile->columns[i].name);
    if (secrets->len) {
        fuzzy_append_list(g_string_append(note, " No values are shown of columns named like secrets: "),
                          secrets, MOST_COLUMNS);
        g_string_append_c(note, '.');
    }
    return note->len ? json_string(note->str + 1) : NULL;
}

static void append_head(Buffer *out, const TableProfile *profile, const Rows *tables) {
    int64_t size = profile->is_sampled ? -1 : (int64_t)profile->rows_read;
    if (profile->is_sampled && !profile->sample.filter && rows_count(tables) &&
        rows_table_size(tables, 0) >= (int64_t)profile->rows_read)
        size = rows_table_size(tables, 0);
    bool is_estimated = profile->is_sampled && size >= 0 && rows_flag(tables, 0, TABLES_ESTIMATED);
    reply_append_json(
        out,
        json_pack("{so so* sb so* so*}", "total_rows", size < 0 ? json_null() : json_integer(size),
                  "estimated", is_estimated ? json_true() : NULL, "sampled", profile->is_sampled,
                  "sample_rows", profile->is_sampled ? json_integer((json_int_t)profile->rows_read) : NULL,
                  "note", describe_sample(profile)));
    out->length--; /* the object stays open */
    buffer_append_string(out, ",\"columns\":[");
}

static void append_column(Buffer *out, const ProfiledColumn *column, const char *type,
                          const ColumnSummary *summary) {
    reply_append_json(out, json_pack("{ss ss ss*}", "name", column->name, "type", type ? type : "", "error",
                                     summary->failure));
    if (summary->failure)
        return;
    out->length--; /* the values are JSON text already, exact where jansson would not be */
    reply_append_format(out, ",\"nulls\":%" G_GUINT64_FORMAT, summary->nulls);
    if (column->depth != PROFILE_OPAQUE)
        reply_append_format(out, ",\"distinct\":%" G_GUINT64_FORMAT, summary->distinct);
    if (summary->least)
        reply_append_format(out, ",\"min\":%s,\"max\":%s", summary->least, summary->greatest);
    if (summary->common)
        reply_append_format(out, ",\"top\":%s", summary->common);
    buffer_append_byte(out, '}');
}

static void append_tail(const Reply *reply, Buffer *out, size_t count, Cut cut) {
    if (cut == CUT_COUNT)
        reply_append_format(out, "],\"truncated\":true,\"hint\":\"Cut at %zu columns. %s\"}", count,
                            (const char *)reply->data);
    else
        reply_close_list(reply, out, count, cut);
}

static ProfiledColumn plan_column(Dialect dialect, const Rows *columns, size_t row) {
    ProfiledColumn column = profile_plan_column(dialect, rows_text(columns, row, COLUMNS_NAME),
                                                rows_text(columns, row, COLUMNS_TYPE));
    /* An enum is counted as its labels would be. */
    if (rows_text(columns, row, COLUMNS_ENUM_LABELS) && profile_plan_column(dialect, NULL, "text").fetching)
        column.fetching = FETCHING_WHOLE;
    if (rows_flag(columns, row, COLUMNS_HAS_ODD_COLLATION) && column.fetching != FETCHING_TYPE)
        column.fetching = FETCHING_NONE;
    if (secret_names_match(column.name))
        return (ProfiledColumn){.name = column.name, .depth = PROFILE_UNORDERED, .is_unreadable = true};
    return column;
}

static bool run_profiler(const Invocation *invocation, TableProfile *profile, GError **error) {
    const char *where = json_value_string(invocation->arguments, "where");
    profile->sample.filter = where ? sample_admit_filter(profile->sample.dialect, where, error) : NULL;
    if (where && !profile->sample.filter)
        return false;
    double seconds = cancel_share_of_time(invocation->access->cancel, ATTEMPT_SHARE, ATTEMPT_SECONDS);
    if (profiler_run(profile, seconds, invocation->access, error))
        return true;
    if (where) {
        profile->sample.sampling = SAMPLING_FIRST;
        g_autoptr(GString) sql = g_string_new(NULL);
        sample_append_query(sql, &profile->sample, "1");
        suggest_names(invocation->resolver, &(SqlText){.text = sql->str, .length = sql->len},
                      invocation->access, *error);
    }
    return false;
}

/* A preview is of one table, so of date shards it takes the newest. NULL for any other table. */
static char *choose_shard(const Invocation *invocation, const CatalogEntry *table, const Rows *tables) {
    if (!source_has_previews(resolver_source(invocation->resolver)) ||
        !rows_flag(tables, 0, TABLES_PARTITION_COUNT) || json_value_string(invocation->arguments, "where"))
        return NULL;
    g_autoptr(Rows) all =
        resolver_ask(invocation->resolver, CATALOG_TABLES, table->database, NULL, invocation->access, NULL);
    return all ? g_strdup(rows_last_part(all, table->table)) : NULL;
}

static Rows *list_table(const Invocation *invocation, const CatalogEntry *table, GError **error) {
    return resolver_ask(invocation->resolver, CATALOG_TABLES, table->database, table->table,
                        invocation->access, error);
}

static bool profile_and_reply(const Invocation *invocation, const CatalogEntry *table, const GArray *chosen,
                              GError **error) {
    ProfiledColumn columns[MOST_COLUMNS];
    g_auto(TableProfile) profile = {
        .source = resolver_source(invocation->resolver),
        .sample = {.database = table->database, .sampling = SAMPLING_SPREAD},
        .columns = columns,
        .count = MIN(chosen->len, MOST_COLUMNS),
    };
    if (!source_dialect(profile.source, invocation->access, &profile.sample.dialect, error))
        return false;
    /* Where only the first rows can be read, the table's size matters only once they prove to be a sample. */
    bool lists_first = source_has_previews(profile.source) || sample_is_possible(&profile.sample);
    g_autoptr(Rows) tables = lists_first ? list_table(invocation, table, error) : rows_new();
    if (!tables)
        return false;
    g_autofree char *shard = choose_shard(invocation, table, tables);
    profile.sample.table = shard ?: table->table;
    profile.is_stored = rows_count(tables) && !rows_is_view(tables, 0);
    profile.sample.table_rows = profile.is_stored ? (uint64_t)MAX(rows_table_size(tables, 0), 0) : 0;
    for (size_t i = 0; i < profile.count; i++)
        columns[i] = plan_column(profile.sample.dialect, table->rows, g_array_index(chosen, guint, i));
    if (!run_profiler(invocation, &profile, error))
        return false;
    if (!lists_first && profile.is_sampled && !profile.sample.filter) {
        Rows *listed = list_table(invocation, table, error);
        if (!listed)
            return false;
        rows_take(tables, listed);
    }

    profile.is_sampled |= shard != NULL;
    if (shard)
        receipt_add_note(invocation->access->receipt, "Only the newest shard, `%s`, was read.", shard);
    g_auto(Reply) reply = invocation_reply(invocation, append_tail, "Name the others in `columns`.");
    append_head(reply.out, &profile, tables);
    for (size_t i = 0; i < profile.count && reply_start_item(&reply); i++)
        append_column(reply.out, &columns[i],
                      rows_text(table->rows, g_array_index(chosen, guint, i), COLUMNS_TYPE),
                      &profile.summaries[i]);
    return reply_finish(&reply, profile.count < chosen->len ? CUT_COUNT : CUT_NONE, error);
}

static bool run(const Invocation *invocation, GError **error) {
    g_auto(CatalogEntry) table = {0};
    if (!invocation_find_table(invocation, &table, error))
        return false;
    g_autoptr(GArray) chosen =
        choose_columns(&table, argument_value(invocation->arguments, "columns"), error);
    return chosen && profile_and_reply(invocation, &table, chosen, error);
}

static const Property column[] = {
    {"name", PROPERTY_STRING, .is_required = true},
    {"type", PROPERTY_STRING, .is_required = true},
    {"nulls", .type = PROPERTY_INTEGER},
    {"distinct", .type = PROPERTY_INTEGER},
    {"min", .type = PROPERTY_ANY},
    {"max", .type = PROPERTY_ANY},
    {"top", PROPERTY_ARRAY, .description = "The most common values, as [value, count]", .is_list = true},
    {"error", .type = PROPERTY_STRING},
    {0},
};

const Tool tool_profile_table = {
    .name = "profile_table",
    .title = "Profile a table",
    .description = "Per column: nulls, distinct count, range, top values. Samples big tables.",
    .arguments =
        (const Property[]){PROPERTY_TABLE,
                           PROPERTY_DATABASE,
                           {"columns", PROPERTY_STRING, .description = "Default: all", .is_list = true},
                           {"where", PROPERTY_STRING, .description = "SQL condition"},
                           {0}},
    .result =
        (const Property[]){
            {"total_rows", PROPERTY_INTEGER, .is_required = true, .is_nullable = true},
            {"estimated", .type = PROPERTY_BOOLEAN},
            {"sampled", PROPERTY_BOOLEAN, .is_required = true},
            {"sample_rows", .type = PROPERTY_INTEGER},
            {"note", .type = PROPERTY_STRING},
            {"columns", PROPERTY_OBJECT, .is_list = true, .is_required = true, .members = column},
            PROPERTIES_OF_A_CUT,
            PROPERTIES_OF_A_RECEIPT,
            {0},
        },
    .run = run,
};
