/* Reads the options of ConnectorX's redshift-iam:// URLs, and chooses among AWS's three calls for
 * a password. */
#include "driver/postgres/redshift_iam.h"

#include "data/json_value.h"
#include "net/aws/session.h"
#include "net/loopback.h"
#include "net/setting.h"

#define USED_FOR (10 * G_TIME_SPAN_MINUTE) /* of the 15 minutes that a password lasts */
#define HOST_PATTERN "^([^.]+)\\.[^.]+\\.([^.]+)\\.redshift(-serverless)?\\.amazonaws\\.com(\\.cn)?$"

struct RedshiftIam {
    char *profile, *region; /* each may be NULL */
    AwsRequest request;
};

void redshift_iam_free(RedshiftIam *iam) {
    if (!iam)
        return;
    g_free(iam->profile);
    g_free(iam->region);
    json_decref(iam->request.parameters);
    g_free(iam);
}

/* These options are written in any letter case. NULL if it is absent or empty. */
static char *take_option(Url *url, const char *name) {
    GHashTableIter options;
    gpointer key, value;
    g_hash_table_iter_init(&options, url->options);
    while (g_hash_table_iter_next(&options, &key, &value))
        if (g_ascii_strcasecmp(key, name) == 0) {
            char *taken = *(char *)value ? g_strdup(value) : NULL;
            g_hash_table_iter_remove(&options);
            return taken;
        }
    return NULL;
}

/* With no user, Redshift derives one from the caller's identity. */
static json_t *write_cluster_call(const char *cluster, const char *database, const char *user, bool creates,
                                  const char *groups) {
    json_t *parameters = json_pack("{ss ss ss ss* ss* ss*}", "Action",
                                   user ? "GetClusterCredentials" : "GetClusterCredentialsWithIAM", "Version",
                                   "2012-12-01", "ClusterIdentifier", cluster, "DbName", database, "DbUser",
                                   user, "AutoCreate", creates ? "true" : NULL);
    g_auto(GStrv) names = g_strsplit(groups ?: "", ",", -1);
    for (unsigned i = 0; names[i]; i++) {
        g_autofree char *key = g_strdup_printf("DbGroups.DbGroup.%u", i + 1);
        json_object_set_new(parameters, key, json_string(g_strstrip(names[i])));
    }
    return parameters;
}

static bool read_call(RedshiftIam *iam, Url *url, GError **error) {
    g_autoptr(GRegex) pattern = g_regex_new(HOST_PATTERN, G_REGEX_RAW, 0, NULL);
    g_autofree char *host = g_ascii_strdown(url->host ?: "", -1);
    g_autoptr(GMatchInfo) match = NULL;
    bool is_amazons = g_regex_match(pattern, host, 0, &match);
    g_autofree char *cluster = take_option(url, "ClusterID"), *workgroup = take_option(url, "Workgroup");
    g_autofree char *user = take_option(url, "DbUser") ?: g_strdup(url->user ?: url_option(url, "user"));
    g_autofree char *groups = take_option(url, "DbGroups"), *creates_text = take_option(url, "AutoCreate");
    iam->profile = take_option(url, "Profile");
    iam->region = take_option(url, "Region") ?: is_amazons ? g_match_info_fetch(match, 2) : NULL;
    if (is_amazons && !cluster && !workgroup)
        *(strstr(host, ".redshift-serverless.") ? &workgroup : &cluster) = g_match_info_fetch(match, 1);
    bool creates = false;
    if (!setting_read_flag("AutoCreate", creates_text, &creates, error))
        return false;
    if (!cluster == !workgroup)
        return error_set(
            error, ERROR_INVALID,
            "A redshift-iam:// URL needs either ClusterID or, for Redshift Serverless, Workgroup.");
    if ((creates || groups) && (workgroup || !user))
        return error_set(error, ERROR_INVALID, "AutoCreate and DbGroups need a cluster and a user name.");
    const char *database = url->path ?: url_option(url, "dbname");
    iam->request =
        workgroup
            ? (AwsRequest){"redshift-serverless", "RedshiftServerless.GetCredentials",
                           json_pack("{ss ss*}", "workgroupName", workgroup, "dbName", database)}
            : (AwsRequest){"redshift", NULL, write_cluster_call(cluster, database, user, creates, groups)};
    return iam->request.parameters || error_set(error, ERROR_INVALID, "The URL's names must be UTF-8.");
}

static bool check_no_provider(Url *url, GError **error) {
    g_autofree char *provider = take_option(url, "IdP_Host"), *plugin = take_option(url, "Plugin_Name");
    return (!provider && !plugin) ||
           error_set(error, ERROR_INVALID,
                     "rowtap does not log in to an identity provider (IdP_Host, Plugin_Name). Set up an AWS "
                     "profile that does, and name it with the option Profile.");
}

RedshiftIam *redshift_iam_take(Url *url, GError **error) {
    RedshiftIam *iam = g_new0(RedshiftIam, 1);
    if (!url_check_login(url, error) || !check_no_provider(url, error) || !read_call(iam, url, error)) {
        redshift_iam_free(iam);
        return NULL;
    }
    g_free(url->scheme);
    url->scheme = g_strdup("redshift");
    /* Redshift's certificates come from a public authority. */
    if (url->host && !net_is_loopback(url->host) && !url_option(url, "sslmode") && !url_option(url, "ssl") &&
        !g_getenv("PGSSLMODE"))
        g_hash_table_insert(url->options, g_strdup("sslmode"), g_strdup("verify-full"));
    return iam;
}

bool redshift_iam_fetch(const RedshiftIam *iam, FetchedLogin *login, Cancel *cancel, GError **error) {
    gint64 asked_at = g_get_real_time();
    g_autoptr(json_t) answer = aws_session_call(iam->profile, iam->region, &iam->request, cancel, error);
    if (!answer)
        return false;
    const char *user = json_value_string(answer, iam->request.target ? "dbUser" : "DbUser");
    const char *password = json_value_string(answer, iam->request.target ? "dbPassword" : "DbPassword");
    if (!user || !password)
        return error_set(error, ERROR_DIALLING, "AWS's answer has no user name and password for Redshift.");
    *login = (FetchedLogin){g_strdup(password), g_strdup(user), asked_at + USED_FOR};
    return true;
}
