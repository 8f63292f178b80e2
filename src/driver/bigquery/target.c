/* Reads and checks a BigQuery URL. */
#include "driver/bigquery/target.h"

#define ENDPOINT "https://bigquery.googleapis.com"
#define DEFAULT_BYTES_BILLED (G_GUINT64_CONSTANT(100) << 30)

static const char *const options[] = {"project", "dataset",     "location", "maximum_bytes_billed",
                                      "auth",    "impersonate", "endpoint", HTTP_OPTION_NAMES,
                                      NULL};

static bool choose_project(BigqueryTarget *target, const char *named, GError **error) {
    target->project = named ? g_strdup(named) : google_default_project(&target->credentials);
    return target->project ||
           error_set(error, ERROR_INVALID,
                     "BigQuery needs a project to run the queries in. Add the option project to the URL.");
}

Target *bigquery_configure(const Url *url, GError **error) {
    BigqueryTarget *target = g_new0(BigqueryTarget, 1);
    target->base.title = "BigQuery";
    target->maximum_bytes_billed = DEFAULT_BYTES_BILLED;
    const OptionSource source = {.url = url};
    const char *endpoint = option_source_get(&source, "endpoint") ?: ENDPOINT;
    if (!url_check_options(url, options, error) ||
        !google_check_address("The option endpoint", endpoint, error) ||
        !url_option_number(url, "maximum_bytes_billed", G_MAXINT64, &target->maximum_bytes_billed, error) ||
        !http_options_read(&target->http, &source, NULL, error) ||
        !google_credentials_find(&target->credentials, url, error) ||
        !choose_project(target, option_source_get(&source, "project"), error)) {
        bigquery_target_free(&target->base);
        return NULL;
    }
    target->api_url = g_strconcat(endpoint, g_str_has_suffix(endpoint, "/") ? "" : "/", "bigquery/v2", NULL);
    const char *dataset = url_option(url, "dataset") ?: "";
    g_autofree char *own_prefix = g_strconcat(target->project, ".", NULL); /* which the tools leave out */
    dataset += g_str_has_prefix(dataset, own_prefix) ? strlen(own_prefix) : 0;
    target->dataset = *dataset ? g_strdup(dataset) : NULL;
    target->location = g_strdup(option_source_get(&source, "location"));
    return &target->base;
}

void bigquery_target_free(Target *base) {
    BigqueryTarget *target = (BigqueryTarget *)base;
    google_credentials_clear(&target->credentials);
    g_free(target->project);
    g_free(target->dataset);
    g_free(target->location);
    g_free(target->api_url);
    http_options_clear(&target->http);
    g_free(target);
}
