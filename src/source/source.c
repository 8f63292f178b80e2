/* Finds the driver for a source's URL, and sets up its target, its secrets and its pool. */
#include "source/source.h"

#include "driver/pasted/pasted.h"
#include "driver/registry.h"
#include "net/secrets.h"
#include "net/system_roots.h"
#include "source/action.h"

static void hide_secrets(Source *source, const Url *url) {
    g_autoptr(GPtrArray) secrets = g_ptr_array_new_with_free_func(g_free);
    secrets_collect(url, secrets);
    for (guint i = 0; i < secrets->len; i++)
        redactor_add(source->redactor, secrets->pdata[i]);
}

static bool configure(Source *source, const char *url_text, GError **error) {
    if (!url_text) {
        source->driver = registry_default_driver(error);
        source->target = source->driver ? source->driver->configure_default(error) : NULL;
        return source->target != NULL;
    }
    g_autoptr(Url) url = url_parse(url_text, error);
    source->driver = url ? registry_find_driver(url->scheme, error) : NULL;
    if (!source->driver)
        return false;
    hide_secrets(source, url);
    if (!pasted_respell(url, error))
        return false;
    hide_secrets(source, url);
    source->target = source->driver->configure(url, error);
    return source->target != NULL;
}

static Connection *open_connection(void *dialer, Cancel *cancel, GError **error) {
    return dialer_connect(dialer, cancel, error);
}

Source *source_new(const SourceSetting *setting, ConnectionBudget budget, GError **error) {
    g_autoptr(Source) source = g_new0(Source, 1);
    source->name = setting->name;
    source->setting = setting;
    source->redactor = redactor_new();
    system_roots_set_up();
    GError *cause = NULL;
    if (configure(source, setting->url, &cause))
        source->dialer = dialer_new(setting, source->driver, source->target, source->redactor, &cause);
    if (!source->dialer) {
        source_fail(source, NULL, NULL, cause, error);
        return NULL;
    }
    for (GStrv secret = source->target->secrets; secret && *secret; secret++)
        redactor_add(source->redactor, *secret);
    source->pool =
        connection_pool_new(source->driver, source->target, budget, open_connection, source->dialer);
    return g_steal_pointer(&source);
}

void source_free(Source *source) {
    if (!source || source->is_shared) {
        g_free(source);
        return;
    }
    connection_pool_free(source->pool);
    dialer_free(source->dialer);
    if (source->target)
        source->driver->target_free(source->target);
    redactor_free(source->redactor);
    g_free(source);
}

Source *source_share(const Source *source) {
    Source *shared = g_memdup2(source, sizeof *source);
    shared->is_shared = true;
    return shared;
}

void source_set_rules(Source *source, const PrivacyRules *rules) {
    source->rules = rules;
    if (rules && source->driver->expect_rules)
        source->driver->expect_rules();
}

const PrivacyRules *source_rules(const Source *source) {
    return source->rules;
}

const char *source_name(const Source *source) {
    return source->name;
}

const SourceSetting *source_setting(const Source *source) {
    return source->setting;
}

bool source_has_slow_keys(const Source *source) {
    return source->driver->has_slow_keys;
}

bool source_is_billed(const Source *source) {
    return source->driver->preview != NULL;
}

const Target *source_target(const Source *source) {
    return source->target;
}

bool source_has_one_layer(const Source *source) {
    return source->has_one_layer;
}

static bool do_nothing(G_GNUC_UNUSED Lease *lease, G_GNUC_UNUSED void *data, G_GNUC_UNUSED GError **error) {
    return true;
}

bool source_dialect(Source *source, const Access *access, Dialect *dialect, GError **error) {
    if (!source->has_dialect &&
        !source_act_and_release(source, access, &(SourceAction){.start = do_nothing}, error))
        return false;
    *dialect = source->dialect;
    return true;
}
