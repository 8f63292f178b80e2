/* A text file or a sheet is read as text, and each column is then cast to the type that all its values fit,
 * in all the files. Files that are laid out alike share one call of the reader. */
#include "driver/duckdb/file_views.h"

#include "driver/duckdb/readers/parquet_file.h"

#define MOST_NOTED_FILES 3
#define MOST_NOTED_COLUMNS 10

GPtrArray *file_view_find(DuckSession *session, const FileSource *source, const char *name,
                          GHashTable *options, GError **error) {
    g_autofree char *lower = g_ascii_strdown(name, -1), *file = g_strdup(name);
    const char *mark = strstr(lower, ".xlsx" SHEET_MARK);
    if (mark) {
        size_t length = (size_t)(mark - lower) + strlen(".xlsx");
        file[length] = '\0';
        g_hash_table_replace(options, "sheet", g_strdup(name + length + strlen(SHEET_MARK)));
    }
    return session->files->find(session->files, source->place, file, session->cancel, error);
}

/* One call of a reader, and the files that it reads. */
typedef struct {
    FileTable *table;
    GString *paths;
    const char *file_name;
} ViewPart;

static void view_part_clear(void *data) {
    ViewPart *part = data;
    file_table_unref(part->table);
    g_string_free(part->paths, true);
}

/* JSON's reader matches keys by their letter case, which the columns of several files need not share. */
static const char *own_spelling(const FileTable *table, const char *name) {
    const Outline *column = outline_find_member(table->columns, name);
    return column ? column->name : name;
}

static bool reads_alike(const FileTable *one, const FileTable *other, const Outline *columns) {
    for (guint i = 0; !one->select && columns->is_irregular && i < columns->members->len; i++) {
        const char *name = ((const Outline *)columns->members->pdata[i])->name;
        if (!g_str_equal(own_spelling(one, name), own_spelling(other, name)))
            return false;
    }
    return !one->offset && !other->offset && g_strcmp0(one->arguments, other->arguments) == 0 &&
           g_strcmp0(one->select, other->select) == 0 && g_strcmp0(one->filter, other->filter) == 0;
}

static bool add_part(const FileReading *reading, FileCache *cache, GArray *parts, Outline *columns,
                     GError **error) {
    g_autofree char *path = NULL;
    g_autoptr(FileTable) table = file_cache_read(cache, reading, &path, error);
    if (!table)
        return false;
    outline_merge(columns, table->columns);
    for (guint i = 0; parts->len < MOST_NOTED_FILES && i < table->notes->len; i++)
        receipt_add_note(reading->session->receipt, "`%s`: %s", reading->file->name,
                         (char *)table->notes->pdata[i]);
    if (!table->function)
        return true;
    ViewPart *last = parts->len ? &g_array_index(parts, ViewPart, parts->len - 1) : NULL;
    if (last && reads_alike(last->table, table, columns) &&
        !file_option_flag(reading->options, "filename", false)) {
        g_string_append(last->paths, ", ");
    } else {
        g_array_append_vals(parts,
                            &(ViewPart){g_steal_pointer(&table), g_string_new(NULL), reading->file->name}, 1);
        last = &g_array_index(parts, ViewPart, parts->len - 1);
    }
    duck_append_path(reading->session, last->paths, path);
    return true;
}

static void append_json_columns(GString *sql, const FileTable *table, const Outline *columns) {
    for (guint i = 0; i < columns->members->len; i++) {
        const Outline *column = columns->members->pdata[i];
        g_autofree char *type = outline_type(column, true);
        duck_append_string(g_string_append(sql, i ? ", " : ", columns = {"),
                           own_spelling(table, column->name));
        duck_append_string(g_string_append(sql, ": "), type);
    }
    g_string_append_c(sql, '}');
}

static void append_part(GString *sql, const ViewPart *part, const Outline *columns, bool has_file_name) {
    const FileTable *table = part->table;
    g_string_append_printf(sql, "SELECT %s", table->select ? table->select : "*");
    if (has_file_name) {
        duck_append_string(g_string_append(sql, ", "), part->file_name);
        g_string_append(sql, " AS filename");
    }
    g_string_append_printf(sql, " FROM (FROM %s([%s], hive_partitioning = false%s", table->function,
                           part->paths->str, table->arguments);
    if (!table->select)
        append_json_columns(sql, table, columns);
    g_string_append_c(sql, ')');
    if (table->offset)
        g_string_append_printf(sql, " OFFSET %zu", table->offset);
    g_string_append_printf(sql, ")%s", table->filter ? table->filter : "");
}

/* Empty files have no part, but may know their columns. */
static void append_no_rows(GString *sql, const Outline *columns) {
    for (guint i = 0; i < columns->members->len; i++) {
        g_string_append(sql, i ? ", NULL AS " : "SELECT NULL AS ");
        duck_append_name(sql, ((const Outline *)columns->members->pdata[i])->name);
    }
    g_string_append(sql, " WHERE false");
}

