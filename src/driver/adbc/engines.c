/* Says what each known driver needs to be read safely, exactly and in little memory. */
#include "driver/adbc/engines.h"

#include "base/regex.h"
#include "data/temporal.h"
#include "driver/adbc/local_files.h"
#include "driver/adbc/snowflake_catalog.h"
#include "sql/generate/quote.h"

#define UNKNOWN_DIALECT \
    { DIALECT_GENERIC, SQL_MODE_CATALOGS | SQL_MODE_NO_LIKE_ESCAPE }
#define DAYS_TO_2000 INT64_C(10957)
#define MIXED_COLUMN "a column holds values of several types"

/* The ends of a timestamp in nanoseconds are real instants, which pandas uses for "never" and "ever". */
static bool amend_any(const ArrowSchema *schema, ArrowType *type, Field *field, GError **error) {
    type->is_finite = type->scale == 9;
    for (size_t i = 0; i < type->child_count; i++)
        amend_any(schema, &type->children[i], field, error);
    return true;
}

/* The driver converts each value to the type that it has guessed from the first rows, which rounds numbers.
 * SQLite has no plainer way to fail a query than a bad JSON path. */
static char *pin_sqlite_types(const Statement *statement, const Schema *guessed) {
    GString *sql = g_string_new("WITH rowtap_result (");
    for (size_t i = 0; i < guessed->count; i++)
        g_string_append_printf(sql, "%sc%zu", i ? ", " : "", i);
    g_string_append_printf(sql, ") AS (%s) SELECT ", statement->text);
    for (size_t i = 0; i < guessed->count; i++) {
        TypeKind kind = guessed->fields[i].kind;
        g_string_append_printf(sql,
                               "%sCASE WHEN typeof(c%zu) IN ('null', '%s') THEN c%zu"
                               " ELSE json_extract('0', '" MIXED_COLUMN "') END AS ",
                               i ? ", " : "", i,
                               kind == TYPE_INTEGER ? "integer"
                               : kind == TYPE_FLOAT ? "real"
                               : kind == TYPE_TEXT  ? "text"
                                                    : "blob",
                               i);
        sql_append_name(sql, statement->dialect, guessed->fields[i].name);
    }
    return g_string_free(g_string_append(sql, " FROM rowtap_result"), false);
}

/* The driver passes on the wire's own bytes for a type that it does not know, money as its cents and
 * regproc as a number. It flattens an array of several dimensions, and nothing tells which arrays
 * had them. */
static bool amend_postgres(const ArrowSchema *schema, ArrowType *type, Field *field, GError **error) {
    g_autofree char *opaque = arrow_type_metadata(schema, "ADBC:postgresql:typname");
    g_autofree char *name = arrow_type_metadata(schema, "POSTGRESQL:type");
    if (g_str_equal(name, "money") || g_str_equal(name, "regproc") || field->kind == TYPE_LIST ||
        (*opaque && field->kind == TYPE_BYTES && !g_str_equal(opaque, "void")))
        return error_set(
            error, ERROR_QUERY,
            "PostgreSQL's ADBC driver cannot be trusted with %s%s. Cast the column to text, or use a "
            "postgres:// URL.",
            field->kind == TYPE_LIST ? "arrays" : "the type ",
            field->kind == TYPE_LIST ? ""
            : *opaque                ? opaque
                                     : name);
    if (g_str_equal(opaque, "numeric"))
        field->kind = TYPE_DECIMAL;
    if (g_str_equal(name, "oid"))
        field->is_unsigned = type->is_unsigned = true;
    if (type->layout == ARROW_MOMENT && field->kind != TYPE_TIME)
        type->epoch = DAYS_TO_2000 * (field->kind == TYPE_DATE ? 1 : SECONDS_PER_DAY * G_TIME_SPAN_SECOND);
    for (size_t i = 0; i < field->child_count; i++)
        if (!amend_postgres(schema->children[i], &type->children[i], &field->children[i], error))
            return false;
    return true;
}

