/* Finds a path to this program that a host can keep. npx and uvx run it from a cache, which may
 * be cleaned. */
#pragma once

#include <glib.h>

/* The absolute path of the program that was started as `typed`. One that lies in a cache is first copied to
 * the user's data folder. */
char *lasting_program(const char *typed, GError **error);
