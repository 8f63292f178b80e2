/* Turns the TLS options of any engine into a mode and three files. */
#include "net/tls_options.h"

#include "net/setting.h"

/* Checks that the option names a readable file, unless its value is `exempt`. */
static bool read_file(const OptionSource *source, const char *name, const char *exempt, char **path,
                      GError **error) {
    *path = g_strdup(option_source_get(source, name));
    if (!*path || g_strcmp0(*path, exempt) == 0)
        return true;
    g_autofree char *spelled = option_source_spell(source, name);
    return setting_check_file(spelled, *path, error);
}

static bool read_files(TlsOptions *options, const TlsSpelling *spelling, const OptionSource *source,
                       GError **error) {
    if (!read_file(source, spelling->ca, spelling->system_ca, &options->ca_file, error) ||
        !read_file(source, spelling->certificate, NULL, &options->certificate_file, error) ||
        !read_file(source, spelling->key, NULL, &options->key_file, error))
        return false;
    if (!options->key_file || options->certificate_file || spelling->finds_certificate)
        return true;
    g_autofree char *key = option_source_spell(source, spelling->key);
    g_autofree char *certificate = option_source_spell(source, spelling->certificate);
    return error_set(error, ERROR_INVALID, "%s needs %s, the client certificate.", key, certificate);
}

static bool read_named_mode(TlsMode *mode, const TlsSpelling *spelling, const OptionSource *source,
                            const char *word, GError **error) {
    g_autoptr(GString) choices = g_string_new(NULL);
    const char *last = NULL;
    for (TlsMode candidate = TLS_DISABLED; candidate < TLS_MODE_COUNT; candidate++) {
        const char *known = spelling->mode_words[candidate];
        if (!known)
            continue;
        if (g_ascii_strcasecmp(word, known) == 0) {
            *mode = candidate;
            return true;
        }
        if (last)
            g_string_append_printf(choices, "%s%s", choices->len ? ", " : "", last);
        last = known;
    }
    g_autofree char *name = option_source_spell(source, spelling->mode);
    return error_set(error, ERROR_INVALID, "%s must be %s or %s.", name, choices->str, last);
}

bool tls_options_read(TlsOptions *options, const TlsSpelling *spelling, const OptionSource *source,
                      GError **error) {
    *options = (TlsOptions){0};
    bool is_enabled = true, verifies = true, trusts_any = false;
    if (!option_source_flag(source, spelling->enable, &is_enabled, error) ||
        !option_source_flag(source, spelling->verify, &verifies, error) ||
        !option_source_flag(source, spelling->trust_any, &trusts_any, error) ||
        !read_files(options, spelling, source, error))
        return false;
    const char *word = option_source_get(source, spelling->mode);
    if (word)
        return read_named_mode(&options->mode, spelling, source, word, error);
    const char *requests_for_tls[] = {spelling->enable, spelling->verify, spelling->trust_any, spelling->ca,
                                      spelling->certificate};
    for (size_t i = 0; i < G_N_ELEMENTS(requests_for_tls); i++)
        if (option_source_get(source, requests_for_tls[i]))
            options->mode = !is_enabled               ? TLS_DISABLED
                            : verifies && !trusts_any ? TLS_VERIFY_HOST
                                                      : TLS_REQUIRED;
    return true;
}

void tls_options_clear(TlsOptions *options) {
    g_free(options->ca_file);
    g_free(options->certificate_file);
    g_free(options->key_file);
    *options = (TlsOptions){0};
}
