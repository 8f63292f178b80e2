/* Reads the files that Google calls application default credentials, and gcloud's own settings. */
#include "driver/bigquery/credentials.h"

#include "base/text_file.h"
#include "net/loopback.h"
#include "net/option_source.h"
#include "net/setting.h"

#define TOKEN_URL "https://oauth2.googleapis.com/token"
#define IMPERSONATION_URL \
    "https://iamcredentials.googleapis.com/v1/projects/-/serviceAccounts/%s:generateAccessToken"
#define METADATA_HOST "metadata.google.internal"
#define METADATA_PATH "/computeMetadata/v1/instance/service-accounts/default/token"

bool google_check_address(const char *name, const char *address, GError **error) {
    g_autoptr(GUri) uri = address ? g_uri_parse(address, G_URI_FLAGS_NONE, NULL) : NULL;
    const char *host = uri ? g_uri_get_host(uri) : NULL;
    if (host && (g_str_equal(g_uri_get_scheme(uri), "https") ||
                 (g_str_equal(g_uri_get_scheme(uri), "http") && net_is_loopback(host))))
        return true;
    return error_set(error, ERROR_INVALID,
                     "%s must be an https:// address, or an http:// one on this machine.", name);
}

bool google_is_in_clear(const char *address) {
    return g_ascii_strncasecmp(address, "http:", strlen("http:")) == 0;
}

static const char *variable(const char *name) {
    return option_source_get(&(OptionSource){.prefix = ""}, name);
}

static const char *or_else(const char *value, const char *otherwise) {
    return value && *value ? value : otherwise;
}

/* gcloud keeps to ~/.config, whatever XDG_CONFIG_HOME says. */
static char *gcloud_file(const char *name) {
    if (variable("CLOUDSDK_CONFIG"))
        return g_build_filename(variable("CLOUDSDK_CONFIG"), name, NULL);
    return G_DIR_SEPARATOR == '\\' && variable("APPDATA")
               ? g_build_filename(variable("APPDATA"), "gcloud", name, NULL)
               : g_build_filename(g_get_home_dir(), ".config", "gcloud", name, NULL);
}

static char *read_gcloud_file(const char *name) {
    g_autofree char *path = gcloud_file(name);
    gsize length = 0;
    char *text = text_file_read(path, &length, NULL);
    return text ? g_strstrip(text) : NULL;
}

static char *gcloud_project(void) {
    g_autofree char *active = read_gcloud_file("active_config");
    g_autofree char *name =
        g_strconcat("configurations/config_",
                    or_else(variable("CLOUDSDK_ACTIVE_CONFIG_NAME"), or_else(active, "default")), NULL);
    g_autofree char *text = read_gcloud_file(name);
    g_autoptr(GKeyFile) settings = g_key_file_new();
    char *project = text && g_key_file_load_from_data(settings, text, strlen(text), G_KEY_FILE_NONE, NULL)
                        ? g_key_file_get_value(settings, "core", "project", NULL)
                        : NULL;
    return project ? g_strstrip(project) : NULL;
}

char *google_default_project(const GoogleCredentials *credentials) {
    const char *named[] = {json_value_string(credentials->secret, "project_id"),
                           variable("GOOGLE_CLOUD_PROJECT"), variable("GCLOUD_PROJECT"),
                           variable("CLOUDSDK_CORE_PROJECT")};
    for (size_t i = 0; i < G_N_ELEMENTS(named); i++)
        if (or_else(named[i], NULL))
            return g_strdup(named[i]);
    g_autofree char *chosen = gcloud_project();
    return g_strdup(or_else(chosen, credentials->quota_project));
}

static bool take_secret(GoogleCredentials *credentials, json_t *secret, GError **error) {
    const char *type = json_value_string(secret, "type");
    if (type && g_str_has_prefix(type, "external_account"))
        return error_set(error, ERROR_INVALID,
                         "%s is for a federated identity. Use auth=token, with the password_command "
                         "`gcloud auth application-default print-access-token`.",
                         credentials->path);
    if (json_value_string(secret, "client_email") && json_value_string(secret, "private_key"))
        credentials->kind = CREDENTIALS_KEY;
    else if (json_value_string(secret, "refresh_token") && json_value_string(secret, "client_id") &&
             json_value_string(secret, "client_secret"))
        credentials->kind = CREDENTIALS_USER;
    else
        return error_set(
            error, ERROR_INVALID,
            "%s is not a service account's key, nor what `gcloud auth application-default login` "
            "saves: JSON with client_email and private_key, or with a refresh_token.",
            credentials->path);
    credentials->secret = json_incref(secret);
    credentials->token_url = g_strdup(or_else(json_value_string(secret, "token_uri"), TOKEN_URL));
    return google_check_address("The credentials' token_uri", credentials->token_url, error);
}

