/* Asks for one table's details in a single query. If the engine refuses that, as it does when it lacks one
 * catalog view, each part is asked for alone, and only those that fail are lost. */
#include "driver/details/dialects.h"
#include "source/action.h"
#include "source/source.h"

#define LONGEST_REASON 200 /* characters of an engine's message, in a note */
#define FOLLOW_UP_SECONDS 3

typedef struct {
    const Source *source;
    CatalogRequest request;
    Connection *connection;
    Rows *rows;
    bool has_references;
} DetailsInquiry;

/* The rows of a query that fails part-way are left out. */
static Rows *ask(const DetailsInquiry *inquiry, const char *template, GError **error) {
    g_autoptr(Rows) rows = rows_new();
    return source_ask_template(inquiry->source->driver, inquiry->connection, template, &inquiry->request,
                               rows, error)
               ? g_steal_pointer(&rows)
               : NULL;
}

static Rows *ask_for_details(const DetailsInquiry *inquiry, const char *template, GError **error) {
    g_autoptr(Rows) rows = ask(inquiry, template, error);
    if (!rows || !rows_count(rows) || rows_width(rows) == DETAILS_WIDTH)
        return g_steal_pointer(&rows);
    g_set_error(error, ROWTAP_ERROR, ERROR_QUERY, "The server answered with %zu columns in place of %d.",
                rows_width(rows), DETAILS_WIDTH);
    return NULL;
}

static bool can_go_on(const DetailsInquiry *inquiry, GError *failure, GError **error) {
    if (!inquiry->connection->is_broken && !cancel_is_tripped(inquiry->request.cancel) &&
        !error_is(failure, ERROR_CONNECTION) && !error_is(failure, ERROR_BUSY))
        return true;
    g_propagate_error(error, g_error_copy(failure));
    return false;
}

static void add_note(const DetailsInquiry *inquiry, const char *subject, const GError *failure) {
    g_autofree char *reason = redactor_clean(inquiry->source->redactor, failure->message, NULL);
    reason[strcspn(reason, "\n")] = '\0';
    if (g_utf8_strlen(reason, -1) > LONGEST_REASON)
        *g_utf8_offset_to_pointer(reason, LONGEST_REASON) = '\0';
    g_autofree char *note = g_strdup_printf("The %s could not be read: %s", subject, reason);
    details_add(inquiry->rows, DETAIL_NOTE, NULL, note);
}

static bool note_failure(const DetailsInquiry *inquiry, const char *subject, GError *failure,
                         GError **error) {
    if (!can_go_on(inquiry, failure, error))
        return false;
    add_note(inquiry, subject, failure);
    return true;
}

/* A part spells out the kinds of its rows. */
static bool is_wanted(const DetailsInquiry *inquiry, const DetailsPart *part) {
    return inquiry->request.question == CATALOG_DETAILS || strstr(part->sql, "'" DETAIL_INDEX "'") ||
           strstr(part->sql, "'" DETAIL_CONSTRAINT "'") || strstr(part->sql, "'" DETAIL_CREATE "'");
}

static bool ask_apart(DetailsInquiry *inquiry, const DetailsSql *sql, GError **error) {
    for (const DetailsPart *part = sql->parts; part->sql; part++) {
        if (!is_wanted(inquiry, part))
            continue;
        g_autoptr(GError) failure = NULL;
        Rows *rows = ask_for_details(inquiry, part->sql, &failure);
        if (rows)
            rows_take(inquiry->rows, rows);
        else if (!note_failure(inquiry, part->subject, failure, error))
            return false;
    }
    return true;
}

static bool ask_parts(DetailsInquiry *inquiry, const DetailsSql *sql, GError **error) {
    const Catalog *catalog = inquiry->connection->catalog;
    bool may_have_references = sql->before_references && inquiry->request.question == CATALOG_DETAILS;
    const char *references = catalog && may_have_references ? catalog->sql[CATALOG_REFERENCES] : NULL;
    g_autoptr(GString) all = g_string_new(NULL);
    if (references)
        g_string_append_printf(all, "%s%s%s", sql->before_references, references, sql->after_references);
    for (const DetailsPart *part = sql->parts; part->sql; part++)
        if (is_wanted(inquiry, part))
            g_string_append_printf(all, "%s%s", all->len ? " UNION ALL " : "", part->sql);
    g_autoptr(GError) failure = NULL;
    Rows *rows = ask_for_details(inquiry, all->str, &failure);
    if (!rows)
        return can_go_on(inquiry, failure, error) && ask_apart(inquiry, sql, error);
    rows_take(inquiry->rows, rows);
    inquiry->has_references = references != NULL;
    return true;
}

