/* How ClickHouse Cloud, clickhouse-connect, clickhouse-client, Go, JDBC and ADO.NET name a
 * ClickHouse server. */
#include "driver/pasted/spellings.h"

static const Rewrite rewrites[] = {
    {"jdbc:(?:clickhouse|ch):(https?)://", "clickhouse+$1://"},
    {"(?:ch|clickhousedb)(\\+\\w+)?://", "clickhouse$1://"},
    {"(https?)://(?=(?:[^/?]*@)?(?:[\\w.-]+\\.clickhouse\\.cloud(?::\\d+)?|[\\w.-]+:(?:8123|8443))"
     "(?:/\\w*)?(?:\\?|\\z))",
     "clickhouse+$1://"},
    /* A native client's secure port stands for the HTTPS port beside it. */
    {"(clickhouse(?:\\+\\w+)?://[^/?]*):9440(?=[^?]*\\?(?:.*&)?secure(?:=true)?(?:&|\\z))", "$1:8443"},
    {"(clickhouse(?:\\+\\w+)?://[^/?]*\\.clickhouse\\.cloud):9440\\b", "$1:8443"},
    {0},
};

static const Rewrite arguments[] = {
    {"(?:\\./)?clickhouse[-\\n]client\\n", ""},
    {"--port[=\\n](?:9000|9440)\\n", ""}, /* the native ports stand for the HTTP ports beside them */
    {"(?:--secure|-s)\\n", "secure=true"},
    {"-h\\n?" WORD, "host=%1"},
    {"-u\\n?" WORD, "user=%1"},
    {"--(host|user|password|database)[=\\n]" WORD, "%1=%2"},
    {0},
};

static const Spelling options[] = {
    {"host server", .becomes = "@host=$0"},
    {"port", .becomes = "@port=$0"},
    {"database", .becomes = "@path=$0"},
    {"user username", .becomes = "@user=$0"},
    {"password", .becomes = "@password=$0"},
    {"path http_path", .becomes = "proxy_path=$0"},
    {"dial_timeout", "(\\d+)s", .becomes = "connect_timeout=$1"},
    {"protocol interface", "https", .becomes = "protocol=https"},
    {"protocol interface", "http", .becomes = "protocol=http"},
    {"secure ssl", YES "|", .becomes = "protocol=https"},
    {"secure ssl", NO, .becomes = "protocol=http"},
    {"skip_verify", YES, .becomes = "verify=false"},
    {"skip_verify", NO, .becomes = "verify=true"},
    {"sslmode", "none", .becomes = "verify=false"},
    {"sslmode", "strict", .becomes = "protocol=https&verify=true"},
    {"sslrootcert ca_certs", .becomes = "ca_cert=$0"},
    {"sslcert", .becomes = "client_cert=$0"},
    {"sslkey", .becomes = "client_cert_key=$0"},
    {"compress compression", NO "|none", .becomes = "compress=false"},
    {"compress compression", .becomes = "compress=true"}, /* other clients also name a codec */
    {0},
};

const Spellings clickhouse_spellings = {
    .schemes = "clickhouse",
    .rewrites = rewrites,
    .command = "(?:\\./)?clickhouse[- ]client\\s+-",
    .arguments = arguments,
    .signs = {[SIGN_STRONG] = "port=(8123|8443)|protocol=https?|(host|server)=.*clickhouse.*"},
    .options = options,
    .ignored = "decompress compress_level dial_timeout read_timeout send_receive_timeout "
               "socket_timeout connection_timeout timeout query_limit query_retries client_name debug "
               "client_info_product connection_open_strategy max_open_conns max_idle_conns conn_max_lifetime "
               "block_buffer_size usesession usecustomdecimals use_server_time_zone",
};
