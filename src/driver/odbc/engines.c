/* These tables say what each known engine and driver library needs to be read safely and exactly. */
#include "base/regex.h"
#include "driver/odbc/odbc.h"

#define STATEMENTS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define TYPES(...) ((const OdbcNamedType[]){__VA_ARGS__, {NULL, TYPE_TEXT}})
#define DEFAULT_DATABASE(text) (&(const Catalog){{[CATALOG_DEFAULT_DATABASE] = (text)}})

const OdbcEngine odbc_generic = {
    .dialect = DIALECT_GENERIC,
    .catalog = DEFAULT_DATABASE(NULL),
    .probe_sql = "SELECT 1",
};

/* The NLS formats make Oracle print and read dates the ISO way. They use X for the decimal point, since a `.`
 * would match any punctuation, such as the minus of an offset that follows whole seconds. */
const OdbcEngine odbc_oracle = {
    .product = "^Oracle",
    .dialect = DIALECT_ORACLE,
    .catalog = &odbc_oracle_catalog,
    .session_sql =
        STATEMENTS("ALTER SESSION SET NLS_NUMERIC_CHARACTERS = '.,' NLS_CALENDAR = 'GREGORIAN' "
                   "NLS_DATE_FORMAT = 'YYYY-MM-DD HH24:MI:SS' "
                   "NLS_TIMESTAMP_FORMAT = 'YYYY-MM-DD HH24:MI:SSXFF' "
                   "NLS_TIMESTAMP_TZ_FORMAT = 'YYYY-MM-DD HH24:MI:SSXFFTZH:TZM' TIME_ZONE = '+00:00'"),
    .holds_unicode_sql = "SELECT COUNT(*) FROM nls_database_parameters "
                         "WHERE parameter = 'NLS_CHARACTERSET' AND value IN ('AL32UTF8', 'UTF8')",
    .read_only_sql = "SET TRANSACTION READ ONLY",
    .types = TYPES({"DATE", TYPE_TIMESTAMP}, {"TIMESTAMP WITH TIME ZONE", TYPE_INSTANT}),
    .has_decimal_floats = true,
    .lacks_big_integers = true,
};

static const OdbcEngine postgres = {
    .product = "^PostgreSQL",
    .dialect = DIALECT_POSTGRES,
    .catalog = DEFAULT_DATABASE(
        "SELECT unnest(coalesce(nullif(current_schemas(false), ARRAY[]::name[]), ARRAY['public'::name]))"),
    /* Such a database converts nothing, so text in another encoding would silently match no UTF-8. */
    .refusal_sql =
        "SELECT 'ODBC cannot apply client_encoding to a SQL_ASCII database. Use a postgres:// URL.' "
        "WHERE current_setting('server_encoding') = 'SQL_ASCII' AND EXISTS (SELECT 1 FROM "
        "pg_catalog.pg_settings "
        "WHERE name = 'client_encoding' AND (setting !~ '^(UTF8|UNICODE|SQL_ASCII)$' "
        "OR reset_val !~ '^(UTF8|UNICODE|SQL_ASCII)$'))",
    /* These undo any ConnSettings that would respell dates or round floats. */
    .session_sql =
        STATEMENTS("SET client_encoding = 'UTF8'; SET DateStyle = 'ISO'; SET extra_float_digits = 2"),
    .modes_sql = "SELECT (current_setting('standard_conforming_strings') = 'off')::int",
    .read_only_sql = "SET TRANSACTION READ ONLY",
    .types = TYPES({"timestamptz", TYPE_INSTANT}, {"timestamp with time zone", TYPE_INSTANT},
                   {"money", TYPE_TEXT}, {"bool", TYPE_BOOLEAN}),
    .needs_cursor = true,
};

