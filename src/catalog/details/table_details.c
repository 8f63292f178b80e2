/* Gathers a table's details, and joins the rows of each into a line. */
#include "catalog/details/table_details.h"

#include "catalog/details/create_statement.h"
#include "catalog/privacy/protection.h"
#include "catalog/visibility.h"
#include "sql/generate/quote.h"
#include "sql/lex/lexer.h"

/* Definitions may wait for a lock on the table, which its columns did not. */
#define MOST_SECONDS 8

static bool is_kind(const Rows *rows, size_t row, const char *kind) {
    return g_strcmp0(rows_text(rows, row, DETAILS_KIND), kind) == 0;
}

static void add_references(Rows *details, const Rows *references) {
    for (size_t row = 0; row < rows_count(references); row++) {
        const char *cells[DETAILS_WIDTH] = {
            [DETAILS_KIND] = DETAIL_REFERENCE,
            [DETAILS_NAME] = rows_text(references, row, REFERENCES_CONSTRAINT),
            [DETAILS_COLUMN] = rows_text(references, row, REFERENCES_COLUMN),
            [DETAILS_SEQUEL] = rows_text(references, row, REFERENCES_TARGET_COLUMN),
            [DETAILS_DATABASE] = rows_text(references, row, REFERENCES_TARGET_DATABASE),
            [DETAILS_TABLE] = rows_text(references, row, REFERENCES_TARGET_TABLE)};
        rows_add(details, cells, DETAILS_WIDTH);
    }
}

/* The rows grow meanwhile, but their strings stay where they are. */
static void expand_rows(TableDetails *details, Receipt *receipt) {
    Rows *rows = details->rows;
    g_autoptr(GPtrArray) shown = rows_column(details->table->rows, COLUMNS_NAME);
    for (size_t row = 0; row < rows_count(rows); row++) {
        const char *text = rows_text(rows, row, DETAILS_TEXT);
        if (text && is_kind(rows, row, DETAIL_CREATE))
            create_statement_read(rows, details->dialect, text, rows_text(rows, row, DETAILS_NAME));
        else if (text && is_kind(rows, row, DETAIL_COLUMN) &&
                 !g_ptr_array_find_with_equal_func(shown, text, g_str_equal, NULL))
            rows_add_withheld(details->table->rows, text);
        else if (text && is_kind(rows, row, DETAIL_NOTE))
            receipt_add_note(receipt, "%s", text);
        else if (!text && is_kind(rows, row, DETAIL_VIEW))
            receipt_add_note(receipt, "This is a view, whose SQL the login may not see.");
    }
}

/* Runs of digits count as numbers, so that `p2` comes before `p10`. */
static int compare_cells(const Rows *rows, size_t one, size_t other, DetailsColumn column) {
    const char *left = rows_text(rows, one, column) ?: "", *right = rows_text(rows, other, column) ?: "";
    for (; *left && *right; left++, right++) {
        size_t left_digits = strspn(left, "0123456789"), right_digits = strspn(right, "0123456789");
        if (left_digits && right_digits && left_digits != right_digits)
            return left_digits < right_digits ? -1 : 1;
        if (*left != *right)
            break;
    }
    return (guchar)*left - (guchar)*right;
}

/* 0 if the rows belong to one detail. */
static int compare_details(const Rows *rows, size_t one, size_t other) {
    int order = is_kind(rows, one, DETAIL_PARTITION) ? compare_cells(rows, one, other, DETAILS_POSITION) : 0;
    static const DetailsColumn identity[] = {DETAILS_DATABASE, DETAILS_TABLE, DETAILS_NAME, DETAILS_TEXT};
    for (size_t i = 0; i < G_N_ELEMENTS(identity) && !order; i++)
        order = compare_cells(rows, one, other, identity[i]);
    return order;
}

static bool mentions_withheld(const TableDetails *details, const char *sql) {
    SqlLexer lexer = sql_lexer_start(details->dialect, sql, strlen(sql));
    for (SqlToken token; sql_lexer_next(&lexer, &token) && token.kind != SQL_TOKEN_INVALID;) {
        g_autofree char *name =
            token.kind == SQL_TOKEN_STRING ? NULL : sql_token_unquote(details->dialect, &token);
        if (name && rows_has_withheld(details->table->rows, name))
            return true;
    }
    return false;
}

