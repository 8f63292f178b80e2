/* Gets a `$` or a `%` past hosts that expand variables in a registration and have no way to escape them. The
 * registration holds other text in its place, and names that text in ROWTAP_DOLLAR or ROWTAP_PERCENT.
 * Percent-encoding alone would not do: paths, variables and ODBC connection strings are taken as written. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

typedef enum {
    EXPANDS_NOTHING,
    EXPANDS_BRACES, /* ${NAME} */
    EXPANDS_ALL,    /* also $NAME and, on Windows, %NAME% */
} Expansion;

/* Whether the host would take a `$` in the text for the start of a variable. */
bool dollars_would_expand(const char *text, Expansion expansion);

/* Replaces each such sign in an array of arguments and an object of variables, if the host would
 * expand any. */
void dollars_hide(json_t *arguments, json_t *variables, Expansion expansion);

/* Undoes that for this process. Call it before any thread starts. */
void dollars_restore(char **argv);
