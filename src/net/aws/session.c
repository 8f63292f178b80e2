/* Looks for keys in the order of AWS's own clients. It keeps none, since they are needed so rarely. */
#include "net/aws/session.h"

#include "base/text_file.h"
#include "data/json_value.h"
#include "net/aws/profile.h"
#include "net/secret_command.h"

#define DEFAULT_REGION "us-east-1"
#define MOST_ROLES 8

typedef struct {
    AwsContext context;
    bool may_ask_metadata;
    unsigned roles;
} AwsSession;

static bool find_profile_keys(AwsSession *session, const char *name, AwsKeys *keys, GError **error);

static bool set_keys(AwsKeys *keys, const char *id, const char *secret, const char *token) {
    if (!id || !secret)
        return false;
    *keys = (AwsKeys){g_strdup(id), g_strdup(secret), g_strdup(token)};
    return true;
}

static bool take_variables(AwsKeys *keys) {
    return set_keys(keys, aws_setting("AWS_ACCESS_KEY_ID", NULL, NULL),
                    aws_setting("AWS_SECRET_ACCESS_KEY", NULL, NULL),
                    aws_setting("AWS_SESSION_TOKEN", NULL, NULL));
}

static bool take_stored(GHashTable *profile, AwsKeys *keys) {
    return set_keys(keys, aws_setting(NULL, profile, "aws_access_key_id"),
                    aws_setting(NULL, profile, "aws_secret_access_key"),
                    aws_setting(NULL, profile, "aws_session_token"));
}

static bool take_answer(json_t *answer, const char *giver, AwsKeys *keys, GError **error) {
    return set_keys(keys, json_value_string(answer, "AccessKeyId"),
                    json_value_string(answer, "SecretAccessKey"),
                    json_value_string(answer, "SessionToken")) ||
           error_set(error, ERROR_DIALLING, "%s gave no AccessKeyId and SecretAccessKey.", giver);
}

/* Takes `parameters`. `own` is NULL where they hold a token in place of a signature. */
static bool assume_role(const AwsSession *session, const AwsKeys *own, json_t *parameters, AwsKeys *keys,
                        GError **error) {
    g_autoptr(json_t) all = parameters;
    if (json_object_set_new(all, "Version", json_string("2011-06-15")) != 0)
        return error_set(error, ERROR_DIALLING, "The settings of the AWS role are not UTF-8.");
    g_autoptr(json_t) answer =
        aws_request_send(&session->context, own, &(AwsRequest){"sts", .parameters = all}, error);
    return answer && take_answer(answer, "AWS's sts", keys, error);
}

static bool assume_with_token(const AwsSession *session, const char *role, const char *path, const char *name,
                              AwsKeys *keys, GError **error) {
    g_autofree char *token = text_file_read(path, &(size_t){0}, error);
    if (!token) {
        g_prefix_error(error, "AWS's web identity token: ");
        return false;
    }
    return assume_role(session, NULL,
                       json_pack("{ss ss ss ss}", "Action", "AssumeRoleWithWebIdentity", "RoleArn", role,
                                 "RoleSessionName", name ?: "rowtap", "WebIdentityToken", g_strstrip(token)),
                       keys, error);
}

/* A source's own keys count before any role that it has. */
static bool assume_from_profile(AwsSession *session, GHashTable *profile, AwsKeys *keys, GError **error) {
    if (++session->roles > MOST_ROLES)
        return error_set(error, ERROR_DIALLING, "The AWS profiles name each other as source_profile.");
    const char *source = aws_setting(NULL, profile, "source_profile");
    g_autoptr(GHashTable) settings = aws_profile_read(source, error);
    g_auto(AwsKeys) own = {0};
    if (!settings || (!take_stored(settings, &own) && !find_profile_keys(session, source, &own, error)))
        return false;
    return assume_role(session, &own,
                       json_pack("{ss ss ss ss*}", "Action", "AssumeRole", "RoleArn",
                                 aws_setting(NULL, profile, "role_arn"), "RoleSessionName",
                                 aws_setting(NULL, profile, "role_session_name") ?: "rowtap", "ExternalId",
                                 aws_setting(NULL, profile, "external_id")),
                       keys, error);
}

