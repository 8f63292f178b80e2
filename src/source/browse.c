/* Asks a source about its catalog: fills in the driver's SQL template and runs it, or else calls the
 * driver's `browse`. The answer is rows of text. */
#include "driver/common/collect_rows.h"
#include "driver/common/standard_catalog.h"
#include "source/action.h"
#include "source/source.h"
#include "sql/generate/quote.h"
#include "sql/guard/admit.h"

#define GIVE_UP "{give_up}"
#define FAR_SECONDS 0.003 /* a round trip that takes longer than a full form takes to plan */

static bool collect_rows(const Driver *driver, Connection *connection, const SqlText *sql,
                         const CatalogRequest *request, Rows *rows, GError **error) {
    g_autoptr(Statement) statement = statement_admit(connection->dialect, sql, error);
    Query query = {.statement = statement,
                   .cancel = request->cancel,
                   .receipt = request->receipt,
                   .files = request->files};
    return statement && collect_rows_of_query(driver, connection, &query, rows, error);
}

static void append_name_part(GString *sql, Dialect dialect, const char *name, size_t length) {
    g_autofree char *part = g_strndup(name, length);
    sql_append_name(sql, dialect, part);
}

static bool skip_prefix(const char **text, const char *prefix) {
    bool has_prefix = g_str_has_prefix(*text, prefix);
    *text += has_prefix ? strlen(prefix) : 0;
    return has_prefix;
}

/* See Catalog for the marks. */
static GString *expand_template(const char *template, Dialect dialect, const CatalogRequest *request,
                                bool is_quick) {
    const char *database = request->database;
    GString *sql = g_string_new(NULL);
    bool is_for_table = false;
    enum {
        FOR_ANY,
        FOR_ONE,
        FOR_ALL
    } scope = FOR_ANY;
    for (const char *at = template; *at;) {
        if (skip_prefix(&at, "{{"))
            at = is_quick ? at : strstr(at, "}{") + strlen("}{");
        else if (skip_prefix(&at, "}{"))
            at = strstr(at, "}}");
        else if (skip_prefix(&at, "}}"))
            continue;
        else if (skip_prefix(&at, GIVE_UP))
            g_string_append(sql, "NULL");
        else if (skip_prefix(&at, is_for_table ? "]]" : "[["))
            is_for_table = !is_for_table;
        else if (skip_prefix(&at, scope == FOR_ANY ? "<<" : ">>"))
            scope = scope == FOR_ANY ? FOR_ONE : FOR_ANY;
        else if (scope == FOR_ONE && skip_prefix(&at, ";"))
            scope = FOR_ALL;
        else if ((is_for_table && !request->table) || scope == (database ? FOR_ALL : FOR_ONE))
            at++;
        else if (skip_prefix(&at, "{database}"))
            sql_append_name(sql, dialect, database);
        else if (skip_prefix(&at, "{catalog}"))
            append_name_part(sql, dialect, database, strcspn(database, "."));
        else if (skip_prefix(&at, "{table}"))
            sql_append_table(sql, dialect, database, request->table, sql_append_name);
        else
            g_string_append_c(sql, *at++);
    }
    return sql;
}

static Parameter text_parameter(const char *name, const char *text) {
    return (Parameter){.name = name, .kind = PARAMETER_TEXT, .text = text, .length = strlen(text)};
}

static bool ask_form(const Driver *driver, Connection *connection, const char *template, bool is_quick,
                     const CatalogRequest *request, Rows *rows, GError **error) {
    const char *database = request->database ? request->database : "", *dot = strchr(database, '.');
    const Parameter parameters[] = {text_parameter("database", database),
                                    text_parameter("schema", dot ? dot + 1 : ""),
                                    text_parameter("table", request->table ? request->table : "")};
    g_autoptr(GString) text = expand_template(template, connection->dialect, request, is_quick);
    SqlText sql = {text->str, text->len, parameters, G_N_ELEMENTS(parameters), .is_own = true};
    return collect_rows(driver, connection, &sql, request, rows, error);
}