bool google_credentials_read(GoogleCredentials *credentials, const char *path, GError **error) {
    gsize length = 0;
    g_autofree char *text =
        setting_check_file("Google's credentials", path, error) ? text_file_read(path, &length, error) : NULL;
    if (!text)
        return false;
    json_auto_t *file = json_loadb(text, length, 0, NULL); /* the parser's own message would quote the key */
    credentials->path = g_strdup(path);
    credentials->quota_project = g_strdup(or_else(json_value_string(file, "quota_project_id"), NULL));
    json_t *source = json_object_get(file, "source_credentials");
    if (!source)
        return take_secret(credentials, file, error);
    credentials->impersonation_url = g_strdup(json_value_string(file, "service_account_impersonation_url"));
    credentials->delegates = json_incref(json_object_get(file, "delegates"));
    return google_check_address("The credentials' service_account_impersonation_url",
                                credentials->impersonation_url, error) &&
           take_secret(credentials, source, error);
}

static bool find_file(GoogleCredentials *credentials, const Url *url, GError **error) {
    const char *named = or_else(url->location, variable("GOOGLE_APPLICATION_CREDENTIALS"));
    g_autofree char *usual = gcloud_file("application_default_credentials.json");
    if (!named && !g_file_test(usual, G_FILE_TEST_EXISTS))
        return error_set(
            error, ERROR_INVALID,
            "BigQuery needs credentials, and %s does not exist. Run `gcloud auth application-default "
            "login`, or name a key file: bigquery:///path/to/key.json. On Google Cloud, "
            "auth=metadata takes the machine's own account.",
            usual);
    return google_credentials_read(credentials, named ? named : usual, error);
}

static bool choose_without_file(GoogleCredentials *credentials, const Url *url, const char *way,
                                GError **error) {
    if (!g_str_equal(way, "metadata") && !g_str_equal(way, "token"))
        return error_set(error, ERROR_INVALID,
                         "The option auth must be metadata or token. Leave it out to use a file.");
    if (url->location)
        return error_set(error, ERROR_INVALID, "Give a file of credentials or auth=%s, not both.", way);
    credentials->kind = g_str_equal(way, "token") ? CREDENTIALS_TOKEN : CREDENTIALS_METADATA;
    if (credentials->kind == CREDENTIALS_METADATA)
        credentials->token_url = g_strconcat("http://", or_else(variable("GCE_METADATA_HOST"), METADATA_HOST),
                                             METADATA_PATH, NULL);
    return true;
}

static bool impersonate(GoogleCredentials *credentials, const char *account, GError **error) {
    if (credentials->impersonation_url)
        return error_set(error, ERROR_INVALID,
                         "%s impersonates an account already. Remove the option impersonate.",
                         credentials->path);
    g_autofree char *escaped = g_uri_escape_string(account, "@", false);
    credentials->impersonation_url =
        strstr(account, "://") ? g_strdup(account) : g_strdup_printf(IMPERSONATION_URL, escaped);
    return google_check_address("The option impersonate", credentials->impersonation_url, error);
}

bool google_credentials_find(GoogleCredentials *credentials, const Url *url, GError **error) {
    const OptionSource options = {.url = url};
    const char *way = option_source_get(&options, "auth"),
               *account = option_source_get(&options, "impersonate");
    if (!(way ? choose_without_file(credentials, url, way, error) : find_file(credentials, url, error)))
        return false;
    if (variable("GOOGLE_CLOUD_QUOTA_PROJECT")) {
        g_free(credentials->quota_project);
        credentials->quota_project = g_strdup(variable("GOOGLE_CLOUD_QUOTA_PROJECT"));
    }
    return !account || impersonate(credentials, account, error);
}

void google_credentials_clear(GoogleCredentials *credentials) {
    g_free(credentials->path);
    json_decref(credentials->secret);
    g_free(credentials->token_url);
    g_free(credentials->impersonation_url);
    json_decref(credentials->delegates);
    g_free(credentials->quota_project);
}