static bool ask_create_statement(const DetailsInquiry *inquiry, const char *template, GError **error) {
    if (!details_have(inquiry->rows, DETAIL_CREATE, NULL) || details_have(inquiry->rows, DETAIL_VIEW, NULL))
        return true;
    g_autoptr(GError) failure = NULL;
    g_autoptr(Rows) rows = ask(inquiry, template, &failure);
    if (rows)
        details_add(inquiry->rows, DETAIL_CREATE, NULL, rows_text(rows, 0, 1) ?: rows_text(rows, 0, 0));
    return rows || note_failure(inquiry, "definition", failure, error);
}

static void add_partitions(Rows *details, const Rows *values) {
    g_autoptr(GString) name = g_string_new(NULL);
    for (size_t row = 0; row < rows_count(values); row++) {
        g_string_truncate(name, 0);
        for (size_t i = 0; i < rows_width(values); i++)
            g_string_append_printf(name, "%s%s", i ? ", " : "", rows_text(values, row, i) ?: "NULL");
        details_add(details, DETAIL_PARTITION, name->str, NULL);
    }
}

/* It has a deadline of its own, so that a slow one loses nothing else. */
static void follow_up(const DetailsInquiry *inquiry, const DetailsFollowUp *next) {
    g_autoptr(Cancel) deadline = cancel_new(inquiry->request.cancel);
    cancel_after(deadline, FOLLOW_UP_SECONDS, "That took too long.");
    g_autofree char *table = g_strconcat(inquiry->request.table, next->partitions_suffix, NULL);
    DetailsInquiry own = *inquiry;
    own.request.cancel = deadline;
    own.request.table = table;
    g_autoptr(GError) failure = NULL;
    g_autoptr(Rows) rows = ask(&own, next->sql, &failure);
    if (!rows && next->fallback_sql && can_go_on(&own, failure, NULL)) {
        g_clear_error(&failure);
        rows = ask(&own, next->fallback_sql, &failure);
    }
    if (!rows)
        add_note(inquiry, next->subject, failure);
    else if (next->partitions_suffix)
        add_partitions(inquiry->rows, rows);
    else
        rows_take(inquiry->rows, g_steal_pointer(&rows));
}

static bool answer(Lease *lease, void *data, GError **error) {
    DetailsInquiry *inquiry = data;
    Connection *connection = inquiry->connection = lease->connection;
    rows_free(inquiry->rows);
    inquiry->rows = rows_new();
    const DetailsSql *sql = connection->details ?: details_sql_of(connection->dialect.id);
    const Driver *driver = inquiry->source->driver;
    if (!sql)
        return !driver->browse || driver->browse(connection, &inquiry->request, inquiry->rows, error);
    if (!ask_parts(inquiry, sql, error))
        return false;
    if (inquiry->request.question != CATALOG_DETAILS)
        return true;
    if (sql->show_create && !ask_create_statement(inquiry, sql->show_create, error))
        return false;
    for (const DetailsFollowUp *next = sql->follow_ups; next && next->sql && !connection->is_broken; next++)
        if (details_have(inquiry->rows, next->kind, next->pattern))
            follow_up(inquiry, next);
    return true;
}

static Rows *inquire(Source *source, CatalogQuestion question, const char *database, const char *table,
                     const Access *access, bool *has_references, GError **error) {
    DetailsInquiry inquiry = {.source = source,
                              .request = {.question = question,
                                          .database = database,
                                          .table = table,
                                          .cancel = access->cancel,
                                          .receipt = access->receipt,
                                          .files = access->files}};
    if (!source_act_and_release(source, access, &(SourceAction){.start = answer, .data = &inquiry}, error))
        g_clear_pointer(&inquiry.rows, rows_free);
    *has_references = inquiry.rows && inquiry.has_references;
    return inquiry.rows;
}

Rows *source_details(Source *source, const char *database, const char *table, const Access *access,
                     bool *has_references, GError **error) {
    return inquire(source, CATALOG_DETAILS, database, table, access, has_references, error);
}

Rows *source_indexes(Source *source, const char *database, const char *table, const Access *access,
                     GError **error) {
    return inquire(source, CATALOG_INDEXES, database, table, access, &(bool){0}, error);
}
