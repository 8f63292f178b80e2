/* How Prisma, node-postgres, pgx, Rails, SQLAlchemy, PDO, JDBC and Npgsql name a PostgreSQL or Redshift
 * database. */
#include "driver/pasted/spellings.h"

#define BY_PRISMA "(sslaccept|schema|pgbouncer|connection_limit|pool_timeout|socket_timeout)=.*"
#define USE_PEM "Convert the file to PEM, and name it in sslrootcert, or in sslcert and sslkey."

static const Rewrite rewrites[] = {
    {"(?:pgsql|postgis|cockroachdb|yugabytedb|timescaledb)(?:\\+\\w+)?://", "postgres://"},
    {"jdbc:postgresql:(?!/)", "postgres:///"},
    {"jdbc:redshift:iam://([\\w-]+):[a-z]+(?:-[a-z]+)+-\\d+/.*", "redshift-iam://?cluster_name=$1"},
    {"jdbc:redshift:iam://", "redshift-iam://"},
    {"Driver=\\{Amazon Redshift[^}]*\\};", "redshift:"},
    {"redshift://([\\w.-]+)(?::(\\d+))?/(\\w+);", "redshift:host=$1;port=$2;dbname=$3;"},
    {0},
};

static const Rewrite arguments[] = {
    {"(?-i)PG([A-Z]+)=" WORD, "%1=%2"},
    {"(?:psql|-w|--(?:no-)?password)\\n", ""},
    {"(?-i)-h\\n?" WORD, "host=%1"},
    {"(?-i)-p\\n?" WORD, "port=%1"},
    {"(?-i)-U\\n?" WORD, "user=%1"},
    {"--set[=\\n]sslmode=" WORD, "sslmode=%1"},
    {"--(host|port|username)[=\\n]" WORD, "%1=%2"},
    {"(?-i)(?:-d\\n?|--dbname[=\\n]|(?!-))([^=:\\n]+)\\n", "dbname=%1"},
    {0},
};

static const Spelling options[] = {
    {"host server", "([^:,/]+):(\\d+)", .becomes = "host=$1&port=$2"},
    {"host server", .becomes = "host=$0"},
    {"port", .becomes = "port=$0"},
    {"database db", .becomes = "dbname=$0"},
    {"user username user_name userid user_id uid", .becomes = "user=$0"},
    {"password pwd psw", .becomes = "password=$0"},
    {"cluster_name",
     .refusal = "rowtap does not look up a cluster by its name and region. Give its endpoint as the host."},
    {"passfile", .becomes = "passfile=$0"},
    {"unix_sock", "(.+)/\\.s\\.PGSQL\\.(\\d+)", .becomes = "host=$1&port=$2"},
    {"options", "-c\\+.*", .becomes = "options=+0"},
    {"options", .becomes = "options=$0"},
    {"application_name applicationname", .becomes = "application_name=$0"},
    {"connecttimeout logintimeout", .becomes = "connect_timeout=$0"},
    {"targetservertype target_session_attributes", "primary|master",
     .becomes = "target_session_attrs=primary"},
    {"targetservertype target_session_attributes", "secondary|slave|standby",
     .becomes = "target_session_attrs=standby"},
    {"targetservertype target_session_attributes", "prefer-?(secondary|slave|standby)",
     .becomes = "target_session_attrs=prefer-standby"},
    {"targetservertype target_session_attributes", "any|prefer-?primary", .becomes = ""},
    {"target_session_attributes", "read-(write|only)", .becomes = "target_session_attrs=$0"},
    {"load_balance_hosts", "random|disable", .becomes = "load_balance_hosts=$0"},
    {"kerberosservername kerberos_service_name", .becomes = "krbsrvname=$0"},
    {"requireauth", .becomes = "require_auth=$0"},

    {"schema", "[^\"]+", .becomes = "search_path=\"$0\""},
    {"search_path searchpath currentschema schema_search_path", .becomes = "search_path=$0"},
    {"timezone", .becomes = "timezone=$0"},
    {"client_encoding encoding charset characterencoding", "utf-?8(mb4)?", .becomes = "client_encoding=UTF8"},
    {"client_encoding encoding charset", .becomes = "client_encoding=$0"},

    {"ssl sslmode ssl_mode", "disable", .becomes = "sslmode=disable"},
    {"ssl sslmode ssl_mode", "allow", .becomes = "sslmode=allow"},
    {"ssl sslmode ssl_mode", "prefer", .becomes = "sslmode=prefer"},
    {"ssl sslmode ssl_mode", "required?|no-verify|\\{\\W*rejectUnauthorized\\W*false\\s*\\}",
     .becomes = "sslmode=require"},
    {"ssl sslmode ssl_mode", "verify[-_]?ca", .becomes = "sslmode=verify-ca"},
    {"ssl sslmode ssl_mode", "verify[-_]?full|\\{\\W*rejectUnauthorized\\W*true\\s*\\}",
     .becomes = "sslmode=verify-full"},
    {"ssl", "", .becomes = "ssl=true"},
    {"ssl", .becomes = "ssl=$0"},
    {"sslaccept", "strict", .becomes = "sslmode=verify-full"},
    {"sslaccept", "accept_invalid_certs", .becomes = "", .beside = "sslmode=.+"},
    {"sslaccept", "accept_invalid_certs", .becomes = "sslmode=require"},
    {"sslfactory", ".*\\.NonValidatingFactory", .becomes = "sslmode=require"},
    {"sslfactory", ".*\\.DefaultJavaSSLFactory", .becomes = "sslmode=verify-full&sslrootcert=system"},
    {"sslfactory", ".*\\.LibPQFactory", .becomes = ""},
    {"trust_server_certificate trustservercertificate", NO, .becomes = "sslmode=verify-full",
     .beside = "ssl_?mode=require"},
    {"trust_server_certificate trustservercertificate", YES "|" NO, .becomes = ""},
    /* To Prisma, sslcert is the authority's certificate. To libpq it is the client's. */
    {"sslcert", .becomes = "sslcert=$0", .beside = "sslkey=.+"},
    {"sslcert", .becomes = "sslrootcert=$0", .beside = BY_PRISMA},
    {"root_certificate rootcertificate", .becomes = "sslrootcert=$0"},
    {"ssl_certificate", .becomes = "sslcert=$0"},
    {"ssl_key", .becomes = "sslkey=$0"},
    {"ssl_password", .becomes = "sslpassword=$0"},
    {"sslnegotiation ssl_negotiation", "direct", .becomes = "sslnegotiation=direct"},
    {"sslnegotiation ssl_negotiation", "postgres", .becomes = "sslnegotiation=postgres"},
    {"check_certificate_revocation", NO, .becomes = ""},
    {"sslidentity", .refusal = USE_PEM},
    {"channel_binding channelbinding", "require", .becomes = "channel_binding=require"},
    {"channel_binding channelbinding", "prefer", .becomes = "channel_binding=prefer"},
    {"channel_binding channelbinding", "disable", .becomes = "channel_binding=disable"},
    {"gssencmode gss_encryption_mode", "disable", .becomes = "gssencmode=disable"},
    {"gssencmode", .becomes = "gssencmode=$0"},
    {0},
};