/* The driver takes the ticks of any precision for those of 0, 3, 6 or 9 digits, and up to version 1.11 takes
 * the milliseconds of a TIMESTAMP_TZ(3) for seconds. */
static bool amend_snowflake(const ArrowSchema *schema, ArrowType *type, Field *field, GError **error) {
    g_autofree char *name = arrow_type_metadata(schema, "logicalType");
    g_autofree char *scale = arrow_type_metadata(schema, "scale");
    g_autofree char *name_in_report = arrow_type_metadata(schema, "SNOWFLAKE_TYPE");
    guint64 digits = g_ascii_strtoull(scale, NULL, 10);
    if (g_str_has_prefix(name, "TIME") && (digits % 3 || (digits == 3 && g_str_equal(name, "TIMESTAMP_TZ"))))
        return error_set(error, ERROR_QUERY,
                         "Snowflake's ADBC driver would give wrong values for the %s(%s) column \"%s\". Cast "
                         "it to %s(%d).",
                         name, scale, field->name, name, digits < 6 ? 6 : 9);
    /* It leaves these as they are on the wire: a bare count, or an exponent and some bytes. */
    if ((g_str_has_prefix(name, "INTERVAL") || g_str_equal(name, "DECFLOAT")) && field->kind != TYPE_TEXT)
        return error_set(error, ERROR_QUERY,
                         "Snowflake's ADBC driver cannot read the %s column \"%s\". Cast it to VARCHAR.",
                         name, field->name);
    if (g_str_equal(name_in_report, "timestamp_tz"))
        field->kind = TYPE_INSTANT;
    /* Every integer type is NUMBER(38, 0). A value beyond 64 bits widens its column in Parquet. */
    if (type->layout == ARROW_WIDE_NUMBER && type->scale == 0) {
        field->kind = TYPE_INTEGER;
        field->bits = 64;
        field->precision = 0;
    }
    return amend_any(schema, type, field, error);
}

/* A type that Arrow lacks, such as a time with a zone, comes as DuckDB's own bytes. Of those, only the wide
 * integers are read. */
static bool amend_duckdb(const ArrowSchema *schema, ArrowType *type, Field *field, GError **error) {
    g_autofree char *extension = arrow_type_metadata(schema, "ARROW:extension:name");
    g_autofree char *details = arrow_type_metadata(schema, "ARROW:extension:metadata");
    if (g_str_equal(extension, "arrow.opaque") && !strstr(details, "hugeint\""))
        return error_set(error, ERROR_QUERY,
                         "Arrow has no type for the column \"%s\". Cast it to text, or use a duckdb:// URL.",
                         field->name);
    for (int64_t i = 0; i < schema->n_children; i++)
        if (!amend_duckdb(schema->children[i], type, field, error))
            return false;
    return true;
}

