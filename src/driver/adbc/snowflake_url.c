/* Names the account's host, and chooses between a password, a key pair and a token. */
#include "driver/adbc/snowflake_url.h"

#include "net/option_source.h"

#include <openssl/err.h>
#include <openssl/pem.h>

#define SNOWFLAKE_OPTION "adbc.snowflake.sql."
#define SNOWFLAKE_CLIENT_OPTION SNOWFLAKE_OPTION "client_option."
#define MOST_LOGIN_SECONDS 86400

static const char *const options[] = {
    "warehouse", "role",          "database", "schema",           "timezone",
    "query_tag", "authenticator", "token",    "private_key_file", "private_key_file_pwd",
    "account",   "protocol",      "driver",   "login_timeout",    "timestamps",
    NULL};

static const char *option_of(const Url *url, const char *name) {
    return option_source_get(&(OptionSource){.url = url}, name);
}

/* Without a port, a host that is not Snowflake's own is an account, with or without its region. */
static bool set_server(AdbcTarget *target, const Url *url, GError **error) {
    const char *name = url->host ?: option_of(url, "account");
    const char *protocol = option_of(url, "protocol") ?: url->transport ?: "https";
    if (!name || !g_regex_match_simple("^[\\w.-]+\\z", name, 0, 0))
        return error_set(
            error, ERROR_INVALID,
            "A Snowflake URL names an account: snowflake://user@myorg-myaccount/database/schema.");
    if (!g_str_equal(protocol, "https") && !g_str_equal(protocol, "http"))
        return error_set(error, ERROR_INVALID, "The option protocol must be https or http.");
    bool is_whole = url->port || strstr(name, ".snowflakecomputing.");
    target->base.chooses_host = !is_whole;
    const char *domain = strstr(name, ".cn-") ? ".snowflakecomputing.cn" : ".snowflakecomputing.com";
    g_autofree char *host = g_strconcat(name, is_whole ? "" : domain, NULL);
    g_autofree char *port = g_strdup_printf("%d", url->port ?: 443);
    const char *whole_account = option_of(url, "account") ?: name;
    g_autofree char *account = g_strndup(whole_account, strcspn(whole_account, "."));
    adbc_target_set(target, SNOWFLAKE_OPTION "account", account);
    adbc_target_set(target, SNOWFLAKE_OPTION "uri.host", host);
    adbc_target_set(target, SNOWFLAKE_OPTION "uri.port", port);
    adbc_target_set(target, SNOWFLAKE_OPTION "uri.protocol", protocol);
    return true;
}

static bool set_session(AdbcTarget *target, const Url *url, GError **error) {
    g_auto(GStrv) path = g_strsplit(url->path ?: "", "/", 3);
    guint parts = g_strv_length(path);
    if (parts > 2 && *path[2])
        return error_set(error, ERROR_INVALID, "The path of a Snowflake URL is /database/schema.");
    const char *unit = option_of(url, "timestamps") ?: "nanoseconds";
    if (!g_str_equal(unit, "nanoseconds") && !g_str_equal(unit, "microseconds"))
        return error_set(error, ERROR_INVALID, "The option timestamps must be nanoseconds or microseconds.");
    guint64 seconds = 0;
    if (!url_option_number(url, "login_timeout", MOST_LOGIN_SECONDS, &seconds, error))
        return false;
    g_autofree char *timeout = seconds ? g_strdup_printf("%us", (unsigned)seconds) : NULL;
    const char *const settings[][2] = {
        {SNOWFLAKE_OPTION "db", option_of(url, "database") ?: path[0]},
        {SNOWFLAKE_OPTION "schema", option_of(url, "schema")
                                        ?: parts > 1 ? path[1]
                                                     : NULL},
        {SNOWFLAKE_OPTION "warehouse", option_of(url, "warehouse")},
        {SNOWFLAKE_OPTION "role", option_of(url, "role")},
        {SNOWFLAKE_CLIENT_OPTION "login_timeout", timeout},
        {SNOWFLAKE_CLIENT_OPTION "max_timestamp_precision", *unit == 'm' ? unit : NULL},
        {"timezone", option_of(url, "timezone")},
        {"query_tag", option_of(url, "query_tag")},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++)
        adbc_target_set(target, settings[i][0], settings[i][1]);
    return true;
}

