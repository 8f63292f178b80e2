/* The usual way to look for a pattern in names and settings. Any thread may call it. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* In any letter case, and on bytes, since the text need not be UTF-8. */
static inline bool regex_finds(const char *pattern, const char *text) {
    return g_regex_match_simple(pattern, text, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}