/* By name, or as one of all columns. */
static bool mentions(const char *query, const char *name) {
    g_autofree char *text = g_ascii_strdown(query, -1), *word = g_ascii_strdown(name, -1);
    for (const char *at = text; *word && (at = strstr(at, word)); at++)
        if ((at == text || !g_ascii_isalnum(at[-1])) && !g_ascii_isalnum(at[strlen(word)]))
            return true;
    return !strstr(text, "select") ||
           g_regex_match_simple("[^(]\\*\\s*(,|from|exclude|replace|$)", text, 0, 0);
}

static void append_columns(GString *sql, const Outline *columns, GHashTable *options, const char *name,
                           const char *query, Receipt *receipt) {
    TextHabits habits = outline_habits(columns, options);
    unsigned doubts = 0;
    for (guint i = 0; i < columns->members->len; i++) {
        const Outline *column = columns->members->pdata[i];
        g_auto(Typing) typing = outline_typing(column, &habits);
        g_string_append_printf(sql, "%s%s AS ", i ? ", " : "SELECT ", typing.sql);
        duck_append_name(sql, column->name);
        if (typing.doubt && mentions(query, column->name) && doubts++ < MOST_NOTED_COLUMNS)
            receipt_add_note(receipt, "Column `%s` of `%s`: %s", column->name, name, typing.doubt);
    }
    if (doubts > MOST_NOTED_COLUMNS)
        receipt_add_note(receipt, "More columns of `%s` stay text (%u). describe_table says why.", name,
                         doubts - MOST_NOTED_COLUMNS);
}

static char *text_view_sql(DuckSession *session, FileCache *cache, const GPtrArray *files,
                           const GPtrArray *own_options, const char *name, const char *query,
                           GError **error) {
    GHashTable *options = own_options->pdata[0]; /* they differ only in the sheet */
    g_autoptr(GArray) parts = g_array_new(false, false, sizeof(ViewPart));
    g_array_set_clear_func(parts, view_part_clear);
    g_autoptr(Outline) columns = outline_new(NULL);
    for (guint i = 0; i < files->len; i++)
        if (!add_part(&(FileReading){session, files->pdata[i], .options = own_options->pdata[i]}, cache,
                      parts, columns, error))
            return NULL;
    if (!columns->members->len)
        outline_member(columns, "column1", strlen("column1"));
    bool has_file_name = parts->len && file_option_flag(options, "filename", false);
    if (has_file_name && outline_find_member(columns, "filename")) {
        g_set_error(error, ROWTAP_ERROR, ERROR_INVALID,
                    "`%s` has a column `filename`, so the option cannot add one.", name);
        return NULL;
    }
    if (!duck_make_room_for_view(session, columns->members->len, error))
        return NULL;
    GString *sql = g_string_new(NULL);
    append_columns(sql, columns, options, name, query, session->receipt);
    g_string_append(sql, has_file_name ? ", filename FROM (" : " FROM (");
    for (guint i = 0; i < parts->len; i++)
        append_part(g_string_append(sql, i ? " UNION ALL BY NAME " : ""), &g_array_index(parts, ViewPart, i),
                    columns, has_file_name);
    if (!parts->len || files->len > 1)
        append_no_rows(g_string_append(sql, parts->len ? " UNION ALL BY NAME " : ""), columns);
    return g_string_free(g_string_append_c(sql, ')'), false);
}

char *file_view_sql(DuckSession *session, FileSource *source, const GPtrArray *names, GHashTable *options,
                    const char *query, GError **error) {
    g_autoptr(GPtrArray) files = data_file_array_new();
    g_autoptr(GPtrArray) own_options = g_ptr_array_new_with_free_func((GDestroyNotify)g_hash_table_unref);
    for (guint i = 0; i < names->len; i++) {
        g_autoptr(GHashTable) own = file_options_copy(options); /* each name may have its sheet */
        GPtrArray *found = file_view_find(session, source, names->pdata[i], own, error);
        if (!found)
            return NULL;
        g_ptr_array_extend_and_steal(files, found);
        while (own_options->len < files->len)
            g_ptr_array_add(own_options, g_hash_table_ref(own));
    }
    guint parquet_count = 0;
    for (guint i = 0; i < files->len; i++)
        parquet_count += file_is_parquet(files->pdata[i]);
    char *sql = NULL;
    if (parquet_count == 0)
        sql = text_view_sql(session, source->cache, files, own_options, names->pdata[0], query, error);
    else if (parquet_count == files->len)
        sql = parquet_file_sql(session, (const DataFile *const *)files->pdata, files->len, options, error);
    else
        g_set_error(
            error, ROWTAP_ERROR, ERROR_INVALID,
            "`%s` takes in Parquet files and others. Read each kind apart, and join the two with UNION "
            "ALL BY NAME.",
            (const char *)names->pdata[0]);
    duck_watch(session, g_steal_pointer(&files));
    return sql;
}