/* The driver takes only some forms of a key, and gives up for good on one that is not RSA. */
static bool set_private_key(AdbcTarget *target, const Url *url, GError **error) {
    g_autofree char *text =
        adbc_target_read_file("private_key_file", option_of(url, "private_key_file"), error);
    if (!text)
        return false;
    BIO *given = BIO_new_mem_buf(text, -1), *plain = BIO_new(BIO_s_mem());
    EVP_PKEY *key =
        PEM_read_bio_PrivateKey(given, NULL, NULL, (char *)(option_of(url, "private_key_file_pwd") ?: ""));
    bool is_read = key && EVP_PKEY_base_id(key) == EVP_PKEY_RSA &&
                   PEM_write_bio_PKCS8PrivateKey(plain, key, NULL, NULL, 0, NULL, NULL) &&
                   BIO_write(plain, "", 1) == 1;
    char *pem = NULL;
    if (is_read && BIO_get_mem_data(plain, &pem) > 0)
        adbc_target_set(target, SNOWFLAKE_CLIENT_OPTION "jwt_private_key_pkcs8_value", pem);
    EVP_PKEY_free(key);
    BIO_free(given);
    BIO_free(plain);
    ERR_clear_error();
    return is_read ||
           error_set(error, ERROR_INVALID,
                     "The option private_key_file must name an RSA private key, as PEM in ASCII. If "
                     "it is encrypted, private_key_file_pwd must be its passphrase.");
}

typedef struct {
    const char *authenticator, *auth_type;
    const char *secret_option; /* NULL for a key pair */
} SnowflakeLogin;

static const SnowflakeLogin logins[] = {
    {"snowflake", "auth_snowflake", "password"},
    {"snowflake_jwt", "auth_jwt", NULL},
    {"programmatic_access_token", "auth_pat", SNOWFLAKE_CLIENT_OPTION "auth_token"},
    {"oauth", "auth_oauth", SNOWFLAKE_CLIENT_OPTION "auth_token"},
};

static bool set_login(AdbcTarget *target, const Url *url, GError **error) {
    const char *token = option_of(url, "token"), *key = option_of(url, "private_key_file");
    if ((token != NULL) + (key != NULL) + (url->password != NULL) > 1)
        return error_set(error, ERROR_INVALID,
                         "Give Snowflake only one of a password, a token and a private_key_file.");
    const char *way = option_of(url, "authenticator") ?: logins[key ? 1 : token ? 2 : 0].authenticator;
    const SnowflakeLogin *login = logins, *end = logins + G_N_ELEMENTS(logins);
    while (login < end && g_ascii_strcasecmp(login->authenticator, way) != 0)
        login++;
    if (login == end)
        return error_set(error, ERROR_INVALID,
                         "The option authenticator must be snowflake, snowflake_jwt, oauth or "
                         "programmatic_access_token.");
    if (!key != (login->secret_option != NULL))
        return error_set(error, ERROR_INVALID,
                         "The authenticator snowflake_jwt goes with a private_key_file.");
    adbc_target_set(target, "username", url->user);
    adbc_target_set(target, SNOWFLAKE_OPTION "auth_type", login->auth_type);
    if (key)
        return set_private_key(target, url, error);
    target->password_option = login->secret_option;
    adbc_target_set(target, login->secret_option, token ?: url->password);
    return true;
}

bool snowflake_url_read(AdbcTarget *target, const Url *url, GError **error) {
    target->base.title = "Snowflake";
    target->engine_name = "snowflake";
    return url_check_server(url, error) && set_server(target, url, error) &&
           set_session(target, url, error) && set_login(target, url, error) &&
           adbc_target_read_common(target, url, options, error);
}
