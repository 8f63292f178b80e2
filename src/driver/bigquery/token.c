/* Gets access tokens from Google: for a JWT that a service account's key signs (RFC 7523), for a user's
 * refresh token, or from the metadata server. Such a token may then be exchanged for another account's. */
#include "driver/bigquery/token.h"

#include <cjose/cjose.h>
#include <openssl/core_names.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/pem.h>

#define BIGQUERY_SCOPE "https://www.googleapis.com/auth/bigquery"
#define DRIVE_SCOPE "https://www.googleapis.com/auth/drive" /* for tables on Sheets */
#define IMPERSONATOR_SCOPE "https://www.googleapis.com/auth/iam"
#define GRANT "grant_type=urn%3Aietf%3Aparams%3Aoauth%3Agrant-type%3Ajwt-bearer&assertion="
#define TOKEN_SECONDS 3600 /* the most that Google accepts */
#define RENEW_EARLY_SECONDS 300
#define TOKEN_SERVICE "Google's token service"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(BIO, BIO_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EVP_PKEY, EVP_PKEY_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BIGNUM, BN_clear_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cjose_jwk_t, cjose_jwk_release)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cjose_jws_t, cjose_jws_release)

static uint8_t *read_key_part(const EVP_PKEY *key, const char *name, size_t *length) {
    g_autoptr(BIGNUM) number = NULL;
    if (!key || !EVP_PKEY_get_bn_param(key, name, &number))
        return NULL;
    uint8_t *bytes = g_malloc((size_t)BN_num_bytes(number));
    *length = (size_t)BN_bn2bin(number, bytes);
    return bytes;
}

/* cjose cannot read PEM, so OpenSSL takes the key apart. */
static cjose_jwk_t *read_key(const char *text) {
    g_autoptr(BIO) pem = BIO_new_mem_buf(text, -1);
    g_autoptr(EVP_PKEY) key = PEM_read_bio_PrivateKey(pem, NULL, NULL, "");
    cjose_jwk_rsa_keyspec parts = {0};
    g_autofree uint8_t *modulus = parts.n = read_key_part(key, OSSL_PKEY_PARAM_RSA_N, &parts.nlen);
    g_autofree uint8_t *exponent = parts.e = read_key_part(key, OSSL_PKEY_PARAM_RSA_E, &parts.elen);
    g_autofree uint8_t *secret = parts.d = read_key_part(key, OSSL_PKEY_PARAM_RSA_D, &parts.dlen);
    return modulus && exponent && secret ? cjose_jwk_create_RSA_spec(&parts, NULL) : NULL;
}

static char *make_key_grant(const GoogleCredentials *credentials, GError **error) {
    const json_t *secret = credentials->secret;
    json_int_t now = g_get_real_time() / G_USEC_PER_SEC;
    const char *scope = credentials->impersonation_url ? IMPERSONATOR_SCOPE : BIGQUERY_SCOPE " " DRIVE_SCOPE;
    json_auto_t *header = json_pack("{ss ss ss*}", "alg", "RS256", "typ", "JWT", "kid",
                                    json_value_string(secret, "private_key_id"));
    json_auto_t *claims =
        json_pack("{ss ss ss sI sI}", "iss", json_value_string(secret, "client_email"), "scope", scope, "aud",
                  credentials->token_url, "iat", now, "exp", now + TOKEN_SECONDS);
    g_autofree char *payload = json_dumps(claims, JSON_COMPACT);
    g_autoptr(cjose_jwk_t) key = read_key(json_value_string(secret, "private_key"));
    g_autoptr(cjose_jws_t) signed_claims =
        key ? cjose_jws_sign(key, (cjose_header_t *)header, (uint8_t *)payload, strlen(payload), NULL) : NULL;
    const char *assertion = NULL;
    if (signed_claims && cjose_jws_export(signed_claims, &assertion, NULL))
        return g_strconcat(GRANT, assertion, NULL);
    ERR_clear_error();
    g_set_error(error, ROWTAP_ERROR, ERROR_AUTHENTICATION,
                "The private_key in the service account's file is not an RSA key in PEM form.");
    return NULL;
}

/* It names no scope, as a user's were settled at the log-in and asking for more would fail. */
static char *make_user_grant(const GoogleCredentials *credentials) {
    static const char *const members[] = {"client_id", "client_secret", "refresh_token"};
    GString *form = g_string_new("grant_type=refresh_token");
    for (size_t i = 0; i < G_N_ELEMENTS(members); i++) {
        g_string_append_printf(form, "&%s=", members[i]);
        g_string_append_uri_escaped(form, json_value_string(credentials->secret, members[i]), NULL, false);
    }
    return g_string_free(form, false);
}

static bool is_transient(HttpClient *http) {
    return http_status(http) == 429 || http_status(http) >= 500;
}

/* OAuth's errors are flat, and those of Google's other APIs are objects. */
static void report_refusal(HttpClient *http, const json_t *answer, GError **error) {
    const json_t *details = json_object_get(answer, "error");
    bool is_flat = !json_is_object(details);
    const char *refusal = is_flat ? json_value_string(answer, "error") : json_value_string(details, "status");
    const char *reason =
        is_flat ? json_value_string(answer, "error_description") : json_value_string(details, "message");
    if (!refusal && http_status(http) != 200) {
        http_refuse_status(http, error);
        return;
    }
    g_set_error(error, ROWTAP_ERROR, ERROR_AUTHENTICATION, "%s gave no token (%s): %s", http_peer(http),
                refusal ? refusal : "no error", reason ? reason : "no reason was given.");
    error_set_engine_code(error, "%s", refusal ? refusal : "");
}

