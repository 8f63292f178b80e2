/* How JDBC, Go and Python's connectors name a Snowflake account or a Flight SQL server. */
#include "driver/pasted/spellings.h"

static const Spelling snowflake_options[] = {
    {"user", .becomes = "@user=$0"},
    {"password", .becomes = "@password=$0"},
    {"db", .becomes = "database=$0"},
    {"logintimeout connect_timeout", .becomes = "login_timeout=$0"},
    {"private_key_path", .becomes = "private_key_file=$0"},
    {"private_key_pwd private_key_passphrase", .becomes = "private_key_file_pwd=$0"},
    {"ssl", YES, .becomes = "protocol=https"},
    {0},
};

const Spellings snowflake_spellings = {
    .schemes = "snowflake",
    .options = snowflake_options,
    .ignored = "application cache_column_metadata client_session_keep_alive numpy paramstyle "
               "case_sensitive_identifiers enable_decfloat enable_structured_type_json",
};

static const Rewrite flightsql_rewrites[] = {
    {"(?:jdbc:)?arrow-flight(?:-sql)?://", "flightsql://"},
    {0},
};

static const Spelling flightsql_options[] = {
    {"user username", .becomes = "@user=$0"},
    {"password", .becomes = "@password=$0"},
    {"useencryption", .becomes = "tls=$0"},
    {"transport", "tls", .becomes = "tls=true"},
    {"transport", "tcp", .becomes = "tls=false"},
    {"insecure", YES, .becomes = "tls=false"},
    {"insecure disablecertificateverification", NO, .becomes = ""},
    {"disablecertificateverification disable_server_verification", YES, .becomes = "verify=false"},
    {"tlsrootcerts", .becomes = "ca_cert=$0"},
    {0},
};

const Spellings flightsql_spellings = {
    .schemes = "flightsql",
    .rewrites = flightsql_rewrites,
    .options = flightsql_options,
};
