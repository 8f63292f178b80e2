/* Builds the Settings. It runs once, before any other thread reads the environment. */
#pragma once

#include "config/settings.h"

/* Adds the settings' flags to `context`, which may hold the caller's own, and parses the command line.
 * Positional arguments stay in `argv`. --help and --version print and exit. */
Settings *settings_load(GOptionContext *context, int *argc, char ***argv, GError **error);
void settings_free(Settings *settings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Settings, settings_free)