static bool names_withheld(const TableDetails *details, size_t row) {
    const Rows *rows = details->rows, *columns = details->table->rows;
    const char *sequel = rows_text(rows, row, DETAILS_SEQUEL) ?: "";
    if (is_kind(rows, row, DETAIL_REFERRER))
        return rows_has_withheld(columns, sequel);
    if (rows_has_withheld(columns, rows_text(rows, row, DETAILS_COLUMN) ?: ""))
        return true;
    static const char *const definitions[] = {DETAIL_INDEX, DETAIL_CONSTRAINT, DETAIL_SORTING_KEY,
                                              DETAIL_PARTITION_KEY, NULL};
    return g_strv_contains(definitions, rows_text(rows, row, DETAILS_KIND) ?: "") &&
           (mentions_withheld(details, rows_text(rows, row, DETAILS_TEXT) ?: "") ||
            mentions_withheld(details, sequel));
}

/* A detail goes whole, since what is left of an index would say something else. */
static void drop_withheld(TableDetails *details, Receipt *receipt) {
    Rows *rows = details->rows;
    g_autofree bool *is_dropped = g_new0(bool, rows_count(rows));
    bool has_any = false;
    for (size_t row = 0; row < rows_count(rows); row++) {
        if (is_dropped[row] || !names_withheld(details, row))
            continue;
        has_any = true;
        for (size_t other = 0; other < rows_count(rows); other++)
            is_dropped[other] |=
                !compare_cells(rows, row, other, DETAILS_KIND) && !compare_details(rows, row, other);
    }
    rows_drop(rows, is_dropped);
    if (has_any)
        receipt_add_note(receipt, "Indexes, keys and checks on columns that cannot be read are left out.");
}

bool table_details_read(TableDetails *details, Resolver *resolver, const CatalogEntry *table,
                        const Access *access, GError **error) {
    Source *source = resolver_source(resolver);
    details->table = table;
    if (!source_dialect(source, access, &details->dialect, error))
        return false;
    g_auto(Access) limited = access_within(access, cancel_share_of_time(access->cancel, 0.5, MOST_SECONDS),
                                           "The catalog took too long. The table may be locked.");
    g_autoptr(GError) failure = NULL;
    bool has_references = false;
    details->rows =
        visibility_ask_details(source, table->database, table->table, &limited, &has_references, &failure);
    if (!details->rows) {
        receipt_add_note(access->receipt, "Indexes, constraints and other details could not be read: %s",
                         failure->message);
        details->rows = rows_new();
    }
    expand_rows(details, access->receipt);
    if (!protection_apply_to_details(source, table->database, table->table, details->rows, access, error))
        return false;
    if (rows_has_withheld(table->rows, NULL))
        drop_withheld(details, access->receipt);
    if (has_references)
        return true;
    g_autoptr(Rows) references =
        resolver_ask(resolver, CATALOG_REFERENCES, table->database, table->table, access, error);
    if (references)
        add_references(details->rows, references);
    return references != NULL;
}

void table_details_clear(TableDetails *details) {
    g_clear_pointer(&details->rows, rows_free);
}

/* The other table's database, unless it is this table's. */
static const char *other_database(const TableDetails *details, size_t row) {
    const char *database = rows_text(details->rows, row, DETAILS_DATABASE);
    return g_strcmp0(database, details->table->database) != 0 ? database : NULL;
}

char *table_details_targets(const TableDetails *details, const char *column) {
    const Rows *rows = details->rows;
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t row = 0; row < rows_count(rows); row++) {
        const char *target = rows_text(rows, row, DETAILS_TABLE);
        if (!target || g_strcmp0(rows_text(rows, row, DETAILS_COLUMN), column) != 0 ||
            !is_kind(rows, row, DETAIL_REFERENCE))
            continue;
        g_string_append(text, text->len ? ", " : "");
        if (other_database(details, row))
            g_string_append_printf(text, "%s.", other_database(details, row));
        g_string_append(text, target);
        if (rows_text(rows, row, DETAILS_SEQUEL))
            g_string_append_printf(text, ".%s", rows_text(rows, row, DETAILS_SEQUEL));
    }
    return text->len ? g_strdup(text->str) : NULL;
}

static int compare_rows(const void *one, const void *other, void *rows) {
    size_t left = *(const size_t *)one, right = *(const size_t *)other;
    return compare_details(rows, left, right) ?: compare_cells(rows, left, right, DETAILS_POSITION);
}

