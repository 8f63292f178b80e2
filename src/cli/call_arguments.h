/* Puts text from the command line, which may be any bytes, into the arguments of a tool call. */
#pragma once

#include "base/error.h"

#include <jansson.h>

/* These add nothing for NULL, and fail on text that is not UTF-8. */
bool call_arguments_add(json_t *arguments, const char *key, const char *text, GError **error);
bool call_arguments_add_list(json_t *arguments, const char *key, GStrv texts, GError **error);