/* Gives the header that presents the token, and lowers `seconds` to the token's life if the answer
 * states it. */
static char *request_token(const BigqueryTarget *target, const char *peer, HttpRequest request,
                           json_int_t *seconds, GError **error) {
    g_autoptr(HttpClient) http = http_client_new(peer, &target->http);
    request.body_length = request.body ? strlen(request.body) : 0;
    request.avoids_proxy = google_is_in_clear(request.url);
    request.is_repeatable = true;
    request.is_transient = is_transient;
    if (!http_send(http, &request, error) || !http_receive_all(http, MEBIBYTE, error))
        return NULL;
    json_auto_t *answer = json_loadb(http_body(http)->data, http_body(http)->length, 0, NULL);
    const char *token =
        json_value_string(answer, json_object_get(answer, "accessToken") ? "accessToken" : "access_token");
    if (!token) {
        report_refusal(http, answer, error);
        return NULL;
    }
    const json_t *life = json_object_get(answer, "expires_in");
    if (life)
        *seconds = CLAMP(json_integer_value(life), 0, *seconds);
    return g_strconcat("Authorization: Bearer ", token, NULL);
}

static char *log_in_with_key(const BigqueryTarget *target, Cancel *cancel, json_int_t *seconds,
                             GError **error) {
    g_autofree char *grant = make_key_grant(&target->credentials, error);
    HttpRequest request = {.url = target->credentials.token_url, .body = grant, .cancel = cancel};
    return grant ? request_token(target, TOKEN_SERVICE, request, seconds, error) : NULL;
}

/* Many organisations make their users log in again each day, and gcloud then rewrites the file. */
static char *log_in_as_user(const BigqueryTarget *target, Cancel *cancel, json_int_t *seconds,
                            GError **error) {
    const GoogleCredentials *credentials = &target->credentials;
    g_auto(GoogleCredentials) present = {0};
    if (g_file_test(credentials->path, G_FILE_TEST_IS_REGULAR) &&
        google_credentials_read(&present, credentials->path, NULL) && present.kind == CREDENTIALS_USER)
        credentials = &present;
    g_autofree char *grant = make_user_grant(credentials);
    HttpRequest request = {.url = credentials->token_url, .body = grant, .cancel = cancel};
    char *authorization = request_token(target, TOKEN_SERVICE, request, seconds, error);
    if (error && error_is(*error, ERROR_AUTHENTICATION))
        error_append(*error, "Run `gcloud auth application-default login` again.");
    return authorization;
}

static char *log_in_as_machine(const BigqueryTarget *target, Cancel *cancel, json_int_t *seconds,
                               GError **error) {
    g_autoptr(GString) url = g_string_new(target->credentials.token_url);
    if (!target->credentials.impersonation_url)
        http_append_parameter(url, "scopes", BIGQUERY_SCOPE "," DRIVE_SCOPE);
    const char *headers[] = {"Metadata-Flavor: Google", NULL};
    HttpRequest request = {.url = url->str, .headers = headers, .cancel = cancel};
    return request_token(target, "Google Cloud's metadata server", request, seconds, error);
}

static char *log_in(const BigqueryConnection *connection, Cancel *cancel, json_int_t *seconds,
                    GError **error) {
    switch (connection->target->credentials.kind) {
    case CREDENTIALS_KEY:
        return log_in_with_key(connection->target, cancel, seconds, error);
    case CREDENTIALS_USER:
        return log_in_as_user(connection->target, cancel, seconds, error);
    case CREDENTIALS_METADATA:
        return log_in_as_machine(connection->target, cancel, seconds, error);
    default:
        return g_strconcat("Authorization: Bearer ", connection->dial.password, NULL);
    }
}

static char *impersonate(const BigqueryTarget *target, const char *authorization, Cancel *cancel,
                         json_int_t *seconds, GError **error) {
    json_auto_t *wish = json_pack("{s[ss] ss sO*}", "scope", BIGQUERY_SCOPE, DRIVE_SCOPE, "lifetime",
                                  G_STRINGIFY(TOKEN_SECONDS) "s", "delegates", target->credentials.delegates);
    g_autofree char *body = json_dumps(wish, JSON_COMPACT);
    const char *headers[] = {authorization, "Content-Type: application/json", NULL};
    HttpRequest request = {
        .url = target->credentials.impersonation_url, .headers = headers, .body = body, .cancel = cancel};
    return request_token(target, "Google's service for impersonation", request, seconds, error);
}

bool bigquery_authorize(BigqueryConnection *connection, Cancel *cancel, GError **error) {
    gint64 now = g_get_real_time() / G_USEC_PER_SEC;
    if (now < connection->renew_at)
        return true;
    json_int_t seconds = TOKEN_SECONDS;
    g_autofree char *own = log_in(connection, cancel, &seconds, error);
    char *authorization = own && connection->target->credentials.impersonation_url
                              ? impersonate(connection->target, own, cancel, &seconds, error)
                              : g_steal_pointer(&own);
    if (!authorization)
        return false;
    connection->renew_at = now + seconds - MIN(RENEW_EARLY_SECONDS, seconds / 2);
    g_free(connection->authorization);
    connection->authorization = authorization;
    return true;
}
