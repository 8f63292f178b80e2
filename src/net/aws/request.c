/* Finds a service's endpoint, and speaks the two protocols of AWS that log-ins need. */
#include "net/aws/request.h"

#include "base/limits.h"
#include "data/json_value.h"
#include "net/aws/profile.h"
#include "net/http_client.h"

void aws_keys_clear(AwsKeys *keys) {
    g_free(keys->id);
    g_free(keys->secret);
    g_free(keys->token);
    *keys = (AwsKeys){0};
}

static char *find_endpoint(const AwsContext *context, const char *service, GError **error) {
    if (!g_regex_match_simple("^[a-z0-9-]+\\z", context->region, G_REGEX_RAW, 0)) {
        g_set_error(error, ROWTAP_ERROR, ERROR_DIALLING, "The AWS region must be a name such as us-east-1.");
        return NULL;
    }
    g_autofree char *capitals = g_strdelimit(g_ascii_strup(service, -1), "-", '_');
    g_autofree char *variable = g_strconcat("AWS_ENDPOINT_URL_", capitals, NULL);
    const char *named = aws_setting(variable, NULL, NULL)
                            ?: aws_setting("AWS_ENDPOINT_URL", context->profile, "endpoint_url");
    return named ? g_strdup(named)
                 : g_strdup_printf("https://%s.%s.amazonaws.com%s/", service, context->region,
                                   g_str_has_prefix(context->region, "cn-") ? ".cn" : "");
}

static char *write_body(const AwsRequest *request) {
    if (request->target)
        return json_dumps(request->parameters, JSON_COMPACT);
    g_autoptr(GString) query = g_string_new(NULL);
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (request->parameters, name, value)
        http_append_parameter(query, name, json_string_value(value));
    return g_strdup(query->str + 1);
}

static void take_text(GMarkupParseContext *parser, const char *text, gsize length, void *values,
                      G_GNUC_UNUSED GError **error) {
    json_object_set_new(values, g_markup_parse_context_get_element(parser), json_stringn(text, length));
}

static json_t *read_body(const AwsRequest *request, Buffer *body) {
    if (request->target)
        return json_loadb(body->data, body->length, 0, NULL);
    g_autoptr(json_t) values = json_object();
    static const GMarkupParser reader = {.text = take_text};
    g_autoptr(GMarkupParseContext) parser = g_markup_parse_context_new(&reader, 0, values, NULL);
    return g_markup_parse_context_parse(parser, buffer_string(body), (gssize)body->length, NULL)
               ? g_steal_pointer(&values)
               : NULL;
}

static bool is_transient(HttpClient *client) {
    long status = http_status(client);
    return status == 429 || status == 500 || (status >= 502 && status <= 504) ||
           strstr(buffer_string(http_body(client)), "Throttling");
}

/* A wrong signature is answered with the request as AWS saw it, which holds the token, on later lines. */
static void refuse(HttpClient *client, json_t *answer, GError **error) {
    const char *code = json_value_string(answer, "Code") ?: json_value_string(answer, "__type") ?: "no code";
    const char *message = json_value_string(answer, "Message") ?: json_value_string(answer, "message") ?: "";
    g_set_error(error, ROWTAP_ERROR, ERROR_DIALLING, "%s answered with HTTP status %ld (%s). %.*s",
                http_peer(client), http_status(client), code, (int)strcspn(message, "\n"), message);
}

json_t *aws_request_send(const AwsContext *context, const AwsKeys *keys, const AwsRequest *request,
                         GError **error) {
    g_autofree char *url = find_endpoint(context, request->service, error);
    if (!url)
        return NULL;
    g_autofree char *peer = g_strdup_printf("AWS's %s in %s", request->service, context->region);
    g_autofree char *signing = g_strdup_printf("aws:amz:%s:%s", context->region, request->service);
    g_autofree char *body = write_body(request);
    g_autoptr(GPtrArray) headers = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(headers, g_strconcat("Content-Type: application/",
                                         request->target ? "x-amz-json-1.1" : "x-www-form-urlencoded", NULL));
    if (request->target)
        g_ptr_array_add(headers, g_strconcat("X-Amz-Target: ", request->target, NULL));
    if (keys && keys->token)
        g_ptr_array_add(headers, g_strconcat("X-Amz-Security-Token: ", keys->token, NULL));
    g_ptr_array_add(headers, NULL);

    HttpOptions options = {.tls.ca_file =
                               (char *)aws_setting("AWS_CA_BUNDLE", context->profile, "ca_bundle")};
    g_autoptr(HttpClient) client = http_client_new(peer, &options);
    HttpRequest call = {.url = url,
                        .headers = (const char *const *)headers->pdata,
                        .user = keys ? keys->id : NULL,
                        .password = keys ? keys->secret : NULL,
                        .aws_signing = keys ? signing : NULL,
                        .body = body,
                        .body_length = strlen(body),
                        .is_repeatable = true,
                        .is_transient = is_transient,
                        .cancel = context->cancel};
    g_autoptr(GError) failure = NULL;
    if (!http_send(client, &call, &failure) || !http_receive_all(client, MEBIBYTE, &failure)) {
        g_set_error_literal(error, ROWTAP_ERROR, ERROR_DIALLING, failure->message);
        return NULL;
    }
    g_autoptr(json_t) answer = read_body(request, http_body(client));
    if (http_status(client) == 200 && answer)
        return g_steal_pointer(&answer);
    refuse(client, answer, error);
    return NULL;
}
