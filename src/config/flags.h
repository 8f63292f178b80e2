/* Parses the flags that all commands share. It runs once, at the start. */
#pragma once

#include "config/settings.h"

/* The flags as they were typed. Starts zeroed. */
typedef struct {
    GStrv connections, configs;
    gboolean demo, version;
    struct {
        GStrv values;
        gboolean is_on;
    } * options; /* one for each entry of OPTIONS */
} Flags;

/* Adds the flags to `context` and parses the command line. Positional arguments stay in `argv`. */
bool flags_parse(Flags *flags, GOptionContext *context, int *argc, char ***argv, GError **error);

/* Stores the plain settings. A flag replaces what the config file said, lists too, but for `hide`
 * and `mask`. */
bool flags_apply(const Flags *flags, Settings *settings, GError **error);

void flags_clear(Flags *flags);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Flags, flags_clear)