static const OdbcEngine sqlite = {
    .product = "^SQLite",
    .dialect = DIALECT_SQLITE,
    .catalog = DEFAULT_DATABASE(NULL),
    .session_sql = STATEMENTS("PRAGMA query_only = ON"),
    .memory_limit_sql = "PRAGMA hard_heap_limit = ",
    /* Reading locks the file and loads its present schema, which gives a query's columns their names. */
    .read_only_sql = "SELECT count(*) FROM sqlite_master WHERE rowid = 1",
    .is_local = true,
    .is_loosely_typed = true,
    .cancel_frees_statement = true,
};

static const OdbcEngine mysql = {
    .product = "^(MySQL|MariaDB)",
    .dialect = DIALECT_MYSQL,
    .catalog = DEFAULT_DATABASE("SELECT DATABASE()"),
    .session_sql = STATEMENTS("SET SESSION TRANSACTION READ ONLY"),
    .modes_sql =
        "SELECT FIND_IN_SET('NO_BACKSLASH_ESCAPES', @@sql_mode), FIND_IN_SET('ANSI_QUOTES', @@sql_mode)",
    .probe_sql = "SELECT 1",
    .types = TYPES({"time", TYPE_TEXT}),
};

static const OdbcEngine sql_server = {
    .product = "^Microsoft SQL Server",
    .dialect = DIALECT_MSSQL,
    .catalog = DEFAULT_DATABASE(TSQL_SEARCH_PATH),
    /* FreeTDS's settings often have a TEXTSIZE of 63 KiB, at which the server cuts values silently. */
    .session_sql = STATEMENTS("SET QUOTED_IDENTIFIER ON; SET TEXTSIZE 2147483647"),
    .probe_sql = "SET QUOTED_IDENTIFIER ON",
    .types = TYPES({"datetimeoffset", TYPE_INSTANT}, {"time", TYPE_TIME}),
};

const OdbcEngine *odbc_engine_find(const char *product) {
    static const OdbcEngine *const engines[] = {&odbc_oracle, &postgres, &sqlite, &mysql, &sql_server};
    for (size_t i = 0; i < G_N_ELEMENTS(engines); i++)
        if (regex_finds(engines[i]->product, product))
            return engines[i];
    return &odbc_generic;
}

/* It must not fetch a NUMBER as a float or with the host's decimal comma, nor fail over to a session that
 * lacks our settings. The file is libsqora.so, or SQORA32.DLL on Windows. */
const OdbcLibrary odbc_oracle_library = {.name = "sqora", .needed = "BNF=F;NUM=NLS;FEN=F"};

const OdbcLibrary *odbc_library_find(const char *path) {
    static const OdbcLibrary libraries[] = {
        /* The driver is to set no savepoints, guess no sizes and change no line ends or types, and the server
         * is to bind the parameters. */
        {.name = "psqlodbc",
         .needed = "Protocol=7.4-0;UseDeclareFetch=0;UnknownSizes=1;UnknownsAsLongVarchar=1;BoolsAsChar=0;"
                   "TrueIsMinus1=0;LFConversion=0;UseServerSidePrepare=1;Parse=0;ReadOnly=0;"
                   "Int8As=0;NumericAs=2",
         .defaults = "KeepaliveTime=10;KeepaliveInterval=2",
         .uses_libpq = true},
        /* A mistyped path must not create a file, and rows are to come one at a time. The last two
         * together keep the driver from cutting a column's name at its last dot. */
        {.name = "sqlite3odbc",
         .needed = "NoCreat=1;StepAPI=1;BigInt=1;NoTXN=0;ShortNames=1;LongNames=1",
         .file = "Database="},
        {.name = "myodbc", .needed = "NO_CACHE=1;FORWARD_CURSOR=1;MULTI_STATEMENTS=0;AUTO_RECONNECT=0"},
        {.name = "maodbc", .needed = "NO_CACHE=1;FORWARDONLY=1;AUTO_RECONNECT=0;CHARSET=utf8mb4"},
        {.name = ""}, /* matches any other */
    };
    g_autofree char *lowered = g_ascii_strdown(path, -1);
    if (strstr(lowered, odbc_oracle_library.name))
        return &odbc_oracle_library;
    const OdbcLibrary *library = libraries;
    while (!strstr(lowered, library->name))
        library++;
    return library;
}
