/* Keeps a source's passwords out of messages. Safe from any thread. */
#pragma once

#include "sql/statement.h"

typedef struct Redactor Redactor;

Redactor *redactor_new(void);
void redactor_free(Redactor *redactor);

/* Copies the secret. Accepts NULL. */
void redactor_add(Redactor *redactor, const char *secret);

/* A copy of the message with `***` for each secret, as valid UTF-8. `sql` is the caller's statement,
 * or NULL. */
char *redactor_clean(Redactor *redactor, const char *message, const SqlText *sql);
