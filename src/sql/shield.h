/* What a statement carries once it has been rewritten to keep hidden and masked values out. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Every name that rowtap adds to such a statement holds the mark, and no name of a caller's may. */
#define SHIELD_MARK "rowtap_shield"
#define SHIELD_ROWS SHIELD_MARK "_rows"     /* the only place where a protected table is read */
#define SHIELD_KEY SHIELD_MARK "_key"       /* stands for the key, until that is bound as a parameter */
#define SHIELD_FUNCTION SHIELD_MARK "_mask" /* an engine in this process is given it, and never the key */

/* A pseudonym is the prefix, and the first hexadecimal digits of the SHA-256 of the key and a
 * value's text. */
#define PSEUDONYM_PREFIX "masked_"
#define PSEUDONYM_DIGITS 20

/* For an engine that asks before it reads each column. Any thread may use it. */
typedef struct Shield {
    const char *key; /* NULL if nothing is masked */
    /* `scope` is the innermost view or WITH part, or NULL. */
    bool (*may_read)(const struct Shield *shield, const char *database, const char *table, const char *column,
                     const char *scope);
} Shield;