static const AdbcEngine engines[] = {
    {
        .library = "snowflake",
        .dialect = {.id = DIALECT_SNOWFLAKE},
        .catalog = &snowflake_catalog,
        .browse = snowflake_browse,
        /* The last four are parameters of the session, which an account may set otherwise. */
        .database_options = ADBC_OPTIONS(
            "adbc.snowflake.sql.client_option.use_high_precision", "true",
            "adbc.snowflake.sql.client_option.max_timestamp_precision", "nanoseconds_error_on_overflow",
            "adbc.snowflake.sql.client_option.disable_telemetry", "true", "autocommit", "false",
            "multi_statement_count", "1", "rows_per_resultset", "0", "abort_detached_query", "true"),
        .query_options = ADBC_OPTIONS("adbc.rpc.result_queue_size", "4"),
        .amend = amend_snowflake,
        .binds_reals_as_text = true, /* the driver would round them to 32 bits */
        .rollback_sql = "ROLLBACK",
    },
    {
        .library = "postgresql",
        .dialect = {.id = DIALECT_POSTGRES},
        .has_one_catalog = true,
        .query_options = ADBC_OPTIONS("adbc.postgresql.batch_size_hint_bytes", "262144"),
        .report_options = ADBC_OPTIONS("adbc.postgresql.use_copy", "false"),
        .amend = amend_postgres,
        .begin_sql = "SELECT pg_catalog.set_config('transaction_read_only', 'on', true), "
                     "pg_catalog.set_config('standard_conforming_strings', 'on', true), "
                     "pg_catalog.set_config('client_encoding', 'UTF8', true)",
        .is_read_only = true,
    },
    {
        .library = "sqlite",
        .dialect = {.id = DIALECT_SQLITE},
        .add_option = adbc_add_sqlite_option,
        .pin_types = pin_sqlite_types,
        .session_sql = "PRAGMA query_only = ON",
        .is_read_only = true,
    },
    /* It runs in this process, so its SQL could read any of this user's files. */
    {
        .library = "duckdb",
        .dialect = UNKNOWN_DIALECT,
        .database_options = ADBC_OPTIONS("arrow_lossless_conversion", "true"),
        .add_option = adbc_add_duckdb_option,
        .amend = amend_duckdb,
        .session_sql = "SET enable_external_access = false",
    },
    {
        .library = "flightsql",
        .dialect = UNKNOWN_DIALECT,
        .database_options = ADBC_OPTIONS("adbc.flight.sql.client_option.with_max_msg_size", "1073741824"),
        .query_options = ADBC_OPTIONS("adbc.rpc.result_queue_size", "2"),
        .amend = amend_any,
    },
    {.library = "", .dialect = UNKNOWN_DIALECT, .amend = amend_any},
};

const AdbcEngine *adbc_engine_find(const char *file_name) {
    const AdbcEngine *engine = engines;
    while (!regex_finds(engine->library, file_name))
        engine++;
    return engine;
}

typedef struct {
    const char *pattern; /* for the engine's code, a space, and the message */
    ErrorKind kind;
    const char *advice;
} AdbcSymptom;

/* The first that fits counts. */
static const AdbcSymptom symptoms[] = {
    {"^(08...|57P0.)? .*\\b39011[124]\\b", .kind = ERROR_CONNECTION}, /* Snowflake's session has ended */
    {"^28... |^(08...|\\d{6})? .*(\\b39(01|03|44)\\d\\d\\b|password authentication failed)",
     .kind = ERROR_AUTHENTICATION},
    {"^\\d{0,2} .*(x509: |tls: |certificate verify failed)", .kind = ERROR_TLS},
    {"^(42P01|42S02) |table '.*' not found|no such table|TABLE_OR_VIEW_NOT_FOUND",
     .kind = ERROR_UNKNOWN_TABLE},
    {"^(42703|42S22) |invalid identifier|No field named|no such column", .kind = ERROR_UNKNOWN_COLUMN},
    {"overflows when converted to nanoseconds", ERROR_QUERY,
     "Cast the column to six digits, as in ::TIMESTAMP_NTZ(6), or add timestamps=microseconds to the URL."},
    {MIXED_COLUMN "|\\[SQLite\\] Type mismatch", ERROR_QUERY,
     "SQLite's ADBC driver needs one type in each column. Cast the column, or use a sqlite:// URL."},
    {"^(?!08|57P)\\w{5} ", .kind = ERROR_QUERY}, /* drivers count some of these as failures of I/O */
};

void adbc_engine_explain(GError *error) {
    const char *code = error_engine_code(error);
    g_autofree char *text = g_strconcat(code, " ", g_strchomp(error->message), NULL);
    if (!error_is(error, ERROR_QUERY) && !error_is(error, ERROR_CONNECTION))
        return;
    if (strlen(code) == sizeof((AdbcError *)NULL)->sqlstate && !strstr(error->message, code))
        error_append(error, "SQLSTATE %s", code);
    for (const AdbcSymptom *symptom = symptoms; symptom < symptoms + G_N_ELEMENTS(symptoms); symptom++)
        if (g_regex_match_simple(symptom->pattern, text, G_REGEX_RAW | G_REGEX_DOTALL, 0)) {
            error->code = (int)symptom->kind;
            if (symptom->advice)
                error_append(error, "%s", symptom->advice);
            return;
        }
}