const Spellings postgres_spellings = {
    .schemes = "postgres postgresql redshift redshift-iam",
    .rewrites = rewrites,
    .command = "(?:(?-i:PG[A-Z]+)=.*\\s)?psql\\s+-",
    .arguments = arguments,
    .signs = {[SIGN_DECISIVE] = "port=5432",
              [SIGN_STRONG] =
                  "port=(543\\d|6432|6543|26257)|(host|server)=.*(postgres|supabase|neon\\.tech).*"
                  "|(database|user_?id)=postgres|(dbname|username|search_?path)=.*|ssl_?mode=(disable|allow|"
                  "prefer|require)",
              [SIGN_WEAK] = "(host|port)=.*"},
    .options = options,
    .ignored =
        /* Prisma, Supabase, Vercel and node-postgres */
    "pgbouncer connection_limit socket_timeout statement_cache_size max_connection_lifetime "
    "max_idle_connection_lifetime single_use_connections supa workaround uselibpqcompat query_timeout "
    /* Rails, Doctrine and Python's */
    "pool pool_* reaping_frequency checkout_timeout idle_timeout timeout prepared_statements advisory_locks "
    "min_messages reconnect serverversion prepared_statement_cache_size prepare_threshold async_fallback "
    /* Go's */
    "default_query_exec_mode statement_cache_capacity statement_cache_mode description_cache_capacity "
    "prefer_simple_protocol binary_parameters x_migrations_table "
    /* JDBC */
    "sockettimeout tcpkeepalive preparethreshold preparedstatementcache* preferquerymode stringtype "
    "rewritebatchedinserts defaultrowfetchsize autosave readonly readonlymode loggerlevel "
    "loglevel dsiloglevel logpath loadbalancehosts assumeminserverversion useunicode servertimezone "
    "adaptivefetch* binarytransfer* cancelsignaltimeout cleanupsavepoints databasemetadatacache* "
    "disablecolumnsanitiser escapesyntaxcallmode hostrecheckseconds loggerfile logservererrordetail "
    "logunclosedconnections maxresultbuffer receivebuffersize sendbuffersize tcpnodelay unknownlength "
    /* Npgsql */
    "pooling min_pool_size max_pool_size minimum_pool_size maximum_pool_size connection_idle_lifetime "
    "connection_lifetime connection_pruning_interval command_timeout internal_command_timeout "
    "cancellation_timeout keepalive tcp_keepalive_* include_error_detail log_parameters "
    "persist_security_info "
    "enlist multiplexing no_reset_on_close max_auto_prepare auto_prepare_min_usages read_buffer_size "
    "write_buffer_size server_compatibility_mode load_table_composites array_nullability_mode",
    .tls_mode = "sslmode",
    .tls_modes = "disable allow prefer require verify-ca verify-full",
};