static bool run_process(const AwsSession *session, char **arguments, const char *label, AwsKeys *keys,
                        GError **error) {
    g_auto(GStrv) environment = g_get_environ();
    if (!session->may_ask_metadata) {
        environment = g_environ_setenv(environment, "AWS_EC2_METADATA_DISABLED", "true", true);
        environment = g_environ_unsetenv(environment, "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI");
        environment = g_environ_unsetenv(environment, "AWS_CONTAINER_CREDENTIALS_FULL_URI");
    }
    g_autofree char *output =
        secret_command_run(arguments, environment, label, session->context.cancel, error);
    g_autoptr(json_t) answer = output ? json_loads(output, 0, NULL) : NULL;
    return output && take_answer(answer, label, keys, error);
}

static bool run_credential_process(const AwsSession *session, const char *line, AwsKeys *keys,
                                   GError **error) {
    g_autoptr(GString) escaped = g_string_new(line);
#ifdef G_OS_WIN32 /* where a backslash is a part of a path */
    g_string_replace(escaped, "\\", "\\\\", 0);
#endif
    g_auto(GStrv) arguments = NULL;
    if (!g_shell_parse_argv(escaped->str, NULL, &arguments, NULL))
        return error_set(error, ERROR_DIALLING, "The AWS profile's credential_process has an open quote.");
    return run_process(session, arguments, "The AWS profile's credential_process", keys, error);
}

static bool find_profile_keys(AwsSession *session, const char *name, AwsKeys *keys, GError **error) {
    g_autoptr(GHashTable) profile = aws_profile_read(name, error);
    if (!profile)
        return false;
    const char *role = aws_setting(NULL, profile, "role_arn");
    const char *token_file = aws_setting(NULL, profile, "web_identity_token_file");
    const char *process = aws_setting(NULL, profile, "credential_process");
    if (role && token_file)
        return assume_with_token(session, role, token_file, aws_setting(NULL, profile, "role_session_name"),
                                 keys, error);
    if (role && aws_setting(NULL, profile, "source_profile") && !aws_setting(NULL, profile, "mfa_serial"))
        return assume_from_profile(session, profile, keys, error);
    if (!role && take_stored(profile, keys))
        return true;
    if (!role && process)
        return run_credential_process(session, process, keys, error);
    /* The rest rests on the caches of AWS's own program, or on a metadata address. */
    if (role || aws_setting(NULL, profile, "sso_account_id") || aws_setting(NULL, profile, "login_session") ||
        (session->may_ask_metadata && g_hash_table_size(profile)))
        return run_process(
            session, (char *[]){"aws", "configure", "export-credentials", "--profile", (char *)name, NULL},
            "`aws configure export-credentials`", keys, error);
    return error_set(error, ERROR_DIALLING,
                     "There are no AWS keys: the profile \"%s\" %s. Set AWS_ACCESS_KEY_ID and "
                     "AWS_SECRET_ACCESS_KEY, or name a profile with AWS_PROFILE or the URL's option Profile.",
                     name, g_hash_table_size(profile) ? "has none" : "does not exist");
}

static bool find_keys(AwsSession *session, const char *name, bool is_named, AwsKeys *keys, GError **error) {
    if (!is_named && take_variables(keys))
        return true;
    const char *role = aws_setting("AWS_ROLE_ARN", NULL, NULL);
    const char *token_file = aws_setting("AWS_WEB_IDENTITY_TOKEN_FILE", NULL, NULL);
    if (!is_named && role && token_file)
        return assume_with_token(session, role, token_file, aws_setting("AWS_ROLE_SESSION_NAME", NULL, NULL),
                                 keys, error);
    return find_profile_keys(session, name, keys, error);
}

json_t *aws_session_call(const char *profile_name, const char *region, const AwsRequest *request,
                         Cancel *cancel, GError **error) {
    const char *name = profile_name ?: aws_setting("AWS_PROFILE", NULL, NULL) ?: "default";
    g_autoptr(GHashTable) profile = aws_profile_read(name, error);
    if (!profile)
        return NULL;
    region = region ?: aws_setting("AWS_REGION", NULL, NULL) ?: aws_setting("AWS_DEFAULT_REGION", profile, "region");
    AwsSession session = {{profile, region ?: DEFAULT_REGION, cancel},
                          .may_ask_metadata = profile_name != NULL};
    g_auto(AwsKeys) keys = {0};
    return find_keys(&session, name, profile_name != NULL, &keys, error)
               ? aws_request_send(&session.context, &keys, request, error)
               : NULL;
}