bool source_ask_template(const Driver *driver, Connection *connection, const char *template,
                         const CatalogRequest *request, Rows *rows, GError **error) {
    if (!strstr(template, GIVE_UP) || connection->round_trip_seconds > FAR_SECONDS ||
        (!request->table && connection->needs_full_listings))
        return ask_form(driver, connection, template, false, request, rows, error);
    g_autoptr(Rows) quick = rows_new();
    if (!ask_form(driver, connection, template, true, request, quick, error))
        return false;
    for (size_t row = 0; row < rows_count(quick); row++) {
        if (!rows_text(quick, row, 0)) {
            connection->needs_full_listings |= !request->table;
            return ask_form(driver, connection, template, false, request, rows, error);
        }
    }
    rows_take(rows, g_steal_pointer(&quick));
    return true;
}

typedef struct {
    const Driver *driver;
    const CatalogRequest *request;
    Rows *rows;
} Question;

static bool spans_databases(const Catalog *catalog, CatalogQuestion question) {
    return catalog && catalog->sql[question] && strstr(catalog->sql[question], "<<");
}

/* A question that has no template is either unanswered, or answered by the driver like that for
 * the tables. */
static bool check_scope(const Catalog *catalog, const CatalogRequest *request, GError **error) {
    CatalogQuestion question = request->question;
    bool has_template = catalog && catalog->sql[question];
    bool needs_database = question == CATALOG_TABLES || question == CATALOG_COLUMNS ||
                          question == CATALOG_REFERENCES || (question == CATALOG_VERSION && has_template);
    return request->database || !needs_database ||
           spans_databases(catalog, has_template ? question : CATALOG_TABLES) ||
           error_set(error, ERROR_INVALID, "This engine is asked about one database at a time.");
}

static bool answer(Lease *lease, void *data, GError **error) {
    Connection *connection = lease->connection;
    Question *question = data;
    rows_free(question->rows);
    question->rows = rows_new();
    const CatalogRequest *request = question->request;
    if (!check_scope(connection->catalog, request, error))
        return false;
    const char *template = connection->catalog ? connection->catalog->sql[request->question] : NULL;
    if (!template)
        return !question->driver->browse ||
               question->driver->browse(connection, request, question->rows, error);
    return source_ask_template(question->driver, connection, template, request, question->rows, error);
}

static bool shows_lack(const Driver *driver, const Lease *lease, const GError *failure) {
    return driver->lack_codes && !lease->connection->is_broken &&
           (error_is(failure, ERROR_QUERY) || error_is(failure, ERROR_UNKNOWN_TABLE) ||
            error_is(failure, ERROR_UNKNOWN_COLUMN)) &&
           g_regex_match_simple(driver->lack_codes, error_engine_code(failure), 0, 0);
}

/* A server that lacks something loses that one feature. If nothing else works, the first error stands. */
static bool answer_or_fall_back(Lease *lease, void *data, GError **error) {
    Question *question = data;
    if (answer(lease, question, error))
        return true;
    if (!shows_lack(question->driver, lease, *error))
        return false;
    CatalogQuestion asked = question->request->question;
    bool is_answered = asked == CATALOG_VERSION || asked == CATALOG_REFERENCES;
    rows_free(question->rows);
    question->rows = rows_new();
    const Catalog *own = lease->connection->catalog;
    for (const Catalog *const *standard = standard_catalogs;
         *standard && !is_answered && !lease->connection->is_broken; standard++) {
        g_autoptr(GError) failure = NULL;
        lease->connection->catalog = *standard;
        is_answered = (*standard)->sql[asked] && answer(lease, question, &failure);
    }
    lease->connection->catalog = own;
    if (is_answered)
        g_clear_error(error);
    return is_answered;
}

Rows *source_browse(Source *source, CatalogQuestion asked, const char *database, const char *table,
                    const Access *access, GError **error) {
    CatalogRequest request = {asked, database, table, access->cancel, access->receipt, access->files};
    Question question = {.driver = source->driver, .request = &request};
    if (!source_act_and_release(source, access,
                                &(SourceAction){.start = answer_or_fall_back, .data = &question}, error))
        g_clear_pointer(&question.rows, rows_free);
    return question.rows;
}
