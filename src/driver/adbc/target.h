/* What an `adbc`, `snowflake` or `flightsql` URL comes to: a driver, and the options to give it. */
#pragma once

#include "driver/driver.h"

typedef struct {
    Target base;
    char *driver; /* as adbc_installed_load takes it */
    char *entry_point;
    const char *engine_name; /* if the scheme gives it; else the name of the driver's file does */
    GPtrArray *options;      /* a name, its value, and so on; the later of two counts */
    const char *password_option, *password_prefix; /* how the driver takes a Dial's password */
    /* Only for Flight SQL, which a tunnel can carry. */
    Destination server;
    bool is_secure;
} AdbcTarget;

/* Does nothing if `value` is NULL or empty. */
void adbc_target_set(AdbcTarget *target, const char *name, const char *value);

/* For URLs with options of their own. Takes `driver`, passes on those that begin with `adbc.`, and fails on
 * any other that is not `known`. */
bool adbc_target_read_common(AdbcTarget *target, const Url *url, const char *const *known, GError **error);

bool adbc_target_read_any(AdbcTarget *target, const Url *url, GError **error);

/* The whole of a file that an option names. The caller frees it. */
char *adbc_target_read_file(const char *option, const char *path, GError **error);