/* Engines lay SQL out over many lines. Space between tokens becomes one blank, and comments stay whole. */
static void append_compact(GString *out, Dialect dialect, const char *sql) {
    SqlLexer lexer = sql_lexer_start(dialect, sql, strlen(sql));
    const char *copied = sql + strspn(sql, " \t\r\n");
    for (SqlToken token; sql_lexer_next(&lexer, &token) && token.kind != SQL_TOKEN_INVALID;) {
        size_t gap = (size_t)(token.text - copied);
        bool is_blank = gap && strspn(copied, " \t\r\n") >= gap;
        g_string_append_len(out, is_blank ? " " : copied, is_blank ? 1 : (gssize)gap);
        g_string_append_len(out, token.text, (gssize)token.length);
        copied = token.text + token.length;
    }
    g_string_append(out, copied);
    while (out->len && strchr("; \t\r\n", out->str[out->len - 1]))
        g_string_truncate(out, out->len - 1);
}

static void append_columns(GString *out, const TableDetails *details, RowNumbers detail, DetailsColumn names,
                           bool has_sequels) {
    for (size_t i = 0; i < detail.count; i++) {
        const char *name = rows_text(details->rows, detail.rows[i], names);
        g_string_append(out, i ? ", " : "(");
        if (name)
            sql_append_name_if_needed(out, details->dialect, name);
        if (has_sequels)
            g_string_append(out, rows_text(details->rows, detail.rows[i], DETAILS_SEQUEL) ?: "");
    }
    g_string_append_c(out, ')');
}

/* Beside its columns, a key of several would pass for several keys. */
static void append_reference(GString *out, const TableDetails *details, RowNumbers key) {
    if (key.count < 2 || !rows_text(details->rows, key.rows[0], DETAILS_NAME))
        return;
    append_columns(g_string_append(out, "FOREIGN KEY "), details, key, DETAILS_COLUMN, false);
    sql_append_table(g_string_append(out, " REFERENCES "), details->dialect,
                     other_database(details, key.rows[0]),
                     rows_text(details->rows, key.rows[0], DETAILS_TABLE) ?: "", sql_append_name_if_needed);
    append_columns(out, details, key, DETAILS_SEQUEL, false);
}

static void append_referrer(GString *out, const TableDetails *details, RowNumbers key) {
    sql_append_table(out, details->dialect, other_database(details, key.rows[0]),
                     rows_text(details->rows, key.rows[0], DETAILS_TABLE) ?: "", sql_append_name_if_needed);
    append_columns(out, details, key, DETAILS_COLUMN, false);
    sql_append_name_if_needed(g_string_append(out, " -> "), details->dialect, details->table->table);
    append_columns(out, details, key, DETAILS_SEQUEL, false);
}

static void append_definition(GString *out, const TableDetails *details, RowNumbers detail) {
    const Rows *rows = details->rows;
    const char *name = rows_text(rows, detail.rows[0], DETAILS_NAME);
    const char *text = rows_text(rows, detail.rows[0], DETAILS_TEXT) ?: "";
    bool has_columns =
        rows_text(rows, detail.rows[0], DETAILS_COLUMN) || rows_text(rows, detail.rows[0], DETAILS_SEQUEL);
    const char *list = has_columns ? strstr(text, "()") : NULL;
    if (name && !details->omits_names)
        g_string_append_printf(out, *text ? "%s: " : "%s", name);
    if (list) {
        g_string_append_len(out, text, list - text);
        append_columns(out, details, detail, DETAILS_COLUMN, true);
        g_string_append(out, list + strlen("()"));
    } else if (*text) {
        append_compact(out, details->dialect, text);
    }
}

GPtrArray *table_details_lines(const TableDetails *details, const char *kind) {
    g_autoptr(GArray) chosen = g_array_new(false, false, sizeof(size_t));
    for (size_t row = 0; row < rows_count(details->rows); row++)
        if (is_kind(details->rows, row, kind) ||
            (g_str_equal(kind, DETAIL_CONSTRAINT) && is_kind(details->rows, row, DETAIL_REFERENCE)))
            g_array_append_val(chosen, row);
    g_array_sort_with_data(chosen, compare_rows, details->rows);
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t start = 0; start < chosen->len;) {
        RowNumbers detail = {&g_array_index(chosen, size_t, start), 1};
        while (++start < chosen->len &&
               !compare_details(details->rows, detail.rows[0], detail.rows[detail.count]))
            detail.count++;
        g_autoptr(GString) line = g_string_new(NULL);
        if (is_kind(details->rows, detail.rows[0], DETAIL_REFERENCE))
            append_reference(line, details, detail);
        else
            (g_str_equal(kind, DETAIL_REFERRER) ? append_referrer : append_definition)(line, details, detail);
        /* Each partition of a table may have the same key. */
        if (line->len && !g_hash_table_contains(seen, line->str)) {
            g_ptr_array_add(lines, g_strdup(line->str));
            g_hash_table_add(seen, lines->pdata[lines->len - 1]);
        }
    }
    return lines;
}
